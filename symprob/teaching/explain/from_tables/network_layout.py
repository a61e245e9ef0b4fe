"""A solution on a network or a classifier as a book sets it out: sources first, each sum once, long evidence named."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from symprob import results
from symprob.model.terms import Const, Prob, RandomVar, Term, Terms, all_of, conjuncts, mentioned, walk, with_children
from symprob.model.unparse import text_of
from symprob.model.worked_lines import Worked
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.number_sources import counts_of, entries, sources
from symprob.teaching.explain.from_tables.summaries import factor_names
from symprob.teaching.explain.long_numbers import is_long_number, with_short_numbers
from symprob.teaching.explain.moves import abridged, line_term, lines_in, with_lines

_LONGEST_EVIDENCE = 28  # characters, past which it gets a name
_FEWEST_MENTIONS = 2  # of evidence that gets a name
_LARGEST_DENOMINATOR = 1_000  # past which the work goes on in decimals
_TAKE_IN_INDEPENDENCE = (("total-probability",), ("product-rule",), ("bayes",))


def set_out(
    context: Context, asked: Term, answer: results.Answer, parts: Sequence[results.WorkPart]
) -> list[results.WorkPart]:
    """The parts, reworded if they work on a network, and after the sentences that say where their numbers come from."""
    model, engine = context.model, context.engine
    if not engine.has_tables or not engine.tables:
        return list(parts)
    is_read = any(table.loaded or counts_of(model, name) for name, table in engine.tables.items())
    if not is_read and not (any(model.parents.values()) and context.has_tables(asked)):
        return list(parts)
    parts = [replace(it, lines=_merged(it.lines)) if isinstance(it, results.Chain) else it for it in parts]
    if not is_read:
        return parts
    terms = [each for line in lines_in(parts) for each in walk(line_term(line)) if isinstance(each, Prob)]
    opening = [results.Prose(each) for each in dict.fromkeys(_opening(context, asked, terms, parts))]
    steps = _before_the_answer(parts, answer)
    if any(_is_ungainly(line_term(it.lines[-1])) for it in steps):
        parts = [_in_decimals(it, it in steps) if isinstance(it, results.Chain) else it for it in parts]
    return [*opening, *_with_evidence_named(context, asked, terms, parts)]


def _merged(lines: Sequence[results.WorkLine]) -> tuple[results.WorkLine, ...]:
    """The lines, with an independence used at once in the law that calls for it."""
    kept: list[results.WorkLine] = []
    for line in lines:
        if line.rules == ("independence",) and kept and kept[-1].rules in _TAKE_IN_INDEPENDENCE:
            law = kept.pop()
            reason = "; ".join(filter(None, [law.reason, line.reason]))
            kept.append(replace(line, rules=law.rules + line.rules, reason=reason))
        else:
            kept.append(line)
    return tuple(kept)


def _opening(context: Context, asked: Term, terms: Sequence[Prob], parts: Sequence[results.WorkPart]) -> Iterator[str]:
    tables, used = context.engine.tables, entries(context, list(dict.fromkeys(terms)))
    names = list(dict.fromkeys(name for name, _ in used))
    if not used and any(isinstance(it, results.Listing) for it in parts):  # the tables of an elimination
        names = list(context.engine.ancestors(context.model.bases(mentioned(asked))))
    elif 1 < len(names) < len(tables) and all(tables[name].loaded for name in names):
        needed = factor_names([tables[name] for name in sorted(names, key=lambda it: len(tables[it].parents))], ", ")
        yield f"Of the network's {len(tables):,} tables, only these are needed: {needed}."
    yield from sources(context, used, names)


def _before_the_answer(parts: Sequence[results.WorkPart], answer: results.Answer) -> list[results.Chain]:
    chains = [it for it in parts if isinstance(it, results.Chain)]
    return chains[:-1] if isinstance(answer, results.ValueAnswer) else chains


def _denominator(term: Term) -> int:
    """That of a fraction that was worked out, and 1 for any other term."""
    match term:
        case Const(Fraction() as number, ""):
            return number.denominator
    return 1


def _is_ungainly(term: Term) -> bool:
    return _denominator(term) > _LARGEST_DENOMINATOR


def _in_decimals(chain: results.Chain, is_a_step: bool) -> results.Chain:
    """The chain with decimals for the fractions that it takes from above, and for its result if that is only a step."""

    def rounded(line: results.WorkLine) -> results.WorkLine:
        short = with_short_numbers(line_term(line), lambda it: is_long_number(it) or _denominator(it) > 1)
        return replace(line, rounded=Worked(short)) if short else line

    *lines, last = (rounded(line) if line.uses_earlier else line for line in chain.lines)
    result = line_term(last)
    if not is_a_step or not isinstance(result, Const) or not isinstance(result.value, Fraction):
        return replace(chain, lines=(*lines, last))
    if _is_ungainly(result) or any(line.rounded for line in lines):
        return replace(chain, lines=(*lines, rounded(last)), value=None)
    return replace(chain, lines=(*lines, last), value=result.value)


def name_for(context: Context, evidence: Terms, terms: Sequence[Term]) -> Term | None:
    """A letter for the evidence that is no variable and no value in the terms. None if it is short enough."""
    taken = {*context.model.variables, *(str(it.value) for it in walk(*terms) if isinstance(it, Const))}
    is_too_long = len(", ".join(map(text_of, evidence))) > _LONGEST_EVIDENCE
    return next((RandomVar(each) for each in "EDX" if each not in taken and is_too_long), None)


def _with_evidence_named(
    context: Context, asked: Term, terms: Sequence[Prob], parts: Sequence[results.WorkPart]
) -> list[results.WorkPart]:
    evidence = next((conjuncts(it.given) for it in walk(asked) if isinstance(it, Prob)), ())
    text = ", ".join(map(text_of, evidence))
    name = name_for(context, evidence, terms)
    if name is None or sum(_named(each, evidence, name) != each for each in terms) < _FEWEST_MENTIONS:
        return list(parts)
    chains = with_lines(parts, lambda line: abridged(line, lambda term: _named(term, evidence, name)))
    return [results.Prose(f"Write {text_of(name)} for the evidence: {text}."), *chains]


def _named(term: Term, evidence: Terms, name: Term) -> Term:
    """The term with the name in place of the evidence, wherever all of it stands together."""

    def side(event: Term) -> Term:
        parts = conjuncts(event)
        return all_of([*(it for it in parts if it not in evidence), name]) if set(evidence) <= set(parts) else event

    if isinstance(term, Prob):
        return Prob(side(term.event), side(term.given))
    return with_children(term, lambda part: _named(part, evidence, name))
