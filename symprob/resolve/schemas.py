"""States facts about families of unknown size, and states them again for each member once the sizes are known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product

from symprob.errors import ModelError, NamingError, NotationError, SymprobError, UnsupportedError
from symprob.maths.affine import Affine
from symprob.model.claims import Claim, Edges, Fact, Relation
from symprob.model.distributions import Draw, Listed, NamedDistribution, law_terms, whole_numbers, with_terms
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.family import Arrow, Families, MemberDraw, Schema, Stated
from symprob.model.index_forms import index_of
from symprob.model.names import member
from symprob.model.support import EVENT, Finite, Integers, Reals, Support
from symprob.model.terms import (
    Const,
    DummyVariable,
    Indexed,
    IndexRange,
    Let,
    Member,
    Op,
    Param,
    RandomVar,
    Term,
    children,
    is_random,
    mentioned,
    op,
    walk,
)
from symprob.model.unrolling import as_index
from symprob.model.variables import Kind, Origin, Variable, kind_of
from symprob.resolve import calls, declarations, statements
from symprob.resolve.draw_parents import make_nodes
from symprob.resolve.draws import draw
from symprob.resolve.generic_members import (
    Generic,
    Stating,
    bring_in,
    declare_members,
    family_named,
    free_indices,
    loop_over,
    put_family,
)
from symprob.resolve.index_notation import SET_THE_SIZE, in_one_form
from symprob.resolve.infinite_draws import is_all_whole
from symprob.resolve.kept_text import argument_names, changed_names, open_names
from symprob.resolve.lookup import is_known
from symprob.resolve.loops import loop_turns
from symprob.resolve.picks import OpenLoop, Pick, Ranged, ends_of, expr_of, mentions, substituted, written_out
from symprob.resolve.scope import Binding, Scope
from symprob.resolve.shorthand import as_definition, in_full
from symprob.source import Span
from symprob.syntax import ast

_KEEP_WHOLE = ("+", "*", "neg", "min", "max", "abs")
_GIVE_WHOLE = ("count", "count_distinct", "floor", "ceil")


def state_generic(workspace: Stating, scope: Scope, statement: ast.Statement, bound: Mapping[str, Binding]) -> bool:
    """Add the statement if it is about a family of unknown size, and say whether it was."""
    found = in_one_form(scope, _as_defining(scope, statement))
    if found is None:
        return False
    model = scope.model
    if isinstance(found, ast.Declaration):
        for name in (it for it in found.names if isinstance(it, ast.Name) and it.text in model.families.lets):
            raise ModelError(f"`{name.text}` is already in use", name.span, "use another name")
        if not any(mentions(found)):
            return False
    bring_in(scope, found, may_grow=True)
    found = _over_free_indices(model, found)
    _suppose_members(scope, found)
    _Schemas(workspace, scope).add(found, bound, ())
    if not isinstance(found, ast.Declaration):
        stated = Stated(found, dict(bound), dict(model.conventions), open_names(model, found, bound))
        model.journal.append(model.families.statements, stated)
        _try_out(workspace)
    return True


def _as_defining(scope: Scope, statement: ast.Statement) -> ast.Statement:
    """`S = sum(D)` is a `let`, as it is for any other random right side."""
    if isinstance(statement, ast.Loop):
        return replace(statement, body=tuple(_as_defining(scope, each) for each in statement.body))
    for candidate in statement.definitions:
        let = in_one_form(scope, candidate)
        name = candidate.name.name if isinstance(candidate.name, ast.Call) else candidate.name
        if let and isinstance(name, ast.Name) and _is_new(scope, name) and _is_random(scope, let.definition):
            return replace(candidate, span=statement.span)
    return statement


def _is_new(scope: Scope, name: ast.Name) -> bool:
    is_taken = name.text in scope.model.families.lets or family_named(scope.model, name.text.partition("_")[0])
    return not (is_taken or is_known(scope, name) or name.text in ("P", "E"))


def _is_random(scope: Scope, expr: ast.Expr) -> bool:
    """Whether a member, or a `let` built from some, stands in it outside `P( )` and `E[ ]`."""
    measures = (
        node
        for node in ast.walk(expr)
        if isinstance(node, ast.Call) and (calls.is_of_events(node) or calls.function_name(node) in calls.MOMENTS)
    )
    inside, families = {id(part) for node in measures for part in ast.walk(node)}, scope.model.families
    return any(
        bool((family := families.by_name.get(node.letter)) and family.member)
        if isinstance(node, Pick)
        else isinstance(families.lets.get(node.text), Variable)
        for node in ast.walk(expr)
        if isinstance(node, ast.Name) and id(node) not in inside
    )


def _over_free_indices(model: FactBase, statement: ast.Statement) -> ast.Statement:
    """The statement in a loop over its free index. Two may or may not be meant to differ."""
    first, *others = free_indices(model, statement) or [""]
    if not first:
        return statement
    if others or not (loop := loop_over(model, statement, first)):
        loops = "for j in 2..n: for i in 1..j-1:" if others else f"for {first} in 1..n:"
        raise NamingError(
            f"it is not clear what `{first}` ranges over", statement.span, f"start the line with `{loops}`"
        )
    return loop


def _suppose_members(scope: Scope, statement: ast.Statement) -> None:
    """A fact about `X[3]` says that n is 3 or more."""
    model = scope.model
    for part, _ in mentions(statement):
        if not isinstance(part, Pick) or part.index.names:
            continue
        family = family_named(model, part.letter)
        if family is None or (high := index_of(family.high)).multiples != ((size := high.names[0], 1),):
            continue
        if (least := part.index.constant - high.constant) > max(model.families.sizes[size], 1):
            model.journal.put(model.families.sizes, size, least)
            model.add_fact(Fact(Relation(op(">=", Param(size), Const(least))), statement.span))


def _try_out(workspace: Stating) -> None:
    """Raises if the statements so far cannot be made for a few members, as when two draws overlap."""
    model, families = workspace.model, workspace.model.families

    def fault_at(size: int) -> SymprobError | None:
        try:
            with workspace.for_now():
                unroll(workspace, {name: max(least, size) for name, least in families.sizes.items()})
                outdated = dict(model.outdated)
        except SymprobError as error:
            return error
        for use, change in outdated.items():  # a number that the members' edges change does not hold for every size
            model.journal.put(model.outdated, use, change)
        return None

    ranges = (
        part for each in families.statements for part, _ in mentions(each.statement) if not isinstance(part, Pick)
    )
    start = max((ends_of(part)[0].number or 1 for part in ranges), default=1)
    if (fault := fault_at(start + 2)) and fault_at(start + 1):
        raise fault


def unroll(workspace: Stating, sizes: Mapping[str, int]) -> list[str]:
    """Replace the families by their members at these sizes, and return the notes on how that was read."""
    model, families = workspace.model, workspace.model.families
    for word in (word for stated in families.statements for word in changed_names(model, stated.undefined)):
        message = f"a later line changes what `{word.text}` means, so this line cannot be read at one size"
        raise UnsupportedError(message, word.span, f"use another name there, or {SET_THE_SIZE}")
    model.journal.put(vars(model), "families", Families())
    for family in families.by_name.values():
        ends = ast.IntegerRange(ast.whole(family.low), ast.whole(index_of(family.high).at(sizes).constant))
        for at in _numbers(ends):
            if model.names.spelled(name := member(family.name, (at,))):
                continue
            if family.member is None:
                model.names.put_quantity(Param(name))
            elif family.declared:
                model.put_variable(replace(family.declared, name=name))
    members = (family.member for family in families.by_name.values() if family.member)
    labels = {*sizes} & {value for each in members for value in each.support.positions}
    labels |= set(filter(model.names.values_in_any_case, sizes))  # these stay names, as they would below `n = 5`
    notes, known, latest = [], set(model.names.quantities), model.conventions
    for statement, bound, conventions, _ in families.statements:
        if isinstance(statement, ast.Let) and ast.bound_by(*ast.walk(statement)) & sizes.keys():
            continue  # it runs over all sizes, as `lim_{n -> oo}` does
        model.journal.put(vars(model), "conventions", conventions)
        kept = labels | ast.names_under(*argument_names(statement))
        numbers = {name: size for name, size in sizes.items() if name not in kept}
        statement = substituted(substituted(_with_kinds(families, statement), numbers), sizes, as_numbers=False)
        for plain, inner in _turns(workspace, statement, bound):
            notes += workspace.state(plain, inner)
        for name in model.names.quantities.keys() - known:
            if isinstance(model.names.quantities[name], Param):
                raise UnsupportedError(
                    f"`{name}` cannot be told from an index here", statement.span, "write `*` for times"
                )
    model.journal.put(vars(model), "conventions", latest)
    return list(dict.fromkeys(notes))


def _with_kinds(families: Families, statement: ast.Statement) -> ast.Statement:
    """The statement, in which each `let` of a number stays one at every size."""
    match statement:
        case ast.Loop(body=body):
            return replace(statement, body=tuple(_with_kinds(families, each) for each in body))
        case ast.Let(ast.Name() as name, definition):
            family = families.by_name.get(name.letter) if isinstance(name, Pick) else None
            like = family.member if family else families.lets.get(name.text)
            if isinstance(like, Variable) and like.kind is Kind.NUMBER:
                return declarations.LetOfANumber(name, definition, span=statement.span)
    return statement


def _numbers(ends: ast.IntegerRange) -> range:
    low, high = ends_of(ast.Loop(ast.Name(""), ends, ()))
    return whole_numbers(low.constant, high.constant)


def _turns(
    workspace: Stating, statement: ast.Statement, bound: Mapping[str, Binding]
) -> Iterator[tuple[ast.Statement, Mapping[str, Binding]]]:
    """The plain statements that one stands for, once its sizes are numbers."""
    if not isinstance(statement, ast.Loop):
        yield from (
            (each, bound) for each in _without_empty_lists(statement, ast.rebuilt(written_out(statement), _unpicked))
        )
        return
    for inner, inside in _loop_bodies(workspace, statement, bound):
        yield from _turns(workspace, inner, inside)


def _unpicked(node: ast.Node) -> ast.Node:
    """A member whose index something else binds, as `count{i in 1..5 : D[i] > 3}` does, in the usual syntax."""
    if isinstance(node, Pick) and node.index.names:
        group = ast.Group("[", (expr_of(node.index, node.span),), span=node.span)
        return ast.Call(ast.Name(node.letter, span=node.span), group, span=node.span)
    return node


def _without_empty_lists(general: ast.Statement, plain: ast.Statement) -> list[ast.Statement]:
    """What is left of a statement at a size where some list in it is too short to say anything."""
    match general, plain:
        case _, ast.Edges(layers, arrows):
            links = zip(pairwise(layers), arrows, strict=True)
            return [replace(plain, layers=ends, arrows=(arrow,)) for ends, arrow in links if all(ends)]
        case _, ast.Disjoint((), True):
            raise ModelError("a partition needs at least one event", plain.span, "check the ends of its range")
        case ast.Independence(_, (_, *_)), ast.Independence(left, right):
            return [plain] if left and right else []
        case _, ast.Independence(items) | ast.Disjoint(items, False):
            return [plain] if items[1:] else []
    return [] if isinstance(plain, ast.Declaration) or (isinstance(plain, ast.Draw) and not plain.targets) else [plain]


def _loop_bodies(
    workspace: Stating, loop: ast.Loop, bound: Mapping[str, Binding]
) -> Iterator[tuple[ast.Statement, dict[str, Binding]]]:
    scope, turns = workspace.scope(bound, may_create=False), list[Binding]()
    if isinstance(loop, OpenLoop) and isinstance(loop.values, ast.IntegerRange):
        key, turns = loop.index.text, [Const(at) for at in _numbers(loop.values)]
    else:
        key, turns = loop_turns(scope, replace(loop, values=in_full(scope, loop.values)))
    for turn, inner in product(turns, loop.body):
        at = getattr(turn, "at", turn)
        if isinstance(at, Const) and type(at.value) is int:
            inner = substituted(inner, {key: at.value}, as_numbers=False)
        inside = {**bound, key: turn}
        yield as_definition(workspace.scope(inside, may_create=False), inner) or inner, inside


class _Schemas:
    """Adds one statement's schemas, and what it says of its families."""

    def __init__(self, workspace: Stating, scope: Scope) -> None:
        self._workspace, self._model, self._notes = workspace, scope.model, scope.notes

    def add(self, statement: ast.Statement, bound: Mapping[str, Binding], loops: Sequence[Ranged]) -> None:
        if isinstance(statement, OpenLoop):
            for inner in statement.body:
                self.add(inner, bound, (*loops, statement))
            return
        if isinstance(statement, ast.Loop):
            for inner, inside in _loop_bodies(self._workspace, statement, bound):
                self.add(inner, inside, loops)
            return
        scope = self._workspace.scope(bound, may_create=True)
        scope.notes = self._notes
        match statement:
            case ast.Declaration():
                self._declare(scope, statement, bound)
            case ast.Edges():
                self._edges(scope, statement, loops)
            case ast.Draw():
                self._draws(scope, statement, loops)
            case ast.Let():
                self._let(scope, statement, loops)
            case ast.Relation() | ast.ForAll() | ast.Independence() | ast.Disjoint():
                generic = self._generic(scope, statement, loops)
                self._put(loops, generic.claim(generic.resolved(statements.claim)), statement.span)
            case _:
                raise UnsupportedError("this statement needs a known number of members", statement.span, SET_THE_SIZE)

    def _generic(self, scope: Scope, statement: ast.Statement, loops: Sequence[Ranged]) -> Generic:
        return Generic(self._workspace, scope, statement, [loop.index.text for loop in loops])

    def _ranges(self, loops: Sequence[Ranged]) -> tuple[IndexRange, ...]:
        ends = ([as_index(self._model, end) for end in ends_of(loop)] for loop in loops)
        return tuple(IndexRange(DummyVariable(loop.index.text), *its) for loop, its in zip(loops, ends, strict=True))

    def _put(
        self, loops: Sequence[Ranged], content: MemberDraw | Arrow | Claim | None, span: Span, *about: Term
    ) -> None:
        self._model.journal.append(self._model.families.schemas, Schema(self._ranges(loops), content, span, about))

    def _make_a_node(self, name: str, span: Span) -> None:
        """A parent of members is in the graph whatever their number, and so independent of the other roots."""
        if name not in self._model.parents:
            self._model.add_node(name)
            self._model.add_fact(Fact(Edges((), (name,)), span))

    def _declare(self, scope: Scope, statement: ast.Declaration, bound: Mapping[str, Binding]) -> None:
        model = self._model
        if others := tuple(item for item in statement.names if not any(mentions(item))):
            self._notes += self._workspace.state(replace(statement, names=others), bound)
        for item in (item for item in statement.names if item not in others):
            body = item.body if isinstance(item, ast.Each) else item
            family = model.families.by_name.get(body.letter) if isinstance(body, Pick) else None
            if family is None or not isinstance(body, Pick):
                raise NotationError(f"expected a name, but found `{item.span.text}`", item.span, "write `var X[1..n]`")
            is_taken = any(
                model.families.family_of(name) == family and not model.provisional(name) for name in model.variables
            )
            if is_taken or (family.member and family.member.origin is not Origin.PROVISIONAL):
                raise ModelError(
                    f"`{family.name}` is already in use", item.span, "declare a family once, before its first use"
                )
            if statement.keyword == "param" and statement.values:
                raise UnsupportedError("a family of whole numbers needs a known size", item.span, SET_THE_SIZE)
            if statement.keyword != "param":
                with self._workspace.for_now():
                    facts = len(model.facts)
                    declarations.declare(scope, replace(statement, names=(body,)))
                    if model.facts[facts:]:
                        hint = f"state them as a fact, as in `P(0 <= {family.name}_i <= 1) = 1`, or {SET_THE_SIZE}"
                        raise UnsupportedError("bounds need a known number of members", statement.span, hint)
                    like = model.variables[body.text]
                declare_members(model, family, like)

    def _edges(self, scope: Scope, statement: ast.Edges, loops: Sequence[Ranged]) -> None:
        for left, arrow, right in zip(statement.layers, statement.arrows, statement.layers[1:], strict=False):
            for pair in product(left, right) if arrow == "->" else product(right, left):
                lists = [item for item in pair if isinstance(item, ast.Each)]
                if len(lists) == 2:  # each member of the one with each of the other
                    index = ast.Name(f"{lists[0].index.text}'")
                    body = substituted(lists[0].body, {lists[0].index.text: Affine.of(index.text)})
                    pair = (lists[0], _) = replace(lists[0], index=index, body=body), lists[1]
                ends = tuple((item.body if isinstance(item, ast.Each) else item,) for item in pair)
                generic = self._generic(scope, ast.Edges(ends, ("->",), span=statement.span), (*loops, *lists))
                parent, child = (generic.term(RandomVar(name)) for name in generic.resolved(_edge))
                if not all(isinstance(each, RandomVar | Member) for each in (parent, child)):
                    raise UnsupportedError("this edge is to or from a `let` over members", statement.span, SET_THE_SIZE)
                if isinstance(parent, RandomVar):
                    self._make_a_node(parent.name, statement.span)
                self._put((*loops, *lists), Arrow(parent, child), statement.span)

    def _draws(self, scope: Scope, statement: ast.Draw, loops: Sequence[Ranged]) -> None:
        model, parts = self._model, (*statement.given, statement.distribution)
        is_over_a_list = any(isinstance(node, ast.Each) for part in parts for node in ast.walk(part))
        if is_over_a_list or not ast.names_under(*parts).isdisjoint(model.families.lets):
            raise UnsupportedError("this draw depends on an unknown number of variables", statement.span, SET_THE_SIZE)
        if statement.distribution == ast.Name("deck"):
            raise UnsupportedError("a deal needs a known number of cards", statement.span, SET_THE_SIZE)
        is_joint = statement.urn == "draws"
        for targets in [statement.targets] if is_joint else [(each,) for each in statement.targets]:
            lists = [item for item in targets if isinstance(item, ast.Each)]
            single = replace(statement, targets=tuple(it.body if isinstance(it, ast.Each) else it for it in targets))
            generic = self._generic(scope, single, (*loops, *lists))
            names = [node.text for each in single.targets for node in ast.walk(each) if isinstance(node, ast.Name)]
            (made, *_), supports = generic.resolved(lambda inner, it: _drawn(inner, it, names), names)  # noqa: B023
            assert isinstance(made.law, NamedDistribution | Listed)
            law, parents = with_terms(made.law, generic.term), tuple(generic.term(RandomVar(it)) for it in made.parents)
            nodes = [each.name for each in parents if isinstance(each, RandomVar)]
            make_nodes(model, nodes, statement.span)
            for node in nodes:
                self._make_a_node(node, statement.span)
            for name in model.bases(mentioned(*law_terms(law))):  # so that no later row adds a value
                if isinstance(model.variables[name].support, Finite):
                    scope.facts.attained(name)
            varies = any(isinstance(part, Member | DummyVariable) for part in walk(*law_terms(law)))
            drawn = [generic.term(RandomVar(name)) for name in names]
            for target, support in zip(drawn, supports, strict=True):
                self._give_values(target, support, varies, Origin.DRAWN, statement.span)
            is_plain = (
                len(drawn) == 1
                and not (is_joint and loops)
                and all(isinstance(it, RandomVar | Member) for it in parents)
            )
            content = (
                MemberDraw(drawn[0], generic.term(made.condition), law, made.from_urn, parents) if is_plain else None
            )
            self._put((*loops, *lists), content, statement.span, *drawn, *parents, *law_terms(law))

    def _give_values(self, target: Term, support: Support, varies: bool, origin: Origin, span: Span) -> None:
        """Widens the values of a family's members. Numbers that depend on an index or on members have no list."""
        model = self._model
        if not isinstance(target, Member):
            if not isinstance(support, Finite) or (varies and kind_of(support.values) is Kind.NUMBER):
                raise UnsupportedError("the values of this variable depend on the members", span, SET_THE_SIZE)
            return
        family = model.families.by_name[target.family]
        before = family.member
        if before is None:
            raise ModelError(f"`{family.name}` is a family of numbers, so it cannot be drawn", span, "use another name")
        if before.origin is Origin.DECLARED and before.kind is not Kind.OPEN:
            return
        both = [support] if before.kind is Kind.OPEN else [before.support, support]
        values = tuple(dict.fromkeys(value for each in both for value in each.positions))
        if all(isinstance(each, Finite) for each in both) and not (varies and kind_of(values) is Kind.NUMBER):
            like = Variable(family.name, kind_of(values), Finite(values), origin, span)
        else:
            is_whole = all(map(is_all_whole, both)) and not (varies and origin is Origin.LET)
            like = Variable(family.name, Kind.NUMBER, Integers() if is_whole else Reals(), origin, span)
        is_declared = family.declared is not None and family.declared.origin is not Origin.PROVISIONAL
        put_family(model, family._replace(member=like, declared=family.declared if is_declared else None))

    def _let(self, scope: Scope, statement: ast.Let, loops: Sequence[Ranged]) -> None:
        model, name = self._model, statement.name
        if not isinstance(name, ast.Name):
            raise NotationError("`let` defines one name", name.span, "write `for i in 1..n: let Y[i] = …`")
        if name.text in model.families.lets or (loops and not isinstance(name, Pick)):
            raise ModelError(f"`{name.span.text}` is defined more than once", name.span, "use another name")
        generic = self._generic(scope, statement, loops)
        term = generic.term(
            generic.resolved(lambda it, let: declarations.definition_of(it, in_full(it, let)), [name.text])
        )
        if not isinstance(name, Pick):
            if is_known(scope, name) or family_named(model, name.text):
                raise ModelError(f"`{name.text}` is already in use", name.span, "use another name")
            kind, let = model.kind(term), Let(name.text, term)
            is_a_number = kind is Kind.NUMBER and not is_random(term)
            like = let if is_a_number else Variable(name.text, kind, _support(model, term), Origin.LET, name.span, term)
            model.journal.put(model.families.lets, name.text, like)
            return
        if not is_random(term) or not (family := model.families.by_name.get(name.letter)):
            raise UnsupportedError("a family of defined numbers needs a known size", statement.span, SET_THE_SIZE)
        target, ranges = Member(family.name, as_index(model, name.index)), self._ranges(loops)
        is_first = family.member is not None and family.member.origin is Origin.PROVISIONAL
        is_recursive = any(isinstance(part, Member) and part.family == family.name for part in walk(term))
        self._give_values(target, _support(model, term), is_recursive, Origin.LET, statement.span)
        is_whole = [(it.dummy, it.low, it.high) for it in ranges] == [(target.index, Const(family.low), family.high)]
        if is_first and is_whole and not is_recursive and free_dummies(term) <= {target.index}:
            put_family(model, model.families.by_name[family.name]._replace(definition=(ranges[0], term)))
        else:
            self._put(loops, None, statement.span, target, term)


