"""Terms and questions back to syntax trees, so that an answer can show how its question was read.

Names and values get quotes where they need them, and a long run over a family is written once, as `X[1..9]`.
"""

import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property

from symprob.errors import NotationError
from symprob.limits import room_to_print
from symprob.maths.bignum import digits
from symprob.model.claims import Best, Claim, Disjoint, Independence, Query, Relation
from symprob.model.dummies import with_dummies
from symprob.model.functions import FUNCTIONS, UNDEFINED, fold
from symprob.model.names import member
from symprob.model.terms import (
    APPROXIMATIONS,
    LINKS,
    LOGIC,
    TRUE,
    Aggregate,
    Calculus,
    ConditionalMoment,
    Const,
    DummyVariable,
    Expanded,
    Indexed,
    IndexRange,
    Let,
    Member,
    MemberAggregate,
    MemberValue,
    Moment,
    Op,
    Param,
    PickedMember,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Terms,
    ValueSymbol,
    WorkedOut,
    all_of,
    children,
    conjuncts,
    is_op,
    is_random,
    joined,
    minimised,
    replaced,
    walk,
    with_children,
)
from symprob.model.variables import MESSAGE_MARK, label
from symprob.records import record
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.diagnostics import LONGEST_NAME
from symprob.syntax.dots import with_dots
from symprob.syntax.lexer import tokens
from symprob.syntax.parser import parse
from symprob.syntax.postlexer import KEYWORDS
from symprob.syntax.printer import to_latex, to_text

_OVER_ALL = {("+", "/"): "mean", ("count_distinct", "="): "all_different"}  # each with the length of the list
_SHORTEST_RUN = 5  # members of a family, below which they are easier to read one by one
_LONGEST_LIST = 30  # that is written out, where the language has no shorter form
_MEMBER = re.compile(r"(.*[^\d_])(0|[1-9][0-9]{0,8})")

# How tightly each kind of expression binds, loosest first.
IF, OR, AND, NOT, COMPARISON, SUM, SERIES, PRODUCT, SIGN, POWER, ATOM = range(11)


@cache
def name_node(text: str) -> ast.Name:
    """The name, in quotes unless it reads back without."""
    if text.isascii():
        is_plain = re.fullmatch(r"(?!(?i:sum|prod|argmax|argmin)_)[A-Za-z](_*[A-Za-z0-9])*", text) is not None
    else:
        is_plain = [(token.type, token.text) for token in tokens(Source(text))] == [("NAME", text)]
    return ast.Name(text, not is_plain or len(text) > LONGEST_NAME or text.lower() in KEYWORDS)


def _formula_node(exact_text: str) -> ast.Expr:
    """The tree for an irrational value. Python's notation, such as `2**(1/3) + log(2)`, is also ours."""
    with suppress(NotationError):
        match list(parse(Source(exact_text))):
            case [ast.Question(ast.Relation(formula))]:
                return formula
    return ast.Name(exact_text, True)


def _is_negated_family(item: ast.Expr) -> bool:
    """Whether it is `not A[1..9]`, which in a list of events needs `all( )` to have one reading."""
    family = item.operand if isinstance(item, ast.Prefix) else None
    return isinstance(family, ast.Call) and isinstance(family.group.items[0], ast.IntegerRange)


def _member_in(term: Term) -> tuple[str, int, object] | None:
    """For `X3`, `not X3` or `X3 = a`: the family, the index, and the rest of the term."""
    if isinstance(term, Op) and not term.operands:
        return None
    subject, rest = (term.operands[0], (term.operator, term.operands[1:])) if isinstance(term, Op) else (term, None)
    is_simple = not isinstance(term, Op) or (
        term.operator in (*LINKS, "in", "not")
        and all(isinstance(each, Const | Let | RandomVar) for each in term.operands[1:])
    )
    found = _MEMBER.fullmatch(subject.name) if is_simple and isinstance(subject, RandomVar) else None
    return (found[1], int(found[2]), rest) if found and not name_node(found[1]).quoted else None


