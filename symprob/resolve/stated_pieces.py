"""A density, a CDF or a mass function that is stated by its formula, in one or more pieces."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import is_rational, order
from symprob.model.claims import Fact, Relation
from symprob.model.distributions import Draw, StatedPiece
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase, facts_of
from symprob.model.functions import fold
from symprob.model.names import case_folded
from symprob.model.support import Integers, Reals
from symprob.model.terms import (
    FALSE,
    MIRRORED,
    ONE,
    ZERO,
    Const,
    DummyVariable,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    is_op,
    measures_in,
    minus,
    op,
    parameters_in,
)
from symprob.model.variables import Kind, Origin, Variable
from symprob.resolve import integrands, new_names
from symprob.resolve.bernoullis import may_be_a_number
from symprob.resolve.continuity import COUNTS, being_whole
from symprob.resolve.densities import subscripted
from symprob.resolve.draw_parents import condition_of, make_nodes
from symprob.resolve.draws import join_graph
from symprob.resolve.infinite_draws import hand_over_facts
from symprob.resolve.lists import plain_name, plain_number
from symprob.resolve.lookup import TRUTH, exactly, variable_named
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import Scope
from symprob.resolve.shorthand import in_full
from symprob.resolve.subscripts import index_name, spelled_out
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.quantifiers import unlisted_range

_NAMES = {"density": "a density", "cdf": "a CDF", "mass": "a mass function"}
_FORM = "write `f(x) = 2x for 0 < x < 1`, `F_X(x) = x^2 for 0 <= x <= 1` or `P(N = n) = 1/2^n for n >= 1`"


class _Argument(NamedTuple):
    """A variable, and the name that stands for its value in the formula."""

    variable: ast.Name
    symbol: ast.Name


class _Head(NamedTuple):
    kind: str
    arguments: list[_Argument]
    given: ast.Exprs
    is_a_tail: bool = False  # `P(X > x)`, which is 1 less the CDF


def as_stated(scope: Scope, statement: ast.Statement, consulted: Container[Fact]) -> ast.Piecewise | None:
    """The pieces that it states, if any. With no range, that is the whole line or one more value of a mass function."""
    match statement:
        case ast.Piecewise():
            return statement
        case ast.Relation(ast.Comparison((ast.Call() | ast.Product() as left, formula), ("=" | "∝" as link,))):
            if left.span.text[:1] in "fF" and _states_a_formula(scope, left, formula):
                return ast.Piecewise(left, link, (ast.Case(formula, span=formula.span),), span=statement.span)
            if scope.model.infinite and link == "=" and _adds_a_value(scope, left, formula, consulted):
                return ast.Piecewise(left, link, (ast.Case(formula, span=formula.span),), span=statement.span)
    return None


def _states_a_formula(scope: Scope, left: ast.Expr, formula: ast.Expr) -> bool:
    """False for a fact about a variable that has its distribution, such as `F_X(m) = 1/2`.

    Beside such a variable, `F(m) = 1/2` is about it too, since no density or CDF is constant on the whole line.
    """
    try:
        head = _head(scope, left)
    except (NamingError, NotationError):
        return False
    for variable, symbol in head.arguments:
        known = scope.model.variables.get(exactly(scope, variable) or "")
        if symbol.text in scope.bound or symbol.text in scope.names.quantities:
            return False
        if known and known.kind is not Kind.OPEN:
            kinds = {law.kind for law, _ in _pieces_of(scope.model, known.name)}
            return kinds == {head.kind} and case_folded(symbol.text) == case_folded(known.name)
    written = case_folded(" ".join(ast.names_under(formula)))
    return not scope.model.infinite or any(case_folded(symbol.text)[:1] in written for _, symbol in head.arguments)


def _point(scope: Scope, left: ast.Expr) -> tuple[ast.Name, int] | None:
    """The `N` and the 0 of `P(N = 0)` or `p_N(0)`."""
    if not isinstance(left, ast.Call) or left.group.given or len(left.group.items) != 1:
        return None
    found = subscripted(scope, left.name)
    if not found or found.letter in "fF" or found.given:
        return None
    ((subject, value),) = found.pairs(left.group)
    sign, size = (-1, value.operand) if isinstance(value, ast.Prefix) and value.operator == "-" else (1, value)
    number = plain_number(scope, size)
    return (subject, sign * number) if isinstance(subject, ast.Name) and number is not None else None


def _adds_a_value(scope: Scope, left: ast.Expr, formula: ast.Expr, consulted: Container[Fact]) -> bool:
    """Whether it is the `P(N = 0)` that the pieces so far leave out. For any other value, it is a fact about them."""
    point = _point(scope, left)
    variable = point and exactly(scope, point[0])
    if not (point and variable) or not (pieces := _pieces_of(scope.model, variable)):
        return False
    are_plain = all(
        law.kind == "mass" and not law.is_relative and len(made.targets + made.parents) == 1 for law, made in pieces
    )
    is_outside = are_plain and all(fold(law.range, {variable: point[1]}) == FALSE for law, _ in pieces)
    return is_outside and variable not in ast.names_under(formula) and not _first_use(scope.model, variable, consulted)


def _pieces_of(model: FactBase, variable: str) -> list[tuple[StatedPiece, Draw]]:
    return [(made.law, made) for made in model.draws.get(variable, ()) if isinstance(made.law, StatedPiece)]


def _head(scope: Scope, expr: ast.Expr) -> _Head:
    match expr:
        case ast.Call(ast.Name("P" | "Pr") as name, values):
            callee: ast.Expr = name
            found = subscripted(scope, callee)
        case ast.Call(callee, ast.Group("(") as values) | ast.Product((callee, ast.Group("(") as values), (" ",)):
            found = subscripted(scope, callee)
        case _:
            raise NotationError("expected a density, a CDF or a mass function", expr.span, _FORM)
    if found is None:
        shown = callee.span.text
        is_taken = isinstance(callee, ast.Name) and scope.names.spelled(callee.text)
        if is_taken:
            hint = "name the variable, as in `f_X(x)`, or rename the other"
            raise NamingError(f"`{shown}` is a name of the model, so it is no density", callee.span, hint)
        raise NotationError("expected a density, a CDF or a mass function", callee.span, _FORM)
    kind, given = {"f": "density", "F": "cdf"}.get(found.letter, "mass"), found.conditions(scope, values)
    match values.items:
        case (ast.Comparison((subject, value), ("<" | "<=" | ">" | ">=",)) as event,) if kind == "mass":
            argument, link = _argument(scope, subject, value), event.operators[0]
            if argument.variable.span == value.span:  # `P(x < X)`
                subject, link, value = value, MIRRORED[link], subject
            if link in ("<", ">="):
                reading = f"{subject.span.text} {'<=' if link == '<' else '>'} {value.span.text}"
                hint = "the two differ at a value that has a probability of its own"
                raise NotationError("a CDF is stated with `<=`, and a tail with `>`", event.span, hint, [reading])
            return _Head("cdf", [argument], given, is_a_tail=link == ">")
    arguments = [_argument(scope, *pair) for pair in found.pairs(values)]
    return _Head(kind, arguments, given)


def _argument(scope: Scope, subject: ast.Expr | None, value: ast.Expr) -> _Argument:
    variable = plain_name(scope, subject) if subject else None
    if not isinstance(value, ast.Name) or value.quoted or (subject and not variable):
        message = "a formula is stated for a variable, at a name that stands for each of its values"
        raise NotationError(message, (subject if subject and not variable else value).span, _FORM)
    symbol = index_name(scope, value)
    if variable and variable.text[:1].islower() and symbol.text[:1].isupper() and not exactly(scope, variable):
        variable, symbol = symbol, variable  # `P(n = N)`
    variable = variable or symbol
    text = variable_named(scope, variable) or _capital(variable.text)
    is_a_table = subject is None and symbol.text == text  # `P(N) = 1/2^n`
    return _Argument(replace(variable, text=text), replace(symbol, text=text.lower()) if is_a_table else symbol)


def _parents(scope: Scope, given: ast.Exprs, cases: Sequence[ast.Case]) -> tuple[list[_Argument], ast.Exprs]:
    """The parents whose values the formula may use, as in `| x` and `| X = x`, and the conditions beside them.

    An event is one only if its symbol is used, and is then 0 or 1. Beside a bare `A`, an `a` is just a number.
    """
    parents, conditions = [], []
    used = {part for name in ast.names_under(*cases) for part in (name, *new_names.letters(name))}
    for item in given:
        match item:
            case ast.Comparison((ast.Name() as subject, ast.Name(text, False) as symbol), ("=",)):
                is_a_symbol = not (scope.names.spelled(text) or text in scope.bound) and text[:1].islower()
            case ast.Name(text, False) as subject if text not in scope.bound:
                symbol, is_a_symbol = replace(subject, text=text.lower()), text not in scope.names.quantities
            case _:
                conditions.append(item)
                continue
        variable = _parent(scope, spelled_out(scope, subject))
        if variable and variable.kind is Kind.EVENT:
            is_written = item != ast.Name(variable.name) or may_be_a_number(scope, RandomVar(variable.name))
            is_a_symbol &= is_written and symbol.text in used and symbol.text.lower() not in TRUTH
        if variable and variable.kind in (Kind.NUMBER, Kind.EVENT) and is_a_symbol:
            parents.append(_Argument(replace(subject, text=variable.name), index_name(scope, symbol)))
        else:
            conditions.append(item)
    return parents, tuple(conditions)


def _parent(scope: Scope, name: ast.Name) -> Variable | None:
    """The variable with this name after the bar, or None for a label or a number. Refuses one that is still to come."""
    variable = scope.model.variables.get(variable_named(scope, name) or "")
    is_another = scope.names.values_in_any_case(name.text) or name.text in scope.names.quantities
    if variable.kind is Kind.OPEN if variable else not is_another:
        text = _capital(name.text)
        raise NamingError(f"`{text}` has no distribution yet", name.span, f"state or draw `{text}` above this line")
    return variable


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _head_and_cases(scope: Scope, statement: ast.Piecewise) -> tuple[_Head, Sequence[ast.Case]]:
    """`P(N = 0) = 1/2` is the piece of `P(N = n)` where n is 0."""
    if (point := _point(scope, statement.head)) is None:
        head = _head(scope, statement.head)
        _refuse_other_kinds(scope, head, statement)
        return head, statement.cases
    if statement.cases[0].conditions:
        raise unlisted_range(statement.cases[0].conditions[0])
    symbol = ast.Name("_", span=point[0].span)
    at = ast.Comparison((symbol, ast.whole(point[1])), ("=",), span=statement.head.span)
    return _Head("mass", [_Argument(point[0], symbol)], ()), [replace(statement.cases[0], conditions=(at,))]


def state(scope: Scope, statement: ast.Piecewise, consulted: Container[Fact]) -> tuple[str, ...]:
    """Add each piece as a fact, and return its variables. `consulted` are the facts that questions have rested on."""
    head, cases = _head_and_cases(scope, statement)
    parents, conditions = _parents(scope, head.given, cases)
    targets = tuple(_target(scope, each.variable, head.kind, consulted) for each in head.arguments)
    named = [*zip(targets, head.arguments, strict=True), *((each.variable.text, each) for each in parents)]
    variables = {integrands.dummy_for(each.symbol): RandomVar(name) for name, each in named}
    if len(variables) < len(named) or len(set(variables.values())) < len(named):
        raise ModelError("a name stands twice here", statement.head.span, "name each variable and each value once")
    conditions = tuple(in_full(scope, each) for each in conditions)
    settle_roles(scope, ast.Draw((), conditions, "", ast.Group("", ())))
    condition, listed = condition_of(scope, conditions)
    its_parents = tuple(dict.fromkeys([*(each.variable.text for each in parents), *listed]))
    for case in cases:
        with integrands.in_a_formula(scope, [each.symbol for _, each in named]):
            formula, within = _resolved(scope, head, case, variables, statement.span)
        formula = minus(ONE, formula) if head.is_a_tail else formula
        piece = StatedPiece(head.kind, formula, within, statement.link == "∝")
        _add(scope.model, Draw(targets, condition, piece, False, its_parents), case, statement.span)
    return targets


def _refuse_other_kinds(scope: Scope, head: _Head, statement: ast.Piecewise) -> None:
    """Refuse a range that suggests another kind of function than the head does."""
    conditions = [each for case in statement.cases for each in case.conditions]
    whole = [each for each in conditions if integrands.as_whole_range(each)[1]]
    variable, symbol = (name.text for name in head.arguments[0])
    if head.kind == "density" and whole and len(head.arguments) == 1:
        hint = f"write `P({variable} = {symbol}) = …`"
        raise NotationError("a mass function is written with `P`", statement.head.span, hint)
    if head.kind == "cdf" and len(head.arguments) > 1:
        raise NotationError("a CDF can be stated for one variable only", statement.head.span, "state `f(x, y)`")
    # An `m` is as often a mass or a maximum, and between 0 and 1 there is nothing to count.
    are_counts = all(each.symbol.text in COUNTS and each.symbol.text != "m" for each in head.arguments)
    are_counts = are_counts and not any(map(_is_within_one, conditions))
    if head.kind == "density" and are_counts and not whole:
        events = ", ".join(f"{a.text} = {b.text}" for a, b in head.arguments)
        hint = f"write `P({events}) = …` for whole numbers; for a density, use another letter, as in `f_{variable}(x)`"
        raise NotationError("this may be a density, or a mass function on whole numbers", statement.head.span, hint)
    is_a_count = are_counts or (symbol in COUNTS and statement.head.span.text[:1] != "F")
    if head.kind == "cdf" and (whole or is_a_count):
        message = f"`{symbol}` may take every real number, as in a CDF, or only whole numbers"
        hint = f"write `F_{variable}(x) = …` for the first, and state `P({variable} = {symbol})` for the second"
        raise NotationError(message, statement.head.span, hint)
    if head.kind == "cdf" and statement.link == "∝":
        raise NotationError("a CDF is stated with `=`", statement.head.span, "put an unknown constant in its formula")
    is_new = not any(_pieces_of(scope.model, exactly(scope, each.variable) or "") for each in head.arguments)
    if head.kind != "mass" or whole or not is_new:
        return
    if conditions and symbol not in COUNTS and _names_no_variable(statement.head):
        assert isinstance(statement.head, ast.Call)
        called, events = statement.head.span, ", ".join(f"{a.text} = {b.text}" for a, b in head.arguments)
        items = statement.head.group.items
        mass = statement.head.group.span.replacing(items[0].span.to(items[-1].span), events)
        readings = [called.replacing(statement.head.name.span, "f"), f"P{mass}"]
        raise NotationError("this may be a density, or a mass function on whole numbers", called, readings=readings)
    if all(map(_is_between_numbers, conditions)):
        raise unlisted_range(conditions[0])


def _names_no_variable(head: ast.Expr) -> bool:
    """Whether it is the `p(x)` that some books write for a density, as opposed to `p_X(x)` or `P(X = x)`."""
    if not isinstance(head, ast.Call) or "_" in head.name.span.text:
        return False
    return all(isinstance(item, ast.Name) and item.text.islower() for item in head.group.items)


def _is_within_one(condition: ast.Expr) -> bool:
    match integrands.plain_conditions((condition,)):
        case (ast.Comparison((ast.Number("0"), _, ast.Number("1"))),):
            return True
    return False


def _is_between_numbers(condition: ast.Expr) -> bool:
    match condition:
        case ast.Comparison((low, _, high)) | ast.Comparison((_, ast.Group("(" | "[", (low, high))), ("in",)):
            return not ast.names_under(low, high)
    return False


def _target(scope: Scope, name: ast.Name, kind: str, consulted: Container[Fact]) -> str:
    """The name of the variable, once it is one with infinitely many values."""
    model, known = scope.model, exactly(scope, name)
    before = model.variables.get(known or "")
    if known and _pieces_of(model, known):
        if use := _first_use(model, known, consulted):
            hint = "state all its pieces together, before anything else about it"
            raise ModelError(f"{use} has already used the distribution of `{known}`", name.span, hint)
        return known
    if known and (before is None or before.kind is not Kind.OPEN or before.definition):
        is_listed = before and before.origin is Origin.DECLARED and kind == "mass"
        hint = "state the piece with infinitely many values first" if is_listed else "use another name"
        where = f", since line {before.span.line}" if before else ""
        raise ModelError(f"`{known}` is already in use{where}, so it cannot be given {_NAMES[kind]}", name.span, hint)
    text = known or new_names.admit(scope, name, implied=False)
    model.put_variable(Variable(text, Kind.NUMBER, Integers() if kind == "mass" else Reals(), Origin.DRAWN, name.span))
    hand_over_facts(model, text)
    return text


def _first_use(model: FactBase, variable: str, consulted: Container[Fact]) -> str:
    """What has used the variable since its first piece, in words; or empty."""
    own, facts = model.draws[variable], facts_of(model.topics.about([variable]))
    first = next(at for at, fact in enumerate(facts) if fact.content in own)
    for fact in facts[first:]:
        if fact.content not in own and variable in model.subjects(fact.content):
            return f"line {fact.span.line}"
    stated = facts[first].span
    for let in (each for each in model.variables.values() if variable in each.parts):
        if let.span.source is not stated.source or let.span.start > stated.start:
            return f"line {let.span.line}"
    return "a question above" if facts[first] in consulted else ""


def _resolved(
    scope: Scope, head: _Head, case: ast.Case, variables: dict[DummyVariable, RandomVar], span: Span
) -> tuple[Term, Term]:
    """The formula and its range. A condition on parameters alone, such as `λ > 0`, is stated as a fact."""
    written = [integrands.as_whole_range(each) for each in integrands.plain_conditions(case.conditions)]
    parts = in_full(scope, ast.Group("", (case.formula, *(condition for condition, _ in written)), span=case.span))
    settle_roles(scope, ast.Relation(parts, span=span))
    integrands.prepare(scope, parts)
    formula, *conditions = parts.items
    links = [link for each in conditions for link in conjuncts(integrands.condition_term(scope, each))]
    for condition, (_, name) in zip(conditions, written, strict=True):
        if name and isinstance(condition, ast.Comparison):
            integrands.require_a_whole_start(scope, condition.operands[0])
    term, within = scope.number(formula), [link for link in links if free_dummies(link)]
    _refuse_other_variables(scope, head, (term, *links), case.span)
    if len(written) > 1 and _is_plainly_empty(within):
        whole = case.conditions[0].span.to(case.conditions[-1].span)
        hint = "in a range, a comma means `and`; for two separate intervals, put `or` between them"
        raise NotationError("no value meets all these conditions", whole, hint)
    for link in (each for each in links if each not in within):
        if not set(parameters_in(link)) & set(parameters_in(term, *within)):
            message, hint = "this range is about nothing that the formula holds", "write it in the letter on the left"
            raise NamingError(message, case.conditions[0].span.to(case.conditions[-1].span), hint)
        scope.model.add_fact(Fact(Relation(link), span))
    counts = (scope.number(name) for _, name in written if name and head.kind != "mass")
    within += map(being_whole, counts)
    filled = (
        scope.filled_in(with_dummies(each, variables), formula, keep_parameters=True) for each in (term, all_of(within))
    )
    return next(filled), next(filled)


def _is_plainly_empty(links: Sequence[Term]) -> bool:
    """Whether the numbers that bound some dummy variable leave it no values."""
    above: list[tuple[Term, Value, bool]] = []  # each with whether it is strict
    below: list[tuple[Term, Value, bool]] = []
    for link in (each for each in links if is_op(each, "<", "<=", ">", ">=")):
        is_strict = "=" not in link.operator
        match [fold(side, {}) for side in link.operands[:: 1 if link.operator.startswith("<") else -1]]:
            case [Const(low), DummyVariable() as dummy] if is_rational(low):
                below.append((dummy, low, is_strict))
            case [DummyVariable() as dummy, Const(high)] if is_rational(high):
                above.append((dummy, high, is_strict))
    pairs = ((low, high, a or b) for x, low, a in below for y, high, b in above if x == y)
    return any(order(low, high) >= (0 if is_strict else 1) for low, high, is_strict in pairs)


def _refuse_other_variables(scope: Scope, head: _Head, terms: Sequence[Term], span: Span) -> None:
    symbols = [each for term in terms for each in free_symbols(term)]
    for name in scope.new_parameters:
        alike = (each for each in scope.names.variables_in_any_case(name) if scope.kind(RandomVar(each)) is Kind.NUMBER)
        symbols += [ValueSymbol(each, written=name) for each in alike]
    for symbol in symbols:
        hint = f"for a formula at each value of `{symbol.variable}`, write `f(y | {symbol.written})`"
        hint += f"; for an unknown number, declare `param {symbol.written}`"
        raise NamingError(f"`{symbol.written}` is not among the names on the left", span, hint)
    if any(free_dummies(each) for each in measures_in(*terms)):
        message = f"{_NAMES[head.kind]} cannot be stated in terms of another"
        raise ModelError(message, span, "write its formula out, or define the variable with `let`")


def _add(model: FactBase, made: Draw, case: ast.Case, span: Span) -> None:
    piece, earlier = made.law, _pieces_of(model, made.targets[0])
    assert isinstance(piece, StatedPiece)
    for law, other in (each for target in made.targets for each in _pieces_of(model, target)[:1]):
        if (law.kind, other.targets) != (piece.kind, made.targets):
            message = f"`{other.targets[0]}` already has {_NAMES[law.kind]} above"
            message += " of other variables" if law.kind == piece.kind else ""
            raise ModelError(message, span, "every piece must be of the same function of the same variables")
    alike = [law for law, other in earlier if other.condition == made.condition]
    is_zero = fold(piece.formula, {}) == ZERO
    if case.is_the_rest:
        if not alike:
            raise ModelError("`otherwise` needs a piece before it", span, "state the formula and its range first")
        if is_zero:
            return
        piece = replace(piece, range=op("not", any_of(law.range for law in alike)))
    if alike and alike[0].is_relative != piece.is_relative:
        if not is_zero:
            raise ModelError("one piece has `=`, and another `∝`", span, "write the same sign in all of them")
        piece = replace(piece, is_relative=alike[0].is_relative)
    made = replace(made, law=piece)
    if made.parents or any(target in model.parents for target in made.targets):
        make_nodes(model, made.parents, span)
        join_graph(model, made, span)
    else:
        for target in made.targets:
            model.journal.append_at(model.draws, target, made)
    model.add_fact(Fact(made, span))
    if earlier:  # a constant that the pieces so far fixed may now differ
        model.journal.append(model.revised, made.targets[0])
