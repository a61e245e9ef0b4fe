"""One form for every way to write about families of unknown size.

A member becomes a `Pick`. A range, a bare family, a run of dots and a sum over an index each become an `Each`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from itertools import count, pairwise
from typing import Any, TypeGuard, TypeVar

from symprob.errors import ModelError, NamingError, NotationError, UnsupportedError
from symprob.maths.affine import Affine
from symprob.maths.numbers import is_integer
from symprob.model.family import SizedFamily
from symprob.model.functions import Function, function_called
from symprob.model.index_forms import index_of
from symprob.model.names import case_folded
from symprob.model.terms import Const, Param
from symprob.model.variables import Kind
from symprob.records import fields_only
from symprob.resolve import calls
from symprob.resolve.families import unclear_pairs
from symprob.resolve.index_uses import values_or_members
from symprob.resolve.lists import THROUGH_A_LENGTH, at_least_zero, is_from_the_start, listed_parts, over_a_length
from symprob.resolve.lookup import variable_named
from symprob.resolve.new_names import fresh_indices, letters, one_name_or
from symprob.resolve.numbered_values import with_plain_values
from symprob.resolve.open_dots import OpenDots, with_neighbours_joined
from symprob.resolve.picks import (
    OpenLoop,
    Pick,
    affine_in,
    each,
    ends_of,
    expr_of,
    loose_names,
    mentions,
    pick,
    substituted,
)
from symprob.resolve.product_ends import factors_apart
from symprob.resolve.sample_notation import A_BAR, has_a_rank
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import has_members, negative_index
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.indicators import not_one_event
from symprob.syntax.tokens import INFINITY, is_probability

_S = TypeVar("_S", bound=ast.Statement)
_SUBSCRIPTED = re.compile(r"([^_]*[^\d_])_?(\d{1,9})|([^_]+)_([^\W\d_])")
_RAISED_INDEX = re.compile(r"\^\{\([^()]*\)\}?$")
_OPERATORS = {"sum": "+", "prod": "*", "⋃": "or", "⋂": "and", "max": "max", "min": "min"}
_JOINS = {"+": (ast.Sum, "+"), "*": (ast.Product, " "), "and": (ast.Product, " "), "or": (ast.Disjunction, "or")}
_INDEX_NAMES = "ijkltsr"
_SIZE_NAMES = "nmNT"
SET_THE_SIZE = "set the size first, as in `n = 5`"


@fields_only
class _Several(ast.Name):
    """`X[1..n]`, until the list that it stands in is found."""

    low: Affine = field(kw_only=True)
    high: Affine = field(kw_only=True)


def in_one_form(scope: Scope, statement: _S) -> _S | None:
    """The statement in that form, or None if it mentions no family of unknown size, old or new."""
    notation = _Notation(scope, statement := with_plain_values(scope, statement))
    names = ast.names_under(statement)
    has_a_let = any(may_mention(names, let) for let in scope.model.families.lets)
    if not has_a_let and not any(map(notation.is_about_members, names)):
        return None
    found: _S = _finished(notation.read(statement))
    return found if any(mentions(found)) or has_a_let else None


def with_these_families(scope: Scope, statement: _S, families: dict[str, SizedFamily]) -> _S:
    """The statement in that form, with these families taken as of unknown size, and names left in place of numbers."""
    found: _S = _finished(_Notation(scope, statement, families).read(statement))
    return found


def written_members(node: ast.Node) -> list[tuple[str, ast.Expr]]:
    """Each name with a subscript or a range in it, with that."""
    return list(filter(None, map(_subscripted, ast.walk(node))))


def may_mention(names: Iterable[str], let: str) -> bool:
    """Whether one of the names may be about the `let`, as `S`, `s`, `f_S` and `aS` are about S."""
    parts = (it for name in names for part in name.split("_") for it in (name, part, *letters(part)))
    return any(case_folded(part) == case_folded(let) for part in parts)


def _subscripted(node: ast.Node) -> tuple[str, ast.Expr] | None:
    """The name and the index of what may be a member, or a range of them."""
    match node:
        case ast.Name(text, False) if found := _SUBSCRIPTED.fullmatch(text):
            index = ast.Number(found[2], span=node.span) if found[2] else ast.Name(found[4], span=node.span)
            return found[1] or found[3], index
        case ast.Call(ast.Name(text, False), ast.Group("[", (index,), ())):
            return text, index
        case ast.Power(ast.Name(text, False), index) if _RAISED_INDEX.search(node.span.text):  # `x^{(i)}`
            return text, ast.lone(index)
    return None


def _range_of(values: ast.Expr) -> tuple[ast.Expr, ast.Expr] | None:
    """The ends of `1..n` or of `{1, 2, …, n}`."""
    match ast.lone(values):
        case ast.IntegerRange(first, last):
            return first, last
        case ast.Group("{", (first, *between, ast.Dots(), last)) if (start := affine_in(first)) is not None:
            may_fall = not between and start.names and not (affine_in(last) or start).names  # `{n, …, 1}`
            is_in_step = all(affine_in(it) == start + at for at, it in enumerate(between, 1))
            return (first, last) if is_in_step and not may_fall else None
    return None


class _Notation:
    def __init__(self, scope: Scope, statement: ast.Statement, families: dict[str, SizedFamily] | None = None) -> None:
        self._scope, self._known = scope, families or scope.model.families.by_name
        self._keeps_names = families is not None
        self._written = {part for text in ast.names_under(statement) for part in (text, *text.split("_"))}
        self._is_a_claim = isinstance(statement, ast.Check | ast.Relation | ast.ForAll | ast.Let)
        self._new: set[str] = set()
        picking = {
            name
            for letter, index in written_members(statement)
            if self.family(letter)
            for name in ast.names_under(index)
        }
        self._picking = dict.fromkeys((name for name in picking if not scope.names.spelled(name)), True)
        self._new = set(self._new_families(statement, self._picking)) if scope.may_create and not families else set()
        self._listed: set[tuple[Affine, Affine]] = set()  # the ranges so far that end in a size
        self._outer: list[str] = []  # the indices round the node at hand
        self._free = set(_free_subscripts(statement))
        highs = (index_of(family.high).multiples for family in self._known.values())
        self._sizes = {name for high in highs for name, times in high if times == 1}
        self._statement = statement
        self._outer_ranges: list[tuple[str, tuple[ast.Expr, ast.Expr]]] = []
        self._dots = OpenDots(self._known, self._sizes or {"n"}, self._fresh, self._bounds)

    def _bounds(self) -> Iterator[Affine]:
        """What is 0 or more at the node at hand, by the ranges round it, the known numbers and the families' ends."""
        scope, ranges = self._scope, {name: [*map(self._index, ends)] for name, ends in self._outer_ranges}
        for letter, index in written_members(self._statement):
            family = self._known.get(self.family(letter) or "")
            for name in ast.names_under(index) - ranges.keys() if family else ():
                if name in scope.names.quantities and is_integer(at := scope.facts.fixed(scope.names.quantities[name])):
                    ranges[name] = [Affine.of(int(at))] * 2
                elif family and name in self._picking and isinstance(index, ast.Name):
                    ranges[name] = [Affine.of(family.low), index_of(family.high)]
        for name, ends in ranges.items():
            yield from ((end - name) * sign for end, sign in zip(ends, (-1, 1), strict=True) if end)

    def family(self, letter: str) -> str | None:
        """The family that is written so, or whose values are."""
        names = [*self._known, *sorted(self._new)]
        alike = [name for name in names if name.lower() == letter and name != letter]
        if letter in self._known or not alike:
            return letter if letter in names else None
        return alike[0]

    def is_about_members(self, text: str) -> bool:
        member = _subscripted(ast.Name(text)) or self._run_together(ast.Name(text))
        return bool(self.family(text) or (member and self.family(member[0]))) or self._is_glued(text.partition("_")[0])

    def _named(self, name: ast.Name) -> Affine | None:
        """What a name is in an index: its number if that is known, and None if it can be no index."""
        scope, text = self._scope, name.text
        if text in scope.bound:
            bound = scope.bound.meaning(text)
            return Affine.of(bound.value) if isinstance(bound, Const) and type(bound.value) is int else None
        if quantity := scope.names.quantities.get(text):
            if self._keeps_names:
                return Affine.of(text)
            if (value := scope.facts.fixed(quantity)) is None:
                return Affine.of(text) if isinstance(quantity, Param) else None
            return Affine.of(int(value)) if is_integer(value) else None
        is_taken = scope.names.spelled(text) or text in self._known or text in scope.model.families.lets
        return None if is_taken or text in INFINITY or _subscripted(name) else Affine.of(text)

    def _index(self, expr: ast.Expr) -> Affine | None:
        found: Affine | None = affine_in(expr, self._named)
        return found

    def _new_families(self, node: ast.Node, is_open: Mapping[str, bool]) -> Iterator[str]:
        """The names that stand with a subscript of unknown range. `is_open` says that of each index round the node."""

        def is_unknown(end: ast.Expr) -> bool:
            return (found := self._index(end)) is not None and any(is_open.get(name, True) for name in found.names)

        def starts_one(part: ast.Node) -> bool:
            letter = (_subscripted(part) or ("",))[0]
            if letter in ("max", "min") or self._is_glued(letter):
                return False
            is_a_function = letter in ("E", "Var", "SD") or (is_probability(letter) and letter != "p")
            if not letter or (isinstance(part, ast.Name) and self._scope.names.spelled(part.text)):
                return False
            if is_a_function and isinstance(part, ast.Call) and self._is_a_claim:
                return isinstance(part.group.items[0], ast.IntegerRange)
            return not (self._is_a_claim and has_members(self._scope, letter)) and letter not in self._scope.bound

        parts = ast.parts_under(node)
        if (member := _subscripted(node)) and starts_one(node):
            letter, index = member
            is_a_range = isinstance(index, ast.IntegerRange) and is_unknown(index.last)
            if is_a_range or ((found := self._index(index)) and any(map(is_open.get, found.names))):
                yield letter
        for before, after in pairwise(parts):
            is_beside_dots = any(isinstance(part, ast.Dots) for it in (before, after) for part in _edge(it))
            for part in (part for it in (before, after) for part in ast.walk(it)) if is_beside_dots else ():
                if (member := _subscripted(part)) and starts_one(part) and is_unknown(member[1]):
                    others = (_subscripted(it) for it in ast.walk(node))
                    if len({it[1] for it in others if it and it[0] == member[0]}) > 1:
                        yield member[0]
        inner = {**is_open, **{name: name in self._picking for name in ast.bound_by(node)}}
        for name, ends in _ranges_in(node):
            inner[name] = all(self._index(end) is not None for end in ends) and any(map(is_unknown, ends))
        for part in parts:
            yield from self._new_families(part, inner)

    def _fresh(self, body: ast.Node) -> str:
        taken = {*self._written, *(part.index.text for part, _ in mentions(body) if isinstance(part, ast.Each))}
        return next(it for it in fresh_indices(self._scope, taken, _INDEX_NAMES) if not self.family(it))

    def read(self, node: Any) -> Any:
        if isinstance(node, ast.Call) and has_a_rank(node) and self._whole(node.name):
            if node.group.span.text.startswith("("):
                readings = [f"{node.name.text}{it % node.group.items[0].span.text}" for it in ("_{(%s)}", "[%s]")]
                raise NotationError("this may be an order statistic, or a member", node.span, readings=readings)
            group = replace(node.group, bracket="(", items=(*node.group.items, node.name))
            node = ast.Call(ast.Name("order_statistic", span=node.span), group, span=node.span)
        node = self._as_a_function(self._without_glued_factor(node))
        if member := self._member(node):
            return member
        binds = list(ast.bound_by(node) if isinstance(node, ast.Aggregate | ast.Loop | ast.ForAll) else ())
        self._outer += binds
        outer_ranges, self._outer_ranges = self._outer_ranges, [*self._outer_ranges, *_ranges_in(node)]
        is_called = isinstance(node, ast.Call) and not self._member(node.name)
        if is_called:
            calls.refuse_unclear_lists(node, lambda part: any(map(self._whole, listed_parts(part))))
        node = replace(node, group=self.read(calls.unbracketed(node))) if is_called else ast.with_parts(node, self.read)
        del self._outer[len(self._outer) - len(binds) :]
        self._outer_ranges = outer_ranges
        found = self._in_one_form(node)
        ends = (ends_of(part) for part in (found, *ast.parts_under(found)) if isinstance(part, ast.Each))
        indices = {*self._outer, *self._free} - set(_SIZE_NAMES)
        self._listed.update(it for it in ends if it[1].names and not it[0].names and indices.isdisjoint(it[1].names))
        return found

    def _without_glued_factor(self, node: Any) -> Any:
        """`iX_i` and `aX[i]^2` as products, where X is a family and `iX` is none."""
        base = node.base if isinstance(node, ast.Power) else node
        name: Any = base.name if isinstance(base, ast.Call) else base
        if not (member := _subscripted(base)) or not self._is_glued(member[0]) or self._scope.names.spelled(name.text):
            return node
        source, start, end = name.span
        factor = ast.Name(name.text[0], span=Span(source, start, start + 1))
        family = ast.Name(name.text[1:], span=Span(source, start + 1, end))
        rest = replace(base, name=family) if isinstance(base, ast.Call) else family
        if source.text[:start].rstrip().endswith(("/", "^", "√", r"\sqrt")):
            raise one_name_or(f"({factor.text} {base.span.text[1:]})", name)
        return ast.Product((factor, rest if base is node else replace(node, base=rest)), ("*",), span=node.span)

    def _is_glued(self, letter: str) -> bool:
        if len(letter) != 2 or letter in self._known or letter[1] not in self._known or not letter[1].isupper():
            return False
        return letter[0].islower() or letter[0] in self._scope.model.variables

    def _as_a_function(self, node: Any) -> Any:
        """`\\bar{X}` and `\\bar{X}_n` as `mean(X)`, and `max_i X_i` with its index under it as a sum has."""
        match node:
            case ast.Prefix("not", inner) | ast.Suffix("'", inner) if A_BAR.search(node.span.text):
                name = ast.lone(inner)
                letter, size = _subscripted(name) or ("", None)
                bare = ast.Name(letter, span=name.span) if size else name
                whole = self._whole(bare)
                member = whole and self._known[self.family(whole.text) or ""].member
                is_all = whole and (not size or self._index(size) == whole.high)
                if is_all and not (member and member.kind is Kind.EVENT):
                    return ast.Call(
                        ast.Name("mean", span=node.span), ast.Group("(", (bare,), span=node.span), span=node.span
                    )
            case ast.Product((first, *rest), (" ", *signs)) if (found := _subscripted(first)) and found[0] in (
                "max",
                "min",
            ):
                body = replace(node, operands=tuple(rest), operators=tuple(signs)) if signs else rest[0]
                if any(map(self.is_about_members, ast.names_under(body))):
                    return ast.Aggregate(found[0], (found[1],), None, body, span=node.span)
        return node

    def _in_one_form(self, node: Any) -> Any:
        match node:
            case ast.Run():
                return self._dots.in_a_run(node)
            case ast.Call(name, group) if not isinstance(name, Pick):
                return self._call(node, name.text, group)
            case ast.Group(_, items, given):
                return replace(node, items=self._dots.in_a_list(items), given=self._dots.in_a_list(given))
            case ast.Aggregate():
                return self._aggregate(replace(node, indices=self._list(self._dots.in_a_list(node.indices), bare=True)))
            case ast.Loop() | ast.ForAll():
                return self._loop(node)
            case ast.Edges():
                return self._edges(node)
            case ast.Independence() | ast.Disjoint() | ast.Draw() | ast.Declaration():
                is_bare = not isinstance(node, ast.Declaration)
                return ast.with_lists(node, lambda _, items: self._list(self._dots.in_a_list(items), is_bare))
        return node

    def _member(self, node: ast.Node) -> ast.Name | None:
        if not (found := _subscripted(node) or self._run_together(node)) or not self.family(letter := found[0]):
            return None
        index, span = found[1], node.span
        is_numbered = isinstance(index, ast.Number)
        if isinstance(node, ast.Name) and not is_numbered and self._scope.names.spelled(node.text):
            return None
        if isinstance(index, ast.IntegerRange):
            low, high = self._index(index.first), self._index(index.last)
            known = self._known.get(self.family(letter) or "")
            if known and index.last == ast.Name("∞"):  # `x_{>i}`
                high = index_of(known.high)
            if is_from_the_start(index.first):
                low = Affine.of(known.low if known else int(self._written.isdisjoint([f"{letter}_0", f"{letter}0"])))
            if low and high:
                return _Several(letter, low=low, high=high, span=span)
        elif (at := self._index(index)) and not (letter == "E" and any(it.isupper() for it in at.names)):
            if at.names and at.constant <= 0 and all(times < 0 for _, times in at.multiples):
                raise negative_index(letter, at.names[0], span)
            return pick(letter, at, span)
        elif letter in ("E", "P", "p", "V") or self._scope.names.spelled(letter):
            return None
        message = f"`{letter}` has an unknown number of members, and this index is no sum of whole numbers"
        raise UnsupportedError(message, span, SET_THE_SIZE)

    def _run_together(self, node: ast.Node) -> tuple[str, ast.Expr] | None:
        """The `x` and the `n` of `xn`, where n is a size or the index of a sum."""
        if type(node) is not ast.Name or node.quoted or len(node.text) != 2 or self._scope.names.spelled(node.text):
            return None
        letter, index = node.text[0], node.text[1]
        is_an_index = index in self._scope.model.families.sizes or index in self._outer
        is_taken = self._scope.names.spelled(letter) or self._scope.names.values_in_any_case(node.text)
        return (letter, ast.Name(index, span=node.span)) if is_an_index and not is_taken else None

    def _whole(self, part: ast.Node) -> _Several | None:
        """All the members, if the part is a bare family."""
        if type(part) is not ast.Name or part.quoted or self._scope.names.spelled(part.text):
            return None
        family = self._known.get(self.family(part.text) or "")
        if family is None or part.text in self._scope.bound or part.text in self._outer:
            return None
        if part.text != family.name and self._scope.names.values_in_any_case(part.text):  # the label `a`, beside A
            return None
        return _Several(part.text, low=Affine.of(family.low), high=index_of(family.high), span=part.span)

    def _list(self, items: ast.Exprs, bare: bool) -> ast.Exprs:
        """The items, with an `Each` for one that holds a range. With `bare`, a family's name is all its members."""
        return tuple(self._item(item, bare) for item in items)

    def _item(self, item: ast.Expr, bare: bool) -> ast.Expr:
        parts = (
            (part, part if isinstance(part, _Several) else bare and self._whole(part)) for part in listed_parts(item)
        )
        if not (ranges := {id(part): several for part, several in parts if several}):
            return item
        first, index = next(iter(ranges.values())), self._fresh(item)
        if len({several.high - several.low for several in ranges.values()}) > 1:
            raise ModelError("these lists have different lengths", item.span, "they are paired member by member")
        is_bare = any(id(part) in ranges and not isinstance(part, _Several) for part in listed_parts(item))
        if is_bare and len({several.low for several in ranges.values()}) > 1:
            raise unclear_pairs(item)

        def picked(part: ast.Node) -> ast.Node:
            several = ranges.get(id(part))
            return pick(several.text, several.low - first.low + index, several.span) if several else part

        return each("list", index, first.low, first.high, ast.rebuilt(item, picked), item.span)

    def _call(self, call: ast.Call, name: str, group: ast.Group) -> ast.Expr:
        function = function_called(name)
        if calls.is_of_events(call):
            items, given = (self._events(part) for part in (group.items, group.given))
        else:
            is_a_list = function is not None and function.arity is None
            items, given = self._list(group.items, bare=True) if is_a_list else group.items, self._events(group.given)
        return replace(call, group=replace(group, items=items, given=given))

    def _events(self, items: ast.Exprs) -> ast.Exprs:
        """Among events, only the values of a family of variables may go without a range: `P(c | x)`."""
        for item in (it for it in items if not isinstance(ast.lone(it), (_Several, ast.Group, *calls.HOLD_FOR_EACH))):
            if any(isinstance(part, _Several) for part in listed_parts(item)):
                raise calls.all_or_any(item.span)
        return tuple(self._item(it, bare=self._is_a_vector(it)) for it in map(self._up_to_its_exponent, items))

    def _up_to_its_exponent(self, item: ast.Expr) -> ast.Expr:
        """As a whole event, `w_1^n` is `w_1, …, w_n`, unless the members are events."""
        if (
            isinstance(item, ast.Power)
            and isinstance(first := item.base, Pick)
            and (last := self._index(item.exponent))
        ):
            family = self._known.get(self.family(first.letter) or "")
            if family and family.member and family.member.kind is not Kind.EVENT and "c" not in last.names:
                return _Several(first.letter, low=first.index, high=last, span=item.span)
        return item

    def _is_a_vector(self, item: ast.Expr) -> bool:
        sides = item.operands if isinstance(item, ast.Comparison) and item.operators == ("=",) else (item,)
        families = [self._known[self.family(whole.text) or ""] for whole in map(self._whole, sides) if whole]
        return len(families) == len(sides) and all(it.member and it.member.kind is not Kind.EVENT for it in families)

    def _aggregate(self, node: ast.Aggregate) -> ast.Expr:
        """Indices over members become `Each`; those over values, and those that set a size, stay as they are."""
        node = _with_shared_bounds(node)
        is_over_members = bool(ast.bound_by(node) & set(loose_names(node.body))) and not any(
            any(mentions(index)) for index in node.indices
        )
        ends = [self._index(end) for _, its in _ranges_in(node) for end in its]
        is_open = node.operator != "sum" and all(ends) and any(end and end.names for end in ends)
        if not (is_over_members or is_open) or ast.bound_by(node) & self._scope.model.families.sizes.keys():
            return node
        others = ast.names_under(*node.indices) - {*self._outer, *self._free, *self._scope.names.quantities}
        if apart := factors_apart(self._scope, node, self._aggregate, others - set(_SIZE_NAMES)):
            return apart
        first, *rest = node.indices
        body = self._aggregate_inside(node, rest) if rest else node.body
        if node.operator == "argmin":
            body = ast.Prefix("-", ast.bracketed(body), span=body.span)
        operator = _OPERATORS.get(node.operator, "argmax")
        if isinstance(first, ast.Name) and first.text not in loose_names(body):
            return replace(node, indices=(first,), body=body)
        for index, stretches in reversed(list(self._ranges(node, first, body))):
            parts = tuple(each(operator, index, low, high, body, node.span) for low, high in stretches)
            if not parts[1:]:
                body = parts[0]
            elif operator in _JOINS:
                kind, sign = _JOINS[operator]
                body = ast.bracketed(kind(parts, (sign,), span=node.span))
            else:
                hint = "give one range, as in `X[2..n]`"
                raise UnsupportedError(f"`{node.operator}` cannot leave out a member", first.span, hint)
        return body

    def _aggregate_inside(self, node: ast.Aggregate, rest: Sequence[ast.Expr]) -> ast.Expr:
        if node.operator.startswith("arg"):
            raise UnsupportedError("an `argmax` over members takes one index", node.span, SET_THE_SIZE)
        outer = self._outer
        self._outer = [*outer, *sorted(ast.bound_by(replace(node, indices=node.indices[:1])))]
        inner = self._aggregate(replace(node, indices=tuple(rest)))
        self._outer = outer
        return inner

    def _ranges(
        self, node: ast.Aggregate, index: ast.Expr, body: ast.Expr
    ) -> Iterator[tuple[str, list[tuple[Affine, Affine]]]]:
        """Each name that the index binds, the outermost first, with its range, or the two round a value left out."""
        for name, (first, last) in _ranges_in(replace(node, indices=(index,))):
            yield name, [(self._end(first), self._end(last))]
            return
        if isinstance(index, ast.Name):
            variable = variable_named(self._scope, index)
            if variable and self._scope.model.variables[variable].kind is Kind.NUMBER:
                raise values_or_members(index, variable)
            extent = self._extent_under(node, index.text, body, index.span)
            bounds = (it for it in node.indices[1:] if self._may_also_bound(node, it, index.text))
            following = (stretches for it in bounds for _, stretches in self._ranges(node, it, node.body))
            if next(following, [extent]) != [extent]:
                hint = "give each index its own range, as in `sum_{i=2}^{n} sum_{j=2}^{n}`"
                raise NotationError("this range may go with both indices, or only with the last", node.span, hint)
            yield index.text, [extent]
            return
        links = set(index.operators) if isinstance(index, ast.Comparison) else {""}
        if not isinstance(index, ast.Comparison) or not any(links <= it for it in ({"<", "<="}, {">", ">="}, {"!="})):
            raise NotationError("expected an index and its range", index.span, "write `sum_{i=1}^{n}` or `sum_{i<j}`")
        step = -1 if links & {">", ">="} else 1
        parts, gaps = [self._end(it) for it in index.operands][::step], [len(it) % 2 for it in index.operators][::step]
        names = [part.names[0] if part.names and part == Affine.of(part.names[0]) else "" for part in parts]
        own = [name for name in names if name in loose_names(body) and name not in self._scope.names.quantities]
        own = [name for name in own if name not in self._outer and name not in self._free] or own[:1]
        known = {"", *self._outer, *self._free, *self._scope.names.quantities}
        unclear = [it for it in own if it in self._outer] + [it for it in names[1:-1] if it not in {*own, *known}]
        also_free = (ast.bound_by(node) & self._free & {*loose_names(body)}) - {*own, *self._outer}
        computed = {it for part in parts for it in part.names} - {*names, *known, *_SIZE_NAMES}  # as in `2i <= n`
        unclear += sorted(computed & {*loose_names(body)} if own else ast.names_under(index))
        for name in (*unclear, *sorted(also_free & {*names})):
            hint = "give each index one range, as in `sum_{i=1}^{n} sum_{j=i+1}^{n}`"
            raise NamingError(f"it is not clear what `{name}` ranges over", index.span, hint)
        for at in (at for at, name in enumerate(names) if name in own):
            low, high = self._extent_under(node, names[at], body, index.span)
            above = next((to for to in range(at + 1, len(names)) if names[to] not in own), None)
            has_another_end = above is not None or (links == {"!="} and len(own) < len(names))
            if node.upper and has_another_end and high != self._extent(names[at], body, index.span)[1]:
                hint = "give each index one range, as in `sum_{i=1}^{j-1}`"
                raise NotationError("this index has two upper limits, and either may be the lower", node.span, hint)
            if links == {"!="}:
                other = parts[1 - at]
                may_be_past = not other.names and other.constant > (low if high.names else high).constant + 1
                if parts[2:] or may_be_past or self._has_several_sizes():
                    hint = "write the ranges on both sides of what is left out, as in `sum(X[1..2]) + sum(X[4..n])`"
                    message = "`!=` can leave out only an end, or another index with the same range"
                    raise UnsupportedError(message, index.span, hint)
                is_first = at == 0 and len(own) == 2
                yield names[at], [(low, high)] if is_first else [(low, other - 1), (other + 1, high)]
                continue
            yield (
                names[at],
                [(parts[at - 1] + gaps[at - 1] if at else low, parts[above] - gaps[above - 1] if above else high)],
            )

    def _may_also_bound(self, node: ast.Aggregate, bounds: ast.Expr, index: str) -> bool:
        """Whether it is like the `j > 1` of `sum_{i, j > 1}`, which may be meant of i too."""
        alone = replace(node, indices=(bounds,))
        is_an_order = isinstance(bounds, ast.Comparison) and not {"=", "in"} & {*bounds.operators}
        picks_members = not ast.bound_by(alone).isdisjoint(loose_names(node.body))
        return any(_ranges_in(alone)) or (is_an_order and picks_members and index not in ast.names_under(bounds))

    def _has_several_sizes(self) -> bool:
        families = filter(None, (self._known.get(self.family(letter) or "") for letter in self._written))
        ends = {tuple(index_of(it.high).names) for it in families} | {(size,) for size in self._sizes & self._written}
        return len(ends - {()}) > 1

    def _end(self, expr: ast.Expr) -> Affine:
        if (found := self._index(expr)) is None:
            raise ModelError(f"`{expr.span.text}` must be a whole number, or a size such as `n`", expr.span)
        return found

    def _extent_under(self, node: ast.Aggregate, index: str, body: ast.Node, span: Span) -> tuple[Affine, Affine]:
        """Its extent, up to any limit above the sign."""
        low, high = self._extent(index, body, span)
        return low, self._end(node.upper) if node.upper else high

    def _extent(self, index: str, body: ast.Node, span: Span) -> tuple[Affine, Affine]:
        """The range of an index that has none: that of the families which it picks from."""
        picks = (part for part, _ in mentions(body) if isinstance(part, Pick) and part.index == Affine.of(index))
        families = [self._known.get(self.family(part.letter) or "") for part in picks]
        ranges = {(Affine.of(family.low), index_of(family.high)) for family in families if family}
        ranges = ranges or self._listed  # new families reach as far as the statement's lists do
        if len(ranges) != 1 or not families:
            hint = f"give bounds, as in `sum_{{{index}=1}}^{{n}}`, or declare the family, as in `var X[1..n]`"
            raise NamingError(f"it is not clear what `{index}` ranges over", span, hint)
        return min(ranges)

    def _loop(self, node: ast.Loop | ast.ForAll) -> ast.Statement:
        if isinstance(node, ast.Loop):
            for _, (first, last) in _ranges_in(node):
                if (low := self._index(first)) and (high := self._index(last)) and (low.names or high.names):
                    values = ast.IntegerRange(expr_of(low), expr_of(high), span=node.values.span)
                    return OpenLoop(node.index, values, node.body, span=node.span)
            return node
        subscripts = loose_names(node.claim)
        others = tuple(it for it in node.ranges if it[0].text not in subscripts and not self._is_each_value(it[0]))
        body: ast.Statement = replace(node, ranges=others) if others else node.claim
        for name, its in reversed(node.ranges):
            if name.text in subscripts and its is not None:
                body = self._loop(ast.Loop(name, its, (body,), span=node.span))
        return replace(body, span=node.span)

    def _is_each_value(self, name: ast.Name) -> bool:
        return isinstance(name, Pick) or self._whole(name) is not None

    def _edges(self, node: ast.Edges) -> ast.Statement:
        """`X_1 -> … -> X_n` is a loop over its links."""
        layers = tuple(
            self._list(self._dots.in_a_list(it), bare=True) if it != (ast.Dots(),) else it for it in node.layers
        )
        if (ast.Dots(),) not in layers:
            return replace(node, layers=layers)
        at = layers.index((ast.Dots(),))
        start, stop = (
            next(it for it in places if not _is_one_member(layers, it)) for places in (count(at - 1, -1), count(at + 1))
        )
        links = [layer[0] for layer in layers[start + 1 : stop]]
        (run, *more), _ = self._dots.among(tuple(links), [","] * len(links), "list")
        if more or not isinstance(run, ast.Each) or set(node.arrows[start + 1 : stop - 1]) != {"->"}:
            raise NotationError(
                "it is not clear what these dots leave out", node.span, "write `for i in 2..n: X[i-1] -> X[i]`"
            )
        (low, high), index = ends_of(run), run.index.text
        ends = substituted(run.body, {index: Affine.of(index) - 1}), run.body
        is_rising = substituted(run.body, {index: low}) == links[0]
        link = ast.Edges(((ends[0],), (ends[1],)), ("->" if is_rising else "<-",), span=node.span)
        loop = OpenLoop(run.index, ast.IntegerRange(expr_of(low + 1), expr_of(high)), (link,), span=node.span)
        outside = [(layers[: start + 2], node.arrows[: start + 1]), (layers[stop - 1 :], node.arrows[stop - 1 :])]
        rest = [ast.Edges(its, arrows, span=node.span) for its, arrows in outside if arrows]
        once = ast.IntegerRange(ast.whole(1), ast.whole(1))
        return OpenLoop(ast.Name(self._fresh(run)), once, (loop, *rest), span=node.span) if rest else loop


