"""The range of a probability or a mean for a chain whose start is not given."""

from dataclasses import replace

from symprob import results
from symprob.maths.numbers import is_rational
from symprob.model.terms import TRUE, Calculus, Const, Moment, Prob, Term
from symprob.teaching.explain.moves import display
from symprob.teaching.explain.numerals import worked_text
from symprob.teaching.explain.on_chains.chain_rows import chain_in
from symprob.teaching.explain.writer import SolutionWriter, write_chains

_MOST_WORKED, _MOST_LISTED = 3, 8  # states


def write_over_the_start(writer: SolutionWriter, term: Term, answer: results.Range) -> bool:
    """As an average of its values from each start. False, with nothing written, unless those give the range's ends."""
    context = writer.context
    mean = term.body if isinstance(term, Calculus) and term.operator == "limit" else term
    is_a_mean = isinstance(mean, Prob) or (isinstance(mean, Moment) and mean.kind == "E")
    if not isinstance(mean, Prob | Moment) or not is_a_mean or mean.given != TRUE or not context.model.chains:
        return False
    if not (chain := chain_in(context, term)) or chain.order != 1 or len(chain.states) > _MOST_LISTED:
        return False
    cases: list[Term] = [replace(mean, given=chain.is_in(chain.first, state)) for state in chain.states]
    cases = [replace(term, body=each) for each in cases] if isinstance(term, Calculus) else cases
    values = [value for value in map(context.value, cases) if is_rational(value)]
    if len(values) < len(cases) or [(it.low, it.high) for it in answer.parts] != [(min(values), max(values))]:
        return False
    law = f"total {'probability' if isinstance(mean, Prob) else 'expectation'}"
    start = worked_text(chain.at(chain.first))
    writer.add([results.Prose(f"The distribution of {start} is not given, so take each start in turn.")])
    write_chains(writer, cases if len(cases) <= _MOST_WORKED else [cases[values.index(max(values))]])
    if len(cases) > _MOST_WORKED:
        lines = (f"{worked_text(it)} = {worked_text(Const(value))}" for it, value in zip(cases, values, strict=True))
        writer.add([display("In the same way, from each start:", lines)])
    average = f"By {law}, the answer is the average of these, weighted by the distribution of {start}."
    writer.add(
        [results.Prose(f"{average} The weights are free, so it may be anything from the least to the greatest.")]
    )
    return True
