"""One role for each name in a statement, settled from all its uses before any term is built.

Terms are built from left to right. Whatever could then depend on the order of factors, terms or sides is decided here.
"""

from collections.abc import Sequence
from dataclasses import replace

from symprob.deferred import regex
from symprob.errors import NamingError
from symprob.model.names import canonical, case_folded, family_of
from symprob.model.terms import Alias, RandomVar, ValueSymbol
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Origin, Variable, label
from symprob.resolve import new_names
from symprob.resolve.bernoullis import may_be_a_number
from symprob.resolve.constants import CONSTANTS, PI, is_free
from symprob.resolve.continuity import COUNTS, is_whole
from symprob.resolve.lookup import TRUTH
from symprob.resolve.real_variables import MOSTLY_EVENTS, settle_given
from symprob.resolve.scope import Place, Scope
from symprob.resolve.sizes import make_whole, stands_for_members
from symprob.resolve.summed_out import declare_summed_out
from symprob.resolve.uses import Holder, Position, Use, uses_in
from symprob.source import Span
from symprob.syntax import ast

_RANDOM = frozenset([Position.EVENT, Position.MEMBER])
_MOST_PRIMES = 9  # on the name of a value, as in `n''`
_A_DENSITY_OPENS = regex(r"\b[fF]_\{?([A-Z]\w*)\}?(?:\\left)?\( *$")
_AS_A_NUMBER = frozenset([Position.COMPARED, Position.AVERAGED, Position.DEFINING])


def settle_roles(scope: Scope, statement: ast.Node) -> None:
    """Fill in `scope.roles`, and bring in the new names whose first use would not show what they are."""
    uses = uses_in(scope, statement)
    indices = set()
    for use in uses:
        if not _follows_a_digit(use.name.span):
            scope.roles.names.add(use.key)
        if use.position is Position.EVENT:
            scope.roles.events.add(use.key)
        elif use.position is Position.BINDING:
            indices.add(use.key)
        elif use.position is Position.AVERAGED:
            scope.roles.averaged.add(use.key)
    if indices and scope.is_a_claim and scope.may_create and not scope.model.facts:
        declare_summed_out(scope, statement)
    if all(_is_settled(scope, use) for use in uses):
        labels = [use.key for use in uses if use.key not in scope.model.variables]
        scope.roles.variables.update([key for key in labels if len(family_of(key)) > 1])  # a letter may be a number
        return
    if any(use.is_given for use in uses):
        uses = _with_given_variables(scope, uses)
    uses = [use for use in uses if use.position is not Position.BINDING] if indices else uses
    constants = {use for use in uses if use.key in CONSTANTS and _is_constant(scope, use, uses)}
    scope.roles.constants.update([use.name.span for use in constants])
    by_name = _by_name([use for use in uses if use not in constants] if constants else uses)
    if _is_only_times(scope, by_name.get("x", ()), uses):
        scope.roles.x_is_times = True
        del by_name["x"]
    for its in by_name.values():
        _refuse_misspelt_keyword(scope, statement, its)
    for use in _glued_events(scope, by_name):
        by_name.setdefault(use.key, []).append(use)
    _settle_events(scope, by_name)
    _settle_value_symbols(scope, by_name, uses, statement)
    if (scope.model.infinite or scope.model.families) and (isinstance(statement, ast.Relation) or scope.is_a_claim):
        _bring_in_thresholds(scope, by_name)
    if not scope.may_create and any(use.key == "e" for use in constants):
        _bring_in_an_exponent(scope, by_name)
    if scope.may_create:
        _refuse_free_and_bound_subscript(scope, uses)
        _refuse_value_of_a_bare_event(scope, uses)
        for use in _glued_numbers(scope, by_name, indices):
            by_name.setdefault(use.key, []).append(use)
        _bring_in(scope, by_name)
    _settle_lookalikes(scope, by_name, uses)


