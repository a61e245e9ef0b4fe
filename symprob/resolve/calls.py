"""Calls to terms: `P( )`, `E[ ]` and the functions, and whether a name before brackets is a call or a factor."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import is_integer
from symprob.model.dummies import free_dummies
from symprob.model.functions import FUNCTIONS, Function, fold, function_called
from symprob.model.rewrite import summands
from symprob.model.terms import (
    ZERO,
    Const,
    DummyVariable,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    op,
    parameters_in,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Origin
from symprob.resolve.bernoullis import refuse_given_a_bernoulli
from symprob.resolve.comparisons import labelled, refuse_label_after_a_comparison, refuse_lookalikes
from symprob.resolve.continuity import is_continuous, refuse_two_continuous_sides
from symprob.resolve.faces import refuse_rank_or_label
from symprob.resolve.families import bare_families, random_member, with_members
from symprob.resolve.joining_signs import refuse_slash_before_an_event, refuse_slash_in_a_moment
from symprob.resolve.lists import (
    families_in,
    is_a_family,
    is_a_random_member,
    is_applied_to_variables,
    may_be_random,
    plain_name,
    spread,
)
from symprob.resolve.lookup import (
    bare_variable,
    exactly,
    index_over,
    is_known,
    label_term,
    run_together,
    variable_named,
)
from symprob.resolve.meant_as_random import refuse_parameters_meant_as_random
from symprob.resolve.new_names import is_a_symbol, letters
from symprob.resolve.scope import Place, Scope, Want
from symprob.resolve.subscripts import has_members
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.diagnostics import refuse_decimal_comma, refuse_thousands
from symprob.syntax.indicators import not_one_event
from symprob.syntax.tokens import is_probability

# By `function_name`: how each is written back, and how many arguments it takes.
MOMENTS = {"E": ("E", 1), "var": ("Var", 1), "sd": ("SD", 1), "cov": ("Cov", 2), "corr": ("Corr", 2)}
_OTHER_SPELLINGS = {"V": "var", "ρ": "corr", "rho": "corr"}
_WHOLE_PART_SIGNS = ("⌊", "⌈", r"\lfloor", r"\lceil")
CHOICES = ("map", "mle")
ENTROPIES = ("entropy", "information", "H", "I")
OVER_EVENTS = frozenset(name for each in FUNCTIONS.values() if each.takes_events for name in each.spellings)
HOLD_FOR_EACH = (ast.Call, ast.Comparison, ast.Conjunction)  # the events in which a list means all its members
_MOST_READINGS = 3  # variables that `p(1)` is shown to be about
_ALSO_PARAMETERS = ("φ", "ϕ", "phi", "Φ", "Phi", "Γ", "Gamma")
_MAY_NAME_NUMBERS = ("sin", "cos", "tan", "φ", "Φ", "Γ")  # as `φ(p)` is then a product
_OVER_AN_INDEX = {"+": "sum", "*": "prod", "min": "min", "max": "max", "or": "⋃", "and": "⋂"}  # each list's sign
_UNDECLARED = (Origin.PROVISIONAL, Origin.IMPLIED)
_MOMENT_HINTS = {"E": "write `E[X]`", "Cov": "write `Cov(X, Y)`"}


def function_name(call: ast.Call) -> str:
    """The name in lower case, as `MOMENTS`, `CHOICES` and `OVER_EVENTS` list it. Only `E` keeps its capital."""
    name = call.name.text
    return name if name == "E" else _OTHER_SPELLINGS.get(name, name.lower())


def is_of_events(call: ast.Call) -> bool:
    """Whether this function is `P( )`, `odds( )` or a density, whose brackets hold events."""
    return (
        is_probability(call.name.text) or function_name(call) in ("odds", "stationary") or isinstance(call, ast.Density)
    )


def listed_items(scope: Scope, call: ast.Call) -> ast.Exprs:
    """What stands in a function's brackets. In a list, a bare family is all its members."""
    function = function_called(call.name.text)
    return with_members(scope, unbracketed(call).items) if function and function.arity is None else call.group.items


def unbracketed(call: ast.Call) -> ast.Group:
    """The call's brackets, with `X, Y` for the `[X, Y]` of `max([X, Y])`."""
    function = function_called(call.name.text)
    inner = _bracketed_list(call) if function and function.arity is None and not function.takes_events else None
    return replace(call.group, items=inner.items) if inner else call.group


def _bracketed_list(call: ast.Call) -> ast.Group | None:
    """The `[X, Y]` of `max([X, Y])`, or the same in braces."""
    match call.group.items:
        case (ast.Group("[" | "{", (_, _, *_), ()) as inner,):
            return inner
    return None


def is_function(scope: Scope, call: ast.Call, want: Want) -> bool:
    """False for a product such as `n(n + 1)`. True for a `p(1)` that may be either, which `call` then refuses."""
    name, group = call.name.text, call.group
    if isinstance(call, ast.Density) or is_a_random_member(scope, call):
        return True
    if call.name.quoted:
        return False
    if name in ENTROPIES:
        return is_an_entropy(scope, call) and (want is not Want.EVENT or scope.place is Place.OUTSIDE)
    if name == "C":
        return len(group.items) == 2 and not group.given and (want is not Want.EVENT or scope.place is Place.OUTSIDE)
    if want is Want.EVENT and scope.place is not Place.OUTSIDE and name in ("P", "p", "E"):
        return not is_known(scope, call.name)
    if (number := _number_after_p(scope, call)) is not None:
        return _variable_of_index(scope, number) is not None or (
            not _is_p_a_number(scope) and _may_be_a_value(scope, number)
        )
    if name == "mean" and call.name.span.text != name:  # as `\bar X` is read
        return True
    if name in _OTHER_SPELLINGS or name in ("odds", "Odds", "mean"):
        is_logic = want is Want.EVENT and scope.place is not Place.OUTSIDE
        return not (is_logic or _is_a_name(scope, name)) and _has_no_plain_factor(scope, call)
    if is_probability(name) or function_name(call) in (*MOMENTS, *CHOICES):
        return True
    if name in ("quantile", "stationary"):
        return call.name.span.text != name or not _is_a_name(scope, name)
    if name in _ALSO_PARAMETERS and _multiplies_a_new_parameter(scope, call):
        return False
    function = function_called(name)
    is_a_sign = call.name.span.text.startswith(_WHOLE_PART_SIGNS)  # which no name can hide
    return function is not None and (function.is_reserved or is_a_sign or not _is_a_name(scope, name))


