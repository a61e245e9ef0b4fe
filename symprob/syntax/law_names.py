"""The names of distributions that are more than one token: `χ^2(5)`, `\\chi^2_5` and `negative binomial(3, p)`."""

import re

from symprob.syntax.tokens import Token, enclosed

_SQUARES = (["^", "2"], ["^", "{", "2", "}"], ["²"])
_CHI = re.compile(r"(?:χ|[Cc]hi)(?:_?(\d+)|_(\w+))?")


def with_law_name_joined(words: list[Token]) -> list[Token]:
    """The tokens after `~`, with the distribution's name as one of them."""
    if len(words) < 2 or words[0].type != "NAME" or words[1].type == "OPEN":
        return words
    if chi := _CHI.fullmatch(words[0].text):
        first = 3 if words[1].type == "SUBSCRIPT" else 1  # after `\chi`, a subscript is not in the name
        for square in _SQUARES:
            if [word.text for word in words[first : first + len(square)]] == square:
                return _chi_square(words, first + len(square) - 1, words[2].text if first > 1 else chi[1] or chi[2])
    last = 1 + (words[1].type == "MINUS")
    if [word.type for word in words[last : last + 2]] != ["NAME", "OPEN"]:
        return words
    name = f"{words[0].text}_{words[last].text}"
    return [Token("NAME", name, words[0].span.to(words[last].span)), *words[last + 1 :]]


def _chi_square(words: list[Token], last: int, subscript: str | None) -> list[Token]:
    """`last` is where the square ends. The degrees of freedom are in brackets, or a subscript on either side of it."""
    name, rest = Token("NAME", "chisquare", words[0].span.to(words[last].span)), words[last + 1 :]
    if subscript:
        return [name, *enclosed([Token("NUMBER" if subscript.isdecimal() else "NAME", subscript, name.span)]), *rest]
    if len(rest) > 1 and rest[0].type == "SUBSCRIPT":
        return [name, *([rest[1]] if rest[1].type == "OPEN" else enclosed([rest[1]])), *rest[2:]]
    return [name, *rest]
