"""What an answer about variables with infinitely many values should say beside its value, as data."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.density.closed_forms import ClosedForms, finished
from symprob.inference.density.joint_law import ancestry
from symprob.inference.density.recognition import recognised
from symprob.inference.density.stated_nodes import CdfNode
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.worlds import LawNode
from symprob.inference.engine import Aside, ExactValue, Family, Jump, NoAtom, ReadAs, SeparateDraws
from symprob.maths.calculus.forms import INFINITE, NoRule
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.numbers import UndefinedValue, from_sympy
from symprob.model.claims import Fact, Query
from symprob.model.distributions import Draw, NamedDistribution, StatedPiece
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.terms import (
    APPROXIMATIONS,
    Moment,
    Op,
    Prob,
    Term,
    ValueSymbol,
    children,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    op,
)
from symprob.model.variables import Origin
from symprob.model.whole_terms import is_whole_by_form


def asides_on(query: Query, facts: Sequence[Fact], forms: ClosedForms) -> list[Aside]:
    """One that needs more work than its small budget allows is left out."""
    model = forms.model
    above = set(ancestry(model, filter(model.variables.__contains__, model.subjects(query))))
    draws = (fact.content for fact in facts if isinstance(fact.content, Draw))
    used = [draw for draw in draws if not above or draw.targets[0] in above]
    typed = (draw.law for draw in used if model.variables[draw.targets[0]].origin is not Origin.FILE)
    laws = {(type(law), law.reading): law for law in typed if isinstance(law, InfiniteDistribution) and law.is_disputed}
    found: list[Aside] = list(map(ReadAs, laws.values()))
    roots = {draw.targets for draw in used if not draw.parents and not isinstance(draw.law, StatedPiece)}
    found += [SeparateDraws()] if above and len(roots) > 1 else []
    for part in (_family(query, forms), _jumps(used, forms), _exact_value(query, forms), _no_atom(query, forms)):
        with suppress(Undecided, UndefinedValue, ModelError, NoRule):
            found += part
    return found


def _jumps(draws: Sequence[Draw], forms: ClosedForms) -> Iterator[Aside]:
    cdfs = (each for each in draws if isinstance(each.law, StatedPiece) and each.law.kind == "cdf" and not each.parents)
    for node in dict.fromkeys(forms.law.node(each.targets[0]) for each in cdfs):
        found = forms.kept(("jumps", node), partial(forms.in_each_case, partial(_jumps_of, node)))
        widest = sorted(found, key=lambda case: len(case[0].solved))
        yield from next((jumps for _, jumps in widest if isinstance(jumps, list)), ())


def _jumps_of(node: LawNode, at: TermValues) -> list[Aside]:
    assert isinstance(node, CdfNode)
    sizes = ((place, short_form(size, at.region)) for place, size in node.shape(at).jumps if place not in INFINITE)
    return [Jump(node.names[0], from_sympy(place), from_sympy(size)) for place, size in sizes if size != 0]


def _exact_value(query: Query, forms: ClosedForms) -> Iterator[Aside]:
    if not isinstance(query, Moment) or query.kind not in APPROXIMATIONS or forms.formula(query).free_symbols:
        return
    chance = Prob(query.operands[0], query.given)

    def work() -> list[Aside]:
        (_, value), *others = forms.in_each_case(lambda at: finished(at.number(chance)))
        is_fixed = not others and not isinstance(value, UndefinedValue) and not value.free_symbols
        return [ExactValue(from_sympy(value))] if is_fixed else []

    yield from forms.kept(("exact", chance), work, Share.ASIDE)


def _no_atom(query: Query, forms: ClosedForms) -> Iterator[Aside]:
    if isinstance(query, Prob) and not free_symbols(query):
        for term, value in (children(each) for each in conjuncts(query.event) if is_op(each, "=")):
            if forms.law.has_a_density(term) and not is_random(value) and forms.formula(query) == 0:
                yield NoAtom(term)


def _family(query: Query, forms: ClosedForms) -> Iterator[Aside]:
    """For a density, a mass function or a CDF of one term, the family that it has for all but special parameters."""
    match query:
        case Moment("density", (Op("=", (term, ValueSymbol() as symbol)),), given):
            pass
        case Prob(Op("=" | "<=", (term, ValueSymbol() as symbol)), given):
            pass
        case _:
            return
    if not forms.model.is_endless(symbol) or free_symbols(term) or free_symbols(given):
        return
    found = forms.kept(
        ("family", term, given), partial(forms.in_each_case, partial(_law_of, term, symbol, given)), Share.ASIDE
    )
    fewest = min(len(region.solved) for region, _ in found)
    laws = {law for region, law in found if len(region.solved) == fewest}
    if len(laws) == 1 and isinstance(law := laws.pop(), NamedDistribution):
        yield Family(term, given, law)


def _law_of(term: Term, symbol: ValueSymbol, given: Term, at: TermValues) -> NamedDistribution | None:
    x, line = at.new_symbol("x", is_whole_by_form(at.model, term))
    patches = at.as_patches(Moment("density", (op("=", term, symbol),), given), symbol, line, x)
    return recognised(patches, x, line, at.region)
