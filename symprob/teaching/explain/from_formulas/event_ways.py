"""The laws of probability, as ways to take a probability or a density apart where no tables list the outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from symprob.model.events import de_morgan
from symprob.model.facts import FactBase
from symprob.model.functions import outcome_of
from symprob.model.infinite_distributions import Continuous
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    children,
    conjuncts,
    has_op,
    is_a_density,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    op,
    replaced,
    taking,
    walk,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.teaching import laws
from symprob.teaching.check.thresholds import as_threshold, is_real_valued
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import distribution_of, ranked
from symprob.teaching.explain.from_formulas.dependence import (
    are_alike,
    groups_by_the_facts,
    independent_groups,
    relevant_conditions,
)
from symprob.teaching.explain.from_formulas.drawn_terms import pinned_variables, put_in
from symprob.teaching.explain.from_formulas.number_line import (
    comparisons,
    on_the_line,
    one_interval,
    union_of,
    with_numbers,
    worked_out,
)
from symprob.teaching.explain.from_formulas.solved_events import EventSolver
from symprob.teaching.explain.from_tables.independent_parts import without_truths
from symprob.teaching.explain.from_tables.on_networks import plainest_move
from symprob.teaching.explain.moves import Move, Reason, in_turn, saying, unrolled_sums
from symprob.teaching.explain.numerals import over, worked_text

_MOST_CASES = 8
_MOST_FACTORS = 12
_MOST_ORDERED = 6
_MOST_MEMBERS = 3  # whose events are listed
_SETTLED: dict[Term, str] = {FALSE: "it cannot happen", TRUE: "it must happen"}
_BY_ORDER = (*LINKS, "and", "or", "not", "min", "max")


def _parts(term: Prob | Moment) -> tuple[Term, ...]:
    return conjuncts(term.event) if isinstance(term, Prob) else term.operands


def _like(model: FactBase, term: Prob | Moment, parts: list[Term], given: Term) -> Term:
    """The same kind of measure, of other parts. Those that are all discrete have a probability."""
    is_a_mass = isinstance(term, Prob) or not any(is_real_valued(model, each) for each in parts)
    return Prob(all_of(parts), given) if is_a_mass else Moment("density", tuple(parts), given)


def fewer_conditions(context: Context, term: Term) -> Iterator[Move]:
    """Leaves out the conditions that make no difference."""
    if isinstance(term, Prob | Moment) and mentioned(term.given) and mentioned(*children(term)[:-1]):
        ((_, bearing),) = groups_by_the_facts(context, [all_of(children(term)[:-1])], term.given)
        if len(conjuncts(bearing)) < len(conjuncts(term.given)):
            yield Move("independence", replace(term, given=bearing))


def in_plainer_events(context: Context, term: Term) -> Iterator[Move]:
    """Puts numbers and given values into the events, and then solves them for their variables."""
    if isinstance(term, Moment) and (given := _plainer(context, term.given, TRUE, keeps_points=True)) != term.given:
        yield Move("event-logic", replace(term, given=given))
    if not isinstance(term, Prob):
        return
    (event, given), used = with_numbers(context, term.event, term.given)
    if used:
        yield Move("given", Prob(worked_out(event), worked_out(given)), Reason("put in the numbers"), uses=used)
        return
    if (filled := _with_values(context, event, given)) != event:
        if any(isinstance(each, Const) and isinstance(each.value, bool) for each in walk(filled)):
            filled = _plainer(context, filled, given)
        yield Move("event-logic", _chance(filled, given), Reason(_SETTLED.get(filled, "put in the given value")))
        return
    for test in (it for it in children(event) if is_op(event, "and", "or") and not is_random(it)):
        branches = (_chance(without_truths(replaced(event, {test: truth})), given) for truth in (TRUE, FALSE))
        yield Move("event-logic", op("if", test, *branches), Reason(f"{worked_text(test)} is not random"))
    event, given = _plainer(context, event, given), _plainer(context, given, TRUE, keeps_points=True)
    if (event, given) != (term.event, term.given):
        yield Move("event-logic", _chance(event, given), Reason(_SETTLED.get(event, "")))


def _chance(event: Term, given: Term) -> Term:
    return ONE if event == TRUE else ZERO if event == FALSE else Prob(event, given)


def _with_values(context: Context, event: Term, given: Term) -> Term:
    """The event with the values that the condition gives, and in each part those that its other parts give."""
    model, parts = context.model, list(conjuncts(event))
    for at, part in enumerate(parts):
        values, whole = (
            pinned_variables(model, all_of([*parts[:at], *parts[at + 1 :], given])),
            without_lets(model, part),
        )
        if (filled := put_in(whole, values)) != whole:
            parts[at] = worked_out(filled)
    return FALSE if FALSE in parts else all_of(parts)


def _plainer(context: Context, event: Term, given: Term, keeps_points: bool = False) -> Term:
    """The event solved, with the bounds on each term joined. Given an equation, the density is of it as written."""
    model = context.model
    by_subject: dict[Term, list[Term]] = {}
    for written in conjuncts(event):
        is_finite = is_random(written) and not model.rests_on_infinite(*mentioned(written)) and not model.whole
        is_kept = is_finite or (keeps_points and _has_no_mass(context, written))
        for part in conjuncts(written if is_kept else EventSolver(context, given).event(written)):
            first = as_threshold(model, comparisons(part)[0])
            by_subject.setdefault(first.subject if first and not is_kept else part, []).append(part)
    parts = [_joined(context, all_of(its)) for its in by_subject.values()]
    plainer = FALSE if FALSE in parts else all_of(parts)
    return event if set(conjuncts(plainer)) == set(conjuncts(event)) else plainer


def _joined(context: Context, event: Term) -> Term:
    """Bounds on one term as its intervals, if those are fewer or the event was not plain to begin with."""
    if not (found := on_the_line(context, event)):
        return event
    plain = union_of(*found)
    is_negated = has_op(event, "not")
    return plain if is_negated or len(comparisons(plain)) < len(comparisons(event)) else _read_on(event, plain)


def _read_on(event: Term, plain: Term) -> Term:
    """`X > 2, X < 4` as `2 < X < 4`."""
    return plain if is_op(event, "and") and is_op(plain, "and") else event


def by_independence(context: Context, term: Term) -> Iterator[Move]:
    """A product over the parts that are independent, or a power if they are alike."""
    if not isinstance(term, Prob | Moment) or not (isinstance(term, Prob) or is_a_density(term)):
        return
    groups = groups_by_the_facts(context, _parts(term), term.given) if _parts(term)[1:] else []
    factors = [_like(context.model, term, parts, given) for parts, given in groups]
    if len(groups) > 1 and are_alike(context.model, [all_of(parts) for parts, _ in groups], term.given):
        yield Move("independence", op("^", factors[0], Const(len(factors))), Reason("all have one distribution"))
    elif 1 < len(groups) <= _MOST_FACTORS:
        yield Move("independence", op("*", *factors))


def by_symmetry(context: Context, term: Term) -> Iterator[Move]:
    """An event that only compares a few continuous draws with each other, where those are alike."""
    if not isinstance(term, Prob) or term.given != TRUE:
        return
    model, event = context.model, without_lets(context.model, term.event)
    names, parts = mentioned(event), list(walk(event))
    if not 1 < len(names) <= _MOST_ORDERED or not all(
        isinstance(it, RandomVar) or is_op(it, *_BY_ORDER) for it in parts
    ):
        return
    named = distribution_of(model, RandomVar(names[0]))
    if named and isinstance(named.law, Continuous) and are_alike(model, list(map(RandomVar, names)), TRUE):
        orders = [outcome_of(event, dict(zip(names, each, strict=True))) for each in permutations(range(len(names)))]
        said = (
            f"The {len(names)} variables are independent, with one continuous distribution. So ties have chance 0, "
            f"and their {len(orders)} orders are equally likely. The event holds in {orders.count(True)} of them."
        )
        yield Move("symmetry", over(orders.count(True), len(orders)), saying(said))


def of_a_union(context: Context, term: Term) -> Iterator[Move]:
    """Disjoint intervals add. Of independent events, it is easier that none happens."""
    if not isinstance(term, Prob):
        return
    event, given = term.event, term.given
    if is_op(event, "not", "!="):
        yield Move("complement", minus(ONE, Prob(de_morgan(event), given)))
    elif (found := on_the_line(context, event)) and found[1][1:]:
        chances = (Prob(each.event(found[0]), given) for each in found[1])
        yield Move("addition-rule", op("+", *chances), Reason("disjoint events"))
    elif is_op(event, "or"):
        if len(groups_by_the_facts(context, event.operands, given)) == len(event.operands):
            yield Move("complement", minus(ONE, Prob(de_morgan(event), given)))
        elif len(event.operands) == 2:
            both = Prob(all_of(event.operands), given)
            if (read := context.givens.look_up(both)) and read.result == ZERO and read.rule == "event-logic":
                yield Move(
                    "addition-rule", op("+", *(Prob(it, given) for it in event.operands)), Reason("disjoint events")
                )
            yield Move("addition-rule", op("+", *(Prob(each, given) for each in event.operands), op("neg", both)))


def of_an_order_statistic(context: Context, term: Term) -> Iterator[Move]:
    """The largest is below a bound if all are, and the kth least is if k or more are."""
    if not isinstance(term, Prob):
        return
    parts, given = conjuncts(term.event), term.given
    found = one_interval(context, term.event)
    if found and found[1].low and found[1].high and ranked(without_lets(context.model, found[0])):
        if _has_no_mass(context, term.event):
            return
        subject, (low, high, has_low, has_high) = found
        assert low and high
        upper, lower = op("<=" if has_high else "<", subject, high), op("<" if has_low else "<=", subject, low)
        yield Move("cdf", minus(Prob(upper, given), Prob(lower, given)), Reason("a difference of the CDF"))
        return
    counts = {part: its for part in parts if (its := _as_a_count(context, part))}
    if of_all := {part: all_of(events) for part, (fewest, events) in counts.items() if fewest == len(events)}:
        every = all_of(of_all.get(part, part) for part in parts)
        first, *others = conjuncts(every)
        if len(parts) == 1 and len(others) >= _MOST_MEMBERS and are_alike(context.model, [first, *others], given):
            reason = Reason("each must meet the bound, and all have one distribution")
            yield Move("independence", op("^", Prob(first, given), Const(len(others) + 1)), reason)
        yield Move("event-logic", Prob(every, given), Reason("each must meet the bound"))
    elif term.event in counts:
        fewest, events = counts[term.event]
        if fewest == 1:
            yield Move("complement", minus(ONE, Prob(de_morgan(term.event), given)))
        else:
            counted = op(">=", op("count", *events), Const(fewest))
            yield Move("event-logic", Prob(counted, given), Reason(f"{fewest} or more must meet the bound"))


def _as_a_count(context: Context, event: Term) -> tuple[int, list[Term]] | None:
    """For a bound on an order statistic: how many members must meet it, and the event that each does."""
    bound = as_threshold(context.model, event)
    rank, members = (bound and ranked(without_lets(context.model, bound.subject))) or (0, [])
    if not bound or bound.link in ("=", "!=") or not members or not all(map(is_random, members)):
        return None
    fewest = rank if bound.link.startswith("<") else len(members) - rank + 1
    return fewest, [op(bound.link, each, bound.bound) for each in members]


def _cases(context: Context, name: str, given: Term = TRUE) -> list[Term]:
    """The events that the variable has each of its possible values, if those are few and tables give them."""
    model = context.model
    is_listed = model.is_listed(name) and not model.rests_on_infinite(*context.engine.ancestors([name]))
    values = model.values(name) if is_listed else ()
    cases = [taking((RandomVar(name),), (value,)) for value in values] if len(values) <= _MOST_CASES else []
    return [case for case in cases if context.value(Prob(case, given)) != 0]


def by_bayes(context: Context, term: Term) -> Iterator[Move]:
    """For a discrete cause, given what it bears on. A continuous observation counts by its density."""
    model = context.model
    if not isinstance(term, Prob) or not _is_a_cause(context, term.event, term.given):
        return
    if not any(_has_no_mass(context, each) for each in conjuncts(term.given)):
        yield plainest_move(laws.bayes, term)
        return
    cases = _cases(context, mentioned(term.event)[0])
    products = {case: product for case in cases if (product := _weighed(model, case, term.given))}
    if term.event in products and len(products) == len(cases):
        if len(pinned_variables(model, term.given)) == len(conjuncts(term.given)) > 1:  # each product is worth a chain
            products = {case: _joint_density(model, all_of([case, term.given])) for case in cases}
        yield Move("bayes", op("/", products[term.event], op("+", *products.values())), Reason("with densities"))


def _has_no_mass(context: Context, event: Term) -> bool:
    """Whether it is one value of a continuous term, and no atom."""
    is_a_point = is_op(event, "=") and is_real_valued(context.model, event)
    return is_a_point and context.value(Prob(event, TRUE)) in (None, 0)


def _joint_density(model: FactBase, event: Term) -> Term:
    return Moment("density", tuple(op("=", *each) for each in pinned_variables(model, event).items()), TRUE)


def with_a_prior(context: Context, term: Term) -> Iterator[Move]:
    """The joint density of a finite cause and what it bears on, as the prior times a factor for each."""
    match term:
        case Moment("density", (first, *rest), Const(True)) if rest:
            case, *evidence = (unrolled_sums(context.model, each) for each in (first, *rest))
            is_a_case = case in _cases(context, mentioned(case)[0])
            if is_a_case and (product := _weighed(context.model, case, all_of(evidence))):
                yield Move(
                    "product-rule",
                    product,
                    Reason(f"the observations are independent given {mentioned(case)[0]}" if rest[1:] else ""),
                )


def _weighed(model: FactBase, case: Term, evidence: Term) -> Term | None:
    """The prior times the likelihood. None unless each continuous observation is apart, and has a density."""
    factors: list[Term] = [Prob(case, TRUE)]
    for parts, given in independent_groups(model, conjuncts(evidence), case):
        if not any(is_op(each, "=") and is_real_valued(model, each) for each in parts):
            factors.append(Prob(all_of(parts), given))
            continue
        named = None if parts[1:] else distribution_of(model, children(parts[0])[0], given)
        if not named or not isinstance(named.law, Continuous):
            return None
        factors.append(Moment("density", tuple(parts), given))
    return op("*", *factors)


def by_the_product_rule(context: Context, term: Term) -> Iterator[Move]:
    """The value of a discrete variable, and then what is drawn from it."""
    parts = conjuncts(term.event) if isinstance(term, Prob) else ()
    for first in parts if parts[1:] else ():
        assert isinstance(term, Prob)
        rest = [each for each in parts if each != first]
        if _is_a_cause(context, first, all_of(rest)):
            then = laws.chance(rest, [first, *conjuncts(term.given)])
            yield Move("product-rule", op("*", Prob(first, term.given), then))


def _is_a_cause(context: Context, case: Term, effect: Term) -> bool:
    """Whether the event gives one discrete variable a value, and the effect is drawn from that."""
    model = context.model
    if len(conjuncts(case)) > 1 or not pinned_variables(model, case) or is_real_valued(model, case):
        return False
    return mentioned(case)[0] in context.engine.ancestors(model.bases(mentioned(effect)))


def by_total_probability(context: Context, term: Term) -> Iterator[Move]:
    """Over a finite variable that the event compares, or that its variables are drawn from."""
    if not isinstance(term, Prob | Moment) or not (isinstance(term, Prob) or is_a_density(term)):
        return
    model, seen = context.model, mentioned(*pinned_variables(context.model, term.given))
    own = model.bases(mentioned(*_parts(term)))
    above = context.engine.ancestors(own)
    if not model.rests_on_infinite(*above) or model.rests_on_infinite(*seen) or seen != mentioned(term.given):
        return
    compared = own if isinstance(term, Prob) and own[1:] else []
    for name in (*compared, *(each for each in reversed(above) if each not in own)):
        if name not in seen and (cases := _cases(context, name, term.given)):
            within = {case: _in_case(context, term, case) for case in cases}
            products = (op("*", its, Prob(case, term.given)) for case, its in within.items())
            yield Move("total-probability", joined("+", products, ZERO), _with_a_value_put_in(term, name, within))
            return


def _with_a_value_put_in(term: Prob | Moment, name: str, within: dict[Term, Term]) -> Reason:
    """Shows on one case how its value goes into the event, and that independence removes the condition."""
    for case, its in within.items():
        if isinstance(term, Prob) and isinstance(its, Prob) and its.event != term.event:
            given = all_of([case, term.given])
            steps = dict.fromkeys(map(worked_text, (Prob(term.event, given), Prob(its.event, given), its)))
            why = ", where the last step is by independence" if its.given != given else ""
            said = f"Condition on {name}, and put in each of its values. For example, {' = '.join(steps)}{why}."
            return saying(said, is_a_plan=True)
    return Reason()


def _in_case(context: Context, term: Prob | Moment, case: Term) -> Term:
    """The measure given the case too. If it then no longer depends on that, the value is put in."""
    given = all_of([case, term.given])
    if isinstance(term, Prob) and (event := _with_values(context, term.event, given)) != term.event:
        return _chance(event, relevant_conditions(context.model, event, given))
    return replace(term, given=given)


def by_convolution(context: Context, term: Term) -> Iterator[Move]:
    """The few ways in which two independent counts make a total."""
    model = context.model
    match term:
        case Prob(Op("=", (subject, Const(int(total)))), given) if is_op(whole := without_lets(model, subject), "+"):
            parts = list(whole.operands)
        case _:
            return
    if len(parts) != 2 or len(independent_groups(model, parts, given)) != 2:
        return
    named = [distribution_of(model, each, given) for each in parts if is_whole_by_form(model, each)]
    match [each and each.law.ends()[0] for each in named]:
        case [Const(int(first)), Const(int(second))] if 0 <= total - first - second < _MOST_CASES:
            ways = [(Const(k), Const(total - k)) for k in range(first, total - second + 1)]
            pairs = [[op("=", *each) for each in zip(parts, way, strict=True)] for way in ways]
            apart = Move("addition-rule", joined("+", (Prob(all_of(pair), given) for pair in pairs), ZERO))
            products = (op("*", *(Prob(each, given) for each in pair)) for pair in pairs)
            yield in_turn(apart, Move("independence", joined("+", products, ZERO)))


def by_conditional_definition(context: Context, term: Term) -> Iterator[Move]:
    """P(A | B) = P(A, B) / P(B), and then the intersection in its plainest form."""
    if not isinstance(term, Prob) or term.given == TRUE:
        return
    model = context.model
    above = set(context.engine.ancestors(model.bases(mentioned(term.event)))) - set(mentioned(term.event))
    kept = [
        each for each in conjuncts(term.given) if pinned_variables(model, each) and above.issuperset(mentioned(each))
    ]
    moved = [each for each in conjuncts(term.given) if each not in kept]
    if not moved:
        return
    both, below = laws.chance([*conjuncts(term.event), *moved], kept), laws.chance(moved, kept)
    move = Move("definition", op("/", both, below))
    if (event := _plainer(context, both.event, both.given)) == both.event:
        yield move
    else:
        plainer = ZERO if event == FALSE else op("/", _chance(event, both.given), below)
        why = "they cannot both hold" if event == FALSE else "where both hold"
        yield in_turn(move, Move("event-logic", plainer, Reason(why)))
