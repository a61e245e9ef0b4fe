"""Naive Bayes: a table for the class, and for each feature a table or a normal, given the class."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import TYPE_CHECKING

from symprob import budget
from symprob.errors import ModelError
from symprob.io.data import tallying
from symprob.io.data.bag_of_words import BagOfWords, CountMatrix, WordCounts, scaled_to_integers, words_of_message
from symprob.io.data.counts import Counted, Learned, Measured, Options, States, among, beta_for, candidates, described
from symprob.io.data.gaussians import may_be_measurements, measured
from symprob.io.data.table import CellCounts, clean, number_in_cell
from symprob.io.data.tallying import MOST_NUMBERS, Counting, profile
from symprob.maths.bignum import Rational
from symprob.phrases import counted, listed, shown

if TYPE_CHECKING:
    from symprob.maths.bell_products import BellProduct

_PRECISION = 128  # bits

_MATRIX = "the counts"


class Star:
    """Counts a table for naive Bayes, whose graph is a star around the class. `learned` gives the smoothed model."""

    def __init__(self, counting: Counting, target: str, matrix: CountMatrix | None = None) -> None:
        self._counting, self._table, self._options = counting, counting.table, counting.options
        self._matrix = matrix
        options = counting.options
        self._target = counting.column(target)
        self._text = None if options.text is None else counting.column(options.text)
        numeric = [] if options.gaussian is True else list(map(counting.column, options.gaussian))
        if options.features is None:
            features = counting.other_columns()
        else:
            taken = {counting.indices[name] for name in (self._text, *numeric) if name is not None}
            features = [counting.column(name) for name in options.features if self._table.find(name) not in taken]
        if options.gaussian is True:
            features, numeric = [], features
        (self._prior, *self._features), self._gaussians = self._count(features, numeric)
        self._words_name = _MATRIX if matrix else self._text
        self._words = self._count_words(self._words_name) if self._words_name else None

    def _count(self, features: Sequence[str], numeric: Sequence[str]) -> tuple[list[Counted], tuple[Measured, ...]]:
        groups = [[self._target], *([self._target, name] for name in features)]
        tallies = self._counting.raw([*groups, *([self._target, name] for name in numeric)])
        if self._options.features is None:
            self._check_features(features, tallies[1 : len(groups)])
        tallies = self._with_a_class(tallies)
        tallies, numbers = tallies[: len(groups)], zip(numeric, tallies[len(groups) :], strict=True)
        self._counting.settle(groups, tallies)
        tables = []
        for group, tally in zip(groups, tallies, strict=True):
            if self._counting.states[group[-1]] or len(group) == 1 or self._options.features is not None:
                tables.append(tallying.counted_table(self._counting, group, tally))
            else:
                self._table.note(f"the column {shown(group[-1])} has no recorded values, so it is left out")
        rows = tallies[0].total()
        if gaps := [table.name for table in tables if tallying.recorded(table) < rows]:
            self._table.note(f"cells that are not recorded are left out of the counts of {listed(gaps)}")
        gaussians = tuple(measured(self._counting, self._target, name, tally) for name, tally in numbers)
        if gaps := [each.name for each in gaussians if sum(part.size for part in each.moments.values()) < rows]:
            self._table.note(f"cells that are not recorded are left out of the means and variances of {listed(gaps)}")
        return tables, gaussians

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
        identifiers, measurements, numeric = [], [], []
        for name, tally in zip(features, tallies, strict=True):
            budget.check_timeout()
            column = profile(((cell, count) for (_, cell), count in tally.items()), self._counting.is_missing)
            if column.numbers == column.values and (column.is_measurement or column.is_nearly_identifier):
                values = {clean(cell) for _, cell in tally} - self._counting.missing
                numeric += [name] if may_be_measurements(name, values, column.is_identifier) else []
            if column.is_measurement:
                measurements.append(name)
            elif column.is_identifier:
                identifiers.append(name)
            elif column.numbers > MOST_NUMBERS:
                fact = f"each of the {column.numbers:,} numbers in {shown(name)} is a value of its own"
                self._table.note(f"{fact}; if they are measurements, name the column as `gaussian`")
            elif column.is_nearly_identifier:
                fact = f"{shown(name)} has {column.values:,} different values in {counted(column.cells, 'row')}"
                measure = ", and if it is a measurement, name it as `gaussian`" if name in numeric else ""
                self._table.note(f"{fact}; if it is an ID or a time, leave it out of `features`{measure}")
        if identifiers or measurements:
            raise self._bad_features(features, identifiers, measurements, numeric)

    def _bad_features(
        self, features: Sequence[str], identifiers: list[str], measurements: list[str], numeric: list[str]
    ) -> ModelError:
        others = [name for name in features if name not in {*identifiers, *measurements}]
        faults = []
        hints = ["list the columns to use as `features`" + (f", such as {listed(others)}" if others else "")]
        if identifiers:
            faults.append(f"a different value in every row of {listed(identifiers)}, as an ID or a timestamp has")
            if self._text is None:
                hints.append("name a column of free text as `text`")
        if measurements:
            faults.append(f"more than {MOST_NUMBERS} different numbers in {listed(measurements)}")
        if refused := [name for name in numeric if name not in others]:
            hints.insert(0, f"name measurements as `gaussian`, such as {listed(refused)}, for a normal in each class")
        message = f"{self._table.name} has {', and '.join(faults)}, so those values say little about a new row"
        return ModelError(message, hint="; ".join(hints))

    def _rows(self, names: Sequence[str]) -> Iterator[tuple[str, States, States, Mapping[str, int] | None]]:
        """For each row that has a class: that, these features, the gaussian cells, and any text's counts of words."""
        counting = self._counting
        for index, (_, cells) in enumerate(self._table.rows()):
            budget.check_timeout()
            state, *values = [counting.value(name, cells[counting.indices[name]]) for name in (self._target, *names)]
            if state:
                numbers = tuple(cells[counting.indices[each.name]] for each in self._gaussians)
                occurrences = self._matrix.rows[index] if self._matrix else self._occurrences(cells)
                yield state, tuple(values), numbers, occurrences

    def _occurrences(self, cells: Sequence[str]) -> Mapping[str, int] | None:
        message = cells[self._counting.indices[self._text]] if self._text else ""
        return None if self._counting.is_missing(message) else Counter(words_of_message(message))

    def _count_words(self, name: str) -> WordCounts:
        vocabulary = set(self._matrix.vocabulary if self._matrix else ())
        counts = WordCounts(self._options.model == "bernoulli", vocabulary=vocabulary)
        for state, _, _, occurrences in self._rows(()):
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
        alphas = candidates(self._options, sizes)
        alpha, choice = self._best(alphas) if self._options.smoothing == "auto" else (alphas[0], "")
        smoothing = described(alpha, self._options, choice)
        return Learned(*self._model(alpha), smoothing, tuple(self._table.notes), self._gaussians)

    def _model(self, alpha: Fraction) -> tuple[tuple[Counted, ...], BagOfWords | None]:
        prior = tallying.smoothed(self._prior, self._options.prior_smoothing, Options())
        tables = prior, *(tallying.smoothed(table, alpha, self._options) for table in self._features)
        if not self._words_name or not self._words:
            return tables, None
        beta = beta_for(alpha, self._words.values, self._options)
        return tables, BagOfWords(self._words_name, self._target, self._words, alpha, beta)

    def _best(self, alphas: list[Fraction]) -> tuple[Fraction, str]:
        models = {alpha: _HeldOut(*self._model(alpha)) for alpha in alphas}
        rows = Counter(
            (state, values, numbers, None if occurrences is None else tuple(occurrences.items()))
            for state, values, numbers, occurrences in self._rows([table.name for table in self._features])
        )
        right = dict.fromkeys(alphas, 0)
        for (state, values, numbers, pairs), count in rows.items():
            budget.check_timeout()
            bag = self._words.known(dict(pairs)) if self._words and pairs is not None else None
            if (bells := self._held_out_bells(state, numbers) if numbers else {}) is None:
                continue
            for alpha, model in models.items():
                right[alpha] += count * model.is_right(state, values, bag, bells)
        best = max(alphas, key=right.__getitem__)
        return best, f"{among(alphas)}, and classifies {right[best]:,} of {rows.total():,} rows rightly"

    def _held_out_bells(self, own: str, cells: States) -> "dict[str, BellProduct] | None":
        """Each class's densities at a row that its own class forgets. None if that leaves it a variance of 0."""
        from symprob.maths.bell_products import BellProduct

        bells = dict.fromkeys(self._prior.states, BellProduct(1))
        for column, cell in zip(self._gaussians, cells, strict=True):
            if self._counting.is_missing(cell) or (number := number_in_cell(clean(cell))) is None:
                continue
            for state, every in column.moments.items():
                moments = every.without(number) if state == own else every
                if not moments.scatter:
                    return None
                normal = map(Rational, (number, moments.mean, moments.variance(column.is_sample)))
                bells[state] = bells[state].times(BellProduct.density(*normal))
        return bells


