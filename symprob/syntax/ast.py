"""The syntax tree. Every spelling of a thing gives the same node, and spans take no part in equality."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any, Literal, TypeAlias, TypeVar, cast

from symprob.records import fields_only
from symprob.source import NOWHERE, Span

_NO_PARTS = frozenset(["span", "otherwise", "varies", "definitions", "more_values"])
ORDERS = frozenset(["<", "<=", ">", ">="])
BESIDE = frozenset(["", " "])  # the operators of a product that has no sign
TIMES = ("", " ", "*", "·")
_N = TypeVar("_N", bound="Node")


@fields_only
class Node:
    """A part of the tree, with the place in the source that it came from.

    All kinds share these methods, since generating them for each would slow every start.
    """

    span: Span = field(default=NOWHERE, kw_only=True)

    def _parts(self) -> tuple[object, ...]:
        return tuple([value for name, value in vars(self).items() if name not in _NO_PARTS])

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and isinstance(other, Node) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._parts()))})"


class Expr(Node):
    pass


Exprs: TypeAlias = tuple[Expr, ...]


@fields_only
class Number(Expr):
    """Kept as written, since `0.50` says more than `0.5`."""

    text: str


@fields_only
class Name(Expr):
    """A name as written. In quotes, it is never a keyword, an index or a product."""

    text: str
    quoted: bool = False


class Dots(Expr):
    """`…` among the terms of a list or a run, until it is written out."""


@fields_only
class Group(Expr):
    """Brackets, with what stands before and after a bar: `(a + b)`, `{sun, rain}`, `(A, B | C)`."""

    bracket: str
    items: Exprs
    given: Exprs = ()


class HalfOpen(Group):
    """The interval `[0, 1)` or `(0, 1]`, which ends in the other kind of bracket."""


@fields_only
class Call(Expr):
    """A name before brackets: `P(A)`, `X[3]` or `p(1 - p)`."""

    name: Name
    group: Group


class Density(Call):
    """`f(X = 2 | A)`, which is how `resolve` writes out each spelling of a density. No name of the model hides it."""


@fields_only
class Entry(Expr):
    """`heads: 1/2`, in a list of weights."""

    key: Expr
    weight: Expr


@fields_only
class Prefix(Expr):
    """`+a`, `-a` or `not a`."""

    operator: str  # + - not
    operand: Expr


@fields_only
class Suffix(Expr):
    """`A'` or `n!`."""

    operator: str  # ' !
    operand: Expr


@fields_only
class Power(Expr):
    """`p^k`."""

    base: Expr
    exponent: Expr


@fields_only
class Run(Expr):
    """Operands at one level of binding, with an operator between each two. Flat, so that length costs no depth."""

    operands: Exprs
    operators: tuple[str, ...]


class Product(Run):
    """Operators are `*`, `·`, `/`, `mod`, a space, or nothing between a number and a letter."""


class Sum(Run):
    """Operators are `+`, `-` and `∖`."""


class Comparison(Run):
    """Operators are `=`, `!=`, `<`, `<=`, `>`, `>=`, `≈`, `∝`, `in` and `not in`."""


class Conjunction(Run):
    pass


class Disjunction(Run):
    """Operators are `or` and `U`, which is also a name."""


@fields_only
class IntegerRange(Expr):
    """`1..6`, with both ends included."""

    first: Expr
    last: Expr


@fields_only
class Conditional(Expr):
    """`if … then … else …`."""

    condition: Expr
    then: Expr
    alternative: Expr


@fields_only
class Aggregate(Expr):
    """`sum_y …`, `prod_{i=1}^{3} …` or `argmax_c …`. `upper` is the bound above the sign."""

    operator: str  # sum prod argmax argmin
    indices: Exprs
    upper: Expr | None
    body: Expr


class OverTimes(Aggregate):
    """A function of a list, over a chain's times from the index's first value to `upper`. Only `resolve` makes one."""


@fields_only
class Calculus(Expr):
    """`∫_0^1 … dx`, `[…]_0^1`, `d/dx …` or `lim_{n -> oo} …`.

    A derivative has no limits, and `lim` and the bracket `[…]_{t=0}` have one. A bracket need not name its variable.
    """

    operator: str  # integral bracket derivative limit
    variable: Name | None
    limits: Exprs
    body: Expr


@fields_only
class SetBuilder(Expr):
    """`min{n >= 1 : …}` or `count{a in 1..9, b in 0..9 : …}`. Each index comes with its range."""

    operator: str  # count min max
    indices: Exprs
    conditions: Exprs


@fields_only
class Each(Expr):
    """`body` for each index from `low` to `high`, as a `list` or under a function. Only `resolve` makes these."""

    operator: str
    index: Name
    low: Expr
    high: Expr
    body: Expr


@fields_only
class Approximation(Expr):
    """`approx P(S > 90) with continuity`."""

    method: str  # normal continuity poisson
    body: Expr


@fields_only
class Case(Node):
    """A formula, and the conditions under which it holds. After `otherwise`, it `is_the_rest`."""

    formula: Expr
    conditions: Exprs = ()
    is_the_rest: bool = False


@fields_only
class Statement(Node):
    """`definitions` are the `let`s that an equation may be, as `Y = X + 10` is if Y is new and X is random."""

    definitions: tuple["Let", ...] = field(default=(), kw_only=True)


@fields_only
class Relation(Statement):
    """An expression as a statement. As a fact it is an equation or an inequality."""

    expression: Expr


@fields_only
class ForAll(Statement):
    """`for all x, k in 1..3:` before an equation, an inequality or a `check`. An index with no values has None."""

    ranges: tuple[tuple[Name, Expr | None], ...]
    claim: "Relation | Check"


@fields_only
class Independence(Statement):
    """`X ⊥ Y, W | Z`; with no right side, `independent A, B, C`."""

    left: Exprs
    right: Exprs
    given: Exprs


@fields_only
class Disjoint(Statement):
    """`disjoint A, B`; or `partition A, B`, which is exhaustive."""

    events: Exprs
    exhaustive: bool


@fields_only
class Edges(Statement):
    """`A, B -> C <- D`: lists of names, with an arrow between each two."""

    layers: tuple[Exprs, ...]
    arrows: tuple[str, ...]


@fields_only
class Draw(Statement):
    """`X, Y | given ~ distribution`."""

    targets: Exprs
    given: Exprs
    urn: str  # counts, draws, or empty
    distribution: Expr


@fields_only
class Piecewise(Statement):
    """`f(x) = 2x for 0 < x < 1`: one or more pieces of a density, a CDF or a mass function."""

    head: Expr
    link: str  # = ∝
    cases: tuple[Case, ...]


@fields_only
class Declaration(Statement):
    """`event A`, `param p` or `var X in 1..6`."""

    keyword: Literal["event", "var", "param"]
    names: Exprs
    values: Expr | None


@fields_only
class Let(Statement):
    """`let S = X + Y`."""

    name: Expr
    definition: Expr


@fields_only
class Question(Statement):
    """A value or a claim that is asked, with the facts after `where`."""

    claim: Statement
    suppositions: tuple[Statement, ...] = ()
    explain: bool = False


@fields_only
class Check(Statement):
    """`check a = b = c`, with the conditions of any `for 0 < y < 1` after it."""

    chain: Comparison
    within: Exprs = ()


@fields_only
class Loop(Statement):
    """`for i in 1..3:` with the rest of its line.

    A range after its statement `lists_values`: those of any undeclared variable that its index is compared with.
    """

    index: Name
    values: Expr
    body: tuple[Statement, ...]
    lists_values: bool = False
    more_values: Exprs = ()  # the sets and ranges for which the facts beside it give that variable's other chances


@fields_only
class Convention(Statement):
    """`convention normal = var, geometric = trials`."""

    choices: Exprs


@fields_only
class Load(Statement):
    """`load "file"`."""

    path: str


@fields_only
class Data(Statement):
    """`data`, `learn` or `naive_bayes`. `table` is a file's name, or the table's text if it is `inline`."""

    keyword: str  # data learn naive_bayes
    target: Expr | None
    table: str
    inline: bool
    options: Exprs


@fields_only
class SheetLine(Statement):
    """A line that lays out a sheet. `otherwise` is what it says if its first word is a number of the model."""

    otherwise: Statement | None = field(default=None, kw_only=True)


@fields_only
class TitleLine(SheetLine):
    """`sheet "Week 3"`."""

    title: str


@fields_only
class Vary(SheetLine):
    """`vary g in {0.3, 0.4}`."""

    name: Name
    values: Expr


@fields_only
class _Heading(SheetLine):
    """What a `problem` line and a `part` line both have."""

    label: str
    statement: str = ""
    points: tuple[Number, ...] = ()  # a number, or the two of a fraction
    varies: tuple[Vary, ...] = field(default=())  # those of its problem, also below it


class ProblemLine(_Heading):
    """`problem 2 "The statement."`."""


class PartLine(_Heading):
    """`part a "The question." points 2`."""


_LEAVES = (Name, Number)


def walk(root: Node) -> Iterator[Node]:
    """Every node under `root`, in the order written."""
    pending: list[object] = [root]
    while pending:
        part = pending.pop()
        if isinstance(part, Node):
            yield part
            if not isinstance(part, _LEAVES):
                pending += [value for name, value in reversed(vars(part).items()) if name not in _NO_PARTS]
        elif isinstance(part, tuple):
            pending.extend(reversed(part))


def rebuilt(root: _N, change: Callable[[Node], Node]) -> _N:
    """The tree with `change` applied to each node, after its parts."""

    def visit(part: Any) -> Any:
        if not isinstance(part, Node):
            return tuple(map(visit, part)) if isinstance(part, tuple) else part
        if isinstance(part, Name | Number):
            return change(part)
        return change(replace(part, **{at: visit(each) for at, each in vars(part).items() if at not in _NO_PARTS}))

    changed: _N = visit(root)
    return changed


def replaced(root: _N, nodes: Mapping[int, Node]) -> _N:
    """The tree with these in place of the nodes whose identities they are filed under."""
    return cast(_N, nodes[id(root)]) if id(root) in nodes else with_parts(root, lambda part: replaced(part, nodes))


def with_parts(node: _N, change: Callable[[Any], object]) -> _N:
    """The node with `change` applied to each node directly under it."""

    def visit(part: object) -> object:
        return change(part) if isinstance(part, Node) else tuple(map(visit, part)) if type(part) is tuple else part

    if isinstance(node, _LEAVES):
        return node
    changed: dict[str, Any] = {at: visit(part) for at, part in vars(node).items() if at not in _NO_PARTS}
    return replace(node, **changed)


def with_lists(node: _N, change: Callable[[str, Any], Any]) -> _N:
    """The node with each of its lists changed. `change` is also given the name of the list's field."""
    lists = {at: change(at, part) for at, part in vars(node).items() if type(part) is tuple and at not in _NO_PARTS}
    return replace(node, **lists)


