"""The facts on moments, solved as far as substitution goes; and a question on them as one about unknown numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import permutations
from typing import Any, TypeVar

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.engine import Engine, Unsupported
from symprob.inference.moments.clusters import Cluster
from symprob.inference.moments.cuts import subject_of
from symprob.inference.moments.drawn import Drawn
from symprob.inference.moments.expectations import Regression, averaged_in
from symprob.inference.moments.moment_algebra import MomentAlgebra
from symprob.inference.moments.ring import both
from symprob.inference.propositions import Proposition
from symprob.maths.graphs import Groups
from symprob.maths.numbers import UndefinedValue, is_rational
from symprob.maths.polynomial import Monomial, Polynomial, degree_of
from symprob.model.claims import Disjoint, Edges, Goal, Independence, Relation
from symprob.model.distributions import Draw, NamedDistribution
from symprob.model.events import negation
from symprob.model.facts import FactBase
from symprob.model.known_by_moments import at_the_outcome, is_a_stand_in, is_drawn
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    ConditionalMoment,
    Const,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    measures_in,
    members_in,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
    walk,
)

_T = TypeVar("_T")
_MOST_EXTREMES = 2


def by_the_algebra(work: Callable[[], _T]) -> _T:
    """What the work gives within a budget of its own, which no question pays for, since its means are kept."""
    try:
        with budget.uncounted(), budget.allow(Share.MOMENTS):
            return work()
    except RecursionError:
        raise Unsupported("its conditional means are nested too deeply") from None


class MomentFacts:
    """`is_whole` is false if some fact could not be used, so that the rest may allow more than all of them do."""

    def __init__(self, drawn: Drawn) -> None:
        self.drawn, self.model, self.algebra = drawn, drawn.model, (algebra := MomentAlgebra(drawn))
        self.is_whole = algebra.splitter.is_whole
        self._has_draws = self.has_pairs = False
        self._supports: dict[Term, list[Term]] = {}
        self._clusters: dict[tuple[tuple[Monomial, ...], tuple[Term, ...]], Cluster] = {}
        self._problems: dict[tuple[frozenset[Monomial], bool], MomentProblem] = {}
        for name, value in drawn.engine.known.items():
            if is_rational(value):
                algebra.solved[algebra.number_of(Param(name))] = Polynomial.of(value)
        links: list[Term] = []
        for content in (fact.content for fact in drawn.others):
            if isinstance(content, Relation | Disjoint):
                links += conjuncts(content.formula)
            elif isinstance(content, Draw) and (moments := _moments_of(self.model, content)):
                links += moments
                self._has_draws = True
            else:
                self.is_whole &= isinstance(content, Independence | Edges)
        for link in sorted(links, key=_turn):
            self._state(link)
        for each in algebra.regressions:
            self._require_a_variance(each)
        stated = [*algebra.unknowns.values(), *(each.monomial for each in algebra.regressions)]
        self._monomials = list(dict.fromkeys(filter(None, stated)))
        self.has_equations = bool(algebra.regressions) or not algebra.solved.keys().isdisjoint(algebra.unknowns)

    @property
    def says_all(self) -> bool:
        """Whether the claims leave out nothing, not even what a draw says beyond its mean and variance."""
        return self.is_whole and not self._has_draws

    def _state(self, link: Term) -> None:
        algebra = self.algebra
        try:
            with algebra.noting_gaps() as gaps:
                if free_symbols(link):
                    self._state_for_each_value(link)
                elif _is_of_several_members(link):
                    self._state_of_a_pair(link)
                elif not self._is_a_support(link):
                    algebra.claims += _eliminate(algebra, link)
        except UndefinedValue:
            algebra.claims.append(FALSE)
        except Unsupported:
            self.is_whole = False
        else:
            algebra.claims += algebra.having_values(gaps)

    def _state_of_a_pair(self, link: Term) -> None:
        """A family may have one member, so a fact about each two says only what their mixed moments are."""
        algebra, before = self.algebra, set(self.algebra.solved)
        self.has_pairs = True
        self.is_whole &= not _eliminate(algebra, link)
        for atom in algebra.solved.keys() - before:
            if not _is_of_several_members(*(algebra.terms[each] for each, _ in algebra.unknowns[atom])):
                del algebra.solved[atom]
                self.is_whole = False

    def require_every_size(self) -> None:
        """Raises unless the facts limit a family's size only as their claims say. A negative covariance does more."""
        algebra = self.algebra

        def fits(monomial: Monomial) -> bool:
            members = [each for atom, _ in monomial if isinstance(each := algebra.terms[atom], Member)]
            if degree_of(monomial) != 2 or len(members) != 2:
                return False
            first, second = map(algebra.read, members)
            if not (shared := algebra.covariance(first, second)):
                return True
            own = algebra.covariance(first, first) - shared
            return len(self.model.families.by_name) == 1 and -1 not in algebra.signs(shared) | algebra.signs(own)

        is_exact = self.is_whole and all(each.is_exact for each in self.problem().clusters)
        if not (is_exact and all(map(fits, filter(self._ties_members, self._monomials)))):
            raise Unsupported("it runs over the size of a family, and the facts may not hold at every size")

    def _is_a_support(self, link: Term) -> bool:
        """Files a fact that makes an event about one subject certain."""
        match link:
            case Op("=", (Prob(event, Const(True)), Const(0 | 1) as chance)):
                parts = conjuncts(self.algebra.event(event if chance == ONE else negation(event)))
                subjects = [None if is_drawn(self.model, part) else subject_of(part) for part in parts]
                if None not in subjects:
                    for subject, part in zip(filter(None, subjects), parts, strict=True):
                        self._supports.setdefault(subject, []).append(part)
                    return True
        return False

    def _state_for_each_value(self, link: Term) -> None:
        """`E[S | N = n] = 3n` says that the random variables E[S | N] and 3N are equal."""
        algebra = self.algebra
        if (event := at_the_outcome(link)) is None:
            raise Unsupported("it is about the values of a variable")
        for side, other in permutations(event.operands) if is_op(event, "=") else ():
            if (
                isinstance(side, ConditionalMoment)
                and isinstance(measure := side.measure, Moment)
                and measure.kind == "SD"
            ):
                self._state(op("=", Prob(op(">=", other, ZERO), TRUE), ONE))
                event = op("=", replace(side, measure=replace(measure, kind="Var")), op("^", other, Const(2)))
                break
        gap = algebra.read(minus(*event.operands)) if is_op(event, "=") else Polynomial({})
        for atom in sorted(gap.unknowns, reverse=True):
            if (
                isinstance(term := algebra.terms[atom], ConditionalMoment)
                and (value := algebra.solved_for(atom, gap)) is not None
            ):
                (monomial,) = algebra.read(averaged_in(term)).terms
                if not algebra.is_drawn(*dict(monomial)) and not self._closes_a_cycle(monomial, term.on):
                    algebra.add(Regression(monomial, frozenset(term.on), value))
                    return
        self._state(op("=", Prob(event, TRUE), ONE))

    def _closes_a_cycle(self, monomial: Monomial, on: Iterable[Term]) -> bool:
        algebra = self.algebra
        above = {each for key in on for each in algebra.splitter.bases(key)}
        for _ in algebra.regressions:
            reached = (each for each in algebra.regressions if algebra.keys(*dict(each.monomial)) & above)
            above |= {base for each in reached for key in each.on for base in algebra.splitter.bases(key)}
        return not above.isdisjoint(algebra.keys(*dict(monomial)))

    def _require_a_variance(self, regression: Regression) -> None:
        """A conditional variance is never negative."""
        (atom, power), *others = regression.monomial
        if power == 2 and not others:
            variance = ConditionalMoment(Moment("Var", (self.algebra.terms[atom],), TRUE), tuple(regression.on))
            self._state(op("=", Prob(op(">=", variance, ZERO), TRUE), ONE))

    def problem(self, *terms: Term, in_full: bool = False) -> "MomentProblem":
        """The problem that has conditions on all the unknowns of these quantities or claims."""
        asked = frozenset(self._monomials_in(*map(self.algebra.simplified, terms))).difference(self._monomials)
        if (asked, in_full) not in self._problems:
            spoken_of = [*self._monomials, *sorted(asked)]
            while True:
                clusters = self._clusters_of(kept := [each for each in spoken_of if not self._ties_members(each)])
                if not (more := {each for cluster in clusters for each in self._beyond(cluster)}.difference(spoken_of)):
                    break
                spoken_of += sorted(more)
            self._problems[asked, in_full] = MomentProblem(self, clusters, in_full, len(kept) == len(spoken_of))
        return self._problems[asked, in_full]

    def posed(self, *terms: Term, in_full: bool = False) -> "tuple[MomentProblem, Terms]":
        """Their `problem`, and the terms in its unknowns."""
        problem = by_the_algebra(lambda: self.problem(*terms, in_full=in_full))
        return problem, by_the_algebra(lambda: tuple(map(problem.translated, terms)))

    def _monomials_in(self, *terms: Term) -> set[Monomial]:
        """Those whose means are unknowns in the terms, or in the thresholds of their events."""
        algebra, found, pending = self.algebra, set[Monomial](), list(parameters_in(*terms))
        while pending:
            monomial = algebra.unknowns.get(algebra.number_of(Param(pending.pop())))
            if monomial and monomial not in found:
                found.add(monomial)
                pending += parameters_in(*(algebra.terms[atom] for atom, _ in monomial))
        return found

    def _beyond(self, cluster: Cluster) -> list[Monomial]:
        """Those of other variables that its condition bounds, as Var(Y) does Var(X) after `E[Y | X] = X`."""
        algebra = self.algebra
        own = algebra.keys(*cluster.atoms)
        found = self._monomials_in(cluster.in_full) if algebra.regressions else ()
        return [each for each in found if any(not is_drawn(self.model, it) for it in algebra.keys(*dict(each)) - own)]

    def _ties_members(self, monomial: Monomial) -> bool:
        """Whether it joins a stand-in for the members to another variable. What that allows depends on the size."""
        terms = [self.algebra.terms[atom] for atom, _ in monomial]
        if not any(is_a_stand_in(each.index) for each in members_in(*terms)):
            return False
        return _is_of_several_members(*terms) or not all(is_drawn(self.model, RandomVar(n)) for n in mentioned(*terms))

    def _clusters_of(self, spoken_of: Sequence[Monomial]) -> list[Cluster]:
        algebra, groups = self.algebra, Groups[Term | Monomial | tuple[Term]]()

        def variables(terms: Iterable[Term]) -> list[Term]:
            found = (each for term in terms for each in sorted(algebra.splitter.bases(term), key=repr))
            return [each for each in found if not is_drawn(self.model, each)]

        for monomial in spoken_of:
            terms = [algebra.terms[atom] for atom, _ in monomial]
            groups.join([monomial, *(variables(terms) or terms)])
        for subject in self._supports:
            groups.join([(subject,), *variables([subject])])
        found = []
        for group in groups.all():
            listed = [each for each in group if isinstance(each, tuple)]
            subjects = tuple(each[0] for each in listed if isinstance(each[0], Term))
            monomials: tuple[Monomial, ...] = tuple(each for each in listed if isinstance(each[0], tuple))
            if (monomials, subjects) not in self._clusters:
                supports = {each: self._supports[each] for each in subjects}
                self._clusters[monomials, subjects] = Cluster(algebra, monomials, supports, f"#{len(self._clusters)}")
            found.append(self._clusters[monomials, subjects])
        return found


