"""The formula engine, with families of unknown size whose members are all drawn."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from symprob.errors import ModelError
from symprob.inference.density.formula_engine import EngineFor, FormulaEngine
from symprob.inference.density.members import ANY_INDEX, MemberRow, is_a_distribution, never_overlap, row_of
from symprob.inference.engine import Engine, Unsupported
from symprob.inference.propositions import Asserted
from symprob.model.claims import Best, Claim, Fact, Goal, Independence, Query, Relation, terms_of
from symprob.model.distributions import Bernoulli
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase, facts_of
from symprob.model.family import Schema
from symprob.model.terms import (
    TRUE,
    Indexed,
    IndexRange,
    Member,
    MemberAggregate,
    MemberValue,
    Op,
    Prob,
    Term,
    has_probability,
    members_in,
    mentioned,
    op,
    walk,
)
from symprob.model.unrolling import suppositions
from symprob.source import NOWHERE, Span


class FamilyEngine(FormulaEngine):
    """`implied` are the facts that the draws of the members, and the members that are asked about, stand for."""

    def __init__(
        self,
        model: FactBase,
        facts: Sequence[Fact],
        finite_engine_for: EngineFor,
        rows: Mapping[MemberRow, Span],
        implied: Sequence[Fact],
    ) -> None:
        super().__init__(model, [*facts, *implied], finite_engine_for, implied)
        self._law.member_rows, self._rows, self._implied = list(rows), rows, implied

    def prepare(self) -> None:
        """Also refuse two draws of one member, at any size that the facts allow."""
        super().prepare()
        for (first, line), (second, span) in combinations(self._rows.items(), 2):
            claim = Relation(never_overlap(first, second)) if first.family == second.family else None
            if claim and self.solver(claim).can_fail(Asserted(claim)):
                message = f"for some sizes, line {line.line} already draws some of these members of `{first.family}`"
                raise ModelError(message, span, "the ranges or the conditions of two draws must not overlap")

    def under(self, facts: Sequence[Fact], *goals: Goal) -> Engine:
        stated = [fact for fact in facts if fact not in self._implied]
        if any(isinstance(fact.content, Claim) and members_in(*terms_of(fact.content)) for fact in stated):
            raise Unsupported("no rule adds a fact about members to their draws")
        return FamilyEngine(self.model, stated, self._finite_engine_for, self._rows, self._implied)

    def narrowed(self, *said: Query) -> Engine:
        return self

    def at(self, instance: FactBase) -> Engine:
        return self


def family_engine(
    model: FactBase, facts: Sequence[Fact], said: Sequence[Query], finite_engine_for: EngineFor
) -> Engine | None:
    """None unless the questions are about quantities, and the members that bear on them are all drawn."""
    if not all(isinstance(each, Term | Relation | Best) for each in said):
        return None
    terms = [term for each in said for term in terms_of(each.as_argmax() if isinstance(each, Best) else each)]
    schemas = model.families.about(model, *said)
    if not mentioned(*terms) and (trials := _as_trials(schemas)):
        rows, schemas = trials, []
    else:
        drawn = {schema: row for schema in schemas if (row := row_of(model, schema))}
        rows, schemas = [(row, schema.span) for schema, row in drawn.items()], [it for it in schemas if it not in drawn]
    claims = {schema: claim for schema in schemas if (claim := _as_one_claim(schema))}
    families, parts = [row.family for row, _ in rows], list(walk(*terms, *claims.values()))
    if len(claims) < len(schemas) or any(isinstance(part, MemberValue | MemberAggregate) for part in parts):
        return None
    if any(isinstance(part, Member) and part.family not in families for part in parts):
        return None
    to_the_end = {row.family for row, _ in rows if row.high == model.families.by_name[row.family].high}
    if any(each.family not in to_the_end for each in members_in(*claims.values())):
        return None  # a fact is also about members that are not drawn
    if len(dict(rows)) < len(rows) or any(row.from_urn and families.count(row.family) > 1 for row, _ in rows):
        return None  # a family is drawn twice over, or from several urns
    indices = sorted({dummy for term in terms for dummy in free_dummies(term)}, key=lambda each: each.name)
    supposed = [*(op("=", op("floor", each), each) for each in indices), *suppositions(model, *terms)]
    implied = [Fact(Relation(claim), NOWHERE) for claim in supposed]
    implied += (Fact(Relation(is_a_distribution(row)), span) for row, span in rows)
    implied += (Fact(Relation(claim), schema.span) for schema, claim in claims.items())
    names = [name for fact in (*facts, *implied) for name in model.subjects(fact.content)]
    names += (name for row, _ in rows for term in (row.low, row.high, *row.terms) for name in model.subjects(term))
    return FamilyEngine(model, facts_of(model.topics.about(names)), finite_engine_for, dict(rows), implied)


def _as_trials(schemas: Sequence[Schema]) -> list[tuple[MemberRow, Span]]:
    """`independent A[1..n]` and `P(A_i) = p` as a draw, if that is all that is said. They give the same joint."""
    match sorted(schemas, key=lambda each: len(each.ranges)):
        case [
            Schema((), Independence(((Indexed("each", i, low, high, Member(family, index)),),), (), condition)),
            Schema((IndexRange(j, first, last),), Relation(Op("=", (Prob(event, given), chance))), span),
        ] if (index, event, first, last, condition, given) == (i, Member(family, j), low, high, TRUE, TRUE):
            if not has_probability(chance) and not any(isinstance(part, MemberValue) for part in walk(chance)):
                law = Bernoulli((with_dummies(chance, {j: ANY_INDEX}),))
                return [(MemberRow(family, low, high, TRUE, law, from_urn=False), span)]
    return []


def _as_one_claim(schema: Schema) -> Term | None:
    """A fact such as `E[X_i] = 2`, which can only bound the parameters of the draws."""
    if not isinstance(schema.content, Relation):
        return None
    claim = schema.content.formula
    for indices in reversed(schema.ranges):
        claim = Indexed("and", *indices, claim)
    return claim
