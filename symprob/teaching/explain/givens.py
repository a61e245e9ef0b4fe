"""Quantities that need no working: those that are stated, those in a table, and those that logic settles.

A number that is read from a table, a draw or a count is shown as it was written.
"""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from symprob import limits, results
from symprob.inference.engine import Engine
from symprob.inference.tables import CPT
from symprob.inference.unroll import symbol_values
from symprob.io.data.counts import Counted, TextModel, WordFactor
from symprob.maths.numbers import is_integer, is_rational
from symprob.model.claims import Disjoint, Relation
from symprob.model.distributions import (
    Draw,
    Listed,
    NamedDistribution,
    NoRow,
    StatedPiece,
    Tabulated,
    WeightRow,
    urn_counts,
)
from symprob.model.events import EventKeys, negation
from symprob.model.facts import FactBase
from symprob.model.functions import fold, outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    joined,
    minus,
    op,
    parameters_in,
    walk,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK, label
from symprob.phrases import with_and
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, operands_of, saying, unrolled_sums
from symprob.teaching.explain.numerals import (
    as_decimal,
    fraction_value,
    number_term,
    over,
    spelled_like,
    times,
    worked_text,
)

Observed: TypeAlias = dict[str, Value]

ROUNDING = Fraction(1, 10_000)  # a row whose sum is this near to 1 looks the same once it is divided by it
_MOST_CELLS_TO_ADD = 12  # past this, their sum is shown and not each one
_MOST_IMPOSSIBLE = 12  # stated events that another is compared with


def assignment(model: FactBase, event: Term) -> Observed | None:
    """The values that the event gives its variables, if that is all that it does."""
    values: Observed = {}
    for part in conjuncts(event):
        match part:
            case Op("=", (RandomVar(name), _)) if model.has_infinitely_many(name):
                return None
            case RandomVar(name) | Op("not", (RandomVar(name),)):
                value = isinstance(part, RandomVar)
            case Op("=", (RandomVar(name), Const(value))) if value in model.values(name):
                pass
            case _:
                return None
        if name in values:
            return None
        values[name] = value
    return values


def _from_a_table(engine: Engine, event: Observed, condition: Observed) -> Move | None:
    """P(event | condition) as one entry of a table, if the condition picks one row of it."""
    model, name = engine.model, next(iter(event))
    table = engine.tables.get(name)
    if table is None or not event.keys() <= set(table.targets) or not condition.keys() >= set(table.parents):
        return None
    if table.from_urn:
        return _from_an_urn(table, event, condition)
    if len(condition) > len(table.parents):
        return None
    if table.loaded:
        written, total = file_row(model, table, condition)
        entry = written[model.variables[name].support.positions[event[name]]]
        if total == 1:
            return Move("given", as_decimal(entry))
        if abs(total - 1) < ROUNDING:
            return Move("given", as_decimal(entry / total))
        return Move("given", over(as_decimal(entry), as_decimal(total)), Reason("each entry divided by its row's sum"))
    for draw in model.draws.get(name, ()):
        row = draw.rows(model.values).get(tuple(condition[each] for each in draw.parents))
        if row is not None and not isinstance(row, NoRow):
            return _from_a_draw(model, draw, row, event, condition)
    return None


def file_row(model: FactBase, table: CPT, values: Observed) -> tuple[list[Fraction], Fraction]:
    """The row for these values of the parents as a network file has it, and its sum."""
    node = table.loaded
    assert node is not None
    at = tuple(model.variables[each].support.positions[values[each]] for each in table.parents)
    total = Fraction(1) if node.sums is None else Fraction(int(node.sums[at]), int(node.unit))
    return [Fraction(weight, node.denominator) * total for weight in node.weights[at]], total


def _from_an_urn(table: CPT, event: Observed, condition: Observed) -> Move | None:
    contents = table.rows.get(tuple(condition[each] for each in table.parents))
    if contents is None or len(event) > 1 or not condition.keys() <= {*table.parents, *table.targets}:
        return None
    left = {kind: count for (kind,), count in urn_counts(contents).items()}
    for value in (condition[name] for name in table.targets if name in condition):
        if not left.get(value):
            return None
        left[value] -= 1
    ((name, wanted),) = event.items()
    is_next = condition.keys() - set(table.parents) == set(table.targets[: table.targets.index(name)])
    reason = NO_REASON if is_next else Reason("by symmetry, as if it were drawn next")
    return Move("counting", over(left.get(wanted, 0), sum(left.values())), reason)


