"""The line editor."""

import re

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import is_searching
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from symprob.model.stated import FactBase
from symprob.prompt.completion import NameCompleter
from symprob.prompt.endings import is_unfinished
from symprob.prompt.highlighting import Highlighter
from symprob.prompt.history import SavedHistory

PROMPT, GOES_ON = "symprob> ", "     ... "
_UNDECODED = re.compile("[\ud800-\udfff]")  # how Python hands over bytes that the locale cannot read


class Editor:
    """Both methods raise `EOFError` at Ctrl-D, and `KeyboardInterrupt` at Ctrl-C."""

    def __init__(self, model: FactBase) -> None:
        self._entries: PromptSession[str] = PromptSession(
            PROMPT,
            multiline=True,
            prompt_continuation=GOES_ON,
            history=SavedHistory(),
            completer=NameCompleter(model),
            complete_while_typing=False,
            lexer=Highlighter(model.names),
            key_bindings=_keys(),
            enable_suspend=True,
            reserve_space_for_menu=4,
        )

    def read(self) -> str:
        return _UNDECODED.sub("\ufffd", self._entries.prompt())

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
