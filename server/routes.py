"""The routes that a LangGraph server adds for Twin. They only read, and take a run's name, never a path.

Each run is shown only to its owner.
"""

from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse

from twin import prompts
from twin.errors import BadInputError, StopRunError
from twin.evals.sweeps.served import JournalPage, Offer
from twin.files import source_bytes
from twin.games.catalog import list_games
from twin.games.folders import PRACTICE, scan
from twin.graph import runs
from twin.graph.context import release
from twin.graph.serving import ServedContext
from twin.journal.history import History
from twin.journal.result import Result, result_of
from twin.journal.storage import PAGE, Journal
from twin.server.redacting import public_rows

# A report's scripts may run, but as a page of no origin, which cannot call this server in its reader's name.
REPORT_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads"}

app = FastAPI(title="Twin")


def _server(request: Request) -> ServedContext:
    caller = getattr(request.scope.get("user"), "identity", None)
    return ServedContext.for_caller(caller or None, {}, {})


Server = Annotated[ServedContext, Depends(_server)]


def _folder(run: str, server: Server) -> Path:
    if runs.RUN_ID.fullmatch(run):
        with closing(Journal(server.root / run, server.journal_url)) as stored:
            if stored.exists():
                opened = History(stored)
                opened.apply(next(stored.read()))
                if server.may_open(opened):
                    return stored.folder
    raise HTTPException(404, "there is no such run")


Folder = Annotated[Path, Depends(_folder)]


@app.get("/twin/games")
def games(server: Server, online: bool = False) -> Offer:
    """The games that a sweep can ask for."""
    ids = list_games(server.games_dir, online and not server.games_dir)
    entries = scan(PRACTICE)[0] + (scan(server.games_dir.expanduser())[0] if server.games_dir else [])
    baselines = dict.fromkeys(ids, ()) | {entry.id: entry.baselines for entry in entries}
    return Offer(by_default=ids, baselines=baselines, release=release(), prompts=prompts.fingerprint())


@app.get("/twin/runs/{run}")
def result(folder: Folder, server: Server) -> Result:
    """How the run stands, as `twin play --json` gives it."""
    return server.shown(result_of(runs.read(folder, server.journal_url)))


@app.get("/twin/runs/{run}/report")
def report(folder: Folder, server: Server) -> HTMLResponse:
    from twin.evals.report import render_run

    return HTMLResponse(render_run(folder, server.journal_url), headers=REPORT_HEADERS)


@app.get("/twin/runs/{run}/twin.py")
def twin(folder: Folder, server: Server) -> PlainTextResponse:
    history = runs.read(folder, server.journal_url)
    if not history.versions:
        raise HTTPException(404, "a baseline has no twin")
    source = source_bytes(history.twin)
    return PlainTextResponse(source, headers={"X-Content-Type-Options": "nosniff"})


@app.get("/twin/runs/{run}/journal")
def journal(folder: Folder, server: Server, start: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> JournalPage:
    """A page of entries from `start` on. An empty one is the end."""
    with closing(Journal(folder, server.journal_url)) as stored:
        return JournalPage(entries=list(islice(public_rows(stored, start), PAGE)))


@app.exception_handler(BadInputError)
@app.exception_handler(StopRunError)
def _name_the_cause(request: Request, error: Exception) -> JSONResponse:
    cause = str(error)
    with suppress(BadInputError):  # the server's own settings may be the cause
        cause = _server(request).told(cause)
    return JSONResponse({"detail": cause}, 500)
