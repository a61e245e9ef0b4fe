"""What stands around an answer never changes its mark, and the key never changes what is read."""

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.grade.marked import OVENS, marks

SETUP = "40% of a bakery's loaves come from the gas oven. 15% of those are burnt, and 5% of the others."
STATEMENTS = ["What share of the loaves is burnt?", "A loaf is burnt. How likely is the gas oven?"]
FIRST = [
    "",
    "0.09",
    "0.2",
    "P(Burnt) = 0.4*0.15 + 0.6*0.05 = 0.09",
    "P(Burnt) = 0.06 + 0.3 = 0.36",
    "The share that is burnt is 9%.",
    "So the share of burnt loaves is 25%.",
    "```{r}\n0.4*0.15 + 0.6*0.05\n```",
    "```{r}\n0.15 + 0.05\n```",
]
SECOND = [
    "",
    "2/3",
    "**0.5**",
    "0.06/0.36 = 1/6",
    "P(gas | burnt) = 0.06/0.09 = 0.667",
    "Answer: 0.06/0.15 = 40%",
    "```{r}\nboth <- 0.4*0.15\nboth/0.09\n```",
]

numbers = st.sampled_from(["0.09", "9%", "2/3", "0.667", "0.36", "0.25", "1/6", "0.5", "12", "3.5"])
problems = st.tuples(st.sampled_from(["## Problem 3", "Q1", "**Exercise 14.**"]), numbers, numbers).map(
    lambda each: "{}\n\nTwo dice are rolled.\n\n(a) P(Burnt) = {}\n\n(b) The answer is {}.".format(*each)
)
prose = st.sampled_from(
    [
        "I worked on this for about {} hours.",
        "The slides have {} on page 4, which I did not follow.",
        "My partner's laptop was at {} when it died!",
        "Thanks for the extension.",
        "No, I did not use a calculator.",
        "---",
        "### Notes to self",
    ]
).flatmap(lambda text: numbers.map(text.format))
code = st.sampled_from(
    [
        "```{r setup, include=FALSE}\nlibrary(ggplot2)\noptions(digits = 4)\n```",
        "```{r}\nx <- c(3, 7, 14)\nmean(x)\n```",
        "```{r}\n7 / 8\n```",
        "```{r}\nsummary(cars)\nplot(pressure)\n```",
        "```{r}\nwidth <- 0.09\n```",
    ]
)
copies = st.sampled_from([SETUP, f"> {SETUP}", *STATEMENTS])
fillers = st.lists(st.one_of(prose, code, copies), max_size=2)


def submission(first, second, before=(), under=(), between=(), after=()):
    parts = [*before, "## Problem 2", *under, "(a)", first, *between, "(b)", second, *after]
    return "\n\n".join(parts)


@settings(max_examples=150)
@given(
    st.sampled_from(FIRST),
    st.sampled_from(SECOND),
    st.lists(st.one_of(prose, code, copies, problems), max_size=2),
    fillers,
    fillers,
    st.lists(st.one_of(prose, code, copies, problems), max_size=3),
)
def test_other_things_turn_a_mark_at_worst_into_review(first, second, before, under, between, after):
    alone = marks(submission(first, second), name="work.Rmd")
    among = marks(submission(first, second, before, under, between, after), name="work.Rmd")
    for plain, found in zip(alone, among, strict=True):
        assert found.status in (plain.status, "review")


@settings(max_examples=60)
@given(st.sampled_from(FIRST), st.sampled_from(SECOND), fillers, fillers, st.sampled_from(["0.3", "0.45", "0.7"]))
def test_the_key_has_no_part_in_what_is_read(first, second, between, after, share):
    """The statement stays, so the student is told the same. Both sheets hold both numbers, in a `let` of no use."""
    text = submission(first, second, between=between, after=after)
    sheets = [OVENS.replace("P(Gas) = 0.4", f"let unused = 0.4 + {share}; P(Gas) = {each}") for each in ("0.4", share)]
    one, other = ([(mark.answer, mark.line) for mark in marks(text, sheet, "work.Rmd")] for sheet in sheets)
    assert one == other
