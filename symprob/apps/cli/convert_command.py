"""`symprob convert`: writes a network or a model in another format."""

import sys
from collections.abc import Sequence

from symprob.apps.cli.arguments import Parser, add_limit_flags, chosen_limits, named_path
from symprob.apps.cli.streams import ANSWERED, Stream

_DESCRIPTION = "Write a network, or a .prob model that gives a whole network, in another format."
_EPILOG = """\
examples:
  symprob convert alarm.bif alarm.xdsl
  symprob convert homework.prob homework.net
  symprob convert asia.xml asia.prob --force

OUT ends with .prob, .bif, .xml, .bifxml, .xmlbif, .net or .xdsl; a network's name
may add .gz. Notes say what the format could not hold as it was. The exit status
is 0 if the file was written, and 2 otherwise."""


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    from symprob.apps.export import convert

    for note in convert(options.source, options.target, chosen_limits(options), options.force):
        Stream(sys.stderr).note(note)
    return ANSWERED


def _parser() -> Parser:
    parser = Parser("symprob convert", "IN OUT [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("source", type=named_path, metavar="IN", help="a .prob file or a network")
    parser.add_argument("target", type=named_path, metavar="OUT", help="the file to write")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    add_limit_flags(parser)
    return parser
