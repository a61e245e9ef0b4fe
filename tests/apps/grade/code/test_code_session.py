"""What R and Python code comes to, from its text."""

from fractions import Fraction as F

import pytest

import symprob
from symprob.apps.grade.code.computed import Comment, Computed
from symprob.apps.grade.code.session import CodeSession, is_code
from symprob.io.documents.blocks import Block


def read(language, text, session=None, **fields):
    return (session or CodeSession()).read(Block("code", text, 1, language=language, **{"is_run": True} | fields))


def shown(language, text, session=None, **fields):
    return [x for x in read(language, text, session, **fields) if isinstance(x, Computed) and x.is_shown]


@pytest.mark.parametrize(
    ("language", "text", "value"),
    [
        ("r", "-2^2 + 2^-1 + 2^3^2", F(1017, 2)),
        ("r", "sum(-1:2 * 2) + 7 %% 4 * 2 + -7 %/% 2", 6),
        ("r", "0.4 -> p.a\nq = 1 -\n p.a\nq", F(3, 5)),
        ("r", "x <- c(a = 0.2, b = 0.8); x[['b']] + x['a']", 1),
        ("r", "c <- 2; sum(c(c, 1) * rep(1:2, each = 2))", 9),
        ("r", "x <- 1:4; sum(x[x > 2]) / length(x[-1])", F(7, 3)),
        ("r", "sum(seq(0.1, 0.5, by = 0.2))", F(9, 10)),
        ("r", "p <- c(.5, .5); d <- data.frame(x = c(1, 3), p); d$w <- d$x * d$p; sum(d$w) + d[2, 'x']", 5),
        ("r", "weighted.mean(c(1, 2), c(3, 1))", F(5, 4)),
        ("r", "f <- function(x, n = 2) {\n if (x > 1) {\n return(x^n)\n }\n else x\n}\nf(3) + f(n = 5, 1)", 10),
        ("r", "s <- 0\nfor (i in 1:4)\n s <- s + 1/i\ns", F(25, 12)),
        ("r", "x <- numeric(3); for (i in 1:3) x[i] <- i^2; x |> sum()", 14),
        ("r", "pbinom(1, 3, 0.5, lower.tail = FALSE) + dbinom(0, size = 2, prob = 0.1)", F(131, 100)),
        ("r", "phyper(1, 3, 2, 2) * choose(5, 2) / factorial(3)", F(7, 6)),
        ("r", "sum(ifelse(1:3 > 1, 0.5, 0))", 1),
        ("r", "1 - prod((365 - 0:2) / 365)", 1 - F(364 * 363, 365**2)),
        ("r", "sqrt(2)^2", 2),
        ("r", "MASS::fractions(0.05 / 0.11)", F(5, 11)),
        ("python", "from fractions import Fraction as Q\nQ(1, 3) + Q('1/6')", F(1, 2)),
        ("python", "from scipy import stats\nstats.binom(3, 0.5).sf(1) + stats.hypergeom.pmf(1, 5, 3, 2)", F(11, 10)),
        ("python", "import numpy as np\nx = np.array([1, 3])\n(x / x.sum())[1]", F(3, 4)),
        ("python", "d = {'a': 0.2, 'b': 0.3}\nd['c'] = 0.1\nsum(v for k, v in d.items() if k != 'a')", F(2, 5)),
        ("python", "from itertools import product\nsum(a + b == 7 for a, b in product(range(1, 7), repeat=2))", 6),
        ("python", "%matplotlib inline\n!pip install x\nprint 0.5 * 3", F(3, 2)),
        ("python", "a = 2\nb = ) 3\na", 2),
    ],
)
def test_plain_arithmetic(language, text, value):
    last = shown(language, text)[-1]
    assert last.value == value
    assert F(symprob.Model().ask(last.formula).exact) == value


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("r", "9^9^9^9"),
        ("r", "factorial(365) / factorial(342)"),  # which overflows
        ("r", "(1e20 + 1) - 1e20"),
        ("r", "0.1 + 0.2 == 0.3"),
        ("r", "round(0.1235, 3)"),
        ("r", "floor(0.29 * 100)"),
        ("r", "x <- 1; f <- function() x <<- 2; f(); x"),
        ("r", "x <- 1; x %<>% g(); x"),
        ("r", "x <- c(1, 2); x[k] <- 5; sum(x)"),
        ("r", "x <- c(1, 2); names(x)[k] <- 'a'; x[1]"),
        ("r", "x <- 1; for (i in rows) x <- 2; x"),
        ("r", "x <- 1; if (k) x <- 2; x"),
        ("r", "x <- 1; assign('x', 2); x"),
        ("r", "x <- 1; source('more.R'); x"),
        ("r", "x <- 1\nx <- 2 3\nx"),
        ("r", "sum <- other; sum(1, 2)"),
        ("r", "`+` <- function(a, b) 0; 1 + 2"),
        ("r", "length(c(1, k))"),
        ("r", "f <- function() { if (k) return(1); 2 }; f()"),
        ("r", "f <- function(x) f(x); f(1)"),
        ("r", "x <- 0; while (TRUE) x <- x + 1; x"),
        ("python", "2 ^ 3"),
        ("python", "v, t = [1, 1], 0\nfor i, x in enumerate(v):\n  v[1] = 5\n  t += x\nt"),
        ("python", "9**9**9**9"),
        ("python", "a = [1]\nb = a\nb.append(2)\nsum(a)"),
        ("python", "a = [1]\nchange(a)\nsum(a)"),
        ("python", "a = np.array([1., 2.])\nb = a[:1]\nb *= 2\na.sum()"),
        ("python", "a = [1]\nclass K:\n  def m(self): a.append(2)\nK().m()\nsum(a)"),
        ("python", "g = (k for k in [1, 2])\nsum(g)\nsum(g)"),
        ("python", "from mine import sum\nsum([1])"),
        ("python", "x = 1\nfrom mine import *\nx"),
        ("python", "x = 1\n%run other.py\nx"),
        ("python", "x = 1\nwith open('f') as x: pass\nx"),
        ("python", "np.prod(np.arange(1, 30))"),
        ("python", "+".join(["1"] * 3000)),
    ],
    ids=lambda each: each[:40],
)
def test_anything_else_is_unknown(language, text):
    last = shown(language, text)[-1]
    assert last.value is None and not last.is_random


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("r", "f <- function() sample(6, 1); x <- replicate(100, f()); mean(x == 1)"),
        ("r", "n <- 0; for (i in 1:10) if (runif(1) < 0.5) n <- n + 1; cat('about', n / 10)"),
        ("python", "from random import choice as pick\nr = []\nfor _ in range(9): r.append(pick([0, 1]))\nsum(r) / 9"),
        ("python", "x = stats.binom(3, 0.5).rvs(100)\nprint(f'{(x > 1).mean():.2f}')"),
        ("python", "rng = np.random.default_rng()\nround(rng.integers(6) / 2, 2)"),
    ],
)
def test_a_simulation_is_random(language, text):
    (found,) = shown(language, text)
    assert found.value is None and found.is_random


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("r", "library(x); options(digits = 4); set.seed(1); knitr::opts_chunk$set(fig.height = 3.5)"),
        ("r", "d <- read.csv('f'); hist(d$x, breaks = 25); g <- ggplot(d) + geom_bar(); g; print(g)"),
        ("python", "#| echo: false\nimport matplotlib.pyplot as plt\nplt.rcParams['a'] = 0.75\nplt.show()"),
        ("python", "fig, ax = plt.subplots()\nax.set_xlim(0, 1)"),
        ("python", "0.5;"),
    ],
)
def test_set_up_gives_nothing(language, text):
    assert read(language, text) == []


