"""A conversation as a `.prob` file that runs to the same answers."""

import os
from collections.abc import Iterator
from pathlib import Path

from symprob import limits
from symprob.errors import FileError
from symprob.formats.saving import naming, whole_file
from symprob.prompt.conversation import Conversation
from symprob.source import Source
from symprob.syntax import tree
from symprob.syntax.lexer import tokens
from symprob.syntax.parser import parse
from symprob.syntax.words import Token


def save(conversation: Conversation, path: Path, replace: bool) -> None:
    require_unread(conversation, path)
    with limits.applied(conversation.model.limits):
        text = _joined([_moved(entry.text, path.parent) for entry in conversation.entries])
    with whole_file(path, replace=replace) as file, naming(path):
        file.write(text)


def require_unread(conversation: Conversation, path: Path) -> None:
    """Saved over a file that it loads, the text would load itself, and that file's facts would be gone."""
    if not os.path.exists(path):
        return
    stated = conversation.model.workspace.model
    spans = [fact.span for fact in stated.facts] + [variable.span for variable in stated.variables.values()]
    read = {span.source.name for span in spans if span.source.folder}
    with limits.applied(conversation.model.limits):
        read |= {name.text for entry in conversation.entries for name in _file_names(Source(entry.text))}
    if any(os.path.exists(name) and os.path.samefile(name, path) for name in read):
        raise FileError(f"`{path}` is loaded by what you typed, so it cannot be replaced", hint="choose another name")


def quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _file_names(source: Source) -> Iterator[Token]:
    strings = [token for token in tokens(source) if token.type == "STRING"]
    for node in (node for statement in parse(source) for node in tree.walk(statement)):
        if isinstance(node, tree.Load) or (isinstance(node, tree.Data) and not node.inline):
            name = node.path if isinstance(node, tree.Load) else node.table
            inside = (each for each in strings if node.span.start <= each.span.start < node.span.end)
            yield from [each for each in inside if each.text == name][-1:]


def _moved(text: str, folder: Path) -> str:
    """A name was relative to the working folder, and in a file it is relative to that file."""
    if os.path.realpath(folder) == os.path.realpath(os.curdir):
        return text
    for name in sorted(_file_names(Source(text)), key=lambda token: -token.span.start):
        if not os.path.isabs(name.text):
            text = text[: name.span.start] + quoted(_seen_from(folder, Path(name.text))) + text[name.span.end :]
    return text


def _seen_from(folder: Path, file: Path) -> str:
    place = file.parent.resolve() / file.name
    try:
        return Path(os.path.relpath(place, folder.resolve())).as_posix()
    except ValueError:  # another drive
        return place.as_posix()


def _joined(texts: list[str]) -> str:
    """Under a `check`, a line that starts with a sign would carry it on. A fact that says nothing parts them."""
    lines, after_a_check = [], False
    for text in texts:
        statements = list(parse(source := Source(text)))
        if statements and after_a_check and next(_words(source)).type in ("PLUS", "MINUS"):
            lines.append("1 = 1  # ends the check above\n")
        after_a_check = _ends_in_a_check(statements[-1]) if statements else after_a_check
        lines.append(text + "\n")
    return "".join(lines)


def _words(source: Source) -> Iterator[Token]:
    return (token for token in tokens(source) if token.type not in ("NEWLINE", "SEMICOLON"))


def _ends_in_a_check(statement: tree.Statement) -> bool:
    return (
        _ends_in_a_check(statement.body[-1]) if isinstance(statement, tree.Loop) else isinstance(statement, tree.Check)
    )
