"""An event's probability as the outcomes or cells that make it up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob import results
from symprob.answering.counted import tabulated
from symprob.exact.numbers import ratio
from symprob.explaining.moves import Move, over
from symprob.inference.judging import taking
from symprob.inference.quantities import Evaluator
from symprob.model.draws import Listed, Values
from symprob.model.terms import TRUE, ZERO, Const, Prob, Ref, Term, joined, mentioned, op
from symprob.model.variables import label
from symprob.model.wording import text_of

_MOST_OUTCOMES = 50_000
_MOST_LISTED = 24
_MOST_CELLS = 6
_MOST_SIZES = 8


class Counting:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._model = evaluator, evaluator.model

    def _names(self, event: Term) -> list[str]:
        place = {name: at for at, name in enumerate(self._model.variables)}
        return sorted(self._model.bases(mentioned(event)), key=place.__getitem__)

    def _outcomes(self, names: Sequence[str], event: Term) -> dict[Values, Fraction] | None:
        if math.prod(len(self._model.values(name)) for name in names) > _MOST_OUTCOMES and not self._rows(names):
            return None
        joint = self._evaluator.joint(tuple(map(Ref, names)), event)
        places = [self._model.variables[name].positions for name in names]
        order = sorted(joint.weights, key=lambda values: [at[value] for at, value in zip(places, values, strict=True)])
        return {values: ratio(joint.weights[values], joint.denominator) for values in order}

    def _rows(self, names: Sequence[str]) -> int:
        """How many rows or counted things there are, if the variables all come from one such table; else 0."""
        draws = [self._model.draws.get(name, [None])[0] for name in names]
        if (
            not draws
            or draws[0] is None
            or draws[0].parents
            or draws[0].from_urn
            or any(each is not draws[0] for each in draws)
        ):
            return 0
        law, data = draws[0].law, tabulated(self._model, names[0])
        if (
            isinstance(law, Listed)
            and law.relative
            and all(isinstance(w, Const) and w.value.denominator == 1 for _, w in law.outcomes)
        ):
            return sum(int(weight.value) for _, weight in law.outcomes if isinstance(weight, Const))
        return data.size if data else 0

    def by_equal_chances(self, term: Prob) -> Move | None:
        """Favourable over possible, where the outcomes are equally likely or were counted."""
        names = self._names(op("and", term.event, term.given))
        everything = self._outcomes(names, TRUE)
        if everything is None:
            return None
        total = self._rows(names) or len(everything) * (len(set(everything.values())) == 1)
        if not total:
            return None
        favourable = self._outcomes(names, term.event) or {}
        counts = {values: int(chance * total) for values, chance in favourable.items()}
        return Move(
            "counting",
            over(sum(counts.values()), total),
            shown=(_listing(term.event, names, counts, total, bool(self._rows(names))),),
        )

    def by_cells(self, term: Prob) -> Iterator[Move]:
        """A few cells by name; or many, in groups that are equally likely."""
        names = self._names(term.event)
        cells = self._outcomes(names, term.event)
        if cells is None:
            return
        parts = [Prob(taking(tuple(map(Ref, names)), values), TRUE) for values in cells]
        if len(cells) <= _MOST_CELLS and parts != [term]:
            yield Move(
                "addition-rule" if len(cells) > 1 else "event-logic",
                joined("+", parts, ZERO),
                "disjoint cases" * (len(cells) > 1),
            )
        sizes = Counter(cells.values())
        if len(sizes) <= _MOST_SIZES:
            first = {chance: taking(tuple(map(Ref, names)), values) for values, chance in reversed(cells.items())}
            terms = [_times(count, Prob(first[chance], TRUE)) for chance, count in sizes.items()]
            reason = "each term stands for the outcomes that are as likely"
            yield from [Move("counting", joined("+", terms, ZERO), reason)] * (terms != [term])


def _times(count: int, term: Term) -> Term:
    return term if count == 1 else op("*", Const(count), term)


def _listing(
    event: Term, names: Sequence[str], counts: dict[Values, int], total: int, are_counted: bool
) -> results.Prose:
    def shown(values: Values) -> str:
        cell = label(values[0]) if len(values) == 1 else f"({', '.join(map(label, values))})"
        return f"{cell}: {counts[values]}" if are_counted else cell

    listed = ", ".join([*map(shown, list(counts)[:_MOST_LISTED]), *["…"] * (len(counts) > _MOST_LISTED)])
    subject = text_of(Ref(names[0])) if len(names) == 1 else f"({', '.join(text_of(Ref(name)) for name in names)})"
    among = f"of the {total:,} counted" if are_counted else f"of the {total:,} equally likely outcomes of {subject}"
    return results.Prose(
        f"`{text_of(event)}` holds for {sum(counts.values()):,} {among}" + f": {listed}" * bool(counts)
    )
