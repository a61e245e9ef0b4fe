"""Operators and indices, on single values and on each language's collections."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cmp_to_key

from symprob.apps.grade.code import figures, printing
from symprob.apps.grade.code.code_values import (
    MOST_ITEMS,
    CodeItems,
    CodeTable,
    CodeText,
    CodeValue,
    PrintedValue,
    UnknownValue,
    number_in,
    plain_text,
    r_vector,
    string,
    without_levels,
)
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, exact_integer

_NOT_ARRAYS = ("dict", "iterator", "set")


class OutOfSteps(Exception):
    """The statement has had its share of work."""


def _untibbled(operand: CodeValue) -> CodeValue:
    """An operator treats a tibble as a plain data frame."""
    return replace(operand, kind="frame") if isinstance(operand, CodeTable) and operand.kind == "tibble" else operand


class Dialect:
    """What one language does with values, within a number of `steps`."""

    def __init__(self, is_r: bool) -> None:
        self.is_r, self.steps = is_r, 0

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps

    def items(self, value: CodeValue) -> tuple[CodeValue, ...]:
        """What a loop over the value goes through."""
        if isinstance(value, CodeItems):
            if value.flavour == "set":  # whose order is the computer's own
                raise NotWorkedOut
            self.spend(len(value.items) // 10)
            return value.keys if value.flavour == "dict" else value.items
        if not self.is_r:
            return tuple(map(string, plain_text(value)))
        if isinstance(value, CodeText):
            if any(isinstance(x, PrintedValue) and isinstance(x.value, UnknownValue) for x in value.pieces):
                raise NotWorkedOut  # it may be several strings
            return (value,)
        return () if value is None else (number_in(value),)

    def members(self, value: CodeValue) -> tuple[CodeValue, ...]:
        """The items, also of a set, where their order does not matter."""
        return value.items if isinstance(value, CodeItems) and value.flavour == "set" else self.items(value)

    def distinct(self, items: Sequence[CodeValue]) -> tuple[CodeValue, ...]:
        """The first of each group of equal items."""
        found: list[CodeValue] = []
        for item in items:
            if self.is_same(item, item) and self.place_of(item, found) is None:
                found.append(item)
        return tuple(found)

    def set_operation(self, sign: str, a: Sequence[CodeValue], b: Sequence[CodeValue]) -> tuple[CodeValue, ...]:
        """The union (`|`), intersection (`&`) or difference (`-`)."""
        if sign == "|":
            return self.distinct([*a, *b])
        return self.distinct([item for item in a if (self.place_of(item, b) is not None) == (sign == "&")])

    def flat(self, value: CodeValue) -> CodeValue:
        """A table's cells as one vector. Any other value stays as it is."""
        return self.combined(value.cells) if isinstance(value, CodeTable) else value

    def vector(self, value: CodeValue) -> CodeValue:
        """The value where R wants a vector: a matrix is one, and a list or a data frame is not."""
        if isinstance(value, CodeTable) and value.kind == "matrix":
            return self.flat(value)
        if isinstance(value, CodeTable) or (isinstance(value, CodeItems) and value.flavour != "vector"):
            raise NotWorkedOut
        return value

    def order(self, entries: Sequence[CodeNumber], is_falling: bool) -> list[int]:
        """The places of the entries by size. Equal ones keep their order."""

        def compared(a: int, b: int) -> int:
            self.spend(entries[a].cost)
            return figures.ordered(entries[a], entries[b])

        return sorted(range(len(entries)), key=cmp_to_key(compared), reverse=is_falling)

    def numbers(self, value: CodeValue) -> list[CodeNumber]:
        return [number_in(item) for item in self.items(value)]

    def collected(self, items: Sequence[CodeValue], keys: tuple[CodeValue, ...] = ()) -> CodeValue:
        """A vector of R, or an array of NumPy."""
        self.spend(len(items) // 10)
        if self.is_r:
            return r_vector(items, keys)
        if any(isinstance(item, UnknownValue) and item.ties for item in items):
            return CodeItems("array", tuple(items))
        entries = [number_in(item) for item in items]
        storage = max((entry.storage for entry in entries), default=Storage.FLOAT)
        storage = Storage.FIXED if storage == Storage.INTEGER else storage
        return CodeItems("array", tuple(figures.stored_as(entry, storage) for entry in entries))

    def is_elementwise(self, value: CodeValue) -> bool:
        return isinstance(value, CodeItems) and value.flavour in ("vector", "array")

    def each(self, function: Callable[..., CodeValue], *operands: CodeValue) -> CodeValue:
        """The function of the operands' entries, place by place. R uses a shorter operand over again."""
        if tables := [operand for operand in operands if isinstance(operand, CodeTable)]:
            return self._each_cell(function, operands, tables)
        many = [operand for operand in operands if isinstance(operand, CodeItems)]
        if any((self.is_r and not self.is_elementwise(one)) or one.flavour in _NOT_ARRAYS for one in many):
            raise NotWorkedOut
        columns = [operand.items if isinstance(operand, CodeItems) else (operand,) for operand in operands]
        length = max(map(len, columns))
        if any(not column or (not self.is_r and len(column) not in (1, length)) for column in columns):
            raise NotWorkedOut
        results = []
        for at in range(length):
            row = [column[at % len(column)] for column in columns]
            self.spend(sum(entry.cost if isinstance(entry, CodeNumber) else 1 for entry in row))
            results.append(function(*row))
        keys = next((one.keys for one in many if len(one.keys) == length), ())
        return self.collected(results, keys) if many else results[0]

    def _each_cell(
        self, function: Callable[..., CodeValue], operands: Sequence[CodeValue], tables: list[CodeTable]
    ) -> CodeValue:
        first = tables[0]
        if len({(x.height, len(x.columns), x.kind == "matrix") for x in tables}) > 1:
            raise NotWorkedOut
        found = self.each(
            function, *(CodeItems("vector", x.cells) if isinstance(x, CodeTable) else x for x in operands)
        )
        cells = found.items if isinstance(found, CodeItems) else (found,)
        if len(cells) != len(first.cells) or isinstance(cells[0], CodeText):
            if len(first.cells) > 1 or (first.kind != "matrix" and len(cells) > 1):
                raise NotWorkedOut
            return found
        is_test = isinstance(cells[0], CodeNumber) and cells[0].storage == Storage.TRUTH
        first = next((table for table in tables if table.names or table.row_names), first)
        return replace(first, kind="matrix" if is_test else first.kind).refilled(cells)

    def each_number(self, function: Callable[..., CodeValue], *operands: CodeValue) -> CodeValue:
        return self.each(lambda *row: function(*map(number_in, row)), *operands)

    def total(self, sign: str, entries: Sequence[CodeNumber]) -> CodeNumber:
        return figures.folded(sign, entries, self.spend)

    def holds(self, value: CodeValue) -> bool:
        """Whether `if` takes it for true."""
        return figures.ordered(number_in(value), figures.truth_value(False)) != 0

    def is_same(self, a: CodeValue, b: CodeValue) -> bool:
        self.spend(1)
        if isinstance(a, CodeText) and isinstance(b, CodeText):
            return plain_text(a) == plain_text(b)
        if isinstance(a, CodeItems) and isinstance(b, CodeItems) and a.flavour == b.flavour == "tuple":
            return len(a.items) == len(b.items) and all(map(self.is_same, a.items, b.items))
        return figures.ordered(number_in(a), number_in(b)) == 0

    def place_of(self, key: CodeValue, keys: Sequence[CodeValue]) -> int | None:
        if isinstance(key, UnknownValue):
            raise NotWorkedOut
        return next((at for at, other in enumerate(keys) if self.is_same(key, other)), None)

    def unary(self, sign: str, operand: CodeValue) -> CodeValue:
        if sign == "members":
            is_set = isinstance(operand, CodeItems) and operand.flavour == "set"
            return CodeItems("tuple", self.members(operand)) if is_set else operand
        if sign == "?" or not (self.is_r or isinstance(operand, CodeNumber) or self.is_elementwise(operand)):
            raise NotWorkedOut
        operand = _untibbled(operand)
        if sign == "not":
            operand = operand if self.is_r else number_in(operand)
            return self.each_number(lambda x: figures.truth_value(not self.holds(x), [x]), operand)
        if sign == "+":
            return self.each_number(lambda x: figures.stored_as(x, max(x.storage, Storage.INTEGER)), operand)
        return self.each_number(figures.negated, operand)

    def binary(self, sign: str, a: CodeValue, b: CodeValue) -> CodeValue:
        if sign == ":":
            return self.collected(self.span(number_in(a), number_in(b)))
        if sign == "in" and isinstance(b, CodeItems):
            if isinstance(a, CodeTable) or (not self.is_r and b.flavour == "array" and isinstance(a, CodeItems)):
                raise NotWorkedOut
            pool = self.members(b)

            def is_in(item: CodeValue) -> CodeNumber:
                return figures.truth_value(self.place_of(item, pool) is not None)

            return self.each(is_in, a) if self.is_r else is_in(a)
        if sign == "not in":
            return self.unary("not", self.binary("in", a, b))
        if sign in ("|", "&", "-") and all(isinstance(x, CodeItems) and x.flavour == "set" for x in (a, b)):
            return CodeItems("set", self.set_operation(sign, self.members(a), self.members(b)))
        if self.is_r or self.is_elementwise(a) or self.is_elementwise(b):
            return self.each(lambda x, y: self._single(sign, x, y), _untibbled(a), _untibbled(b))
        if isinstance(a, CodeText) and sign == "%":
            return printing.filled(a, b.items if isinstance(b, CodeItems) and b.flavour == "tuple" else [b])
        if sign == "+" and (isinstance(a, CodeText) or isinstance(b, CodeText)):
            if not (isinstance(a, CodeText | UnknownValue) and isinstance(b, CodeText | UnknownValue)):
                raise NotWorkedOut
            return printing.joined_texts(map(printing.as_text, (a, b)))
        if sign == "+" and isinstance(a, CodeItems) and isinstance(b, CodeItems):
            if a.flavour != b.flavour or a.flavour not in ("list", "tuple"):
                raise NotWorkedOut
            return CodeItems(a.flavour, self.items(a) + self.items(b))
        if sign == "*" and isinstance(a, CodeNumber) != isinstance(b, CodeNumber):
            return self._repeated(*((b, a) if isinstance(a, CodeNumber) else (a, b)))
        self.spend(sum(x.cost for x in (a, b) if isinstance(x, CodeNumber)))
        return self._single(sign, a, b)

    def _single(self, sign: str, a: CodeValue, b: CodeValue) -> CodeValue:
        if sign in ("==", "!=") and not isinstance(a, CodeNumber):
            return figures.truth_value(self.is_same(a, b) == (sign == "=="))
        a, b = number_in(a), number_in(b)
        if not self.is_r and a.storage == b.storage == Storage.TRUTH and sign in ("+", "-"):
            raise NotWorkedOut  # NumPy's truth values do not add as Python's do
        if self.is_r and Storage.FRACTION in (a.storage, b.storage):
            raise NotWorkedOut
        return figures.combined(sign, a, b)

    def _repeated(self, value: CodeValue, times: CodeValue) -> CodeValue:
        count = self.integer(times)
        if count > MOST_ITEMS:
            raise NotWorkedOut
        if isinstance(value, CodeItems) and value.flavour in ("list", "tuple"):
            self.spend(count * len(value.items) // 10)
            return CodeItems(value.flavour, value.items * count)
        self.spend(count * len(plain_text(value)) // 100)
        return string(plain_text(value) * count)

    def integer(self, value: CodeValue) -> int:
        """An index or a count, which Python does not take as a float."""
        if not self.is_r and number_in(value).storage > Storage.FIXED:
            raise NotWorkedOut
        return exact_integer(number_in(value))

    def span(self, first: CodeNumber, last: CodeNumber) -> list[CodeNumber]:
        """R's `first:last`."""
        step = 1 if exact_integer(first) <= exact_integer(last) else -1
        return self.counting(
            range(exact_integer(first), exact_integer(last) + step, step), Storage.FIXED, [first, last]
        )

    def counting(self, values: range, storage: Storage, sources: Sequence[CodeNumber]) -> list[CodeNumber]:
        if values[MOST_ITEMS:]:
            raise NotWorkedOut
        self.spend(len(values))
        return [figures.whole_figure(value, storage, sources) for value in values]

    def member(self, owner: CodeValue, name: str) -> CodeValue:
        """R's `owner$name`, or an attribute of NumPy's array."""
        if not self.is_r:
            if not self.is_elementwise(owner) or name not in ("size", "shape"):
                raise NotWorkedOut
            size = figures.whole_figure(len(self.items(owner)), Storage.INTEGER)
            return size if name == "size" else CodeItems("tuple", (size,))
        if not isinstance(owner, CodeItems) or owner.flavour == "vector":
            raise NotWorkedOut
        return self.indexed(owner, string(name), is_element=True)

    def indexed(self, owner: CodeValue, index: CodeValue, is_element: bool) -> CodeValue:
        """`owner[index]`, or R's `owner[[index]]`."""
        keys = owner.keys if isinstance(owner, CodeItems) else ()
        if isinstance(owner, CodeItems) and owner.flavour == "dict":
            if (place := self.place_of(index, keys)) is None:
                raise NotWorkedOut
            return owner.items[place]
        items = self.items(owner)
        if not self.is_r and self.is_elementwise(owner) and isinstance(index, CodeItems) and index.flavour == "list":
            index = self.collected(index.items)
        if not self.is_r and not (self.is_elementwise(owner) and self.is_elementwise(index)):
            if isinstance(owner, CodeItems) and owner.flavour == "iterator":
                raise NotWorkedOut
            if self.is_elementwise(owner) and number_in(index).storage == Storage.TRUTH:  # which is a mask
                raise NotWorkedOut
            return items[self.integer(index)]
        places = self.places(index, len(items), keys)
        if is_element and len(places) == 1 and not isinstance(index, CodeItems):
            return items[places[0]]
        if is_element or (isinstance(owner, CodeItems) and not self.is_elementwise(owner)):
            raise NotWorkedOut
        return self.collected([items[at] for at in places], tuple(keys[at] for at in places if keys))

    def places(self, index: CodeValue, length: int, keys: Sequence[CodeValue]) -> list[int]:
        """The places, from 0, that a vector of names, truth values or numbers picks."""
        picks = without_levels(self.items(self.vector(index) if self.is_r else index))
        if picks and all(isinstance(pick, CodeText) for pick in picks):
            found = [self.place_of(pick, keys) for pick in picks]
            if None in found:
                raise NotWorkedOut
            return [at for at in found if at is not None]
        counts = [self.integer(pick) for pick in picks]
        if picks and all(number_in(pick).storage == Storage.TRUTH for pick in picks):
            if len(counts) != length:
                raise NotWorkedOut
            return [at for at in range(length) if counts[at]]
        if self.is_r and counts and max(counts) < 0:
            dropped = set(counts)
            return [at for at in range(length) if -1 - at not in dropped]
        if any(not 0 <= count - self.is_r < length for count in counts):
            raise NotWorkedOut
        return [count - self.is_r for count in counts]

    def sliced(self, owner: CodeValue, ends: Sequence[CodeValue]) -> CodeValue:
        if not isinstance(owner, CodeItems) or owner.flavour in ("dict", "iterator"):
            raise NotWorkedOut
        items = self.items(owner)[slice(*(None if end is None else self.integer(end) for end in ends))]
        # A slice of an array is a view of it.
        return replace(owner, items=items) if owner.flavour == "array" else CodeItems(owner.flavour, items)

    def with_entry(self, owner: CodeValue, index: CodeValue, value: CodeValue) -> CodeValue:
        """What `owner` is after `owner[index] = value`."""
        if self.is_r:
            return self._with_entries(owner, index, value)
        if isinstance(owner, CodeItems) and owner.flavour == "array":
            cells, storage = list(self.items(owner)), number_in(owner.items[0]).storage
            if number_in(value).storage > storage or number_in(index).storage == Storage.TRUTH:
                raise NotWorkedOut  # NumPy cuts the value to fit, and takes a truth value for a mask
            cells[self.integer(index)] = figures.stored_as(number_in(value), storage)
            return self.collected(cells)
        if not isinstance(owner, CodeItems) or owner.flavour not in ("list", "dict"):
            raise NotWorkedOut
        entries = list(owner.items)
        self.spend(len(entries) // 10)
        place = self.place_of(index, owner.keys) if owner.flavour == "dict" else self.integer(index)
        if place is None:
            return CodeItems("dict", (*entries, value), (*owner.keys, index))
        entries[place] = value
        return CodeItems(owner.flavour, tuple(entries), owner.keys)

    def _with_entries(self, owner: CodeValue, index: CodeValue, value: CodeValue) -> CodeValue:
        """R's vector with new entries at some places, or with one more at its end."""
        if isinstance(owner, CodeItems) and owner.flavour != "vector":
            raise NotWorkedOut
        items, keys = list(self.items(owner)), owner.keys if isinstance(owner, CodeItems) else ()
        new = self.numbers(self.vector(value))
        if isinstance(index, CodeNumber) and index.storage != Storage.TRUTH and not keys:
            items += [None] * (exact_integer(index) == len(items) + 1)
        places = self.places(index, len(items), keys)
        for at, entry in zip(places, new * len(places) if len(new) == 1 else new, strict=True):
            items[at] = entry
        return self.combined(items, keys)

    def combined(self, items: Sequence[CodeValue], keys: tuple[CodeValue, ...] = ()) -> CodeValue:
        """R's vector of these entries, in which a truth value beside a number is a number."""
        storage = max((item.storage for item in items if isinstance(item, CodeNumber)), default=Storage.TRUTH)
        return self.collected([figures.stored_as(x, storage) if isinstance(x, CodeNumber) else x for x in items], keys)
