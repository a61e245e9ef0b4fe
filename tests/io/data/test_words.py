"""What counts as a word."""

import unicodedata

import pytest

from symprob.io.data.bag_of_words import words_of_message


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("दिल दाल हिन्दी ज़्यादा", id="Hindi"),
        pytest.param("আমি বাংলায় গান গাই", id="Bengali"),
        pytest.param("தமிழ் வணக்கம்", id="Tamil"),
        pytest.param("น้ำ ที่นี่", id="Thai"),
        pytest.param("كَتَبَ كُتُب", id="Arabic"),
        pytest.param("שָׁלוֹם", id="Hebrew"),
        pytest.param("ọ̀rẹ́ tiếng", id="Yoruba and Vietnamese"),
        pytest.param("می\u200cخواهم", id="ZWNJ"),
        pytest.param("ශ්\u200dරී അവന്\u200d র\u200d্যাব", id="ZWJ"),
        pytest.param("𑀅𑀲𑁄𑀓", id="Brahmi"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_word_keeps_its_marks(text, form):
    written = unicodedata.normalize(form, "(" + text.replace(" ", "। ") + ")!")
    assert words_of_message(written) == unicodedata.normalize("NFC", text).split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't_stop, 2day!", "don t stop 2day"),
        ("❤\ufe0flove👩\u200d💻you\ufe0f", "love you"),
        ("\u0301a \u200cb\u200c \u0301", "a b"),
        ("co\xadop\u200e", "coop"),
        ("ที่\u200bนี่", "ที่ นี่"),
        ("ΟΔΟΣ ΟΔΟΣ.Α", "οδος οδος α"),
    ],
)
def test_what_is_no_part_of_a_word(text, expected):
    assert words_of_message(text) == expected.split()
