"""A tree back to canonical text or LaTeX. Either parses to the same tree."""

import re
from collections.abc import Iterable
from typing import ClassVar, TypeGuard

from symprob.syntax import ast
from symprob.syntax.diagnostics import CLOSERS
from symprob.syntax.latex_text import GREEK, escape

_WHOLE_PARTS = {"floor": "⌊⌋", "ceil": "⌈⌉"}
_SIGNS = {"sqrt": "√", "Phi_inv": "Φ⁻¹"}


def to_text(node: ast.Node) -> str:
    return _Text().show(node)


def to_print(node: ast.Node) -> str:
    """Text with a book's signs: `×`, `∫`, `Σ`, `√`, `∞` and bars. It is only for showing."""
    return _Print().show(node)


def to_latex(node: ast.Node) -> str:
    return _Latex().show(node)


class _Text:
    spellings: ClassVar[dict[str, str]] = {}

    def show(self, node: ast.Node) -> str:
        return self.expression(node) if isinstance(node, ast.Expr) else self.statement(node)

    def word(self, word: str) -> str:
        return self.spellings.get(word, word)

    def listed(self, items: Iterable[ast.Expr], given: ast.Exprs = ()) -> str:
        return ", ".join(map(self.expression, items)) + (f" {self.word('|')} {self.listed(given)}" if given else "")

    def expression(self, expr: ast.Expr) -> str:
        show, word = self.expression, self.word
        match expr:
            case ast.Number(text):
                return self.number(text)
            case ast.Name():
                return self.name(expr)
            case ast.Dots():
                return word("⋯")
            case ast.Group():
                return self.group(expr)
            case ast.Call():
                return self.call(expr)
            case ast.Entry(key, weight):
                return f"{show(key)}: {show(weight)}"
            case ast.Prefix(operator, operand):
                return word(operator) + (" " if operator == "not" else "") + show(operand)
            case ast.Suffix(operator, operand):
                return self.base(operand) + operator
            case ast.Power(base, exponent):
                return f"{self.base(base)}^{self.exponent(exponent)}"
            case ast.Run():
                return self.run(expr)
            case ast.IntegerRange(first, last):
                end = show(last)
                return f"{show(first)}.. {end}" if end.startswith(".") else f"{show(first)}..{end}"
            case ast.Conditional(condition, then, otherwise):
                return f"{word('if')} {show(condition)} {word('then')} {show(then)} {word('else')} {show(otherwise)}"
            case ast.Aggregate(operator, indices, upper, body):
                bound = f"^{{{show(upper)}}}" if upper else ""
                return f"{word(operator)}_{self.indices(indices, upper)}{bound} {show(body)}"
            case ast.Calculus():
                return self.calculus(expr)
            case ast.SetBuilder(operator, indices, conditions):
                inside = self.listed(indices) + (f" : {self.listed(conditions)}" if conditions else "")
                return word(operator) + word("{") + inside + word("}")
            case ast.Approximation(method, body):
                return f"{word('approx')} {show(body)}" + (
                    "" if method == "normal" else f" {word('with')} {word(method)}"
                )
        raise TypeError(expr)

    def calculus(self, expr: ast.Calculus) -> str:
        body, variable = self.expression(expr.body), self.name(expr.variable) if expr.variable else ""
        ends = [self.expression(end) for end in expr.limits]
        if expr.operator == "derivative":
            return f"{self.derivative(variable)} {body}"
        if expr.operator == "limit":
            return f"{self.word('lim')}_{{{variable} {self.word('->')} {ends[0]}}} {body}"
        if expr.operator == "integral":
            return f"{self.word('int')}_{{{ends[0]}}}^{{{ends[1]}}} {body} {self.word('d')}{variable}"
        lower = f"{variable} = {ends[0]}" if variable else ends[0]
        return f"[{body}]_{{{lower}}}" + "".join(f"^{{{end}}}" for end in ends[1:])

    def derivative(self, variable: str) -> str:
        return f"d/d{variable}"

    def case(self, case: ast.Case) -> str:
        formula = self.expression(case.formula)
        return f"{formula} {self.word('otherwise')}" if case.is_the_rest else formula + self.ranged(case.conditions)

    def ranged(self, conditions: ast.Exprs) -> str:
        return f" {self.word('for')} {self.listed(conditions)}" if conditions else ""

    def number(self, text: str) -> str:
        return text

    def name(self, name: ast.Name) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", name.text) + '"' if name.quoted else name.text

    def brackets(self, group: ast.Group) -> str:
        inside = self.listed(group.items, group.given)
        closer = CLOSERS[group.bracket]
        if isinstance(group, ast.HalfOpen):
            closer = "]" if closer == ")" else ")"
        return self.word(group.bracket) + inside + self.word(closer)

    def group(self, group: ast.Group) -> str:
        return self.brackets(group)

    def call(self, call: ast.Call) -> str:
        match call:
            # A name of the model may hide the word but not the sign, so the word stays only where it was typed.
            case ast.Call(ast.Name("floor" | "ceil" as text, False) as name, ast.Group("(", (inner,), ())):
                if name.span.text != text:
                    return self.expression(inner).join(map(self.word, _WHOLE_PARTS[text]))
        return self.name(call.name) + self.brackets(call.group)

    def base(self, base: ast.Expr) -> str:
        """A fraction keeps its brackets under a power or a factorial."""
        return self.brackets(base) if isinstance(base, ast.Group) else self.expression(base)

    def exponent(self, exponent: ast.Expr) -> str:
        return self.expression(exponent)

    def indices(self, indices: ast.Exprs, upper: ast.Expr | None) -> str:
        shown = self.listed(indices)
        return shown if re.fullmatch(r"[^\W\d_]\w*", shown) and not upper else f"{{{shown}}}"

    def run(self, run: ast.Run) -> str:
        parts = [self.expression(run.operands[0])]
        for at, operator in enumerate(run.operators):
            is_tight = operator == "/" and self.may_touch_a_slash(*run.operands[at : at + 2])
            is_tight = is_tight and (at == 0 or run.operators[at - 1] != "/")  # `a / 1/2` has two readings
            parts.append(operator if is_tight or not operator.strip() else f" {self.word(operator)} ")
            parts.append(self.expression(run.operands[at + 1]))
        return "".join(parts)

    def may_touch_a_slash(self, top: ast.Expr, bottom: ast.Expr) -> bool:
        if not (isinstance(top, ast.Number) and isinstance(bottom, ast.Number)):
            return False
        return not (top.text.isdecimal() and bottom.text.endswith("%"))  # `1/2%` has two readings

    def statement(self, statement: ast.Node) -> str:
        show, word, listed = self.show, self.word, self.listed
        match statement:
            case ast.Relation(expression):
                return show(expression)
            case ast.Independence(left, (), given):
                return f"{word('independent')} {listed(left, given)}"
            case ast.Independence(left, right, given):
                return f"{listed(left)} {word('⊥')} {listed(right, given)}"
            case ast.Disjoint(events, exhaustive):
                return f"{word('partition' if exhaustive else 'disjoint')} {listed(events)}"
            case ast.Edges(layers, arrows):
                rest = (f" {word(arrow)} {listed(layer)}" for arrow, layer in zip(arrows, layers[1:], strict=True))
                return listed(layers[0]) + "".join(rest)
            case ast.Draw(targets, given, urn, distribution):
                return f"{listed(targets, given)} {word('~')} {word(urn) + ' ' if urn else ''}{show(distribution)}"
            case ast.Declaration(keyword, names, values):
                return f"{word(keyword)} {listed(names)}" + (f" {word('in')} {show(values)}" if values else "")
            case ast.Let(name, definition):
                return f"{word('let')} {show(name)} = {show(definition)}"
            case ast.Question(claim, suppositions, explain):
                supposed = "".join(f" {word('where')} {show(fact)}" for fact in suppositions)
                return (f"{word('explain')} " if explain else "") + show(claim) + supposed + "?"
            case ast.Check(chain, within):
                return f"{word('check')} {show(chain)}{self.ranged(within)}"
            case ast.Piecewise(head, link, cases):
                return f"{show(head)} {word(link)} {', '.join(map(self.case, cases))}"
            case ast.ForAll(ranges, claim):
                indices = (show(name) + (f" {word('in')} {show(values)}" if values else "") for name, values in ranges)
                return f"{word('∀')} {', '.join(indices)}: {show(claim)}"
            case ast.Loop(index, values, (inner,), True):
                return f"{show(inner)} {word('for')} {show(index)} {word('in')} {show(values)}"
            case ast.Loop(index, values, body):
                return f"{word('for')} {show(index)} {word('in')} {show(values)}: {'; '.join(map(show, body))}"
            case ast.TitleLine(title):
                return f'sheet """{title} """'
            case ast.ProblemLine(label, prose, points) | ast.PartLine(label, prose, points):
                keyword = "problem" if isinstance(statement, ast.ProblemLine) else "part"
                parts = [keyword, show(ast.Name(label, True)), prose and f'"""{prose} """']
                return " ".join(filter(None, [*parts, "points" if points else "", "/".join(map(show, points))]))
            case ast.Vary(name, values):
                return f"vary {show(name)} {word('in')} {show(values)}"
            case ast.Convention(choices):
                return f"{word('convention')} {listed(choices)}"
            case ast.Load(path):
                return f"{word('load')} {show(ast.Name(path, True))}"
            case ast.Data(keyword, target, table, inline, options):
                parts = [word(keyword), show(target) if target else "", "" if keyword == "data" else word("from")]
                parts.append(f'"""{table}"""' if inline else show(ast.Name(table, True)))
                return " ".join(filter(None, [*parts, f"{word('with')} {listed(options)}" if options else ""]))
        raise TypeError(statement)


