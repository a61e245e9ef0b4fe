"""LaTeX as a stream of tokens, without comments and with the writer's macros expanded."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from symprob import budget
from symprob.errors import FileError
from symprob.io.documents import bounds
from symprob.io.documents.blocks import PERCENT_OR_COMMENT
from symprob.io.documents.numbering import whole_number

PARAGRAPH = "\\par"

_TOKEN = re.compile(
    r"\\begin\{(?P<listing>[vV]erbatim\*?|lstlisting|minted|comment|Sinput|Soutput|alltt|python)\}"
    r"(?P<content>(?s:.*?))(?:\\end\{(?P=listing)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^\w\s{\[])(?P<verbatim>.{0,500}?)(?P=fence)"
    r"|\\(?:url|href)\{(?P<address>[^{}\n]{0,2000})\}"
    r"|\\[A-Za-z]+(?:@[A-Za-z]+)*|\\(?s:.)|(?P<percent>(?<=\d)(?<!#\d)%)|(?P<comment>%.*(?:\n(?![ \t]*\n)[ \t]*)?)"
    r"|(?P<space>\s+)|#+\d?|(?s:.)"
)
_WORDS_AFTER = re.compile(r"[ \t]*[^\W\d].*|%.*")
_PLAIN_PERCENT = re.compile(r"(?:(?<=[\d{})])|(?<=\d ))%(?!\n)|(?<=\d)%")
_PARAMETER = re.compile(r"#[1-9]")
_DEFINERS = ("\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand")
_BUILT_IN = "built in"  # the content of a command that `\let` copied, which later definitions leave alone
_NOT_CONDITIONS = ("\\iff", "\\ifthenelse")


class TexToken(NamedTuple):
    """A command or a character. Verbatim text is one token, whose `text` is a command and whose `content` it is."""

    text: str
    line: int
    content: str = ""


@dataclass(frozen=True)
class _Macro:
    body: list[TexToken]
    count: int = 0
    default: list[TexToken] | None = None  # of the first argument, if that is optional
    delimiters: dict[int, str] = field(default_factory=dict)  # the token after each argument, and at 0 before them all


def tex_tokens(text: str, line: int = 1, is_percent_plain: bool = False) -> list[TexToken]:
    """With `is_percent_plain`, as outside a LaTeX file, `%` after a number is a percent sign."""
    tokens = []
    at = 0
    while at < len(text):
        if is_percent_plain and _PLAIN_PERCENT.match(text, at):
            tokens.append(TexToken("\\%", line))
            at += 1
        if not (found := _TOKEN.match(text, at)):
            break
        at = found.end()
        if found["listing"]:
            if found["listing"] != "comment":
                tokens.append(TexToken(f"\\@{found['listing']}", line, found["content"]))
        elif found["fence"]:
            tokens.append(TexToken("\\@verb", line, found["verbatim"]))
        elif found["address"] is not None:
            tokens.append(TexToken("\\@verb", line, found["address"] if found[0].startswith("\\url") else ""))
        elif found["percent"]:
            tokens.append(TexToken(PERCENT_OR_COMMENT, line))
            at = words.end() if (words := _WORDS_AFTER.match(text, at)) else at
        elif found["space"]:
            tokens.append(TexToken(PARAGRAPH if found[0].count("\n") > 1 else " ", line))
        elif not found["comment"]:
            tokens.append(TexToken("\\ " if found[0] == "\\\n" else found[0], line))
        line += found[0].count("\n")
    return tokens


def is_word_command(text: str) -> bool:
    return len(text) > 1 and text[0] == "\\" and text[1].isalpha()


def spelled(tokens: Iterable[TexToken]) -> str:
    return "".join(token.text for token in tokens).strip()


class TexStream:
    """The tokens that are still to be read, and the macros that have been defined."""

    def __init__(self, kept_environments: Iterable[str] = ()) -> None:
        self._kept = frozenset(kept_environments)  # known by name, whatever look the writer gives them
        self._rest: list[TexToken] = []  # the last is read first
        self._macros: dict[str, _Macro] = {}
        self._environments: dict[str, tuple[_Macro, _Macro]] = {}
        self._conditions = {"\\iftrue": True, "\\iffalse": False}
        self._work = 0
        self._depth = 0

    @contextmanager
    def reading(self, tokens: list[TexToken]) -> Iterator[None]:
        """Read these tokens alone for a while."""
        outer, self._rest = self._rest, []
        self._depth += 1
        bounds.require_depth(self._depth)
        self.push(tokens)
        yield
        self._depth -= 1
        self._rest = outer

    def push(self, tokens: list[TexToken]) -> None:
        self._spend(len(tokens) + 1)
        self._rest += reversed(tokens)

    def define(self, name: str, body: list[TexToken]) -> None:
        self._macros[name] = _Macro(body)

    def is_defined(self, name: str) -> bool:
        return name in self._macros

    def next(self) -> TexToken | None:
        """The next token that is no macro, definition or condition."""
        while self._rest:
            token = self._rest.pop()
            if token.text[0] != "\\" or not self._expand(token):
                return token
        return None

    def expanded(self, tokens: list[TexToken]) -> list[TexToken]:
        with self.reading(tokens):
            return list(iter(self.next, None))

    def peek(self) -> str:
        return self._rest[-1].text if self._rest else ""

    def take(self, text: str) -> bool:
        """Whether this token comes next, perhaps after spaces. If so, it has been read."""
        at = len(self._rest) - 1
        while at >= 0 and self._rest[at].text == " " and len(self._rest) - at < 10:
            at -= 1
        if at < 0 or self._rest[at].text != text:
            return False
        del self._rest[at:]
        return True

    def argument(self) -> list[TexToken]:
        if self.take("{"):
            return self.until("}")
        while self.peek() == " ":
            self._rest.pop()
        return [self._rest.pop()] if self.peek() not in ("", "}", PARAGRAPH) else []

    def braced(self) -> list[TexToken] | None:
        return self.until("}") if self.take("{") else None

    def option(self) -> list[TexToken] | None:
        return self.until("]") if self.take("[") else None

    def until(self, closer: str) -> list[TexToken]:
        """The tokens before the closer, outside braces. If it never comes, those before the paragraph's end."""
        depth, end, has_closer = 0, None, False
        for at in range(len(self._rest) - 1, -1, -1):
            text = self._rest[at].text
            if text == closer and depth <= 0:
                end, has_closer = at, True
                break
            if text == PARAGRAPH and end is None:
                end = at
                if closer != "}":
                    break
            depth += (text == "{") - (text == "}")
        self._spend(len(self._rest) - (at if self._rest else 0))
        start = 0 if end is None else end + 1
        tokens = self._rest[start:][::-1]
        del self._rest[start - has_closer :]
        return tokens

    def skip_length(self) -> None:
        """Such as `-13mu`."""
        ahead = "".join(token.text[0] for token in self._rest[:-20:-1])
        if length := re.match(r"[ =]*-?[\d.]+ ?[a-z]{2}", ahead):
            del self._rest[-length.end() :]

    def skip_environment(self, name: str) -> None:
        while self._rest:
            if self._rest.pop().text == "\\end" and spelled(self.argument()) == name:
                return

    def _spend(self, work: int) -> None:
        self._work += work
        budget.check_timeout()
        if self._work > bounds.MOST_TOKENS:
            raise FileError(
                f"its LaTeX takes more than {bounds.MOST_TOKENS:,} steps to read",
                hint="look for a macro that uses itself, or for braces that never close",
            )

    def _expand(self, token: TexToken) -> bool:
        """Whether the token was a macro, a definition or a condition, which is now dealt with."""
        name = token.text
        if name in self._macros and token.content != _BUILT_IN:
            self._use(self._macros[name], token.line)
        elif name in ("\\begin", "\\end"):
            argument = self.argument()
            if environment := self._environments.get(spelled(argument)):
                self._use(environment[name == "\\end"], token.line)
                return True
            self.push([TexToken("{", token.line), *argument, TexToken("}", token.line)])
            return False
        elif name in self._conditions:
            if not self._conditions[name]:
                self._skip_branch()
        elif name == "\\else":
            self._skip_branch()
        elif (
            name.endswith(("true", "false"))
            and (flag := "\\if" + re.sub("true$|false$", "", name[1:])) in self._conditions
        ):
            self._conditions[flag] = name.endswith("true")
        else:
            return name == "\\fi" or self._read_definition(token)
        return True

    def _skip_branch(self) -> None:
        depth = 0
        while self._rest:
            text = self._rest.pop().text
            if text in ("\\fi", "\\else") and depth == 0:
                return
            depth += (text.startswith("\\if") and text not in _NOT_CONDITIONS) - (text == "\\fi")

    def _use(self, macro: _Macro, line: int) -> None:
        arguments = []
        if 0 in macro.delimiters:
            self.take(macro.delimiters[0])
        if macro.default is not None:
            given = self.option()
            arguments.append([token._replace(line=line) for token in macro.default] if given is None else given)
        while len(arguments) < macro.count:
            delimiter = macro.delimiters.get(len(arguments) + 1)
            arguments.append(self.until(delimiter) if delimiter else self.argument())
        tokens = []
        for token in macro.body:
            if _PARAMETER.fullmatch(token.text) and int(token.text[1]) <= len(arguments):
                tokens += arguments[int(token.text[1]) - 1]
                self._spend(len(arguments[int(token.text[1]) - 1]))
            else:
                tokens.append(TexToken(token.text[1:] if token.text[:2] == "##" else token.text, line, token.content))
        self._spend(10)
        self.push(tokens)

    def _read_definition(self, token: TexToken) -> bool:
        command = token.text
        if command in _DEFINERS:
            name, macro = self._named_macro()
            if command != "\\providecommand" or name not in self._macros:
                self._keep(name, macro)
        elif command in ("\\newenvironment", "\\renewenvironment"):
            name, opening = self._named_macro()
            closing = _Macro(self.argument())
            if name.lower() not in self._kept:
                self._environments[name] = opening, closing
        elif command in ("\\def", "\\gdef", "\\edef"):
            name, count, delimiters = spelled(self.argument()), 0, dict[int, str]()
            while self.peek() not in ("", "{", PARAGRAPH):
                text = self._rest.pop().text
                count += text[0] == "#"
                if text[0] not in "# ":
                    delimiters.setdefault(count, text)
            self._keep(name, _Macro(self.argument(), min(count, 9), None, delimiters))
        elif command in ("\\NewDocumentCommand", "\\RenewDocumentCommand"):
            name, kinds = spelled(self.argument()), re.sub(r"\{[^{}]*\}|\W", "", spelled(self.argument()))
            self._keep(name, _Macro(self.argument(), min(len(kinds), 9), [] if kinds[:1] in ("o", "O") else None))
        elif command == "\\DeclareMathOperator":
            name, macro = self._named_macro()
            self._keep(name, _Macro([*tex_tokens("\\operatorname{"), *macro.body, TexToken("}", 0)]))
        elif command == "\\DeclarePairedDelimiter":
            name = spelled(self.argument())
            self._keep(name, _Macro([*self.argument(), TexToken("#1", 0), *self.argument()], 1, None, {0: "*"}))
        elif command == "\\let":
            name = spelled(self.argument())
            self.take("=")
            meaning = spelled(self.argument())
            self._keep(name, self._macros.get(meaning, _Macro([TexToken(meaning or " ", 0, _BUILT_IN)])))
        elif command == "\\newif":
            self._conditions[spelled(self.argument())] = False
        else:
            return False
        return True

    def _named_macro(self) -> tuple[str, _Macro]:
        self.take("*")
        name = spelled(self.argument())
        count = min(whole_number(spelled(self.option() or []), 0), 9)
        default = self.option()
        return name, _Macro(self.argument(), count, default)

    def _keep(self, name: str, macro: _Macro) -> None:
        if name.startswith("\\") and name not in _STRUCTURE:
            self._macros[name] = macro


# A writer who redefines one of these changes its look, in terms of LaTeX's insides, and not its meaning.
_STRUCTURE = frozenset(
    "\\" + name
    for name in (
        "section",
        "subsection",
        "subsubsection",
        "paragraph",
        "maketitle",
        "item",
        "begin",
        "end",
        "par",
        "frac",
        "left",
        "right",
        "sqrt",
    )
)
