"""Comparisons, in which a name may be a value of the variable on the other side.

The side that names a variable is the subject, and is resolved first. Also here is
`Message = "win a prize"`, which compares a column of free text.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from symprob.errors import Edit, ModelError, NamingError, NotationError
from symprob.model.cards import NAMED_RANKS
from symprob.model.claims import Fact
from symprob.model.distributions import Draw, Tabulated, Values, WeightRow
from symprob.model.functions import fold
from symprob.model.names import case_folded
from symprob.model.support import Finite
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Member,
    Op,
    PickedMember,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    all_of,
    any_of,
    is_op,
    is_random,
    mentioned,
    op,
)
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK, UNSEEN, Kind, Origin, Variable, label
from symprob.resolve import faces, new_names
from symprob.resolve.bernoullis import refuse_bernoulli_in_a_definition
from symprob.resolve.constants import CONSTANTS
from symprob.resolve.continuity import being_whole, is_continuous, is_endless, is_whole
from symprob.resolve.joining_signs import refuse_joining_signs, split_at_dot
from symprob.resolve.lists import is_a_random_member, is_member, member_name, numbers_in, plain_name
from symprob.resolve.lookup import (
    TRUTH,
    each_value,
    exactly,
    index_or_variable,
    index_over,
    is_constant,
    is_index_and_variable,
    is_known,
    is_truth_value,
    not_a_value,
    require_chosen,
    run_together,
    value_of,
    value_symbol,
    variable_named,
    without_primes,
)
from symprob.resolve.real_variables import has_no_list, may_meet_a_number
from symprob.resolve.sample_notation import A_BAR
from symprob.resolve.scope import Place, Scope, Want
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_EQUALITIES = ("=", "!=")


def comparison(scope: Scope, expr: ast.Comparison) -> Term:
    """The event or claim that every link of the chain holds."""
    if scope.place is not Place.OUTSIDE:
        if halves := split_at_dot(scope, expr):
            return all_of(map(scope.event, halves))
        refuse_joining_signs(scope, expr)
        _refuse_run_of_differences(expr)
        if (by_members := _between_tuples(scope, expr)) is not None:
            return by_members
    sides = [_as_a_name(scope, side) for side in expr.operands]
    pairs = zip(sides, expr.operators, sides[1:], strict=False)
    with scope.at(scope.place):
        links = [_link(scope, left, link, right) for left, link, right in pairs]
    if scope.place is Place.OUTSIDE and expr.operators == ("=",) and not scope.is_a_claim:
        for name, definition in (sides, sides[::-1]):
            if isinstance(name, ast.Name) and name.text in scope.new_parameters:
                refuse_bernoulli_in_a_definition(scope, name, definition)
    return all_of(links)


def observation(scope: Scope, expr: ast.Expr) -> Term | None:
    """A short way to the commonest event: a variable, `=`, and a value of it that can be nothing else. Or None."""
    if not isinstance(expr, ast.Comparison) or expr.operators != ("=",) or scope.place is not Place.INSIDE:
        return None
    left, right = expr.operands
    if not (isinstance(left, ast.Name) and isinstance(right, ast.Name)) or scope.bound or scope.model.texts:
        return None
    if left.text not in scope.model.variables or left.text in CONSTANTS or scope.names.is_like_a_name(right.text):
        return None
    value = value_of(scope, left.text, right) if right.quoted or "_" not in right.text else None
    return value and Op("=", (RandomVar(left.text), value))


def _refuse_run_of_differences(expr: ast.Comparison) -> None:
    """`X != Y != Z` may or may not say that X differs from Z."""
    for at, links in enumerate(pairwise(expr.operators)):
        if links == ("!=", "!=") and ast.names_under(expr.operands[at]) and ast.names_under(expr.operands[at + 2]):
            first, middle, last = map(to_text, expr.operands[at : at + 3])
            readings = [f"all_different({first}, {middle}, {last})", f"{first} != {middle} and {middle} != {last}"]
            raise NotationError("these may all differ, or only each from the next", expr.span, readings=readings)


def refuse_label_after_a_comparison(scope: Scope, events: ast.Exprs, is_a_union: bool = False) -> None:
    """The `rain` of `W != sun, rain` or `A and W = sun or rain` may be one more value there, or an event by itself.

    In a plain `W = sun or rain`, the two readings agree.
    """
    for one, other in pairwise(events):
        written, value = ast.joined_by_and(one)[-1], ast.joined_by_and(other)[0]
        before = written.operand if isinstance(written, ast.Prefix) and written.operator == "not" else written
        if not (isinstance(before, ast.Comparison) and before.operators in (("=",), ("in",), ("!=",), ("not in",))):
            continue
        (subject, first), is_left_out = before.operands, before.operators[0] in ("!=", "not in")
        if not _is_a_label_of(scope, subject, value):
            continue
        is_listed = before.operators == ("in",) or _is_a_label_of(scope, subject, first)
        if is_left_out or (is_listed and not (is_a_union and before is one and value is other)):
            name, both = subject.span.text, before.span.to(value.span)
            listed = f"{name} {'not in' if is_left_out else 'in'} {{{first.span.text.strip('{}')}, {value.span.text}}}"
            readings = [listed, both.replacing(value.span, f"{name} = {value.span.text}")]
            message = f"`{value.span.text}` may be one more value in this comparison, or an event by itself"
            raise NotationError(message, both, "", readings)


def _is_a_label_of(scope: Scope, subject: ast.Expr, value: ast.Expr) -> bool:
    if not isinstance(value, ast.Name) or value.text in scope.bound or scope.names.spelled(value.text):
        return False
    variable = variable_named(scope, subject) if isinstance(subject, ast.Name) else None
    return bool(variable and scope.model.variables[variable].kind is Kind.LABEL and value_of(scope, variable, value))


def _between_tuples(scope: Scope, expr: ast.Comparison) -> Term | None:
    """`(X, Y) = (1, 2)` and `(X, Y) in {(1, 2), (2, 1)}`, which compare one member at a time."""
    left, right, link = expr.operands[0], expr.operands[-1], expr.operators[0]
    if len(expr.operands) > 2 or not (subjects := _tuple_items(left)):
        return None
    is_a_set = link in ("in", "not in") and isinstance(right, ast.Group)
    rows = list(map(_tuple_items, right.items if isinstance(right, ast.Group) and is_a_set else (right,)))
    if not (is_a_set or link in _EQUALITIES) or {len(row) for row in rows} != {len(subjects)}:
        return None
    may_be_a_rectangle = is_a_set and isinstance(right, ast.Group) and right.bracket != "{"
    # Between events, a comma may mean "and".
    if may_be_a_rectangle or all(_may_be_an_event(scope, item) for row in (subjects, *rows) for item in row):
        cases = [" and ".join(f"{_shown(a)} = {_shown(b)}" for a, b in zip(subjects, row, strict=True)) for row in rows]
        either = " or ".join(f"({case})" for case in cases) if len(cases) > 1 else cases[0]
        reading = either if link in ("=", "in") else f"not ({either})"
        raise NotationError("lists are compared one member at a time", expr.span, readings=[reading])
    pairs = (zip(subjects, row, strict=True) for row in rows)
    found = any_of(all_of(scope.event(ast.Comparison(it, ("=",), span=expr.span)) for it in row) for row in pairs)
    return found if link in ("=", "in") else op("not", found)


def _may_be_an_event(scope: Scope, expr: ast.Expr) -> bool:
    """False for a number, `true`, `false`, and a variable that is no event."""
    if not isinstance(expr, ast.Name):
        return bool(ast.names_under(expr))
    variable = scope.model.variables.get(variable_named(scope, expr) or "")
    return expr.text.lower() not in TRUTH and (variable is None or variable.kind in (Kind.EVENT, Kind.OPEN))


def _tuple_items(expr: ast.Expr) -> ast.Exprs:
    is_a_tuple = isinstance(expr, ast.Group) and expr.bracket != "{" and len(expr.items) > 1 and not expr.given
    return expr.items if isinstance(expr, ast.Group) and is_a_tuple else ()


def _shown(side: ast.Expr) -> str:
    is_logic = isinstance(side, ast.Comparison | ast.Conjunction | ast.Disjunction | ast.Conditional)
    return (
        f"({to_text(side)})" if is_logic or (isinstance(side, ast.Prefix) and side.operator == "not") else to_text(side)
    )


def _as_a_name(scope: Scope, side: ast.Expr) -> ast.Expr:
    """A member such as `W[t - 1]` as the name that it picks, which the rules below then need not work out again."""
    return member_name(scope, side) if isinstance(side, ast.Call) and is_member(scope, side) else side


def _link(scope: Scope, left: ast.Expr, link: str, right: ast.Expr) -> Term:
    span = left.span.to(right.span)
    if link in ("≈", "∝"):
        raise NotationError(f"`{link}` is not exact, so it belongs only in a `check`", span, "write `=`, or two bounds")
    if scope.model.texts and scope.place is not Place.OUTSIDE and (name := plain_name(scope, left)):
        column = variable_named(scope, name)
        if column in scope.model.texts:
            return _message_event(scope, column, link, right)
    if link in ("in", "not in"):
        membership = _membership(scope, left, right)
        return membership if link == "in" else op("not", membership)
    if link in _EQUALITIES and scope.place is not Place.OUTSIDE:
        _refuse_congruence(left, link, right)
        _settle_events(scope, left, right)
    if scope.over and (event := _with_hidden_variable(scope, left, link, right)):
        return event
    is_turned = scope.place is not Place.OUTSIDE and _is_subject(scope, right) and not _is_subject(scope, left)
    if link in _EQUALITIES and scope.place is not Place.OUTSIDE:
        is_turned = (is_turned and not _is_quoted_beside_if(right, left)) or _has_its_value_first(scope, left, right)
    if scope.place is not Place.OUTSIDE and (_may_name_a_rank(left, right) or _may_name_a_rank(right, left)):
        is_turned = isinstance(left, ast.Name)
    is_ordered = link not in _EQUALITIES
    if (is_turned and not _is_a_value_for(scope, right, left)) or _is_a_value_for(scope, left, right):
        subject = _subject(scope, right)
        terms = other_side(scope, _with_its_variable(scope, subject, right), left, is_ordered), subject
        if link in _EQUALITIES and isinstance(terms[0], ValueSymbol):
            terms = subject, terms[0]
    else:
        subject = _subject(scope, left)
        terms = subject, other_side(scope, _with_its_variable(scope, subject, left), right, is_ordered)
    return _linked(scope, terms, left, link, right)


def _may_name_a_rank(side: ast.Expr, other: ast.Expr) -> bool:
    """Whether it is like the `King` of `King = max(Rank)`, whose meaning depends on the other side."""
    return isinstance(side, ast.Name) and side.text.lower() in NAMED_RANKS and isinstance(ast.lone(other), ast.Call)


def _with_hidden_variable(scope: Scope, left: ast.Expr, link: str, right: ast.Expr) -> Term | None:
    """Under `sum_X`, the `X` of `X > 1` or `1 < X` is the variable, and `X = X` is the variable at the index."""
    for side, other in ((left, right), (right, left)):
        name = plain_name(scope, side)
        if name and is_index_and_variable(scope, name):
            if link == "=" and plain_name(scope, other) == name:
                return scope.event(name)
            subject = _subject(scope, side)
            if is_random(value := other_side(scope, subject, other)):
                raise index_or_variable(name)
            is_first = side is left or link in _EQUALITIES
            return _linked(scope, (subject, value) if is_first else (value, subject), left, link, right)
    return None


def _linked(scope: Scope, terms: tuple[Term, Term], left: ast.Expr, link: str, right: ast.Expr) -> Term:
    _refuse_a_fraction_for_a_whole_letter(scope, terms, (left, right))
    for term in terms if link not in _EQUALITIES else ():
        if scope.kind(term) is Kind.LABEL:
            raise ModelError(
                "values that are not numbers have no order", left.span.to(right.span), "list them, as in `X in {a, b}`"
            )
        scope.rely_on_numbers(term, left)
    if link in _EQUALITIES:
        refuse_lookalikes(scope, terms, left, right)
    elif any(map(is_random, terms)):
        faces.refuse_high_ace(scope, *((right, terms[1]) if link.startswith("<") else (left, terms[0])))
    return op(link, *terms)


def _refuse_a_fraction_for_a_whole_letter(scope: Scope, terms: tuple[Term, Term], sides: ast.Exprs) -> None:
    """The new t of `P(N = t)` stands for each whole number, which would leave out values of `N / 2`."""
    for side, other in zip(sides, reversed(terms), strict=True):
        if isinstance(side, ast.Name) and side.text in scope.roles.taken_whole and not is_whole(scope.model, other):
            message = f"`{side.text}` is new, and what it is compared with may not be a whole number"
            hint = f"for any number, declare `param {side.text}`; for whole numbers only, write `k` in its place"
            raise NamingError(message, side.span, hint, hinted=[Edit.above(side.span, f"param {side.text}")])


def _is_quoted_beside_if(side: ast.Expr, other: ast.Expr) -> bool:
    return isinstance(side, ast.Name) and side.quoted and isinstance(ast.lone(other), ast.Conditional)


def _has_its_value_first(scope: Scope, left: ast.Expr, right: ast.Expr) -> bool:
    """Whether the left side is a value of the right one, as in `"Alice" = First`, though it may name a variable too."""
    first, second = plain_name(scope, left), plain_name(scope, right)
    if not (first and second):
        return _is_quoted_beside_if(left, right)

    def is_a_value(name: ast.Name, owner: ast.Name) -> bool:
        is_free = (name.quoted or name.text not in scope.bound) and _is_subject(scope, owner)
        variable = variable_named(scope, owner) if is_free else None
        return bool(variable and value_of(scope, variable, name))

    if not _is_subject(scope, second):
        return False
    left_is_exact = not first.quoted and bool(exactly(scope, first))
    right_is_exact = not second.quoted and bool(exactly(scope, second))
    are_alike = not (left_is_exact or right_is_exact) and case_folded(first.text) != case_folded(second.text)
    if are_alike and is_a_value(first, second) and is_a_value(second, first):
        pairs = ((variable_named(scope, first), second), (variable_named(scope, second), first))
        readings = [f'{text_of(RandomVar(variable or ""))} = "{value.text}"' for variable, value in pairs]
        hint = "give a variable that needs quotes another name with `let`"
        raise NamingError("either side may be a value of the other", left.span.to(right.span), hint, readings)
    if not _is_subject(scope, first) or ((left_is_exact or not right_is_exact) and is_a_value(second, first)):
        return False
    return is_a_value(first, second)


def refuse_lookalikes(scope: Scope, terms: tuple[Term, Term], left: ast.Expr, right: ast.Expr) -> None:
    """Refuses sides whose values are never equal but may be meant to be: an event and labels, or `H` and `h`."""
    kinds = list(map(scope.kind, terms))
    if Kind.LABEL not in kinds or not all(map(is_random, terms)):
        return
    ours, theirs = (_labelled_values(scope, term) for term in terms)
    span = left.span.to(right.span)
    if Kind.EVENT in kinds:
        values = ours | theirs
        if values.isdisjoint((0, 1)) or any(isinstance(value, str) and value.lower() in TRUTH for value in values):
            hint = "compare the labels with one value first, as in `(Answer = yes) = Truth`"
            raise ModelError("one side is an event and the other has labels, which an event never equals", span, hint)
    unmatched = {case_folded(value): value for value in ours - theirs if isinstance(value, str)}
    for value in sorted(value for value in theirs - ours if isinstance(value, str) and case_folded(value) in unmatched):
        message = f"the values `{unmatched[case_folded(value)]}` and `{value}` may be the same, or differ"
        raise ModelError(message, span, "spell them alike on both sides, or give them different names")
    faces.refuse_other_spellings(scope, terms[0], theirs, span)
    faces.refuse_other_spellings(scope, terms[1], ours, span)


def _branches(term: Term) -> Iterator[Term]:
    """What the term chooses between, if it is an `if`; otherwise the term itself."""
    if is_op(term, "if"):
        for each in term.operands[1:]:
            yield from _branches(each)
    else:
        yield term


def _labelled_values(scope: Scope, term: Term) -> set[Value]:
    """The values of a constant, a variable of labels or an `if` between them. Empty for anything else."""
    values: set[Value] = set()
    for each in _branches(term):
        if isinstance(each, Const):
            values.add(each.value)
        elif isinstance(each, RandomVar) and scope.kind(each) is Kind.LABEL:
            values.update(scope.model.values(each.name))
    return values


def _is_a_label_index(scope: Scope, expr: ast.Expr) -> bool:
    index = index_over(scope, expr)
    return index is not None and scope.kind(index.at) is Kind.LABEL


def _is_a_value_for(scope: Scope, expr: ast.Expr, index: ast.Expr) -> bool:
    """Whether it is the `sun` of `sun = w`."""
    if not _is_a_label_index(scope, index):
        return False
    name, over = plain_name(scope, expr), index_over(scope, index)
    if not (name and over) or (not name.quoted and (name.text in scope.bound or exactly(scope, name))):
        return False
    return value_of(scope, over.symbol.variable, name) is not None


def _with_its_variable(scope: Scope, subject: Term, expr: ast.Expr) -> Term:
    """The symbol for an index that is at one label, so that the other side is looked for among its fellows."""
    index = index_over(scope, expr)
    return index.symbol if index and isinstance(subject, Const) and isinstance(subject.value, str) else subject


def _refuse_congruence(left: ast.Expr, link: str, right: ast.Expr) -> None:
    """Books write `S = 0 mod 3` for "S leaves the remainder 0", which is not `S = (0 mod 3)`."""
    if not ast.has_bare_mod(right) or ast.has_bare_mod(left):
        return
    ours, theirs = left.span.text, right.span.text
    value, _, modulus = (part.strip() for part in re.split(r"(\\b?mod|(?i:\bmod\b))", theirs, maxsplit=1))
    readings = [f"({ours} - ({value})) mod {modulus} {link} 0", f"{ours} {link} ({theirs})"]
    raise NotationError(
        "this `mod` may apply to both sides, or only to its own", left.span.to(right.span), "", readings
    )


def _settle_events(scope: Scope, left: ast.Expr, right: ast.Expr) -> None:
    """What is compared with `true` or `false` is an event, unless it has other values."""
    for side, other in ((left, right), (right, left)):
        if is_truth_value(scope, other) and (name := plain_name(scope, side)) and name.text not in scope.bound:
            if variable := variable_named(scope, name):
                new_names.settle_as_event(scope, variable, name)
            elif not is_known(scope, name):
                scope.resolve(name, Want.EVENT)


def _is_subject(scope: Scope, expr: ast.Expr) -> bool:
    if isinstance(expr, ast.Call) and is_a_random_member(scope, expr):
        return True
    name = plain_name(scope, expr)
    if name is None or new_names.is_a_symbol(scope, name.text) or is_constant(scope, name):
        return False
    is_new = scope.may_create and name.text[:1].isupper() and not is_known(scope, name)
    return variable_named(scope, name) is not None or (is_new and not new_names.factors_of(scope, name.text))


def _subject(scope: Scope, expr: ast.Expr) -> Term:
    name = plain_name(scope, expr)
    bound = scope.bound.meaning(name.text) if name else None
    if name and is_index_and_variable(scope, name) and (variable := exactly(scope, name)):
        return RandomVar(variable)
    is_also_a_value = name and not bound and scope.place is Place.INSIDE and scope.names.values_in_any_case(name.text)
    if name and is_also_a_value and (variable := variable_named(scope, name)):  # in `y = y`, the left is the variable
        return scope.resolve(ast.Name(variable, True, span=name.span), Want.ANY)
    return scope.resolve(expr, Want.ANY if name else Want.NUMBER)


def other_side(scope: Scope, subject: Term, expr: ast.Expr, is_ordered: bool = False) -> Term:
    """What `expr` stands for when it is compared with `subject`: first of all, one of the subject's values."""
    variable = (
        subject.name if isinstance(subject, RandomVar) else subject.variable if isinstance(subject, ValueSymbol) else ""
    )
    if isinstance(subject, Member) and subject.family in scope.model.chains:
        variable = subject.family
    name = plain_name(scope, ast.lone(expr))
    if isinstance(expr, ast.Group) and expr.bracket == "{" and len(expr.items) > 1:
        raise NotationError("one value belongs here, not a set", expr.span, f"write `in {expr.span.text}`")
    if variable not in scope.model.variables:
        return _free_side(scope, subject, expr, name)
    if _is_a_label_index(scope, expr) and (index := index_over(scope, expr)):
        _refuse_foreign_index(scope, variable, index.symbol, ast.Name(index.symbol.written, span=expr.span))
        return scope.resolve(expr, Want.ANY)
    if name and (name.quoted or name.text not in scope.bound):
        if value := value_of(scope, variable, name):
            return value
        if not exactly(scope, name):
            return _by_rule_two(scope, variable, name)
    values = scope.model.variables[variable].support.positions
    if isinstance(expr, ast.Number) and re.fullmatch(r"0\d+", expr.text) and expr.text in values:
        return Const(expr.text, '"')  # the `"00"` of a roulette wheel
    if isinstance(expr, ast.Suffix) and (second := _second_name(scope, variable, expr)):
        return second
    kind = scope.kind(subject)
    if isinstance(signed := ast.lone(expr), ast.Prefix) and kind in (Kind.EVENT, Kind.LABEL):
        if value := _signed_value(scope, variable, signed):
            return value
    elif kind is Kind.LABEL and not name and not _may_be_a_label(scope, signed):
        raise not_a_value(scope, variable, expr)
    term = scope.resolve(expr, Want.ANY if name else Want.NUMBER)
    if isinstance(term, ValueSymbol) and name:
        _refuse_foreign_index(scope, variable, term, name)
    known = fold(term, {}) if kind in (Kind.EVENT, Kind.LABEL, Kind.OPEN) else None
    if isinstance(known, Const) and kind is Kind.OPEN and may_meet_a_number(scope, variable, is_ordered):
        return term
    if isinstance(known, Const) and (kind is Kind.OPEN or known.value not in scope.model.values(variable)):
        raise not_a_value(scope, variable, expr)
    return term


