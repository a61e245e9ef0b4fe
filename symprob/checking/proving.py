"""Proofs that hold for any number of values, over a graph that the facts imply."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from symprob.checking.cubes import Cube, NotSymbolic, cubes
from symprob.checking.dropouts import Dropouts, divisors
from symprob.checking.graphs import implied_graphs, uniform_variables
from symprob.checking.marginals import Marginals
from symprob.checking.steps import Proportion, SameChoice, Step
from symprob.checking.sums import with_plain_sums
from symprob.inference.knowledge import CompiledModel
from symprob.model.terms import (
    Aggregate,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    free_symbols,
    mentioned,
    op,
    with_children,
)
from symprob.solving.logs import without_logs

_POWERS = ((1, 1), (2, 1), (1, 2), (3, 1), (1, 3))  # a power of a score has its maximisers


@dataclass(frozen=True)
class Proof:
    rests_on: str  # nothing, independence or numbers
    is_general: bool  # for any number of values
    needs_positive: bool = False  # it may fail where a probability is 0


def prove(knowledge: CompiledModel, step: Step) -> Proof | None:
    """The step must be known to be defined somewhere."""
    weaker = None
    for marginals, basis, is_general in _attempts(knowledge, step):
        with suppress(NotSymbolic):
            if (is_whole := _holds(marginals, step)) is not None:
                used_numbers = marginals.used_numbers
                proof = Proof("numbers" if used_numbers else basis, is_general and not used_numbers, not is_whole)
                if is_whole:
                    return proof
                weaker = weaker or proof
    return weaker


def _attempts(knowledge: CompiledModel, step: Step) -> Iterator[tuple[Marginals, str, bool]]:
    """Those that assume the least come first, each with what it rests on and whether it ignores listed values."""
    model = knowledge.model
    names, graphs = list(model.under(mentioned(*step.sides))), []
    for parents in chain([None], implied_graphs(knowledge, names)):
        graphs.append(parents)
        for writes_out in (False, True):
            basis = "nothing" if parents is None else "independence"
            yield Marginals(model, parents, writes_out), basis, not writes_out
    uniform = uniform_variables(knowledge, names)
    for parents in graphs:
        if roots := [name for name in uniform if parents is None or not parents[name]]:
            yield Marginals(model, parents, False, roots), "numbers", False


def _holds(marginals: Marginals, step: Step) -> bool | None:
    """True if it holds; False if it is only known to hold where no probability is 0; None if it is not shown."""
    if isinstance(step, SameChoice):
        return _same_maximisers(marginals, step)
    if isinstance(step, Proportion):
        sides, running = _with_symbols(marginals, step)
        return _constant_ratio(marginals, sides, running, _positive(marginals, sides[:1], running), is_choice=False)
    left, right = (marginals.of(with_plain_sums(marginals.model, side)) for side in step.sides)
    return True if step.link in ("=", "<=", ">=") and not (left - right).scale else None


def _with_symbols(marginals: Marginals, step: Proportion) -> tuple[list[Term], set[ValueSymbol]]:
    """A fixed value that runs becomes a symbol, if no other value of its variable is mentioned."""
    fixed = {name: value for name, value in step.running if not isinstance(value, ValueSymbol)}

    def changed(term: Term) -> Term:
        match term:
            case Op("=", (RandomVar(name), Const(value))) if name in fixed and value == fixed[name]:
                return op("=", RandomVar(name), ValueSymbol(name, 99))
            case RandomVar(name) | Op("not", (RandomVar(name),)) if fixed.get(name) is isinstance(term, RandomVar):
                return op("=", RandomVar(name), ValueSymbol(name, 99))
            case Op("=", (RandomVar(), ValueSymbol())):
                return term
            case RandomVar(name) if name in fixed:
                raise NotSymbolic
        return with_children(term, changed)

    running = {value if isinstance(value, ValueSymbol) else ValueSymbol(name, 99) for name, value in step.running}
    return [with_plain_sums(marginals.model, changed(side)) for side in step.sides], running


def _same_maximisers(marginals: Marginals, step: SameChoice) -> bool | None:
    left, right = step.sides
    if not (isinstance(left, Aggregate) and isinstance(right, Aggregate)) or [
        (s.variable, s.among) for s in left.symbols
    ] != [(s.variable, s.among) for s in right.symbols]:
        return None
    renamed = [with_plain_sums(marginals.model, side) for side in (left, right)]
    running = set(renamed[0].symbols if isinstance(renamed[0], Aggregate) else ())
    bodies = [side.body for side in renamed if isinstance(side, Aggregate)]
    scores = [without_logs(body) or body for body in bodies]
    if scores == bodies and not running & marginals.symbols_in(marginals.of(scores[0]) - marginals.of(scores[1])):
        is_whole: bool | None = True
    else:
        is_whole = _constant_ratio(marginals, scores, running, _positive(marginals, scores, running), is_choice=True)
    dropouts = Dropouts(marginals, running)
    on_one_side = dropouts.of(scores[0]) ^ dropouts.of(scores[1])
    if any(marginals.cube_of(factor) is None for factor in on_one_side):
        return None  # it can be 0 where no probability is
    return is_whole and not on_one_side


def _positive(marginals: Marginals, sides: Sequence[Term], running: set[ValueSymbol]) -> list[Cube]:
    """Marginals that cannot be 0 where the sides are defined: divisors, and a lone term's condition."""
    events = []
    for side in sides:
        events += [side.given] if isinstance(side, Prob) else []
        events += [divisor.event for divisor in divisors(side, (Aggregate,)) if isinstance(divisor, Prob)]
    found = [list(cubes(marginals.model, event)) for event in events if running.isdisjoint(free_symbols(event))]
    return [each[0] for each in found if len(each) == 1]


def _constant_ratio(
    marginals: Marginals, sides: Sequence[Term], running: set[ValueSymbol], positive: Sequence[Cube], is_choice: bool
) -> bool | None:
    left, right = map(marginals.of, sides)
    if not (left.scale and right.scale):
        return None
    may_raise = is_choice and marginals.is_a_product(left) and marginals.is_a_product(right)
    for a, b in _POWERS if may_raise else _POWERS[:1]:
        ratio = left**a * right**-b
        factors = [marginals.cube_of(factor) for factor in ratio.powers]
        is_constant = None not in factors and running.isdisjoint(marginals.symbols_in(ratio))
        if is_constant and (ratio.scale > 0 or not is_choice):
            return all(any(cube <= known for known in positive) for cube in filter(None, factors))
    return None
