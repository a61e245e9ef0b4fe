from symprob import Model


def solution(question):
    return str(Model("R[1..5], S[1..5] ~ deck").ask(f"explain {question}").to_dict())


def test_the_dots_of_a_list_are_no_member():
    text = solution("E[count_distinct(S)]")
    assert "count_distinct(S1, …, S5) = 3" in text
    assert "all_different" not in text


def test_a_suit_is_not_written_out_as_a_definition():
    text = solution("E[count(S = hearts)]")
    assert "5 P(S1 = hearts)" in text
    assert "suit_of" not in text
