"""One row cut into mathematics and the words around it."""

import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from symprob.apps.grade.rows import UNKNOWN_VALUE
from symprob.apps.grade.tidying import BREAK
from symprob.model.functions import FUNCTIONS
from symprob.source import Source
from symprob.syntax.lexer import tokens
from symprob.syntax.tokens import Token

_FragmentKind: TypeAlias = Literal["atom", "link", "operator", "word", "stop", "break", "aside"]
MATHS = ("atom", "link", "operator")

_OPERATORS = frozenset(["PLUS", "MINUS", "TIMES", "DOT", "DIVIDE", "POWER", "MOD", "SUBSCRIPT"])
_TAKES_A_NAME = frozenset(["SERIES", "ARGMAX", "INTEGRAL", "FRAC", "BINOM", "SQRT", "LINK"])
_OF_ONE_NUMBER = [name for each in FUNCTIONS.values() if each.arity == 1 for name in each.spellings]
_FUNCTIONS = frozenset(["P", "Pr", "Prob", "E", "Var", "SD", "Cov", "map", "mle", "MAP", "MLE", *_OF_ONE_NUMBER])
_ARITHMETIC = frozenset(
    ["times", "plus", "minus", "over", "divided", "squared", "cubed", "root", "factorial", "mod", "log", "ln", "choose"]
)
_SILENT = frozenset(
    [r"\qed", r"\qedhere", r"\square", r"\blacksquare", r"\Box", r"\checkmark", r"\hfill", r"\noindent"]
)
_SET_SIGNS = ("∪", "∩", r"\cup", r"\cap")
_DEEPEST = 20


@dataclass(frozen=True)
class Fragment:
    """A token outside all brackets, or a whole bracket. `gap` is the space before it, and `end` its end in the row."""

    kind: _FragmentKind
    type: str
    text: str
    gap: str
    end: int
    inside: tuple["Fragment", ...] = ()


def fragments(text: str, numbers: Collection[str], is_a_table: bool) -> list[Fragment]:
    """The row cut into mathematics and the words around it. `numbers` are the names that stand for numbers."""
    found = {token.span.start: token for token in reversed(list(tokens(Source(text))))}
    return _Cutter(list(reversed(found.values())), numbers, is_a_table).between(0, len(found), 0)


