"""Names with letters in their subscripts. `X_i` is the member that `i` picks, and `p_d` is just a name.

Where the letters could pick a member but none can be named, the name is refused. As one new name it would stand for
all the members at once.
"""

import re

from symprob.errors import NamingError
from symprob.maths.numbers import is_integer
from symprob.model.names import member
from symprob.model.terms import Const, RandomVar, Term
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.resolve.scope import Place, Scope
from symprob.source import Span
from symprob.syntax import ast

INDEX_LETTERS = frozenset("ijkn")
_LETTER_OR_NUMBER = re.compile(r"[^\W\d_]|\d+")


def spelled_out(scope: Scope, name: ast.Name) -> ast.Name:
    """The name that `X_i` or `p_i_j` is, once its indices are bound. `X_n` is `X3` if n is 3 and `X3` is known."""
    if scope.bound:
        name = scope.unaliased(name)
    if name.quoted or "_" not in name.text:
        return name
    if not scope.names.spelled(name.text):
        text = _with_subscripts_read(scope, name.text)
        return name if text == name.text else scope.unaliased(ast.Name(text, span=name.span))
    if any(subscript in scope.bound for subscript in name.text.split("_")[1:]):
        picked = _with_subscripts_read(scope, name.text)
        if picked != name.text and scope.names.spelled(picked):
            message = f"`{name.text}` is a name of its own, and with this index it may also be `{picked}`"
            raise NamingError(message, name.span, "give the index another name")
    return name


def negative_index(family: str, index: str, span: Span) -> NamingError:
    """The error for `X_{-i}`, which books write for all the members but one."""
    hint = f"for all but one member, write `{family}_{{<{index}}}, {family}_{{>{index}}}`"
    return NamingError("an index cannot be negative", span, hint)


def index_name(scope: Scope, name: ast.Name) -> ast.Name:
    """The name of a new index, such as `x1` for `x_i` where i is 1. It hides an outer index of the same name."""
    return ast.Name(_with_subscripts_read(scope, name.text), span=name.span) if "_" in name.text else name


def _with_subscripts_read(scope: Scope, written: str) -> str:
    text, *subscripts = written.split("_")
    for subscript in subscripts:
        match scope.bound.meaning(subscript):
            case Const(bool(truth), word):
                text = member_for_truth(scope, text, truth, word)
            case Const(int(number)):
                text = member(text, (number,))
            case ast.Name(label) | Const(str(label)):
                text = f"{text}_{label}"
            case _:
                picked = _picked_by_a_number(scope, text, subscript)
                is_known = picked and (scope.names.spelled(picked) or scope.names.variables_in_any_case(picked))
                text = picked if is_known else f"{text}_{subscript}"
    return text


def member_for_truth(scope: Scope, family: str, truth: bool, word: str) -> str:
    """`p_true` if that is known or the index lists the word, and otherwise `p1`."""
    worded = f"{family}_{word or str(truth).lower()}"
    numbered = member(family, (int(truth),))
    return worded if scope.names.spelled(worded) or (word and not scope.names.spelled(numbered)) else numbered


def _picked_by_a_number(scope: Scope, family: str, subscript: str) -> str:
    """`X3`, if the subscript is a parameter or a `let` that the facts fix at 3; otherwise empty."""
    if subscript in scope.bound or subscript not in scope.names.quantities:
        return ""
    number = scope.facts.fixed(scope.names.quantities[subscript])
    if is_integer(number) and number >= 0:
        return member(family, (int(number),))
    return ""


def member_it_may_be(scope: Scope, text: str) -> str:
    """The member that a new name such as `A_n` would have been, had that member been known; otherwise empty."""
    family, _, subscript = text.rpartition("_")
    return _picked_by_a_number(scope, family, subscript) if family else ""


def has_members(scope: Scope, family: str) -> bool:
    """Whether names such as `X1` are known. A family of numbers is looked for among its first three places."""
    names = scope.names
    return bool(names.members_in_any_case(family)) or any(member(family, (at,)) in names.quantities for at in range(3))


def indices_in(text: str) -> list[str]:
    """What could be an index in the subscripts: each whole, and each letter of one that is as short as `ij` or `i1`."""
    subscripts = text.split("_")[1:]
    return [*subscripts, *(letter for each in subscripts if len(each) == 2 for letter in each)]


def refuse_hidden_index(scope: Scope, name: ast.Name, implied: bool) -> None:
    """Refuse a new name whose subscript may vary. `implied` says that no statement declares or draws it."""
    if name.quoted:
        return
    family, *subscripts = name.text.split("_")
    for subscript in subscripts:
        _refuse_varying(scope, name, subscript, implied)
        _refuse_indices_run_together(scope, name, family, subscript, implied)
    if implied:
        _refuse_glued_member(scope, name)
        family, _, subscript = name.text.rpartition("_") if subscripts else (name.text[:-1], "", name.text[-1:])
        _refuse_unnamed_member(scope, name, family, subscript)


