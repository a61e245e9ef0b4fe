"""A noisy-MAX node as a whole table.

Each parent's state, and the leak, draw one of the child's states. The child takes the first of those drawn.
"""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from symprob import budget
from symprob.errors import FileError
from symprob.formats.drafts import DraftFamily, DraftRow
from symprob.formats.network import NetworkNode
from symprob.formats.rows import (
    Normalised,
    arithmetic,
    common_multiple,
    is_near_one,
    require_room,
    sum_text,
    whole_rows,
    wrong_count,
)
from symprob.phrases import shown


def noisy_max(family: DraftFamily, strengths: DraftRow, parameters: DraftRow) -> Normalised:
    orders = list(_orders(family, strengths))
    causes, rescaled = _causes(family, orders, parameters)
    cells = math.prod(family.parent_sizes) * len(family.states)
    bottoms = [common_multiple(family, cells, set(map(sum, rows))) for rows in causes]
    require_room(family, cells, sum(bottom.bit_length() for bottom in bottoms))
    # P(index ≥ k) multiplies over the causes. The leak is the last of them, and has one row.
    tails = np.ones((1, len(family.states)), dtype=object)
    for rows, bottom in zip(causes, bottoms, strict=True):
        budget.check_timeout()
        own = np.array([_tails(row, bottom) for row in rows], dtype=object)
        tails = (tails[:, None, :] * own).reshape(-1, len(family.states))
    tails[:, :-1] = tails[:, :-1] - tails[:, 1:]
    denominator = math.prod(bottoms)
    common = arithmetic(denominator).gcd(*tails.flat)
    weights = np.frompyfunc(int, 1, 1)(tails // common).reshape(*family.parent_sizes, -1)
    return Normalised(
        NetworkNode(family.name, family.states, family.parents, weights, int(denominator // common)), rescaled
    )


def _tails(row: list[int], bottom: int) -> list[int]:
    factor = bottom // sum(row)
    return [tail * factor for tail in accumulate(reversed(row))][::-1]


def _orders(family: DraftFamily, strengths: DraftRow) -> Iterator[list[int]]:
    """Each parent's states, from the strongest to the inactive one."""
    hint = "list the index of each state of each parent once, counting from 0"
    if len(strengths.numbers) != (wanted := sum(family.parent_sizes)):
        raise wrong_count(f"the `strengths` of {shown(family.name)}", strengths, wanted, hint)
    ends = accumulate(family.parent_sizes)
    for parent, size, end in zip(family.parents, family.parent_sizes, ends, strict=True):
        texts = strengths.numbers[end - size : end]
        if set(texts) != set(map(str, range(size))):
            message = f"the `strengths` of {shown(family.name)} are not an order of the states of {shown(parent)}"
            raise FileError(message, strengths.span, hint)
        yield list(map(int, texts))


def _causes(family: DraftFamily, orders: list[list[int]], parameters: DraftRow) -> tuple[list[list[list[int]]], int]:
    """For each parent and then the leak, whole weights by the parent's own order; and how many rows missed 1."""
    width = len(family.states)
    if len(parameters.numbers) != (wanted := (sum(map(len, orders)) + 1) * width):
        hint = "give a distribution for each state of each parent, and then one for the leak"
        raise wrong_count(f"the `parameters` of {shown(family.name)}", parameters, wanted, hint)
    rows = (DraftRow(texts, parameters.span) for texts in zip(*[iter(parameters.numbers)] * width, strict=True))
    causes, rescaled = [], 0
    for axis, order in enumerate([*orders, [0]]):
        by_state = {}
        for state in order:
            [by_state[state]], one = whole_rows(family, [next(rows)])
            total, is_inactive = sum(by_state[state]), axis < len(orders) and state == order[-1]
            rescaled += total != one
            if not is_near_one(total, one):
                message = f"{_cause(family, axis, state)} sums to {sum_text(total, one)}"
                raise FileError(message, parameters.span, "a row must sum to 1, give or take 1%")
            if is_inactive and by_state[state][-1] != total:
                message = f"{_cause(family, axis, state)} is not `0 … 0 1`, though that state is the inactive one"
                raise FileError(message, parameters.span, "`parameters` follow the order of `strengths`")
        causes.append([by_state[state] for state in sorted(by_state)])
    return causes, rescaled


def _cause(family: DraftFamily, axis: int, state: int) -> str:
    if axis == len(family.parents):
        return f"the leak of {shown(family.name)}"
    condition = f"{family.parents[axis]} = {family.parent_states[axis][state]}"
    return f"the row of {shown(family.name)} for {shown(condition)}"
