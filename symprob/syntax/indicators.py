"""`1_A` and `1_{X > 3}`: the indicator of an event, which is read as `count(A)`."""

from itertools import accumulate

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax.tokens import Token, enclosed


def with_indicators(words: list[Token]) -> list[Token]:
    for at in reversed(range(len(words) - 2)):
        one, mark, first = words[at : at + 3]
        if (one.text, mark.type) != ("1", "SUBSCRIPT") or not one.touches(mark) or first.type not in ("NAME", "OPEN"):
            continue
        rest = words[at + 2 :]
        depths = list(accumulate((each.type == "OPEN") - (each.type == "CLOSE") for each in rest))
        if 0 not in depths:
            continue
        own, after = rest[: depths.index(0) + 1], rest[depths.index(0) + 1 :]
        _refuse_what_touches(own, after)
        event = [part for word, depth in zip(own[1:-1], depths[1:], strict=False) for part in _as_and(word, depth)]
        if len(event) > len(own[1:-1]):
            event = enclosed(event)
        call = enclosed(own) if first.type == "NAME" else [first, *event, own[-1]]
        words = [*words[:at], Token("NAME", "count", one.span.to(mark.span)), *call, *after]
    return words


def not_one_event(span: Span) -> NotationError:
    """The error for the indicator of a family."""
    return NotationError("an indicator is of one event", span, "write `1_{A[1]}`, or `count(A)` for how many")


def _as_and(word: Token, depth: int) -> list[Token]:
    """A comma between events means `and`, where `count` would add them."""
    if word.type != "COMMA" or depth > 1:
        return [word]
    return [Token("CLOSE", ")", word.span), Token("NAME", "and", word.span), Token("OPEN", "(", word.span)]


def _refuse_what_touches(own: list[Token], after: list[Token]) -> None:
    """`1_A(X)`, `1_A[1]` and `1_A^c` are no products or powers."""
    if not after or not own[-1].touches(after[0]):
        return
    texts = [each.text for each in after[:3]]
    is_its_own = len(own) == 1 and (texts[0] in ("[", "'") or texts[:2] == ["^", "c"])
    if is_its_own or texts[::2] == ["(", ")"]:
        hint = "put the whole event in braces, as in `1_{X in {1, 2}}` or `1_{A[1]}`; for a product, write `*`"
        raise NotationError("this may belong to the indicator's event, or be a factor", after[0].span, hint)
