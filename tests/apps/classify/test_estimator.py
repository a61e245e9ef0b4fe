"""NaiveBayes against scikit-learn, on generated data."""

import random
from fractions import Fraction

import numpy
import pandas
import polars
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from symprob import LimitError, Model, ModelError, NaiveBayes, NamingError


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


@pytest.mark.parametrize(
    "names", [["2", "10", "9"], [2, 10, -9], [2.0, 10.0, 9.0], ["b", "C", "1"], [True, False, True]]
)
@pytest.mark.parametrize("by_name", [False, True])
def test_classes_are_in_the_order_that_metrics_assume(names, by_name):
    X, y = categorical()
    y, frame = numpy.array(names)[y], pandas.DataFrame(X)
    ours = NaiveBayes(1).fit(frame.assign(y=y), "y") if by_name else NaiveBayes(1).fit(X, y)
    theirs = CategoricalNB().fit(X, y)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert log_loss(y, ours.predict_proba(frame)) == pytest.approx(log_loss(y, theirs.predict_proba(X)))
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    assert ours.n_features_in_ == 6


def test_a_tie_goes_to_the_first_of_the_classes():
    assert NaiveBayes().fit([["a"], ["a"]], ["2", "10"]).predict([["a"]]).tolist() == ["10"]


def counts():
    """The last word is never seen in training."""
    chance = numpy.random.default_rng(3)
    y = chance.integers(3, size=60)
    X = chance.poisson(chance.uniform(0, 3, size=(3, 8))[y])
    X[:40, -1] = 0
    return X, y


@pytest.mark.parametrize(("model", "peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)])
@pytest.mark.parametrize(
    "form",
    [
        numpy.array,
        numpy.float32,
        numpy.ndarray.tolist,
        pandas.DataFrame,
        polars.DataFrame,
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_counts(model, peer, form):
    X, y = counts()
    ours, theirs = NaiveBayes(0.5, model=model).fit(form(X[:40]), y[:40]), peer(alpha=0.5).fit(X[:40], y[:40])
    assert abs(ours.predict_proba(form(X)) - theirs.predict_proba(X)).max() < 1e-12
    assert abs(ours.predict_log_proba(form(X)) - theirs.predict_log_proba(X)).max() < 1e-12


def test_counts_go_by_their_names(tmp_path):
    (tmp_path / "t.csv").write_text("id,win,lunch,kind\na,3,0,spam\nb,1,2,ham\n")
    fitted = NaiveBayes(1, model="multinomial", features=["win", "lunch"]).fit(tmp_path / "t.csv", "kind")
    assert fitted.predict_proba([{"lunch": 0, "win": 2}], exact=True).tolist() == [[Fraction(1, 5), Fraction(4, 5)]]


def test_counts_choose_the_smoothing_that_their_messages_do():
    X, y = counts()
    messages = ["-" + "".join(f"w{word} " * times for word, times in enumerate(row)) for row in X]
    from_counts, from_text = NaiveBayes("auto", model="multinomial").fit(X, y), NaiveBayes("auto").fit(messages, y)
    assert from_counts.smoothing_ == from_text.smoothing_


@pytest.mark.parametrize(
    ("cell", "error", "said"),
    [
        (-1, ValueError, "Negative"),
        (0.5, ValueError, "row 1 .* `x1`, which is not a whole number"),
        (numpy.nan, ValueError, "NaN"),
        ("red", ValueError, "leave `model` out"),
        (10**12, LimitError, "so large"),
    ],
)
def test_what_is_no_count(cell, error, said):
    with pytest.raises(error, match=said):
        NaiveBayes(1, model="multinomial").fit([[1, 2], [2, 1]], [0, 1]).predict(numpy.array([[1, cell]]))


def test_logs_of_posteriors_that_no_float_holds():
    fitted = NaiveBayes(1, model="multinomial").fit([[1, 0], [0, 1]], ["a", "b"])
    logs = fitted.predict_log_proba([[2000, 0], [100, 0]])
    assert logs[0, 1] == pytest.approx(-2000 * numpy.log(2)) and logs[1, 0] == -(2.0**-100)
    assert NaiveBayes().fit([["x"], ["y"]], [0, 1]).predict_log_proba([["x"]]).tolist() == [[0, -numpy.inf]]


def test_in_a_pipeline_and_a_search():
    messages, y = ["win now", "win cash", "lunch now", "lunch soon"] * 2, ["spam", "spam", "ham", "ham"] * 2
    pipeline = make_pipeline(CountVectorizer(), NaiveBayes(model="multinomial"))
    search = GridSearchCV(
        pipeline, {"naivebayes__smoothing": [1, 2]}, scoring="neg_log_loss", cv=2, error_score="raise"
    )
    assert is_classifier(pipeline) and search.fit(messages, y).best_params_ == {"naivebayes__smoothing": 1}


def test_an_identifier_is_refused():
    with pytest.raises(ModelError, match="`x0`, as an ID"):
        NaiveBayes().fit([[row, "a"] for row in range(10)], [0, 1] * 5)


TENTHS = [0.1, 0.2, 0.2, 0.3]


@pytest.mark.parametrize(
    "frame",
    [
        *(pandas.DataFrame({"X": TENTHS}, dtype=kind) for kind in ("float32", "Float32", "float16")),
        pandas.DataFrame({"X": TENTHS}, dtype="float32").astype("category"),
        polars.DataFrame({"X": TENTHS}, schema={"X": polars.Float32}),
    ],
)
def test_a_narrow_float_is_the_decimal_that_it_prints_as(frame):
    assert Model('data "d"', tables={"d": frame}).ask("P(X <= 0.2)").exact == Fraction(3, 4)
    assert NaiveBayes().fit(frame, list("abba")).predict_proba([[0.2]]).tolist() == [[0, 1]]


def test_a_masked_cell_is_not_recorded():
    X = numpy.ma.array([[1], [2], [2], [1], [1]], mask=[[0], [0], [1], [1], [0]])
    y = numpy.ma.array([0, 1, 0, 1, 1], mask=[0, 0, 0, 0, 1])
    assert NaiveBayes().fit(X, y).predict_proba([[1]]).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("X", "y"),
    [([["a"], ["b"]], {"u": 0, "v": 1}), ([["a"], ["b"]], {0, 1}), ({"a", "b"}, [0, 1]), ([{1, 2}, {3, 4}], [0, 1])],
)
def test_rows_and_classes_must_have_an_order(X, y):
    with pytest.raises(ModelError, match="is not a"):
        NaiveBayes().fit(X, y)


@pytest.mark.parametrize("y", ["A", [0, 0, 1]])
def test_a_column_does_not_stand_for_its_twin_in_another_case(y):
    classifier = NaiveBayes(1).fit(pandas.DataFrame({"a": list("xxy"), "A": list("yxx")}), y)
    with pytest.raises(NamingError, match="no column `a`"):
        classifier.predict(pandas.DataFrame({"A": ["x"]}))
