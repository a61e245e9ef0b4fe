import math
from itertools import combinations
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symprob import limits
from symprob.maths.factors import ordering
from symprob.maths.factors.ordering import plan

SCOPES = st.lists(st.lists(st.integers(0, 9), unique=True, max_size=4), min_size=5, max_size=14)
SIZES = st.fixed_dictionaries({key: st.integers(2, 4) for key in range(10)})


def replayed(scopes, sizes, order):
    """The cells of each table that the order makes, and of the one that is left."""
    scopes, tables = [set(scope) for scope in scopes], []
    for key in order:
        tables.append(set().union(*(scope for scope in scopes if key in scope)))
        scopes = [scope for scope in scopes if key not in scope] + [tables[-1] - {key}]
    return [math.prod(sizes[key] for key in scope) for scope in [*tables, set().union(*scopes)]]


@pytest.mark.parametrize("worth_planning", [0, 10**9])
@given(SCOPES, SIZES, st.lists(st.integers(0, 2), min_size=10, max_size=10))
def test_stated_sizes_are_those_of_the_order(worth_planning, scopes, sizes, stage_of):
    stages = [{key for key in sizes if stage_of[key] == stage} for stage in (0, 1)]
    with patch.object(ordering, "_CELLS_WORTH_PLANNING", worth_planning):
        chosen = plan(scopes, sizes, stages)
    assert sorted(chosen.order) == sorted(set().union(*scopes) & set().union(*stages))
    assert list(chosen.order) == sorted(chosen.order, key=stage_of.__getitem__)
    tables = replayed(scopes, sizes, chosen.order)
    assert (chosen.largest, chosen.work) == (max(tables), sum(tables))


@given(SCOPES, SIZES)
def test_fill_kept_edge_by_edge_is_fill_counted_afresh(scopes, sizes):
    graph = ordering._LeastFill(scopes, sizes)
    left = set(range(len(graph.sizes)))
    for leaving in graph._eliminated(sorted(left)):
        for node in left:
            apart = [(a, b) for a, b in combinations(graph.neighbours[node], 2) if a not in graph.neighbours[b]]
            assert graph.fills[node] == sum(graph.sizes[a] * graph.sizes[b] for a, b in apart)
        assert graph.fills[leaving] == min(graph.fills[node] for node in left)
        left.remove(leaving)


@pytest.mark.parametrize("parent", [lambda key: key - 1, lambda key: 0], ids=["chain", "star"])
@pytest.mark.parametrize("size", [2, 50])
def test_a_large_tree_needs_only_small_tables(parent, size):
    sizes = dict.fromkeys(range(5000), size)
    assert plan([(parent(key), key) for key in range(1, 5000)], sizes, [sizes]).largest == size**2


def test_planning_stops_past_the_limit():
    sizes = dict.fromkeys(range(80), 2)
    chosen = plan(combinations(sizes, 2), sizes, [sizes])
    assert chosen.order == ()
    assert chosen.largest > limits.current().max_cells