def _moments_of(model: FactBase, draw: Draw) -> list[Term]:
    """That a draw's arguments are legal, and its mean and variance for each value of its parents."""
    if (
        not isinstance(law := draw.law, NamedDistribution)
        or draw.condition != TRUE
        or draw.from_urn
        or draw.targets[1:]
    ):
        return []
    symbols: dict[Term, Term] = {RandomVar(name): ValueSymbol(name) for name in draw.parents}
    given = all_of(op("=", *each) for each in symbols.items())
    forms = (("E", law.mean()), ("Var", law.variance()))
    found = [
        op("=", Moment(kind, (RandomVar(draw.targets[0]),), given), replaced(it.term, symbols))
        for kind, it in forms
        if it
    ]
    return [*(op("=", Prob(each, TRUE), ONE) if is_random(each) else each for each in conjuncts(law.legal())), *found]


def _is_of_several_members(*terms: Term) -> bool:
    """Whether they are about a member that stands for others, and about one more, which need not exist."""
    indices = {each.index for each in members_in(*terms)}
    return len(indices) > 1 and any(map(is_a_stand_in, indices))


def _turn(link: Term) -> tuple[bool, bool, bool]:
    """Facts for each value come first, since they change how means are read; and a fact after those that it may use."""
    measures = measures_in(link)
    is_nested = any(has_probability(part) for each in measures for part in walk(each) if part is not each)
    return not free_symbols(link), is_nested, any(isinstance(each, Prob) or each.kind != "E" for each in measures)


