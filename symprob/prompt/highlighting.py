"""Colours for what is being typed, from the grammar's own terminals."""

import re
from collections.abc import Callable, Iterator

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer

from symprob.model.names import Names
from symprob.syntax.context import KEYWORDS
from symprob.syntax.grammar import terminals

# The terminal's own colours, which its theme keeps legible.
_KEYWORD, _KNOWN, _COMMENT = "ansimagenta", "ansiblue", "italic ansibrightblack"
_STYLES = dict.fromkeys(["NUMBER", "VULGAR"], "ansicyan") | dict.fromkeys(["STRING", "TABLE"], "ansigreen")
_STYLES |= dict.fromkeys(["BAR", "LINK", "ARROW", "PERP", "TILDE", "QUESTION"], "bold")
_LONGEST_LINE = 2_000
_COMMAND = re.compile(r"\s*:\w*")


class Highlighter(Lexer):
    """A name that the model knows has a colour, so a slip shows before Enter."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = document.lines
        return lambda number: list(self._pieces(lines[number])) if number < len(lines) else []

    def _pieces(self, line: str) -> Iterator[tuple[str, str]]:
        end = 0
        if command := _COMMAND.match(line):
            yield _KEYWORD, command[0]
            end = command.end()
        elif len(line) <= _LONGEST_LINE:
            for found in terminals().finditer(line):
                yield "", line[end : found.start()]
                yield self._style(found.lastgroup or "", found[0]), found[0]
                end = found.end()
        yield "", line[end:]

    def _style(self, kind: str, text: str) -> str:
        if kind != "NAME":
            return _COMMENT if text.startswith("#") else _STYLES.get(kind, "")
        if self._names.spelled(text) or self._names.values_in_any_case(text):
            return _KNOWN
        return _KEYWORD if text.lower() in KEYWORDS else ""
