import os
import subprocess
import sys

PROGRAM = """\
var X, Y, Z
X ⊥ Y | Z
check P(x | y, z) = P(x, y | z) / P(y | z) = P(x | z) = P(x)
check P(x | y) ∝ P(y | x)
check argmax_z P(z | x) = argmax_z P(x | z) P(z) = argmax_z P(x | z)
check P(A or B or C) = P(A) + P(B) + P(C) <= 1
check P(A, B) < P(A)
P(D) = 1/3; P(T | D) = 0.8; P(T | not D) = 0.05
check P(D | T) = 0.8 * 0.33 / (0.8 * 0.33 + 0.05 * 0.67) = 0.264 / 0.2975 = 0.98
"""


def test_the_report_is_the_same_whatever_the_hash_seed():
    command = [sys.executable, "-m", "symprob", "run", "--json", "-e", PROGRAM]
    runs = [
        subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in ("0", "1", "2")
    ]
    assert runs[0].stdout.count('"derivation"') == 6, runs[0].stderr
    assert runs[0].stdout == runs[1].stdout == runs[2].stdout
