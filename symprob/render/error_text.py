"""Errors as a compiler draws them: the place, the source line, carets under the fault, and the way forward."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from symprob.errors import InconsistentError, SymprobError
from symprob.render.screen import PLAIN, Role, Screen, width
from symprob.source import Source, Span

_WINDOW = 100  # columns of a source line
_NARROWEST_WINDOW = 30
_LINES_AT_EACH_END = 2
_TAB = "    "


class _Mark(NamedTuple):
    """The characters `start` to `end` of one line. `cut` says that lines of its span were left out above it."""

    source: Source
    line: int
    start: int
    end: int
    cut: bool = False


def error_text(error: SymprobError, screen: Screen = PLAIN) -> str:
    """The whole report, with no line end after it."""
    spans = places(error)
    place = f"{error.span.source.name}:{error.line}:{error.column}: " if error.span and spans else ""
    lines = [screen.paint(screen.safe(place), "answer") + _labelled("error", error.message, "error", screen)]
    lines += _excerpts([mark for span in spans for mark in _marks(span)], screen)
    lines += _readings(error.readings, screen)
    if error.hint:
        lines.append("  " + _labelled("hint", error.hint, "note", screen))
    return "\n".join(lines)


def places(error: SymprobError) -> list[Span]:
    """What to underline: every fact of a conflict, or else the error's own place."""
    facts = error.facts if isinstance(error, InconsistentError) else ()
    return [span for span in facts or [error.span] if span and span.source.text]


def note_text(note: str, screen: Screen = PLAIN) -> str:
    return _labelled("note", note, "note", screen)


def _labelled(label: str, message: str, role: Role, screen: Screen) -> str:
    return screen.paint(f"{label}:", role) + " " + "\n    ".join(map(screen.safe, message.split("\n")))


def _readings(readings: Sequence[str], screen: Screen) -> list[str]:
    labels = ("write:" if index == 0 else "   or:" for index in range(len(readings)))
    return [
        f"  {screen.paint(label, 'note')} {screen.safe(text)}" for label, text in zip(labels, readings, strict=True)
    ]


def _marks(span: Span) -> Iterator[_Mark]:
    source = span.source
    end = span.start + len(span.text.rstrip())
    first, last = span.line, Span(source, end, end).line
    shown = [line for line in range(first, last + 1) if min(line - first, last - line) < _LINES_AT_EACH_END]
    for line in shown:
        text, offset = source.line_text(line), source.line_starts[line - 1]
        start = min(span.start - offset, len(text)) if line == first else len(text) - len(text.lstrip())
        stop = end - offset if line == last else len(text.rstrip())
        if line == first or start < stop:
            yield _Mark(source, line, start, stop, line > first and line - 1 not in shown)


def _excerpts(marks: Sequence[_Mark], screen: Screen) -> Iterator[str]:
    gutter = 2 + max((len(str(mark.line)) for mark in marks), default=0)
    room = max(screen.columns - gutter - 4, _NARROWEST_WINDOW) if screen.columns else _WINDOW
    several = len({mark.source for mark in marks}) > 1
    for source, its_marks in groupby(marks, lambda mark: mark.source):
        if several:
            yield screen.paint(f"  in {screen.safe(source.name)}:", "faint")
        for line, group in groupby(its_marks, lambda mark: mark.line):
            together = list(group)
            if together[0].cut:
                yield screen.paint(f"{'...':>{gutter}}", "faint")
            for text, carets in _underlined(source.line_text(line), together, room, screen):
                yield f"{screen.paint(f'{line:>{gutter}} |', 'faint')} {text}".rstrip(" ")
                yield f"{screen.paint(' ' * gutter + ' |', 'faint')} {screen.paint(carets, 'error')}"


def _underlined(line: str, marks: Sequence[_Mark], room: int, screen: Screen) -> list[tuple[str, str]]:
    """The line with carets under every mark, or, if it is too long, a window on each."""
    if len(line) > room or width(_shown(line, screen)) > room:
        return [_window(line, mark, room, screen) for mark in marks]
    columns: set[int] = set()
    for mark in marks:
        start, end = (width(_shown(line[:index], screen)) for index in (mark.start, mark.end))
        columns.update(range(start, max(end, start + 1)))
    return [(_shown(line, screen), "".join("^" if column in columns else " " for column in range(max(columns) + 1)))]


def _window(line: str, mark: _Mark, room: int, screen: Screen) -> tuple[str, str]:
    wanted = width(_shown(line[mark.start : mark.start + room], screen))
    before = _fit(line[: mark.start], max(room // 3, room - wanted - 1), screen, from_end=True)
    onward = _fit(line[mark.start :], room - width(before), screen)
    marked = width(_shown(line[mark.start : min(mark.end, mark.start + room)], screen))
    return before + onward, " " * width(before) + "^" * max(1, min(marked, width(onward)))


def _fit(text: str, room: int, screen: Screen, from_end: bool = False) -> str:
    """As much of one end of the text as fits, with dots where the rest was."""
    for count in range(min(len(text), room), 0, -1):
        dots = "..." if count < len(text) else ""
        shown = dots + _shown(text[-count:], screen) if from_end else _shown(text[:count], screen) + dots
        if width(shown) <= room:
            return shown
    return "..." if text else ""


def _shown(text: str, screen: Screen) -> str:
    return screen.safe(text.replace("\t", _TAB))
