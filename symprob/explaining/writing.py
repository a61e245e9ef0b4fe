"""A route as chains: symbols first, then the numbers as they were written, then the result."""

from collections.abc import Hashable, Iterable

from symprob import results
from symprob.explaining.givens import as_decimal
from symprob.explaining.moves import Move, number_term, quantities, substituted
from symprob.explaining.planning import Planner
from symprob.model.operations import fold
from symprob.model.terms import Const, Param, Prob, Term, with_children
from symprob.model.wording import Wording, text_of

_ONLY_SYMBOLS = ("independence", "event-logic")  # these share the chain of the quantity that needs them
_LONGEST_LINE = 12


class Writer:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self.parts: list[results.WorkPart] = []
        self._done: set[Hashable] = set()
        self._shown: set[int] = set()

    def _move(self, term: Term) -> Move | None:
        return self._planner.route.get(term)

    def _needs(self, term: Term) -> list[Term]:
        return [each for each in quantities(term) if self._move(each)]

    def _is_read_off(self, term: Term) -> bool:
        move = self._move(term)
        return move is not None and all(isinstance(each, Param) for each in self._needs(move.result))

    def _is_a_plain_complement(self, term: Term) -> bool:
        move = self._move(term)
        needs = self._needs(move.result) if move and move.rule == "complement" else []
        return len(needs) == 1 and self._is_read_off(needs[0])

    def _key(self, term: Term) -> Hashable:
        return self._planner.givens.meanings.of_probability(term) if isinstance(term, Prob) else term

    def _show(self, move: Move) -> None:
        if id(move) not in self._shown:
            self._shown.add(id(move))
            self.parts += move.shown

    def chain(self, term: Term) -> None:
        """The chain for a quantity or a whole expression, after those that it needs."""
        self._done.add(self._key(term))
        lines = [results.WorkLine(Wording(term), ())]

        def add(line: Term, moves: Iterable[Move], *rules: str) -> Term:
            moves = list(moves)
            for move in moves:
                self._show(move)
            if text_of(line) != lines[-1].expression.text:
                reason = "; ".join(list(dict.fromkeys(move.reason for move in moves if move.reason))[:2])
                lines.append(
                    results.WorkLine(
                        Wording(line), tuple(dict.fromkeys([*(m.rule for m in moves), *rules])) or ("given",), reason
                    )
                )
            return line

        move = self._move(term)
        line = add(move.result, [move]) if move else term
        while inner := self._simpler(line):
            line = add(substituted(line, {each: its.result for each, its in inner.items()}), inner.values())
        while needs := self._needs(line):
            numbers = {each: self._number(each) for each in needs}
            used = [
                its
                for each in needs
                if (its := self._move(each)) and (self._is_read_off(each) or self._is_a_plain_complement(each))
            ]
            line = add(substituted(line, numbers), used, *["given"] * any(map(self._is_a_plain_complement, needs)))
        if len(lines) < 2 and (worked := with_children(line, lambda part: fold(part, {}))) != line:
            add(worked, (), "algebra")
        add(self._value(term), (), "algebra")
        self.parts.append(results.Chain(tuple(lines), self._planner.value(term)))

    def _simpler(self, line: Term) -> dict[Term, Move]:
        moves = {each: move for each in self._needs(line) if (move := self._move(each)) and not self._is_read_off(each)}
        inner = {
            each: move
            for each, move in moves.items()
            if move.rule in _ONLY_SYMBOLS and self._key(each) not in self._done
        }
        is_short = (
            len(quantities(substituted(line, {each: move.result for each, move in inner.items()}))) <= _LONGEST_LINE
        )
        return inner if is_short or len(self._needs(line)) <= 2 else {}

    def _value(self, term: Term) -> Term:
        value = self._planner.value(term)
        assert value is not None
        return number_term(value)

    def _number(self, term: Term) -> Term:
        move = self._move(term)
        assert move is not None
        if self._is_read_off(term):
            return move.result
        if self._is_a_plain_complement(term):
            return self._complement(move)
        if self._key(term) not in self._done:
            self.chain(term)
        return self._value(term)

    def _complement(self, move: Move) -> Term:
        """0.2 for the complement of 0.8, and 2/3 for that of 1/3."""
        (opposite,) = self._needs(move.result)
        stated = self._number(opposite)
        result = substituted(move.result, {opposite: stated})
        number = fold(result, {})
        if not isinstance(number, Const):
            return result
        return (
            as_decimal(number.value)
            if isinstance(stated, Const) and any(mark in stated.written for mark in ".%")
            else number
        )
