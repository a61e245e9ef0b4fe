"""One row's score, taken apart: each feature's factor for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import TypeAlias

from symprob.classifying.scoring import Classifier
from symprob.learning.text import BagOfWords

Chances: TypeAlias = list[Fraction | None]  # by class; None where training gives nothing to go by


@dataclass(frozen=True)
class ScoreFactors:
    prior: Chances
    factors: list[tuple[str, Chances]]
    likelihood: Chances
    score: Chances


def factors_of(classifier: Classifier, cells: Sequence[str]) -> ScoreFactors:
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