def _edge(scope: Scope, statement: ast.Edges) -> tuple[str, str]:
    declarations.edges(scope, statement)
    stated = scope.model.facts[-1].content
    assert isinstance(stated, Edges)
    return stated.pairs[0]


def _drawn(scope: Scope, statement: ast.Draw, names: Sequence[str]) -> tuple[list[Draw], list[Support]]:
    made, model = draw(scope, in_full(scope, statement)), scope.model
    variables = (model.variables[model.names.spelled(name)[0]] for name in names)
    return made, [each.support for each in variables]


def _support(model: FactBase, term: Term) -> Support:
    """Values among which those of a definition are."""
    kind = model.kind(term)
    if kind is Kind.LABEL:
        leaves = (part for part in walk(term) if isinstance(part, Const | RandomVar | Member))
        values = (value for leaf in leaves for value in _support_of_leaf(model, leaf).positions)
        return Finite(tuple(dict.fromkeys(value for value in values if isinstance(value, str))))
    return EVENT if kind is Kind.EVENT else Integers() if _has_whole_values(model, term) else Reals()


def _support_of_leaf(model: FactBase, leaf: Term) -> Support:
    match leaf:
        case Const(value):
            return Finite((value,))
        case RandomVar(name):
            return model.variables[name].support
        case Member(family) if like := model.families.by_name[family].member:
            return like.support
    is_whole = isinstance(leaf, DummyVariable) or (isinstance(leaf, Param) and leaf.name in model.whole)
    return Integers() if is_whole else Reals()


def _has_whole_values(model: FactBase, term: Term) -> bool:
    if not isinstance(term, Op | Indexed):
        return is_all_whole(_support_of_leaf(model, term))
    parts = children(term)[term.operator == "if" :]
    if term.operator in _GIVE_WHOLE or model.kind(term) is Kind.EVENT:
        return True
    return term.operator in (*_KEEP_WHOLE, "if") and all(_has_whole_values(model, part) for part in parts)
