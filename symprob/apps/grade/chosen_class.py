"""Marks the one value that wins, where it is chosen in words, as in `so it is classified as spam`, or put forward."""

import re
from collections.abc import Sequence

from symprob.apps.grade.candidate import Strength
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.marks import Mark
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.phrasing import LONGEST_SEARCHED, SO, sentences_in
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.table_marks import unless_faulty
from symprob.apps.grade.vocabulary import stems_in, words_in
from symprob.model.variables import label
from symprob.results import Choice

_CHOOSES = re.compile(
    r"(?i)\b(?:classif|predict|most (?:likely|probable)|choose|decide|answer)"
    rf"|(?:^\W*|\b(?:{SO}),? )(?:(?:the|its) (?:class|label) (?:is|will be)|it belongs to)"
)
_WINS = re.compile(
    r"(?i)(\w+)\W{1,3}(?:is|has) (?:an? |the )?(?:much )?"
    r"(?:(?:higher|highest|larger|largest|greater|greatest)(?= prob| post| chance| score|\W*$| than)|more likely)"
)
_ALONE = re.compile(rf"(?i)\W*(?:(?:{SO})\W+)?(?:(?P<name>[\w ]{{1,30}}?) ?[:=] ?)?(?P<value>\w+)[^\w:?]*")
_HEDGES = re.compile(r"(?i)\b(?:not|if|or|less|least|maybe|but)\b|n't|\?")
_ASKS_YES_OR_NO = re.compile(r"(?i)\W*(?:will|would|should|is|are|does|do|can)\b.*\?")


def class_mark(work: QuestionWork) -> Mark | None:
    """The mark, or None if no one value is chosen. It is wrong only if the part ends by naming another."""
    key, variables = work.question.key, work.problem.model.variables
    if not isinstance(key, Choice) or len(key.variables) != 1 or key.variables[0] not in variables or not work.is_alone:
        return None
    values = [label(each) for each in variables[key.variables[0]].support.positions]
    offered = (each for each in work.own if each.strength >= Strength.OFFERED or each.is_led_to)
    chosen = {each.text: each.passage for each in offered if each.text in values or each.text.isdecimal()}
    rows = [row for row in work.part.rows if is_work(row)]
    for row in [row for row in rows if _CHOOSES.search(row.text) or _WINS.search(row.text[:LONGEST_SEARCHED])][-1:]:
        chosen |= dict.fromkeys(_chosen_in(row, values), Passage(row))
    alone = [_alone_in(work, row, key.variables[0], values) for row in rows]
    if alone and alone[-1]:
        chosen |= dict.fromkeys(filter(None, alone), Passage(rows[-1]))
    if len(chosen) != 1:
        return None
    ((value, passage),) = chosen.items()
    text = passage.row.text
    is_plain = not _HEDGES.search(text) and (
        "than" not in words_in(text) or _WINS.search(text[:LONGEST_SEARCHED]) is not None
    )
    if is_plain and key.best == ((value,),):
        mark = unless_faulty(work, work.mark("correct"))
    elif is_plain and (value,) not in key.best and _is_the_last_word(work, rows[-1], passage, value):
        mark = work.mark("wrong")
    else:
        mark = work.mark("review", "a value is chosen in words")
    return work.read_from(mark, passage, value)


def _chosen_in(row: TextRow, values: Sequence[str]) -> list[str]:
    """The values after a word such as `predict`, or else before words such as `is more likely`."""
    text = row.text[:LONGEST_SEARCHED]
    starts = [found.start() for found in _CHOOSES.finditer(text)]
    after = words_in(text[starts[-1] :]) if starts else []
    winners = [] if re.search("(?i)prior|likelihood", text) else [each.casefold() for each in _WINS.findall(text)]
    for words in (after, winners):
        if found := [each for each in values if each.isalpha() and each.casefold() in words]:
            return found
    return []


def _alone_in(work: QuestionWork, row: TextRow, variable: str, values: Sequence[str]) -> str:
    """The value that is all of the row, perhaps after its variable. A yes may answer a question about the opposite."""
    found = _ALONE.fullmatch(row.text[:LONGEST_SEARCHED])
    if found is None or (found["name"] and stems_in(found["name"]).isdisjoint(stems_in(f"{variable} class label"))):
        return ""
    asked = sentences_in(work.question.heading.statement or work.problem.setup)[-1]
    is_reversible = found["value"].casefold() in ("yes", "no") and not found["name"] and _ASKS_YES_OR_NO.match(asked)
    named = (each for each in values if each.isalpha() and each.casefold() == found["value"].casefold())
    return "" if is_reversible else next(named, "")


def _is_the_last_word(work: QuestionWork, last: TextRow, passage: Passage, value: str) -> bool:
    """Whether the part surely ends with the value, which no earlier part's error may have led to."""
    is_last = passage.row is last and value.isalpha() and words_in(last.text)[-1:] == [value.casefold()]
    is_all = not any(map(is_work, (*work.stretch.later, *work.stretch.again))) and not work.misgiving()
    is_a_heading = last.text.rstrip().endswith(":")
    return is_last and is_all and work.is_placed and work.whole.is_right_so_far and not is_a_heading
