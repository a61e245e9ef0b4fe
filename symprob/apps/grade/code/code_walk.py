"""Works out the tree of R or Python, and gathers what it would print. What is not plain arithmetic is unknown."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symprob.apps.grade.code import figures, printing, r_tables
from symprob.apps.grade.code.code_library import PYTHON_FUNCTIONS, PYTHON_METHODS, R_FUNCTIONS
from symprob.apps.grade.code.code_tree import CodeNode, CodeStatement
from symprob.apps.grade.code.code_values import (
    CodeItems,
    CodeTable,
    CodeText,
    CodeValue,
    LibraryName,
    OwnFunction,
    PrintedValue,
    UnknownValue,
    holds_random,
    number_in,
    plain_text,
    string,
)
from symprob.apps.grade.code.effects import PRINTERS, CodeVariables, assigned_names, outer_names
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage
from symprob.apps.grade.code.invocation import Invocation, matched
from symprob.apps.grade.code.r_syntax import read_r
from symprob.apps.grade.code.table_verbs import ROW_COUNT, VERBS, VerbCall
from symprob.apps.grade.code.vectors import Dialect, OutOfSteps
from symprob.budget import Undecided
from symprob.errors import SymprobError
from symprob.maths.numbers import UndefinedValue

# Besides ours, these are what the student's own program would raise: an index out of range, a wrong count of values.
_FAILURES = (NotWorkedOut, UndefinedValue, Undecided, SymprobError, ArithmeticError, LookupError, ValueError)
_R_COMMANDS = frozenset(["print", "cat", "message", "writeLines", "invisible", "options", "glue", "str_glue"])
_PYTHON_COMMANDS = frozenset(["builtins.print", "IPython.display.display"])
_STAR_MODULES = frozenset(["math", "fractions", "itertools", "statistics", "numpy", "scipy.stats", "scipy.special"])
_STAR_CONSTANTS = ("e", "pi", "tau", "inf", "nan", "t", "f", "gamma", "beta", "alpha", "size", "log", "exp", "pow")
_GLUED = re.compile(r"\{([^{}]*)\}")
_DEEPEST_CALL = 40
_STEPS_TO_GIVE_UP = 10


class _Return(Exception):
    def __init__(self, value: CodeValue) -> None:
        self.value = value


class _Jump(Exception):
    def __init__(self, is_break: bool) -> None:
        self.is_break = is_break


def _may_leave(node: CodeNode, in_loop: bool = False) -> bool:
    """Whether it may return, yield, fail on purpose, or jump in a loop around it."""
    if node.kind in ("return", "yield") or (node.kind == "jump" and not in_loop):
        return True
    if node.kind == "call" and node.parts[0].kind == "name" and node.parts[0].text == "stop":
        return True
    in_loop = in_loop or node.kind in ("for", "while")
    return node.kind not in ("function", "comprehension") and any(_may_leave(part, in_loop) for part in node.parts)


def _constant(value: CodeValue) -> CodeValue:
    """Euler's number for a library's name of it. Any other value stays as it is."""
    if isinstance(value, LibraryName) and value.path in ("math.e", "numpy.e"):
        return figures.function_at("exp", figures.whole_figure(1, Storage.FLOAT))
    return value


def _is_injected(node: CodeNode) -> bool:
    """Whether it is `!!x` or `{{ x }}`, which dplyr reads in its own way."""
    is_wrapper = node.kind == "block" or (node.kind, node.text) == ("unary", "not")
    return is_wrapper and [(part.kind, part.text) for part in node.parts] == [(node.kind, node.text)]


class CodeWalk:
    """One language's state, from statement to statement."""

    def __init__(self, variables: CodeVariables, digits: int = printing.R_DIGITS) -> None:
        self.variables, self.is_r = variables, variables.is_r
        self.dialect = Dialect(self.is_r)
        self.digits = digits if self.is_r else printing.FULL_DIGITS
        self._printed: list[str | PrintedValue] = []
        self._yielded: list[list[CodeValue]] = []
        self._is_visible = True  # as R keeps it, for the last value
        self._depth = 0
        self.is_random = False  # the last statement names something random

    def copy(self) -> "CodeWalk":
        return CodeWalk(self.variables.copy(), self.digits)

    def run(self, statement: CodeStatement, steps: int, shows_value: bool) -> list[str | PrintedValue]:
        """What the statement prints. The names that it assigns are then in `variables.written`."""
        node, variables = statement.node, self.variables
        self.dialect.steps, self._printed, variables.written = steps, [], {}
        try:
            variables.note_functions(node)
            self.is_random = variables.is_random(variables.reach(node))
            try:
                value = self._value(node)
            except (*_FAILURES, OutOfSteps, RecursionError, _Return, _Jump):
                self._printed = []
                value = self._given_up(node)
            if shows_value and not statement.is_quiet and (self._is_visible or not self.is_r):
                self._print(value, node, self.digits)
        except (*_FAILURES, RecursionError):
            variables.forget_all()
            self._printed = [PrintedValue(UnknownValue()), "\n"]
        return self._printed

    def _print(self, value: CodeValue, node: CodeNode, digits: int) -> None:
        """Print a value on a line of its own, or each string of a vector on its own."""
        while node.kind in ("brackets", "assign"):
            node = node.parts[0]
        is_text = isinstance(value, CodeItems) and self.is_r and all(isinstance(x, CodeText) for x in value.items)
        for each in value.items if isinstance(value, CodeItems) and is_text else [value]:
            try:
                text = _named(each, node, digits)
            except _FAILURES:
                text = printing.as_text(UnknownValue(holds_random(each)))
            self._printed += [*text.pieces, "\n"]

    def _given_up(self, node: CodeNode) -> UnknownValue:
        does_print = not PRINTERS.isdisjoint(self.variables.reach(node))
        unknown = self.variables.give_up(node)
        if does_print:
            self._printed += [PrintedValue(UnknownValue(unknown.is_random)), "\n"]
        self._is_visible = not does_print and node.kind not in ("assign", "for", "while")
        return replace(unknown, is_numberless=True) if does_print and len(self.variables.scopes) == 1 else unknown

    def _value(self, node: CodeNode) -> CodeValue:
        self.dialect.spend(1)
        mark = len(self._printed)
        try:
            value = self._worked_out(node)
        except _FAILURES:
            self.dialect.spend(_STEPS_TO_GIVE_UP + 2 * sum(1 for _ in node.walk()))
            if _may_leave(node):
                raise
            del self._printed[mark:]
            return self._given_up(node)
        if node.kind not in ("call", "block", "if", "assign", "for", "while"):
            self._is_visible = True
        return value

    def _values(self, nodes: Sequence[CodeNode]) -> list[CodeValue]:
        values = [self._value(node) for node in nodes]
        return [self.variables.current(value) for value in values]  # a later one may have changed an earlier

    def _worked_out(self, node: CodeNode) -> CodeValue:
        parts, dialect = node.parts, self.dialect
        match node.kind:
            case "number":
                return self._number(node.text)
            case "string":
                return string(node.text)
            case "truth":
                return figures.truth_value(node.text == "True")
            case "nothing" | "gap":
                return None
            case "name":
                return _constant(self.variables.get(node.text))
            case "brackets":
                return self._value(parts[0])
            case "unary":
                return dialect.unary(node.text, self._value(parts[0]))
            case "binary" if not self.variables.scope_of(node.text.replace("**", "^")):
                return dialect.binary(node.text, *self._values(parts))
            case "logic":
                return self._logic(node)
            case "call":
                return self._call(node)
            case "member":
                owner = self._value(parts[0])
                if isinstance(owner, LibraryName):
                    return _constant(replace(owner, path=f"{owner.path}.{node.text}"))
                if isinstance(owner, CodeTable):
                    return r_tables.column_of(dialect, owner, node.text)
                return dialect.member(owner, node.text)
            case "index" if self.is_r:
                return self._r_index(node)
            case "index" if len(parts) == 2 and parts[1].kind == "slice":
                owner, *ends = self._values([parts[0], *parts[1].parts])
                return dialect.sliced(owner, ends)
            case "index" if len(parts) == 2 and parts[1].kind != "gap":
                owner, index = self._values(parts)
                return dialect.indexed(owner, index, is_element=False)
            case "collection" if not any(part.kind in ("opaque", "gap") for part in parts):  # such as `*more`
                return self._collection(node.text, self._values(parts))
            case "comprehension":
                return self._comprehension(node)
            case "yield":
                self._yielded[-1] += self._values(parts)
                return None
            case "template":
                return printing.joined_texts(map(printing.as_text, self._values(parts)))
            case "field":
                value = self._value(parts[0])
                return _with_name(printing.formatted(value, node.text), value, parts[0])
            case "assign":
                return self._assignment(node)
            case "import":
                self._import(node)
                return None
            case "block":
                value = None
                for part in parts:
                    value = self._value(part)
                return value
            case "if":
                branch = parts[1:2] if dialect.holds(self._value(parts[0])) else parts[2:]
                return self._value(branch[0]) if branch else None
            case "for" | "while":
                self._loop(node)
                return None
            case "function":
                given = [] if self.is_r else [part for part in parts[:-1] if part.parts]
                defaults = {part.text: self._value(part.parts[0]) for part in given}
                return OwnFunction(node, tuple(self.variables.scopes[1:]), defaults)
            case "return":
                raise _Return(self._value(parts[0]))
            case "jump":
                raise _Jump(node.text == "break")
        raise NotWorkedOut

    def _number(self, text: str) -> CodeNumber:
        if self.is_r:
            return figures.typed_number(text.removesuffix("L"), Storage.FIXED if text[-1] == "L" else Storage.FLOAT)
        return figures.typed_number(text, Storage.INTEGER if text.isdigit() else Storage.FLOAT)

    def _logic(self, node: CodeNode) -> CodeValue:
        for part in node.parts:
            value = number_in(self._value(part))
            holds = self.dialect.holds(value)
            if holds == (node.text == "or"):
                break
        return figures.truth_value(holds, [value]) if self.is_r else value

    def _collection(self, flavour: str, values: list[CodeValue]) -> CodeValue:
        if flavour == "set":
            return CodeItems("set", self.dialect.distinct(values))
        if flavour != "dict":
            if any(isinstance(value, CodeItems) and value.flavour == "iterator" for value in values):
                raise NotWorkedOut
            return CodeItems("list" if flavour == "list" else "tuple" if flavour == "tuple" else "iterator", (*values,))
        table: CodeValue = CodeItems("dict", ())
        for key, value in zip(values[::2], values[1::2], strict=True):
            table = self.dialect.with_entry(table, key, value)
        return table

    def _comprehension(self, node: CodeNode) -> CodeValue:
        self.variables.scopes.append({})
        self._yielded.append([])
        try:
            self._worked_out(node.parts[0])
            return self._collection(node.text, [self.variables.current(value) for value in self._yielded[-1]])
        finally:
            self._yielded.pop()
            self.variables.scopes.pop()

    def _loop(self, node: CodeNode) -> None:
        if self.variables.is_random(self.variables.reach(node)):
            raise NotWorkedOut
        source = self._value(node.parts[1]) if node.kind == "for" else None
        items = iter(self.dialect.items(source)) if node.kind == "for" else None
        if isinstance(source, CodeItems) and source.flavour == "iterator":  # it reads its sources as the loop goes
            source = self.variables.unknown(node.parts[1])
            if not self.variables.reach(node.parts[1]).isdisjoint(assigned_names(node.parts[2], self.is_r)):
                raise NotWorkedOut
        while True:
            if items is None:
                if not self.dialect.holds(self._value(node.parts[0])):
                    break
            elif not self.is_r and self.variables.current(source) is not source:
                raise NotWorkedOut
            else:
                try:
                    self._bind(node.parts[0], next(items), is_counter=True)
                except StopIteration:
                    break
            try:
                self._value(node.parts[-1])
            except _Jump as jump:
                if jump.is_break:
                    break
        self._is_visible = False

    def _assignment(self, node: CodeNode) -> CodeValue:
        *targets, source = node.parts
        if node.text == "outer" and len(self.variables.scopes) > 1:
            raise NotWorkedOut
        if node.text in ("", "outer"):
            value = self._value(source)
        else:
            old, change = self._values(node.parts)
            if isinstance(old, CodeItems | UnknownValue) and old.identities:  # which changes in place
                raise NotWorkedOut
            value = self.dialect.binary(node.text, old, change)
        for target in targets:
            self._bind(target, value)
        self._is_visible = False
        return value

    def _bind(self, target: CodeNode, value: CodeValue, is_counter: bool = False) -> None:
        if target.kind == "name":
            self.variables.bind(target.text, value)
            if is_counter:
                self.variables.written.pop(target.text, None)
        elif target.kind == "collection":
            items = [value] * len(target.parts) if isinstance(value, UnknownValue) else self.dialect.items(value)
            for part, item in zip(target.parts, items, strict=True):
                self._bind(part, item, is_counter)
        elif self.is_r and target.kind in ("index", "member", "call"):
            self._bind_part(target, value)
        elif target.kind == "index" and target.parts[0].kind == "name" and len(target.parts) == 2:
            name = target.parts[0].text
            owner = self.variables.get(name)
            self._replace(name, owner, self.dialect.with_entry(owner, self._value(target.parts[1]), value))
        else:
            raise NotWorkedOut

    def _bind_part(self, target: CodeNode, value: CodeValue) -> None:
        """R's `x[i] <- value`, `x$a <- value` or `names(x) <- value`, which give `x` a changed copy."""
        whole, *rest = target.parts[target.kind == "call" :]
        if whole.kind not in ("name", "member") or not all(x.kind in ("name", "member") for x in whole.walk()):
            raise NotWorkedOut
        owner = self._value(whole)
        if target.kind == "call":
            if rest or self.variables.scope_of(target.parts[0].text + "<-"):
                raise NotWorkedOut
            changed = r_tables.renamed(self.dialect, owner, target.parts[0].text, value)
        elif isinstance(owner, CodeTable):
            indices = [string(target.text)] if target.kind == "member" else self._indices(rest)
            changed = r_tables.with_cells(self.dialect, owner, indices, value)
        elif target.kind == "index" and rest and rest[0].kind != "gap":
            (index,) = self._indices(rest)
            changed = self.dialect.with_entry(owner, index, value)
        else:
            raise NotWorkedOut
        self._bind(whole, changed)

    def _indices(self, nodes: Sequence[CodeNode]) -> list[CodeValue]:
        """R's indices, with None for one that is left empty."""
        values = self._values(nodes)
        if any(value is None and node.kind != "gap" for node, value in zip(nodes, values, strict=True)):
            raise NotWorkedOut
        return values

    def _r_index(self, node: CodeNode) -> CodeValue:
        owner, indices = self._value(node.parts[0]), self._indices(node.parts[1:])
        if isinstance(owner, CodeTable):
            return r_tables.table_subset(self.dialect, owner, indices, node.text == "[[")
        (index,) = indices
        if index is None:
            raise NotWorkedOut
        return self.dialect.indexed(owner, index, node.text == "[[")

    def _among(self, node: CodeNode, columns: dict[str, CodeValue]) -> CodeValue:
        """The value of an argument in which a table's columns hide the variables."""
        if node.kind == "gap" or any(x.kind in ("assign", "for") or _is_injected(x) for x in node.walk()):
            raise NotWorkedOut
        self.variables.scopes.append(dict(columns))
        try:
            return self._value(node)
        finally:
            self.variables.scopes.pop()

    def _replace(self, name: str, old: CodeValue, new: CodeValue) -> None:
        """Change a Python variable's collection, which its other names share."""
        if isinstance(old, CodeItems):
            self.variables.retire(old.identity, holds_random(new))
        self.variables.bind(name, new, self.variables.scope_of(name))

    def _import(self, node: CodeNode) -> None:
        if node.parts:
            self.variables.bind(node.parts[0].text, LibraryName(node.text))
        elif node.text == "random":
            for name in ("random", "randint", "choice", "choices", "uniform", "sample", "shuffle", "randrange"):
                self.variables.bind(name, LibraryName(f"random.{name}"))
        elif node.text in _STAR_MODULES:
            for name in _STAR_CONSTANTS:
                if self.variables.scope_of(name):
                    self.variables.bind(name, UnknownValue())
            for module, _, name in (path.rpartition(".") for path in PYTHON_FUNCTIONS):
                if module == node.text and name not in ("min", "max", "round", "abs"):
                    self.variables.bind(name, LibraryName(f"{module}.{name}"))
        else:
            raise NotWorkedOut

    def _invocation(self, arguments: Sequence[tuple[str, CodeValue]]) -> Invocation:
        return Invocation(self.dialect, arguments, self._own_call)

    def _arguments(self, nodes: Sequence[CodeNode]) -> list[tuple[str, CodeValue]]:
        if any(node.kind in ("gap", "opaque") for node in nodes):
            raise NotWorkedOut
        values = self._values([node.parts[0] if node.kind == "keyword" else node for node in nodes])
        return [(node.text * (node.kind == "keyword"), value) for node, value in zip(nodes, values, strict=True)]

    def _function(self, node: CodeNode) -> CodeValue:
        """What is called. R passes over a variable of that name that holds no function."""
        if not (self.is_r and node.kind == "name"):
            return self._value(node)
        held = (scope[node.text] for scope in reversed(self.variables.scopes) if node.text in scope)
        return next((x for x in held if isinstance(x, OwnFunction | UnknownValue)), LibraryName(node.text))

    def _call(self, node: CodeNode) -> CodeValue:
        head, *nodes = node.parts
        if head.kind == "member" and not self.is_r:
            owner = self._value(head.parts[0])
            if not isinstance(owner, LibraryName):
                return self._method(head, owner, nodes)
            function: CodeValue = replace(owner, path=f"{owner.path}.{head.text}")
        else:
            function = self._function(head)
        if isinstance(function, OwnFunction):
            if self.is_r and any(x.kind == "assign" or x.text in PRINTERS for each in nodes for x in each.walk(False)):
                raise NotWorkedOut  # R works out an argument only once it is used
            return self._own_call(function, self._arguments(nodes))
        if not isinstance(function, LibraryName):
            raise NotWorkedOut
        if function.path in (_R_COMMANDS if self.is_r else _PYTHON_COMMANDS):
            return self._command(function.path.rpartition(".")[2], nodes)
        if self.is_r and function.path in VERBS:
            value = VERBS[function.path](VerbCall(self.dialect, nodes, self._among))
            self._is_visible |= function.path != "with"
            return value
        if self.is_r and function.path == "n" and not nodes:
            return self.variables.get(ROW_COUNT)
        if self.is_r and function.path in r_tables.NAMING:  # a variable gives its name to its column
            nodes = [CodeNode("keyword", r_tables.BARE + x.text, (x,)) if x.kind == "name" else x for x in nodes]
        builtin = (R_FUNCTIONS if self.is_r else PYTHON_FUNCTIONS)[function.path]
        value = builtin(self._invocation([*self._arguments(nodes), *(("", part) for part in function.frozen)]))
        self._is_visible = True
        return value

    def _method(self, head: CodeNode, owner: CodeValue, nodes: Sequence[CodeNode]) -> CodeValue:
        if head.text == "append" and head.parts[0].kind == "name":
            (item,) = self._invocation(self._arguments(nodes)).bound("item")
            owner = self.variables.get(head.parts[0].text)
            if not isinstance(owner, CodeItems) or owner.flavour != "list":
                raise NotWorkedOut
            self._replace(head.parts[0].text, owner, self._collection("list", [*self.dialect.items(owner), item]))
            return None
        return PYTHON_METHODS[head.text](self._invocation([("", owner), *self._arguments(nodes)]))

    def _own_call(self, function: OwnFunction, arguments: Sequence[tuple[str, CodeValue]]) -> CodeValue:
        *parameters, body = function.node.parts
        names = [parameter.text for parameter in parameters]
        self.dialect.spend(sum(1 for _ in body.walk()) // 4)
        if self._depth >= _DEEPEST_CALL:
            raise OutOfSteps
        if "..." in names or outer_names(function.node):
            raise NotWorkedOut
        given, local = function.defaults | matched(names, arguments, self.is_r), set(assigned_names(body, self.is_r))
        outside = self.variables.scopes
        self.variables.scopes = [outside[0], *function.scopes, {}]
        self._depth += 1
        try:
            for name in names if self.is_r else [*names, *local]:
                self.variables.bind(name, given.get(name, UnknownValue()))
            for parameter in (parameter for parameter in parameters if parameter.text not in given):
                if not parameter.parts or parameter.parts[0].names & local:
                    raise NotWorkedOut
                self.variables.bind(parameter.text, self._value(parameter.parts[0]))
            return self._value(body)
        except _Return as returned:
            return returned.value
        finally:
            self._depth -= 1
            self.variables.scopes = outside

    def _command(self, name: str, nodes: Sequence[CodeNode]) -> CodeValue:
        """A call that prints, or that needs more than its arguments."""
        call = self._invocation(self._arguments(nodes))
        if name == "options":
            with suppress(KeyError):
                self.digits = min(self.dialect.integer(dict(call.arguments)["digits"]), printing.FULL_DIGITS)
            self._is_visible = False
            return UnknownValue(is_numberless=True)
        values, options = call.split("sep end flush digits quote fill")
        if name in ("glue", "str_glue"):
            return self._glued("".join(map(plain_text, values)))
        sources = [node for node in nodes if node.kind != "keyword"]
        result: CodeValue = None
        if self.is_r and name in ("print", "invisible"):
            (result,) = values
            if name == "print":
                digits = self.dialect.integer(options["digits"]) if "digits" in options else self.digits
                self._print(result, sources[0], min(digits, printing.FULL_DIGITS))
        elif name in ("display", "writeLines"):
            for value, source in zip(values, sources, strict=True):
                self._print(value, source, self.digits)
        else:
            digits = printing.FULL_DIGITS if name == "message" else self.digits
            texts = [_named(*pair, digits, with_names=not self.is_r) for pair in zip(values, sources, strict=True)]
            between = plain_text(options.get("sep", string(" " * (name != "message"))))
            end = plain_text(options.get("end", string("\n" * (name != "cat"))))
            self._printed += [*printing.joined_texts(texts, between).pieces, end]
        self._is_visible = False
        return result

    def _glued(self, template: str) -> CodeValue:
        parts = []
        for at, stretch in enumerate(_GLUED.split(template)):
            if at % 2:
                (statement,) = read_r(stretch).statements
                value = self._value(statement.node)
                parts.append(_named(value, statement.node, printing.FULL_DIGITS))
            else:
                parts.append(string(stretch))
        self._is_visible = True
        return printing.joined_texts(parts)


def _named(value: CodeValue, node: CodeNode, digits: int, with_names: bool = True) -> CodeText:
    if isinstance(value, LibraryName) and value.path.startswith(("math.", "numpy.")):  # such as `math.pi`
        value = UnknownValue()
    return _with_name(printing.as_text(value, digits, with_names), value, node)


def _with_name(text: CodeText, value: CodeValue, node: CodeNode) -> CodeText:
    """The text, with the variable that it shows, also where that is rounded."""
    if node.kind == "call" and node.parts[0].text in ("round", "signif", "float") and len(node.parts) > 1:
        node = node.parts[1]
    if node.kind != "name" or isinstance(value, CodeText):
        return text
    return CodeText(tuple(piece if isinstance(piece, str) else replace(piece, name=node.text) for piece in text.pieces))
