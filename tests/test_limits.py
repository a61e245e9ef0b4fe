"""What a statement changes in the process, it puts back, from any thread and on any Python."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import mpmath
import numpy  # noqa: F401 - this loads BLAS
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from symprob import LimitError, Limits, Model, limits
from symprob.maths.factors.threads import without_blas_threads

PROGRAMS = [
    "event X, Y; Cov(X, Y)^2 <= Var(X) Var(Y)?",
    "X ~ binomial(7, p); P(X <= 2) = 1/3; p; P(X = 4) < P(X = 1)?",
    "P(A) = p; P(B) = q; A ⊥ B; p^2 + q^2 = 1; P(A, B) <= 1/2?; P(A or B) + P(A, B) < 7/5?",
    "event A, B; check P(A, B) = P(A) P(B)",
]


def python_limits():
    return sys.getrecursionlimit(), sys.get_int_max_str_digits()


def seen_while_overlapping(first, second, look):
    """What `look` gives inside `second`, which another thread enters after `first` and leaves after it."""
    entered, may_leave = threading.Event(), threading.Event()

    def stay():
        with second():
            entered.set()
            may_leave.wait()
            return look()

    with ThreadPoolExecutor(1) as pool:
        try:
            with first():
                seen = pool.submit(stay)
                entered.wait()
        finally:
            may_leave.set()
        return seen.result()


def test_python_s_limits_hold_until_the_last_thread_is_done():
    before = python_limits()
    shallow, deep = (partial(limits.applied, Limits(max_nesting=levels)) for levels in (100, 200))
    assert seen_while_overlapping(shallow, deep, python_limits) == (8000, 0)
    assert python_limits() == before
    assert seen_while_overlapping(deep, shallow, python_limits) == (8000, 0)
    assert python_limits() == before


def test_blas_gets_its_threads_back_after_two_threads():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before = counts()
        with without_blas_threads():
            assert counts() <= {1}
        seen_while_overlapping(without_blas_threads, without_blas_threads, counts)
        assert counts() == before


def test_models_on_several_threads_answer_as_they_do_alone():
    def answers(text):
        return [answer.to_dict() for answer in Model().run(text)]

    expected, before, interval = (
        list(map(answers, PROGRAMS)),
        (python_limits(), mpmath.mp.prec),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(answers, PROGRAMS * 3)) == expected * 3
    finally:
        sys.setswitchinterval(interval)
    assert (python_limits(), mpmath.mp.prec) == before


def test_a_python_with_no_limit_on_digits():
    script = """
import sys
sys.set_int_max_str_digits(0)
del sys.get_int_max_str_digits, sys.set_int_max_str_digits
import symprob
half, root, long = symprob.Model().run("P(A) = 1/2; P(not A); sqrt(P(A)); 10^5000")
print(half.exact, root.exact, len(long.to_dict()["exact"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "1/2 sqrt(2)/2 5001\n", done.stderr


def test_a_deep_term_that_was_answered_can_be_printed():
    assert Model("P(A) = 1/3").ask(f"P({'not ' * 900}A)").to_dict()["exact"] == "1/3"


def test_a_long_run_of_primes_is_refused_before_it_is_resolved():
    assert Model("P(A) = 1").ask("P(A" + "'" * 100 + ")").exact == 1
    with pytest.raises(LimitError, match="this run of primes needs 5,000"):
        Model("P(A) = 1").ask("P(A" + "'" * 5000 + ")")
