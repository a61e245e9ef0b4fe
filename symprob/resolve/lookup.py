"""What a name stands for: the numbered rules of the language reference, in order."""

import re

from symprob import limits
from symprob.errors import Edit, NamingError, NotationError, closest
from symprob.model.names import canonical, case_folded, family_of
from symprob.model.terms import Const, DummyVariable, Op, RandomVar, Term, Value, ValueSymbol, op
from symprob.model.unparse import name_node, text_of
from symprob.model.variables import Kind, Origin, label
from symprob.resolve import constants, faces, new_names
from symprob.resolve.lists import is_a_random_family, plain_name
from symprob.resolve.scope import Over, Place, Scope, Want, index_key
from symprob.resolve.subscripts import has_members, spelled_out
from symprob.syntax import ast
from symprob.syntax.diagnostics import keywords_like
from symprob.syntax.postlexer import KEYWORDS

TRUTH = {"true": True, "false": False}


def exactly(scope: Scope, name: ast.Name) -> str | None:
    """The variable, parameter or `let` with this name in this letter case, as the model spells it; or None."""
    known = scope.names.spelled(name.text)
    if len(known) > 1:
        raise NamingError(f"`{name.text}` may be either of two variables", name.span, readings=known)
    return known[0] if known else None


def is_known(scope: Scope, name: ast.Name) -> bool:
    """Whether one of rules 1 to 5 applies to the name here, or it is a constant or a truth value."""
    text = name.text
    if text in scope.bound or text.lower() in TRUTH or scope.names.spelled(text) or is_constant(scope, name):
        return True
    if scope.roles.is_a_value(text):
        return True
    loosely = scope.place in (Place.INSIDE, Place.LET)
    return loosely and bool(scope.names.values_in_any_case(text) or scope.names.variables_in_any_case(text))


def is_truth_value(scope: Scope, expr: ast.Expr) -> bool:
    """Whether it is the word `true` or `false`, and no label or name."""
    if not isinstance(expr, ast.Name) or expr.text.lower() not in TRUTH:
        return False
    return not (scope.names.spelled(expr.text) or scope.names.values_in_any_case(expr.text))


def is_constant(scope: Scope, name: ast.Name) -> bool:
    """Whether this use of `e` or `pi` is the constant. Right of `~`, only the model's names decide that."""
    if name.quoted or name.text not in constants.CONSTANTS or name.text in scope.bound:
        return False
    is_unsurveyed = scope.place is Place.LAW and not scope.roles.is_a_value(name.text)
    return name.span in scope.roles.constants or (is_unsurveyed and constants.is_free(scope, name.text))


def variable_named(scope: Scope, name: ast.Name) -> str | None:
    """The variable with this name, exactly or apart from letter case."""
    known = exactly(scope, name)
    if known in scope.model.variables:
        return known
    alike = scope.names.variables_in_any_case(name.text)
    return alike[0] if len(alike) == 1 else None


def is_each_value(scope: Scope, item: ast.Expr) -> bool:
    """Whether it is the `y` of a variable `Y`."""
    if not isinstance(item, ast.Name) or item.text in scope.model.variables:
        return False
    return item.text[0].islower() and (item.text in scope.bound or variable_named(scope, item) is not None)


def label_term(scope: Scope, value: Value) -> Const:
    """A value as a term, in quotes if its bare spelling would name something else."""
    is_shadowed = isinstance(value, str) and (value in scope.bound or bool(scope.names.spelled(value)))
    return Const(value, '"' if is_shadowed else getattr(value, "text", ""))


def index_named_after(scope: Scope, variable: str, copy: int = 0) -> Over | None:
    """The innermost index that is named after the variable, with this many primes."""
    indices = reversed(scope.over.values())
    return next((each for each in indices if (each.symbol.variable, each.symbol.copy) == (variable, copy)), None)


def index_over(scope: Scope, expr: ast.Expr) -> Over | None:
    """The index that the expression is, if that runs over a variable."""
    if not scope.over:
        return None
    inner, primes = without_primes(ast.lone(expr))
    name = plain_name(scope, inner)
    return scope.over.get(index_key(name.text, primes)) if name and not name.quoted else None


