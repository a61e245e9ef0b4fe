"""Where a likelihood, a posterior density or any other score is greatest, by the sign of its derivative."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations

from sympy import Add, Eq, Expr, Mul, Rational, S, Symbol, factorial, log

from symprob import results
from symprob.inference.inquiry import Inquiry
from symprob.maths.calculus.factoring import factored
from symprob.maths.calculus.forms import NoRule, coefficients, derivative, linear, powers_of, with_symbols_set
from symprob.maths.numbers import tidied, to_sympy
from symprob.model.distributions import NamedDistribution
from symprob.model.functions import UNDEFINED, fold
from symprob.model.infinite_distributions import Continuous, InfiniteDistribution, Normal
from symprob.model.rewrite import by_densities
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Expanded,
    Indexed,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    all_of,
    as_number,
    children,
    conjuncts,
    has_probability,
    is_op,
    mentioned,
    minimised,
    op,
    parameters_in,
    replaced,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.phrases import with_and
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_law
from symprob.teaching.explain.from_formulas.normal_estimates import write_normal_estimates
from symprob.teaching.explain.moves import display
from symprob.teaching.explain.numerals import TooLong, are_one_number, formula_term, worked_formula, worked_text
from symprob.teaching.explain.writer import SolutionWriter

_MOST_FACTORS, _MOST_VARIED = 6, 3
_LONGEST_LINE = 140  # characters of a likelihood, past which its powers of e are gathered
_LIKELIEST = "the maximum likelihood estimate is"


def write_estimate(writer: SolutionWriter, term: Aggregate) -> None:
    """Raises `TooLong` unless the derivative's sign shows where the one maximum is."""
    context = writer.context
    if isinstance(term.body, Prob) and not term.symbols[0].is_a_parameter:
        term = by_densities(context.model, term)
    found, _ = Inquiry(context.engine).maximisers(term)
    is_a_count = (
        is_whole_by_form(context.model, RandomVar(term.symbols[0].variable))
        if not term.symbols[0].is_a_parameter
        else False
    )
    if len(term.symbols) == 1 and (is_a_count or term.symbols[0].variable in context.model.whole):
        with suppress(TooLong):
            return _Estimate(writer, term).write_by_ratios([to_sympy(as_number(each)) for (each,) in found])
    if len(found) == 2 and len(term.symbols) == 1 and term.symbols[0].is_a_parameter and not context.model.whole:
        with suppress(NoRule):
            return _Estimate(writer, term).write_two_ends([to_sympy(as_number(each)) for (each,) in found])
    if is_a_count or len(found) != 1 or len(term.symbols) > _MOST_VARIED:
        raise TooLong
    best = [_usual_case(to_sympy(as_number(each)))[0] for each in found[0]]
    try:
        _Estimate(writer, term).write(best)
    except NoRule:
        raise TooLong from None


def write_no_estimate(writer: SolutionWriter, term: Aggregate) -> None:
    """For a score in one number that has no greatest value, if the sign of its derivative shows why."""
    before = list(writer.parts)
    try:
        if len(term.symbols) == 1 and term.symbols[0].is_a_parameter and not writer.context.model.whole:
            _Estimate(writer, term).write([S.NaN])
    except (TooLong, NoRule):
        writer.parts = before


def _usual_case(formula: Expr) -> tuple[Expr, Expr]:
    """The one piece of a formula that is not 0, apart from single points, and where it holds."""
    if not formula.is_Piecewise:
        return formula, S.true
    (piece, where), *others = formula.args
    if any(other != 0 and not condition.has(Eq) for other, condition in others):
        raise TooLong
    return piece, where


def _is_a_lower_bound(condition: Expr, n: Symbol) -> bool:
    return getattr(condition, "gts", None) == n and not condition.lts.has(n)


def _is_the_product(formula: Expr, factors: Sequence[Expr]) -> bool:
    ratio = powers_of(Mul(*factors) / formula)
    return are_one_number(ratio.pop(S.Exp1, S.Zero), 0) and are_one_number(
        Mul(*(base**it for base, it in ratio.items())), 1
    )


