"""Probabilities that can be read off: from a fact, a draw or a count, with the numbers as they were written."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from itertools import pairwise

from symprob.exact.numbers import exact_text
from symprob.explaining.moves import Move, over, written_out
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.laws.events import Meanings
from symprob.learning.counts import Counted
from symprob.model.claims import Disjoint, Relation
from symprob.model.draws import Draw, Family, NoRow, Tabulated, Values
from symprob.model.operations import fold, outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    Ref,
    Term,
    Value,
    conjuncts,
    free_symbols,
    has_probability,
    joined,
    minus,
    op,
    with_children,
    with_values,
)
from symprob.model.variables import MESSAGE_MARK, label

_MOST_WORDS = 30
_MOST_CELLS_TO_ADD = 12

Assignment = dict[str, Value]


def assignment(knowledge: Knowledge, event: Term) -> Assignment | None:
    """The values that the event gives its variables, if that is all that it does."""
    values: Assignment = {}
    for part in conjuncts(event):
        match part:
            case Ref(name) | Op("not", (Ref(name),)):
                value = isinstance(part, Ref)
            case Op("=", (Ref(name), Const(value))) if value in knowledge.model.values(name):
                pass
            case _:
                return None
        if name in values:
            return None
        values[name] = value
    return values


def _at(term: Term, values: Mapping[str, Value]) -> Term:
    """The parents' values put in, with the arithmetic left showing."""
    if isinstance(term, Ref):
        return Const(int(values[term.name]) if isinstance(values[term.name], bool) else values[term.name])
    if isinstance(term, Op) and term.operator not in ("+", "neg", "*", "/", "^"):
        return fold(term, values)
    return with_children(term, lambda part: _at(part, values))


def as_decimal(number: Fraction) -> Const:
    """As a decimal, if a short one is exact."""
    places = next((count for count in range(1, 13) if 10**count % number.denominator == 0), 0)
    digits = exact_text(int(number * 10**places)).rjust(places + 1, "0")
    return Const(number, f"{digits[:-places]}.{digits[-places:]}" if places and number.denominator > 1 else "")


def _smoothed(count: int, total: int, alpha: Fraction, beta: Fraction) -> Term:
    return over(
        op("+", Const(count), Const(alpha)) if alpha else count, op("+", Const(total), Const(beta)) if beta else total
    )


