"""The one Lark parser."""

import re
import sys
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark
from platformdirs import user_cache_path


@cache
def lark() -> Lark:
    from symprob.syntax.builder import Builder

    grammar = files("symprob.grammar").joinpath("symprob.lark").read_text(encoding="utf-8")
    # Lark's default cache is a pickle in the shared temp folder, which anyone could replace.
    folder = user_cache_path("symprob")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tables = folder / f"parser-{sys.implementation.cache_tag}.pickle"
    return Lark(
        grammar, parser="lalr", lexer="basic", start=["start", "lexeme"], transformer=Builder(), cache=str(tables)
    )


@cache
def terminals() -> re.Pattern[str]:
    """The grammar's terminals as one pattern, in Lark's order. Lark's own loop also counts lines, at twice the cost."""
    lexer: Any = lark().parser.lexer
    return re.compile("|".join(f"(?P<{each.name}>{each.pattern.to_regexp()})" for each in lexer.terminals))