class _Cutter:
    def __init__(self, its_tokens: list[Token], numbers: Collection[str], is_a_table: bool) -> None:
        self.tokens, self.numbers, self.is_a_table = its_tokens, numbers, is_a_table
        self.closers = dict(self._pairs())

    def _pairs(self) -> Iterator[tuple[int, int]]:
        opened = []
        for at, token in enumerate(self.tokens):
            if token.type == "OPEN":
                opened.append(at)
            elif token.type == "CLOSE" and opened:
                yield opened.pop(), at

    def between(self, at: int, end: int, depth: int) -> list[Fragment]:
        found: list[Fragment] = []
        while at < end:
            token, before = self.tokens[at], found[-1] if found else None
            if at in self.closers:
                bracket = self._bracket(at, before, depth)
                found += bracket.inside if bracket.kind == "aside" and token.span.text == "{" else [bracket]
            elif token.type != "AMPERSAND":
                found.append(
                    Fragment(self._kind(at, before), token.type, token.span.text, self._gap(at), token.span.end)
                )
            at = self.closers.get(at, at) + 1
        return found

    def _type(self, at: int) -> str:
        return self.tokens[at].type if at < len(self.tokens) else ""

    def _gap(self, at: int) -> str:
        """Markup that the lexer dropped still keeps two words apart."""
        span = self.tokens[at].span
        gap = span.source.text[self.tokens[at - 1].span.end if at else 0 : span.start].expandtabs()
        if not gap.strip():
            return " " * len(gap)
        return "" if self._type(at) in ("OPEN", "CLOSE", "PRIME", "POWER", "SUBSCRIPT") else " "

    def _bracket(self, at: int, before: Fragment | None, depth: int) -> Fragment:
        end, gap = self.closers[at], self._gap(at)
        text = "".join(self._gap(each) + self.tokens[each].span.text for each in range(at, end + 1))
        text = text.replace(BREAK, " ").lstrip()
        is_needed = before is not None and before.kind in MATHS and (before.kind != "atom" or not gap)
        is_needed |= (
            before is not None and before.kind == "atom" and before.type in ("NAME", "AND", "OR", *_TAKES_A_NAME)
        )
        if is_needed or depth > _DEEPEST:
            return Fragment("atom", "GROUP", text, gap, self.tokens[end].span.end)
        inside = self.between(at + 1, end, depth + 1)
        is_aside = any(piece.kind in ("word", "aside", "link") for piece in inside)
        return Fragment("aside" if is_aside else "atom", "GROUP", text, gap, self.tokens[end].span.end, tuple(inside))

    def _kind(self, at: int, before: Fragment | None) -> _FragmentKind:
        token, after = self.tokens[at], before.kind if before else None
        match token.type:
            case "LINK" if token.text != "not in":
                return "link"
            case "NAME":
                return "atom" if self._is_maths(at, before) else "word"
            case "MINUS" if self._is_a_sign(at) or (before and before.text == "1" and self._is_a_chance(at + 1)):
                return "operator"
            case "MINUS" if after in ("word", "stop") or (after != "link" and self._is_a_word(at + 1)):
                return "stop"  # a dash
            case operator if operator in _OPERATORS:
                return "word" if after == "word" and self._is_a_word(at + 1) else "operator"
            case "AND" if token.span.text == "&&":
                return "break"
            case "UNKNOWN" if token.text == BREAK:
                return "break"
            case "BANG" if before and "." in before.text:
                return "stop"
            case "UNKNOWN" if token.text == UNKNOWN_VALUE:
                return "atom"
            case "NUMBER" | "VULGAR" | "FRAC" | "BINOM" | "SQRT" | "SERIES" | "ARGMAX" | "INTEGRAL":
                return "atom"
        if self._is_punctuation(at, before):
            return "stop"
        is_attached = after in MATHS and token.text not in _SILENT
        return "atom" if is_attached and (token.type != "STRING" or after != "atom") else "word"

    def _is_punctuation(self, at: int, before: Fragment | None) -> bool:
        token = self.tokens[at]
        if before and before.type == self._type(at + 1) == "NUMBER" and not self._gap(at) + self._gap(at + 1):
            return False  # as in 0,5 and 18:67
        if (
            token.type in ("DOTS", "ELLIPSIS")
            and before
            and before.kind == "operator"
            and self._type(at + 1) in _OPERATORS
        ):
            return False  # they stand for terms
        if token.type == "BAR" and before and before.type == "NUMBER" and "." in before.text and self._gap(at):
            is_named = self._type(at + 2) == "LINK" and len(self.tokens[at + 1].text) > 1  # as in `0.5 | SD = 2`
            return self.is_a_table or is_named
        if token.type == "UNKNOWN":
            return token.text in '.。∎—"“”…' or (unicodedata.category(token.text) == "So" and token.text != "\ufffd")
        return token.type in ("COMMA", "COLON", "SEMICOLON", "QUESTION", "ARROW", "DOTS", "ELLIPSIS") or (
            token.type == "BAR" and self.is_a_table
        )

    def _is_a_sign(self, at: int) -> bool:
        """Whether a minus stands apart from what is before it, and against its number."""
        is_against = self._type(at + 1) in ("NUMBER", "FRAC", "VULGAR") and not self._gap(at + 1)
        return self.tokens[at].span.text in "-−" and is_against and bool(self._gap(at))

    def _is_a_chance(self, at: int) -> bool:
        """Whether words for a probability start here, as in `1 - the chance of none`."""
        return any(each.text.casefold().startswith(("prob", "chance")) for each in self.tokens[at : at + 2])

    def _is_called(self, at: int) -> bool:
        return self._type(at + 1) == "OPEN" and (self.tokens[at].text in _FUNCTIONS or not self._gap(at + 1))

    def _is_a_word(self, at: int) -> bool:
        if self._type(at) != "NAME" or self._is_called(at):
            return False
        text = self.tokens[at].text
        is_known = text in self.numbers or text in _FUNCTIONS
        return not is_known and (len(text) > 1 or self._type(at + 1) == "NAME")

    def _is_maths(self, at: int, before: Fragment | None) -> bool:
        text, following = self.tokens[at].text, self._type(at + 1)
        if self._type(at + 2) == "LINK" and self.tokens[at + 1].text == BREAK:
            following = "LINK"
        if self._is_called(at) or text in self.numbers or following == "LINK":
            return True
        if len(text) == 1 and any(each.span.text in _SET_SIGNS for each in self.tokens[max(at - 1, 0) : at + 2]):
            return True
        if before is None or before.kind not in MATHS:
            return text in ("log", "ln") or (following in _OPERATORS - {"MINUS"} and not self._is_a_word(at + 2))
        if before.kind != "atom" or before.type in _TAKES_A_NAME or text in _ARITHMETIC:
            return True
        is_a_letter = len(text) == 1 and text < "\u0400" and not text.isupper() and not self._is_a_word(at + 1)
        is_glued = text.isascii() and not self._gap(at)
        return is_a_letter or is_glued or (following in _OPERATORS - {"MINUS"} and not self._is_a_word(at + 2))
