from collections import Counter

from oracle.size_trials import outcomes

LEAST_RIGHT = {"formula": 10, "unrolled": 10, "where": 5, "given": 5, "written": 5, "let": 1, "total": 1, "random": 1}


def test_every_way_to_give_the_size_agrees_with_enumeration():
    found = list(outcomes(range(20)))
    assert [shown for _, outcome, shown in found if outcome == "wrong"] == []
    right = Counter(way for way, outcome, _ in found if outcome == "right")
    assert right >= Counter(LEAST_RIGHT), right
