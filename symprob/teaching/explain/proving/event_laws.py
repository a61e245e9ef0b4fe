"""The laws of probability as moves of a proof, for events and for the values of variables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import combinations, islice, permutations, product

from symprob.model.claims import Disjoint, Independence
from symprob.model.dummies import free_dummies
from symprob.model.events import de_morgan, negation
from symprob.model.functions import fold
from symprob.model.rewrite import factors_and_divisors, without_lets
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Expanded,
    Indexed,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    joined,
    members_in,
    mentioned,
    minus,
    op,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.teaching import laws
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, in_turn, operands_of, solved_for
from symprob.teaching.explain.numerals import times
from symprob.teaching.explain.proving.grounds import (
    Grounds,
    as_the_facts_spell,
    fixed_subject,
    has_numbers,
    symbol_for_values,
    taking_its,
)
from symprob.teaching.explain.proving.proof_lines import arranged, is_never_negative
from symprob.teaching.explain.reasons import happens_or_not, named
from symprob.teaching.laws import Rewrite, Setting, chance

Moves = Callable[[Grounds, Term], Iterator[Move]]

_LOGS = Reason("the rules of logs")
_MOST_VALUES = 12
_MOST_NODES = 6  # of a factorization that is written out


def _sound(grounds: Grounds, rewrites: Iterable[Rewrite]) -> Iterator[Move]:
    for rewrite in rewrites:
        reason: Reason | None = NO_REASON
        if isinstance(rewrite.assumes, Disjoint):
            reason = grounds.why_disjoint(rewrite.assumes)
        elif isinstance(rewrite.assumes, Independence):
            reason = grounds.why_independent(rewrite.assumes)
        if reason:
            yield Move.of(rewrite, reason)


def moves_by(law: Callable[[Prob, Setting], Iterator[Rewrite]]) -> Moves:
    """The moves of one of `teaching.laws` whose conditions the facts meet."""

    def moves(grounds: Grounds, term: Term) -> Iterator[Move]:
        if isinstance(term, Prob) and term.event != TRUE:
            yield from _sound(grounds, law(term, grounds.setting))

    return moves


def by_name(grounds: Grounds, term: Term) -> Iterator[Move]:
    """What a `let`, a parameter or a conditional entropy stands for."""
    if isinstance(term, Let | Param) and (move := grounds.context.givens.definition(term)):
        yield move
    elif isinstance(term, Expanded):
        yield Move("entropy", Op(term.operator, term.operands), Reason("in terms of joint entropies"))
    elif isinstance(term, Prob | Moment) and (plain := without_lets(grounds.model, term, once=True)) != term:
        names = [name for name in mentioned(term) if grounds.model.variables[name].definition]
        yield Move("definition", plain, Reason(", ".join(text_of(RandomVar(name)) for name in names)))


def _stated(grounds: Grounds, term: Term) -> Iterator[Term]:
    for link in grounds.comparisons_on(term) if isinstance(term, Prob | Moment | Param) else ():
        for one, other in permutations(link.operands) if link.operator == "=" else ():
            is_alike = isinstance(one, Prob | Moment | Param) and members_in(one) == members_in(term)
            if is_alike and grounds.keys.of(one) == grounds.keys.of(term):
                yield other


def given_number(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A number that is stated, or that logic or a table gives."""
    numbers = [Move("given", each) for each in _stated(grounds, term) if not has_probability(each)]
    if not numbers and isinstance(term, Prob) and not members_in(term) and not free_symbols(term):
        numbers += filter(None, [grounds.context.givens.look_up(term)])
    for move in numbers[:1]:
        if move.rule == "event-logic":
            yield replace(move, reason=Reason("a sure event" if move.result == ONE else "an impossible event"))
        elif move.is_derivation:
            yield move


