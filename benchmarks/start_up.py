"""One question as a whole `symprob run` process, against the same question as a `sympy.stats` script.

    python benchmarks/start_up.py [--rounds N]

The two take turns, after a round that warms their caches. The status is 1 if the ratio of medians is over the bound.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BOUND = 0.9
ANSWER = "1/3"
PROBLEM = """\
X ~ uniform(1..6)
Y ~ uniform(1..6)
P(X = 5 | X + Y > 9)
"""
SCRIPT = """\
from sympy import Eq
from sympy.stats import Die, P

X, Y = Die("X"), Die("Y")
print(P(Eq(X, 5), X + Y > 9))
"""


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    elapsed = time.perf_counter() - start
    if ANSWER not in output.split():
        sys.exit(f"expected {ANSWER} from {command}, but got:\n{output}")
    return elapsed


def medians(folder: Path, rounds: int) -> tuple[float, float]:
    problem, script = folder / "dice.prob", folder / "dice.py"
    problem.write_text(PROBLEM, encoding="utf-8")
    script.write_text(SCRIPT, encoding="utf-8")
    commands = [sys.executable, "-m", "symprob", "run", str(problem)], [sys.executable, str(script)]
    _warming, *timed = ([seconds(command) for command in commands] for _ in range(rounds + 1))
    ours, theirs = map(statistics.median, zip(*timed, strict=True))
    return ours, theirs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = max(parser.parse_args().rounds, 1)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = medians(Path(folder), rounds)
    print(f"symprob {ours * 1e3:.0f} ms, sympy.stats {theirs * 1e3:.0f} ms: ratio {ours / theirs:.2f}, bound {BOUND}")
    return int(ours / theirs > BOUND)


if __name__ == "__main__":
    sys.exit(main())
