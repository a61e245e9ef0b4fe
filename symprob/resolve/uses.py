"""Every use of a name in a statement, with the position that it stands in. No term is built here."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from symprob.model.names import canonical, member
from symprob.model.terms import ValueSymbol
from symprob.model.variables import Kind
from symprob.resolve import calls, integrands
from symprob.resolve.endless_sums import written_limits
from symprob.resolve.families import with_families_in_sets, with_members
from symprob.resolve.lists import is_member, plain_number
from symprob.resolve.lookup import is_each_value, is_known, is_truth_value, without_primes
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Place, Scope, Want, index_key
from symprob.resolve.subscripts import index_name, indices_in, spelled_out
from symprob.syntax import ast
from symprob.syntax.dots import stray_dots


class Position(Enum):
    """Where a name stands in its statement."""

    NUMBER = auto()  # outside P( ), E[ ] and the like
    EVENT = auto()  # bare inside P( ), in logic, or compared with `true` or `false`
    COMPARED = auto()  # in a comparison that is an event
    AVERAGED = auto()  # in what E[ ], Var( ) and the like take
    DEFINING = auto()  # elsewhere in a `let`
    MEMBER = auto()  # in an independence, or chosen by `map`
    BINDING = auto()  # under `sum`, `prod` or `argmax`, which hides the name from the rest of the statement
    INDEX = auto()  # the same for a member such as `x[1]`, whose uses in the body are listed too


@dataclass(eq=False)
class Use:
    """One place where a name stands. `key` is its canonical form, or `x[]` for a member of x whose index varies."""

    name: ast.Name
    key: str
    position: Position
    holder: "Holder | None" = None
    is_a_side: bool = False  # the whole of one side of its comparison
    is_raised: bool = False  # the base of a power, other than the complement `^c`
    is_spaced: bool = False  # beside another factor, with only a space between
    in_probability: bool = False
    is_between: bool = False  # between two factors, where an `x` may be the sign for times
    is_signed: bool = False  # like the `a` of `A = -a`, which beside an event is no arithmetic
    is_given: bool = False  # alone after the bar of a moment

    def but(self, **changes: object) -> "Use":
        """A copy with some fields changed. `dataclasses.replace` would take a tenth of a long loop's time."""
        changed = object.__new__(Use)
        vars(changed).update(vars(self), **changes)
        return changed

    @property
    def is_equated(self) -> bool:
        return self.is_a_side and self.holder is not None and self.holder.is_an_equation


@dataclass(eq=False)
class Holder:
    """A comparison, or an argument of a moment: something that is meant to hold a variable."""

    uses: list[Use] = field(default_factory=list)
    is_an_equation: bool = False
    has_listed_variable: bool = False  # the `v` of `sum_{v in {X, Y}}`


_MOST_GLUED = 20
_EQUALITIES = frozenset(["=", "!="])
_NOWHERE = Use(ast.Name(""), "", Position.NUMBER)


def uses_in(scope: Scope, node: ast.Node) -> list[Use]:
    """The uses in the order written, without those that an index binds and the values that a draw lists."""
    survey = _Survey(scope)
    survey.statement(node)
    return survey.uses


