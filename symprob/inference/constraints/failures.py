"""Where a proposition is defined and where it fails, as conditions on the unknown probabilities."""

from itertools import combinations
from typing import Any, NamedTuple

from symprob.inference.constraints.translation import Translation
from symprob.inference.evaluate import Symbols
from symprob.inference.propositions import Asserted, Proportion, Proposition, SameChoice, Step, values_chosen
from symprob.inference.unroll import symbol_values
from symprob.maths.conditions import ALWAYS, NEVER, Condition, every, negated, some
from symprob.model.distributions import Values
from symprob.model.log_sums import without_logs
from symprob.model.terms import Aggregate, Const, Term, op, with_values


class Conditions(NamedTuple):
    """Where a proposition is defined, and where it fails."""

    defined: Condition
    fails: Condition  # which implies `defined`


def conditions_of(proposition: Proposition[Any], terms: Translation) -> Conditions:
    """Encodes a proposition. A step with symbols is defined, or fails, where it does so for some of their values."""
    if isinstance(proposition, Asserted):
        defined, holds = terms.claim(proposition.claim)
        return Conditions(defined, every([defined, negated(holds) if proposition.is_affirmed else holds]))
    assert isinstance(proposition, Step)
    cases = [_case(proposition, terms, values) for values in symbol_values(terms.space.model, proposition.symbols())]
    failures = (every([defined, negated(holds)]) for defined, holds in cases)
    return Conditions(some(defined for defined, _ in cases), some(failures))


def _case(step: Step, terms: Translation, values: Symbols) -> tuple[Condition, Condition]:
    """Where the step is defined at these values of its symbols, and where it then holds."""
    if isinstance(step, Proportion):
        return _in_proportion(step, terms, values)
    if isinstance(step, SameChoice):
        left, right = (_maximisers(terms, with_values(side, values)) for side in step.sides)
        pairs = [(left.get(key, NEVER), right.get(key, NEVER)) for key in left | right]
        differs = some(each for a, b in pairs for each in (every([a, negated(b)]), every([b, negated(a)])))
        return every([some(left.values()), some(right.values())]), negated(differs)
    return terms.formula(with_values(op(step.link, *step.sides), values))


def _in_proportion(step: Proportion, terms: Translation, values: Symbols) -> tuple[Condition, Condition]:
    """Where `left ∝ right` is defined, and where one factor then takes each right side to its left side."""
    pairs = [[terms.quantity(side) for side in sides] for sides in step.runs(terms.space.model, values)]
    runs = [(every([left.defined, right.defined]), left.value, right.value) for left, right in pairs]
    faults = [every([defined, terms.compare(b, "="), terms.compare(a, "!=")]) for defined, a, b in runs]
    for (first, a, b), (second, c, d) in combinations(runs, 2):
        faults.append(every([first, second, terms.compare(a * d - b * c, "!=")]))
    return some(defined for defined, _, _ in runs), negated(some(faults))


def _maximisers(terms: Translation, side: Term) -> dict[Values, Condition]:
    """For each value, where it is a maximiser. One whose score is undefined, or the log of 0, loses."""
    if not isinstance(side, Aggregate):
        return {tuple(part.value for part in values_chosen(side) if isinstance(part, Const)): ALWAYS}
    unlogged = without_logs(side.body)
    scores = {}
    for row in symbol_values(terms.space.model, side.symbols):
        score = terms.quantity(with_values(unlogged or side.body, row))
        can_win = every([score.defined, terms.compare(score.value, ">") if unlogged else ALWAYS])
        scores[tuple(row.values())] = can_win, score.value
    return {
        key: every(
            [can_win, *(some([negated(its), terms.compare(value - other, ">=")]) for its, other in scores.values())]
        )
        for key, (can_win, value) in scores.items()
    }