def _may_be_a_label(scope: Scope, expr: ast.Expr) -> bool:
    return (
        is_a_random_member(scope, expr)
        if isinstance(expr, ast.Call)
        else isinstance(expr, ast.Number | ast.Conditional)
    )


def _signed_value(scope: Scope, variable: str, expr: ast.Prefix) -> Const | None:
    """`A = +a` says that A is true, and `A = -a` or `A = ¬a` that it is false."""
    inner = expr.operand
    if isinstance(inner, ast.Number):
        return None
    if scope.model.variables[variable].kind is Kind.LABEL:
        hint = f"write `{variable} != {inner.span.text}`" if expr.operator != "+" else "leave out the sign"
        raise NamingError(f"`{expr.span.text}` is not a value of `{variable}`", expr.span, hint)
    is_free = isinstance(inner, ast.Name) and inner.text not in scope.bound and not exactly(scope, inner)
    if isinstance(inner, ast.Name) and is_free and variable_named(scope, inner) == variable:
        if scope.roles.is_a_value(inner.text):
            message = f"`{inner.text}` is each value of `{variable}`, and `{expr.span.text}` may be just one of them"
            raise NamingError(message, expr.span, f"write `true` or `false`, or `1 - {inner.text}` for the other value")
        return Const(expr.operator == "+")
    if expr.operator == "-":
        raise not_a_value(scope, variable, expr)
    return None


