"""Chooses the route: read off, count, follow the graph, search the laws, or at last say what was solved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from symprob import limits, results
from symprob.answering.drafts import Asking
from symprob.answering.values import solved
from symprob.exact.arithmetic import NoValue, Number
from symprob.exact.numbers import parameters
from symprob.explaining.counting import Counting
from symprob.explaining.elimination import eliminations
from symprob.explaining.givens import Givens, assignment
from symprob.explaining.moments import moment_moves
from symprob.explaining.moves import Move, Route, TooLong, number_term, quantities, written_out
from symprob.explaining.networks import Walker
from symprob.explaining.reasons import Reasons
from symprob.explaining.search import Search
from symprob.inference.judging import taking
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.laws import rewrites as laws
from symprob.laws.events import de_morgan, inclusion_exclusion, negation
from symprob.laws.rewrites import Setting
from symprob.laws.settings import cases_for, setting_of
from symprob.model.claims import Disjoint, Independence, Relation
from symprob.model.operations import outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    Moment,
    Named,
    Op,
    Param,
    Prob,
    Ref,
    Term,
    all_of,
    conjuncts,
    joined,
    mentioned,
    op,
)
from symprob.model.wording import text_of

_MOST_EQUATIONS = 12
_MOST_NODES_TO_WALK = 40


class Planner:
    def __init__(self, knowledge: Knowledge, asked: Term) -> None:
        self.knowledge, self.model, self.evaluator = knowledge, knowledge.model, Evaluator(knowledge)
        self.givens, self.route, self._asked = Givens(knowledge), Route(), asked
        self._values: dict[Term, Number | None] = {}
        self._open: set[Term] = set()
        self._room = limits.current().max_work

    @cached_property
    def _reasons(self) -> Reasons:
        names = [name for fact in self.knowledge.facts for name in self.model.subjects(fact.content)]
        names += self.model.subjects(self._asked)
        return Reasons(self.givens, [name for name in dict.fromkeys(names) if name in self.model.variables])

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.givens, self._reasons, self.value)

    def value(self, term: Term) -> Number | None:
        """A number or a formula; None if the facts give it neither."""
        if term not in self._values:
            self._values[term] = None
            with suppress(NoValue, limits.Undecided):
                try:
                    self._values[term] = self.evaluator.value(term, {})
                except Unsettled:
                    with limits.solver_budget():
                        found = solved(Asking(self.knowledge, []).problem(term), term)
                    self._values[term] = None if isinstance(found, tuple) else found
        return self._values[term]

    def is_a_symbol(self, term: Term) -> bool:
        """A parameter that stays in the answer."""
        return isinstance(term, Param) and ((value := self.value(term)) is None or bool(parameters(value)))

    def plan(self, term: Term) -> None:
        """Give the quantity a move, and all that it needs in turn."""
        for quantity in quantities(term):
            try:
                self._plan(quantity)
            except TooLong:
                self._plan_briefly(quantity)

    def _plan(self, term: Term) -> None:
        if term in self.route or self.is_a_symbol(term):
            return
        if term in self._open or len(self._open) + len(self.route) > self._room:
            raise TooLong
        self._open.add(term)
        try:
            for moves in self._options(term):
                if self._adopt(term, moves):
                    return
        finally:
            self._open.remove(term)
        raise TooLong

    def _adopt(self, term: Term, moves: Route) -> bool:
        before = dict(self.route)
        try:
            self.route |= {each: move for each, move in moves.items() if each is not term and each not in self.route}
            for move in moves.values():
                for needed in quantities(move.result):
                    self._plan(needed)
        except TooLong:
            self.route = before
            if len(self._open) > 1:  # only the question itself tries another way, or the tries would multiply
                raise
            return False
        self.route[term] = moves[term]
        return True

    def _is_sound(self, term: Term, move: Move) -> bool:
        needed = (each for each in quantities(move.result) if not self.is_a_symbol(each))
        is_known = (
            self.value(each) is not None or (isinstance(each, Prob) and self.givens.look_up(each)) for each in needed
        )
        return move.result != term and all(is_known) and self.value(move.result) is not None

    def _sound(self, term: Term, moves: Iterable[Move]) -> Iterator[Route]:
        return ({term: move} for move in moves if self._is_sound(term, move))

    def _options(self, term: Term) -> Iterator[Route]:
        match term:
            case Named(_, inner):
                yield {term: Move("given", written_out(self.model, inner))}
            case Param(name) if name in self.knowledge.known:
                yield {term: Move("given", number_term(self.knowledge.known[name]))}
            case Param():
                yield {term: self._from_equations(term)}
            case Moment():
                with suppress(Unsettled):
                    yield from self._sound(term, moment_moves(self.evaluator, term))
            case Prob() if move := self.givens.look_up(term):
                yield {term: move}
            case Prob() if self._is_in_the_tables(term):
                yield from self._sound(term, self._table_moves(term))
            case Prob():
                yield from self._searched(term)

    def _is_in_the_tables(self, term: Prob) -> bool:
        nodes = self.model.bases(mentioned(term))
        if not all(name in self.knowledge.tables for name in nodes):
            return False
        tables = (self.knowledge.tables.get(str(node)) for node in self.knowledge.network.ancestors(nodes))
        return all(table is None or table.is_complete(self.model) for table in tables)

    def _table_moves(self, term: Prob) -> Iterator[Move]:
        counting, event = Counting(self.evaluator), assignment(self.knowledge, term.event)
        unfolded = Prob(self._unfolded(term.event), self._unfolded(term.given))
        if unfolded != term and all(
            assignment(self.knowledge, part) is not None for part in (unfolded.event, unfolded.given)
        ):
            yield Move("event-logic", unfolded)
        if (opposite := self.givens.look_up(Prob(de_morgan(term.event), term.given))) and opposite.rule == "given":
            yield Move.of(next(laws.complement(term, Setting())))
        is_plain = event is not None and all(self.model.variables[name].definition is None for name in event)
        with suppress(Unsettled):
            is_a_product = (
                is_plain and term.given == TRUE and len({self.knowledge.tables[name] for name in event or ()}) > 1
            )
            if not is_a_product and (move := counting.by_equal_chances(term)):
                yield move if term.given == TRUE else Move.of(next(laws.definition(term, Setting())))
        if is_plain and len(self.knowledge.network.ancestors(mentioned(term))) <= max(
            _MOST_NODES_TO_WALK, self._room // 2
        ):
            yield from self._walker.moves(term)
        if (
            assignment(self.knowledge, none := de_morgan(self._unfolded(term.event))) is not None
            and len(conjuncts(none)) > 1
        ):
            yield Move("complement", op("+", ONE, op("neg", Prob(none, term.given))))
        if term.given != TRUE:
            yield from self._over_values(term)
            yield Move.of(next(laws.definition(term, Setting())))
            return
        yield from self._over_values(term)
        with suppress(Unsettled):
            yield from counting.by_cells(term)

    def _over_values(self, term: Prob) -> Iterator[Move]:
        """An event about one variable is its values that fit, or all but those that do not."""
        names = mentioned(term.event)
        if len(names) == 1 and assignment(self.knowledge, term.event) is None:
            event = self.evaluator.random(term.event, {})
            fits = {value: outcome_of(event, {names[0]: value}) is True for value in self.model.values(names[0])}
            is_most = 2 * sum(fits.values()) > len(fits) + 1
            parts = [Prob(taking((Ref(names[0]),), (v,)), term.given) for v, holds in fits.items() if holds != is_most]
            if 0 < len(parts) <= _MOST_EQUATIONS:
                yield (
                    Move("complement", op("+", ONE, *(op("neg", each) for each in parts)))
                    if is_most
                    else Move("addition-rule", joined("+", parts, ONE))
                )

    def _unfolded(self, event: Term) -> Term:
        """With the `let`s that are events written out."""
        if isinstance(event, Ref) and (definition := self.model.variables[event.name].definition):
            return self._unfolded(definition)
        if not isinstance(event, Op) or event.operator not in ("and", "or", "not"):
            return event
        parts = tuple(map(self._unfolded, event.operands))
        return {"and": all_of(parts), "or": Op("or", parts), "not": negation(parts[0])}[event.operator]

    def _searched(self, term: Prob) -> Iterator[Route]:
        setting = setting_of(self.knowledge, [term, *(each for each, _ in self.givens.stated.values())])
        parents = dict.fromkeys(parent for table in self.knowledge.tables.values() for parent in table.parents)
        literals = (taking((Ref(name),), self.model.values(name)[:1]) for name in [*parents, *mentioned(term)])
        cases = dict.fromkeys(
            [*setting.cases, *(each for literal in literals for each in cases_for(self.knowledge, literal)[:1])]
        )
        search = Search(self.givens, replace(setting, cases=list(cases)), self._reasons)
        if route := search.route_to(term, self._is_sound):
            yield route
        expanded = inclusion_exclusion(self.model, term) if term.given == TRUE else None
        moves = [Move("addition-rule", expanded, "inclusion and exclusion")] if expanded else self._over_values(term)
        yield from self._sound(term, moves)

    def _from_equations(self, term: Term) -> Move:
        claims = [
            fact.content
            for fact in self.knowledge.facts
            if isinstance(fact.content, Relation | Independence | Disjoint)
        ]
        listed = "\n".join(f"  {text_of(claim)}" for claim in claims[:_MOST_EQUATIONS]) + "\n  …" * (
            len(claims) > _MOST_EQUATIONS
        )
        words = (
            f"{text_of(term)} comes from solving these, with every probability at least 0 and each table summing to 1:"
        )
        shown = (
            results.Prose(
                f"{words}\n{listed}" if claims else words.replace("these, with", "for").removesuffix(":") + "."
            ),
        )
        return Move("given", self._number(term), "solving the facts together", shown, is_derivation=False)

    def _number(self, term: Term) -> Term:
        if (value := self.value(term)) is None:
            raise TooLong
        return number_term(value)

    def _plan_briefly(self, term: Term) -> None:
        """No route fits, so the computation is described."""
        if not isinstance(term, Prob) or not self._is_in_the_tables(term):
            is_summed = isinstance(term, Moment) and self._is_in_the_tables(
                Prob(all_of([*term.operands, term.given]), TRUE)
            )
            self.route[term] = self._summed(term) if is_summed else self._from_equations(term)
            return
        event, given = (assignment(self.knowledge, self._unfolded(side)) for side in (term.event, term.given))
        shown = tuple(eliminations(self.knowledge, list(event), given)) if event and given is not None else ()
        move = Move.of(next(laws.definition(term, Setting()))) if term.given != TRUE else None
        for part in quantities(move.result) if move else [term]:
            self.route[part] = (
                Move("marginalization", self._number(part), "from the tables above", is_derivation=True)
                if shown
                else self._summed(part)
            )
        self.route[term] = replace(move or self.route[term], shown=shown)

    def _summed(self, term: Term) -> Move:
        return Move("marginalization", self._number(term), "summed over every outcome", is_derivation=False)
