"""Runs the command as a whole process."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "symprob"]
POISON = "P(Poison) = 1/3\nP(Pain | Poison) = 0.8\nP(Pain | not Poison) = 5%\nP(Poison | Pain)\n"
ANSWER = "P(Poison | Pain) = 8/9 ≈ 0.8889\n"
PATIENCE = 120  # seconds; only so that a hang fails


def environment(**changes):
    kept = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "PYTHONUNBUFFERED")}
    return kept | {"PYTHONIOENCODING": "utf-8", "TERM": "xterm"} | changes


def symprob(*arguments, env=None, input="", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    env = environment(**env or {})
    return subprocess.run([*COMMAND, *arguments], env=env, input=input, timeout=PATIENCE, **options)


def started(*arguments, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([*COMMAND, *arguments], env=environment(), encoding="utf-8", **options)
