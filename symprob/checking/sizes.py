"""Variables with any number of values: a failure at one size refutes, and only sometimes does one size prove."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from symprob.checking.cubes import NotSymbolic
from symprob.checking.marginals import Marginals
from symprob.checking.steps import Step
from symprob.checking.sums import with_plain_sums
from symprob.model.stated import FactBase
from symprob.model.terms import ZERO, Aggregate, Op, RandomVar, Term, ValueSymbol, children, mentioned

MOST_VALUES = 4
_MOST_TO_WIDEN_ALONE = 6


def widened(model: FactBase, names: Sequence[str]) -> Iterator[FactBase]:
    """More values for one variable at a time, which keeps a counterexample small, and then for all."""
    choices = dict.fromkeys([*((name,) for name in names[:_MOST_TO_WIDEN_ALONE]), tuple(names)])
    for size in range(3, MOST_VALUES + 1):
        for some in choices:
            yield model.with_values(dict.fromkeys(some, tuple(range(1, size + 1))))


def typical_instance(model: FactBase, step: Step) -> tuple[FactBase, Step] | None:
    """Sizes and a step such that, if it holds there with no facts, this step holds at every size.

    A step that only asks whether X = x, X = x', … cannot tell the other values of X apart, so one stands for them all.
    """
    if type(step) is not Step:
        return None
    with suppress(NotSymbolic):
        return _with_one_more_value(model, step), step
    with suppress(NotSymbolic):
        step = _without_sums(model, step)
        return _with_one_more_value(model, step), step
    return None


def _with_one_more_value(model: FactBase, step: Step) -> FactBase:
    symbols = dict.fromkeys(symbol for side in step.sides for symbol in _single_values(model, side))
    counts = Counter(symbol.variable for symbol in symbols)
    return model.with_values({name: tuple(range(1, count + 2)) for name, count in counts.items()})


def _single_values(model: FactBase, term: Term) -> Iterator[ValueSymbol]:
    """Raises `NotSymbolic` at any other use of a variable whose values are not listed."""
    match term:
        case Op("=" | "!=", (RandomVar(name), ValueSymbol(variable, _, _, ()) as symbol)) if (
            name == variable in model.resized
        ):
            yield symbol
            return
        case RandomVar():
            names = mentioned(term)
        case ValueSymbol():
            names = (term.variable,)
        case Aggregate():
            names = tuple(symbol.variable for symbol in term.symbols)
        case _:
            names = ()
    if not model.resized.isdisjoint(model.under([name for name in names if name in model.variables])):
        raise NotSymbolic
    for part in children(term):
        yield from _single_values(model, part)


def _without_sums(model: FactBase, step: Step) -> Step:
    """The difference is the same wherever no probability is 0, and a link that is not strict survives the limit."""
    if step.link not in ("=", "<=", ">="):
        raise NotSymbolic
    marginals = Marginals(model, None, writes_out=False)
    left, right = (marginals.of(with_plain_sums(model, side)) for side in step.sides)
    return step.between(marginals.as_term(left - right), ZERO)
