"""The work behind a choice, and behind a class's probability in naive Bayes: scores side by side."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

from symprob import limits, results
from symprob.budget import Undecided
from symprob.errors import ModelError
from symprob.inference.engine import Engine
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import logarithm, tidied
from symprob.model.names import canonical
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Expanded,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    WorkedOut,
    all_of,
    conjuncts,
    free_symbols,
    is_op,
    mentioned,
    minimised,
    op,
    replaced,
    taking,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.variables import label
from symprob.phrases import with_and
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.book_forms import in_book_form
from symprob.teaching.explain.from_tables.number_sources import counts_of, having
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import Move, Reason, WorkingLine, chain_of, line_term
from symprob.teaching.explain.numerals import TooLong, are_one_number, as_decimal, number_term, over, worked_text
from symprob.teaching.explain.reasons import named
from symprob.teaching.explain.writer import SolutionWriter, work_in_one_form, write_chains, write_rows

About: TypeAlias = Callable[[Term], Engine]  # the facts that bear on a term

_SAME_DIVISOR = (
    "Each conditional probability is a joint probability divided by that of the evidence. "
    "The divisor is the same for all, so compare the joint probabilities."
)
_MOST_TIED = 4
_MOST_PUT_IN = 6  # settings of the parameters; more go in a table
_LONGEST_HEADING = 32
_LONGEST_TIED = 9
_TINY = Fraction(1, 10_000)


def write_choice(writer: SolutionWriter, term: Aggregate, answer: results.Answer, about: About) -> None:
    context, score = writer.context, minimised(term) or term.body
    if isinstance(score, Moment) and score.kind == "likelihood":
        score = _as_a_chance_or_a_density(context, term.symbols, score)
    is_a_posterior = isinstance(score, Prob) and score.given != TRUE and not free_symbols(score.given)
    if isinstance(score, Prob) and is_a_posterior and context.value(Prob(score.given, TRUE)) not in (None, 0):
        writer.add([results.Prose(_SAME_DIVISOR)])
        score = Prob(all_of([score.event, score.given]), TRUE)
    are_shown = False
    if isinstance(score, WorkedOut) and not isinstance(score, Expanded):  # its index sets a parameter
        are_shown = _write_formula(writer, term.symbols, score, about)
        if not are_shown:
            writer.add([results.Prose(f"Work out {text_of(score.written)} at each value, and compare:")])
    else:
        write_rows(writer, score)
    name = "value"
    if isinstance(score, Prob):
        name = "joint probability" if conjuncts(score.event)[1:] else "probability"
    text = text_of(score.written if isinstance(score, WorkedOut) else score)
    is_short = len(text) <= _LONGEST_HEADING
    column = _scores(context, text if is_short else name, term.symbols, score)
    if not are_shown:
        writer.add([results.Listing((column, *_logs(column)), with_decimals=True)])
    if isinstance(answer, results.Choice) and 0 < len(answer.best) <= _MOST_TIED:
        best = (", ".join(map(" = ".join, zip(answer.variables, each, strict=True))) for each in answer.best)
        most = "smallest" if minimised(term) else "largest"
        start = f"{text if is_short else f'The {name}'} is {most} for {' and for '.join(best)}"
        end = "" if minimised(term) else _what_it_means(score, len(answer.best))
        tied = [row.exact for row in column.rows if row.values == answer.best[0] and answer.best[1:]]
        if tied and isinstance(tied[0], Fraction):
            number = worked_text(as_decimal(tied[0]))
            end = f", which tie{f' at {number}' if len(number) <= _LONGEST_TIED else ''}{end}"
        writer.conclude(f"{start}{end}.")


def _as_a_chance_or_a_density(context: Context, symbols: Sequence[ValueSymbol], likelihood: Moment) -> Term:
    """Whichever of the two is the likelihood at every value. Raises `TooLong` if neither is."""
    events, given = likelihood.operands, likelihood.given
    densities = [Moment("density", events, given)] if all(is_op(each, "=") for each in events) else []
    for score in (Prob(all_of(events), given), *densities):
        pairs = (
            [context.value(with_values(each, values)) for each in (score, likelihood)]
            for values in symbol_values(context.model, symbols)
        )
        if all(a is not None and b is not None and are_one_number(a, b) for a, b in pairs):
            return score
    raise TooLong


def _write_formula(writer: SolutionWriter, symbols: Sequence[ValueSymbol], score: WorkedOut, about: About) -> bool:
    """Appends the score as a formula in its parameters. True if its value at each of a few settings follows."""
    letters: dict[Term, Term] = {each: Param(canonical(each.written)) for each in symbols}
    general = replaced(score.written, letters)
    try:
        context = Context(about(general), general)
    except (ModelError, Undecided):
        return False
    work = work_in_one_form(context, False, lambda its: its.solve(general))
    if not work or not work.is_derivation or not isinstance(last := work.parts[-1], results.Chain):
        return False
    formula, at_each = line_term(last.lines[-1]), list[results.WorkPart]()
    settings = list(islice(symbol_values(context.model, symbols), _MOST_PUT_IN + 1))
    for values in settings:
        numbers = {letters[symbol]: Const(value) for symbol, value in values.items()}
        line, value = replaced(formula, numbers), writer.context.value(with_values(score, values))
        if value is None or (found := writer.context.value(line)) is None or not are_one_number(found, value):
            return False
        setting = with_and([worked_text(op("=", *each)) for each in numbers.items()])
        at_each += [results.Prose(f"For {setting}:"), *chain_of(line, [WorkingLine(number_term(value))], tidied(value))]
    are_few = len(settings) <= _MOST_PUT_IN
    writer.parts += [*in_book_form(context, list(work.parts)), *(at_each if are_few else ())]
    return are_few


def _what_it_means(score: Term, count: int) -> str:
    """The clause that says what is best about the values at which a probability is largest."""
    if not isinstance(score, Prob):
        return ""
    varied = [each for each in conjuncts(score.event) if free_symbols(each)]
    if not varied:
        return f", so {'each' if count > 1 else 'that'} makes the evidence most likely"
    are_values = all(each == op("=", RandomVar(it.variable), it) for each in varied for it in free_symbols(each))
    if are_values and not free_symbols(score.given):
        return ", so those are the most probable" if count > 1 else ", so that is the most probable"
    return ""


def _scores(context: Context, title: str, symbols: Sequence[ValueSymbol], score: Term) -> results.Example:
    """A column with the score at each value of the symbols. Rows that the facts do not fix are left out."""
    rows = []
    for values in islice(symbol_values(context.model, symbols), limits.current().max_work):
        if (value := context.value(with_values(score, values))) is not None:
            rows.append(results.Row(tuple(map(label, values.values())), tidied(value)))
    return results.Example(title, tuple(symbol.heading for symbol in symbols), tuple(rows))


def _logs(column: results.Example) -> list[results.Example]:
    """A column with the logs of the scores, if they are all positive and too small to compare at a glance."""
    numbers = {row.values: row.exact for row in column.rows if row.exact is not None}
    if not numbers or not all(isinstance(each, Fraction) and 0 < each < _TINY for each in numbers.values()):
        return []
    rows = tuple(results.Row(values, logarithm(number)) for values, number in numbers.items())
    return [results.Example("log", column.variables, rows)]


def asks_for_a_class(context: Context, query: Prob) -> bool:
    """Whether the question is about a class that was learned from counts, given its features."""
    if query.given == TRUE or free_symbols(query.given):
        return False
    names = mentioned(query.event)
    law = tabulated(context.model, names[0]) if len(names) == 1 else None
    is_a_root = law is not None and law.counted is not None and not law.counted.parents
    features = mentioned(query.given)
    if context.model.rests_on_infinite(*features):  # whose factors are densities
        return False
    return is_a_root and all(names[0] in context.model.parents.get(each, ()) for each in features)


def write_classes(writer: SolutionWriter, asked: Prob) -> None:
    """Appends each class's product and their sum. One class's share of it follows, if that is what is asked."""
    context = writer.context
    if _by_one_count(writer, asked):
        return
    if not free_symbols(asked):
        name = mentioned(asked.event)[0]
        classes = [taking((RandomVar(name),), (value,)) for value in context.model.values(name)]
        if asked.event in classes and len(classes) <= _MOST_TIED:  # so that the products come in the classes' order
            products = {each: Prob(all_of([each, asked.given]), TRUE) for each in classes}
            evidence, why = Prob(asked.given, TRUE), Reason(f"summing over {named([name])}")
            write_chains(writer, list(products.values()))
            writer.settle(evidence, Move("marginalization", op("+", *products.values()), why))
            writer.settle(asked, Move("definition", op("/", products[asked.event], evidence)))
        write_rows(writer, asked)
        return
    writer.plan(with_values(asked, next(symbol_values(context.model, free_symbols(asked)))))
    write_rows(writer, Prob(all_of([asked.event, asked.given]), TRUE))
    write_chains(writer, [Prob(asked.given, TRUE)])
    writer.add([results.Prose("Dividing each product by their sum gives:")])


def _by_one_count(writer: SolutionWriter, asked: Prob) -> bool:
    """Counts among the rows that agree with the evidence, if it is one feature and Bayes' rule comes to the same."""
    model, name = writer.context.model, mentioned(asked.event)[0]
    given = assignment(model, asked.given) or {}
    prior, feature = counts_of(model, name), counts_of(model, next(iter(given))) if len(given) == 1 else None
    if not prior or not feature or prior.beta or feature.beta or feature.parents != (name,):
        return False
    if any(feature.total((state,)) != count for state, count in prior.counts.get((), {}).items()):
        return False
    seen = label(given[feature.name])
    counts = {value: feature.counts.get((label(value),), {}).get(seen, 0) for value in model.values(name)}
    total, event = sum(counts.values()), assignment(model, asked.event)
    is_a_table = isinstance(asked.event, Op) and asked.event.operator == "=" and bool(free_symbols(asked))
    if not total or not (event or is_a_table):
        return False
    shown = [event[name]] if event else [value for value in counts if counts[value]]
    shares = [f"{counts[it]:,} {'has' if counts[it] == 1 else 'have'} {having({name: it}, [name])}" for it in shown]
    lead = "Only one feature is given, so count the rows."
    writer.add([results.Prose(f"{lead} Of the {total:,} with {having(given, [feature.name])}, {with_and(shares)}.")])
    if event:
        writer.settle(asked, Move("counting", over(counts[event[name]], total)))
        writer.solve(asked)
    else:
        writer.add([results.Prose(f"Dividing each class's count by {total:,} gives:")])
    return True


def write_entries(writer: SolutionWriter, term: Term) -> None:
    """`write_rows`, but a whole row of a network file is worked out only for its first entry."""
    context = writer.context
    if isinstance(term, Prob) and free_symbols(term) and not any(map(context.model.is_endless, free_symbols(term))):
        first = with_values(term, next(symbol_values(context.model, free_symbols(term)), {}))
        is_loaded = context.has_tables(term) and all(
            name in context.engine.tables and context.engine.tables[name].loaded for name in mentioned(term)
        )
        if is_loaded and (move := context.givens.look_up(first)) and move.reason.text:
            write_chains(writer, [first])
            writer.add([results.Prose("The other entries go the same way:")])
            return
    write_rows(writer, term)