def each_value(scope: Scope, variable: str, written: str, copy: int = 0) -> Term:
    """Each value of the variable: what the index that is named after it stands for, or else a free symbol."""
    for dummy in () if copy else reversed(scope.bound.values()):
        if isinstance(dummy, DummyVariable) and case_folded(dummy.name) == case_folded(variable):
            return dummy
    index = index_named_after(scope, variable, copy)
    return _as_value(scope, index.at) if index else ValueSymbol(variable, copy, written)


def value_symbol(scope: Scope, name: ast.Name, want: Want = Want.ANY) -> Term | None:
    """The term for the name, if the statement uses it for each value of a variable."""
    if name.quoted or not scope.roles.is_a_value(name.text) or exactly(scope, name):
        return None
    if (variable := variable_named(scope, name)) is None:
        return None
    value = each_value(scope, variable, name.text)
    is_an_event = want is Want.EVENT and scope.place in (Place.INSIDE, Place.LET)  # right of `~`, `X = x` is certain
    return op("=", RandomVar(variable), value) if is_an_event else value


def resolve_name(scope: Scope, name: ast.Name, want: Want) -> Term:
    """The term for one name, by the first rule that fits. Where the scope allows, a new name is added."""
    name = spelled_out(scope, name)
    if index := index_term(scope, name, want):
        return index
    if is_constant(scope, name):
        return constants.constant(scope, name.text, name.span)
    if known := exactly(scope, name):
        term = scope.names.term(known)
        return _variable(scope, known, name, want) if isinstance(term, RandomVar) else term
    if symbol := value_symbol(scope, name, want):
        return symbol
    if scope.place in (Place.INSIDE, Place.LET) and (term_found := _value_or_other_case(scope, name, want)):
        return term_found
    if not name.quoted and name.text.lower() in TRUTH:
        return Const(TRUTH[name.text.lower()])
    if scope.may_create and (new := _new_name(scope, name, want)):
        return new
    raise unknown(scope, name, want)


def _new_name(scope: Scope, name: ast.Name, want: Want) -> Term | None:
    if scope.place in (Place.OUTSIDE, Place.LAW):
        return new_names.new_parameter(scope, name)
    if want is Want.EVENT:
        return new_names.new_event(scope, name)
    if scope.place is Place.LET:
        return None
    if name.text[:1].isupper():
        _refuse_drawn_family(scope, name)
        return new_names.new_variable(scope, name)
    return new_names.new_parameter(scope, name) if scope.is_averaging else None


def _refuse_drawn_family(scope: Scope, name: ast.Name) -> None:
    """After `X[1..4] ~ …`, a new variable `X` would make `check E[X] = 3.5` wrong."""
    family = name.text
    members = (each for each in scope.names.members_in_any_case(family) if family_of(each) == family)
    if scope.is_a_claim and any(scope.model.variables[each].origin is Origin.DRAWN for each in members):
        hint = f"pick one, as in `{family}[1]`, or give their range, as in `{family}[1..3]`; declare a new name above"
        raise NamingError(f"`{family}` may be a new name, or all the members of a family", name.span, hint)


def _as_value(scope: Scope, at: Const | ValueSymbol) -> Const | ValueSymbol:
    return label_term(scope, at.value) if isinstance(at, Const) and isinstance(at.value, str) else at


def index_term(scope: Scope, name: ast.Name, want: Want, primes: int = 0) -> Term | None:
    """What the index with this name stands for, if it is a value. Where an event belongs, `x` is `X = x`."""
    at = None if name.quoted else scope.bound.meaning(name.text, primes)
    if isinstance(at, DummyVariable):
        variable = variable_named(scope, name) if want is Want.EVENT and scope.place is Place.INSIDE else None
        return op("=", RandomVar(variable), at) if variable else at
    if not isinstance(at, Const | ValueSymbol):
        return None
    if want is Want.EVENT and scope.place is Place.INSIDE:
        if index := scope.over.get(index_key(name.text, primes)):
            return _taking(scope, index, name)
        if scope.kind(at) is Kind.EVENT:
            hint = f"say which one, as in `A = {name.text}`"
            raise NamingError(f"`{name.text}` is true or false, and belongs to no event", name.span, hint)
    if not primes and is_index_and_variable(scope, name):
        raise index_or_variable(name)
    return _as_value(scope, at)


