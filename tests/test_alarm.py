"""The timer behind `--timeout`. Left running with no handler, it would end the process."""

import signal
import sys

import pytest

from symprob import budget


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="there is no timer")
def test_an_alarm_that_comes_as_it_is_cleared_leaves_no_timer(monkeypatch):
    settings = []

    def set_timer(_, seconds):
        settings.append(seconds)
        if not seconds:  # Python runs the handler once the call has returned
            signal.getsignal(signal.SIGALRM)(signal.SIGALRM, sys._getframe(1))

    monkeypatch.setattr(signal, "setitimer", set_timer)
    with budget.alarm(60):
        pass
    assert settings == [60, 0]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="there is no timer")
def test_an_error_that_a_library_puts_in_the_place_of_a_timeout_is_a_timeout():
    def convert():
        try:
            signal.raise_signal(signal.SIGALRM)
        except budget.Timeout:
            raise SystemError("Object does not appear to be Fraction") from None

    with pytest.raises(budget.Timeout), budget.alarm(60):
        convert()
    with pytest.raises(SystemError), budget.alarm(60):
        raise SystemError
