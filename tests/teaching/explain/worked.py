"""What every worked solution must satisfy."""

from symprob.api import Model
from symprob.limits import Limits

# The default budgets, so that the solutions are those that a user gets; only the clock is kept out of it.
PATIENT = Limits(timeout=900)


def patient_model(text=""):
    return Model(text, limits=PATIENT)


def assert_holds_up(model, answer, question, verdict="correct"):
    """Each chain has rules and passes `check`, or some get `verdict`; the last leads from question to answer."""
    work = answer.to_dict()["work"]
    assert all(line["rules"] for chain in work for line in chain[1:]), work
    chains = [list(dict.fromkeys(line["expression"] for line in chain)) for chain in work]
    chains.append([question, chains[-1][0], chains[-1][-1]])
    verdicts = {text: model.ask(f"check {text}").verdict for text in (" = ".join(each) for each in chains if each[1:])}
    assert {verdict} <= set(verdicts.values()) <= {"correct", verdict}, verdicts
    if not answer.to_dict().get("parameters"):
        assert Model().ask(work[-1][-1]["expression"]).exact == answer.exact
