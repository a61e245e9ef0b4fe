"""The lines that the page offers: `load` for a model, `data` or `naive_bayes` for a table, questions for a graph."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path

from symprob import limits
from symprob.apps.web.requests import Message
from symprob.errors import SymprobError
from symprob.io.data.counts import Options
from symprob.io.data.delimited import WrongEncoding
from symprob.io.data.gaussians import may_be_measurements
from symprob.io.data.headers import FirstRow, HeadedTable, NoHeader
from symprob.io.data.opening import open_table
from symprob.io.data.table import CellCounts, DataTable, caseless, clean, is_free_text, is_number, number_in_cell
from symprob.io.data.tallying import MOST_NUMBERS, Profile, profile
from symprob.io.files import is_network
from symprob.model.facts import FactBase
from symprob.model.terms import RandomVar
from symprob.model.unparse import name_node, text_of
from symprob.model.variables import MESSAGE_MARK, label
from symprob.phrases import listed
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_SAMPLE_ROWS = 200
_MOST_TARGETS = 200
_MOST_VARIABLES = 2_000
_MOST_VALUES = 8  # listed beside a variable
_LONGEST_CELL = 30
_MOST_FEATURES = 6  # in the sample question
_FEWEST_MEASUREMENTS = 5  # different numbers, for a small table in which most of them differ
_MOST_STEPS = 1_000_000  # cells read to see that measurements vary in each class
_SHORT_MESSAGE = 2  # words in a typical cell, for text that is all there is to go by


def offer_for(name: str, encoding: str | None = None) -> Message:
    """The message that offers lines for a file in the current folder. A table has some for each possible class."""
    if is_network(Path(name)) or name.lower().endswith(".prob"):
        return {"kind": "model", "text": to_text(ast.Load(name))}
    try:
        offers = _Offers(_opened(Path(name), encoding), name, encoding)
    except WrongEncoding:
        return {"kind": "encoding"}
    targets = [{"name": target, "text": offers.classifier(target)} for target in offers.targets()]
    return {"kind": "table", "text": offers.data(), "targets": targets, "sample": offers.beyond_ascii()}


def variables_offer(model: FactBase) -> Message:
    """The variables of a graph, each with its values and a question about it. The first to try has few ancestors."""
    names = [name for name in model.parents if MESSAGE_MARK not in name]
    roots = {name for name in names if not model.parents[name]}
    first = next((name for name in names if name not in roots and roots.issuperset(model.parents[name])), names[0])
    listed_ones = [
        {"name": name, "values": _values(model, name), "text": f"P({_one_line(text_of(RandomVar(name)))})"}
        for name in [first, *(each for each in names if each != first)][:_MOST_VARIABLES]
    ]
    return {"kind": "variables", "count": len(names), "variables": listed_ones}


def _values(model: FactBase, name: str) -> str:
    with suppress(SymprobError):
        values = model.values(name)
        first = ", ".join(map(label, islice(values, _MOST_VALUES)))
        return f"{first}, …" if len(values) > _MOST_VALUES else first
    return ""


def _opened(path: Path, encoding: str | None) -> DataTable:
    """With no header where the first row is plainly data. The lines then say so, for the user to judge."""
    with suppress(NoHeader):
        table = open_table(path, Options(encoding=encoding))
        if not isinstance(table, HeadedTable) or table.first_row is not FirstRow.DATA:
            return table
    return open_table(path, Options(header=False, encoding=encoding))


class _Offers:
    """The lines that would read a table. Every row is counted, since `naive_bayes` judges a column by all of it."""

    def __init__(self, table: DataTable, file: str, encoding: str | None) -> None:
        self._file = _quoted(file)
        self._reading = ["header = false"] if table.is_numbered else []
        self._reading += [f"encoding = {_quoted(encoding)}"] if encoding else []
        tallies = table.tally([(index,) for index in range(len(table.columns))])
        self._cells = chain(table.columns, (cell for tally in tallies for (cell,) in tally))
        self._profiles = {
            name: profile(((cell, count) for (cell,), count in tally.items()), lambda cell: not clean(cell))
            for name, tally in zip(table.columns, tallies, strict=True)
        }
        self._mixed_case = [name for name, tally in zip(table.columns, tallies, strict=True) if _has_mixed_case(tally)]
        rows = [list(map(clean, cells)) for _, cells in islice(table.rows(), _SAMPLE_ROWS)]
        self._sample = {name: [row[at] for row in rows] for at, name in enumerate(table.columns)}
        self._filled = [name for name, column in self._profiles.items() if name and column.cells]
        self._categories = [name for name in self._filled if _is_category(self._profiles[name])]
        self._texts = [name for name in self._filled if is_free_text(self._recorded(name))]
        self._measurements = [
            name
            for name, tally in zip(table.columns, tallies, strict=True)
            if name in self._filled and _is_measurement(name, self._profiles[name], tally)
        ]
        classes = {name: self._profiles[name].values for name in self.targets()}
        self._without_spread = _without_spread(table, classes, self._measurements) if self._measurements else {}

    def _recorded(self, name: str) -> list[str]:
        return [cell for cell in self._sample[name] if cell]

    def beyond_ascii(self) -> list[str]:
        """A few cells by which the user can tell whether the encoding is the right one."""
        return [cell[:_LONGEST_CELL] for cell in islice((each for each in self._cells if not each.isascii()), 3)]

    def data(self) -> str:
        return self._statement(f"data {self._file}", self._filled, [])

    def _statement(self, start: str, columns: Collection[str], own_options: Sequence[str]) -> str:
        options, remarks = [*self._reading, *own_options], []
        if mixed := [name for name in self._mixed_case if name in columns]:
            options.append("case = keep")
            remarks.append(f"# Values of {listed(mixed)} differ in letter case only; `case = fold` makes them one.")
        return "\n".join([*remarks, f"{start} with {', '.join(options)}" if options else start])

    def targets(self) -> list[str]:
        """The columns that could be a class. The page picks the last at first."""
        names = [name for name in self._categories if name not in self._texts] or self._filled
        names = [name for name in names if name not in self._measurements] or names
        names = [name for name in names if self._profiles[name].values < self._profiles[name].cells] or names
        return names if len(names) <= _MOST_TARGETS else [*names[: _MOST_TARGETS - 1], names[-1]]

    def classifier(self, target: str) -> str:
        """The statement, and a question about the first row for the user to edit."""
        text = self._text_for(target)
        flat = self._without_spread.get(target, set())
        gaussian = [name for name in self._measurements if name not in flat]
        taken = {target, text, *gaussian}
        features = [name for name in self._categories if name not in taken]
        chosen = {*features, *gaussian}
        evidence = [*([text] if text else []), *(name for name in self._filled if name in chosen)]
        start = f"naive_bayes {_name(target)} from {self._file}"
        options = [f"text = {_name(text)}", "smoothing = 1"] if text else ["smoothing = 1"]
        if gaussian:
            options = [f"gaussian = {{{', '.join(map(_name, gaussian))}}}", *(options if text or features else [])]
        if not evidence:  # the class's own shares are all that can be learned
            start, options = f"data {self._file}", []
        used, remarks = {target, *evidence}, []
        if left_out := [name for name in self._filled if name not in used]:
            options.insert(0, f"features = {{{', '.join(map(_name, evidence or [target]))}}}")
        if rare := [name for name in left_out if name not in flat]:
            remarks.append(f"# Left out, since their values seldom recur: {listed(rare)}")
        if same := [name for name in left_out if name in flat]:
            remarks.append(f"# Left out, since a normal needs different values within each class: {listed(same)}")
        if gaussian:
            remarks.append("# Each `gaussian` column is taken to be normal within each class.")
        statement = self._statement(start, {target, *features}, options)
        return "\n".join([*remarks, statement, "", self._question(target, text, evidence, set(gaussian))])

    def _text_for(self, target: str) -> str | None:
        texts = [name for name in self._texts if name != target]
        if not texts and set(self._categories) <= {target}:
            others = (name for name in self._filled if name != target)
            texts = [name for name in others if is_free_text(self._recorded(name), _SHORT_MESSAGE)]
        return texts[0] if texts else None

    def _question(self, target: str, text: str | None, columns: Sequence[str], gaussian: Collection[str]) -> str:
        """About the first row that has a class, since the values of any other are not learned."""
        names = set(map(caseless, self._filled))  # unquoted, such a value would be taken for the column
        first = next((at for at, cell in enumerate(self._sample[target]) if cell), None)

        def value(name: str, cell: str) -> str:
            if name in gaussian:
                return f"{Decimal(cell.replace('−', '-')):f}"
            return _quoted(cell) if name == text or caseless(cell) in names else _name(cell)

        evidence = [
            f"{_name(name)} = {value(name, cell)}"
            for name in columns
            if first is not None and (cell := self._sample[name][first]) and (name == text or "\n" not in cell)
        ]
        return f"P({_name(target)} | {', '.join(evidence[:_MOST_FEATURES])})" if evidence else f"P({_name(target)})"


def _is_category(column: Profile) -> bool:
    has_few_values = column.values <= limits.current().max_values and column.numbers <= MOST_NUMBERS
    return has_few_values and not column.is_nearly_identifier


def _is_measurement(name: str, column: Profile, tally: CellCounts) -> bool:
    """Plain decimals, and too many different ones for categories."""
    mostly_differ = column.values >= _FEWEST_MEASUREMENTS and 4 * column.values > 3 * column.cells
    if column.numbers < column.values or (_is_category(column) and not mostly_differ):
        return False
    values = {clean(cell) for (cell,) in tally} - {""}
    are_plain = all(is_number(value) and "/" not in value for value in values)
    return are_plain and may_be_measurements(name, values, column.values == column.cells)


def _without_spread(table: DataTable, classes: Mapping[str, int], measurements: Sequence[str]) -> dict[str, set[str]]:
    """For each target, the measurements in which some class was not seen to have two different numbers.

    `classes` has how many each target has. The last target is the likeliest, so the others may not use up its steps.
    """
    *others, last = classes
    return _flat(table, {name: classes[name] for name in others}, measurements) | _flat(
        table, {last: classes[last]}, measurements
    )


def _flat(table: DataTable, classes: Mapping[str, int], measurements: Sequence[str]) -> dict[str, set[str]]:
    places = {name: table.index(name) for name in (*classes, *measurements)}
    # By target and class: the columns that have not yet shown a second number, each with its first cell.
    waiting: dict[str, dict[str, dict[str, str]]] = {target: {} for target in classes}
    steps = 0
    for _, cells in table.rows() if classes else ():
        for target, seen in waiting.items():
            if not (state := clean(cells[places[target]])):
                continue
            if state not in seen:
                seen[state] = dict.fromkeys(measurements, "")
            firsts = seen[state]
            steps += 1 + len(firsts)
            for name, first in list(firsts.items()):
                cell = clean(cells[places[name]])
                if not first:
                    firsts[name] = cell
                elif cell and cell != first and number_in_cell(cell) != number_in_cell(first):
                    del firsts[name]
        if steps > _MOST_STEPS:
            break
    return {
        target: set(measurements) if len(seen) < classes[target] else set().union(*seen.values())
        for target, seen in waiting.items()
    }


def _has_mixed_case(tally: CellCounts) -> bool:
    values = {clean(cell) for (cell,) in tally}
    return len(set(map(caseless, values))) < len(values)


def _name(text: str) -> str:
    return text if text.isascii() and text.isdecimal() else to_text(name_node(_one_line(text)))


def _quoted(text: str) -> str:
    return to_text(ast.Name(_one_line(text), True))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
