import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import symprob
from symprob.apps.repl.commands import command_in
from symprob.apps.repl.completion import NameCompleter
from symprob.apps.repl.editor import Highlighter, SavedHistory, is_unfinished

MODEL = symprob.Model(
    'var Weather in {sun, "light rain"}; var Size in {small, big}; event show; X[1..2] ~ uniform(1..2)'
)
STATED = MODEL.workspace.model


def offered(text):
    found = NameCompleter(STATED).get_completions(Document(text), CompleteEvent())
    return [text[: len(text) + each.start_position] + each.text for each in found]


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("P(wea", ["P(Weather"]),
        ("P(Weather = ", ["P(Weather = sun", 'P(Weather = "light rain"']),
        ("P(Weather = s", ["P(Weather = sun"]),
        ('P(Weather != "light r', ['P(Weather != "light rain"']),
        ("P(Size in {small, b", ["P(Size in {small, big"]),
        ("P(X[1] = ", ["P(X[1] = 1", "P(X[1] = 2"]),
        ("P(li", ['P("light rain"']),
        ("expl", ["explain"]),
        (":un", [":undo"]),
    ],
)
def test_completion(typed, offers):
    assert offered(typed) == offers


@pytest.mark.parametrize(
    "text", ["P(A", "X ~ {a: 1,\nb: 2", "check P(A)", "check 1\n= 1", 'data """\na,b\n', r"\begin{align}"]
)
def test_unfinished(text):
    assert is_unfinished(text)


@pytest.mark.parametrize(
    "text", ["", "P(A) # (", 'P("(")', "P(A))", "check 1 = 1\n", "P(A\n", "check = 1", 'data """\n\n']
)
def test_finished(text):
    assert not is_unfinished(text)


def test_a_bare_word_is_a_command_unless_it_is_a_name():
    assert command_in("help", STATED.names) == ("help", "")
    assert command_in("reset", STATED.names) == ("reset", "")
    assert command_in("exit()", STATED.names) == ("quit", "")
    assert command_in("save a.prob", STATED.names) == ("save", "a.prob")
    assert command_in(":show", STATED.names) == ("show", "")
    assert command_in("show", STATED.names) is None
    assert command_in("save ~ bernoulli(1/2)", STATED.names) is None


def test_known_names_have_a_colour():
    styles = {text: style for style, text in Highlighter(STATED.names).lex_document(Document("P(Size | Sise)"))(0)}
    assert styles["Size"] != styles["Sise"]


@given(st.text('P(A|)"\\{}=:# \n1é\0check', max_size=30))
def test_any_text_can_be_edited(text):
    is_unfinished(text)
    offered(text)
    line = Highlighter(STATED.names).lex_document(Document(text))
    assert ["".join(piece for _, piece in line(at)) for at in range(text.count("\n") + 1)] == text.split("\n")


def test_history_outlives_damage_and_a_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "history").write_bytes(b"\xff{\n1\n")
    for path in (tmp_path / "history", tmp_path / "history" / "below"):
        SavedHistory(path).store_string("check 1\n= \udc80")
    assert list(SavedHistory(tmp_path / "history").load_history_strings()) == ["check 1\n= \udc80"]
    assert list(SavedHistory(tmp_path).load_history_strings()) == []