def _from_a_draw(model: FactBase, draw: Draw, row: WeightRow, event: Observed, condition: Observed) -> Move | None:
    law, name = draw.law, draw.targets[0]
    if isinstance(law, NamedDistribution):
        return _from_a_formula(law, row, event[name], condition)
    if isinstance(law, Listed):
        return _from_a_list(draw, law, event, condition)
    assert isinstance(law, Tabulated)
    column, mark, message = name.partition(MESSAGE_MARK)
    if law.counted and not mark:
        return _from_counts(law.counted, event[name], condition)
    return _from_words(model.texts[column][0], message, condition) if mark and event[name] == message else None


def _with_parents(term: Term, values: Mapping[str, Value]) -> Term:
    """The term with the parents' values put in, and its arithmetic left showing."""
    if isinstance(term, RandomVar):
        value = values[term.name]
        return Const(int(value) if isinstance(value, bool) else value)
    if isinstance(term, Op) and term.operator not in ("+", "neg", "*", "/", "^"):
        found = fold(term, values)
        return Const(int(found.value)) if isinstance(found, Const) and isinstance(found.value, bool) else found
    return with_children(term, lambda part: _with_parents(part, values))


def _from_a_list(draw: Draw, law: Listed, event: Observed, condition: Observed) -> Move:
    places = {draw.targets.index(name): wanted for name, wanted in event.items()}
    cells = [
        _with_parents(weight, condition)
        for keys, weight in law.outcomes
        if all(outcome_of(keys[place], condition) == wanted for place, wanted in places.items())
    ]
    are_faces = law.relative and all(cell == ONE for cell in cells)
    top = (
        joined("+", cells, ZERO)
        if len(cells) <= _MOST_CELLS_TO_ADD and not are_faces
        else fold(op("+", ZERO, *cells), {})
    )
    if law.relative:
        weights = tuple(_with_parents(weight, condition) for _, weight in law.outcomes)
        total, reason = fold(Op("+", weights), {}), NO_REASON
        is_two_way = len(draw.targets) > 1 and not draw.parents and set(weights) != {ONE}
        if is_two_way and isinstance(total, Const) and 1 < len(weights) <= _MOST_CELLS_TO_ADD:
            reason = Reason(shown=(added_up(Op("+", weights), total),))
        return Move("counting", over(top, total), reason)
    others = with_and([text_of(RandomVar(name)) for name in draw.targets if name not in event]) if cells[1:] else ""
    return Move("marginalization" if cells[1:] else "given", top, Reason(f"summing over {others}" if others else ""))


def added_up(counts: Term, total: Term) -> results.Prose:
    return results.Prose(f"The counts add up to {worked_text(Op('=', (counts, total)))}.")


def _smoothed(count: int, total: int, alpha: Fraction, beta: Fraction) -> Term:
    top = op("+", Const(count), as_decimal(alpha)) if alpha else count
    return over(top, op("+", Const(total), as_decimal(beta)) if beta else total)


def _from_counts(counted: Counted, value: Value, condition: Observed) -> Move | None:
    if label(value) not in counted.states:
        return None
    key = tuple(label(condition[parent]) for parent in counted.parents)
    count = counted.counts.get(key, {}).get(label(value), 0)
    reason = Reason("with smoothing") if counted.alpha else NO_REASON
    return Move("counting", _smoothed(count, counted.total(key), counted.alpha, counted.beta), reason)


def _from_words(text: TextModel, message: str, condition: Observed) -> Move:
    state = label(condition[text.parent])
    factors = text.factors(message, state)
    if len(factors) > limits.current().max_work:
        summary = Reason(f"a product over {len(factors):,} words, which {limits.flag('max_work')} {len(factors)} shows")
        return Move("counting", Const(text.likelihood(message, state)), summary, is_derivation=False)
    words = ", ".join(f"no {each.word}" if each.is_absent else each.word for each in factors)
    each_word = "a factor each for" if factors[1:] else "the factor for"
    reason = Reason(f"{each_word} {words}" if words else "none of its words was seen in training")
    return Move("counting", joined("*", map(_word_factor, factors), ONE), reason)


def _word_factor(factor: WordFactor) -> Term:
    share = _smoothed(factor.count, factor.total, factor.alpha, factor.beta)
    if factor.is_absent:
        share = minus(ONE, share)
    return share if factor.times == 1 else op("^", share, Const(factor.times))