def _refuse_foreign_index(scope: Scope, variable: str, index: ValueSymbol, name: ast.Name) -> None:
    """In `argmax_c P(W = c)`, the index belongs to a variable C if there is one."""
    for value in index.among:
        if isinstance(value, str) and value not in scope.model.values(variable):
            raise not_a_value(scope, variable, ast.Name(value, span=name.span))
    if (
        index.among
        or index.variable == variable
        or any(map(scope.model.has_infinitely_many, (variable, index.variable)))
    ):
        return
    ours, theirs = scope.model.values(variable), scope.model.values(index.variable)
    if ours and theirs and set(ours).isdisjoint(theirs):
        message = f"`{name.text}` ranges over the values of `{index.variable}`, and `{variable}` has none of them"
        raise NamingError(
            message, name.span, f"give the index another name, or write `{name.text} in {variable}` under the sign"
        )


def _by_rule_two(scope: Scope, variable: str, name: ast.Name) -> Term:
    """A name after `=` that is neither a value of the variable nor exactly a known name."""
    if is_constant(scope, name) and scope.model.variables[variable].kind is Kind.NUMBER:
        return scope.number(name)
    if symbol := value_symbol(scope, name):
        return symbol
    other = None if name.quoted else variable_named(scope, name)
    if other == variable and not scope.roles.is_the_variable(name.text):
        return each_value(scope, variable, name.text)
    if other is not None:
        require_chosen(scope, name, RandomVar(other))
        return RandomVar(other)
    if (
        name.text.lower() in ("true", "false")
        and not scope.model.has_infinitely_many(variable)
        and set(scope.model.values(variable)) <= {0, 1}
    ):
        return ONE if name.text.lower() == "true" else ZERO
    kind = scope.model.variables[variable].kind
    if kind in (Kind.NUMBER, Kind.OPEN) and run_together(scope, name):
        return scope.number(name)
    if kind is Kind.OPEN and _is_subject(scope, name):
        return scope.number(name)
    raise not_a_value(scope, variable, name)


