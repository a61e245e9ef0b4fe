"""LaTeX as the blocks that it would typeset, also if it would not compile."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from symprob.io.documents import bounds
from symprob.io.documents.block_writer import BlockWriter, script
from symprob.io.documents.blocks import Document
from symprob.io.documents.numbering import BULLET, NumberStyle, styled, whole_number
from symprob.io.documents.problem_words import PROBLEM_WORDS
from symprob.io.documents.tex_formulas import CANCELS, DISPLAYS, SKIPS, STRESSES, STRIKES, TEXTS, commands, formula_rows
from symprob.io.documents.tex_stream import PARAGRAPH, TexStream, TexToken, is_word_command, spelled, tex_tokens

_PROBLEMS = frozenset([*PROBLEM_WORDS, "homeworkproblem", "hwproblem"])
_OWN_PROBLEM = re.compile(
    r"(?i)(?:[ab]|my|hw|homework|exam)(?:prob|problem|question|exercise)"
)  # of a course's package
_SOLUTIONS = frozenset(
    ["solution", "soln", "sol", "answer", "ans", "proof", "solutionorbox", "solutionorlines", "solutionbox"]
)
_QUOTES = ("quote", "quotation", "displayquote")
_TABLES = {"tabular": 1, "tabularx": 2, "tabulary": 2, "longtable": 1, "tblr": 1, "array": 1}  # with their arguments
_DRAWINGS = ("tikzpicture", "picture", "forest", "pspicture", "venndiagram2sets", "venndiagram3sets", "tikzcd")
_BOXES = {"minipage": 1, "multicols": 1, "wrapfigure": 2, "subfigure": 1, "adjustwidth": 2, "spacing": 1}
_ENUMERATIONS = ("enumerate", "compactenum", "inparaenum", "enumerate*", "tasks")
_UNNUMBERED = ("itemize", "compactitem", "description", "list", "trivlist")
_EXAM_LISTS = {"questions": "question", "parts": "partno", "subparts": "subpart", "choices": "choice"}
_EXAM_ITEMS = {"\\question": "question", "\\part": "partno", "\\subpart": "subpart", "\\choice": "choice"}
_SECTIONS = ("section", "subsection", "subsubsection", "paragraph", "subparagraph")
_ENUM_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")
_STYLES: dict[str, NumberStyle] = {"\\arabic": "1", "\\alph": "a", "\\Alph": "A", "\\roman": "i", "\\Roman": "I"}
_DEFAULTS = r"""
\def\theenumi{\arabic{enumi}}\def\theenumii{\alph{enumii}}\def\theenumiii{\roman{enumiii}}\def\theenumiv{\Alph{enumiv}}
\def\labelenumi{\theenumi.}\def\labelenumii{(\theenumii)}\def\labelenumiii{\theenumiii.}\def\labelenumiv{\theenumiv.}
\def\thesection{\arabic{section}}\def\thesubsection{\thesection.\arabic{subsection}}
\def\thesubsubsection{\thesubsection.\arabic{subsubsection}}
\def\thequestion{\arabic{question}}\def\thepartno{\alph{partno}}\def\thesubpart{\roman{subpart}}
\def\questionlabel{\thequestion.}\def\partlabel{(\thepartno)}\def\subpartlabel{\thesubpart.}
\def\choicelabel{\Alph{choice}.}\def\points#1{}
"""
# Commands that show nothing, with the number of their arguments.
_UNSEEN = {
    command: count
    for count, names in {
        0: "makebox caption toprule midrule bottomrule pagebreak",
        1: "label vspace hspace color pagestyle thispagestyle pagenumbering usepackage documentclass phantom hphantom "
        "vphantom title author date bibliography cline cmidrule lhead chead rhead lfoot cfoot rfoot "
        "fancyhead fancyfoot fancyhf geometry hypersetup lstset graphicspath usetikzlibrary tikzset pgfplotsset "
        "theoremstyle linespread textcolor colorbox scalebox raisebox parbox rowcolor cellcolor bibliographystyle "
        "newlength ref eqref pageref cite cref autoref captionsetup hypertarget",
        2: "setlength addtolength rule multicolumn multirow resizebox fontsize fcolorbox numberwithin extramarks "
        "markboth lstdefinestyle",
        3: "definecolor addcontentsline titlespacing",
    }.items()
    for command in commands(names)
}
_BREAKS = commands("newpage clearpage bigskip medskip smallskip vfill maketitle") | {PARAGRAPH}
_FONTS = commands(
    "noindent indent centering raggedright hline relax protect it em rm tt sf sc itshape rmfamily ttfamily scshape "
    "normalfont tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge qed qedhere tightlist "
    "endhead endfirsthead endfoot endlastfoot tableofcontents selectfont ignorespaces unskip leavevmode "
    "nobreak xspace - / ! @"
)
_CHARACTERS = {
    **{f"\\{character}": character for character in "%$&#_{}"},
    **dict.fromkeys(commands(", ; : enspace space thinspace hfill quad qquad") | {"\\ "}, " "),
    **dict.fromkeys(commands("ldots dots textellipsis"), "…"),
    "\\textbar": "|",
    "\\textless": "<",
    "\\textgreater": ">",
    "\\textasciitilde": "~",
    "\\textbackslash": "\\",
    "\\textasciicircum": "^",
    "\\texttimes": "×",
    "\\textendash": "–",
    "\\textemdash": "—",
    "\\textbullet": BULLET,
    "\\ss": "ß",
    "\\o": "ø",
    "\\S": "§",
    "\\pounds": "£",
    "\\checkmark": "✓",
    "\\LaTeX": "LaTeX",
    "\\TeX": "TeX",
    "\\textquotesingle": "'",
    "\\textpercent": "%",
    "\\percent": "%",
}
_ACCENTS = {
    "\\'": "\u0301",
    "\\`": "\u0300",
    '\\"': "\u0308",
    "\\^": "\u0302",
    "\\~": "\u0303",
    "\\c": "\u0327",
    "\\=": "\u0304",
}
# Mathematics that is typed outside a formula keeps its commands.
_SIGNS = commands(
    "cap cup mid vert cdot times div approx neg lnot sim le leq ge geq ne neq lt gt land lor wedge vee setminus Pr sum "
    "prod left right pm in perp implies iff therefore Rightarrow rightarrow to prime complement propto"
)
_FUNCTIONS = {
    **dict.fromkeys(commands("frac dfrac tfrac binom"), 2),
    **dict.fromkeys(commands("overline bar sqrt mathbb"), 1),
}
_ENDS_ANY_FORMULA = commands("item section subsection subsubsection question part")
_OTHER_FILES = commands("includegraphics includepdf includesvg input include subfile lstinputlisting verbatiminput")
_LENGTH = re.compile(r"\s*-?[\d.]+ ?(?:in|cm|mm|pt|em|ex|\\[a-z]+(?:width|height|skip))\s*")
_NUMBERED = re.compile(r"(?:\d|[A-Z]\b|[IVX]+\b)(?!\d* ?(?i:points?|pts?|marks?)\b)")
_SOLUTION_WORD = re.compile(r"^(?:Solution|Answer|Proof)\b(?! [a-z])", re.M)
_NAMED = re.compile(rf"(?i:{'|'.join(PROBLEM_WORDS)}|part|q)\W*\d")


@dataclass
class _Scope:
    """A group or an environment that is open, and what its end does."""

    name: str
    close: Callable[[], None] = lambda: None
    stress: int = 0
    counter: str = ""  # of a list
    label: list[TexToken] | None = None  # of a list's items


def read_latex(text: str) -> Document:
    bounds.require_at_most(len(text), bounds.MOST_CHARACTERS, "characters")
    writer = BlockWriter()
    reader, tokens = LatexReader(BlockWriter()), tex_tokens(text)
    start = _document_edge(tokens, "\\begin", 0) or 0
    reader.read(tokens[:start])  # for its definitions
    reader.writer = writer
    reader.read(tokens[start : _document_edge(tokens, "\\end", start)])
    return reader.with_statements_quoted(writer.document())


def _document_edge(tokens: list[TexToken], command: str, start: int) -> int | None:
    edges = (at for at in range(start, len(tokens)) if tokens[at].text == command)
    return next((at for at in edges if spelled(tokens[at + 1 : at + 12]).startswith("{document}")), None)


class LatexReader:
    """Reads a LaTeX file, or one piece of LaTeX after another in Markdown."""

    def __init__(self, writer: BlockWriter) -> None:
        self.writer = writer
        self.stream = TexStream(_PROBLEMS | _SOLUTIONS)
        self.stream.expanded(tex_tokens(_DEFAULTS))
        self._scopes: list[_Scope] = []
        self._floor = 0  # the scopes below it were opened outside what is being read
        self._counters = Counter({"secnumdepth": 3})
        self._resets = {"section": {"subsection", "subsubsection"}, "subsection": {"subsubsection"}}
        self._list_options: dict[tuple[str, int], list[TexToken]] = {}  # by the list's name, and its depth or 0
        self._theorems: dict[str, str] = {}
        self._statements: set[int] = set()  # the places of the blocks in problems' environments that have no solution
        self._solutions = 0  # how many have been met

    def read(self, tokens: list[TexToken]) -> None:
        outer, self._floor = self._floor, len(self._scopes)
        with self.stream.reading(tokens):
            while token := self.stream.next():
                self.writer.line = max(self.writer.line, token.line)
                self._token(token)
        self._close_to(self._floor)
        self._floor = outer

    def with_statements_quoted(self, document: Document) -> Document:
        """If problems' environments hold equations and no work stands outside any, the work is in them."""
        held = [at in self._statements for at in range(len(document.blocks))]
        later = list(zip(document.blocks, held, strict=True))[held.index(True) :] if any(held) else []
        has_work_outside = any(not is_held and block.kind not in ("heading", "rule") for block, is_held in later)
        if not has_work_outside and any("=" in block.text for block, _ in later):
            return document
        pairs = zip(document.blocks, held, strict=True)
        return Document(tuple(replace(block, is_quoted=True) if is_held else block for block, is_held in pairs))

    def _shown(self, tokens: list[TexToken]) -> str:
        """The text that these tokens show."""
        outer, self.writer = self.writer, BlockWriter()
        self.read(tokens)
        inner, self.writer = self.writer, outer
        return " ".join(" ".join(block.text for block in inner.document().blocks).split())

    def _token(self, token: TexToken) -> None:
        name, stream, writer = token.text, self.stream, self.writer
        if name == "{":
            self._open(_Scope("{"))
        elif name == "}":
            if len(self._scopes) > self._floor and self._scopes[-1].name == "{":
                self._close_to(len(self._scopes) - 1)
        elif name == "$":
            is_display = stream.peek() == "$" and stream.take("$")
            self._formula("$$" if is_display else "$", is_display)
        elif name == "&" and writer.is_in_whole:
            writer.end_cell()
        elif name == "~":
            writer.write("~" if self._may_be_not() else " ")
        elif name in "^_" and (content := stream.braced()) is not None:
            writer.write(script(name, self._shown(content)))
        elif name in "`'" and stream.peek() == name:
            stream.take(name)
            writer.write('"')
        elif name[0] != "\\":
            writer.write(name)
        elif not (self._structure(token) or self._counting(name)):
            self._text_command(token)

    def _may_be_not(self) -> bool:
        """Whether `~` stands before a name and after a bracket or a bar, where nobody wants a space."""
        return self.writer.ends_with(("(", "|", ",", " ")) and (
            self.stream.peek().isalpha() or self.stream.peek() == "("
        )

    def _open(self, scope: _Scope) -> None:
        self._scopes.append(scope)
        self.writer.stress += scope.stress
        bounds.require_depth(len(self._scopes))

    def _close_to(self, depth: int) -> None:
        while len(self._scopes) > depth:
            scope = self._scopes.pop()
            self.writer.stress -= scope.stress
            scope.close()

    def _structure(self, token: TexToken) -> bool:
        name, stream, writer = token.text, self.stream, self.writer
        if name == "\\begin":
            self._begin(spelled(stream.argument()))
        elif name == "\\end":
            self._end(spelled(stream.argument()))
        elif name in ("\\[", "\\("):
            self._formula("\\]" if name == "\\[" else "\\)", name == "\\[")
        elif name in ("\\\\", "\\newline", "\\linebreak", "\\tabularnewline"):
            stream.take("*")
            if stream.peek() == "[":
                stream.option()
            writer.end_row()
        elif name in _BREAKS:
            writer.end_paragraph()
        elif name in ("\\hrule", "\\hrulefill"):
            writer.rule()
        elif name[1:] in _SECTIONS:
            self._section(name[1:])
        elif name in ("\\item", "\\task"):
            self._item()
        elif name in _EXAM_ITEMS and any(scope.counter == _EXAM_ITEMS[name] for scope in self._scopes):
            stream.option()  # its points
            self._numbered_item(_EXAM_ITEMS[name], self._exam_label(_EXAM_ITEMS[name]))
        elif name in ("\\part", "\\subpart", "\\chapter"):
            self._loose_part(name)
        elif name[1:].lower() in _PROBLEMS:
            stream.take("*")
            self._problem_heading(name[1:])
        elif name[1:].lower() in _SOLUTIONS:
            self._solution()
        elif name in _OTHER_FILES:  # each may hold an answer
            stream.take("*")
            stream.option()
            writer.picture(spelled(stream.argument()))
        elif name == "\\@verb":
            writer.write(token.content)
        elif name.startswith("\\@") and len(name) > 2:
            self._listing(name[2:], token.content)
        else:
            return False
        return True

    def _counting(self, name: str) -> bool:
        stream = self.stream
        if name in _STYLES:
            self.writer.write(styled(self._counters[spelled(stream.argument())], _STYLES[name]))
        elif name == "\\value":
            self.writer.write(str(self._counters[spelled(stream.argument())]))
        elif name in ("\\setcounter", "\\addtocounter"):
            counter, amount = spelled(stream.argument()), whole_number(self._shown(stream.argument()), 0)
            self._counters[counter] = amount + self._counters[counter] * (name == "\\addtocounter")
        elif name in ("\\stepcounter", "\\refstepcounter"):
            self._step(spelled(stream.argument()))
        elif name == "\\newcounter":
            counter = spelled(stream.argument())
            stream.define(f"\\the{counter}", tex_tokens(f"\\arabic{{{counter}}}"))
            self._resets.setdefault(spelled(stream.option() or []), set()).add(counter)
        elif name == "\\newtheorem":
            stream.take("*")
            environment, _, title, _ = spelled(stream.argument()), stream.option(), stream.argument(), stream.option()
            self._theorems[environment] = self._shown(title)
        elif name in ("\\setlist", "\\setenumerate"):
            places = spelled(stream.option() or []).replace(" ", "").split(",")
            kind = next((place for place in places if place.isalpha()), "enumerate")
            self._list_options[kind, max(whole_number(place, 0) for place in places)] = stream.argument()
        else:
            return False
        return True

    def _step(self, counter: str) -> None:
        self._counters[counter] += 1
        for inner in self._resets.get(counter, ()):
            self._counters[inner] = 0

    def _text_command(self, token: TexToken) -> None:
        name, stream, writer = token.text, self.stream, self.writer
        if name in _CHARACTERS:
            writer.write(_CHARACTERS[name])
        elif name in _ACCENTS:
            letter = self._shown(stream.argument())
            writer.write(unicodedata.normalize("NFC", letter + _ACCENTS[name]) if letter else name[1])
        elif name in STRIKES or name in CANCELS:
            stream.argument()
            writer.write(" ")
        elif name in ("\\ensuremath", "\\boxed"):
            writer.formula(formula_rows([token, TexToken("{", 0), *stream.argument(), TexToken("}", 0)], stream), False)
        elif name in STRESSES or (name == "\\bf" and stream.peek() == "{"):
            stream.option()
            if stream.take("{"):
                self._open(_Scope("{", stress=1))
        elif name in ("\\bf", "\\bfseries"):
            if len(self._scopes) > self._floor:
                self._scopes[-1].stress += 1
                writer.stress += 1
        elif name in ("\\textsuperscript", "\\textsubscript"):
            writer.write(script("^" if name == "\\textsuperscript" else "_", self._shown(stream.argument())))
        elif name == "\\footnote":
            writer.write(f" ({self._shown(stream.argument())})")
        elif name in _UNSEEN:
            stream.take("*")
            while stream.option() is not None:
                pass
            for _ in range(_UNSEEN[name]):
                stream.argument()
            if name == "\\hspace":
                writer.write(" ")
        elif name in SKIPS:
            stream.skip_length()
        elif name in _FUNCTIONS:
            arguments = "".join(f"{{{self._shown(stream.argument())}}}" for _ in range(_FUNCTIONS[name]))
            writer.write(name + arguments)
        elif name in _SIGNS:
            writer.write(name + " " * stream.peek().isalpha())
        elif name not in _FONTS and name not in TEXTS and is_word_command(name):
            self._unknown(name)

    def _unknown(self, name: str) -> None:
        """Its arguments are shown apart, but for lengths. With none it stays, or two numbers could be joined."""
        if self.stream.peek() == "[":
            self.stream.option()
        if self.stream.peek() != "{":
            self.writer.write(name + " " * self.stream.peek().isalpha())
        while self.stream.peek() == "{":
            if not _LENGTH.fullmatch(spelled(argument := self.stream.argument())):
                self.read(argument)
            self.writer.write(" " * (self.stream.peek() == "{"))

    def _listing(self, environment: str, content: str) -> None:
        head, _, rest = content.partition("\n")
        is_head = head.startswith(("[", "{")) and not environment.startswith("verbatim")
        named = re.search(r"language *= *\{?(\w+)|\{(\w+)\} *$", head[:500]) if is_head else None
        self.writer.listing(rest if is_head else content, (named[1] or named[2]) if named else "")

    def _formula(self, closer: str, is_display: bool) -> None:
        self.writer.formula(formula_rows(self._formula_tokens(closer, is_display), self.stream), is_display)

    def _formula_tokens(self, closer: str, is_display: bool) -> list[TexToken]:
        """Up to the closer, which is a token or an environment's name, or to where a forgotten one must belong."""
        stream = self.stream
        tokens: list[TexToken] = []
        inner = 0
        while token := stream.next():
            name = token.text
            if name == closer or (name == "$" and closer == "$$"):
                if closer == "$$" and stream.peek() == "$":
                    stream.take("$")
                break
            if name in _ENDS_ANY_FORMULA or (name == PARAGRAPH and not is_display):
                stream.push([token])
                break
            argument = stream.braced() if name in TEXTS or name in ("\\begin", "\\end", "\\textbf", "\\fbox") else None
            whole = [token] if argument is None else [token, TexToken("{", 0), *argument, TexToken("}", 0)]
            inner += (name == "\\begin") - (name == "\\end")
            if inner < 0:
                if spelled(argument or []) != closer:
                    stream.push(whole)
                break
            tokens += whole
        return tokens

    def _section(self, kind: str) -> None:
        level = _SECTIONS.index(kind) + 1
        is_numbered = not self.stream.take("*") and level <= min(self._counters["secnumdepth"], 3)
        self.stream.option()
        self.writer.end_item()
        if is_numbered:
            self._step(kind)
            self.writer.item(self._shown(tex_tokens(f"\\the{kind}")).removeprefix("0."))  # with no section above
        self.writer.open_whole("heading", level)
        self.read(self.stream.argument())
        self.writer.close_whole()

    def _loose_part(self, name: str) -> None:
        """With a title it is a heading, and otherwise the next lettered part."""
        self.stream.take("*")
        self.stream.option()
        if (title := self.stream.braced()) is not None:
            self.writer.heading(self._shown(title), 1 if name == "\\chapter" else 2)
        elif name in _EXAM_ITEMS:
            self._numbered_item(_EXAM_ITEMS[name], self._exam_label(_EXAM_ITEMS[name]))

    def _exam_label(self, counter: str) -> list[TexToken]:
        return tex_tokens(f"\\{counter.removesuffix('no')}label")

    def _item(self) -> None:
        own = self.stream.option()
        scope = next((scope for scope in reversed(self._scopes) if scope.label is not None), None)
        if own is not None:
            self.writer.item(self._shown(own))
        elif scope and scope.label:
            self._numbered_item(scope.counter, scope.label)
        else:
            self.writer.item(BULLET)

    def _numbered_item(self, counter: str, label: list[TexToken]) -> None:
        self._step(counter)
        self.writer.item(self._shown(label))

    def _problem_heading(self, counter: str) -> None:
        given = (self.stream.option(), self.stream.braced(), self.stream.option())
        arguments = [tokens for tokens in given if tokens]
        titles = [self._shown(tokens) if len(tokens) < 80 else "" for tokens in arguments]
        self._step(counter)
        for name in [each for each in self._counters if "part" in each.lower()]:
            self._counters[name] = 0
        number = next((title for title in reversed(titles) if _NAMED.match(title) or _NUMBERED.match(title)), "")
        self._counters[counter] = whole_number(number, self._counters[counter])
        self.writer.end_item()
        self.writer.heading(number if _NAMED.match(number) else f"Problem {number or self._counters[counter]}", 1)
        for tokens, title in zip(arguments, titles, strict=True):
            if not number or title != number:
                self.stream.push([*tokens, TexToken(PARAGRAPH, 0)])

    def _solution(self) -> None:
        self._solutions += 1
        self.writer.end_paragraph()
        self.writer.write("Solution.")
        self.writer.end_paragraph()

    def _begin(self, name: str) -> None:
        stream, writer, plain = self.stream, self.writer, name.rstrip("*")
        role = self._theorems.get(name, plain).lower()
        if plain in DISPLAYS:
            if plain in ("alignat", "alignedat", "IEEEeqnarray"):
                stream.argument()
            self._formula(name, plain != "math")
        elif plain in _DRAWINGS:
            stream.skip_environment(name)
            writer.picture(name)
        elif plain in (*_ENUMERATIONS, *_UNNUMBERED, *_EXAM_LISTS) or (plain, 0) in self._list_options:
            self._begin_list(name)
        elif role in _PROBLEMS or plain.lower() in _PROBLEMS or _OWN_PROBLEM.fullmatch(plain):
            self._problem_heading(name)
            self._begin_statement(name)
        elif role in _SOLUTIONS or plain.lower() in _SOLUTIONS:
            title = self._shown(stream.option() or [])
            if re.search(r"\d(?! ?(?:in|cm|mm|pt|em)\b|[\d.])|\(\w\)", title):
                writer.heading(title, 2)
            self._solution()
            self._open(_Scope(name, writer.end_paragraph))
        elif plain in _QUOTES:
            writer.end_paragraph()
            writer.quotes += 1
            self._open(_Scope(name, self._end_quote))
        else:
            while stream.option() is not None and plain in _BOXES:
                pass
            for _ in range(_TABLES.get(plain, _BOXES.get(plain, 0)) + (name == "tabular*")):
                stream.argument()
            writer.end_paragraph()
            if plain in _TABLES:
                writer.open_whole("table")
            self._open(_Scope(name, writer.close_whole if plain in _TABLES else writer.end_paragraph))

    def _end(self, name: str) -> None:
        for depth in range(len(self._scopes) - 1, self._floor - 1, -1):
            if self._scopes[depth].name == name:
                self._close_to(depth)
                return

    def _end_quote(self) -> None:
        self.writer.end_paragraph()
        self.writer.quotes -= 1

    def _begin_statement(self, name: str) -> None:
        """What a problem's environment holds is its statement, unless it also holds a solution."""
        writer, solutions = self.writer, self._solutions
        first = len(writer.blocks)

        def close() -> None:
            writer.end_item()
            held = writer.blocks[first:]
            is_solved = self._solutions > solutions or any(_SOLUTION_WORD.search(block.text) for block in held)
            if not is_solved and name.lower() != "homeworkproblem":  # that one is made to hold the work too
                self._statements.update(range(first, len(writer.blocks)))

        self._open(_Scope(name, close))

    def _begin_list(self, name: str) -> None:
        writer, own = self.writer, self.stream.option() or []
        scope = _Scope(name, label=[])
        if name == "list":
            scope.label = self.stream.argument()
            self.stream.argument()
        elif name in _EXAM_LISTS:
            scope.counter = _EXAM_LISTS[name]
            scope.label = self._exam_label(scope.counter)
            self._counters[scope.counter] = 0
        elif name not in _UNNUMBERED:
            depth = min(sum(outer.counter in _ENUM_COUNTERS for outer in self._scopes), 3)
            scope.counter = _ENUM_COUNTERS[depth]
            scope.label = tex_tokens("\\alph{enumi})" if name == "tasks" and not depth else f"\\label{scope.counter}")
            last, self._counters[scope.counter] = self._counters[scope.counter], 0
            for options in (self._list_options.get((name, 0)), self._list_options.get((name, depth + 1)), own):
                self._set_list_options(scope, options or [], last)

        def close() -> None:
            writer.end_item()
            writer.level -= 1

        scope.close = close
        writer.end_item()
        writer.level += 1
        self._open(scope)

    def _set_list_options(self, scope: _Scope, options: list[TexToken], last: int) -> None:
        """Those of the package enumitem, and a sample label such as `(a)`. `last` is where the list before it ended."""
        with self.stream.reading(options):
            settings = []
            while self.stream.peek() not in ("", PARAGRAPH):
                settings.append(self.stream.until(","))
        for setting in settings:
            key, has_value, value = (part.strip() for part in spelled(setting).partition("="))
            if key == "start":
                self._counters[scope.counter] = whole_number(value.strip("{}"), 1) - 1
            elif key.rstrip("*") == "resume":
                self._counters[scope.counter] = last
            elif key == "label":
                scope.label = tex_tokens(re.sub(r"(?<=[a-z])\*", lambda _: f"{{{scope.counter}}}", value))
            elif (
                not has_value
                and not re.fullmatch(r"[a-z*]{4,}", key)
                and (sample := _sample_number(setting)) is not None
            ):
                style = next(command for command, first in _STYLES.items() if first == setting[sample].text)
                scope.label = [*setting[:sample], *tex_tokens(f"{style}{{{scope.counter}}}"), *setting[sample + 1 :]]


def _sample_number(label: list[TexToken]) -> int | None:
    """Where a sample label such as `Part (a)` has its number: the last `1`, `a` or `i` that is not in a word."""
    texts = ["", *(token.text for token in label), ""]
    alone = (
        at
        for at in range(len(label))
        if (not texts[at].isalpha() and not texts[at + 2].isalpha()) or texts[at + 1] == "1"
    )
    return max((at for at in alone if label[at].text in _STYLES.values()), default=None)
