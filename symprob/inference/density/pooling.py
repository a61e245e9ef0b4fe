"""Terms about families of unknown size as terms in a few plain variables, with the same joint distribution.

Each member that is named becomes a variable. The others of a list fall into blocks, and what the terms see of a block,
such as its sum, its counts or its maximum, becomes a variable whose distribution is a formula in the block's size.
"""

from dataclasses import replace

from sympy import Expr

from symprob.inference.density.block_laws import ALL_DIFFERENT, PRODUCT_MEAN, BlockLaws, Statistic
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.members import ANY_INDEX, IndexBlock, Layout, as_constant, lists_in
from symprob.inference.density.new_variables import NewVariables, values_of
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.forms import NoRule, multiplied_out
from symprob.maths.calculus.iterated import is_special
from symprob.maths.numbers import UndefinedValue
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import FUNCTIONS
from symprob.model.names import member
from symprob.model.support import Reals
from symprob.model.terms import (
    FALSE,
    MIRRORED,
    ONE,
    TRUE,
    Const,
    Indexed,
    Member,
    Op,
    RandomVar,
    Term,
    Terms,
    Value,
    has_probability,
    is_op,
    is_random,
    members_in,
    mentioned,
    minus,
    op,
    replaced,
    with_children,
)

_ABOUT_ANY: dict[tuple[str, Value], bool] = {
    (">", 0): True,
    (">=", 1): True,
    ("!=", 0): True,
    ("=", 0): False,
    ("<", 1): False,
}
_FEW_VALUES = 6  # whose number among the members is found from whether each occurs


def pooled(law: JointLaw, terms: Terms, at: TermValues) -> tuple[NewVariables, Terms]:
    """The new variables, and the terms in them. Raises `Unstated` unless the facts give their joint distribution."""
    if any(map(has_probability, terms)):
        raise NoRule("a list holds a probability or a moment that depends on its index")
    layout = Layout(law.member_rows, terms, at)
    pooling = _Pooling(layout, NewVariables(at.model, terms), at)
    plain = tuple(map(pooling.plain, terms))
    if pooling.samples:  # a statistic is drawn given the variables in its body, as if they were independent of it
        probe = _Pooling(layout, NewVariables(at.model, terms), at)
        names = mentioned(*map(probe.plain, [*pooling.samples, *layout.named_members]), *terms)
        law.extended(probe.variables.variables, probe.variables.nodes).blocks(names)
    return pooling.variables, pooling.finished(plain)


def as_events(term: Term, at: TermValues) -> Term:
    """The term with `max(X) <= c` as `all(X <= c)` and the like, which needs less of the members."""
    if not isinstance(term, Op):
        return term
    if term.operator in MIRRORED:
        term = _solved_for_an_extreme(term, at)
        for link, (whole, bound) in ((term.operator, term.operands), (MIRRORED[term.operator], term.operands[::-1])):
            if isinstance(whole, Indexed) and whole.operator == "count_distinct" and _is_its_size(bound, whole, at):
                differ = replace(whole, operator=ALL_DIFFERENT)
                return {"=": differ, ">=": differ, "<=": TRUE, ">": FALSE}.get(link, op("not", differ))
            is_any = _ABOUT_ANY.get((link, bound.value)) if isinstance(bound, Const) else None
            if isinstance(whole, Indexed) and whole.operator == "count" and is_any is not None:
                return replace(whole, operator="or") if is_any else op("not", replace(whole, operator="or"))
            is_an_extreme = isinstance(whole, Indexed) and whole.operator in ("max", "min") and not lists_in(bound)
            if is_an_extreme and isinstance(whole, Indexed) and at.holds(op("<=", whole.low, whole.high)):
                return _compared(whole, link, bound, at) or term
    return with_children(term, lambda part: as_events(part, at))


def _solved_for_an_extreme(comparison: Op, at: TermValues) -> Op:
    """`n max(X) - 1 <= c` as `max(X) <= (c + 1)/n`. Any other comparison stays as it is."""
    gap = minus(*comparison.operands)
    lists = lists_in(gap)
    if len(lists) != 1 or (extreme := lists[0]).operator not in ("max", "min") or extreme in comparison.operands:
        return comparison
    if comparison.operator[0] not in "<>" or not _is_a_line_in(extreme, gap):
        return comparison
    start, step = (at.or_nan(replaced(gap, {extreme: Const(each)})) for each in (0, 1))
    if is_special(start) or is_special(step) or not (sign := at.region.sign(step - start)):
        return comparison
    link = comparison.operator if sign > 0 else MIRRORED[comparison.operator]
    return op(link, extreme, as_constant(-start / multiplied_out(step - start)))


