"""Reads and judges `.cases` files: programs in which each question carries its expected result after `#=>`."""

import json
import re
from fractions import Fraction
from pathlib import Path

import sympy

from symprob.api import Model
from symprob.source import Source

CASES = Path(__file__).parent / "cases"
MARK = "#=>"


def read_cases():
    for path in sorted(CASES.rglob("*.cases")):
        for block in re.split(r"^=== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name, _, body = block.partition("\n")
            yield f"{path.parent.name}/{path.stem}/{name.strip()}", body, path.parent


def results_of(text, folder=None):
    results = Model().stream(Source(text, "case.prob", folder))
    return [result.to_dict() for result in results if result.kind != "heading"]


def number(text):
    """Our own expected values and the engine's `exact` strings, never a user's text."""
    names = set(re.findall(r"[^\W\d]\w*", text)) - {"sqrt", "log", "Abs", "oo", "exp", "pi"}
    return sympy.parse_expr(text, {name: sympy.Symbol(name) for name in names})


def is_same(expected, exact):
    expected = expected.strip()
    if re.fullmatch(r"-?\d+(/\d+)?", expected):
        return exact == str(Fraction(expected))
    if expected.startswith("about "):
        return abs(number(exact) / sympy.Rational(expected[6:]) - 1) < sympy.Rational(1, 10**6)
    return number(expected) == number(exact) or sympy.simplify(number(expected) - number(exact)) == 0


def assert_table(expected, result):
    cells = {tuple(key.split()): value for key, value in (cell.rsplit(":", 1) for cell in expected.split(";"))}
    rows = {tuple(row["values"]): row["exact"] for row in result["rows"]}
    assert cells.keys() <= rows.keys(), result
    assert all(is_same(cells.get(values, "0"), exact) for values, exact in rows.items()), result


def assert_range(expected, parts):
    pieces = [piece if "," in piece else f"[{piece}, {piece}]" for piece in expected.split(" or ")]
    assert len(pieces) == len(parts), parts
    for piece, part in zip(pieces, parts, strict=True):
        low, high = piece[1:-1].split(",")
        assert (part["low_included"], part["high_included"]) == (piece[0] == "[", piece[-1] == "]"), parts
        assert is_same(low, part["low"]) and is_same(high, part["high"]), parts


def assert_meets(expected, result):
    expected, _, words = expected.partition(" saying ")
    assert words in json.dumps(result, ensure_ascii=False), result
    word, _, rest = expected.partition(" ")
    match word:
        case "yes" | "no" | "depends" | "undecided":
            assert result.get("verdict") == word, result
            assert result.get("reason") or result["steps"]
        case "undefined":
            assert result["kind"] == "undefined", result
        case "error":
            codes, *lines = rest.split()
            assert result.get("code") in codes.split("|"), result
            assert not lines or result["lines"] == list(map(int, lines)), result
        case "table":
            assert result["kind"] == "table", result
            assert_table(rest, result)
        case "correct" | "rounded" | "provided":
            assert result["verdict"] == word, result
            assert set(rest.split()) <= {rule for step in result["steps"] for rule in step["rules"]}, result
        case "wrong":
            number, *names = rest.split()
            assert (result.get("verdict"), result.get("first_wrong")) == ("wrong", int(number)), result
            assert not names or set(names) & set(result["steps"][int(number) - 1]["mistakes"]), result
        case "range":
            assert result["kind"] == "range", result
            assert_range(rest, result["parts"])
        case "best":
            assert sorted(result.get("best", ())) == sorted(row.split() for row in rest.split(";")), result
        case _:
            assert result["kind"] == "value", result
            assert is_same(expected, result["exact"]), result


def assert_case(text, folder=None):
    expected = [line.partition(MARK)[2].strip() for line in text.splitlines() if MARK in line]
    results = results_of(text, folder)
    assert expected
    for each, result in zip(expected, results, strict=False):
        assert_meets(each, result)
    assert len(results) == len(expected), results[len(expected) :]
