"""Picks the subcommand. `NAME` is the `main(arguments)` of the module `NAME_command`, imported only if it is chosen."""

import errno
import sys
from collections.abc import Sequence
from importlib import import_module

from symprob.apps.cli.arguments import Parser
from symprob.apps.cli.streams import ANSWERED, ERROR, PIPE_CLOSED, OutputError, Stream
from symprob.errors import SymprobError, closest
from symprob.version import VERSION

_COMMANDS = {
    "run": "answer the questions in files or on the command line",
    "sheet": "write a problem sheet's handout or key, as LaTeX, HTML or Markdown",
    "grade": "check a class's homework against a problem file",
    "classify": "learn naive Bayes from a table, and classify the rows of another",
    "convert": "convert between .prob and the network formats",
    "graph": "draw the dependency graph, as SVG or DOT",
    "prompt": "type facts and questions one at a time; `symprob` alone does this",
    "serve": "open a page in the browser that answers as you type",
    "site": "write that page as a static site, which needs nothing installed",
}

_DESCRIPTION = "Type a probability problem as your textbook states it; get the exact answer."
_EXAMPLE = """\
examples:
  symprob run homework.prob
  symprob run -e 'D ~ uniform(1..6)' -e 'P(D > 4)'

`symprob COMMAND --help` describes a command."""


def dispatch(arguments: Sequence[str]) -> int:
    """Runs the command that the arguments name, or the prompt if there are none. Returns the exit status.

    A command may leave it to this function to report an error.
    """
    arguments = arguments or ["prompt"]
    try:
        if arguments[0] in _COMMANDS:
            status: int = import_module(f"symprob.apps.cli.{arguments[0]}_command").main(arguments[1:])
            return status
        return _without_a_command(arguments)
    except SymprobError as error:
        Stream(sys.stderr).error(error)
        return ERROR
    except OutputError as error:
        if error.errno == errno.EPIPE:
            return PIPE_CLOSED
        Stream(sys.stderr).write(f"error: cannot write the results: {error.strerror}\n")
        return ERROR


def _without_a_command(arguments: Sequence[str]) -> int:
    parser = Parser("symprob", "[-h] [--version] [COMMAND ...]", _DESCRIPTION, _EXAMPLE)
    parser.add_argument("--version", action="store_true", help="show program's version number and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="symprob")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    if arguments[0] not in ("-h", "--help", "--version"):
        parser.error(_not_a_command(arguments))
    parser.parse_args(arguments[:1])  # which leaves after the help
    Stream(sys.stdout, essential=True).write(f"symprob {VERSION}\n")
    return ANSWERED


def _not_a_command(arguments: Sequence[str]) -> str:
    import shlex

    word = arguments[0]
    if slips := closest(word, _COMMANDS):
        meant = [slips[0], *arguments[1:]]
    elif word in ("help", "version"):
        meant = [f"--{word}"]
    elif command := next((name for name in arguments if name in _COMMANDS), None):
        meant = [command, *(argument for argument in arguments if argument != command)]
    else:
        is_text = not word.startswith("-") and any(sign in word for sign in "(=~")
        meant = ["run", *(["-e"] if is_text else []), *arguments]
    return f"`{word}` is not a command; did you mean `symprob {shlex.join(meant)}`?"
