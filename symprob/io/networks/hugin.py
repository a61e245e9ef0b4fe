"""Hugin's NET language, as Hugin, SamIam, bnlearn, aGrUM and pgmpy write it."""

import re
from itertools import pairwise

from symprob import budget, limits
from symprob.errors import FileError
from symprob.io.networks.bayes_net import NetworkFile
from symprob.io.networks.drafts import Cursor, DraftName, DraftTable, DraftVariable, Heading, unsupported
from symprob.io.networks.validate import assemble, check_structure, flat_table, with_first_parent_fastest
from symprob.phrases import shown
from symprob.source import Source, Span

# Every repetition is atomic or possessive, so that no pattern backtracks.
_COMMENT = r"%[^\n]*+|//[^\n]*+|/\*(?s:.*?)\*/"
_GAP = rf"(?>(?:\s++|{_COMMENT})*)"
_STRING = r'"(?>(?:[^"\\]++|\\(?s:.))*)"'
_TOKEN = re.compile(rf'{_GAP}((?>(?:[^\s(){{}}|=;"%/]++|/(?![/*]))+)|{_STRING}|.|\Z)')
# A bare state may hold a `;`, as in aGrUM's `[0;1[`, so a flat list is tried first.
_FLAT_LIST = rf'\((?>(?:[^()"%/{{}}\n]++|{_STRING}|/(?![/*]))*)\)'
_ATTRIBUTE = re.compile(
    rf'{_GAP}([^\s(){{}}=;"%]++){_GAP}={_GAP}'
    rf'((?>(?:{_FLAT_LIST})?)(?>(?:[^;"%/{{}}=]++|{_STRING}|{_COMMENT}|/(?!\*))*));'
)
_ITEM = re.compile(rf'{_GAP}((?>(?:[^\s()"%/]++|/(?![/*]))+)|{_STRING}|.|\Z)')
_COMMENTS = re.compile(rf"{_COMMENT}|/\*(?s:.*)")  # in a string, each `/*` would start a search for its end
_ESCAPE = re.compile(r'\\(["\\nt])')
_ESCAPED = {"n": "\n", "t": "\t"}
_MARKS = frozenset(["", *'(){}|=;"/'])

_OF_A_NODE = frozenset(["states", "subtype", "state_values"])
_OF_A_POTENTIAL = frozenset(["data", "model_data"])
_OTHER_NODES = {"continuous": "continuous node", "decision": "decision", "utility": "utility", "function": "function"}
_BLOCK_HINT = "a block starts with `net {`, `node NAME {` or `potential (CHILD | PARENTS) {`"
_ROW_COMMENT = re.compile(r"%([^\n]*+)")


def read_hugin(source: Source) -> NetworkFile:
    """The network in a NET file. Its rows are weights, so each is divided by its sum."""
    blocks = _Blocks(source)
    while blocks.scanner.text:
        blocks.read()
    families = check_structure(source, blocks.variables, blocks.headings)
    tables = [flat_table(family, _numbers(data), data) for family, data in zip(families, blocks.data, strict=True)]
    notes = [*_unlabelled_notes(blocks.unlabelled), *_order_notes(tables)]
    return assemble(blocks.variables, tables, notes, rows_are_weights=True)


class _HuginScanner(Cursor):
    """`text` is the current token as it is written, and is empty at the end."""

    @property
    def at_a_name(self) -> bool:
        return self.text not in _MARKS

    def advance(self) -> None:
        budget.check_timeout()
        match = _TOKEN.match(self.source.text, self.end)
        assert match, "some alternative matches at every position"
        self.kind = self.text = match[1]
        self.start, self.end = match.span(1)

    def name(self, hint: str) -> DraftName:
        if not self.at_a_name:
            raise self.unexpected("a name", hint)
        name = _name(self.text, self.span)
        self.advance()
        return name

    def attributes(self, wanted: frozenset[str]) -> dict[str, Span]:
        """Read a block in braces, and give the values of the attributes that are wanted."""
        if self.text != "{":
            raise self.unexpected("`{`", "a block's attributes stand in braces")
        values: dict[str, Span] = {}
        while match := _ATTRIBUTE.match(self.source.text, self.end):
            budget.check_timeout()
            if (key := match[1].lower()) in values:
                raise FileError(f"`{key}` is given twice", Span(self.source, *match.span(1)), "keep one of them")
            if key in wanted:
                values[key] = Span(self.source, *match.span(2))
            self.end = match.end()
        self.advance()
        if self.text == "model_data":
            raise _expressions(self.span)
        if self.at_a_name:
            hint = "write `NAME = VALUE;`, and look for a missing `;` or quote, or a file that was cut short"
            raise FileError(f"the attribute {shown(self.text)} cannot be read", self.span, hint)
        self.expect("}", "an attribute is `NAME = VALUE;`, and `}` ends the block")
        return values


def _expressions(span: Span) -> FileError:
    hint = "have Hugin generate the table, and remove the expressions"
    return FileError("this table is given by `model_data` expressions, which are not read", span, hint)


def _numbers(value: Span) -> list[str]:
    """The words of a value. Its brackets only group what the count and the order already say."""
    return _COMMENTS.sub(" ", value.text).replace("(", " ").replace(")", " ").split()


