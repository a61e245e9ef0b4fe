"""The paths that the reason for a verdict on an independence names."""

from symprob import Model


def test_only_a_path_of_stated_edges_is_named() -> None:
    (together,) = Model().run("(X, Y) ~ {(0, 0): 1/2, (1, 1): 1/2}; X ⊥ Y?")
    (in_turn,) = Model().run("X ~ uniform(0..1); Y | X ~ {X: 1}; X ⊥ Y?")
    assert "path" not in str(together)
    assert "the path X → Y is open" in str(in_turn)