def is_an_entropy(scope: Scope, call: ast.Call) -> bool:
    """`H(X)` and `I(X; Y)` are, unless the model has such a name. `H(1 - p)` and the indicator `I(A)` are not."""
    name, group = call.name.text, call.group
    if name not in ENTROPIES or _is_a_name(scope, name):
        return False
    if group.bracket != "(" and not (group.bracket == "[" and is_applied_to_variables(scope, call)):
        return False
    return (
        len(name) > 1
        or len(group.items) > 1
        or (name == "H" and (bool(group.given) or may_be_random(scope, group) or any(families_in(group))))
    )


def _has_calculus(scope: Scope) -> bool:
    return scope.is_in_a_formula or bool(scope.model.infinite)


def _multiplies_a_new_parameter(scope: Scope, call: ast.Call) -> bool:
    """Whether it is the `φ(1 - p)` or `Γ (1 - p)` of a fact, in a model that has no use for these functions."""
    if not scope.may_create or scope.is_a_claim or _has_calculus(scope):
        return False
    is_a_factor = call.name.text in "φϕ" and not isinstance(ast.lone(call.group), ast.Name | ast.Number)
    return is_a_factor or _is_spaced(call)


def _is_a_name(scope: Scope, text: str) -> bool:
    """Whether the model, an index or the rest of the statement has the name, and so hides a function."""
    return bool(scope.names.spelled(text)) or text in scope.bound or text in scope.roles.names


def _has_no_plain_factor(scope: Scope, call: ast.Call) -> bool:
    """False for the `(1 - p)` of `V(1 - p)`, `ρ(1 - ρ)` and `odds (1 - p)`, which multiplies a new parameter."""
    group = call.group
    if len(group.items) > 1 or group.given or any(families_in(group)):
        return True
    if function_name(call) == "corr":
        return False
    is_refused_as_a_factor = len(call.name.text) > 2 or isinstance(ast.lone(group), ast.Name | ast.Number)
    is_logic = any(isinstance(node, ast.Comparison) for node in ast.walk(group))
    return (is_refused_as_a_factor and not _is_spaced(call)) or is_logic or may_be_random(scope, group)


def _is_spaced(call: ast.Call) -> bool:
    return Span(call.span.source, call.name.span.end, call.group.span.start).text.isspace()


def glued_factor(scope: Scope, call: ast.Call) -> tuple[ast.Name, ast.Call] | None:
    """The two factors of `kP(X = k)`, `aE[X]`, `nC(4, 2)`, `σφ(z)` or `xp(x)`. None for any other call."""
    name = call.name
    if len(name.text) != 2 or name.quoted or name.text[1] not in "PpECφϕΦΓ" or is_known(scope, name):
        return None
    if name.text[1] in _ALSO_PARAMETERS and (_is_a_name(scope, name.text[1]) or not _has_calculus(scope)):
        return None
    letter = name.text[0]
    if name.text[1] == "p" and not (letter in scope.bound and _holds_an_index_of_a_variable(scope, call.group)):
        return None
    if not is_a_symbol(scope, letter) and letter not in scope.names.quantities:
        is_a_member = call.group.bracket == "[" and not re.search("[A-Z]", call.group.span.text)
        if is_a_member or not letter.islower() or letter == "x":  # which may be times
            return None
    source, start, end = name.span
    function = ast.Name(name.text[1], span=Span(source, start + 1, end))
    factor = ast.Name(letter, span=Span(source, start, start + 1))
    return factor, ast.Call(function, call.group, span=function.span.to(call.span))


def _holds_an_index_of_a_variable(scope: Scope, group: ast.Group) -> bool:
    """Whether it starts as the `(x)` or `(x | y)` of a sum over the values of X does, unlike that of `kp(1 - p)`."""
    first = group.items[0]
    return isinstance(first, ast.Name) and first.text in scope.bound and variable_named(scope, first) is not None


def _number_after_p(scope: Scope, call: ast.Call) -> ast.Expr | None:
    """The `1 - p` of `p(1 - p)` or the `2` of `p(2)`. None for any other call, and for a sure probability: `p(a)`."""
    match call:
        case ast.Call(ast.Name("p", False), ast.Group(_, (item,), ())) if _looks_like_a_number(scope, item):
            return ast.lone(item)
    return None


def _looks_like_a_number(scope: Scope, expr: ast.Expr) -> bool:
    match expr:
        case ast.Number():
            return True
        case ast.Name(text):
            bound = scope.bound.meaning(text)
            return (
                text in scope.names.quantities
                or text == "p"
                or (isinstance(bound, DummyVariable) and variable_named(scope, expr) is None)
                or (isinstance(bound, Const) and scope.kind(bound) is Kind.NUMBER)
            )
        case ast.Sum(operands) | ast.Product(operands) | ast.Group(_, operands, ()):
            return any(_looks_like_a_number(scope, operand) for operand in operands)
        case ast.Prefix("-" | "+", inner) | ast.Power(inner, _):
            return _looks_like_a_number(scope, inner)
        case ast.Call(name, group):
            return group.bracket == "(" and name.text not in OVER_EVENTS and name.text not in scope.model.variables
    return False


