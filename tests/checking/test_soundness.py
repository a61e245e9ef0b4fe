from checking import trials

STEPS = 100


def test_verdicts_agree_with_brute_force_and_counterexamples_replay():
    tally, programs = trials.run(STEPS, seed=0)
    assert not any(tally[fault] for fault in trials.FAULTS), "\n\n".join(programs)
    assert tally["undecided"] <= STEPS // 100, "\n\n".join(programs)
    assert tally["proved"] and tally["rounded"] and tally["wrong"]
