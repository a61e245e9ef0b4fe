"""Naive Bayes: a table for the class, and one for each feature given the class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob import limits
from symprob.errors import ModelError
from symprob.learning import families, smoothing
from symprob.learning.cells import looks_numeric
from symprob.learning.counting import Counting
from symprob.learning.counts import Counted, Learned, States
from symprob.learning.holdout import HeldOut
from symprob.learning.options import Options
from symprob.learning.table import Tally
from symprob.learning.text import WordCounts, Words
from symprob.phrases import counted, listed, shown

_MOST_NUMBERS = 20


class Star:
    def __init__(self, counting: Counting, target: str) -> None:
        self._counting, self._table, self._options = counting, counting.table, counting.options
        options = counting.options
        self._target = counting.column(target)
        self._text = None if options.text is None else counting.column(options.text)
        if options.features is None:
            features = counting.other_columns()
        else:
            listed_features = (name for name in options.features if not self._is_text(name))
            features = [counting.column(name) for name in listed_features]
        self._prior, *self._features = self._count(features)
        self._words = self._count_words(self._text) if self._text else None

    def _is_text(self, name: str) -> bool:
        return self._text is not None and self._table.find(name) == self._counting.indices[self._text]

    def _count(self, features: Sequence[str]) -> list[Counted]:
        groups = [[self._target], *([self._target, name] for name in features)]
        tallies = self._with_a_class(self._counting.raw(groups))
        if self._options.features is None:
            self._refuse_numbers(features, tallies[1:])
        self._counting.settle(groups, tallies)
        tables = []
        for group, tally in zip(groups, tallies, strict=True):
            if self._counting.states[group[-1]] or len(group) == 1 or self._options.features is not None:
                tables.append(families.counted(self._counting, group, tally))
            else:
                self._table.note(f"the column {shown(group[-1])} has no recorded values, so it is left out")
        if gaps := [table.name for table in tables if families.recorded(table) < tallies[0].total()]:
            self._table.note(f"cells that are not recorded are left out of the counts of {listed(gaps)}")
        return tables

    def _with_a_class(self, tallies: list[Tally]) -> list[Tally]:
        unlabelled = {cell for (cell,) in tallies[0] if self._counting.is_missing(cell)}
        if not unlabelled:
            return tallies
        if len(unlabelled) == len(tallies[0]):
            message = f"no row of {self._table.name} has a value for {shown(self._target)}"
            raise ModelError(message, hint="learn from rows whose class is known")
        count, column = sum(tallies[0][cell,] for cell in unlabelled), self._counting.indices[self._target]
        first = next(number for number, cells in self._table.rows() if cells[column] in unlabelled)
        self._table.note(
            f"not counted: {counted(count, 'row')} with no {shown(self._target)}, from {self._table.at(first)}"
        )
        return [Counter({key: count for key, count in tally.items() if key[0] not in unlabelled}) for tally in tallies]

    def _refuse_numbers(self, features: Sequence[str], tallies: Sequence[Tally]) -> None:
        numeric = []
        for name, tally in zip(features, tallies, strict=True):
            values = {cell.strip() for _, cell in tally if not self._counting.is_missing(cell)}
            numbers = sum(map(looks_numeric, values))
            if numbers == len(values) > _MOST_NUMBERS:
                numeric.append(name)
            elif numbers > _MOST_NUMBERS:
                self._table.note(f"each of the {numbers:,} numbers in {shown(name)} is counted as a value of its own")
        if numeric:
            message = f"{self._table.name} has more than {_MOST_NUMBERS} different numbers in {listed(numeric)}"
            hint = "list the columns to use as `features`; a numeric one is best put into ranges first"
            raise ModelError(f"{message}, and each would be a value of its own", hint=hint)

    def _rows(self, names: Sequence[str]) -> Iterator[tuple[str, States, str | None]]:
        """The class, these features and the message of each row that has a class."""
        counting = self._counting
        for _, cells in self._table.rows():
            limits.check_time()
            state, *values = [counting.value(name, cells[counting.indices[name]]) for name in (self._target, *names)]
            message = cells[counting.indices[self._text]] if self._text else ""
            if state:
                yield state, tuple(values), None if counting.is_missing(message) else message

    def _count_words(self, name: str) -> WordCounts:
        counts = WordCounts(self._options.model == "bernoulli")
        for state, _, message in self._rows(()):
            if message is None:
                self._table.note(f"cells that are not recorded are left out of the counts of {shown(name)}")
            else:
                counts.add(message, state)
        if not counts.vocabulary:
            raise ModelError(f"the column {shown(name)} of {self._table.name} has no words", hint="leave out `text`")
        return counts

    def learned(self) -> Learned:
        sizes = {table.name: len(table.states) for table in self._features}
        if self._text and self._words:
            sizes[self._text] = self._words.values
        alphas = smoothing.candidates(self._options, sizes)
        alpha, choice = self._best(alphas) if self._options.smoothing == "auto" else (alphas[0], "")
        return Learned(*self._model(alpha), smoothing.described(alpha, self._options, choice), tuple(self._table.notes))

    def _model(self, alpha: Fraction) -> tuple[tuple[Counted, ...], Words | None]:
        prior = families.smoothed(self._prior, self._options.prior_smoothing, Options())
        tables = prior, *(families.smoothed(table, alpha, self._options) for table in self._features)
        if not self._text or not self._words:
            return tables, None
        beta = smoothing.beta_for(alpha, self._words.values, self._options)
        return tables, Words(self._text, self._target, self._words, alpha, beta)

    def _best(self, alphas: list[Fraction]) -> tuple[Fraction, str]:
        models = {alpha: HeldOut(*self._model(alpha)) for alpha in alphas}
        rows = Counter(self._rows([table.name for table in self._features]))
        right = dict.fromkeys(alphas, 0)
        for (state, values, message), count in rows.items():
            limits.check_time()
            bag = self._words.bag(message) if self._words and message is not None else None
            for alpha, model in models.items():
                right[alpha] += count * model.is_right(state, values, bag)
        best = max(alphas, key=right.__getitem__)
        return best, f"{smoothing.among(alphas)}, and classifies {right[best]:,} of {rows.total():,} rows rightly"
