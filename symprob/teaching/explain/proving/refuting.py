"""A counterexample to a claim, with both sides worked out in it.

Its lines hold only there, and not under the facts, so they are sentences and not chains.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, product

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.inference.engine import Engine, Witness
from symprob.inference.judge import Compared, Overlap, Unfactorized, judge
from symprob.maths.numbers import UndefinedValue, divide, number_text
from symprob.model.claims import Claim, Disjoint, Independence, Relation, terms_of
from symprob.model.events import negation
from symprob.model.facts import FactBase
from symprob.model.rewrite import by_definition
from symprob.model.terms import (
    MOMENT_KINDS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    any_of,
    as_number,
    children,
    free_symbols,
    has_probability,
    is_op,
    joined,
    measures_in,
    mentioned,
    op,
    parameters_in,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, label
from symprob.phrases import with_and
from symprob.render.evidence import example
from symprob.teaching.explain.moves import quantities, unrolled_sums, with_quantities
from symprob.teaching.explain.numerals import number_term, worked_text
from symprob.teaching.explain.proving.grounds import symbol_for_values, taking_its
from symprob.teaching.explain.proving.proof_lines import arranged
from symprob.teaching.explain.reasons import named

_MOST_ROWS = 16  # of a table with all that the facts name
_MOST_STATED = 4  # facts that are shown to hold
_LETTERS = "uvw"  # for the values of terms that have no name
_MOST_EQUATIONS = 4  # of one stated independence, that are shown with numbers
_SMALL = 12  # a denominator
_MOST_TERMS = 8  # of a sum over the rows of the table


def smallest(engine: Engine, claim: Claim, witness: Witness) -> Witness:
    """A distribution of two coins or with smaller fractions in which the claim fails too, or else the same one."""

    def refutes(other: Witness) -> bool:
        with suppress(UndefinedValue):
            return not judge(other.evaluator(), claim).holds
        return False

    is_about_conditions = any(each.given != TRUE for each in walk(*terms_of(claim)) if isinstance(each, Prob))
    if isinstance(claim, Independence) or is_about_conditions:
        with suppress(Undecided), budget.allow(Share.PLAINER_EXAMPLE):
            if found := next(filter(refutes, engine.from_two_coins(witness, [claim])), None):
                return found
    chances = [row.exact for row in example("", witness, claim).rows]
    if chances and all(isinstance(each, Fraction) and each.denominator <= _SMALL for each in chances):
        return witness
    return engine.simplest(witness, [claim], refutes)


def _as_coins(engine: Engine, model: FactBase, table: results.Example) -> list[str]:
    """The table in words, if each variable is a fair coin, a copy of one, whether two agree, or a constant."""
    rows = [row for row in table.rows if row.exact]
    if len(rows) not in (2, 4) or len({row.exact for row in rows}) > 1:
        return []
    columns = dict(zip(table.variables, zip(*(row.values for row in rows), strict=True), strict=True))
    coins, said = dict[tuple[bool, ...], str](), list[str]()
    for name in sorted(columns, key=lambda it: len(engine.ancestors([it])) if it in model.parents else 0):
        labels = columns[name]
        event = taking((RandomVar(name),), (next(it for it in model.values(name) if label(it) == labels[0]),))
        text, holds = worked_text(event), tuple(it == labels[0] for it in labels)
        wished, fact = (text, text) if is_op(event, "=") else (f"{text} hold", f"{text} holds")
        others = [it for it in labels if it != labels[0]]
        otherwise = f", and {others[0]} otherwise" if others and is_op(event, "=") else ""
        if all(holds):
            said.append(f"Let {wished} always.")
        elif len(set(labels)) > 2 or 2 * sum(holds) != len(holds):
            return []
        elif holds in coins:
            said.append(f"Let {wished} just when {coins[holds]}{otherwise}.")
        else:
            cause = ("a fair coin lands heads", "a second fair coin lands heads", "the two coins agree")[len(coins)]
            said.append(f"Let {wished} just when {cause}{otherwise}.")
            coins[holds] = fact
    return [" ".join(said)]


def refutation(
    engine: Engine, claim: Claim, witness: Witness, where: str = "", shown: Sequence[results.Example] = ()
) -> list[results.WorkPart]:
    """The table of the distribution, unless it is among those `shown` already, and the working in it."""
    table, finding = example("probability", witness, claim), judge(witness.evaluator(), claim)
    columns = [each.title for each in shown if (each.rows, each.parameters) == (table.rows, table.parameters)]
    which = "this distribution, which the facts allow"
    if (
        sum(bool(row.exact) for row in table.rows) > _MOST_ROWS
        and (short := example("probability", witness, claim, ())).rows != table.rows
    ):
        table, columns = short, []
        which = f"a distribution that the facts allow, with this table for {with_and(short.variables)}"
    working = _Working(witness, table.variables)
    stated = [line for each in _stated(engine, table.variables) for line in working.lines(each)]
    is_all = all(isinstance(fact.content, Relation) for fact in engine.facts)
    lead = "It fits the facts, since" if is_all else "It has the stated probabilities:"
    fit = [f"{lead} {with_and(stated)}."] * bool(stated) + _left_out(engine, table.variables)
    fit += _as_the_graph_asks(engine, table.variables)
    kept = _independences_kept(engine, working, table.variables) if table.rows else []
    lines = [f"  {line}" for side in finding.quoted for line in working.lines(unrolled_sums(witness.model, side))]
    values = [working.number(side) for side in finding.quoted]
    end = "So the claim fails here."
    if isinstance(finding, Compared | Unfactorized) and len(values) == 2:
        verdict = "they are not independent" if isinstance(finding, Unfactorized) else "the claim fails"
        end = f"One side is {worked_text(values[0])} and the other is {worked_text(values[1])}, so {verdict} here."
    elif isinstance(finding, Overlap):
        end = f"That is not {number_text(finding.due)}, so the claim fails here."
    aim = (
        [f"The claim would need {worked_text(op('=', *finding.quoted))}."] if isinstance(finding, Unfactorized) else []
    )
    if not table.rows:
        settings = ", ".join(f"{name} = {number_text(value)}" for name, value in table.parameters)
        start = f"For a counterexample, take {settings or 'a distribution that the facts allow'}{where}:"
        return [results.Prose("\n".join([*aim, start, *lines, end]))]
    worked = results.Prose("\n".join([*kept, *aim, *["From the table:"] * bool(lines), *lines, end]))
    if columns:
        opening = [f"For a counterexample, take the column “{columns[0]}”.", *fit]
        return [results.Prose(" ".join(opening)), worked]
    opening = [f"For a counterexample{where}, take {which}:"]
    if coins := _as_coins(engine, witness.model, table):
        opening = [f"Here is a counterexample{where}.", *coins, f"That gives {which}:"]
    return [
        results.Prose(" ".join(opening)),
        results.Listing((table,)),
        *map(results.Prose, fit),
        worked,
    ]


def _stated(engine: Engine, names: Sequence[str]) -> list[Term]:
    """The stated probabilities, if they are few, are sums of rows, and all the other facts are independences."""
    claims = [fact.content for fact in engine.facts if not isinstance(fact.content, Independence)]
    formulas = [each.formula for each in claims if isinstance(each, Relation)]
    found = measures_in(*formulas)
    are_sums = all(isinstance(each, Prob) and each.given == TRUE and not free_symbols(each) for each in found)
    are_in_it = set(engine.model.bases(mentioned(*formulas))) <= set(names) and not parameters_in(*formulas)
    return list(found) if are_sums and are_in_it and len(formulas) == len(claims) and len(found) <= _MOST_STATED else []


def _independences_kept(engine: Engine, working: "_Working", names: Sequence[str]) -> list[str]:
    """Why each stated independence among the table's variables holds in it."""
    model, said = engine.model, (fact.content for fact in engine.facts)
    claims = [it for it in said if isinstance(it, Independence) and set(model.subjects(it)) <= set(names)]
    if not claims or len(claims) > _MOST_STATED or model.families:
        return ["The stated independences hold in it."] * bool(claims)
    lines = []
    for claim in claims:
        equations = list(islice(equations_for(model, claim), _MOST_EQUATIONS + 1))
        why = "each joint probability is the product of its parts"
        if len(equations) == 1 and free_symbols(equations[0]):
            why = f"{worked_text(equations[0])} for all values{' at which it is defined' if claim.given else ''}"
        elif 0 < len(equations) <= _MOST_EQUATIONS and not any(map(free_symbols, equations)):
            why = with_and(found) if (found := list(working.as_products(equations))) else why
        lines.append(f"  {text_of(claim)}, since {why}")
    return [f"The stated {'independences hold' if claims[1:] else 'independence holds'} in it:", *lines]


