"""The blocks of a BIF file: `network`, `variable` and `probability`."""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from symprob.errors import FileError
from symprob.formats.assembly import assemble
from symprob.formats.bif_entries import BifEntry, read_entries
from symprob.formats.bif_plain import plain_heading, plain_variable
from symprob.formats.bif_scanner import BifScanner
from symprob.formats.bif_states import read_pieces, states_in
from symprob.formats.bif_tables import lay_out
from symprob.formats.drafts import DraftName, DraftVariable, Heading
from symprob.formats.network import NetworkFile
from symprob.formats.structure import check_structure, require_few_states
from symprob.phrases import counted, shown
from symprob.source import Source, Span

_DISCRETE = re.compile(r"discrete(?: ?\[ ?([0-9]++) ?\])?", re.IGNORECASE)
_LONGEST_HEAD = 10_000
_LONGEST_SIZE = 100  # digits
_BLOCK_HINT = "a block starts with `network NAME {`, `variable NAME {` or `probability ( CHILD | PARENTS ) {`"
_TYPE_HINT = "states are declared as in `type discrete [ 2 ] { yes, no };`"
_QUOTE_HINT = "put a name in double quotes if it holds a space, a comma or a bracket"


class _Token(NamedTuple):
    kind: str
    keyword: str
    name: DraftName


def read_bif(source: Source) -> NetworkFile:
    blocks = _Blocks(source)
    blocks.read()
    families = check_structure(source, blocks.variables, blocks.headings)
    return assemble(blocks.variables, map(lay_out, families, blocks.entries), blocks.notes)


class _Blocks:
    def __init__(self, source: Source) -> None:
        self.scanner = BifScanner(source)
        self.variables: list[DraftVariable] = []
        self.headings: list[Heading] = []
        self.entries: list[list[BifEntry]] = []
        self.notes: list[str] = []

    def read(self) -> None:
        scanner = self.scanner
        while scanner.kind != "end":
            if scanner.kind == ";":
                scanner.advance()
            elif variable := plain_variable(scanner):
                self.variables.append(variable)
            elif heading := plain_heading(scanner):
                self._probability(heading)
            else:
                self._text_and_block()

    def _text_and_block(self) -> None:
        """Free text may stand between blocks, so a block is known by the words just before its brace."""
        first, tokens = self.scanner.span, _tokens_before_brace(self.scanner)
        head_length = 0 if self.scanner.kind == "end" else self._block(tokens)
        if len(tokens) > head_length and not self.notes:
            self.notes.append(f"text outside the network's blocks was skipped, first on line {first.line}")

    def _probability(self, heading: Heading) -> None:
        self.headings.append(heading)
        self.entries.append(read_entries(self.scanner, heading))

    def _block(self, tokens: Sequence[_Token]) -> int:
        """Read the block whose head ends `tokens`, and say how many of them the head took."""
        scanner = self.scanner
        if scanner.kind == "}":
            raise FileError("this `}` closes no block", scanner.span, "look for a missing `{` or a spare `}` above")
        brace = scanner.expect("{", _BLOCK_HINT)
        if heading := _heading(tokens):
            self._probability(heading)
            return len(heading.parents) + 4
        if len(tokens) > 1 and tokens[-2].keyword == "variable" and _is_name(tokens[-1]):
            self.variables.append(_variable(scanner, tokens[-1].name))
            return 2
        keywords = [token.keyword for token in reversed(tokens)]
        if "network" not in keywords:
            raise _unknown_block(tokens, brace)
        scanner.skip_properties()
        scanner.expect("}", f"a `network` block holds only properties; {_BLOCK_HINT}")
        return keywords.index("network") + 1


def _tokens_before_brace(scanner: BifScanner) -> list[_Token]:
    tokens: deque[_Token] = deque(maxlen=_LONGEST_HEAD)
    while scanner.kind not in ("{", "}", "end"):
        if scanner.kind == "open_quote" and ("{" in scanner.text or "}" in scanner.text):
            raise scanner.unexpected("a name", _QUOTE_HINT)
        tokens.append(_Token(scanner.kind, scanner.keyword, DraftName(scanner.text, scanner.span)))
        scanner.advance()
    return list(tokens)


def _is_name(token: _Token) -> bool:
    return token.kind in ("word", "quoted")


def _heading(tokens: Sequence[_Token]) -> Heading | None:
    """From tokens that end in `probability ( CHILD PARENTS )`."""
    if not tokens or tokens[-1].kind != ")":
        return None
    opening = len(tokens) - 2
    while opening > 0 and _is_name(tokens[opening]):
        opening -= 1
    names = [token.name for token in tokens[opening + 1 : -1]]
    if opening < 1 or not names or tokens[opening].kind != "(" or tokens[opening - 1].keyword != "probability":
        return None
    return Heading(names[0], tuple(names[1:]))


def _unknown_block(tokens: Sequence[_Token], brace: Span) -> FileError:
    line = tokens[-1].name.span.line if tokens else brace.line
    head = next((token.name.span for token in tokens if token.name.span.line == line), brace).to(brace)
    return FileError(f"{shown(' '.join(head.text.split()))} starts no block", head, f"{_BLOCK_HINT}; {_QUOTE_HINT}")


def _variable(scanner: BifScanner, name: DraftName) -> DraftVariable:
    scanner.skip_properties()
    if scanner.keyword != "type":
        raise scanner.unexpected(f"the `type` of {shown(name.text)}", _TYPE_HINT)
    size = _declared_size(scanner, name)
    scanner.expect("{", _TYPE_HINT)
    # A size that is too long for `int` fits no list.
    count = int(size) if size is not None and len(size) <= _LONGEST_SIZE else None
    states = tuple(states_in(read_pieces(scanner), count))
    require_few_states(DraftVariable(name, states))
    scanner.expect("}", _QUOTE_HINT)
    if size is not None and count != len(states):
        message = f"{shown(name.text)} has the size {shown(size)}, but lists {counted(len(states), 'state')}"
        raise FileError(message, name.span, f"correct one of the two; {_QUOTE_HINT}")
    scanner.skip_properties()
    scanner.expect("}", "a `variable` block holds one `type` and any properties")
    return DraftVariable(name, states)


def _declared_size(scanner: BifScanner, name: DraftName) -> str | None:
    """Square brackets may be part of a state, so `discrete [ 2 ]` arrives as one to four words."""
    words = scanner.names()
    text = " ".join(word.text for word in words[1:])
    if match := _DISCRETE.fullmatch(text):
        return match[1]
    message = f"{shown(name.text)} has the type {shown(text)}, and only `discrete` is read"
    raise FileError(message, words[0].span.to(words[-1].span), _TYPE_HINT)
