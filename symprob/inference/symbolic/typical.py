"""One number of values that is typical of all, for a step that cannot tell most values apart."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from symprob.inference.propositions import Step
from symprob.inference.symbolic.normal_form import Marginals, NotSymbolic, with_plain_sums
from symprob.model.facts import FactBase
from symprob.model.terms import ZERO, Aggregate, Op, RandomVar, Term, ValueSymbol, children, mentioned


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
    """The instance in which each variable of any size has one value more than the step has symbols for it."""
    symbols = dict.fromkeys(symbol for side in step.sides for symbol in _single_values(model, side))
    counts = Counter(symbol.variable for symbol in symbols)
    return model.with_sizes({name: count + 1 for name, count in counts.items()})


def _single_values(model: FactBase, term: Term) -> Iterator[ValueSymbol]:
    """The symbol of each `X = x` for an X of any size. Raises `NotSymbolic` at any other use of such a variable."""
    match term:
        case Op("=" | "!=", (RandomVar(name), ValueSymbol(variable, _, _, ()) as symbol)) if (
            name == variable in model.any_size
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
    if not model.any_size.keys().isdisjoint(model.under([name for name in names if name in model.variables])):
        raise NotSymbolic
    for part in children(term):
        yield from _single_values(model, part)


def _without_sums(model: FactBase, step: Step) -> Step:
    """The step as `difference link 0`, with the difference in normal form, where sums over values have gone.

    The difference is the same wherever no probability is 0, and a link that is not strict survives the limit.
    """
    if step.link not in ("=", "<=", ">="):
        raise NotSymbolic
    marginals = Marginals(model, None, writes_out=False)
    left, right = (marginals.of(with_plain_sums(model, side)) for side in step.sides)
    return step.between(marginals.as_term(left - right), ZERO)