def _is_settled(scope: Scope, use: Use) -> bool:
    """Whether it can have only one role, as a variable and a value in `W = sun` have. Most questions hold no other."""
    if variable := scope.model.variables.get(use.key):
        return not use.is_given and (use.position is not Position.EVENT or variable.kind is Kind.EVENT)
    if not use.is_equated or scope.names.is_like_a_name(use.key):
        return False
    return bool(scope.names.values_in_any_case(use.key)) or (use.name.quoted and not scope.may_create)


def _with_given_variables(scope: Scope, uses: list[Use]) -> list[Use]:
    """The uses, without those outside a moment of a variable that it is given: in `E[Y | X] = 2X`, X is each value."""
    given = {use.key for use in uses if use.is_given}
    bare = (use for use in uses if use.is_given and use.position is Position.EVENT)
    settle_given(scope, [use.name for use in bare if not _is_elsewhere_an_event(use, uses)])
    for use in (use for use in uses if use.position is Position.NUMBER and use.key in given):
        variable = scope.model.variables.get(use.key)
        if variable is None and scope.may_create and _is_new(scope, use.key):
            variable = scope.model.variables[new_names.new_variable(scope, use.name).name]
        if variable and variable.origin is Origin.PROVISIONAL:
            scope.model.put_variable(replace(variable, origin=Origin.DECLARED))
        if variable and variable.kind in (Kind.NUMBER, Kind.OPEN):
            scope.roles.given.add(use.key)
    return [use for use in uses if use.position is not Position.NUMBER or use.key not in scope.roles.given]


def _is_elsewhere_an_event(use: Use, uses: list[Use]) -> bool:
    """Or a number outside the moment, which settles it as a variable."""
    others = (each for each in uses if each.key == use.key and not each.is_given)
    return any(each.position in (Position.EVENT, Position.NUMBER) for each in others)


def _bring_in_thresholds(scope: Scope, by_name: dict[str, list[Use]]) -> None:
    """Beside a variable with infinitely many values, the new letter of `P(X > t)` or `E[e^(tX)]` is a parameter.

    Not so in a fact that also has it outside `P( )`, which may be meant for each value of it. Where it is asked about,
    the `k` of `P(N = k)` and `P(N > k)` stands for each whole number, just as `n` would.
    """
    is_asked = scope.is_a_claim or not scope.may_create
    allowed = {Position.COMPARED, Position.AVERAGED} | ({Position.NUMBER} if is_asked else set())
    for key, uses in list(by_name.items()):
        first, *rest = new_names.letters(key) or [key]
        is_a_letter = first.islower() and len(family_of(first)) == 1 and first not in CONSTANTS
        if (
            not is_a_letter
            or new_names.is_a_symbol(scope, first)
            or not (_is_new(scope, key) and _is_new(scope, first))
        ):
            continue
        held = [use for use in uses if use.holder and not use.name.quoted]
        are_factors = bool(held) and all(part in scope.model.variables for part in rest)
        beside = rest or [other.key for use in held if use.holder for other in use.holder.uses]
        endless = list(filter(None, (_endless_variable(scope, other) for other in beside)))
        members = list(filter(None, (_member(scope, other) for other in beside))) if is_asked else []
        if not ((endless or members) and are_factors and {use.position for use in by_name.get(first, uses)} <= allowed):
            continue
        is_a_count = first in COUNTS or any(use.is_equated for use in held)
        is_compared = not rest and all(use.position is Position.COMPARED for use in held)
        if members:
            name = new_names.new_parameter(scope, replace(uses[0].name, text=first)).name
            are_whole = all(
                each.kind is not Kind.NUMBER or is_whole(scope.model, RandomVar(each.name)) for each in members
            )
            is_a_value = all(other.is_equated for use in held if use.holder for other in use.holder.uses)
            is_a_number = first in COUNTS and (are_whole or all(use.is_equated for use in held))
            if is_compared and (is_a_number or (is_a_value and are_whole)):
                make_whole(scope, name, uses[0].name.span, low=None)
                if all(each.kind is Kind.NUMBER for each in members):
                    scope.roles.taken_whole |= {first} - set(COUNTS)
        elif (
            is_asked and is_a_count and is_compared and all(is_whole(scope.model, RandomVar(each)) for each in endless)
        ):
            scope.bind({first: _count_symbol(scope, first, endless[0])})
            scope.roles.taken_whole |= {first} - set(COUNTS)
            del by_name[key]
        else:
            new_names.new_parameter(scope, replace(uses[0].name, text=first))


