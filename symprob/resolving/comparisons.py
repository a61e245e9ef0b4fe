"""Comparisons, in which a name may be a value of the variable on the other side."""

import re

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.operations import fold
from symprob.model.terms import ONE, ZERO, Const, Op, RandomVar, Term, ValueSymbol, all_of, is_random, op
from symprob.model.variables import Kind
from symprob.resolving import chains, newcomers
from symprob.resolving.lists import numbers_in, plain_name
from symprob.resolving.lookup import (
    each_value,
    exactly,
    is_constant,
    is_known,
    is_truth_value,
    not_a_value,
    run_together,
    value_of,
    value_symbol,
    variable_named,
    without_primes,
)
from symprob.resolving.messages import message_event
from symprob.resolving.scope import Place, Scope, Want
from symprob.syntax import tree

_EQUALITIES = ("=", "!=")


def comparison(scope: Scope, expr: tree.Comparison) -> Term:
    if scope.place is not Place.OUTSIDE and any(isinstance(operand, tree.Product) for operand in expr.operands):
        chains.refuse_slash_as_bar(scope, expr)
        if halves := chains.split_at_dot(expr):
            return all_of(map(scope.event, halves))
    pairs = zip(expr.operands, expr.operators, expr.operands[1:], strict=False)
    with scope.at(scope.place):
        return all_of([_link(scope, left, link, right) for left, link, right in pairs])


def _link(scope: Scope, left: tree.Expr, link: str, right: tree.Expr) -> Term:
    span = left.span.to(right.span)
    if link in ("≈", "∝"):
        raise NotationError(f"`{link}` is not exact, so it belongs only in a `check`", span, "write `=`, or two bounds")
    if scope.model.texts and scope.place is not Place.OUTSIDE and (name := plain_name(scope, left)):
        column = variable_named(scope, name)
        if column in scope.model.texts:
            return message_event(scope, column, link, right)
    if link in ("in", "not in"):
        membership = _membership(scope, left, right)
        return membership if link == "in" else op("not", membership)
    if link in _EQUALITIES and (terms := _member_and_label(scope, left, right)):
        return op(link, *terms)
    if link in _EQUALITIES and scope.place is not Place.OUTSIDE:
        _refuse_congruence(left, link, right)
        _settle_events(scope, left, right)
    if scope.place is not Place.OUTSIDE and _is_subject(scope, right) and not _is_subject(scope, left):
        subject = _subject(scope, right)
        terms = other_side(scope, subject, left), subject
        if link in _EQUALITIES and isinstance(terms[0], ValueSymbol):
            terms = subject, terms[0]
    else:
        subject = _subject(scope, left)
        terms = subject, other_side(scope, subject, right)
    for term in terms if link not in _EQUALITIES else ():
        if scope.kind(term) is Kind.LABEL:
            raise ModelError("values that are not numbers have no order", span, "list them, as in `X in {a, b}`")
        scope.rely_on_numbers(term, left)
    return op(link, *terms)


def _refuse_congruence(left: tree.Expr, link: str, right: tree.Expr) -> None:
    """Books write `S = 0 mod 3` for "S leaves the remainder 0", which is not `S = (0 mod 3)`."""
    if not tree.has_bare_mod(right) or tree.has_bare_mod(left):
        return
    ours, theirs = left.span.text, right.span.text
    value, _, modulus = (part.strip() for part in re.split(r"(\\b?mod|(?i:\bmod\b))", theirs, maxsplit=1))
    readings = [f"({ours} - ({value})) mod {modulus} {link} 0", f"{ours} {link} ({theirs})"]
    raise NotationError(
        "this `mod` may apply to both sides, or only to its own", left.span.to(right.span), "", readings
    )


def _settle_events(scope: Scope, left: tree.Expr, right: tree.Expr) -> None:
    """What is compared with `true` or `false` is an event, unless it has other values."""
    for side, other in ((left, right), (right, left)):
        if is_truth_value(scope, other) and (name := plain_name(scope, side)) and name.text not in scope.bound:
            if variable := variable_named(scope, name):
                newcomers.settle_as_event(scope, variable, name)
            elif not is_known(scope, name):
                scope.resolve(name, Want.EVENT)