def _second_name(scope: Scope, variable: str, expr: ast.Suffix) -> Term | None:
    """The `y'` of `P(Y = y')`: the index with that name, or else a second symbol for the values of Y."""
    bare, copy = without_primes(expr)
    if not copy or (inner := plain_name(scope, bare)) is None:
        return None
    if isinstance(listed := scope.bound.meaning(inner.text, copy), ast.Name):
        return other_side(scope, RandomVar(variable), replace(listed, span=expr.span))
    if listed is not None:
        return scope.resolve(expr, Want.ANY)
    if not (exactly(scope, inner) or A_BAR.search(expr.span.text)) and variable_named(scope, inner) == variable:
        return each_value(scope, variable, inner.text, copy)
    return None


def _free_side(scope: Scope, subject: Term, expr: ast.Expr, name: ast.Name | None) -> Term:
    """The other side, where the subject is no variable and so has no values to look among."""
    if name and name.text not in scope.bound and (rank := faces.rank_named(scope, subject, name)):
        return rank
    if name and scope.kind(subject) is Kind.LABEL and name.text not in scope.bound:
        for source in scope.model.sources(subject) if exactly(scope, name) else ():
            if isinstance(source, RandomVar) and (value := value_of(scope, source.name, name)):
                return value
        is_its_value = name.quoted and name.text in _labelled_values(scope, subject)
        term = Const(name.text, '"') if is_its_value else labelled(scope, name)
        _refuse_foreign_value(scope, subject, term, name)
        is_bare = isinstance(subject, PickedMember) and not name.quoted and term == Const(name.text)
        return Const(name.text) if is_bare else term
    if name and scope.place is Place.INSIDE and not is_known(scope, name) and not run_together(scope, name):
        raise NamingError(f"`{name.text}` is not known", name.span, "declare it above, with `param`, `event` or `var`")
    if scope.kind(subject) is Kind.LABEL and _may_be_a_label(scope, ast.lone(expr)):
        return scope.resolve(expr, Want.NUMBER)
    return (name and value_symbol(scope, name)) or scope.number(expr)


