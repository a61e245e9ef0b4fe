"""What a statement says of a chain that is already drawn: members at any time, open ranges, and `stationary`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from symprob import limits
from symprob.errors import ModelError, NamingError, UnsupportedError
from symprob.model.chain_members import bring_in_member, completed_chain, place_in_a_chain, unnamed_state
from symprob.model.functions import fold, function_called
from symprob.model.terms import FALSE, Calculus, Const, DummyVariable, Indexed, Term, is_random, op
from symprob.model.transitions import MarkovChain
from symprob.model.unparse import Unparsed
from symprob.resolve import new_names
from symprob.resolve.calls import plain_event, refuse_unclear_lists
from symprob.resolve.chain_statements import is_endless_range
from symprob.resolve.chain_terms import whole_time
from symprob.resolve.chain_totals import total_as_defined, total_at
from symprob.resolve.comparisons import labelled
from symprob.resolve.endless_sums import written_limits
from symprob.resolve.families import bare_families
from symprob.resolve.lists import (
    THROUGH_A_LENGTH,
    at_least_zero,
    at_one_index,
    families_in,
    is_an_open_time,
    known_whole_number,
    length_of,
    member_name,
    over_a_length,
)
from symprob.resolve.product_ends import factors_apart
from symprob.resolve.scope import Scope, index_key
from symprob.resolve.sizes import make_whole
from symprob.resolve.subscripts import negative_index
from symprob.resolve.values import set_items, value_terms
from symprob.syntax import ast
from symprob.syntax.tokens import INFINITY

_N = TypeVar("_N", bound=ast.Node)
_LATEST_START = 100  # of a time that a statement brings in


def as_indexed(scope: Scope, node: ast.Node, times: Collection[str] = ()) -> ast.Node:
    """`W[t]` for the name `W_t`, where W is a chain or t is one of these times."""
    if not isinstance(node, ast.Name) or node.quoted or scope.names.spelled(node.text):
        return node
    family, _, time = node.text.rpartition("_")
    if not (
        family
        and time.isalpha()
        and (family in scope.model.chains or family in scope.model.chains.totals or time in times)
    ):
        return node
    index = ast.Group("[", (ast.Name(time, span=node.span),), span=node.span)
    return ast.Call(ast.Name(family, span=node.span), index, span=node.span)


def without_totals(scope: Scope, root: _N) -> _N:
    """The tree with the definition of each running total in its place."""
    root = ast.rebuilt(root, lambda node: as_indexed(scope, node))
    root = ast.rebuilt(root, _ListsOfTotals(scope, list(ast.walk(root))).read)
    indices = ast.bound_by(*ast.walk(root))
    return ast.rebuilt(root, partial(total_as_defined, scope, indices))


def with_times_read(scope: Scope, root: _N) -> _N:
    """The tree with an `OverTimes` for each list or sum of members that cannot be written out.

    The chains that it names are completed, its members become variables, and its new times parameters.
    """
    model = scope.model
    root = ast.rebuilt(root, lambda node: as_indexed(scope, node))
    nodes = list(ast.walk(root))
    members = [node for node in nodes if _is_of_a_chain(scope, node) and isinstance(node, ast.Call)]
    names = [node for node in nodes if isinstance(node, ast.Name) and not node.quoted]
    sized = [each for each in names if each.text in model.families.by_name]
    if sized and any(each.text in model.chains or place_in_a_chain(model, each.text) for each in names):
        message = f"this joins a chain with `{sized[0].text}`, whose size is not known"
        raise UnsupportedError(message, sized[0].span, f"leave its range open, as in `{sized[0].text}[1..] ~ …`")
    if isinstance(root, ast.Draw) and root.targets:
        _refuse_drawn_again(scope, root)
        root = replace(root, distribution=_with_states_named(scope, root))
    draws_a_start = isinstance(root, ast.Draw) and any(_times_named(scope, each) for each in root.targets)
    if not (draws_a_start or any(isinstance(each, DummyVariable) for each in scope.bound.values())):
        for name in names:
            if (family := (place_in_a_chain(model, name.text) or (name.text,))[0]) in model.chains:
                completed_chain(model, family, name.span)
    indices = ast.bound_by(*nodes)
    _bring_in_times(
        scope,
        [*members, *_last_members(scope, nodes)],
        indices,
        is_asked=isinstance(root, ast.Check) or scope.is_a_claim,
    )
    for node in (*names, *members):
        for text in _times_named(scope, node):
            bring_in_member(model, text, node.span, must_be_drawn=isinstance(root, ast.Draw | ast.Edges))
    for name in (each for each in names if each.text[:1].islower() and not scope.names.spelled(each.text)):
        bring_in_member(model, _variable_of_symbol(scope, name.text), name.span)
    if any(chain.may_have_more for chain in model.chains.values()):
        for part in nodes:
            _refuse_unnamed_start(scope, part)
    for call in (node for node in nodes if members and isinstance(node, ast.Call)):
        refuse_unclear_lists(call, lambda part: any(bare_families(scope, part)))
    return ast.rebuilt(root, _OpenRanges(scope, nodes).read) if members else root


def _variable_of_symbol(scope: Scope, text: str) -> str:
    """The `W_3` whose values `w_3` stands for."""
    text = text.rstrip("'′")
    families = (each for each in scope.model.chains if text.startswith(each.lower()))
    return next((it for each in families if place_in_a_chain(scope.model, it := each + text[len(each) :])), "")


def _is_of_a_chain(scope: Scope, node: ast.Node) -> bool:
    is_indexed = isinstance(node, ast.Call) and node.group.bracket == "[" and not node.group.given
    return is_indexed and isinstance(node, ast.Call) and node.name.text in scope.model.chains


def _times_named(scope: Scope, node: ast.Node) -> list[str]:
    """The members of chains that a name or a plain index picks."""
    if isinstance(node, ast.Group):
        return [name for each in node.items for name in _times_named(scope, each)]
    if isinstance(node, ast.Call) and _is_of_a_chain(scope, node):
        if len(node.group.items) > 1:
            raise NamingError(f"a member of `{node.name.text}` has one index", node.span, "write its time alone")
        time = node.group.items[0]
        node = replace(
            node, group=replace(node.group, items=(time.last if isinstance(time, ast.IntegerRange) else time,))
        )
        is_known = all(each in scope.bound or each in scope.names.quantities for each in ast.names_under(node.group))
        if not is_known or is_an_open_time(scope, node.group.items[0]):
            return []
        node = member_name(scope, node)
    return [node.text] if isinstance(node, ast.Name) and place_in_a_chain(scope.model, node.text) else []


def _refuse_drawn_again(scope: Scope, statement: ast.Draw) -> None:
    for target in statement.targets:
        for family, time in filter(None, (place_in_a_chain(scope.model, it) for it in _times_named(scope, target))):
            if time >= (chain := scope.model.chains[family]).ruled_from:
                message = (
                    f"line {chain.rules[0].span.line} already draws `{family}` at each time from {chain.ruled_from}"
                )
                raise ModelError(message, target.span, f"put what is known of `{family}[{time}]` after the bar")


def chain_started_by(scope: Scope, expr: ast.Expr) -> MarkovChain | None:
    """The chain, if this is a member from before its rows hold."""
    places = filter(None, (place_in_a_chain(scope.model, it) for it in _times_named(scope, expr)))
    return next((chain for name, time in places if time < (chain := scope.model.chains[name]).ruled_from), None)


def _refuse_unnamed_start(scope: Scope, node: ast.Node) -> None:
    """A rule may have a row for a state that no line names. To call that start impossible would be a guess."""
    match node:
        case ast.Comparison((subject, other), ("=" | "in" | "<" | "<=" | ">" | ">=" as link,)):
            chain = chain_started_by(scope, subject)
        case _:
            return
    is_a_number = all(each in scope.bound or each in scope.names.quantities for each in ast.names_under(other))
    if chain and chain.may_have_more and is_a_number:
        states = scope.model.values(chain.name)
        for value in value_terms(scope, set_items(other) if link == "in" else (other,)):
            tests = (fold(op("=" if link == "in" else link, Const(state), value), {}) for state in states)
            if all(each == FALSE for each in tests):
                raise unnamed_state(chain, f"no line names a state for which `{node.span.text}`", node.span)


def _with_states_named(scope: Scope, statement: ast.Draw) -> ast.Expr:
    """The weights of `W[0] ~ [0.2, 0.8]`, where `markov` has listed the states."""
    vector, names = statement.distribution, [it for each in statement.targets for it in _times_named(scope, each)]
    if not (names and isinstance(vector, ast.Group) and vector.bracket != "{" and not statement.urn):
        return vector
    states, *others = (scope.model.chains[(place_in_a_chain(scope.model, it) or it)[0]].listed for it in names)
    if not states or any(isinstance(each, ast.Entry) for each in vector.items):
        return vector
    if any(each != states for each in others):
        raise ModelError("these chains do not list the same states", statement.span, "draw each start by itself")
    if len(states) != len(vector.items):
        raise ModelError(f"{len(states)} states need {len(states)} numbers", vector.span, "list one for each")
    worded = (Unparsed(Const(state, '"' if isinstance(state, str) else "")).worded(stacked=False) for state in states)
    keys = (each.claim.expression for each in worded if isinstance(each.claim, ast.Relation))
    entries = (ast.Entry(key, item, span=item.span) for key, item in zip(keys, vector.items, strict=True))
    return replace(vector, bracket="{", items=tuple(entries))


def _last_members(scope: Scope, nodes: list[ast.Node]) -> Iterator[ast.Call]:
    """`X[n]` for each sum such as `sum_{i=1}^n X[i]`."""
    for node in nodes:
        if isinstance(node, ast.Aggregate) and node.upper and len(indices := ast.indices_of(node)) == 1:
            for call in ast.walk(node.body):
                if isinstance(call, ast.Call) and _is_of_a_chain(scope, call) and call.group.items == (*indices,):
                    yield replace(call, group=replace(call.group, items=(node.upper,)))


def _bring_in_times(scope: Scope, members: list[ast.Call], indices: set[str], is_asked: bool) -> None:
    """The n of `W[n]` is a whole number, from the least that picks a member in every place."""
    uses: dict[str, list[ast.Call]] = {}
    for call in members:
        for text in sorted(ast.names_under(call.group) - indices - set(INFINITY)):
            is_unknown = text in scope.names.quantities and is_an_open_time(scope, ast.Name(text))
            is_new = not scope.names.spelled(text) and text[:1].islower() and not function_called(text)
            if text not in scope.bound and (is_new or is_unknown) and _is_negated(call.group.items[0]):
                raise negative_index(call.name.text, text, call.span)
            if text not in scope.bound and text not in scope.model.whole and (is_new or is_unknown):
                uses.setdefault(text, []).append(call)
    for text, calls in uses.items():
        if text not in scope.names.quantities:
            if scope.names.variables_in_any_case(text):
                raise new_names.lookalike(text, scope.names.variables_in_any_case(text)[0], calls[0].span)
            if scope.may_create and not is_asked:
                hint = (
                    f"for a rule, write a draw under `for {text} in 1..:`; for one unknown time, declare `param {text}`"
                )
                raise NamingError(f"`{text}` may be one time, or each in turn", calls[0].span, hint)
            new_names.new_parameter(scope, ast.Name(text, span=calls[0].span), implied=False)
        least = next((at for at in range(_LATEST_START) if all(_picks_one(scope, it, text, at) for it in calls)), 0)
        make_whole(scope, text, calls[0].span, Const(least))
        if least > 1:
            scope.notes.append(f"this takes `{text}` to be {least} or more, the least that names each member")


def _is_negated(index: ast.Expr) -> bool:
    """Whether it is like `-i` or `-2i`."""
    index = ast.lone(index)
    first = index.operands[0] if isinstance(index, ast.Product) else index
    return isinstance(first, ast.Prefix) and first.operator == "-"


def _picks_one(scope: Scope, call: ast.Call, time: str, value: int) -> bool:
    index = call.group.items[0]
    with scope.binding({index_key(time): Const(value)}):
        ends = (index.first, index.last) if isinstance(index, ast.IntegerRange) else (index,)
        known = [each for each in ends if ast.names_under(each) <= {time}]
        times = [scope.model.chains[call.name.text].first, *(known_whole_number(scope, each) for each in known)]
    return times == sorted(times)


class _OpenRanges:
    """Reads the ranges of one statement whose ends are infinite, random or unknown."""

    def __init__(self, scope: Scope, nodes: list[ast.Node]) -> None:
        self._scope, self._open = scope, set[str]()
        taken = {part for node in nodes if isinstance(node, ast.Name) for part in node.text.split("_")}
        self._fresh = new_names.fresh_indices(scope, taken, "isjklr")
        for node in nodes:  # the outer ones first
            if isinstance(node, ast.SetBuilder | ast.Calculus | ast.OverTimes) or self._ends_of(node):
                self._open |= ast.bound_by(node)

    def _is_open(self, *ends: ast.Expr) -> bool:
        return any(is_an_open_time(self._scope, end) or ast.names_under(end) & {*self._open, *INFINITY} for end in ends)

    def _ends_of(self, node: ast.Node) -> tuple[ast.Name, ast.Expr, ast.Expr] | None:
        """The index and the ends of a sum or a product over an open range of a chain's times."""
        if not isinstance(node, ast.Aggregate) or len(node.indices) > 1 or node.operator.startswith("arg"):
            return None
        match node.indices[0]:
            case ast.Comparison((first, ast.Name() as name, last), ("<=", "<")) if node.upper is None:
                ends = first, last if is_endless_range(ast.IntegerRange(first, last)) else _moved(last, -1)
            case index if written := written_limits(index, node.upper):
                name, (first, *rest) = written
                is_strict = isinstance(index, ast.Comparison) and index.operators == (">",)
                ends = _moved(first, 1) if is_strict else first, rest[0] if rest else ast.Name("∞", span=index.span)
            case _:
                return None
        is_a_time = any(name.text in ast.names_under(each) for each in ast.walk(node.body) if self._picks(each))
        return (name, *ends) if is_a_time and self._is_open(*ends) else None

    def _picks(self, node: ast.Node) -> bool:
        """Whether it is a member of a chain, or a sum or the like over some."""
        parts = ast.walk(node.body) if isinstance(node, ast.Aggregate) else [node]
        return isinstance(node, ast.OverTimes) or any(_is_of_a_chain(self._scope, each) for each in parts)

    def read(self, node: ast.Node) -> ast.Node:
        if type(node) is ast.Aggregate and (found := self._ends_of(node)):
            if apart := factors_apart(self._scope, node, lambda first: ast.rebuilt(first, self.read)):
                return apart
            return _over_times({"sum": "+", "prod": "*", "⋃": "or", "⋂": "and"}[node.operator], *found, node.body, node)
        if isinstance(node, ast.SetBuilder):
            return replace(node, conditions=tuple(map(self._all_of, node.conditions)))
        if isinstance(node, ast.Call) and not function_called(node.name.text) and not _is_of_a_chain(self._scope, node):
            items = tuple(map(self._all_of, node.group.items)) if node.name.text in ("P", "Pr") else node.group.items
            given = tuple(map(self._all_of, node.group.given))
            return replace(node, group=replace(node.group, items=items, given=given))
        if not (
            isinstance(node, ast.Call) and (function := function_called(node.name.text)) and function.arity is None
        ):
            return node
        lists = [list(self._open_lists(item)) for item in node.group.items]
        if not any(lists):
            return node
        times = lists[0][0].group.items[0] if lists[0] else None
        operator = THROUGH_A_LENGTH.get(function.name, function.name)
        is_alike = all(each.group.items == (times,) for each in families_in(node.group.items[0]))
        if lists[1:] or not is_alike or not (function.is_associative or operator in ("+", "count_distinct")):
            hint = "write one list, or a sum such as `sum_{t=1}^{T} X[t-1] X[t]`"
            raise UnsupportedError(f"`{function.written}` cannot take these lists of unknown length", node.span, hint)
        assert isinstance(times, ast.IntegerRange)
        index = ast.Name(next(self._fresh), span=times.span)
        body = at_one_index(node.group.items[0], lists[0], index)
        whole = _over_times(operator, index, times.first, times.last, body, node)
        is_plain = times.first in (ast.Number("0"), ast.Number("1")) and isinstance(times.last, ast.Name)
        length = length_of(times)
        return over_a_length(function.name, whole, length if is_plain else at_least_zero(length), node.span)

    def _all_of(self, event: ast.Expr) -> ast.Expr:
        """Where commas mean "and", a list such as `C[1..n] = h` holds for every member."""
        if not isinstance(event, ast.Comparison | ast.Call) or not any(self._open_lists(event)):
            return event
        whole = self.read(ast.Call(ast.Name("all", span=event.span), ast.Group("(", (event,)), span=event.span))
        assert isinstance(whole, ast.Expr)
        return whole

    def _open_lists(self, item: ast.Expr) -> Iterator[ast.Call]:
        for call in families_in(item):
            times = call.group.items[0]
            if _is_of_a_chain(self._scope, call) and isinstance(times, ast.IntegerRange):
                yield from [call] if self._is_open(times.first, times.last) else []


