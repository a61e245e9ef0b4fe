"""Markdown as people type it, with the chunks of R Markdown and Quarto; and plain text, which borrows a little of it.

Code, formulas and raw LaTeX are set aside first, each behind one private-use character, so that no rule of Markdown
sees into them. The rest becomes HTML, which also takes care of the HTML that is typed in it.
"""

import html
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import accumulate

from markdown_it import MarkdownIt

from symprob import budget
from symprob.io.documents import bounds
from symprob.io.documents.block_writer import BlockWriter, cleaned_text
from symprob.io.documents.blocks import Document
from symprob.io.documents.html_reader import HtmlReader, decoded_picture
from symprob.io.documents.latex_reader import LatexReader
from symprob.io.documents.markdown_inline import inline_html
from symprob.io.documents.tex_formulas import typed_formula_rows
from symprob.io.documents.tex_stream import TexToken, tex_tokens
from symprob.io.documents.typed_formulas import FORMULA, formula_in

_FIRST_STAND_IN = 0xF0000
_STAND_IN = re.compile("([\U000f0000-\U000fffff])")
_GROUP = r"\{(?>(?:[^{}]|\{(?>(?:[^{}]|\{(?>(?:[^{}]|\{[^{}]*+\})*)\})*)\})*)\}"
_INLINE_CODE = r"`(?:(?P<r>r)|\{(?P<engine>\w+)\})[ \n](?P<expression>[^`]{1,2000})`"
_LATEX_COMMANDS = (
    "textbf|textit|texttt|emph|underline|textcolor|colorbox|color|hl|sout|st|fbox|mbox|(?:sub)*section|paragraph|"
    "includegraphics|[hv]space|label|setlength|setcounter|usepackage|pagenumbering|footnote|textsuperscript"
)
_SET_ASIDE = re.compile(
    r"^(?P<margin>[ \t>]*+(?:(?:[-+*]|\d{1,2}[.)]) +)?)(?P<fence>`{3,}+|~{3,}+(?![^\n]*~))(?P<info>[^`\n]*+)\n"
    r"(?P<code>(?s:.*?))(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*$|(?=^[ \t]*+```\{)|\Z)"
    r"|(?<=\n\n)(?P<knitted>(?>(?:    (?!##).*\n)*)\n?(?:    ##.*(?:\n|\Z))*    ## .*$)(?=\n\n|\n?\Z)"
    r"|(?<=\n\n)(?P<silent>(?=(?:    .*\n)*?    [\w.$]+ <- )(?:    .*\n)*    .*$)"
    r"|^(?P<printed>## +\[\d+\] .*)"
    r"|(?P<hidden><!--(?s:.*?)(?:-->|\Z)|<(?P<unseen>style|script)\b(?s:.*?)(?:</(?P=unseen)>|\Z))"
    r"|<pre\b[^<>]*+>(?P<pre>(?s:.*?))(?:</pre>|\Z)"
    rf"|{_INLINE_CODE}|(?<!`)(?P<ticks>`{{1,3}}+)(?P<span>[^`\n]++)(?P=ticks)"
    r"|\\\\(?:\((?P<doubled>(?>(?:[^\\]|\\(?!\\[()]))+))\\\\\)|\[(?P<doubled_display>(?>(?:[^\\]|\\(?!\\[\[\]]))+))\\\\\])"
    rf"|(?P<escaped>\\\\(?:[ \t]*+%.*)?|\\[$`])|{FORMULA}"
    r"|(?P<latex>\\begin\{(?P<begun>[A-Za-z]+\*?)\}"
    rf"|\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def)\*?(?:\\[A-Za-z]+|\{{\\[A-Za-z]+\}})"
    rf"(?:\[[^\[\]\n]*+\]|#\d){{0,9}} ?{_GROUP}"
    rf"|\\(?:{_LATEX_COMMANDS})\*?(?:\[[^\[\]\n]*+\])?(?:{_GROUP}){{1,2}}"
    r"|\\(?:newpage|pagebreak|clearpage|noindent|(?:big|med|small)skip|newline|linebreak|hfill|centering|"
    r"[lL]arge|small|normalsize)(?![A-Za-z]))",
    re.M,
)
_FRONT_MATTER = re.compile(r"\A\s*+---[ \t]*\n(?=\s*+(?:#.*\n\s*+)*[\w-]+ ?:)(?s:.*?)\n(?:---|\.\.\.)[ \t]*$", re.M)
_TIGHT_HEADING = re.compile(r"^ {0,3}(#{1,6})(?=[^\W\d]|[(*]|\d[^\n=]{0,60}$)(?!(?:of|[^\n=]*+=))")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})[ \t]*")
_RULE = re.compile(r"[ \t]*+(?:[-=_*~][ \t]*+){3,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:+=-]+")
_DIVISION = re.compile(r"[ \t]*+:{3,}+(.*)")


