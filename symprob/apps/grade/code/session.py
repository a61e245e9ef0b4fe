"""One submission's code, block by block: what each statement assigns and shows, held against the stored output."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symprob.apps.grade.code.code_tree import CodeStatement, Script
from symprob.apps.grade.code.code_values import CodeItems, CodeTable, PrintedValue, UnknownValue
from symprob.apps.grade.code.code_walk import CodeWalk
from symprob.apps.grade.code.computed import Comment, Computed
from symprob.apps.grade.code.effects import CodeVariables
from symprob.apps.grade.code.figures import CodeNumber
from symprob.apps.grade.code.languages import is_code as is_code
from symprob.apps.grade.code.languages import language_of, read_script, without_prompts
from symprob.apps.grade.code.shown_values import Printing, computed_of, shown_values
from symprob.io.documents.blocks import Block

_STEPS_OF_A_STATEMENT = 60_000
_STEPS_OF_A_SUBMISSION = 400_000
_FEWEST_STEPS = 300  # for each statement, once the submission has had its steps
_NOT_ARITHMETIC = frozenset(["bash", "sh", "shell", "css", "html", "yaml", "json", "dot", "mermaid"])
_MOST_SHOWN = 100  # values, from one statement


class CodeSession:
    """Holds one submission's variables, for R and for Python."""

    def __init__(self) -> None:
        self._walks = {language: CodeWalk(CodeVariables(language == "r")) for language in ("r", "python")}
        self._unrun: dict[str, CodeWalk] = {}  # goes on from one block that is only shown to the next
        self._last_language = ""
        self._steps = _STEPS_OF_A_SUBMISSION

    def read(self, block: Block) -> list[Comment | Computed]:
        """The block's comments and values, in the order of its source."""
        language = language_of(block.language) if block.language else is_code(block.text) or self._last_language
        language = "r" if not block.language and (block.output or "").startswith("[1] ") else language
        text, pasted = without_prompts(block.text)
        output = block.output if pasted is None else pasted
        script = read_script(text, language)
        if script is None:
            may_compute = block.language not in _NOT_ARITHMETIC and re.search(r"\d", block.text)
            return [Computed(0, block.text, True, None)] if may_compute else []
        self._last_language = language
        walk = self._walk(language, block.is_run)
        is_cell = block.is_run and language == "python" and pasted is None and not block.is_script
        assigned: list[tuple[CodeStatement, Comment | Computed]] = []
        printings: list[Printing] = []
        names: list[str] = []
        is_random = False
        for statement in script.statements:
            if statement.node.kind == "string" and not (is_cell and output and statement is script.statements[-1]):
                lines = enumerate(statement.node.text.split("\n"), statement.line)
                assigned += [(statement, Comment(at, words.strip())) for at, words in lines if words.strip()]
                continue
            printed = self._run(walk, statement, not is_cell or statement is script.statements[-1])
            printings.append((statement, printed))
            is_random |= walk.is_random
            names += walk.variables.written
            assigned += [(statement, each) for each in _assignments(walk, statement, printed)]
        shown = list(shown_values(printings, output, is_random, block.has_failed))
        if block.has_failed:  # it stopped somewhere
            assigned = []
            for name in names:
                if isinstance(walk.variables.get(name), CodeNumber | CodeItems | CodeTable):
                    walk.variables.bind(name, UnknownValue())
        return _in_order(script, assigned + shown)

    def inline(self, text: str, language: str) -> Computed | None:
        """The value that inline code shows, or None if it shows no number."""
        language = language_of(language)
        if (script := read_script(text.strip(), language)) is None:
            return None
        walk = self._walks[language]
        printings = [(each, self._run(walk, each, True)) for each in script.statements]
        values = [each for _, each in shown_values(printings) if isinstance(each, Computed)]
        if len(values) > 1:
            return Computed(0, text.strip(), True, None, is_random=any(each.is_random for each in values))
        return values[0] if values else None

    def _walk(self, language: str, is_run: bool) -> CodeWalk:
        if not is_run:
            if language not in self._unrun:
                self._unrun[language] = self._walks[language].copy()
            return self._unrun[language]
        self._unrun.pop(language, None)
        return self._walks[language]

    def _run(self, walk: CodeWalk, statement: CodeStatement, shows_value: bool) -> list[str | PrintedValue]:
        steps = max(min(_STEPS_OF_A_STATEMENT, self._steps), _FEWEST_STEPS)
        printed = walk.run(statement, steps, shows_value or not statement.is_parsed)
        self._steps -= steps - max(walk.dialect.steps, 0)
        slots = [piece.value for piece in printed if isinstance(piece, PrintedValue)]
        if len(slots) > _MOST_SHOWN:
            return [PrintedValue(UnknownValue(any(isinstance(x, UnknownValue) and x.is_random for x in slots)))]
        return printed


def _assignments(walk: CodeWalk, statement: CodeStatement, printed: list[str | PrintedValue]) -> Iterator[Computed]:
    shown = {piece.name for piece in printed if isinstance(piece, PrintedValue)}
    for name in walk.variables.written if statement.is_parsed else ():
        value = walk.variables.get(name)
        if isinstance(value, CodeItems) and value.flavour == "vector" and len(value.items) == 1:
            value = value.items[0]
        elif isinstance(value, CodeTable) and len(value.cells) == 1:
            value = value.cells[0]
        if name in shown or (isinstance(value, UnknownValue) and (value.is_numberless or value.is_data)):
            continue
        if isinstance(value, CodeNumber | UnknownValue):
            yield replace(computed_of(statement, value, False), name=name)


def _in_order(script: Script, found: list[tuple[CodeStatement, Comment | Computed]]) -> list[Comment | Computed]:
    """With each comment at its line, but for one that ends a statement with a value, which goes with the value."""
    order = {id(statement): at for at, statement in enumerate(script.statements)}
    taken = {statement.last_line for statement, each in found if isinstance(each, Computed)}
    ranked: list[tuple[int, int, Comment | Computed]] = [
        (line, -1, Comment(line, text))
        for line, text in script.comments.items()
        if line not in taken and text and text[0] != "|"  # `#|` starts a chunk's option
    ]
    for statement, each in found:
        comment = script.comments.get(statement.last_line, "")
        each = replace(each, comment=comment) if isinstance(each, Computed) else each
        ranked.append((statement.line, order.get(id(statement), 0), each))
    return [each for _, _, each in sorted(ranked, key=lambda entry: entry[:2])]