def _bring_in_an_exponent(scope: Scope, by_name: dict[str, list[Use]]) -> None:
    """The new `t` of the question `E[e^(t X)]` is a parameter, however few values X has."""
    keys = (key for key in by_name if key == "t" or (key[:1] == "t" and key[1:] in scope.model.variables))
    uses = [use for key in keys if _is_new(scope, key) for use in by_name[key]]
    is_new = _is_new(scope, "t") and not new_names.is_a_symbol(scope, "t")
    if uses and is_new and all(use.position is Position.AVERAGED and not use.name.quoted for use in uses):
        new_names.new_parameter(scope, replace(uses[0].name, text="t"))


def _count_symbol(scope: Scope, letter: str, variable: str) -> ValueSymbol:
    """A symbol for the variable's values that is no other in the statement. The statement's own is the copy 0."""
    own = variable.lower()
    is_free = not scope.roles.is_a_value(own) and own not in scope.roles.names
    taken = {each.copy for each in scope.bound.values() if isinstance(each, ValueSymbol) and each.variable == variable}
    copy = 0 if is_free and not taken else max([_MOST_PRIMES, *taken]) + 1
    return ValueSymbol(variable, copy, letter, alias=Alias(0, False))


def _endless_variable(scope: Scope, key: str) -> str | None:
    """The variable or the member of a family with this name, if it has infinitely many values."""
    variable = _variable(scope, key if key.endswith("[]") or not _is_new(scope, key) else f"{key}[]")
    return variable.name if variable and scope.model.has_infinitely_many(variable.name) else None


def _member(scope: Scope, key: str) -> Variable | None:
    """The variable with this name, if it stands for a member of a family of unknown size."""
    variable = scope.model.variables.get(key)
    return (
        variable if variable and key not in scope.model.families.lets and stands_for_members(scope.model, key) else None
    )


def _is_only_times(scope: Scope, uses: Sequence[Use], everything: Sequence[Use]) -> bool:
    """Whether every `x` stands between two factors, so that a variable X or a label x has no claim on it."""
    if not uses or scope.names.spelled("x") or _is_new(scope, "x"):
        return False
    variable = _variable(scope, "x")
    if variable and _has_symbol(scope, variable) and _is_tabled(scope, variable, everything):
        return False
    return all(use.is_between and use.position is not Position.EVENT for use in uses)


def _follows_a_digit(span: Span) -> bool:
    return span.source.text[span.start - 1 : span.start].isdecimal()


def _is_about_probability(statement: ast.Node) -> bool:
    """Whether the statement holds a call, unlike `x = 2`, which can only set a parameter."""
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _by_name(uses: Sequence[Use]) -> dict[str, list[Use]]:
    """The uses of each name. `x_1` is put with `x_i`, which may be the same name."""
    families = {use.key for use in uses if use.key.endswith("[]")}
    by_name: dict[str, list[Use]] = {}
    for use in uses:
        family = family_of(use.key) + "[]" if families else ""
        by_name.setdefault(family if family in families and use.key[-1:].isdecimal() else use.key, []).append(use)
    return by_name


def _variable(scope: Scope, key: str) -> Variable | None:
    """The one variable with this name in any letter case, or one member of the family."""
    names = scope.names
    if known := scope.model.variables.get(key):
        return known
    found = names.members_in_any_case(key[:-2]) if key.endswith("[]") else names.variables_in_any_case(key)
    if not found:
        return None
    exact = [name for name in found if _is_exact(key, name)]
    return scope.model.variables[(exact or found)[0]] if exact or len(found) == 1 else None


def _is_exact(key: str, variable: str) -> bool:
    return canonical(variable).startswith(key.removesuffix("[]"))


