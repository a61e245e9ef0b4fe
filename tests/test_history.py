"""A model with a history of errors, suppositions and undone entries answers as a fresh one does."""

import gc
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symprob import InconsistentError, Model, SymprobError, budget
from symprob.apps.repl.conversation import Conversation
from symprob.maths.calculus.factoring import factored
from symprob.model.journal import Journal
from symprob.source import Source

# A few names, each with several meanings, so that what is taken back is soon stated again in another way.
FACTS = """
P(A) = 1/2 # P(A) = 1/3 # P(B) = 1/2 # P(B | A) = 1 # P(A, B) = 1/8 # P(A) = p # A ⊥ B # A -> B # A, B -> C # B -> X
event X # var X in 1..3 # var X in 0..1 # var Z # X ~ uniform(1..2) # X ~ uniform(1..4) # X ~ bernoulli(P(A, B))
X | A ~ {1: 1} # X | not A ~ {5: 1} # A ~ bernoulli(1/4) # E[X] = 3 # X ⊥ A # Y ~ bernoulli(P(A, B)) # Y ~ uniform(1..X)
let Y = X + 1 # let Y = p X # let Y = X > 1 # let n = 2 # let n = P(A) # param p # p = 0 # p = 1/2 # P(X = x) = k x
for i in 1..2: P(T[i]) = 1/2; P(Typo) # for i in 1..2: T[i] ~ bernoulli(i/2 + 1/2) # P(B) = 2 # P(A) = 1/2 +
"""
QUESTIONS = """
P(A) # P(A, B) # P(B | A) # P(X) # E[X] # P(Y) # E[Y] # sum_y y # n # 2n # p # A ⊥ B? # P(T1) # P(Typo) # map(X)
check P(X) + P(not X) = 1 >= P(X)^2 # check E[X^2] = E[X] # check P(A, B) = P(A) P(B) # check P(Y) <= n
"""


def listed(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" # ")]


def answers(model, question):
    try:
        found = model.ask(question).to_dict()
    except SymprobError as error:
        return error.code
    return {key: found.get(key) for key in ("kind", "query", "exact", "parts", "rows", "best", "verdict")}


def asked(random):
    supposed = random.choice(
        [fact for fact in listed(FACTS) if not fact.startswith(("let", "var", "event", "for", "param"))]
    )
    question = random.choice(listed(QUESTIONS))
    return random.choice(
        [question, question, f"{question} where {supposed}", f"{random.choice(listed(FACTS))}\n{question}"]
    )


@given(st.randoms())
def test_errors_and_suppositions_leave_no_trace(random):
    model, kept, errors = Model(), [], []
    for _ in range(14):
        try:
            model.ask(asked(random))
        except SymprobError as error:
            errors.append(error)  # with its traceback, as a notebook or a log keeps it
        try:
            model.run(fact := random.choice(listed(FACTS)))
            kept.append(fact)
        except SymprobError as error:
            errors.append(error)
        if random.random() < 0.2:
            errors.clear()
            gc.collect(1)
    for question in random.sample(listed(QUESTIONS), 6):
        assert answers(model, question) == answers(Model("\n".join(kept)), question), (kept, question)


@given(st.randoms())
def test_undo_leaves_no_trace(random):
    conversation = Conversation()
    for _ in range(16):
        conversation.enter(Source(random.choice(listed(FACTS))), lambda _: None)
        answers(conversation.model, asked(random))
        if random.random() < 0.35:
            conversation.undo()
    fresh = Conversation()
    for entry in conversation.entries:
        assert fresh.enter(Source(entry.text), lambda _: None).is_kept
    for question in random.sample(listed(QUESTIONS), 6):
        assert answers(conversation.model, question) == answers(fresh.model, question), (fresh.entries, question)


def test_a_caught_error_takes_no_later_fact_back():
    model = Model("P(A) = 1/2; P(B) = 1/3")
    with pytest.raises(SymprobError) as caught:
        model.ask("P(Typo)")
    model.run("A ⊥ B")
    del caught
    gc.collect()
    assert model.ask("P(A, B)").exact == Fraction(1, 6)


def test_an_abandoned_stream_takes_no_later_fact_back():
    model = Model("P(A) = 1/2; P(B) = 1/3")
    results = model.stream(Source("for i in 1..3: P(A)"))
    next(results)
    model.run("A ⊥ B")
    results.close()
    assert model.ask("P(A, B)").exact == Fraction(1, 6)


