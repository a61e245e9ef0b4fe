"""What helps the user type: the ways to finish a word, and the edits that an error offers. `assist.js` shows both."""

from collections import deque
from collections.abc import Iterable, Iterator

from symprob.apps.suggestions import MOST_OFFERED, MOST_READ, OPEN_FILE_NAME, starting_with, suggestions
from symprob.apps.web.requests import Message
from symprob.errors import SymprobError
from symprob.runner import Runner
from symprob.source import Source
from symprob.syntax.edits import exact_replacement


def completions(runner: Runner, text: str, files: Iterable[str]) -> Iterator[Message]:
    """For the end of `text`, by the statements before the last. The runner should pass over questions."""
    line = text.rpartition("\n")[2][-MOST_READ:]
    if file := OPEN_FILE_NAME.search(line):
        found = starting_with(f'"{file[1]}', ((f'"{name}"', "dropped file") for name in files))
    else:
        deque(runner.stream(Source(text[: max(text.rfind("\n"), text.rfind(";"), 0)]), is_whole=False), maxlen=0)
        found = suggestions(runner.workspace.model, line)
    yield {
        "kind": "completions",
        "typed": found.typed,
        "offers": list(found.offers.items()),
        "areAll": found.are_all,
        "isCut": len(found.offers) == MOST_OFFERED,
    }


def fixes(error: SymprobError, source: Source, typed: str) -> list[Message]:
    """The error's edits to the text as typed, with places in code points. If one cannot be exact, there are none."""
    found: list[Message] = []
    for edit in error.edits:
        if edit.span.source is not source or not (exact := exact_replacement(edit, error)):
            return []
        (_, start, end), text, _ = exact
        if typed[:end] != source.text[:end]:  # a source has its accents composed
            return []
        label = "Add" if edit.is_a_statement or start == end else "Write"
        found.append({"label": label, "code": edit.text, "start": start, "end": end, "text": text})
    return found
