"""The argument parser and the flags that subcommands share."""

import argparse
import re
import sys
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

from symprob import limits
from symprob.apps.cli.streams import ERROR, Stream
from symprob.render.decimals import DEFAULT_DIGITS

AddArgument = Callable[..., argparse.Action]  # the `add_argument` of a parser or of a group

_NUMBER = re.compile(r"([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_LONGEST_NUMBER = 100
_MOST_DIGITS = 10_000


class Parser(argparse.ArgumentParser):
    """Writes through our streams, so that no argument is echoed raw and a closed pipe is quiet."""

    def __init__(self, prog: str, usage: str = "", description: str = "", epilog: str = "", **options: Any) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        usage = f"%(prog)s {usage}"
        super().__init__(prog, usage, description, epilog, formatter_class=layout, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        errors = Stream(sys.stderr)
        errors.write(f"{self.format_usage()}{self.prog}: error: {errors.screen.safe(message)}\n")
        raise SystemExit(ERROR)

    def print_help(self, file: object = None) -> None:
        Stream(sys.stdout, essential=True).write(self.format_help())


def add_limit_flags(parser: argparse.ArgumentParser, defaults: limits.Limits | None = None) -> None:
    """A flag for each field of `Limits`, which `chosen_limits` reads back."""
    group = parser.add_argument_group("limits", "Work past a limit is refused with an error. N may be 1e9 or 1_000.")
    for name, what in limits.DESCRIPTIONS.items():
        default = getattr(defaults or limits.Limits(), name)
        read = positive_amount if isinstance(default, float) else positive_integer
        description = f"{what} (default: {default:,.0f})"
        group.add_argument(limits.flag(name), type=read, default=default, metavar="N", help=description)


def add_full_flag(add: AddArgument) -> None:
    add("--full", action="store_true", help="never shorten a long fraction to fit the terminal")


def add_digits_flag(add: AddArgument) -> None:
    description = "significant digits in each decimal (default: %(default)s)"
    add("--digits", type=_digits, default=DEFAULT_DIGITS, metavar="N", help=description)


def _digits(text: str) -> int:
    count = positive_integer(text)
    if count > _MOST_DIGITS:
        raise argparse.ArgumentTypeError(f"a decimal can have at most {_MOST_DIGITS:,} digits")
    return count


def chosen_limits(options: argparse.Namespace) -> limits.Limits:
    return limits.Limits(**{name: getattr(options, name) for name in limits.DESCRIPTIONS})


def positive_integer(text: str) -> int:
    """Reads a flag's value, which may be written as `1_000` or `1e9`."""
    number = _positive(text)
    if number.denominator != 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number")
    return number.numerator


def positive_amount(text: str) -> float:
    return float(_positive(text))


def _positive(text: str) -> Fraction:
    if len(text) > _LONGEST_NUMBER or not _NUMBER.fullmatch(text) or not Fraction(text):
        raise argparse.ArgumentTypeError(f"expected a positive number such as 20, 1_000 or 1e9, not `{text}`")
    return Fraction(text)


def named_path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return Path(text)