def _is_p_a_number(scope: Scope) -> bool:
    """Whether `p` meant something before this statement, or stands elsewhere in it, whichever side that is on."""
    return "p" in scope.roles.names or (is_known(scope, ast.Name("p")) and "p" not in scope.new_parameters)


def _variable_of_index(scope: Scope, expr: ast.Expr) -> str | None:
    """X, for the `x` of `sum_{x=1}^{3}` or `for x in 1..3`, or the `v` of `for v in X`. `P(x)` is `P(X = x)`."""
    index = index_over(scope, expr)
    is_sure = index is not None and (index.symbol.alias is None or index.symbol.alias.names_its_variable)
    return index.symbol.variable if index and is_sure else None


def _may_be_a_value(scope: Scope, expr: ast.Expr) -> bool:
    """Whether `p(…)` may be a mass function at this number: `p(2)`, `p(k)` or `p(x - 1)`, but not `p(1 - q)`."""
    names = [node for node in ast.walk(expr) if isinstance(node, ast.Name) and not function_called(node.text)]
    if ast.Name("p") in names:
        return False
    if isinstance(expr.operand if isinstance(expr, ast.Prefix) else expr, ast.Number | ast.Name):
        return True
    return bool(_numeric_variables(scope)) and all(may_pick_a_value(scope, name) for name in names)


def may_pick_a_value(scope: Scope, name: ast.Name) -> bool:
    """Whether it is an index, each value of a variable, or a known whole number."""
    if name.text in scope.bound:
        return True
    if quantity := scope.names.quantities.get(name.text):
        value = None if name.text in scope.new_parameters else scope.facts.fixed(quantity)
        return is_integer(value)
    return not scope.names.spelled(name.text) and variable_named(scope, name) in _numeric_variables(scope)


def _numeric_variables(scope: Scope) -> list[str]:
    return [name for name, variable in scope.model.variables.items() if variable.kind in (Kind.NUMBER, Kind.OPEN)]


def _refuse_unclear_p(scope: Scope, expr: ast.Call) -> None:
    """`p(…)` of a number is a probability only for an index named after its variable, where `p` is nothing else."""
    number = _number_after_p(scope, expr)
    if number is None or (_variable_of_index(scope, number) and not _is_p_a_number(scope)):
        return
    named = (variable_named(scope, node) for node in ast.walk(number) if isinstance(node, ast.Name))
    variables = list(dict.fromkeys(filter(None, named))) or _numeric_variables(scope)[:_MOST_READINGS] or ["X"]
    readings = [f"P({text_of(RandomVar(name))} = {number.span.text})" for name in variables]
    message = f"`{expr.span.text}` may be a probability, or a product"
    raise NotationError(message, expr.span, readings=[*readings, f"p * {expr.group.span.text}"])


def _refuse_p_as_a_factor(scope: Scope, expr: ast.Call) -> None:
    """Where a term may be random and `p` is a number, `p(X - Y)` may be a product, even if X and Y are events."""
    group = expr.group
    if expr.name.text != "p" or scope.place is Place.OUTSIDE or len(group.items) != 1 or group.given:
        return
    nodes = list(ast.walk(group))
    is_logic = any(
        isinstance(node, ast.Comparison | ast.Conjunction | ast.Disjunction | ast.Suffix)
        or (isinstance(node, ast.Prefix) and node.operator == "not")
        for node in nodes
    )
    if is_logic or not _is_p_a_number(scope):
        return
    names = [node for node in nodes if isinstance(node, ast.Name)]
    variables = [found for name in names if (found := scope.model.variables.get(exactly(scope, name) or ""))]
    if isinstance(ast.lone(group), ast.Name) and scope.place is not Place.INSIDE:  # `let q = p(Rain)` is no arithmetic
        variables = [variable for variable in variables if variable.origin is Origin.DRAWN]
    if variables or any(has_members(scope, name.text.partition("_")[0]) for name in names):
        readings = [f"P{group.span.text}", f"p * {group.span.text}"]
        raise NotationError(f"`{expr.span.text}` may be a probability, or a product", expr.span, readings=readings)


def call(scope: Scope, expr: ast.Call) -> Term:
    """The term for a call that `is_function` accepts."""
    key, group = function_name(expr), expr.group
    if is_a_random_member(scope, expr):
        return random_member(scope, expr)
    if is_of_events(expr):
        _refuse_unclear_p(scope, expr)
        _refuse_p_as_a_factor(scope, expr)
        on, bar = ((), group.given) if isinstance(expr, ast.Density) else _after_the_bar(scope, expr)
        start = len(scope.bare_conditions)
        with scope.at(Place.INSIDE):
            event = events_in(scope, group)
            given = conditions(scope, bar, start)
        refuse_parameters_meant_as_random(scope, (*conjuncts(event), *conjuncts(given)), expr.span, are_averaged=False)
        if isinstance(expr, ast.Density):
            return _without_inner_tables(_density(scope, expr, event, given), expr)
        if key == "stationary":
            from symprob.resolve.chain_terms import stationary

            return stationary(scope, expr, event, given)
        _refuse_mass_for_density(scope, expr)
        _refuse_cdf_at_random(expr, event)
        chance = _measured(scope, Prob(event, given), on, expr)
        return op("/", chance, _measured(scope, Prob(op("not", event), given), on, expr)) if key == "odds" else chance
    if key in MOMENTS:
        _refuse_v_as_a_factor(scope, expr)
        return _moment(scope, expr, *MOMENTS[key])
    if key == "quantile":
        return _quantile(scope, expr)
    if key in CHOICES:
        raise NotationError(f"`{expr.name.span.text}` is a question of its own", expr.span, "put it alone on a line")
    if group.given:
        raise NotationError(f"`{expr.name.text}` takes no bar", group.span, "a bar belongs inside `P( )` or `E[ ]`")
    function = function_called(expr.name.text)
    assert function is not None
    if function.name in _MAY_NAME_NUMBERS and scope.may_create and expr.name.text not in scope.model.constants:
        scope.model.journal.put(scope.model.constants, expr.name.text, expr.span)
    term = function.term(*_arguments(scope, expr, function))
    return scope.as_a_total(term) if function.name in ("+", "*", "max", "min") else term


