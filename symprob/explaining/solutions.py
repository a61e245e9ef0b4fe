"""The work for each kind of answer."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from symprob import limits, results
from symprob.answering.counted import tabulated
from symprob.answering.drafts import Asking, heading
from symprob.answering.examples import example
from symprob.answering.independence import every_path
from symprob.exact.arithmetic import NoValue, logarithm, sign, tidied
from symprob.exact.numbers import parameters
from symprob.explaining.elimination import factorization
from symprob.explaining.givens import assignment
from symprob.explaining.moves import TooLong, written_out
from symprob.explaining.planning import Planner
from symprob.explaining.writing import Writer
from symprob.inference.judging import judge, shown
from symprob.inference.knowledge import Knowledge, symbol_values
from symprob.inference.network import Unsettled
from symprob.model.claims import Best, Claim, Independence, Query, Relation, terms_of
from symprob.model.terms import (
    LINKS,
    TRUE,
    Const,
    Each,
    Op,
    Over,
    Prob,
    Ref,
    Term,
    all_of,
    conjuncts,
    free_symbols,
    mentioned,
    op,
    walk,
    with_values,
)
from symprob.model.variables import label
from symprob.model.wording import text_of
from symprob.solving.distribution import Distribution

_MOST_ROWS = 6


def work_for(knowledge: Knowledge, query: Query, answer: results.Answer) -> results.Work:
    query = query.as_argmax() if isinstance(query, Best) else query
    planner = Planner(knowledge, all_of(terms_of(query)))
    writer = Writer(planner)
    if isinstance(query, Claim):
        _claim(planner, writer, query)
    elif isinstance(answer, results.Range):
        writer.parts += _ends(knowledge, query)
    elif isinstance(answer, results.Undefined):
        _chains(
            planner,
            writer,
            [Prob(each.given, TRUE) for each in walk(query) if isinstance(each, Prob) and each.given != TRUE],
        )
    elif isinstance(query, Over) and query.operator == "argmax":
        _choice(planner, writer, query)
    else:
        rows = islice(symbol_values(knowledge.model, free_symbols(query)), _MOST_ROWS)
        _chains(planner, writer, [with_values(query, values) for values in rows])
        writer.parts[-1:-1] = _class_scores(planner, query)
    is_a_derivation = all(move.is_derivation for move in planner.route.values())
    return results.Work(tuple(writer.parts), is_a_derivation)


def _chains(planner: Planner, writer: Writer, terms: Sequence[Term]) -> None:
    terms = [written_out(planner.model, term) for term in terms if not free_symbols(term)]
    names = planner.model.bases(mentioned(*terms))
    if names and all(name in planner.knowledge.tables for name in names):
        writer.parts += factorization(planner.knowledge, names)
    for term in (each for each in terms if planner.value(each) is not None):
        try:
            planner.plan(term)
            writer.chain(term)
        except TooLong:
            writer.parts.append(results.Prose(f"{text_of(term)} is the root of an equation that the facts give."))


def _scores(planner: Planner, title: str, symbols: Sequence[Each], score: Term, with_logs: bool) -> results.Listing:
    rows = {
        tuple(map(label, values.values())): planner.value(with_values(score, values))
        for values in islice(symbol_values(planner.model, symbols), 40)
    }
    known = {labels: tidied(value) for labels, value in rows.items() if value is not None}
    columns = {title: known}
    if with_logs and all(not parameters(value) and sign(value) > 0 for value in known.values()):
        columns["log"] = {labels: logarithm(value) for labels, value in known.items()}
    headings = tuple(map(heading, symbols))
    return results.Listing(
        tuple(
            results.Example(name, headings, tuple(results.Row(*row) for row in column.items()))
            for name, column in columns.items()
        ),
        with_decimals=True,
    )


def _class_scores(planner: Planner, query: Term) -> list[results.WorkPart]:
    """For naive Bayes: each class's product and its log, which the last chain normalises."""
    event = (
        assignment(planner.knowledge, query.event) or dict.fromkeys(s.variable for s in free_symbols(query.event))
        if isinstance(query, Prob)
        else {}
    )
    if not isinstance(query, Prob) or len(event) != 1 or query.given == TRUE or free_symbols(query.given):
        return []
    law, symbol = tabulated(planner.model, name := next(iter(event))), Each(name)
    product = Prob(all_of([op("=", Ref(name), symbol), query.given]), TRUE)
    return (
        [_scores(planner, "product", [symbol], product, with_logs=True)]
        if law and law.counted and not law.counted.parents
        else []
    )


