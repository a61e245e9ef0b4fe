import gzip
import sys
import threading
from fractions import Fraction

import networkx as nx
import pytest
import sympy

import symprob
from symprob import Limits, Model

POISON = "P(A) = 1/3; P(B | A) = 0.8; P(B | not A) = 0.05"
NETWORK = """network n {}
variable Rain { type discrete [2] { yes, no }; }
variable Wet { type discrete [2] { yes, no }; }
probability (Rain) { table 0.2, 0.8; }
probability (Wet | Rain) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }
"""


def test_an_answer_is_a_fraction_with_its_json():
    answer = Model(POISON).ask("P(A/B)")
    assert type(answer.exact) is Fraction
    assert answer.to_dict() == {
        "kind": "value", "line": 1, "query": "P(A | B)", "exact": "8/9", "decimal": 8 / 9, "notes": [],
    }  # fmt: skip


def test_an_irrational_answer_is_a_sympy_expression():
    assert Model("D ~ uniform(1..6)").ask("SD(D)").exact == sympy.sqrt(105) / 6


def test_a_long_answer_prints():
    assert len(repr(Model().ask("7^20000"))) > 16_000


@pytest.mark.parametrize("question", ["10^400", "10^-400"])
def test_a_number_that_no_float_holds_has_no_decimal(question):
    assert Model().ask(question).decimal is None


def test_run_gives_a_result_for_each_question():
    assert [answer.exact for answer in Model().run(f"{POISON}\nP(B)\nP(A, B)")] == [Fraction(3, 10), Fraction(4, 15)]


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("P(A) = 1/2", symprob.InconsistentError),
        ("P(New | Ac) = 0.5", symprob.NamingError),
        ("New -> A -> New", symprob.ModelError),
        ("for i in 1..3: New[i] ~ bernoulli(i/2)", symprob.ModelError),
        ("P(New) = 0,5", symprob.NotationError),
        ("New ~ uniform(1..10^9)", symprob.LimitError),
        ('load "nowhere.prob"', symprob.FileError),
    ],
)
def test_a_failed_statement_leaves_the_model_as_it_was(statement, error):
    model = Model(POISON)
    with pytest.raises(error):
        model.run(statement)
    assert model.ask("P(A | B)").exact == Fraction(8, 9)
    assert not model.graph
    model.run("var New, New1 in {a, b}")


def test_ask_states_nothing():
    model = Model("P(A) = 1/2")
    with pytest.raises(symprob.NotationError, match="end a claim"):
        model.ask("P(B) = 1/2")
    with pytest.raises(symprob.NamingError):
        model.ask("P(B)")


def test_the_graph_is_read_only():
    graph = Model("A, B -> C; D ~ uniform(1..2); E | C ~ binomial(D, 1/2)").graph
    assert set(graph.edges) == {("A", "C"), ("B", "C"), ("C", "E"), ("D", "E")}
    with pytest.raises(nx.NetworkXError):
        graph.add_edge("C", "A")


def test_files_load_relative_to_the_file_that_names_them(tmp_path):
    (tmp_path / "nets").mkdir()
    (tmp_path / "nets" / "rain.bif.gz").write_bytes(gzip.compress(NETWORK.encode()))
    (tmp_path / "nets" / "more.prob").write_text('load "rain.bif.gz"\nlet Dry = Wet = no\nP(Unasked)')
    (tmp_path / "main.prob").write_text('load "nets/more.prob"')
    answer = symprob.load(tmp_path / "main.prob").ask("P(Rain = yes | not Dry)")
    assert answer.exact == Fraction(9, 13)
    assert "the questions in a loaded file are not asked" in answer.notes


def test_a_file_that_loads_itself_is_refused(tmp_path):
    (tmp_path / "a.prob").write_text('load "b.prob"')
    (tmp_path / "b.prob").write_text('load "a.prob"')
    with pytest.raises(symprob.FileError, match="loads itself"):
        symprob.load(tmp_path / "a.prob")


def test_limits_can_be_changed():
    with pytest.raises(symprob.LimitError, match="--max-values"):
        Model("D ~ uniform(1..6)", limits=Limits(max_values=5))


def test_a_model_works_off_the_main_thread():
    found = []
    thread = threading.Thread(target=lambda: found.append(Model(POISON).ask("P(A | B)").exact))
    thread.start()
    thread.join()
    assert found == [Fraction(8, 9)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A, B ~ bernoulli(1/2); P(A, B)", "separate draws"),
        ("A ~ bernoulli(1/2); B | A ~ bernoulli(1); B | ~A ~ bernoulli(0); C ~ bernoulli(B); P(C)", "the graph"),
    ],
)
def test_an_answer_says_what_independence_it_rests_on(text, words):
    assert any(words in note for note in Model().run(text)[0].notes)


def test_numbers_too_long_for_python_to_print_pass_through_sympy():
    limit = sys.get_int_max_str_digits()
    exact = symprob.Model().ask("log(10^4400 + 1)").exact
    assert 10_131 < exact < 10_132
    assert sys.get_int_max_str_digits() == limit


def test_an_estimate_says_that_a_size_must_allow_its_evidence():
    (note,) = Model("K ~ binomial(n, p)").ask("mle(p | K = 2)").notes
    assert note == "this holds where `n` makes the evidence possible"
    assert not Model("K ~ binomial(9, p)").ask("mle(p | K = k)").notes
