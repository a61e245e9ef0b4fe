"""Files with several problems, whose labels and statements must be told from each other."""

import pytest

from apps.grade.marked import OVENS, marks, statuses

SETUP = "40% of a bakery's loaves come from the gas oven. 15% of those are burnt, and 5% of the others."
A, B = "What share of the loaves is burnt?", "A loaf is burnt. How likely is the gas oven?"
SHOTS = "A player makes each free throw with probability 0.7. She takes 4 shots in a game."
C, D = "How likely is it that she makes all of them?", "How many shots does she expect to make?"
SHEET = f"""{OVENS.replace("problem 2", "problem 1")}
problem 2 "{SHOTS}"
X ~ binomial(4, 0.7)
part a "{C}"
P(X = 4)
part b "{D}"
E[X]
"""
WORK = ["0.06 + 0.03 = 0.09", "0.06/0.15 = 0.40", "0.7*0.7*0.7 = 0.343", "4*0.7 = 2.8"]  # the middle two are wrong


def laid_out(problem, part, work=WORK):
    """A file in which each problem and each part is headed in this way."""
    rows, answers = [], iter(work)
    for number, (setup, *statements) in enumerate([(SETUP, A, B), (SHOTS, C, D)], 1):
        rows.append(problem.format(number=number, setup=setup))
        for place, (letter, asked) in enumerate(zip("ab", statements, strict=True), 1):
            rows += [part.format(number=number, place=place, letter=letter, asked=asked), next(answers)]
    return "\n\n".join(rows) + "\n\n"


@pytest.mark.parametrize(
    ("problem", "part"),
    [
        ("{number}. {setup}", "{place}. {asked}"),
        ("## Problem {number}\n\n{setup}", "{number}.{place} {asked}"),
        ("## Exercise 7.{number}\n\n{setup}", "{place}. {asked}"),
        ("**A title.** {setup}", "({letter}) {asked}"),
        ("### A title\n\n{setup}", "#### {asked}"),
        ("{setup}", "({place}) {asked}"),
        ("\\#{number}", "{letter}:"),
        ("## Problem {number}", "**{letter}**"),
    ],
)
def test_layouts(problem, part):
    assert statuses(laid_out(problem, part), SHEET) == "cwwc"


@pytest.mark.parametrize("problem", ["# {number}", "## Exercise 7.{number}", "**{number}.**"])
def test_solutions_may_follow_all_the_statements(problem):
    statements = laid_out(problem + "\n\n{setup}", "({letter}) {asked}", [""] * 4)
    assert statuses(statements, SHEET) == "mmmm"
    assert statuses(statements + laid_out(problem, "({letter})"), SHEET) == "cwwc"


@pytest.mark.parametrize("answers", [laid_out("{number}.", "({letter})"), "\n\n".join(WORK)])
def test_nothing_is_missing_while_a_list_of_answers_may_hold_it(answers):
    statements = laid_out("## Problem {number}\n\n{setup}", "({letter}) {asked}", [""] * 4)
    assert "m" not in statuses(f"{statements}My answers:\n\n{answers}", SHEET)


def test_a_part_with_only_its_statement_is_missing():
    assert statuses(laid_out("Q{number}: {setup}", "({letter}) {asked}", [*WORK[:3], ""]), SHEET) == "cwwm"


def test_a_list_under_a_statement_is_not_the_list_of_problems():
    sheet = OVENS.replace("problem 2", "problem 1")
    assert statuses(f"Question: {SETUP}\n\n1. P(Burnt) = 0.09\n\n2. P(Gas | Burnt) = 2/3", sheet) == "cc"


def test_numbered_steps_are_no_parts_where_statements_head_those():
    steps = [f"1. Multiply.\n2. {each}" for each in WORK]
    assert statuses(laid_out("## Problem {number}\n\n{setup}", "{asked}", steps), SHEET) == "cwwc"


def test_statements_may_be_listed_and_then_set_again():
    assert statuses(f"{SETUP}\n{A}\n{B}\n\nTwo ovens.\n\n{A}\n\n0.09\n\n{B}\n\n0.06/0.15 = 0.40") == "cw"


def test_a_label_may_stand_before_a_minus():
    sheet = "problem 1\nX ~ {-2: 0.75, 1: 0.25}\npart a\nP(X = 1)\npart b\nE[X]"
    assert statuses("Problem 1\n(a) 0.25\n(b) -1.25", sheet) == "cc"


def test_a_letter_far_past_the_parts_is_a_name():
    assert statuses("Problem 2\n(a) The two ovens:\n\nx. gas\n\n0.06 + 0.03 = 0.09\n\n(b) 2/3") == "cc"


def test_no_two_lines_of_a_notebook_have_one_number():
    cells = ['"Problem 2\\n(a) With both ovens,\\n0.09"', '"(b) 2/3"']
    notebook = '{"cells": [' + ", ".join(f'{{"cell_type": "markdown", "source": {each}}}' for each in cells) + "]}"
    assert [mark.line for mark in marks(notebook, name="work.ipynb")] == [3, 4]


