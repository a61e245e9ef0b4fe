"""A token out of place: what was expected there, and the likeliest cause."""

from collections.abc import Collection
from itertools import pairwise

from symprob.errors import NotationError, closest
from symprob.source import Span
from symprob.syntax.context import KEYWORDS
from symprob.syntax.words import Token

_EXPECTED = {
    "NUMBER": "a number, a name or a bracket",
    "NAME": "a name",
    "STRING": "a file's name in quotes",
    "THEN": "`then`",
    "ELSE": "`else`",
    "CLOSE": "a closing bracket",
    "COLON": "`:`",
    "DRAWN": "`~` and a distribution",
    "FROM": "`from`",
    "IN": "`in`",
    "LINK": "`=`",
}
_FORMS = {
    "FOR": "a loop is written `for i in 1..3: …`, on one line",
    "LET": "a definition is written `let S = D1 + D2`",
    "VAR": "a variable is declared as `var Weather in {sun, rain}`",
    "LOAD": 'write `load "file.prob"`',
    "DATA": 'write `data "people.csv"`',
    "LEARN": 'write `learn from "people.csv"`',
    "NAIVE_BAYES": 'write `naive_bayes Play from "tennis.csv"`',
}
_WHEN_FOUND = {
    "PRIME": "quote a name with double quotes",
    "SEMICOLON": "close the bracket first; inside brackets, a comma means `and`",
    "COLON": "a fact is written with `=`, as in `P(A) = 0.3`",
    "PERP": "independence is a statement of its own: `A ⊥ B | C`, or `independent A, B, C`",
    "ARROW": "edges are a statement of their own: `A -> B`",
    "QUESTION": "one `?` ends an expression, an equation or an independence",
    "DRAWN": "a draw is a statement of its own: `X ~ uniform(1..6)`",
}


def unexpected(tokens: list[Token], at: int, expected: Collection[str]) -> NotationError:
    wanted = _wanted(expected)
    hint = _likely_cause(tokens, at)
    if at == len(tokens):
        source, _, end = tokens[-1].span
        return NotationError(f"expected {wanted} after `{tokens[-1].span.text}`", Span(source, end, end + 1), hint)
    return NotationError(f"expected {wanted}, but found `{tokens[at].span.text[:40]}`", tokens[at].span, hint)


def _wanted(expected: Collection[str]) -> str:
    if "NUMBER" in expected and "PLUS" not in expected:
        return _EXPECTED["NUMBER"]
    if "$END" in expected or "PLUS" in expected:
        return "an operator, or the end of the expression"
    return next((words for kind, words in _EXPECTED.items() if kind in expected), "something else")


def _likely_cause(tokens: list[Token], at: int) -> str:
    found = tokens[at].type if at < len(tokens) else ""
    before = tokens[at - 1] if at else Token("", "", tokens[0].span)
    bars = sum(token.type == "BAR" for token in tokens[: at + 1])
    if before.type in ("SIGN", "PLUS", "MINUS") and found in ("BAR", "CLOSE", "COMMA", "COLON"):
        return 'if the sign is part of a name, put the name in quotes: `"T+"`'
    if before.span.text == "~" and before.type == "NOT":
        return "here `~` means `not`; for a space in LaTeX, write `\\,`"
    if tokens[0].type in _FORMS:
        return _FORMS[tokens[0].type]
    if found == "BAR":
        return "one bar is enough: `P(A | B, C)`" if bars > 1 else "an absolute value is written `abs(x)`"
    if before.type == found == "LINK":
        return "the comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`"
    if before.type == found == "DIVIDE":
        return "a comment starts with `#`"
    if not found and bars and not any(token.type in ("OPEN", "PERP", "DRAWN") for token in tokens):
        return "a conditional probability is written `P(A | B)`"
    if not found and before.type in ("PLUS", "MINUS", "TIMES", "DOT", "DIVIDE"):
        return "a statement goes on into the next line only inside brackets"
    return _WHEN_FOUND.get(found) or misspelt_keyword(tokens)


def keywords_like(word: str) -> list[str]:
    """Keywords are short, so without their first letter too much looks like one: `Rain` is no slip for `in`."""
    return closest(word, (each for each in KEYWORDS if each[0] == word[0].lower())) if len(word) > 2 else []


def misspelt_keyword(tokens: list[Token]) -> str:
    """Two words side by side at the start of a statement are most likely a keyword and its subject."""
    for first, second in pairwise(tokens[:2]):
        near = keywords_like(first.text) if first.type == "NAME" else []
        if near and near[0] != first.text.lower() and second.type in ("NAME", "CALLED", "STRING"):
            return f"did you mean `{near[0]}`?"
    return ""