def _is_a_line_in(atom: Term, term: Term) -> bool:
    """Whether the term is a + b · atom, with nothing else that is random."""
    if term == atom or not is_op(term, "+", "neg", "*", "/"):
        return term == atom
    inner, *others = [each for each in term.operands if is_random(each)]
    return not others and (term.operator != "/" or inner is term.operands[0]) and _is_a_line_in(atom, inner)


def _size(whole: Indexed) -> Term:
    return op("+", minus(whole.high, whole.low), Const(1))


def _is_its_size(number: Term, whole: Indexed, at: TermValues) -> bool:
    gap = minus(number, _size(whole))
    is_equal = not is_random(gap) and not free_dummies(gap) and at.number(gap) == 0
    return is_equal and at.holds(op(">=", _size(whole), Const(0)))


def values_that_occur(whole: Indexed, model: FactBase) -> list[Term]:
    """For each value that the list's terms may have, the event that one has it. Empty unless they are a few."""
    values = values_of(whole.body, model) or ()
    tests = (op("=", whole.body, Const(value)) for value in values if len(values) <= _FEW_VALUES)
    return [replace(whole, operator="or", body=test) for test in tests]


def _compared(extreme: Indexed, link: str, bound: Term, at: TermValues) -> Term | None:
    def each(link: str) -> Term:
        operator = "and" if (link[0] == "<") == (extreme.operator == "max") else "or"
        return replace(extreme, operator=operator, body=op(link, extreme.body, bound))

    if link[0] in "<>":
        return each(link)
    supports = [at.model.families.by_name[each.family].member for each in members_in(extreme, bound)]
    supports += [at.model.variables[name] for name in mentioned(extreme, bound)]
    if any(variable is None or isinstance(variable.support, Reals) for variable in supports):
        return None  # the equation may be observed, and then it needs a density
    equation = op("and", each("<="), each(">="))
    return equation if link == "=" else op("not", equation)


