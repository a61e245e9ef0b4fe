"""Exact posteriors row by row. A class's denominators go into its prior once, so a score is a product of counts.

With gaussian columns it is that times some normal densities, and a posterior is seldom a fraction.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, lcm, log, log1p, prod
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from symprob.errors import FileError, NamingError
from symprob.io.data.bag_of_words import BagOfWords
from symprob.io.data.counts import Counted, Learned, Options
from symprob.io.data.table import DataTable, Matcher, caseless, clean
from symprob.maths.bignum import Rational
from symprob.phrases import counted, listed, shown

if TYPE_CHECKING:
    from symprob.maths.bell_products import BellShare

Posterior: TypeAlias = "Rational | BellShare"
Chances: TypeAlias = list[Fraction | None]  # by class; None where training gives nothing to go by

_FLOAT_EXPONENT = 1000  # a float holds 2 to the minus this with all its digits
_MOST_COMBINATIONS = 500  # of the values in a block of features; larger blocks fall out of the processor's cache


class Prediction(NamedTuple):
    """`posterior` has a number for each class, or nothing if there is no answer."""

    best: list[str]
    posterior: list[Posterior]
    notes: list[str]


class ReadCell(NamedTuple):
    """What a cell says. `value` is empty if it is no evidence. Its chance in a class is the weight over the scale."""

    value: str
    weights: tuple[int, ...]
    note: str = ""


class Feature(dict[str, ReadCell]):
    """The `ReadCell` for each spelling in one column, which is worked out when it is first met."""

    def __init__(self, table: Counted, classes: Sequence[str], options: Options) -> None:
        self.table = table
        self.rows = [table.row((state,)) for state in classes] if table.parents else [table.row(())]
        self.unknown = [state for state, row in zip(classes, self.rows, strict=False) if row is None]
        self.scales = tuple(lcm(*(chance.denominator for chance in (row or {}).values())) for row in self.rows)
        self._matcher = Matcher(table.states, options.case == "keep")
        self._missing = options.unrecorded
        self._folds = options.case == "fold"

    def __missing__(self, cell: str) -> ReadCell:
        self[cell] = self._read(clean(cell))
        return self[cell]

    def _read(self, text: str) -> ReadCell:
        matches = [] if text in self._missing else self._matcher.matches(text)
        written = f"{shown(self.table.name)} is {shown(text)}"
        if len(matches) != 1:
            note = "" if text in self._missing else f"{written}, which training never saw, so it is left out"
            return ReadCell("", self.scales, note)
        (value,) = matches
        weights = tuple(
            int(row[value] * scale) if row else 1 for row, scale in zip(self.rows, self.scales, strict=True)
        )
        return ReadCell(value, weights, "" if value == text or self._folds else f"{written}, read as {shown(value)}")


class _Block(dict[Sequence[str], tuple[Sequence[int], list[str]]]):
    """The weights and notes for each combination of cells in a few features, which spares most of a row's products."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features

    def __missing__(self, cells: Sequence[str]) -> tuple[Sequence[int], list[str]]:
        read = [feature[cell] for feature, cell in zip(self._features, cells, strict=True)]
        weights = tuple(map(prod, zip(*(cell.weights for cell in read), strict=True)))
        self[cells] = weights, [cell.note for cell in read if cell.note]
        return self[cells]


def _blocks(features: Sequence[Feature]) -> Iterator[tuple[slice, _Block]]:
    start, combinations = 0, 1
    for end, feature in enumerate(features, 1):
        combinations *= len(feature.table.states)
        if end == len(features) or combinations * len(features[end].table.states) > _MOST_COMBINATIONS:
            yield slice(start, end), _Block(features[start:end])
            start, combinations = end, 1


def require_same_places(table: DataTable, trained: Sequence[str], target: str) -> None:
    """Columns that go by their places must stand where they did in training. Only a class in the last may be absent."""
    if not table.is_numbered or table.columns == tuple(trained):
        return
    if table.columns != tuple(trained[:-1]) or caseless(trained[-1]) != caseless(target):
        found = counted(len(table.columns), "column")
        message = f"{table.name} has no header and {found}, but training had {listed(trained)}"
        raise FileError(message, hint="give it the same columns in the same order, with an empty one for the class")


