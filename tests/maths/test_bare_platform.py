"""The core gives the same answers with what Pyodide has: no gmpy2, DuckDB or threadpoolctl, and no thread."""

import json
import subprocess
import sys
from itertools import combinations
from pathlib import Path

from casebook import read_cases, results_of

SAMPLE = {
    "facts/rules/bounds-of-a-conditional",
    "facts/events/three-alone",
    "facts/events/correlation",
    "facts/events/cube-root",
    "scale/rules/many-dice",
    "scale/structure/a-full-house-from-numbered-cards",
    "data/lecture/tennis-smoothed",
    "data/textbook/word-counts",
    "formats/readers/noisy-max-follows-its-strengths",
}
LONG_NUMBERS = """\
D[1..200] ~ uniform(1..6)
P(sum(D[1..200]) = 700)
C(9000, 3000) / 4000! + 0.7^20000
"""

# It prints the results, and what it refused.
BARE = """\
import json, sys, threading

refused = set()

class Missing:
    def find_spec(self, name, *_):
        if name in ("gmpy2", "duckdb", "threadpoolctl"):
            refused.add(name)
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

def start(_):
    refused.add("a thread in " + sys._getframe(1).f_globals["__name__"])
    raise RuntimeError("can't start new thread")

sys.meta_path.insert(0, Missing())
threading.Thread.start = start

from pathlib import Path
from casebook import results_of
from symprob import limits

limits.cores = lambda: 2
results = [results_of(text, Path(folder)) for text, folder in json.load(sys.stdin)]
json.dump([results, sorted(refused)], sys.stdout)
"""


def large_elimination(count=17):
    """Each pair of causes has an observed effect, so one table holds them all."""
    pairs = list(combinations(range(count), 2))
    lines = [f"P(A{at}) = 1/{at + 2}" for at in range(count)]
    for a, b in pairs:
        lines.append(f"A{a}, A{b} -> S{a}x{b}")
        for row, (first, second) in enumerate([("", ""), ("", "not "), ("not ", ""), ("not ", "not ")], 1):
            lines.append(f"P(S{a}x{b} | {first}A{a}, {second}A{b}) = {row * 1009 + 17 * a + b}/10007")
    return "\n".join([*lines, f"P(A0 | {', '.join(f'S{a}x{b}' for a, b in pairs)})"])


def test_the_answers_are_the_same(tmp_path):
    cases = [(text, folder) for name, text, folder in read_cases() if name in SAMPLE]
    assert len(cases) == len(SAMPLE)
    (tmp_path / "large.csv").write_text("Kind,Note\n" + f"a,{'x' * 2000}\nb,{'y' * 2000}\nb,{'x' * 2000}\n" * 510)
    (tmp_path / "t.parquet").touch()
    cases += [(text, tmp_path) for text in (LONG_NUMBERS, large_elimination(), 'data "large.csv"\nP(Kind = a)')]
    expected = [results_of(*case) for case in cases]
    assert all(results and results[-1]["kind"] == "value" for results in expected[-3:])

    programs = json.dumps([*cases, ('data "t.parquet"', tmp_path)], default=str)
    start = f"import sys; sys.path[:0] = {[str(folder) for folder in Path(__file__).parents[1:3]]!r}\n"
    run = subprocess.run([sys.executable, "-c", start + BARE], input=programs, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    (*found, [parquet]), refused = json.loads(run.stdout)
    assert found == json.loads(json.dumps(expected))
    assert "Parquet needs DuckDB" in parquet["message"]
    threads = ["a thread in symprob.maths.factors.threads", "a thread in symprob.maths.nra.smt"]
    assert refused == [*threads, "duckdb", "gmpy2", "threadpoolctl"]
