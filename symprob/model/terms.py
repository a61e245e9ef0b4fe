"""Terms: expressions whose names are resolved and whose readings are settled.

A term that holds a `RandomVar` or a `Member` outside any `Prob` or `Moment` is random: a function of the outcome.
Any other is a quantity.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import NamedTuple, TypeAlias, TypeGuard, cast

from symprob.maths.numbers import Scalar
from symprob.records import fields_only, slotted_record

# The string is a label. On one outcome, a random term may also be `functions.UNDEFINED`.
Value: TypeAlias = bool | str | Scalar


def as_number(value: Value) -> Scalar:
    """A value that is known to be no label, such as a weight or a probability."""
    assert not isinstance(value, str)
    return value


class Term:
    __slots__ = ()


Terms: TypeAlias = tuple[Term, ...]


@slotted_record
class Const(Term):
    """A number, a label or a truth value."""

    value: Value
    written: str = field(default="", compare=False)  # `0.80`, `35%`, or a label in the quotes that it needs
    occurrence: int = field(default=0, compare=False)  # from 1, tells apart the literals of a derivation


@slotted_record
class RandomVar(Term):
    """A variable, which may be a `let`."""

    name: str


@slotted_record
class Member(Term):
    """A member of a family, at an index that is no plain number: `X[i]`, `W[n]`, `W[T]`."""

    family: str
    index: Term


@slotted_record
class MemberValue(Term):
    """The `x_i` that stands for each value of `X[i]`, or a member of a family of numbers."""

    family: str
    index: Term
    copy: int = 0
    written: str = field(default="", compare=False)  # without the index


@slotted_record
class Param(Term):
    """An unknown number."""

    name: str


class Alias(NamedTuple):
    """How an index is written that is not named after its variable, such as the `k` of `sum_k P(X = k)`."""

    primes: int
    names_its_variable: bool  # `k in X`


@slotted_record
class ValueSymbol(Term):
    """Stands for each value of a variable: the `x` of `P(X = x)`. `copy` tells `x'` from `x`."""

    variable: str
    copy: int = 0
    written: str = field(default="", compare=False)
    among: tuple[Value, ...] = ()  # where `argmax_{k in 1..5}` lists the values itself
    alias: Alias | None = field(default=None, compare=False)
    is_a_parameter: bool = False  # the `p` of `argmax_p`, which stands in the body as its `Param`

    @property
    def has_a_variable(self) -> bool:
        """Whether it takes the values of a variable of the model."""
        return not self.among and not self.is_a_parameter

    @property
    def heading(self) -> str:
        """What a table calls the symbol's column."""
        return self.variable + "'" * self.copy


@slotted_record
class Let(Term):
    """A `let` that is a number."""

    name: str
    term: Term = field(compare=False)


@slotted_record
class Op(Term):
    """One of `functions.FUNCTIONS`, applied. `a - b` is `a + neg b`."""

    operator: str
    operands: Terms


@slotted_record
class WorkedOut(Op):
    """A sum of cases `if p = 0.2 then 0.0008 else 0`, worked out from `written`, which is how it is shown."""

    written: Term

    def settled(self) -> Term:
        """The number of the one case that holds, once values stand in place of all the symbols."""
        for test, number, _ in map(children, self.operands):
            if all(len(set(children(equation))) == 1 for equation in conjuncts(test)):
                return number
        return self


class Expanded(WorkedOut):
    """What `written` stands for, such as the difference of two entropies for a conditional one."""

    __slots__ = ()

    def settled(self) -> Term:
        return self


@fields_only
class PickedMember(Op):
    """The `if` that a random index stands for. It equals that `if`, and is shown as `written`: `C[Pick]`."""

    written: Member

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and Op(self.operator, self.operands) == (
            Op(other.operator, other.operands) if isinstance(other, PickedMember) else other
        )

    __hash__ = Op.__hash__


@slotted_record
class Prob(Term):
    """`P(event | given)`."""

    event: Term
    given: Term


