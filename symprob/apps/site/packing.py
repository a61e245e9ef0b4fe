"""Packs the engine for a browser: an archive for each library, with bytecode for the modules that it starts with.

Compiling takes most of the time of an import, and only Pyodide writes its own bytecode, so it is run once, in Node.
"""

import hashlib
import io
import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from symprob.apps.site.downloads import RUNTIME, downloaded, node_program, run_program

Tree = dict[str, bytes]  # files, by their paths

# What loads at its first import, by the name of that module. Every other wheel is part of the core.
LIBRARIES = {
    "sympy": "SymPy",
    "mpmath": "mpmath",
    "flint": "FLINT",
    "z3": "Z3",
    "numpy": "NumPy",
    "networkx": "NetworkX",
    "openpyxl": "the reader of Excel files",
    "et_xmlfile": "the reader of Excel files",
    "latex2mathml": "the reader of LaTeX",
    "rich": "the widths of letters",
}
# So do these packages of our own, which a plain question does without.
PARTS = {
    "symprob.apps.grade": "the marker",
    "symprob.inference.density": "the engine for densities",
    "symprob.io.documents": "the marker",
    "symprob.maths.calculus": "the engine for densities",
    "symprob.teaching.explain": "worked solutions",
}
# Hosts know the type of a `.js` file, and not all that of a `.mjs`.
_RUNTIME_FILES = {
    "pyodide.js": "pyodide.mjs",
    "pyodide.asm.js": "pyodide.asm.mjs",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide-lock.json": "pyodide-lock.json",
    "stdlib.zip": "python_stdlib.zip",
}
_NEVER_RUN = re.compile(r"(^|/)(tests|include|__pycache__|licenses)/|\.(pyi|a|pxd|so\.[\d.]+)$")
_LICENCE = re.compile(r"\.dist-info/.*(licen[cs]e|copying|METADATA)", re.IGNORECASE)
_BYTECODE = re.compile(r"__pycache__/([^/]*)\.cpython-\d+\.pyc$")

_IN_NODE = """
import { loadPyodide } from "./pyodide.mjs";
process.on("uncaughtException", (error) => (console.error(error.message ?? error), process.exit(1)));
const [folder, program] = process.argv.slice(2);
const pyodide = await loadPyodide({ env: { XDG_CACHE_HOME: "/trees/tables" } });
pyodide.mountNodeFS("/trees", folder);
pyodide.runPython(`import glob, sys; sys.path[:0] = glob.glob("/trees/*"); sys.dont_write_bytecode = False`);
pyodide.runPython(program);
"""
_LOAD_LIBRARIES = f"import {', '.join(LIBRARIES)}"
_LOAD_CORE = """
import compileall, os, py_compile
compileall.compile_dir("/trees/core", quiet=1)
from symprob.apps.site.in_browser import work
list(work("answers", '{"text": "P(A) = 1/2; P(not A)"}', [], "{}"))
for module in list(sys.modules.values()):
    path = (getattr(module, "__file__", None) or "").partition(".zip/")[2]
    if os.path.exists(f"/trees/stdlib/{path}") and path.endswith(".py"):
        py_compile.compile(f"/trees/stdlib/{path}")
"""


def engine_files(tell: Callable[[str], None]) -> tuple[Tree, Tree]:
    """The files of the engine, and the licences of the wheels in it."""
    cache = user_cache_path("symprob") / "site"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    held = downloaded(cache, tell)
    with tarfile.open(fileobj=io.BytesIO(held.pop(RUNTIME))) as package:
        members = {name: package.extractfile(f"package/{name}") for name in _RUNTIME_FILES.values()}
        runtime = {name: member.read() for name, member in members.items() if member}
    trees: dict[str, Tree] = {"core": _own_files(), "stdlib": _unzipped(runtime["python_stdlib.zip"])}
    licences: Tree = {}
    for wheel in map(_unzipped, held.values()):
        tree = trees.setdefault(next((name for name in LIBRARIES if f"{name}/__init__.py" in wheel), "core"), {})
        tree |= {path: data for path, data in wheel.items() if not _NEVER_RUN.search(path)}
        licences |= {path.replace(".dist-info", ""): data for path, data in wheel.items() if _LICENCE.search(path)}
    libraries = {name: trees.pop(name) for name in LIBRARIES}
    engine = {name: runtime[source] for name, source in _RUNTIME_FILES.items()}
    packed = _packed(cache / "libraries", libraries, _LOAD_LIBRARIES, runtime, tell)
    at_hand = runtime | {f"trees/{name}": data for name, data in packed.items()}
    return engine | packed | _packed(cache / "core", trees, _LOAD_CORE, at_hand, tell), licences