def read_markdown(text: str) -> Document:
    writer = BlockWriter()
    MarkdownReader(writer).read(text)
    return writer.document()


def read_plain_text(text: str) -> Document:
    writer = BlockWriter(keeps_spaces=True)
    MarkdownReader(writer).read_plain(text)
    return writer.document()


@cache
def _parser() -> MarkdownIt:
    """Finds lists, quotations, headings and paragraphs, and leaves their text as it was typed."""
    rules = ["code", "fence", "html_block", "lheading", "reference", "inline", "text_join", "normalize"]
    return MarkdownIt("commonmark", {"maxNesting": 2 * bounds.MOST_LEVELS}).disable(rules, ignoreInvalid=True)


class MarkdownReader:
    """Reads a file, or one cell of a notebook after another. Macros last from one to the next."""

    def __init__(self, writer: BlockWriter) -> None:
        self._writer = writer
        self._latex = LatexReader(writer)
        self._aside: list[tuple[Callable[[], object], int]] = []  # what writes each piece, and its line ends
        self._pictures: dict[str, bytes] = {}  # that the text holds, by name
        self._line_numbers: list[int] = []  # in the file, of each line that is left
        self._is_knitted = False  # with its code and its outputs indented

    def read(self, text: str, attachments: Mapping[str, bytes] | None = None) -> None:
        if front := _FRONT_MATTER.match(text):
            for definition in re.findall(r"\\(?:(?:re)?newcommand|DeclareMathOperator|def).*", front[0]):
                self._latex.stream.expanded(tex_tokens(definition))
            text = "\n" * front[0].count("\n") + text[front.end() :]
        self._pictures = dict(attachments or {})
        self._read_html(self._markdown_html(self._lines(text)))

    def read_plain(self, text: str) -> None:
        is_latex = re.search(r"\\[A-Za-z]|\$[^\d\s]", text) is not None  # so a line that starts with `%` is a comment
        self._read_html(self._plain_html(self._lines(text), has_comments=is_latex))

    def _read_html(self, parts: Iterator[str]) -> None:
        HtmlReader(self._writer, self._latex.stream, self._write, self._pictures).read("<body>" + "".join(parts))
        self._writer.end_paragraph()

    def _write(self, text: str) -> None:
        for at, part in enumerate(_STAND_IN.split(text)):
            if at % 2:
                self._aside[ord(part) - _FIRST_STAND_IN][0]()
            elif part:
                self._writer.write(part.replace("\n", " "))

    def _lines(self, text: str) -> list[str]:
        """The lines, with a stand-in for each piece that is set aside."""
        self._aside, self._is_knitted = [], "\n\n    ## " in text
        text = re.sub(r"data:image/[\w+.-]{1,20};base64,[\w+/=]++", self._without_data, text)
        text = re.sub(r"(?m)^\[([^\[\]\n]++)\]: *<?(picture-\d+|https?://[^\s>]++)>? *$", self._reference, text)
        bounds.require_at_most(len(text), bounds.MOST_CHARACTERS, "characters")
        parts = []
        copied = at = 0
        line = 1
        while found := _SET_ASIDE.search(text, at):
            budget.check_timeout()
            start = found.start("fence") if found["fence"] else found.start()
            end = _environment_end(text, found) if found["begun"] else found.end()
            at = found.start() + 1
            if write := self._piece(found, text[start:end]):
                line += text.count("\n", copied, start)
                line_ends = text.count("\n", start, end)
                parts += [text[copied:start], self._stand_in(partial(self._at, line, line_ends, write), line_ends)]
                line += line_ends
                copied = at = end
        lines = "".join([*parts, text[copied:]]).split("\n")
        spans = (1 + sum(self._aside[ord(c) - _FIRST_STAND_IN][1] for c in _STAND_IN.findall(line)) for line in lines)
        self._line_numbers = list(accumulate(spans, initial=1))
        return lines

    def _without_data(self, address: re.Match[str]) -> str:
        name = f"picture-{len(self._pictures) + 1}"
        self._pictures[name] = decoded_picture(address[0].partition(",")[2])
        return name

    def _reference(self, definition: re.Match[str]) -> str:
        """A line that only gives the address of a link or picture shows nothing."""
        self._pictures[definition[1]] = self._pictures.get(definition[2], b"")
        return ""

    def _stand_in(self, write: Callable[[], object], line_ends: int) -> str:
        self._aside.append((write, line_ends))
        bounds.require_at_most(len(self._aside), bounds.MOST_FORMULAS, "formulas and pieces of code")
        return chr(_FIRST_STAND_IN + len(self._aside) - 1)

    def _at(self, line: int, line_ends: int, write: Callable[[], object]) -> None:
        self._writer.line = line
        write()
        self._writer.line = line + line_ends

    def _piece(self, found: re.Match[str], text: str) -> Callable[[], object] | None:
        """What writes the piece that was found, or None if it is ordinary text after all."""
        writer = self._writer
        if found["fence"]:
            code = re.sub(r"(?m)^[ \t]*> ?", "", found["code"]) if ">" in found["margin"] else found["code"]
            return partial(self._fenced, found["info"].strip(), textwrap.dedent(code))
        if found["knitted"] or found["printed"]:
            return partial(self._indented_knitting, textwrap.dedent(text))
        if found["silent"]:  # a chunk that prints nothing
            return partial(writer.code, textwrap.dedent(text), "r", True) if self._is_knitted else None
        if found["hidden"]:
            return lambda: None
        if found["pre"] is not None:
            return partial(
                writer.listing, cleaned_text(html.unescape(re.sub(r"</?code[^<>]*+>", "", found["pre"]))), ""
            )
        if found["expression"]:
            return lambda: writer.write(self._inline_code(found))
        if found["span"]:
            return partial(writer.write, found["span"])
        if doubled := found["doubled"] or found["doubled_display"]:  # for a renderer that takes one backslash away
            return partial(self._formula, re.sub(r"\\([\\_*])", r"\1", doubled), found["doubled"] is None)
        if found["escaped"]:
            return writer.break_line if text[1] == "\\" else partial(writer.write, text[1])
        if found["latex"]:
            return partial(self._raw_latex, text)
        formula = formula_in(found)
        return partial(self._formula, *formula) if formula else None

    def _inline_code(self, found: re.Match[str]) -> str:
        return self._writer.inline_code(found["expression"], (found["r"] or found["engine"]).lower())

    def _around_code(self, latex: str) -> tuple[str, Callable[[str], str]]:
        """The LaTeX with a stand-in for each piece of inline code, and what puts that code back."""
        pieces: list[str] = []

        def stand_in(found: re.Match[str]) -> str:
            pieces.append(self._inline_code(found))
            bounds.require_at_most(len(pieces), bounds.MOST_FORMULAS, "formulas and pieces of code")
            return chr(_FIRST_STAND_IN + len(pieces) - 1)

        restored = partial(_STAND_IN.sub, lambda found: pieces[ord(found[0]) - _FIRST_STAND_IN])
        return re.sub(_INLINE_CODE, stand_in, latex), restored

    def _formula(self, latex: str, is_display: bool) -> None:
        latex = re.sub(r"\A`(?!r |\{)([^`]*+)`\Z", r"\1", latex)  # GitHub's $`x`$
        latex, restored = self._around_code(re.sub(r"\n[ \t]*> ", "\n", latex) if self._writer.quotes else latex)
        self._writer.formula([restored(row) for row in typed_formula_rows(latex, self._latex.stream)], is_display)

    def _raw_latex(self, latex: str) -> None:
        tokens = []
        at = 0
        for found in re.finditer(_INLINE_CODE, latex):
            tokens += tex_tokens(latex[at : found.start()], self._writer.line, is_percent_plain=True)
            tokens.append(TexToken("\\@verb", 0, self._inline_code(found)))
            at = found.end()
        self._latex.read(tokens + tex_tokens(latex[at:], self._writer.line, is_percent_plain=True))

    def _indented_knitting(self, text: str) -> None:
        code, mark, printed = f"\n{text}".partition("\n##")
        if code.strip():
            self._writer.listing(code, "")
        self._writer.listing(mark + printed, "")

    def _fenced(self, info: str, code: str) -> None:
        named = re.search(r"\w+", info)
        language = named[0].lower() if named else ""
        if language == "math":
            self._formula(code, True)
        elif info.startswith("{="):
            if language in ("latex", "tex"):
                self._raw_latex(code)
            else:
                HtmlReader(self._writer, self._latex.stream).read(code)
        elif language in ("tikz", "mermaid", "dot"):
            self._writer.picture(language)
        elif re.match(r"\{ *\w", info):
            self._chunk(language, info, code)
        else:
            self._writer.listing(code, "" if language in ("text", "output") else language)

    def _chunk(self, language: str, info: str, code: str) -> None:
        option_line = r"(?m)^[ \t]*#\|.*\n?"
        options = re.sub(r"""[ \t'"]""", "", info + "," + "".join(re.findall(option_line, code))).lower()
        code = re.sub(option_line, "", code)
        is_run = not re.search(r"eval[=:]f(?:alse)?\b", options)
        is_silent = re.search(r"(?:include|output|results)[=:](?:f(?:alse)?|hide)\b", options)
        self._writer.code(code, language, is_run, "" if is_run and is_silent else None)
        if re.search(r"(?:child|\bfile)[=:]", options):
            self._writer.picture("another file")
        for name in re.findall(r"""(?m)^[^#\n]*?include_graphics\([^)"'\n]{0,30}(?=["')])["']?([^"')\n]*)""", code):
            if is_run:
                self._writer.picture(name or "picture")

    def _start(self, at: int) -> str:
        """Ends a paragraph, and gives the line of the next. Unlike `<p>`, it cannot cross the writer's own tags."""
        return f'<wbr data-line="{self._line_numbers[at]}"></wbr>'

    def _plain_html(self, lines: list[str], has_comments: bool) -> Iterator[str]:
        paragraph: list[str] = []
        for at, line in enumerate([*lines, ""]):
            heading = re.match(r" {0,3}(#{1,6}) +(.*)", _TIGHT_HEADING.sub(r"\1 ", line))
            if line.strip() and not heading and not _RULE.fullmatch(line):
                paragraph.append("" if has_comments and line.lstrip().startswith("%") else line)
                continue
            if paragraph:
                yield self._start(at - len(paragraph)) + inline_html("\n".join(paragraph), is_plain=True)
                paragraph = []
            if heading:
                level = len(heading[1])
                yield f"{self._start(at)}<h{level}>{inline_html(heading[2], is_plain=True)}</h{level}>"
            elif line.strip():
                yield f"{self._start(at)}<hr>"

    def _markdown_html(self, lines: list[str]) -> Iterator[str]:
        tokens = _parser().parse("\n".join(_conventional(lines)))
        for at, token in enumerate(tokens):
            bounds.require_depth(token.level)
            start = self._start(token.map[0]) if token.map else ""
            if token.type == "inline" and tokens[at - 1].type == "heading_open":
                yield inline_html(re.sub(r" \{[#.-][^{}]*+\}$", "", token.content))
            elif token.type == "inline" and token.map:
                yield from self._paragraph_html(token.content.split("\n"), token.map[0])
            elif token.type == "list_item_open":
                yield f'{start}<li data-label="{token.info}{token.markup}">'
            elif token.tag != "p":
                yield f"</{token.tag}>" if token.nesting < 0 else f"{start}<{token.tag}>"

    def _paragraph_html(self, lines: list[str], first: int) -> Iterator[str]:
        """A paragraph may hold a table, from the line above its rule for as long as lines have bars."""
        at = 0
        for rule, line in enumerate(lines):
            if rule > at and "|" in lines[rule - 1] and _TABLE_RULE.fullmatch(line):
                yield self._start(first + at) + inline_html("\n".join(lines[at : rule - 1]))
                at = next((end for end in range(rule, len(lines)) if "|" not in lines[end]), len(lines))
                rows = (row for row in lines[rule - 1 : at] if not _TABLE_RULE.fullmatch(row))
                yield f"{self._start(first + rule - 1)}<table>{''.join(map(_row_html, rows))}</table>"
        if at < len(lines):
            yield self._start(first + at) + inline_html("\n".join(lines[at:]))


