"""`symprob sheet`: writes the handout of a problem sheet, or its key."""

import argparse
import os
import sys
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from symprob import limits
from symprob.apps.cli.arguments import Parser, add_digits_flag, add_limit_flags, chosen_limits, named_path
from symprob.apps.cli.streams import ANSWERED, Stream
from symprob.errors import FileError
from symprob.io.files import is_network, naming, read_source, require_free, whole_file

_DESCRIPTION = "Write the handout of a problem sheet, or its key with worked solutions."
_EPILOG = """\
examples:
  symprob sheet hw3.prob -o hw3.html
  symprob sheet hw3.prob -o key.tex --key && lualatex key.tex
  symprob sheet hw3.prob -o hw3-101.md --student 101

OUT ends with .tex, .html or .md. A file that this command wrote is replaced,
unless it has been edited since. The pictures of a Markdown key go beside it, as
key-1.svg and so on. The exit status is 0 if OUT was written, and 2 otherwise."""

_FORMATS = {".tex": "latex", ".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown"}
_SEALS = {".tex": "% {}\n", ".md": "[//]: # ({})\n", ".markdown": "[//]: # ({})\n"}
_RIGHT_TO_LEFT = "LaTeX will set the right-to-left text backwards; write the sheet as .html, and print that"


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    from symprob.apps.handouts import printout_of

    out, its_limits = options.output, chosen_limits(options)
    if is_network(options.file):
        raise FileError(f"`{options.file}` is a network, which asks no question", hint="`load` it in a .prob file")
    _require_ours(out, options)
    with limits.applied(its_limits):
        source = read_source(options.file)
    printout, notes = printout_of(source, its_limits, options.student or "", options.key, options.digits)
    match _FORMATS[out.suffix.lower()]:
        case "latex":
            from symprob.render.latex import printout_latex

            files = {out.name: printout_latex(printout)}
            if any(unicodedata.bidirectional(it) in ("R", "AL") for it in set(files[out.name])):
                notes.append(_RIGHT_TO_LEFT)
        case "html":
            from symprob.render.printed_page import printout_html

            files = {out.name: printout_html(printout)}
        case _:
            from symprob.render.markdown import printout_markdown

            text, pictures = printout_markdown(printout, out.stem)
            files = {out.name: text, **pictures}
            if pictures:
                notes.append(f"keep its pictures beside `{out}`: {', '.join(pictures)}")
    _write({out.with_name(name): text for name, text in files.items()}, options)
    for note in notes:
        Stream(sys.stderr).note(note)
    return ANSWERED


def _write(files: dict[Path, str], options: argparse.Namespace) -> None:
    """No file takes its place until all have been written."""
    with ExitStack() as stack:
        for path, text in files.items():
            _require_ours(path, options)
            file = stack.enter_context(whole_file(path))
            with naming(path):
                file.write(text + _seal(path, text.encode()))
                file.flush()


def _seal(path: Path, content: bytes) -> str:
    """A last line, by which a later run knows that it would lose no one's work."""
    return _SEALS.get(path.suffix.lower(), "<!-- {} -->\n").format(f"symprob sheet {zlib.crc32(content):08x}")


def _require_ours(path: Path, options: argparse.Namespace) -> None:
    require_free(path, replace=True)
    with suppress(OSError):
        if os.path.samefile(path, options.file):
            raise FileError(f"`{path}` is the sheet itself", hint="choose another name to write to")
        content, length = path.read_bytes().replace(b"\r\n", b"\n"), len(_seal(path, b""))
        if content[-length:] == _seal(path, content[:-length]).encode():
            return
    if os.path.lexists(path) and not options.force:
        message = f"`{path}` already exists, and is not as `symprob sheet` wrote it"
        raise FileError(message, hint="choose another name, or replace it with --force")


def _output(text: str) -> Path:
    if (suffix := Path(text).suffix.lower()) not in _FORMATS:
        way = "; for a PDF, run lualatex on the .tex file or print the .html file" if suffix == ".pdf" else ""
        raise argparse.ArgumentTypeError(f"`{text}` must end with .tex, .html or .md{way}")
    return Path(text)


def _student(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the id is empty")
    return text


def _parser() -> Parser:
    parser = Parser("symprob sheet", "FILE -o OUT [--key] [--student ID] [options]", _DESCRIPTION, _EPILOG)
    add = parser.add_argument
    add("file", type=named_path, metavar="FILE", help="a .prob file")
    add("-o", "--output", type=_output, required=True, metavar="OUT", help="a .tex, .html or .md file")
    add("--key", action="store_true", help="add a worked solution and the answer to each question")
    add("--student", type=_student, metavar="ID", help="take the numbers that `vary` picks for this id")
    add("--force", action="store_true", help="replace OUT, whatever it holds")
    add_digits_flag(add)
    add_limit_flags(parser)
    return parser