def is_index_and_variable(scope: Scope, name: ast.Name | None) -> bool:
    """Whether it is an `X` inside `P( )` or `E[ ]` under `sum_X`, whose index is spelt just as its variable is."""
    if name is None or scope.place is not Place.INSIDE or not scope.over:
        return False
    index = scope.over.get(index_key(name.text))
    return index is not None and exactly(scope, name) == index.symbol.variable


def index_or_variable(name: ast.Name) -> NamingError:
    """The error for such a name where either could stand."""
    hint = f"give the index a name of its own, as in `v in {name.text}`, and write that for each value"
    return NamingError(f"`{name.text}` may be the index here, or the variable", name.span, hint)


def _taking(scope: Scope, index: Over, use: ast.Name) -> Term:
    """The event that the index's variable has the index's value."""
    variable = index.symbol.variable
    if isinstance(index.at, Const):
        if isinstance(index.at.value, bool):
            new_names.settle_as_event(scope, variable, use)
        if scope.model.variables[variable].kind is Kind.OPEN:
            raise not_a_value(scope, variable, ast.Name(label(index.at.value), span=use.span))
    return op("=", RandomVar(variable), _as_value(scope, index.at))


def _at_its_index(scope: Scope, index: Over, name: ast.Name) -> Term:
    """A bare variable under an index that is named after it: the `A` of `sum_a P(B | A) P(A)` is `A = a`."""
    if index.is_unclear:
        whole, written = text_of(RandomVar(index.symbol.variable)), index.symbol.written
        is_an_event = scope.model.variables[index.symbol.variable].kind is Kind.EVENT
        readings = [f"{whole} = {written}", f"{whole} = true"] if is_an_event else [f"{whole} = {written}"]
        message = f"`{name.text}` may take the value of the index `{written}`, or have nothing to do with it"
        raise NamingError(message, name.span, "if it has nothing to do with it, rename the index", readings)
    return _taking(scope, index, name)


def _variable(scope: Scope, variable: str, name: ast.Name, want: Want) -> Term:
    if scope.place is Place.OUTSIDE and variable in scope.roles.given:
        return each_value(scope, variable, variable)
    if scope.place is Place.OUTSIDE and "[" in variable and not name.quoted:  # a member such as `X[i]`
        raise NotationError(f"`{name.text}` is random, so it has no one value", name.span, "put it in `P( )` or `E[ ]`")
    if scope.place is Place.OUTSIDE:
        shown = text_of(RandomVar(variable))
        is_a_number = scope.model.variables[variable].kind is Kind.NUMBER
        readings = [f"P({shown})", f"E[{shown}]"] if is_a_number else [f"P({shown})"]
        raise NotationError(f"`{name.text}` is random, so it has no one value", name.span, readings=readings)
    if want is Want.EVENT:
        new_names.settle_as_event(scope, variable, name)
        if index := index_named_after(scope, variable):
            return _at_its_index(scope, index, name)
    if scope.model.variables[variable].kind is Kind.EVENT or want is not Want.EVENT:
        return RandomVar(variable)
    written = variable if canonical(name.text) == canonical(variable) else name.text
    return op("=", RandomVar(variable), each_value(scope, variable, written))


def _value_or_other_case(scope: Scope, name: ast.Name, want: Want) -> Term | None:
    """Rules 4 and 5: the value of one variable, or a variable in another letter case."""
    values = scope.names.values_in_any_case(name.text)
    same = [(variable, value) for variable, value in values if label(value) == name.text]
    variables = [] if same else scope.names.variables_in_any_case(name.text)
    events = [op("=", RandomVar(variable), label_term(scope, value)) for variable, value in (same or values)[:8]]
    if len(events) + len(variables) > 1:
        readings = [text_of(term) for term in (*map(RandomVar, variables), *events)]
        what = "is a value of several variables" if same else "is like several names, apart from letter case"
        raise NamingError(f"`{name.text}` {what}", name.span, readings=readings)
    if want is not Want.EVENT and (variables or (events and len(name.text) == 1)):
        require_chosen(scope, name, RandomVar(variables[0]) if variables else events[0], want)
    return _variable(scope, variables[0], name, want) if variables else events[0] if events else None