def _follows(before: Term, term: Term) -> bool:
    first, second = _member_in(before), _member_in(term)
    return first is not None and second == (first[0], first[1] + 1, first[2])


def runs(terms: Terms, shortest: int = _SHORTEST_RUN) -> list[tuple[Term, int]]:
    """The first term and the length of each long run over a family. Any other term is a run of one."""
    found: list[tuple[Term, int]] = []
    start = 0
    for end in range(1, len(terms) + 1):
        if end == len(terms) or not _follows(terms[end - 1], terms[end]):
            found += (
                [(terms[start], end - start)] if end - start >= shortest else [(term, 1) for term in terms[start:end]]
            )
            start = end
    return found


def over_the_run(worded: ast.Expr, first: Term, count: int) -> ast.Expr:
    """The tree of a run's first term, with the whole run in its place: `X1 = a` becomes `X[1..9] = a`."""
    found = _member_in(first)
    assert found
    indices = ast.IntegerRange(ast.Number(str(found[1])), ast.Number(str(found[1] + count - 1)))
    family = ast.Call(ast.Name(found[0]), ast.Group("[", (indices,)))
    if isinstance(worded, ast.Comparison):
        return ast.Comparison((family, *worded.operands[1:]), worded.operators)
    return ast.Prefix("not", family) if isinstance(worded, ast.Prefix) else family


def text_of(said: Query) -> str:
    """A term, claim or choice as text in the language."""
    return to_text(TermWording(stacked=False).query(said))


@record
class Unparsed:
    """A question as it was read. Worded only when shown, since that costs as much as a small query."""

    query: Query
    suppositions: tuple[ast.Statement | Claim, ...] = ()

    def wording(self, stacked: bool) -> "TermWording":
        return TermWording(stacked)

    def worded(self, stacked: bool) -> ast.Question:
        worded = self.wording(stacked).query
        supposed = tuple(each if isinstance(each, ast.Statement) else worded(each) for each in self.suppositions)
        return ast.Question(worded(self.query), supposed)

    @cached_property
    def text(self) -> str:
        with room_to_print():
            return to_text(self.worded(stacked=False)).removesuffix("?")

    @cached_property
    def latex(self) -> str:
        with room_to_print():
            return to_latex(self.worded(stacked=True)).removesuffix("?")


def call_node(name: str, items: ast.Exprs, given: ast.Exprs = (), bracket: str = "(") -> ast.Call:
    return ast.Call(ast.Name(name), ast.Group(bracket, items, given))


def run_node(kind: type[ast.Run], operands: ast.Exprs, operator: str) -> ast.Expr:
    return kind(operands, (operator,) * (len(operands) - 1)) if len(operands) > 1 else operands[0]


