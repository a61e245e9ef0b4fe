"""When numbers are the moments of a measure: on a union of intervals, or of several variables together."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, pairwise

from symprob.inference.moments.cuts import SymbolicInterval
from symprob.inference.moments.ring import Ring, both, either
from symprob.maths.polynomial import ONE, Polynomial
from symprob.model.terms import FALSE, Term

Matrix = Sequence[Sequence[Polynomial]]

_LARGEST_MINOR = 4  # of a matrix of unknowns


def _holds(ring: Ring, value: Polynomial, link: str) -> Term:
    return ring.compared(ring.reduced(value), link)


def on_a_line(ring: Ring, moments: Sequence[Polynomial], support: Sequence[SymbolicInterval]) -> tuple[Term, bool]:
    """A condition that holds if a measure on the support has these moments, from the 0th; and whether only if."""
    if len(moments) <= 3:
        return _up_to_the_second(ring, moments, support), True
    low, high = support[0].low, support[-1].high
    if low is None and high is None and len(support) == 1:
        return _on_the_whole_line(ring, moments), True
    found = [_semidefinite_with(ring, moments, weight) for weight in _weights(support)]
    is_compact = len(support) == 1 and support[0].has_low and support[0].has_high and low != high
    conditions = both([_up_to_the_second(ring, moments[:3], support), *(condition for condition, _ in found)])
    return conditions, is_compact and all(is_whole for _, is_whole in found)


def _up_to_the_second(ring: Ring, moments: Sequence[Polynomial], support: Sequence[SymbolicInterval]) -> Term:
    """The moments make a convex cone. A point is inside it, or on a face: 0, or a measure on one or two points."""

    holds = partial(_holds, ring)

    def mean_in(each: SymbolicInterval) -> Term:
        above = [] if each.low is None else [holds(first - each.low * mass, ">=" if each.has_low else ">")]
        below = [] if each.high is None else [holds(each.high * mass - first, ">=" if each.has_high else ">")]
        return both([*above, *below])

    mass, *higher = moments
    if not higher:
        return holds(mass, ">=")
    first, hull = higher[0], SymbolicInterval(*support[0][:2], *support[-1][2:])
    faces = [mean_in(hull)]
    if len(higher) == 2 and list(support) == [SymbolicInterval(None, False, None, False)]:
        faces = [holds(mass * higher[1] - first * first, ">=")]
    elif len(higher) == 2:
        second, spread = higher[1], mass * higher[1] - first * first
        gaps = [(SymbolicInterval(*left[2:], *right[:2]), ">") for left, right in pairwise(support)]
        chords = [
            (each, second - (each.low + each.high) * first + each.low * each.high * mass, link)
            for each, link in (*gaps, (hull, "<"))
            if each.low is not None and each.high is not None
        ]
        within = mean_in(hull._replace(has_low=False, has_high=False))
        faces = [both([holds(spread, ">"), within, *(holds(height, link) for _, height, link in chords)])]
        faces.append(both([holds(spread, "="), either(map(mean_in, support))]))
        faces += (both([holds(h, "="), mean_in(each)]) for each, h, _ in chords if each.has_low and each.has_high)
    return either([both(holds(each, "=") for each in moments), both([holds(mass, ">"), either(faces)])])


def by_chebyshev(ring: Ring, moments: Sequence[Polynomial], part: SymbolicInterval, chance: Polynomial) -> Term | None:
    """When an unbounded variable can have this chance of a closed half-line, or of an interval centred on its mean."""

    holds = partial(_holds, ring)

    (_, mean, square), low, high = moments, part.low, part.high
    spread, rest = square - mean * mean, 1 - chance
    gaps = [*([] if low is None else [low - mean]), *([] if high is None else [mean - high])]
    if len(gaps) == 1 and (part.has_low or part.has_high):
        gap, whole = gaps[0], spread + gaps[0] * gaps[0]
        is_short = both([holds(spread - rest * whole, ">"), either([holds(gap, "<"), holds(rest, ">")])])
        cases = [
            both([holds(gap, ">"), holds(spread - chance * whole, ">=")]),
            both([holds(gap, "<="), either([is_short, both([holds(spread, "="), holds(rest, "=")])])]),
        ]
    elif len(gaps) == 2 and low != high and part.has_low == part.has_high and not ring.reduced(gaps[0] - gaps[1]):
        reach = gaps[0] * gaps[0]
        cases = [
            both([holds(rest, ">"), holds(spread - rest * reach, ">" if part.has_low else ">=")]),
            both([holds(rest, "="), holds(reach - spread, ">=" if part.has_low else ">")]),
        ]
    else:
        return None
    return both([*(holds(each, ">=") for each in (spread, chance, rest)), either(cases)])


def _on_the_whole_line(ring: Ring, moments: Sequence[Polynomial]) -> Term:
    """The Hankel matrix is positive definite up to some size, and from there on the moments follow its recurrence."""
    degree, ranks, before = len(moments) - 1, [], list[Term]()
    for rank in range(degree // 2 + 2):
        columns = [[*range(rank), last] for last in range(rank, degree - rank + 1)]
        minors = [_determinant([[moments[i + j] for j in its] for i in range(rank + 1)]) for its in columns]
        ranks.append(both([*before, *(_holds(ring, each, "=") for each in minors)]))
        before += [_holds(ring, each, ">") for each in minors[:1]]
    return either(ranks)


def _weights(support: Sequence[SymbolicInterval]) -> Iterator[list[Polynomial]]:
    """Polynomials that are nowhere negative on the support, by their coefficients from the lowest."""
    low, high = support[0].low, support[-1].high
    yield [ONE]
    yield from [] if low is None else [[-low, ONE]]
    yield from [] if high is None else [[high, -ONE]]
    for a, b, side in (*((left.high, right.low, 1) for left, right in pairwise(support)), (low, high, -1)):
        yield from [] if a is None or b is None else [[a * b * side, (a + b) * -side, ONE * side]]


def _semidefinite_with(ring: Ring, moments: Sequence[Polynomial], weight: Sequence[Polynomial]) -> tuple[Term, bool]:
    size = range((len(moments) - len(weight)) // 2 + 1)
    entries = [Polynomial.sum(c * moments[k + at] for at, c in enumerate(weight)) for k in range(2 * len(size) - 1)]
    return semidefinite(ring, [[entries[i + j] for j in size] for i in size])


def semidefinite(ring: Ring, matrix: Matrix) -> tuple[Term, bool]:
    """A condition that holds if the symmetric matrix is positive semidefinite, and whether only if."""
    rows, found = [list(map(ring.reduced, row)) for row in matrix], list[Term]()
    while (at := next((at for at, row in enumerate(rows) if row[at].is_constant), None)) is not None:
        pivot_row = rows.pop(at)
        pivot = pivot_row.pop(at).constant
        if pivot < 0:
            return FALSE, True
        found += (ring.compared(each, "=") for each in pivot_row if not pivot)
        for row in rows:
            if (lead := row.pop(at)) and pivot:
                row[:] = (each - lead * its * (1 / pivot) for each, its in zip(row, pivot_row, strict=True))
    is_whole = len(rows) <= _LARGEST_MINOR
    for size in range(1, len(rows) + 1 if is_whole else 3):
        minors = ([[rows[i][j] for j in some] for i in some] for some in combinations(range(len(rows)), size))
        found += (_holds(ring, _determinant(each), ">=") for each in minors)
    return both(found), is_whole


def _determinant(matrix: Matrix) -> Polynomial:
    @cache
    def minor(columns: tuple[int, ...]) -> Polynomial:
        row = matrix[len(matrix) - len(columns)] if columns else ()
        parts = (
            row[c] * minor(columns[:at] + columns[at + 1 :]) * (-1) ** at for at, c in enumerate(columns) if row[c]
        )
        return Polynomial.sum(parts) if columns else ONE

    return minor(tuple(range(len(matrix))))
