"""`min{n >= 1 : …}` and the like, where the condition has no formula in the size n of a family: each n is tried."""

from contextlib import suppress
from itertools import count, islice

from symprob.errors import ModelError, UnsupportedError
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue
from symprob.model.functions import UNDEFINED
from symprob.model.terms import ONE, ZERO, Const, SetBuilder, Term, free_symbols, is_op, is_random, op, replaced, walk
from symprob.model.unrolling import NoSuchMember, unrolled
from symprob.source import Span
from symprob.workspace import Workspace

_MOST_SIZES = 400


def with_sizes_tried(workspace: Workspace, query: Term, span: Span) -> Term | None:
    """The question with a number for each set of sizes in it. None if it has no such set."""
    sets = [part for part in walk(query) if isinstance(part, SetBuilder) and _runs_over_a_size(workspace, part)]
    return replaced(query, {each: _tried(workspace, each, span) for each in sets}) if sets else None


def _runs_over_a_size(workspace: Workspace, term: SetBuilder) -> bool:
    if is_random(term) or free_symbols(term) or len(term.ranges) > 1:
        return False
    ((dummy, low, high),) = term.ranges
    has_ends = isinstance(low, Const) and (isinstance(high, Const) or (is_op(high, "oo") and term.operator == "min"))
    return has_ends and list(workspace.model.families.sizes) == [dummy.name]


def _tried(workspace: Workspace, term: SetBuilder, span: Span) -> Term:
    ((dummy, low, high),) = term.ranges
    assert isinstance(low, Const)
    listed = range(int(low.value), int(high.value) + 1) if isinstance(high, Const) else None
    sizes = count(int(low.value)) if listed is None else iter(listed[::-1] if term.operator == "max" else listed)
    found = 0
    for size in islice(sizes, _MOST_SIZES):
        if _holds_at(workspace, term.condition, {dummy.name: size}, span):
            if term.operator != "count":
                return Const(size)
            found += 1
    if next(sizes, None) is not None:
        message = f"the condition has no formula in `{dummy.name}`, and {_MOST_SIZES} sizes were tried one by one"
        raise UnsupportedError(message, span, f"give a shorter range, as in `{dummy.name} in 500..600`")
    return {"count": Const(found), "min": op("oo")}.get(term.operator, Const(UNDEFINED))


def _holds_at(workspace: Workspace, condition: Term, sizes: dict[str, int], span: Span) -> bool:
    """False too where the facts rule the size out, or the condition is undefined."""
    with workspace.for_now():
        try:
            workspace.set_parameters(sizes, span)
            workspace.check_facts()
            truth = op("if", unrolled(workspace.model, condition, sizes), ONE, ZERO)
        except (ModelError, NoSuchMember):
            return False
        engine = workspace.about(truth)
        try:
            with suppress(Underdetermined):
                return engine.evaluator().value(truth, {}) == 1
        except UndefinedValue:
            return False
        if (value := engine.fixed_value(truth)) is None:
            ((name, size),) = sizes.items()
            raise UnsupportedError(
                f"the facts do not settle the condition where {name} = {size}", span, "state more of the numbers"
            )
        return value == 1