def parts_under(node: Node) -> list[Node]:
    """The nodes directly under this one."""

    def nodes(part: object) -> list[Node]:
        if type(part) is tuple:
            return [each for one in part for each in nodes(one)]
        return [part] if isinstance(part, Node) else []

    return nodes(tuple(part for at, part in vars(node).items() if at not in _NO_PARTS))


def placed(node: _N, span: Span) -> _N:
    """The node with another span. `dataclasses.replace` takes five times as long, which every statement would feel."""
    moved = object.__new__(type(node))
    vars(moved).update(vars(node), span=span)
    return moved


def lone(expr: Expr) -> Expr:
    """The expression without any brackets that merely surround it."""
    while isinstance(expr, Group) and len(expr.items) == 1 and not expr.given and not isinstance(expr.items[0], Entry):
        expr = expr.items[0]
    return expr


def is_a_claim(expr: Expr) -> bool:
    """Whether it is a comparison, or several joined by `and`."""
    expr = lone(expr)
    return all(map(is_a_claim, expr.operands)) if isinstance(expr, Conjunction) else isinstance(expr, Comparison)


def joined_by_and(expr: Expr) -> Exprs:
    return expr.operands if isinstance(expr, Conjunction) else (expr,)


def is_hyphenated(expr: Expr) -> bool:
    """Whether it is like `18-24`, with no space round the sign."""
    return isinstance(expr, Sum) and re.fullmatch(r"[\d.]+([-–][\d.]+)+", expr.span.text) is not None


