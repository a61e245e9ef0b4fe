"""What the statements `naive_bayes`, `learn` and `data` ask of a table.

`declared` holds the model's variables with their values, or with None where the data is to supply them.
"""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from symprob.errors import ModelError
from symprob.io.data import tallying
from symprob.io.data.counts import DataRows, Learned, Options, among, candidates, described, require_no_negative
from symprob.io.data.opening import open_table
from symprob.io.data.table import DataTable, TableSource
from symprob.io.data.tallying import Counting, Declared
from symprob.phrases import counted, listed

if TYPE_CHECKING:
    from symprob.io.data.bag_of_words import CountMatrix


def naive_bayes(source: TableSource, target: str, options: Options, declared: Declared) -> Learned:
    """Learn naive Bayes for the class `target`, whose table comes first."""
    return naive_bayes_of(open_table(source, options), target, options, declared)


def naive_bayes_of(
    table: DataTable, target: str, options: Options, declared: Declared, matrix: "CountMatrix | None" = None
) -> Learned:
    """`matrix` stands in for a column of text, and has a row for each of the table's."""
    from symprob.io.data.naive_bayes import Star

    require_no_negative(options)
    if options.model and options.text is None and matrix is None:
        raise ModelError("`model` applies only to a column of free text", hint="name that column as `text`")
    if options.variance and not options.gaussian:
        raise ModelError("`variance` applies only to columns of measurements", hint="name those as `gaussian`")
    return Star(Counting(table, options, declared), target, matrix).learned()


def learn(source: TableSource, parents: Mapping[str, Sequence[str]], options: Options, declared: Declared) -> Learned:
    """A table for each key of `parents`. There is no class, so smoothing applies to every table."""
    from symprob.io.data.naive_bayes import likeliest_alpha

    _refuse(options, "learn", ("prior_smoothing", "features", "text", "model", "gaussian", "variance"))
    require_no_negative(options)
    order = _parents_first(parents)
    counting = Counting(open_table(source, options), options, dict.fromkeys(order) | dict(declared))
    for name in order:
        counting.column(name)
    groups = [[*parents[name], name] for name in order if name in parents]
    tallies = counting.raw(groups)
    counting.settle(groups, tallies)
    tables = [tallying.counted_table(counting, group, tally) for group, tally in zip(groups, tallies, strict=True)]
    for table in tables:
        if gap := tallies[0].total() - tallying.recorded(table):
            counting.table.note(
                f"the table of `{table.name}` leaves out {counted(gap, 'row')} with a cell not recorded"
            )
    alphas = candidates(options, {table.name: len(table.states) for table in tables})
    choices = {alpha: tuple(tallying.smoothed(table, alpha, options) for table in tables) for alpha in alphas}
    alpha, choice = alphas[0], ""
    if options.smoothing == "auto":
        alpha, choice = likeliest_alpha(choices), f"{among(alphas)}, and makes the held-out cells likeliest"
    return Learned(choices[alpha], None, described(alpha, options, choice), tuple(counting.table.notes))


def data_rows(source: TableSource, options: Options, declared: Declared) -> DataRows:
    """The distinct rows of a table with their counts, for `data`."""
    _refuse(options, "data", ("smoothing", "beta", "prior_smoothing", "text", "model", "gaussian", "variance"))
    counting = Counting(open_table(source, options), options, declared)
    names = counting.other_columns() if options.features is None else list(map(counting.column, options.features))
    if not names:
        raise ModelError("`data` needs at least one column", hint="name some as `features`, or leave that out")
    tallies = counting.raw([names])
    counting.settle([names], tallies, blank_is_value=True)
    counts = dict(sorted(counting.valued(names, tallies[0]).items()))
    return DataRows(tuple(names), tuple(counting.states[name] for name in names), counts, tuple(counting.table.notes))


def _parents_first(parents: Mapping[str, Sequence[str]]) -> list[str]:
    if not parents:
        raise ModelError("there is no graph to learn tables for", hint="declare its arrows first, as in `A -> B`")
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise ModelError(f"the graph has a cycle through {listed(error.args[1])}") from None


def _refuse(options: Options, statement: str, names: Sequence[str]) -> None:
    for name in names:
        if getattr(options, name) != getattr(Options, name):
            raise ModelError(f"`{name}` does not apply to `{statement}`", hint="leave it out, or use `naive_bayes`")
