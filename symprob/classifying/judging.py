"""Predictions against the true classes."""

from collections import Counter
from fractions import Fraction

from symprob.classifying.scoring import Classifier, Prediction
from symprob.learning.cells import clean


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
