"""`+`, `-` and `or`: sums of numbers, and differences and unions of events."""

from collections.abc import Iterator
from itertools import pairwise

from symprob.errors import NotationError
from symprob.model.terms import Op, RandomVar, Term, all_of, any_of, op
from symprob.model.variables import Kind
from symprob.resolving import calls, counting
from symprob.resolving.comparisons import labelled
from symprob.resolving.lookup import bare_variable
from symprob.resolving.neighbours import refuse_hyphenated
from symprob.resolving.products import may_be_times, pieces
from symprob.resolving.scope import Place, Scope, Want
from symprob.syntax import tree


def is_arithmetic(scope: Scope, expr: tree.Expr) -> bool:
    """Whether the signs and products in it are arithmetic, as they all are unless every operand is an event."""
    if isinstance(expr, tree.Number | tree.Comparison):
        return False
    operands = list(_operands(scope, expr))
    if len(operands) == 1 and operands[0] is tree.lone(expr):
        return False
    numbers = [term for operand in operands if scope.kind(term := labelled(scope, operand)) is not Kind.EVENT]
    names = [term.name for term in numbers if isinstance(term, RandomVar)]
    has_plus = any(isinstance(node, tree.Sum) and "+" in node.operators for node in tree.walk(expr))
    if numbers and len(names) == len(numbers) and not has_plus:
        scope.model.rely_on_arithmetic(names, expr.span)
    return bool(numbers)


def _operands(scope: Scope, expr: tree.Expr) -> Iterator[tree.Expr]:
    """What stands between the signs, products, brackets and branches of an expression."""
    match expr:
        case tree.Sum(parts, operators) if "∖" not in operators:
            pass
        case tree.Product():
            joined = counting.with_counts_joined(scope, expr)
            parts = joined.operands if isinstance(joined, tree.Product) else (joined,)
            parts = tuple(part for part in parts if part != tree.Name("x") or not may_be_times(scope))
        case tree.Prefix("-" | "+", inner) | tree.Group(_, (inner,), ()):
            parts = (inner,)
        case tree.Conditional(_, then, otherwise):
            parts = then, otherwise
        case _:
            parts = tuple(pieces(scope, expr, Want.ANY))
            if len(parts) == 1:
                yield expr
                return
    for part in parts:
        yield from _operands(scope, part)


def added(scope: Scope, expr: tree.Sum, want: Want) -> Term:
    is_logic = want is not Want.NUMBER and scope.place is not Place.OUTSIDE
    if is_logic and scope.place is Place.INSIDE:
        refuse_hyphenated(scope, expr)
    if "∖" in expr.operators:
        return _but_not(scope, expr, [scope.event(operand) for operand in expr.operands])
    if is_logic and not any(isinstance(each, tree.Number) for each in expr.operands):
        terms = [scope.resolve(operand, want) for operand in expr.operands]
        if all(scope.kind(term) is Kind.EVENT and not _is_a_whole_variable(scope, term) for term in terms):
            return _but_not(scope, expr, terms)
    if scope.place is not Place.OUTSIDE and tree.has_bare_mod(last := expr.operands[-1]):
        assert isinstance(last, tree.Product)
        at = last.operators.index("mod")
        head, modulus = expr.span.to(last.operands[at].span).text, last.operands[at + 1].span.to(last.span).text
        readings = [f"({head}) mod {modulus}", expr.span.replacing(last.span, f"({last.span.text})")]
        raise NotationError("it is not clear how much this `mod` takes", expr.span, readings=readings)
    first, *rest = map(scope.number, expr.operands)
    signed = (op("neg", term) if sign == "-" else term for sign, term in zip(expr.operators, rest, strict=True))
    return Op("+", (first, *signed))


def _is_a_whole_variable(scope: Scope, term: Term) -> bool:
    """The D of `P(D + F)`, as opposed to an event."""
    return isinstance(term, Op) and bare_variable(term) is not None and calls.stands_for_each_value(scope, term)


