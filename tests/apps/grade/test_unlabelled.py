"""Work whose labels are unknown to us, or that has none, and code outside a code block."""

import pytest

from apps.grade.marked import statuses

SHEET = """
problem 1 "A tray holds 12 eggs, and each is cracked with probability 0.15, independently."
X ~ binomial(12, 0.15)
part a "Find the probability that exactly 2 eggs are cracked."
P(X = 2)
part b "Find the probability that some egg is cracked."
P(X >= 1)
problem 2 "A blight affects 4% of vines. A test flags 93% of blighted vines and 8% of healthy vines."
P(Blight) = 0.04; P(Flag | Blight) = 0.93; P(Flag | not Blight) = 0.08
part a "What is the probability that a vine is flagged?"
P(Flag)
part b "A vine is flagged. What is the probability that it is blighted?"
P(Blight | Flag)
"""
BARE = ("0.2924", "0.8578", "0.114", "0.326")
WORKED = ("66 * 0.15^2 * 0.85^10 = 0.2924", "1 - 0.85^12 = 0.8578", "0.04*0.93 + 0.96*0.08 = 0.114", "0.0372/0.114")


def laid_out(answers, first="", second="", a="a) ", b="b) "):
    return f"{first}\n{a}{answers[0]}\n{b}{answers[1]}\n\n{second}\n{a}{answers[2]}\n{b}{answers[3]}\n"


@pytest.mark.parametrize(
    "heading",
    ["Soru {}", "## Nomor {}", "Câu {}:", "{}번", "A{}.", "(P.{})", "Solution {}", "{} задача", "**Tehtävä {}**"],
)
def test_a_series_of_numbers_labels_the_problems(heading):
    assert statuses(laid_out(BARE, heading.format(1), heading.format(2)), SHEET) == "cccc"


@pytest.mark.parametrize(
    "headings", [("一、", "二、"), ("第一题", "第二题"), ("I.", "II."), ("# First task", "# Second task")]
)
def test_the_series_may_be_in_other_numerals(headings):
    assert statuses(laid_out(BARE, *headings), SHEET) == "cccc"


@pytest.mark.parametrize("label", ["{}/ ", "{}, ", "{} - ", "{} ", "### Poin {}\n"])
def test_a_series_of_letters_earns_credit_but_marks_nothing_wrong(label):
    answers = (*BARE[:3], "0.41")
    assert statuses(laid_out(answers, "Problem 1", "Problem 2", label.format("a"), label.format("b")), SHEET) == "cccr"


def test_a_guessed_label_marks_wrong_only_where_the_work_bears_it_out():
    assert statuses(laid_out((*WORKED[:3], "0.04 * 0.93 = 0.0372"), "Soru 1", "Soru 2"), SHEET) == "cccw"
    assert statuses(laid_out((*BARE[:3], "0.41"), "Soru 1", "Soru 2"), SHEET) == "cccr"
    assert statuses("Soru 1\na) 0.2924\nb) 0.8578\nSoru 2\na) 0.114\n", SHEET) == "cccr"


@pytest.mark.parametrize("tries", [("0.85^12 = 0.14", "1 - 0.85^12 = 0.86"), ("1 - 0.85^12 = 0.86", "0.85^12 = 0.14")])
def test_numbered_tries_are_no_problems(tries):
    work = "\n".join(f"Versuch {at}\nb) With 12 eggs and 0.15 cracked,\n{each}" for at, each in enumerate(tries, 1))
    assert statuses(work, SHEET) == "rrrr"


def test_problems_without_labels_are_told_apart_by_their_numbers():
    assert statuses("\n\n".join(WORKED), SHEET) == "cccc"
    assert statuses("dbinom(2, 12, .15)\n1 - .85^12\np <- .04*.93 + .96*.08\np\n.04*.93/p", SHEET, "work.R") == "cccc"
    assert statuses("\n\n".join([*WORKED[:3], "0.04 * 0.93 = 0.0372"]), SHEET) == "cccr"


def test_lists_without_numbers_go_to_the_problems_in_turn():
    assert statuses(laid_out(BARE), SHEET) == "cccc"
    assert statuses(laid_out((*BARE[2:], *BARE[:2])), SHEET) == "rrrr"


def test_work_under_another_number_is_not_drawn_in():
    assert "c" not in statuses(laid_out(BARE, "Problem 1", "Problem 7"), SHEET)[2:]
    assert "c" not in statuses(laid_out(BARE, "Problem 6", "Problem 7"), SHEET)


def test_a_list_may_start_in_the_middle_of_a_line():
    work = "1. X is binomial. a) 0.2924 b) 0.8578\n2. By Bayes: (a) 0.114; (b) 0.326"
    assert statuses(work, SHEET) == "cccc"


def test_a_table_may_list_the_answers():
    rows = (f"| {label} | {each} |" for label, each in zip(("1a", "1b", "2a", "2b"), BARE, strict=True))
    assert statuses("\n".join(["| Question | Answer |", "|---|---|", *rows]), SHEET) == "cccc"