def require_chosen(scope: Scope, name: ast.Name, meaning: Term, want: Want = Want.ANY) -> None:
    """Where a number can stand, a name is something that is spelt otherwise only if that is its role throughout."""
    is_an_event = scope.kind(meaning) is Kind.EVENT
    is_computed_with = scope.place is Place.LET and want is Want.NUMBER and (len(name.text) == 1 or not is_an_event)
    if name.quoted or (scope.roles.is_the_variable(name.text) and not is_computed_with):
        return
    shown = text_of(meaning)
    other = f"1 where `{shown}` and otherwise 0" if is_an_event else f"the variable `{shown}`"
    message, hint = f"`{name.text}` may be an unknown number, or {other}", f"for a number, declare `param {name.text}`"
    edits = [Edit.above(name.span, f"param {name.text}")]
    raise NamingError(message, name.span, hint, [f"({shown})" if is_an_event else shown], edits)


def value_of(scope: Scope, variable: str, name: ast.Name) -> Const | None:
    """Rule 2: the value of `variable` that the name spells."""
    found = scope.model.variables[variable]
    if name.text in found.support.positions:
        matches: list[Value] = [name.text]
    elif rank := faces.rank_named(scope, RandomVar(variable), name):
        return rank
    elif (
        found.kind is Kind.OPEN
        or (found.kind is Kind.NUMBER and not name.quoted)
        or scope.model.has_infinitely_many(variable)
    ):
        return None
    else:
        wanted = case_folded(name.text)
        alike = [value for value in scope.model.values(variable) if case_folded(_label(value)) == wanted]
        matches = [value for value in alike if _label(value) == name.text] or alike
    if len(matches) > 1:
        readings = [text_of(Const(value)) for value in matches]
        raise NamingError(f"`{name.text}` is like several values of `{variable}`", name.span, readings=readings)
    if matches and not name.quoted and exactly(scope, name) in scope.model.variables:
        hint = f'write `"{name.text}"` for the value; to compare with the variable, give it another name with `let`'
        message = f"`{name.text}` is both a value of `{variable}` and a variable"
        raise NamingError(message, name.span, hint, hinted=[Edit(name.span, f'"{name.text}"')])
    return label_term(scope, matches[0]) if matches else None


def _label(value: Value) -> str:
    return label(value) if isinstance(value, (str, int)) or hasattr(value, "denominator") else ""


def not_a_value(scope: Scope, variable: str, expr: ast.Expr) -> NamingError:
    """The error for a value that the variable does not have, with the nearest ones that it has."""
    found, written = scope.model.variables[variable], expr.text if isinstance(expr, ast.Name) else expr.span.text
    if found.kind is Kind.EVENT:
        example = f"{{{written}, …}}" if isinstance(expr, ast.Name) else "1..6"
        hint = f"if it has other values, first declare `var {variable} in {example}`"
        return NamingError(f"`{variable}` is an event, so it is true or false, and never `{written}`", expr.span, hint)
    if found.kind is Kind.OPEN:
        hint = f"list them all first, as in `var {variable} in {{{written}, …}}`"
        if variable == "Z" and found.origin is Origin.PROVISIONAL:
            hint = f"if it is a standard normal, first state `Z ~ N(0, 1)`; if it has a few values, {hint}"
        elif written in ("0", "1") and found.origin is Origin.PROVISIONAL:
            hint = f"if it is 0 or 1, declare `event {variable}`; if not, {hint}"
        return NamingError(f"the values of `{variable}` are not listed", expr.span, hint)
    if isinstance(expr, ast.Name) and found.kind is Kind.NUMBER:
        new_names.refuse_glued_function(scope, expr)
    if scope.model.has_infinitely_many(variable):
        hint = f"for an unknown number, declare `param {written}`"
        edits = [Edit.above(expr.span, f"param {written}")] if written.isidentifier() else []
        message = f"`{written}` is not known, and the values of `{variable}` are numbers"
        return NamingError(message, expr.span, hint, hinted=edits)
    values = {_label(value): text_of(Const(value)) for value in scope.model.values(variable)[:1000] if _label(value)}
    near = closest(written, values)
    listed = ", ".join(list(values.values())[:8]) + (", …" if len(values) > 8 else "")
    hint = f"did you mean `{values[near[0]]}`?" if near else f"its values are {listed}"
    edits = [Edit(expr.span, values[each]) for each in near[:1]]
    if faces.is_a_rank(scope, RandomVar(variable)):
        hint, edits = faces.RANK_HINT, []
    return NamingError(f"`{written}` is not a value of `{variable}`", expr.span, hint, hinted=edits)