def _member_and_label(scope: Scope, left: tree.Expr, right: tree.Expr) -> tuple[Term, Term] | None:
    """`W[t-1] = sun`, which a long loop meets in each turn, where neither side can be anything else."""
    if scope.place is not Place.INSIDE or not (isinstance(left, tree.Call) and isinstance(right, tree.Name)):
        return None
    if right.text in scope.bound or "_" in right.text or left.name.text[1:] in ("P", "E", "C"):
        return None
    name = plain_name(scope, left)
    variable = scope.model.variables.get(name.text) if name and name.text not in scope.bound else None
    if variable is None or variable.kind is not Kind.LABEL or right.text not in variable.positions:
        return None
    value = value_of(scope, variable.name, right)
    return (RandomVar(variable.name), value) if value else None


def _is_subject(scope: Scope, expr: tree.Expr) -> bool:
    name = plain_name(scope, expr)
    if name is None or newcomers.is_a_symbol(scope, name.text) or is_constant(scope, name):
        return False
    is_new = scope.may_create and name.text[:1].isupper() and not is_known(scope, name)
    return variable_named(scope, name) is not None or (is_new and not newcomers.factors_of(scope, name.text))


def _subject(scope: Scope, expr: tree.Expr) -> Term:
    name = plain_name(scope, expr)
    bound = scope.bound.get(name.text) if name else None
    is_own_name = isinstance(bound, ValueSymbol) and name and name.text == bound.variable
    if name and is_own_name and name.text in scope.model.variables and scope.place is Place.INSIDE:
        return RandomVar(name.text)
    is_also_a_value = name and not bound and scope.place is Place.INSIDE and scope.names.values_in_any_case(name.text)
    if name and is_also_a_value and (variable := variable_named(scope, name)):  # in `y = y`, the left is the variable
        return scope.resolve(tree.Name(variable, True, span=name.span), Want.ANY)
    return scope.resolve(expr, Want.ANY if name else Want.NUMBER)


def other_side(scope: Scope, subject: Term, expr: tree.Expr) -> Term:
    variable = (
        subject.name if isinstance(subject, RandomVar) else subject.variable if isinstance(subject, ValueSymbol) else ""
    )
    name = plain_name(scope, tree.lone(expr))
    if isinstance(expr, tree.Group) and expr.bracket == "{" and len(expr.items) > 1:
        raise NotationError("one value belongs here, not a set", expr.span, f"write `in {expr.span.text}`")
    if variable not in scope.model.variables:
        return _free_side(scope, subject, expr, name)
    if name and (name.quoted or name.text not in scope.bound):
        if value := value_of(scope, variable, name):
            return value
        if not exactly(scope, name):
            return _by_rule_two(scope, variable, name)
    if isinstance(expr, tree.Suffix) and (second := _second_name(scope, variable, expr)):
        return second
    kind = scope.kind(subject)
    if isinstance(signed := tree.lone(expr), tree.Prefix) and kind in (Kind.EVENT, Kind.LABEL):
        if value := _signed_value(scope, variable, signed):
            return value
    elif kind is Kind.LABEL and not name and not isinstance(signed, tree.Number | tree.Conditional):
        raise not_a_value(scope, variable, expr)
    term = scope.resolve(expr, Want.ANY if name else Want.NUMBER)
    if isinstance(term, ValueSymbol) and name:
        _refuse_foreign_index(scope, variable, term, name)
    known = fold(term, {}) if kind in (Kind.EVENT, Kind.LABEL, Kind.OPEN) else None
    if isinstance(known, Const) and (kind is Kind.OPEN or known.value not in scope.model.values(variable)):
        raise not_a_value(scope, variable, expr)
    return term


def _signed_value(scope: Scope, variable: str, expr: tree.Prefix) -> Const | None:
    """`A = +a` says that A is true, and `A = -a` or `A = ¬a` that it is false."""
    inner = expr.operand
    if isinstance(inner, tree.Number):
        return None
    if scope.model.variables[variable].kind is Kind.LABEL:
        hint = f"write `{variable} != {inner.span.text}`" if expr.operator != "+" else "leave out the sign"
        raise NamingError(f"`{expr.span.text}` is not a value of `{variable}`", expr.span, hint)
    is_free = isinstance(inner, tree.Name) and inner.text not in scope.bound and not exactly(scope, inner)
    if isinstance(inner, tree.Name) and is_free and variable_named(scope, inner) == variable:
        return Const(expr.operator == "+")
    if expr.operator == "-":
        raise not_a_value(scope, variable, expr)
    return None