def _density(scope: Scope, expr: ast.Call, event: Term, given: Term) -> Moment:
    """Refuses the density of what has a mass function, and a value that is random."""
    equations = tuple(part for part in conjuncts(event) if is_op(part, "="))
    for equation, item in zip(equations, expr.group.items, strict=True):
        if is_random(equation.operands[1]) or not is_random(equation.operands[0]):
            hint = "write `f_X(x)` or `f_X(2)`; for an unknown number, declare it with `param`"
            raise NotationError("a density is that of something random, at a value that is not", item.span, hint)
    if not any(is_continuous(scope.model, equation.operands[0]) for equation in equations):
        subject = text_of(equations[0].operands[0])
        message = f"`{subject}` is not continuous, so it has no density"
        raise NamingError(message, expr.span, readings=[text_of(Prob(event, given))])
    return Moment("density", equations, given)


def _refuse_cdf_at_random(expr: ast.Call, event: Term) -> None:
    """`F_X(e^X)` is a random variable, and not the `P(X <= e^X)` that it has been written out as."""
    for bound in conjuncts(event) if expr.name.span.text.startswith("F") else ():
        if is_op(bound, "<=") and is_random(bound.operands[1]):
            raise at_a_random_value("a CDF", expr.group.span)


def at_a_random_value(what: str, span: Span) -> NotationError:
    """The error for a density or a CDF of a variable."""
    hint = "for a function of a variable, write out the formula, as in `let Y = 1 - e^(-X)`"
    return NotationError(f"{what} is taken at a value that is not random", span, hint)


def _refuse_mass_for_density(scope: Scope, expr: ast.Call) -> None:
    """Some books write `p(x)` for a density. As a probability it would be 0."""
    names = [item for item in expr.group.items if isinstance(item, ast.Name)] if scope.model.infinite else []
    for variable in filter(None, (variable_named(scope, name) for name in names)):
        if is_continuous(scope.model, RandomVar(variable)) and scope.model.has_infinitely_many(variable):
            name = next(name for name in names if variable_named(scope, name) == variable)
            value = f"{variable} = {name.text.lower()}"
            readings = [f"f{expr.group.span.text}", f"P{expr.group.span.replacing(name.span, value)}"]
            message = f"`{variable}` is continuous, so this may be its density, or the probability of one value"
            raise NotationError(message, expr.span, readings=readings)


def _quantile(scope: Scope, expr: ast.Call) -> Term:
    require_arguments(expr, len(expr.group.items), 2, "write `quantile(X, 0.9)`, or `quantile(X, 0.9 | A)`")
    (item, written_level), start = expr.group.items, len(scope.bare_conditions)
    with scope.at(Place.INSIDE, is_averaging=True):
        refuse_slash_in_a_moment(scope, item)
        if not expr.group.given:
            refuse_slash_before_an_event(scope, item)
        operand, level = scope.number(item), scope.number(written_level)
    with scope.at(Place.INSIDE):
        given = conditions(scope, expr.group.given, start)
    if is_random(level):
        raise NotationError("the level of a quantile cannot be random", written_level.span, "write `quantile(X, 0.9)`")
    if not is_random(operand):
        _doubt_new_parameter(scope, operand, expr)
    refuse_parameters_meant_as_random(scope, (operand,), expr.span, are_averaged=True)
    return _without_inner_tables(Moment("quantile", (operand, level), given), expr)


def _arguments(scope: Scope, expr: ast.Call, function: Function) -> list[Term]:
    """The arguments of a call, with each family written out. Refuses a number of them that the function cannot take."""
    items = listed_items(scope, expr)
    if function.name == "mean":
        _refuse_mean_of_one(scope, expr)
    if function.is_reserved and function.arity is None:
        _refuse_family_or_new_name(scope, expr)
    of_any_kind = partial(_label_or_number, scope) if function.takes_labels else scope.number
    arguments = spread(scope, items, partial(plain_event, scope) if function.takes_events else of_any_kind)
    if function.name == "sqrt":
        _refuse_letters_after_a_root(scope, expr)
    if function.arity is not None:
        if function.name in ("floor", "ceil") and not any(map(is_random, arguments)):
            _refuse_new_factor(scope, expr)
        require_arguments(expr, len(arguments), function.arity, function.hint)
        return arguments
    refuse_unclear_lists(expr, lambda part: any(bare_families(scope, part)))
    if function.name == "count" and arguments[1:] and expr.name.span.text.startswith("1"):
        raise not_one_event(expr.span)
    if not function.takes_events:
        _refuse_possible_product(scope, expr)
        refuse_thousands((_bracketed_list(expr) or expr.group).items)
    if len(arguments) == 1 and function.name != "count":  # `count(A)` is the indicator of one event
        _refuse_namesake_of_a_family(scope, expr)
    if function.name in _OVER_AN_INDEX and len(items) == 1 and items == expr.group.items:
        _refuse_list_of_one(scope, expr, function, arguments)
    for pair in pairwise(arguments) if function.takes_labels else ():
        refuse_lookalikes(scope, pair, expr, expr)
    if function.name == "order_statistic" and arguments:
        arguments[0] = _rank(scope, expr, arguments)
    if function.name == "multinomial":
        _doubt_total(scope, arguments, expr)
    if not arguments and function.empty is None:
        raise ModelError(f"an empty list has no {function.written}", expr.span, "check the ends of its range")
    return arguments


