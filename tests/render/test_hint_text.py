"""Notes on what would turn a range into a value."""

from fractions import Fraction

import pytest

from symprob.api import Model

ADVICE = "; if `Neg` means `not Pos`, write that in its place"


def lacking(answer):
    (note,) = (note for note in answer.notes if note.startswith("the tables lack"))
    return note


def test_a_complement_under_a_name_of_its_own_is_pointed_out():
    facts = "P(Ill) = 0.1; P(Pos | Ill) = 0.9; P(Neg | not Ill) = 0.8"
    assert lacking(Model(facts).ask("P(Ill | Pos)")).endswith(ADVICE)
    assert Model(facts.replace("Neg", "not Pos")).ask("P(Ill | Pos)").exact == Fraction(1, 3)


@pytest.mark.parametrize("more", ["", "; P(Neg | Ill) = 0.3"])
def test_events_that_lack_the_same_row_are_not_taken_for_complements(more):
    assert "means" not in lacking(Model(f"P(Ill) = 0.1; P(Pos | Ill) = 0.9{more}").ask("P(Ill | Pos)"))
