"""A family as a whole: the bare `D` of `max(D)`, which is all its members, and `C[Pick]`, which is one at random."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

from symprob.errors import ModelError, NamingError
from symprob.maths.numbers import is_integer, is_rational
from symprob.model.dummies import free_dummies
from symprob.model.names import member
from symprob.model.terms import Member, Op, PickedMember, RandomVar, Term, Value, free_symbols, is_op, is_random, op
from symprob.model.unparse import text_of
from symprob.model.variables import label
from symprob.resolve.lists import families_in, is_a_random_family, is_a_set, listed_parts, names_in
from symprob.resolve.lookup import exactly, is_known, label_term, resolve_name
from symprob.resolve.scope import Place, Scope, Want
from symprob.resolve.subscripts import member_for_truth, spelled_out
from symprob.syntax import ast

_LONGEST_CHAIN = 8  # of `else if`; more cases are halved, so that depth grows slowly


def members_of(scope: Scope, name: ast.Name) -> dict[str, str]:
    """The members of the family, by their indices and in order. Empty if the name is anything else."""
    labels = [value for _, value in scope.names.values_in_any_case(name.text)]
    # In `count(C = a)`, the label `c` that all the members have does not hide their family.
    with scope.at(Place.OUTSIDE if labels[1:] and name.text not in labels else scope.place):
        if name.quoted or name.text in scope.roles.names or is_known(scope, spelled_out(scope, name)):
            return {}
    family = name.text
    after = {known[len(family) :]: known for known in scope.names.in_order() if known.startswith(family)}
    pattern = re.compile(("_" if family[-1:].isdecimal() else "_?") + r"[0-9]{1,30}(_[0-9]{1,30})*")
    numbered = {tuple(map(int, rest.strip("_").split("_"))): rest for rest in after if pattern.fullmatch(rest)}
    worded = [rest for rest in after if rest.startswith("_") and not pattern.fullmatch(rest)]
    labelled = [rest for rest in worded if scope.names.values_in_any_case(rest[1:])]
    if len(set(map(len, numbered))) > 1 or (labelled and (numbered or labelled != worded)):
        raise NamingError(f"it is not clear which names are the members of `{family}`", name.span, "list them")
    if _has_a_stray_let(scope, {index: after[rest] for index, rest in numbered.items()}):
        raise NamingError(f"it is not clear which names are the members of `{family}`", name.span, "give their range")
    return {rest: after[rest] for rest in labelled or (numbered[index] for index in sorted(numbered))}


def _has_a_stray_let(scope: Scope, members: Mapping[tuple[int, ...], str]) -> bool:
    """Whether a name stands apart from members that are no `let`s, as `D12 = D1 + D2` or `D0 = 10` from D1 and D2."""
    variables = scope.model.variables
    lets = {index for index, name in members.items() if name in variables and variables[name].definition}
    after_a_gap = {at for at in lets if at[-1] > 1 and (*at[:-1], at[-1] - 1) not in members}
    numbers = {index for index, name in members.items() if name not in variables}
    return bool(after_a_gap or numbers) and len(lets | numbers) < len(members)


def bare_families(scope: Scope, item: ast.Expr) -> Iterator[tuple[ast.Name, dict[str, str]]]:
    """Each name in an item of a list that stands for all the members of a family, with those members."""
    for part in (each for each in listed_parts(item) if isinstance(each, ast.Name)):
        # Alone in a list, `B` is the family B1, B2, … and not a label `b`, which only a comparison could use.
        is_alone = part is item and is_a_random_family(scope, part.text)
        with scope.at(Place.OUTSIDE) if is_alone else nullcontext():
            members = members_of(scope, part)
        if members:
            yield part, members


def with_members(scope: Scope, items: ast.Exprs) -> ast.Exprs:
    """The items, with one that holds bare families repeated for each member. Two families run in step."""
    written: list[ast.Expr] = []
    for item in items:
        families = list(bare_families(scope, item))
        if not families:
            written.append(item)
            continue
        indices = families[0][1].keys()
        has_a_range = any(isinstance(part, ast.Call) for part in listed_parts(item))
        if has_a_range or any(members.keys() != indices for _, members in families):
            raise unclear_pairs(item)
        for index in indices:
            picks = {id(name): ast.Name(members[index], span=name.span) for name, members in families}
            written.append(ast.replaced(item, picks))
    return tuple(written)


def unclear_pairs(item: ast.Expr) -> ModelError:
    """The error for a bare family beside a range, or beside a family with other members."""
    hint = "give each its range, as in `X[1..3]`"
    return ModelError("it is not clear how the members of these families pair up", item.span, hint)


def with_families_in_sets(scope: Scope, comparison: ast.Comparison) -> ast.Comparison:
    """The comparison with `X in {D}` as `X in {D1, D2, D3}`. Among other names, as in `{A, B, D}`, D is one value."""
    operands = list(comparison.operands)
    for at, operand in enumerate(operands):
        if is_a_set(comparison, at) and isinstance(operand, ast.Group) and operand.bracket == "{":
            names = [item for item in operand.items if isinstance(item, ast.Name)]
            with scope.at(Place.INSIDE):
                if names and all(members_of(scope, name) for name in names):
                    operands[at] = replace(operand, items=with_members(scope, operand.items))
                    comparison = replace(comparison, operands=tuple(operands))
    return comparison


def values_of_members(scope: Scope, sides: Sequence[ast.Expr]) -> tuple[Value, ...]:
    """The values that an index takes if it is equated with one family, as in `sum_k P(all(D = k))`. Otherwise none."""
    side = sides[0]
    is_a_list = (
        members_of(scope, side) if isinstance(side, ast.Name) else any(each is side for each in families_in(side))
    )
    if not is_a_list or len(set(sides)) > 1:
        return ()
    names = [exactly(scope, name) or "" for name in names_in(scope, with_members(scope, (side,)))]
    if not all(name in scope.model.variables for name in names):
        return ()
    return tuple(dict.fromkeys(value for name in names for value in scope.facts.attained(name)))


def with_a_family_listed(scope: Scope, statement: ast.Statement) -> ast.Statement:
    """The statement with `independent A`, `disjoint A` or `partition A` about all the members of the family A.

    Beside other names A may as well be new, which a claim refuses and a fact notes.
    """
    match statement:
        case ast.Independence((_,) as items, (), given):
            statement, rest = replace(statement, left=with_members(scope, items)), given
        case ast.Independence(left, right, given):
            rest = (*left, *right, *given)
        case ast.Disjoint((_,) as items):
            statement, rest = replace(statement, events=with_members(scope, items)), ()
        case ast.Disjoint(items):
            rest = items
        case _:
            rest = ()
    for name in rest:
        if isinstance(name, ast.Name) and is_a_random_family(scope, name.text) and not is_known(scope, name):
            hint = f"for the members of the family, give their range, as in `{name.text}[1..3]`"
            if scope.is_a_claim:
                message = f"`{name.text}` may be a new name, or all the members of a family"
                raise NamingError(message, name.span, f"{hint}; declare a new name above")
            scope.notes.append(f"`{name.text}` is a new name; {hint}")
    return statement


def random_member(scope: Scope, call: ast.Call) -> Term:
    """`C[Pick]` as `if Pick = 1 then C1 else C2`. Each value of the index must pick a member."""
    if call.name.text in scope.model.chains:
        from symprob.resolve.chain_terms import member_at

        return member_at(scope, call)
    with scope.at(scope.place), scope.known_names_only():
        indices = [scope.resolve(item, Want.NUMBER) for item in call.group.items]
        if symbols := [symbol for index in indices for symbol in free_symbols(index)]:
            hint = f"for each value, start the line with `for {text_of(symbols[0])} in {symbols[0].variable}:`"
            raise NamingError(f"`{text_of(symbols[0])}` cannot pick a member here", call.group.span, hint)
        if any(map(free_dummies, indices)):
            hint = "give the sum round it a known last number"
            raise ModelError("an index with no fixed list of values cannot pick a member here", call.span, hint)
        filled = [scope.filled_in(index, call, keep_parameters=False) for index in indices]
        picked = _picked(scope, call, family := spelled_out(scope, call.name).text, filled)
        reads_back = not scope.names.spelled(family)  # beside a variable of that name, `D[K]` may be a product
        if is_op(picked, "if") and len(filled) == 1 and is_random(filled[0]) and reads_back:
            return PickedMember("if", picked.operands, Member(family, filled[0]))
        return picked


def _picked(scope: Scope, call: ast.Call, name: str, indices: Sequence[Term]) -> Term:
    if not indices:
        if not exactly(scope, picked := ast.Name(name, span=call.span)):
            hint = "each value of the index needs a member; for a product, write `*`"
            raise NamingError(f"`{call.span.text}` may pick `{name}`, which is not known", call.span, hint)
        return resolve_name(scope, picked, Want.ANY)
    index, *rest = indices
    values = (
        scope.facts.attained(index.name) if isinstance(index, RandomVar) else scope.facts.attained_by(index, call.span)
    )
    cases = [(each, _picked(scope, call, _member(scope, call, name, each), rest)) for each in values]
    return by_cases(scope, index, cases)


def _member(scope: Scope, call: ast.Call, family: str, index: Value) -> str:
    if isinstance(index, bool):
        return member_for_truth(scope, family, index, "")
    if isinstance(index, str):
        return f"{family}_{index}"
    if not is_integer(index) or index < 0:
        shown = f"be {label(index)}" if is_rational(index) else "be infinite, irrational or undefined"
        hint = "an index is a label, or a whole number from 0"
        raise ModelError(f"this index may {shown}, and that picks no member", call.group.span, hint)
    return member(family, (int(index),))


def by_cases(scope: Scope, index: Term, cases: Sequence[tuple[Value, Term]]) -> Term:
    """The term of the case whose value the index has."""
    if len(cases) == 1:
        return cases[0][1]
    cut = 1 if len(cases) <= _LONGEST_CHAIN else len(cases) // 2
    values = [label_term(scope, value) for value, _ in cases[:cut]]
    test = Op("=" if cut == 1 else "in", (index, *values))
    return op("if", test, by_cases(scope, index, cases[:cut]), by_cases(scope, index, cases[cut:]))