class _ListsOfTotals(_OpenRanges):
    """Reads lists such as `S[1..n]`, so that only single members of running totals are left."""

    def _ends_of(self, node: ast.Node) -> None:
        return None

    def _open_lists(self, item: ast.Expr) -> Iterator[ast.Call]:
        calls = (each for each in families_in(item) if total_at(self._scope, each))
        return (each for each in calls if isinstance(each.group.items[0], ast.IntegerRange))


def window(scope: Scope, family: ast.Expr) -> list[ast.Expr] | None:
    """The members of a list such as `C[n-2..n]`, whose length is known though its ends are not."""
    if not (isinstance(family, ast.Call) and _is_of_a_chain(scope, family)):
        return None
    if not isinstance(times := family.group.items[0], ast.IntegerRange):
        return None
    (base, first), (other, last) = _base_and_shift(times.first), _base_and_shift(times.last)
    if base != other or not ast.names_under(base):
        return None
    limits.require("max_values", last - first, "this list", family.span)
    indices = (_moved(base, steps) for steps in range(first, last + 1))
    return [replace(family, group=replace(family.group, items=(each,))) for each in indices]


def _base_and_shift(end: ast.Expr) -> tuple[ast.Expr, int]:
    match end:
        case ast.Sum((base, ast.Number(digits)), ("+" | "-" as sign,)) if digits.isdecimal() and len(digits) < 10:
            return base, int(sign + digits)
    return end, 0


