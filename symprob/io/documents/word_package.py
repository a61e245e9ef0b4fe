"""The parts of a Word file, which is a zip archive of XML and pictures."""

import io
import lzma
import posixpath
import zipfile
import zlib

from lxml import etree
from lxml.etree import _Element as Element

from symprob.errors import FileError
from symprob.io.documents import bounds

_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    NotImplementedError,
    OverflowError,
)


class WordPackage:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN:
            raise bounds.damaged("Word file or zip archive") from None
        self.names = set(self._archive.namelist())
        self._unpacked: dict[str, bytes] = {}
        bounds.require_at_most(
            sum(part.file_size for part in self._archive.infolist()), bounds.MOST_BYTES, "bytes, unpacked"
        )

    def content(self, name: str) -> bytes:
        """A part's bytes, or none if there is no such part."""
        if name in self.names and name not in self._unpacked:
            part = self._archive.getinfo(name)
            if part.flag_bits & 1:
                raise bounds.locked("zip archive")
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise bounds.damaged("Word file")
            try:
                with self._archive.open(part) as stream:
                    self._unpacked[name] = stream.read(part.file_size)
            except _BROKEN:
                raise bounds.damaged("Word file") from None
        return self._unpacked.get(name, b"")

    def tree(self, name: str) -> Element:
        """A part's elements, without namespaces: a formula's are named as `m.f` is. A missing part has none."""
        content = self.content(name) if name in self.names else b"<none/>"
        bounds.require_at_most(len(content), bounds.MOST_MARKUP_BYTES, "bytes of XML")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        try:
            root = etree.fromstring(content, parser)
        except etree.XMLSyntaxError:
            raise bounds.damaged("Word file") from None
        if root.getroottree().docinfo.doctype:
            raise FileError("its XML has a DOCTYPE, and entities are not expanded", hint="save it again with Word")
        depth = 0
        for event, node in etree.iterwalk(root, events=("start", "end")):
            depth += 1 if event == "start" else -1
            if event == "start":
                bounds.require_depth(depth)
                space, _, tag = node.tag.rpartition("}")
                node.tag = "m." * space.endswith("/math") + tag
        return root

    def links(self, name: str) -> dict[str, str]:
        """The names of the parts that this part refers to, by their ids. The package itself is the part ``."""
        folder, file = posixpath.split(name)
        return {
            link.get("Id", ""): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in self.tree(posixpath.join(folder, "_rels", file + ".rels"))
        }


def attribute(node: Element | None, name: str = "val") -> str | None:
    """An attribute in whichever namespace it has."""
    found = () if node is None else node.items()
    return next((str(value) for key, value in found if key.rpartition("}")[2] == name), None)


def setting(node: Element, path: str, default: str = "") -> str:
    """The value of the element at this path."""
    value = attribute(node.find(path))
    return default if value is None else value


def is_on(node: Element, path: str) -> bool:
    return node.find(path) is not None and setting(node, path) not in ("0", "false", "off", "none")


def is_unseen(run: Element) -> bool:
    """Whether a run, or a style, is struck out or hidden."""
    return any(is_on(run, f"rPr/{name}") for name in ("strike", "dstrike", "vanish"))
