"""Every word that an author reads. Briefs are templates; tool descriptions and one-line replies are in TOML."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

FOLDER = Path(__file__).parent


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(FOLDER)
    return jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(name: str, /, **values: Any) -> str:
    return _environment().get_template(f"{name}.md").render(values).strip()


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def phrase(name: str, /, **values: Any) -> str:
    return str(table("phrases")[name]).format(**values)


@cache
def fingerprint() -> str:
    """Changes with any word that a model reads."""
    paths = sorted(path for path in FOLDER.rglob("*") if path.suffix in (".md", ".toml"))
    words = [(path.relative_to(FOLDER).as_posix(), path.read_text(encoding="utf-8")) for path in paths]
    return hashlib.sha256(repr(words).encode()).hexdigest()[:16]
