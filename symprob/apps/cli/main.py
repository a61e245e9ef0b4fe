"""Picks the subcommand. Each is a module with a `SUMMARY` and a `main(arguments)`, listed in `_COMMANDS`."""

import errno
import sys
from collections.abc import Sequence

from symprob.apps.cli import (
    classify_command,
    convert_command,
    grade_command,
    graph_command,
    prompt_command,
    run_command,
    serve_command,
)
from symprob.apps.cli.arguments import Parser
from symprob.apps.cli.streams import ANSWERED, ERROR, PIPE_CLOSED, OutputError, Stream
from symprob.version import VERSION

_COMMANDS = {
    "run": run_command,
    "grade": grade_command,
    "classify": classify_command,
    "convert": convert_command,
    "graph": graph_command,
    "prompt": prompt_command,
    "serve": serve_command,
}

_EXAMPLE = """\
examples:
  symprob run homework.prob
  symprob run -e 'D ~ uniform(1..6)' -e 'P(D > 4)'

`symprob COMMAND --help` describes a command."""


def dispatch(arguments: Sequence[str]) -> int:
    arguments = arguments or ["prompt"]
    try:
        if arguments[0] in _COMMANDS:
            status: int = _COMMANDS[arguments[0]].main(arguments[1:])
            return status
        return _without_a_command(arguments)
    except OutputError as error:
        if error.errno == errno.EPIPE:
            return PIPE_CLOSED
        Stream(sys.stderr).write(f"error: cannot write the results: {error.strerror}\n")
        return ERROR


def _without_a_command(arguments: Sequence[str]) -> int:
    parser = Parser("symprob", "Type a probability problem as your textbook states it; get the exact answer.", _EXAMPLE)
    parser.usage = "%(prog)s [-h] [--version] [COMMAND ...]"
    parser.add_argument("--version", action="version", version=f"symprob {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="symprob")
    for name, command in _COMMANDS.items():
        commands.add_parser(name, help=command.SUMMARY)
    if arguments[0] not in ("-h", "--help", "--version"):
        parser.error(_not_a_command(arguments))
    parser.parse_args(arguments[:1])
    return ANSWERED


def _not_a_command(arguments: Sequence[str]) -> str:
    import shlex

    from symprob.errors import closest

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
