"""Whole solutions, as a student sees them. REWRITE_SNAPSHOTS=1 rewrites them; read the changes before keeping them."""

import os
from pathlib import Path

import pytest

from symprob.render.text import TextWriter
from teaching.explain.worked import patient_model

PROBLEMS = sorted((Path(__file__).parent / "snapshots").glob("*.prob"))


@pytest.mark.parametrize("path", PROBLEMS, ids=lambda path: path.stem)
def test_solution(path):
    writer = TextWriter()
    shown = "".join(map(writer.answer, patient_model().run(path.read_text("utf-8"))))
    if os.environ.get("REWRITE_SNAPSHOTS"):
        path.with_suffix(".txt").write_text(shown, "utf-8")
    assert shown == path.with_suffix(".txt").read_text("utf-8")