def _with_values(law: NamedDistribution, condition: Observed) -> NamedDistribution:
    """The distribution with its sizes worked out, and its chances as they were written."""
    arguments = (
        _with_parents(term, condition) if parameter.may_be_unknown else fold(_with_parents(term, condition), {})
        for parameter, term in zip(law.parameters.values(), law.arguments, strict=True)
    )
    return type(law)(tuple(arguments))


def law_given(model: FactBase, name: str, condition: Observed) -> NamedDistribution | None:
    """The named distribution that the variable is drawn from, if the condition sets its parents and no more."""
    for draw in model.draws.get(name, ()):
        if isinstance(draw.law, NamedDistribution) and condition.keys() == set(model.parents.get(name, ())):
            row = draw.rows(model.values).get(tuple(condition[each] for each in draw.parents))
            if row is not None and not isinstance(row, NoRow):
                return _with_values(draw.law, condition)
    return None


def _from_a_formula(law: NamedDistribution, row: WeightRow, value: Value, condition: Observed) -> Move:
    reason = Reason(f"the {law.name} formula") if law.cites_formula else NO_REASON
    if (value,) not in row:
        return Move("given", ZERO, reason)
    mass = tidy_mass(_with_values(law, condition).mass(_plain(value)))
    is_an_event = isinstance(next(iter(row))[0], bool)
    return Move("complement" if is_an_event and not value else "given", mass, reason)


def _is_one(factor: Term) -> bool:
    return fold(factor, {}) == ONE or (is_op(factor, "C") and factor.operands[1] in (ZERO, factor.operands[0]))


def tidy_mass(mass: Term) -> Term:
    """The formula as it is written by hand: 0.7 for 1 - 0.3, p for p^1, and nothing for C(n, 0) p^0."""
    match mass:
        case Op("+", (Const(1), Op("neg", (chance,)))) if isinstance(number := fold(mass, {}), Const):
            return spelled_like(chance, number.value) if is_rational(number.value) else mass
        case Op("/", sides) if all(is_op(it, "+", "*", "neg") or isinstance(it, Const) for it in walk(*sides)):
            return over(*(fold(side, {}) if is_op(side, "+") else side for side in sides))
        case Op("^", (base, Const(1))):
            return tidy_mass(base)
        case Op("*", factors) if idle := [each for each in factors if is_op(each, "^") and each.operands[1] == ZERO]:
            return times(*(tidy_mass(each) for each in factors if each not in idle and not _is_one(each)))
    return with_children(mass, tidy_mass)


def _plain(value: Value) -> Const:
    """The value as arithmetic shows it: `true` and `01` are both 1."""
    return Const(int(value) if is_integer(value) else value)


