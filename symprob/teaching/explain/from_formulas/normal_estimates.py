"""The estimates from a normal sample as a book derives them: the sample mean, and the mean squared deviation."""

from collections.abc import Mapping, Sequence

from sympy import Add, Expr, Symbol, log, pi

from symprob.maths.calculus.forms import derivative
from symprob.maths.numbers import to_sympy
from symprob.model.functions import outcome_of
from symprob.model.infinite_distributions import Normal
from symprob.model.terms import ZERO, Param, Term, as_number, minus, op
from symprob.phrases import with_and
from symprob.teaching.explain.moves import display
from symprob.teaching.explain.numerals import (
    are_one_number,
    formula_term,
    spelled_like,
    squared,
    worked_formula,
    worked_text,
)
from symprob.teaching.explain.writer import SolutionWriter

_MOST_LISTED = 20
_X, _MEMBER = Param("x"), Param("x_i")


def write_normal_estimates(
    writer: SolutionWriter, law: Normal, values: Sequence[Term], best: Mapping[Expr, Expr]
) -> bool:
    """False, with nothing written, unless those are the `best` values of the mean, the spread or both."""
    if len(values) > _MOST_LISTED or Symbol("x") in best:
        return False
    n, known = len(values), writer.context.engine.known
    centre, variance, *data = (to_sympy(as_number(outcome_of(it, known))) for it in (law.centre, law.var, *values))
    spread = next((each for each in best if variance in (each, each**2)), None)
    fixed = [each for each, is_varied in ((centre, centre in best), (variance, spread)) if not is_varied]
    if len(best) + len(fixed) != 2 or any(each.free_symbols or each.is_Piecewise for each in fixed):
        return False
    mean = Add(*data) / n if centre in best else centre
    squares = [(each - mean) ** 2 for each in data]
    if not are_one_number(best.get(centre, mean), mean) or (spread and variance.subs(best) != Add(*squares) / n):
        return False

    def say(opening: str, line: str) -> None:
        writer.add([display(opening, [line])])

    def said(number: Expr) -> str:
        return worked_text(spelled_like(op("+", *values), number))

    m, v, twice = map(worked_formula, (centre, variance, 2 * variance))
    twice, point = twice if twice.isdigit() else f"({twice})", formula_term(centre, {})
    slope = {it: f"∂ℓ/∂{worked_formula(it)}" if len(best) > 1 else f"ℓ'({worked_formula(it)})" for it in best}
    logs = -n * log(spread) / (2 if spread == variance else 1) if spread else None
    density = f"f(x) = e^(-{_deviation(_X, point)} / {twice}) / √({worked_formula(2 * pi * variance)})"
    say("One observation x has the normal density", density)
    start = f"ℓ({', '.join(map(worked_formula, best))}) = {f'{worked_formula(logs)} - ' if spread else '-'}"
    say(
        f"The likelihood is the product of f(x_i) over the {n} independent observations. Its logarithm is",
        f"{start}Σ {_deviation(_MEMBER, point)} / {twice} + constant",
    )
    if centre in best:
        say(f"Differentiate in {m}:", f"{slope[centre]} = Σ (x_i - {m}) / {v if v.isalnum() or spread else f'({v})'}")
        line = f"{m} = ({worked_text(op('+', *values))}) / {n} = {said(mean)}"
        say("This falls from positive to negative, and is 0 at the sample mean:", line)
    if spread:
        total = f"Σ {_deviation(_MEMBER, spelled_like(op('+', *values), mean))}"
        below = worked_formula(2 * spread**2 if spread == variance else spread**3)
        opening = f"With {m} = {said(mean)}, differentiate" if centre in best else "Differentiate"
        line = f"{slope[spread]} = {worked_formula(derivative(logs, spread))} + {total} / ({below})"
        say(f"{opening} in {worked_formula(spread)}:", line)
        line = f"{v} = {total} / {n} = ({' + '.join(map(said, squares))}) / {n} = {said(Add(*squares) / n)}"
        say("This goes from positive to negative, and is 0 at the mean squared deviation:", line)
    found = with_and([f"{worked_formula(each)} = {said(its)}" for each, its in best.items()])
    writer.conclude(f"So the maximum likelihood estimate is {found}.")
    return True


def _deviation(x: Term, point: Term) -> str:
    return worked_text(squared(x if point == ZERO else minus(x, point)))