def _row_html(row: str) -> str:
    """A bar inside brackets, as in `P(A|B)`, ends no cell."""
    row = re.sub(r"\([^()]*+\)", lambda brackets: re.sub(r"(?<!\\)\|", r"\\|", brackets[0]), row.strip())
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row))
    return "<tr>" + "".join(f"<td>{inline_html(cell)}</td>" for cell in cells) + "</tr>"


def _conventional(lines: list[str]) -> list[str]:
    """The same number of lines, with headings and divisions as CommonMark would have them."""
    result: list[str] = []
    quoted: list[bool] = []  # for each open division, whether it is a call-out
    for at, line in enumerate(lines):
        if division := _DIVISION.fullmatch(line):
            quoted = [*quoted, "callout" in division[1]] if division[1].strip() else quoted[:-1]
            bounds.require_depth(len(quoted))
            line = ""
        elif _UNDERLINE.fullmatch(line) and at and _is_title(lines[at - 1]) and (at == 1 or not lines[at - 2].strip()):
            result[-1] = "> " * any(quoted) + ("# " if "=" in line else "## ") + lines[at - 1]
            line = ""
        elif _RULE.fullmatch(line):
            line = "***"
        elif line.lstrip().startswith(">="):  # which is no quotation
            line = line.replace(">", "\\>", 1)
        result.append("> " * any(quoted) + _TIGHT_HEADING.sub(r"\1 ", line))
    return result


def _is_title(line: str) -> bool:
    """Whether a rule under this line makes it a heading, and is not a fraction's bar or the end of an answer."""
    is_label = re.fullmatch(r"\W?\d{1,2}[.)]", line.strip())
    return bool(is_label or re.search(r"[^\W\d]", line)) and len(line) < 80 and not re.search(r"=|^\s*[#>:-]|P\(", line)


def _environment_end(text: str, opening: re.Match[str]) -> int:
    """Where the environment that starts here ends. One that is left open ends with its paragraph."""
    depth = 0
    for edge in re.compile(rf"\\(begin|end)\{{{re.escape(opening['begun'])}\}}").finditer(text, opening.start()):
        depth += 1 if edge[1] == "begin" else -1
        if depth == 0:
            return edge.end()
        bounds.require_depth(depth)
    end = text.find("\n\n", opening.end())
    return len(text) if end < 0 else end