def refuse_unclear_lists(call: ast.Call, has_a_bare_family: Callable[[ast.Expr], bool]) -> None:
    """Refuses a function of a list that may take other items than it seems to, whether or not its length is known."""
    if (function := function_called(call.name.text)) is None or function.arity is not None:
        return
    _refuse_list_taken_inside(call, has_a_bare_family)
    if function.name in _OVER_AN_INDEX and not has_a_bare_family(call.group):
        _refuse_one_member(call, function)
    if function.name in ("or", "count"):
        _refuse_bracketed_events(call)
        _refuse_lists_in_step(call, has_a_bare_family)
    if not function.takes_events:
        _refuse_list_in_a_probability(call)


def _label_or_number(scope: Scope, expr: ast.Expr) -> Term:
    refuse_rank_or_label(scope, expr)
    if isinstance(expr, ast.Name) and expr.quoted and _is_a_label(scope, expr.text):
        return label_term(scope, expr.text)
    term = labelled(scope, expr) if plain_name(scope, expr) else scope.resolve(expr, Want.NUMBER)
    if isinstance(term, Const) and isinstance(term.value, str) and scope.names.values_in_any_case(term.value):
        return label_term(scope, term.value)
    return term


def _is_a_label(scope: Scope, text: str) -> bool:
    """Whether some variable has this value, and none has this name."""
    is_a_value = any(value == text for _, value in scope.names.values_in_any_case(text))
    return is_a_value and text not in scope.model.variables


def _refuse_bracketed_events(expr: ast.Call) -> None:
    """Commas in brackets mean "and", but in `any([A, B])` the brackets may only hold the list."""
    if inner := _bracketed_list(expr):
        shown = [item.span.text for item in inner.items]
        listed = ", ".join(shown)
        readings = [expr.span.replacing(inner.span, each) for each in (listed, f"({listed})")]
        raise NotationError("this may be a list of events, or the one event that all happen", expr.span, "", readings)


def _refuse_lists_in_step(call: ast.Call, has_a_bare_family: Callable[[ast.Expr], bool]) -> None:
    """In `count(X = 1, Y = 1)` and `any(D > 2, D < 5)`, a comma may join events of each member, or only two lists.

    No member meets both parts of `count(D = 1, D = 6)`, so there it joins lists.
    """
    items = call.group.items
    lists = [it for it in items if isinstance(it, ast.Comparison) and (any(families_in(it)) or has_a_bare_family(it))]
    if len(items) < 2 or len(lists) < len(items):
        return
    are_exclusive = all(it.operators == ("=",) and it.operands[0] == lists[0].operands[0] for it in lists)
    if not are_exclusive and len({family.group.items for it in lists for family in families_in(it)}) < 2:
        name, shown = call.name.text, [it.span.text for it in items]
        apart = (" + " if name.lower() == "count" else " or ").join(f"{name}({it})" for it in shown)
        readings = [f"{name}({' and '.join(shown)})", f"({apart})"]
        raise NotationError("these may be about the same member, or be separate lists", call.span, readings=readings)


def _refuse_mean_of_one(scope: Scope, expr: ast.Call) -> None:
    """`mean(X)` is an expectation in some books, and the average of a list of one in others."""
    first, *rest = (_bracketed_list(expr) or expr.group).items
    if not rest and not any(families_in(first)) and not any(bare_families(scope, first)):
        shown, is_inside = first.span.text, scope.place is not Place.OUTSIDE
        message = "this may be an expectation, or the average of a list of one"
        hint = "for the average of several, list them: `mean(X[1..3])`"
        raise NotationError(message, expr.span, hint, [f"E[{shown}]", f"({shown})"] if is_inside else [f"E[{shown}]"])


def _rank(scope: Scope, expr: ast.Call, arguments: list[Term]) -> Term:
    """The first argument of an order statistic, as a number if the facts fix it."""
    rank, size = fold(arguments[0], {}), len(arguments) - 1
    is_a_quantity = not (isinstance(rank, Const) or is_random(rank) or free_symbols(rank) or free_dummies(rank))
    if is_a_quantity and (value := scope.facts.fixed(rank)) is not None:
        rank = Const(value)
    if isinstance(rank, Const) and rank.value not in range(1, size + 1):
        raise ModelError(f"the rank of this order statistic must be from 1 to {size}", expr.span, "1 is the least")
    return rank


def _refuse_list_of_one(scope: Scope, expr: ast.Call, function: Function, arguments: list[Term]) -> None:
    """As lists of one, `max(X)` and `sum(x P(X = x))` would be what is in their brackets, and run over no values."""
    (item,) = expr.group.items
    is_listed = isinstance(item, ast.Name) and (item.text in scope.bound or is_a_family(scope, item.text))
    if (
        is_listed
        or len(arguments) != 1
        or any(families_in(item))
        or item.span.text != expr.group.span.text[1:-1].strip()
    ):
        return
    if function.name in ("min", "max") and is_random(arguments[0]):
        end = "least" if function.name == "min" else "greatest"
        message = f"this may be the {end} value that `{item.span.text}` can take, or the {end} of a list of one"
        hint = f"write that value as a number, or list several, as in `{expr.name.text}(X, Y)`"
        raise NotationError(message, expr.span, hint)
    for symbol in (each for each in free_symbols(arguments[0]) if each not in scope.bound.values()):
        raise _over_no_index(expr, function, text_of(symbol).lower())


def _refuse_one_member(call: ast.Call, function: Function) -> None:
    """`sum(X_i)` is meant over every i, and as a list of one it would be `X_i` itself."""
    nodes = list(ast.walk(call.group))
    is_a_run = any(isinstance(it, ast.IntegerRange | ast.Dots) for it in nodes)
    if len(call.group.items) > 1 or "," in call.span.text or is_a_run:
        return
    subscripts = {it.text.rpartition("_")[2] for it in nodes if isinstance(it, ast.Name) and "_" in it.text}
    members = (it.group for it in nodes if isinstance(it, ast.Call) and it.group.bracket == "[")
    subscripts |= ast.names_under(*(it for group in members for it in group.items if isinstance(it, ast.Name)))
    for index in sorted(subscripts.intersection("ijkmnt") - ast.bound_by(*nodes)):
        raise _over_no_index(call, function, index)


