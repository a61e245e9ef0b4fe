"""Tells R from Python, and code from a student's working or from a pasted console."""

import re

from symprob.apps.grade.code.code_tree import Script
from symprob.apps.grade.code.python_syntax import read_python
from symprob.apps.grade.code.r_syntax import read_r

_LONGEST_BLOCK = 50_000  # characters
_NAMES = {"r": "r", "rscript": "r", "splus": "r", "ir": "r", "py": "python", "pycon": "python", "pyodide": "python"}
_SIGNS = {
    "r": re.compile(
        r"[\w.\])] *<- *\S|%[>*]%|%in%|\w\$[A-Za-z]\w*(?![\w$])|\w::\w|\bfunction ?\(|^(?:## )?\[1\] "
        r"|(?<![\w.])(?:library|cat|paste0?|sprintf|[dpr]binom|[dpr]hyper|set\.seed|choose|seq|rep|signif)\("
        r"|= ?c\(",
        re.MULTILINE,
    ),
    "python": re.compile(
        r"^[ \t]*(?:import \w|from [\w.]+ import |def \w+\(|for [\w, ()]{1,80} in .{1,200}:|>>> )"
        r"|\bprint ?[(\"']|\b(?:np|math|plt|pd|stats|random)\.\w|\b(?:Fraction|range|len)\(",
        re.MULTILINE,
    ),
}
_PROMPT = re.compile(r"(?:>>>|>)(?: |$)")
_GOES_ON = re.compile(r"(?:\.\.\.|\+)(?: |$)")
_R_OUTPUT = re.compile(r'\[1\] +[-\w"]')
_CHANCES = frozenset(["P", "Pr", "p", "E", "Var"])


def language_of(name: str) -> str:
    """`r`, `python` or an empty string, for a language as a document names it."""
    name = name.lower()
    return "python" if name.startswith(("python", "ipython")) else _NAMES.get(name, "")


def read_script(text: str, language: str) -> Script | None:
    """None for another language, and for a block that is too long."""
    if not language or len(text) > _LONGEST_BLOCK:
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return read_r(text) if language == "r" else read_python(text)


def without_prompts(text: str) -> tuple[str, str | None]:
    """The code in a pasted console, line for line, and its output. Other code has no output."""
    lines = text.split("\n")
    is_console = bool(_PROMPT.match(text.lstrip("\n")))
    code, output = [], []
    for line in lines:
        prompt = (_PROMPT.match(line) or _GOES_ON.match(line)) if is_console else None
        is_output = not prompt if is_console else bool(_R_OUTPUT.match(line))
        code.append("" if is_output else line[prompt.end() :] if prompt else line)
        output += [line] * is_output
    printed = "\n".join(output)
    return "\n".join(code), printed if printed.strip() else None


def is_code(text: str) -> str:
    """`r` or `python` for a block that names no language, or an empty string if it is working, prose or output."""
    code, _ = without_prompts(text)
    signs = {language: len(pattern.findall(text[:_LONGEST_BLOCK])) for language, pattern in _SIGNS.items()}
    is_marked = any(signs.values())
    # R's signs are the surer, since both have `print`.
    for language in ("r", "python") if signs["r"] or (_PROMPT.match(text) and not signs["python"]) else ("python", "r"):
        script = read_script(code, language)
        if script is None or not script.statements:
            continue
        parsed = [statement.node for statement in script.statements if statement.is_parsed]
        nodes = [node for statement in parsed for node in statement.walk()]
        if any(
            node.kind == "assign" and node.parts[0].kind == "call" and node.parts[0].parts[0].text in _CHANCES
            for node in nodes
        ):
            return ""
        if is_marked and (signs[language] or language == "r") and 2 * len(parsed) > len(script.statements):
            return language
        if (
            len(parsed) == len(script.statements)
            and _uses_its_variables(script)
            and (language == "r" or "^" not in code)
        ):
            return language
    return ""


def _uses_its_variables(script: Script) -> bool:
    """Whether it only assigns to names and shows values, reads names that it assigned, and reads no others."""
    known: set[str] = set()
    does_read = False
    for statement in script.statements:
        node = statement.node
        is_assignment = node.kind == "assign" and node.parts[0].kind == "name" and len(node.parts) == 2
        inside = list((node.parts[1] if is_assignment else node).walk())
        called = {each.parts[0].text for each in inside if each.kind == "call"}
        read = {each.text for each in inside if each.kind == "name"} - called
        if read - known or called & _CHANCES or any(each.kind == "assign" for each in inside):
            return False
        does_read |= bool(read)
        known |= {node.parts[0].text} if is_assignment else set()
    return does_read
