"""Chooses the route: read off, count, follow the graph, search the laws, solve equations, or at last summarise."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from symprob import budget, limits
from symprob.budget import Price, Share, Undecided
from symprob.inference.tables import Underdetermined
from symprob.model.terms import ONE, TRUE, Moment, Prob, RandomVar, Term, free_symbols, has_probability, minus, taking
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.law_search import LawSearch, is_elaborate
from symprob.teaching.explain.from_tables.number_sources import with_its_total
from symprob.teaching.explain.from_tables.on_networks import Walker, over_values, table_moves
from symprob.teaching.explain.from_tables.overlaps import by_an_overlap, by_inclusion_and_exclusion
from symprob.teaching.explain.from_tables.short_routes import short_routes
from symprob.teaching.explain.from_tables.summaries import is_for_tables, summary
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import Move, Reason, Route, quantities
from symprob.teaching.explain.numerals import TooLong, are_seen_to_differ
from symprob.teaching.explain.on_chains.chain_work import along_a_chain
from symprob.teaching.explain.on_moments.moment_ways import moment_moves

if TYPE_CHECKING:
    from symprob.teaching.explain.from_tables.equations import Equations


SHARE_A_CHAIN = ("independence", "event-logic", "standard-deviation")  # into the chain of the quantity that needs them
_TERMS_PER_WORK = 2  # in one line; a longer sum is not written out
_WORK_PER_CHAIN = 4


class Planner:
    """Builds `route`, one quantity at a time. One that `is_brief` only reads off and summarises."""

    def __init__(self, context: Context, is_brief: bool = False) -> None:
        self.context, self.route, self._is_brief = context, Route(), is_brief
        self._open: set[Term] = set()
        self._planned_before = 0

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.context)

    @cached_property
    def _equations(self) -> "Equations":
        from symprob.teaching.explain.from_tables.equations import Equations  # it needs SymPy

        return Equations(self.context, self._walker)

    def plan(self, term: Term) -> None:
        """Give moves to the quantities in the term, and to all that they need in turn."""
        parts = [each for each in quantities(term) if not self.context.is_a_symbol(each)]
        if len(parts) > _TERMS_PER_WORK * limits.current().max_work:
            raise TooLong
        is_fixed_in_parts = all(self.context.value(each) is not None for each in parts)
        for each in parts if is_fixed_in_parts else [term]:
            self._planned_before = self._chains()
            try:
                is_open = each not in self.route and not self._read_off(each)
                if is_open and is_for_tables(self.context, each) and not any(along_a_chain(self.context, each)):
                    raise TooLong
                self.work_out(each)
            except TooLong:
                self.route |= summary(self.context, each)

    def _chains(self) -> int:
        moves = (move for move in self.route.values() if move.rule not in (*SHARE_A_CHAIN, "complement"))
        return sum(has_probability(move.result) for move in moves)

    def work_out(self, term: Term) -> None:
        """`plan` for one quantity, with no summary to fall back on. Raises `TooLong` if no way fits."""
        if term in self.route or self.context.is_a_symbol(term):
            return
        if move := self._read_off(term):
            self.route[term] = move
            for needed in (*move.uses, *quantities(move.result)):
                self.work_out(needed)
            return
        room = limits.current().max_work // _WORK_PER_CHAIN + self._planned_before
        if self._is_brief or term in self._open or len(self._open) // 2 + self._chains() > room:
            raise TooLong
        budget.spend(Price.MOVE)
        self._open.add(term)
        try:
            if not any(self._adopt(term, moves) for moves in self._options(term)):
                raise TooLong
        finally:
            self._open.remove(term)

    def _adopt(self, term: Term, moves: Route) -> bool:
        before = dict(self.route)
        try:
            self.route |= {each: move for each, move in moves.items() if each != term and each not in self.route}
            for move in moves.values():
                for needed in (*move.uses, *quantities(move.result)):
                    self.work_out(needed)
        except TooLong:
            self.route = before
            if len(self._open) > 1:  # only the question itself tries another way, or the tries would multiply
                raise
            return False
        self.route[term] = moves[term]
        return True

    def _read_off(self, term: Term) -> Move | None:
        move = self.context.givens.definition(term) or self.context.givens.look_up(term)
        return move and with_its_total(self.context, move)

    def _is_sound(self, term: Term, move: Move) -> bool:
        """Whether the facts fix all that the move needs, it divides by no 0, and it gives no other number."""
        context, needed = self.context, quantities(move.result)
        for each in needed:
            if context.value(each) is None and not context.is_a_symbol(each) and not context.givens.look_up(each):
                return False
        is_a_formula = bool(needed) and all(map(context.is_a_symbol, needed))
        own, found = context.values.get(term), None if is_a_formula else context.value(move.result)
        if own is not None and found is not None and are_seen_to_differ(own, found):
            return False
        return move.result != term and (is_a_formula or found is not None)

    def _sound(self, term: Term, moves: Iterable[Move]) -> Iterator[Route]:
        with suppress(Underdetermined):
            yield from ({term: move} for move in moves if self._is_sound(term, move))

    def _options(self, term: Term) -> Iterator[Route]:
        """The ways to work out the quantity, best first."""
        if not self.context.engine.has_tables:
            # The ways for tables work out numbers, and `P(X = x, Y = y)` under a sum is none.
            if not free_symbols(term) and (finite := self.context.engine.for_working(term)).has_tables:
                planner = Planner(Context(finite, term))
                planner.work_out(term)
                yield planner.route
                return
            from symprob.teaching.explain.ways import moves_for  # they need SymPy

            yield from self._sound(term, moves_for(self.context, term))
            return
        has_tables = isinstance(term, Prob | Moment) and self.context.has_tables(term)
        yield from self._sound(term, along_a_chain(self.context, term))
        if isinstance(term, Moment):
            yield from self._sound(term, moment_moves(self.context, term))
        elif isinstance(term, Prob):
            yield from self._sound(term, self._from_its_partner(term))
            yield from self._sound(term, short_routes(self.context, term))
            yield from self._sound(term, by_an_overlap(self.context, term))
            if has_tables:
                yield from self._sound(term, table_moves(self.context, self._walker, term))
            else:
                with suppress(Underdetermined):
                    yield from self._from_the_facts(term)
        if not has_tables or not all(table.is_numeric for table in self.context.engine.tables.values()):
            yield from self._solved(term)

    def _from_its_partner(self, term: Prob) -> Iterator[Move]:
        """P(not A | B), once P(A | B) has been worked out."""
        event = assignment(self.context.model, term.event) or {}
        for name, value in event.items() if len(event) == 1 else ():
            others = tuple(each for each in self.context.model.values(name) if each != value)
            if len(others) == 1 and name not in self.context.model.any_size:
                partner = Prob(taking((RandomVar(name),), others), term.given)
                if partner in self.route and self.route[partner].rule not in SHARE_A_CHAIN:
                    yield Move("complement", minus(ONE, partner))

    def _from_the_facts(self, term: Prob) -> Iterator[Route]:
        """Routes where there are no tables: a plain sum of givens, then the search through the laws, then any sum."""
        context = self.context
        sums = list(over_values(context, term))
        expanded = by_inclusion_and_exclusion(context, term, "addition-rule", Reason("inclusion and exclusion"))
        expansions = list(expanded) if term.given == TRUE else []
        for move in [*sums, *(expansions if is_elaborate(term.event) else ())]:
            if all(map(context.givens.look_up, quantities(move.result))):
                yield from self._sound(term, [move])
        route = None
        with suppress(Undecided), budget.allow(Share.LAW_SEARCH):
            route = LawSearch(context, term).route(self._is_sound)
        if route:
            yield route
        yield from self._sound(term, [*expansions, *sums])

    def _solved(self, term: Term) -> Iterator[Route]:
        with suppress(TooLong, Underdetermined):
            yield {term: self._equations.move_for(term)}
