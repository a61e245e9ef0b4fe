import pytest

from casebook import assert_case, read_cases


@pytest.mark.parametrize(("text", "folder"), [pytest.param(*case, id=name) for name, *case in read_cases()])
def test_case(text, folder):
    assert_case(text, folder)