def _eliminate(algebra: MomentAlgebra, link: Term) -> list[Term]:
    """Eliminates an unknown by the claim, if it is an equation that gives one. Returns what is left of the claim."""
    if not is_op(link, "="):
        return list(conjuncts(algebra.simplified(link)))
    gap = algebra.read(minus(*link.operands))
    unknowns = algebra.unknowns
    for atom in sorted(
        gap.unknowns & unknowns.keys(),
        key=lambda each: (not unknowns[each], degree_of(unknowns[each]), each),
        reverse=True,
    ):
        if (value := algebra.solved_for(atom, gap)) is not None:
            algebra.solved[atom] = value
            return []
    roots = [atom for atom in sorted(gap.unknowns) if is_op(algebra.terms[atom], "sqrt")]
    for atom in (each for each in roots if unknowns.keys() & algebra.atoms_under(Polynomial.unknown(each))):
        value = algebra.solved_for(atom, gap)
        if value is not None and unknowns.keys().isdisjoint(algebra.atoms_under(value)):
            square = op("=", children(algebra.terms[atom])[0], op("^", algebra.term(value), Const(2)))
            return [*conjuncts(algebra.compared(value, ">=")), *_eliminate(algebra, square)]
    return list(conjuncts(algebra.compared(gap, "=")))


