"""Puts a site together from the page, the engine and the sheets, and writes it whole or not at all."""

import json
import os
import secrets
import shutil
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from symprob import limits
from symprob.apps.grade.assignment import headings_of
from symprob.apps.site.downloads import PYODIDE
from symprob.apps.site.packing import LIBRARIES, PARTS, Tree, engine_files, fingerprint, write_tree
from symprob.apps.web.loopback import POLICY, static_files
from symprob.apps.web.practice import title_among
from symprob.apps.web.requests import MOST_BYTES, Refused, job_in
from symprob.apps.web.server import page_files
from symprob.errors import FileError, ModelError
from symprob.io.files import is_network, naming, read_source
from symprob.limits import Limits
from symprob.results import Answer, Failure
from symprob.runner import Runner
from symprob.source import Span

_LISTING = "symprob-site.json"  # of the files that a build wrote, which are all that a later one may delete
_HEAD = f"""<meta http-equiv="Content-Security-Policy" content="{POLICY}">
  <link rel="stylesheet" href="/static/site.css">
  """
# `loading.js` removes it, so it shows only where the scripts do not run.
_UNSERVED = """<p id="unserved">This page has not started. If you opened it from a disk, put its folder on a web host,
    or run <code>python3 -m http.server</code> in the folder and open the address that it prints.</p>
  """
_NOTICE = f"""\
This site holds these programs, each under its own licence.

symprob                 MIT: see symprob.txt
Pyodide {PYODIDE:15} Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/
                        Its source is at https://github.com/pyodide/pyodide/tree/{PYODIDE}
CPython, in Pyodide     Python Software Foundation License: https://docs.python.org/3/license.html
Emscripten, in Pyodide  MIT: https://github.com/emscripten-core/emscripten/blob/main/LICENSE
Z3                      MIT, copyright Microsoft Corporation: https://github.com/Z3Prover/z3/blob/master/LICENSE.txt
latex2mathml            MIT: https://github.com/roniemartinez/latex2mathml/blob/master/LICENSE

Each folder here has the licences that came with one Python library. Its METADATA names the licence and where the source
is. The libraries are unchanged, but that some modules are compiled to bytecode, and tests and headers are left out.
"""


def write_site(folder: Path, sheets: Sequence[Path], its_limits: Limits, tell: Callable[[str], None]) -> int:
    """Writes the site, and returns its size in bytes."""
    _earlier_files(folder)
    listed, loaded = _sheets(sheets, its_limits)
    with naming(folder):
        engine, licences = engine_files(tell)
    site = _pages(engine, listed, loaded, its_limits)
    site |= {f"licences/{name}": data for name, data in (licences | _own_licences()).items()}
    with naming(folder):
        _put_in_place(folder, site)
    return sum(map(len, site.values()))


def _pages(engine: Tree, sheets: list[object], loaded: Tree, its_limits: Limits) -> Tree:
    """Every path but two names its content, so that no cache can mix the files of two builds."""
    paths = {name: f"engine/{fingerprint({name: data})}-{name}" for name, data in engine.items()}
    sizes = {name: {"url": f"../{paths[name]}", "size": len(data)} for name, data in engine.items()}
    page = page_files() | static_files("symprob.apps.site")
    page["sheets.js"] = _script(SHEETS=sheets)
    page["build.js"] = _script(FILES=sizes, LIBRARIES=LIBRARIES | PARTS, LIMITS=asdict(its_limits))
    static = f"page-{fingerprint(page)}"
    index = page.pop("index.html").decode().replace("<title>", f"{_HEAD}<title>", 1)
    index = index.replace("<noscript>", f"{_UNSERVED}<noscript>", 1).replace('"/static/', f'"{static}/')
    offline = page.pop("offline.js")
    site = {f"{static}/{name}": data for name, data in page.items()} | loaded
    site |= {paths[name]: data for name, data in engine.items()}
    known = f"const BUILD = {json.dumps(static)};\nconst PATHS = {json.dumps(list(site))};\n\n"
    return site | {"offline.js": known.encode() + offline, "index.html": index.encode()}


def _script(**constants: object) -> bytes:
    return "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in constants.items()).encode()


