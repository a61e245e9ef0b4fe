"""Reads R into the tree, one statement at a time, so that a statement that does not parse spoils no other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedInput

from symprob.apps.grade.code.code_tree import GAP, NOTHING, CodeNode, CodeStatement, Script, unparsed

_HEADS = frozenset(["if", "for", "while", "function", "\\"])
_OPERANDS = frozenset(["NAME", "NUMBER", "STRING", "UNKNOWN"])
_OPERATORS = {"^": "**", "%%": "%", "%/%": "//", "%in%": "in"}
_CONSTANTS = {
    "TRUE": CodeNode("truth", "True"),
    "FALSE": CodeNode("truth", "False"),
    "NULL": NOTHING,
    "break": CodeNode("jump", "break"),
    "next": CodeNode("jump", "continue"),
}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)


@cache
def _lark() -> Lark:
    grammar = files("symprob.grammar").joinpath("r.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["start", "lexeme"])


def read_r(text: str) -> Script:
    tokens = list(_lark().lex(text))
    comments = {(token.line or 1) - 1: token.lstrip("#'").strip() for token in tokens if token.type == "COMMENT"}
    statements = []
    for words in _statements([token for token in tokens if token.type != "COMMENT"]):
        source = text[words[0].start_pos : words[-1].end_pos]
        node = _parsed(words)
        first, last = (words[0].line or 1) - 1, (words[-1].end_line or 1) - 1
        statements.append(CodeStatement(node or unparsed(source), first, last, source, is_parsed=node is not None))
    return Script(statements, comments)


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each statement's tokens. A line's end separates only after a whole expression, and outside round brackets."""
    words: list[Token] = []
    brackets: list[str] = []
    is_whole = False
    for token in tokens:
        if token.type == "_SEPARATOR":
            if token == "\n" and not (is_whole and brackets[-1:] in ([], ["{"])):
                continue
            if not brackets:
                if words:
                    yield words
                words, is_whole = [], False
                continue
        is_whole = token.type in _OPERANDS
        if token == "else" and words and words[-1] == "\n":
            words.pop()
        elif token in ("(", "[", "[[", "{"):
            brackets.extend(["head"] if words and words[-1] in _HEADS else token)
        elif token in (")", "]", "}"):
            is_whole = not brackets or brackets.pop() != "head"
        words.append(token)
    if words:
        yield words


def _parsed(words: list[Token]) -> CodeNode | None:
    parser = _lark().parse_interactive("", "start")
    try:
        for word in words:
            parser.feed_token(word)
        return _node(parser.feed_eof())  # type: ignore[no-untyped-call]
    except (UnexpectedInput, RecursionError):
        return None


def _unquoted(word: str) -> str:
    def meant(escape: re.Match[str]) -> str:
        letters = escape[1]
        return chr(int(letters[1:], 16)) if len(letters) > 1 else {"n": "\n", "t": "\t"}.get(letters, letters)

    return _ESCAPE.sub(meant, word[1:-1]) if word[0] in "\"'`" else word


def _node(tree: Tree[Token]) -> CodeNode:
    words = [str(child) for child in tree.children if isinstance(child, Token)]
    nodes: list[CodeNode] = []
    for child in tree.children:
        if isinstance(child, Tree):
            node = _node(child)
            nodes.extend(node.parts if child.data == "arguments" else [node])
    parts = tuple(nodes)
    match str(tree.data):
        case "packaged" if words == ["stats", "filter"]:  # which is not dplyr's
            return CodeNode("opaque")
        case "name" | "packaged":
            return _CONSTANTS.get(words[-1]) or CodeNode("name", _unquoted(words[-1]))
        case "number":
            return CodeNode("number", words[0])
        case "string":
            return CodeNode("string", _unquoted(words[0]))
        case "keyword":
            return CodeNode("keyword", _unquoted(words[0]), parts)
        case "member":
            return CodeNode("member", _unquoted(words[0]), parts)
        case "gap":
            return GAP
        case "arguments":
            return CodeNode("block", parts=() if parts == (GAP,) else parts)
        case "assign" | "assign_right":
            target, value = parts if tree.data == "assign" else parts[::-1]
            target = CodeNode("name", target.text) if target.kind == "string" else target
            return CodeNode("assign", "outer" if words[0] in ("<<-", "->>") else "", (target, value))
        case "binary":
            return _binary(words[0], *parts)
        case "unary":
            return CodeNode("unary", "not" if words[0] == "!" else words[0], parts)
        case "conditional":
            return CodeNode("if", parts=parts)
        case "loop":
            return CodeNode("for", parts=parts)
        case "repeated":
            return CodeNode("while", parts=parts if len(parts) == 2 else (_CONSTANTS["TRUE"], *parts))
        case "function":
            listed = (CodeNode("keyword", part.text) if part.kind == "name" else part for part in parts[:-1])
            return CodeNode("function", parts=(*listed, parts[-1]))
        case "brackets":
            return CodeNode("brackets", parts=parts)
        case "block":
            return CodeNode("block", parts=parts)
        case "call" if parts[0].kind == "name" and parts[0].text == "return":
            return CodeNode("return", parts=parts[1:] or (NOTHING,))
        case "call":
            return CodeNode("call", parts=parts)
        case "index" | "element":
            return CodeNode("index", "[" if tree.data == "index" else "[[", parts)
    return CodeNode("opaque", parts=parts)


def _binary(operator: str, left: CodeNode, right: CodeNode) -> CodeNode:
    if operator in ("&&", "||"):
        return CodeNode("logic", "and" if operator == "&&" else "or", (left, right))
    if operator == "%<>%":
        return CodeNode("assign", parts=(left, CodeNode("opaque", parts=(left, right))))
    if operator in ("|>", "%>%"):
        return _piped(left, right, has_dot=operator == "%>%")
    if operator[0] == "%" and operator not in _OPERATORS:
        return CodeNode("call", parts=(CodeNode("name", operator), left, right))
    return CodeNode("binary", _OPERATORS.get(operator, operator), (left, right))


def _piped(left: CodeNode, right: CodeNode, has_dot: bool) -> CodeNode:
    """The left side goes where the only `.` is, if that is an argument or is indexed, and else before the arguments."""
    dots = [node for node in right.walk() if node.kind == "name" and node.text == "."]
    if has_dot and len(dots) == 1 and right.kind in ("call", "member", "index"):
        places = right.parts[1:] if right.kind == "call" else right.parts[:1]
        if dots[0] in places:
            return replace(right, parts=tuple(left if part is dots[0] else part for part in right.parts))
    if dots or right.kind not in ("call", "name"):
        return CodeNode("opaque", parts=(left, right))
    function, *arguments = right.parts if right.kind == "call" else [right]
    return CodeNode("call", parts=(function, left, *arguments))
