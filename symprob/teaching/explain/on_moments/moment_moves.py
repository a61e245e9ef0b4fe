"""The rules of means, variances and covariances, as ways for any engine."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, product

from symprob import results
from symprob.model.distributions import ClosedForm, Listed, NamedDistribution, Uniform
from symprob.model.functions import fold
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    MOMENT_KINDS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Indexed,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    conjuncts,
    has_op,
    is_op,
    joined,
    measures_in,
    members_in,
    mentioned,
    minus,
    nested_operands,
    op,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.model.worked_lines import with_ellipses
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.dependence import are_pairwise_independent, are_unconnected
from symprob.teaching.explain.from_formulas.drawn_terms import Shapes, drawn_distribution, stated_moment
from symprob.teaching.explain.from_tables.independent_parts import with_its_definition
from symprob.teaching.explain.moves import Move, Reason, in_turn, operands_of, with_quantities
from symprob.teaching.explain.numerals import TooLong, squared, times, worked_text
from symprob.teaching.explain.on_moments.linear_parts import (
    Multiple,
    expanded_term,
    linearly,
    multiples,
    sum_of_multiples,
    varies,
)

_MOST_TERMS = 12
_MOST_FACES = 8
_MOST_PAIRS = 2_000
_FEW_PAIRS = 6
_TWO = Const(2)
_OF_AN_EVENT = Reason("the mean of an event is its probability")
_OWN = Reason("Cov(X, X) = Var(X)")


class MomentTerms:
    """Writes moments given one event, each as the facts spell it if they state it."""

    def __init__(self, context: Context, given: Term) -> None:
        self.context, self.given = context, given
        self._stated = {_unordered(each): each for each in measures_in(*(side for side, _ in context.givens.equations))}

    def of(self, kind: str, *operands: Term) -> Term:
        if all(isinstance(each, RandomVar) for each in operands):
            operands = tuple(sorted(operands, key=text_of))
        moment = Moment(kind, operands, self.given)
        return self._stated.get(_unordered(moment), moment)

    def is_stated(self, kind: str, *operands: Term) -> bool:
        return self.context.givens.look_up(self.of(kind, *operands)) is not None

    def is_event(self, term: Term) -> bool:
        return self.context.model.kind(term) is Kind.EVENT

    def mean(self, term: Term) -> Term:
        """An event counts as 1 or 0, so its mean is its probability."""
        return Prob(term, self.given) if self.is_event(term) else self.of("E", term)

    def covariance(self, first: Term, second: Term) -> Term:
        if self.is_event(first) and self.is_event(second):
            if first == second:
                return times(self.mean(first), minus(ONE, self.mean(first)))
            shapes = Shapes(self.context, self.given)
            are_alike = shapes.of(first) == shapes.of(second)
            apart = squared(self.mean(first)) if are_alike else times(self.mean(first), self.mean(second))
            return minus(self.mean(all_of([first, second])), apart)
        return self.of("Var", first) if first == second else self.of("Cov", first, second)

    def formula(self, kind: str, *operands: Term) -> ClosedForm | None:
        law = drawn_distribution(self.context, operands[0], self.given)
        if isinstance(law, NamedDistribution) and not _is_a_die(law):
            return law.mean() if kind == "E" else law.variance() if kind == "Var" else None
        listed = stated_moment(self.context.model, Moment(kind, operands, self.given))
        return ClosedForm(listed, "") if listed else None

    def opened(self, term: Term) -> Term:
        """The definition of a `let` that is a linear combination, unless a fact gives a moment of the `let` itself."""
        definition = self.context.model.variables[term.name].definition if isinstance(term, RandomVar) else None
        if definition is None or any(
            term in each.operands for each in self._stated.values() if isinstance(each, Moment)
        ):
            return term
        is_linear = is_op(definition, "+", "count") or linearly(definition, lambda _: ZERO) != ZERO
        return definition if is_linear else self.opened(definition) if isinstance(definition, RandomVar) else term

    def are_exchangeable(self, terms: Sequence[Term]) -> bool:
        """Whether they are different variables that are drawn alike."""
        are_distinct = tuple(map(RandomVar, self.context.model.bases(mentioned(*terms)))) == tuple(terms)
        return are_distinct and len(set(map(Shapes(self.context, self.given).of, terms))) == 1

    def are_a_sample(self, terms: Sequence[Term]) -> bool:
        return self.are_exchangeable(terms) and self.are_mutually_independent(terms)

    def are_mutually_independent(self, terms: Sequence[Term]) -> bool:
        if not members_in(*terms) and are_unconnected(self.context, terms, self.given):
            return True
        pairs = ([terms[at], Op("values", tuple(terms[at + 1 :]))] for at in range(len(terms) - 1))
        return all(are_pairwise_independent(self.context, each, self.given) for each in pairs)

    def alike(self, groups: Iterable[tuple[Multiple, Terms]]) -> list[tuple[int, Multiple, Terms]]:
        """Of the multiples whose terms have one mean, or whose pairs one covariance, how many there are, and the first.

        That is seen from their distributions, or else from the facts.
        """
        shapes, found = Shapes(self.context, self.given), dict[Hashable, tuple[int, Multiple, Terms]]()
        for part, terms in groups:
            stated = self._as_stated(terms) if self.context.givens.stated else None
            key = part[1:], len(set(terms)), stated or shapes.of(Op("values", terms))
            count, first, its = found.get(key, (0, part, terms))
            found[key] = count + 1, first, its
        if len(found) > _MOST_TERMS * 2:
            raise TooLong
        return list(found.values())

    def _as_stated(self, terms: Terms) -> Hashable:
        """What the facts state of the mean of one term, or of the covariance of two."""
        whole = self.covariance(*terms) if terms[1:] else self.mean(*terms)
        for measures in (measures_in(whole), [self.of("SD", terms[0])] * (terms[:1] == terms[1:])):
            numbers = [
                self.context.givens.stated.get(self.context.givens.key(each), (each, None))[1] for each in measures
            ]
            if numbers and all(numbers):
                return *numbers, measures[0] == whole, isinstance(measures[0], Prob)
        return None


def _is_a_die(law: NamedDistribution) -> bool:
    """Whether it has so few values, all equally likely, that a book adds them up."""
    return isinstance(law, Uniform) and fold(op("<", minus(law.last, law.first), Const(_MOST_FACES)), {}) == TRUE


def _unordered(term: Term) -> Hashable:
    """The same for `Cov(X, Y)` and `Cov(Y, X)`, and for `E[X Y]` and `E[Y X]`."""
    if not isinstance(term, Moment):
        return term
    factors = (sorted(map(repr, operands_of("*", each))) for each in term.operands)
    return term.kind, tuple(sorted(map(tuple, factors))), term.given


def by_moment_rules(context: Context, term: Term) -> Iterator[Move]:
    """A moment from a formula or from simpler moments."""
    if isinstance(term, Moment) and term.kind in MOMENT_KINDS:
        moments = MomentTerms(context, term.given)
        for rule in (_as_stated, _by_formula, _without_the_condition, *_RULES[term.kind]):
            with suppress(TooLong):
                for move in rule(moments, term):
                    opens_it = rule in (_by_linearity, _of_a_product, _variance_of_a_sum, _by_bilinearity)
                    yield with_its_definition(context, term, move) if opens_it else move


def by_means(context: Context, term: Term) -> Iterator[Move]:
    """A variance or a covariance from means."""
    if isinstance(term, Moment) and term.kind in ("Var", "Cov"):
        moments, first, second = MomentTerms(context, term.given), term.operands[0], term.operands[-1]
        if moments.is_event(first) and moments.is_event(second):
            yield Move("variance", moments.covariance(first, second), Reason("an event counts as 1 or 0"))
            return
        means = tuple(map(moments.mean, term.operands))
        if first == second:
            square = (
                expanded_term(squared(first))
                if is_op(first, "^") and isinstance(first.operands[0], RandomVar) and first.operands[1] == _TWO
                else squared(first)
            )
            result = minus(moments.mean(square), squared(means[0]))
        else:
            result = minus(moments.mean(times(first, second)), times(*means))
        yield Move("variance" if first == second else "covariance", result, uses=means)


def rule_for(term: Term) -> str:
    return "variance" if isinstance(term, Moment) and term.kind != "E" else "expectation"


def _as_stated(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    if not all(map(varies, term.operands)):
        yield Move("expectation", term.operands[0] if term.kind == "E" else ZERO, Reason("it is a constant"))
    if moments.is_stated(term.kind, *term.operands):
        yield Move("symmetry", moments.of(term.kind, *term.operands))


def _by_formula(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    if formula := moments.formula(term.kind, *term.operands):
        is_an_argument = (
            isinstance(operands_of("^", formula.term)[0], Param)
            or isinstance(formula.term, Const)
            or not formula.reason
        )
        yield Move("given" if is_an_argument else rule_for(term), formula.term, Reason(formula.reason))


def _without_the_condition(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    subject = Op("values", term.operands)
    for part in (parts := conjuncts(term.given)):
        rest = all_of(each for each in parts if each != part)
        if are_pairwise_independent(moments.context, [part, op("values", subject, rest)]):
            reason = Reason(f"{text_of(part)} has no bearing")
            yield Move("independence", Moment(term.kind, term.operands, rest), reason)


# Means.


def _by_linearity(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    (subject,), notes, shown = term.operands, list[str](), list[results.WorkPart]()

    def mean(part: Term) -> Term:
        if (whole := moments.opened(part)) != part:
            return linearly(whole, mean)
        if not is_op(part, "+", "count"):
            return moments.mean(part)
        if any(is_op(each, "+") for each in part.operands):
            part = op("+", *nested_operands(op("+", *part.operands), "+"))
        if are_events := all(map(moments.is_event, part.operands)):
            notes.append("each event counts as 1 or 0")
        if len(part.operands) < 3 and any(
            moments.formula("E", it) or moments.is_stated("E", it) for it in part.operands
        ):
            return joined("+", (linearly(each, mean) for each in part.operands), ZERO)
        groups = moments.alike((Multiple(each), (each,)) for each in part.operands)
        if len(groups) < len(part.operands):
            shown.extend(_term_by_term(moments, part) if is_op(part, "+") and not are_events else ())
            notes.append(
                _in_words(
                    groups, "equally likely events each count as 1 or 0" if are_events else "terms have the same mean"
                )
            )
        return joined("+", (_repeated(count, linearly(each, mean)) for count, _, (each,) in groups), ZERO)

    if moments.is_event(subject):
        yield Move("expectation", moments.mean(subject), _OF_AN_EVENT)
    elif not _is_one_function(moments, subject) and (result := linearly(subject, mean)) != term:
        yield from _with_formulas(moments, Move("linearity", result, Reason("".join(notes[-1:]), tuple(shown))))


def _term_by_term(moments: MomentTerms, whole: Op) -> Iterator[results.Prose]:
    """The sum of the means, which a line that takes like terms together leaves out."""
    if all(isinstance(each, RandomVar) for each in whole.operands):
        names = operands_of("+", with_ellipses(whole))
        means = (worked_text(moments.mean(it)) if isinstance(it, RandomVar) else "…" for it in names)
        yield results.Prose(f"By linearity, {worked_text(moments.mean(whole))} = {' + '.join(means)}.")


def _is_one_function(moments: MomentTerms, term: Term) -> bool:
    """Whether it is a function in pieces of one variable with a table, which is best taken value by value."""
    plain = without_lets(moments.context.model, term)
    return moments.context.engine.has_tables and len(mentioned(plain)) == 1 and has_op(plain, "if")


def _repeated(count: int, term: Term) -> Term:
    return op("neg", _repeated(count, term.operands[0])) if is_op(term, "neg") else times(Const(count), term)


def _in_words(groups: Sequence[tuple[int, Multiple, Terms]], words: str) -> str:
    counts = [count for count, _, _ in groups if count > 1]
    return f"the {counts[0]} {words}" if len(counts) == 1 else "like terms are taken together"


def _with_formulas(moments: MomentTerms, move: Move) -> Iterator[Move]:
    """The move; and where it leaves several moments of one family, their formulas in the same chain."""
    needed = measures_in(move.result)
    found = {it: moments.formula(it.kind, *it.operands) if isinstance(it, Moment) else None for it in needed}
    formulas = {each: formula for each, formula in found.items() if formula}
    if (
        len(needed) > 2
        and len(formulas) == len(needed)
        and len(reasons := {it.reason for it in formulas.values()}) == 1
        and all(reasons)
    ):
        result = with_quantities(move.result, {each: formula.term for each, formula in formulas.items()})
        yield in_turn(move, Move(rule_for(needed[0]), result, Reason(reasons.pop())))
    yield move


def _from_the_variance(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    """E[X²] where the variance needs no working, and E[XY] where the covariance needs none."""
    match term.operands[0]:
        case Op("^", (base, Const(int(exponent)))) if exponent > 0 and moments.is_event(base):
            yield Move("expectation", moments.mean(base), Reason("an event counts as 1 or 0, and so does its power"))
        case Op("^", (base, Const(2))) if _has_a_known_variance(moments, base):
            yield Move("variance", op("+", moments.of("Var", base), squared(moments.mean(base))))
        case Op("^", (Op("+", (base, Op("neg", (centre,)))), Const(2))) if _has_a_known_variance(moments, base):
            if not varies(centre) and moments.context.value(minus(moments.mean(base), centre)) == 0:
                yield Move(
                    "variance",
                    moments.of("Var", base),
                    Reason("the definition of variance"),
                    uses=(moments.mean(base),),
                )
        case Op("*", (a, b)) if (
            moments.is_stated("Cov", a, b) or moments.formula("Cov", a, b) or _correlation(moments, a, b)
        ):
            yield Move("covariance", op("+", moments.of("Cov", a, b), times(moments.mean(a), moments.mean(b))))
        case Op("^", (base, Const(2))) if _is_a_long_sum(moments, base):
            yield Move("variance", op("+", moments.of("Var", base), squared(moments.mean(base))))


def _has_a_known_variance(moments: MomentTerms, term: Term) -> bool:
    return moments.is_stated("Var", term) or moments.is_stated("SD", term) or bool(moments.formula("Var", term))


def _is_a_long_sum(moments: MomentTerms, term: Term) -> bool:
    """Whether it is a `let` or a list whose variance the rule for sums gives."""
    parts = [each.subject for each in multiples(term, moments.opened)]
    if any(isinstance(each, Indexed) and each.operator in ("+", "count") for each in parts):
        return True
    if len(moments.context.model.bases(mentioned(term))) < 2:
        return False
    return len(parts) > 1 and (len(parts) > 2 or are_pairwise_independent(moments.context, parts, moments.given))


def _of_a_product(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    """The mean of a product of independent factors. A divisor is a factor too."""
    subject = _defined(moments, term.operands[0])
    if is_op(subject, "/") and varies(subject.operands[0]):
        subject = times(subject.operands[0], op("/", ONE, subject.operands[1]))
    constants = [each for each in operands_of("*", subject) if not varies(each)]
    factors = [each for each in operands_of("*", subject) if varies(each)]
    for size in range(len(factors), 1, -1):  # the last ones may have to stay together
        parts = [*factors[: size - 1], times(*factors[size - 1 :])]
        if moments.are_mutually_independent(parts):
            means, result = (
                times(*constants, *(linearly(each, mean) for each in parts))
                for mean in (partial(moments.of, "E"), moments.mean)
            )
            first = Move("independence", means)
            yield first if means == result else in_turn(first, Move("expectation", result, _OF_AN_EVENT))


def _defined(moments: MomentTerms, term: Term) -> Term:
    """The term with its own `let`s of numbers written out."""
    if isinstance(term, RandomVar) and not moments.is_event(term):
        return moments.context.model.variables[term.name].definition or term
    return with_children(term, partial(_defined, moments)) if is_op(term, "+", "*", "^", "neg", "/") else term


def _by_multiplying_out(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    """A polynomial, where the means of its terms need no sum and no integral of their own."""
    model, subject = moments.context.model, term.operands[0]
    if (whole := expanded_term(_defined(moments, subject))) == subject or not is_op(whole, "+", "*", "^"):
        return
    atoms = [*map(RandomVar, mentioned(whole)), *members_in(whole)]
    powers = [each.operands[1] for each in walk(whole) if is_op(each, "^") and varies(each)]
    is_plain = all(is_op(each, "+", "*", "^", "neg") for each in walk(whole) if isinstance(each, Op) and varies(each))
    are_known = all(_has_a_known_variance(moments, each) for each in atoms) and set(powers) <= {_TWO}
    are_apart = len(atoms) > 1 and are_pairwise_independent(moments.context, atoms, moments.given)
    has_only_moments = not moments.context.engine.has_distributions and model.draws.keys().isdisjoint(mentioned(whole))
    if is_plain and (are_known or are_apart or has_only_moments):
        first = Move("algebra", opened := Moment("E", (whole,), term.given))
        moves = [*_by_linearity(moments, opened), *_of_a_product(moments, opened), *_from_the_variance(moments, opened)]
        yield from (in_turn(first, each) for each in moves[-1:] if not each.before)
        yield first


# Variances and covariances.


def _from_the_sd(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    if moments.is_stated("SD", *term.operands):
        yield Move("variance", squared(moments.of("SD", *term.operands)))


def _as_a_root(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    parts = multiples(term.operands[0], moments.opened)
    if len(parts) == 1 and moments.is_stated("SD", parts[0].subject):
        size = parts[0].size if isinstance(fold(parts[0].size, {}), Const) else op("abs", parts[0].size)
        yield Move("variance", times(size, moments.of("SD", parts[0].subject)), Reason("SD(aX + b) = |a| SD(X)"))
    yield Move("standard-deviation", op("sqrt", moments.of("Var", *term.operands)))


def correlation(pair: Terms, given: Term) -> Term:
    return op("/", Moment("Cov", pair, given), op("*", *(Moment("SD", (each,), given) for each in pair)))


def _correlation(moments: MomentTerms, *pair: Term) -> Term | None:
    """What a fact says the correlation is."""
    spellings = correlation(pair, moments.given), correlation(pair[::-1], moments.given)
    return next((number for side, number in moments.context.givens.equations if side in spellings), None)


def _from_the_correlation(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    if number := _correlation(moments, *term.operands):
        deviations = (moments.of("SD", each) for each in term.operands)
        yield Move("covariance", times(fold(number, {}), *deviations), Reason("the correlation times both SDs"))


def _of_two_draws(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    """Two draws from one urn. All its items together have a total that does not vary."""
    first, second = term.operands
    law = drawn_distribution(moments.context, first, term.given)
    draws = moments.context.model.draws.get(first.name, ()) if isinstance(first, RandomVar) else ()
    urns = (each.targets for each in draws if each.from_urn and not each.parents)
    if isinstance(law, Listed) and first != second and any(second in [*map(RandomVar, each)] for each in urns):
        size = fold(Op("+", tuple(weight for _, weight in law.outcomes)), {})
        reason = Reason(f"two draws from {text_of(size)}, without replacement")
        yield Move("variance", op("/", op("neg", moments.of("Var", first)), minus(size, ONE)), reason)


def _variance_of_a_sum(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    """Var(Σ aX + b) = Σ a² Var(X) + 2 Σ aa' Cov(X, X')."""
    (subject,) = term.operands
    divisor: Term = ONE
    if is_op(whole := moments.opened(subject), "/") and not varies(whole.operands[1]):
        subject, divisor = whole.operands
    parts = multiples(subject, moments.opened)
    terms = [each.subject for each in parts]
    if terms == [*term.operands]:
        return
    are_apart = len(parts) < 2 or are_pairwise_independent(moments.context, terms, moments.given)
    if not are_apart and len(mentioned(*terms)) == 1 and not any(map(moments.is_event, terms)):
        return  # a function of one variable
    singles = ((Multiple(ONE, squared(each.size)), (each.subject, each.subject)) for each in parts)
    pairs = (_product(a, b, _TWO) for a, b in (() if are_apart else combinations(parts, 2)))
    result, is_dropped = _covariances(
        moments,
        [*singles, *pairs],
        is_grouped=len(parts) > 2 or not any(_has_a_known_variance(moments, each) for each in terms),
    )
    words = "variances of independent terms add" if are_apart else "each pair adds twice its covariance"
    if are_apart and len(measures_in(result)) == 1 < len(parts):
        words = f"{len(parts)} independent terms, each with the same variance"
    if len(parts) < 2:
        words = "Var(aX + b) = a^2 Var(X)"
    elif is_dropped:
        words += "; that of independent terms is 0"
    result = result if divisor == ONE else op("/", result, squared(divisor))
    yield from _with_formulas(moments, Move("variance", result, Reason(words)))


def _product(a: Multiple, b: Multiple, factor: Term = ONE) -> tuple[Multiple, Terms]:
    return Multiple(ONE, times(factor, a.size, b.size), a.is_negative != b.is_negative), (a.subject, b.subject)


def _covariances(moments: MomentTerms, pairs: Sequence[tuple[Multiple, Terms]], is_grouped: bool) -> tuple[Term, bool]:
    """The sum of these multiples of covariances, and whether independent pairs were left out."""
    if len(pairs) > _MOST_PAIRS:
        raise TooLong
    groups = moments.alike(pairs) if is_grouped else [(1, *each) for each in pairs]
    kept = [each for each in groups if not are_pairwise_independent(moments.context, each[2], moments.given)]
    parts = (
        Multiple(moments.covariance(*pair), times(Const(count), it.size), it.is_negative) for count, it, pair in kept
    )
    return sum_of_multiples(parts), len(kept) < len(groups)


def _by_bilinearity(moments: MomentTerms, term: Moment) -> Iterator[Move]:
    first, second = (multiples(each, moments.opened) for each in term.operands)
    if are_pairwise_independent(moments.context, term.operands, moments.given):
        yield Move("independence", ZERO, Reason("independent terms have covariance 0"))
    elif term.operands[0] == term.operands[1]:
        yield Move("covariance", moments.of("Var", term.operands[0]), _OWN)
    elif [*first, *second] != [*map(Multiple, term.operands)]:
        pairs = [_product(a, b) for a, b in product(first, second)]
        result, is_dropped = _covariances(moments, pairs, is_grouped=len(pairs) > _FEW_PAIRS)
        reason = Reason("independent terms have covariance 0" if is_dropped else "")
        whole = sum_of_multiples(part._replace(subject=Moment("Cov", pair, term.given)) for part, pair in pairs)
        if 1 < len(pairs) <= _FEW_PAIRS and result != whole:
            yield in_turn(Move("bilinearity", whole), Move("variance", result, reason if is_dropped else _OWN))
        yield Move("bilinearity", result, reason)


_Rule = Callable[[MomentTerms, Moment], Iterator[Move]]
_RULES: dict[str, tuple[_Rule, ...]] = {
    "E": (_by_linearity, _from_the_variance, _of_a_product, _by_multiplying_out),
    "Var": (_from_the_sd, _variance_of_a_sum),
    "SD": (_as_a_root,),
    "Cov": (_from_the_correlation, _of_two_draws, _by_bilinearity),
}
