"""The rule that a rounded result of one chain may be used in a later one, as written, for the same quantity."""

from collections.abc import Sequence
from functools import cached_property

from symprob.budget import Share, Undecided
from symprob.checking.deciding import decide
from symprob.checking.drift import has_strayed
from symprob.checking.literals import Literal, lone_literal
from symprob.checking.numbers import Numbers, has_names, quantities_in
from symprob.checking.steps import Step
from symprob.exact.arithmetic import Scalar, absolute, order
from symprob.inference.knowledge import CompiledModel
from symprob.model.rounded import RoundedResult
from symprob.model.terms import Const, Let, Moment, Prob, Term, mentioned, walk


def rounded_results(numbers: Numbers, lines: Sequence[Term], links: Sequence[str]) -> list[RoundedResult]:
    """The new results of a chain whose verdict is `rounded`: each inexact number that is a whole line of it.

    Each is a result for the first line, and for any other line that is one probability or moment.
    """
    end = next((at for at, link in enumerate(links) if link not in ("=", "≈")), len(links)) + 1
    results = [(line, literal) for line in lines[1:end] if (literal := lone_literal(line))]
    if not results or (exact := numbers.fixed(lines[0])) is None:
        return []
    others = (line for line in lines[1:end] if isinstance(line, Prob | Moment) and numbers.fixed(line) == exact)
    quantities = [line for line in (lines[0], *others) if _can_be_named_again(numbers.knowledge, line)]
    found = (
        RoundedResult(quantity, exact, literal.spelling)
        for line, literal in results
        if order(literal.value, absolute(exact)) and not has_strayed(numbers, line, exact, is_after_about=True)
        for quantity in quantities
    )
    return [result for result in dict.fromkeys(found) if result not in numbers.knowledge.model.rounded_results]


def _can_be_named_again(knowledge: CompiledModel, quantity: Term) -> bool:
    """Whether it has names, and the check brought none in: those are gone after it, and may come back as others."""
    model = knowledge.model
    is_named = has_names(quantity) or any(isinstance(part, Let) for part in walk(quantity))
    return is_named and all(model.topics.about([name]) for name in model.bases(mentioned(quantity)))


class EarlierResults:
    """What the results of earlier chains may stand for in the line that follows `lines`."""

    def __init__(self, numbers: Numbers, lines: Sequence[Term]) -> None:
        self._numbers, self._lines, self._model = numbers, lines, numbers.knowledge.model
        self._known_same: dict[tuple[Term, Term], bool] = {}
        self._implied: dict[RoundedResult, bool] = {}

    def written_like(self, literal: Literal) -> list[RoundedResult]:
        return [result for result in self._model.rounded_results if result.spelling == literal.spelling]

    def anywhere(self, literal: Literal) -> list[Scalar]:
        """The sizes that the literal may stand for, wherever it is in the line."""
        return [absolute(result.exact) for result in self.written_like(literal) if self._is_implied(result)]

    def in_place_of(self, literal: Literal, term: Term, size: Scalar) -> bool:
        """Whether the literal may stand where the line before has this term, of this size."""
        results = (result for result in self.written_like(literal) if not order(absolute(result.exact), size))
        return any(self._are_the_same(result.quantity, term) or self._is_implied(result) for result in results)

    def _is_implied(self, result: RoundedResult) -> bool:
        """Whether the number can only be for its own quantity, though no line need name that.

        The chain must be about its variables, and must name nothing else that happens to have the same value.
        """
        if result not in self._implied:
            names = set(self._names_in(result.quantity))
            is_at_hand = bool(names) and names <= self._subjects and self._still_holds(result)
            rivals = (each for each in quantities_in(*self._lines) if self._has_value(each, result.exact))
            self._implied[result] = is_at_hand and all(self._are_the_same(result.quantity, each) for each in rivals)
        return self._implied[result]

    def _names_in(self, term: Term) -> list[str]:
        return [name for name in self._model.subjects(term) if not self._is_a_let(name)]

    def _is_a_let(self, name: str) -> bool:
        return name in self._model.variables and self._model.variables[name].definition is not None

    @cached_property
    def _subjects(self) -> set[str]:
        return {name for line in self._lines for name in self._names_in(line)}

    def _still_holds(self, result: RoundedResult) -> bool:
        return _is_true(self._numbers.knowledge, Step(result.quantity, "=", Const(result.exact)))

    def _has_value(self, quantity: Term, value: Scalar) -> bool:
        return (fixed := self._numbers.fixed(quantity)) is not None and not order(fixed, value)

    def _are_the_same(self, quantity: Term, term: Term) -> bool:
        """Whether they are equal whatever the facts, as `P(A, B)` and `P(B, A)` are. Having one value is not enough."""
        if quantity == term or not (has_names(quantity) and has_names(term)):
            return quantity == term
        if set(self._names_in(quantity)).isdisjoint(self._names_in(term)):
            return False
        if (quantity, term) not in self._known_same:
            self._known_same[quantity, term] = _is_true(CompiledModel(self._model, []), Step(quantity, "=", term))
        return self._known_same[quantity, term]


def _is_true(knowledge: CompiledModel, step: Step) -> bool:
    """Raises `Undecided` if it is neither proved nor refuted."""
    ruling = decide(knowledge, step, Share.ONE_READING)
    if ruling.verdict == "undecided":
        raise Undecided(ruling.reason)
    return ruling.holds