@slotted_record
class Moment(Term):
    """A number that is read off the distribution of its operands, given an event.

    | kind | operands |
    |---|---|
    | one of `MOMENT_KINDS` | one random term, or two for `Cov` |
    | `density` | an equation `X = x` for each variable, with the random term on the left |
    | `entropy` | the random terms whose joint entropy it is |
    | `likelihood` | events, among which an equation on a continuous term counts by its density |
    | `quantile` | a random term, and the level, which is 1/2 for the median |
    | one of `APPROXIMATIONS` | the event whose probability is approximated |
    """

    kind: str
    operands: Terms
    given: Term


@slotted_record
class ConditionalMoment(Term):
    """`E[X | Y]` as a random variable: the measure, given also the values that the terms `on` have on the outcome."""

    measure: Prob | Moment
    on: Terms


MOMENT_KINDS = ("E", "Var", "SD", "Cov")
APPROXIMATIONS = ("normal", "continuity", "poisson")


@slotted_record
class DummyVariable(Term):
    """The x of an integral in dx, or the k of a series. It belongs to the nearest binder of that name."""

    name: str


@slotted_record
class Calculus(Term):
    """An operation on `body`, as a function of its dummy variable.

    An `integral`, a `series` over whole numbers and a `bracket` of end values have two limits, which may be `oo` or
    its negative. A `derivative` and a `limit` have one: the point at which they are taken. A `limit` whose dummy has
    the name of a parameter sets that parameter, and its body holds the `Param`. So does a `setting`, which is the
    body where that parameter has the one limit for its value.
    """

    operator: str
    dummy: DummyVariable
    limits: Terms
    body: Term


@slotted_record
class Indexed(Term):
    """One of `functions.FUNCTIONS` that takes a list, over `body` at each whole number from `low` to `high`."""

    operator: str
    dummy: DummyVariable
    low: Term
    high: Term
    body: Term


class IndexRange(NamedTuple):
    """The whole numbers from `low` to `high`, which may be `oo`. An end that may not be whole gives no answer."""

    dummy: DummyVariable
    low: Term
    high: Term


@slotted_record
class SetBuilder(Term):
    """The `count`, `min` or `max` of the indices that meet the condition. A range may use the indices before it.

    An index that has the name of a parameter sets that parameter, and the condition holds the `Param`.
    """

    operator: str
    ranges: tuple[IndexRange, ...]
    condition: Term


@slotted_record
class Aggregate(Term):
    """A sum, product or argmax over the values of variables."""

    operator: str
    symbols: tuple[ValueSymbol, ...]
    body: Term


@slotted_record
class MemberAggregate(Term):
    """An `Aggregate` over the values of members. Each of `members` is a `MemberValue`, or an `Indexed` list of them."""

    operator: str
    members: Terms
    body: Term


_LEAVES = (Const, RandomVar)
_WITHOUT_SYMBOLS = (*_LEAVES, Let)
TRUE, FALSE = Const(True), Const(False)
ZERO, ONE = Const(0), Const(1)
LINKS = ("=", "!=", "<", "<=", ">", ">=")
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}  # a link with its sides swapped
LOGIC = frozenset([*LINKS, "in", "and", "or", "not"])


def op(operator: str, *operands: Term) -> Op:
    return Op(operator, operands)


def is_op(term: Term | None, *operators: str) -> TypeGuard[Op]:
    """Whether the term applies one of these operators."""
    return isinstance(term, Op) and term.operator in operators


def is_argmax(term: object) -> TypeGuard[Aggregate]:
    return isinstance(term, Aggregate) and term.operator == "argmax"


def minimised(term: Aggregate) -> Term | None:
    """The score of an `argmin`, which is held as the `argmax` of its negative. None for any other aggregate."""
    return term.body.operands[0] if is_argmax(term) and is_op(term.body, "neg") else None


def joined(operator: str, operands: Iterable[Term], empty: Term) -> Term:
    parts = tuple(operands)
    return Op(operator, parts) if len(parts) > 1 else parts[0] if parts else empty


