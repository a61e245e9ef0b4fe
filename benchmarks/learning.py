"""`symprob classify` against pandas with scikit-learn's CategoricalNB, as whole processes on generated files.

    python benchmarks/learning.py [--rounds N]

It needs Linux or macOS, and 600 MB of temporary files. The status is 1 if time or memory is over its bound.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TIME_BOUND, MEMORY_BOUND = 0.9, 2
COLUMNS, BLOCK = 23, 100_000
PEER = """\
import sys
import pandas
from sklearn.naive_bayes import CategoricalNB

train = pandas.read_csv(sys.argv[1], dtype="category")
y = train.pop("kind")
model = CategoricalNB(alpha=1).fit(train.apply(lambda column: column.cat.codes), y.cat.codes)
if sys.argv[2:]:
    rows = pandas.read_csv(sys.argv[2], dtype=train.dtypes.to_dict())[train.columns]
    result = pandas.DataFrame(model.predict_proba(rows.apply(lambda c: c.cat.codes)), columns=y.cat.categories)
    result.assign(best=result.idxmax(axis=1)).to_csv(sys.stdout)
"""


def block() -> str:
    """Rows of one-letter values, 2 to 10 to a column, that lean on the class."""
    chance = random.Random(1)
    kinds = chance.choices("ep", k=BLOCK)
    columns = [kinds]
    for index in range(1, COLUMNS):
        letters = "abcdefghij"[: 2 + index % 9]
        columns.append([chance.choice(letters + letters[kind == "e"]) for kind in kinds])
    return "".join(",".join(row) + "\n" for row in zip(*columns, strict=True))


def write(path: Path, rows: str, times: int) -> str:
    with path.open("w", encoding="ascii") as file:
        file.write(",".join(["kind", *(f"f{index}" for index in range(1, COLUMNS))]) + "\n")
        file.writelines([rows] * times)
    return str(path)


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def ours(train: str, *more: str) -> list[str]:
    return [sys.executable, "-m", "symprob", "classify", train, "--target", "kind", "--smoothing", "1", *more]


def compare(title: str, mine: list[str], files: list[str], rounds: int) -> float:
    timed = [(measure(mine)[0], measure([sys.executable, "-c", PEER, *files])[0]) for _ in range(rounds)]
    own, peer = map(statistics.median, zip(*timed, strict=True))
    print(f"{title}: symprob {own:.2f} s, scikit-learn {peer:.2f} s, ratio {own / peer:.2f}", flush=True)
    return float(own / peer)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, rows = max(parser.parse_args().rounds, 1), block()
    with tempfile.TemporaryDirectory() as folder:
        small, million, large = (write(Path(folder, f"{times}.csv"), rows, times) for times in (1, 10, 100))
        speed = compare("learning from 1,000,000 rows", ours(million), [million], rounds)
        compare(
            "learning from 100,000 rows and classifying them", ours(small, "--predict", small), [small, small], rounds
        )
        (_, less), (seconds, more) = measure(ours(million)), measure(ours(large, "--timeout", "600"))
    print(f"memory: {less:.0f} MB for a million rows, {more:.0f} MB for ten ({seconds:.1f} s), ratio {more / less:.2f}")
    return int(speed > TIME_BOUND or more / less > MEMORY_BOUND)


if __name__ == "__main__":
    sys.exit(main())