def _refuse_foreign_value(scope: Scope, subject: Term, term: Term, expr: ast.Expr) -> None:
    """Whichever variable `Suit[K]` picks, `"spade"` is no value of it."""
    picked = list(_branches(subject))
    variables = [each.name for each in picked if isinstance(each, RandomVar) and scope.kind(each) is Kind.LABEL]
    if len(variables) < len(picked) or not isinstance(known := fold(term, {}), Const):
        return
    if not any(known.value in scope.model.values(each) for each in variables):
        raise not_a_value(scope, variables[0], expr)


def branch(scope: Scope, expr: ast.Expr, want: Want) -> Term:
    """What follows `then` or `else`. Quotes make a label there, except round a known name that needs them."""
    name = ast.lone(expr)
    if isinstance(name, ast.Name) and name.quoted and want is not Want.EVENT:
        known = exactly(scope, name)
        if not known or text_of(RandomVar(known)) == known:
            return Const(name.text, '"')
    return labelled(scope, expr, want)


def labelled(scope: Scope, expr: ast.Expr, want: Want = Want.ANY) -> Term:
    """An expression where a name may be a label by itself, as after `then`."""
    name = plain_name(scope, expr)
    if name and name.text not in scope.bound and not exactly(scope, name) and want is not Want.EVENT:
        if name.quoted or any(value == name.text for _, value in scope.names.values_in_any_case(name.text)):
            return Const(name.text, '"')
        labels = {value for _, value in scope.names.values_in_any_case(name.text) if isinstance(value, str)}
        if len(labels) == 1 and not scope.names.variables_in_any_case(name.text):
            return Const(labels.pop(), '"')
        if scope.place is Place.LET and not is_known(scope, name):
            hint = f'for a new value, write `"{name.text}"`'
            edits = [Edit(name.span, f'"{name.text}"')]
            if len(name.text) == 1:
                hint += f"; for an unknown number, declare `param {name.text}`"
                edits.append(Edit.above(name.span, f"param {name.text}"))
            raise NamingError(f"`{name.text}` is not known", name.span, hint, hinted=edits)
    return scope.resolve(expr, want)


