"""The notation of any size, for families whose size is known: `x_{<i}`, dots inside dots, and free indices."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import TypeVar

from symprob import limits
from symprob.errors import NamingError
from symprob.maths.affine import Affine
from symprob.model.family import SizedFamily
from symprob.model.functions import apply
from symprob.model.names import family_of
from symprob.model.terms import LINKS, Const
from symprob.model.variables import Origin
from symprob.resolve.families import bare_families, members_of, unclear_pairs
from symprob.resolve.index_notation import with_these_families, written_members
from symprob.resolve.lists import families_in, is_from_the_start, known_whole_number
from symprob.resolve.picks import Pick, affine_in, loose_names, mentions, substituted, written_out
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import INDEX_LETTERS, has_members
from symprob.syntax import ast

_S = TypeVar("_S", bound=ast.Statement)


def for_each_member(scope: Scope, statement: _S, is_a_fact: bool) -> list[tuple[dict[str, Const], _S]]:
    """The statement in plain notation, for each value of its free indices. Empty if it is plain already.

    Each is to be read with those values bound, since `i(i + 1)` and `ip` still hold the index.
    """
    if any(mentions(statement)):
        return []
    families = dict(_families_in(scope, statement))
    if not families or not _needs_it(scope, statement, families):
        return []
    for item in (it for node in ast.walk(statement) if isinstance(node, ast.Group) for it in node.items):
        if any(families_in(item)) and any(name.text not in families for name, _ in bare_families(scope, item)):
            raise unclear_pairs(item)  # once the range is written out, each of its members would meet the whole family
    found = with_these_families(scope, statement, families)
    hidden = {name for node in ast.walk(found) if not isinstance(node, ast.Each) for name in ast.bound_by(node)}
    names = [name for name in loose_names(found) if name not in hidden]
    sizes = {
        name: known_whole_number(scope, ast.Name(name, span=found.span)) for name in names if not _is_free(scope, name)
    }
    free = [name for name in names if name not in sizes]
    if is_a_fact and free and not all(_is_complete(scope, name) for name in families):
        return []
    for letter, index in written_members(statement):
        is_another = not ({letter, letter.upper()} & families.keys() or any(written_members(index)))  # not `E[X_{i+1}]`
        if is_another and (own := ast.names_under(index) & {*free}):
            hint = f"start the line with its range, as in `for {min(own)} in 1..3:`"
            raise NamingError(f"it is not clear what `{min(own)}` ranges over in `{letter}`", index.span, hint)
    if is_a_fact and free[1:]:
        hint = "start the line with loops, as in `for j in 2..3: for i in 1..j-1:`"
        raise NamingError(f"`{free[0]}` and `{free[1]}` may or may not be meant to differ", found.span, hint)
    numbers = sorted({index.constant for family in families.values() for index in _indices(family)})
    limits.require("max_values", len(numbers) ** len(free), "this statement", found.span)
    turns = []
    for indices in product(numbers, repeat=len(free)):
        values = dict(zip(free, indices, strict=True))
        plain = written_out(substituted(substituted(found, sizes, as_numbers=False), values))
        if free and isinstance(plain, ast.Check):
            truths = [_is_met(condition) for condition in plain.within]
            plain = replace(
                plain, within=tuple(it for it, truth in zip(plain.within, truths, strict=True) if truth is None)
            )
            if False in truths:
                continue
        picks = (part for part, _ in mentions(plain) if isinstance(part, Pick) and not part.index.names)
        if not free or all(
            part.index in _indices(families[part.letter.upper() if part.letter not in families else part.letter])
            for part in picks
        ):
            turns.append(({name: Const(value) for name, value in values.items()}, plain))
    if not turns:
        raise NamingError(
            f"there is no `{free[0]}` at which all these members exist", found.span, "check the subscripts"
        )
    return turns


def require_a_loop(scope: Scope, draw: ast.Draw) -> None:
    """Raises for `X[1..3] ~ bernoulli(p_i)`, and for `X_i ~ …` beside X1 and X2, where `i` looks like an index."""

    def free_subscripts(*parts: ast.Node) -> Iterator[tuple[str, str]]:
        for letter, index in (member for part in parts for member in written_members(part)):
            if isinstance(index, ast.Name) and index.text in free and not scope.names.spelled(f"{letter}_{index.text}"):
                yield letter, index.text

    taken = ast.bound_by(*ast.walk(draw))
    taken |= ast.names_under(*(it for it in ast.walk(draw) if isinstance(it, ast.IntegerRange)))
    free = {name for name in "ij" if _is_free(scope, name) and name not in taken and name not in scope.bound}
    free -= {name for name in free if scope.names.values_in_any_case(name)}
    if any(isinstance(it, ast.IntegerRange | ast.Dots) for target in draw.targets for it in ast.walk(target)):
        found = {index for _, index in free_subscripts(draw.distribution)}
        if isinstance(draw.distribution, ast.Call) and not any(
            isinstance(it, ast.Group) and it.bracket == "{" for it in ast.walk(draw.distribution)
        ):
            found |= free & ast.names_under(draw.distribution)
    else:
        found = {
            index
            for letter, index in free_subscripts(*draw.targets)
            if has_members(scope, letter) and letter not in scope.model.families.by_name
        }
    if found:
        hint = f"for each member, write `for {min(found)} in 1..n: X[{min(found)}] ~ …`; for one name, declare it above"
        raise NamingError(f"it is not clear what `{min(found)}` ranges over", draw.span, hint)


def _is_complete(scope: Scope, family: str) -> bool:
    """Whether the members were declared, or made by one range, and did not just come up in facts."""
    members = [scope.model.variables[name] for name in members_of(scope, ast.Name(family)).values()]
    is_one_range = len({each.span.start for each in members}) == 1
    return len(members) > 1 and (is_one_range or all(each.origin is Origin.DECLARED for each in members))


def _is_met(condition: ast.Expr) -> bool | None:
    """Whether a comparison of whole numbers holds. None for any other condition."""
    if not isinstance(condition, ast.Comparison) or not set(condition.operators) <= set(LINKS):
        return None
    sides = [side.constant for side in map(affine_in, condition.operands) if side and not side.names]
    if len(sides) < len(condition.operands):
        return None
    return all(apply(link, *pair) for link, pair in zip(condition.operators, pairwise(sides), strict=True))


def _indices(family: SizedFamily) -> list[Affine]:
    assert isinstance(family.high, Const) and isinstance(family.high.value, int)
    return list(map(Affine.of, range(family.low, family.high.value + 1)))


def _is_free(scope: Scope, name: str) -> bool:
    return (
        name in INDEX_LETTERS - {"n"} and not scope.names.spelled(name) and not scope.names.variables_in_any_case(name)
    )


def _families_in(scope: Scope, statement: ast.Statement) -> Iterator[tuple[str, SizedFamily]]:
    """The families of variables that stand with a subscript, if their members are numbered without a gap."""
    for letter in dict.fromkeys(letter for letter, _ in written_members(statement)):
        for name in {family_of(first) for first in scope.names.members_in_any_case(letter)} & {letter, letter.upper()}:
            members = members_of(scope, ast.Name(name, span=statement.span))
            numbers = [int(rest) for rest in members if re.fullmatch("[0-9]+", rest)]
            if (
                numbers
                and len(members) == len(numbers) == numbers[-1] - numbers[0] + 1
                and scope.model.variables.keys() >= {*members.values()}
            ):
                first = scope.model.variables[members[str(numbers[0])]]
                yield name, SizedFamily(name, numbers[0], Const(numbers[-1]), first)


def _needs_it(scope: Scope, statement: ast.Statement, families: dict[str, SizedFamily]) -> bool:
    """Whether dots or a range end in an index, dots stand inside dots, or an index is free."""
    nodes = list(ast.walk(statement))
    bound = ast.bound_by(*nodes)
    own = [
        (letter, index) for letter, index in written_members(statement) if {letter, letter.upper()} & families.keys()
    ]
    if any(scope.names.spelled(f"{letter}_{name}") for letter, index in own for name in ast.names_under(index)):
        return False
    starts = ((letter, index.first) for letter, index in own if isinstance(index, ast.IntegerRange))
    if any(is_from_the_start(first) and (families.get(it) or families[it.upper()]).low != 1 for it, first in starts):
        return True
    extremes = (index for letter, index in written_members(statement) if letter in ("max", "min"))
    if any(_is_free(scope, name) for name in ast.names_under(*extremes)):  # `max_i X_i`
        return True
    used = {name for _, index in own for name in ast.names_under(index) if name not in scope.bound}
    sums = [node for node in nodes if isinstance(node, ast.Aggregate)]
    orders = (it for node in sums for it in node.indices if isinstance(it, ast.Comparison))
    pairs = (it for it in orders if {*it.operators} <= {"<", "<=", ">", ">=", "!="})  # `sum_{i<j}`, `sum_{i != 2}`
    if any(sum(_is_free(scope, name) for name in ast.names_under(it) & used) > _is_a_range(it) for it in pairs):
        return True
    if any(_is_free(scope, name) for name in used - bound):
        return not isinstance(statement, ast.Relation) or ast.is_a_claim(statement.expression)
    dots = [node for node in nodes if isinstance(node, ast.Run) and ast.Dots() in node.operands]
    if any(
        isinstance(it, ast.Dots | ast.IntegerRange)
        for run in dots
        for part in run.operands
        if part != ast.Dots()
        for it in ast.walk(part)
    ):
        return True
    has_open_ends = any("∞" in ast.names_under(index) for _, index in own)
    return has_open_ends or any(
        (ast.Dots() in ast.walk(node.body) and _ends_dots(node))
        or (isinstance(node.indices[0], ast.Name) and _ends_a_range(node))
        for node in sums
    )


def _is_a_range(bounds: ast.Comparison) -> bool:
    return bounds.operators == ("<=", "<=")


def _ends_dots(series: ast.Aggregate) -> bool:
    lists = (vars(node).values() for node in ast.walk(series.body))
    beside = (
        its[at + step]
        for parts in lists
        for its in parts
        if type(its) is tuple
        for at in range(1, len(its) - 1)
        if its[at] == ast.Dots()
        for step in (-1, 1)
    )
    return any(ast.bound_by(series) & ast.names_under(index) for term in beside for _, index in written_members(term))


def _ends_a_range(series: ast.Aggregate) -> bool:
    ranges = (index for _, index in written_members(series.body) if isinstance(index, ast.IntegerRange))
    return any(ast.bound_by(series) & ast.names_under(index) for index in ranges)