def _is_new(scope: Scope, key: str) -> bool:
    """Whether the name stands for nothing yet, in any position."""
    names = scope.names
    is_taken = names.spelled(key) or names.values_in_any_case(key) or key.lower() in TRUTH
    return not is_taken and _variable(scope, key) is None


def _is_constant(scope: Scope, use: Use, uses: Sequence[Use]) -> bool:
    """Whether this `e` or `pi` is the constant. Beside an event E, `e` may have two roles: `e^2 P(e)`."""
    if use.name.quoted or use.position in (*_RANDOM, Position.INDEX) or not is_free(scope, use.key):
        return False
    if use.position is not Position.NUMBER and scope.names.values_in_any_case(use.key) and not use.is_raised:
        return False
    variable = _variable(scope, use.key)
    is_named = any(each.key == use.key and each.position in _RANDOM for each in uses)
    if variable is None and not is_named:
        return use.is_raised or not _is_paired(scope, [each for each in uses if each.key == use.key])
    if use.key in PI:
        return False
    if not use.in_probability:
        return use.is_raised or _is_only_a_number(use, variable, uses)
    if use.is_raised and (variable is None or variable.kind is Kind.EVENT):
        message = "inside `P( )`, `e` is the event here, and not the constant"
        raise NamingError(message, use.name.span, "for a power of the constant, write `exp( )`")
    return False


def _is_only_a_number(use: Use, variable: Variable | None, uses: Sequence[Use]) -> bool:
    """Whether this `e` cannot be a value of the variable E, as it is in `P(E = e) = e/6`."""
    has_values = variable is not None and variable.kind in (Kind.NUMBER, Kind.OPEN)
    is_mentioned = any(each.key in ("e", "E") and each.position is not Position.NUMBER for each in uses)
    return use.position is Position.NUMBER and not (has_values and is_mentioned)


def _refuse_misspelt_keyword(scope: Scope, statement: ast.Node, uses: Sequence[Use]) -> None:
    for use in uses:
        if use.is_spaced and not use.name.quoted and _is_new(scope, use.key):
            new_names.refuse_misspelt_keyword(scope, use.name, opens=use.name.span.start == statement.span.start)


def _glued_events(scope: Scope, by_name: dict[str, list[Use]]) -> list[Use]:
    """The uses of `A` and `B` that `P(AB)` holds, where both are names of their own and `AB` is not."""
    found = []
    for key, uses in by_name.items():
        if not (as_event := [use for use in uses if use.position is Position.EVENT and not use.name.quoted]):
            continue
        parts = [canonical(part) for part in new_names.letters(key)]
        are_names = all(part in scope.model.variables or (part in by_name and part[0].isupper()) for part in parts)
        if are_names and _is_new(scope, key):
            found += [replace(as_event[0], name=replace(as_event[0].name, text=part), key=part) for part in parts]
    return found


def _glued_numbers(scope: Scope, by_name: dict[str, list[Use]], indices: set[str]) -> list[Use]:
    """The uses of `a` and `b` in `Cov(aX, bY) = ab Cov(X, Y)`: the small letters of new names that are products."""
    glued = {
        key: parts
        for key in by_name
        if (parts := new_names.letters(key)) and len(set(parts)) == len(parts) and _is_new(scope, key)
    }
    if not glued:
        return []

    def is_a_variable(part: str) -> bool:
        return part in scope.model.variables or (part in by_name and part[0].isupper())

    def is_a_symbol(part: str) -> bool:
        return part in indices or new_names.is_a_symbol(scope, part)

    names = set(by_name)
    for key, (first, *rest) in glued.items():
        is_averaged = any(use.position is Position.AVERAGED for use in by_name[key])
        if is_averaged and first.islower() and all(map(is_a_variable, rest)):
            names.add(first)
    return [
        replace(use, name=replace(use.name, text=part), key=canonical(part), is_a_side=False, is_spaced=False)
        for key, parts in glued.items()
        if all(canonical(part) in names or scope.names.spelled(part) or is_a_symbol(part) for part in parts)
        for use in by_name[key]
        if use.position in (Position.NUMBER, Position.AVERAGED, Position.COMPARED) and not use.name.quoted
        for part in parts
        if part.islower()
        and not is_a_symbol(part)
        and (use.position is not Position.COMPARED or not _is_new(scope, part))
    ]


