"""What `decide` finds: a verdict with its evidence, as data. `render.evidence` puts it into words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal

from symprob.budget import Undecided
from symprob.inference.engine import Engine, Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.propositions import F
from symprob.inference.tables import CPT

if TYPE_CHECKING:
    from symprob.inference.independence import Paths

_BASES = ("nothing", "independence", "numbers")


@dataclass(frozen=True)
class Proof:
    """What a proposition that holds was shown by."""

    rests_on: str  # nothing, independence or numbers
    is_general: bool  # for any number of values
    needs_positive: bool = False  # it may fail where a probability is 0
    theorem: str | None = None  # the key in `laws.NAMES` of the one that gave it outright

    @staticmethod
    def of_all(proofs: Sequence["Proof"]) -> "Proof":
        """The proof of a conjunction, from whole proofs of its parts."""
        return Proof(max((each.rests_on for each in proofs), key=_BASES.index), all(each.is_general for each in proofs))


class SizesUnsettled(Undecided):
    """There is no proof for any number of values, and no counterexample with up to `most`."""

    def __init__(self, most: int) -> None:
        super().__init__(f"no proof was found for any number of values, and no counterexample with up to {most}")
        self.most = most


@dataclass(frozen=True)
class Decision(Generic[F]):
    """`provided` means that it holds wherever no outcome has probability 0.

    Only `check` calls a step `approximated` or `rounded`, or `provided` because it fails only off the support.
    A proposition that is defined nowhere is `wrong`, with an `UndefinedValue` as its obstacle and no finding.
    """

    verdict: Literal["proved", "provided", "approximated", "rounded", "wrong", "undecided"]
    proof: Proof | None = None
    finding: F | None = None  # its numbers in the tables, or else in the witness
    witness: Witness | None = None  # where it fails; None if the tables alone show that
    paths: "Paths | None" = None  # between the sides of an affirmed independence; the proof, if none is open
    obstacle: Exception | None = None  # why it is undecided or undefined
    tables_used: Callable[[], list[Sequence[CPT]]] = list

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "provided", "approximated", "rounded")

    @property
    def failure(self) -> F | None:
        """Its numbers in a distribution where it fails."""
        return self.finding if self.finding and not self.finding.holds else None

    @property
    def is_by_the_tables(self) -> bool:
        return self.finding is not None and self.witness is None

    @property
    def reason(self) -> str:
        """The obstacle's own message, if there is one."""
        return str(self.obstacle or "")

    def evaluator(self, engine: Engine) -> Evaluator:
        """For the witness if there is one, and else for the tables."""
        return (self.witness or engine).evaluator()
