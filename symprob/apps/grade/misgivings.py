"""Words by which a student withdraws their work, or shows that a value is not their own final answer."""

import re
from collections.abc import Sequence

from symprob.apps.grade.phrasing import LONGEST_SEARCHED, sentences_in
from symprob.apps.grade.rows import TextRow

NEGATION = re.compile(
    r"(?i)\b(?:not|never|neither|nor|without|no longer|cannot|non|não|pas|nicht|не"
    r"|(?:do|does|did|is|are|was|ca|could|wo|would)n['’ ]{0,3}t)\b"
)
OPPOSITE = re.compile(rf"{NEGATION.pattern}|\b(?:complement|opposite|other|no|free)\b")

_DISOWNS = re.compile(
    r"(?i)(?:^\W*|[.;] )(?:(?:no|oh|but),? )?wait\b|\b(?:oops|whoops|scratch that|never mind|just kidding|revisit\w*"
    r"|second (?:try|attempt)[:.!]|(?:try|trying) (?:that |this )?again|start(?:ing)? over|redo|correction:|my mistake"
    r"|on second thought|made a mistake|I was wrong|ignore (?:that|this|the above)"
    r"|(?:that|this|above)(?: is|['’]s| was) (?:wrong|incorrect|not right))"
)
_CANNOT = r"(?:can|do|did|could) ?n(?:o|['’])?t|can['’]t|unable to"
_MISGIVINGS = {
    "takes something back": (
        r"\b(?:wrong|incorrect|ignore|edit|correction|changed my mind|redone|going back)\b"
        r"|(?:^\W*|[.;] |but )actually\b|\btoo (?:high|low|big|small|large)\b|\bfirst guess|\bgo with\b"
    ),
    "is unsure": (
        rf"\b(?:{_CANNOT}) (?:really |be )?(?:know|think|see|get|say|tell|calculat|determin|comput|solv|finish|figure)"
        r"|\b(?:not sure|unsure|no (?:idea|clue)|stuck|skipped|ran out of time|not enough informat|maybe|possibly"
        r"|might think|I doubt|to ?do\b(?=\W*$)|can['’]?t be(?! \w*(?:dent|joint|mutual)))|\d%?\)?\?"
    ),
    "offers two readings": r"\b(?:if (?:it|this|the question) (?:means|meant)|(?:other|either) interpretation)\b",
    "cites someone else": (
        r"\b(?:hint|expected output|check value|back of the book|answer key|example from|(?:room|class)mate"
        r"|my friend|(?:official|model|book) (?:solution|answer)|(?:TA|grader|instructor)(?= ?(?:comment|note|:)))\b"
        r"|^expected:"
    ),
    "speaks of a simulation": r"\bI simulated\b|\bsimulation (?:gives|gave|shows)",
    "goes on in words": (
        r"\b(?:half|one minus|complement) (?:of )?(?:that|this|\.?\d)|answer is (?:a|one) (?:half|third|quarter)"
    ),
}
_PATTERNS = {meaning: re.compile(words, re.I) for meaning, words in _MISGIVINGS.items()}
_CHANGES = re.compile(r"(?i)\b(?:changed my mind|should (?:have been|read)|instead|correction|is wrong)\b")
_ANOTHER_TRY = re.compile(
    r"(?i)^\W*or\b|\b(?:alternat\w+|instead|should be|correct answer"
    r"|(?:another|second) (?:way|method|approach)|(?:method|approach|way) (?:2|two))\b"
)
_DRAWS = re.compile(r"\b(?:r(?:binom|unif|norm|pois|geom|hyper)|sample|replicate|random\.\w+)\(")


def without_withdrawn(rows: Sequence[TextRow]) -> Sequence[TextRow]:
    """The rows from the last that disowns the work before it, if more work follows that."""
    last = max((at for at, row in enumerate(rows) if row.kind == "value" or re.search(r"\d", row.text)), default=0)
    return rows[max((at for at, row in enumerate(rows[: last + 1]) if _DISOWNS.search(row.text)), default=0) :]


def misgiving(rows: Sequence[TextRow], statement: str, starts_afresh: bool) -> str:
    """Why a person should read these rows, if their words give a reason. Words of the `statement` give none.

    If the work `starts_afresh`, their first row disowns only what came before them.
    """
    for at, row in enumerate(rows):
        text = row.result.before if row.result else "" if row.kind == "comment" else row.text[:LONGEST_SEARCHED]
        if starts_afresh and not at:
            text = _DISOWNS.sub("", text)
        if _DISOWNS.search(text):
            return f"line {row.line} takes something back"
        for meaning, pattern in _PATTERNS.items():
            if any(found[0].strip(" .;").casefold() not in statement.casefold() for found in pattern.finditer(text)):
                return f"line {row.line} {meaning}"
    return ""


def amendment(rows: Sequence[TextRow], part: str) -> str:
    """Why a person should read rows that stand elsewhere, if one of them changes the answer to this part."""
    label = re.escape(part)
    cited = re.compile(rf"(?i)\bpart \(?{label}\b|(?<![\w)])\({label}\)")
    for row in rows if part else ():
        if any(_CHANGES.search(each) and cited.search(each) for each in sentences_in(row.text[:LONGEST_SEARCHED])):
            return f"line {row.line} takes something back"
    return ""


def starts_another_try(row: TextRow) -> bool:
    """Whether what follows is another way to the answer."""
    return row.kind != "value" and _ANOTHER_TRY.search(row.written[:LONGEST_SEARCHED]) is not None


def draws_at_random(rows: Sequence[TextRow]) -> bool:
    """Whether the rows hold a simulation that was pasted in as text."""
    return any(row.kind == "text" and _DRAWS.search(row.text) for row in rows)
