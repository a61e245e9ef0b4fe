"""A joint entropy from its table."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from symprob import results
from symprob.inference.fixed_entropies import fixed_chances
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import is_rational
from symprob.model.distributions import Bernoulli, Listed
from symprob.model.information import log_2, with_zero_weights
from symprob.model.terms import FALSE, ONE, TRUE, Const, Moment, Term, joined, op, parameters_in
from symprob.model.unparse import text_of
from symprob.model.variables import label
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_distribution
from symprob.teaching.explain.moves import Move, Reason

_MOST_CHANCES = 24
_MOST_ROWS = 16


def by_its_table(context: Context, term: Term) -> Iterator[Move]:
    """-Σ p log₂ p in numbers, with equal chances taken together."""
    if not isinstance(term, Moment) or term.kind != "entropy":
        return
    if len(term.operands) == 1 and isinstance(
        law := drawn_distribution(context, term.operands[0], term.given), Listed | Bernoulli
    ):
        masses = (
            [law.mass(TRUE), law.mass(FALSE)]
            if isinstance(law, Bernoulli)
            else [it for _, it in law.outcomes if not law.relative]
        )
        if parameters_in(*masses):
            yield Move(
                "entropy", with_zero_weights(op("neg", joined("+", (op("*", it, log_2(it)) for it in masses), ONE)))
            )
    *terms, given = (context.evaluator.random(each, {}) for each in (*term.operands, term.given))
    try:
        joint = context.evaluator.joint(tuple(terms), given).weights
        weights = {key: each for key, each in joint.items() if each}
    except Underdetermined:
        weights = dict(fixed_chances(context.engine, term))
    if not 0 < len(counts := Counter(weights.values())) <= _MOST_CHANCES or not all(map(is_rational, counts)):
        return
    total, names = sum(weights.values()), tuple(map(text_of, term.operands))
    subject = f"({', '.join(names)})" if names[1:] else names[0]
    subject += f" given {text_of(term.given)}" if term.given != TRUE else ""
    rows = tuple(results.Row(tuple(map(label, key)), Fraction(each, total)) for key, each in weights.items())
    table = results.Listing((results.Example("probability", names, rows),))
    shown: tuple[results.WorkPart, ...] = results.Prose(f"The distribution of {subject} is:"), table
    chances = {Const(Fraction(weight, total)): count for weight, count in counts.items()}
    if len(rows) > _MOST_ROWS:
        sizes = with_and([f"{count:,} with probability {text_of(chance)}" for chance, count in chances.items()])
        shown = (results.Prose(f"The values of {subject} are {sizes}."),)
    if len(counts) == 1:
        reason = Reason(f"{len(rows):,} equally likely values", shown if names[1:] else ())
        yield Move("entropy", log_2(Const(len(rows))), reason)
    parts = (op("*", *[Const(count)] * (count > 1), chance, log_2(chance)) for chance, count in chances.items())
    reason = Reason("minus the sum of p log2(p), in bits", shown)
    yield Move("entropy", op("neg", joined("+", parts, ONE)), reason)
