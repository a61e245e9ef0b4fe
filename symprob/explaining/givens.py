"""Quantities that need no working: those that are stated, those in a table, and those that logic settles."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from symprob.explaining.moves import Move, Reason, written_out
from symprob.explaining.numerals import number_term
from symprob.explaining.readings import assignment, from_a_table
from symprob.inference.knowledge import CompiledModel, symbol_values
from symprob.laws.events import Meanings, negation
from symprob.model.claims import Disjoint, Relation
from symprob.model.operations import fold
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    Term,
    Terms,
    all_of,
    conjuncts,
    free_symbols,
    has_probability,
    with_values,
)
from symprob.model.wording import text_of

_MOST_IMPOSSIBLE = 12


class Givens:
    def __init__(self, knowledge: CompiledModel) -> None:
        self.knowledge, self.model, self.meanings = knowledge, knowledge.model, Meanings(knowledge.model)
        self.disjoint = [fact.content for fact in knowledge.facts if isinstance(fact.content, Disjoint)]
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
        for claim in (fact.content for fact in self.knowledge.facts):
            if isinstance(claim, Relation):
                for values in symbol_values(self.model, free_symbols(claim.formula)):
                    yield written_out(self.model, with_values(claim.formula, values))

    def _stated_impossible(self) -> Iterator[Term]:
        for term, number in self.stated.values():
            if isinstance(term, Prob) and (value := fold(number, {})) in (ZERO, ONE):
                yield all_of([term.event if value == ZERO else negation(term.event), term.given])

    @property
    def probabilities(self) -> list[Prob]:
        return [term for term, _ in self.stated.values() if isinstance(term, Prob)]

    def key(self, term: Term) -> Hashable:
        """Equal for two spellings of one quantity."""
        return self.meanings.of_probability(term) if isinstance(term, Prob) else term

    def definition(self, term: Term) -> Move | None:
        """Of a `let`, or of a parameter that a fact gives outright."""
        match term:
            case Let(_, inner):
                return Move("given", written_out(self.model, inner))
            case Param(name) if name in self.knowledge.known:
                return Move("given", number_term(self.knowledge.known[name]))
        return None

    def look_up(self, term: Term) -> Move | None:
        if stated := self.stated.get(self.key(term)):
            return Move("given", stated[1])
        return self.unstated(term) if isinstance(term, Prob) else None

    def unstated(self, term: Prob) -> Move | None:
        """What gives the probability, apart from a fact that states it."""
        both, given = self.meanings.of_probability(term)
        if both == given or both is False:
            return Move("event-logic", ONE if both == given else ZERO)
        event, condition = assignment(self.model, term.event), assignment(self.model, term.given)
        if event and condition is not None and (move := from_a_table(self.knowledge, event, condition)):
            return move
        return self._ruled_out(term.event) if term.given == TRUE else None

    def _ruled_out(self, event: Term) -> Move | None:
        parts, meaning = set(conjuncts(event)), self.meanings.of
        if any(sum(part in claim.events for part in parts) > 1 for claim in self.disjoint):
            return Move("given", ZERO, Reason("disjoint events"))
        for impossible in self._impossible:
            if meaning(all_of([event, impossible])) == meaning(event):
                return Move("monotone", ZERO, Reason(f"{text_of(impossible)} cannot happen"))
        return None


def _equal_sides(formula: Term) -> list[Terms]:
    """`a = b = c` is one group of three."""
    links = [part.operands for part in conjuncts(formula) if isinstance(part, Op) and part.operator == "="]
    if links and all(a[1] == b[0] for a, b in pairwise(links)):
        return [(links[0][0], *(right for _, right in links))]
    return links