def test_assignments_comments_and_words():
    text = '# part b\np <- 0.05 / 0.11  # Bayes\ncat("So:\\n")\ncat("It is", round(100 * p, 1), "%\\n")'
    heading, assigned, words, answer = read("r", text)
    assert (heading, words) == (Comment(0, "part b"), Comment(2, "So:"))
    assert (assigned.name, assigned.is_shown, assigned.comment, assigned.value) == ("p", False, "Bayes", F(5, 11))
    assert (answer.value, answer.formula, answer.places) == (F(91, 2), "100 * (0.05 / 0.11)", 1)
    assert (answer.before, answer.is_percent, answer.inputs) == ("It is", True, {100, F(5, 100), F(11, 100)})


@pytest.mark.parametrize(
    ("language", "text", "value", "is_percent"),
    [
        ("r", "sprintf('%.1f%%', 100 / 3)", F(333, 10), True),
        ("r", "scales::percent(1/3, accuracy = 0.1)", F(333, 10), True),
        ("r", "p <- 1/3; glue('it is {round(p, 2)}')", F(33, 100), False),
        ("r", "format(2/3, digits = 2)", F(67, 100), False),
        ("python", "print('{p:.0%}'.format(p=2/3))", 67, True),
        ("python", "a, b = 6, 36\nprint(f'{a}/{b}')", F(1, 6), False),
        ("python", "print('The chance is 0.45')", F(9, 20), False),
    ],
)
def test_formats(language, text, value, is_percent):
    (found,) = shown(language, text)
    assert (found.value, found.is_percent) == (value, is_percent)