class _HeldOut:
    """A naive Bayes model with a positive alpha, which classifies its own rows, each as if it had never seen it.

    This is leave-one-out, in integers. A held-out row leaves the counts, but the values and the vocabulary stay.
    """

    def __init__(self, tables: Sequence[Counted], text: BagOfWords | None) -> None:
        self._prior, *features = tables
        self._text = text
        states = self._prior.states
        self._factors = {
            (state, held): [_column(table, state, held) for table in features] for state in states for held in (0, 1)
        }
        self._odds: dict[tuple[str, str], Rational] = {}

    def is_right(
        self, state: str, values: Sequence[str], bag: Mapping[str, int] | None, bells: "Mapping[str, BellProduct]"
    ) -> bool:
        """A tie is a miss. `bells` has each class's densities, if any column is gaussian."""
        own = self._score(state, values, bag, 1)
        others = (other for other in self._prior.states if other != state)
        if not own:
            return False
        sides = (
            (self._silences(state, other, bag), self._score(other, values, bag, 0) / own, other) for other in others
        )
        if not bells:
            return all(left > right for left, right, _ in sides)
        return all(bells[state].weighted(left).order(bells[other].weighted(right)) > 0 for left, right, other in sides)

    def _score(self, state: str, values: Sequence[str], bag: Mapping[str, int] | None, held: int) -> Rational:
        pairs = [column[value] for column, value in zip(self._factors[state, held], values, strict=True)]
        score = Rational(prod([top for top, _ in pairs]), prod([below for _, below in pairs]))
        score *= self._prior.counts[()].get(state, 0) - held + Rational(self._prior.alpha)
        return score if bag is None or self._text is None else score * self._text.change(bag, state, held)

    def _silences(self, state: str, other: str, bag: Mapping[str, int] | None) -> Rational | int:
        """These are very long numbers, so each ratio is worked out once."""
        if bag is None or self._text is None:
            return 1
        if (state, other) not in self._odds:
            self._odds[state, other] = self._text.silence(state, 1) / self._text.silence(other)
        return self._odds[state, other]


