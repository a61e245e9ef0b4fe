"""Tells a student's own words from the copied statement, and from any question or task."""

import re
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from symprob.apps.grade.event_phrases import without_mentions
from symprob.apps.grade.phrasing import LONGEST_SEARCHED, sentences_in
from symprob.apps.grade.tidying import BREAK, LINK, tidied_text
from symprob.apps.grade.vocabulary import likeness, numbers_in_text, stems_in, words_in

_TASK = re.compile(
    r"(?i)\W*(?:(?:now|then|also|next|hint|q|question|note)\W+)?"
    r"(?:what|how|which|find|compute|calculate|determine|estimate|evaluate|describe|explain|draw|build|create"
    r"|write down|suppose|assume|imagine|consider|round|hallar|calcul[ae]r?|berechnen|найти|найдите|какова)\b"
)
_ASKS = re.compile(r"(?i)\W*(?:getting|is|are|does|a|an|at|exactly|more|less)\b")
_NUMBER_WORD = re.compile(r"(?:half|third|quarter|ten|eleven|twelve|\w+(?:teen|ty)|percent)$")
_GOAL = re.compile(r"(?i)\b(?:show that|prove|to show|to verify|wts)\b|^\W*claim[:.]")
_WORKED = re.compile(
    rf"[\d)}}%][\s{BREAK}]*(?:[-+*×·/^]|\\times|\\cdot)[\s{BREAK}]*[\d.(\\][^?]*(?:{LINK})|\\frac[^?]*="
)
_RESULT = re.compile(rf"(?:{LINK}|:)[\s{BREAK}]*(?:[\d.(]|\\.?frac)[^A-Za-z]*$")
_HEADING_OF_WORK = re.compile(
    r"(?i)\W*(?:(?:my|final|the)\s)?(?:solutions?|sol|soln|answers?|ans|response|proof|a|work(?:ing)?|your \w+ here"
    r"|question|решение|ответ|solución|respuesta|lösung|풀이|답|解|答)\W*"
)
_SHARE = re.compile(r"(?<![\d.])(?:\d*\.\d+ ?%?|\d+ ?%|\d+/\d+)")
_OPEN_QUESTION = re.compile(r"(?i)\W*(?:what (?:is|are|would|percent\w*)|how (?:likely|many)) (?:\S+ ){3}.*\?\W*$")
_WORTH = re.compile(r"\s*(?:\((?:[1-9]|[1-4][05])%\)|\[[1-9]\d?\])\s*")  # of a question, after its statement
_HINT = re.compile(r"(?i)\s*[(\[]hint:(?:[^()\[\]]|[(\[][^()\[\]]*+[)\]])*[)\]][\s.]*")
_SPACING = re.compile(rf"[\s${BREAK}]")
_TWO_WORDS = re.compile(r"[^\W\d]{3} [^\W\d]{3}")
_ON_PROBABILITIES = re.compile(r"\) ?[-+*/×·] ?Pr? ?\(")
_CHAIN = re.compile(rf"=(?>(?:\\\w++|(?![^\W\d]{{2}})[^=,;{BREAK}])*)=")
_FEWEST_COPIED = 3  # words
ALIKE = Fraction(3, 5)  # of the words of two statements, to take them for one
_CLEARLY = Fraction(1, 20)  # more than any other part's


class Sorted(NamedTuple):
    """A row's text in two: what its writer says, and what was set."""

    own: str
    copied: str


