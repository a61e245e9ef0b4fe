"""Whole made-up submissions. A set is a folder with problem.prob, submissions/ and expected.json."""

import json
from functools import cache
from pathlib import Path

import pytest

from symprob.apps.grade.grader import Grader
from symprob.limits import Limits
from symprob.source import Source

SETS = sorted(path.parent for path in (Path(__file__).parent / "homework").glob("*/expected.json"))
FILES = [(each, *entry) for each in SETS for entry in json.loads((each / "expected.json").read_text("utf-8")).items()]


@cache
def grader(folder):
    return Grader(Source((folder / "problem.prob").read_text("utf-8")), Limits())


def test_there_are_sets():
    assert len(SETS) >= 5


@pytest.mark.parametrize(("folder", "name", "expected"), FILES, ids=[f"{each.name}/{name}" for each, name, _ in FILES])
def test_statuses(folder, name, expected):
    """Where a list is expected, any of it will do."""
    marks = grader(folder).grade(name, (folder / "submissions" / name).read_bytes()).marks
    allowed = [[each] if isinstance(each, str) else each for each in expected["statuses"]]
    assert [(m.status, m.reason) for m, its in zip(marks, allowed, strict=True) if m.status not in its] == []