def test_notes_go_with_what_is_taken_back():
    model = Model("event A, B")
    with suppress(SymprobError):
        model.ask("P(AB) = 1/2; P(Typo)")
    assert not any("side by side" in note for note in model.ask("P(A)").notes)


def test_threads_do_not_see_what_others_suppose():
    model = Model("X ~ binomial(6, p)")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: model.ask(f"E[X] where p = {n}/60").exact, range(60)))
    assert found == [Fraction(n, 10) for n in range(60)]


@pytest.mark.parametrize("narrowing", ["Z ~ uniform(1..2)", "P(X) = 0.2", "event X"])
def test_narrower_values_take_no_older_fact_back(narrowing):
    model = Model("event A; var Z; P(Z = z) = 1/3; E[X] = 5; P(A) = 0.3")
    with pytest.raises(SymprobError, match="needs other values"):
        model.run(f"P(B) = 1/2; {narrowing}")
    assert model.ask("P(A) + P(B)").exact == Fraction(4, 5)


def test_a_refused_table_takes_no_older_fact_back():
    model = Model("D ~ {1: 1, 2: 0}; B ~ {1: 1/4, 2: 3/4}")
    with pytest.raises(SymprobError, match="no distribution"):
        model.run("P(D = 1 | C = 2) = 0")
    assert model.ask("P(B = 1)").exact == Fraction(1, 4)


@pytest.mark.parametrize(
    "rest", ["P(X = 2) = 0.9", "P(B | 7) = 0.2; P(X = 2) = 0.7", "P(Y = 1) = 0.5; P(Y = 2) = 0.5; P(X = 2) = 0.9"]
)
def test_the_values_that_a_table_lists_fall_with_any_of_its_rows(rest):
    model = Model("P(A) = 0.2")
    with pytest.raises(SymprobError):
        model.run(f"P(X = 1) = 0.3; {rest}")
    model.run("P(X = 1) = 0.3; P(X = 2) = 0.6; P(X = 3) = 0.1")
    assert model.ask("E[X] + P(A)").exact == 2


def test_asking_does_not_keep_a_piece_from_following():
    model = Model("f(x) = c for 0 < x < 1; A ~ bernoulli(c/2)")
    assert model.ask("c").exact == 1
    assert model.posterior("A") == {True: Fraction(1, 2), False: Fraction(1, 2)}
    assert set(model.marginals()) == {"X", "A"}
    model.run("f(x) = c for 1 < x < 2")
    assert model.ask("c").exact == Fraction(1, 2)


def test_factoring_costs_the_same_the_second_time():
    x, y = sympy.symbols("first second")
    costs = []
    for _ in range(2):
        with budget.statement(solver_time=5, timeout=60):
            factored(sympy.exp((x + 1) * (y + 2)) + 1)
            costs.append(budget.spent())
    assert costs[0] == costs[1] > 0


def test_a_question_that_is_taken_back_keeps_no_piece_from_following():
    conversation = Conversation()
    for text in ("f(x) = c for 0 < x < 1", "c"):
        conversation.enter(Source(text), lambda _: None)
    conversation.keep(1)
    assert conversation.enter(Source("f(x) = c for 1 < x < 2"), lambda _: None).is_kept
    assert conversation.model.ask("c").exact == Fraction(1, 2)


def test_the_alarm_waits_for_a_roll_back(monkeypatch):
    def ring_at_the_end(journal, mark, undo=Journal.roll_back):
        undo(journal, mark)
        signal.raise_signal(signal.SIGALRM)

    model = Model("event B")
    before = model.runner.checkpoint()
    model.run("p = 1/2")
    with monkeypatch.context() as patch, suppress(budget.Timeout), budget.alarm(1000):
        patch.setattr(Journal, "roll_back", ring_at_the_end)
        model.runner.roll_back(before)
    with pytest.raises(InconsistentError):
        model.run("P(B) = 2")


def test_a_claim_about_a_chain_costs_the_same_the_second_time():
    model, costs = Model("W[0..] ~ markov({a, b}, [[1 - p, p], [1/2, 1/2]]); let T = min{t >= 1 : W[t] = a}"), []
    for _ in range(2):
        with budget.statement(solver_time=5, timeout=60):
            assert model.ask("E[T] >= 1?").verdict == "yes"
            costs.append(budget.spent())
    assert costs[0] == costs[1] > 0