def test_a_table_of_points_lists_no_answers():
    table = "| Question | Points |\n|---|---|\n| 1 | 10 |\n| 2 | 5 |\n\n"
    assert statuses(table + laid_out((*BARE[:3], "0.41"), "Problem 1", "Problem 2"), SHEET) == "cccw"


def test_a_label_may_end_a_plain_title():
    assert statuses(laid_out((*BARE[:3], "0.41"), "Homework 3: Problem 1", "Chapter 5, Exercise 2"), SHEET) == "cccw"


def test_bare_letters_count_in_a_problem_that_has_no_others():
    work = "Problem 1\na Exactly two\n0.2924\nb Some\n0.8578\nProblem 2\n(a) 0.114\n(b) 0.41"
    assert statuses(work, SHEET) == "cccw"


def test_a_weight_after_a_statement_is_no_answer():
    asked = "Problem 2\na) What is the probability that a vine is flagged? (10%)\n{}\nb) 0.326"
    assert statuses(asked.format("0.114"), SHEET)[2:] == "cc"
    assert statuses(asked.format(""), SHEET)[2:] == "rc"


def test_an_equation_may_be_numbered_by_its_section():
    assert statuses("Problem 2\na) P(Flag) = 0.114   (3.1)\nb) 0.326", SHEET, "work.txt")[2:] == "cc"


def test_an_a_with_no_b_marks_the_answers():
    work = "Problem 2\na) Flagged\nA) 0.114\nb) Blighted\nA) 0.04 * 0.93 / 0.08 = 0.465"
    assert statuses(work, SHEET)[2:] == "cw"


def test_a_number_and_its_word_are_one_label():
    assert (
        statuses(laid_out((*BARE[:3], "0.41"), "1. Problem 1", "2. Problem 2") + "3. Problem 3\n0.5", SHEET) == "cccw"
    )


def test_a_lone_letter_after_a_number_is_a_part_or_an_option():
    assert statuses("1. a\n0.2924\n1. b\n0.8578\n2. a\n0.114\n2. b\n0.41", SHEET) == "cccw"
    assert statuses("1. b", "problem 1\nD ~ uniform(1..6)\nP(D > 4)") == "r"


def test_code_may_repeat_the_label_above_it():
    work = "Problem 2\n\nb) By Bayes' rule:\n```{r}\n# b)\np <- .04 * .93 / .08\ncat('b) it is', p)\n```"
    assert statuses(work, SHEET, "work.Rmd")[3] == "w"


def test_a_statement_may_be_wrapped_over_paragraphs():
    lines = ["Problem 2", "A vine is flagged. What is the", "probability that it is blighted?", "0.326"]
    lines += ["And what is the probability that a vine", "is flagged?", "0.114"]
    assert statuses("\n\n".join(lines), SHEET)[2:] == "cc"


def test_arithmetic_under_a_caption_is_no_step_of_a_finished_chain():
    work = "Problem 2\na) P(Blight) = 0.04\nShare of flagged vines\n= 0.04 * 0.93 + 0.96 * 0.08\n= 0.114"
    assert statuses(work, SHEET)[2] == "c"


def commented(text):
    return "\n".join(f"# {line}" for line in text.split("\n"))


def test_work_in_comments_or_strings_is_left_to_review():
    work = laid_out(WORKED, "Problem 1", "Problem 2")
    assert statuses(commented(work), SHEET, "work.R") == "rrrr"
    assert statuses(f'"""\n{work}"""\n# Problem 3\nprint(4)', SHEET, "work.py") == "rrrr"


@pytest.mark.parametrize("code", ["def b():\n    return 1 - 0.85**12", 'b = "about 0.86"', "b) print(0.8578)"])
def test_a_part_with_code_is_not_missing(code):
    assert statuses(f"# Problem 1\n# a)\nprint(0.2924)\n# b)\n{code}\n# Problem 2", SHEET, "work.py")[1] in "cr"


def test_a_file_keeps_to_its_decimal_sign():
    assert statuses("1a) 0,2924\n1b) 0,8578\n2a) Es sind 11,4 von hundert, also 0,114\n2b) 32,632 %", SHEET) == "cccc"
    assert statuses("1a) 0. 2924\n1b) 1 − 0. 85^12 = 85. 78%\n2a) 0. 114\n2b) 0. 326", SHEET) == "cccc"


@pytest.mark.parametrize("last", ["2 - 0.114", "Q2_x 0.114", "Tehtävä 2 0.114"])
def test_a_problem_is_not_missing_where_its_number_starts_a_line(last):
    assert "m" not in statuses(f"1a: 0.2924\n1_b) 0.8578\n{last}", SHEET)


def test_a_label_may_touch_a_script_without_capitals():
    assert statuses("1.求概率\n(a) 0.2924\n(b) 0.8578\n2.求概率\n(a) 0.114\n(b) 0.5", SHEET) == "cccw"


