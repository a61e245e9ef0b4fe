"""How the names of files become students."""

import csv
import os
import zipfile
from pathlib import Path

import pytest

from symprob.apps.cli import main
from symprob.apps.grade.students import students_of
from symprob.apps.grade.submissions import Submission


def students(*places, **options):
    """The student of each file, and the notes."""
    found, notes = students_of([Submission(f"class/{place}", place, bytes) for place in places], **options)
    return [(each.name, each.user_id, each.is_late) for each in found for _ in each.files], " ".join(notes)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("name_101_9001_hw.txt", ("name", "101", False)),
        ("name_LATE_101_9001_hw_1_2_x.txt", ("name", "101", True)),
        ("last--first_late_101_9001_hw.txt", ("last--first", "101", True)),
        ("name_101_9001_LATE_3_text.html", ("name", "101", False)),
        ("name_101_text.html", ("name", "101", False)),
        ("name_LATE_101_text.html", ("name", "101", True)),
        ("name_LATE_101_link.html", ("name", "101", True)),
        ("anon_aB3x9_9001_hw.txt", ("anon_aB3x9", "", False)),
        ("LATE_anon_aB3x9_9001_hw.txt", ("anon_aB3x9", "", True)),
        ("LATE_anon_12345_9001_hw.txt", ("anon_12345", "", True)),
        ("LATE_anon_aB3x9_text.html", ("anon_aB3x9", "", True)),
        ("last_first101_question_55_9001_hw.txt", ("last_first101", "", False)),
        ("name_101_9001_hw3_question_1_2_a.txt", ("name", "101", False)),
        ("छात्र_LATE_101_9001_hw.txt", ("छात्र", "101", True)),
        ("_LATE_101_9001_hw.txt", ("101", "101", True)),
        ("late_101_9001_hw.txt", ("late", "101", False)),
        ("name_LATE_101_9001_all.zip/other_102_9002_hw.txt", ("name", "101", True)),
        ("hw_2024_01_a.txt", ("hw_2024_01_a", "", False)),
        ("section/a.txt", ("section/a", "", False)),
    ],
)
def test_one_name(place, expected):
    assert students(place) == ([expected], "")


@pytest.mark.parametrize(
    "places",
    [
        ["hw_1_2_a.txt", "hw_1_2_b.txt"],
        ["hw_1_2_a.txt", "hw_1_2_b.txt", "hw_1_3_c.txt", "hw_4_2_d.txt"],
        ["a_1_2_hw.txt", "b_1_3_hw.txt"],
        ["a/hw_1_2_x.txt", "b/hw_1_2_x.txt"],
    ],
)
def test_names_that_canvas_cannot_have_given_are_plain(places):
    found, notes = students(*places)
    assert found == [(place.removesuffix(".txt"), "", False) for place in places]
    assert "ids clash" in notes


def test_a_doubted_name_keeps_its_lateness():
    found, _ = students("a_LATE_1_2_hw.txt", "a_LATE_1_2_hw (1).txt")
    assert [is_late for *_, is_late in found] == [True, True]


def test_files_share_a_student_only_with_a_note_and_a_way_out():
    places = "hw_1_2_a.docx", "hw_1_2_a.txt", "hw_1_3_b.txt"
    found, notes = students(*places)
    assert found == [("hw", "1", False)] * 3
    assert "`hw`" in notes and "--plain-names" in notes
    found, notes = students(*places, plain_names=True)
    assert ([name for name, *_ in found], notes) == (["hw_1_2_a.docx", "hw_1_2_a.txt", "hw_1_3_b"], "")


@pytest.mark.parametrize(
    ("places", "names"),
    [
        (["name_1_8_hw.txt", "name_2_9_hw.txt"], ["name_1", "name_2"]),
        (["a_1_9_hw.txt", "b_2_9_hw.txt"], ["a", "b"]),  # a group's upload
        (["name_1_8_hw.txt", "name.txt"], ["name_1", "name.txt"]),
        (["a.txt", "A.md", "b.txt"], ["a.txt", "A.md", "b"]),
        (["a.txt", "a.txt"], ["class/a.txt (1)", "class/a.txt (2)"]),
    ],
)
def test_two_people_never_get_one_name(places, names):
    assert [name for name, *_ in students(*places)[0]] == names


@pytest.mark.parametrize(
    ("places", "names"),
    [
        (["a.b/hw.md", "a.b/figures/1.png", "c.zip/hw.md", "c.zip/1.png"], ["a.b", "a.b", "c", "c"]),
        (["a.Rmd", "a.pdf", "b.md"], ["a", "a", "b"]),
        (["all/a/hw.md", "all/a/1.png", "all/b/hw.md"], ["a", "a", "b"]),
        (["a/hw.md", "a/figures/1.png"], ["a", "a"]),
    ],
)
def test_files_are_one_students_by_their_folder_only_when_asked(places, names):
    assert [name for name, *_ in students(*places, by_folder=True)[0]] == names
    found, notes = students(*places)
    assert len(set(found)) == len(places)
    assert f"`{places[0]}`, `{places[1]}`" in notes and "--by-folder" in notes


def test_the_gradebook_and_the_feedback_keep_people_apart(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.prob").write_text("P(A) = 1/2\nP(A)")
    for folder in "ab":
        os.mkdir(folder)
        Path(folder, "hw.txt").write_text("P(A) = 0.5")
    with zipfile.ZipFile("class.zip", "w") as archive:
        for name in ["hw_1_2_c.txt", "hw_1_2_d.txt", "name_LATE_101_text.html", "name_102_9002_hw.txt"]:
            archive.writestr(name, "P(A) = 0.5")
    assert main(["grade", "p.prob", "a/hw.txt", "b", "class.zip", "--gradebook", "m.csv", "--feedback", "out"]) == 0
    rows = list(csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines()))
    assert [row["student"] for row in rows] == ["a/hw.txt", "b/hw.txt", "hw_1_2_c", "hw_1_2_d", "name_102", "name_101"]
    assert [row["late"] for row in rows] == ["no"] * 5 + ["yes"]
    assert Path("out/name_101.feedback.txt").read_text().startswith("name_101: ")
    assert "ids clash" in capsys.readouterr().err