def _with_shared_bounds(node: ast.Aggregate) -> ast.Aggregate:
    """`sum_{1 <= i, j <= n}` with both bounds on each index."""
    match node.indices:
        case (
            ast.Comparison((ast.Number() as low, ast.Name() as first), ("<" | "<=" as above,)) as lower,
            ast.Comparison((ast.Name() as second, high), ("<" | "<=" as below,)),
        ) if first != second and first.text not in ast.names_under(high):
            both = (replace(lower, operands=(low, it, high), operators=(above, below)) for it in (first, second))
            return replace(node, indices=tuple(both))
    return node


def _is_one_member(layers: Sequence[ast.Exprs], at: int) -> bool:
    """Whether the layer is one member of the family that stands before the dots."""
    first = layers[layers.index((ast.Dots(),)) - 1][0]
    if not 0 <= at < len(layers) or len(layers[at]) > 1:
        return False
    return isinstance(it := layers[at][0], Pick) and isinstance(first, Pick) and it.letter == first.letter


def _edge(node: ast.Node) -> Sequence[ast.Node]:
    """The node, and the factors of one such as `… x_n`, which lacks a comma."""
    return node.operands if isinstance(node, ast.Product) and len(node.operands) == 2 else (node,)


def _ranges_in(node: ast.Node) -> Iterator[tuple[str, tuple[ast.Expr, ast.Expr]]]:
    """The indices that the node binds between two ends."""
    pairs: Sequence[tuple[ast.Expr, ast.Expr | None]] = ()
    match node:
        case ast.Aggregate(_, (ast.Comparison((name, first), ("=",)),), ast.Expr() as last):
            pairs = [(name, ast.IntegerRange(first, last))]
        case ast.Aggregate(_, (ast.Comparison((first, name, last), ("<=", "<=")),), None):
            pairs = [(name, ast.IntegerRange(first, last))]
        case ast.Aggregate(_, indices, None):
            listed = (it for it in indices if isinstance(it, ast.Comparison) and it.operators in (("in",), ("=",)))
            pairs = [(it.operands[0], it.operands[1]) for it in listed]
        case ast.Loop(index, values):
            pairs = [(index, values)]
        case ast.ForAll(ranges):
            pairs = ranges
    for own, its in pairs:
        if isinstance(own, ast.Name) and its and (ends := _range_of(its)):
            yield own.text, ends


