"""Where no route fits on a page: the tables of an elimination, or words for what was computed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product as combinations_of

from symprob import limits, results
from symprob.inference.engine import Engine
from symprob.inference.tables import CPT, Underdetermined
from symprob.maths.factors.factor import Factor, Key, multiplied, sizes_of
from symprob.maths.factors.ordering import plan
from symprob.maths.numbers import Scalar
from symprob.model.claims import Claim
from symprob.model.functions import fold
from symprob.model.terms import ONE, TRUE, ZERO, Const, Moment, Op, Prob, Term, as_number, conjuncts, joined
from symprob.model.unparse import text_of
from symprob.model.variables import label
from symprob.teaching import laws
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.number_sources import having
from symprob.teaching.explain.from_tables.on_networks import plainest_move
from symprob.teaching.explain.givens import Observed, assignment
from symprob.teaching.explain.long_numbers import with_short_numbers
from symprob.teaching.explain.moves import Move, Reason, Route, quantities, saying
from symprob.teaching.explain.numerals import as_decimal, number_term, worked_text
from symprob.teaching.explain.reasons import named

_MOST_FACTORS = 12
_MOST_NAMED = 5
_CELLS_PER_WORK = 3
_FEW_ROWS = 12  # of a table; in a longer one, those that are 0 are left out
MOST_SUMS_IN_CHAINS = 2
_MOST_SUMS_TO_TRY = 10
_MOST_FACTS = 12


def _factorization(engine: Engine, names: Sequence[str]) -> list[results.WorkPart]:
    """Says which nodes drop out and how the rest factorize. Nothing for a graph so small that a chain says as much."""
    above = dict.fromkeys(engine.ancestors(names))
    tables = list(dict.fromkeys(engine.tables[node] for node in above if node in engine.tables))
    if len(engine.tables) < 3 or not any(each.parents for each in tables):
        return []
    parts: list[results.WorkPart] = []
    if idle := [node for node in engine.tables if node not in above]:
        which = named(idle) if len(idle) <= _MOST_NAMED else f"the other {len(idle):,} variables"
        parts.append(
            results.Prose(f"Only the variables in the question and their ancestors matter, so leave out {which}.")
        )
    joint = f"By the graph, the joint distribution{' of the rest' if idle else ''} is {factor_names(tables, ' ')}."
    return [*parts, results.Prose(joint)]


def factor_names(tables: Sequence[CPT], between: str) -> str:
    more = f" and {len(tables) - _MOST_FACTORS:,} more factors" if len(tables) > _MOST_FACTORS else ""
    return between.join(map(_factor_name, tables[:_MOST_FACTORS])) + more


def _factor_name(table: CPT, evidence: Observed | None = None) -> str:
    def side(names: Sequence[str]) -> str:
        if evidence is None or evidence.keys().isdisjoint(names):
            return named(names)
        return ", ".join(having(evidence, [name]) if name in evidence else named([name]) for name in names)

    return f"P({side(table.targets)} | {side(table.parents)})" if table.parents else f"P({side(table.targets)})"


@dataclass(frozen=True)
class Eliminations:
    """`parts` holds every table, or past the limit on work only a summary."""

    parts: tuple[results.WorkPart, ...]
    summed_out: int
    is_whole: bool


def eliminations(context: Context, term: Prob) -> Eliminations | None:
    """The steps of variable elimination. None unless the question gives values to nodes, and others are summed out."""
    model, given = context.model, context.unfolded(term.given)
    event, evidence = assignment(model, context.unfolded(term.event)), assignment(model, given)
    if not event or evidence is None or not event.keys().isdisjoint(evidence):
        return None
    if len(event) > 1 and not evidence and term == context.asked:  # no other row of its table is wanted
        event, evidence, given = {}, event, context.unfolded(term.event)
    tables = context.engine.tables
    above = context.engine.ancestors([*event, *evidence])
    if not all(name in tables and not tables[name].from_urn for name in above):
        return None  # urns and `let`s have no table to show
    seen: dict[Key, list[int]] = {name: [model.values(name).index(value)] for name, value in evidence.items()}
    observed = {_factor_name(tables[name]): _factor_name(tables[name], evidence) for name in above}
    factors = [
        (it.condition(seen), observed.get(name, name)) for it, name in context.engine.factors([*event, *evidence])
    ]
    sizes = sizes_of([factor for factor, _ in factors])
    if not all(isinstance(key, str) for key in sizes):
        return None
    chosen = plan((factor.variables for factor, _ in factors), sizes, [sizes.keys() - event.keys()])
    if not chosen.order:
        return None
    needed = chosen.work // _CELLS_PER_WORK + len(chosen.order)
    opening = _factorization(context.engine, [*event, *evidence])
    if needed <= limits.current().max_work:
        steps = _steps(context, factors, chosen.order, given if event else TRUE)
        return Eliminations((*opening, *_observed(given), *steps), len(chosen.order), True)
    summary = (
        f"Sum out {named(chosen.order)}, in that order. The largest table has {chosen.largest:,} cells. "
        f"{limits.flag('max_work')} {needed} shows each step."
    )
    return Eliminations((*opening, results.Prose(summary)), len(chosen.order), False)


def _observed(given: Term) -> list[results.WorkPart]:
    seen = ", ".join(map(text_of, conjuncts(given)))
    return [results.Prose(f"Keep only the rows that agree with {seen}.")] if seen else []


def _steps(
    context: Context, factors: list[tuple[Factor, str]], order: Sequence[Key], given: Term
) -> Iterator[results.WorkPart]:
    for turn, variable in enumerate(order, 1):
        used = [(factor, name) for factor, name in factors if variable in factor.variables]
        made = multiplied([factor for factor, _ in used]).sum_out(variable)
        name = f"f{turn}({named(made.variables)})" if made.variables else f"f{turn}"
        factors = [each for each in factors if variable not in each[0].variables] + [(made, name)]
        step = f"Sum {named([variable])} out of {' '.join(each for _, each in used)}, to get {name}"
        yield from _with_its_table(context, step, f"f{turn}", [factor for factor, _ in used], made)
    left = [factor for factor, _ in factors]
    last = multiplied(left)
    if left[1:]:
        step = f"Multiply what is left, {' '.join(name for _, name in factors)}, to get the product"
        yield from _with_its_table(context, step, "product", left, last)
    if given != TRUE and 1 < len(cells := _cells(last)) <= _FEW_ROWS:
        total = _worked(Op("+", tuple(as_decimal(last.value(cell)) for cell in cells)))
        yield results.Prose(f"The rows of this last table add up to the probability of the evidence: {total}.")


def _cells(factor: Factor) -> list[dict[Key, int]]:
    places = combinations_of(*map(range, factor.cells.shape))
    return [dict(zip(factor.variables, each, strict=True)) for each in places]


def _with_its_table(
    context: Context, step: str, title: str, used: Sequence[Factor], made: Factor
) -> list[results.WorkPart]:
    """The step, its table, and the arithmetic behind one entry as an example of them all."""
    cells, sizes = _cells(made), sizes_of(used)
    possible = [cell for cell in cells if made.value(cell)] or cells
    rows = possible[:1]
    for variable in sizes.keys() - set(made.variables):
        rows = [row | {variable: at} for row in rows for at in range(sizes[variable])]
    rows = [row for row in rows if len(rows) <= _MOST_NAMED or all(each.value(row) for each in used)]
    total = _worked(joined("+", (joined("*", (as_decimal(it.value(row)) for it in used), ONE) for row in rows), ZERO))
    if not made.variables:
        return [results.Prose(f"{step}: {total}.")]

    def labels(cell: dict[Key, int]) -> tuple[str, ...]:
        return tuple(label(context.model.values(str(key))[at]) for key, at in cell.items())

    shown = possible if len(cells) > _FEW_ROWS else cells
    listed = tuple(results.Row(labels(cell), made.value(cell)) for cell in shown)
    table = results.Example(title, tuple(named([key]) for key in made.variables), listed)
    return [
        results.Prose(f"{step}{', leaving out the rows that are 0' if len(shown) < len(cells) else ''}:"),
        results.Listing((table,), with_decimals=True),
        results.Prose(f"For instance, the entry for {', '.join(labels(possible[0]))} is {total}."),
    ]


def _worked(line: Term) -> str:
    """The arithmetic and its result, with long numbers rounded."""
    number = fold(line, {})
    assert isinstance(number, Const)
    sides = (line, as_decimal(Fraction(as_number(number.value))))
    short = [with_short_numbers(each) for each in sides]
    texts = dict.fromkeys(worked_text(rounded or each) for rounded, each in zip(short, sides, strict=True))
    return ("about " if len(texts) == 1 and any(short) else "") + (" ≈ " if any(short) else " = ").join(texts)


def is_for_tables(context: Context, term: Term) -> bool:
    """Whether so many variables must be summed out that chains would be longer than tables, or would not fit."""
    if not isinstance(term, Prob) or not context.has_tables(term) or not context.model.parents:
        return False
    with suppress(Underdetermined):
        if found := eliminations(context, term):
            return found.summed_out > (MOST_SUMS_IN_CHAINS if found.is_whole else _MOST_SUMS_TO_TRY)
    return False


def summary(context: Context, term: Term) -> Route:
    """A route that takes the engine's numbers, and says how they were found."""
    if not isinstance(term, Prob | Moment) or not context.has_tables(term):
        return {term: _solved(context, term)}
    tables = None
    with suppress(Underdetermined):
        tables = eliminations(context, term) if isinstance(term, Prob) else None
    is_shown = tables is not None and tables.is_whole
    reason = Reason(_from_the_table(term) if is_shown else "summed over every outcome", tables.parts if tables else ())

    def spelled(value: Scalar) -> Term:
        return as_decimal(value) if is_shown and isinstance(value, Fraction) else number_term(value)

    def summed(part: Term) -> Move:
        return Move("marginalization", spelled(context.fixed(part)), reason, is_derivation=is_shown)

    if not isinstance(term, Prob) or term.given == TRUE:
        return {term: summed(term)}
    quotient = replace(plainest_move(laws.definition, term), reason=Reason(shown=reason.shown))
    return {part: summed(part) for part in quantities(quotient.result)} | {term: quotient}


def _from_the_table(term: Term) -> str:
    is_conditional = isinstance(term, Prob) and term.given != TRUE
    return "a row of the last table, over its total" if is_conditional else "from the last step"


def _solved(context: Context, term: Term) -> Move:
    if not context.engine.has_tables:
        reason = Reason("computed exactly; no working is written for this step")
        return Move("given", number_term(context.fixed(term)), reason, is_derivation=False)
    claims = [fact.content for fact in context.engine.facts if isinstance(fact.content, Claim)]
    lines = ["No short route was found. The answer is the only value that the axioms of probability allow"]
    if len(claims) < len(context.engine.facts):
        lines[0] += " with the edges and draws, and these facts:" if claims else " with the edges and draws."
    else:
        lines[0] += " with these facts:" if claims else "."
    lines += [f"  {text_of(claim)}" for claim in claims[:_MOST_FACTS]]
    if len(claims) > _MOST_FACTS:
        lines.append(f"  and {len(claims) - _MOST_FACTS:,} more")
    reason = saying("\n".join(lines), text="solving the facts together")
    return Move("given", number_term(context.fixed(term)), reason, is_derivation=False)