class _Print(_Text):
    spellings: ClassVar[dict[str, str]] = {"*": "×", "int": "∫", "sum": "Σ", "prod": "∏", "⋯": "…"}

    def name(self, name: ast.Name) -> str:
        return "∞" if name == ast.Name("oo") else super().name(name)

    def call(self, call: ast.Call) -> str:
        match call:
            case ast.Call(ast.Name("sqrt" | "Phi_inv" as name, False), ast.Group("(") as group):
                return f"√{self.listed(group.items)}" if _is_a_surd(call) else _SIGNS[name] + self.brackets(group)
            case ast.Call(ast.Name("abs", False), ast.Group("(", (inner,), ())):
                shown = self.expression(inner)
                return f"|{shown}|" if set(shown).isdisjoint('()|"') else f"abs({shown})"
        return super().call(call)

    def base(self, base: ast.Expr) -> str:
        return f"√{self.brackets(base.group)}" if _is_a_surd(base) else super().base(base)

    def may_touch_a_slash(self, top: ast.Expr, bottom: ast.Expr) -> bool:
        """As in `x/2`, `x^2/2` and `√3/2`."""
        return super().may_touch_a_slash(top, bottom) or (_is_whole(bottom) and _ends_plainly(top))


def _is_whole(expr: ast.Expr) -> bool:
    return isinstance(expr, ast.Number) and expr.text.isdecimal()


