from teaching.check import trials

STEPS = 100
CLAIMS = 48


def test_verdicts_agree_with_brute_force_and_counterexamples_replay():
    tally, programs = trials.run(STEPS, seed=0)
    assert not any(tally[fault] for fault in trials.FAULTS), "\n\n".join(programs)
    assert tally["undecided"] <= STEPS // 100, "\n\n".join(programs)
    assert tally["proved"] and tally["wrong"]


def test_steps_of_every_kind_hold_up_at_zeros_and_ties():
    tally, programs = trials.run_claims(CLAIMS, seed=0)
    assert not programs, "\n\n".join(programs)
    assert tally["undecided"] <= CLAIMS // 4, tally  # these have a variable with any number of values
    assert tally["proved"] and tally["wrong"]