def _refuse_free_and_bound_subscript(scope: Scope, uses: Sequence[Use]) -> None:
    """As a new name, the first `A_i` of `P(A_i) / sum_i P(A_i)` would take the place of each member in the sum."""
    members = {use.name.text for use in uses if use.key.endswith("[]")}
    for use in uses:
        if use.key in members and "_" in use.key and _is_new(scope, use.key):
            hint = "for each member, start the line with a loop such as `for j in 1..3:`, and use its index here"
            raise NamingError(
                f"`{use.key}` has an index elsewhere in this statement, and none here", use.name.span, hint
            )


def _refuse_value_of_a_bare_event(scope: Scope, uses: Sequence[Use]) -> None:
    """Where X is an event, the `x` of `E[Y | X] = 2x` would be a new number, and the fact about `X = 1` alone."""
    numbers = {
        part
        for use in uses
        if use.position is Position.NUMBER and not (use.is_between or scope.names.spelled(use.key))
        for part in (new_names.letters(use.key) if len(use.key) == 2 else ()) or [use.key]
    }
    for use in (use for use in uses if use.position is Position.EVENT and use.key[:1].isupper()):
        name, value, variable = use.key, use.key.lower(), scope.model.variables.get(use.key)
        if value not in numbers or scope.names.spelled(value) or new_names.is_a_symbol(scope, value):
            continue
        if variable and (variable.origin is Origin.DECLARED or _has_symbol(scope, variable)):
            continue
        if (use.is_given and family_of(name) not in MOSTLY_EVENTS) or may_be_a_number(scope, RandomVar(name)):
            hint = f"for each value, write `{name} = {value}`; for an unknown number, declare `param {value}`"
            hint += "" if variable else f"; if `{name}` is no event, declare `var {name}`"
            raise NamingError(f"`{value}` may be each value of `{name}`, or an unknown number", use.name.span, hint)


def _settle_events(scope: Scope, by_name: dict[str, list[Use]]) -> None:
    """A name that may have any values becomes an event if any of its uses is as one."""
    for key, uses in by_name.items():
        as_event = [use for use in uses if use.position is Position.EVENT]
        variable = _variable(scope, key) if as_event else None
        if variable is None or scope.names.spelled(key) not in ([], [variable.name]):
            continue
        if _is_exact(key, variable.name) or not (scope.names.values_in_any_case(key) or _is_paired(scope, uses)):
            if not key.endswith("[]"):
                new_names.settle_as_event(scope, variable.name, as_event[0].name)
            if scope.model.variables[variable.name].kind is Kind.EVENT and not _is_exact(key, variable.name):
                _refuse_two_roles(uses)


def _refuse_two_roles(uses: Sequence[Use]) -> None:
    for use in (use for use in uses if use.position is Position.NUMBER):
        message = f"`{use.name.text}` is an event elsewhere in this statement, and a number here"
        raise NamingError(message, use.name.span, "give the number another name")


def _is_paired(scope: Scope, uses: Sequence[Use]) -> bool:
    """Whether some use is compared with its own variable, as the `x` of `X = x` and `x - 1 < X` is."""
    for use in uses:
        variable = _variable(scope, use.key)
        is_an_event = variable is not None and variable.kind is Kind.EVENT
        is_compared = use.position is Position.COMPARED and not (use.is_signed and is_an_event)
        if is_compared and use.holder and _is_also_exact(scope, use.key, use.holder.uses):
            return True
    return False


def _is_its_variable(scope: Scope, symbol: str, key: str) -> bool:
    if key == symbol or case_folded(key) != case_folded(symbol):
        return False
    variable = _variable(scope, key)
    if variable is None:
        return key[0].isupper() and _is_new(scope, key)
    return _is_exact(key, variable.name) and case_folded(symbol) not in map(
        case_folded, map(label, variable.support.positions)
    )