class Givens:
    """Looks up a quantity among the facts, whichever way its events are spelled."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.model, self.meanings = engine, engine.model, EventKeys(engine.model)
        self.disjoint = [fact.content for fact in engine.facts if isinstance(fact.content, Disjoint)]
        self.equations: list[tuple[Term, Term]] = []  # with any plain number on the right
        for formula in self._formulas():
            for sides in _equal_sides(formula):
                number = next((side for side in reversed(sides) if not has_probability(side)), sides[-1])
                self.equations += [(side, number) for side in sides if side is not number]
        self.stated: dict[Hashable, tuple[Term, Term]] = {}
        for side, number in self.equations:
            if isinstance(side, Prob | Moment) and not has_probability(number):
                self.stated.setdefault(self.key(side), (side, number))
        self._impossible = list(self._stated_impossible())[:_MOST_IMPOSSIBLE]

    def _formulas(self) -> Iterator[Term]:
        for claim in (fact.content for fact in self.engine.facts):
            if isinstance(claim, Relation) and not self.model.unlisted(claim):
                symbols = free_symbols(claim.formula)
                for values in () if any(map(self.model.is_endless, symbols)) else symbol_values(self.model, symbols):
                    yield _with_coefficients(unrolled_sums(self.model, with_values(claim.formula, values)))

    def _stated_impossible(self) -> Iterator[tuple[Term, Term]]:
        """Each event that a fact rules out, with that fact."""
        for term, number in self.stated.values():
            if isinstance(term, Prob) and (value := fold(number, {})) in (ZERO, ONE):
                yield all_of([term.event if value == ZERO else negation(term.event), term.given]), op("=", term, value)

    @property
    def probabilities(self) -> list[Prob]:
        return [term for term, _ in self.stated.values() if isinstance(term, Prob)]

    def key(self, term: Term) -> Hashable:
        """A key that is the same for two spellings of one quantity."""
        return self.meanings.of_probability(term) if isinstance(term, Prob) else term

    @cached_property
    def constants(self) -> set[str]:
        """The parameters of stated densities and the like, but for those whose values are stated too."""
        said = [fact.content for fact in self.engine.facts]
        pieces = (each.law for each in said if isinstance(each, Draw) and isinstance(each.law, StatedPiece))
        names = parameters_in(*(term for piece in pieces for term in (piece.formula, piece.range)))
        outright = {each for pair in self.equations if not any(map(has_probability, pair)) for each in pair}
        return {name for name in names if Param(name) not in outright}

    def definition(self, term: Term) -> Move | None:
        """The move that writes out a `let`, or gives a parameter the number that a fact states."""
        match term:
            case Let(_, inner):
                return Move("given", unrolled_sums(self.model, inner))
            case Param(name) if name in self.engine.known and name not in self.constants:
                stated = (it for pair in self.equations if term in pair for it in pair if isinstance(it, Const))
                return Move("given", next(stated, None) or number_term(self.engine.known[name]))
        return None

    def look_up(self, term: Term) -> Move | None:
        """The move that gives the quantity with no working, if there is one."""
        if stated := self.stated.get(self.key(term)):
            return Move("given", stated[1])
        return self.unstated(term) if isinstance(term, Prob) else None

    def unstated(self, term: Prob) -> Move | None:
        """`look_up` by logic and the tables alone, passing over a fact that states the probability."""
        both, given = self.meanings.of_probability(term)
        if both == given or both is False:
            why = Reason("it must happen" if both == given else "it cannot happen")
            return Move("event-logic", ONE if both == given else ZERO, why)
        event, condition = assignment(self.model, term.event), assignment(self.model, term.given)
        if event and condition is not None and (move := _from_a_table(self.engine, event, condition)):
            return move
        has_a_stated_condition = any(term.given == each.given != TRUE for each in self.probabilities)
        return self._ruled_out(term) if term.given == TRUE or has_a_stated_condition else None

    def _ruled_out(self, term: Prob) -> Move | None:
        event = all_of([term.event, term.given])
        parts, meaning = set(conjuncts(event)), self.meanings.of
        if any(sum(part in claim.events for part in parts) > 1 for claim in self.disjoint):
            return Move("given", ZERO, Reason("disjoint events"))
        for impossible, fact in self._impossible:
            is_inside = all(meaning(all_of([event, negation(part)])) is False for part in conjuncts(impossible))
            if is_inside or meaning(all_of([event, impossible])) == meaning(event):
                said = f"Since {worked_text(fact)}, we have {worked_text(term)} = 0."
                return Move("monotone", ZERO, saying(said))
        return None


def _with_coefficients(term: Term) -> Term:
    """The term with `5c` for `c (1^2 + 4)`, as a formula with a constant in it is written at one value."""
    if is_op(term, "*") and not has_probability(term):
        unknown = [each for each in term.operands if parameters_in(each)]
        number = fraction_value(op("*", ONE, *(each for each in term.operands if each not in unknown)))
        if unknown and number is not None and number.denominator == 1:
            return times(Const(int(number)), *unknown) if number else ZERO
    return with_children(term, _with_coefficients) if isinstance(term, Op) else term


def collected(line: Term) -> Term:
    """`7k` for `3k + 4k`. Any line that is no sum of multiples of one parameter stays as it is."""
    terms = [fold(each, {}) for each in operands_of("+", line)]
    unknowns = [[it for it in walk(each, stop=(Prob, Moment)) if not isinstance(it, Const | Op)] for each in terms]
    is_a_product = all(is_op(it, "*") for each in terms for it in walk(each) if isinstance(it, Op))
    match unknowns:
        case [[Param(name) as unknown], _, *_] if is_a_product and all(each == [unknown] for each in unknowns):
            return times(fold(line, {name: 1}), unknown)
    return line


def _equal_sides(formula: Term) -> list[Terms]:
    """The groups of terms that the formula equates. `a = b = c` is one group of three."""
    links = [part.operands for part in conjuncts(formula) if is_op(part, "=")]
    if links and all(a[1] == b[0] for a, b in pairwise(links)):
        return [(links[0][0], *(right for _, right in links))]
    return links
