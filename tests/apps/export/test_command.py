"""`symprob convert` never leaves half a file, and never replaces one unasked."""

import os

import pytest

from symprob.apps.cli import main
from symprob.errors import FileError
from symprob.io.files import whole_file
from symprob.io.networks.formats import read_network
from symprob.io.networks.writers import Decimals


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


@pytest.mark.parametrize("suffix", ["bif", "xml", "net", "xdsl", "prob"])
def test_unquoted_states_survive_a_round_trip(tmp_path, suffix):
    (tmp_path / "first.bif").write_text("""
        variable Dose { type discrete [ 4 ] { very low, very_low, (0, 5], (5_9) }; }
        variable Cured { type discrete [ 2 ] { not yet, yes (mostly) }; }
        probability ( Dose ) { table 0.1, 0.2, 0.3, 0.4; }
        probability ( Cured | Dose ) { ((5_9)) 0, 1; (very low) 1, 0; ((0, 5]) 0.3, 0.7; (very_low) 0.9, 0.1; }
    """)
    assert main(["convert", "first.bif", f"second.{suffix}"]) == main(["convert", f"second.{suffix}", "last.bif"]) == 0
    dose, cured = read_network(tmp_path / "last.bif").nodes
    assert (dose.states, cured.states) == (("very low", "very_low", "(0, 5]", "(5_9)"), ("not yet", "yes (mostly)"))
    assert cured.weights.tolist() == [[10, 0], [9, 1], [3, 7], [0, 10]]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "old.bif").chmod(0o600)
    assert main(["convert", "in.prob", "old.bif", "--force"]) == 0
    assert (tmp_path / "old.bif").stat().st_mode & 0o777 == 0o600