def _settle_value_symbols(
    scope: Scope, by_name: dict[str, list[Use]], everything: Sequence[Use], statement: ast.Node
) -> None:
    """Where X is a variable, `x` is each of its values throughout the statement, or X itself throughout."""
    for key, uses in by_name.items():
        variable = _variable(scope, key)
        if variable and _is_exact(key, variable.name):
            is_a_table = _has_symbol(scope, variable) and any(use.position is Position.EVENT for use in uses)
            if is_a_table and key.lower() not in by_name:  # so that `P(X) = kx` uses `x`
                _add_symbol(scope, key.lower(), variable)
        elif scope.names.spelled(key) or all(use.name.quoted or use.position is Position.INDEX for use in uses):
            continue
        elif _is_paired(scope, uses):
            _add_symbol(scope, key, variable)
        elif variable and _has_symbol(scope, variable) and not _is_a_label(scope, key, uses):
            if all(use.position is Position.NUMBER for use in uses) and not _is_tabled(scope, variable, everything):
                _settle_lone_symbol(scope, uses[0], variable, _is_about_probability(statement))
            else:
                _settle_symbol(scope, key, variable, uses)


def _has_symbol(scope: Scope, variable: Variable) -> bool:
    return variable.kind not in (Kind.EVENT, Kind.TEXT) and not scope.model.provisional(variable.name)


def _add_symbol(scope: Scope, key: str, variable: Variable | None) -> None:
    if not (scope.names.spelled(key) or (variable and _is_exact(key, variable.name))):
        scope.roles.values.add(key)


def _is_a_label(scope: Scope, key: str, uses: Sequence[Use]) -> bool:
    """Whether the name is a value of some variable, and stands where a value can."""
    places = (use.position in (Position.EVENT, Position.DEFINING) or use.is_equated for use in uses)
    return bool(scope.names.values_in_any_case(key)) and any(places)


def _is_tabled(scope: Scope, variable: Variable, uses: Sequence[Use]) -> bool:
    """Whether the statement runs over the variable's values anyway, as `P(X) = x/6` does."""
    bare = (_variable(scope, use.key) for use in uses if use.position is Position.EVENT)
    return any(each and family_of(each.name) == family_of(variable.name) for each in bare)


def _settle_lone_symbol(scope: Scope, use: Use, variable: Variable, is_about_probability: bool) -> None:
    """An `x` that stands only outside `P( )`. A fact such as `P(A) = x` cannot be meant for each value of X."""
    if variable.kind is Kind.LABEL:  # none of its values is a number, so this is a parameter
        return
    if not scope.may_create or scope.is_a_claim:
        scope.roles.values.add(use.key)
    elif is_about_probability:
        raise _value_or_parameter(use, variable)


def _settle_symbol(scope: Scope, key: str, variable: Variable, uses: list[Use]) -> None:
    """Settle whether `x` is each value of X or X itself, where it is never compared with X."""
    uses = [use for use in uses if use.position is not Position.MEMBER or use.holder]
    alone = [use for use in uses if use.holder and not _holds_a_variable(scope, use.holder)]
    unclear = [use for use in uses if use not in alone and _may_be_either(scope, use, variable)]
    if len(alone) + len(unclear) < len(uses):
        scope.roles.values.add(key)
    elif refused := unclear + [use for use in alone if use.position is Position.AVERAGED]:
        raise _value_or_variable(refused[0], variable)
    else:
        scope.roles.variables.add(key)


def _is_also_exact(scope: Scope, key: str, uses: Sequence[Use]) -> bool:
    """Whether these uses write the `X` of this `x`."""
    return any(_is_its_variable(scope, key, use.key) for use in uses)


