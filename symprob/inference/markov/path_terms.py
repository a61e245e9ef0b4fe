"""A random term of the model as a function of the chains' paths, in the parts that `residuals` knows."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from symprob.inference.engine import Unsupported
from symprob.inference.markov.residuals import (
    ANYWHERE,
    EMPTY,
    NEVER_AGAIN,
    NO_VALUE,
    ResidualForms,
    is_fixed,
    may_be_infinite,
    rational_constant,
)
from symprob.model.chain_members import place_in_a_chain
from symprob.model.facts import FactBase
from symprob.model.rewrite import is_partial
from symprob.model.support import Reals
from symprob.model.terms import (
    FALSE,
    LOGIC,
    TRUE,
    ZERO,
    Aggregate,
    Calculus,
    Const,
    Indexed,
    Let,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    any_of,
    children,
    is_random,
    members_in,
    op,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.model.whole_terms import is_whole_by_form


def path_term(model: FactBase, term: Term, quantity: Callable[[Term], Term]) -> Term:
    """With every `let` written out, and each member as a `Member`. `quantity` rewrites what is not random."""
    path = _with_times_finite(model, _written_out(model, quantity, term))
    _refuse_earlier_members(model, forms := ResidualForms(defaultdict(lambda: ANYWHERE), {}), path)
    return _with_gaps_stated(model, forms, path)


def _written_out(model: FactBase, quantity: Callable[[Term], Term], term: Term) -> Term:
    inside = partial(_written_out, model, quantity)
    match term:
        case RandomVar(name) if name in model.chains.members:
            return Member(model.chains.members[name][0], Const(model.chains.members[name][1]))
        case RandomVar(name) if definition := model.variables[name].definition:
            return inside(definition)
        case Let(_, inner):
            return inside(inner)
        case Param() | Prob() | Moment():
            return quantity(term)
        case Aggregate() | Calculus() | SetBuilder() if not is_random(term):
            return quantity(term)
        case Member(family) if family not in model.chains:
            raise Unsupported(f"it joins a chain with the family `{family}`, whose size is not known")
        case SetBuilder(operator, ((dummy, low, high), *inner), condition):
            low, high = inside(low), inside(high)
            body = inside(SetBuilder(operator, tuple(inner), condition) if inner else condition)
            if operator != "max":
                return Indexed("first" if operator == "min" else "+", dummy, low, high, body)
            last = Indexed("max", dummy, low, high, op("if", body, dummy, EMPTY["max"]))
            return op("if", Indexed("or", dummy, low, high, body), last, NO_VALUE)
        case Indexed("count" | "count_distinct" as operator, dummy, low, high, body):
            found = Indexed("+" if operator == "count" else "union", dummy, inside(low), inside(high), inside(body))
            return found if operator == "count" else op(operator, found)
        case Indexed("min" | "max", _, low, high):
            return op("if", op("<=", inside(low), inside(high)), with_children(term, inside), NO_VALUE)
        case Calculus("series", dummy, (low, high), body):
            return Indexed("+", dummy, inside(low), inside(high), inside(body))
        case Aggregate() | Calculus():
            raise Unsupported(f"no rule takes {text_of(term)} along a chain")
    return with_children(term, inside)


def _with_times_finite(model: FactBase, term: Term, is_affirmed: bool = True) -> Term:
    """An event about `W[T]` includes `T < oo`, and so does its denial."""
    match term:
        case Op("not", (event,)):
            return op("not", _with_times_finite(model, event, not is_affirmed))
        case Op("and" | "or") | Indexed("and" | "or"):
            return with_children(term, lambda part: _with_times_finite(model, part, is_affirmed))
    found = with_children(term, partial(_with_times_finite, model))
    is_a_member = isinstance(term, Member) and model.variables[term.family].kind is Kind.EVENT
    if not (is_a_member or (isinstance(term, Op) and term.operator in ("=", "!=", "<", "<=", ">", ">=", "in"))):
        return found
    members = (part for part in walk(term, stop=(Indexed, Member, Prob, Moment)) if isinstance(part, Member))
    times = dict.fromkeys(_with_times_finite(model, each.index) for each in members if may_be_infinite(each.index))
    if is_affirmed:
        return all_of([*(op("<", time, NEVER_AGAIN) for time in times), found])
    return any_of([*(op("=", time, NEVER_AGAIN) for time in times), found])


def _refuse_earlier_members(model: FactBase, forms: ResidualForms, term: Term) -> None:
    """After `X[1] ~ …` and `X[2..] ~ …` there is a member at time 1, though the chain shows no value then."""
    match term:
        case Member(family, index):
            least, first = forms.extent(forms.rebuilt(index))[0], model.chains[family].first
            for name in model.variables if first and least < first else ():
                if (place := place_in_a_chain(model, name)) and place[0] == family and least <= place[1] < first:
                    raise Unsupported(f"it may need `{name}`, which is no part of the chain that starts at {first}")
        case Indexed(_, dummy, low):
            forms = forms.inside(dummy, forms.rebuilt(low))
    for part in children(term):
        _refuse_earlier_members(model, forms, part)


def _with_gaps_stated(model: FactBase, forms: ResidualForms, term: Term) -> Term:
    """Says where arithmetic has no value, since the normal form of `X[N] >= 0` or `0 X[N]` drops the member."""
    match term:
        case Op(operator) if operator not in ("and", "or", "not", "if"):
            return term if (test := _has_a_value(model, forms, term)) == TRUE else op("if", test, term, NO_VALUE)
        case Indexed(_, dummy, low):
            forms = forms.inside(dummy, forms.rebuilt(low))
    return with_children(term, partial(_with_gaps_stated, model, forms))


def _has_a_value(model: FactBase, forms: ResidualForms, term: Term) -> Term:
    """An event that fails, or has no value, where the term needs a member before the first or leaves a domain."""
    inside = forms.inside(term.dummy, forms.rebuilt(term.low)) if isinstance(term, Indexed) else forms
    tests = [_has_a_value(model, inside, each) for each in children(term)]
    match term:
        case Member(family, index) if forms.extent(forms.rebuilt(index))[0] < model.chains[family].first:
            tests.append(op(">=", index, Const(model.chains[family].first)))
        case Op() if is_partial(term) and (test := _in_its_domain(model, term)) != TRUE:
            tests.append(test)
        case _ if all(each == TRUE for each in tests):
            return FALSE if term == NO_VALUE else TRUE
        case Op("if", (condition, _, _)):
            tests[1:] = [op("if", condition, *tests[1:])]
        case Op("and" | "or") | Indexed("and" | "or"):  # one part may excuse another
            event = _with_gaps_stated(model, forms, term)
            return op("or", event, op("not", event))
        case Indexed(operator, dummy, low, high) if tests[-1] != TRUE:
            tests[-1] = Indexed("and", dummy, low, term if operator == "first" else high, tests[-1])
    return all_of(each for each in tests if each != TRUE)


def _in_its_domain(model: FactBase, term: Op) -> Term:
    """An event that fails, or has no value, where the operation has none. A comparison tells the normal form most."""
    event = op(">=", term, ZERO)
    has_a_value = op("or", event, op("not", event))
    match term:
        case Op("/" | "mod", (_, divisor)) | Op("^", (divisor, Const(int()))):
            return op("!=", divisor, ZERO) if members_in(divisor) and not rests_on_a_density(model, divisor) else TRUE
        case _ if not members_in(term):
            return TRUE
        case Op("sqrt" | "log" as operator, (inner,)):
            return op(">=" if operator == "sqrt" else ">", inner, ZERO)
        case Op("^", (base, exponent)):
            if is_fixed(base) and (
                rational_constant(base) is None or (rational_constant(base) and is_whole_by_form(model, exponent))
            ):
                return TRUE
            return op("or", op(">", base, ZERO), has_a_value)
    return has_a_value


def rests_on_a_density(model: FactBase, path: Term) -> bool:
    """Whether a continuous draw bears on its value other than through an event."""
    match path:
        case Member(name) | RandomVar(name):
            return isinstance(model.variables[name].support, Reals)
        case Indexed(operator) | Op(operator) if operator in (*LOGIC, "first"):
            return False
    return any(rests_on_a_density(model, each) for each in children(path))
