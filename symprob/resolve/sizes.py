"""Parameters that are whole numbers: those of `param n in 1..`, and the new names that stand as a size."""

from collections.abc import Sequence

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.claims import Fact, Relation
from symprob.model.distributions import NamedDistribution, Uniform, WholeNumber
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.index_forms import affine
from symprob.model.infinite_distributions import NegativeBinomial
from symprob.model.names import family_of
from symprob.model.terms import (
    ONE,
    Const,
    Let,
    Param,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_op,
    is_random,
    nested_operands,
    op,
    parameters_in,
    walk,
)
from symprob.resolve.continuity import COUNTS
from symprob.resolve.lookup import is_known, variable_named
from symprob.resolve.new_names import new_parameter
from symprob.resolve.scope import Place, Scope
from symprob.source import Span
from symprob.syntax import ast


def make_whole(scope: Scope, name: str, span: Span, low: Term | None = ONE, high: Term | None = None) -> None:
    """State that a parameter is a whole number between these ends, unless it is known to be one."""
    n = Param(name)
    bounds = [op(link, n, end) for link, end in ((">=", low), ("<=", high)) if end]
    state_whole(scope.model, name, Fact(Relation(all_of([op("=", op("floor", n), n), *bounds])), span))


def state_whole(model: FactBase, name: str, fact: Fact) -> None:
    """The same, by a fact that `wholeness_of` gave before a roll-back."""
    if name not in model.whole:
        model.journal.put(model.whole, name, fact.span)
        model.add_fact(fact)
        model.journal.put(model.calculus_facts, fact, None)


def wholeness_of(model: FactBase, name: str) -> Fact:
    """The fact that makes the parameter a whole number, with its bounds."""
    says = op("=", op("floor", Param(name)), Param(name))
    claims = ((fact, fact.content) for fact in model.calculus_facts)
    return next(fact for fact, claim in claims if isinstance(claim, Relation) and says in conjuncts(claim.formula))


def size_of(scope: Scope, expr: ast.Expr, least: int = 1) -> Term:
    """A size or an index, with numbers where the facts fix them. A new name in it is whole from `least`."""
    with scope.at(Place.LAW):
        term = fold(scope.filled_in(scope.number(expr), expr, keep_parameters=False), {})
    _hold_whole(scope, term, expr.span, Const(least))
    return term


def bring_in_sizes(scope: Scope, end: ast.Expr) -> None:
    """The new `n` of `count{k in 1..n}`, or of `sum_{k=1}^n` in a claim, is a whole number from 1."""
    for name in (node for node in ast.walk(end) if isinstance(node, ast.Name) and node.text in COUNTS):
        if not (is_known(scope, name) or variable_named(scope, name)):
            new_parameter(scope, name)
        if name.text in scope.new_parameters and name.text not in scope.bound:
            make_whole(scope, name.text, name.span)


def hold_sizes_whole(scope: Scope, law: NamedDistribution, span: Span) -> None:
    """The n of `binomial(n, p)` is a whole number from 1.

    The ends of `uniform(a..b)` are any whole numbers, and so is the θ of `uniform(θ - 1..θ + 1)`, which only shifts it.
    """
    arguments = zip(law.arguments, law.parameters.values(), strict=True)
    sizes = [term for term, kind in arguments if isinstance(kind, WholeNumber)]
    if isinstance(law, NegativeBinomial) and law.reading == "trials":
        sizes = [law.successes]
    if isinstance(law, Uniform) and (first := affine(law.first)) and (last := affine(law.last)):
        for name in (each for each in parameters_in(law.first) if each not in (last - first).names):
            _hold_whole(scope, Param(name), span, None)
    for term in (each for each in sizes if not isinstance(each, Const)):
        are_ends = isinstance(law, Uniform) and not set(parameters_in(law.first)) <= set(parameters_in(law.last))
        are_ends |= isinstance(law, Uniform) and (start := affine(law.first)) is not None and (start.number or 0) < 0
        _hold_whole(scope, term, span, None if are_ends else ONE)