def _refuse_foreign_index(scope: Scope, variable: str, index: ValueSymbol, name: tree.Name) -> None:
    """In `argmax_c P(W = c)`, the index belongs to a variable C if there is one."""
    for value in index.among:
        if isinstance(value, str) and value not in scope.model.values(variable):
            raise not_a_value(scope, variable, tree.Name(value, span=name.span))
    if index.among or index.variable == variable:
        return
    ours, theirs = scope.model.values(variable), scope.model.values(index.variable)
    if ours and theirs and set(ours).isdisjoint(theirs):
        message = f"`{name.text}` ranges over the values of `{index.variable}`, and `{variable}` has none of them"
        raise NamingError(
            message, name.span, f"give the index another name, or write `{name.text} in {variable}` under the sign"
        )


def _by_rule_two(scope: Scope, variable: str, name: tree.Name) -> Term:
    """A name after `=` that is neither a value of the variable nor exactly a known name."""
    if is_constant(scope, name) and scope.model.variables[variable].kind is Kind.NUMBER:
        return scope.number(name)
    if symbol := value_symbol(scope, name):
        return symbol
    other = None if name.quoted else variable_named(scope, name)
    if other == variable and not scope.roles.is_the_variable(name.text):
        return each_value(scope, variable, name.text)
    if other is not None:
        return RandomVar(other)
    if name.text.lower() in ("true", "false") and set(scope.model.values(variable)) <= {0, 1}:
        return ONE if name.text.lower() == "true" else ZERO
    kind = scope.model.variables[variable].kind
    if kind in (Kind.NUMBER, Kind.OPEN) and run_together(scope, name):
        return scope.number(name)
    if kind is Kind.OPEN and _is_subject(scope, name):
        return scope.number(name)
    raise not_a_value(scope, variable, name)


def _second_name(scope: Scope, variable: str, expr: tree.Suffix) -> ValueSymbol | None:
    """The `y'` of `P(Y = y')`."""
    inner, copy = without_primes(expr)
    if copy and isinstance(inner, tree.Name) and not exactly(scope, inner) and variable_named(scope, inner) == variable:
        return each_value(scope, variable, inner.text, copy)
    return None


def _free_side(scope: Scope, subject: Term, expr: tree.Expr, name: tree.Name | None) -> Term:
    if name and scope.kind(subject) is Kind.LABEL and name.text not in scope.bound:
        return labelled(scope, name)
    if name and scope.place is Place.INSIDE and not is_known(scope, name) and not run_together(scope, name):
        raise NamingError(f"`{name.text}` is not known", name.span, "declare it above, with `param`, `event` or `var`")
    return (name and value_symbol(scope, name)) or scope.number(expr)


def labelled(scope: Scope, expr: tree.Expr, want: Want = Want.ANY) -> Term:
    """An expression where a name may be a label by itself, as after `then`."""
    name = plain_name(scope, expr)
    if name and name.text not in scope.bound and not exactly(scope, name) and want is not Want.EVENT:
        if name.quoted or any(value == name.text for _, value in scope.names.values_in_any_case(name.text)):
            return Const(name.text, '"')
        if scope.place is Place.LET and not is_known(scope, name):
            raise NamingError(f"`{name.text}` is not known", name.span, f'for a new value, write `"{name.text}"`')
    return scope.resolve(expr, want)


def _membership(scope: Scope, left: tree.Expr, right: tree.Expr) -> Term:
    subject = _subject(scope, left)
    items = right.items if isinstance(right, tree.Group) and not right.given else (right,)
    is_a_set = isinstance(right, tree.Group) and right.bracket == "{"
    if not is_a_set and not (len(items) == 1 and isinstance(items[0], tree.IntegerRange)):
        hint = "write a set `{1, 3}`, a range `1..3`, or bounds `1 <= X < 3`"
        raise NotationError("expected a set or a range after `in`", right.span, hint)
    members: list[Term] = []
    for item in items:
        if not isinstance(item, tree.IntegerRange):
            members.append(other_side(scope, subject, item))
            continue
        first, last = (other_side(scope, subject, end) for end in (item.first, item.last))
        if len(items) == 1 and (is_random(first) or is_random(last)):
            for term, written in ((subject, left), (first, item.first), (last, item.last)):
                scope.as_number(term, written)
            is_whole = op("=", op("mod", subject, ONE), ZERO)
            return all_of([op("<=", first, subject), op("<=", subject, last), is_whole])
        members.extend(map(Const, numbers_in(scope, item)))
    return Op("in", (subject, *members))
