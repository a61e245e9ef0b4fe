import argparse

import pytest

from symprob import limits
from symprob.apps.cli import main
from symprob.apps.cli.arguments import positive_amount, positive_integer
from symprob.version import VERSION


@pytest.fixture
def call(capsys):
    def call(*arguments):
        try:
            status = main(list(arguments))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


def test_help_lists_the_commands(call):
    status, output, errors = call("--help")
    assert (status, errors) == (0, "")
    assert "answer the questions" in output


def test_version(call):
    assert call("--version") == (0, f"symprob {VERSION}\n", "")


def test_the_help_lists_every_limit(call):
    status, output, _ = call("run", "--help")
    assert status == 0
    for name, what in limits.DESCRIPTIONS.items():
        assert f"{limits.flag(name)} N {what}" in " ".join(output.split())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run"], "nothing to run: name a file"),
        (["run", ""], "a file's name is empty"),
        (["run", "-e"], "argument -e: expected one argument"),
        (["run", "a", "--digits", "0"], "expected a positive number"),
        (["run", "a", "--digits", "1e9"], "at most 10,000 digits"),
        (["run", "a", "--max-rows", "1.5"], "not a whole number"),
        (["run", "a", "--json", "--format", "latex"], "not allowed with"),
        (["run", "a", "--\x1b[2J"], r"unrecognized arguments: --\x1b[2J"),
        (["rnu", "a.prob"], "did you mean `symprob run a.prob`?"),
        (["a.prob"], "did you mean `symprob run a.prob`?"),
        (["P(A)"], "did you mean `symprob run -e 'P(A)'`?"),
        (["--json", "run", "a.prob"], "did you mean `symprob run --json a.prob`?"),
    ],
)
def test_usage_errors(call, arguments, complaint):
    status, output, errors = call(*arguments)
    assert (status, output) == (2, "")
    assert complaint in errors


def test_amounts_are_read_exactly():
    assert [positive_integer(text) for text in ("1e9", "1_000", "2.5E3", "1e23")] == [10**9, 1000, 2500, 10**23]
    assert positive_amount(".5") == 0.5


@pytest.mark.parametrize("text", ["0", "0.0", "-1", "nan", "inf", "", "1/2", "1e999999999", "1__0", "9" * 5000])
def test_other_amounts_are_refused(text):
    with pytest.raises(argparse.ArgumentTypeError):
        positive_amount(text)


def test_a_bug_is_not_mistaken_for_a_wrong_derivation(call, monkeypatch):
    monkeypatch.setattr("symprob.apps.cli.run_command.main", lambda arguments: 1 / 0)
    status, _, errors = call("run")
    assert status == 2
    assert "ZeroDivisionError" in errors and "this is a bug in symprob" in errors
