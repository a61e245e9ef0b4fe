"""Why a law may assume what it does: the statement or the path behind it."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import TypeAlias

from symprob import results
from symprob.answering.counted import tabulated
from symprob.checking.graphs import implied_graphs
from symprob.explaining.givens import Givens
from symprob.explaining.moves import NO_REASON, Reason
from symprob.explaining.readings import assignment
from symprob.graph.separation import Separation, dependency_graph
from symprob.inference.judging import splits
from symprob.model.claims import Claim, Disjoint, Independence
from symprob.model.terms import TRUE, ZERO, Prob, Ref, Term, all_of, mentioned
from symprob.model.wording import text_of

Names: TypeAlias = tuple[str, ...]

_MOST_GRAPHS = 4
_MOST_PATHS = 2
_MOST_NAMES = 12


def named(names: Sequence[object]) -> str:
    shown = ", ".join(text_of(Ref(str(name))) for name in names[:_MOST_NAMES])
    return f"{shown} and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else shown


class Reasons:
    def __init__(self, givens: Givens, names: list[str]) -> None:
        self._givens, self._model = givens, givens.model
        claims = (fact.content for fact in givens.knowledge.facts)
        self._stated = [claim for claim in claims if isinstance(claim, Independence)]
        graphs = islice(implied_graphs(givens.knowledge, names), _MOST_GRAPHS)
        self._graphs = [dependency_graph(each) for each in graphs]
        self._separations: dict[tuple[frozenset[str], ...], Separation | None] = {}
        self._reasons: dict[tuple[Names, ...], Reason] = {}

    def for_claim(self, claim: Claim | None) -> Reason | None:
        """None if nothing stated implies it."""
        if claim is None:
            return NO_REASON
        if isinstance(claim, Disjoint):
            return NO_REASON if self._are_disjoint(claim) else None
        assert isinstance(claim, Independence)
        if claim in self._stated:
            return Reason(text_of(claim))
        given = assignment(self._model, claim.condition)
        if given is None:
            return None
        halves = [(mentioned(*left), mentioned(*right), tuple(given)) for left, right in splits(claim)]
        return self.why(*halves[-1]) if all(self.are_separated(*each) for each in halves) else None

    def are_separated(self, left: Names, right: Names, given: Names) -> bool:
        return self._separation(left, right, given) is not None

    def _separation(self, left: Names, right: Names, given: Names) -> Separation | None:
        key, names = (frozenset(left), frozenset(right), frozenset(given)), {*left, *right, *given}
        if key not in self._separations:
            is_apart = sum(map(len, key)) == len(names)
            tried = (Separation(graph, given) for graph in self._graphs if is_apart and names <= graph.nodes)
            self._separations[key] = next((each for each in tried if not each.open_path(left, key[1])), None)
        return self._separations[key]

    def why(self, left: Names, right: Names, given: Names) -> Reason:
        """For sets that are separated."""
        if (left, right, given) not in self._reasons:
            self._reasons[left, right, given] = self._why(left, right, given)
        return self._reasons[left, right, given]

    def _why(self, left: Names, right: Names, given: Names) -> Reason:
        names = {*left, *right, *given}
        if stated := [claim for claim in self._stated if len(names.intersection(mentioned(*claim.terms))) > 1]:
            return Reason("; ".join(map(text_of, stated[:2])))
        if len(given) == 1 and all(self._is_a_feature(name, given) for name in (*left, *right)):
            return Reason("the naive Bayes assumption")
        separation = self._separation(left, right, given)
        assert separation is not None
        paths = list(islice(separation.paths(left, right), _MOST_PATHS + 1))
        if not paths:
            return Reason("no path joins them")
        claim = f"{named(left)} ⊥ {named(right)}" + (f" | {named(given)}" if given else "")
        blocked = [separation.describe(path, lambda node: named([node])) for path in paths[:_MOST_PATHS]]
        blocked += ["every other path is blocked too"] if len(paths) > _MOST_PATHS else []
        return Reason(claim, (results.Prose(f"{claim}, since {'; '.join(blocked)}."),))

    def _is_a_feature(self, name: str, given: Names) -> bool:
        return tabulated(self._model, name) is not None and tuple(self._model.parents.get(name, ())) == given

    def _are_disjoint(self, claim: Disjoint) -> bool:
        if claim in self._givens.disjoint:
            return True
        return not claim.exhaustive and all(self._exclude(*pair) for pair in combinations(claim.events, 2))

    def _exclude(self, a: Term, b: Term) -> bool:
        found = self._givens.look_up(Prob(all_of([a, b]), TRUE))
        return found is not None and found.result == ZERO
