"""Terms for statements about families of unknown size.

While such a statement is resolved, each member that it picks is a variable of the model, and each index a parameter.
So all the usual rules apply to it. These are then taken back, and become `Member`s and dummies in the terms.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from symprob.errors import ModelError, NamingError, UnsupportedError
from symprob.maths.affine import Affine
from symprob.model.claims import Best, Claim, Disjoint, Independence, Query, Relation
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.family import SizedFamily
from symprob.model.index_forms import index_of
from symprob.model.support import AnySize
from symprob.model.terms import (
    Aggregate,
    DummyVariable,
    Indexed,
    Let,
    Member,
    MemberAggregate,
    MemberValue,
    Param,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    conjuncts,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.unrolling import as_index
from symprob.model.variables import Kind, Origin, Variable
from symprob.resolve import calls, statements
from symprob.resolve.index_notation import SET_THE_SIZE, in_one_form, may_mention
from symprob.resolve.picks import OpenLoop, Pick, Ranged, ends_of, expr_of, loose_names, mentions, pick, substituted
from symprob.resolve.scope import Binding, Scope
from symprob.resolve.sizes import size_of, state_whole, wholeness_of
from symprob.source import Span
from symprob.syntax import ast

_T = TypeVar("_T")


class Stating(Protocol):
    """What this needs of a workspace."""

    model: FactBase

    def scope(self, bound: Mapping[str, Binding], may_create: bool) -> Scope: ...

    def state(self, statement: ast.Statement, bound: Mapping[str, Binding]) -> list[str]: ...

    def for_now(self) -> AbstractContextManager[None]: ...


def family_named(model: FactBase, letter: str) -> SizedFamily | None:
    """The family that is written so, or whose values are."""
    families = model.families.by_name
    return families.get(letter) or next((each for each in families.values() if each.name.lower() == letter), None)


def put_family(model: FactBase, family: SizedFamily) -> None:
    model.journal.put(model.families.by_name, family.name, family)


def declare_members(model: FactBase, family: SizedFamily, like: Variable) -> None:
    """Give the members the values of this variable, also those that the model has already."""
    for name in [
        name for name in model.variables if model.families.family_of(name) == family and model.provisional(name)
    ]:
        model.put_variable(replace(like, name=name))
    member = replace(like, name=family.name)
    put_family(model, family._replace(member=member, declared=member))


def extreme(index: Affine, ranges: Sequence[Ranged], is_greatest: bool) -> Affine:
    """The least or the greatest that the index is under these `Each`s and loops."""
    for outer in reversed(ranges):
        name = outer.index.text
        index = index.at({name: ends_of(outer)[(index.times(name) > 0) == is_greatest]})
    return index


def bring_in(scope: Scope, statement: ast.Statement, may_grow: bool) -> None:
    """Add the statement's new families and their sizes, and refuse a member that is past an end of its family.

    With `may_grow`, a family that was never declared takes in such a member.
    """
    model, indices = scope.model, ast.bound_by(*ast.walk(statement))
    picks = [(part, ranges) for part, ranges in mentions(statement) if isinstance(part, Pick)]
    for letter in sorted({part.letter for part, _ in picks}):  # capitals first, so that `x` finds `X`
        if family_named(model, letter) is None:
            free = [loop for name in free_indices(model, statement) if (loop := loop_over(model, statement, name))]
            own = [(part, (*free, *ranges)) for part, ranges in picks if part.letter.lower() == letter.lower()]
            _add_family(scope, letter, own, _is_random(statement, letter))
    for part, ranges in picks:
        family = family_named(model, part.letter)
        assert family
        least, most = (extreme(part.index, ranges, is_greatest) for is_greatest in (False, True))
        is_under = least.number is not None and least.constant < family.low
        past = most - index_of(family.high)
        grows = all(times > 0 and name in model.families.sizes for name, times in past.multiples)
        at_first = past.at(dict.fromkeys(past.names, 1)).constant
        is_over = grows and (bool(past.names) or at_first > 0)
        is_declared = family.declared is not None and family.declared.origin is Origin.DECLARED
        would_shrink = (is_under and least.constant < 0) or (is_over and at_first < 0)
        if (is_under or is_over) and (is_declared or not may_grow or would_shrink):
            missing = pick(family.name, least if is_under else most).text
            message = (
                f"`{family.name}` runs from {family.low} to `{text_of(family.high)}`, so it has no member `{missing}`"
            )
            raise NamingError(message, part.span, "narrow the range, and write the term at its end by itself")
        if is_under or is_over:
            put_family(
                model, family._replace(low=least.constant) if is_under else family._replace(high=as_index(model, most))
            )
    for ranged in (part for part, _ in mentions(statement) if not isinstance(part, Pick)):
        low, high = ends_of(ranged)
        if not high.names and high.constant <= 1 and any(low.times(size) > 0 for size in model.families.sizes):
            raise ModelError("this range runs backwards", ranged.span, "write its least number first")
    for name in loose_names(statement):
        if name in model.names.quantities or (
            not scope.is_a_claim and scope.may_create and _is_a_size(statement, name)
        ):
            _add_size(scope, name, statement.span)
    for name in indices & {part.index.text for part, _ in mentions(statement) if not isinstance(part, Pick)}:
        if model.names.spelled(name):
            raise NamingError(f"`{name}` is in use, so it cannot be an index here", statement.span, "rename the index")


def free_indices(model: FactBase, statement: ast.Statement) -> list[str]:
    """The names in subscripts that are no parameters, and that nothing binds."""
    hidden = {name.text for node in ast.walk(statement) for name in ast.indices_of(node) if isinstance(name, ast.Name)}
    return [name for name in loose_names(statement) if name not in model.names.quantities and name not in hidden]


def loop_over(model: FactBase, statement: ast.Statement, index: str) -> OpenLoop | None:
    """The statement in a loop over a free index, which runs as far as its members exist; None if that is unclear."""
    picks = (part for part, _ in mentions(statement) if isinstance(part, Pick) and not (part.index - index).names)
    shifts = [(family, part.index.constant) for part in picks if (family := family_named(model, part.letter))]
    highs = [index_of(family.high) - shift for family, shift in shifts]
    if len({high.multiples for high in highs}) != 1:
        return None
    values = ast.IntegerRange(ast.whole(max(family.low - shift for family, shift in shifts)), expr_of(min(highs)))
    return OpenLoop(ast.Name(index), values, (statement,), span=statement.span)


def _is_a_size(statement: ast.Statement, name: str) -> bool:
    """Whether a new name in a fact only ends ranges, as opposed to picking a member."""
    return not any(isinstance(part, Pick) and name in part.index.names for part, _ in mentions(statement))


def _add_size(scope: Scope, name: str, span: Span) -> None:
    size_of(scope, ast.Name(name, span=span))
    if name not in scope.model.whole:
        raise ModelError(f"`{name}` must be a whole number here", span, f"declare `param {name} in 1..`")
    if name not in scope.model.families.sizes:
        scope.model.journal.put(scope.model.families.sizes, name, 0)


def _add_family(scope: Scope, name: str, picks: Sequence[tuple[Pick, Sequence[Ranged]]], is_random: bool) -> None:
    """It reaches as far as the statement's ranges do, and takes in the members that the model has already."""
    model, span = scope.model, picks[0][0].span
    lows, highs = ([extreme(part.index, ranges, way) for part, ranges in picks] for way in (False, True))
    listed = [high for high, (_, ranges) in zip(highs, picks, strict=True) if high.names and ranges]
    numbers = [low.constant for low in lows if low.number is not None]
    if not numbers or len({high.multiples for high in listed}) != 1:
        hint = f"declare it above, as in `var {name}[1..n]`"
        raise NamingError(f"it is not clear which members `{name}` has", span, hint)
    for size in max(listed).names:
        _add_size(scope, size, span)
    high = max(high for high in highs if high.multiples == listed[0].multiples)
    member = Variable(name, Kind.OPEN, AnySize(), Origin.PROVISIONAL, span) if is_random else None
    put_family(model, family := SizedFamily(name, max(min(numbers), 0), as_index(model, high), member, member))
    for variable in [each for each in model.variables.values() if is_random and model.families.family_of(each.name)]:
        if model.families.family_of(variable.name) == family and (rest := variable.name[len(name) :]).isdecimal():
            like = replace(variable, name=name, origin=Origin.DRAWN) if variable.origin is Origin.DRAWN else member
            put_family(model, family := family._replace(low=min(family.low, int(rest)), member=like))


