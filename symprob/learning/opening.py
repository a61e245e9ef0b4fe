"""Picks the reader for a table, and imports only that one."""

import re
import stat
from pathlib import Path

from symprob.errors import FileError, ModelError
from symprob.learning.delimited import Delimited
from symprob.learning.frames import frame_table
from symprob.learning.origins import Frame, TableSource
from symprob.learning.table import Table

_PARQUET = (".parquet", ".pq")
_EXCEL = (".xlsx", ".xlsm")
_OTHER = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".arff", ".gz", ".zip", ".bz2", ".xz", ".zst")


def has_encoding(source: TableSource) -> bool:
    return isinstance(source, Path) and source.suffix.lower() not in _PARQUET + _EXCEL


def open_table(source: TableSource, encoding: str | None = None) -> Table:
    if encoding is not None and not has_encoding(source):
        raise ModelError("`encoding` applies only to a text file, such as CSV", hint="leave it out")
    if isinstance(source, Frame):
        return frame_table(source.frame, source.name)
    if not isinstance(source, Path):
        return Delimited(source)
    _require_file(source)
    suffix = source.suffix.lower()
    if suffix in _PARQUET:
        from symprob.learning.parquet import Parquet

        return Parquet(source)
    if suffix in _EXCEL:
        from symprob.learning.sheets import Sheet

        return Sheet(source)
    if suffix in _OTHER:
        raise FileError(f"cannot read {source}: it is a {suffix} file", hint="save it as CSV, TSV, Parquet or .xlsx")
    return Delimited(source, encoding)


def _require_file(path: Path) -> None:
    """A table is read more than once, which a pipe does not allow."""
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError) as error:
        is_special = re.search(r"[*?]|\w\w:/", str(path))
        hint = "a table is one local file, never a URL or a pattern" if is_special else "check its name and folder"
        raise FileError(f"cannot read {path}: {getattr(error, 'strerror', error)}", hint=hint) from None
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise FileError(f"cannot read {path}: it is {kind}", hint="name a file that holds the table")