def test_a_rounded_value_is_written_as_its_decimal_and_a_long_formula_as_its_value():
    assert shown("r", "p <- round(1/3, 2); 1 - p")[0].formula == "1 - 0.33"
    assert shown("r", "sum(rep(0.125, 200))")[0].formula == "25"


def test_a_cell_shows_its_last_expression_and_a_script_every_one():
    assert [each.value for each in shown("python", "1\n2")] == [2]
    assert [each.value for each in shown("python", "1\n2", is_run=False)] == [1, 2]


def test_code_that_is_not_run_changes_nothing_for_code_that_is():
    session = CodeSession()
    read("r", "x <- 1", session)
    read("r", "x <- x + 1", session, is_run=False)
    assert shown("r", "x", session, is_run=False)[0].value == 2
    assert session.inline("x / 4", "r").value == F(1, 4)
    assert session.inline("Sys.Date()", "r") is None


@pytest.mark.parametrize(
    ("language", "text", "output", "expected"),
    [
        ("r", "5/11", "## [1] 0.4545455", [(F(5, 11), "0.4545455", False)]),
        ("r", "5/11", "[1] 0.4545", [(F(5, 11), "0.4545", False)]),
        ("r", "5/11", "[1] 0.4545461", [(F(5, 11), "0.4545461", True)]),
        ("r", "1/4", "Warning message:\n  in line 3\n[1] 0.25", [(F(1, 4), "0.25", False)]),
        ("r", "c(x1 = 1, `2` = 3)", "x1  2 \n 1  3", [(1, "1", False), (3, "3", False)]),
        ("r", "round(0.1235, 3)", "[1] 0.124", [(F(124, 1000), "0.124", False)]),
        ("r", "mean(d$x); 1 > 2", "[1] 3.5\n[1] FALSE", [(None, "3.5", False), (False, "FALSE", False)]),
        ("r", "summary(d)", "1 2 3 4\n5 6 7 8\n9 10", [(None, "", False)]),
        ("r", "1/4", "", []),
        ("python", "5/11", "0.4545454545454546", [(F(5, 11), "0.4545454545454546", False)]),
        ("python", "5/11", "0.4545455", [(F(5, 11), "0.4545455", True)]),
        ("python", "print 1/2", "0", [(F(1, 2), "0", True)]),
        ("python", "1 - 0.9 - 0.1", "-2.7755575615628914e-17", [(0, "-2.7755575615628914e-17", False)]),
        ("python", "Fraction(5, 11)", "Fraction(5, 11)", [(F(5, 11), "5/11", False)]),
        ("python", "print('P(X=2) is', 0.5)", "P(X=2) is 0.5", [(F(1, 2), "0.5", False)]),
        ("python", "x = 1", "0.7", [(None, "0.7", False)]),
        ("", "> 1/4 + c(1)\n[1] 1.25\n> y <- 2", None, [(F(5, 4), "1.25", False)]),
    ],
)
def test_stored_output(language, text, output, expected):
    assert [(x.value, x.printed, x.disagrees) for x in shown(language, text, output=output)] == expected


def test_a_cell_that_failed_may_not_have_assigned_anything():
    session = CodeSession()
    assert read("python", "oops()\nx = 2\nx", session, output="NameError: oops", has_failed=True) == []
    assert session.inline("x", "python").value is None


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("p <- 0.3\np * 2", "r"),
        ("dbinom(2, 5, 0.5)", "r"),
        ("import math\nprint(math.comb(5, 2))", "python"),
        ("a = 0.3\nb = a * 2\nb", "python"),
        ("P(T) = 0.067", ""),
        ("P(A) = 0.3 * 0.2 = 0.06\nP(B) = choose(5, 2) / 32", ""),
        ("x = 0.3 * 0.2\n  = 0.06", ""),
        ("0.3 * 0.2", ""),
        ("So the answer is 0.3.", ""),
    ],
)
def test_is_code(text, language):
    assert is_code(text) == language