def fixed_by_the_facts(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A number that the facts fix, where one side of the claim is a number. Its chain goes before the proof."""
    context, is_wanted = grounds.context, not all(map(has_probability, grounds.sides)) and term not in grounds.sides
    if not is_wanted or not isinstance(term, Prob | Moment) or free_symbols(term) or members_in(term):
        return
    is_simple = term.given == TRUE and (len(mentioned(term)) == 1 or term in _spreads(grounds))
    if context.model.unlisted(term) or not has_numbers(context.engine) or not (is_simple or context.has_tables(term)):
        return
    is_open = not context.has_tables(term) and context.engine.is_seen_to_vary(term, with_parameters=True)
    if not is_open and (value := context.value(term)) is not None:
        yield Move("algebra", as_the_facts_spell(context.engine, value), uses=(term,))


def _spreads(grounds: Grounds) -> Iterator[Term]:
    """The means and variances of what the claim's events compare with numbers, which a tail bound needs."""
    for part in walk(*(each.event for each in laws.probabilities_in(*grounds.sides))):
        yield from (Moment(kind, (part,), TRUE) for kind in ("E", "Var"))


def from_what_is_stated(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A law for a stated probability, solved for this one: P(B) = P(A, B) / P(A | B)."""
    for whole in laws.probabilities_in(*grounds.comparisons) if isinstance(term, Prob) else ():
        for move in (each for law in (definition, union_of_two, of_an_intersection) for each in law(grounds, whole)):
            own = [
                it for it in walk(move.result, stop=(Prob,)) if isinstance(it, Prob) and arranged(it) == arranged(term)
            ]
            if len(own) == 1 and not move.before and (solution := solved_for(own[0], move.result, whole)):
                yield replace(move, result=solution)


def given_equation(grounds: Grounds, term: Term) -> Iterator[Move]:
    return (Move("given", each) for each in _stated(grounds, term) if has_probability(each))


def _as_stated(grounds: Grounds, term: Term) -> Iterator[Move]:
    for rewrite in laws.independence(term, grounds.setting) if isinstance(term, Prob) else ():
        if isinstance(rewrite.assumes, Independence) and (reason := grounds.as_stated(rewrite.assumes)):
            yield Move.of(rewrite, reason)


def stated_independence(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A, B) = P(A) P(B), which is what the statement means."""
    return (move for move in _as_stated(grounds, term) if is_op(move.result, "*"))


def without_a_condition(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A | B) = P(A), for the very events of a statement."""
    return (move for move in _as_stated(grounds, term) if isinstance(move.result, Prob))


def _definitions(grounds: Grounds, term: Term) -> list[Move]:
    return [
        replace(move, reason=Reason("conditional probability")) for move in moves_by(laws.definition)(grounds, term)
    ]


def definition(grounds: Grounds, term: Term) -> Iterator[Move]:
    yield from _definitions(grounds, term)[:1]


def definition_given_more(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A | B, C) = P(A, B | C) / P(B | C)"""
    yield from _definitions(grounds, term)[1:]


def to_joints(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The definition, but for a factor of the graph."""
    if isinstance(term, Prob):
        child, parents = _observed(term.event), _observed(term.given)
        if not child or child.keys() - grounds.model.parents or _factors(grounds, child | parents, child) != [term]:
            yield from definition(grounds, term)


def logic(grounds: Grounds, term: Term) -> Iterator[Move]:
    """De Morgan's laws, with the `not` moved inside."""
    if isinstance(term, Prob):
        parts = conjuncts(term.event)
        event = all_of(de_morgan(it.operands[0]) if is_op(it, "not") else it for it in parts)
        if any(is_op(it, "not") and is_op(it.operands[0], "and", "or") for it in parts):
            yield Move("event-logic", Prob(event, term.given), Reason("De Morgan's law"))


def simpler_event(grounds: Grounds, term: Term) -> Iterator[Move]:
    """Without a part that the others imply by logic; or as an event of the claim that compares the same variables."""
    if not isinstance(term, Prob) or not is_op(term.event, "and", "or"):
        return
    parts, key = term.event.operands, grounds.keys.of
    for at in range(len(parts)):
        if key(rest := Prob(joined(term.event.operator, parts[:at] + parts[at + 1 :], TRUE), term.given)) == key(term):
            yield Move("event-logic", rest)
    if (
        len(parts) == 2
        and len(names := mentioned(term.event)) == 1
        and grounds.model.kind(RandomVar(names[0])) is not Kind.EVENT
    ):
        for other in laws.probabilities_in(*grounds.sides):
            if mentioned(other.event) == names and other.given == term.given and key(other) != key(term):
                one_alone = any_of(all_of([a, op("not", b)]) for a, b in permutations([term.event, other.event]))
                if grounds.holds(Prob(one_alone, TRUE), "=", ZERO):
                    yield Move("event-logic", other)


def sum_over_outcomes(grounds: Grounds, term: Term) -> Iterator[Move]:
    """An event about variables with a few values, as the sum over those at which it holds."""
    if not isinstance(term, Prob) or _observed(term.event) or members_in(term) or grounds.model.unlisted(term):
        return
    names, model = mentioned(term.event), grounds.model
    if names and not any(model.has_infinitely_many(it) or model.variables[it].kind is Kind.EVENT for it in names):
        rows = islice(product(*map(model.values, names)), _MOST_VALUES + 1)
        holds = {row: fold(term.event, dict(zip(names, row, strict=True))) for row in rows}
        if len(holds) <= _MOST_VALUES and set(holds.values()) <= {TRUE, FALSE}:
            cells = (taking(tuple(map(RandomVar, names)), row) for row in holds if holds[row] == TRUE)
            total = joined("+", (Prob(each, term.given) for each in cells), ZERO)
            yield Move("axioms", total, Reason("disjoint events add"))


def of_a_log(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The log of a product or a ratio of probabilities, as a sum of logs."""
    if is_op(term, "log") and is_never_negative(inner := term.operands[0]):
        if isinstance(inner, Indexed) and inner.operator == "*":
            yield Move("algebra", replace(inner, operator="+", body=op("log", inner.body)), _LOGS)
        elif is_op(inner, "*", "/"):
            logs = ((op("log", each), is_divisor) for each, is_divisor in factors_and_divisors(inner))
            yield Move("algebra", Op("+", tuple(op("neg", it) if is_below else it for it, is_below in logs)), _LOGS)


def _added(term: Prob, pieces: Iterable[Term]) -> Move:
    """The probability, by way of its event as a union of these disjoint ones."""
    union = any_of(pieces := tuple(pieces))
    total = Op("+", tuple(Prob(each, term.given) for each in pieces))
    return in_turn(Move("event-logic", Prob(union, term.given)), Move("axioms", total, Reason("disjoint events add")))


def additivity(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The axiom, for events that are disjoint as they stand."""
    if isinstance(term, Prob):
        for move in _sound(grounds, (each for each in laws.addition_rule(term, grounds.setting) if each.assumes)):
            yield _distributed(term, move)


def in_pieces(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The axiom, for an event that is first cut into disjoint ones."""
    listed = [cases for cases in grounds.setting.cases if not cases.symbol and not cases.assumes]
    if term == ONE:
        conditions = dict.fromkeys(each.given for each in laws.probabilities_in(*grounds.sides))
        partitions = [
            it for it in grounds.setting.cases if isinstance(it.assumes, Disjoint) and grounds.why_disjoint(it.assumes)
        ]
        for cases in (*partitions, *listed):
            for whole in (_added(Prob(TRUE, given), cases.events) for given in conditions):
                first = Move("axioms", whole.before[0].result, Reason("a sure event has probability 1"))
                yield in_turn(first, whole)
    elif isinstance(term, Prob) and is_op(term.event, "or"):
        options = term.event.operands
        yield _added(term, (all_of([*map(negation, options[:at]), each]) for at, each in enumerate(options)))
    elif isinstance(term, Prob):
        for cases in laws.new_cases(term, Setting(listed)):
            yield _added(term, (all_of([term.event, each]) for each in cases.events))


def _distributed(term: Prob, move: Move) -> Move:
    """The move on a union, after any events beside that are taken into it."""
    parts = conjuncts(term.event)
    unions = [each for each in parts if is_op(each, "or")]
    if len(unions) != 1 or len(parts) == 1:
        return move
    event = any_of(all_of(option if it is unions[0] else it for it in parts) for option in unions[0].operands)
    return in_turn(Move("event-logic", Prob(event, term.given), Reason("the distributive law")), move)


def _additions(grounds: Grounds, term: Term) -> list[Move]:
    rewrites = laws.addition_rule(term, grounds.setting) if isinstance(term, Prob) else ()
    return [Move.of(each) for each in rewrites if not each.assumes]


def union_of_two(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A or B) = P(A) + P(B) - P(A, B)"""
    if isinstance(term, Prob):
        for move in _additions(grounds, term)[len(conjuncts(term.event)) == 2 :]:
            if len(operands_of("+", move.result)) == 3:
                yield _distributed(term, move)


def of_an_intersection(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A, B) = P(A) + P(B) - P(A or B)"""
    if isinstance(term, Prob) and len(parts := conjuncts(term.event)) > 1:
        halves = all_of(parts[:-1]), parts[-1]
        union = op("neg", Prob(any_of(halves), term.given))
        yield Move("addition-rule", op("+", *(Prob(each, term.given) for each in halves), union))


def by_inclusion_exclusion(grounds: Grounds, term: Term) -> Iterator[Move]:
    long = (move for move in _additions(grounds, term) if len(operands_of("+", move.result)) > 3)
    return (replace(move, reason=Reason("inclusion and exclusion")) for move in long)


def of_a_denial(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(not A) = 1 - P(A)"""
    if isinstance(term, Prob) and is_op(term.event, "not", "!="):
        yield Move("complement", minus(ONE, Prob(negation(term.event), term.given)))


def complement(grounds: Grounds, term: Term) -> Iterator[Move]:
    for move in moves_by(laws.complement)(grounds, term):
        assert isinstance(term, Prob)
        opposite = minus(ONE, Prob(negation(term.event), term.given))
        if move.result != opposite and move.result == minus(ONE, Prob(de_morgan(term.event), term.given)):
            move = in_turn(Move("complement", opposite), Move("event-logic", move.result, Reason("De Morgan's law")))
        yield move


def without_a_denial(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A, not B) = P(A) - P(A, B)"""
    if isinstance(term, Prob) and len(parts := conjuncts(term.event)) > 1:
        for denied in (each for each in parts if is_op(each, "not", "!=")):
            rest = chance([each for each in parts if each != denied], [term.given])
            both = chance([negation(each) if each == denied else each for each in parts], [term.given])
            yield Move("marginalization", minus(rest, both), happens_or_not(negation(denied)))


def _observed(event: Term) -> dict[str, Term]:
    """The part of the event that fixes each variable; nothing unless that is all that it does."""
    found = {fixed_subject(each): each for each in conjuncts(event)}
    named = {subject.name: each for subject, each in found.items() if isinstance(subject, RandomVar)}
    return named if len(named) == len(conjuncts(event)) else {}


def _factors(grounds: Grounds, events: dict[str, Term], names: Iterable[str]) -> list[Term]:
    parents = grounds.model.parents
    if any(each not in events for name in names for each in parents[name]):
        return []
    return [chance([events[name]], [events[each] for each in parents[name]]) for name in names]


def factorization(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A joint probability in a network as the product of its factors, summed over the ancestors that it lacks."""
    events = _observed(term.event) if isinstance(term, Prob) and term.given == TRUE else {}
    model = grounds.model
    if not events or events.keys() - model.parents:
        return
    above = list(events)
    for name in above:
        above += [each for each in model.parents.get(name, ()) if each not in above]
    order = TopologicalSorter({name: model.parents.get(name, ()) for name in model.variables if name in above})
    names = list(order.static_order())
    are_alone = all(len(it.targets) == 1 for name in names for it in model.draws.get(name, ()))
    if (
        are_alone
        and not model.rests_on_infinite(*names)
        and 1 < len(names) <= _MOST_NODES
        and all(name in model.parents for name in names)
    ):
        symbols = tuple(
            symbol_for_values(model, name, _free_copy(grounds, name)) for name in names if name not in events
        )
        events |= {each.variable: taking_its(each) for each in symbols}
        factored = Move(
            "factorization", _summed(symbols, times(*_factors(grounds, events, names))), Reason("the graph")
        )
        joint = Move("marginalization", _summed(symbols, chance([events[name] for name in names])))
        yield in_turn(joint, factored) if symbols else factored


def _free_copy(grounds: Grounds, name: str) -> int:
    return 1 + max((each.copy for each in free_symbols(all_of(grounds.sides)) if each.variable == name), default=-1)


def _summed(symbols: tuple[ValueSymbol, ...], body: Term) -> Term:
    return Aggregate("sum", symbols, body) if symbols else body


def _as_one_sum(term: Term) -> tuple[tuple[ValueSymbol, ...], Terms]:
    """The symbols and the factors of a sum of products, in which there may be further sums."""
    if isinstance(term, Aggregate) and term.operator == "sum":
        symbols, factors = _as_one_sum(term.body)
        return term.symbols + symbols, factors
    parts = [_as_one_sum(each) for each in term.operands] if is_op(term, "*") else [((), (term,))]
    return tuple(it for own, _ in parts for it in own), tuple(it for _, own in parts for it in own)


def summing_out(grounds: Grounds, term: Term) -> Iterator[Move]:
    """The sum of P(x, y) over y is P(x), also among other factors, and also where it is written P(x | y) P(y)."""
    if not isinstance(term, Aggregate) or term.operator != "sum":
        return
    symbols, factors = _as_one_sum(term)
    if len(set(symbols)) < len(symbols) or set(symbols) & set(free_symbols(term)):
        return
    for symbol in reversed(symbols):
        own = [each for each in factors if symbol in free_symbols(each)]
        joint, value = _joint(own), taking_its(symbol)
        if joint is None or symbol.among or value not in conjuncts(joint.event):
            continue
        rest = Prob(all_of(each for each in conjuncts(joint.event) if each != value), joint.given)
        if symbol in free_symbols(rest):
            continue
        others = tuple(each for each in symbols if each != symbol)

        def beside(part: Term, own: list[Term] = own, others: tuple[ValueSymbol, ...] = others) -> Term:
            return _summed(others, times(*(each for each in factors if each not in own), part))

        moves = [Move("algebra", beside(_summed((symbol,), times(*own))))] if len(own) < len(factors) else []
        moves += [Move("product-rule", beside(_summed((symbol,), joint)))] * (len(own) > 1)
        if rest.event == TRUE:
            moves.append(Move("axioms", beside(ONE), Reason("a distribution sums to 1")))
        else:
            moves.append(Move("marginalization", beside(rest), Reason(f"summing over {named([symbol.variable])}")))
        yield in_turn(*moves)


def joining(grounds: Grounds, term: Term) -> Iterator[Move]:
    """P(A | B) P(B) = P(A, B)"""
    factors = operands_of("*", term)
    for one, other in combinations(factors, 2) if len(factors) <= _MOST_NODES else ():
        if one != other and (joint := _joint([one, other])):
            rest = list(factors)
            rest[rest.index(one)] = joint
            rest.remove(other)
            yield Move("product-rule", times(*rest))


def _joint(factors: list[Term]) -> Prob | None:
    """The one probability that the factors make: P(A) itself, or P(A, B) for P(A | B) P(B)."""
    match factors:
        case [Prob() as only]:
            return only
        case [Prob() as one, Prob() as other]:
            for first, then in ((one, other), (other, one)):
                if set(conjuncts(then.given)) == {*conjuncts(first.event), *conjuncts(first.given)}:
                    return Prob(all_of([then.event, first.event]), first.given)
    return None


def regrouping(grounds: Grounds, term: Term) -> Iterator[Move]:
    """A sum over values with its constant factors in front, or as one sum for each term of a factor."""
    if isinstance(term, Indexed) and term.operator in ("+", "*") and term.dummy not in free_dummies(term.body):
        size = term.high if term.low == ONE else op("+", term.high, op("neg", term.low), ONE)
        result = times(size, term.body) if term.operator == "+" else op("^", term.body, size)
        yield Move("algebra", result, Reason(f"{text_of(size)} equal {'terms' if term.operator == '+' else 'factors'}"))
    if not isinstance(term, Aggregate) or term.operator != "sum":
        return
    factors = operands_of("*", term.body)
    if is_op(term.body, "/") and set(term.symbols).isdisjoint(free_symbols(divisor := term.body.operands[1])):
        yield Move("algebra", op("/", replace(term, body=term.body.operands[0]), divisor))
    fixed = [each for each in factors if set(term.symbols).isdisjoint(free_symbols(each))]
    if fixed and len(fixed) < len(factors):
        yield Move("algebra", times(*fixed, replace(term, body=times(*(it for it in factors if it not in fixed)))))
    if len(term.symbols) > 1:
        *outer, last = term.symbols
        own = [each for each in factors if last in free_symbols(each)]
        others = [each for each in factors if each not in own]
        if own and not any(symbol in free_symbols(each) for symbol in outer for each in own):
            yield Move("algebra", times(_summed(tuple(outer), times(*others)), _summed((last,), times(*own))))
    for at, factor in enumerate(factors):
        if is_op(factor, "+") and not any(is_op(each, "neg") for each in factor.operands):
            bodies = (times(*factors[:at], each, *factors[at + 1 :]) for each in factor.operands)
            yield Move("algebra", joined("+", (replace(term, body=each) for each in bodies), ONE))
