"""`symprob grade` with a grader that gives the marks which each file spells out, to test all that comes after it.

Run as a script, it is the command.
"""

import base64
import json
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from symprob.apps.cli import as_process, grade_class
from symprob.apps.grade.marks import Graded, Mark, SheetQuestion
from symprob.io.documents.blocks import Block

SETUP = "A quarter of the bikes are electric, so $P(E) = \\frac{1}{4}$. A hire costs $5 and a helmet $2."
A = {"query": "P(Fault)", "problem": "1", "part": "a", "setup": SETUP, "statement": "How many fail?", "key": "11/100"}
B = A | {"query": "P(Electric | Fault)", "part": "b", "statement": "And the electric ones?", "key": "5/11", "points": 3}


def sheet(*questions):
    """A key with `{student}` in it varies."""
    Path("hw.prob").write_text(json.dumps(questions))


def mark(status, answer="", **fields):
    return {"status": status, "answer": answer} | fields


def block(kind, text, line=1, image=b"", **fields):
    return {"kind": kind, "text": text, "line": line, "image": base64.b64encode(image).decode()} | fields


def hand_in(name, *marks):
    path = Path("class", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(marks))


class Assignment:
    def __init__(self, source, limits):
        self.source, self.limits, self.doubts, self.varies = source, limits, [], "{student}" in source.text
        self.questions_as_set = [
            SheetQuestion(**each | {"points": Fraction(each["points"]) if "points" in each else None})
            for each in json.loads(source.text)
        ]


class Grader:
    is_strained = False

    def __init__(self, source, limits, explain):
        self._questions = Assignment(source, limits).questions_as_set

    def grade(self, name, data, student=""):
        """A file's marks are for the questions in order, or for those that they name by `query`."""
        questions = [replace(each, key=each.key.format(student=student)) for each in self._questions]
        if not data.startswith(b"["):
            return Graded.refused(questions, "it is not a document")
        given = {each.pop("query", None) or questions[at].query: each for at, each in enumerate(json.loads(data))}
        return Graded(tuple(_mark(each, given.get(each.query, mark("missing"))) for each in questions))


def _mark(question, fields):
    work = tuple(Block(**each | {"image": base64.b64decode(each["image"])}) for each in fields.get("work", ()))
    return Mark(question, **fields | {"work": work})


if __name__ in ("__main__", "__mp_main__"):  # the second is a worker that was not forked
    grade_class.Assignment, grade_class.Grader = Assignment, Grader
if __name__ == "__main__":
    sys.exit(as_process())