def links_of(interval: Group) -> tuple[str, str]:
    """How the interval's lower end stands to a value in it, and how that stands to the upper end."""
    own, other = ("<", "<=") if interval.bracket == "(" else ("<=", "<")
    return own, other if isinstance(interval, HalfOpen) else own


def indices_of(node: Node) -> list[Expr]:
    """The indices that a sum, a set, an integral, a loop or a `for all` binds, without their ranges."""
    match node:
        case Aggregate(indices=indices) | SetBuilder(indices=indices):
            runs = (each.operands if isinstance(each, Run) else (each,) for each in indices)
            return [index for run in runs for index in run[1:-1] or run[:1]]  # the `i` and `j` of `1 <= i < j <= n`
        case ForAll(ranges):
            return [name for name, _ in ranges]
        case Loop(index) | Calculus(_, Name() as index):
            return [index]
    return []


def bound_by(*nodes: Node) -> set[str]:
    """The names that these nodes themselves bind."""
    return names_under(*(index for it in nodes for index in ([it.index] if isinstance(it, Each) else indices_of(it))))


def innermost(statement: Statement) -> list[Statement]:
    """The statements that its loops and its `for all` repeat, or else itself."""
    if isinstance(statement, Loop):
        return [each for inner in statement.body for each in innermost(inner)]
    return [statement.claim if isinstance(statement, ForAll) else statement]


