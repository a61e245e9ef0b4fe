"""Holds the words that a value is given with against the question, where its names could not be matched."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from symprob.apps.grade.assignment import GradedQuestion
from symprob.apps.grade.candidate import Candidate, Strength, moments_in
from symprob.apps.grade.event_phrases import lone_mention, probability_mentions
from symprob.apps.grade.labels import SPELT
from symprob.apps.grade.phrasing import LONGEST_SEARCHED, SO
from symprob.apps.grade.vocabulary import numbers_in_text, share_of, stems_in
from symprob.maths.numbers import is_rational
from symprob.model.terms import TRUE, Const, Prob
from symprob.resolve.continuity import is_whole
from symprob.teaching.check.thresholds import as_threshold

_COUNTS = ("zero", *SPELT)
_NUMBER = re.compile(rf"(?i)(?<![\w.])(?:\d{{1,9}}(?:\.\d{{1,9}})?|{'|'.join(_COUNTS)})\b")
_MORE, _LESS = "more|greater|larger|bigger|higher|longer|taller|older", "less|fewer|smaller|lower|shorter|younger"
_OR_EQUAL = "or equals?(?: to)?"
# The words before a number and those after it. The first that fit count.
_LINKS = [
    (link, re.compile(rf"(?i)(?:{before})\s*$"), re.compile(rf"(?i) (?:\w+ )?or (?:{after})\b(?! than)"))
    for link, before, after in (
        (">=", rf"at ?least|not? (?:{_LESS}) than|(?:{_MORE}) (?:than )?{_OR_EQUAL}|> ?=|[≥⩾]|\\geq?", _MORE),
        ("<=", rf"at ?most|not? (?:{_MORE}) than|(?:{_LESS}) (?:than )?{_OR_EQUAL}|< ?=|[≤⩽]|\\leq?", _LESS),
        (">", rf"(?:{_MORE}) than|\babove|\bexceeds?|>", "(?!)"),
        ("<", rf"(?:{_LESS}) than|\bbelow|<", "(?!)"),
        ("=", r"exactly|equals?(?: to)?|\w ?=|\bis", "(?!)"),
    )
]
_CLAUSE_END = re.compile(rf"(?i)[,;]|\b(?:{SO}|then|because|since|while|whereas|but|which)\b|\band (?=the|\d)|\band$")
_THEREFORE = re.compile(rf"(?i)\b(?:{SO})\b")
_CONDITION = re.compile(r"(?i)[|∣]|\\mid|\b(?:given|if|when)\b")
_OPERATES = re.compile(r"(?i)\b(?:not|n ' t|complement|opposite|subtract\w*|minus|plus|add\w*|between|z)\b|\^|\\frac|/")


class _Range(NamedTuple):
    """The values that a comparison with one number allows. None is no end."""

    low: Fraction | None
    high: Fraction | None

    @classmethod
    def of(cls, link: str, number: Fraction, is_whole: bool) -> "_Range":
        if is_whole and link in ("<", ">"):
            number = Fraction(math.floor(number) + 1 if link == ">" else math.ceil(number) - 1)
        return cls(None if link[0] == "<" else number, None if link[0] == ">" else number)


def caption_of(found: Candidate) -> str:
    """The event in the `P( )` that heads its chain, or else the clause that it stands in."""
    if any(probability_mentions(found.name)):
        return mention.inside if (mention := lone_mention(found.name)) else ""
    if result := found.passage.row.result:
        return f"{result.before} {result.after}".strip() or result.name.replace("_", " ")
    context = found.passage.context
    return f"{_CLAUSE_END.split(context.before)[-1]} {found.name} ; {_CLAUSE_END.split(context.after)[0]}"


def is_concluded(found: Candidate) -> bool:
    """Whether it is called the answer, or follows a word such as `therefore`."""
    return found.strength is Strength.STATED or _THEREFORE.search(found.passage.context.before) is not None


def is_called_the_answer(found: Candidate, question: GradedQuestion) -> bool:
    """Whether it is given as the answer, as a conclusion, as a bare probability, or in the question's words or form."""
    query = question.query
    if is_concluded(found) or has_the_range_asked(found, question):
        return True
    if isinstance(query, Prob) and query.given != TRUE and found.outline is not None:
        return found.outline == "|"
    words, asked = stems_in(caption_of(found)), stems_in(question.wording)
    is_bare = not any(len(each) > 2 for each in words) and (found.is_led_to or found.outline is not None)
    is_its_moment = bool(found.moment) and found.moment in moments_in(question.wording)
    return (
        is_bare or is_its_moment or (len(words) > (found.outline is None) and share_of(words, asked) > Fraction(2, 3))
    )


def has_the_range_asked(found: Candidate, question: GradedQuestion) -> bool | None:
    """Whether words such as `at most 8` or `P(sum < 5)` give the event asked. None if they do not tell."""
    model, query = question.setting.model, question.query
    asked = as_threshold(model, query.event) if isinstance(query, Prob) else None
    if not asked or asked.link == "!=" or not isinstance(asked.bound, Const) or not is_rational(asked.bound.value):
        return None
    caption = _CONDITION.split(caption_of(found)[:LONGEST_SEARCHED])[0]
    counts, bound = is_whole(model, asked.subject), Fraction(asked.bound.value)
    said = list(_ranges_in(caption, counts)) if found.outline is not None or not re.search("[^<>]=", caption) else []
    if len(numbers := _NUMBER.findall(caption)) == 1 and not said and found.outline is not None and counts:
        said = [_Range.of("=", _number(numbers[0]), counts)]  # as in `P(3 heads)`
    is_one_range = len(said) == 1 and (len(numbers) == 1 or found.outline is None)
    if not is_one_range or found.quantities or _OPERATES.search(caption):
        return None
    if said[0] == _Range.of(asked.link, bound, counts):
        return True
    told = f"{question.heading.setup} {question.heading.statement}"
    is_on_its_scale = counts or set(numbers_in_text(caption)) <= set(numbers_in_text(told))
    wording = list(_ranges_in(question.wording, counts))
    is_worded_so = _Range.of(asked.link, bound, counts) in wording or not _NUMBER.search(question.wording)
    is_worded_so |= asked.link == "=" and bound in map(_number, _NUMBER.findall(question.wording))
    return False if is_on_its_scale and is_worded_so and said[0] not in wording else None


def is_said_of_another_range(forms: Sequence[Candidate], question: GradedQuestion) -> bool:
    """Whether some form of one value is given for other values of the variable, and none for those asked."""
    fits = {has_the_range_asked(each, question) for each in forms}
    return False in fits and True not in fits and not any(each.quantities for each in forms)


def _ranges_in(text: str, is_whole: bool) -> Iterator[_Range]:
    for number in _NUMBER.finditer(text):
        before = text[max(number.start() - 40, 0) : number.start()]
        links = (link for link, lead, trail in _LINKS if lead.search(before) or trail.match(text, number.end()))
        if link := next(links, ""):
            yield _Range.of(link, _number(number[0]), is_whole)


def _number(text: str) -> Fraction:
    return Fraction(_COUNTS.index(text.casefold()) if text.isalpha() else text)
