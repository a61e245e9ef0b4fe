"""Claims, questions and the lines of a `check`, from their trees."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from symprob import budget
from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.bignum import digits
from symprob.maths.numbers import read_decimal
from symprob.model.claims import Best, Claim, Disjoint, Independence, Query, Relation, terms_of
from symprob.model.functions import fold
from symprob.model.rewrite import by_densities
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Op,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    free_symbols,
    has_entropy,
    has_probability,
    is_argmax,
    is_random,
    joined,
    members_in,
    mentioned,
    parameters_in,
    with_children,
)
from symprob.model.unparse import runs, text_of
from symprob.model.variables import Kind
from symprob.resolve import calls, integrands, new_names
from symprob.resolve.comparisons import other_side, require_one_message
from symprob.resolve.continuity import being_whole, is_whole
from symprob.resolve.families import with_a_family_listed
from symprob.resolve.joining_signs import refuse_slash_for_a_bar
from symprob.resolve.lists import plain_name, spread
from symprob.resolve.lookup import bare_variable, exactly, index_named_after, is_known, resolve_name, run_together
from symprob.resolve.loops import quantifier_turns
from symprob.resolve.meant_as_random import refuse_parameters_meant_as_random
from symprob.resolve.parameter_indices import is_an_open_parameter
from symprob.resolve.roles import settle_roles
from symprob.resolve.scope import Binding, Place, Roles, Scope, Want
from symprob.resolve.shorthand import in_full, is_random_text
from symprob.resolve.sums import aggregate_term, require_indices_used
from symprob.resolve.varied_parameters import bring_in_parameters, estimate, hold_data_whole
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.quantifiers import refuse_interval, unlisted_range
from symprob.syntax.tokens import is_probability


def query(scope: Scope, statement: ast.Statement) -> Query:
    """What a question asks. A claim may bring in new names, as a `check` does; a question about a value may not."""
    statement = in_full(scope, statement)
    if not isinstance(statement, ast.Relation) or ast.is_a_claim(statement.expression):
        scope.is_a_claim = scope.may_create = True
    if not isinstance(statement, ast.Relation):
        return claim(scope, statement)
    if _is_a_choice(statement.expression):
        bring_in_parameters(scope, statement.expression)
    settle_roles(scope, statement)
    found = asked(scope, statement, is_alone=True)
    if is_argmax(found) and not found.symbols[0].is_a_parameter:
        require_indices_used(found, statement.span)
    return found


def query_of_all(scope: Scope, turns: Sequence[tuple[Mapping[str, Binding], ast.Statement]]) -> Query:
    """What one question asks, or that all these equations and inequalities hold."""
    found = []
    for indices, statement in turns:
        with scope.binding(indices):
            found.append(query(scope, statement))
    formulas = [each.formula for each in found if isinstance(each, Relation)]
    if found[1:] and len(formulas) < len(found):
        raise NamingError("this asks one thing for each member", statement.span, "start the line with `for i in 1..3:`")
    return Relation(all_of(formulas)) if found[1:] else found[0]


def asked(scope: Scope, statement: ast.Relation, is_alone: bool = False) -> Query:
    """A question, or one line of a derivation, whose names have their roles."""
    if _is_a_choice(statement.expression) and (found := estimate(scope, ast.lone(statement.expression), is_alone)):
        return found
    match ast.lone(statement.expression):
        case ast.Call(ast.Name(name, False)) as call if name.lower() in calls.CHOICES:
            return _best(scope, call)
        case ast.Aggregate("argmax" | "argmin") as argmax:
            return aggregate_term(scope, argmax)
    term = scope.resolve(statement.expression, Want.ANY)
    return _about_numbers(scope, term, statement.expression) if scope.kind(term) is Kind.EVENT else term


def claim(scope: Scope, statement: ast.Statement) -> Claim:
    """An equation, an inequality, an independence or a disjointness, to be stated or asked."""
    statement = with_a_family_listed(scope, in_full(scope, statement))
    if isinstance(statement, ast.ForAll):
        body = statement.claim
        assert isinstance(body, ast.Relation)
        _settle_parameters(scope, statement)
        return Relation(all_of([_instance(scope, body) for _ in turns_of(scope, statement.ranges, body)]))
    if isinstance(statement, ast.Relation):
        _refuse_random_equation(scope, statement)
    settle_roles(scope, statement)
    if isinstance(statement, ast.Relation):
        return _relation(scope, statement.expression)
    found = _about_events(scope, statement)
    _refuse_facts_among_events(found, statement.span)
    refuse_parameters_meant_as_random(scope, filter(is_random, terms_of(found)), statement.span, are_averaged=False)
    require_one_message(scope, all_of(terms_of(found)), statement)
    return found


def _settle_parameters(scope: Scope, statement: ast.ForAll) -> None:
    """A parameter is one unknown number, so `for all p: P(A) = p` can be asked, but not stated."""
    for index, values in statement.ranges:
        if values is None and is_an_open_parameter(scope, index):
            if not scope.is_a_claim:
                message = f"`{index.text}` is one unknown number, so a fact cannot hold for all its values"
                raise NamingError(message, index.span, "leave out `for all`, or end with `?` to ask whether it holds")
            scope.notes.append(f"only `yes` says that this holds for every `{index.text}` that the facts allow")


def _instance(scope: Scope, body: ast.Relation) -> Term:
    scope.roles, body = Roles(), in_full(scope, body)
    settle_roles(scope, body)
    return _relation(scope, body.expression).formula


def turns_of(
    scope: Scope, ranges: Sequence[tuple[ast.Name, ast.Expr | None]], body: ast.Relation
) -> Iterator[dict[str, Binding]]:
    """The indices of a `for all` at each of their listed values, bound while each turn is given.

    An index over a variable stays a symbol.
    """
    if not ranges:
        yield {}
        return
    index, values = ranges[0]
    if values is None and is_an_open_parameter(scope, index):  # a verdict covers all its values anyway
        yield from turns_of(scope, ranges[1:], body)
        return
    key, turns = quantifier_turns(scope, index, values and in_full(scope, values), body)
    with scope.repeating(len(turns), "this claim", body.span):
        for turn in turns:
            budget.check_timeout()
            with scope.binding({key: turn}):
                yield from ({key: turn, **rest} for rest in turns_of(scope, ranges[1:], body))


def _refuse_random_equation(scope: Scope, statement: ast.Relation) -> None:
    """`X + Y = 3` is an event. So is `Y = X + 10` where Y is known, and after `where` it defines nothing either."""
    expr, shown = statement.expression, statement.expression.span.text
    if not isinstance(expr, ast.Comparison) or all(isinstance(side, ast.Name) for side in expr.operands):
        return
    if any(_is_a_quantity(node) for node in ast.walk(expr)) or not is_random_text(scope, expr):
        return
    message, hint = f"`{shown}` is an event, not a fact", f"if it is certain, write `P({shown}) = 1`"
    for name, other in (expr.operands, expr.operands[::-1]) if expr.operators == ("=",) else ():
        if isinstance(name, ast.Name) and is_random_text(scope, other):
            if not is_known(scope, name):
                raise NotationError("a definition is a statement of its own", expr.span, "put it on the line above")
            message = f"`{name.text}` is already in use, so this defines nothing"
            raise NotationError(message, expr.span, f"to define something, give it a new name; {hint}")
    raise NotationError(message, expr.span, f"put evidence after the bar, as in `P(A | {shown})`; {hint}")


def _is_a_quantity(node: ast.Node) -> bool:
    return isinstance(node, ast.Call) and (
        calls.is_of_events(node) or calls.function_name(node) in (*calls.MOMENTS, "quantile")
    )


def _refuse_facts_among_events(found: Claim, span: Span) -> None:
    """In `A ⊥ B, P(A) = 0.5`, the comma is meant to end the statement."""
    for part in (part for term in terms_of(found) for part in conjuncts(term)):
        if not is_random(part) and (has_probability(part) or parameters_in(part)):
            hint = "state it by itself, after `;` or after another `where`"
            raise NotationError(f"`{text_of(part)}` is not random, so it cannot stand among these", span, hint)


def _about_events(scope: Scope, statement: ast.Statement) -> Independence | Disjoint:
    with scope.at(Place.INSIDE):
        if isinstance(statement, ast.Disjoint):
            events = tuple(spread(scope, statement.events, lambda item: calls.plain_event(scope, item)))
            _require_values(all_of(events), statement.span)
            _require_two(events, statement, 1 if statement.exhaustive else 2)
            return Disjoint(events, statement.exhaustive)
        assert isinstance(statement, ast.Independence)
        return _independence(scope, statement)


def _relation(scope: Scope, expr: ast.Expr) -> Relation:
    for node in ast.walk(expr) if isinstance(expr, ast.Conjunction) else [ast.lone(expr)]:
        if isinstance(node, ast.Comparison):
            _refuse_facts_run_together(node)
    if isinstance(expr, ast.Comparison):
        names = [plain_name(scope, operand) for operand in expr.operands]
        if all(names) and not _compares_numbers(scope, list(filter(None, names))):
            for name in (each for each in names if each and not is_known(scope, each)):
                new_names.refuse_glued_function(scope, name)
            shown = expr.span.text
            hint = f"put evidence after the bar, as in `P(A | {shown})`; if it is certain, write `P({shown}) = 1`"
            raise NotationError(f"`{shown}` is an event, not a fact", expr.span, hint)
    formula = scope.resolve(expr, Want.ANY)
    if scope.kind(formula) is not Kind.EVENT:
        raise NotationError("expected an equation or an inequality", expr.span, "write `where p = 1/2`")
    if "p" in scope.names.quantities and not scope.is_a_claim:
        _refuse_empty_fact_about_p(formula, expr)
    return _about_numbers(scope, formula, expr)


def _compares_numbers(scope: Scope, names: Sequence[ast.Name]) -> bool:
    """Whether one is a known number. Where none is known, one may be several run together, as in `λ = np`."""
    quantities = scope.names.quantities
    if any(is_known(scope, name) for name in names):
        return any(quantities.get(exactly(scope, name) or "") for name in names)
    products = (new_names.factors_of(scope, name.text) for name in names if not name.quoted)
    return any(parts and all(each in quantities for each in parts) for parts in products)


def _refuse_empty_fact_about_p(formula: Term, expr: ast.Expr) -> None:
    """Beside a number `p`, `P(X = x) = p(x)` says nothing unless `p(x)` is a product."""
    match formula, expr:
        case Op("=", (left, right)), ast.Comparison(sides) if left == right:
            for side in map(ast.lone, sides):
                if isinstance(side, ast.Call) and side.name.text == "p":
                    message = f"`{side.span.text}` may be a product; as a probability, it makes both sides the same"
                    raise NotationError(message, side.span, readings=[f"p * {side.group.span.text}"])


def _about_numbers(scope: Scope, formula: Term, expr: ast.Expr) -> Relation:
    """The formula as a claim. Refuses one that compares labels, as `for w in W: w = sun?` does."""
    for link in conjuncts(formula):
        sides = children(link.operands[0] if isinstance(link, Op) and link.operator == "not" else link)
        if any(scope.kind(side) is Kind.LABEL for side in sides):
            raise ModelError("this compares values that are not numbers", expr.span, "ask for a probability")
    return Relation(formula)


def _refuse_facts_run_together(chain: ast.Comparison) -> None:
    """`P(A) = 0.5 P(B) = 0.3` may be one chain or two facts, while `P(A) = 2 P(B) = 0.3` can only be a chain."""
    for before, link, middle in zip(chain.operands, chain.operators, chain.operands[1:-1], strict=False):
        last = middle.operands[-1] if isinstance(middle, ast.Sum) else middle
        if not isinstance(last, ast.Product) or " " not in last.operators or link == "in":
            continue
        at = last.operators.index(" ")
        head, tail = middle.span.to(last.operands[at].span), last.operands[at + 1]
        is_a_multiple = _is_probability(before) and head.text.isdecimal() and head.text not in ("0", "1")
        starts_a_fact = isinstance(tail, ast.Call | ast.Name) and tail != ast.Name("x") and at + 2 == len(last.operands)
        ends_a_fact = not any(isinstance(node, ast.Call) and node.span.end <= head.end for node in ast.walk(middle))
        if starts_a_fact and ends_a_fact and not is_a_multiple:
            first, second = chain.span.to(head).text, tail.span.to(chain.span).text
            raise NotationError(
                "these may be two facts, or one", chain.span, readings=[f"{first}; {second}", f"{first} * {second}"]
            )


def _is_probability(expr: ast.Expr) -> bool:
    return isinstance(expr, ast.Call) and is_probability(expr.name.text)


def _require_two(terms: Terms, statement: ast.Statement, least: int = 2) -> None:
    if len(terms) < least:
        raise ModelError("this needs at least two things to relate", statement.span, "separate them with commas")


def _require_values(event: Term, span: Span) -> None:
    if symbols := free_symbols(event):
        variable = symbols[0].variable
        raise NotationError(f"`{variable}` needs a value here", span, f"name one, as in `{variable} = …`")


def member_term(scope: Scope, expr: ast.Expr, at_any_time: bool = False) -> Term:
    """A variable, an event or a random number. A bare name is not settled as an event by this.

    With `at_any_time`, it may be a chain's member at an unknown time, such as `W[n]`.
    """
    name = plain_name(scope, expr)
    if name is None or name.text in scope.bound or run_together(scope, name):
        is_open = isinstance(expr, ast.Sum | ast.Product | ast.Group | ast.Power | ast.Call)
        term = scope.resolve(expr, Want.ANY if is_open else Want.EVENT)
    elif scope.may_create and not is_known(scope, name):
        term = new_names.new_variable(scope, name)
    else:
        with scope.known_names_only():
            term = resolve_name(scope, name, Want.ANY)
    if variable := term.variable if isinstance(term, ValueSymbol) and name else bare_variable(term):
        return RandomVar(variable)
    is_of_a_chain = at_any_time and any(each.family in scope.model.chains for each in members_in(term))
    if not (mentioned(term) or is_of_a_chain) or free_symbols(term):
        raise NamingError(
            f"`{expr.span.text}` is not a variable or an event", expr.span, "only something random can stand here"
        )
    return Op("+", (term, ZERO)) if isinstance(term, Op) and _looks_like_logic(scope, term) else term


def _looks_like_logic(scope: Scope, term: Op) -> bool:
    """Whether the term is a number such as `prod(A, B)`, whose text `A * B` would here be an event."""
    is_written_out = term.operator in ("*", "neg") or (
        term.operator == "+" and len(runs(term.operands)) == len(term.operands)
    )
    return is_written_out and all(
        scope.kind(part) is Kind.EVENT or (isinstance(part, Op) and _looks_like_logic(scope, part))
        for part in term.operands
    )


def _members(scope: Scope, items: ast.Exprs) -> Terms:
    """`(X, Y)` and `{X, Y}` list variables, just as `X, Y` does."""
    return tuple(spread(scope, _opened(scope, items), lambda item: member_term(scope, item)))


def _opened(scope: Scope, items: ast.Exprs) -> ast.Exprs:
    opened: list[ast.Expr] = []
    for item in items:
        if isinstance(item, ast.Group) and not item.given:
            calls.refuse_set_of_outcomes(scope, item, lambda each: member_term(scope, each))
            opened += item.items
        else:
            opened.append(item)
    return tuple(opened)


def _condition(scope: Scope, expr: ast.Expr) -> Term:
    """A member after the bar, where `C` is each value of C, and `+c` only that C is true."""
    term = member_term(scope, expr)
    if not isinstance(term, RandomVar):
        return term
    if scope.kind(term) is Kind.EVENT and isinstance(ast.lone(expr), ast.Prefix):
        return Op("=", (term, Const(True)))
    if (index := index_named_after(scope, term.name)) and isinstance(index.at, Const):
        written = index.symbol.written
        message = f"`{term.name}` may take the value of the index `{written}`, or each of its values"
        raise NamingError(message, expr.span, "for each value, rename the index", [f"{term.name} = {written}"])
    return term


def _independence(scope: Scope, statement: ast.Independence) -> Independence:
    for item in () if statement.right else statement.left:
        if isinstance(item, ast.Group) and len(item.items) > 1:
            hint = "for each variable by itself, leave out the brackets; for a group, write `A, B ⊥ C`"
            raise NotationError("these may be independent of each other, or only of the rest", item.span, hint)
    for item in () if statement.given else statement.right or statement.left:
        refuse_slash_for_a_bar(scope, item, even_between_numbers=False)
    left = _members(scope, statement.left)
    groups = (left, _members(scope, statement.right)) if statement.right else tuple((term,) for term in left)
    _require_two(tuple(group[0] for group in groups if group), statement)
    after_bar = spread(scope, _opened(scope, statement.given), lambda item: _condition(scope, item))
    given = tuple(term for term in after_bar if isinstance(term, RandomVar) or scope.kind(term) is not Kind.EVENT)
    sides = [{name for term in side if (name := _whole_variable(term))} for side in (*groups, after_bar)]
    if sum(map(len, sides)) > len(set().union(*sides)):
        shared = next(min(a & b) for a, b in combinations(sides, 2) if a & b)
        raise ModelError(f"`{shared}` is on two sides of this independence", statement.span, "name it once")
    return Independence(groups, given, all_of(term for term in after_bar if term not in given))


def _whole_variable(term: Term) -> str | None:
    term = term.operands[0] if isinstance(term, Op) and term.operator == "not" else term
    return term.name if isinstance(term, RandomVar) else None


def _best(scope: Scope, call: ast.Call) -> Best:
    with scope.at(Place.INSIDE):
        targets, evidence = _members(scope, call.group.items), calls.conditions(scope, call.group.given)
    if not targets or not all(isinstance(target, RandomVar) for target in targets):
        hint = f"list the variables to choose, as in `{call.name.text}(X, Y | evidence)`"
        raise NotationError("expected variables left of the bar", call.group.span, hint)
    _require_values(evidence, call.span)
    require_one_message(scope, evidence, call)
    hold_data_whole(scope, evidence, call.span)
    return Best(call.name.text.lower(), mentioned(*targets), evidence)


def without_gaps(check: ast.Check) -> ast.Check:
    """`a = … = b` as the one step `a = b`, where it stands for as many steps as a family has members."""
    lines, links = list(check.chain.operands), list(check.chain.operators)
    for at in reversed(range(1, len(lines) - 1)):
        if lines[at] == ast.Dots() and links[at - 1] == links[at] and ast.Dots() in ast.walk(lines[at + 1]):
            del lines[at], links[at]
    if len(links) == len(check.chain.operators):
        return check
    return replace(check, chain=replace(check.chain, operands=tuple(lines), operators=tuple(links)))


def without_a_label(scope: Scope, check: ast.Check) -> ast.Check:
    """The `check` without the name in front of its first `argmax`, as in `V_NB = argmax_v …`."""
    (first, second, *rest), links = check.chain.operands, check.chain.operators
    is_a_choice = _is_a_choice(second)
    is_a_value = isinstance(first, ast.Name) and (
        scope.names.values_in_any_case(first.text) or first.text in scope.bound
    )
    is_a_name = isinstance(first, ast.Name) and not is_a_value and exactly(scope, first) not in scope.names.quantities
    if not (is_a_name and is_a_choice and links[0] == "="):
        return check
    if not rest:
        hint = "go on with `= argmax…`; to ask which value wins, leave out `check` and the name"
        raise NotationError(f"`{first.span.text}` is only a label, so there is no step to check", check.span, hint)
    return replace(check, chain=replace(check.chain, operands=(second, *rest), operators=links[1:]))


def chain(scope: Scope, statement: ast.Check) -> list[Term]:
    """The lines of a `check` as terms.

    Each is a number; or each is an `argmax`, and the last may be the values that win.
    """
    scope.is_a_claim = scope.may_create
    statement = in_full(scope, statement)
    for line in filter(_is_a_choice, statement.chain.operands):
        bring_in_parameters(scope, line)
    settle_roles(scope, replace(statement, within=integrands.plain_conditions(statement.within)))
    lines, links = statement.chain.operands, statement.chain.operators
    for link, line in zip(links, lines[1:], strict=True):
        if link in ("in", "not in") or (link not in ("=", "≈") and _is_a_choice(lines[0])):
            raise NotationError(f"`{link}` cannot link these lines", line.span, "write `=`")
    if not _is_a_choice(lines[0]):
        numbers = [_with_exponents_joined(scope.number(line)) for line in lines]
        return _in_bits(scope, numbers) if scope.model.entropies and has_entropy(*numbers) else numbers
    terms: list[Term] = []
    for line in lines:
        terms.append(_choice(scope, line) if _is_a_choice(line) else _winners(scope, line, terms[0]))
    return terms


def _in_bits(scope: Scope, lines: Sequence[Term]) -> list[Term]:
    """Beside an entropy, 0 log 0 is 0."""
    from symprob.model.information import has_a_natural_log, with_zero_weights

    if any(map(has_a_natural_log, lines)):
        scope.notes.append("an entropy is in bits, and `log` is the natural logarithm; for base 2, write `log2`")
    return list(map(with_zero_weights, lines))


def chain_range(scope: Scope, statement: ast.Check, lines: Sequence[Term]) -> Term:
    """The `for 0 < y < 1` that ends a `check`, once `chain` has given its lines. It is true if there is none."""
    model, found = scope.model, []
    if statement.within and not any(map(model.takes_calculus, lines)):
        first = statement.within[0]
        refuse_interval(first.operands[-1] if isinstance(first, ast.Comparison) else first)
        raise unlisted_range(first)
    used = {
        *(symbol for line in lines for symbol in free_symbols(line)),
        *(name for line in lines for name in model.subjects(line)),
    }
    for written in integrands.plain_conditions(statement.within):
        condition, count = integrands.as_whole_range(in_full(scope, written))
        found.append(term := integrands.condition_term(scope, condition))
        if term != TRUE and used.isdisjoint([*free_symbols(term), *parameters_in(term)]):
            message = "this range is about nothing that the chain holds"
            raise NamingError(message, written.span, "write it in the same letters, as in `f_Y(y) = 2y for 0 < y < 1`")
        if count and isinstance(condition, ast.Comparison):
            integrands.require_a_whole_start(scope, condition.operands[0])
        index = scope.number(count) if count else None
        if index and not (isinstance(index, ValueSymbol) and is_whole(model, RandomVar(index.variable))):
            found.append(being_whole(index))
    return all_of(found)


def _with_exponents_joined(term: Term) -> Term:
    """`2.14 × 10^-3` is one decimal, which may stand for a rounded value as `2.14e-3` does."""
    term = with_children(term, _with_exponents_joined)
    if not isinstance(term, Op) or term.operator != "*":
        return term
    factors: list[Term] = []
    for factor in term.operands:
        match factors[-1:], factor:
            case [Const(_, written)], Op("^", (Const(10), power)) if re.fullmatch(r"\d*\.?\d+", written):
                exponent = fold(power, {})
                shift = exponent.value if isinstance(exponent, Const) else None
                if isinstance(shift, int) and ("." in written or shift < 0):
                    text = f"{written}e{digits(shift)}"
                    factors[-1] = Const(read_decimal(text), text)
                    continue
        factors.append(factor)
    return joined("*", factors, ONE)


def _is_a_choice(line: ast.Expr) -> bool:
    match ast.lone(line):
        case ast.Call(ast.Name(name, False)):
            return name.lower() in calls.CHOICES
        case ast.Aggregate(operator):
            return operator in ("argmax", "argmin")
    return False


def _choice(scope: Scope, line: ast.Expr) -> Term:
    choice = asked(scope, ast.Relation(line))
    choice = by_densities(scope.model, choice.as_argmax()) if isinstance(choice, Best) else choice
    assert isinstance(choice, Aggregate)
    return choice


def _winners(scope: Scope, line: ast.Expr, choice: Term) -> Term:
    assert isinstance(choice, Aggregate)
    items = line.items if isinstance(line, ast.Group) else (line,)
    if len(items) != len(choice.symbols):
        raise NotationError("expected an `argmax`, or a value for each of its variables", line.span, "write `(a, b)`")
    if any(map(scope.model.is_endless, choice.symbols)):
        return joined("values", map(scope.number, items), ZERO)
    values = []
    with scope.at(Place.INSIDE), scope.known_names_only():
        for symbol, item in zip(choice.symbols, items, strict=True):
            is_a_variable = symbol.variable in scope.model.variables
            value = other_side(scope, RandomVar(symbol.variable), item) if is_a_variable else scope.number(item)
            values.append(fold(value, {}))
    if not all(isinstance(value, Const) for value in values):
        raise NotationError("expected an `argmax`, or the value that wins", line.span, "write `argmax_c` on both sides")
    return values[0] if len(values) == 1 else Op("values", tuple(values))
