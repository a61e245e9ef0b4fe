"""The work for each kind of answer. What does not fit its budget gets a shorter form, and never an error."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from symprob import budget, limits, results
from symprob.answering.counted import tabulated
from symprob.answering.drafts import Asking
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.exact.arithmetic import UndefinedValue
from symprob.explaining import claims, classes
from symprob.explaining.context import Context
from symprob.explaining.elimination import eliminations, factorization
from symprob.explaining.lines import chain_of
from symprob.explaining.moves import Move, Reason, TooLong, WorkingLine, written_out
from symprob.explaining.numerals import number_term
from symprob.explaining.planning import Planner
from symprob.explaining.summaries import MOST_SUMS_IN_CHAINS
from symprob.explaining.writing import SolutionWriter
from symprob.inference.knowledge import CompiledModel, symbol_values
from symprob.inference.network import Underdetermined
from symprob.model.claims import Best, Claim, Query, terms_of
from symprob.model.terms import TRUE, Aggregate, Const, Prob, Term, all_of, free_symbols, mentioned, walk, with_values
from symprob.model.wording import text_of
from symprob.solving.sampling import is_seen_to_vary

_WORK_PER_ROW = 10


def work_for(knowledge: CompiledModel, query: Query, answer: results.Answer) -> results.Work:
    asked = query.as_argmax() if isinstance(query, Best) else query
    context = Context(knowledge, all_of(terms_of(asked)))
    if isinstance(answer, results.ValueAnswer) and isinstance(asked, Term):
        context.values[asked] = answer.exact
    for is_brief in (False, True):
        if work := _attempt(context, is_brief, lambda writer: _write(writer, asked, answer)):
            return work
    return _bare(asked, answer)


def continuation(knowledge: CompiledModel, line: Term) -> results.Work | None:
    """How to go on from the last good line of a derivation, if the facts fix its value."""
    if free_symbols(line) or _is_a_choice(line) or isinstance(line, Const) or Asking(knowledge, []).unlisted(line):
        return None
    if is_seen_to_vary(knowledge, line, with_parameters=False):  # as a line of a proof does
        return None
    return _attempt(Context(knowledge, line), False, lambda writer: writer.solve(written_out(knowledge.model, line)))


def _attempt(context: Context, is_brief: bool, write: Callable[[SolutionWriter], None]) -> results.Work | None:
    """The work in one form, or None if it does not fit. Whoever asks for more detail allows a larger budget."""
    detail = max(Fraction(1), Fraction(limits.current().max_work, limits.Limits().max_work))
    share = (Share.BRIEF_SOLUTION if is_brief else Share.FULL_SOLUTION) * detail
    faults = (TooLong, Undecided, Underdetermined, UndefinedValue, ModelError, RecursionError)
    with suppress(*faults), budget.allow(share):
        write(writer := SolutionWriter(Planner(context, is_brief)))
        return writer.work
    return None


def _bare(asked: Term | Claim, answer: results.Answer) -> results.Work:
    parts: list[results.WorkPart] = [results.Prose("No working could be written out within the limits.")]
    if isinstance(answer, results.ValueAnswer) and isinstance(asked, Term):
        with suppress(TooLong):
            move = Move("given", number_term(answer.exact), Reason("computed from the facts"))
            parts += chain_of(asked, [WorkingLine(move.result, (move,))], answer.exact)
    return results.Work(tuple(parts), is_derivation=False)


def _is_a_choice(term: Term) -> bool:
    return isinstance(term, Aggregate) and term.operator == "argmax"


def _write(writer: SolutionWriter, asked: Term | Claim, answer: results.Answer) -> None:
    context = writer.context
    if isinstance(asked, Claim):
        writer.add(claims.paths(context.knowledge, asked, getattr(answer, "reason", "")))
        _chains(writer, claims.compared(context, asked))
        writer.add([] if isinstance(answer, results.Undefined) else claims.left_open(context, asked))
    elif isinstance(answer, results.Range):
        writer.add(claims.ends(context.knowledge, asked))
    elif isinstance(answer, results.Undefined):
        conditions = (part.given for part in walk(asked) if isinstance(part, Prob) and part.given != TRUE)
        _chains(writer, [Prob(condition, TRUE) for condition in conditions])
    elif isinstance(asked, Aggregate) and _is_a_choice(asked):
        _choice(writer, asked)
    elif isinstance(asked, Prob) and (name := classes.class_asked(context, asked)):
        writer.add([classes.how_counted(context, asked)])
        _rows(writer, asked)
        place = len(writer.parts) - isinstance(answer, results.ValueAnswer)  # a value's own chain stays last
        writer.parts[place:place] = classes.class_scores(context, asked, name)
    else:
        _in_a_network(writer, asked)


def _in_a_network(writer: SolutionWriter, term: Term) -> None:
    """The factorization and the tables come first. With one variable to sum out, the chains are enough."""
    context, tables = writer.context, None
    writer.add(factors := factorization(context.knowledge, context.model.bases(mentioned(term))))
    if factors and isinstance(term, Prob) and context.has_tables(term) and not free_symbols(term):
        with suppress(Underdetermined):
            tables = None if context.givens.look_up(term) else eliminations(context, term)
    if tables and tables.is_whole and 1 < tables.summed_out <= MOST_SUMS_IN_CHAINS:
        writer.add([*tables.parts, results.Prose("The same sums, one law at a time:")])
    _rows(writer, term)


def _chains(writer: SolutionWriter, terms: Sequence[Term]) -> None:
    for term in terms:
        if not free_symbols(term) and writer.context.value(term) is not None:
            writer.solve(written_out(writer.context.model, term))


def _rows(writer: SolutionWriter, term: Term) -> None:
    """A chain for each value of the term's symbols, if it has any."""
    most = max(1, limits.current().max_work // _WORK_PER_ROW)
    rows = list(islice(symbol_values(writer.context.model, free_symbols(term)), most + 1))
    _chains(writer, [with_values(term, values) for values in rows[:most]])
    if len(rows) > most:
        writer.add([results.Prose(f"The other rows go the same way; {limits.flag('max_work')} shows more of them.")])


def _choice(writer: SolutionWriter, term: Aggregate) -> None:
    context, score = writer.context, term.body
    if isinstance(score, Prob) and score.given != TRUE and not free_symbols(score.given):
        divisor = text_of(Prob(score.given, TRUE))
        joint = Prob(all_of([score.event, score.given]), TRUE)
        if context.value(Prob(score.given, TRUE)) is not None:
            writer.add([results.Prose(f"Each score is divided by the same {divisor}, so that is left out.")])
            score = joint
    _rows(writer, score)
    column = classes.scores(context, "score", term.symbols, score)
    is_learned = isinstance(score, Prob) and any(tabulated(context.model, each.variable) for each in term.symbols)
    writer.add([results.Listing((column, *(classes.logs(column) if is_learned else ())), with_decimals=True)])