def hold_counts_whole(scope: Scope, counts: Sequence[Term], span: Span) -> None:
    """The r and b of `draws {red: r, blue: b}` are whole numbers from 1."""
    for term in (each for each in counts if not isinstance(each, Const)):
        _hold_whole(scope, term, span, ONE)


def open_range(scope: Scope, items: ast.Exprs) -> Uniform | None:
    """The contents of the urn of `draws 1..n`. None unless it is one range, whose ends the facts leave open."""
    match items:
        case (ast.IntegerRange(first, last) as only,) if not (
            isinstance(first, ast.Number) and isinstance(last, ast.Number)
        ):
            ends = (scope.filled_in(scope.number(each), each, keep_parameters=False) for each in (first, last))
            if (contents := Uniform(tuple(ends))).has_an_open_size:
                hold_sizes_whole(scope, contents, only.span)
                return contents
    return None


def _hold_whole(scope: Scope, size: Term, span: Span, low: Term | None) -> None:
    """A parameter that the model has keeps its values, unless the size is that parameter plus or minus a number.

    So does a new one that need not count anything, like the share of `N p` and the time of `floor(t)`.
    """
    terms = nested_operands(size, "+", "neg")
    for name in (each for each in parameters_in(size) if each not in scope.model.whole):
        is_a_count = Param(name) in terms or name[0].lower() in COUNTS
        if (name in scope.new_parameters and is_a_count) or _is_shifted(size, name):
            _refuse_lookalike(scope, name, span)
            make_whole(scope, name, span, low)


def _is_shifted(term: Term, name: str) -> bool:
    parts = term.operands if is_op(term := fold(term, {}), "+") else (term,)
    return [each for each in parts if not (isinstance(each, Const) and isinstance(each.value, int))] == [Param(name)]


def _refuse_lookalike(scope: Scope, name: str, span: Span) -> None:
    for variable in scope.names.variables_in_any_case(name) if name in scope.new_parameters else ():
        hint = f"write `{variable}` for the variable, or declare `param {name} in 1..`"
        raise NamingError(f"`{name}` is new, and differs from `{variable}` in letter case only", span, hint)


def stands_for_members(model: FactBase, name: str) -> bool:
    """Whether the name is a member of a family of unknown size, or a `let` over some, while a statement is resolved."""
    families = model.families
    return name in families.lets or family_of(name.partition("[")[0]) in families.by_name.keys() - {name}


def bears_on_members(model: FactBase, term: Term, parameter: str) -> bool:
    """Whether the term has such names, and the parameter is a size or in a fact about members."""
    names = (part.name for part in walk(term) if isinstance(part, RandomVar | Let))
    used = (*model.families.sizes, *parameters_in(*(part for each in model.families.schemas for part in each.terms)))
    return parameter in used and any(stands_for_members(model, name) for name in names)


def declare_whole(scope: Scope, names: Sequence[str], values: ast.Expr) -> None:
    """`param n in 1..`, or `param k in 0..n`."""
    if not isinstance(span := ast.lone(values), ast.IntegerRange):
        hint = f"write `param {names[0]} in 1..`; for any number, write `param {names[0]}`, and its bounds as a fact"
        raise NotationError("a parameter takes a range of whole numbers", values.span, hint)
    low, high = (_end(scope, each) for each in (span.first, span.last))
    for name in names:
        make_whole(scope, name, values.span, low, high)


def _end(scope: Scope, expr: ast.Expr) -> Term | None:
    term = size_of(scope, expr)
    if is_random(term) or (isinstance(term, Const) and not isinstance(term.value, int)):
        raise ModelError(f"`{expr.span.text}` must be a whole number", expr.span, "write one, as in `1..10`")
    return None if term in (op("oo"), op("neg", op("oo"))) else term