def _over_no_index(call: ast.Call, function: Function, index: str) -> NotationError:
    inside = call.group.items[0].span.text
    hint = f"put the index under the sign, as in `{_OVER_AN_INDEX[function.name]}_{index} ({inside})`"
    return NotationError(f"this may run over `{index}`, or be a list of one", call.span, hint)


def _refuse_family_or_new_name(scope: Scope, expr: ast.Call) -> None:
    """Where a name may be new, the `X` of `max(X, 0)` need not have anything to do with `X1` and `X2`."""
    items = (_bracketed_list(expr) or expr.group).items
    if len(items) > 1 and scope.may_create and scope.place is not Place.LET:
        for name, members in (each for item in items for each in bare_families(scope, item)):
            hint = f"for the members, give their range, as in `{name.text}[1..3]`; declare a new name above"
            message = f"`{name.text}` may be a new name, or all the members of the family of `{min(members.values())}`"
            raise NamingError(message, name.span, hint)


def _refuse_namesake_of_a_family(scope: Scope, expr: ast.Call) -> None:
    """Beside `D1` and `D2`, `sum(D)` and `sum(E[D])` are unlikely to be lists of one, about an undeclared D."""
    nodes = list(ast.walk(expr.group))
    called = {id(node.name) for node in nodes if isinstance(node, ast.Call)}
    for name in (node for node in nodes if isinstance(node, ast.Name) and id(node) not in called):
        variable = scope.model.variables.get(name.text)
        is_undeclared = variable.origin in _UNDECLARED if variable else name.text in scope.new_parameters
        if is_undeclared and name.text not in scope.bound and is_a_family(scope, name.text):
            message = f"`{name.text}` may be a name of its own here, or all the members of a family"
            hint = (
                f"for the members, give their range or an index, as in `{name.text}[1..3]` or `sum_i E[{name.text}[i]]`"
            )
            raise NamingError(message, expr.span, hint, [expr.group.items[0].span.text])


def _doubt_total(scope: Scope, sizes: list[Term], expr: ast.Call) -> None:
    """Books put the total of the groups first, where `multinomial` takes only their sizes."""
    first, rest = fold(sizes[0], {}), fold(op("+", ZERO, *sizes[1:]), {})
    if len(sizes) > 2 and isinstance(first, Const) and isinstance(rest, Const) and first.value == rest.value:
        scope.notes.append(f"each number in `{expr.span.text}` is a group; if the first is the total, leave it out")


def _refuse_letters_after_a_root(scope: Scope, expr: ast.Call) -> None:
    """With no brackets, `√nX` and `\\sqrt np` may take only their first letter, though `√npq` takes all three."""
    name = expr.group.items[0]
    if not isinstance(name, ast.Name):
        return
    sign = expr.span.text.removesuffix(name.text).strip()
    is_unclear = sign == r"\sqrt" or (sign == "√" and not re.fullmatch("[a-z]+", name.text))
    if is_unclear and run_together(scope, name):
        first, *rest = letters(name.text)
        readings = [f"√({name.text})", f"√({first}) {' '.join(rest)}"]
        raise NotationError(f"it is not clear how far this `{sign}` reaches", expr.span, readings=readings)


def _refuse_new_factor(scope: Scope, expr: ast.Call) -> None:
    """Where a name may be new, `floor (1 - p)` with its space may be a parameter times a bracket."""
    if scope.may_create and scope.place is not Place.LET and _is_spaced(expr):
        name, group = expr.name.text, expr.group.span.text
        message = f"`{name}` may be a function, or a new number"
        raise NotationError(message, expr.span, readings=[f"{name}{group}", f"{name} * {group}"])


def _refuse_v_as_a_factor(scope: Scope, expr: ast.Call) -> None:
    """Where a new capital is a variable, `E[V(X + Y)]` may be the mean of a product."""
    group = expr.group
    is_one_factor = len(group.items) == 1 and not group.given and not isinstance(ast.lone(group), ast.Name)
    if expr.name.text == "V" and is_one_factor and scope.is_averaging and scope.may_create:
        readings = [f"Var{group.span.text}", f"V * {group.span.text}"]
        raise NotationError("`V` may be a variance, or a new variable", expr.span, readings=readings)


def _refuse_possible_product(scope: Scope, expr: ast.Call) -> None:
    """Refuses `sd (n - 1)` after `let sd = 2`, which is more likely a product than the deviation of a constant."""
    name, group = expr.name.text, expr.group
    is_one_factor = group.bracket == "(" and len(group.items) == 1 and not group.given and not any(families_in(group))
    if name in scope.names.quantities and is_one_factor:
        readings = [f"{name} * {group.span.text}"]
        raise NotationError(f"`{name}` is a number here, and also a function", expr.span, readings=readings)


def _refuse_list_in_a_probability(expr: ast.Call) -> None:
    """Refuses `sum(P(A[1..3]))`, which may add three probabilities, or be that of all three events."""
    for inner in (node for item in expr.group.items for node in ast.walk(item)):
        if not (isinstance(inner, ast.Call) and is_probability(inner.name.text)):
            continue
        for item in (*inner.group.items, *inner.group.given):
            for family in families_in(item):
                whole, indices = expr.span, family.group.span
                one, joint = whole.replacing(indices, "[i]"), whole.replacing(item.span, f"all({item.span.text})")
                each = f"{expr.name.text}_{{i in {indices.text[1:-1]}}} {one[len(expr.name.text) :]}"
                readings = [each, joint] if function_name(expr) in ("sum", "prod") else [joint]
                hint = "" if len(readings) > 1 else "for one probability each, list them"
                raise NotationError("this may be one probability for each member, or one of all", whole, hint, readings)


