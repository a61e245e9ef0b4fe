"""An answer's `query`, pasted back into its model, asks the same thing."""

from dataclasses import replace

import pytest

from casebook import read_cases
from symprob.api import Model
from symprob.results import Answer
from symprob.source import Source

CASES = [pytest.param(*case, id=name) for name, *case in read_cases() if not name.startswith("scale/")]


def substance(answer):
    """`explain` is not part of the query, so the work is left out."""
    return {key: value for key, value in replace(answer, work=None).to_dict().items() if key not in ("line", "notes")}


@pytest.mark.parametrize(("text", "folder"), CASES)
def test_a_query_asks_the_same_again(text, folder):
    model = Model()
    for answer in model.stream(Source(text, "case.prob", folder)):
        if isinstance(answer, Answer) and answer.kind != "derivation":
            for pasted in (answer.query, answer.reading.latex):
                again, first = substance(model.ask(pasted + "?")), substance(answer)
                if pasted != answer.query:  # `\frac` brings brackets of its own
                    del again["query"], first["query"]
                assert again == first, pasted
