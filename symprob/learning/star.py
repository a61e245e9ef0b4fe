"""Naive Bayes: a table for the class, and one for each feature given the class."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from symprob import budget
from symprob.errors import ModelError
from symprob.learning import families, smoothing
from symprob.learning.columns import MOST_NUMBERS, profile
from symprob.learning.counting import Counting
from symprob.learning.counts import Counted, Learned, States
from symprob.learning.holdout import HeldOut
from symprob.learning.options import Options
from symprob.learning.table import CellCounts
from symprob.learning.text import BagOfWords, CountMatrix, WordCounts
from symprob.learning.tokenizer import words
from symprob.phrases import counted, listed, shown

_MATRIX = "the counts"


class Star:
    def __init__(self, counting: Counting, target: str, matrix: CountMatrix | None = None) -> None:
        self._counting, self._table, self._options = counting, counting.table, counting.options
        self._matrix = matrix
        options = counting.options
        self._target = counting.column(target)
        self._text = None if options.text is None else counting.column(options.text)
        if options.features is None:
            features = counting.other_columns()
        else:
            listed_features = (name for name in options.features if not self._is_text(name))
            features = [counting.column(name) for name in listed_features]
        self._prior, *self._features = self._count(features)
        self._words_name = _MATRIX if matrix else self._text
        self._words = self._count_words(self._words_name) if self._words_name else None

    def _is_text(self, name: str) -> bool:
        return self._text is not None and self._table.find(name) == self._counting.indices[self._text]

    def _count(self, features: Sequence[str]) -> list[Counted]:
        groups = [[self._target], *([self._target, name] for name in features)]
        tallies = self._counting.raw(groups)
        if self._options.features is None:
            self._check_features(features, tallies[1:])
        tallies = self._with_a_class(tallies)
        self._counting.settle(groups, tallies)
        tables = []
        for group, tally in zip(groups, tallies, strict=True):
            if self._counting.states[group[-1]] or len(group) == 1 or self._options.features is not None:
                tables.append(families.counted_table(self._counting, group, tally))
            else:
                self._table.note(f"the column {shown(group[-1])} has no recorded values, so it is left out")
        if gaps := [table.name for table in tables if families.recorded(table) < tallies[0].total()]:
            self._table.note(f"cells that are not recorded are left out of the counts of {listed(gaps)}")
        return tables

    def _with_a_class(self, tallies: list[CellCounts]) -> list[CellCounts]:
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

    def _check_features(self, features: Sequence[str], tallies: Sequence[CellCounts]) -> None:
        """Refuse the columns whose values would hardly ever recur. It is for `features` to ask for such a one."""
        identifiers, measurements = [], []
        for name, tally in zip(features, tallies, strict=True):
            budget.check_timeout()
            column = profile(((cell, count) for (_, cell), count in tally.items()), self._counting.is_missing)
            if column.is_measurement:
                measurements.append(name)
            elif column.is_identifier:
                identifiers.append(name)
            elif column.numbers > MOST_NUMBERS:
                self._table.note(f"each of the {column.numbers:,} numbers in {shown(name)} is a value of its own")
            elif column.is_nearly_identifier:
                fact = f"{shown(name)} has {column.values:,} different values in {counted(column.cells, 'row')}"
                self._table.note(f"{fact}; if it is an ID or a time, leave it out of `features`")
        if identifiers or measurements:
            raise self._bad_features(features, identifiers, measurements)

    def _bad_features(self, features: Sequence[str], identifiers: list[str], measurements: list[str]) -> ModelError:
        others = [name for name in features if name not in {*identifiers, *measurements}]
        faults, hints = (
            [],
            ["list the columns to use as `features`" + (f", such as {listed(others)}" if others else "")],
        )
        if identifiers:
            faults.append(f"a different value in every row of {listed(identifiers)}, as an ID or a timestamp has")
            if self._text is None:
                hints.append("name a column of free text as `text`")
        if measurements:
            faults.append(f"more than {MOST_NUMBERS} different numbers in {listed(measurements)}")
            hints.append("a numeric one is best put into ranges first")
        message = f"{self._table.name} has {', and '.join(faults)}, so those values say little about a new row"
        return ModelError(message, hint="; ".join(hints))

    def _rows(self, names: Sequence[str]) -> Iterator[tuple[str, States, Mapping[str, int] | None]]:
        """For each row that has a class: that, these features, and how often each word occurs if text is recorded."""
        counting = self._counting
        for index, (_, cells) in enumerate(self._table.rows()):
            budget.check_timeout()
            state, *values = [counting.value(name, cells[counting.indices[name]]) for name in (self._target, *names)]
            if state:
                yield state, tuple(values), self._matrix.rows[index] if self._matrix else self._occurrences(cells)

    def _occurrences(self, cells: Sequence[str]) -> Mapping[str, int] | None:
        message = cells[self._counting.indices[self._text]] if self._text else ""
        return None if self._counting.is_missing(message) else Counter(words(message))

    def _count_words(self, name: str) -> WordCounts:
        vocabulary = set(self._matrix.vocabulary if self._matrix else ())
        counts = WordCounts(self._options.model == "bernoulli", vocabulary=vocabulary)
        for state, _, occurrences in self._rows(()):
            if occurrences is None:
                self._table.note(f"cells that are not recorded are left out of the counts of {shown(name)}")
            else:
                counts.add(occurrences, state)
        if not counts.vocabulary:
            raise ModelError(f"the column {shown(name)} of {self._table.name} has no words", hint="leave out `text`")
        return counts

    def learned(self) -> Learned:
        sizes = {table.name: len(table.states) for table in self._features}
        if self._words_name and self._words:
            sizes[self._words_name] = self._words.values
        alphas = smoothing.candidates(self._options, sizes)
        alpha, choice = self._best(alphas) if self._options.smoothing == "auto" else (alphas[0], "")
        return Learned(*self._model(alpha), smoothing.described(alpha, self._options, choice), tuple(self._table.notes))

    def _model(self, alpha: Fraction) -> tuple[tuple[Counted, ...], BagOfWords | None]:
        prior = families.smoothed(self._prior, self._options.prior_smoothing, Options())
        tables = prior, *(families.smoothed(table, alpha, self._options) for table in self._features)
        if not self._words_name or not self._words:
            return tables, None
        beta = smoothing.beta_for(alpha, self._words.values, self._options)
        return tables, BagOfWords(self._words_name, self._target, self._words, alpha, beta)

    def _best(self, alphas: list[Fraction]) -> tuple[Fraction, str]:
        models = {alpha: HeldOut(*self._model(alpha)) for alpha in alphas}
        rows = Counter(
            (state, values, None if occurrences is None else tuple(occurrences.items()))
            for state, values, occurrences in self._rows([table.name for table in self._features])
        )
        right = dict.fromkeys(alphas, 0)
        for (state, values, pairs), count in rows.items():
            budget.check_timeout()
            bag = self._words.known(dict(pairs)) if self._words and pairs is not None else None
            for alpha, model in models.items():
                right[alpha] += count * model.is_right(state, values, bag)
        best = max(alphas, key=right.__getitem__)
        return best, f"{smoothing.among(alphas)}, and classifies {right[best]:,} of {rows.total():,} rows rightly"
