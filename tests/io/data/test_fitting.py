"""Options, declared values, and leave-one-out against plain refitting."""

import random
from fractions import Fraction
from math import prod

import pytest

from symprob.errors import SymprobError
from symprob.io.data.counts import GRID, Options
from symprob.io.data.fitting import learn, naive_bayes
from symprob.io.data.table import Inline

TABLE = Inline("size,kind\n10,a\n2,a\n2.0,B\n?,B\n2,\n")


def test_declared_names_and_values():
    declared = {"Size": ("2", "10", "11"), "Kind": ("a", "b")}
    learned = naive_bayes(TABLE, "Kind", Options(smoothing=Fraction(1), missing=("?",)), declared)
    assert learned.tables[1].name == "Size"
    assert learned.tables[1].row(("b",)) == {"2": Fraction(1, 2), "10": Fraction(1, 4), "11": Fraction(1, 4)}
    assert "1 row with no `Kind`" in learned.notes[0]
    with pytest.raises(SymprobError, match=r"line 5: `\?`"):
        naive_bayes(TABLE, "Kind", Options(), declared)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (Options(smoothing=Fraction(1), beta=Fraction(1)), "at least 4"),
        (Options(smoothing=Fraction(-1)), "negative"),
        (Options(model="bernoulli"), "`text`"),
        (Options(model="multinomial"), "`text`"),
        (Options(features=("kind",)), "twice"),
        (Options(features=("sise",)), "did you mean `size`"),
        (Options(encoding="cp949"), "text file"),
    ],
)
def test_a_bad_option(options, said):
    with pytest.raises(SymprobError, match=said):
        naive_bayes(TABLE, "kind", options, {})


def generated(seed):
    """Every word and value is in several rows, so that refitting without one keeps them all."""
    chance = random.Random(seed)
    rows = [("x", "p", "u v w z"), ("y", "q", "u v w z")] * 2
    for kind in chance.choices("xy", k=14):
        rows.append(
            (kind, chance.choice("pq" + "pq"[kind == "x"]), " ".join(chance.choices("uvwz" + "uv"[kind == "x"], k=3)))
        )
    return rows


def inline(rows):
    return Inline("k,f,t\n" + "\n".join(map(",".join, rows)))


@pytest.mark.parametrize("model", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("seed", range(3))
def test_auto_is_the_best_by_refitting(model, seed):
    rows = generated(seed)

    def is_right(index, alpha):
        learned = naive_bayes(inline(rows[:index] + rows[index + 1 :]), "k", Options(alpha, text="t", model=model), {})
        (prior, feature), (kind, value, message) = learned.tables, rows[index]
        scores = {k: prior.row(())[k] * feature.row((k,))[value] * learned.text.likelihood(message, k) for k in "xy"}
        return 2 * scores[kind] > sum(scores.values())

    right = {alpha: sum(is_right(index, alpha) for index in range(len(rows))) for alpha in GRID}
    learned = naive_bayes(inline(rows), "k", Options("auto", text="t", model=model), {})
    assert learned.tables[1].alpha == max(GRID, key=right.get)
    assert f"{max(right.values())} of {len(rows)}" in learned.smoothing


@pytest.mark.parametrize("seed", range(3))
def test_auto_on_a_graph(seed):
    rows, graph = generated(seed), {"k": [], "f": ["k"]}

    def chance(index, alpha):
        root, child = learn(inline(rows[:index] + rows[index + 1 :]), graph, Options(alpha), {}).tables
        return root.row(())[rows[index][0]] * child.row(rows[index][:1])[rows[index][1]]

    best = max(GRID, key=lambda alpha: prod(chance(index, alpha) for index in range(len(rows))))
    assert learn(inline(rows), graph, Options("auto"), {}).tables[0].alpha == best


def with_column(cells):
    return Inline("id,f,k\n" + "".join(f"{cell},{'ab'[at % 2]},{'xyy'[at % 3]}\n" for at, cell in enumerate(cells)))


@pytest.mark.parametrize(
    "cells",
    [range(10), range(30), [f"2024-01-{day} 09:00" for day in range(10, 20)], ["", "?", *"abcdefghij", "", "?"]],
)
def test_an_identifier_is_no_feature(cells):
    table, missing = with_column(cells), ("?",)
    with pytest.raises(SymprobError, match=r"`id`.*`features`, such as `f`"):
        naive_bayes(table, "k", Options(missing=missing), {})
    assert naive_bayes(table, "k", Options(features=("id",)), {}).tables[1].name == "id"
    assert naive_bayes(table, "k", Options(text="id"), {}).text.name == "id"


@pytest.mark.parametrize(("cells", "notes"), [("abcdefghi", 0), ("abcdefghij" * 2, 0), ([*"abcdefghij", " a"], 1)])
def test_values_that_are_few_or_repeat_are_a_feature(cells, notes):
    learned = naive_bayes(with_column(cells), "k", Options(), {})
    assert learned.tables[1].name == "id"
    assert ["if it is an ID" in note for note in learned.notes] == [True] * notes
