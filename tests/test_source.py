"""What no linter checks in our own source."""

import re
from pathlib import Path

import symprob


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, such a group keeps what its last, failed turn had read. An atomic group does not."""
    possessive = re.compile(r"\)(?:[*+?]|\{[\d,{}]+\})\+")
    files = list(Path(symprob.__file__).parent.rglob("*.py"))
    assert files
    assert [path.name for path in files if possessive.search(path.read_text(encoding="utf-8"))] == []