def _refuse_list_taken_inside(expr: ast.Call, has_a_bare_family: Callable[[ast.Expr], bool]) -> None:
    """Refuses `sum(max(X[1..3], 0))`, where the inner function may take the whole list, or each member in turn."""
    if len((_bracketed_list(expr) or expr.group).items) != 1:
        return
    is_a_list = any(families_in(expr.group)) or has_a_bare_family(expr.group)
    for inner in ast.walk(expr.group):
        if not isinstance(inner, ast.Call) or len((_bracketed_list(inner) or inner.group).items) < 2:
            continue
        function, family = function_called(inner.name.text), next(families_in(inner.group), None)
        if not function or function.arity is not None:
            continue
        message = f"this `{inner.name.text}` may take each member in turn, or all of them at once"
        if is_a_list and _is_compared_with_its_members(expr.group.items[0], inner):
            continue
        if is_a_list and (family or has_a_bare_family(inner.group)):
            hint = "for each in turn, use an index, as in `sum_i W[i] max(X[i], 0)`; for all, write `max(max(X), 0)`"
            raise NotationError(message, expr.span, hint)
        if family:
            indices, item = family.group.span.text, expr.group.items[0].span.text
            each = f"{expr.name.text}_{{i in {indices[1:-1]}}} ({item.replace(indices, '[i]')})"
            readings = [each, item] if function_name(expr) in ("sum", "prod") else [item]
            hint = "" if len(readings) > 1 else "for one term each, list them"
            raise NotationError(message, expr.span, hint, readings)
        if has_a_bare_family(inner.group):
            hint = "for one term each, use an index, as in `sum_i max(X[i], 0)`"
            raise NotationError(message, expr.span, hint, [expr.group.items[0].span.text])


def _is_compared_with_its_members(item: ast.Expr, call: ast.Call) -> bool:
    """Whether the item is like `X[1..3] = max(X[1..3], 2)`, which asks of each member whether it is the greatest."""
    if not isinstance(item, ast.Comparison) or call not in item.operands:
        return False
    return all(family in item.operands for family in families_in(call.group)) and any(families_in(call.group))


def require_arguments(expr: ast.Call, found: int, wanted: int, hint: str = "") -> None:
    """Raises `NotationError` unless the call has as many arguments as are wanted."""
    if found != wanted:
        refuse_decimal_comma(expr.span)
        message = f"`{expr.name.text}` takes {wanted} {'arguments' if wanted > 1 else 'argument'}, not {found}"
        raise NotationError(message, expr.group.span, hint or "check the commas in its brackets")


def _moment(scope: Scope, expr: ast.Call, kind: str, arity: int) -> Term:
    start = len(scope.bare_conditions)
    with scope.at(Place.INSIDE, is_averaging=True):
        for item in expr.group.items:
            refuse_slash_in_a_moment(scope, item)
        operands = tuple(spread(scope, expr.group.items, scope.number))
        if not expr.group.given:
            refuse_slash_before_an_event(scope, expr.group.items[-1])
    require_arguments(expr, len(operands), arity, _MOMENT_HINTS.get(kind, ""))
    if not any(map(is_random, operands)):
        _refuse_possible_product(scope, expr)
    for operand in (each for each in operands if not is_random(each)):
        _doubt_new_parameter(scope, operand, expr)
    shifts = (part for each in operands for part in summands(scope.model, each) if not is_random(part))
    unseen = (
        tuple(shifts) if kind != "E" and scope.names.quantities else ()
    )  # a spread would not show that they are constants
    refuse_parameters_meant_as_random(scope, (*operands, *unseen), expr.span, are_averaged=True)
    on, bar = _after_the_bar(scope, expr)
    with scope.at(Place.INSIDE):
        given = conditions(scope, bar, start, by_any_name=not all(map(is_random, operands)))
    refuse_parameters_meant_as_random(scope, conjuncts(given), expr.span, are_averaged=False)
    if kind != "Corr":
        return _measured(scope, Moment(kind, operands, given), on, expr)
    deviations = (_measured(scope, Moment("SD", (each,), given), on, expr) for each in operands)
    return op("/", _measured(scope, Moment("Cov", operands, given), on, expr), op("*", *deviations))


def _after_the_bar(scope: Scope, expr: ast.Call) -> tuple[Terms, ast.Exprs]:
    """The random terms that make the call a random variable, and the events."""
    if not expr.group.given or scope.place not in (Place.INSIDE, Place.LET):
        return (), expr.group.given
    from symprob.resolve.conditionals import given_at_random

    return given_at_random(scope, expr.group.given, may_be_new=not is_of_events(expr))


def _measured(scope: Scope, measure: Prob | Moment, on: Terms, expr: ast.Call) -> Term:
    if not on:
        return _without_inner_tables(measure, expr)
    from symprob.resolve.conditionals import conditional

    _without_inner_tables(measure, expr)
    return conditional(scope, measure, on, expr)


def _doubt_new_parameter(scope: Scope, operand: Term, expr: ast.Call) -> None:
    """`Var(c) = 0` is worth checking, but whoever states `Var(income) = 4` means a variable."""
    for name in (name for name in parameters_in(operand) if name in scope.new_parameters):
        finding = f"`{name}` is new and starts with no capital, so it is a parameter, and not random"
        if not scope.is_a_claim:
            raise NamingError(finding, expr.span, f"for a variable, first declare `var {name}`, with its values")
        scope.notes.append(f"{finding}; for a variable, declare `var {name}`")