def _exponents(factors: Sequence[Expr]) -> list[Expr]:
    """The power of e in each."""
    return [factored(powers_of(each).get(S.Exp1, S.Zero)).product for each in factors]


class _Estimate:
    def __init__(self, writer: SolutionWriter, term: Aggregate) -> None:
        self._writer, self._context, self._term = writer, writer.context, term
        self._is_least = minimised(term) is not None
        variables = [each for each in term.symbols if not each.is_a_parameter]
        self._meanings: dict[Expr, Term] = {to_sympy(self._context.fixed(each)): each for each in variables}
        self._symbols = list(self._meanings) or [Symbol(each.variable) for each in term.symbols]
        self._where: Term = TRUE
        self._found = "the minimum is at" if self._is_least else "the maximum is at"

    def _formula(self, term: Term) -> tuple[Expr, Expr]:
        return _usual_case(to_sympy(self._context.fixed(term)))

    def _say(self, opening: str, *lines: str) -> None:
        self._writer.add([display(opening, lines)])

    def _conclude(self, words: str) -> None:
        """Names the best value in the last sentence, if it is a maximum."""
        self._found = self._found if self._is_least else words

    @property
    def _arguments(self) -> str:
        return f"({', '.join(map(worked_formula, self._symbols))})"

    def write(self, best: Sequence[Expr]) -> None:
        score = minimised(self._term) or self._term.body
        if is_op(score, "if") and score.operands[2] == Const(UNDEFINED) and not isinstance(score, Expanded):
            self._where, score, _ = score.operands  # a range under the sign
        weight = score.operands[0] if is_op(score, "log") else score
        observed = (
            weight.written.operands if isinstance(weight, Expanded) and isinstance(weight.written, Moment) else ()
        )
        law, values = self._sample(weight)
        estimates = dict(zip(self._symbols, best, strict=True))
        if (
            isinstance(law, Normal)
            and not self._is_least
            and write_normal_estimates(self._writer, law, values, estimates)
        ):
            return
        if observed and isinstance(observed[0], Indexed):
            name, formula = "ℓ", self._of_a_sample(weight, worked_text(observed[0].high))
        elif isinstance(weight, Prob) or (isinstance(weight, Moment) and weight.kind in ("likelihood", "density")):
            name, formula = "ℓ", self._logarithm(*self._weight(weight))
        else:
            name, formula = "g", self._plain(score)
        for order in permutations(estimates.items()):
            try:
                steps = list(self._steps(name, formula, order))
            except TooLong:
                continue
            self._writer.add(steps[:-1])
            self._writer.conclude(steps[-1].text)
            return
        raise TooLong

    def _sample(self, weight: Term) -> tuple[NamedDistribution | None, list[Term]]:
        """The one law of the observations, if each has its own variable and value, and those values."""
        is_a_likelihood = isinstance(weight, Prob) or (isinstance(weight, Moment) and weight.kind == "likelihood")
        if self._meanings or not is_a_likelihood or children(weight)[-1] != TRUE:
            return None, []
        events = [each for part in children(weight)[:-1] for each in conjuncts(part)]
        values = {each.operands[0]: fold(each.operands[1], {}) for each in events if is_op(each, "=")}
        law, *others = {drawn_law(self._context.model, each) for each in values} or [None]
        is_plain = 1 < len(values) == len(events) and all(isinstance(each, Const) for each in values.values())
        return law if law and is_plain and not others and not mentioned(*law.arguments) else None, [*values.values()]

    def write_two_ends(self, best: list[Expr]) -> None:
        """For a likelihood that falls and then rises, and is as large at one end of the range as at the other."""
        (x,), score = self._symbols, self._term.body
        if not isinstance(score, Prob | Moment) or getattr(score, "kind", "likelihood") != "likelihood":
            raise TooLong
        formula, _ = self._weight(score)
        sign, root = self._shape(slope := derivative(formula, x), x)
        if sign < 0 or root is None:
            raise TooLong
        letter, ends = worked_formula(x), [worked_formula(each) for each in best]
        self._say("Differentiate:", f"L'({letter}) = {worked_formula(factored(slope).product)}")
        turn = f"This is negative below {worked_formula(root)} and positive above it, so L is greatest at an end."
        top = worked_formula(to_sympy(tidied(with_symbols_set(formula, {x: best[0]}))))
        self._say(f"{turn} There L({ends[0]}) = L({ends[1]}) = {top}.")
        self._writer.conclude(
            f"So there are two maximum likelihood estimates, {letter} = {ends[0]} and {letter} = {ends[1]}."
        )

    def write_by_ratios(self, best: list[Expr]) -> None:
        """For a likelihood in a whole number, which rises while the ratio of neighbouring values is over 1."""
        (n,), score = self._symbols, self._term.body
        if isinstance(score, Moment) and score.kind in ("likelihood", "density") and len(score.operands) == 1:
            chance: Term = Prob(score.operands[0], score.given)
        elif isinstance(score, Prob):
            chance = score
        else:
            raise TooLong
        formula, where = self._formula(score)
        before = with_symbols_set(where, {n: n - 1})
        within = self._restrict(before if _is_a_lower_bound(where, n) else where & before)
        quotient = formula / with_symbols_set(formula, {n: n - 1})
        tops = (it.args[0] for it in quotient.atoms(factorial) if quotient.has(factorial(it.args[0] - 1)))
        quotient = quotient.xreplace({factorial(top): top * factorial(top - 1) for top in tops})
        ratio = factored(Mul(*(base**it for base, it in powers_of(quotient).items()))).product
        sign, root = self._shape(ratio - 1, n)
        if sign > 0 or (root is not None and not (root.is_Rational and all(root - 1 <= it <= root for it in best))):
            raise TooLong
        letter, top = worked_formula(n), with_and(list(map(worked_formula, best)))
        chance = replaced(chance, dict.fromkeys(self._meanings.values(), Param(letter)))
        opening = f"{'Write' if self._meanings else 'The likelihood is'} L({letter}) = {worked_text(chance)}."
        compared = f"L({letter}) / L({letter} - 1) = {worked_formula(ratio)}{within}"
        self._say(f"{opening} Compare neighbouring values at which it is not 0:", compared)
        if root is None:
            self._writer.conclude(f"There it is under 1. So L falls, and is greatest at {top}.")
            return
        peak = worked_formula(root)
        turn = f"There it is over 1 for {letter} < {peak}, and under 1 for {letter} > {peak}."
        turn += f" It is 1 at {peak}, which makes a tie." if len(best) > 1 else ""
        self._writer.conclude(f"{turn} So L rises and then falls, and is greatest at {top}.")

    # The score.

    def _restrict(self, where: Expr) -> str:
        """Notes where the formula holds, and gives the words for that if it limits what is varied."""
        self._where = all_of([self._where, formula_term(where, self._meanings)])
        limits = [it for it in conjuncts(formula_term(where, {})) if {*parameters_in(it)} & {*map(str, self._symbols)}]
        return f" for {worked_text(all_of(limits))}" if limits else ""

    def _plain(self, score: Term) -> Expr:
        formula, where = self._formula(score)
        if where != S.true:
            raise TooLong
        if has_probability(score):
            self._writer.solve(score)
        self._say(f"Write g{self._arguments} = {worked_formula(formula)}.")
        return formula

    def _weight(self, weight: Prob | Moment) -> tuple[Expr, list[Expr]]:
        """Writes the likelihood, or the prior times the likelihood. Gives its formula, and any factors."""
        events = conjuncts(weight.event) if isinstance(weight, Prob) else weight.operands
        own = tuple(op("=", RandomVar(it.variable), it) for it in self._term.symbols if not it.is_a_parameter)
        if own and set(events) == set(own):
            data = conjuncts(weight.given)
            parts = [Moment("density", own, TRUE), *(Moment("likelihood", (it,), all_of(own)) for it in data)]
            whole = op("*", parts[0], Moment("likelihood", data, all_of(own))) if data else parts[0]
            opening = (
                "The posterior density is proportional to the prior times the likelihood" if data else "The density is"
            )
            draws = (draw for its in self._context.model.draws.values() for draw in its)
            if not data and any(name in draw.parents for draw in draws for name in mentioned(*own)):
                opening = "Nothing is observed, so the posterior is the prior. Its density is"
            self._conclude("the posterior mode is" if data else "the mode is")
        else:
            whole = Moment("likelihood", events, weight.given)
            parts = [Moment("likelihood", (each,), weight.given) for each in events]
            opening = "The likelihood is" + (" a product, with a factor for each observation" if len(parts) > 1 else "")
            laws = (drawn_law(self._context.model, RandomVar(name)) for name in mentioned(*events))
            if len(titles := {law and law.title for law in laws}) == 1 and parts[1:] and None not in titles:
                opening += f" from the {titles.pop()} distribution"
            self._conclude(_LIKELIEST)
            self._one_observation(weight)
        (formula, where), factors = self._formula(whole), [self._formula(each)[0] for each in parts]
        if not _is_the_product(formula, factors):
            factors, opening = [], "The likelihood is" if not own else opening
        if len(events) == 1 and not own and self._context.value(chance := Prob(events[0], weight.given)) == formula:
            self._writer.solve(chance)
        counts = Counter(formula_term(each, {}) for each in factors)
        written = op("*", *(op("^", it, Const(n)) if n > 1 else it for it, n in counts.items()))
        sides = [
            f"{'L' if not own else 'h' if 'g' in map(str, self._symbols) else 'g'}{self._arguments}",
            *([worked_text(written)] if 1 < len(counts) <= _MOST_FACTORS else []),
        ]
        line = " = ".join(dict.fromkeys([*sides, worked_formula(formula)]))
        if len(line) > _LONGEST_LINE and (exponents := _exponents(factors)) and any(exponents):
            rest = Mul(*(base**it for base, it in powers_of(formula).items() if base != S.Exp1))
            gathered = op("*", formula_term(rest, {}), op("^", op("e"), formula_term(Add(*exponents), {})))
            line = f"{sides[0]} = {worked_text(gathered)}"
        limits = self._restrict(where)
        is_0_elsewhere = limits and not own and len(to_sympy(self._context.fixed(whole)).args) == 2
        self._say(f"{opening}:", f"{line}{limits}{', and 0 otherwise' if is_0_elsewhere else ''}")
        return formula, factors

    def _one_observation(self, weight: Term) -> None:
        law, _ = self._sample(weight)
        if isinstance(law, InfiniteDistribution) and "x" not in parameters_in(op("+", *law.arguments)):
            x, is_dense = Param("x"), isinstance(law, Continuous)
            formula = worked_text(law.density(x) if isinstance(law, Continuous) else law.mass(x))
            where = f" for {worked_text(law.covers(x))}" if is_dense and law.covers(x) != TRUE else ""
            self._say(f"One observation x has the {'density' if is_dense else 'probability'} {formula}{where}.")

    def _of_a_sample(self, weight: Term, size: str) -> Expr:
        """The score of a sample of any size is the nth root of its likelihood."""
        formula, where = self._formula(weight)
        self._conclude(_LIKELIEST)
        opening = f"The likelihood is a product over the {size} observations. But for a constant factor, it is"
        self._say(opening, f"L{self._arguments} = ({worked_text(children(weight)[1])})^{size}{self._restrict(where)}")
        return self._logarithm(formula, [], f"Its logarithm, divided by {size},")

    def _logarithm(self, formula: Expr, factors: Sequence[Expr], what: str = "Its logarithm") -> Expr:
        terms, is_whole = [], True
        for base, exponent in powers_of(formula).items():
            if not (base**exponent).has(*self._symbols):
                is_whole = is_whole and base == 1
            elif base == S.Exp1:
                squares = _exponents(factors)
                is_curved = any(each.has(*self._symbols) and not linear(each, self._symbols[0]) for each in squares)
                terms += squares if is_curved else [exponent]
            elif self._sign(base, is_strict=False) == 1:
                terms.append(exponent * log(base))
            else:
                raise TooLong
        line = f"ℓ{self._arguments} = {worked_formula(Add(*terms))}" + ("" if is_whole else " + constant")
        self._say(f"{what} is {'least' if self._is_least else 'greatest'} at the same place:", line)
        return Add(*terms)

    # Its derivative.

    def _is_sure(self, formula: Expr, link: str) -> bool:
        """Whether `formula link 0` wherever the facts and the data allow."""
        failing = op("not", op(link, formula_term(formula, self._meanings), ZERO))
        return self._context.value(op("if", all_of([self._where, failing]), ONE, ZERO)) == 0

    def _sign(self, factor: Expr, is_strict: bool = True) -> int | None:
        """One that it keeps. A linear factor may be 0 at the edge of the range."""
        links = (">", "<") if is_strict else (">=", "<=")
        return next((sign for sign, link in zip((1, -1), links, strict=True) if self._is_sure(factor, link)), None)

    def _shape(self, slope: Expr, x: Symbol) -> tuple[int, Expr | None]:
        """The slope is a sign times a positive factor, times perhaps x less a root."""
        number, factors = factored(slope)
        sign, roots = 1 if number > 0 else -1, list[Expr]()
        for factor, power in factors:
            if (own := self._sign(factor, is_strict=linear(factor, x) is None)) is not None or power % 2 == 0 > power:
                sign *= (own or 1) ** (power % 2)
            elif power == 1 and (line := coefficients(factor, x)) and line[1:] and not any(line[1:-1]):
                if (own := self._sign(line[-1], is_strict=False)) is None or (line[2:] and self._sign(x) != 1):
                    raise TooLong
                sign, roots = (
                    sign * own,
                    [*roots, to_sympy(tidied((-line[0] / line[-1]) ** Rational(1, len(line) - 1)))],
                )
            else:
                raise TooLong
        if number == 0 or roots[1:]:
            raise TooLong
        return sign, roots[0] if roots else None

    def _steps(self, name: str, score: Expr, order: Sequence[tuple[Symbol, Expr]]) -> Iterator[results.Prose]:
        """Takes the best value of one symbol at a time, whatever the later ones are."""
        is_alone, end, answer = len(order) == 1, "minimum" if self._is_least else "maximum", dict(order)
        settled: list[str] = []
        for x, best in order:
            letter, raw = worked_formula(x), derivative(score, x)
            slope = f"{name}'({letter})" if is_alone else f"∂{name}/∂{letter}"
            forms = " = ".join(dict.fromkeys([worked_formula(raw), worked_formula(factored(raw).product)]))
            opening = f"With {with_and(settled)}, differentiate" if settled else "Differentiate"
            yield display(opening + ("" if is_alone else f" in {letter}") + ":", [f"{slope} = {forms}"])
            sign, root = self._shape(raw, x)
            if root is None:
                side = "large" if (sign > 0) != self._is_least else "small"
                words = f"This is {'positive' if sign > 0 else 'negative'} inside the allowed range, so"
                if best is S.NaN:
                    words += f" a {end} would have {letter} as {side} as it can be"
                    yield results.Prose(f"{words}. The range leaves out that end, so there is no {end}.")
                    return
                yield results.Prose(f"{words} the {end} is at an end, with {letter} as {side} as it can be.")
                root = best
            elif (
                best is not S.NaN
                and (sign < 0) != self._is_least
                and are_one_number(with_symbols_set(root, answer), best)
            ):
                before, after = ("positive", "negative")[::-sign]
                words = f"This is 0 at {letter} = {worked_formula(root)}, {before} below that and {after} above it"
                yield results.Prose(f"{words}." if is_alone else f"{words}, so that is the {end}.")
            else:
                raise TooLong
            settled.append(f"{letter} = {worked_formula(root)}")
            score = with_symbols_set(score, {x: root})
        values = with_and([f"{worked_formula(x)} = {worked_formula(answer[x])}" for x in self._symbols])
        yield results.Prose(f"So {self._found} {values}.")