class TermWording:
    """Builds trees with only the brackets that they need to read back the same."""

    def __init__(self, stacked: bool) -> None:
        self.stacked = stacked  # whether a quotient is a `\frac`

    def spells_powers_of_ten(self) -> bool:
        """Whether `2e-5` is written out, as it must be where it is typeset."""
        return self.stacked

    def query(self, query: Query) -> ast.Statement:
        match query:
            case Relation(formula):
                return ast.Relation(self.at(IF, formula))
            case Disjoint(events, exhaustive):
                return ast.Disjoint(self.members(events), exhaustive)
            case Best(method, targets, evidence):
                return ast.Relation(
                    call_node(method, self.listed(tuple(map(RandomVar, targets))), self.events(evidence))
                )
            case Independence(groups, given, condition):
                bar = (*self.listed(given), *self._supposed(condition))
                if len(groups) == 2:
                    return ast.Independence(self.listed(groups[0]), self.listed(groups[1]), bar)
                return ast.Independence(self.members(tuple(group[0] for group in groups)), (), bar)
        parts = (part for part in walk(query) if isinstance(part, Moment) and part.kind in APPROXIMATIONS)
        if approximate := list(parts):
            exact = replaced(query, {each: Prob(each.operands[0], each.given) for each in approximate})
            return ast.Relation(ast.Approximation(approximate[0].kind, self.at(IF, exact)))
        return ast.Relation(self.at(IF, query))

    def members(self, terms: Terms) -> ast.Exprs:
        """`listed`, with each conjunction in brackets, since `A, B and C` would read as a list of three."""
        return tuple(ast.bracketed(item) if isinstance(item, ast.Conjunction) else item for item in self.listed(terms))

    def _supposed(self, event: Term) -> ast.Exprs:
        """The events after a bar at which a bare name would stand for each of its values."""
        return self.listed(
            tuple(Op("=", (each, TRUE)) if isinstance(each, RandomVar) else each for each in conjuncts(event))
        )

    def events(self, event: Term) -> ast.Exprs:
        items = self.listed(tuple(map(_as_values_listed, conjuncts(event))))
        return tuple(call_node("all", (item,)) if _is_negated_family(item) else item for item in items)

    def listed(self, terms: Terms) -> ast.Exprs:
        """The terms, with each long run over a family written once: `X[1..9]`."""
        items: list[ast.Expr] = []
        for first, count in runs(terms):
            worded = self.at(IF, first)
            items.append(over_the_run(worded, first, count) if count > 1 else worded)
        return tuple(items)

    def at(self, level: int, term: Term) -> ast.Expr:
        """The term's tree, in brackets if it binds more loosely than `level`."""
        own, expr = self.worded(term)
        return expr if own >= level else ast.bracketed(expr)

    def worded(self, term: Term) -> tuple[int, ast.Expr]:
        """How tightly the term binds, and its tree."""
        match term:
            case Const():
                return self._constant(term)
            case Param(name) if name.endswith(")"):  # a statistic of a sample
                return ATOM, _formula_node(name)
            case RandomVar(name) | Param(name) | Let(name) | DummyVariable(name):
                return ATOM, name_node(name.partition(MESSAGE_MARK)[0])
            case ValueSymbol():
                return ATOM, _symbol(term)
            case Prob(event, given):
                return ATOM, call_node("P", self.events(event) or (ast.Name("true"),), self.events(given))
            case Moment("density", equations, given):
                return ATOM, self._density(equations, self.events(given))
            case Moment("entropy" | "information" as name, (Op("values"), *_) as groups, given):
                *sides, others = (self.listed(children(each)) for each in groups)
                items = tuple(each[0] if len(each) == 1 else ast.Group("(", each) for each in sides)
                return ATOM, call_node(name, items if sides[1:] else sides[0], (*others, *self._supposed(given)))
            case Moment("entropy", terms, given):
                return ATOM, call_node("entropy", self.listed(terms), self._supposed(given))
            case Moment("likelihood", events, given):
                return ATOM, call_node("f", self.listed(events), self.events(given))
            case Moment("quantile", (operand, share), given) if fold(share, {}) == Const(Fraction(1, 2)):
                return ATOM, call_node("median", (self.at(IF, operand),), self.events(given))
            case Moment(kind, (event,), given) if kind in APPROXIMATIONS:
                return IF, ast.Approximation(kind, self.at(IF, Prob(event, given)))
            case Calculus():
                return self._calculus(term)
            case Member(family, index):
                return ATOM, ast.Call(name_node(family), ast.Group("[", (self.at(SUM, index),)))
            case MemberValue(family, index, copy, written):
                value: ast.Expr = ast.Call(name_node(written or family), ast.Group("[", (self.at(SUM, index),)))
                for _ in range(copy):
                    value = ast.Suffix("'", value)
                return ATOM, value
            case Op("=", (Member(family, index), MemberValue(own, at, 0) as its)) if (family, index) == (own, at):
                return self.worded(its)
            case MemberAggregate(operator, members, body):
                level, within = (COMPARISON, SUM) if operator == "argmax" else (SERIES, SERIES)
                return level, ast.Aggregate(operator, self.listed(members), None, self.at(within, body))
            case ConditionalMoment(measure, on):
                return self.worded(replace(measure, given=all_of([*on, measure.given])))
            case Op("=" | "/" as sign, (Indexed(operator, _, Const(1), size, Member()) as whole, count)) if (
                count == size and (function := _OVER_ALL.get((operator, sign))) and (listed := _as_a_list(whole))
            ):
                return ATOM, call_node(function, (self.at(IF, listed),))
            case Indexed():
                return self._indexed(term)
            case SetBuilder(operator, ranges, condition):
                return ATOM, ast.SetBuilder(operator, tuple(map(self._range, ranges)), self.events(condition))
            case Op("..", (first, last)):
                return SUM, ast.IntegerRange(self.at(SUM, first), self.at(SUM, last))
            case Op("oo") if self.stacked:
                return ATOM, ast.Name("∞")
            case Moment(kind, operands, given):
                items = tuple(self.at(IF, operand) for operand in operands)
                return ATOM, call_node(kind, items, self.events(given), "[" if kind == "E" else "(")
            case Aggregate(_, (ValueSymbol(is_a_parameter=True), *_)):
                return self._estimate(term)
            case Aggregate(operator, symbols, body):
                level = COMPARISON if operator == "argmax" else SERIES
                inside = self.at(SUM if operator == "argmax" else SERIES, minimised(term) or body)
                operator = "argmin" if minimised(term) else operator
                return level, ast.Aggregate(
                    operator, tuple(self._index(symbol, term.body) for symbol in symbols), None, inside
                )
            case WorkedOut(written=written) | PickedMember(written=written):
                return self.worded(written)
            case Op(name, ()) if name in FUNCTIONS and FUNCTIONS[name].arity == 0:
                return ATOM, ast.Name(FUNCTIONS[name].written)
            case Op():
                return self._logic(term) or self._arithmetic(term)
        raise TypeError(term)

    def _estimate(self, term: Aggregate) -> tuple[int, ast.Expr]:
        """`mle(p | …)`, or an `argmax` with the range of each parameter under it."""
        score, indices = minimised(term) or term.body, [_symbol(each) for each in term.symbols]
        score = score.written if isinstance(score, Expanded) and score.operator == "if" else score
        if isinstance(score, Moment) and score.kind == "likelihood":
            return ATOM, call_node("mle", tuple(indices), self.listed(score.operands))
        if is_op(score, "if") and score.operands[2] == Const(UNDEFINED):
            ranges, score, _ = score.operands
            for at, symbol in enumerate(term.symbols):
                own = [
                    each
                    for each in conjuncts(ranges)
                    if is_op(each, *LINKS) and Param(symbol.variable) in each.operands
                ]
                sides = [*(each.operands[0] for each in own), *(each.operands[1] for each in own[-1:])]
                links = tuple(each.operator for each in own)
                indices[at] = ast.Comparison(tuple(self.at(SUM, each) for each in sides), links) if own else indices[at]
        operator = "argmin" if minimised(term) else "argmax"
        return COMPARISON, ast.Aggregate(operator, tuple(indices), None, self.at(SUM, score))

    def _density(self, equations: Terms, given: ast.Exprs) -> ast.Call:
        """`f_X(2)` or `f(x, y)` where the names allow it, and otherwise `f(X = 1, Y = 2)`."""
        pairs = [tuple(self.at(SUM, side) for side in children(equation)) for equation in equations]
        names = [subject.text for subject, _ in pairs if isinstance(subject, ast.Name) and not subject.quoted]
        values = tuple(value for _, value in pairs)
        if len(pairs) == len(names) == 1:
            return call_node(f"f_{names[0]}", values, given)
        if values == tuple(ast.Name(name.lower()) for name in names):
            return call_node("f", values, given)
        return call_node("f", tuple(ast.Comparison(pair, ("=",)) for pair in pairs), given)

    def _calculus(self, term: Calculus) -> tuple[int, ast.Expr]:
        name, limits = ast.Name(term.dummy.name), tuple(self.at(SUM, limit) for limit in term.limits)
        if term.operator == "series":
            index = ast.Comparison((name, limits[0]), ("=",))
            return SERIES, ast.Aggregate("sum", (index,), limits[1], self.at(SERIES, term.body))
        if term.operator == "limit":
            return COMPARISON, ast.Calculus("limit", name, limits, self.at(PRODUCT, term.body))
        if term.operator != "derivative":
            level = SERIES if term.operator == "integral" else POWER
            return level, ast.Calculus(
                term.operator.replace("setting", "bracket"), name, limits, self.at(SUM, term.body)
            )
        body = self.at(IF, term.body)
        is_closed = isinstance(body, ast.Call) or (isinstance(body, ast.Calculus) and body.operator == "derivative")
        derivative = ast.Calculus("derivative", name, (), body if is_closed else ast.bracketed(body))
        return (SERIES, derivative) if limits == (name,) else (POWER, ast.Calculus("bracket", name, limits, derivative))

    def _indexed(self, term: Indexed) -> tuple[int, ast.Expr]:
        """`sum_{i=1}^{n} …` or `prod`; under any other function, a list such as `X[1..n] = 6`."""
        if term.operator not in ("+", "*", "argmax") and (listed := _as_a_list(term)):
            if term.operator in ("each", "list"):
                return self.worded(listed)
            return ATOM, call_node(FUNCTIONS[term.operator].written, (self.at(IF, listed),))
        if term.operator in ("max", "min") and not isinstance(whole := _written_out(term), Indexed):
            return self.worded(whole)
        operator = {"*": "prod", "and": "⋂", "or": "⋃", "+": "sum", "count": "sum"}.get(term.operator, term.operator)
        first = ast.Comparison((ast.Name(term.dummy.name), self.at(SUM, term.low)), ("=",))
        body = self.at(SUM if operator == "argmax" else SERIES, term.body)
        return COMPARISON if operator == "argmax" else SERIES, ast.Aggregate(
            operator, (first,), self.at(SUM, term.high), body
        )

    def _range(self, indices: IndexRange) -> ast.Expr:
        name, low = ast.Name(indices.dummy.name), self.at(SUM, indices.low)
        if is_op(indices.high, "oo"):
            return ast.Comparison((name, low), (">=",))
        return ast.Comparison((name, ast.IntegerRange(low, self.at(SUM, indices.high))), ("in",))

    def _index(self, symbol: ValueSymbol, body: Term) -> ast.Expr:
        if symbol.among:
            return ast.Comparison((_symbol(symbol), self._set(tuple(map(Const, symbol.among)))), ("in",))
        if (symbol.alias and symbol.alias.names_its_variable) or _meets_another_variable(symbol, body):
            return ast.Comparison((_symbol(symbol), name_node(symbol.variable)), ("in",))
        return _symbol(symbol)

    def _set(self, members: Terms) -> ast.Expr:
        if not members:
            return ast.IntegerRange(ast.Number("1"), ast.Number("0"))
        values = [member.value if isinstance(member, Const) else None for member in members]
        first = values[0] if len(values) >= _SHORTEST_RUN else None
        if type(first) is int and values == list(range(first, first + len(values))):
            return ast.IntegerRange(self.at(SUM, members[0]), self.at(SUM, members[-1]))
        return ast.Group("{", tuple(self.at(IF, member) for member in members))

    def _constant(self, constant: Const) -> tuple[int, ast.Expr]:
        value, written = constant.value, constant.written
        if isinstance(value, str):
            return ATOM, ast.Name(value, True) if written.startswith('"') else name_node(value)
        if isinstance(value, bool):
            return ATOM, ast.Name(label(value))
        if value is UNDEFINED:
            return ATOM, ast.Name("undefined")
        if self.spells_powers_of_ten() and (parts := re.fullmatch(r"([\d.]+)e([-+]?\d{1,9})", written)):
            size = Op("^", (Const(10), Const(int(parts[2]))))
            return self.worded(size if parts[1] == "1" else Op("*", (Const(Fraction(parts[1]), parts[1]), size)))
        if re.fullmatch(r"[\d.][\d.e%+-]*", written):
            return ATOM, ast.Number(written)
        if not isinstance(value, int | Fraction):
            formula = _formula_node(label(value))
            return ATOM if isinstance(formula, ast.Call | ast.Name) else SUM, formula
        if value < 0:
            return SIGN, ast.Prefix("-", self.at(SIGN, Const(-value)))
        if value.denominator == 1:
            return ATOM, ast.Number(digits(int(value)))
        return self.worded(Op("/", (Const(value.numerator), Const(value.denominator))))

    def _logic(self, term: Op) -> tuple[int, ast.Expr] | None:
        at, operands = self.at, term.operands
        match term:
            case Op("=", (RandomVar(name), ValueSymbol(of, 0, written))) if name == of and written in ("", name):
                return ATOM, name_node(name)
            case Op("=", (Op("count_distinct", members), Const(count, ""))) if count == len(members) and not any(
                is_op(each, "…") for each in members
            ):
                return ATOM, call_node("all_different", self.listed(members))
            case Op(link, (a, b)) if link in LINKS:
                # Unbracketed, the `A / 2 < X` of an event A could hold a bar.
                left = at(POWER, a) if is_random(b) and _starts_with_a_dividend(a) else self._side(a)
                return COMPARISON, ast.Comparison((left, self._side(b, link in ("=", "!="))), (link,))
            case Op("in", (value, *members)):
                return COMPARISON, ast.Comparison((self._side(value), self._set(tuple(members))), ("in",))
            case Op("values"):
                return ATOM, ast.Group("(", tuple(at(IF, each) for each in operands))
            case Op("not", (operand,)):
                return NOT, ast.Prefix("not", at(POWER, operand))
            case Op("and" | "or") if len(runs(operands)) < len(operands):
                return self._as_a_call(term)
            case Op("and"):
                return AND, run_node(ast.Conjunction, tuple(at(NOT, each) for each in operands), "and")
            case Op("or"):
                return OR, run_node(ast.Disjunction, tuple(at(NOT, each) for each in operands), "or")
            case Op("if", (condition, then, otherwise)):
                return IF, ast.Conditional(at(OR, condition), at(OR, then), at(IF, otherwise))
        return None

    def _side(self, term: Term, is_right: bool = False) -> ast.Expr:
        """One side of a comparison. Unbracketed, `A / X = 3` could hold a bar, and `S = 0 mod 3` be a congruence."""
        worded = self.at(POWER if _has_a_random_divisor(term) else SUM, term)
        return ast.bracketed(worded) if is_right and ast.has_bare_mod(worded) else worded

    def _arithmetic(self, term: Op) -> tuple[int, ast.Expr]:
        at, operands = self.at, term.operands
        match term:
            case Op("+") if len(runs(operands)) < len(operands):
                return self._as_a_call(term)
            case Op("+", (first, *rest)):
                signed = [("-", r.operands[0]) if is_op(r, "neg") else ("+", r) for r in rest]
                parts = (at(SUM, first), *(at(SERIES, part) for _, part in signed))
                parts = tuple(ast.bracketed(part) if ast.has_bare_mod(part) else part for part in parts)
                return SUM, with_dots(ast.Sum(parts, tuple(sign for sign, _ in signed)))
            case Op("neg", (operand,)):
                return SIGN, ast.Prefix("-", at(POWER, operand))
            case Op("*"):
                return PRODUCT, with_dots(self._product(operands))
            case Op("/", (top, bottom)) if self.stacked:
                return POWER, ast.fraction(at(IF, top), at(IF, bottom))
            case Op("/" | "mod" as operator, (top, bottom)):
                return PRODUCT, ast.Product((at(PRODUCT, top), at(POWER, bottom)), (operator,))
            case Op("^", (base, exponent)):
                return POWER, ast.power(at(ATOM, base), at(IF, exponent))
            case Op("!", (operand,)):
                inner = at(ATOM, operand)  # `3!!` may be a double factorial
                return ATOM, ast.Suffix("!", ast.bracketed(inner) if isinstance(inner, ast.Suffix) else inner)
        return self._as_a_call(term)

    def _as_a_call(self, term: Op) -> tuple[int, ast.Expr]:
        return ATOM, call_node(FUNCTIONS[term.operator].written, self.listed(term.operands))

    def _product(self, factors: Terms) -> ast.Product:
        parts = tuple(self.at(SIGN if place == 0 else POWER, factor) for place, factor in enumerate(factors))
        return ast.Product(parts, tuple(map(self._times, factors, parts, factors[1:])))

    def _times(self, left: Term, worded: ast.Expr, right: Term) -> str:
        """The sign between two factors, of which the left is `worded`."""
        return " " if isinstance(right, Prob) and not isinstance(worded, ast.Name) else "*"


