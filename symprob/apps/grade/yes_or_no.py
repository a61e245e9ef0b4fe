"""Reads a yes or a no from a student's sentences, such as `They are dependent` for `A ⊥ B?`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.tidying import BREAK
from symprob.model.claims import Disjoint, Independence, Query

_SENTENCE_END = re.compile(r"[.!?;](?!\d)")
_CLAUSE_END = re.compile(
    r"(?i)[,:(]|\s[-–—]\s|\b(?=(?:because|since|so|therefore|thus|hence|but|and (?:that|this|they|are|is))\b)"
)
_SUPPOSES = re.compile(
    r"(?i)\b(?:if|iff|whether|when|unless|would|were|assum\w*|suppos\w*|in order|cannot tell|can't tell|maybe|perhaps"
    r"|might|not sure|(?<!appear )(?<!seem )(?<!s )(?<!said )to be \w+(?:dent|joint))\b"
)
_IS_GENERAL = re.compile(r"(?i)\b(?:check|test|must|need|defin\w+|rule for)\b|^\W*(?:any )?two events\b")
_CONCLUDES = re.compile(r"(?i)\W*(?:so|therefore|thus|hence|but)\b")
_NEGATION = re.compile(
    r"(?i)\b(?:not|never|neither|no longer|cannot|non|não|pas|nicht|не)\b|n['’]t\b|\bno\b(?= (?:son|es)\b)"
)
_BARE = re.compile(
    r"(?i)\W*(?:(?:so|therefore|thus|hence|the|my|answer|ans|a|is)\b\W*)*(?P<word>yes|no|nope|true|false|да|нет|sí|oui|ja|nein)"
    r"(?:\W*$|\s*[-–(]|\s+(?=(?:they|it|the|these|this|those|because|since|as|i|we|there|both|not)\b))"
)
_YES = ("yes", "true", "да", "sí", "oui", "ja")
_COPULA = (
    r"(?:\b(?:are|is|be|being|seems?|appears?|looks?|them|so|therefore|thus|hence|aren|isn"
    r"|son|são|sont|sind|события|они|являются)\b|['’]re\b|^)"
)
_BETWEEN = (
    r"(?:\W+(?:t|not|non|pas|nicht|не|to|be|an?|also|indeed|therefore|thus|in|fact|\w+ly|pairwise|considered)\b)*\W*"
)


class _Property(NamedTuple):
    """The words that affirm a claim, and those that deny it."""

    affirms: str
    denies: str

    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?i){_COPULA}{_BETWEEN}\b(?:(?P<yes>{self.affirms})|(?P<no>{self.denies}))\b")


_INDEPENDENT = _Property(
    r"ind[eié]?p[ea]n?di?[ae]n?t\w{0,2}|unabhängig|независим\w*", r"d[eé]p[ea]ndi?[ae]nt\w{0,2}|abhängig|зависим\w*"
)
_DISJOINT = _Property(r"disjoint(?:ed)?|mutually exclusive|exclusive", r"(?<!dis)joint|overlapping")
_NAMES_INDEPENDENCE = re.compile(r"(?i)ind[eé]pend|unabh|независ|독립|独立|獨立")
_NAMES_DEPENDENCE = re.compile(r"(?i)\b(?:depend|associated|related)")


class Said(NamedTuple):
    """One place where the claim is affirmed or denied."""

    holds: bool
    row: TextRow


def said_of(claim: Query, statement: str, rows: Sequence[TextRow], is_alone: bool) -> list[Said]:
    """Every yes and no about the claim. A bare one counts only if the claim `is_alone` in being asked there."""
    wording = _INDEPENDENT if isinstance(claim, Independence) else _DISJOINT if isinstance(claim, Disjoint) else None
    yes_means = _yes_means(wording, statement) if is_alone else None
    return [
        Said(holds, row)
        for row in rows
        if row.kind in ("text", "heading")
        for sentence in _SENTENCE_END.split(row.text.replace(BREAK, " ")[:2000])
        for holds in _in_sentence(sentence, wording, yes_means)
    ]


def _yes_means(wording: _Property | None, statement: str) -> bool | None:
    """Whether a bare yes affirms the claim, as it does not after `Are they dependent?`. None if that is unclear."""
    question = re.split(r"(?<=[.!])\s", statement.partition("?")[0])[-1]
    if not question.strip() or wording is None:
        return None if _NEGATION.search(question) else True
    if wording is _DISJOINT:
        return True if re.search(_DISJOINT.affirms, question, re.I) and " or " not in question else None
    affirms, denies = _NAMES_INDEPENDENCE.search(question), _NAMES_DEPENDENCE.search(question)
    is_negated = re.search(r"(?i)\bnot (?:in)?depend", question) is not None
    return None if bool(affirms) == bool(denies) or is_negated else bool(affirms)


def _in_sentence(sentence: str, wording: _Property | None, yes_means: bool | None) -> Iterator[bool]:
    """What each clause asserts. A supposition lasts until a conclusion is drawn."""
    is_supposed = False
    for clause in map(str.strip, _CLAUSE_END.split(sentence)):
        is_supposed = (is_supposed and not _CONCLUDES.match(clause)) or _SUPPOSES.search(clause) is not None
        if yes_means is not None and (bare := _BARE.match(clause)):
            yield (bare["word"].casefold() in _YES) == yes_means
        if wording and not is_supposed and not _IS_GENERAL.search(clause):
            yield from _asserted(clause, wording)


def _asserted(clause: str, wording: _Property) -> Iterator[bool]:
    for found in wording.pattern().finditer(clause):
        is_a_subject = not found.start() and re.match(r"\s+(?:events|variables)\s+\w", clause[found.end() :])
        if not is_a_subject:
            yield bool(found["yes"]) == (len(_NEGATION.findall(clause[: found.end()])) % 2 == 0)
