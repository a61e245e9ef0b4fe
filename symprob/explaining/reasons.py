"""Why a law may assume what it does: the statement or the path behind it."""

from itertools import combinations, islice

from symprob.checking.graphs import implied_graphs
from symprob.explaining.givens import Givens, assignment
from symprob.graph.separation import Separation, dependency_graph
from symprob.inference.judging import splits
from symprob.model.claims import Claim, Disjoint, Independence
from symprob.model.terms import TRUE, Prob, Ref, Term, all_of, mentioned
from symprob.model.wording import text_of


class Reasons:
    def __init__(self, givens: Givens, names: list[str]) -> None:
        self._givens, self._knowledge = givens, givens.knowledge
        self._stated = [fact.content for fact in self._knowledge.facts if isinstance(fact.content, Independence)]
        self._graphs = [dependency_graph(each) for each in islice(implied_graphs(self._knowledge, names), 4)]
        self._found: dict[tuple[frozenset[str], ...], str | None] = {}

    def __call__(self, claim: Claim) -> str | None:
        if isinstance(claim, Disjoint):
            return self._disjoint(claim)
        assert isinstance(claim, Independence)
        if stated := next(
            (
                each
                for each in self._stated
                if each.groups == claim.groups and not each.given and each.condition == claim.condition
            ),
            None,
        ):
            return text_of(stated)
        given = assignment(self._knowledge, claim.condition)
        reasons = [
            None if given is None else self.separated(mentioned(*a), mentioned(*b), tuple(given))
            for a, b in splits(claim)
        ]
        return None if None in reasons else reasons[-1]

    def separated(self, left: tuple[str, ...], right: tuple[str, ...], given: tuple[str, ...]) -> str | None:
        key = frozenset(left), frozenset(right), frozenset(given)
        if key not in self._found:
            self._found[key] = (
                self._separated(left, right, given) if sum(map(len, key)) == len(frozenset().union(*key)) else None
            )
        return self._found[key]

    def _separated(self, left: tuple[str, ...], right: tuple[str, ...], given: tuple[str, ...]) -> str | None:
        names = {*left, *right, *given}
        for graph in (each for each in self._graphs if names <= each.nodes):
            separation = Separation(graph, given)
            if separation.open_path(left, set(right)) is None:
                if stated := [each for each in self._stated if len(names & set(mentioned(*each.terms))) > 1]:
                    return "; ".join(map(text_of, stated[:2]))
                path = next(separation.paths(left, right), None)
                return separation.describe(path, lambda node: text_of(Ref(str(node)))) if path else "no path joins them"
        return None

    def _disjoint(self, claim: Disjoint) -> str | None:
        if claim in self._givens.disjoint:
            return ""
        return (
            "" if not claim.exhaustive and all(self._exclude(*pair) for pair in combinations(claim.events, 2)) else None
        )

    def _exclude(self, a: Term, b: Term) -> bool:
        found = self._givens.look_up(Prob(all_of([a, b]), TRUE))
        return (
            found is not None and found.rule in ("event-logic", "given") and getattr(found.result, "value", None) == 0
        )
