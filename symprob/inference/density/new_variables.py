"""The variables that stand for members and for statistics of blocks, and the values that terms in members can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from symprob.inference.density.member_means import may_lack_a_value
from symprob.inference.density.members import MemberRow
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import next_draw
from symprob.inference.density.worlds import DrawnNode, Fixed, LawNode, Weighing, World
from symprob.maths.calculus.forms import NoRule
from symprob.model.distributions import Listed, NamedDistribution, with_terms
from symprob.model.facts import FactBase
from symprob.model.functions import is_plain, outcome_of
from symprob.model.infinity import few_values
from symprob.model.support import EVENT, Support
from symprob.model.terms import (
    LOGIC,
    TRUE,
    Const,
    Op,
    RandomVar,
    Term,
    Terms,
    Value,
    is_op,
    is_random,
    members_in,
    mentioned,
    replaced,
    walk,
)
from symprob.model.variables import Kind, Origin, Variable
from symprob.source import NOWHERE

_MOST_OUTCOMES = 1_000


@dataclass(frozen=True)
class PatternNode(LawNode):
    """Events with a chance for each pattern. Unlike a draw's, a pattern stays in play where its chance is 0."""

    names: tuple[str, ...]
    chances: tuple[tuple[tuple[bool, ...], Term], ...]

    @property
    def terms(self) -> Terms:
        return tuple(chance for _, chance in self.chances)

    def rewritten(self, change: Callable[[Term], Term]) -> LawNode:
        return replace(self, chances=tuple((pattern, change(chance)) for pattern, chance in self.chances))

    def grown(self, world: World, fixed: Fixed) -> list[World]:
        def outcome(pattern: Sequence[bool], chance: Term, at: TermValues) -> Weighing:
            return at.or_nan(chance), dict(zip(map(RandomVar, self.names), pattern, strict=True))

        return [each for row in self.chances for each in world.split(partial(outcome, *row))]


class NewVariables:
    """Variables and their nodes. They are named by their order, so that alike questions share their integrals."""

    def __init__(self, model: FactBase, asked: Terms) -> None:
        self._model, self.may_be_undefined = model, any(map(may_lack_a_value, asked))
        self._is_bounded = not self.may_be_undefined and all(_is_made_of_events(model, each) for each in asked)
        self.variables: dict[str, Variable] = {}
        self.nodes: list[LawNode] = []

    def new(self, stem: str, support: Support, kind: Kind = Kind.NUMBER) -> RandomVar:
        name = f"{stem}#{len(self.variables)}"
        self.variables[name] = Variable(name, Kind.EVENT if support is EVENT else kind, support, Origin.DRAWN, NOWHERE)
        return RandomVar(name)

    def draw(self, targets: Sequence[RandomVar], *rows: tuple[Term, NamedDistribution | Listed]) -> None:
        self.nodes.append(DrawnNode(mentioned(*targets), rows))

    def events(self, chances: Mapping[tuple[bool, ...], Term]) -> list[RandomVar]:
        """Events with these chances of each pattern. To ask whether one is 0 would split the answer into cases."""
        targets = [self.new("all", EVENT) for _ in next(iter(chances))]
        if self._is_bounded:
            self.nodes.append(PatternNode(mentioned(*targets), tuple(chances.items())))
        else:
            outcomes = tuple((tuple(map(Const, pattern)), chance) for pattern, chance in chances.items())
            self.draw(targets, (TRUE, Listed(outcomes, relative=False)))
        return targets

    def member(self, rows: Sequence[MemberRow], plain: Callable[[Term], Term], earlier: Sequence[Term]) -> RandomVar:
        """A variable for one member. From an urn, the `earlier` members of its family are gone."""
        made = [(plain(row.condition), with_terms(row.law, plain)) for row in rows]
        like = self._model.families.by_name[rows[0].family].member
        assert like
        x, (condition, law) = self.new(rows[0].family, like.support, like.kind), made[0]
        if not any(row.from_urn for row in rows):
            self.draw([x], *made)
        elif len(rows) > 1 or condition != TRUE or members_in(*rows[0].terms):
            raise NoRule("no rule draws any number of members from an urn that a condition picks")
        else:
            self.nodes.append(next_draw(x, law, earlier))
        return x


def _is_made_of_events(model: FactBase, term: Term) -> bool:
    """Then it is finite even on an impossible outcome."""
    if is_op(term, "+", "*", "neg", "count"):
        return all(_is_made_of_events(model, each) for each in term.operands)
    return not is_random(term) or model.kind(term) is Kind.EVENT


def _with_templates(body: Term, model: FactBase) -> tuple[Term, FactBase]:
    """The body with a variable like each member in its place, and a view of the model that has those."""
    likes = {each: like for each in members_in(body) if (like := model.families.by_name[each.family].member)}
    added = {f"{each.family}#": replace(like, name=f"{each.family}#") for each, like in likes.items()}
    return replaced(body, {each: RandomVar(f"{each.family}#") for each in likes}), model.with_variables(added, {})


def _is_in_numbers(term: Term) -> bool:
    """Whether it holds no parameter, index or formula."""
    return all(
        is_plain(part.value) if isinstance(part, Const) else isinstance(part, Op | RandomVar) for part in walk(term)
    )


def values_of(body: Term, model: FactBase) -> tuple[Value, ...] | None:
    """The values of a term in members, where its form shows that they are a few plain numbers or labels."""
    term, view = _with_templates(body, model)
    if not (_is_in_numbers(term) or is_op(term, *LOGIC)) or not view.variables.keys() >= set(mentioned(term)):
        return None
    return few_values(term, view.variables, view.values)


def is_impossible(event: Term, model: FactBase) -> bool:
    """Whether no values of a few finite variables meet the event, whatever their chances."""
    term, view = _with_templates(event, model)
    names = mentioned(term)

    if (
        not _is_in_numbers(term)
        or not all(name in view.variables and view.is_listed(name) for name in names)
        or view.cell_count(names) > _MOST_OUTCOMES
    ):
        return False
    return all(
        outcome_of(term, dict(zip(names, each, strict=True))) is False for each in product(*map(view.values, names))
    )
