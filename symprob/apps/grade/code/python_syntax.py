"""Reads Python into the tree, with IPython's magic lines and Python 2's `print`."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from symprob.apps.grade.code.code_tree import GAP, NOTHING, CodeNode, CodeStatement, Script, unparsed

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
}
_MAGIC = re.compile(r"(\s*)(?:%%?[A-Za-z]|![^=]|\?|[\w.]+\?+$)")
_TIMED = re.compile(r"^%time +")
_LOADING = re.compile(r"\s*%(?:run|store|reset)\b")
_OLD_PRINT = re.compile(r"""(\s*)print +(?![=(])((?>[^#"']+|"[^"]*"|'[^']*')+)(#.*)?""")
_CONTINUES = re.compile(r"[\s)\]}#]|$|(?:else|elif|except|finally)\b")
_MOST_STRETCHES = 500
_MOST_JOINED = 20  # stretches that are tried as one statement, in a block that does not parse whole


def read_python(text: str) -> Script:
    typed = text.split("\n")
    lines = typed
    if (body := _parsed(lines)) is None:
        lines = list(map(_modern, typed))
        body = _parsed(lines)
    statements: list[CodeStatement] = []
    comments: dict[int, str] = {}
    for start, end, found in _stretches(lines) if body is None else [(0, len(lines), body)]:
        # The tokenizer is slow on text that does not parse, so there only whole lines are comments.
        readable = [line if found is not None or line.startswith("#") else "" for line in lines[start:end]]
        comments |= {start + line: words for line, words in _comments(readable)}
        if found is None:
            source = "\n".join(typed[start:end]).strip()
            statements.append(CodeStatement(unparsed(source), start, end - 1, source, is_parsed=False))
        else:
            reader = _Reader(lines[start:end])
            statements += [reader.statement(statement, start, typed) for statement in found]
    return Script(statements, comments)


def _modern(line: str) -> str:
    """The line as Python 3 has it. A magic line does nothing, unless it may set variables."""
    line = _TIMED.sub("", line)
    if magic := _MAGIC.match(line):
        return magic[1] + ("_ = exec()" if _LOADING.match(line) else "pass")
    old = _OLD_PRINT.fullmatch(line)
    return f"{old[1]}print({old[2]}){old[3] or ''}" if old else line


def _parsed(lines: list[str]) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes such as `\c`
            return ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _stretches(lines: list[str]) -> Iterator[tuple[int, int, list[ast.stmt] | None]]:
    """The shortest runs of lines that parse, and those between them that do not."""
    starts = [0, *(at for at, line in enumerate(lines) if at and not _CONTINUES.match(line)), len(lines)]
    if len(starts) > _MOST_STRETCHES:
        yield 0, len(lines), None
        return
    at = 0
    while at < len(starts) - 1:
        ends = range(at + 1, min(at + _MOST_JOINED, len(starts)))
        tries = ((end, _parsed(lines[starts[at] : starts[end]])) for end in ends)
        end, body = next(((end, body) for end, body in tries if body is not None), (at + 1, None))
        yield starts[at], starts[end], body
        at = end


def _comments(lines: list[str]) -> Iterator[tuple[int, str]]:
    with suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
            if token.type == tokenize.COMMENT:
                yield token.start[0] - 1, token.string.lstrip("#").strip()


def _name(text: str) -> CodeNode:
    return CodeNode("name", text)


def _bound(name: str, *parts: CodeNode) -> CodeNode:
    """An assignment of something unknown."""
    return CodeNode("assign", parts=(_name(name), CodeNode("opaque", parts=parts)))


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = [line.encode(errors="replace") for line in lines]  # `ast` counts columns in bytes

    def statement(self, statement: ast.stmt, start: int, typed: list[str]) -> CodeStatement:
        first, last = statement.lineno - 1, (statement.end_lineno or statement.lineno) - 1
        lines = self._lines[first : last + 1]
        rest = lines[-1][statement.end_col_offset :].lstrip()
        source = "\n".join(typed[start + first : start + last + 1])
        if source.encode(errors="replace") == b"\n".join(lines):
            lines[-1] = lines[-1][: statement.end_col_offset]
            source = b"\n".join(lines)[statement.col_offset :].decode(errors="replace")
        is_quiet = not isinstance(statement, ast.Expr) or rest.partition(b"#")[0].strip() == b";"
        try:
            return CodeStatement(self.node(statement), start + first, start + last, source, is_quiet)
        except RecursionError:
            return CodeStatement(unparsed(source), start + first, start + last, source, is_parsed=False)

    def nodes(self, trees: Iterable[ast.AST | None]) -> tuple[CodeNode, ...]:
        return tuple(GAP if tree is None else self.node(tree) for tree in trees)

    def block(self, body: list[ast.stmt]) -> CodeNode:
        return CodeNode("block", parts=self.nodes(body))

    def node(self, tree: ast.AST) -> CodeNode:
        found = self._expression(tree) if isinstance(tree, ast.expr) else self._other(tree)
        if found is not None:
            return found
        inside = self.nodes(ast.iter_child_nodes(tree))
        stored = [
            _bound(name)
            for name in (getattr(tree, field, None) for field in ("name", "rest"))  # of a class, a handler or a pattern
            if isinstance(name, str)
        ]
        return CodeNode("opaque", parts=(*inside, *stored))

    def _number(self, tree: ast.Constant) -> CodeNode:
        # Inside an f-string, places are not reliable before Python 3.12.
        line = self._lines[min(tree.lineno, len(self._lines)) - 1]
        text = line[tree.col_offset : tree.end_col_offset].decode(errors="replace").replace("_", "")
        with suppress(ValueError):
            if text[:1] in ".0123456789" and (int(text) if text.isdigit() else float(text)) == tree.value:
                return CodeNode("number", text)
        with suppress(ValueError):
            return CodeNode("number", repr(tree.value))
        return CodeNode("opaque")

    def _expression(self, tree: ast.expr) -> CodeNode | None:
        match tree:
            case ast.Constant(bool(truth)):
                return CodeNode("truth", str(truth))
            case ast.Constant(int() | float()):
                return self._number(tree)
            case ast.Constant(str(text)):
                return CodeNode("string", text)
            case ast.Constant(None):
                return NOTHING
            case ast.Name(name):
                return _name(name)
            case ast.UnaryOp(sign, operand):
                return CodeNode("unary", _OPERATORS.get(type(sign), "?"), self.nodes([operand]))
            case ast.BinOp(left, operator, right):
                return CodeNode("binary", _OPERATORS.get(type(operator), "?"), self.nodes([left, right]))
            case ast.BoolOp(joint, values):
                return CodeNode("logic", _OPERATORS[type(joint)], self.nodes(values))
            case ast.Compare(left, links, rights):
                sides = self.nodes([left, *rights])
                if any(node.kind in ("call", "assign") for side in sides[1:-1] for node in side.walk()):
                    return None
                tests = [
                    CodeNode("binary", _OPERATORS.get(type(link), "?"), sides[at : at + 2])
                    for at, link in enumerate(links)
                ]
                return tests[0] if len(tests) == 1 else CodeNode("logic", "and", tuple(tests))
            case ast.Call(function, arguments, keywords):
                return CodeNode("call", parts=self.nodes([function, *arguments, *keywords]))
            case ast.Attribute(owner, name):
                return CodeNode("member", name, self.nodes([owner]))
            case ast.Subscript(owner, index):
                return CodeNode("index", "[", self.nodes([owner, index]))
            case ast.Slice(lower, upper, step):
                return CodeNode("slice", parts=self.nodes([lower, upper, step]))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return CodeNode("collection", type(tree).__name__.lower(), self.nodes(items))
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return CodeNode("collection", "dict", self.nodes(each for pair in pairs for each in pair))
            case ast.ListComp(item, loops):
                return self._comprehension("list", [item], loops)
            case ast.GeneratorExp(item, loops):
                return self._comprehension("iterator", [item], loops)
            case ast.SetComp(item, loops):
                is_pure = not any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(tree))
                return self._comprehension("set", [item], loops, is_orderless=is_pure)
            case ast.DictComp(key, item, loops):
                return self._comprehension("dict", [key, item], loops)
            case ast.IfExp(test, then, otherwise):
                return CodeNode("if", parts=self.nodes([test, then, otherwise]))
            case ast.JoinedStr(values):
                return CodeNode("template", parts=self.nodes(values))
            case ast.FormattedValue(value, _, None):
                return CodeNode("field", parts=self.nodes([value]))
            case ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant(str(form))])):
                return CodeNode("field", form, self.nodes([value]))
            case ast.Lambda(parameters, body):
                return self._function(parameters, self.node(body))
            case ast.NamedExpr(target, value):
                return CodeNode("opaque", parts=(CodeNode("assign", "outer", self.nodes([target, value])),))
        return None

    def _comprehension(
        self, flavour: str, items: list[ast.expr], loops: list[ast.comprehension], is_orderless: bool = False
    ) -> CodeNode:
        inner = CodeNode("yield", parts=self.nodes(items))
        for loop in reversed(loops):
            for test in reversed(loop.ifs):
                inner = CodeNode("if", parts=(self.node(test), inner))
            target, values = self.nodes([loop.target, loop.iter])
            values = CodeNode("unary", "members", (values,)) if is_orderless else values
            inner = CodeNode("for", parts=(target, values, inner))
        return CodeNode("comprehension", flavour, (inner,))

    def _function(self, listed: ast.arguments, body: CodeNode) -> CodeNode:
        defaults = [()] * (len(listed.args) - len(listed.defaults)) + [(node,) for node in self.nodes(listed.defaults)]
        parameters = [
            CodeNode("keyword", one.arg, default) for one, default in zip(listed.args, defaults, strict=False)
        ]
        if listed.posonlyargs or listed.vararg or listed.kwonlyargs or listed.kwarg:
            parameters.append(CodeNode("keyword", "..."))
        return CodeNode("function", parts=(*parameters, body))

    def _other(self, tree: ast.AST) -> CodeNode | None:
        match tree:
            case ast.keyword(str(name), value):
                return CodeNode("keyword", name, self.nodes([value]))
            case ast.Expr(value):
                return self.node(value)
            case ast.Assign(targets, value):
                return CodeNode("assign", parts=self.nodes([*targets, value]))
            case ast.AnnAssign(target, _, ast.expr() as value):
                return CodeNode("assign", parts=self.nodes([target, value]))
            case ast.AugAssign(target, operator, value):
                return CodeNode("assign", _OPERATORS.get(type(operator), "?"), self.nodes([target, value]))
            case ast.Delete(targets):
                return CodeNode("opaque", parts=(CodeNode("assign", parts=(*self.nodes(targets), NOTHING)),))
            case ast.withitem(value, ast.expr() as target):
                return CodeNode("assign", parts=self.nodes([target, value]))
            case ast.If(test, body, otherwise):
                return CodeNode("if", parts=(self.node(test), self.block(body), self.block(otherwise)))
            case ast.For(target, values, body, otherwise) | ast.AsyncFor(target, values, body, otherwise):
                loop = CodeNode("for", parts=(*self.nodes([target, values]), self.block(body)))
                return CodeNode("opaque", parts=(loop, self.block(otherwise))) if otherwise else loop
            case ast.While(test, body, []):
                return CodeNode("while", parts=(self.node(test), self.block(body)))
            case ast.FunctionDef(name, parameters, body, decorators):
                function = self._function(parameters, CodeNode("block", parts=(*self.nodes(body), NOTHING)))
                if decorators or any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(tree)):
                    return _bound(name, function)
                return CodeNode("assign", parts=(_name(name), function))
            case ast.Return(value):
                return CodeNode("return", parts=(self.node(value) if value else NOTHING,))
            case ast.Break() | ast.Continue():
                return CodeNode("jump", type(tree).__name__.lower())
            case ast.Raise():
                return CodeNode("opaque", parts=(CodeNode("return", parts=(NOTHING,)),))
            case ast.Pass():
                return NOTHING
            case ast.Global(names) | ast.Nonlocal(names):
                return CodeNode("outer", parts=tuple(map(_name, names)))
            case ast.Import(aliases):
                paths = ((each.name if each.asname else each.name.partition(".")[0], each.asname) for each in aliases)
                imports = (CodeNode("import", path, (_name(alias or path),)) for path, alias in paths)
                return CodeNode("block", parts=tuple(imports))
            case ast.ImportFrom(module, [ast.alias("*")]):
                return CodeNode("import", module or "")
            case ast.ImportFrom(module, aliases):
                imports = (CodeNode("import", f"{module}.{x.name}", (_name(x.asname or x.name),)) for x in aliases)
                return CodeNode("block", parts=tuple(imports))
        return None
