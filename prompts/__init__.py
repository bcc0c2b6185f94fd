"""Every word that an author reads. Briefs are templates; tool descriptions and one-line replies are in TOML.

A run can have other words: `using` puts them in force for the current thread or task only.
"""

import hashlib
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from twin.errors import BadInputError

FOLDER = Path(__file__).parent


class Wording:
    """Twin's own files, under those of `folder`. `manual` is plain text that replaces the manual.

    The files are read once, so the fingerprint stays true if they are edited during a run.
    """

    def __init__(self, folder: Path | None = None, manual: str | None = None) -> None:
        own, given = _own_texts(), _overrides(folder.expanduser()) if folder else {}
        loader = jinja2.DictLoader(own | given | {f"twin/{name}": text for name, text in own.items()})
        self._manual = manual
        self._templates = jinja2.Environment(
            loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self.tables = {name: tomllib.loads(text) for name, text in own.items() if name.endswith(".toml")}
        for name, text in given.items():
            with _faults_of(name):
                if name in self.tables:
                    self.tables[name] = _merged(self.tables[name], tomllib.loads(text))
                else:
                    self._templates.get_template(name)
        words: list[object] = [*sorted(own.items()), *sorted(given.items() - own.items())]
        self.fingerprint = hashlib.sha256(repr([*words, manual] if manual else words).encode()).hexdigest()[:16]

    def render(self, name: str, values: dict[str, Any]) -> str:
        if name == "manual" and self._manual:
            return self._manual
        with _faults_of(f"{name}.md"):
            return self._templates.get_template(f"{name}.md").render(values).strip()


_in_force = ContextVar[Wording | None]("wording", default=None)


@contextmanager
def using(words: Wording) -> Iterator[None]:
    earlier = _in_force.get()
    _in_force.set(words)
    try:
        yield
    finally:
        _in_force.set(earlier)


def wording(folder: Path | None = None, manual: str | None = None) -> Wording:
    return Wording(folder, manual) if folder or manual else _own_wording()


def render(name: str, /, **values: Any) -> str:
    return _current().render(name, values)


def table(name: str) -> dict[str, Any]:
    return _current().tables[f"{name}.toml"]


def phrase(name: str, /, **values: Any) -> str:
    text = str(table("phrases")[name])
    try:
        return text.format(**values)
    except (LookupError, ValueError) as error:
        raise BadInputError(f"prompts: the phrase {name} cannot be filled in: {error}") from None


def fingerprint(folder: Path | None = None, manual: str | None = None) -> str:
    """Changes with any word that a model reads. With no arguments, it is of the words in force."""
    return (Wording(folder, manual) if folder or manual else _current()).fingerprint


def _current() -> Wording:
    return _in_force.get() or _own_wording()


@cache
def _own_wording() -> Wording:
    return Wording()


@cache
def _own_texts() -> dict[str, str]:
    return _texts(FOLDER)


def _overrides(folder: Path) -> dict[str, str]:
    texts = _texts(folder)
    if not texts:
        raise BadInputError(f"prompts: {folder} is not a folder with a template in it, such as manual.md")
    if unknown := sorted(texts.keys() - _own_texts().keys()):
        raise BadInputError(f"prompts: {unknown[0]} overrides nothing: the templates are in {FOLDER}")
    return texts


def _texts(folder: Path) -> dict[str, str]:
    texts = {}
    for path in folder.rglob("*"):
        if path.suffix in (".md", ".toml"):
            name = path.relative_to(folder).as_posix()
            with _faults_of(name):
                texts[name] = path.read_text(encoding="utf-8-sig")
    return texts


def _merged(own: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A table that is given need hold only the keys that it changes."""
    merged = dict(own)
    for key, value in given.items():
        if type(value) is not type(own.get(key)):
            raise ValueError(f"{key} overrides nothing of its kind")
        merged[key] = _merged(own[key], value) if isinstance(value, dict) else value
    return merged


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except (jinja2.TemplateError, OSError, ValueError) as error:
        raise BadInputError(f"prompts: {name} cannot be used: {error}") from None
