"""`symprob prompt`, which is also what `symprob` alone does. The editor is imported only on a terminal."""

import sys
from collections.abc import Sequence

from symprob.apps.cli import run_command
from symprob.apps.cli.arguments import Parser, add_full_flag, add_limit_flags, chosen_limits

_DESCRIPTION = "Load the files, then answer each question as it is typed. `:help` there lists the commands."
_EPILOG = """\
examples:
  symprob
  symprob prompt alarm.bif --timeout 300

If standard input is not a terminal, this is `symprob run FILE ... -`."""


def main(arguments: Sequence[str]) -> int:
    parser = Parser("symprob prompt", "[FILE ...] [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("files", nargs="*", metavar="FILE", help="a .prob file or a network")
    add_full_flag(parser.add_argument)
    add_limit_flags(parser)
    options = parser.parse_intermixed_args(arguments)
    if sys.stdin is None or not sys.stdin.isatty():
        return run_command.main([*arguments, "-"])
    from symprob.apps.cli.prompt_loop import PromptLoop

    return PromptLoop(chosen_limits(options), options.full).run(options.files)
