"""The ways to work out a quantity where no tables list the outcomes, best first."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from symprob.model.terms import Term
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas import event_ways, family_ways, named_ways, set_work
from symprob.teaching.explain.from_formulas.approximating import by_an_approximation
from symprob.teaching.explain.from_formulas.at_roots import over_the_roots
from symprob.teaching.explain.from_formulas.limit_work import by_standard_limits
from symprob.teaching.explain.integration import setting_up, through_the_cdf, unknown_constants
from symprob.teaching.explain.integration.by_ranges import range_by_range
from symprob.teaching.explain.moves import Move
from symprob.teaching.explain.on_chains.chain_work import along_a_chain
from symprob.teaching.explain.on_moments.moment_ways import moment_moves

# It yields nothing for a quantity that it does not fit.
Way: TypeAlias = Callable[[Context, Term], Iterator[Move]]


WAYS: tuple[Way, ...] = (
    unknown_constants.from_its_equations,
    by_standard_limits,
    set_work.least_or_greatest,
    set_work.by_counting_tuples,
    by_an_approximation,
    event_ways.fewer_conditions,
    event_ways.by_symmetry,
    over_the_roots,
    event_ways.in_plainer_events,
    named_ways.without_memory,
    named_ways.in_a_race,
    named_ways.of_a_joint_normal,
    named_ways.moment_by_a_closure_law,
    setting_up.over_a_drawn_argument,
    named_ways.by_counting_values,
    named_ways.by_a_formula,
    named_ways.from_a_list,
    through_the_cdf.density_of_an_extreme,
    named_ways.at_a_point,
    named_ways.discrete_quantile,
    through_the_cdf.from_a_stated_cdf,
    family_ways.of_every_member,
    family_ways.as_stated_of_each,
    family_ways.mean_of_an_extreme,
    family_ways.by_parity,
    event_ways.by_independence,
    event_ways.of_a_union,
    event_ways.of_an_order_statistic,
    event_ways.by_bayes,
    event_ways.with_a_prior,
    event_ways.by_conditional_definition,
    event_ways.by_the_product_rule,
    event_ways.by_total_probability,
    event_ways.by_convolution,
    moment_moves,
    setting_up.over_its_cases,
    through_the_cdf.with_its_jumps,
    setting_up.over_its_own_density,
    setting_up.by_normalizing,
    setting_up.as_a_total,
    through_the_cdf.by_a_change_of_variable,
    through_the_cdf.by_differentiating,
    through_the_cdf.by_solving_the_cdf,
)


def moves_for(context: Context, term: Term) -> Iterator[Move]:
    yield from along_a_chain(context, term)
    yield from range_by_range(context, term, lambda each: (move for way in WAYS for move in way(context, each)))
