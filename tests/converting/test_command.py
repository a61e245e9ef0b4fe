"""`symprob convert` never leaves half a file, and never replaces one unasked."""

import os

import pytest

from symprob.cli import main
from symprob.converting.decimals import Decimals
from symprob.errors import FileError
from symprob.formats.saving import whole_file


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.prob").write_text("X ~ {a: 1/3, b: 2/3}")
    (tmp_path / "old.bif").write_text("mine")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_notes_go_to_standard_error(capsys, tmp_path):
    assert main(["convert", "in.prob", "old.bif", "--force"]) == 0
    out, errors = capsys.readouterr()
    assert not out and errors.startswith("note: decimals cannot hold `1/3`")
    assert contents(tmp_path)["old.bif"].startswith(b"network") and len(contents(tmp_path)) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in.prob old.bif", "--force"),
        ("in.prob in.prob --force", "being read"),
        ("in.prob out.txt", "which format"),
        ("in.prob out.prob.gz", "which format"),
        ("in.prob none/out.bif", "cannot write"),
        ("none.prob old.bif --force", "no file"),
        ("old.bif out.net", "no variables"),
        ("in.prob out.net --max-cells 1", "--max-cells"),
    ],
)
def test_refusals_change_nothing(capsys, tmp_path, arguments, words):
    before = contents(tmp_path)
    assert main(["convert", *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("fault", "status"), [(OSError(28, "No space left"), 2), (KeyboardInterrupt(), 130)])
def test_a_failure_halfway_keeps_the_old_file(tmp_path, monkeypatch, fault, status):
    def fail(*_):
        raise fault

    before = contents(tmp_path)
    monkeypatch.setattr(Decimals, "rows", fail)
    assert main(["convert", "in.prob", "old.bif", "--force"]) == status
    assert contents(tmp_path) == before


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(FileError, match="already exists"), whole_file(tmp_path / "new", replace=False):
        (tmp_path / "new").write_text("theirs")
    assert (tmp_path / "new").read_text() == "theirs"


def test_a_file_system_without_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert main(["convert", "in.prob", "new.net"]) == 0
    assert contents(tmp_path).keys() == {"in.prob", "old.bif", "new.net"}
