"""Generated steps, true and with slips, judged by the checker and by a brute-force oracle.

    python benchmarks/soundness.py [--steps N] [--seed N] [--names]

The status is 1 if any verdict differs, a counterexample does not replay, or over 1% of the steps are undecided.
"""

import argparse
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from symprob.checking.diagnosis import Diagnosis


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--names", action="store_true", help="also name rules and mistakes, which decide nothing")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    trials = import_module("checking.trials")
    with ExitStack() as stack:
        if not options.names:
            stack.enter_context(patch("symprob.checking.reporting.rules_of", lambda *_: []))
            stack.enter_context(patch("symprob.checking.reporting.diagnose", lambda *_: Diagnosis()))
        tally, programs = trials.run(options.steps, options.seed)
    for program in programs:
        print(program, end="\n\n")
    for outcome in ("proved", "rounded", "wrong", "undecided", *trials.FAULTS):
        print(f"{tally[outcome]:>6}  {outcome}")
    return int(any(tally[fault] for fault in trials.FAULTS) or tally["undecided"] * 100 > options.steps)


if __name__ == "__main__":
    sys.exit(main())
