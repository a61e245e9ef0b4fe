"""The question that networks are asked, `P(A = x | B = y, …)`, read by one pattern.

On a small network the lexer and the parser would take longer than the answer.
"""

import re

from symprob.syntax.postlexer import KEYWORDS

_QUOTED = r'"[ !#-\[\]-~]++"'  # printable ASCII, with no escapes
_NAME = r"[A-Za-z][A-Za-z0-9_]*+(?<!_)"
_PAIR = rf" *+({_QUOTED}|{_NAME}) *+= *+({_QUOTED}|{_NAME}|[0-9]++) *+"
_QUESTION = re.compile(rf"P\({_PAIR}(?:\|{_PAIR}(?:,{_PAIR})*)?\)\s*+", re.ASCII)
_PAIRS = re.compile(_PAIR)
_SERIES = ("sum_", "prod_", "argmax_")


def plain_pairs(text: str) -> list[tuple[str, str]]:
    """Each name and value as written, the one asked about first. Empty unless the whole text is such a question."""
    if not _QUESTION.fullmatch(text):
        return []
    pairs = _PAIRS.findall(text, len("P("))
    bare = [word.lower() for pair in pairs for word in pair if word[0] != '"']
    return [] if any(word in KEYWORDS or word.startswith(_SERIES) for word in bare) else pairs