def _settle_lookalikes(scope: Scope, by_name: dict[str, list[Use]], everything: Sequence[Use]) -> None:
    """Settle the names that are spelt like an event, a label or an undeclared variable, and have no role yet.

    Where a number can stand, such a name is refused unless it is chosen here.
    """
    for key, uses in by_name.items():
        if key in scope.roles.values or scope.names.spelled(key) or _is_new(scope, key):
            continue
        variable = _variable(scope, key)
        numbers = [use for use in uses if use.position in _AS_A_NUMBER]
        if variable and numbers and (_has_symbol(scope, variable) or _is_also_exact(scope, key, everything)):
            is_a_constant = scope.is_a_claim and all(use.position is Position.AVERAGED for use in uses)
            if is_a_constant and scope.model.provisional(variable.name) and not key.endswith("[]"):
                new_names.new_parameter(scope, replace(uses[0].name, text=key))  # as in `Var(X + x)`
            continue
        is_a_word = len(family_of(key.removesuffix("[]"))) > 1 and not (variable and variable.kind is Kind.OPEN)
        if is_a_word or key in scope.roles.events or all(_lacks_a_variable(scope, use) for use in numbers):
            scope.roles.variables.add(key)


def _lacks_a_variable(scope: Scope, use: Use) -> bool:
    """Whether the use cannot be a constant, as in `P(a = 1)` and `let C = A - b`, and unlike in `P(X > a)`."""
    variable = _variable(scope, use.key)
    if use.position is Position.DEFINING:  # the types of the operands tell logic from arithmetic there
        return True
    if use.position is Position.AVERAGED or variable is None or use.holder is None or use.holder.has_listed_variable:
        return False
    others = ((each.key, _variable(scope, each.key)) for each in use.holder.uses)
    return all(
        its.kind is variable.kind and not _is_exact(key, its.name) if its else key.islower() for key, its in others
    )


def _holds_a_variable(scope: Scope, holder: Holder) -> bool:
    return holder.has_listed_variable or any(_is_random(scope, use) for use in holder.uses)


def _is_random(scope: Scope, use: Use) -> bool:
    if use.position is Position.EVENT:
        return True
    if variable := _variable(scope, use.key):
        return _is_exact(use.key, variable.name) or not (_has_symbol(scope, variable) or scope.names.spelled(use.key))
    if not _is_new(scope, use.key):
        return False
    return use.key[0].isupper() or any(part in scope.model.variables for part in new_names.letters(use.key))


def _may_be_either(scope: Scope, use: Use, variable: Variable) -> bool:
    """Whether the use is like the `y` of `P(X <= y)`, and unlike that of `P(Y <= y)` or `P(X <= y - 1)`."""
    if not (use.is_a_side and use.holder):
        return False
    return not any(other.key != use.key and _is_a_part_of(scope, other, use, variable) for other in use.holder.uses)


def _is_a_part_of(scope: Scope, other: Use, symbol: Use, variable: Variable) -> bool:
    if case_folded(other.key.rstrip("0123456789_[]")) == case_folded(symbol.key.rstrip("0123456789_[]")):
        return "[]" in other.key + symbol.key or _variable(scope, other.key) is variable
    return _is_new(scope, other.key) and variable.name in new_names.letters(other.key)


def _as_variable(use: Use, variable: Variable) -> str:
    if use.key.endswith("[]"):
        return variable.name[: len(use.key) - 2] + use.name.span.text[len(use.key) - 2 :]
    return text_of(RandomVar(variable.name))


def _value_or_variable(use: Use, variable: Variable) -> NamingError:
    written, whole = use.name.span.text, _as_variable(use, variable)
    source, start, _ = use.name.span
    if density := _A_DENSITY_OPENS.search(source.text, max(start - 40, 0), start):
        message = f"`{written}` stands for the values of `{whole}`, and this function takes those of `{density[1]}`"
        return NamingError(message, use.name.span, readings=[density[1].lower()])
    message = f"`{written}` may be the variable `{whole}`, or each of its values"
    hint = "" if use.key.endswith("[]") else f"for each value, start the line with `for {use.key} in {whole}:`"
    return NamingError(message, use.name.span, hint, [whole])


def _value_or_parameter(use: Use, variable: Variable) -> NamingError:
    return new_names.lookalike(use.name.span.text, _as_variable(use, variable), use.name.span)


