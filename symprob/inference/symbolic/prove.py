"""Proofs that hold for any number of values, by normal forms over a graph, or at one size that is typical of all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from symprob.inference.decision import Proof
from symprob.inference.engine import Engine
from symprob.inference.implied_graphs import implied_graphs
from symprob.inference.propositions import Proportion, SameChoice, Step
from symprob.inference.symbolic.normal_form import Cube, Marginals, NotSymbolic, cubes, with_plain_sums
from symprob.inference.tables import Underdetermined, is_said_to_be_uniform
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient
from symprob.model.facts import FactBase
from symprob.model.rewrite import factors_and_divisors, without_logs
from symprob.model.terms import (
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    children,
    free_symbols,
    mentioned,
    op,
    walk,
    with_children,
)

_POWERS = ((1, 1), (2, 1), (1, 2), (3, 1), (1, 3))  # a power of a score has its maximisers
_FRESH_COPY = 99  # more primes than anyone writes, so the symbol is a new one


def prove(engine: Engine, step: Step) -> Proof | None:
    """A proof of the step by normal forms, or None if it is not shown. The step must be known to be defined somewhere.

    A proof that needs every probability to be positive is returned only if no attempt does without that.
    """
    weaker = None
    for marginals, basis, is_general in _attempts(engine, step):
        with suppress(NotSymbolic):
            if (is_whole := _holds(marginals, step)) is not None:
                used_numbers = marginals.used_numbers
                proof = Proof("numbers" if used_numbers else basis, is_general and not used_numbers, not is_whole)
                if is_whole:
                    return proof
                weaker = weaker or proof
    return weaker


def _attempts(engine: Engine, step: Step) -> Iterator[tuple[Marginals, str, bool]]:
    """Ways to normalise, those that assume least first, each with what it rests on and whether it holds at any size."""
    model = engine.model
    names, graphs = list(model.under(mentioned(*step.sides))), []
    for parents in chain([None], implied_graphs(engine, names)):
        graphs.append(parents)
        for writes_out in (False, True):
            basis = "nothing" if parents is None else "independence"
            yield Marginals(model, parents, writes_out), basis, not writes_out
    uniform = _uniform_variables(engine, names)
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
    """The sides, and the symbols that run. A fixed value that runs becomes a symbol, if its variable has no other."""
    fixed = {name: value for name, value in step.running if not isinstance(value, ValueSymbol)}

    def changed(term: Term) -> Term:
        match term:
            case Op("=", (RandomVar(name), Const(value))) if name in fixed and value == fixed[name]:
                return op("=", RandomVar(name), ValueSymbol(name, _FRESH_COPY))
            case RandomVar(name) | Op("not", (RandomVar(name),)) if fixed.get(name) is isinstance(term, RandomVar):
                return op("=", RandomVar(name), ValueSymbol(name, _FRESH_COPY))
            case Op("=", (RandomVar(), ValueSymbol())):
                return term
            case RandomVar(name) if name in fixed:
                raise NotSymbolic
        return with_children(term, changed)

    running = {
        value if isinstance(value, ValueSymbol) else ValueSymbol(name, _FRESH_COPY) for name, value in step.running
    }
    return [with_plain_sums(marginals.model, changed(side)) for side in step.sides], running


def _same_maximisers(marginals: Marginals, step: SameChoice) -> bool | None:
    """As `_holds`, for two sides that are each an `argmax`."""
    left, right = step.sides
    if not (isinstance(left, Aggregate) and isinstance(right, Aggregate)):
        return None
    if [(s.variable, s.among) for s in left.symbols] != [(s.variable, s.among) for s in right.symbols]:
        return None
    renamed = [with_plain_sums(marginals.model, side) for side in (left, right)]
    running = set(renamed[0].symbols if isinstance(renamed[0], Aggregate) else ())
    bodies = [side.body for side in renamed if isinstance(side, Aggregate)]
    scores = [without_logs(body) or body for body in bodies]
    if scores == bodies and not running & marginals.symbols_in(marginals.of(scores[0]) - marginals.of(scores[1])):
        is_whole: bool | None = True
    else:
        is_whole = _constant_ratio(marginals, scores, running, _positive(marginals, scores, running), is_choice=True)
    dropouts = _Dropouts(marginals, running)
    on_one_side = dropouts.of(scores[0]) ^ dropouts.of(scores[1])
    if any(marginals.cube_of(factor) is None for factor in on_one_side):
        return None  # it can be 0 where no probability is
    return is_whole and not on_one_side


def _positive(marginals: Marginals, sides: Sequence[Term], running: set[ValueSymbol]) -> list[Cube]:
    """Marginals that cannot be 0 where the sides are defined: divisors, and a lone term's condition."""
    events = []
    for side in sides:
        events += [side.given] if isinstance(side, Prob) else []
        for part in walk(side, stop=(Aggregate,)):
            match part:
                case Op("/", (_, Prob(event))):
                    events.append(event)
    found = [list(cubes(marginals.model, event)) for event in events if running.isdisjoint(free_symbols(event))]
    return [each[0] for each in found if len(each) == 1]