def test_a_script_shows_each_bare_expression():
    parts = ("66 * 0.15**2 * 0.85**10", "1 - 0.85**12", "0.04*0.93 + 0.96*0.08", "0.04 * 0.93")
    assert statuses(laid_out(parts, "# Problem 1", "# Problem 2", "# a)\n", "# b)\n"), SHEET, "work.py") == "cccw"


def console(*parts):
    return statuses(laid_out(parts, "Problem 1", "Problem 2", "a)\n", "b)\n"), SHEET, "work.txt")


def test_a_pasted_console_is_read_as_code():
    first = "> p <- dbinom(0:12, 12,\n+   0.15)\n> p[3]\n[1] 0.2923585"
    flagged = "> flag <- .04*.93 + .96*.08\n> flag\n[1] 0.114"
    assert console(first, "> sum(p[3:13])\n[1] 0.5565404", flagged, "> .04*.93/flag\n[1] 0.3263158") == "cwcc"
    assert console(first, "> sum(p[3:13])\n[1] 0.8577582", flagged, "> .04*.93/flag\n[1] 0.5") == "crcr"


def test_r_among_words_needs_no_prompts():
    first, flagged = "n <- 12\np <- 0.15\ndbinom(2, n, p)", "flag <- .04*.93 + .96*.08\nflag"
    assert console(first, "1 - (1 - p)^n", flagged, ".04*.93/flag") == "cccc"


@pytest.mark.parametrize(
    "change", ["for (i in 2:12) {\nq <- q * (1 - 0.15)\n}", "and then q <- q^12", "q = q^12 for all"]
)
def test_r_among_words_is_not_worked_out_in_part(change):
    assert console("0.2924", f"q <- 1 - 0.15\n{change}\n1 - q", "0.114", "0.326")[1] != "w"


def test_a_call_of_a_distribution_among_words_is_worked_out():
    assert console('dbinom(2, 12, 0.15)\n"0.2923585"', "0.8578\n1-(pbinom(0, 12, .15))", "0.114", "0.326") == "cccc"
    assert console("dbinom(2, 12, 0.15) = 0.17", "0.8578\n1 - pbinom(1, 12, .15)", "0.114", "0.326")[:2] in ("rr", "wr")


def test_a_multinomial_in_r():
    sheet = "problem 1\nmultinomial(1, 2, 1) * 0.2 * 0.3^2 * 0.5"
    assert statuses("# Problem 1\ndmultinom(c(1, 2, 1), prob = c(2, 3, 5))", sheet, "work.R") == "c"
    assert statuses("# Problem 1\ndmultinom(c(1, 2, 1), 5, c(.2, .3, .5))", sheet, "work.R") == "r"


def test_a_script_of_sentences_is_text():
    answers = [f"We find that the probability is {each}" for each in BARE]
    assert statuses(laid_out(answers, "Problem 1", "Problem 2"), SHEET, "work.py") == "cccc"


def test_knitted_output_tells_the_language():
    work = 'Problem 2\n\na)\n\n    print("By cases")\n\n    ## [1] "By cases"\n\n'
    work += "b)\n\n    .0372/.114\n\n    ## [1] 0.3263158\n"
    assert statuses(work, SHEET)[3] == "c"


def test_a_statement_is_known_without_its_citation():
    sheet = SHEET.replace('"A tray', '"Book 1, 20. A tray').replace('"A blight', '"Book 1, 60. A blight')
    headings = (
        "A tray holds 12 eggs, and each is cracked.",
        "A blight affects 4% of vines. A test flags 93% of them, and 8%.",
    )
    assert statuses(laid_out((*BARE[:3], "0.04 * 0.93 / 0.08"), *headings), sheet)[2] == "c"


def test_the_part_after_h_is_a_letter():
    sheet = "problem 1\nD ~ uniform(1..9)\npart h\nP(D > 2)\npart i\nP(D > 4)"
    assert statuses("Problem 1\nh) 7/9\ni) 4/9", sheet) == "cw"


def test_small_slips_of_typing():
    assert console("(12choose2) * .15^2 * .85^10", '"0.8578"', "P(Flag) = 0.0372 + 0. 0768 = 0. 114", "0.326") == "cccc"


def test_subsections_with_no_section_count_from_one():
    work = laid_out((*BARE[:3], "0.41"), r"\subsection{Eggs}", r"\subsection{Vines}", "\n(a) ", "\n(b) ")
    assert statuses(work, SHEET, "work.tex") == "cccw"


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_an_answer_in_words_after_a_statement_with_no_stop_is_not_missing(gap):
    work = f"Problem 1\na) Find the probability that exactly 2 eggs are cracked{gap}three in ten\nb) 0.8578"
    assert statuses(work, SHEET)[:2] == "rc"


def test_the_x_that_heads_a_table_is_no_label():
    sheet = "problem 1\nX ~ uniform(1..2)\npart i\nE[X]\npart iv\nVar(X)"
    assert (
        statuses("Problem 1\n\n(i)\n\n| x | P(x) |\n|---|---|\n| 1 | 0.5 |\n| 2 | 0.5 |\n\nAnswer: 1.5", sheet)[0]
        == "c"
    )
