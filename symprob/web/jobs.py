"""The work behind each kind of request. It runs in a worker, and yields messages as it goes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symprob.errors import SymprobError
from symprob.limits import Limits
from symprob.pictures import Picture, graph_svg, pictures_for
from symprob.render.html import solution_html
from symprob.render.latex import LatexWriter
from symprob.results import Answer, Failure
from symprob.web.asking import Job, Message
from symprob.web.cards import Cards, figures, notice
from symprob.web.confined import PageModel
from symprob.web.describing import describe

_MOST_ANSWERS = 300
_MOST_NODES = 80


def messages(job: Job, limits: Limits) -> Iterator[Message]:
    if job.kind == "describe":
        return describe(job, limits)
    work = {"answers": _answers, "solution": _solution, "latex": _latex}[job.kind]
    return work(PageModel(job, limits), Cards(job.text))


def _answers(model: PageModel, cards: Cards) -> Iterator[Message]:
    noted: set[str] = set()
    for number, result in enumerate(model.stream(cards.source)):
        if number == _MOST_ANSWERS:
            yield notice(f"These are the first {_MOST_ANSWERS} answers. `symprob run` gives them all.")
            return
        if isinstance(result, Failure):
            yield cards.error(result.error, result.fatal)
            if result.fatal:
                return
        elif isinstance(result, Answer):
            fresh = replace(result, notes=tuple(note for note in result.notes if note not in noted))
            noted.update(result.notes)
            yield cards.answer(fresh, pictures_for(model, result) if result.work else ()) | {"number": number}
    yield from (notice(f"Note: {note}") for note in model.take_notes() if note not in noted)
    yield from _graph(model)


def _graph(model: PageModel) -> Iterator[Message]:
    parents = model.workspace.model.parents
    if any(parents.values()) and len(parents) <= _MOST_NODES:
        with suppress(SymprobError):
            yield {"kind": "graph", "html": figures([Picture("graph", "Dependency graph", graph_svg(model))])}


def _solution(model: PageModel, cards: Cards) -> Iterator[Message]:
    for result in model.stream(cards.source):
        if isinstance(result, Failure):
            yield cards.error(result.error, is_fatal=False)
            return
        if isinstance(result, Answer):
            yield {"kind": "solution", "html": solution_html(result)}
            yield {"kind": "pictures", "html": figures(pictures_for(model, result))}
            return


def _latex(model: PageModel, cards: Cards) -> Iterator[Message]:
    writer = LatexWriter()
    yield {"kind": "latex", "text": writer.opening}
    for result in model.stream(cards.source):
        yield {"kind": "latex", "text": writer.answer(result)} if isinstance(result, Answer) else {"kind": "left-out"}
    yield {"kind": "latex", "text": writer.closing}
