"""The words and numbers of a text, in a form that survives endings, letter case and markup."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from fractions import Fraction

_STEM = 5  # letters; short enough to drop an ending in most languages
_COMMAND = re.compile(r"\\[A-Za-z]+")
_WORD = re.compile(r"\d*\.\d+|\d+|[\u2e80-\u9fff]|[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DECIMAL = r"\d{0,30}\.\d{1,30}(?:[eE][-+]?\d{1,2})?|\d{1,30}"
NUMBER = re.compile(rf"(?<![\d.])({_DECIMAL})(?!\d)")
_RATIO = re.compile(rf"(?<![\d.])({_DECIMAL})\s?(?:/|\}}\s?\{{|\\over)\s?({_DECIMAL})(?!\d)")
_PERCENT = re.compile(r"\s?(?:\\?%|per ?cent)", re.I)

_FUNCTION_WORDS = """
a an the of in on at to for from by with as is are was were be been being has have had do does did it its this that
these those there their they them he she his her him we our you your i my me what which who whom how if then than so
will would can could may might should also into up out s t about each any some one find compute calculate determine
probability probabilities prob chance chances likely likelihood event events given p pr randomly random chosen selected
respectively
el la los las de del que en un una es se der die das ist ein eine le les des du est o os do da um uma в на из что
"""


def words_in(text: str) -> list[str]:
    """The words and numbers in lower case. `hasFever` and `has_fever` are two words, and LaTeX's commands none."""
    plain = unicodedata.normalize("NFKC", _HUMP.sub(" ", _COMMAND.sub(" ", text)))
    return [word.lstrip("0") if "." in word else word for word in _WORD.findall(plain.casefold())]


def stem(word: str) -> str:
    """The start of a word, without a plural's `s`. A number stays whole."""
    if not word[0].isalpha():
        return word
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM]


_FUNCTION_WORD_SET = frozenset(_FUNCTION_WORDS.split())


def content_words(text: str) -> list[str]:
    """The words and numbers that say what the text is about."""
    return [word for word in words_in(text) if word not in _FUNCTION_WORD_SET]


def stems_in(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def share_of(wanted: Collection[object], found: Collection[object]) -> Fraction:
    """How much of `wanted` is in `found`; 0 if nothing is wanted."""
    return Fraction(sum(each in found for each in wanted), len(wanted) or 1)


def likeness(one: frozenset[str], other: frozenset[str]) -> Fraction:
    """Dice's coefficient: 1 for equal sets, and 0 for disjoint ones."""
    return Fraction(2 * len(one & other), len(one) + len(other) or 1)


def with_decimal_points(text: str) -> str:
    """`2.34` for each `2,34` that is in no list and no brackets."""
    return re.sub(r"(?<![\w,.(\[{])(\d+),(\d\d?)(?![\d)\]}]|[,.]\d)", r"\1.\2", text)


def numbers_in_text(text: str) -> Iterator[Fraction]:
    """Each number that is written in the text: a percentage also as its share, and `a/b` also as one number."""
    for found in NUMBER.finditer(text):
        yield (number := Fraction(found[1]))
        if _PERCENT.match(text, found.end()):
            yield number / 100
    for top, bottom in _RATIO.findall(text):
        if Fraction(bottom):
            yield Fraction(top) / Fraction(bottom)
