"""What it takes for the unknown moments to be those of a distribution.

Variables that some moment ties together make a cluster, and separate clusters may as well be independent. Each cluster
gives conditions that every distribution meets. It is exact where a theorem says that they are enough too:

- one variable, with any events about it, by the cones of `cones`;
- first and second moments of unbounded variables, which a normal distribution has;
- the same with events about one linear form in them, or with drawn variables, on which the others are regressed.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple, TypeAlias

from symprob.inference.engine import Unsupported
from symprob.inference.moments.cones import by_chebyshev, on_a_line, semidefinite
from symprob.inference.moments.cuts import CutLine, SymbolicInterval, lines_of, subject_of
from symprob.inference.moments.expectations import Expectations, averaged_in
from symprob.inference.moments.ring import as_polynomial, both, either, lone_atom
from symprob.inference.moments.splitting import Keys
from symprob.inference.moments.tail_bounds import NumberInterval, greatest_chance, leaves_room
from symprob.maths.numbers import Scalar, is_rational, multiply, square_root
from symprob.maths.polynomial import ONE, Monomial, Polynomial, as_fraction, constant_ratio, degree_of
from symprob.model.terms import (
    FALSE,
    ConditionalMoment,
    Const,
    Indexed,
    Member,
    Op,
    RandomVar,
    Term,
    is_op,
    is_random,
    op,
    replaced,
)

Supports: TypeAlias = Mapping[Term, Sequence[Term]]  # events that are certain, by their subjects
_Hull: TypeAlias = tuple[Fraction | None, Fraction | None]

_MOST_CELLS = 64
_HIGHEST_DEGREE = 6
_LARGEST_MATRIX = 24


class DrawnCell(NamedTuple):
    """One way for the events about drawn variables to turn out."""

    truths: Mapping[int, bool]
    indicator: Polynomial


class Portion(NamedTuple):
    """The moments of a subject, from the 0th, over the outcomes of one cell on which it is in `support`."""

    cell: DrawnCell
    support: Sequence[SymbolicInterval]
    moments: Sequence[Polynomial]
    supposing: Term


class Cluster:
    """`monomials` are those whose means are spoken of. `condition` holds in every distribution.

    `in_full` says the same, and has unknowns for all the `portions`, from which an example can be made.
    """

    def __init__(self, algebra: Expectations, monomials: Sequence[Monomial], supports: Supports, name: str) -> None:
        self._algebra, self._supports, self._name = algebra, supports, name
        atoms = sorted({atom for monomial in monomials for atom, _ in monomial})
        self._chosen = [atom for atom in atoms if atom in algebra.events and algebra.is_drawn(atom)]
        self._thresholds = {
            atom: subject
            for atom in atoms
            if atom in algebra.events and atom not in self._chosen and (subject := subject_of(algebra.terms[atom]))
        }
        self.subjects = list(dict.fromkeys([*self._thresholds.values(), *supports]))
        under = (atom for subject in self.subjects for atom in algebra.read(subject).unknowns & algebra.random)
        self.atoms = sorted({*atoms, *under} - algebra.events)  # those that are numbers
        self._about: dict[frozenset[Term], list[Monomial]] = {}
        for monomial in monomials:
            self._about.setdefault(frozenset(self._subjects_in(monomial)), []).append(monomial)
        self._mixed = [
            self._real_part(each) for subjects, its in self._about.items() if len(subjects) > 1 for each in its
        ]
        self.degree = max([2 if self._mixed else 1, *(degree_of(self._real_part(each, False)) for each in monomials)])
        for whole in (Polynomial.unknown(atom) for atom in self.atoms if isinstance(algebra.terms[atom], Indexed)):
            with suppress(Unsupported):  # a sum has a variance if the facts give its terms one
                algebra.covariance(whole, whole)
                self.degree = max(self.degree, 2)
        self.cells = self._cells()
        self.portions: dict[Term, list[Portion]] = {}
        self.is_exact = self._has_a_theorem()
        own = (algebra.terms[atom] for atom in self.atoms if not algebra.is_drawn(atom))
        lines = list(map(self._on_its_line, dict.fromkeys([*self.subjects, *own])))
        together = [each for cell in self.cells for each in self._together(cell)]
        together += filter(None, map(self._by_jensen, self.atoms))
        self.condition = both([*(either(short for short, _ in orders) for orders in lines), *together])
        self.in_full = both([*(either(whole for _, whole in orders) for orders in lines), *together])

    def _real_part(self, monomial: Monomial, with_thresholds: bool = True) -> Monomial:
        left_out = self._chosen if with_thresholds else self._algebra.events
        return tuple(each for each in monomial if each[0] not in left_out)

    def _subjects_in(self, monomial: Monomial) -> set[Term]:
        return {self._thresholds.get(atom, self._algebra.terms[atom]) for atom, _ in self._real_part(monomial)}

    def _cells(self) -> list[DrawnCell]:
        algebra, cells = self._algebra, [DrawnCell({}, ONE)]
        for atom in self._chosen:
            finer: list[DrawnCell] = []
            for cell in cells:
                terms = algebra.product([cell.indicator, Polynomial.unknown(atom)]).terms
                inside = Polynomial({each: c for each, c in terms.items() if algebra.mean(as_polynomial(each))})
                parts = (True, inside), (False, cell.indicator - inside)
                finer += (DrawnCell({**cell.truths, atom: truth}, part) for truth, part in parts if part)
            if len(cells := finer) > _MOST_CELLS:
                raise Unsupported("the moments are given under too many different conditions")
        return cells

    def _mean_on(self, cell: DrawnCell, *factors: Polynomial) -> Polynomial:
        return self._algebra.mean(self._algebra.product([cell.indicator, *factors]))

    def _has_a_theorem(self) -> bool:
        algebra = self._algebra
        variables = {algebra.terms[atom] for atom in self.atoms if not algebra.is_drawn(atom)}
        has_drawn_numbers = len(variables) < len(self.atoms)
        claims = [(len(variables & named), is_conditional) for named, is_conditional in algebra.splitter.named]
        if not all(isinstance(each, RandomVar | Member) for each in variables):
            return False
        if (self._chosen or has_drawn_numbers) and any(count for count, _ in claims):
            return False
        if any(algebra.keys(*dict(each.monomial)) & variables for each in algebra.regressions):
            return self._is_noise()
        if len(self.atoms) == 1 and set(self.subjects) <= variables:
            return True
        has_events = any(atom in self._thresholds for monomial in self._mixed for atom, _ in monomial)
        if self.degree > 2 or has_events or sum(map(bool, [*self.subjects, self._chosen, has_drawn_numbers])) > 1:
            return False
        forms = list(map(algebra.read, self.subjects))
        if any(each.degree > 1 or not each.unknowns <= set(self.atoms) for each in forms):
            return False
        return not any(count > 1 and (is_conditional or self.subjects) for count, is_conditional in claims)

    def _is_noise(self) -> bool:
        """Whether it is one variable that its conditional mean and some noise can make up."""
        algebra = self._algebra
        is_free = not any(named & algebra.keys(*self.atoms) for named, _ in algebra.splitter.named)
        own = [each for each in algebra.regressions if algebra.keys(*dict(each.monomial)) & algebra.keys(*self.atoms)]
        if len(self.atoms) > 1 or self.subjects or self._chosen or self.degree > 2 or not is_free:
            return False
        powers = [((self.atoms[0], power),) for power in (1, 2)]
        return [each.monomial for each in own] == powers[: len(own)] and len({each.on for each in own}) == 1

    # One subject at a time.

    def _on_its_line(self, subject: Term) -> list[tuple[Term, Term]]:
        """For each order of its thresholds, the condition in short and in full."""
        algebra, value = self._algebra, self._algebra.read(subject)
        own = self._about.get(frozenset([subject]), [])
        degree = max([min(self.degree, 2), *(degree_of(self._real_part(each, False)) for each in own)])
        self.is_exact &= degree <= _HIGHEST_DEGREE
        degree = min(degree, _HIGHEST_DEGREE)
        events = [atom for atom, its in self._thresholds.items() if its == subject]
        own = [
            each for each in own if degree_of(self._real_part(each, False)) <= degree and set(dict(each)) & {*events}
        ]
        linked = list(dict.fromkeys([*own, *(((atom, 1),) for atom in events)]))
        certain = [*self._supports.get(subject, ())]
        if algebra.variable_of(value) is None:
            ends = zip((">=", "<="), self._hull(value), strict=True)
            certain += (op(link, subject, Const(end)) for link, end in ends if end is not None)
        totals = [self._moments_on(cell, value, degree) for cell in self.cells]
        lines = lines_of(algebra, algebra.signs, [*certain, *(algebra.terms[atom] for atom in events)])
        self.portions[subject] = []
        found = []
        for line in lines:
            parts: dict[tuple[bool, ...], list[int]] = {}
            for place in line.where(*certain):
                parts.setdefault(tuple(line.holds(algebra.terms[atom], place) for atom in events), []).append(place)
            whole = self._shared_out(subject, line, parts, events, totals, linked) if parts else FALSE
            is_plain = len(parts) == 2 and degree == 2 and len(self.cells) == 1 == len(linked) == len(linked[0])
            ways = (self._by_tail_bounds, self._by_a_formula) if is_plain else ()
            found.append((next(filter(None, (way(line, parts, events[0], totals[0]) for way in ways)), whole), whole))
        return found

    def _by_a_formula(
        self, line: CutLine, parts: Mapping[tuple[bool, ...], list[int]], event: int, moments: Sequence[Polynomial]
    ) -> Term | None:
        """Chebyshev's and Cantelli's bounds, whatever the variance and the threshold are."""
        algebra = self._algebra
        chance = algebra.mean(Polynomial.unknown(event))
        for (truth,), places in parts.items() if sum(map(len, parts.values())) == len(line.where()) else ():
            part, *others = line.stretches(places)
            if not others and (found := by_chebyshev(algebra, moments, part, chance if truth else 1 - chance)):
                return both([line.supposing, found])
        return None

    def _by_tail_bounds(
        self, line: CutLine, parts: Mapping[tuple[bool, ...], list[int]], event: int, moments: Sequence[Polynomial]
    ) -> Term | None:
        """The bounds on the chance of one event, whose thresholds are numbers, or so many SDs from the mean."""
        algebra, (_, mean, square) = self._algebra, moments
        spread = algebra.reduced(square - mean * mean)
        gaps = {point: algebra.settled(point) - mean for point in line.points}
        numbers: dict[Polynomial, Scalar] = {}
        is_scaled = not all(each.is_constant for each in (spread, *gaps.values()))
        for point, gap in gaps.items():
            if not is_scaled:
                numbers[point] = as_fraction(gap.constant)
            elif spread and (ratio := constant_ratio(algebra.product([gap, gap]), spread)) is not None:
                if len(signs := algebra.signs(gap, line.supposing)) != 1 or (gap and 0 in signs) or ratio < 0:
                    return None
                numbers[point] = multiply(min(signs), square_root(as_fraction(ratio)))
        if len(numbers) < len(gaps) or (is_scaled and algebra.signs(spread, line.supposing) != {1}):
            return None

        def pieces(places: Sequence[int]) -> list[NumberInterval]:
            return [each.in_numbers(numbers.__getitem__) for each in line.stretches(sorted(places))]

        variance = 1 if is_scaled else as_fraction(spread.constant)
        if not leaves_room(variance, support := pieces([place for its in parts.values() for place in its])):
            return None
        found, chance = [line.supposing], algebra.mean(Polynomial.unknown(event))
        for (truth,), places in parts.items():
            most, is_reached = greatest_chance(variance, pieces(places), support)
            if not is_rational(most):
                return None
            is_allowed = on_a_line(algebra, moments, line.stretches(places))[0] if most == 1 else Const(is_reached)
            room = Polynomial.of(most) - (chance if truth else 1 - chance)
            found.append(algebra.compared(room, ">=" if is_allowed != FALSE else ">"))
            found.append(either([is_allowed, algebra.compared(room, ">")]))
        return both(found)

    def _moments_on(self, cell: DrawnCell, value: Polynomial, degree: int) -> list[Polynomial]:
        algebra = self._algebra
        if degree == 2 and not cell.truths and len(value.terms) > 1:
            return [ONE, mean := algebra.mean(value), algebra.covariance(value, value) + algebra.product([mean, mean])]
        return [self._mean_on(cell, *[value] * power) for power in range(degree + 1)]

    def _shared_out(
        self,
        subject: Term,
        line: CutLine,
        parts: Mapping[tuple[bool, ...], list[int]],
        events: Sequence[int],
        totals: Sequence[Sequence[Polynomial]],
        linked: Sequence[Monomial],
    ) -> Term:
        """Each cell's moments are shared out among the parts of the line that the events tell apart."""
        algebra = self._algebra
        found, sums = [line.supposing], dict[Monomial, list[Polynomial]]((each, []) for each in linked)
        for row, (cell, rest) in enumerate(zip(self.cells, totals, strict=True)):
            for column, (truths, its) in enumerate(parts.items(), 1):
                stem = f"{self._name} {len(self.portions)} {row} {column}"
                is_last = column == len(parts)
                moments = rest if is_last else [algebra.unknown(f"{stem} {power}") for power in range(len(rest))]
                rest = [total - each for total, each in zip(rest, moments, strict=True)]
                condition, is_exact = on_a_line(algebra, moments, support := line.stretches(its))
                self.is_exact &= is_exact
                found.append(condition)
                self.portions[subject].append(Portion(cell, support, moments, line.supposing))
                holding = {**cell.truths, **dict(zip(events, truths, strict=True))}
                for monomial in (each for each in linked if all(holding.get(atom, True) for atom, _ in each)):
                    sums[monomial].append(moments[degree_of(self._real_part(monomial, False))])
        gaps = (algebra.mean(as_polynomial(monomial)) - Polynomial.sum(its) for monomial, its in sums.items())
        return both([*found, *(algebra.compared(each, "=") for each in gaps)])

    def _hull(self, value: Polynomial) -> _Hull:
        """Numbers between which the random term stays."""
        lows, highs = list[Fraction | None](), list[Fraction | None]()
        for monomial, coefficient in value.terms.items():
            hulls = [self._hull_of(atom, power) for atom, power in monomial]
            ends = hulls[0] if len(hulls) == 1 else (Fraction(1), Fraction(1)) if not hulls else (None, None)
            if len(hulls) > 1 and all(low is not None and low >= 0 for low, _ in hulls):
                ends = Fraction(0), None
            low, high = (None if end is None else end * as_fraction(coefficient) for end in ends)
            lows.append(low if coefficient > 0 else high)
            highs.append(high if coefficient > 0 else low)
        return _total(lows), _total(highs)

    def _hull_of(self, atom: int, power: int = 1) -> _Hull:
        algebra, term = self._algebra, self._algebra.terms[atom]
        if atom in algebra.events:
            return Fraction(0), Fraction(1)
        if power % 2 == 0 or is_op(term, "abs", "sqrt") or (is_op(term, "^") and term.operands[0] == op("e")):
            return Fraction(0), None
        low, high = self._hull(algebra.read(averaged_in(term))) if isinstance(term, ConditionalMoment) else (None, None)
        certain = self._supports.get(term, ())
        if certain and len(lines := lines_of(algebra, algebra.signs, certain)) == 1 and lines[0].where(*certain):
            support = lines[0].stretches(lines[0].where(*certain))
            ends = support[0].low, support[-1].high
            low, high = (as_fraction(end.constant) if end is not None and end.is_constant else None for end in ends)
        return (None if low is None else low**power), (None if high is None else high**power)

    # Several at once.

    def _together(self, cell: DrawnCell) -> Iterator[Term]:
        """The variance of any combination is not negative, nor is the mean of a product of distances from bounds."""
        algebra = self._algebra
        halves = (half for each in self._mixed if degree_of(each) <= _HIGHEST_DEGREE for half in _halves(each))
        basis = [as_polynomial(each) for each in dict.fromkeys([*(((atom, 1),) for atom in self.atoms), *halves])]
        basis += (
            each.value for each in algebra.regressions if as_polynomial(each.monomial) in basis[: len(self.atoms)]
        )
        keys: list[Keys] = [algebra.keys(*each.unknowns & algebra.random) for each in basis]
        blocks = algebra.splitter.blocks(keys) if not cell.truths else [list(range(len(basis)))]
        for block in ([basis[at] for at in block] for block in blocks if len(block) > 1 and self.degree > 1):
            if len(block) > _LARGEST_MATRIX:
                self.is_exact = False
                continue
            if cell.truths:
                matrix = [[self._mean_on(cell, a, b) for b in (ONE, *block)] for a in (ONE, *block)]
                has_no_mass = both(algebra.compared(each, "=") for row in matrix for each in row)
                yield either([algebra.compared(matrix[0][0], ">"), has_no_mass])
            else:
                matrix = [[algebra.covariance(a, b) for b in block] for a in block]
            condition, is_whole = semidefinite(algebra, matrix)
            self.is_exact &= is_whole
            yield condition
            for first, second in combinations(map(self._distances, block), 2):
                yield from (algebra.compared(self._mean_on(cell, a, b), ">=") for a in first for b in second)

    def _by_jensen(self, atom: int) -> Term | None:
        """The mean of a convex function is at least the function of the mean."""
        algebra = self._algebra
        match term := algebra.terms[atom]:
            case Op("log" | "sqrt", (inner,)):
                link = "<="
            case Op("abs", (inner,)):
                link = ">="
            case Op("^", (base, inner)) if not is_random(base) and algebra.signs(algebra.read(base)) == {1}:
                link = ">="
            case Op("/", (_, inner)) if (low := self._hull(algebra.read(inner))[0]) is not None and low >= 0:
                link = ">="
            case _:
                return None
        if algebra.is_drawn(atom) or self._chosen or self._thresholds:  # an event may guard it where it has no value
            return None
        at_the_mean = replaced(term, {inner: algebra.term(algebra.mean(algebra.read(inner)))})
        return op(link, algebra.term(algebra.mean(Polynomial.unknown(atom))), at_the_mean)

    def _distances(self, value: Polynomial) -> list[Polynomial]:
        low, high = self._hull(value) if lone_atom(value) >= 0 else (None, None)
        return [*([] if low is None else [value - low]), *([] if high is None else [high - value])]


def _total(ends: Iterable[Fraction | None]) -> Fraction | None:
    listed = list(ends)
    return None if None in listed else sum(filter(None, listed), Fraction(0))


def _halves(monomial: Monomial) -> tuple[Monomial, Monomial]:
    """Two monomials whose product it is, of about the same degree."""
    factors = [atom for atom, power in monomial for _ in range(power)]
    first, second = (
        tuple((atom, its.count(atom)) for atom in dict.fromkeys(its)) for its in (factors[::2], factors[1::2])
    )
    return first, second