class Statements:
    """The statements of a sheet, known by the pairs of words that follow each other in them."""

    def __init__(self, texts: Iterable[str], givens: Set[Fraction]) -> None:
        self._givens = givens
        tidied = list(map(tidied_text, texts))
        wordings = list(map(words_in, tidied))
        self._formulas = {_SPACING.sub("", text) for text in tidied if re.search(LINK, text) and "=" not in text}
        self._has_a_chain = any(map(_is_a_chain, tidied))
        self.pairs = {pair for words in wordings for pair in pairwise(words)}
        self._whole = {tuple(words) for words in wordings if words}

    def sorted(self, text: str) -> Sorted:
        if _HEADING_OF_WORK.fullmatch(text):
            return Sorted("", "")
        own, copied = list[str](), list[str]()
        for sentence in sentences_in(text):
            is_appended = bool(copied) and not own and (_WORTH.fullmatch(sentence) or _HINT.fullmatch(sentence))
            (copied if is_appended or self._is_copied(sentence) or self._is_set(sentence) else own).append(sentence)
        return Sorted(" ".join(own), " ".join(copied)) if copied else Sorted(text, "")

    def _is_set(self, sentence: str) -> bool:
        """Whether it is a question or a task. One with a decimal or a fraction that is no given is more than that."""
        if _GOAL.search(sentence) and len(re.findall(LINK, sentence)) < 2:
            return True
        shares = (each for each in _SHARE.findall(sentence) if self._givens.isdisjoint(numbers_in_text(each)))
        return _is_a_task(sentence) and (_OPEN_QUESTION.match(sentence) is not None or not any(shares))

    def _is_copied(self, sentence: str) -> bool:
        """Whether nearly all its words, and every number, stand next to a word as they do in a statement."""
        words = words_in(sentence)
        if re.search(LINK, sentence) and not _TWO_WORDS.search(sentence):
            return _SPACING.sub("", sentence) in self._formulas  # or a restated given, which shows its writer's names
        if _ON_PROBABILITIES.search(sentence) and not _TWO_WORDS.search(sentence):
            return tuple(words) in self._whole
        if _is_a_chain(sentence) and not self._has_a_chain:
            return False
        if tuple(words) in self._whole:
            return not words[0][-1].isdecimal()
        if len(words) < _FEWEST_COPIED:
            return False
        kept = {at + side for at, pair in enumerate(pairwise(words)) if pair in self.pairs for side in (0, 1)}
        new = [word for at, word in enumerate(words) if at not in kept]
        is_mostly = 4 * sum(pair in self.pairs for pair in pairwise(words)) >= 3 * (len(words) - 1)
        says_more = any(
            word[-1].isdecimal() or word in ("not", "no", "yes", "t") or _NUMBER_WORD.match(word) for word in new
        )
        return is_mostly and not says_more and not (_is_an_assertion(words) and sentence.rstrip()[-1:] != "?")


class PartStatements:
    """The statements of one problem's parts, to tell which of them a text is."""

    def __init__(self, setup: str, statements: Mapping[str, str]) -> None:
        self.stems = {label: stems_in(tidied_text(text)) for label, text in statements.items() if label and text}
        self._rivals = [*self.stems.items(), *(("", stems_in(each)) for each in sentences_in(tidied_text(setup)))]

    def part_of(self, text: str) -> str | None:
        """The part whose statement this is, if it is clearly one's and no sentence of the setup."""
        stems = stems_in(text)
        scores = sorted((likeness(stems, each), label) for label, each in self._rivals) if self.stems else []
        others = [score for score, label in scores[:-1] if label]
        if not scores or scores[-1][0] < ALIKE or (others and scores[-1][0] - others[-1] < _CLEARLY):
            return None
        return scores[-1][1] or None


def _is_a_chain(text: str) -> bool:
    """Whether it has `a = b = c`, which is work even if all its symbols are the statement's."""
    return text.count("=") > 1 and _CHAIN.search(without_mentions(text[:LONGEST_SEARCHED])) is not None


def _is_an_assertion(words: list[str]) -> bool:
    """`They are independent` has the words of the question that it answers."""
    return any(word in ("independent", "dependent", "disjoint", "exclusive") for word in words[-2:])


def _is_a_task(sentence: str) -> bool:
    if _WORKED.search(sentence[:500]):
        return False
    if sentence.rstrip(f' {BREAK}*"”)').endswith(("?", "？")):
        return (
            re.search(r"\d%?\?$", sentence.strip()) is None or _ASKS.match(sentence) is not None or len(sentence) > 25
        )
    return _TASK.match(sentence) is not None and not _RESULT.search(sentence[-80:])


def announces_a_claim(text: str) -> bool:
    """Whether the text ends in words such as `we must show that`, so that the next row is the claim."""
    return _GOAL.search(text[-40:]) is not None and not re.search(rf"{LINK}|\.\s*$", text[-40:])


def heads_the_work(text: str) -> bool:
    """Whether a heading only says that work or its result follows, as `Solution` and `Conclusion` do."""
    sections = (
        r"conclu|result|calculat|comput|given|explanat|summary|interpret|step|formula|theor|method|answer|solution"
    )
    return _HEADING_OF_WORK.fullmatch(text) is not None or re.search(f"(?i){sections}", text[:40]) is not None