def test_a_statement_outweighs_a_miscounted_label():
    assert statuses(f"Problem 2\n\n(a) {A}\n\n0.09\n\n(c) {B}\n\n2/3") == "cc"


def test_a_question_that_the_sheet_leaves_out_ends_the_part_before_it():
    other = "# Would a mill that loses 2.5 sacks of flour each week stay open?\n2.5 * 52"
    assert statuses(f"# {SETUP}\n# {A}\n0.06 + 0.03\n{other}\n# {B}\n0.06/0.09", name="work.R") == "cc"


def test_a_statement_that_is_a_formula_is_no_work():
    sheet = 'problem 1\nX ~ uniform(1..4)\npart a "$X > 1$"\nP(X > 1)\npart b "$X < 3$"\nP(X < 3)'
    assert statuses("Problem 1\n\n(a) $X > 1$\n\n3/4\n\n(b) $X < 3$", sheet) == "cm"


@pytest.mark.parametrize(
    "work",
    [
        "15% of those are burnt.",
        "Calculate 0.15 + 0.05.",
        "```{r}\nplot(c(0.06, 0.03))\n```",
        "```{r}\nshare <- function(x) x * 0.15\n```",
        '```{r}\nsource("ovens.R")\n```',
        '```{r child="ovens.Rmd"}\n```',
    ],
)
def test_what_is_passed_over_in_reading_may_be_the_answer(work):
    assert statuses(f"Problem 2\n\n(a)\n\n{work}\n\n(b) 2/3", name="work.Rmd") == "rc"


@pytest.mark.parametrize("rest", [SETUP, "Round to 3 decimal places.", "[0.5 pts]", "```{r}\nset.seed(1)\n```"])
def test_what_only_belongs_to_the_task_is_no_answer(rest):
    assert statuses(f"Problem 2\n\n(a) {A}\n\n{rest}\n\n(b) 2/3", name="work.Rmd") == "mc"


def test_work_under_the_last_of_some_bare_labels_may_be_for_them_all():
    assert "m" not in statuses("Problem 2\n\n(a)\n(b)\n\n0.25\n\n0.45")


@pytest.mark.parametrize(
    ("name", "work"),
    [
        ("work.md", "a)0.09"),
        ("work.md", "a.0.09"),
        ("work.md", "(a) 0.090 (3 d.p.)"),
        ("work.md", "(a) Answer: _____0.09______"),
        ("work.md", "(a) 0.09[^note]"),
        ("work.txt", "(a)\n## [1] 0.09"),
        ("work.tex", r"(a) $\num{0.09}$ \answerbox{1.5in}"),
    ],
)
def test_markup_around_an_answer(name, work):
    assert statuses(f"Problem 2\n\n{work}\n\n(b) 2/3", name=name) == "cc"


def test_a_knitted_page_may_show_an_output_without_its_code():
    page = "<h2>Problem 2</h2><p>(a)</p><pre><code>## [1] {}</code></pre><p>(b)</p><img src='figure-html/tree.png'>"
    assert [statuses(page.format(each), name="work.html") for each in ("0.09", "0.25")] == ["cr", "rr"]


@pytest.mark.parametrize("words", ["I expect to win", "Answer:"])
def test_a_minus_after_words_is_a_sign(words):
    sheets = (f"X ~ {{{each}: 0.75, 0: 0.25}}\nE[X]" for each in (-2, 2))
    assert [statuses(f"{words} -1.5", sheet) for sheet in sheets] == ["c", "r"]


def test_a_complement_in_words_is_no_step():
    assert statuses("Problem 2\n(a) P(Burnt)\n= 1 - Probability that it is fine\n= 1 - 0.91 = 0.09\n(b) 2/3") == "cc"


def test_an_answer_may_bear_its_problems_number():
    assert statuses(laid_out("Question {number}: {setup}\n\nSolution {number}:", "({letter})"), SHEET) == "cwwc"
    assert statuses(laid_out("Ans {number})", "({letter})"), SHEET) == "cwwc"


def test_an_indented_list_in_a_part_has_no_parts():
    work = "(a) 0.09\n(b) Two things are needed:\n    (a) both, 0.4 * 0.15 = 0.06\n    (b) all\n0.06/0.09 = 2/3"
    assert statuses(f"Problem 2\n{work}", name="work.txt") == "cc"


def test_a_chapter_whose_number_ends_alike_is_no_problem():
    assert (
        statuses(f"# 7.2 Ovens and shots\n\n{SHOTS}\n\n" + laid_out("## Question {number}", "({letter})"), SHEET)
        == "cwwc"
    )


