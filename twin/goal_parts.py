"""Rewrites a twin's `goal_reached` from a test into a measure: how far its parts are from holding.

`a and b` becomes a sum, `a or b` a minimum, and `a == b` a gap. The twin's functions that the goal calls as tests are
rewritten too. The result only steers search: whether a state is a goal is always left to the twin.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from twin import gaps
from twin.contract import FILENAME, Hook

PREFIX = "_gap_of_"
COLLECTORS = ("sorted", "set", "frozenset", "list", "tuple")
COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp)
COMPARISONS: dict[type, str] = {
    ast.Eq: "_gaps.equal(A, B)",
    ast.LtE: "_gaps.at_most(A, B)",
    ast.GtE: "_gaps.at_most(B, A)",
    ast.Lt: "_gaps.less(A, B)",
    ast.Gt: "_gaps.less(B, A)",
    ast.In: "_gaps.member(A, B)",
}
OPPOSITES: dict[type, type] = {
    ast.NotEq: ast.Eq,
    ast.Gt: ast.LtE,
    ast.Lt: ast.GtE,
    ast.GtE: ast.Lt,
    ast.LtE: ast.Gt,
    ast.NotIn: ast.In,
}


class GoalParts:
    def __init__(self, source: str) -> None:
        self._functions = {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
        self._rewritten: dict[str, ast.stmt | None] = {}

    def measure(self, namespace: dict[str, Any]) -> Hook | None:
        """The goal's gap, as a function of the twin's own state. None if the goal is not a plain `def`."""
        if "goal_reached" not in self._functions:
            return None
        name = self._rewrite("goal_reached")
        module = ast.Module([node for node in self._rewritten.values() if node], [])
        scope = {**namespace, "_gaps": gaps}
        exec(compile(ast.fix_missing_locations(module), FILENAME, "exec"), scope)
        measure: Hook = scope[name]
        return measure

    def attributes(self) -> set[str]:
        """The name of every attribute that the measure may read."""
        names, todo, seen = set(), [node for node in self._rewritten.values() if node], set()
        for function in todo:
            for node in ast.walk(function):
                if isinstance(node, ast.Attribute):
                    names.add(node.attr)
                elif isinstance(node, ast.Name) and node.id in self._functions and node.id not in seen:
                    seen.add(node.id)
                    todo.append(self._functions[node.id])
        return names

    def _rewrite(self, name: str) -> str:
        if name not in self._rewritten:
            self._rewritten[name] = None  # it may call itself
            function = deepcopy(self._functions[name])
            function.name, function.decorator_list, function.returns = PREFIX + name, [], None
            body = self._statements(function.body)
            function.body = [*ast.parse("_unmet = 0").body, *body, ast.Return(_fill("_unmet + 1"))]
            self._rewritten[name] = function
        return PREFIX + name

    def _statements(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [self._statement(statement) for statement in body]

    def _statement(self, node: ast.stmt) -> ast.stmt:
        match node:
            case ast.If(test, [ast.Return(ast.Constant(False))], []):  # counted, so that later parts count too
                return ast.AugAssign(ast.Name("_unmet", ast.Store()), ast.Add(), self._gap(test, holds=False))
            case ast.Return(value):
                return ast.Return(_fill("_unmet + A", A=self._gap(value or ast.Constant(None))))
            case ast.If() | ast.For() | ast.While():
                node.body, node.orelse = self._statements(node.body), self._statements(node.orelse)
            case ast.With() | ast.Try() | ast.Match():
                raise NotImplementedError("a return in here would be taken for a gap")
        return node

    def _gap(self, test: ast.expr, holds: bool = True) -> ast.expr:
        """An expression that is 0 when the truth of `test` is `holds`."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self._gap(operand, not holds)
            case ast.Call(ast.Name("bool"), [operand]):
                return self._gap(operand, holds)
            case ast.BoolOp(operator, values):
                parts = ast.Tuple([self._gap(value, holds) for value in values], ast.Load())
                return _fill("sum(A)" if isinstance(operator, ast.And) == holds else "min(A)", A=parts)
            case ast.Call(ast.Name("all" | "any" as name), [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)]):
                each = ast.ListComp(self._gap(item, holds), loops)
                return _fill("sum(A)" if (name == "all") == holds else "min(A, default=1)", A=each)
            case ast.Compare(left, [operator], [right]):
                kind = type(operator) if holds else OPPOSITES.get(type(operator))
                if kind in COMPARISONS:
                    left, right = self._noting(left), self._noting(right)
                    selection = kind is ast.Eq and (self._selection(left, right) or self._selection(right, left))
                    return selection or _fill(COMPARISONS[kind], A=left, B=right)
        return self._gap_of_call(test) if holds else _fill("_gaps.falsity(A)", A=test)

    def _noting(self, value: ast.expr) -> ast.expr:
        """The same value, noting what the twin's function returned if it is made from that."""
        match value:
            case ast.Call(ast.Name(name)) if name in self._functions:
                return _fill("_gaps.note(A)", A=value)
            case ast.Subscript(whole, index):
                return ast.Subscript(self._noting(whole), index, ast.Load())
        return value

    def _gap_of_call(self, test: ast.expr) -> ast.expr:
        match test:
            case ast.Call(ast.Name(name), arguments, keywords) if name in self._functions:
                return ast.Call(ast.Name(self._rewrite(name), ast.Load()), arguments, keywords)
            case ast.Call(ast.Attribute(_, "array_equal"), [a, b]) | ast.Call(
                ast.Attribute(ast.Compare(a, [ast.Eq()], [b]), "all"), []
            ):
                return _fill("_gaps.equal(A, B)", A=a, B=b)
            case ast.Attribute(ast.Name() as state, flag) if setter := self._flag_setter(flag):
                return _fill(f"0 if A else 1 + {setter}(B)", A=test, B=state)
        return _fill("_gaps.truth(A)", A=test)

    def _selection(self, chosen: ast.expr, wanted: ast.expr) -> ast.expr | None:
        """In `sorted(item for ... if test) == wanted`, an item that nearly passes the test is progress."""
        match chosen:
            case ast.Call(ast.Name(name), [inner], []) if name in COLLECTORS and isinstance(inner, COMPREHENSIONS):
                if name in ("list", "tuple") or not inner.generators[-1].ifs:
                    return None
                loops = deepcopy(inner.generators)
                tests, loops[-1].ifs = loops[-1].ifs, []
                pair = ast.Tuple([inner.elt, self._gap(ast.BoolOp(ast.And(), tests))], ast.Load())
                template = "0 if C == B else _gaps.selection(A, B) or 1"
                return _fill(template, A=ast.ListComp(pair, loops), B=wanted, C=chosen)
        return None

    def _flag_setter(self, flag: str) -> str | None:
        """A goal that only reads a flag has its parts in `step`: the tests under which the flag is set."""
        step, name = self._functions.get("step"), f"sets_{flag}"
        if step is None or len(step.args.args) != 2:
            return None
        state, action = (argument.arg for argument in step.args.args)
        known, body = {state}, list[ast.stmt]()
        local = {node.id for node in ast.walk(step) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}

        def needs_only_state(node: ast.AST) -> bool:
            return all(used in known for used in _names(node, ast.Load) if used == action or used in local)

        for statement in step.body:
            if isinstance(statement, ast.Assign) and needs_only_state(statement.value):
                body.append(statement)
                known |= _names(statement, ast.Store)
            for tests in _tests_before(statement, flag, []):
                if usable := [test for test in tests if needs_only_state(test)]:
                    setter = deepcopy(step)
                    setter.args.args, setter.body = setter.args.args[:1], [*body, ast.Return(_all_of(usable))]
                    self._functions[name] = setter
                    return self._rewrite(name)
        return None