def _as_the_graph_asks(engine: Engine, names: Sequence[str]) -> list[str]:
    """The factorization of the table, if its variables are nodes, have some edge, and have no parent outside it."""
    parents = engine.model.parents
    is_closed = all(name in parents and set(parents[name]) <= set(names) for name in names)
    tables = [engine.tables.get(name) for name in names]
    if not is_closed or not any(parents[it] for it in names) or any(it and it.targets[1:] for it in tables):
        return []
    order = sorted(names, key=lambda name: len(engine.ancestors([name])))
    factors = (f"P({' | '.join(filter(None, [named([it]), named(list(parents[it]))]))})" for it in order)
    return [f"It factorizes as {' '.join(factors)}, as the graph requires."]


def _left_out(engine: Engine, names: Sequence[str]) -> list[str]:
    """How variables that are not in the table make the facts about them hold, where being independent is enough."""
    model, said = engine.model, [fact.content for fact in engine.facts]
    others = list(dict.fromkeys(name for each in said for name in model.subjects(each) if name not in names))
    about = [each for each in said if not set(model.subjects(each)) <= set(names)]
    claims = [each for each in about if isinstance(each, Independence) and each.condition == TRUE]
    if not 0 < len(claims) == len(about) <= _MOST_STATED or set(model.bases([*names, *others])) != {*names, *others}:
        return []
    for claim in claims:
        terms = (*claim.members, *claim.given)
        are_plain = len(mentioned(*terms)) == len(terms) and all(isinstance(each, RandomVar) for each in terms)
        if not are_plain or sum(not set(mentioned(*group)) <= set(others) for group in claim.groups) > 1:
            return []
    which = with_and([named([name]) for name in others])
    facts = f"{with_and([text_of(each) for each in claims])} {'hold' if claims[1:] else 'holds'}"
    rest = f"({named(names)})" if names[1:] else named(names)
    return [f"Let {which} be independent of {'each other and of ' if others[1:] else ''}{rest}, so that {facts}."]