class Classifier:
    """A learned naive Bayes model, ready to classify rows of text."""

    def __init__(self, learned: Learned, options: Options) -> None:
        prior, *tables = learned.tables
        self.learned = learned
        self.classes = prior.states
        self.target = Feature(prior, self.classes, options)
        self.features = [Feature(table, self.classes, options) for table in tables]
        self.text = learned.text if isinstance(learned.text, BagOfWords) else None
        self.names = [table.name for table in tables] + [column.name for column in learned.gaussians]
        self.names += [self.text.name] if self.text else []
        self._spellings = Counter(map(caseless, [prior.name, *self.names]))
        self.normals = None
        if learned.gaussians:
            from symprob.apps.classify.normals import Normals  # only now, since it loads Arb

            self.normals = Normals(learned.gaussians, self.classes, options, len(tables))
        below = [prod(each.scales[place] for each in self.features) for place in range(len(self.classes))]
        common = lcm(*below)
        self._prior = [
            self.target[state].weights[0] * (common // scale) for state, scale in zip(self.classes, below, strict=True)
        ]
        self._blocks = list(_blocks(self.features))
        self._missing = options.unrecorded
        self._unknown = [
            (at, each.table.name, state) for at, each in enumerate(self.features) for state in each.unknown
        ]

    def column(self, table: DataTable, name: str) -> int | None:
        """The column for a name of training's. Letter case counts if it is all that tells two of those apart."""
        return table.find(name) if self._spellings[caseless(name)] < 2 or name in table.columns else None

    def evidence(self, table: DataTable) -> Iterator[tuple[int, Sequence[str], Sequence[str]]]:
        """Each row's place, its cells in the order of `names`, and all its cells."""
        indices = [self.column(table, name) for name in self.names]
        if absent := [name for name, index in zip(self.names, indices, strict=True) if index is None]:
            hint = "add it with empty cells, or list the columns that both tables have as `features`"
            raise NamingError(f"{table.name} has no column {listed(absent)}, which training used", hint=hint)
        found = [index for index in indices if index is not None]
        pick = itemgetter(*found) if len(found) > 1 else lambda cells: [cells[index] for index in found]
        return ((number, pick(cells), cells) for number, cells in table.rows())

    def count_rows(self, table: DataTable) -> int:
        """Reads the table through, and refuses it if some row could not be classified."""
        rows = self.evidence(table)
        return self.normals.count_rows(table, rows) if self.normals else sum(1 for _ in table.rows())

    def read(self, cells: Sequence[str]) -> list[ReadCell]:
        return [feature[cell] for feature, cell in zip(self.features, cells, strict=False)]

    def message(self, cells: Sequence[str]) -> str | None:
        return cells[-1] if self.text and clean(cells[-1]) not in self._missing else None

    def predict(self, cells: Sequence[str]) -> Prediction:
        if not self.text or (message := self.message(cells)) is None:
            return self.weigh(tuple(cells), None)
        unknown = self.text.unknown_words(message)
        notes = [f"words that training never saw are left out: {listed(unknown)}"] if unknown else []
        return self.weigh(tuple(cells), self.text.counted.bag(message), notes)

    def weigh(self, cells: tuple[str, ...], bag: Mapping[str, int] | None, remarks: Sequence[str] = ()) -> Prediction:
        """The prediction from a row's cells and the known words of any message, on which there may be `remarks`."""
        factors, notes = [], []
        for places, block in self._blocks:
            weights, its_notes = block[cells[places]]
            factors.append(weights)
            notes += its_notes
        notes += remarks
        scores: list[Rational | int] = list(map(prod, zip(*factors, self._prior, strict=True)))
        # The features that this row records, each with the classes for which training never recorded it.
        gaps = [(name, state) for at, name, state in self._unknown if self.features[at][cells[at]].value]
        if self.text and bag is not None:
            chances = [self.text.chance(bag, state) for state in self.classes]
            gaps += [(self.text.name, state) for state, p in zip(self.classes, chances, strict=True) if p is None]
            scores = [score if p is None else score * p for score, p in zip(scores, chances, strict=True)]
        for name, state in gaps:
            if scores[self.classes.index(state)]:
                note = f"training never recorded {shown(name)} for {shown(state)}, so its chance is unknown"
                return Prediction([], [], [*notes, f"{note}; smoothing would help"])
        if not (top := max(scores)):
            note = f"every class scores 0, as these counts are 0: {self._zeros(cells, bag)}; smoothing would help"
            return Prediction([], [], [*notes, note])
        if self.normals and (numbers := self.normals.recorded(cells)):
            return Prediction(*self.normals.weigh(scores, numbers), notes)
        best = [self.classes[place] for place, score in enumerate(scores) if score == top]
        return Prediction(best, _shares(scores), notes)

    def _zeros(self, cells: Sequence[str], bag: Mapping[str, int] | None) -> str:
        read, found = self.read(cells), []
        for place, state in enumerate(self.classes):
            pairs = zip(self.names, read, strict=False)
            zeros = [f"{name} = {cell.value}" for name, cell in pairs if not cell.weights[place]]
            if self.text and bag is not None:
                zeros += self.text.impossible(bag, state)
            found.append(f"{listed(zeros)} with {shown(state)}")
        return "; ".join(found)


def _shares(scores: Sequence[Rational | int]) -> list[Posterior]:
    """Reducing a fraction is the dearest step of a row, and of two shares only one needs it."""
    total = sum(scores)
    if len(scores) == 2:
        first = Rational(scores[0], total)
        return [first, 1 - first]
    return [Rational(score, total) for score in scores]


@dataclass(frozen=True)
class ScoreFactors:
    """`likelihood` and `score` leave out the densities of gaussian columns."""

    prior: Chances
    factors: list[tuple[str, Chances]]
    likelihood: Chances
    score: Chances


def score_factors(classifier: Classifier, cells: Sequence[str]) -> ScoreFactors:
    """One row's score taken apart: the prior and each feature's factor, for each class."""
    prior: Chances = [(classifier.target.rows[0] or {})[state] for state in classifier.classes]
    factors: list[tuple[str, Chances]] = [
        (f"{feature.table.name} = {cell.value}", [row[cell.value] if row else None for row in feature.rows])
        for feature, cell in zip(classifier.features, classifier.read(cells), strict=True)
        if cell.value
    ]
    if classifier.text and (message := classifier.message(cells)) is not None:
        factors += _words(classifier.text, message, classifier.classes)
    likelihood = [_product([chances[place] for _, chances in factors]) for place in range(len(prior))]
    return ScoreFactors(prior, factors, likelihood, [_product(pair) for pair in zip(prior, likelihood, strict=True)])


def _words(text: BagOfWords, message: str, classes: Sequence[str]) -> list[tuple[str, Chances]]:
    bag, counted = text.counted.bag(message), text.counted

    def chance(word: str, state: str) -> Fraction | None:
        below = counted.totals[state] + text.beta
        return ((counted.count(word, state) + text.alpha) / below) ** bag[word] if below else None

    factors: list[tuple[str, Chances]] = [
        (f'"{word}"' + (f" × {times}" if times > 1 else ""), [chance(word, state) for state in classes])
        for word, times in bag.items()
    ]
    if counted.is_bernoulli:
        factors.append(("no other word", [text.absence(bag, state) for state in classes]))
    return factors


def _product(chances: Sequence[Fraction | None]) -> Fraction | None:
    known = [chance for chance in chances if chance is not None]
    return prod(known, start=Fraction(1)) if len(known) == len(chances) or 0 in known else None


def natural_log(chance: Rational) -> float:
    """The log of an exact number of at least 0, even of one that is too small for a float. It is only for show."""
    top, below = int(chance.numerator), int(chance.denominator)
    if not top:
        return -inf
    if 2 * top > below:  # the distance from 1 keeps the digits that rounding the chance itself would lose
        return log1p((top - below) / below)
    shift = max(0, below.bit_length() - top.bit_length() - _FLOAT_EXPONENT)
    return log((top << shift) / below) - shift * log(2)


class Confusion:
    """Counts by true and predicted class. A tie or no answer is predicted as None, and is a miss."""

    def __init__(self, classifier: Classifier) -> None:
        self._target = classifier.target
        self.classes = classifier.classes
        self.counts: Counter[tuple[str, str | None]] = Counter()
        self.unlabelled = 0
        seen = classifier.target.table.counts[()]
        self.commonest = max(self.classes, key=lambda state: seen.get(state, 0))

    def add(self, truth: str, prediction: Prediction) -> None:
        cell = self._target[truth]
        if cell.value or cell.note:
            self.counts[cell.value or clean(truth), prediction.best[0] if len(prediction.best) == 1 else None] += 1
        else:
            self.unlabelled += 1

    @property
    def truths(self) -> list[str]:
        return [*self.classes, *sorted({truth for truth, _ in self.counts}.difference(self.classes))]

    @property
    def right(self) -> int:
        return sum(self.counts[state, state] for state in self.classes)

    @property
    def right_by_commonest(self) -> int:
        return sum(count for (truth, _), count in self.counts.items() if truth == self.commonest)

    def share(self, count: int) -> Fraction:
        return Fraction(count, self.counts.total())