def unknown(scope: Scope, name: ast.Name, want: Want = Want.ANY) -> NamingError:
    """The error for a name that stands for nothing, with what was most likely meant."""
    new_names.refuse_glued_function(scope, name)
    if likely := new_names.likely_meaning(scope, name):
        return NamingError(f"`{name.text}` is not known", name.span, likely[0], hinted=likely[1])
    if re.fullmatch(r"(?i:max|min)_\w+", name.text):
        return NamingError(
            f"`{name.text}` is not known", name.span, "`max` and `min` take a list; `argmax_y` takes a subscript"
        )
    if is_a_random_family(scope, name.text):
        hint = f"pick a member, as in `{name.text}[1]`, or use it in a list, as in `max({name.text})`"
        return NamingError(f"`{name.text}` is a family, and one thing belongs here", name.span, hint)
    family, _, subscript = name.text.rpartition("_")
    if subscript in scope.model.variables and has_members(scope, family):
        hint = f"a random index goes in square brackets: `{family}[{subscript}]`"
        return NamingError(f"`{name.text}` is not known", name.span, hint)
    near = closest(name.text, scope.names.everything()) or keywords_like(name.text)
    if near:
        meant = near[0] if near[0] in KEYWORDS else text_of(RandomVar(near[0]))
        hint, edits = f"did you mean `{meant}`?", [Edit(name.span, meant)]
    elif scope.place in (Place.INSIDE, Place.LET):
        hint = "state a fact about it above, or declare it with `event`, `var` or `param`"
        kinds = ("event",) if want is Want.EVENT else ("event", "var", "param")
        edits = [Edit.above(name.span, f"{kind} {name.text}") for kind in kinds if name.text.isidentifier()]
    elif name_node(name.text).quoted:
        hint, edits = "", []
    else:
        hint = f"for an unknown number, declare `param {name.text}`"
        edits = [Edit.above(name.span, f"param {name.text}")]
    return NamingError(f"`{name.text}` is not known", name.span, hint, hinted=edits)


def run_together(scope: Scope, name: ast.Name) -> list[ast.Expr] | None:
    """Rule 6: `AB` as `A` and `B`, and `kx` as `k` and `x`."""
    if name.quoted or len(name.text) < 2 or is_known(scope, spelled_out(scope, name)):
        return None
    if not (parts := new_names.factors_of(scope, name.text)):
        return None
    first, *rest = parts
    are_indices = all(new_names.is_a_symbol(scope, part) for part in rest)
    if are_indices and has_members(scope, first) and not is_known(scope, ast.Name(first)):
        readings = [f"{first}[{', '.join(rest)}]", " * ".join(parts)]
        raise NamingError(f"`{name.text}` may be a member of `{first}`, or a product", name.span, readings=readings)
    scope.notes.append(f"`{name.text}` was read as {' and '.join(f'`{part}`' for part in parts)} side by side")
    if "π" in parts:
        scope.roles.constants.add(name.span)
    return [ast.Name(part, span=name.span) for part in parts]


def bare_variable(term: Term) -> str | None:
    """The X of the term `X = x`, which a bare `X` inside `P( )` stands for; or None."""
    match term:
        case Op("=", (RandomVar(name), ValueSymbol(variable, 0))) if name == variable:
            return name
    return None


def without_primes(expr: ast.Expr) -> tuple[ast.Expr, int]:
    """The expression without the primes that end it, and how many they were."""
    primes = 0
    while isinstance(expr, ast.Suffix) and expr.operator == "'":
        expr, primes = expr.operand, primes + 1
    limits.require("max_nesting", primes, "this run of primes", expr.span)
    return expr, primes