def _column(table: Counted, state: str, held: int) -> dict[str, tuple[int, int]]:
    scale, alpha, beta = scaled_to_integers(table.alpha, table.beta)
    counts, below = table.counts.get((state,), {}), (table.total((state,)) - held) * scale + beta
    return {"": (1, 1)} | {value: ((counts.get(value, 0) - held) * scale + alpha, below) for value in table.states}


def likeliest_alpha(choices: Mapping[Fraction, Sequence[Counted]]) -> Fraction:
    """The alpha under which the cells are likeliest, each predicted from all the other rows."""
    powers = {alpha: _powers(tables) for alpha, tables in choices.items()}
    best, *others = powers
    for alpha in others:
        quotient = Counter(powers[alpha])
        quotient.subtract(powers[best])
        if _exceeds(+quotient, -quotient):
            best = alpha
    return best


def _powers(tables: Sequence[Counted]) -> Counter[int]:
    powers: Counter[int] = Counter()
    for table in tables:
        scale, alpha, beta = scaled_to_integers(table.alpha, table.beta)
        for counts in table.counts.values():
            total = sum(counts.values())
            powers[(total - 1) * scale + beta] -= total
            for count in counts.values():
                powers[(count - 1) * scale + alpha] += count
    return powers


def _exceeds(left: Mapping[int, int], right: Mapping[int, int]) -> bool:
    """Compares two products of powers. They may have a billion digits, so bounds are tightened only until they part."""
    bits = _PRECISION
    while True:
        if _is_above(_bound(left, bits, False), _bound(right, bits, True)):
            return True
        if not _is_above(_bound(left, bits, True), _bound(right, bits, False)):
            return False
        bits *= 8


def _is_above(left: tuple[int, int], right: tuple[int, int]) -> bool:
    sizes = [number.bit_length() + shift for number, shift in (left, right)]
    if sizes[0] != sizes[1]:
        return sizes[0] > sizes[1]
    least = min(left[1], right[1])
    return left[0] << (left[1] - least) > right[0] << (right[1] - least)


def _bound(powers: Mapping[int, int], bits: int, upper: bool) -> tuple[int, int]:
    """A number and a shift, by squaring and multiplying with every cut made in one direction."""
    number, shift = 1, 0
    for bit in reversed(range(max(powers.values(), default=0).bit_length())):
        budget.check_timeout()
        number, shift = number * number * prod(base for base, times in powers.items() if times >> bit & 1), 2 * shift
        cut = max(number.bit_length() - bits, 0)
        number, shift = -(-number >> cut) if upper else number >> cut, shift + cut
    return number, shift