def _is_random(statement: ast.Node, letter: str) -> bool:
    """Whether a new family is one of variables. One in lower case that stands only where a number can is not."""
    if isinstance(statement, ast.Declaration):
        return statement.keyword != "param"
    places: list[ast.Expr] = []
    for node in ast.walk(statement):
        match node:
            case ast.Declaration() if node is not statement and any(_picks(node, letter)):
                return _is_random(node, letter)
            case ast.Call(_, group) if calls.is_of_events(node):
                places += group.items + group.given
            case ast.Draw(items) | ast.Disjoint(items):
                places += items
            case ast.Independence() | ast.Edges() if any(_picks(node, letter)):
                return True
    return not letter.islower() or any(_is_bare(place, letter) for place in places)


def _picks(node: ast.Node, letter: str) -> Iterator[Pick]:
    return (part for part, _ in mentions(node) if isinstance(part, Pick) and part.letter == letter)


def _is_bare(event: ast.Expr, letter: str) -> bool:
    return any(_picks(event, letter)) and not any(isinstance(node, ast.Comparison) for node in ast.walk(event))


class Generic:
    """The members and indices of one statement, and the way back from their names in its terms."""

    def __init__(self, workspace: Stating, scope: Scope, statement: ast.Statement, outer: Iterable[str] = ()) -> None:
        self._workspace, self._scope, self._model = workspace, scope, scope.model
        self._lists: dict[str, tuple[Affine, Affine]] = {}  # the range of the index of each list that a statement has
        self._span = statement.span
        hidden = {name for node in ast.walk(statement) if not isinstance(node, ast.Each) for name in ast.bound_by(node)}
        self.statement = self._with_lists_opened(statement)
        self._members: dict[str, tuple[str, Affine]] = {}
        indices = [*outer, *loose_names(self.statement)]
        for part, _ in mentions(self.statement):
            if isinstance(part, Pick) and (family := family_named(self._model, part.letter)):
                self._members[pick(family.name, part.index).text] = family.name, part.index
            elif not isinstance(part, Pick):
                indices.append(part.index.text)
        known = self._model.names.quantities
        self._indices = [name for name in dict.fromkeys(indices) if name not in known and name not in hidden]
        self._lets = [
            let for name, let in self._model.families.lets.items() if may_mention(ast.names_under(statement), name)
        ]

    def _with_lists_opened(self, node: Any) -> Any:
        """A list in a statement or under a sum stands there as one member, or as two where one would be too few."""
        node = ast.with_parts(node, self._with_lists_opened)
        if not isinstance(node, ast.Statement | ast.Aggregate):
            return node
        needs_two = isinstance(node, ast.Disjoint) or (isinstance(node, ast.Independence) and not node.right)

        def opened(item: Any, copies: int) -> Iterator[Any]:
            if type(item) is tuple:
                yield tuple(part for each in item for part in opened(each, copies))
            elif not isinstance(item, ast.Each) or item.operator != "list":
                yield item
            else:
                self._lists[name := item.index.text + "'" * len(self._lists)] = ends_of(item)
                yield from (
                    substituted(item.body, {item.index.text: Affine.of(it)}) for it in [name, f"{name}″"][:copies]
                )

        return ast.with_lists(node, lambda at, items: next(opened(items, 1 + (needs_two and at != "given"))))

    def resolved(self, build: Callable[[Scope, Any], _T], targets: Iterable[str] = ()) -> _T:
        """What `build` makes of the statement, still in the names of members. `targets` are those that it brings in.

        The other names that it brings in stay in the model, and so does the record of the numbers and values it took.
        """
        model, outer, own = self._model, self._scope, {*self._members, *self._indices, *self._model.families.lets}
        variables, quantities = dict(model.variables), dict(model.names.quantities)
        with self._workspace.for_now():
            scope = self._workspace.scope({}, outer.may_create)
            scope.bound, scope.over, scope.is_a_claim = outer.bound, outer.over, outer.is_a_claim
            self._put_stand_ins(set(targets), is_a_draw=isinstance(self.statement, ast.Draw))
            found = build(scope, self.statement)
            members = [model.variables[name] for name in self._members if name in model.variables]
            changed = [it for name, it in model.variables.items() if variables.get(name) is not it and name not in own]
            numbers = [it for name, it in model.names.quantities.items() if name not in quantities and name not in own]
            whole = {name: wholeness_of(model, name) for name in model.whole if name not in own}
            taken = {key: it for key, it in model.numbers_taken.items() if own.isdisjoint(model.subjects(key[0]))}
            listed = {name: it for name, it in model.values_taken.items() if name not in own}
            places = {name: it for name, it in model.undeclared.items() if name not in own}
        if self._settled_an_event(members):
            return self.resolved(build, targets)
        for quantity in numbers:
            model.names.put_quantity(quantity)
        for variable in (each for each in changed if each.definition is None):
            model.put_variable(
                replace(variable, origin=Origin.DECLARED)
                if variable.origin is Origin.DRAWN and variable.name not in model.draws
                else variable
            )
        for name, fact in whole.items():
            state_whole(model, name, fact)
        model.journal.put_missing(model.numbers_taken, taken)
        model.journal.put_missing(model.values_taken, listed)
        model.journal.put_missing(model.undeclared, places)
        outer.notes += scope.notes
        return found

    def _put_stand_ins(self, targets: set[str], is_a_draw: bool) -> None:
        model = self._model
        for name in self._indices:
            model.names.put_quantity(Param(name))
            model.journal.put(model.whole, name, self._span)
        for let in self._lets:
            if isinstance(let, Let):
                model.names.put_quantity(let)
            else:
                model.put_variable(replace(let, definition=None, origin=Origin.DECLARED))
        for name, (family, _) in self._members.items():
            member = model.families.by_name[family].member
            if model.names.spelled(name):
                continue
            if member is None:
                model.names.put_quantity(Param(name))
            elif name not in targets or member.origin is Origin.DECLARED:
                origin = Origin.PROVISIONAL if member.origin is Origin.PROVISIONAL else Origin.DECLARED
                model.put_variable(replace(member, name=name, origin=origin))
                if is_a_draw and name not in targets:
                    model.add_node(name)

    def _settled_an_event(self, members: Sequence[Variable]) -> bool:
        """A family whose members could have had any values is one of events once a member is used as one."""
        for variable in (each for each in members if each.origin is Origin.IMPLIED):
            family = self._model.families.by_name[self._members[variable.name][0]]
            if family.member and family.member.origin is Origin.PROVISIONAL:
                declare_members(self._model, family, variable)
                return True
        return False

    def term(self, term: Term) -> Term:
        """The term with members, dummies and the definitions of `let`s in place of the names that stood for them."""
        model = self._model
        match term:
            case RandomVar(name) if name in self._members:
                family, index = model.families.by_name[self._members[name][0]], as_index(model, self._members[name][1])
                return (
                    with_dummies(family.definition[1], {family.definition[0].dummy: index})
                    if family.definition
                    else Member(family.name, index)
                )
            case RandomVar(name) if isinstance(let := model.families.lets.get(name), Variable) and let.definition:
                return let.definition
            case Param(name) if name in self._members:
                return MemberValue(self._members[name][0], as_index(model, self._members[name][1]))
            case Param(name) if name in self._indices:
                return DummyVariable(name)
            case ValueSymbol(name, copy, written, among, alias) if name in self._members:
                family_name, at = self._members[name]
                if among or alias:
                    hint = f"write `{pick(family_name.lower(), at).text}` for its values"
                    raise UnsupportedError(f"`{written}` runs over the values of one member only", self._span, hint)
                letter = family_name if written in ("", name) else family_name.lower()
                return MemberValue(family_name, as_index(model, at), copy, letter)
            case Aggregate(operator, symbols, body) if any(each.variable in self._members for each in symbols):
                others = tuple(each for each in symbols if each.variable not in self._members)
                if others and operator == "argmax":
                    raise UnsupportedError(
                        "this `argmax` is over members and other variables", self._span, SET_THE_SIZE
                    )
                members = self.items([each for each in symbols if each not in others], "list")
                return MemberAggregate(
                    operator, members, self.term(Aggregate(operator, others, body) if others else body)
                )
        return with_children(term, self.term)

    def items(self, terms: Iterable[Term], operator: str) -> Terms:
        """The terms of a statement's list, with one `Indexed` again for the members that stood for a whole list."""
        found: list[Term] = []
        for term in map(self.term, terms):
            names = {dummy.name for dummy in free_dummies(term)}
            for name in names.intersection(self._lists):
                own, ends = DummyVariable(name.rstrip("'")), (as_index(self._model, end) for end in self._lists[name])
                term = Indexed(operator, own, next(ends), next(ends), with_dummies(term, {DummyVariable(name): own}))
            found += [] if any(name.endswith("″") for name in names) else [term]
        return tuple(found)

    def query(self, query: Query) -> Query:
        if isinstance(query, Best):
            if any(target in self._members or target in self._model.families.lets for target in query.targets):
                raise UnsupportedError("this chooses among an unknown number of variables", self._span, SET_THE_SIZE)
            return replace(query, evidence=self.term(query.evidence))
        return self.claim(query) if isinstance(query, Claim) else self.term(query)

    def claim(self, claim: Claim) -> Claim:
        if isinstance(claim, Relation):
            return Relation(self.term(claim.formula))
        if isinstance(claim, Disjoint):
            return Disjoint(self.items(claim.events, "each"), claim.exhaustive)
        is_mutual = isinstance(self.statement, ast.Independence) and not self.statement.right
        groups = (self.items(group, "each" if is_mutual else "list") for group in claim.groups)
        condition = all_of(self.items(conjuncts(claim.condition), "and"))
        return Independence(tuple(filter(None, groups)), self.items(claim.given, "list"), condition)


