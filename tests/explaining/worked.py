"""What every worked solution must satisfy."""

from symprob.api import Model
from symprob.limits import Limits

# With this much time, no solution falls back to a shorter form because the machine is busy.
PATIENT = Limits(solver_time=120, timeout=900)


def patient_model(text=""):
    return Model(text, limits=PATIENT)


def assert_holds_up(model, answer, question):
    """Each chain passes `check` and has rules, and the last leads from the question to the answer."""
    work = answer.to_dict()["work"]
    assert all(line["rules"] for chain in work for line in chain[1:]), work
    chains = [list(dict.fromkeys(line["expression"] for line in chain)) for chain in work]
    for chain in [*chains, [question, chains[-1][0], chains[-1][-1]]]:
        if len(chain) > 1:
            assert model.ask("check " + " = ".join(chain)).verdict == "correct", chain
    if not answer.to_dict().get("parameters"):
        assert Model().ask(work[-1][-1]["expression"]).exact == answer.exact