def _own_files() -> Tree:
    grammar = {"symprob/grammar/symprob.lark": (files("symprob.grammar") / "symprob.lark").read_bytes()}
    root = Path(sys.modules["symprob"].__path__[0])
    modules = {f"symprob/{path.relative_to(root).as_posix()}": path.read_bytes() for path in root.rglob("*.py")}
    return modules | grammar | {"symprob/grammar/__init__.py": b""}


def fingerprint(tree: Mapping[str, bytes]) -> str:
    """A short name that changes with any of the files."""
    listing = json.dumps({path: hashlib.sha256(data).hexdigest() for path, data in tree.items()}, sort_keys=True)
    return hashlib.sha256(listing.encode()).hexdigest()[:12]


def _packed(shelf: Path, trees: dict[str, Tree], program: str, runtime: Tree, tell: Callable[[str], None]) -> Tree:
    """An archive of each tree, once Pyodide has run `program` on them. `shelf` keeps those of the last build."""
    inputs = {name: fingerprint(tree).encode() for name, tree in trees.items()}
    kept = shelf / f"{fingerprint(inputs | runtime | {'how': Path(__file__).read_bytes()})}.zip"
    try:
        return _unzipped(kept.read_bytes())
    except (OSError, zipfile.BadZipFile):
        tell(f"compiling the engine's {shelf.name}, which later builds reuse")
    with tempfile.TemporaryDirectory(dir=shelf.parent) as name:
        folder = Path(name)
        write_tree(folder, runtime | {"run.mjs": _IN_NODE.encode()})
        for each, tree in trees.items():
            write_tree(folder / "trees" / each, tree)
        command: list[str | Path] = [node_program("node"), folder / "run.mjs", folder / "trees", program]
        run_program(command, "Pyodide failed in Node.js", "it needs Node.js 20 or later")
        archives = _archives(folder / "trees")
        (folder / kept.name).write_bytes(_zipped(archives, zipfile.ZIP_STORED))
        shutil.rmtree(shelf, ignore_errors=True)
        shelf.mkdir(exist_ok=True)
        os.replace(folder / kept.name, kept)
    return archives


def _archives(trees: Path) -> Tree:
    parted: dict[str, Tree] = {}
    for folder in filter(Path.is_dir, trees.iterdir()):
        for path, data in _compiled(folder).items():
            name = next((each for each in PARTS if path.startswith(each.replace(".", "/") + "/")), folder.name)
            parted.setdefault(f"{name}.zip", {})[path] = data
    return {name: _zipped(tree) for name, tree in sorted(parted.items())}


def _compiled(folder: Path) -> Tree:
    """The folder's files, with each module's bytecode, if it has any, in place of its source."""
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    tree = {_BYTECODE.sub(r"\1.pyc", name): path.read_bytes() for name, path in found.items()}
    return {name: data for name, data in tree.items() if f"{name}c" not in tree}


def write_tree(folder: Path, tree: Mapping[str, bytes]) -> None:
    for name, data in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _unzipped(data: bytes) -> Tree:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {each.filename: archive.read(each) for each in archive.infolist() if not each.is_dir()}


def _zipped(tree: Tree, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    """The same files give the same bytes, so that a visitor fetches no library twice."""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in sorted(tree):
            # Bytecode with no source beside it needs no time stamp.
            content = tree[name][:4] + bytes(12) + tree[name][16:] if name.endswith(".pyc") else tree[name]
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()
