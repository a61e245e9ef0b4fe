"""Terminals, signals and pipes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from apps.cli.running import ANSWER, COMMAND, PATIENCE, POISON, environment, started, symprob

termios = pytest.importorskip("termios", reason="needs POSIX terminals and signals")

LONG = "(2/3)^500"
WHOLE = f"{2**500}/{3**500}"


def on_a_terminal(*arguments, **env):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment(**env)):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def heed_interrupts():
    """A test run in the background would pass on its own deafness to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_colour_on_a_terminal():
    shown = on_a_terminal("run", "-e", POISON + "P(Nope)")
    assert "\x1b[1m8/9\x1b[0m" in shown and "\x1b[1;31merror:\x1b[0m" in shown


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_no_colour_where_it_is_not_wanted(env):
    assert on_a_terminal("run", "-e", POISON, **env) == ANSWER


def test_a_long_fraction_is_shortened_only_on_a_terminal():
    shown = on_a_terminal("run", "-e", LONG, "-e", LONG, NO_COLOR="1")
    assert "327339…[151 digits]/363602…[239 digits] ≈ 9.003e-89\n" in shown
    assert shown.count("--full") == 1
    assert WHOLE in on_a_terminal("run", "-e", LONG, "--full")
    assert WHOLE in on_a_terminal("run", "-e", LONG, "--json")
    assert WHOLE in symprob("run", "-e", LONG).stdout


@pytest.mark.parametrize("form", ["--json", "--format=text", "--format=latex", "--format=markdown"])
def test_control_characters_never_reach_the_terminal(form):
    name = "a\x1b[2J\x07\x9b\u202e"
    shown = on_a_terminal("run", form, "-e", f'X ~ {{"{name}": 1}}; P(X); P(X = "{name}")', "-e", name, NO_COLOR="1")
    assert shown and shown.replace("\n", "").isprintable()


def test_answers_come_before_the_run_ends_and_ctrl_c_is_quiet(tmp_path):
    (tmp_path / "poison.prob").write_text(POISON)
    with started("run", "poison.prob", "-", cwd=tmp_path, preexec_fn=heed_interrupts) as process:
        assert process.stdout.readline() == ANSWER
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert process.stderr.read() == ""


_INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == sys.argv[1]:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as an extension module would") from None

sys.meta_path.insert(0, Finder())
from symprob.apps.cli import main
sys.exit(main(["run", "-e", "1"]))
"""


@pytest.mark.parametrize("module", ["argparse", "symprob.api", "lark"])
def test_ctrl_c_during_an_import(module):
    command = [sys.executable, "-c", _INTERRUPTED_IMPORT, module]
    done = subprocess.run(command, capture_output=True, preexec_fn=heed_interrupts, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "-e", POISON], ["run", "--json", "-e", POISON]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = symprob(*arguments, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = symprob("run", "-e", POISON, stdout=full)
    assert done.returncode == 2 and done.stderr.startswith("error: cannot write the results: ")
