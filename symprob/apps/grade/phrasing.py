"""Where a sentence ends, and the words that draw a conclusion or cite something."""

import re

from symprob.apps.grade.tidying import BREAK

LONGEST_SEARCHED = 2_000  # characters of a text that are searched for cues, so that a long line costs no more
STOPS = ".!?。？"
THEREFORE = ("so", "thus", "hence", "therefore")
SO = "|".join(THEREFORE)  # for a pattern
CONCLUDES = re.compile(rf"(?i)\b(?:{SO}|then|total|altogether|overall)\b")

_CITES = re.compile(r"(?i)\b(?:parts?|in|from|by|of|and|see|to|as|for|using)\s$")
_SENTENCE_END = re.compile(
    rf"(?<=[{STOPS}])(?:(?<!\b[A-Za-z]\.)|(?<= [A-Z]\.)(?=\s+[A-Z][a-z]))[\s{BREAK}]*\s(?=\S)"
    rf"|(?<=[?。？])(?=[{BREAK}\w])|(?<=[a-z]{{2}}\.)(?=[A-Z][a-z])"
)


def sentences_in(text: str) -> list[str]:
    """Each with its stop. The point of a decimal, an initial or a label such as `a.` ends none."""
    return _SENTENCE_END.split(text)


def ends_a_clause(sign: str) -> bool:
    """Whether a sign that stands by itself among words is a stop or a semicolon."""
    return len(sign) == 1 and sign in f"{STOPS};"


def cites(before: str) -> bool:
    """Whether a label after these words is only spoken of, as in `from part (a)`."""
    return _CITES.search(before[-12:]) is not None