def _membership(scope: Scope, left: ast.Expr, right: ast.Expr) -> Term:
    items = right.items if isinstance(right, ast.Group) and not right.given else (right,)
    is_a_set = isinstance(right, ast.Group) and right.bracket == "{"
    is_an_interval = (scope.model.infinite or scope.model.any_size) and not is_a_set and len(items) == 2
    if isinstance(right, ast.Group) and is_an_interval and has_no_list(scope.model, subject := _subject(scope, left)):
        (above, below), (low, high) = ast.links_of(right), (other_side(scope, subject, end, True) for end in items)
        return all_of([op(above, low, subject), op(below, subject, high)])
    if not is_a_set and not (len(items) == 1 and isinstance(items[0], ast.IntegerRange)):
        hint = "write a set `{1, 3}`, a range `1..3`, or bounds `1 <= X < 3`"
        raise NotationError("expected a set or a range after `in`", right.span, hint)
    if _is_a_value_of_each(scope, left, items):
        return any_of(_link(scope, _as_a_name(scope, item), "=", left) for item in items)
    subject = _subject(scope, left)
    owner = _with_its_variable(scope, subject, left)
    members: list[Term] = []
    for item in items:
        if not isinstance(item, ast.IntegerRange):
            members.append(other_side(scope, owner, item))
            if ast.is_hyphenated(item):
                readings = [re.sub("[-–]", sign, item.span.text) for sign in ("..", " - ")]
                raise NotationError("this may be a range, or a subtraction", item.span, readings=readings)
            refuse_lookalikes(scope, (subject, members[-1]), left, right)
            continue
        first, last = (other_side(scope, subject, end) for end in (item.first, item.last))
        if is_continuous(scope.model, subject):
            reading = f"{item.first.span.text} <= {left.span.text} <= {item.last.span.text}"
            message = f"a range holds whole numbers only, and `{left.span.text}` is continuous"
            whole = left.span.to(right.span)
            if len(items) > 1 or re.search("not|∉", whole.source.text[left.span.end : right.span.start]):
                raise NotationError(message, whole, f"write bounds for each range, as in `{reading}`")
            raise NotationError(message, whole, readings=[reading])
        if len(items) == 1 and (is_random(first) or is_random(last)):
            for term, written in ((subject, left), (first, item.first), (last, item.last)):
                scope.as_number(term, written)
            faces.refuse_high_ace(scope, item.last, last)
            return all_of([op("<=", first, subject), op("<=", subject, last), being_whole(subject)])
        if len(items) == 1 and (is_op(last, "oo") or is_endless(scope.model, subject)):
            upper = TRUE if is_op(last, "oo") else op("<=", subject, last)
            whole_number = TRUE if is_whole(scope.model, subject) else being_whole(subject)
            if whole_number != TRUE and isinstance(fold(first, {}), Const):
                scope.whole_number(item.first)  # `1/2..` may step from 1/2
            return all_of([op("<=", first, scope.as_number(subject, left)), upper, whole_number])
        members.extend(map(Const, numbers_in(scope, item)))
    return Op("in", (subject, *members))


