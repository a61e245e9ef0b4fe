"""`min{n >= 1 : …}`, `count{a in 1..9 : …}` and `lim_{n -> oo} …`, whose index may be a parameter of the model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from symprob import budget, limits
from symprob.errors import NamingError, NotationError, UnsupportedError
from symprob.maths.numbers import is_integer, is_rational
from symprob.model.distributions import whole_numbers
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.functions import fold
from symprob.model.infinity import takes_calculus
from symprob.model.terms import (
    ONE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    IndexRange,
    Member,
    Op,
    Param,
    SetBuilder,
    Term,
    Value,
    all_of,
    any_of,
    free_symbols,
    has_probability,
    is_random,
    mentioned,
    op,
    parameters_in,
    walk,
)
from symprob.model.variables import label
from symprob.resolve.continuity import COUNTS, is_continuous
from symprob.resolve.index_uses import families_picked
from symprob.resolve.integrands import condition_term, dummy_for
from symprob.resolve.parameter_indices import is_a_parameter, refuse_hidden_names
from symprob.resolve.scope import Place, Scope, index_key
from symprob.resolve.sizes import bring_in_sizes, stands_for_members
from symprob.resolve.subscripts import has_members
from symprob.source import Span
from symprob.syntax import ast

_LONGEST_CHAIN = 60  # of `if`, one inside another


def set_builder(scope: Scope, expr: ast.SetBuilder) -> Term:
    """The term for a `count`, `min` or `max` over whole numbers."""
    if expr.operator != "count" and len(expr.indices) > 1:
        hint = f"put the conditions after a colon: `{expr.operator}{{n >= 1 : …}}`"
        raise NotationError(f"`{expr.operator}` takes one index", expr.span, hint)
    names: list[ast.Name] = []
    ranges: list[IndexRange] = []
    for index in expr.indices:
        with as_indices(scope, names):
            name, low, high = _bounds(scope, index)
        if name in names:
            raise NamingError(f"`{name.text}` is already an index here", name.span, "give each index its own name")
        names.append(name)
        ranges.append(IndexRange(dummy_for(name), low, high))
    is_known = not any(is_a_parameter(scope.model, name.text) for name in names) and _are_known(scope, ranges)
    if is_known and _picks_listed_members(scope, expr, names):
        return _index_by_index(scope, expr, ranges)
    with as_indices(scope, names):
        condition = all_of([condition_term(scope, each) for each in expr.conditions])
    _refuse_hidden(scope, names, condition)
    term = SetBuilder(expr.operator, tuple(ranges), condition)
    if not is_random(term):
        _note_whole(scope, expr, names[0], condition)
        return _as_a_number(scope, term)
    if any(isinstance(part, Member) for part in walk(term)) or any(
        stands_for_members(scope.model, name) for name in mentioned(term)
    ):
        return term
    if not is_known and scope.place is not Place.INSIDE:
        raise UnsupportedError("this set is random, and its range is not known", expr.span, "give numbers for its ends")
    return _index_by_index(scope, expr, ranges) if is_known else term


def _note_whole(scope: Scope, expr: ast.SetBuilder, name: ast.Name, condition: Term) -> None:
    """Say so where a reader may expect the index to be any number."""
    model = scope.model
    is_plain = any(isinstance(node, ast.IntegerRange) for node in ast.walk(expr.indices[0]))
    if not (is_plain or name.text in COUNTS or name.text in model.whole) and (
        is_a_parameter(scope.model, name.text) or any(is_continuous(model, part) for part in walk(condition))
    ):
        scope.notes.append(f"in `{expr.operator}{{…}}`, `{name.text}` runs over whole numbers only")


def _as_a_number(scope: Scope, term: Term) -> Term:
    """In a fact, one with no unknown in it is worked out at once, so that the fact is about plain numbers."""
    is_plain = not (has_probability(term) or parameters_in(term) or free_dummies(term) or free_symbols(term))
    value = scope.facts.fixed(term) if is_plain and scope.may_create and not scope.is_a_claim else None
    return term if value is None or not is_rational(value) else Const(value)


def _are_known(scope: Scope, ranges: Sequence[IndexRange]) -> bool:
    """Whether each end is a number, once the indices before it are."""
    firsts: dict[DummyVariable, Term] = {each.dummy: ONE for each in ranges}
    return all(_known(scope, with_dummies(end, firsts)) is not None for each in ranges for end in each[1:])


def _known(scope: Scope, end: Term) -> int | None:
    value = _value(scope, end)
    return int(value) if is_integer(value) else None


def _value(scope: Scope, end: Term) -> Value | None:
    if is_random(end):
        return None
    if not isinstance(end := fold(end, {}), Const) and (free_dummies(end) or free_symbols(end) or takes_calculus(end)):
        return None
    return end.value if isinstance(end, Const) else scope.facts.fixed(end)


def _picks_listed_members(scope: Scope, expr: ast.SetBuilder, names: Sequence[ast.Name]) -> bool:
    """Whether an index picks members that each have a name of their own."""
    picked = {it for name in names for each in expr.conditions for it in families_picked(scope, name.text, each)}
    return any(has_members(scope, it) and it not in scope.model.variables for it in picked)


def _tuples(
    scope: Scope, ranges: Sequence[IndexRange], span: Span, chosen: dict[DummyVariable, Const]
) -> Iterator[dict[DummyVariable, Const]]:
    if not ranges:
        yield chosen
        return
    first, last = (_known(scope, with_dummies(end, chosen)) for end in ranges[0][1:])
    if first is None or last is None:
        raise NotationError("the ends of a range must be whole numbers", span, "round them with `floor` or `ceil`")
    for number in whole_numbers(first, last):
        yield from _tuples(scope, ranges[1:], span, chosen | {ranges[0].dummy: Const(number)})


def _index_by_index(scope: Scope, expr: ast.SetBuilder, ranges: Sequence[IndexRange]) -> Term:
    """The set with its condition written out for each value of the indices."""
    cases: list[tuple[Term, Term]] = []
    for values in _tuples(scope, ranges, expr.span, {}):
        budget.check_timeout()
        limits.require("max_values", len(cases) + 1, f"this `{expr.operator}`", expr.span)
        with scope.binding({index_key(dummy.name): value for dummy, value in values.items()}):
            cases.append((values[ranges[0].dummy], all_of([condition_term(scope, each) for each in expr.conditions])))
    if any(has_probability(condition) for _, condition in cases):
        hint = "use `argmax`, or a sum over the index"
        raise UnsupportedError("no rule searches the members of a family by their probabilities", expr.span, hint)
    if expr.operator == "count":
        return Op("count", tuple(condition for _, condition in cases)) if cases else ZERO
    if expr.operator == "min":
        return _first(cases, op("oo"))
    return _first(cases[::-1], op("/", ZERO, ZERO))


def _first(cases: Sequence[tuple[Term, Term]], otherwise: Term) -> Term:
    """The value of the first case whose condition holds."""
    if len(cases) > _LONGEST_CHAIN:
        early, late = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        is_early = any_of([condition for _, condition in early])
        return op("if", is_early, _first(early[:-1], early[-1][0]), _first(late, otherwise))
    for value, condition in reversed(cases):
        otherwise = op("if", condition, value, otherwise)
    return otherwise


def limit_term(scope: Scope, expr: ast.Calculus) -> Term:
    """The term for a `lim`."""
    assert expr.variable
    point = scope.number(expr.limits[0])
    with as_indices(scope, [expr.variable]):
        body = scope.number(expr.body)
    _refuse_hidden(scope, [expr.variable], body)
    if is_random(body):
        raise UnsupportedError("this is the limit of something random", expr.span, "take the limit of `P( )` or `E[ ]`")
    return Calculus("limit", dummy_for(expr.variable), (point,), body)


@contextmanager
def as_indices(scope: Scope, names: Sequence[ast.Name]) -> Iterator[None]:
    """Inside, each name is a dummy variable, unless it is a parameter, which an index cannot hide."""
    for name in (each for each in names if each.text in scope.model.variables):
        hint = "give the index a name of its own, in lower case"
        raise NamingError(f"`{name.text}` is a random variable, so it cannot also be an index", name.span, hint)
    for name in (each for each in names if is_a_parameter(scope.model, each.text)):
        if (value := scope.facts.fixed(Param(name.text))) is not None:
            message = f"the facts fix `{name.text}` at {label(value)}, so it has no values to run over"
            raise NamingError(message, name.span, f"leave out the fact that gives `{name.text}`, or rename the index")
    with scope.binding(
        {index_key(name.text): dummy_for(name) for name in names if not is_a_parameter(scope.model, name.text)}
    ):
        yield


def _refuse_hidden(scope: Scope, names: Sequence[ast.Name], body: Term) -> None:
    for name in (each for each in names if not is_a_parameter(scope.model, each.text)):
        refuse_hidden_names(scope, name, body)


def _bounds(scope: Scope, index: ast.Expr) -> tuple[ast.Name, Term, Term]:
    """The index with the least and the greatest whole number that it may be."""
    match index:
        case ast.Comparison((ast.Name() as name, ast.IntegerRange(first, last)), ("in" | "=",)):
            return name, _end(scope, first, 0), _end(scope, last, 0)
        case ast.Comparison((ast.Name() as name, first), (">=" | ">" as link,)):
            return name, _end(scope, first, int(link == ">")), op("oo")
        case ast.Comparison((first, ast.Name() as name, last), ("<=" | "<" as above, "<=" | "<" as below)):
            return name, _end(scope, first, int(above == "<")), _end(scope, last, -int(below == "<"))
    shown = index.span.text if isinstance(index, ast.Name) else "n"
    hint = f"write `{shown} >= 0`, `{shown} >= 1` or `{shown} in 1..9`"
    raise NotationError("an index needs its range of whole numbers", index.span, hint)


def _end(scope: Scope, expr: ast.Expr, step: int) -> Term:
    """One end of a range, moved by `step` where it is left out."""
    bring_in_sizes(scope, expr)
    term = scope.number(expr)
    if is_random(term) and scope.model.chains:
        from symprob.resolve.chain_terms import whole_time

        term = whole_time(scope, expr)
    elif is_random(term):
        raise NotationError("the range of an index cannot be random", expr.span, "put this after the colon")
    if isinstance(fold(term, {}), Const) or not ((value := _value(scope, term)) is None or is_integer(value)):
        return Const(scope.whole_number(expr) + step)
    return op("+", term, Const(step)) if step and term != op("oo") else term
