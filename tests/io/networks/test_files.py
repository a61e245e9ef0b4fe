"""Opening files: paths, gzip, encodings and sizes."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from symprob import limits
from symprob.errors import FileError, LimitError
from symprob.io.files import decode_source, is_network, read_source
from symprob.io.networks.formats import read_network

COIN = b"variable Coin { type discrete [2] { h, t }; }\nprobability (Coin) { table 0.25 0.75; }\n"
PACKED = gzip.compress(COIN)


def saved(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("name", ["a.bif", "A.BIF.GZ", "a.xml", "a.bifxml", "a.xmlbif.gz", "a.Net", "a.xdsl"])
def test_network_names(name):
    assert is_network(Path(name))


@pytest.mark.parametrize("name", ["a.prob", "a.gz", "bif", "a.bif.prob", "a.bif/b", ""])
def test_other_names(name):
    assert not is_network(Path(name))


@pytest.mark.parametrize("name", ["coin.bif", "coin.bif.gz"])
@pytest.mark.parametrize("data", [COIN, PACKED, b"\xef\xbb\xbf" + COIN], ids=["plain", "packed", "marked"])
def test_the_content_says_whether_a_file_is_packed(tmp_path, name, data):
    assert read_network(saved(tmp_path / name, data)).nodes[0].weights.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.bif.gz", PACKED[:-12], "cut short"),
        ("a.bif.gz", PACKED[:-8] + bytes(8), "damaged"),
        ("a.bif.gz", PACKED[:10] + b"\xff" * 30, "damaged"),
        ("a.bif", COIN.decode().encode("utf-16"), "save the file as UTF-8"),
        ("a.bif", b'<?xml version="1.0"?><BIF/>', "has no `<NETWORK>`"),
        ("a.xml", b"", "is empty"),
        ("a.net", b"", "is empty"),
        ("a.xdsl.gz", b"", "is empty"),
    ],
    ids=["truncated", "checksum", "corrupt", "utf-16", "xml-inside", "xmlbif", "net", "xdsl"],
)
def test_unreadable_networks(tmp_path, name, data, words):
    with pytest.raises(FileError, match=words):
        read_network(saved(tmp_path / name, data))


def test_a_source_knows_its_name_and_folder(tmp_path):
    path = saved(tmp_path / "a.prob", b"\xef\xbb\xbfP(A)\r\n")
    source = read_source(path)
    assert (source.text, source.name, source.folder) == ("P(A)\n", str(path), tmp_path)


@pytest.mark.parametrize(
    ("data", "line"),
    [(b"a\r\nb\rcaf\xe9", 3), (b"\xef\xbb\xbfa\n\xe9", 2), (b"a\nb\0\n\xff", 2), ("a\nb".encode("utf-16-le"), 1)],
)
def test_bytes_that_are_not_utf8(data, line):
    with pytest.raises(FileError, match=f"line {line} .* UTF-8") as caught:
        decode_source(data, "<stdin>", None)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("alram.bif", "did you mean .*alarm.bif"),
        ("zzzzzzzzzzzz", "check its name"),
        ("nowhere/a.bif", "no folder"),
        ("alarm.bif/a.bif", "no folder"),
        (".", "is a folder"),
        ("a\0.bif", "NUL"),
        ("a" * 5000, "cannot be read|no file"),
    ],
    ids=["slip", "unknown", "no-folder", "under-a-file", "folder", "nul", "long"],
)
@pytest.mark.parametrize("read", [read_source, read_network])
def test_bad_paths(tmp_path, read, name, words):
    saved(tmp_path / "alarm.bif", COIN)
    with pytest.raises(FileError, match=words):
        read(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.prob")
    with pytest.raises(FileError, match="pipe"):
        read_source(tmp_path / "a.prob")


def test_no_permission(tmp_path, monkeypatch):
    # File modes would not stop a test run as root.
    def refuse(*_):
        raise PermissionError

    path = saved(tmp_path / "a.prob", b"")
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(FileError, match="permission"):
        read_source(path)


def test_sizes_are_limited_to_the_byte(tmp_path):
    with limits.applied(limits.Limits(max_file_bytes=4, max_network_bytes=1000)):
        assert read_source(saved(tmp_path / "a.prob", b"P(A)")).text == "P(A)"
        assert read_network(saved(tmp_path / "a.bif.gz", gzip.compress(COIN.ljust(1000)))).nodes
        with pytest.raises(LimitError, match="--max-file-bytes"):
            read_source(saved(tmp_path / "a.prob", b"P(AB)"))
        with pytest.raises(LimitError, match="--max-file-bytes"):
            decode_source(b"P(AB)", "<stdin>", None)
        for data in (COIN.ljust(1001), gzip.compress(COIN.ljust(1001))):
            with pytest.raises(LimitError, match="--max-network-bytes"):
                read_network(saved(tmp_path / "a.bif", data))


def test_importing_loads_no_reader():
    code = "import sys, symprob.io.files; sys.exit('symprob.io.networks.bif' in sys.modules or 'numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])
