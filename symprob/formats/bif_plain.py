"""Blocks as programs write them, with no comment, quote or slip. One match takes each, in place of a dozen tokens."""

import re

from symprob.formats.bif_scanner import BifScanner
from symprob.formats.drafts import DraftName, DraftVariable, Heading
from symprob.source import Source, Span

_WORD = r'[^\s,|\u200b\ufeff(){};"“”„/]++'
_WORDS = rf"((?>(?:[\s,|]*+{_WORD}){{1,100}}))\s*+"
_VARIABLE = re.compile(
    rf"variable\s++({_WORD})\s*+\{{\s*+type discrete ?\[ ?([0-9]{{1,3}}) ?\]\s*+\{{{_WORDS}\}};\s*+\}}"
)
_HEADING = re.compile(rf"probability\s*+\({_WORDS}\)\s*+\{{")
_NAME = re.compile(_WORD)


def plain_variable(scanner: BifScanner) -> DraftVariable | None:
    source = scanner.source
    if not (match := _VARIABLE.match(source.text, scanner.start)):
        return None
    states = _names(source, *match.span(3))
    if len(states) != int(match[2]):
        return None
    scanner.resume(match.end())
    return DraftVariable(DraftName(match[1], Span(source, *match.span(1))), states)


def plain_heading(scanner: BifScanner) -> Heading | None:
    """The scanner moves past the opening brace."""
    if not (match := _HEADING.match(scanner.source.text, scanner.start)):
        return None
    names = _names(scanner.source, *match.span(1))
    scanner.resume(match.end())
    return Heading(names[0], names[1:])


def _names(source: Source, start: int, end: int) -> tuple[DraftName, ...]:
    return tuple(
        [DraftName(found[0], Span(source, *found.span())) for found in _NAME.finditer(source.text, start, end)]
    )