def test_a_whole_list_of_the_problems_outweighs_their_words():
    table = "Of 1100 tyres, 20 lasted under 4000 miles, 260 up to 9000 and 820 longer."
    sheet = f'problem 1\n1/2\nproblem 2 "{table} How many last longest?"\n820\nproblem 3 "The same tyres."\n280/1100'
    assert statuses("1. 1/2\n\n2. 820\n\n3. Tyres under 4000 miles and up to 9000: (20 + 260)/1100", sheet) == "ccc"


def test_a_number_that_comes_with_each_part_counts_no_steps():
    assert statuses(laid_out("", "{number}. ({letter})"), SHEET) == "cwwc"


def test_parts_may_be_counted_in_another_way_that_steps_are_not():
    assert statuses("Problem 2\n(i) 0.09\n(ii) 0.06/0.15 = 0.40") == "cw"
    assert statuses("Problem 2\n1. 0.4 * 0.15 = 0.06\n2. 0.06 + 0.03 = 0.09") == "rr"


def test_numbered_parts_are_no_problems_though_the_setup_is_left_out():
    sheet = OVENS.replace("problem 2", "problem Ovens").replace("part a", "part 1").replace("part b", "part 2")
    assert statuses(f"1. {A}\n2. {B}\n\n1. 0.4*0.15 + 0.6*0.05 = 0.09\n\n2. 2/3", sheet, "work.txt") == "cc"


def test_a_number_out_of_turn_ends_a_part():
    other = "8. Trains are late on 12 days and buses on 30.\n\n0.4 * 0.3 = 0.12"
    assert [statuses(f"2a. 0.09\n\n2b. {each}\n\n{other}") for each in ("", "2/3")] == ["cr", "cc"]


def test_an_arrow_may_lead_from_arithmetic_to_its_value():
    assert statuses("Problem 2\n\n(a) 0.15 + 0.1 -> 0.25\n\n(b) 0.06/0.09 => 0.667") == "wc"


@pytest.mark.parametrize(
    ("problem", "part"),
    [
        ("", "### {number}.{place}"),
        ("", "Question {number}.{place}"),
        ("", "{number}.{place})"),
        ("{number}   Question {number}", "**{number}.{place}**"),
    ],
)
def test_decimals_for_lettered_parts_are_a_guess(problem, part):
    assert statuses(laid_out(problem, part), SHEET) == "crrc"


def test_a_decimal_that_goes_on_from_the_last_labels_bare_arithmetic():
    text = "Problem 1\n1.1 {}\n1.2 {}\nProblem 2\n2.1 {}\n2.2 {}".format(*WORK)
    assert statuses(text, SHEET, "work.txt") == "crrc"


def test_decimals_with_one_first_number_count_problems():
    text = "Exercise 2.1\n(a) {}\n(b) {}\nExercise 2.2\n(a) {}\n(b) {}".format(*WORK)
    assert statuses(text, SHEET, "work.txt") == statuses(text.replace("se 2.", "se 7."), SHEET, "work.txt")


def test_page_numbers_in_a_table_of_contents_are_no_answers():
    contents = "Contents\nProblem 1 . . . . 2\n(a) . . . . 2\nProblem 2   3\n(b) . . . . 4\n\n"
    assert statuses(contents + laid_out("Problem {number}", "({letter})"), SHEET, "work.txt") == "cwwc"


@pytest.mark.parametrize("comment", ["1 - p = 0.3", "1. Set up the numbers"])
def test_a_number_in_a_comment_starts_no_problem_among_headings(comment):
    work = [*WORK[:2], f"```{{r}}\n# {comment}\n0.7^4\n```", WORK[3]]
    assert statuses(laid_out("## Problem {number}", "({letter})", work), SHEET, "work.Rmd") == "cwcc"


def test_a_hint_in_brackets_belongs_to_the_statement():
    text = f"Problem 2\n(a) {C} (Hint: use P(X = 4) when p = 0.7)\n{{}}\n(b) 2.8"
    assert [statuses(text.format(work), SHEET, "work.txt")[2] for work in ("0.2401", "0.343")] == ["c", "w"]


def test_a_bar_parts_two_named_results():
    sheet = 'problem 1\nX ~ binomial(25, 0.1)\npart a "Find the mean and the standard deviation."\nE[X]\nSD(X)'
    assert statuses("Problem 1\n(a) Mean = 2.5 | SD = 1.5", sheet) == "cc"
    assert "c" not in statuses("Problem 1\n(a) Mean = 1.5 | SD = 2.5", sheet)


def test_a_decimal_in_a_table_is_no_label():
    text = "Problem 2\n\n(a)\n\n|p|q|\n|-|-|\n|.1|.9|\n\n0.7^4 = 0.2401\n\n(b) 2.8"
    assert statuses("Problem 1\n\n(a) 0.09\n\n(b) 0.667\n\n" + text, SHEET) == "cccc"


def test_decimals_under_letters_are_answers():
    text = "Problem 1\n(a) 0.09\n(b) 0.667\nProblem 2\n(a)\n2.1 shots\n(b)\n2.2 shots"
    assert marks(text, SHEET, "work.txt")[3].answer == "2.2"
