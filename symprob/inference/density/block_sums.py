"""The distribution of sums over a block of independent members."""

from dataclasses import replace

from symprob.inference.density.member_means import BlockMeans
from symprob.inference.density.members import ANY_INDEX
from symprob.inference.density.new_variables import NewVariables, values_of
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import FormulaNode, urn_size
from symprob.model import infinite_distributions as laws
from symprob.model.distributions import Listed, NamedDistribution, Uniform
from symprob.model.dummies import free_dummies
from symprob.model.support import Integers, Reals
from symprob.model.terms import ONE, TRUE, ZERO, Const, Member, Op, Term, Terms, is_op, mentioned, minus, op


class BlockSums:
    """Each method gives a term in new variables for the sum of each body, or None if its law does not apply."""

    def __init__(self, means: BlockMeans, new: NewVariables, at: TermValues) -> None:
        self._means, self._new, self._at = means, new, at

    def by_closure(self, bodies: Terms) -> list[Term] | None:
        """Sums of terms that are linear in independent members, or of the squares of a normal about its mean."""
        forms = [_linear_parts(each) for each in bodies]
        atoms = list(dict.fromkeys(atom for form in forms for _, atom in form if atom != ONE))
        members = [member for atom in atoms for member in self._means.needed(atom)]
        if len(set(members)) != len(members) or len(members) != len(atoms):
            return None
        rows = [
            [(row.condition, self._sum_law(atom, row.law)) for row in self._means.rows(member)]
            for atom, member in zip(atoms, members, strict=True)
        ]
        drawn = [
            [(condition, law) for condition, law in its if law and ANY_INDEX not in free_dummies(condition)]
            for its in rows
        ]
        if list(map(len, drawn)) != list(map(len, rows)):
            return None
        totals: dict[Term, Term] = {ONE: self._means.size}
        for atom, its in zip(atoms, drawn, strict=True):
            is_real = any(isinstance(law, laws.Continuous) for _, law in its)
            totals[atom] = x = self._new.new("s", Reals() if is_real else Integers())
            self._new.draw([x], *its)
        return [op("+", *(op("*", weight, totals[atom]) for weight, atom in form)) for form in forms]

    def of_uniforms(self, bodies: Terms) -> list[Term] | None:
        """By inclusion and exclusion over the j members that would pass the upper end. Some weights are negative."""
        forms, size = [_linear_parts(each) for each in bodies], self._means.size
        member, *others = {atom for form in forms for _, atom in form if atom != ONE}
        if (
            others
            or not isinstance(member, Member)
            or len(self._means.needed(member)) > 1
            or len(rows := self._means.rows(member)) > 1
        ):
            return None
        law, values = rows[0].law, values_of(member, self._at.model)
        is_plain = rows[0].condition == TRUE and not any(
            mentioned(each) or free_dummies(each) for each in rows[0].terms
        )
        if not is_plain or not isinstance(law, Uniform | laws.ContinuousUniform) or (values and len(values) <= 2):
            return None
        if self._new.may_be_undefined and not isinstance(law, Uniform):
            return None  # near a pole, the terms may diverge though their sum does not
        (low, high), is_whole = law.ends(), isinstance(law, Uniform)
        j, s = self._new.new("j", Integers()), self._new.new("s", Integers() if is_whole else Reals())
        width = self._means.settled(urn_size(law) if is_whole else minus(high, low))
        above, before = minus(s, op("*", width, j) if is_whole else j), minus(size, ONE)
        ways = op("C", op("+", above, before), before) if is_whole else op("^", above, before)
        scale = op("^", width, size) if is_whole else op("!", before)
        is_inside = op("and", op(">=", above, ZERO), op("<=", s, op("*", size, minus(high, low) if is_whole else ONE)))
        self._new.nodes.append(FormulaNode((j.name,), op("*", op("^", Const(-1), j), op("C", size, j)), is_whole=True))
        self._new.nodes.append(FormulaNode((s.name,), op("if", is_inside, op("/", ways, scale), ZERO), is_whole))
        totals = {ONE: size, member: op("+", op("*", size, low), s if is_whole else op("*", width, s))}
        return [op("+", *(op("*", weight, totals[atom]) for weight, atom in form)) for form in forms]

    def _sum_law(self, atom: Term, law: NamedDistribution | Listed) -> NamedDistribution | None:
        if isinstance(law, Listed):
            return None
        if not isinstance(atom, Member):
            return self._of_squares(atom, law)
        law = law.general()
        if isinstance(law, laws.Normal):
            return laws.Normal((self._means.total(law.centre), self._means.total(law.var)), "var")
        added, shared = law.arguments[: law.additive_arguments], law.arguments[law.additive_arguments :]
        if not added or any(ANY_INDEX in free_dummies(each) for each in shared):
            return None
        return replace(law, arguments=(*map(self._means.total, added), *shared))

    def _of_squares(self, atom: Term, law: NamedDistribution) -> NamedDistribution | None:
        if not (isinstance(law, laws.Normal) and is_op(atom, "^") and atom.operands[1] == Const(2)):
            return None
        if not all(each == ONE or isinstance(each, Member) for _, each in _linear_parts(atom.operands[0])):
            return None
        centre, square = self._means.mean(atom.operands[0]), self._means.mean(atom)
        if not (isinstance(centre, Const) and isinstance(square, Const)) or not self._at.holds(
            op("and", op("=", centre, ZERO), op(">", square, ZERO))
        ):
            return None
        return laws.Gamma((op("/", self._means.size, Const(2)), op("/", ONE, op("*", Const(2), square))), "rate")


def _linear_parts(body: Term) -> list[tuple[Term, Term]]:
    """The body as a sum of weights, which are the same at each index, times terms that are not such sums, or 1."""
    if ANY_INDEX not in free_dummies(body):
        return [(body, ONE)]
    if is_op(body, "+", "neg"):
        parts = (part for each in body.operands for part in _linear_parts(each))
        return [(op("neg", weight) if body.operator == "neg" else weight, atom) for weight, atom in parts]
    if is_op(body, "*", "/"):
        first, *others = [each for each in body.operands if ANY_INDEX in free_dummies(each)]
        if not others and (body.operator == "*" or first is body.operands[0]):
            scale = Op(body.operator, tuple(ONE if each is first else each for each in body.operands))
            return [(op("*", scale, weight), atom) for weight, atom in _linear_parts(first)]
    return [(ONE, body)]