def _choice(planner: Planner, writer: Writer, term: Over) -> None:
    score = term.body
    if isinstance(score, Prob) and score.given != TRUE and not free_symbols(score.given):
        writer.parts.append(
            results.Prose(f"Each score is divided by the same {text_of(Prob(score.given, TRUE))}, so that is left out.")
        )
        score = Prob(all_of([score.event, score.given]), TRUE)
    rows = list(islice(symbol_values(planner.model, term.symbols), _MOST_ROWS + 1))
    _chains(planner, writer, [with_values(score, values) for values in rows if len(rows) <= _MOST_ROWS])
    is_learned = any(tabulated(planner.model, symbol.variable) for symbol in term.symbols) and isinstance(score, Prob)
    writer.parts.append(_scores(planner, "score", term.symbols, score, is_learned))


def _claim(planner: Planner, writer: Writer, claim: Claim) -> None:
    if isinstance(claim, Independence) and (paths := every_path(planner.knowledge, claim, limits.current().max_work)):
        writer.parts.append(results.Prose("\n".join(paths)))
    quoted: Sequence[Term] = ()
    with suppress(Unsettled, NoValue):
        quoted = judge(planner.evaluator, claim).quoted if not Asking(planner.knowledge, []).unlisted(claim) else ()
    if not quoted and isinstance(claim, Relation):
        quoted = [
            side
            for part in conjuncts(claim.formula)
            if isinstance(part, Op) and part.operator in LINKS
            for side in part.operands
        ]
    elif (
        not quoted
        and isinstance(claim, Independence)
        and not claim.given
        and all(len(group) == 1 for group in claim.groups)
    ):
        events = [group[0] for group in claim.groups]
        are_events = all(
            planner.model.circuit.values(planner.model.circuit.key(each))[0] is True
            for each in events
            if not planner.model.resized
        )
        quoted = [
            Prob(all_of(events), claim.condition),
            Op("*", tuple(Prob(each, claim.condition) for each in events)),
        ] * (are_events and not planner.model.resized)
    _chains(planner, writer, [each for each in quoted if not isinstance(each, Const)])


def _ends(knowledge: Knowledge, term: Term) -> list[results.WorkPart]:
    problem = Asking(knowledge, []).problem(term)
    ends = {end.value: end for part in problem.range_of(term) for end in (part.low, part.high) if end.value is not None}
    parts: list[results.WorkPart] = [
        results.Prose(f"The facts allow values as near to {shown(value)} as you like, but not that one.")
        for value, end in ends.items()
        if end.point is None
    ]
    attained = {
        value: Distribution(knowledge, [(problem, end.point)]) for value, end in ends.items() if end.point is not None
    }
    if attained:
        columns = (
            example(f"gives {shown(value)}", each, term, problem.space.variables()) for value, each in attained.items()
        )
        parts += [
            results.Prose("The facts hold in each of these distributions, and none goes further:"),
            results.Listing(tuple(columns)),
        ]
    return parts


def continuation(knowledge: Knowledge, line: Term) -> results.Work | None:
    """How to go on from the last good line of a derivation, if the facts fix its value."""
    if (
        free_symbols(line)
        or (isinstance(line, Over) and line.operator == "argmax")
        or Asking(knowledge, []).unlisted(line)
    ):
        return None
    with suppress(limits.Undecided, Unsettled), limits.solver_budget():
        planner = Planner(knowledge, line)
        if planner.value(line) is not None and not isinstance(line, Const):
            _chains(planner, writer := Writer(planner), [line])
            return results.Work(tuple(writer.parts), is_derivation=True)
    return None
