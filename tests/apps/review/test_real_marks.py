"""The review of marks that the real grader gives."""

from pathlib import Path

from apps.review.reviewing import REAL, reviewed, ruling

SHEET = """\
problem 1 "A share {g} of the loaves comes from the gas oven."
vary g in {0.4}
P(Gas) = g; P(Burnt | Gas) = 0.15; P(Burnt | not Gas) = 0.05
part a points 2
P(Burnt)
part b
P(Gas | Burnt)
"""


def hand_in(**texts):
    Path("hw.prob").write_text(SHEET)
    Path("class").mkdir()
    for at, (name, text) in enumerate(texts.items(), 1):
        Path("class", f"{name}_10{at}_{at}_hw.md").write_text(f"Problem 1\n\n{text}\n")


def test_a_slip_a_carried_error_and_a_picture_reach_the_totals():
    hand_in(
        a="(a) P(Burnt) = 0.4*0.15 + 0.6*0.05 = 0.12\n\n(b) P(Gas | Burnt) = 0.4*0.15/0.12 = 0.50",
        b="(a) P(Burnt) = 0.09\n\n(b) ![](b.png)",
    )
    with reviewed("--canvas", "c.csv", command=REAL) as review:
        marks = [[(row["status"], row["points"]) for row in review.get(f"questions/{at}")["rows"]] for at in (0, 1)]
        assert marks == [[("wrong", "1"), ("correct", "2")], [("carried", "1"), ("review", None)]]
        assert review.decide(1, 1, ruling("correct")) == 200
    assert Path("c.csv").read_text("utf-8-sig").splitlines()[2:] == ["a,101,,,,2", "b,102,,,,3"]


def test_equal_answers_are_one_group_however_they_are_spelt():
    answers = {"a": "0.25", "b": "1/4", "c": r"$\frac{2}{8}$", "d": "25%", "e": ".250", "f": "0.35", "g": "0.35%"}
    hand_in(**{name: f"(a) P(Burnt) = {answer}" for name, answer in answers.items()})
    with reviewed(command=REAL) as review:
        assert [row["group"] for row in review.get("questions/0")["rows"]] == [0, 0, 0, 0, 0, 5, 6]
