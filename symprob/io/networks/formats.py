"""From a file's bytes to a network. The content decides the format, since extensions are shared and often wrong."""

import codecs
import io
import re
from pathlib import Path

from symprob.errors import FileError
from symprob.io.files import decode_text, format_of, read_bytes, read_within
from symprob.io.networks.bayes_net import NetworkFile
from symprob.io.networks.stand_ins import restored
from symprob.phrases import shown
from symprob.source import Source

_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<[?!A-Za-z]|\xff\xfe<\0|\xfe\xff\0<")
_DECLARED = re.compile(rb"""\s*+<\?xml[^>]{0,200}?encoding\s*+=\s*+["']([\w.:-]{1,40})["']""")
_GAP = rb"(?>(?:\s++|%[^\n\r]*+|//[^\n\r]*+|/\*(?s:.*?)\*/)*)"
_FIRST_BLOCK = re.compile(
    rb"(?:\xef\xbb\xbf)?%b(?:(?P<NET>net%b\{|(?:node|class)\s++\w++%b\{)|(?P<BIF>(?:network|variable)\b))"
    % (_GAP, _GAP, _GAP)
)


_GZIP_MARK = b"\x1f\x8b"


def read_network(path: Path) -> NetworkFile:
    """The network in a file of any of the formats, which may be gzipped."""
    data = read_bytes(path, "max_network_bytes")
    # Browsers unpack a download and keep its name, so the content decides.
    return network_in(_unpack(data, path) if data.startswith(_GZIP_MARK) else data, path)


def _unpack(data: bytes, path: Path) -> bytes:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            return read_within("max_network_bytes", stream, f"`{path}` unpacks to too much")
    except (EOFError, OSError, zlib.error) as error:
        fault = "cut short" if isinstance(error, EOFError) else "damaged"
        raise FileError(f"the gzip file `{path}` is {fault}", hint="download or compress it again") from None


def network_in(data: bytes, path: Path) -> NetworkFile:
    """The network in a file's unpacked bytes. The extension counts only where the content does not tell."""
    if _XML_START.match(data):
        source = _xml_source(data, path)
        return restored(_read_xml(source), source)
    if format_of(path) != "BIF" and not data.strip():
        raise FileError(f"`{path}` is empty", hint="save or download it again")
    first = _FIRST_BLOCK.match(data)
    kind = first.lastgroup if first else format_of(path)
    if kind == "NET":
        from symprob.io.networks.hugin import read_hugin

        # Descriptions are often in a legacy encoding, which matters only if a name is too.
        source = decode_text(data, str(path), path.parent, errors="replace")
        return restored(read_hugin(source), source)
    source = decode_text(data, str(path), path.parent)
    if kind in ("XMLBIF", "XDSL"):
        return _read_xml(source)
    from symprob.io.networks.bif import read_bif

    return restored(read_bif(source), source)


def _xml_source(data: bytes, path: Path) -> Source:
    declared = _DECLARED.match(data)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "UTF-16"
    else:
        encoding = declared[1].decode() if declared else "UTF-8"
    try:
        source = decode_text(data, str(path), path.parent, encoding)
        source.text.encode()  # some codecs yield half characters
        return source
    except (LookupError, UnicodeError):
        message = f"`{path}` declares the encoding {shown(encoding)}, in which it cannot be read"
        raise FileError(message, hint='save it as UTF-8, with `encoding="UTF-8"` in its first line') from None


def _read_xml(source: Source) -> NetworkFile:
    from symprob.io.networks.xml_formats import read_xml

    return read_xml(source)