def _constant_ratio(
    marginals: Marginals, sides: Sequence[Term], running: set[ValueSymbol], positive: Sequence[Cube], is_choice: bool
) -> bool | None:
    """As `_holds`, for the claim that the sides' ratio does not change with the running symbols.

    For a choice, the ratio must be positive, and may be that of small powers of the sides.
    """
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


def _uniform_variables(engine: Engine, names: Sequence[str]) -> list[str]:
    """Those of the variables whose values the facts make equally likely."""
    return [name for name in names if is_said_to_be_uniform(name, engine.facts) or _has_a_uniform_table(engine, name)]


def _has_a_uniform_table(engine: Engine, name: str) -> bool:
    model = engine.model
    if name in model.any_size or model.variables[name].definition or model.parents.get(name):
        return False
    with suppress(Underdetermined):
        weights = engine.evaluator().joint((RandomVar(name),), TRUE).weights
        return len(weights) == len(model.values(name)) and len(set(weights.values())) == 1
    return False


class _Dropouts:
    """Where a value loses an `argmax` as its score is undefined, though an equal score that is defined may pick it.

    Only a factor that changes with the `running` symbols can single out a value.
    """

    def __init__(self, marginals: Marginals, running: set[ValueSymbol]) -> None:
        self._marginals, self._running = marginals, running

    def of(self, score: Term) -> set[Polynomial]:
        """The factors at whose zeros the score is undefined."""
        return self._conditions(score).union(*map(self._gaps, walk(score)))

    def _gaps(self, term: Term) -> set[Polynomial]:
        """Where its own operation has no value. If that is not at a zero, the term stands for wherever it is."""
        match term:
            case Op("/", (_, inner)):
                return self._zeros(inner) | self._conditions(inner)
            case Op("log", (inner,)) if self._marginals.is_a_product(self._marginals.of(inner)):
                return self._zeros(inner) | self._conditions(inner)
            case Op("^", (_, Const(int(power)))) if power >= 0:
                return set()
            case Op("log" | "sqrt" | "^", operands):
                return self._zeros(term).union(*map(self._conditions, operands))
            case Op("abs", (inner,)):
                return self._conditions(inner)
        return set()

    def _zeros(self, term: Term) -> set[Polynomial]:
        """The factors of the term that change with the running symbols and make it 0."""
        above = (factor for factor, power in self._marginals.of(term).powers.items() if power > 0)
        return {factor for factor in above if self._running & self._marginals.symbols_in(Quotient.of(factor))}

    def _conditions(self, term: Term) -> set[Polynomial]:
        """The factors at whose zeros a condition is impossible. That of P(f | v) P(v) is excused, as it is then 0."""
        if isinstance(term, Prob):
            return self._zeros(Prob(term.given, TRUE))
        factors = [factor for factor, is_a_divisor in factors_and_divisors(term) if not is_a_divisor]
        if factors == [term]:
            return set().union(*map(self._conditions, children(term)))
        waiting = [(self._conditions(each), self._zeros(each)) for each in factors]
        needed: set[Polynomial] = set()
        while waiting:  # in the order of the chain rule, so that no two factors excuse each other
            (needs, zeros), *rest = sorted(waiting, key=lambda each: self._size(each[0]))
            needed |= needs
            waiting = [({need for need in its if not self._is_excused(need, zeros)}, own) for its, own in rest]
        return needed

    def _size(self, needs: set[Polynomial]) -> int:
        return sum(1 + len(self._marginals.cube_of(need) or ()) for need in needs)

    def _is_excused(self, need: Polynomial, zeros: set[Polynomial]) -> bool:
        """Whether one of these factors is 0 wherever `need` is."""
        cube, others = self._marginals.cube_of(need), filter(None, map(self._marginals.cube_of, zeros))
        return need in zeros or (cube is not None and any(cube <= other for other in others))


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
