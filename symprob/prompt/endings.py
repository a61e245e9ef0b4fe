"""Whether Enter runs what has been typed, or starts another line."""

import re

from symprob.errors import SymprobError
from symprob.source import Source
from symprob.syntax.context import opening_keyword
from symprob.syntax.lexer import tokens
from symprob.syntax.lines import lines

_TRIPLE_QUOTE = re.compile('["“”]{3}')


def is_unfinished(text: str) -> bool:
    """An empty line ends anything, so that there is always a way out. A table of data takes two."""
    if len(_TRIPLE_QUOTE.findall(text)) % 2 and not text.endswith("\n\n"):
        return True
    if not text.rpartition("\n")[2].strip():
        return False
    words = list(tokens(Source(text)))
    if sum((word.type == "OPEN") - (word.type == "CLOSE") for word in words) > 0:
        return True
    if text.count("\\begin{") > text.count("\\end{"):
        return True
    try:
        statements = [statement for line in lines(words) for statement in line]
    except SymprobError:
        return False
    return bool(statements) and opening_keyword(statements[-1]) == "CHECK"
