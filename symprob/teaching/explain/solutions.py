"""The work for each kind of answer. What does not fit its budget gets a shorter form, and never an error."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from symprob import results
from symprob.budget import Undecided
from symprob.errors import ModelError, UnsupportedError
from symprob.inference.engine import Engine
from symprob.model.chains import is_stationary
from symprob.model.claims import Best, Claim, Query, terms_of
from symprob.model.rewrite import by_densities, without_lets
from symprob.model.terms import (
    TRUE,
    Calculus,
    Const,
    Moment,
    Prob,
    RandomVar,
    Term,
    all_of,
    free_symbols,
    has_entropy,
    is_argmax,
    is_op,
    mentioned,
    op,
    replaced,
    walk,
)
from symprob.model.unparse import Unparsed, text_of
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.book_forms import in_book_form
from symprob.teaching.explain.from_tables.network_layout import set_out
from symprob.teaching.explain.from_tables.on_networks import Walker
from symprob.teaching.explain.from_tables.score_tables import (
    asks_for_a_class,
    write_choice,
    write_classes,
    write_entries,
)
from symprob.teaching.explain.integration.divergent_means import conclude_if_infinite, write_both_halves
from symprob.teaching.explain.moves import Move, Reason, chain_of, unrolled_sums, with_lines
from symprob.teaching.explain.numerals import TooLong, number_term
from symprob.teaching.explain.on_chains.open_start import write_over_the_start
from symprob.teaching.explain.on_moments.moment_bounds import write_bounds
from symprob.teaching.explain.range_work import range_ends, write_undefined
from symprob.teaching.explain.short_names import with_short_names
from symprob.teaching.explain.writer import NO_WORKING, SolutionWriter, work_in_one_form

if TYPE_CHECKING:
    from symprob.teaching.check.small_sizes import Sized

_FEWEST_TO_APPROXIMATE = 10  # terms of a sum


def work_for(workspace: "Sized", engine: Engine, query: Query, answer: results.Answer) -> results.Work:
    """The worked solution behind an answer: in full if that fits, else in brief, else the answer alone."""
    return with_short_names(engine.model, _work_for(workspace, engine, query, answer))


def _work_for(workspace: "Sized", engine: Engine, query: Query, answer: results.Answer) -> results.Work:
    if isinstance(query, Claim):
        from symprob.teaching.explain.verdicts import work_on_a_claim

        return _with_lets_by_name(engine, work_on_a_claim(workspace, engine, query, answer))
    asked = query.as_argmax() if isinstance(query, Best) else query
    if isinstance(query, Best) and query.method == "mle":
        asked = by_densities(engine.model, query.as_argmax())
    if work := _with_conditional_moments(workspace, asked, answer):
        return work
    context = Context(engine, all_of(terms_of(asked)))
    if isinstance(answer, results.ValueAnswer):
        context.values[asked] = answer.exact
    for is_brief in (False, True):
        if work := work_in_one_form(context, is_brief, lambda writer: _write(workspace, writer, asked, answer)):
            work = _with_an_estimate(workspace, asked, work)
            return _with_lets_by_name(engine, _with_its_bounds(workspace, engine, asked, answer, work))
    return _bare(asked, answer)


def _with_conditional_moments(workspace: "Sized", asked: Term, answer: results.Answer) -> results.Work | None:
    """The work on `E[X | Y]` itself, where a `let` names it but holds only its values."""
    moments = {cases: moment for moment, cases in workspace.model.conditionals.items() if cases}
    if not moments or not isinstance(answer, results.ValueAnswer):
        return None
    definitions = {name: workspace.model.variables[name].definition for name in mentioned(asked)}
    lets: dict[Term, Term] = {RandomVar(name): moments[its] for name, its in definitions.items() if its in moments}
    opened, meanings = replaced(asked, lets), with_and([text_of(op("=", *each)) for each in lets.items()])

    def write(writer: SolutionWriter) -> None:
        if writer.context.value(opened) != answer.exact:
            raise TooLong
        writer.add([results.Prose(f"By definition, {meanings}.")])
        writer.solve(opened)

    work = work_in_one_form(Context(workspace.about(opened), opened), False, write) if lets else None
    return work if work and work.is_derivation else None


def _with_an_estimate(workspace: "Sized", term: Term, work: results.Work) -> results.Work:
    """For a long sum whose distribution only a computer can find, the normal approximation that a book would give."""
    if work.is_derivation or not isinstance(term, Prob) or term.given != TRUE or work.parts[1:]:
        return work
    parts = walk(without_lets(workspace.model, term.event))
    if not any(is_op(each, "+") and len(each.operands) >= _FEWEST_TO_APPROXIMATE for each in parts):
        return work
    for kind in ("continuity", "normal"):
        about = Moment(kind, (term.event,), TRUE)
        with suppress(ModelError, UnsupportedError, Undecided):
            found = work_in_one_form(
                Context(workspace.about(about), about), False, partial(SolutionWriter.solve, term=about)
            )
            if found and found.is_derivation:
                exact = "That is the estimate by hand. The exact value takes a computer:"
                return replace(work, parts=(*found.parts, results.Prose(exact), *with_lines(work.parts, _by_computer)))
    return work


def _by_computer(line: results.WorkLine) -> results.WorkLine:
    return replace(line, rules=line.rules and ("given",), reason="by computer")


def _with_its_bounds(
    workspace: "Sized", engine: Engine, term: Term, answer: results.Answer, work: results.Work
) -> results.Work:
    """The work behind an interval, after the argument that its ends are bounds."""
    if not isinstance(answer, results.Range) or all(it.low == it.high for it in answer.parts):
        return work
    from symprob.teaching.explain.proving.range_bounds import why_bounded

    return why_bounded(workspace, engine, term, answer, work)


def _with_lets_by_name(engine: Engine, work: results.Work) -> results.Work:
    """A term holds the definition of a `let` that is built from a family of unknown size. A line has its name."""

    def named(line: results.WorkLine) -> results.WorkLine:
        shown = line.expression
        if not isinstance(shown, Unparsed):
            return line
        return replace(line, expression=replace(shown, query=engine.model.families.as_written(shown.query)))

    return replace(work, parts=with_lines(work.parts, named)) if engine.model.families.lets else work


def continuation(engine: Engine, line: Term) -> results.Work | None:
    """How to go on from the last good line of a derivation, if the facts fix its value."""
    if not engine.has_tables or has_entropy(line):
        return None
    if free_symbols(line) or is_argmax(line) or isinstance(line, Const) or engine.model.unlisted(line):
        return None
    if engine.is_seen_to_vary(line, with_parameters=False):  # as a line of a proof does
        return None
    if (context := Context(engine, line)).value(line) is None:
        return None
    return work_in_one_form(context, False, lambda writer: writer.solve(unrolled_sums(engine.model, line)))


def _bare(asked: Term, answer: results.Answer) -> results.Work:
    parts: list[results.WorkPart] = [NO_WORKING]
    if isinstance(answer, results.ValueAnswer):
        with suppress(TooLong):
            move = Move("given", number_term(answer.exact), Reason("computed from the facts"))
            parts += chain_of(asked, [move.line], answer.exact)
    return results.Work(tuple(parts), is_derivation=False)


def _write(workspace: "Sized", writer: SolutionWriter, asked: Term, answer: results.Answer) -> None:
    context = writer.context
    if context.engine.has_distributions and not context.engine.has_tables:
        from symprob.teaching.explain.from_formulas.fixed_parameters import write_parameters

        write_parameters(writer, asked)
    if isinstance(answer, results.Range) and (roots := _roots(context, asked, answer)):
        writer.add(roots)
    elif isinstance(answer, results.Range):
        if not context.engine.has_distributions:
            write_bounds(writer, asked, answer)
        if not write_over_the_start(writer, asked, answer):
            writer.add(range_ends(context.engine, asked, answer))
    elif isinstance(answer, results.Undefined):
        write_undefined(writer, asked)
        write_both_halves(writer, asked)
        if is_argmax(asked) and all(each.is_a_parameter for each in asked.symbols):
            from symprob.teaching.explain.from_formulas.estimate_work import write_no_estimate  # it needs SymPy

            write_no_estimate(writer, asked)
        elif context.model.chains:
            from symprob.teaching.explain.on_chains.long_run_work import why_it_swings  # it needs FLINT

            writer.add(why_it_swings(context, asked))
        elif isinstance(asked, Calculus) and asked.operator == "limit" and context.value(asked.body) is not None:
            writer.solve(asked.body)
            writer.conclude("This settles on no one value, so the limit does not exist.")
    elif is_argmax(asked) and any(it.is_a_parameter or context.model.is_endless(it) for it in asked.symbols):
        from symprob.teaching.explain.from_formulas.estimate_work import write_estimate  # it needs SymPy

        write_estimate(writer, asked)
    elif is_argmax(asked):
        write_choice(writer, asked, answer, workspace.about)
    elif isinstance(asked, Prob) and asks_for_a_class(context, asked):
        write_classes(writer, asked)
    elif is_stationary(asked):
        from symprob.teaching.explain.on_chains.long_run_work import first_share  # it needs FLINT

        first = first_share(context, asked)
        write_entries(writer, first or asked)
        writer.add([results.Prose("The other probabilities follow from this one:")] if first else ())
    else:
        write_entries(writer, asked)
        if isinstance(answer, results.ValueAnswer):
            conclude_if_infinite(writer, asked, answer.exact)
    writer.parts = set_out(context, asked, answer, writer.parts)
    if not context.engine.has_tables or context.model.chains:
        writer.parts = in_book_form(context, writer.parts)


def _roots(context: Context, term: Term, answer: results.Range) -> list[results.WorkPart]:
    """The equation whose roots the answer lists, if it is a few numbers."""
    points = [part.low for part in answer.parts if part.low is not None and part.low == part.high]
    if len(points) < len(answer.parts) or not context.engine.has_tables:
        return []
    from symprob.teaching.explain.from_tables.equations import Equations

    with suppress(TooLong):
        return Equations(context, Walker(context)).leading_to(term, points)
    return []