def _as_values_listed(event: Term) -> Term:
    """Among events, `all(x[1..n])` is written `x[1..n]`."""
    is_all = isinstance(event, Indexed) and event.operator == "and" and _is_at_each_value(event.body)
    return replace(event, operator="list") if isinstance(event, Indexed) and is_all and _as_a_list(event) else event


def _is_at_each_value(event: Term) -> bool:
    return is_op(event, "=") and isinstance(event.operands[1], MemberValue)


def _written_out(term: Term) -> Term:
    """The term with each short range of known ends as its members."""
    match term:
        case Indexed(operator, dummy, Const(int(low)), Const(int(high)), body) if 0 <= high - low < _LONGEST_LIST:
            parts = (_written_out(with_dummies(body, {dummy: Const(at)})) for at in range(low, high + 1))
            return joined(operator, parts, term)
        case Member(family, Const(int(index))):
            return RandomVar(member(family, (index,)))
    return with_children(term, _written_out)


def _as_a_list(term: Indexed) -> Term | None:
    from symprob.model.index_forms import as_a_list

    return as_a_list(term)


def _has_a_random_divisor(term: Term) -> bool:
    if is_op(term, "/") and is_random(term.operands[1]):
        return True
    return is_op(term, "+", "neg", "*", "/") and any(map(_has_a_random_divisor, term.operands))


def _starts_with_a_dividend(term: Term) -> bool:
    """Whether its text starts with a variable or an event, and then a slash."""
    if not is_op(term, "+", "/") or not term.operands:
        return False
    first = term.operands[0]
    may_be_an_event = isinstance(first, RandomVar) or is_op(first, *LOGIC)
    return (term.operator == "/" and may_be_an_event) or _starts_with_a_dividend(first)


def _meets_another_variable(symbol: ValueSymbol, body: Term) -> bool:
    """Whether the index is compared with something random besides its own variable, so its range must be said."""
    sides = (part.operands for part in walk(body) if isinstance(part, Op) and part.operator in (*LINKS, "in"))
    others = (side for pair in sides if symbol in pair for side in pair)
    return any(is_random(side) and side != RandomVar(symbol.variable) for side in others)


def _symbol(symbol: ValueSymbol) -> ast.Expr:
    text = symbol.written or symbol.variable
    worded: ast.Expr = ast.Name(text) if text.lower() in KEYWORDS else name_node(text)  # quotes would pick a value
    for _ in range(symbol.alias.primes if symbol.alias else symbol.copy):
        worded = ast.Suffix("'", worded)
    return worded