def _moved(end: ast.Expr, steps: int) -> ast.Expr:
    sign = "-" if steps < 0 else "+"
    return ast.Sum((ast.bracketed(end), ast.whole(abs(steps), end.span)), (sign,), span=end.span) if steps else end


def _over_times(
    operator: str, index: ast.Name, first: ast.Expr, last: ast.Expr, body: ast.Expr, at: ast.Node
) -> ast.Expr:
    start = ast.Comparison((index, first), ("=",), span=first.span)
    return ast.OverTimes(operator, (start,), last, body, span=at.span)


def over_times(scope: Scope, expr: ast.OverTimes) -> Term:
    """An `Indexed`; or a series, where its terms are not random."""
    assert expr.upper is not None
    (index, (first, last)) = written_limits(expr.indices[0], expr.upper) or (ast.Name(""), ())
    low, high = (whole_time(scope, end) for end in (first, last))
    dummy = DummyVariable(index_key(index.text))
    with scope.binding({dummy.name: dummy}):
        if expr.operator in ("and", "or", "count"):
            body = plain_event(scope, expr.body)
        else:
            body = labelled(scope, expr.body) if expr.operator == "count_distinct" else scope.number(expr.body)
    if is_random(body):
        return Indexed(expr.operator, dummy, low, high, body)
    if expr.operator != "+" or is_random(low) or is_random(high):
        raise UnsupportedError("only a sum of numbers, between ends that are not random, can stand here", expr.span)
    return Calculus("series", dummy, (low, high), body)