def _free_subscripts(node: ast.Node) -> Iterator[str]:
    """The letters that are a whole subscript somewhere outside every sum over them."""
    if (member := _subscripted(node)) and isinstance(member[1], ast.Name):
        yield member[1].text
    parts = ast.parts_under(node)
    hidden = ast.names_under(*node.indices) if isinstance(node, ast.Aggregate) else ()
    yield from (name for part in parts for name in _free_subscripts(part) if name not in hidden)


def _finished(node: Any) -> Any:
    """The tree with the lists inside expressions under their operators. Only a statement or a sum keeps one."""
    if isinstance(node, _Several):
        hint = "use it in a list, or inside `sum`, `count`, `min`, `max`, `any` or `all`"
        raise NotationError(f"`{node.span.text}` is a list, and one thing belongs here", node.span, hint)
    function = function_called(node.name.text) if isinstance(node, ast.Call) else None
    if function and function.arity is None and any(map(_is_a_list, node.group.items)):
        return _over_a_list(node, function)
    if (
        isinstance(node, ast.Draw)
        and isinstance(node.targets[0], ast.Group)
        and any(map(_is_a_list, node.targets[0].items))
    ):
        raise UnsupportedError("a joint draw needs a known number of variables", node.span, SET_THE_SIZE)
    _refuse_list_of_values(node)
    if isinstance(node, ast.Independence):  # brackets round a side only group it
        has_sides = bool(node.right)
        node = ast.with_lists(node, lambda at, items: tuple(_opened(items)) if has_sides or at == "given" else items)
    if isinstance(node, ast.Group):
        items, given = (
            tuple(replace(it, operator="and") if _is_a_list(it) else it for it in part)
            for part in (node.items, node.given)
        )
        node = replace(node, items=items, given=given)
    return ast.with_parts(node, _finished)


