"""Any quantity in terms of a few unknowns: parameters, and the probabilities that no law breaks down further."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from symprob.explaining.context import Context
from symprob.explaining.moments import moment_moves
from symprob.explaining.moves import Move, Reason, Route, TooLong, WorkingLine, applied, quantities
from symprob.explaining.networks import Walker, by
from symprob.explaining.readings import assignment
from symprob.inference.judging import taking
from symprob.inference.network import Underdetermined
from symprob.laws import rewrites as laws
from symprob.laws.events import inclusion_exclusion
from symprob.laws.rewrites import Setting
from symprob.model.draws import Values, as_term
from symprob.model.operations import outcome_of
from symprob.model.terms import ONE, TRUE, ZERO, Moment, Op, Prob, RandomVar, Term, conjuncts, joined, mentioned, op
from symprob.model.variables import Kind

_MOST_LINES = 8
_MOST_CELLS = 16
_MOST_TERMS = 24


class Unknowns:
    def __init__(self, context: Context, walker: Walker) -> None:
        self._context, self._model, self._walker = context, context.model, walker
        self._tables = context.knowledge.tables
        self._outside = [name for name in self._model.bases(context.variables) if name not in self._tables]
        self._are_events = all(self._model.variables[name].kind is Kind.EVENT for name in self._outside)

    def lines(self, term: Term, is_stated: bool = False) -> list[WorkingLine]:
        """Laws first, then numbers. A stated quantity is broken down, since its own number would say nothing."""
        lines: list[WorkingLine] = []
        while moves := self._next_moves(term, is_stated and not lines):
            lines.append(applied(term, moves))
            term = lines[-1].result
            if len(lines) > _MOST_LINES or len(quantities(term)) > _MOST_TERMS:
                raise TooLong
        return lines

    def _next_moves(self, line: Term, is_stated: bool) -> Route:
        moves = {term: move for term in quantities(line) if (move := self._move(term, is_stated))}
        symbolic = {term: move for term, move in moves.items() if move.rule != "given" and quantities(move.result)}
        return symbolic or moves

    def _move(self, term: Term, is_stated: bool) -> Move | None:
        givens = self._context.givens
        if move := givens.definition(term) or (None if is_stated else givens.look_up(term)):
            return move
        match term:
            case Moment():
                return next((move for move in moment_moves(self._context, term) if move.result != term), None)
            case Prob():
                found = givens.unstated(term)
                if found and found.rule != "monotone":
                    return found
                with suppress(Underdetermined):
                    return next((move for move in self._laws(term) if self._changes(term, move)), None)
        return None

    def _changes(self, term: Term, move: Move) -> bool:
        key = self._context.givens.key
        return key(move.result) != key(term)

    def _laws(self, term: Prob) -> Iterator[Move]:
        names = self._model.bases(mentioned(term))
        is_in_the_graph = all(name in self._tables for name in names)
        if is_in_the_graph and set(mentioned(term)) == set(names):
            yield from self._walker.moves(term)
            if event := assignment(self._model, term.event):
                yield from self._last_of_its_row(term, *next(iter(event.items())))
                return
        if term.given != TRUE:
            yield by(laws.definition, term)
            return
        yield from self._independent_parts(term)
        if self._are_events and not is_in_the_graph and (expanded := inclusion_exclusion(self._model, term)):
            yield Move(_rule_for(term.event), expanded)
        else:
            yield from self._by_cells(term, names if is_in_the_graph else list(dict.fromkeys(self._outside + names)))

    def _last_of_its_row(self, term: Prob, name: str, value: object) -> Iterator[Move]:
        *others, last = self._model.values(name)
        if value == last and len(conjuncts(term.event)) == 1:
            chances = (Prob(taking((RandomVar(name),), (each,)), term.given) for each in others)
            yield Move("complement", op("+", ONE, *(op("neg", each) for each in chances)))

    def _independent_parts(self, term: Prob) -> Iterator[Move]:
        for rewrite in laws.independence(term, Setting()):
            if reason := self._context.reasons.for_claim(rewrite.assumes):
                yield Move.of(rewrite, reason)

    def _cells(self, names: list[str]) -> dict[Values, Prob]:
        if self._model.cell_count(names) > _MOST_CELLS or any(name in self._model.resized for name in names):
            return {}
        domains = map(self._model.values, names)
        return {values: Prob(taking(tuple(map(RandomVar, names)), values), TRUE) for values in product(*domains)}

    def _by_cells(self, term: Prob, names: list[str]) -> Iterator[Move]:
        event = self._without_lets(self._context.evaluator.random(term.event, {}))
        if cells := self._cells(names):
            fitting = (cells[each] for each in cells if outcome_of(event, dict(zip(names, each, strict=True))) is True)
            yield Move("addition-rule", joined("+", fitting, ZERO), Reason("disjoint cases"))

    def _without_lets(self, term: Term) -> Term:
        if isinstance(term, RandomVar) and (definition := self._model.variables[term.name].definition):
            return self._without_lets(self._context.evaluator.random(definition, {}))
        return Op(term.operator, tuple(map(self._without_lets, term.operands))) if isinstance(term, Op) else term

    def totals(self) -> Iterator[Term]:
        """Sums that must be 1."""
        if not self._are_events and (cells := self._cells(self._outside)):
            yield joined("+", cells.values(), ZERO)
        for claim in self._context.givens.disjoint:
            if claim.exhaustive:
                yield joined("+", (Prob(event, TRUE) for event in claim.events), ZERO)
        for table in dict.fromkeys(self._tables.values()):
            for row in table.rows.values():
                if any(isinstance(weight, Term) for weight in row.values()):
                    yield joined("+", map(as_term, row.values()), ZERO)


def _rule_for(event: Term) -> str:
    if isinstance(event, Op) and event.operator == "not":
        return "complement"
    return "marginalization" if len(conjuncts(event)) > 1 else "addition-rule"