class _Pooling:
    def __init__(self, layout: Layout, variables: NewVariables, at: TermValues) -> None:
        self._layout, self._at, self.variables = layout, at, variables
        self.samples: list[Member] = []  # one member of each family in each block
        self._members: dict[str, dict[Expr, Term]] = {}
        self._wanted: dict[tuple[str, IndexBlock], dict[Statistic, RandomVar]] = {}  # by group
        self._inner_groups: set[str] = set()  # of the lists that stand inside another's body
        self._outer_groups: set[str] = set()

    def plain(self, term: Term) -> Term:
        """The term with a variable for each member that is named, and a placeholder for each statistic of a block."""
        if isinstance(term, Member):
            return term if term.index == ANY_INDEX else self._member(term.family, self._at.number(term.index))
        if (
            is_op(term, "order_statistic")
            and isinstance(whole := term.operands[-1], Indexed)
            and whole.operator == "list"
        ):
            return self._ranked(term.operands[0], whole)
        if isinstance(term, Indexed) and members_in(term):
            return self._list(term)
        return with_children(term, self.plain)

    def _member(self, family: str, index: Expr) -> Term:
        model, known = self._at.model, self._members.setdefault(family, {})
        if (same := self._layout.same(index, known)) is not None:
            return known[same]
        rows = [row.at(as_constant(index)) for row in self._layout.rows_at(family, index)]
        if index.is_Integer and index >= 0 and (name := member(family, (int(index),))) in model.variables:
            if rows:
                raise NoRule(f"`{name}` is drawn both by itself and with its family")
            return RandomVar(name)
        if not rows:
            whole = model.families.by_name[family]
            if not self._layout.covers(Const(whole.low), whole.high, index):
                raise UndefinedValue(f"`{family}` has no such member")
            raise NoRule(f"nothing gives the distribution of some members of `{family}`")
        known[index] = self.variables.member(rows, self.plain, list(known.values()))
        return known[index]

    def _ranked(self, rank: Term, whole: Indexed) -> Term:
        """An order statistic."""
        at = self._at
        if is_random(rank):
            raise NoRule("the rank of an order statistic is random")
        if not at.holds(op("and", op("=", op("floor", rank), rank), op(">=", rank, ONE), op("<=", rank, _size(whole)))):
            raise UndefinedValue("the list has no member of that rank")
        for operator, end in (("min", ONE), ("max", _size(whole))):
            if at.number(minus(rank, end)) == 0:
                return self._list(replace(whole, operator=operator))
        return self._list(whole, as_constant(at.number(rank)))

    def _list(self, whole: Indexed, rank: Term | None = None) -> Term:
        layout, group = self._layout, self._layout.group_of(whole)
        if ANY_INDEX in free_dummies(whole) or not group or not layout.is_aligned(group):
            raise NoRule("no rule gives the distribution of a list whose terms share members, or whose ends vary")
        if inner := lists_in(whole.body):
            self._outer_groups.add(group)
            self._inner_groups.update(map(layout.group_of, inner))
            if self._outer_groups & self._inner_groups:
                raise NoRule("no rule gives the distribution of a list that compares members with their own family")
        body = self.plain(with_dummies(whole.body, {whole.dummy: ANY_INDEX}))
        named, blocks = layout.parts_of(whole)
        operator = "*" if whole.operator == PRODUCT_MEAN else whole.operator
        if operator == "list" and (rank is None or named or len(blocks) != 1):
            raise NoRule("no rule gives an order statistic beside single members, or of members that are not alike")
        if operator == ALL_DIFFERENT and (named or len(blocks) != 1):
            return op("=", self._list(replace(whole, operator="count_distinct")), _size(whole))
        if operator == "count_distinct" and len(named) + len(blocks) > 1:
            if not (occurring := values_that_occur(whole, self._at.model)):
                raise NoRule("no rule counts the different values of a list, some of whose members are named")
            return op("count", *map(self.plain, occurring))
        parts = [self.plain(with_dummies(whole.body, {whole.dummy: as_constant(index)})) for index in named]
        if operator == "count_distinct" and parts:
            return Const(1)
        for block in blocks:
            if (real := self._real_member(whole, block)) is not None:
                parts.append({"count_distinct": ONE, ALL_DIFFERENT: TRUE}.get(operator, real))
                continue
            self.samples += (Member(each.family, as_constant(block.low)) for each in members_in(body))
            wanted = self._wanted.setdefault((group, block), {})
            name = RandomVar(f"statistic {sum(map(len, self._wanted.values()))}")
            mark = name if whole.operator == PRODUCT_MEAN else rank  # a product that stands twice counts twice
            parts.append(wanted.setdefault(Statistic(whole.operator, body, mark), name))
        if operator in (ALL_DIFFERENT, "list"):
            return parts[0]
        if not parts and FUNCTIONS[operator].empty is None:
            raise UndefinedValue("the list is empty")
        if operator in ("count", "count_distinct"):
            return op("+", Const(0), *parts)
        return FUNCTIONS[operator].term(*parts)

    def _real_member(self, whole: Indexed, block: IndexBlock) -> Term | None:
        """The list's term at a block of one member that has a row of its own, or is a plain variable."""
        rows = (self._layout.rows_at(each.family, block.low) for each in members_in(whole.body) if free_dummies(each))
        if block.size != 1 or block.holes or all(rows):
            return None
        return self.plain(with_dummies(whole.body, {whole.dummy: as_constant(block.low)}))

    def finished(self, terms: Terms) -> Terms:
        """The terms with the placeholders filled in."""
        changes: dict[Term, Term] = {}
        for group in sorted({group: None for group, _ in self._wanted}, key=lambda each: each in self._outer_groups):
            blocks = {
                block: {each._replace(body=replaced(each.body, changes)): name for each, name in wanted.items()}
                for (its, block), wanted in self._wanted.items()
                if its == group
            }
            drawn = {family: list(known.values()) for family, known in self._members.items()}
            changes |= BlockLaws(self._layout, self.variables, drawn, self._at).terms_for(blocks)
        return tuple(replaced(term, changes) for term in terms)
