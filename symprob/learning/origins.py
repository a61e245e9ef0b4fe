"""Where a table comes from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias


@dataclass(frozen=True)
class Inline:
    """A table written in a `.prob` file. `first_line` is the line on which its text starts."""

    text: str
    first_line: int = 1


@dataclass(frozen=True, eq=False)
class Frame:
    """A pandas or Polars frame."""

    frame: object
    name: str = "the frame"


TableSource: TypeAlias = Path | Inline | Frame