class _Working:
    def __init__(self, witness: Witness, variables: tuple[str, ...]) -> None:
        self._witness, self._evaluator, self._variables = witness, witness.evaluator(), variables
        self._done: set[Hashable] = set()

    def number(self, term: Term) -> Term:
        value = self._evaluator.value(term, {})
        return Const(label(value)) if isinstance(value, str) else number_term(as_number(value))

    def lines(self, term: Term) -> Iterator[str]:
        """The line for a quantity or a side, after those for what it needs."""
        if arranged(term) in self._done or isinstance(term, Const | Param):
            return
        self._done.add(arranged(term))
        forms = [term, *self._by_definition(term)]
        needed = [each for each in quantities(forms[-1]) if each != term]
        with suppress(UndefinedValue):
            for each in needed:
                yield from self.lines(each)
            forms.append(with_quantities(forms[-1], {each: self.number(each) for each in needed}))
        if len(texts := dict.fromkeys(map(worked_text, [*forms, self.number(term)]))) > 1:
            yield " = ".join(texts)

    def as_products(self, equations: Sequence[Op]) -> Iterator[str]:
        """Each equation of an independence with its numbers, unless its condition is impossible."""
        for whole, parts in (each.operands for each in equations):
            with suppress(UndefinedValue):
                numbers = with_quantities(parts, {each: self.number(each) for each in quantities(parts)})
                yield " = ".join(map(worked_text, [whole, self.number(whole), numbers, parts]))

    def _by_definition(self, term: Term) -> Iterator[Term]:
        if isinstance(term, Prob) and term.given != TRUE:
            yield op("/", Prob(all_of([term.event, term.given]), TRUE), Prob(term.given, TRUE))
        elif isinstance(term, Moment) and term.kind in MOMENT_KINDS[1:]:
            yield by_definition(term)
        elif self._variables and not free_symbols(term) and (terms := self._over_the_rows(term)):
            yield joined("+", terms, ZERO)

    def _over_the_rows(self, term: Term) -> list[Term]:
        """What each row adds to a probability, or each value to a mean. Nothing if there are many."""
        terms: list[Term] = []
        if not isinstance(term, Prob | Moment) or any(map(has_probability, children(term))) or parameters_in(term):
            return terms
        if isinstance(term, Prob):
            joint = self._evaluator.joint((term.event, *map(RandomVar, self._variables)), TRUE)
            terms = [number_term(divide(it, joint.denominator)) for row, it in joint.weights.items() if row[0] is True]
        elif isinstance(term, Moment) and term.kind == "E" and term.given == TRUE:
            joint = self._evaluator.joint(term.operands, TRUE)
            for (value,), weight in joint.weights.items():
                terms.append(op("*", number_term(as_number(value) + 0), number_term(divide(weight, joint.denominator))))
        return terms if len(terms) <= _MOST_TERMS else []


