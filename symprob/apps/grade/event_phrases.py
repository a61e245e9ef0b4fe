"""What a student writes inside `P( )`: phrases of their own, joined by and, or, not and the bar."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

_START = re.compile(r"(?<![\w\\])(?:(?:[Pp][Rr]?(?:ob(?:ability)?)?|ℙ|Р)\s?)(\(|\[|\\?\{)")
_WRAPPED = re.compile(r"\\(?:text\w*|math\w+|mbox|operatorname)\s*\{([^{}]*)\}")
_SPACING = re.compile(r"\\[ ,;:!]|[\"“”\ue000]")
_BAR = re.compile(r"\\?[|∣│]|\\(?:mid|vert|given)(?![A-Za-z])|(?i:\bgiven(?: that)?\b)")
_OR = re.compile(
    r"[∪∨⋃]|\\(?:cup|lor|vee|bigcup)(?![A-Za-z])|(?i:\b(?:or|union)\b)|(?<=[\w'’]) [Uu] (?=\w)"
    r"|(?:(?<=[AB])|(?<=[AB]['’]))[Uu](?=[BC](?:\b|[Uu]C\b))(?<![^\WU][AB].)"  # `AUB`, but neither `SUV` nor `TAUB`
)
_AND = re.compile(
    r"\\?&&?|[,∩∧⋂*]|\\(?:cap|land|wedge|bigcap)(?![A-Za-z])|(?i:\b(?:and|but|intersect(?:ion)?)\b)"
    r"|(?<=[\w'’]) [n^] (?=\w)|(?<=[A-H'’])n(?=[A-Z](?:\b|n[A-Z]\b))"
)
_WITHOUT = re.compile(r"∖|\\(?:setminus|backslash)(?![A-Za-z])")
_NOT_BEFORE = re.compile(
    r"(?:[~∼¬!]|-(?=\s?[^\W\d])|\\(?:neg|lnot|sim|bar|overline|not)(?![A-Za-z])|(?i:not?|non)[\s_-]+)\s*"
)
_NOT_AFTER = re.compile(r"\s*(?:['’′ᶜ]|\^\s*(?:[cC]|\\complement|\\prime|\{\s*(?:[cC']|\\complement|\\prime)\s*\}))$")
_TRUTH = re.compile(r"(?P<event>[^=<>!]+?) ?= ?(?:T|[Tt]rue|(?P<false>F|[Ff]alse))|\+ ?(?P<signed>[^\W\d]\w*)")
_SIGN_AFTER = re.compile(r"([^\W\d]\w*)\^?\{?(?:\+|([-−]))\}?")  # a test's result, as in `T+`
_OPENERS, _CLOSERS = "([{", ")]}"
_LONGEST = 400
_DEEPEST = 12


@dataclass(frozen=True)
class Joined:
    """`operator` is `|`, `or`, `and` or `not`."""

    operator: str
    operands: tuple["EventPhrase", ...]


EventPhrase: TypeAlias = str | Joined


@dataclass(frozen=True)
class Mention:
    """One `P( )` in a text, from `start` up to `end`. `inside` is as it was written."""

    start: int
    end: int
    inside: str
    event: EventPhrase


def probability_mentions(text: str) -> Iterator[Mention]:
    """Each probability in the text, whichever letters and brackets it is written with."""
    at = 0
    while found := _START.search(text, at):
        at, depth = found.end(), 1
        for end in range(at, min(len(text), at + _LONGEST)):
            if not (depth := depth + (text[end] in _OPENERS) - (text[end] in _CLOSERS)):
                inside = text[at:end].removesuffix("\\")
                plain = _SPACING.sub(" ", _WRAPPED.sub(r" \1 ", inside))
                yield Mention(found.start(), end + 1, inside, _parsed(plain))
                at = end + 1
                break


def lone_mention(text: str) -> Mention | None:
    """The probability that is all of the text, if one is."""
    first = next(probability_mentions(text), None)
    return first if first and (first.start, first.end) == (0, len(text)) else None


def has_a_slash(text: str) -> bool:
    """Whether a probability in it has `/` or `∖`, either of which may be typed for "given" or for "without"."""
    return any("/" in each.inside or "∖" in each.inside for each in probability_mentions(text))


def without_mentions(text: str) -> str:
    """The text around its probabilities."""
    found = list(probability_mentions(text))
    starts, ends = [0, *(each.end for each in found)], [*(each.start for each in found), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def phrases_of(event: EventPhrase) -> list[str]:
    return [event] if isinstance(event, str) else [each for part in event.operands for each in phrases_of(part)]


def in_our_language(event: EventPhrase, meaning: Callable[[str], str]) -> str:
    """The event with each phrase replaced by its meaning."""
    if isinstance(event, str):
        return f"({meaning(event)})"
    parts = [in_our_language(each, meaning) for each in event.operands]
    if event.operator == "|":
        return " | ".join(parts)
    return f"(not {parts[0]})" if event.operator == "not" else f"({f' {event.operator} '.join(parts)})"


def outline_of(event: EventPhrase) -> str:
    """`|` for a conditional probability, `or` or `and` for a compound event, and nothing for a simple one."""
    if isinstance(event, str):
        return ""
    if event.operator == "and" and len(set(event.operands)) < len(event.operands):
        return ""  # one sequence of outcomes, as `H, T, H` is
    return outline_of(event.operands[0]) if event.operator == "not" else event.operator


def _parsed(text: str, depth: int = 0) -> EventPhrase:
    text = " ".join(text.split())
    if depth > _DEEPEST:
        return text
    for operator, sign in (("|", _BAR), ("or", _OR), ("and", _AND)):
        if len(parts := _split(text, sign)) > 1:
            return Joined(operator, tuple(_parsed(part, depth + 1) for part in parts))
    if len(parts := _split(text, _WITHOUT)) == 2:
        kept, removed = (_parsed(part, depth + 1) for part in parts)
        return Joined("and", (kept, Joined("not", (removed,))))
    if found := _TRUTH.fullmatch(text):
        event = _parsed(found["event"] or found["signed"], depth + 1)
        return Joined("not", (event,)) if found["false"] else event
    if found := _SIGN_AFTER.fullmatch(text):
        return Joined("not", (found[1],)) if found[2] else found[1]
    is_a_comparison = re.search(r"[=<>≤≥]|\\[lg]eq?\b", text) is not None and not text.endswith(")")
    if (found := _NOT_BEFORE.match(text)) and found.end() < len(text) and not is_a_comparison:
        return Joined("not", (_parsed(text[found.end() :], depth + 1),))
    if (found := _NOT_AFTER.search(text)) and re.fullmatch(r"[\w{}]+|\(.*\)", text[: found.start()]):
        return Joined("not", (_parsed(text[: found.start()], depth + 1),))
    if text[:1] in ("(", "{", "[") and _depths(text).count(0) == 1:
        return _parsed(text[1:-1], depth + 1)
    return re.sub(r"(?<=\w)_\{?(\w{1,3})\}?$", r"_\1", text)


def _depths(text: str) -> list[int]:
    """How many brackets are open after each character."""
    depths, depth = [], 0
    for letter in text:
        depths.append(depth := depth + (letter in _OPENERS) - (letter in _CLOSERS))
    return depths


def _split(text: str, sign: re.Pattern[str]) -> list[str]:
    depths = _depths(text)
    cuts = [found.span() for found in sign.finditer(text) if not depths[found.start()]]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
