"""The way forward from `EX`, wherever it stands."""

import pytest

from symprob import Model
from symprob.errors import NamingError


@pytest.mark.parametrize("line", ["EX", "P(X > EX)", "m = EX", r"\mathbb EX"])
def test_a_mean_with_no_brackets_is_offered_them(line: str) -> None:
    with pytest.raises(NamingError, match=r"looks like `E\[X\]`") as caught:
        Model().run(f"X ~ poisson(4)\n{line}")
    assert "write `E[X]`" in caught.value.full_message


def test_a_mean_before_a_power_is_not_closed_before_it() -> None:
    with pytest.raises(NamingError, match=r"looks like `E\[X\]`") as caught:
        Model().run("X ~ poisson(4)\nEX^2")
    assert "write `E[X]`" not in caught.value.full_message
