"""Sentences that say where a table's numbers come from: counts and their smoothing, or the rows of a network file."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob.inference.tables import CPT
from symprob.io.data.counts import Counted, TextModel, WordFactor
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.terms import Op, Prob, RandomVar, is_op, taking
from symprob.model.variables import MESSAGE_MARK, label
from symprob.phrases import with_and
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.givens import ROUNDING, Observed, added_up, assignment, file_row
from symprob.teaching.explain.moves import Move, Reason, quantities, with_quantities
from symprob.teaching.explain.numerals import as_decimal, number_term, over, worked_text
from symprob.teaching.explain.reasons import named

Entry = tuple[str, Observed]  # a variable, with values for it and for its parents

_MOST_LISTED = 6


def counts_of(model: FactBase, name: str) -> Counted | None:
    law = tabulated(model, name) if MESSAGE_MARK not in name else None
    return law.counted if law else None


def having(values: Observed, names: Sequence[str]) -> str:
    """`A = a and B = b`, for a sentence."""
    parts = (taking((RandomVar(name),), (values[name],)) for name in names)
    return " and ".join(map(worked_text, parts))


def with_its_total(context: Context, move: Move) -> Move:
    """A share of a table of counts with blanks, in numbers, so that the total is added up only once."""
    blanks = quantities(move.result)
    if move.rule != "counting" or not is_op(move.result, "/") or not blanks or any(map(context.is_a_symbol, blanks)):
        return move
    numbers = {each: number_term(context.fixed(each)) for each in blanks}
    top, bottom = (with_quantities(side, numbers) for side in move.result.operands)
    if not is_op(bottom, "+"):
        return move
    total = fold(bottom, {})
    return Move("counting", over(top, total), Reason(shown=(added_up(bottom, total),)), uses=tuple(blanks))


def entries(context: Context, terms: Sequence[Prob]) -> list[Entry]:
    """Those of the probabilities that are one entry of a table."""
    found = []
    for term in terms:
        event, given = assignment(context.model, term.event) or {}, assignment(context.model, term.given)
        table = context.engine.tables.get(name := next(iter(event), ""))
        if table and len(event) == 1 and given is not None and given.keys() == set(table.parents):
            found.append((name, event | given))
    return found


def sources(context: Context, used: Sequence[Entry], names: Sequence[str]) -> Iterator[str]:
    """What a reader needs in order to find the numbers in the tables of these variables, of which `used` are shown."""
    model, tables = context.model, context.engine.tables
    if counted := [each for name in names if (each := counts_of(model, name))]:
        yield from _an_example(model, used)
        yield from _smoothing(model, counted)
        yield from _missing(model, counted, used)
    yield from _words(model, used)
    yield from _normalised(model, [tables[name] for name in names if name in tables], used)


def _an_example(model: FactBase, used: Sequence[Entry]) -> Iterator[str]:
    shown = [(counted, values) for name, values in used if (counted := counts_of(model, name))]
    if not shown:
        return
    counted, values = max(shown, key=lambda each: bool(each[0].parents))
    key = tuple(label(values[parent]) for parent in counted.parents)
    count = counted.counts.get(key, {}).get(label(values[counted.name]), 0)
    among = f" with {having(values, counted.parents)}" if key else ""
    lead = "The probabilities are estimated by counting rows. For instance," if shown[1:] else "In the data,"
    verb = "has" if count == 1 else "have"
    yield f"{lead} {count:,} of the {counted.total(key):,} rows{among} {verb} {having(values, [counted.name])}."


def _number(number: Fraction) -> str:
    return worked_text(as_decimal(number))


def _smoothing(model: FactBase, counted: Sequence[Counted]) -> Iterator[str]:
    kinds: dict[tuple[Fraction, Fraction | None], list[Counted]] = {}
    for each in counted:
        if each.beta:
            is_for_each_value = each.beta == each.alpha * len(each.states)
            kinds.setdefault((each.alpha, None if is_for_each_value else each.beta), []).append(each)
    for (alpha, beta), tables in kinds.items():
        added = _number(alpha)
        if beta is not None:
            which, formula = named([each.name for each in tables]), f"(count + {added}) / (total + {_number(beta)})"
            yield f"With the smoothing that is stated, an estimate for {which} is {formula}."
            continue
        sizes = with_and([f"{len(each.states):,} for {named([each.name])}" for each in tables])
        kind, below = ("Laplace", "k") if alpha == 1 else ("Additive", f"{added}k")
        yield (
            f"{kind} smoothing adds {added} to the count of each value, so an estimate is "
            f"(count + {added}) / (total + {below}), where k is the number of values: {sizes}."
        )
    if kinds and (plain := [each.name for each in counted if not each.beta]):
        yield f"The counts of {named(plain)} are not smoothed."
    elif not kinds and any(other.beta for name in model.parents if (other := counts_of(model, name))):
        yield f"The smoothing applies to other variables only, not to {named([each.name for each in counted])}."


def _missing(model: FactBase, counted: Sequence[Counted], used: Sequence[Entry]) -> Iterator[str]:
    """Where a variable is counted in fewer rows than its parent, or than another variable."""
    rows = {each: sum(map(each.total, each.counts)) for name in model.draws if (each := counts_of(model, name))}
    for each in counted:
        parent = counts_of(model, each.parents[0]) if len(each.parents) == 1 else None
        is_a_feature = parent is not None and not parent.parents
        if parent and is_a_feature:
            classes = {label(values[parent.name]): values for name, values in used if name == each.name}
            left = [
                f"{each.total((state,)):,} of the {whole:,} with {having(values, each.parents)}"
                for state, values in classes.items()
                if each.total((state,)) < (whole := parent.counts.get((), {}).get(state, 0))
            ]
        else:
            left = [f"{rows[each]:,} rows"] if rows[each] < max(rows.values()) else []
        if left:
            cells = " or ".join(named([it]) for it in (each.name, *(() if is_a_feature else each.parents)))
            yield f"Rows where {cells} is missing are left out of its counts, which leaves {with_and(left)}."


def _words(model: FactBase, used: Sequence[Entry]) -> Iterator[str]:
    for name, values in used:
        column, mark, message = name.partition(MESSAGE_MARK)
        if not mark:
            continue
        text = model.texts[column][0]
        if factors := text.factors(message, label(values[text.parent])):
            yield from _for_a_word(factors[0], text)
            if not text.is_bernoulli:
                first, where = factors[0], having(values, [text.parent])
                times = "once" if first.count == 1 else f"{first.count:,} times"
                yield f"The texts with {where} have {first.total:,} words, among which “{first.word}” occurs {times}."
        if unknown := text.unknown_words(message):
            quoted = with_and([f"“{word}”" for word in unknown])
            yield f"Words that occur nowhere in the training data are left out: {quoted}."


def _for_a_word(factor: WordFactor, text: TextModel) -> Iterator[str]:
    if text.is_bernoulli:
        yield "A word's factor is the share of the class's texts that hold it, or 1 minus that if the word is absent."
    else:
        yield "A word's factor is its count in the class's texts, over the total number of words in them."
    if factor.beta:
        why = ""
        if factor.beta == factor.alpha * (2 if text.is_bernoulli else text.size):
            each = "present and for absent" if text.is_bernoulli else f"each of the vocabulary's {text.size:,} words"
            why = f", which is {_number(factor.alpha)} for {each}"
        yield f"Smoothing adds {_number(factor.alpha)} to the count, and {_number(factor.beta)} to the total{why}."


def _normalised(model: FactBase, tables: Sequence[CPT], used: Sequence[Entry]) -> Iterator[str]:
    rescaled = {each.loaded.name: each for each in tables if each.loaded and each.loaded.sums is not None}
    rows = ((name, values, *file_row(model, rescaled[name], values)) for name, values in used if name in rescaled)
    off = [each for each in rows if each[3] != 1]
    if not off:
        if rescaled and not used:
            yield f"The file's rows for {named(list(rescaled))} do not all sum to 1, so each is divided by its sum."
        return
    name, values, row, total = max(off, key=lambda each: abs(each[3] - 1))
    if abs(total - 1) < ROUNDING:
        yield "The file's numbers are rounded, so each row is divided by its sum, to make that exactly 1."
        return
    parents = rescaled[name].parents
    which = named([name]) + (f" given {having(values, parents)}" if parents else "")
    terms = f"{worked_text(Op('+', tuple(map(as_decimal, row))))} = " if 1 < len(row) <= _MOST_LISTED else ""
    yield (
        f"The file's row for {which} sums to {terms}{_number(total)}, not 1. "
        "To get probabilities, each row is divided by its sum."
    )