def generic_query(workspace: Stating, scope: Scope, written: ast.Statement) -> Query | None:
    """What a question asks, or None if it mentions no family of unknown size."""
    if not isinstance(written, ast.Relation) or ast.is_a_claim(written.expression):
        scope.is_a_claim = scope.may_create = True
    if (statement := in_one_form(scope, written)) is None:
        return None
    if isinstance(statement, OpenLoop):
        raise UnsupportedError("this asks an unknown number of questions", statement.span, "leave the index free")
    bring_in(scope, statement, may_grow=False)
    generic = Generic(workspace, scope, statement)
    return generic.query(generic.resolved(statements.query))


def generic_chain(workspace: Stating, scope: Scope, written: ast.Check) -> tuple[list[Term], Term] | None:
    """The lines of a `check`, and the condition on indices that ends it; or None as for `generic_query`."""
    scope.is_a_claim = True
    if (check := in_one_form(scope, written)) is None:
        return None
    bring_in(scope, check, may_grow=False)
    choices = [line for line in check.chain.operands if isinstance(line, ast.Each) and line.operator == "argmax"]
    if choices:  # their scores are resolved as numbers
        if len(choices) < len(check.chain.operands) or set(check.chain.operators) != {"="}:
            raise UnsupportedError("each line must be an `argmax` over the members", check.span, SET_THE_SIZE)
        sums = tuple(replace(line, operator="+") for line in choices)
        check = replace(check, chain=replace(check.chain, operands=sums))

    def build(inner: Scope, own: ast.Check) -> list[Term]:
        lines = statements.chain(inner, replace(own, within=()))
        return [all_of(inner.event(condition) for condition in own.within), *lines]

    generic = Generic(workspace, scope, check)
    within, *lines = map(generic.term, generic.resolved(build))
    return [replace(it, operator="argmax") if choices and isinstance(it, Indexed) else it for it in lines], within


