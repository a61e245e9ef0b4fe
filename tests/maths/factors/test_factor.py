"""Each operation against dictionaries of Fractions, whole and cut into pieces."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maths.factors.plain import SIZES, factors, filled, table, without
from symprob.errors import LimitError
from symprob.maths.factors import factor as cells
from symprob.maths.factors.factor import multiplied

PIECES = st.sampled_from([0, 2, 5, 10**6]).map(lambda size: patch.object(cells, "_SHORT_PRODUCTS_IN_A_PIECE", size))


@given(factors())
def test_value(factor):
    assert {at: factor.value(dict(at)) for at in table(factor)} == table(factor)


@given(factors(), st.data())
def test_ordered(factor, data):
    order = tuple(data.draw(st.permutations(factor.variables)))
    assert factor.ordered(order).variables == order
    assert table(factor.ordered(order)) == table(factor)


@given(factors(), st.data())
def test_condition(factor, data):
    choices = {key: st.lists(st.integers(0, size - 1), unique=True, min_size=1) for key, size in SIZES.items()}
    evidence = data.draw(st.fixed_dictionaries({}, optional=choices))
    allowed = {key: evidence.get(key, range(size)) for key, size in SIZES.items()}
    expected = {
        frozenset((key, allowed[key].index(at)) for key, at in pairs if len(evidence.get(key, ())) != 1): value
        for pairs, value in table(factor).items()
        if all(at in allowed[key] for key, at in pairs)
    }
    assert table(factor.condition(evidence)) == expected


@given(factors(holding=["b"]), PIECES)
def test_sum_out_and_max_out(factor, pieces):
    with pieces:
        assert table(factor.sum_out("b")) == without(table(factor), ["b"])
        assert table(factor.max_out("b")) == without(table(factor), ["b"], max)


@given(st.lists(factors(), max_size=4), PIECES)
def test_product(given_factors, pieces):
    with pieces:
        assert table(multiplied(given_factors)) == table(*given_factors)


@given(factors(holding=["a", "b"]), factors(holding=["a", "b"]), st.sets(st.sampled_from("ab")), PIECES)
def test_contract(first, second, summed, pieces):
    with pieces:
        assert table(first.contract(second, summed)) == without(table(first, second), summed)


@pytest.mark.parametrize("left", [0, 1, 2**29, -(2**29), 2**30, 2**63, -(2**63)])
@pytest.mark.parametrize("right", [0, 2**30 - 1, 2**30, -(2**30) - 1, 2**64])
def test_machine_integers_on_both_sides_of_overflow(left, right):
    first, second = filled("xy", (16, 16), [left] * 256), filled("yz", (16, 16), [right] * 256)
    found = first.contract(second, "y").cells.ravel().tolist()
    assert found == [16 * left * right] * 256
    assert set(map(type, found)) == {int}


@pytest.mark.parametrize("stack", [1, 3])
@pytest.mark.parametrize("terms", [1, 4, 9])
@pytest.mark.parametrize("first", [-50, 2**70], ids=["machine", "long"])
def test_each_kind_of_matrix_product(stack, terms, first):
    left = filled("sij", (stack, 25, terms), range(first, first + stack * 25 * terms))
    right = filled("ksj", (24, stack, terms), range(24 * stack * terms))
    assert table(left.contract(right, "j")) == without(table(left, right), "j")


@given(st.lists(st.integers(1, 5), max_size=4), st.integers(1, 30))
def test_pieces_cover_each_cell_once(shape, most):
    visits = np.zeros(shape, dtype=int)
    for block in cells._pieces(shape, most):
        assert visits[block].size <= most
        visits[block] += 1
    assert (visits == 1).all()


def test_more_axes_than_numpy_has_is_our_error():
    with pytest.raises(LimitError):
        filled(range(40), [1] * 40, [1]) * filled(range(40, 80), [1] * 40, [1])