def _own_licences() -> Tree:
    """Pyodide's package has none, so Python's is the one that came with this Python."""
    ours = next((each.locate() for each in metadata.files("symprob") or () if each.name == "LICENSE"), "")
    pythons = Path(sysconfig.get_path("stdlib" if os.name == "posix" else "data"), "LICENSE.txt")
    found = {"symprob.txt": Path(str(ours)), "python.txt": pythons}
    licences = {name: path.read_bytes() for name, path in found.items() if path.is_file()}
    return licences | {"README.txt": _NOTICE.encode()}


class _Collecting(Runner):
    """Notes the files that a sheet reads. The page finds a file by its name alone."""

    def __init__(self, its_limits: Limits) -> None:
        super().__init__(its_limits)
        self.read: dict[str, Path] = {}

    def locate(self, name: str, span: Span) -> Path:
        self.read[name] = path = super().locate(name, span)
        try:
            job_in("answers", json.dumps({"files": dict.fromkeys(self.read, "")}).encode())
        except Refused as refusal:
            raise FileError(str(refusal), span, "keep it beside the sheet, and name it without a folder") from None
        if path.is_file() and path.stat().st_size > MOST_BYTES:
            raise FileError(f"a site takes files of up to {MOST_BYTES // 10**6} MB", span, "give it a smaller one")
        return path


def _sheets(paths: Sequence[Path], its_limits: Limits) -> tuple[list[object], Tree]:
    """The list for the page, and the files that the sheets load. Any error in a sheet is raised."""
    listed: dict[str, object] = {}
    loaded: Tree = {}
    for path in paths:
        if is_network(path):
            raise FileError(f"`{path}` is a network, which asks no question", hint="`load` it in a .prob file")
        if path.name in listed:
            raise FileError(f"two sheets are named `{path.name}`", hint="rename one")
        with limits.applied(its_limits):
            source = read_source(path)
        runner, asks = _Collecting(its_limits), False
        for result in runner.stream(source):
            if isinstance(result, Failure):
                raise result.error
            asks |= isinstance(result, Answer)
        if not asks:
            raise ModelError(f"`{path}` asks no question", hint="add one such as `P(A | B)`")
        contents = {name: file.read_bytes() for name, file in runner.read.items()}
        urls = {name: f"sheets/{fingerprint({name: data})}" for name, data in contents.items()}
        loaded |= {urls[name]: data for name, data in contents.items()}
        title = title_among(headings_of(source, its_limits))
        listed[path.name] = {"name": path.name, "title": title, "text": source.text, "files": urls}
    return list(listed.values()), loaded


def _earlier_files(folder: Path) -> list[str]:
    """What an earlier build wrote there. A folder that holds something else, and no site, is refused."""
    with naming(folder):
        if not os.path.lexists(folder) or all(each.name.startswith(".") for each in folder.iterdir()):
            return []
    try:
        listed = {str(name) for name in json.loads((folder / _LISTING).read_bytes())}
    except (OSError, ValueError, TypeError):
        message = f"`{folder}` already holds files, and is not a site that `symprob site` wrote"
        raise FileError(message, hint="name a new folder") from None
    return [name for path in folder.rglob("*") if (name := path.relative_to(folder).as_posix()) in listed]


def _put_in_place(folder: Path, site: Tree) -> None:
    """All is written aside and then renamed, `index.html` last. Files that no build wrote, such as `.git`, stay."""
    earlier, draft = _earlier_files(folder), folder.resolve() / f".draft-{secrets.token_hex(4)}"
    outermost_new = next(each for each in [*reversed(draft.parents), draft] if not each.exists())
    try:
        write_tree(draft, site | {_LISTING: json.dumps(sorted({*site, *earlier}), indent=0).encode()})
    except BaseException:
        shutil.rmtree(outermost_new, ignore_errors=True)
        raise
    for name in [_LISTING, *sorted(site, key=lambda name: "/" not in name)]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft / name, folder / name)
    shutil.rmtree(draft)
    for path in (folder / name for name in earlier if name not in site):
        path.unlink()
        with suppress(OSError):
            os.removedirs(path.parent)