def _is_a_surd(expr: ast.Expr) -> TypeGuard[ast.Call]:
    return isinstance(expr, ast.Call) and expr.name == ast.Name("sqrt") and all(map(_is_whole, expr.group.items))


def _ends_plainly(expr: ast.Expr) -> bool:
    match expr:
        case ast.Prefix(_, last) | ast.Product((*_, last), (*_, "" | " " | "*")):
            return _ends_plainly(last)
        case ast.Power(_, exponent):
            return _is_whole(exponent)
    return _is_a_surd(expr) or (isinstance(expr, ast.Name) and not expr.quoted and expr.text[-1].isalpha())


_WORDS = "if then else where from with independent disjoint partition counts draws event var param let explain check"
_FILE_WORDS = "for load data learn naive_bayes convention"
_OTHER_WORDS = "approx continuity poisson otherwise"
_OPERATOR_NAMES = ("log", "min", "max", "sin", "cos", "tan", "arctan", "arcsin")
_COMMANDS = {letter: name for name, letter in GREEK.items()}


class _Latex(_Text):
    spellings: ClassVar[dict[str, str]] = {
        "|": r"\mid", "not": r"\neg", "and": r"\cap", "or": r"\cup", "U": r"\;U\;", "∖": r"\setminus", "*": r"\times",
        "·": r"\cdot", "mod": r"\bmod", "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "≈": r"\approx", "∝": r"\propto",
        "in": r"\in", "not in": r"\notin", "⊥": r"\perp", "->": r"\to", "<-": r"\gets", "~": r"\sim", "{": r"\{",
        "}": r"\}", "sum": r"\sum", "prod": r"\prod", "⋃": r"\bigcup", "⋂": r"\bigcap",
        "argmax": r"\arg\max", "argmin": r"\arg\min",
        "⋯": r"\cdots", "∀": r"\forall", "⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil ", "⌉": r"\rceil ",
        "int": r"\int", "d": r"\, d", "lim": r"\lim", "min": r"\min", "max": r"\max", "count": r"\text{count}",
        **{word: rf"\text{{ {escape(word)} }}" for word in f"{_WORDS} {_FILE_WORDS} {_OTHER_WORDS}".split()},
    }  # fmt: skip

    _depth = 0  # of brackets; outside them, bars do not read back as an absolute value

    def brackets(self, group: ast.Group) -> str:
        self._depth += 1
        shown = super().brackets(group)
        self._depth -= 1
        return shown

    def number(self, text: str) -> str:
        return text.replace("%", r"\%")

    def name(self, name: ast.Name) -> str:
        if name.quoted:
            return rf"\text{{``{escape(name.text)}''}}"
        if name.text == "∞":
            return r"\infty "
        letter, index = name.text[0], name.text[1:]
        if (letter.isascii() or letter in _COMMANDS) and (not index or (index.isdecimal() and index.isascii())):
            return (f"\\{_COMMANDS[letter]} " if letter in _COMMANDS else letter) + (f"_{{{index}}}" if index else "")
        return rf"\text{{{escape(name.text)}}}"

    def group(self, group: ast.Group) -> str:
        match group:
            case ast.Group("(", (ast.Product(parts, ("/",)),), ()):
                top, bottom = (part.items[0] if isinstance(part, ast.Group) else part for part in parts)
                has_an_entry = isinstance(top, ast.Entry) or isinstance(bottom, ast.Entry)
                if ast.fraction(top, bottom) == group and not has_an_entry:
                    return rf"\frac{{{self.expression(top)}}}{{{self.expression(bottom)}}}"
        return self.brackets(group)

    def call(self, call: ast.Call) -> str:
        match call:
            case ast.Call(ast.Name("sqrt", False), ast.Group("(", (inner,), ())) if _is_bare(inner) or (
                not call.span.text and self.expression(inner).startswith(r"\frac")
            ):
                return rf"\sqrt{{{self.expression(inner)}}}"
            case ast.Call(ast.Name("abs", False), ast.Group("(", (inner,), ())) if self._depth and not call.span.text:
                shown = self.expression(inner)
                return rf"\text{{abs}}({shown})" if "|" in shown else f"|{shown}|"
            case ast.Call(ast.Name("C", False), ast.Group("(", (n, k), ())) if _is_bare(n) and _is_bare(k):
                return rf"\binom{{{self.expression(n)}}}{{{self.expression(k)}}}"
            case ast.Call(ast.Name(function, False), group) if function in _OPERATOR_NAMES:
                return f"\\{function}{self.brackets(group)}"
            case ast.Call(ast.Name("Phi_inv", False), ast.Group("(") as group) if not call.span.text:
                return rf"\Phi^{{-1}}{self.brackets(group)}"
            case ast.Call(ast.Name(text, False), ast.Group("(") as group) if re.fullmatch(
                r"f_[^\W\d_a-z][^\W_]*", text
            ):
                return f"f_{{{self.name(ast.Name(text[2:]))}}}{self.brackets(group)}"
        return super().call(call)

    def derivative(self, variable: str) -> str:
        return rf"\frac{{d}}{{d{variable}}}"

    def exponent(self, exponent: ast.Expr) -> str:
        inner = ast.lone(exponent)
        return f"{{{self.brackets(inner) if isinstance(inner, ast.Group) else self.expression(inner)}}}"

    def indices(self, indices: ast.Exprs, upper: ast.Expr | None) -> str:
        return f"{{{self.listed(indices)}}}"

    def run(self, run: ast.Run) -> str:
        parts = [self.expression(run.operands[0])]
        for operator, operand in zip(run.operators, run.operands[1:], strict=True):
            shown = self.expression(operand)
            if isinstance(operand, ast.Group) and operator == " " and parts[-1][-1] in "0123456789%":
                shown = self.brackets(operand)  # `2\frac{1}{2}` would be a mixed number
            parts += [{"": "", " ": r" \, "}.get(operator, f" {self.word(operator)} "), shown]
        return "".join(parts)


def _is_bare(expr: ast.Expr) -> bool:
    return not isinstance(expr, ast.Group | ast.Entry)