def _is_a_value_of_each(scope: Scope, expr: ast.Expr, items: ast.Exprs) -> bool:
    """Whether it is like the `spades` of `spades in {Suit1, Suit2}`, where the variables are in the set."""
    name = plain_name(scope, expr)
    if name is None or scope.place is Place.OUTSIDE or (name.text in scope.bound and not name.quoted):
        return False
    owners = (plain_name(scope, item) if _is_subject(scope, item) else None for item in items)
    variables = (owner and not owner.quoted and variable_named(scope, owner) for owner in owners)
    return bool(items) and all(variable and value_of(scope, variable, name) for variable in variables)


def _message_event(scope: Scope, column: str, link: str, expr: ast.Expr) -> Term:
    """`Message = "win a prize"` as a variable of its own under the class, which is added on first use.

    It has two values, this message and any other, so no table over the vocabulary is ever made.
    """
    if link != "=" or not isinstance(expr, ast.Name):
        raise NotationError(
            f"`{column}` is free text", expr.span, f'give one message, as in `{column} = "win a prize"`'
        )
    model, message = scope.model, scope.unaliased(expr).text
    if isinstance(at := None if expr.quoted else scope.bound.meaning(expr.text), Const):
        message = label(at.value)
    text, smoothing = model.texts[column]
    if unknown := text.unknown_words(message):
        listed = ", ".join(f"`{word}`" for word in unknown[:10]) + (" and more" if len(unknown) > 10 else "")
        scope.notes.append(f"words that the training text lacks are left out: {listed}")
    name = f"{column}{MESSAGE_MARK}{message}"
    if name not in model.variables:
        other = f"{UNSEEN}'" if message == UNSEEN else UNSEEN
        chances = ((value, text.likelihood(message, label(value))) for value in model.values(text.parent))
        rows: dict[Values, WeightRow] = {
            (value,): {(message,): p, (other,): 1 - p} for value, p in chances if p is not None
        }
        model.journal.put(
            model.variables, name, Variable(name, Kind.LABEL, Finite((message, other)), Origin.FILE, expr.span)
        )
        made = Draw((name,), TRUE, Tabulated(rows, smoothing=smoothing), False, (text.parent,))
        model.journal.append_at(model.draws, name, made)
        model.add_edge(text.parent, name, expr.span)
        model.add_fact(Fact(made, expr.span))
    return op("=", RandomVar(name), Const(message, '"'))


def require_one_message(scope: Scope, term: Term, expr: ast.Node) -> None:
    """Refuse a term about two messages of one column, whose chances belong to no one distribution."""
    columns = [name.partition(MESSAGE_MARK)[0] for name in scope.model.under(mentioned(term)) if MESSAGE_MARK in name]
    if len(set(columns)) < len(columns):
        raise NamingError("one probability cannot be about two messages", expr.span, "ask about each in turn")
