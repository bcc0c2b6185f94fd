"""The twin's source: the text of the rule modules, joined into one file. The host never runs the result."""

import ast
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise

from twin.authors.builtin.rules.families import FAMILIES
from twin.authors.builtin.rules.goals import FORMS

PACKAGE = "twin.authors.builtin.rules"
MODULES = ("base", "bars", "sprites", *FAMILIES, "goals", "world")
CONTRACT = ("parse", "step", "render", "goal_reached", "key")
HEADER = '"""Induced with no model. Each level\'s parameters, and what no rule explains, are in the facts."""'


@cache
def twin_source(used: frozenset[str]) -> str:
    """Holds only the rule families and goal forms that are named, and what those need."""
    imports, parts = dict[str, tuple[str, str]](), {}
    for module in MODULES:
        text = (files(PACKAGE) / f"{module}.py").read_text(encoding="utf-8")
        lines, body = text.splitlines(), ast.parse(text).body
        for above, node in pairwise(body):
            if isinstance(node, ast.Import):
                imports |= {(alias.asname or alias.name): ("", ast.unparse(alias)) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imports |= {a.name: (node.module or "", a.name) for a in node.names if PACKAGE not in str(node.module)}
            else:
                parts[_defined(node)] = "\n".join(lines[above.end_lineno : node.end_lineno]).strip()
    for name, registry in (("FAMILIES", FAMILIES), ("FORMS", FORMS)):
        listed = ", ".join(f'"{key}": {value.__name__}' for key, value in registry.items() if key in used)
        parts.pop((name,), None)
        parts[name,] = f"{name} = {{{listed}}}"
    words, kept = set(CONTRACT), set[tuple[str, ...]]()
    while found := {names for names in parts if words.intersection(names)} - kept:
        kept |= found
        words |= {
            node.id for names in found for node in ast.walk(ast.parse(parts[names])) if isinstance(node, ast.Name)
        }
    needed = []
    for origin, group in groupby(sorted(imports[word] for word in words & imports.keys()), key=lambda pair: pair[0]):
        listed = ", ".join(name for _, name in group)
        needed.append(f"from {origin} import {listed}" if origin else f"import {listed}")
    return "\n\n".join([HEADER, "\n".join(needed), *(parts[names] for names in parts if names in kept)]) + "\n"


def _defined(node: ast.stmt) -> tuple[str, ...]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return (node.name,)
    return tuple(name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store))