def names_under(*roots: Node) -> set[str]:
    return {node.text for root in roots for node in walk(root) if isinstance(node, Name)}


def whole(number: int, span: Span = NOWHERE) -> Expr:
    """A whole number as it would be written."""
    digits = Number(str(abs(number)), span=span)
    return Prefix("-", digits, span=span) if number < 0 else digits


def bracketed(expr: Expr) -> Group:
    return Group("(", (expr,), span=expr.span)


def has_bare_mod(expr: Expr) -> bool:
    """Whether a `mod` stands in it outside all brackets."""
    if isinstance(expr, Sum):
        return any(map(has_bare_mod, expr.operands))
    return isinstance(expr, Product) and "mod" in expr.operators


def _stands_in_a_fraction(expr: Expr) -> bool:
    """Whether `a / b` needs no brackets round this part, whatever its names stand for."""
    match expr:
        case Number() | Call(Name("P", False)):
            return True
        case Name(text, quoted):
            return quoted or len(text) == 1
    return False


def fraction(top: Expr, bottom: Expr, span: Span = NOWHERE) -> Group:
    """What `\\frac` stands for."""
    parts = tuple(part if _stands_in_a_fraction(part) else bracketed(part) for part in (top, bottom))
    return Group("(", (Product(parts, ("/",), span=span),), span=span)


def power(base: Expr, exponent: Expr, span: Span = NOWHERE) -> Power:
    """A power, with brackets round any exponent but a number or a letter, however it was spelled."""
    exponent = lone(exponent)
    plain = isinstance(exponent, Number) or (isinstance(exponent, Name) and len(exponent.text) == 1)
    return Power(base, exponent if plain or isinstance(exponent, Group) else bracketed(exponent), span=span)