def equations_for(model: FactBase, claim: Independence | Disjoint) -> Iterator[Op]:
    """The equations that define it. One for variables has a symbol for the value of each."""
    if isinstance(claim, Disjoint):
        yield from (op("=", Prob(all_of(pair), TRUE), ZERO) for pair in combinations(claim.events, 2))
        yield from [op("=", Prob(any_of(claim.events), TRUE), ONE)] * claim.exhaustive
        return
    are_events = all(len(group) == 1 and model.kind(group[0]) is Kind.EVENT for group in claim.groups)
    others = [
        each for each in claim.terms[:-1] if not isinstance(each, RandomVar) and model.kind(each) is not Kind.EVENT
    ]
    if len(others) > len(_LETTERS) or model.unlisted(*others) or model.rests_on_infinite(*mentioned(*others)):
        return

    def cases(term: Term, is_one_enough: bool) -> list[Term]:
        if isinstance(term, RandomVar) and model.kind(term) is not Kind.EVENT:
            return [taking_its(symbol_for_values(model, term.name))]
        if term in others:
            values = tuple(model.circuit.values(model.circuit.key(term)))
            return [op("=", term, ValueSymbol(text_of(term), 0, _LETTERS[others.index(term)], values))]
        return [term] if is_one_enough else [term, negation(term)]

    sizes = range(2, len(claim.groups) + 1) if are_events else [len(claim.groups)]
    for seen in product(*(cases(each, False) for each in claim.given)):
        given = all_of([*seen, claim.condition])
        for groups in (each for size in sizes for each in combinations(claim.groups, size)):
            is_one_enough = [are_events or (len(groups) == 2 and len(group) == 1) for group in groups]
            options = [
                product(*(cases(it, one) for it in group)) for group, one in zip(groups, is_one_enough, strict=True)
            ]
            for cell in product(*options):
                factors = [Prob(all_of(each), given) for each in cell]
                yield op("=", Prob(all_of(each.event for each in factors), given), op("*", *factors))
