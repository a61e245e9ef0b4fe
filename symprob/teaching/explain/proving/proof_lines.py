"""The lines of a proof: where a law may apply in one, and when two are the same by algebra."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property

from symprob.maths.numbers import is_rational
from symprob.model.dummies import with_dummies
from symprob.model.functions import fold
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    ConditionalMoment,
    Const,
    DummyVariable,
    Expanded,
    Indexed,
    Let,
    Member,
    MemberValue,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    WorkedOut,
    children,
    is_op,
    joined,
    op,
    with_children,
    with_values,
)
from symprob.teaching.check.rules import Fingerprints
from symprob.teaching.explain.moves import operands_of
from symprob.teaching.explain.numerals import times

_USUAL_SIZE = 4
_USUAL_INDEX = 2
_MOST_VALUES = 12
_STAND_INS = (101, 103)  # for the values of a variable that are not listed, or are many
_EMPTY = {"+": ZERO, "*": ONE, "and": TRUE, "or": FALSE}


def _inner(term: Term) -> tuple[Term, ...]:
    if isinstance(term, WorkedOut):
        return ()
    if isinstance(term, Aggregate | Indexed):
        return (term.body,)
    return term.operands if isinstance(term, Op) else ()


def rewritable_parts(line: Term) -> list[Term]:
    """The parts that a law may rewrite, outermost first: quantities, products, logs, sums over values, and 1."""
    is_a_place = (
        isinstance(line, Prob | Moment | Param | Let | Aggregate | Indexed | Expanded)
        or line == ONE
        or is_op(line, "*", "log")
    )
    inner = _inner(line)[:1] if is_op(line, "^") else _inner(line)
    return list(dict.fromkeys([*[line] * is_a_place, *(each for part in inner for each in rewritable_parts(part))]))


def rewritten(line: Term, changes: Mapping[Term, Term]) -> Term:
    """The line with some of its `rewritable_parts` replaced."""
    if line in changes:
        return changes[line]
    match line:
        case WorkedOut():
            return line
        case Aggregate(operator, symbols, body):
            return Aggregate(operator, symbols, rewritten(body, changes))
        case Indexed(operator, dummy, low, high, body):
            return Indexed(operator, dummy, low, high, rewritten(body, changes))
        case Op("*", factors):
            return Op("*", tuple(part for each in factors for part in operands_of("*", rewritten(each, changes))))
        case Op("+", (first, *rest)):
            return op("+", *operands_of("+", rewritten(first, changes)), *(rewritten(each, changes) for each in rest))
        case Op(operator, operands):
            return Op(operator, tuple(rewritten(each, changes) for each in operands))
    return line


def without_units(line: Term) -> Term:
    """The line with no term that is 0, and no factor or divisor that is 1."""
    if isinstance(line, Aggregate | Indexed):
        body = without_units(line.body)
        return ZERO if body == ZERO and line.operator in ("sum", "+") else rewritten(line, {line.body: body})
    if not isinstance(line, Op) or isinstance(line, WorkedOut):
        return line
    parts = tuple(map(without_units, line.operands))
    match line.operator, parts:
        case "+", _:
            return joined("+", (each for each in parts if each != ZERO), ZERO)
        case "*", _:
            return ZERO if ZERO in parts else times(*parts)
        case ("neg" | "/", (Const(0), *_)) | ("/", (_, Const(1))):
            return parts[0]
    return Op(line.operator, parts)


def as_one_fraction(line: Term) -> Term:
    """A product or a ratio as one fraction, with no factor both above and below."""

    def factors(term: Term, is_above: bool) -> Iterator[tuple[Term, bool]]:
        if is_op(term, "*", "/"):
            for at, each in enumerate(term.operands):
                yield from factors(each, is_above != (term.operator == "/" and at == 1))
        else:
            yield term, is_above

    above, below = ([each for each, its in factors(line, True) if its == side] for side in (True, False))
    for each in list(below):
        if each in above:
            above.remove(each)
            below.remove(each)
    return op("/", times(*above), times(*below)) if below else times(*above)


def arranged(term: Term) -> Hashable:
    """The same for lines that differ only in the order of terms, factors and events."""
    if is_op(term, "+", "*", "and", "or"):
        return term.operator, frozenset(Counter(map(arranged, term.operands)).items())
    if isinstance(term, Op | Prob | Moment | Aggregate):
        return (
            getattr(term, "operator", getattr(term, "kind", "")),
            getattr(term, "symbols", ()),
            *map(arranged, children(term)),
        )
    return term


def is_never_negative(term: Term) -> bool:
    """Whether its form shows that."""
    match term:
        case Prob() | Moment("Var" | "SD") | Op("abs" | "sqrt") | Op("^", (_, Const(2))):
            return True
        case Op("+", (Const(1), Op("neg", (Prob(),)))):
            return True
        case Op() if isinstance(number := fold(term, {}), Const):
            return is_never_negative(number)
        case Const(value):
            return is_rational(value) and value >= 0
        case Moment("E", (ConditionalMoment(measure),)):
            return is_never_negative(measure)
        case Moment("E", parts) | Op("+" | "*" | "/", parts):
            return all(map(is_never_negative, parts))
    return isinstance(term, Aggregate | Indexed) and is_never_negative(term.body)


def slopes(line: Term, place: Term, is_unsigned: Callable[[Term], bool]) -> set[int]:
    """For each time that the line has the quantity: 1 if it rises with it there, -1 if it falls, 0 if not shown."""
    if line == place:
        return {1}
    found = set()
    for at, part in enumerate(parts := _inner(line)):
        if not (inside := slopes(part, place, is_unsigned)):
            continue
        others = (*parts[:at], *parts[at + 1 :])
        operator = getattr(line, "operator", "")
        sign = {"+": 1, "sum": 1, "log": 1, "sqrt": 1, "neg": -1}.get(operator, 0)
        if is_op(line, "*", "/"):
            sign = all(map(is_unsigned, others)) * (-1 if operator == "/" and at else 1)
        found |= {sign * each for each in inside}
    return found


class LineKeys(Fingerprints):
    """Keys that are equal for lines that algebra and the logic of events make equal. They guide a search, and no more.

    A list of unknown length is read at one length, so that ranges join, shift and telescope.
    """

    def of(self, line: Term) -> int:
        return self.value(self._plain(line))

    def _plain(self, term: Term) -> Term:
        if isinstance(term, Prob | Moment):
            if term not in self._plain_terms:
                self._plain_terms[term] = with_children(term, self._plain)
            return self._plain_terms[term]
        match term:
            case Param(name) if name in self.model.families.sizes:
                return Const(_USUAL_SIZE)
            case Expanded():
                return op("entropy", *map(self._plain, term.operands))
            case Op("<" | ">=" as link, (left, right)):
                reverse = op("<=", self._plain(right), self._plain(left))
                return op("not", reverse) if link == "<" else reverse
            case Op(">", sides):
                return op("not", Op("<=", tuple(map(self._plain, sides))))
            case DummyVariable():
                return Const(_USUAL_INDEX)
            case Member() | MemberValue():
                return with_children(term, lambda index: fold(self._plain(index), {}))
            case Indexed(operator, dummy, low, high, body):
                match fold(self._plain(low), {}), fold(self._plain(high), {}):
                    case Const(int(first)), Const(int(last)) if last - first < _MOST_VALUES:
                        parts = [self._plain(with_dummies(body, {dummy: Const(at)})) for at in range(first, last + 1)]
                        return joined(operator, parts, _EMPTY[operator]) if operator in _EMPTY else op(operator, *parts)
                return term
            case Aggregate("sum" | "prod" as operator, (symbol, *rest), body):
                name, inner = symbol.variable, Aggregate(operator, tuple(rest), body) if rest else body
                is_listed = not self.model.unlisted(RandomVar(name)) and not self.model.has_infinitely_many(name)
                values = symbol.among or (self.model.values(name) if is_listed else _STAND_INS)
                values = values if len(values) <= _MOST_VALUES else _STAND_INS
                parts = [self._plain(with_values(inner, {symbol: each})) for each in values]
                return Op("+" if operator == "sum" else "*", tuple(parts))
        return with_children(term, self._plain)

    @cached_property
    def _plain_terms(self) -> dict[Term, Term]:
        return {}

    def _value(self, term: Term) -> int:
        match term:
            case Moment("Var", operands, given):
                return self._operation("*", [self.value(Moment("SD", operands, given))] * 2)
            case Moment(kind, operands, given):
                values = list(map(self.value, operands))
                return self._symbol((kind, *(values if kind == "Cov" else sorted(values)), self.meanings.of(given)))
            case ConditionalMoment(measure, on):
                return self._symbol((self.value(measure), frozenset(on)))
            case Let():
                return self._symbol(term)
        return super()._value(term)