def _refuse_glued_member(scope: Scope, name: ast.Name) -> None:
    """Beside a family Y, neither `X_iY_i` nor `aY_i` is likely to be one name."""
    found = re.fullmatch(r"([^\W\d_](?:_[ijkn]|_?\d+)?)(([A-Z])(?:_[ijkn]|\d+))", name.text)
    if found and "_" in name.text and (has_members(scope, found[3]) or found[3] in scope.model.families.by_name):
        message = f"`{name.text}` may be one name, or a product"
        raise NamingError(message, name.span, _as_one_name(name), [f"{found[1]} {found[2]}"])


def _as_one_name(name: ast.Name) -> str:
    return f"if `{name.text}` is one name, declare it above with `param`, `event` or `var`"


def _variable_with_values(scope: Scope, subscript: str) -> str | None:
    """The variable that the subscript spells in some letter case, unless that is an event."""
    found = scope.names.variables_in_any_case(subscript)
    return next((name for name in found if scope.model.variables[name].kind is not Kind.EVENT), None)


def _refuse_varying(scope: Scope, name: ast.Name, subscript: str, implied: bool) -> None:
    bound = scope.bound.meaning(subscript)
    if isinstance(bound, Term):
        hint = f"only an index over listed whole numbers or labels can, as in `sum_{{{subscript}=1}}^{{3}}`"
        message = f"the index `{subscript}` cannot pick a member here"
        raise NamingError(message, name.span, f"{hint}; {_as_one_name(name)}")
    variable = _variable_with_values(scope, subscript)
    is_a_parent = scope.place is Place.LAW and variable in scope.model.draws
    if implied and (is_a_parent or scope.roles.is_a_value(subscript) or scope.roles.is_a_value(subscript.lower())):
        raise _one_or_each(scope, name, subscript)


def _one_or_each(scope: Scope, name: ast.Name, subscript: str) -> NamingError:
    whole = text_of(RandomVar(next(iter(scope.names.variables_in_any_case(subscript)), subscript.upper())))
    index = subscript.lower()
    each = f"for one for each value, start the line with `for {index} in {whole}:`"
    if index != subscript or scope.place is Place.LAW:
        each += f", and write `{whole} = {index}` and the subscript `{index}`"
    message = f"`{name.text}` may be one name, or one for each value of `{whole}`"
    return NamingError(message, name.span, f"{each}; {_as_one_name(name)}")


def _refuse_indices_run_together(scope: Scope, name: ast.Name, family: str, subscript: str, implied: bool) -> None:
    """`p_ij` may be `p[i, j]`, which is `p1_2`, or have the digits side by side, as in `p12`."""
    parts = _LETTER_OR_NUMBER.findall(subscript)
    varying = {part for part in parts if part in scope.bound or (implied and scope.roles.is_a_value(part))}
    others = (part for part in parts if part not in varying and part not in INDEX_LETTERS)
    if varying and len(parts) > 1 and all(part.isdecimal() or part in scope.names.quantities for part in others):
        if symbols := sorted(varying - scope.bound.keys()):
            raise _one_or_each(scope, name, symbols[0])
        message = f"`{subscript}` may be part of one name, or several indices"
        raise NamingError(message, name.span, _as_one_name(name), [f"{family}[{', '.join(parts)}]"])


def _refuse_unnamed_member(scope: Scope, name: ast.Name, family: str, subscript: str) -> None:
    """Beside `X1` and `X2`, none of `X_i`, `Xn` and `X_N` is likely to be one more variable."""
    if not subscript.isalpha() or not family or not has_members(scope, family):
        return
    names, variable = scope.names, _variable_with_values(scope, subscript)
    if "_" in name.text and variable:
        raise _one_or_each(scope, name, subscript)
    message = f"`{name.text}` may be one name, or member `{subscript}` of `{family}`"
    if subscript in scope.bound or (subscript in names.quantities and ("_" in name.text or subscript in INDEX_LETTERS)):
        raise NamingError(message, name.span, _as_one_name(name), [f"{family}[{subscript}]"])
    if subscript in INDEX_LETTERS and not names.variables_in_any_case(subscript):
        hint = f"for each member, start the line with a loop such as `for {subscript} in 1..3:`"
        raise NamingError(message, name.span, f"{hint}, and write `{family}_{subscript}`; {_as_one_name(name)}")
