"""NaiveBayes against scikit-learn, on generated data."""

import random
from fractions import Fraction

import numpy
import pandas
import polars
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

from symprob import ModelError, NaiveBayes


def categorical():
    chance = numpy.random.default_rng(1)
    y = chance.integers(3, size=300)
    return numpy.minimum(chance.integers(4, size=(300, 6)), y[:, None] + 1), y


@pytest.mark.parametrize("alpha", [1, 0.1])
@pytest.mark.parametrize("form", [numpy.array, pandas.DataFrame, polars.DataFrame])
def test_categorical(alpha, form):
    X, y = categorical()
    ours, theirs = NaiveBayes(alpha).fit(form(X), y), CategoricalNB(alpha=alpha).fit(X, y)
    assert abs(ours.predict_proba(form(X)) - theirs.predict_proba(X)).max() < 1e-12
    assert (ours.predict(form(X)) == theirs.predict(X)).all()


@pytest.mark.parametrize("alpha", [1, 0.25])
@pytest.mark.parametrize(("model", "peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)])
def test_text(alpha, model, peer):
    chance = random.Random(2)
    y = chance.choices(range(3), k=200)
    messages = [" ".join(f"W{chance.randrange(150 + 40 * kind)}!" for _ in range(12)) for kind in y]
    vectors = CountVectorizer().fit(messages[:100])
    theirs = (
        peer(alpha=alpha).fit(vectors.transform(messages[:100]), y[:100]).predict_proba(vectors.transform(messages))
    )
    ours = NaiveBayes(alpha, model=model).fit(messages[:100], y[:100]).predict_proba(messages)
    assert abs(ours - theirs).max() < 1e-12


@pytest.mark.parametrize(("model", "odds"), [("multinomial", 2**1000), ("bernoulli", 4**1000)])
def test_a_large_vocabulary(model, odds):
    words = [f"w{index}" for index in range(50_000)]
    fitted = NaiveBayes(1, model=model).fit([" ".join(words[:25_000]), " ".join(words[25_000:])], ["a", "b"])
    assert fitted.predict_proba([" ".join(words[:1000])], exact=True)[0, 0] == Fraction(odds, odds + 1)


def test_cross_validation():
    X, y = categorical()
    assert cross_val_score(NaiveBayes(1), X, y, cv=3).min() > 1 / 3


def test_no_answer_is_an_error():
    with pytest.raises(ModelError, match="every class scores 0"):
        NaiveBayes().fit([["a", "c"], ["b", "d"]], [0, 1]).predict([["a", "d"]])
    with pytest.raises(ModelError, match="unknown"):
        NaiveBayes().fit([["a"], [None]], [0, 1]).predict([["a"]])
    with pytest.raises(ModelError, match="`fit`"):
        NaiveBayes().predict([["a"]])


@pytest.mark.parametrize("form", [list, numpy.array, pandas.DataFrame, polars.DataFrame])
def test_classes_as_a_table_with_one_column(form):
    X, y = [["a"], ["b"], ["b"]], numpy.array([["yes"], ["no"], ["no"]])
    fitted = NaiveBayes().fit(X, form(y))
    assert fitted.predict(X).tolist() == ["yes", "no", "no"]
    assert fitted.score(X, form(y)) == 1


def test_the_score_leaves_out_rows_with_no_class():
    X = [["a"], ["b"], ["b"]]
    fitted = NaiveBayes().fit(X, ["yes", "no", None])
    assert fitted.score(X, ["yes", "other", None]) == 1 / 2
    with pytest.raises(ModelError, match="no row has a class"):
        fitted.score(X, [None] * 3)


@pytest.mark.parametrize(
    ("X", "y", "said"),
    [
        ([["a"]], None, "not a list"),
        ([["a"]], [[0, 1]], "one column"),
        (CountVectorizer().fit_transform(["win now"]), [0], "sparse"),
    ],
)
def test_what_is_no_table_or_no_classes(X, y, said):
    with pytest.raises(ModelError, match=said):
        NaiveBayes().fit(X, y)