def _items(value: Span) -> list[DraftName]:
    """The members of a flat list. It stops early once no variable could have so many."""
    found: list[Span] = []
    position, most = value.start, limits.current().max_values + 4
    while (match := _ITEM.match(value.source.text, position, value.end)) and match[1] and len(found) < most:
        found.append(Span(value.source, *match.span(1)))
        position = match.end()
    texts = [span.text for span in found]
    inner = texts[1:-1]
    is_closed = texts[-1:] == [")"] or len(found) == most
    if texts[:1] != ["("] or not is_closed or any(text in ("(", ")", '"') or text[-1] == "," for text in inner):
        raise FileError("this is not a plain list", value, 'write it with no commas, as in `("yes" "no")`')
    return list(map(_name, inner, found[1:-1]))


def _name(text: str, span: Span) -> DraftName:
    if "\ufffd" in text:
        raise FileError("this name is not UTF-8 text", span, "save the file as UTF-8")
    if text.startswith('"'):
        text = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text[1:-1])
    return DraftName(text, span)


class _Blocks:
    def __init__(self, source: Source) -> None:
        self.scanner = _HuginScanner(source)
        self.variables: list[DraftVariable] = []
        self.headings: list[Heading] = []
        self.data: list[Span] = []
        self.unlabelled: list[DraftVariable] = []

    def read(self) -> None:
        scanner = self.scanner
        keyword, span = scanner.text.lower(), scanner.span
        if keyword in _OTHER_NODES:
            raise unsupported(f"this is a `{_OTHER_NODES[keyword]}`", span)
        if keyword in ("class", "instance", "temporal"):
            hint = "save the model as one plain network, with `net { }` at its top"
            raise FileError(f"`{keyword}` belongs to object-oriented networks, which are not read", span, hint)
        if keyword not in ("net", "node", "potential", "discrete", ";"):
            raise FileError(f"{shown(scanner.text)} starts no block", span, _BLOCK_HINT)
        scanner.advance()
        if keyword == "net":
            scanner.attributes(frozenset())
        elif keyword == "node":
            self._node(scanner.name(_BLOCK_HINT))
        elif keyword == "potential":
            self._potential(_heading(scanner))

    def _node(self, name: DraftName) -> None:
        values = self.scanner.attributes(_OF_A_NODE)
        states = _items(values["states"]) if "states" in values else []
        if states and not any(state.text for state in states):
            texts = _labels(name, len(states), values)
            states = [DraftName(text, state.span) for text, state in zip(texts, states, strict=True)]
            self.unlabelled.append(DraftVariable(name, tuple(states)))
        self.variables.append(DraftVariable(name, tuple(states)))

    def _potential(self, heading: Heading) -> None:
        values = self.scanner.attributes(_OF_A_POTENTIAL)
        if "model_data" in values and "".join(_numbers(values["model_data"])).strip(","):
            raise _expressions(values["model_data"])
        if "data" not in values:
            message = f"the potential of {shown(heading.child.text)} has no `data`"
            raise FileError(message, heading.child.span, "add its numbers, as in `data = (0.3 0.7);`")
        self.headings.append(heading)
        self.data.append(values["data"])


def _heading(scanner: _HuginScanner) -> Heading:
    scanner.expect("(", _BLOCK_HINT)
    child, parents = scanner.name(_BLOCK_HINT), []
    if scanner.text != ")":
        scanner.expect("|", "a potential is the table of one node, as in `potential (CHILD | PARENTS)`")
    while scanner.at_a_name:
        parents.append(scanner.name(_BLOCK_HINT))
    scanner.expect(")", _BLOCK_HINT)
    return Heading(child, tuple(parents))


def _labels(name: DraftName, count: int, values: dict[str, Span]) -> list[str]:
    """Names for states that are all empty strings."""
    subtype = "".join(_numbers(values["subtype"])).strip('"').lower() if "subtype" in values else ""
    if subtype == "boolean" and count == 2:
        return ["false", "true"]
    if "state_values" not in values:
        return [f"state{at}" for at in range(count)]
    texts = [value.text for value in _items(values["state_values"])]
    labels = [f"{low} - {high}" for low, high in pairwise(texts)] if subtype == "interval" else texts
    if len(labels) != count:
        hint = "give one value for each state, or with `subtype = interval` the ends of each"
        raise FileError(f"the `state_values` of {shown(name.text)} do not fit its states", values["state_values"], hint)
    return labels


def _unlabelled_notes(variables: list[DraftVariable]) -> list[str]:
    return [
        f"states with no label were given one, such as {shown(states[0].text)} of {shown(name.text)}"
        for name, states in variables[:1]
    ]


def _order_notes(tables: list[DraftTable]) -> list[str]:
    return [
        f"the comments in the table of {shown(table.family.name)} run the first parent fastest, "
        "but it was read in the format's order, with the last fastest; check which was meant"
        for table in tables
        if _comments_disagree(table)
    ][:1]


def _comments_disagree(table: DraftTable) -> bool:
    """Old aGrUM files label their rows in an order that is not the format's."""
    family, span = table.family, table.rows[0].span
    if len(family.parents) < 2 or len(family.parent_states[0]) < 2:
        return False
    comments = _ROW_COMMENT.finditer(span.source.text, span.start, span.end)
    first, second = (f"{family.parents[0]}={state}" for state in family.parent_states[0][:2])
    labels = [found[1].split() for _, found in zip(range(2), comments, strict=False)]
    is_fastest = len(labels) == 2 and first in labels[0] and second in labels[1]
    return is_fastest and bool((with_first_parent_fastest(table).choices != table.choices).any())