class MomentProblem:
    """Claims about numbers that hold in every distribution which the facts allow. If `is_exact`, only in those."""

    def __init__(self, givens: MomentFacts, clusters: Sequence[Cluster], in_full: bool, has_all: bool) -> None:
        self.givens, self.clusters, algebra = givens, clusters, givens.algebra
        self.has_a_theorem = (
            givens.is_whole and not givens.has_pairs and has_all and all(each.is_exact for each in clusters)
        )
        self.is_exact = self.has_a_theorem and givens.says_all
        self._solved = dict(algebra.solved)
        claims = conjuncts(both([*algebra.claims, *(each.in_full if in_full else each.condition for each in clusters)]))
        with self._in_force():
            try:
                count = -1
                while count < len(self._solved):
                    count, left = len(self._solved), list[Term]()
                    for claim in claims:
                        with algebra.noting_gaps() as gaps:
                            left += _eliminate(algebra, claim)
                        left += algebra.having_values(gaps)
                    claims = conjuncts(both(left))
            except UndefinedValue:
                claims = (FALSE,)
        self.claims = claims

    @contextmanager
    def _in_force(self) -> Iterator[None]:
        algebra = self.givens.algebra
        before, algebra.solved = algebra.solved, self._solved
        try:
            yield
        finally:
            algebra.solved = before

    def translated(self, term: Term) -> Term:
        """The quantity or claim in the unknowns that are left."""
        over_sizes = members_in(*(each for each in walk(term) if isinstance(each, Calculus | SetBuilder)))
        if any(each.family in self.givens.model.families.by_name for each in over_sizes):
            self.givens.require_every_size()
        plain = self.givens.algebra.simplified(term)
        if len(self._solved) == len(self.givens.algebra.solved):
            return plain
        with self._in_force():
            return self.givens.algebra.simplified(plain)

    def may_be_defined(self, plain: Proposition[Any]) -> bool:
        """False is proved."""
        return (self._in_polynomials(plain) or self.engine(*plain.goals)).solver(*plain.goals).can_be_defined(plain)

    def may_fail(self, plain: Proposition[Any]) -> bool:
        """False is proved."""
        if relaxed := self._in_polynomials(plain):
            with suppress(Undecided), budget.allow(Share.PROOF):
                if not relaxed.solver(*plain.goals).can_fail(plain):
                    return False
        return self.engine(*plain.goals).solver(*plain.goals).can_fail(plain)

    def _in_polynomials(self, plain: Proposition[Any]) -> Engine | None:
        """Where some fact takes calculus, as that n is whole does: an engine for the other claims, which is quicker."""
        engine, model = self.engine(*plain.goals), self.givens.model
        if engine.has_tables or any(map(model.takes_calculus, plain.goals)) or any(map(has_probability, plain.terms)):
            return None
        claims = (fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
        links = (each for claim in claims for each in conjuncts(claim) if not has_probability(each))
        kept = [
            each
            for each in links
            if not model.takes_calculus(each) and not any(is_op(it, "floor") for it in walk(each))
        ]
        return self.givens.drawn.engine_on(kept, plain.goals)

    def extremes(self, plain: Proposition[Any]) -> list[Term]:
        """Equations that put a probability in the proposition at a sharp bound, where the plainest examples are."""
        own = set(parameters_in(*plain.terms))
        bounds = (each for cluster in self.clusters for each in conjuncts(cluster.condition) if is_op(each, ">="))
        found = (self.translated(op("=", *each.operands)) for each in bounds if len(parameters_in(each)) == 1)
        return [each for each in found if own.intersection(parameters_in(each))][:_MOST_EXTREMES]

    def engine(self, *goals: Goal) -> Engine:
        """An engine for translated goals, with the claims that bear on them."""
        return self.givens.drawn.engine_with(self.claims, goals)
