"""Moves that count: a probability as the outcomes that make it up."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from symprob import limits, results
from symprob.maths.bignum import ratio
from symprob.model.cards import CARDS
from symprob.model.distributions import Listed, Values
from symprob.model.functions import fold
from symprob.model.terms import (
    LINKS,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    Value,
    all_of,
    as_number,
    conjuncts,
    is_op,
    joined,
    mentioned,
    taking,
)
from symprob.model.variables import label
from symprob.phrases import with_and
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, saying
from symprob.teaching.explain.numerals import over, times, worked_text
from symprob.teaching.explain.reasons import named

_MOST_OUTCOMES = 50_000
_MOST_LISTED = 18
_MOST_SORTED = 2 * _MOST_LISTED  # so that only one value can have too many to list
_FEW_CELLS = 3
_MOST_CELLS = 6
_LONGEST_ASIDE = 40
_MOST_SIZES = 12  # different probabilities among the cells


class OutcomeCounter:
    """The outcomes of the variables that a term rests on."""

    def __init__(self, context: Context, term: Term) -> None:
        self._context, self._model = context, context.model
        place = {name: at for at, name in enumerate(self._model.variables)}
        self._names = sorted(self._model.bases(mentioned(term)), key=place.__getitem__)
        self._counted = self._how_many_counted()

    def _how_many_counted(self) -> int:
        """How many rows or counted things there are, if the variables all come from one such table; else 0."""
        draws = {draw for name in self._names for draw in self._model.draws.get(name, [None])}
        draw = draws.pop() if len(draws) == 1 else None
        if draw is None or draw.parents or draw.from_urn:
            return 0
        if isinstance(draw.law, Listed) and draw.law.relative:
            counts = [as_number(weight.value) for _, weight in draw.law.outcomes if isinstance(weight, Const)]
            are_whole = len(counts) == len(draw.law.outcomes) and all(each.denominator == 1 for each in counts)
            are_faces = set(counts) == {1} and len(counts) == len({keys for keys, _ in draw.law.outcomes})
            return int(sum(counts)) if are_whole and not are_faces else 0
        data = tabulated(self._model, self._names[0])
        return data.size if data else 0

    def _outcomes(self, event: Term) -> dict[Values, Fraction] | None:
        if self._model.cell_count(self._names) > _MOST_OUTCOMES and not self._counted:
            return None
        evaluator = self._context.evaluator
        joint = evaluator.joint(tuple(map(RandomVar, self._names)), evaluator.random(event, {}))
        places = [self._model.variables[name].support.positions for name in self._names]
        order = sorted(joint.weights, key=lambda values: [at[value] for at, value in zip(places, values, strict=True)])
        return {values: ratio(joint.weights[values], joint.denominator) for values in order}

    def total(self) -> int:
        """How many outcomes there are, if they were counted or were drawn as equally likely; else 0."""
        if self._counted or self._model.cell_count(self._names) > _MOST_OUTCOMES:
            return self._counted
        if any(self._context.engine.tables[name].parents for name in self._names):
            return 0
        everything = self._outcomes(TRUE) or {}
        return len(everything) if len(set(everything.values())) == 1 < len(everything) else 0

    def listed(self, term: Prob) -> Iterator[Move]:
        """The outcomes that fit over all those that are possible, where a sentence can list either side."""
        if not (total := self.total()):
            return
        possible, fit = (self._counts(each, total) for each in (term.given, all_of([term.event, term.given])))
        top, bottom = sum(fit.values()), sum(possible.values())
        if term.given == TRUE and not self._counted and self._is_a_range(fold(term.event, {})):
            yield Move("counting", over(top, bottom), Reason("equally likely values"))
            return
        if self._counted:
            yield from self._of_counted(term, fit, total) if term.given == TRUE else self._of_rows(term, top, bottom)
            return
        if term.given == TRUE and self._subject() == "a card":
            sentence = f"{top} of the {bottom} cards {'has' if top == 1 else 'have'} {worked_text(term.event)}."
            yield Move("counting", over(top, bottom), saying(sentence))
            return
        count = "none" if not top else "all" if top == bottom else f"{top:,}"
        among, before = f"the {bottom:,} equally likely outcomes of {self._subject()}", []
        if term.given != TRUE:
            if not (found := self.possible(term.given)):
                return
            among, before = f"the {bottom:,}", [found[0]]
        opening = f"The event {self._spelled_out(term.event)} holds for {count} of {among}"
        fails = {values: count for values, count in possible.items() if values not in fit}
        if not fit or not fails:
            cases = ""
        elif len(fit) > 2 * max(len(fails), 2) and len(self._names) > 1 and (cases := self._list(fails)):
            cases = f": all but {cases}"
        elif cases := self._list(fit):
            cases = f": {cases}"
        elif cases := self._list(fails):
            cases = f": all but {cases}"
        else:
            return
        yield Move("counting", over(top, bottom), Reason(shown=(*before, results.Prose(f"{opening}{cases}."))))

    def possible(self, given: Term) -> tuple[results.Prose, int] | None:
        """The list of the outcomes that meet the condition, and their number, if they are equally likely and few."""
        if self._counted or not self.total() or not (listed := self._list(left := self._outcomes(given) or {})):
            return None
        sentence = f"There are {self.total():,} equally likely outcomes of {self._subject()}"
        if given != TRUE:
            sentence += f". Given {self._spelled_out(given)}, {len(left):,} {'are' if len(left) > 1 else 'is'} left"
        return results.Prose(f"{sentence}: {listed}."), len(left)

    def by_value(self, subject: Term, values: Sequence[Value]) -> str:
        """The outcomes that give each value, a line for each. Empty unless they are equally likely and few."""
        if self._counted or len(self._names) < 2 or not 0 < (total := self.total()) <= _MOST_SORTED:
            return ""
        lines = [f"Sort the {total} equally likely outcomes of {self._subject()} by {worked_text(subject)}:"]
        for event in (taking((subject,), (value,)) for value in values):
            if fit := self._outcomes(event):
                lines.append(f"{worked_text(event)} for {self._list(fit) or 'those not listed'}")
        return "\n".join(lines)

    def _spelled_out(self, event: Term) -> str:
        """The event, and in brackets what its names stand for, if that is short."""
        own, plain = worked_text(event), worked_text(self._context.unfolded(event))
        has_a_name = mentioned(self._context.unfolded(event)) != mentioned(event)
        return f"{own} (that is, {plain})" if has_a_name and len(plain) < _LONGEST_ASIDE else own

    def _of_counted(self, term: Prob, fit: dict[Values, int], total: int) -> Iterator[Move]:
        things = " rows" if tabulated(self._model, self._names[0]) else ""
        count = sum(fit.values())
        event = self._context.unfolded(term.event) if is_op(term.event, "not") else term.event
        sentence = f"{count:,} of the {total:,}{things} {'has' if count == 1 else 'have'} {worked_text(event)}"
        top: Term = Const(count)
        if 1 < len(fit) <= _MOST_CELLS:
            cells = (f"{it:,} with {_outcome(values)}" for values, it in fit.items())
            sentence, top = f"{sentence}: {', '.join(cells)}", Op("+", tuple(map(Const, fit.values())))
        yield Move("counting", over(top, total), saying(f"{sentence}."))

    def _of_rows(self, term: Prob, count: int, total: int) -> Iterator[Move]:
        """A share of the rows of data that meet the condition."""
        if total and tabulated(self._model, self._names[0]):
            given, event = (with_and(list(map(worked_text, conjuncts(it)))) for it in (term.given, term.event))
            those = f"{total:,} of the {self._counted:,} rows {'has' if total == 1 else 'have'} {given}"
            sentence = f"In the data, {those}. Of those, {count:,} {'has' if count == 1 else 'have'} {event}."
            yield Move("counting", over(count, total), saying(sentence))

    def by_rows(self, term: Prob) -> Iterator[Move]:
        """Too many outcomes to list, counted for each value of all the variables but the last."""
        names = self._names[:-1]
        if self._model.cell_count(names) > limits.current().max_work or not (total := self.total()):
            return
        rows = Counter[Values]()
        for values, count in self._counts(term.event, total).items():
            rows[values[: len(names)]] += count
        if names and rows:
            first = "the first card" if self._subject().endswith("cards") else _tuple_of(names)
            listed = ", ".join(f"{_outcome(values)} gives {count:,}" for values, count in rows.items())
            whole = f"{total:,} equally likely outcomes of {self._subject()}"
            sentence = f"Of the {whole}, count those with {worked_text(term.event)} for each value of {first}: "
            sentence += f"{listed}."
            top = joined("+", map(Const, rows.values()), ZERO) if len(rows) <= 2 * _MOST_SIZES else rows.total()
            yield Move("counting", over(top, total), saying(sentence))

    def _list(self, outcomes: Collection[Values]) -> str:
        """The outcomes, with events by name: `(A, not B)`."""
        if not all(isinstance(each, bool) for values in outcomes for each in values) or len(outcomes) > _MOST_LISTED:
            return _list(outcomes)
        events = (taking(tuple(map(RandomVar, self._names)), values) for values in outcomes)
        return ", ".join(f"({', '.join(map(worked_text, conjuncts(event)))})" for event in events)

    def _is_a_range(self, event: Term) -> bool:
        """Whether it only compares the one variable with numbers, so that a list would say nothing more."""
        sides = [side for part in conjuncts(event) for side in (part.operands if is_op(part, *LINKS) else [part])]
        return all(isinstance(side, Const) or [side] == list(map(RandomVar, self._names)) for side in sides)

    def _counts(self, event: Term, total: int) -> dict[Values, int]:
        return {values: int(chance * total) for values, chance in (self._outcomes(event) or {}).items()}

    def _subject(self) -> str:
        if all(set(self._model.values(name)) == set(CARDS) for name in self._names):
            return "a card" if len(self._names) == 1 else f"{len(self._names)} cards"
        return _tuple_of(self._names)

    def by_cells(self, term: Prob) -> Iterator[Move]:
        """The probability as a sum of cells: a few by name, or many in groups that are equally likely."""
        cells = self._outcomes(term.event)
        if cells is None:
            return
        if len(cells) > _FEW_CELLS and len(set(cells.values())) == 1 and (listed := self._list(cells)):
            one = self._chance(next(iter(cells)))
            like = "" if self._context.givens.look_up(one) else "Worked out like the first, "
            sentence = f"The event holds for {len(cells)} outcomes: {listed}. {like}{'all' if like else 'All'} have "
            reason = saying(
                f"{sentence}the same probability.", text=f"{len(cells)} equally likely cases", is_a_plan=True
            )
            yield Move("addition-rule", times(Const(len(cells)), one), reason)
        if len(cells) <= _MOST_CELLS:
            total = joined("+", map(self._chance, cells), ZERO)
            yield (
                Move("addition-rule", total, Reason("disjoint cases")) if len(cells) > 1 else Move("event-logic", total)
            )
        sizes = Counter(cells.values())
        if len(sizes) <= _MOST_SIZES and len(cells) <= limits.current().max_work:
            first = {chance: values for values, chance in reversed(cells.items())}
            terms = [times(Const(count), self._chance(first[chance])) for chance, count in sizes.items()]
            reason = Reason("equally likely outcomes are taken together") if len(sizes) < len(cells) else NO_REASON
            yield Move("counting", joined("+", terms, ZERO), reason)

    def _chance(self, values: Values) -> Prob:
        return Prob(taking(tuple(map(RandomVar, self._names)), values), TRUE)


def _list(outcomes: Collection[Values]) -> str:
    """The outcomes, with dots if they go up in equal steps. Empty if there are too many."""
    cells = list(map(_outcome, outcomes))
    numbers = [values[0] for values in outcomes if len(values) == 1 and isinstance(values[0], int)]
    if len(numbers) == len(cells) > _MOST_CELLS and len({b - a for a, b in pairwise(numbers)}) == 1:
        return f"{', '.join(cells[:3])}, …, {cells[-1]}"
    return ", ".join(cells) if len(cells) <= _MOST_LISTED else ""


def _outcome(values: Values) -> str:
    return label(values[0]) if len(values) == 1 else f"({', '.join(map(label, values))})"


def _tuple_of(names: Sequence[str]) -> str:
    return named(names) if len(names) == 1 else f"({named(names)})"