def _but_not(scope: Scope, expr: tree.Sum, terms: list[Term]) -> Term:
    shown = [operand.span.text.removeprefix("+") for operand in expr.operands]
    if set(expr.operators) == {"+"}:
        counted = [f"count({', '.join(shown)})"] if scope.place is Place.LET else []
        readings = [" or ".join(shown), " and ".join(shown), *counted]
        raise NotationError("`+` between events has several readings", expr.span, readings=readings)
    if "+" in expr.operators or any("*" in each.operators for each in expr.operands if isinstance(each, tree.Product)):
        hint = "for events, write `or`, `and` and `not`; for a number, write `count(A)` for each event `A`"
        raise NotationError("this may be arithmetic, or logic", expr.span, hint)
    if any(isinstance(operand, tree.Product) and "·" in operand.operators for operand in expr.operands[1:]):
        raise NotationError(
            "it is not clear how much is taken away", expr.span, "write `A - (B and C)` or `(A - B) and C`"
        )
    if isinstance(negated := expr.operands[0], tree.Prefix) and shown[0].lower().startswith("not"):
        readings = [" - ".join([f"({shown[0]})", *shown[1:]]), f"not ({negated.operand.span.to(expr.span).text})"]
        raise NotationError("it is not clear how far this `not` reaches", expr.span, readings=readings)
    first, *rest = (calls.as_plain_event(scope, *each) for each in zip(terms, expr.operands, strict=True))
    return all_of([first, *(op("not", term) for term in rest)])


def disjunction(scope: Scope, expr: tree.Disjunction) -> Term:
    if "U" in expr.operators and scope.names.spelled("U"):
        shown = [operand.span.text for operand in expr.operands]
        readings = [" or ".join(shown), " and U and ".join(shown)]
        raise NotationError("`U` is a name here, and may also be a union", expr.span, readings=readings)
    for before, operand in pairwise(expr.operands):
        _refuse_value_after_or(scope, before, operand)
    for operand in expr.operands:
        for part in operand.operands if isinstance(operand, tree.Conjunction) else (operand,):
            if isinstance(part, tree.Sum) and "+" not in part.operators:
                raise _minus_beside_or(expr, part)
    return any_of(calls.plain_event(scope, operand) for operand in expr.operands)


def _minus_beside_or(union: tree.Disjunction, difference: tree.Sum) -> NotationError:
    whole, part = union.span, difference.span
    before, after = whole.text[: part.start - whole.start], whole.text[part.end - whole.start :]
    kept, taken = difference.operands[0].span.to(difference.operands[-2].span).text, difference.operands[-1].span.text
    loosely = (f"({before}{kept})" if before else kept) + " - " + (f"({taken}{after})" if after else taken)
    return NotationError("`-` beside `or` has two readings", whole, readings=[f"{before}({part.text}){after}", loosely])


def _refuse_value_after_or(scope: Scope, before: tree.Expr, value: tree.Expr) -> None:
    """`W = sun or rain` means the same either way, but `W != sun or rain` does not."""
    negated = isinstance(before, tree.Prefix) and before.operator == "not"
    comparison = before.operand if isinstance(before, tree.Prefix) and negated else before
    if not isinstance(comparison, tree.Comparison):
        return
    negated |= comparison.operators == ("!=",)
    is_a_label = isinstance(value, tree.Name) and not scope.names.spelled(value.text)
    if isinstance(value, tree.Number) or (negated and is_a_label and scope.names.values_in_any_case(value.span.text)):
        subject, first, second = comparison.operands[0].span.text, comparison.operands[-1].span.text, value.span.text
        listed = [f"{subject} {'not ' * negated}in {{{first}, {second}}}"] * (comparison.operators[0] in ("=", "!="))
        readings = [*listed, f"{before.span.text} or {subject} = {second}"]
        raise NotationError("`or` joins events, not values", before.span.to(value.span), readings=readings)
