"""A call's arguments, and how they are matched to its parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from symprob.apps.grade.code.code_values import CodeValue, OwnFunction
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut
from symprob.apps.grade.code.vectors import Dialect


@dataclass(frozen=True)
class Invocation:
    """A call's arguments, each with its name or an empty one."""

    dialect: Dialect
    arguments: Sequence[tuple[str, CodeValue]]
    call: Callable[[OwnFunction, Sequence[tuple[str, CodeValue]]], CodeValue]

    def bound(self, parameters: str) -> list[CodeValue]:
        """The value of each of these parameters, or None where it is left out."""
        given = matched(parameters.split(), self.arguments, self.dialect.is_r)
        return [given.get(name) for name in parameters.split()]

    def is_set(self, option: CodeValue) -> bool:
        """Whether an option that is false if left out is true."""
        return option is not None and self.dialect.holds(option)

    def split(self, options: str = "") -> tuple[list[CodeValue], dict[str, CodeValue]]:
        """The arguments without a name, and those with one of these names."""
        named = {name: value for name, value in self.arguments if name}
        if not named.keys() <= set(options.split()):
            raise NotWorkedOut
        return [value for name, value in self.arguments if not name], named

    def entries(self) -> list[CodeNumber]:
        """The numbers in all arguments in R, and in the only one in Python."""
        values, _ = self.split("na.rm")
        if len(values) != 1 and not self.dialect.is_r:
            raise NotWorkedOut
        return [entry for value in values for entry in self.dialect.numbers(self.dialect.flat(value))]


Builtin: TypeAlias = Callable[[Invocation], CodeValue]


def matched(parameters: Sequence[str], arguments: Sequence[tuple[str, CodeValue]], is_r: bool) -> dict[str, CodeValue]:
    """Named arguments go to their parameters, and the others to those that are left, in order.

    In R a name may be cut short, if it starts only one of the parameters that are not named in full.
    """
    unnamed = set(parameters) - {name for name, _ in arguments}

    def in_full(name: str) -> str:
        longer = [parameter for parameter in unnamed if parameter.startswith(name)]
        return longer[0] if is_r and name not in parameters and len(longer) == 1 else name

    given = {in_full(name): value for name, value in arguments if name}
    rest = [value for name, value in arguments if not name]
    free = [name for name in parameters if name not in given]
    if len(given) + len(rest) < len(arguments) or len(rest) > len(free) or not given.keys() <= set(parameters):
        raise NotWorkedOut
    return given | dict(zip(free, rest, strict=False))