def _without_inner_tables(term: Prob | Moment, expr: ast.Call) -> Term:
    """The term, unless a table stands inside it. In `E[P(X | Y = 1)]` the inner part has no one value."""
    inside = (term.event, term.given) if isinstance(term, Prob) else (*term.operands, term.given)
    if expr.span.text.count("(") + expr.span.text.count("[") > 1:
        for inner in walk(*inside, stop=(Prob, Moment)):
            if isinstance(inner, Prob | Moment) and any(each.written == each.variable for each in free_symbols(inner)):
                hint = "sum over the values, as in `sum_y E[X | y] P(y)`"
                raise NotationError("a table cannot stand inside `P( )` or `E[ ]`", expr.span, hint)
    return term


def events(scope: Scope, items: ast.Exprs) -> Term:
    """A list of events, all of which happen."""
    for item in items:
        if isinstance(item, ast.Number) and len(items) > 1:
            refuse_decimal_comma(items[0].span.to(items[-1].span))
        if not isinstance(item, HOLD_FOR_EACH) and any(families_in(item)):
            raise all_or_any(item.span)
    for first, second in pairwise(items):
        _doubt_shared_bounds(scope, first, second)
    refuse_label_after_a_comparison(scope, items)
    return all_of(spread(scope, items, scope.event))


def all_or_any(event: Span) -> NotationError:
    """The error for a list under `not` or `or`, which need not hold for each member."""
    readings = [f"all({event.text})", f"any({event.text})"]
    return NotationError("this may mean all of them, or any", event, readings=readings)


def _doubt_shared_bounds(scope: Scope, first: ast.Expr, second: ast.Expr) -> None:
    """Books write `0 < X, Y < 1` for the unit square."""
    match first, second:
        case ast.Comparison((low, left), (above,)), ast.Comparison((right, high), (below,)) if {above[0], below[0]} in (
            {"<"},
            {">"},
        ) and left != right:
            are_bounds = not any(may_be_random(scope, each) for each in (low, high))
            if are_bounds and plain_name(scope, left) and plain_name(scope, right):
                both = ", ".join(
                    f"{low.span.text} {above} {it.span.text} {below} {high.span.text}" for it in (left, right)
                )
                scope.notes.append(f"`{first.span.to(second.span).text}` gives each one bound; for two, write `{both}`")


def conditions(scope: Scope, items: ast.Exprs, start: int | None = None, by_any_name: bool = False) -> Term:
    """The events after a bar. `start` is the number of bare conditions that the scope had at the opening bracket."""
    start = len(scope.bare_conditions) if start is None else start
    given = events(scope, items)
    refuse_given_a_bernoulli(scope, scope.bare_conditions[start:], given, by_any_name)
    refuse_two_continuous_sides(scope.model, given, items)
    for item in (each for each in map(ast.lone, items) if _is_bare(each)):
        scope.bare_conditions.append((item, events(scope, (item,)) if items[1:] else given))
    return given


def _is_bare(event: ast.Expr) -> bool:
    """Whether it could be a number too, as `Y`, `Y[1..2]`, `(X, Y)`, `X (Y)` and `X - Y` could."""
    if isinstance(event, ast.Group):
        return all(map(_is_bare, event.items))
    if isinstance(event, ast.Sum | ast.Product):
        return all(map(_is_bare, event.operands))
    if isinstance(event, ast.Call):
        return event.group.bracket == "[" or (not function_called(event.name.text) and _is_bare(event.group))
    return isinstance(event, ast.Name) or (isinstance(event, ast.Each) and _is_bare(event.body))


def events_in(scope: Scope, group: ast.Group) -> Term:
    """The events left of any bar in these brackets, all of which happen."""
    event = events(scope, group.items)
    refuse_set_of_outcomes(scope, group, scope.event)
    return event


def refuse_set_of_outcomes(scope: Scope, group: ast.Group, resolve: Callable[[ast.Expr], Term]) -> None:
    """Braces round events mean all of them, but round values of one variable, as in `{HH, HT}`, any of them."""
    if group.bracket != "{" or len(group.items) < 2:
        return
    bare = tuple(item for item in group.items if not any(isinstance(node, ast.Comparison) for node in ast.walk(item)))
    values: dict[str, Term] = {}
    for part in conjuncts(all_of(spread(scope, bare, resolve))):
        name, value = _outcome(part)
        if name and values.setdefault(name, value) != value:
            shown = [item.span.text for item in group.items]
            readings = [f"({f' {word} '.join(shown)})" for word in ("or", "and")]
            message = f"these are values of `{name}`, so this may mean any of them, or all"
            raise NotationError(message, group.span, readings=readings)


def _outcome(event: Term) -> tuple[str, Term]:
    """The variable and its value, if that is all that the event says. Otherwise the name is empty."""
    match event:
        case Op("=", (RandomVar(name), value)):
            return name, value
        case RandomVar(name) | Op("not", (RandomVar(name),)):
            return name, Const(isinstance(event, RandomVar))
    return "", event


def plain_event(scope: Scope, expr: ast.Expr) -> Term:
    """An event that is not a bare variable standing for each of its values."""
    return as_plain_event(scope, scope.resolve(expr, Want.EVENT), expr)


def as_plain_event(scope: Scope, term: Term, expr: ast.Expr) -> Term:
    """`plain_event`, for an expression that is already resolved to this term."""
    if stands_for_each_value(scope, scope.as_event(term, expr)):
        name = bare_variable(term)
        raise NotationError(f"`{name}` is not an event", expr.span, f"say which value: `{name} = …`")
    return term


def stands_for_each_value(scope: Scope, term: Term) -> bool:
    """Whether it is a bare variable, as the D of `P(D)`, that is no event and that no index runs over."""
    match term:
        case Op("=", (RandomVar(name), ValueSymbol(written=written) as symbol)) if (
            bare_variable(term) == name == written
        ):
            return symbol not in scope.bound.values() and scope.model.variables[name].kind is not Kind.EVENT
    return False