def parts_of_open_loop(scope: Scope, loop: ast.Statement) -> list[ast.Statement] | None:
    """A loop of facts over an unknown range as it is; one of `check`s as those, each for that range. Otherwise None."""
    found = in_one_form(scope, loop)
    if isinstance(found, ast.Check):  # after `for all i:`
        return list(ast.innermost(loop))
    if not isinstance(found, OpenLoop):
        return None
    written = ast.innermost(loop)
    if not any(isinstance(each, ast.Question | ast.Check) for each in written):
        return [loop]
    ranges: list[ast.Expr] = []
    while isinstance(found, OpenLoop):
        low, high = (expr_of(end, found.span) for end in ends_of(found))
        ranges.append(ast.Comparison((low, found.index, high), ("<=", "<="), span=found.values.span))
        inner, found = found.body, found.body[-1] if len(found.body) == 1 else None
    checks = [each for each in written if isinstance(each, ast.Check)]
    if len(checks) < len(written) or not all(isinstance(each, ast.Check) for each in inner):
        hint = "state the facts on a line of their own; in a question, leave out the loop and keep the index"
        raise UnsupportedError("a loop of unknown length can hold only facts, or only `check`s", loop.span, hint)
    return [replace(check, within=(*check.within, *ranges)) for check in checks]