class _Survey:
    """Walks one statement. In each method, `at` is the use that a name would be here, and lacks only that name."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.uses: list[Use] = []
        self._indices: dict[str, bool] = {}  # by name, whether the index runs over a list of names

    def statement(self, node: ast.Node) -> None:
        match node:
            case ast.Relation(expr):
                self._all((expr,), Position.NUMBER)
            case ast.Check(chain, within):
                self._all((chain, *within), Position.NUMBER)
            case ast.Let(_, definition):
                self._all((definition,), Position.DEFINING)
            case ast.Disjoint(events):
                self._all(events, Position.EVENT)
            case ast.Independence(left, right, given):
                self._all(left + right + given, Position.MEMBER)
            case ast.Draw():
                # The bar does not make an event of the Q in `K | Q ~ binomial(10, Q)`.
                arguments, model = _arguments(node.distribution), self._scope.model
                numbers = (canonical(name) for name in ast.names_under(*arguments))
                unsettled = {name for name in numbers if name in model.variables and model.provisional(name)}
                tests = (it for it in node.given if not (isinstance(it, ast.Name) and canonical(it.text) in unsettled))
                self._all(tuple(tests), Position.EVENT)
                self._all(arguments, Position.NUMBER)

    def _all(self, items: ast.Exprs, position: Position, at: Use = _NOWHERE) -> None:
        inside = Use(at.name, "", position, in_probability=at.in_probability)
        for item in items:
            if not isinstance(item, ast.Number):
                self._uses(item, inside)

    def _uses(self, expr: ast.Expr, at: Use) -> None:
        if isinstance(expr, ast.Name):
            self._name(spelled_out(self._scope, expr), at)
            return
        if isinstance(expr, ast.Comparison) and at.position is not Position.NUMBER:
            self._comparison(expr, at)
            return
        if isinstance(expr, ast.Number):
            return
        if isinstance(expr, ast.Dots):
            raise stray_dots(expr)
        part = Use(at.name, "", at.position, at.holder, in_probability=at.in_probability)
        if isinstance(expr, ast.Call):
            self._call(expr, at, part)
            return
        logic = part if at.position is Position.NUMBER else part.but(position=Position.EVENT)
        match expr:
            case ast.Conjunction(operands) | ast.Disjunction(operands):
                for each in operands:
                    self._uses(each, logic)
            case ast.Sum(operands, operators) if "∖" in operators:
                for each in operands:
                    self._uses(each, logic)
            case ast.Product(operands, operators):
                for place, operand in enumerate(operands):
                    is_spaced = " " in operators[max(place - 1, 0) : place + 1]
                    is_between = operators[max(place - 1, 0) : place] == (" ",) and (
                        isinstance(operand, ast.Call) or operators[place : place + 1] in ((" ",), ("",))
                    )
                    is_between = is_between and not self._scope.is_in_a_formula
                    self._uses(operand, part.but(is_spaced=is_spaced, is_between=is_between))
            case ast.Group(_, (only,), ()):
                self._uses(only, part.but(is_a_side=at.is_a_side))
            case ast.Run(operands) | ast.Group(_, operands):
                for each in operands:
                    self._uses(each, part)
            case ast.Suffix("'") if self._key(expr) in self._scope.bound:
                pass
            case ast.Prefix("not", operand) | ast.Suffix("'", operand):
                self._uses(operand, logic)
            case ast.Prefix(_, ast.Name() as operand) if at.holder and (at.holder.is_an_equation or not at.is_a_side):
                self._uses(operand, part.but(is_signed=True))
            case ast.Prefix(_, operand) | ast.Suffix(_, operand):
                self._uses(operand, part)
            case ast.Power(base, ast.Name("c" | "C", False)) if at.position is not Position.NUMBER:
                self._uses(base, part if is_known(self._scope, ast.Name("c")) else logic)
            case ast.Power(base, exponent):
                self._uses(base, part.but(is_raised=True))
                self._uses(exponent, part)
            case ast.IntegerRange(first, last):
                self._uses(first, part)
                self._uses(last, part)
            case ast.Conditional(condition, then, otherwise):
                self._uses(condition, logic)
                self._uses(then, part)
                self._uses(otherwise, part)
            case ast.Aggregate():
                self._series(expr, logic if expr.operator in "⋃⋂" else part)
            case ast.SetBuilder(_, indices, conditions):
                self._under(expr, indices, at.but(position=Position.NUMBER, holder=None))
                self._under(expr, conditions, logic)
            case ast.Each(operator, body=body):
                self._uses(body, logic if operator in ("and", "or", "count") else part)
            case ast.Calculus("limit", _, ends, body):
                self._under(expr, (*ends, body), part)
            case ast.Calculus():
                self._calculus(expr, part)
            case ast.Approximation(_, body):
                self._uses(body, part)

    def _key(self, expr: ast.Expr) -> str:
        """The name that it would have as an index; empty if it could be none."""
        name, primes = without_primes(expr)
        if isinstance(name, ast.Call):
            key = self._picked(name)[1] if is_member(self._scope, name) else ""
            return "" if key.endswith("[]") else index_key(key, primes)
        return index_key(index_name(self._scope, name).text, primes) if isinstance(name, ast.Name) else ""

    def _name(self, name: ast.Name, at: Use) -> None:
        if name.quoted and not self._indices and not self._scope.is_in_a_formula:
            self._add(name, canonical(name.text), at)
            return
        if not name.quoted and name.text in self._scope.bound:
            if at.holder and (self._indices.get(index_key(name.text)) or name.text in self._scope.model.variables):
                at.holder.has_listed_variable = True
            return
        if at.position is not Position.EVENT and (parts := self._glued(name) or self._factors(name, at)):
            for part in parts:
                self._name(ast.Name(part, span=name.span), at.but(is_a_side=False))
            return
        family, _, subscript = name.text.rpartition("_")
        is_a_member = bool(family) and subscript in self._indices
        if self._indices and not self._scope.names.spelled(name.text):
            is_a_member |= any(each in self._indices for each in indices_in(name.text))
        self._add(name, f"{family}[]" if is_a_member else canonical(name.text), at)

    def _glued(self, name: ast.Name) -> list[str]:
        """The letters of a new name such as `xY`, if each is a variable that is no event, in some letter case."""
        names, variables = self._scope.names, self._scope.model.variables
        if not 1 < len(name.text) <= _MOST_GLUED or name.quoted or names.variables_in_any_case(name.text):
            return []
        if names.values_in_any_case(name.text) or not (parts := letters(name.text)):
            return []
        found = (names.variables_in_any_case(part) for part in parts)
        are_variables = all(each and variables[each[0]].kind is not Kind.EVENT for each in found)
        return parts if are_variables and not is_known(self._scope, name) else []

    def _factors(self, name: ast.Name, at: Use) -> list[str]:
        is_short = self._scope.is_in_a_formula and len(name.text) <= _MOST_GLUED
        return integrands.factors_in(self._scope, name, at.is_raised) if is_short else []

    def _add(self, name: ast.Name, key: str, at: Use) -> None:
        flags = at.is_a_side, at.is_raised, at.is_spaced, at.in_probability, at.is_between, at.is_signed, at.is_given
        self.uses.append(use := Use(name, key, at.position, at.holder, *flags))
        if at.holder:
            at.holder.uses.append(use)

    def _call(self, call: ast.Call, at: Use, part: Use) -> None:
        scope, name, group = self._scope, call.name, call.group
        with scope.at(Place.OUTSIDE if at.position is Position.NUMBER else Place.INSIDE):
            if glued := calls.glued_factor(scope, call):
                self._name(glued[0], part.but(is_spaced=True))
                call = glued[1]
            elif is_member(scope, call):
                picked, key = self._picked(call)
                if key not in scope.bound:
                    self._add(picked, key, at)
                return
            elif name.text in scope.model.chains:  # at a time that is not known
                self._add(name, name.text, at)
                return
            is_function = calls.is_function(scope, call, Want.EVENT if at.position is Position.EVENT else Want.NUMBER)
        key = calls.function_name(call)
        if not is_function:
            self._uses(name, part.but(is_spaced=name.span.end < group.span.start, is_between=at.is_between))
            self._uses(group, part.but(is_raised=at.is_raised))
        elif calls.is_of_events(call):
            self._all(group.items + group.given, Position.EVENT, at.but(in_probability=True))
        elif key in calls.MOMENTS or key == "quantile":
            shared = Holder() if key == "quantile" else None  # its level belongs with its variable
            for item in group.items:
                self._uses(item, Use(name, "", Position.AVERAGED, shared or Holder()))
            for item in group.given:  # inside something random, a bare name need be no event
                is_bare = isinstance(item, ast.Name) and item.text[:1].isupper()
                position = Position.MEMBER if is_bare and at.position is not Position.NUMBER else Position.EVENT
                self._uses(item, Use(name, "", position, is_given=is_bare))
        elif name.text in calls.ENTROPIES:
            values = tuple(item for item in group.given if is_each_value(scope, item))
            members = tuple(item for item in group.items + group.given if not any(item is each for each in values))
            self._all(with_members(scope, members), Position.MEMBER)
            self._all(values, Position.EVENT)
        elif key in calls.CHOICES:
            self._all(group.items, Position.MEMBER)
            self._all(group.given, Position.EVENT)
        elif key in calls.OVER_EVENTS and at.position is not Position.NUMBER:
            logic = part.but(position=Position.EVENT)
            for item in calls.listed_items(scope, call):
                self._uses(item, logic)
        else:
            for item in calls.listed_items(scope, call):
                self._uses(item, part)

    def _picked(self, call: ast.Call) -> tuple[ast.Name, str]:
        """The member that `X[…]` is, and its key. If the index varies, that is the family and `X[]`."""
        family = spelled_out(self._scope, call.name)
        indices = tuple([index for each in call.group.items if (index := plain_number(self._scope, each)) is not None])
        if len(indices) < len(call.group.items) or min(indices) < 0:
            return replace(family, span=call.span), f"{family.text}[]"
        name = ast.Name(member(family.text, indices), family.quoted, span=call.span)
        return name, canonical(name.text)

    def _comparison(self, comparison: ast.Comparison, at: Use) -> None:
        if not (is_an_equation := _EQUALITIES.issuperset(comparison.operators)):
            comparison = with_families_in_sets(self._scope, comparison)
        for side in comparison.operands if is_an_equation else ():
            if is_truth_value(self._scope, side):
                sides = tuple(each for each in comparison.operands if not is_truth_value(self._scope, each))
                self._all(sides, Position.EVENT, at)
                return
        holder = Holder([], is_an_equation)
        compared = Use(at.name, "", Position.COMPARED, holder, True, in_probability=at.in_probability)
        self._uses(comparison.operands[0], compared)
        for at_link, link in enumerate(comparison.operators):
            self._uses(comparison.operands[at_link + 1], compared.but(is_a_side=False) if "in" in link else compared)
        if at.holder:
            at.holder.uses += holder.uses

    def _calculus(self, calculus: ast.Calculus, at: Use) -> None:
        assert calculus.variable
        name = index_name(self._scope, calculus.variable)
        self.uses.append(Use(name, canonical(name.text), Position.BINDING))
        for limit in calculus.limits or (name,):
            self._uses(limit, at)
        with integrands.in_a_formula(self._scope, [name]):
            self._uses(calculus.body, at)

    def _under(self, binder: ast.Expr, parts: ast.Exprs, at: Use) -> None:
        """The uses in a set or a limit."""
        names = [name for name in ast.indices_of(binder) if isinstance(name, ast.Name)]
        self.uses += [Use(name, canonical(name.text), Position.BINDING) for name in names]
        outer, self._indices = self._indices, self._indices | {index_key(name.text): False for name in names}
        with self._scope.binding({index_key(name.text): integrands.dummy_for(name) for name in names}):
            for part in parts:
                self._uses(part, at)
        self._indices = outer

    def _series(self, series: ast.Aggregate, at: Use) -> None:
        bound: dict[str, bool] = {}
        for index in series.indices:
            if self._scope.model.infinite and (written := written_limits(index, series.upper)):
                for limit in written[1]:
                    self._uses(limit, at)
            parts = index.operands if isinstance(index, ast.Comparison) else (index,)
            name = without_primes(parts[len(parts) == 3])[0]
            if isinstance(name, ast.Call):
                self._add(*self._picked(name), at.but(position=Position.INDEX, holder=None))
            elif isinstance(name, ast.Name):
                self.uses.append(Use(name, canonical(name.text), Position.BINDING))
                listed = parts[-1].items if isinstance(parts[-1], ast.Group) else parts[1:]
                is_a_list = isinstance(parts[-1], ast.Group | ast.Call)
                bound[self._key(parts[len(parts) == 3])] = is_a_list and any(
                    isinstance(each, ast.Name | ast.Call) for each in listed
                )
        outer, self._indices = self._indices, self._indices | bound
        with self._scope.binding({name: ValueSymbol(name) for name in bound}):
            self._uses(series.body, at)
        self._indices = outer


def _arguments(distribution: ast.Expr) -> ast.Exprs:
    """The weights, or the arguments of a named distribution. What `uniform` takes is a list of values."""
    if isinstance(distribution, ast.Call):
        return () if distribution.name.text.lower().startswith("unif") else distribution.group.items
    items = distribution.items if isinstance(distribution, ast.Group) else ()
    return tuple([item.weight for item in items if isinstance(item, ast.Entry)])
