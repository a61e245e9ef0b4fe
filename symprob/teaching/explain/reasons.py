"""Why a law may assume what it does: the statement or the path behind it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import TypeAlias

import networkx as nx

from symprob import results
from symprob.inference.implied_graphs import implied_graphs, independences
from symprob.maths.separation import Separation, dependency_graph, with_ancestors
from symprob.model.claims import Claim, Disjoint, Independence, splits
from symprob.model.separable import Separable
from symprob.model.terms import TRUE, ZERO, Prob, RandomVar, Term, all_of, mentioned
from symprob.model.unparse import text_of
from symprob.phrases import with_and
from symprob.render.evidence import path_text
from symprob.render.notes import tabulated
from symprob.teaching.explain.givens import Givens, assignment
from symprob.teaching.explain.moves import NO_REASON, Reason, saying

_Names: TypeAlias = tuple[str, ...]
Split: TypeAlias = tuple[_Names, _Names, _Names]  # two sets that are independent, given a third

_MOST_GRAPHS = 4
_MOST_PATHS = 2
_MOST_NAMES = 12
_MOST_CITED = 3
_THE_GRAPH = "the graph"


def named(names: Sequence[object]) -> str:
    """The names as a list in a sentence, cut short if it is long."""
    shown = ", ".join(text_of(RandomVar(str(name))) for name in names[:_MOST_NAMES])
    return f"{shown} and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else shown


def happens_or_not(event: Term) -> Reason:
    """Why a probability splits in two."""
    return Reason(f"{text_of(event)} happens or it does not")


def _in_words(names: _Names) -> str:
    return named(names) if len(names) > _MOST_NAMES else with_and([named([name]) for name in names])


def _separates(graph: "nx.DiGraph[str]", left: _Names, right: _Names, given: _Names) -> bool:
    return {*left, *right, *given} <= graph.nodes and not Separation(graph, given).open_path(left, frozenset(right))


def _covers(statement: Separable, left: _Names, right: _Names, given: _Names) -> bool:
    """Whether the statement implies `left ⊥ right | given`, by decomposition and weak union."""
    if not statement.given.issubset(given) or not statement.names.issuperset((*left, *right, *given)):
        return False
    return {statement.groups.get(name) for name in left}.isdisjoint(map(statement.groups.get, right))


class Reasons:
    """Finds the independences that the facts imply among these variables, and the words that cite them."""

    def __init__(self, givens: Givens, names: list[str]) -> None:
        self._givens, self._model = givens, givens.model
        claims = (fact.content for fact in givens.engine.facts)
        self._stated = [claim for claim in claims if isinstance(claim, Independence)]
        graphs = islice(implied_graphs(givens.engine, names), _MOST_GRAPHS)
        self._graphs = [dependency_graph(each) for each in graphs]
        self._separations: dict[tuple[frozenset[str], ...], bool] = {}
        self._reasons: dict[tuple[Split, ...], Reason] = {}
        self._statements = independences(givens.engine)

    def for_claim(self, claim: Claim | None) -> Reason | None:
        """Why a law may assume the claim. None if nothing stated implies it."""
        if claim is None:
            return NO_REASON
        if isinstance(claim, Disjoint):
            return (NO_REASON if claim.exhaustive else Reason("disjoint events")) if self._are_disjoint(claim) else None
        assert isinstance(claim, Independence)
        if claim in self._stated:
            return Reason(text_of(claim))
        given = assignment(self._model, claim.condition)
        if given is None:
            return None
        halves = [(mentioned(*left), mentioned(*right), tuple(given)) for left, right in splits(claim)]
        return self.why(*reversed(halves)) if all(self.are_separated(*each) for each in halves) else None

    def are_separated(self, left: _Names, right: _Names, given: _Names) -> bool:
        """Whether `left ⊥ right | given` is read from a graph that the facts imply. False means not shown."""
        key, names = (frozenset(left), frozenset(right), frozenset(given)), {*left, *right, *given}
        if key not in self._separations:
            is_apart = sum(map(len, key)) == len(names)
            self._separations[key] = is_apart and any(_separates(each, left, right, given) for each in self._graphs)
        return self._separations[key]

    def why(self, *halves: Split) -> Reason:
        """The reason for splits that `are_separated`."""
        if halves not in self._reasons:
            cited = list(dict.fromkeys(text for half in halves for text in self._cited(*half)))
            if cited == [_THE_GRAPH]:
                self._reasons[halves] = self._for_several(halves) if halves[1:] else self._by_the_graph(*halves[0])
            else:
                self._reasons[halves] = Reason("; ".join(cited) if len(cited) <= _MOST_CITED else "the stated facts")
        return self._reasons[halves]

    @cached_property
    def _own_graph(self) -> "nx.DiGraph[str]":
        return dependency_graph(self._model.parents)

    def _cited(self, left: _Names, right: _Names, given: _Names) -> list[str]:
        """Facts that are enough: one statement, or the graph, or else all of them together."""
        for statement, claim in self._statements.items():
            if _covers(statement, left, right, given):
                return [text_of(claim)]
        if _separates(self._own_graph, left, right, given):
            return [_THE_GRAPH]
        stated = [text_of(claim) for claim in self._statements.values()]
        return [*stated, _THE_GRAPH] if self._own_graph else stated

    def _for_several(self, halves: Sequence[Split]) -> Reason:
        """One reason for variables with the same parent or none, and else one for each split."""
        names, given = tuple(dict.fromkeys(name for half in halves for name in (*half[0], *half[1]))), halves[0][2]
        each = [self._by_the_graph(*half) for half in halves[:_MOST_CITED]]
        are_siblings = not given[1:] and all(tuple(self._own_graph.predecessors(name)) == given for name in names)
        if are_siblings and any(it.shown for it in each):
            why = f" given {named(given)}, which is the only parent of each" if given else ", as they have no parents"
            said = results.Prose(f"{_in_words(names)} are independent{why}.")
            return Reason(f"given {named(given)}" if given else "", (said,))
        texts = [*dict.fromkeys(it.text for it in each)]
        texts += ["and so on"] * (len(halves) > len(each) and len(texts) > 1)
        return Reason("; ".join(texts), tuple(part for it in each for part in it.shown))

    def _by_the_graph(self, left: _Names, right: _Names, given: _Names) -> Reason:
        if len(given) == 1 and all(self._is_a_feature(name, given) for name in (*left, *right)):
            return Reason("the naive Bayes assumption")
        graph = self._own_graph
        if not any(Separation(graph, given).paths(left, right)):
            return Reason("no path joins them" if graph.edges else "separate draws")
        claim = f"{named(left)} ⊥ {named(right)}" + (f" | {named(given)}" if given else "")
        if not given:
            why = "neither is an ancestor of the other, and they have no ancestor in common"
            if not any(graph.in_degree(name) for name in (*left, *right)):
                why = "they have no parents"
            said = claim if left[1:] or right[1:] else f"{named(left)} and {named(right)} are independent"
            return saying(f"{said}, since {why}.", text=claim)
        if len(given) == 1 and (reason := self._by_their_parent(left, right, given[0], claim)):
            return reason
        # A path that leaves their ancestors turns back at a collider, below which nothing is given.
        kept = with_ancestors(graph, [*left, *right, *given])
        separation = Separation(graph.subgraph(kept), given)
        paths = list(islice(separation.paths(left, right), _MOST_PATHS + 1))
        blocked = [path_text(separation, path, lambda node: named([node])) for path in paths[:_MOST_PATHS]]
        if len(paths) > _MOST_PATHS:
            blocked.append("every other path is blocked too")
        elif len(list(islice(Separation(graph, given).paths(left, right), len(paths) + 1))) > len(paths):
            blocked.append(f"every {'other ' if paths else ''}path is blocked at a common effect that is not observed")
        return saying(f"{claim}, since {'; '.join(blocked)}.", text=claim)

    def _by_their_parent(self, left: _Names, right: _Names, parent: str, claim: str) -> Reason | None:
        """Given its only parent, a variable is independent of all that does not descend from it."""
        graph, given = self._own_graph, named([parent])

        def are_children(names: _Names) -> bool:
            return all(list(graph.predecessors(name)) == [parent] for name in names)

        if are_children((*left, *right)):
            said = f"{_in_words((*left, *right))} are independent given {given}, which is the only parent of each."
            return saying(said, text=claim)
        if are_children(left) and set(left).isdisjoint(with_ancestors(graph, right)):
            verb, whose = ("are", "their") if left[1:] else ("is", "its")
            said = f"{_in_words(left)} {verb} independent of {_in_words(right)} given {given}, {whose} only parent."
            return saying(said, text=claim)
        return None

    def _is_a_feature(self, name: str, given: _Names) -> bool:
        return tabulated(self._model, name) is not None and tuple(self._model.parents.get(name, ())) == given

    def _are_disjoint(self, claim: Disjoint) -> bool:
        if claim in self._givens.disjoint:
            return True
        return not claim.exhaustive and all(self._exclude(*pair) for pair in combinations(claim.events, 2))

    def _exclude(self, a: Term, b: Term) -> bool:
        found = self._givens.look_up(Prob(all_of([a, b]), TRUE))
        return found is not None and found.result == ZERO