def _refuse_list_of_values(node: ast.Node) -> None:
    """Commas mean "and" among events, but not in `H(X_1, …, X_n)` or `Y in {X_1, …, X_n}`."""
    takes_values = isinstance(node, ast.Comparison) or (isinstance(node, ast.Call) and not calls.is_of_events(node))
    for part in ast.parts_under(node) if takes_values else ():
        if isinstance(part, ast.Group) and any(map(_is_a_list, part.items)):
            hint = f"for one event, write `all( )` or `any( )` round the members; otherwise {SET_THE_SIZE}"
            raise UnsupportedError("this needs a list of known length", part.span, hint)


def _opened(items: ast.Exprs) -> Iterator[ast.Expr]:
    for item in items:
        yield from item.items if isinstance(item, ast.Group) and not item.given else (item,)


def _is_a_list(item: Any) -> TypeGuard[ast.Each]:
    return isinstance(item, ast.Each) and item.operator == "list"


def _over_a_list(call: ast.Call, function: Function) -> ast.Expr:
    span, items = call.span, call.group.items
    if function.name in ("max", "min") and (items := with_neighbours_joined(items))[1:]:
        for part in filter(_is_a_list, items):  # each list has its own greatest, and an empty one has none
            if _may_be_negative(ends_of(part)[1] - ends_of(part)[0]):
                message = f"`{function.written}` cannot take a list that may be empty beside other things"
                raise UnsupportedError(message, part.span, SET_THE_SIZE)
    if function.name == "order_statistic" and len(items) == 2 and _is_a_list(whole_list := items[1]):
        return replace(whole_list, operator=function.name, body=_finished(ast.Group("", (items[0], whole_list.body))))
    operator = THROUGH_A_LENGTH.get(function.name, function.name)
    if not (function.is_associative or function.name == "mean" or (operator == "count_distinct" and len(items) == 1)):
        raise UnsupportedError(f"`{function.written}` needs a list of known length here", span, SET_THE_SIZE)
    if operator == "count" and call.name.span.text.startswith("1"):
        raise not_one_event(span)
    lengths = [high - low + 1 for low, high in map(ends_of, filter(_is_a_list, items))]
    unsure = [at_least_zero(expr_of(it, span)) for it in lengths if _may_be_negative(it)]
    sure = sum((it for it in lengths if not _may_be_negative(it)), Affine.of(len(items) - len(lengths)))
    terms = (*unsure, expr_of(sure, span)) if sure != Affine() or not unsure else tuple(unsure)
    length = ast.Sum(terms, ("+",) * len(terms[1:]), span=span) if terms[1:] else terms[0]
    parts = tuple(_finished(replace(item, operator=operator) if _is_a_list(item) else item) for item in items)
    if operator == "count":
        parts = tuple(
            it if _is_a_list(item) else replace(call, group=replace(call.group, items=(it,)))
            for it, item in zip(parts, items, strict=True)
        )
    name = ast.Name("sum", span=span) if operator in ("+", "count") else call.name
    whole = ast.Call(name, replace(call.group, items=parts), span=span) if parts[1:] else parts[0]
    return over_a_length(function.name, whole, length, span)


def _may_be_negative(length: Affine) -> bool:
    return any(times < 0 for _, times in length.multiples) or length.at(dict.fromkeys(length.names, 1)).constant < 0
