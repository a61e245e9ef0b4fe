"""A file as an editor or a word processor saves it reads like a clean one."""

import unicodedata

import pytest

from symprob.api import Model

CLEAN = """Fièvre ~ bernoulli(1/3)  # a prior
Âge ~ {"très jeune": 1/4, 성인: 3/4}
P(Fièvre' | Âge = "très jeune")
P(Âge)
"""
VARIANTS = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "narrow no-break spaces": CLEAN.replace(" ", "\u202f"),
    "curly quotes": CLEAN.replace('"très jeune"', "“très jeune”").replace("'", "’"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "no last line end": CLEAN.rstrip(),
}


def results_of(text, path):
    path.write_bytes(text.encode())
    return [result.to_dict() for result in Model().stream_file(path)]


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_reads_like_a_clean_file(text, tmp_path):
    clean = results_of(CLEAN, tmp_path / "a.prob")
    assert clean[0]["exact"] == "2/3"
    assert results_of(text, tmp_path / "a.prob") == clean