def conjuncts(event: Term) -> Terms:
    if not isinstance(event, Op):
        return () if isinstance(event, Const) and event == TRUE else (event,)
    return _flattened(event.operands) if event.operator == "and" else (event,)


def nested_operands(term: Term, *operators: str) -> list[Term]:
    """The operands under any nesting of these operators, in order. Any other term is its own one operand."""
    if not is_op(term, *operators):
        return [term]
    return [each for part in term.operands for each in nested_operands(part, *operators)]


def _flattened(events: Iterable[Term]) -> Terms:
    parts: list[Term] = []
    for event in events:
        if isinstance(event, Op) and event.operator != "and":
            parts.append(event)
        else:
            parts += conjuncts(event)
    return tuple(parts)


def all_of(events: Iterable[Term]) -> Term:
    return joined("and", _flattened(events), TRUE)


def is_observation(term: Term) -> bool:
    """Whether it only compares one variable with one value."""
    if not isinstance(term, Op) or term.operator != "=":
        return False
    return isinstance(term.operands[0], RandomVar) and isinstance(term.operands[1], Const)


def observed(event: Term) -> Term:
    """`X = 1` and `not X` are observations of X. Any other event is a node of its own."""
    match event:
        case Op("=", (RandomVar() as variable, Const())) | Op("not", (RandomVar() as variable,)):
            return variable
    return event


def any_of(events: Iterable[Term]) -> Term:
    return joined("or", events, FALSE)


def with_other_sign(term: Term) -> Term:
    """-x for x, and x for -x."""
    return term.operands[0] if is_op(term, "neg") else op("neg", term)


def is_a_density(term: Term) -> TypeGuard[Moment]:
    return isinstance(term, Moment) and term.kind == "density"


def minus(a: Term, b: Term) -> Term:
    return op("+", a, op("neg", b))


def children(term: Term) -> Terms:
    if isinstance(term, Op):
        return term.operands
    if isinstance(term, Prob):
        return term.event, term.given
    match term:
        case Moment(_, operands, given):
            return *operands, given
        case Aggregate(_, _, body) | Let(_, body):
            return (body,)
        case Calculus(_, _, limits, body):
            return *limits, body
        case ConditionalMoment(measure, on):
            return *children(measure), *on
        case Member(_, index) | MemberValue(_, index):
            return (index,)
        case MemberAggregate(_, members, body):
            return *members, body
        case Indexed(_, _, low, high, body):
            return low, high, body
        case SetBuilder(_, ranges, condition):
            return *(end for each in ranges for end in (each.low, each.high)), condition
    return ()


