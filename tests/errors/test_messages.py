"""Each `.errors` file holds bad programs, each above `---` and its message. `REWRITE_SNAPSHOTS=1` rewrites them."""

import os
import re
from pathlib import Path

import pytest

from symprob.api import Model
from symprob.render.error_text import error_text
from symprob.results import Failure
from symprob.source import Source

FILES = sorted(Path(__file__).parent.glob("*.errors"))
ENTRY = re.compile(r"^=== (.*?)\n(.*?)\n---\n(.*?)\n*(?=^=== |\Z)", re.MULTILINE | re.DOTALL)


def errors_of(program):
    return [result.error for result in Model().stream(Source(program, "bad.prob")) if isinstance(result, Failure)]


def message_of(program):
    return "\n".join(map(error_text, errors_of(program)))


def entries(path):
    found = ENTRY.findall(path.read_text(encoding="utf-8"))
    if os.environ.get("REWRITE_SNAPSHOTS"):
        found = [(name, program, message_of(program)) for name, program, _ in found]
        path.write_text("\n".join("=== {}\n{}\n---\n{}\n".format(*entry) for entry in found), encoding="utf-8")
    return [pytest.param(program, message, id=f"{path.stem}/{name}") for name, program, message in found]


@pytest.mark.parametrize(("program", "message"), [entry for path in FILES for entry in entries(path)])
class TestBadProgram:
    def test_gets_its_message(self, program, message):
        assert message_of(program) == message

    def test_gets_a_place_and_a_way_forward(self, program, message):
        (error,) = errors_of(program)
        assert error.span
        assert error.hint or error.readings

    def test_is_mended_by_each_reading(self, program, message):
        (error,) = errors_of(program)
        source, start, end = error.span
        for reading in error.readings:
            for later in errors_of(source.text[:start] + reading + source.text[end:]):
                is_further_on = later.span.start >= start + len(reading)
                assert later.code != "syntax" or is_further_on, reading