def _bring_in(scope: Scope, by_name: dict[str, list[Use]]) -> None:
    """Add the new names that stand in several positions, or inside a longer new name.

    The `A` of `P(AB) = P(A) P(B)` is one. Any other is added when its term is built.
    """
    _bring_in_capitals(scope, by_name)
    for key, uses in by_name.items():
        _bring_in_lookalike(scope, key, uses)
    new = {
        key: uses
        for key, uses in by_name.items()
        if not key.endswith("[]") and key not in scope.roles.values and _is_new(scope, key)
    }
    if not new:
        return
    inside = {part for key in new for part in new_names.parts_of(key)}
    for key, uses in sorted(new.items(), key=lambda item: len(item[0])):
        positions = {use.position for use in uses} - {Position.INDEX}
        is_a_factor = key in inside or any(use.is_spaced for use in uses)
        matters = len(positions) > 1 or (is_a_factor and _stands_alone(key, uses, key in inside))
        if matters and _is_new(scope, key) and not new_names.factors_of(scope, key):
            _bring_in_as(scope, replace(uses[0].name, text=key), positions, uses)


def _bring_in_capitals(scope: Scope, by_name: dict[str, list[Use]]) -> None:
    """Of two new names that differ in letter case only, as in `P(g) + P(G = 1)`, the one with capitals comes first."""
    if len(set(map(case_folded, by_name))) == len(by_name):
        return
    alike: dict[str, list[str]] = {}
    for key, uses in sorted(by_name.items()):
        is_inside = any(use.position not in (Position.NUMBER, Position.INDEX) for use in uses)
        if is_inside and not key.endswith("[]") and key not in scope.roles.values and _is_new(scope, key):
            alike.setdefault(case_folded(key), []).append(key)
    for key, *others in alike.values():
        if (
            others
            and not any(part in by_name for part in new_names.parts_of(key))
            and not new_names.factors_of(scope, key)
        ):
            uses = by_name[key]
            as_event = {use.position for other in others for use in by_name[other]} & {Position.EVENT}
            _bring_in_as(scope, replace(uses[0].name, text=key), {use.position for use in uses} | as_event, uses)


def _bring_in_lookalike(scope: Scope, key: str, uses: Sequence[Use]) -> None:
    """Beside an event A or a label a, the `a` of `E[X + a] = E[X] + a` is a parameter on both sides."""
    outside = [use for use in uses if use.position is Position.NUMBER]
    if not 0 < len(outside) < len(uses):
        return
    is_taken = key.endswith("[]") or key in scope.roles.values or scope.names.spelled(key) or key.lower() in TRUTH
    if is_taken or _is_new(scope, key):
        return
    if any(use.position in _RANDOM for use in uses):
        _refuse_two_roles(uses)
    if any(use.position is Position.AVERAGED or not use.is_equated for use in uses if use not in outside):
        new_names.new_parameter(scope, replace(outside[0].name, text=key))


def _stands_alone(key: str, uses: Sequence[Use], is_inside: bool) -> bool:
    """Whether the name is surely one by itself. A word beside another may be in a phrase, and `x` times."""
    is_a_letter = is_inside and len(key) == 1 and key != "x" and uses[0].position is not Position.EVENT
    return is_a_letter or not all(use.is_spaced for use in uses)


def _bring_in_as(scope: Scope, name: ast.Name, positions: set[Position], uses: Sequence[Use]) -> None:
    if Position.EVENT in positions:
        _refuse_two_roles(uses)
        new_names.new_event(scope, name)
    elif Position.MEMBER in positions and len(positions) == 1:
        new_names.new_variable(scope, name)
    elif positions == {Position.NUMBER, Position.COMPARED}:
        hint = f"declare `param {name.text}`, or start the line with `for {name.text} in` and the variable"
        raise NamingError(f"`{name.text}` may be one unknown number, or each value in turn", name.span, hint)
    elif Position.NUMBER in positions or (Position.AVERAGED in positions and not name.text[0].isupper()):
        with scope.at(Place.OUTSIDE):
            new_names.new_parameter(scope, name)
    elif Position.DEFINING not in positions and name.text[0].isupper():
        new_names.new_variable(scope, name)
