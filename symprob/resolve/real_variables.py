"""Variables with any real values: `var X >= 0`, `var X in [0, 10]`, and where one may be compared with a number."""

from dataclasses import replace

from symprob.errors import Edit, NamingError, NotationError
from symprob.model.claims import Fact, Relation
from symprob.model.facts import FactBase
from symprob.model.names import canonical, family_of
from symprob.model.terms import MIRRORED, ONE, TRUE, Prob, Term, all_of, is_op, op, walk
from symprob.model.variables import Origin
from symprob.resolve import new_names
from symprob.resolve.constants import mark_constants
from symprob.resolve.continuity import is_endless
from symprob.resolve.lookup import exactly, is_known
from symprob.resolve.scope import Scope
from symprob.resolve.uniform_ends import are_like_labels
from symprob.syntax import ast

MOSTLY_VARIABLES, MOSTLY_EVENTS = frozenset("NUVWXYZΘΛ"), frozenset("ABCDEFGH")

Bounds = list[tuple[str, ast.Expr]]  # how each variable stands to each end


def without_bounds(scope: Scope, statement: ast.Declaration) -> tuple[ast.Declaration, Bounds]:
    """The declaration of the names alone, and their bounds. There are none unless it gives an interval."""
    *names, last = statement.names
    match statement.values, last:
        case ast.Group("[" | "(", (low, high), ()) as interval, _:
            if are_like_labels(scope, (low, high)):
                both = f"{low.span.text}, {high.span.text}"
                hint = f"for two values, write `{{{both}}}`; for an interval, first declare `param {both}`"
                raise NotationError("these may be two values, or the ends of an interval", interval.span, hint)
            above, below = ast.links_of(interval)
            return replace(statement, values=None), [(MIRRORED[above], low), (below, high)]
        case None, ast.Comparison((name, end), (link,)) if link in ast.ORDERS:
            is_turned = isinstance(name, ast.Number | ast.Prefix)
            bounds = [(MIRRORED[link], name) if is_turned else (link, end)]
            return replace(statement, names=(*names, end if is_turned else name)), bounds
        case None, ast.Comparison((low, name, high), (above, below)) if {above, below} <= ast.ORDERS:
            if names:
                hint = f"for each of them, write `var X, Y in [{low.span.text}, {high.span.text}]`"
                raise NotationError("these bounds may be on one name, or on all", last.span, hint)
            return replace(statement, names=(name,)), [(MIRRORED[above], low), (below, high)]
    return statement, []


def state_bounds(scope: Scope, variable: Term, bounds: Bounds, statement: ast.Declaration) -> None:
    """Add the fact that the variable is certain to be within the bounds."""
    mark_constants(scope, (end for _, end in bounds))
    ends = [(link, scope.number(end)) for link, end in bounds]
    for link, end in ends:
        is_negative = is_op(end, "neg")
        if any(is_op(part, "oo") for part in walk(end)) and is_negative != (link[0] == ">"):
            raise NotationError("no number is within these bounds", statement.span, "put the lower end first")
    finite = [(link, end) for link, end in ends if not any(is_op(part, "oo") for part in walk(end))]
    if finite:
        scope.rely_on_numbers(variable, statement.names[-1])
        within = all_of(op(link, variable, end) for link, end in finite)
        scope.model.add_fact(Fact(Relation(op("=", Prob(within, TRUE), ONE)), statement.span))


def has_no_list(model: FactBase, term: Term) -> bool:
    """Whether a variable of any size, or one with infinitely many values, stands in the term."""
    return is_endless(model, term) or bool(model.unlisted(term))


def may_meet_a_number(scope: Scope, variable: str, is_ordered: bool) -> bool:
    """Whether a variable of any size is known to be a real number here, and is not one whose values were forgotten."""
    model = scope.model
    is_declared = model.variables[variable].origin is Origin.DECLARED
    if variable in scope.roles.averaged or (is_declared and scope.roles.averaged):
        return True
    if is_ordered and (is_declared or (scope.may_create and not scope.is_a_claim)):
        return True
    return _is_a_number_in_a_fact(model, variable)


def _is_a_number_in_a_fact(model: FactBase, variable: str) -> bool:
    from symprob.model.known_by_moments import used_as_numbers

    facts = (fact for topic in model.topics.about([variable]) for _, fact in topic.facts)
    return any(variable in used_as_numbers(model, fact.content) for fact in facts)


def settle_given(scope: Scope, names: list[ast.Name]) -> None:
    """The undeclared X of `E[Y | X] = 3` is a variable if a moment takes it, and the A of `E[Y | A] = 3` an event."""
    model = scope.model
    for name in (each for each in names if each.text not in scope.bound):
        variable = model.variables.get(known := exactly(scope, name) or "")
        if not (model.provisional(known) if variable else scope.may_create and not is_known(scope, name)):
            continue
        is_a_number = canonical(name.text) in scope.roles.averaged or (
            variable and _is_a_number_in_a_fact(model, known)
        )
        if is_a_number or (scope.is_a_claim and family_of(name.text) in MOSTLY_VARIABLES):
            variable = variable or model.variables[new_names.new_variable(scope, name).name]
            model.put_variable(replace(variable, origin=Origin.DECLARED))
        elif family_of(name.text) in MOSTLY_VARIABLES:
            hint = f"declare `var {name.text}` or `event {name.text}` above"
            edits = [Edit.above(name.span, f"{kind} {name.text}") for kind in ("var", "event")]
            message = f"`{name.text}` may be an event here, or a variable at each value"
            raise NamingError(message, name.span, hint, hinted=edits)
        elif family_of(name.text) not in MOSTLY_EVENTS:
            scope.notes.append(f"`{name.text}` is taken to be an event; for a variable, declare `var {name.text}`")
