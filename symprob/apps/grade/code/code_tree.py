"""The one tree that R and Python are both read into."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

CodeKind: TypeAlias = Literal[
    "number",  # text: as typed
    "string",  # text: its content
    "truth",  # text: `True` or `False`
    "nothing",  # `None` or `NULL`
    "gap",  # a place that is left empty, as in `x[, 1]` or `x[:2]`
    "name",
    "brackets",  # R's, which show an assignment
    "unary",  # text: `-`, `+`, `not`, or `members` around the values of a loop whose order does not matter
    "binary",  # text: the operator, as Python spells it if it has it
    "logic",  # text: `and` or `or`, which may leave the second part alone
    "call",  # the function, then its arguments
    "keyword",  # text: the name of an argument or a parameter; its value, if it has one
    "member",  # text: what follows `.` or `$`
    "index",  # text: `[` or `[[`; what is indexed, then the indices
    "slice",  # start, stop and step
    "collection",  # text: `list`, `tuple`, `set` or `dict`, whose keys and values alternate
    "comprehension",  # text: `list`, `iterator`, `set` or `dict`; a `for` with `yield`s inside
    "yield",
    "template",  # an f-string: strings and fields
    "field",  # text: its format
    "assign",  # text: the operator of `+=` and its like, or `outer` for `<<-`; the targets, then the value
    "import",  # text: what is imported; the name that it gets, or none for `*`
    "outer",  # Python's `global` and `nonlocal`
    "block",
    "if",
    "for",  # target, values and body
    "while",  # condition and body
    "function",  # parameters, then the body
    "return",
    "jump",  # text: `break` or `continue`
    "opaque",  # anything else, with all that is inside it
]

WORD = re.compile(r"[^\W\d]\w*")
_DOTTED_WORD = re.compile(r"[^\W\d][\w.]*")


@dataclass(frozen=True, eq=False)
class CodeNode:
    """An expression or a statement."""

    kind: CodeKind
    text: str = ""
    parts: tuple["CodeNode", ...] = ()

    def walk(self, into_functions: bool = True) -> Iterator["CodeNode"]:
        """This node and all those inside it."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            if into_functions or node.kind != "function":
                waiting.extend(reversed(node.parts))

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name in it, with a dot before that of a member."""
        own = {self.text} if self.kind == "name" else {"." + self.text} if self.kind == "member" else set()
        return frozenset(own).union(*(part.names for part in self.parts))


GAP = CodeNode("gap")
NOTHING = CodeNode("nothing")


@dataclass(frozen=True)
class CodeStatement:
    """A statement at the top level, on the lines from `line` to `last_line`, which count from 0."""

    node: CodeNode
    line: int
    last_line: int
    source: str
    is_quiet: bool = False  # its value is not shown
    is_parsed: bool = True


@dataclass(frozen=True)
class Script:
    """A block's statements, and its comments by line."""

    statements: list[CodeStatement]
    comments: dict[int, str]


def unparsed(text: str) -> CodeNode:
    """Stands for text that does not parse: it may assign to any name in it but those that it calls."""
    names: list[CodeNode] = []
    targets: list[CodeNode] = []
    for found in (*WORD.finditer(text), *_DOTTED_WORD.finditer(text)):
        (names if text.startswith("(", found.end()) else targets).append(CodeNode("name", found[0]))
    return CodeNode("opaque", parts=(CodeNode("assign", parts=(*targets, CodeNode("opaque", parts=tuple(names)))),))