class Givens:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.model, self.meanings = knowledge, knowledge.model, Meanings(knowledge.model)
        self.stated: dict[Hashable, tuple[Prob, Term]] = {}
        self.disjoint = [fact.content for fact in knowledge.facts if isinstance(fact.content, Disjoint)]
        for fact in knowledge.facts:
            if isinstance(fact.content, Relation):
                for values in symbol_values(self.model, free_symbols(fact.content.formula)):
                    self._note(written_out(self.model, with_values(fact.content.formula, values)))

    def _note(self, formula: Term) -> None:
        links = [part for part in conjuncts(formula) if isinstance(part, Op) and part.operator == "="]
        is_a_chain = all(a.operands[1] == b.operands[0] for a, b in pairwise(links))
        for sides in (
            [[side for link in links for side in link.operands]] if is_a_chain else [link.operands for link in links]
        ):
            for number in [side for side in sides if not has_probability(side)][:1]:
                for side in (side for side in sides if isinstance(side, Prob)):
                    self.stated.setdefault(self.meanings.of_probability(side), (side, number))

    def look_up(self, term: Prob) -> Move | None:
        key = both, given = self.meanings.of_probability(term)
        if key in self.stated:
            return Move("given", self.stated[key][1])
        if both == given or both is False:
            return Move("event-logic", ONE if both == given else ZERO)
        if term.given == TRUE and any(
            sum(part in each.events for part in conjuncts(term.event)) > 1 for each in self.disjoint
        ):
            return Move("given", ZERO, "they are disjoint")
        event, condition = assignment(self.knowledge, term.event), assignment(self.knowledge, term.given)
        return self._from_a_table(event, condition) if event and condition is not None else None

    def _from_a_table(self, event: Assignment, condition: Assignment) -> Move | None:
        table = self.knowledge.tables.get(name := next(iter(event)))
        if table is None or not event.keys() <= set(table.targets) or not condition.keys() >= set(table.parents):
            return None
        before = {each: value for each, value in condition.items() if each not in table.parents}
        if table.from_urn and len(event) == 1 and before.keys() <= set(table.targets):
            return self._from_an_urn(
                table.rows.get(tuple(condition[each] for each in table.parents)), event[name], before
            )
        if before or table.from_urn:
            return None
        if table.loaded:
            at = tuple(
                self.model.variables[each].positions[(event | condition)[each]] for each in (*table.parents, name)
            )
            return Move("given", as_decimal(Fraction(table.loaded.weights[at], table.loaded.denominator)))
        for draw in self.model.draws.get(name, ()):
            row = draw.rows(self.model.values).get(tuple(condition[each] for each in draw.parents))
            if row is not None and not isinstance(row, NoRow):
                return self._from_a_draw(draw, event, condition)
        return None

    def _from_an_urn(self, contents: Mapping[Values, Value] | None, value: Value, before: Assignment) -> Move | None:
        if contents is None or any(
            list(before.values()).count(each) > contents.get((each,), 0) for each in before.values()
        ):
            return None
        left = contents.get((value,), 0) - list(before.values()).count(value)
        return Move("counting", over(left, sum(contents.values()) - len(before)))

    def _from_a_draw(self, draw: Draw, event: Assignment, condition: Assignment) -> Move | None:
        law, value = draw.law, event.get(draw.targets[0])
        if isinstance(law, Family):
            return Move("given", _of_a_family(law.name, [_at(each, condition) for each in law.arguments], value))
        if isinstance(law, Tabulated):
            return self._from_counts(draw.targets[0], law.counted, value, condition)
        places = [(draw.targets.index(name), wanted) for name, wanted in event.items()]
        weights = [(keys, _at(weight, condition)) for keys, weight in law.outcomes]
        cells = [w for keys, w in weights if all(outcome_of(keys[at], condition) == wanted for at, wanted in places)]
        top = joined("+", cells, ZERO) if len(cells) <= _MOST_CELLS_TO_ADD else fold(Op("+", tuple(cells)), {})
        whole = fold(Op("+", tuple(weight for _, weight in weights)), {})
        return (
            Move("counting", over(top, whole))
            if law.relative
            else Move("given" if len(cells) < 2 else "marginalization", top)
        )

    def _from_counts(self, name: str, counted: Counted | None, value: Value, condition: Assignment) -> Move | None:
        if counted and label(value) in counted.states:
            key = tuple(label(condition[parent]) for parent in counted.parents)
            count = counted.counts.get(key, {}).get(label(value), 0)
            return Move("counting", _smoothed(count, counted.total(key), counted.alpha, counted.beta))
        column, mark, message = name.partition(MESSAGE_MARK)
        if not mark or value != message:
            return None
        text, _ = self.model.texts[column]
        factors, state = [], label(condition[text.parent])
        for each in text.factors(message, state):
            share = _smoothed(each.count, each.total, each.alpha, each.beta)
            share = minus(ONE, share) if each.is_absent else share
            factors.append(share if each.times == 1 else op("^", share, Const(each.times)))
        is_short = len(factors) <= _MOST_WORDS
        words = ", ".join(f"{'no ' * each.is_absent}{each.word}" for each in text.factors(message, state)) * is_short
        return Move(
            "counting", joined("*", factors, ONE) if is_short else Const(text.likelihood(message, state)), words
        )


def _of_a_family(name: str, arguments: list[Term], value: Value) -> Term:
    k, numbers = Const(int(value)), [fold(each, {}) for each in arguments]
    if name == "bernoulli":
        return arguments[0] if value else minus(ONE, arguments[0])
    if name == "uniform":
        is_inside = outcome_of(op("and", op("<=", numbers[0], k), op("<=", k, numbers[1])), {})
        return over(1, fold(op("+", minus(numbers[1], numbers[0]), ONE), {})) if is_inside else ZERO
    if name == "binomial":
        n, p = numbers[0], arguments[1]
        rest = fold(minus(n, k), {})
        return (
            op("*", op("C", n, k), op("^", p, k), op("^", minus(ONE, p), rest)) if outcome_of(rest, {}) >= 0 else ZERO
        )
    total, good, drawn = numbers
    others = op("C", fold(minus(total, good), {}), fold(minus(drawn, k), {}))
    return over(op("*", op("C", good, k), others), op("C", total, drawn))
