"""Free text given the class, as counts of words. No table over the vocabulary is ever built."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from symprob import budget
from symprob.io.data.counts import WordFactor
from symprob.maths.bignum import Integer, Rational, as_fraction, ratio
from symprob.source import composed

_JOINERS = "\u200c\u200d"  # ZWNJ and ZWJ, which are part of the spelling in Persian and in Indic scripts
_ZERO_WIDTH_SPACE = "\u200b"  # ends a word in Thai and Khmer

# For text that holds only letters, digits, combining marks, joiners and spaces. A word starts with a letter or a
# digit. It ends with a joiner only after a mark, as Malayalam's chillu letters do.
_MARK = rf"[^\w {_JOINERS}]"
_WORD = re.compile(rf"\w++(?>(?:{_MARK}[{_JOINERS}]*+|[{_JOINERS}]*+(?:\w++|(?={_MARK})))*)")

_NO_WORDS: Mapping[str, int] = {}


class _WordCharacters(dict[int, str]):
    """A table for `str.translate`, filled as characters are met, since `re` has no class for combining marks."""

    def __missing__(self, code: int) -> str:
        self[code] = _in_a_word(chr(code))
        return self[code]


def _in_a_word(character: str) -> str:
    """The character if a word keeps it, nothing if it only affects how text is drawn, and else a space."""
    category = unicodedata.category(character)
    if character in _JOINERS:
        return character
    if (category == "Cf" and character != _ZERO_WIDTH_SPACE) or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""
    return character if character.isalnum() or category.startswith("M") else " "


_TRANSLATION = _WordCharacters()


def words_of_message(message: str) -> list[str]:
    """The runs of letters and digits with their combining marks, in lower case."""
    return _WORD.findall(composed(message.translate(_TRANSLATION).lower()))


def _product(powers: Iterable[tuple[int, int]]) -> int:
    """Multiplied in pairs, since one long running product takes quadratic time."""
    numbers: list[int] = [Integer(base) ** times for base, times in powers] or [Integer(1)]
    while len(numbers) > 1:
        numbers = [a * b for a, b in zip(numbers[::2], [*numbers[1::2], 1], strict=False)]
    return numbers[0]


def scaled_to_integers(alpha: Fraction, beta: Fraction) -> tuple[int, int, int]:
    """A scale, and alpha and beta times it, so that (n + alpha) / (N + beta) is a ratio of integers."""
    scale = alpha.denominator * beta.denominator
    return scale, int(alpha * scale), int(beta * scale)


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """Messages whose words are counted already. A row holds only the words that occur in it."""

    vocabulary: Sequence[str]
    rows: Sequence[Mapping[str, int]]


@dataclass(eq=False)
class WordCounts:
    """By class: how often each word occurs, out of all words; for Bernoulli, in how many messages, out of all."""

    is_bernoulli: bool
    counts: dict[str, Counter[str]] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    vocabulary: set[str] = field(default_factory=set)

    def add(self, occurrences: Mapping[str, int], state: str) -> None:
        """Count one message, given as how often each word occurs in it."""
        found = dict.fromkeys(occurrences, 1) if self.is_bernoulli else occurrences
        if state not in self.counts:
            self.counts[state] = Counter()
        self.counts[state].update(found)
        self.totals[state] += 1 if self.is_bernoulli else sum(found.values())
        self.vocabulary.update(found)

    @property
    def values(self) -> int:
        return 2 if self.is_bernoulli else len(self.vocabulary)

    def count(self, word: str, state: str) -> int:
        return self.counts.get(state, _NO_WORDS).get(word, 0)

    def bag(self, message: str) -> Mapping[str, int]:
        return self.known(Counter(words_of_message(message)))

    def known(self, occurrences: Mapping[str, int]) -> Mapping[str, int]:
        """The words that are in the vocabulary, each with the number of times that it counts."""
        return {
            word: 1 if self.is_bernoulli else times for word, times in occurrences.items() if word in self.vocabulary
        }


class BagOfWords:
    """A `TextModel`."""

    def __init__(self, name: str, parent: str, counted: WordCounts, alpha: Fraction, beta: Fraction) -> None:
        self.name, self.parent, self.counted, self.alpha, self.beta = name, parent, counted, alpha, beta
        self._scale, self._alpha, self._beta = scaled_to_integers(alpha, beta)
        self._silences: dict[tuple[str, int], tuple[Rational, frozenset[str]]] = {}

    @property
    def is_bernoulli(self) -> bool:
        return self.counted.is_bernoulli

    @property
    def size(self) -> int:
        return len(self.counted.vocabulary)

    def unknown_words(self, message: str) -> list[str]:
        return [word for word in dict.fromkeys(words_of_message(message)) if word not in self.counted.vocabulary]

    def likelihood(self, message: str, state: str) -> Fraction | None:
        found = self.chance(self.counted.bag(message), state)
        return None if found is None else as_fraction(found)

    def chance(self, bag: Mapping[str, int], state: str) -> Rational | None:
        """P(bag | state), or None if training gives this class nothing to go by."""
        if not self._below(state, 0):
            return None if bag or self.counted.is_bernoulli else Rational(1)
        change = self.change(bag, state)
        return change * self.silence(state) if change else change

    def change(self, bag: Mapping[str, int], state: str, held: int = 0) -> Rational:
        """The likelihood over `silence`. With `held` as 1, this message is first taken out of the class's counts."""
        counts = self.counted.counts.get(state, _NO_WORDS)
        tops = {word: (counts.get(word, 0) - held * times) * self._scale + self._alpha for word, times in bag.items()}
        top = _product((tops[word], times) for word, times in bag.items())
        if not self.counted.is_bernoulli:
            length = sum(bag.values())
            return Rational(top, Integer(self._below(state, held * length)) ** length)
        below, certain = self._below(state, held), self._silence(state, held)[1]
        if not certain <= bag.keys():
            return Rational(0)
        absences = (below - counts.get(word, 0) * self._scale - self._alpha for word in bag if word not in certain)
        return Rational(top, _product((absence, 1) for absence in absences) * Integer(below) ** len(certain))

    def silence(self, state: str, held: int = 0) -> Rational:
        """The part of the likelihood that is the same for every message."""
        return self._silence(state, held)[0] if self.counted.is_bernoulli else Rational(1)

    def _silence(self, state: str, held: int) -> tuple[Rational, frozenset[str]]:
        """The chance that all words are absent, but for those that cannot be; and those."""
        if (state, held) not in self._silences:
            budget.check_timeout()
            counts, below = self.counted.counts.get(state, _NO_WORDS), self._below(state, held)
            absences = {
                word: below - counts.get(word, 0) * self._scale - self._alpha for word in self.counted.vocabulary
            }
            powers = Counter(absence for absence in absences.values() if absence > 0)
            chance = Rational(_product(powers.items()), Integer(below) ** powers.total())
            self._silences[state, held] = chance, frozenset(word for word, top in absences.items() if top <= 0)
        return self._silences[state, held]

    def _below(self, state: str, held: int) -> int:
        return (self.counted.totals[state] - held) * self._scale + self._beta

    def absence(self, bag: Mapping[str, int], state: str) -> Fraction | None:
        """For Bernoulli, the chance that every word outside the bag is absent."""
        below, others = self._below(state, 0), self.counted.vocabulary.difference(bag)
        tops = Counter(below - self.counted.count(word, state) * self._scale - self._alpha for word in others)
        return ratio(_product(tops.items()), Integer(below) ** len(others)) if below else None

    def impossible(self, bag: Mapping[str, int], state: str) -> list[str]:
        """What gives this message no chance in this class: words that it never has, or is never without."""
        if not self._below(state, 0):
            return []
        never = [word for word in bag if not self._alpha and not self.counted.count(word, state)]
        always = self._silence(state, 0)[1].difference(bag) if self.counted.is_bernoulli else ()
        return never + [f"no {word}" for word in sorted(always)]

    def factors(self, message: str, state: str) -> list[WordFactor]:
        bag, total = self.counted.bag(message), self.counted.totals[state]
        counts = self.counted.counts.get(state, _NO_WORDS)
        absent = sorted(self.counted.vocabulary.difference(bag)) if self.counted.is_bernoulli else []
        return [
            WordFactor(word, counts.get(word, 0), total, self.alpha, self.beta, bag.get(word, 1), word not in bag)
            for word in (*bag, *absent)
        ]
