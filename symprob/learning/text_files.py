"""The lines of a table that is text, in a file or written inline."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from symprob.errors import FileError
from symprob.learning.origins import Inline

_ENCODING_HINT = 'name its `encoding`, such as "latin-1", "cp1252", "cp949" or "utf-16", or save it as UTF-8'


class TextFile:
    def __init__(self, source: Path | Inline, encoding: str | None = None) -> None:
        self.source = source
        self.encoding = encoding or "UTF-8"
        self.name = "the table" if isinstance(source, Inline) else str(source)
        self.first_line = source.first_line if isinstance(source, Inline) else 1

    def lines(self) -> Iterator[str]:
        if isinstance(self.source, Inline):
            yield from io.StringIO(self.source.text, newline=None)
            return
        try:
            with self.source.open(encoding=self.encoding) as file:
                yield from chain([file.readline().removeprefix("\ufeff")], file)
        except UnicodeError:
            raise self.not_text(self._first_undecodable(self.source)) from None
        except LookupError:
            raise FileError(f"there is no encoding `{self.encoding}`", hint=_ENCODING_HINT) from None
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from None

    def not_text(self, line: int | None = None) -> FileError:
        subject = f"{self.name}, line {line}: this" if line else self.name
        return FileError(f"{subject} is not {self.encoding} text", hint=_ENCODING_HINT)

    def _first_undecodable(self, path: Path) -> int | None:
        with suppress(UnicodeError), path.open(encoding=self.encoding, errors="replace") as file:
            return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), None)
        return None
