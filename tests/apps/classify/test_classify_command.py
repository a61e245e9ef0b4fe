"""`symprob classify`."""

import csv
import json

import pytest

from symprob.apps.cli import main

TRAIN = "a,b,k\nx,p,=yes\nx,p,=yes\nx,q,no\ny,q,no\n"


@pytest.fixture
def classify(tmp_path, capsys):
    def run(flag, rows, *more, train=TRAIN):
        (tmp_path / "train.csv").write_text(train)
        (tmp_path / "rows.csv").write_text(rows)
        status = main(
            ["classify", str(tmp_path / "train.csv"), "--target", "k", flag, str(tmp_path / "rows.csv"), *more]
        )
        return status, capsys.readouterr().out

    return run


def test_json(classify):
    status, output = classify("--test", "B,a,k\n,x,=yes\n,,no\np,y,no\nq,new,no\n", "--json")
    result = json.loads(output)
    plain, tie, zero, unseen = result["predictions"]
    assert plain == {"best": ["=yes"], "posterior": {"=yes": "2/3", "no": "1/3"}, "notes": []}
    assert tie["best"] == result["classes"] == ["=yes", "no"]
    assert zero["best"] == [] and "`a = y` with `=yes`; `b = p` with `no`" in zero["notes"][0]
    assert unseen["best"] == ["no"] and "never saw" in unseen["notes"][0]
    assert (status, result["accuracy"], result["baseline"]["accuracy"]) == (0, "1/2", "1/4")


def test_csv_holds_no_formula(classify):
    _, output = classify("--predict", "a,b\nx,\n")
    assert list(csv.reader(output.splitlines()))[1] == ["1", "'=yes", "2/3", "1/3", ""]


def test_one_row_where_map_and_mle_differ(classify):
    _, output = classify("--predict", "a\nx\n", "--row", "1", train="a,k\nx,r\nx,s\nx,s\ny,s\n")
    assert "MAP, by score: s" in output and "alone: r" in output and "-1.3863" in output


@pytest.mark.parametrize("model", ["multinomial", "bernoulli"])
def test_one_message(classify, model):
    flags = "--row", "1", "--text", "t", "--model", model
    _, output = classify("--predict", "t\nwin hi\n", *flags, train="t,k\nwin now,spam\nhi,ham\n")
    assert '"win"' in output and "every class scores 0" in output


def test_a_late_fault_prints_no_prediction(classify):
    assert classify("--predict", "a,b\nx,p\nx,p\nx\n") == (2, "")
    status, output = classify("--predict", "a\nx\n", "--json")
    assert (status, json.loads(output)["error"]["code"]) == (2, "name")


def test_an_identifier_is_refused(classify):
    train = "id,a,k\n" + "".join(f"r{row},x,{row % 2}\n" for row in range(10))
    status, output = classify("--test", train, "--json", train=train)
    assert (status, json.loads(output)["error"]["code"]) == (2, "model")
    assert classify("--test", train, "--features", "a", train=train)[0] == 0


@pytest.mark.parametrize("flag", [["--no-header"], ["--header", "false"]])
def test_no_header(classify, flag):
    flags = "--target", "Column3", "--json", *flag
    _, output = classify("--predict", "x,\n", *flags, train=TRAIN.partition("\n")[2])
    assert json.loads(output)["predictions"][0]["posterior"] == {"=yes": "2/3", "no": "1/3"}


def test_with_no_header_columns_must_keep_their_places(classify):
    flags = "--target", "Column1", "--features", "Column2", "--no-header", "--json"
    status, output = classify("--predict", "x,y\n", *flags, train="a,x,y\nb,y,x\n")
    assert status == 2 and "has no header and 2 columns" in json.loads(output)["error"]["message"]