def _tests_before(node: ast.AST, flag: str, tests: list[ast.expr]) -> Iterator[list[ast.expr]]:
    """For each `flag=value` under a node, the tests that must hold for the flag to be set there."""
    if isinstance(node, ast.keyword) and node.arg == flag:
        if not isinstance(node.value, ast.Constant):
            yield tests + _conjuncts(node.value)
        elif node.value.value:
            yield tests
    elif isinstance(node, ast.If | ast.IfExp):
        for branch, more in ((node.body, _conjuncts(node.test)), (node.orelse, [ast.UnaryOp(ast.Not(), node.test)])):
            for child in branch if isinstance(branch, list) else [branch]:
                yield from _tests_before(child, flag, [*tests, *more])
    else:
        for inner in ast.iter_child_nodes(node):
            yield from _tests_before(inner, flag, tests)


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def _all_of(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), tests) if len(tests) > 1 else tests[0]


def _names(tree: ast.AST, use: type) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _fill(template: str, **parts: ast.expr) -> ast.expr:
    """The expression in the template, with each named part put in."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    tree = ast.parse(template, mode="eval").body
    for node in ast.walk(tree):  # new nodes take the line of their parent
        for attribute in node._attributes:
            delattr(node, attribute)
    filled: ast.expr = Filler().visit(tree)
    return filled
