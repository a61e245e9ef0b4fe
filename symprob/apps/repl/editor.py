"""The prompt's line editor: its keys, its colours and its history."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from prompt_toolkit import PromptSession
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer

from symprob.apps.repl.completion import NameCompleter
from symprob.errors import SymprobError
from symprob.model.facts import FactBase
from symprob.model.names import Names
from symprob.source import UNDECODED, Source
from symprob.syntax.lalr import terminals
from symprob.syntax.lexer import tokens
from symprob.syntax.lines import lines
from symprob.syntax.postlexer import KEYWORDS, opening_keyword

# The terminal's own colours, which its theme keeps legible.
_KEYWORD, _KNOWN, _COMMENT = "ansimagenta", "ansiblue", "italic ansibrightblack"
_STYLES = dict.fromkeys(["NUMBER", "VULGAR"], "ansicyan") | dict.fromkeys(["STRING", "TABLE"], "ansigreen")
_STYLES |= dict.fromkeys(["BAR", "LINK", "ARROW", "PERP", "TILDE", "QUESTION"], "bold")
_LONGEST_LINE = 2_000  # that is coloured
_COMMAND = re.compile(r"\s*:\w*")

_TRIPLE_QUOTE = re.compile('["“”]{3}')

_MOST_READ = 1 << 20  # bytes, from the end of the history

_PROMPT, _GOES_ON = "symprob> ", "     ... "


class Editor:
    """Reads from the terminal. Both methods raise `EOFError` at Ctrl-D, and `KeyboardInterrupt` at Ctrl-C."""

    def __init__(self) -> None:
        self._entries: PromptSession[str] = PromptSession(
            _PROMPT,
            multiline=True,
            prompt_continuation=_GOES_ON,
            history=SavedHistory(),
            complete_while_typing=False,
            key_bindings=_keys(),
            enable_suspend=True,
            reserve_space_for_menu=4,
        )

    def read(self, model: FactBase) -> str:
        """An entry, completed and coloured by the names in `model`, which each problem of a sheet replaces."""
        entry = self._entries.prompt(completer=NameCompleter(model), lexer=Highlighter(model.names))
        return UNDECODED.sub("\ufffd", entry)

    def confirm(self, question: str) -> bool:
        return PromptSession[str](f"{question} [y/N] ").prompt().strip().lower() in ("y", "yes")


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def _enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif not buffer.text.lstrip().startswith(":") and is_unfinished(buffer.text):
            buffer.cursor_position = len(buffer.text)
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def _another_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


class Highlighter(Lexer):
    """Colours by the grammar's own terminals. A name that the model knows has a colour, so a slip shows early."""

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


def is_unfinished(text: str) -> bool:
    """Whether Enter starts another line: in an open bracket, environment or table of data, or under a `check`.

    An empty line ends anything, so that there is always a way out. A table of data takes two.
    """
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


class SavedHistory(History):
    """Earlier entries, in the user's own data folder. If that cannot be read or written, the prompt does without.

    The file has one JSON string a line. Each is appended in one write, so that two prompts can share it.
    """

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        self._path = path or user_data_path("symprob", appauthor=False) / "history"

    def load_history_strings(self) -> Iterator[str]:
        for line in reversed(self._tail().splitlines()):
            with suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(line), str):
                    yield entry

    def _tail(self) -> bytes:
        if os.path.isfile(self._path):
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _MOST_READ, 0))
                return file.read()
        return b""

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", buffering=0, opener=_private) as file:
                file.write(json.dumps(string).encode("ascii") + b"\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0), 0o600)
