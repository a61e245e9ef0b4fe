"""Finds an R console that was pasted among a document's words, with or without its prompts, and words in a script."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from symprob.apps.grade.code.languages import read_script
from symprob.io.documents.blocks import Block

_OUTPUT = re.compile(r"\s*(?:## +)?(?=\[\d+\] )")
_PROMPT = re.compile(r"\s*>(?: (?![\d.]+\s*$)|$)")
_GOES_ON = re.compile(r"\s*\+ ")
_ASSIGNS = re.compile(r"\s*[^\W\d][\w.]* *<- *\S")
_LAW = re.compile(r"(?<![\w.])[dpq](?:binom|pois|norm|hyper|geom|nbinom|exp|unif)\(")
_CHANGES = re.compile(r"\w *<- |^\s*(?:for|while|if) ?\(.*[{=]")
_SENTENCE = re.compile(r"[^\n\"'#=]{0,40}?(?:[^\W\d]+ ){4}")
_LONGEST_LINE = 1_000
_MOST_LINES = 5_000


def with_consoles_as_code(blocks: Sequence[Block]) -> Iterator[tuple[int, Block]]:
    """Each block after its place. One of text is cut where it has R's commands, which get their output."""
    blocks = list(map(_unless_prose, blocks))
    lines = [(at, *line) for at, block in enumerate(blocks) for line in _lines(block)]
    commands = _commands([text for _, _, text in lines]) if len(lines) <= _MOST_LINES else {}
    for at, group in groupby(enumerate(lines), lambda each: each[1][0]):
        block = blocks[at]
        for command, run in groupby(group, lambda each: commands.get(each[0])):
            places, offsets, texts = zip(*((place, *line[1:]) for place, line in run), strict=True)
            piece = replace(block, line=block.line + offsets[0], label="" if offsets[0] else block.label)
            if command is None:
                yield at, replace(piece, text="\n".join(texts)) if block.kind == "text" else block
            elif command.start in places:
                yield at, _as_code(piece, [lines[each][2] for each in command])
            else:
                yield at, replace(piece, text="")


def _unless_prose(block: Block) -> Block:
    """A script that is mostly sentences, which no parser takes, is text. Its comments are still no answers."""
    script = read_script(block.text, block.language) if block.is_script else None
    prose = (
        (each for each in script.statements if not each.is_parsed and _SENTENCE.match(each.source)) if script else ()
    )
    if 2 * sum(len(each.source) for each in prose) <= len(block.text):
        return block
    return Block("text", re.sub(r"(?m)^[ \t]*#.*", "", block.text), block.line)


def _lines(block: Block) -> list[tuple[int, str]]:
    return list(enumerate(block.text.split("\n"))) if block.kind == "text" else [(0, "")]


def _commands(lines: Sequence[str]) -> dict[int, range]:
    """For each line of R, the lines of its command and that command's output. None, if any R may have been missed."""
    if not any(_OUTPUT.match(line) or _ASSIGNS.match(line) or _LAW.search(line) for line in lines):
        return {}
    starts = [at for at, line in enumerate(lines) if not (_OUTPUT.match(line) or _GOES_ON.match(line))]
    found: dict[int, range] = {}
    known: set[str] = set()
    for start, end in pairwise([*starts, len(lines)]):
        line, source = lines[start], _source(lines[start:end])
        is_marked = _PROMPT.match(line) or _ASSIGNS.match(line) or _OUTPUT.match(lines[end - 1])
        names = set(re.findall(r"(?<![\w.])[^\W\d][\w.]*+(?!\(| *=)", line)) - {"T", "F", "TRUE", "FALSE"}
        sets = re.match(r"\s*([^\W\d][\w.]*) *(?:<-|=(?!.*=))", source)
        if (is_marked or (names <= known and (names or _LAW.search(line) or (sets and sets[1] in known)))) and _is_r(
            source
        ):
            found |= dict.fromkeys(range(start, end), range(start, end))
            known |= {sets[1]} if sets else set()
        elif _CHANGES.search(line) or (sets and sets[1] in known):
            return {}
    return found


def _source(lines: Sequence[str]) -> str:
    first, *more = (line for line in lines if not _OUTPUT.match(line))
    return "\n".join(
        [_PROMPT.sub("", first, 1) if _PROMPT.match(first) else first, *(each.lstrip()[1:] for each in more)]
    )


def _is_r(source: str) -> bool:
    """Whether it parses, and is no chain or probability that was typed."""
    is_typed = re.search(r"(?<![\w.])(?:Pr?|E|Var)[(\[]|[\ue000-\ue00f]|^\W*\w+:", source)
    is_typed = is_typed or re.search(r"\) *=(?!=)|^[^()=]*=[^()=]+=(?!=)", source)
    script = None if is_typed or len(source) > _LONGEST_LINE else read_script(source, "r")
    return (
        script is not None and bool(script.statements or "#" in source) and all(x.is_parsed for x in script.statements)
    )


def _as_code(block: Block, lines: Sequence[str]) -> Block:
    printed = [line[margin.end() :] for line in lines if (margin := _OUTPUT.match(line))]
    return replace(
        block, kind="code", text=_source(lines), language="r", is_run=True, output="\n".join(printed) or None
    )