def with_children(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with `change` applied to each part. A `let` is left whole."""
    if isinstance(term, _LEAVES):
        return term
    if isinstance(term, Expanded | PickedMember):  # which is shown as it was written only while it stays the same
        operands = tuple(map(change, term.operands))
        return replace(term, operands=operands) if operands == term.operands else Op(term.operator, operands)
    if isinstance(term, WorkedOut):
        return WorkedOut(term.operator, tuple(map(change, term.operands)), change(term.written))
    if isinstance(term, Op):
        return Op(term.operator, tuple(map(change, term.operands)))
    match term:
        case Prob(event, given):
            return Prob(change(event), change(given))
        case Moment(kind, operands, given):
            return Moment(kind, tuple(map(change, operands)), change(given))
        case Aggregate(operator, symbols, body):
            return Aggregate(operator, symbols, change(body))
        case Calculus(operator, dummy, limits, body):
            return Calculus(operator, dummy, tuple(map(change, limits)), change(body))
        case ConditionalMoment(measure, on):
            return ConditionalMoment(cast(Prob | Moment, with_children(measure, change)), tuple(map(change, on)))
        case Member(family, index):
            return Member(family, change(index))
        case MemberValue(family, index, copy, written):
            return MemberValue(family, change(index), copy, written)
        case MemberAggregate(operator, members, body):
            return MemberAggregate(operator, tuple(map(change, members)), change(body))
        case Indexed(operator, dummy, low, high, body):
            return Indexed(operator, dummy, change(low), change(high), change(body))
        case SetBuilder(operator, ranges, condition):
            changed = tuple(IndexRange(dummy, change(low), change(high)) for dummy, low, high in ranges)
            return SetBuilder(operator, changed, change(condition))
    return term


def walk(*roots: Term, stop: tuple[type, ...] = ()) -> Iterator[Term]:
    """Every part in the order written, a `let` only once, and nothing inside the kinds of term in `stop`."""
    pending, seen = list(reversed(roots)), set()
    while pending:
        term = pending.pop()
        yield term
        if isinstance(term, _LEAVES):
            continue
        if isinstance(term, Op) and Op not in stop:
            pending += term.operands[::-1]
            continue
        if isinstance(term, Let):
            if term.name in seen:
                continue
            seen.add(term.name)
        if not isinstance(term, stop):
            pending += children(term)[::-1]


def has_op(term: Term, *operators: str) -> bool:
    """Whether some part of the term applies one of these operators."""
    return any(is_op(part, *operators) for part in walk(term))


def mentioned(*terms: Term) -> tuple[str, ...]:
    """The variables in the terms, in the order written."""
    return tuple({part.name: None for part in walk(*terms) if isinstance(part, RandomVar)})


def members_in(*terms: Term) -> list[Member]:
    return list({part: None for part in walk(*terms) if isinstance(part, Member)})


def parameters_in(*terms: Term) -> tuple[str, ...]:
    return tuple({part.name: None for part in walk(*terms) if isinstance(part, Param)})


def is_random(term: Term) -> bool:
    if isinstance(term, _LEAVES):
        return isinstance(term, RandomVar)
    return any(isinstance(part, (RandomVar, Member)) for part in walk(term, stop=(Prob, Moment, Let)))


def measures_in(*terms: Term) -> list[Prob | Moment]:
    """The probabilities and moments that the terms do arithmetic on, each once."""
    return list({part: None for part in walk(*terms, stop=(Prob, Moment)) if isinstance(part, (Prob, Moment))})


def has_probability(term: Term) -> bool:
    return not isinstance(term, _LEAVES) and any(
        isinstance(part, (Prob, Moment, ConditionalMoment)) for part in walk(term)
    )


def has_entropy(*terms: Term) -> bool:
    return any(isinstance(part, Moment) and part.kind == "entropy" for part in walk(*terms))


def free_symbols(term: Term) -> tuple[ValueSymbol, ...]:
    if isinstance(term, ValueSymbol):
        return (term,)
    if isinstance(term, _LEAVES) or is_observation(term):
        return ()
    found = {s: None for part in children(term) if not isinstance(part, _WITHOUT_SYMBOLS) for s in free_symbols(part)}
    return tuple(each for each in found if each not in term.symbols) if isinstance(term, Aggregate) else tuple(found)


def with_values(term: Term, values: dict[ValueSymbol, Value]) -> Term:
    """The term with values in place of its free symbols."""
    if isinstance(term, ValueSymbol):
        return Const(values[term]) if term in values else term
    if isinstance(term, Aggregate):
        values = {symbol: value for symbol, value in values.items() if symbol not in term.symbols}
    filled = with_children(term, lambda part: with_values(part, values)) if values else term
    return filled.settled() if isinstance(filled, WorkedOut) else filled


def taking(terms: Terms, values: Iterable[Value]) -> Term:
    """The event that the terms take these values."""
    return all_of(
        (term if value else op("not", term)) if isinstance(value, bool) else op("=", term, Const(value))
        for term, value in zip(terms, values, strict=True)
    )


def replaced(term: Term, changes: Mapping[Term, Term], stop: tuple[type, ...] = ()) -> Term:
    """The term with some of its parts replaced, but for those inside a `let` or inside the kinds of term in `stop`."""
    if term in changes:
        return changes[term]
    return term if isinstance(term, stop) else with_children(term, lambda part: replaced(part, changes, stop))
