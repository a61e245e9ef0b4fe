"""Whether a proposition holds in every distribution that the facts allow. Both `?` and `check` ask here.

The ways are tried cheapest first: the graph, the tables, a symbolic proof, plain samples, and last the solver.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, cast

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.decision import Decision, Proof, SizesUnsettled
from symprob.inference.engine import Engine, NeverDefined, Solver, Witness
from symprob.inference.propositions import Asserted, F, Proposition, Step
from symprob.inference.tables import CPT, Underdetermined
from symprob.inference.unroll import require_distinct_values
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Edges, Independence
from symprob.model.facts import FactBase
from symprob.model.rewrite import may_be_undefined, product_of_logs
from symprob.model.terms import TRUE, Expanded, Prob, has_entropy, has_probability, mentioned, parameters_in, walk

if TYPE_CHECKING:
    from symprob.inference.independence import Paths

MOST_VALUES = 4  # the largest instance of a variable of any size in which a counterexample is looked for
_MOST_TO_WIDEN_ALONE = 6
_FEW = 24  # facts, nodes or cells: up to here, two samples cost less than a proof that fails


def decide(engine: Engine, proposition: Proposition[F], share: Fraction = Share.VERDICT) -> Decision[F]:
    """The verdict on a proposition wherever it is defined, with its evidence. The facts must be consistent.

    `share` is how much of the solver's budget may be spent. When that runs out, the verdict is `undecided`.
    """
    search = _Search(engine, proposition)
    try:
        found = search.by_the_graph() or search.by_the_tables()
        if found is None:
            with budget.allow(share):
                found = search.in_every_distribution() if engine.has_tables else search.for_every_parameter()
    except UndefinedValue as fault:
        found = Decision("wrong", obstacle=fault)
    except (Undecided, Underdetermined) as why:
        found = _by_fixed_entropies(engine, proposition, share) or Decision("undecided", obstacle=why)
    except ModelError:  # the E[X] of P(X > E[X]) needs its number, which only these facts give
        if not isinstance(proposition, Step):
            raise
        if (filled := proposition.between(*map(engine.with_thresholds, proposition.sides))) == proposition:
            raise
        found = decide(engine, cast(Proposition[F], filled), share)
        return replace(found, proof=found.proof and Proof("numbers", is_general=False))
    return replace(found, paths=search.paths, tables_used=search.tables_used)


def _by_fixed_entropies(engine: Engine, proposition: Proposition[F], share: Fraction) -> Decision[F] | None:
    """The verdict once numbers stand for the entropies that the facts fix. None if there are no such entropies."""
    if not (engine.model.entropies and has_entropy(*proposition.terms)):
        return None
    from symprob.inference.fixed_entropies import with_fixed_entropies

    in_numbers = partial(with_fixed_entropies, engine)
    if isinstance(proposition, Step):
        filled = cast(Proposition[F], proposition.between(*map(in_numbers, proposition.sides)))
    else:
        filled = proposition.simplified(in_numbers)
    if filled == proposition:
        return None
    found = decide(engine, filled, share)
    if found.failure and found.witness is None:  # so that the entropies themselves can be read where it fails
        with suppress(Undecided), budget.allow(share):
            found = replace(found, witness=engine.solver(*proposition.goals).where_defined(filled))
    return replace(found, proof=found.proof and Proof("numbers", is_general=False))


class _Search(Generic[F]):
    def __init__(self, engine: Engine, proposition: Proposition[F]) -> None:
        self._engine, self._proposition = engine, proposition
        self._evaluator = engine.evaluator()
        self._unlisted = engine.model.unlisted(*proposition.goals)
        self._solver: Solver | None = None
        self.paths: Paths | None = None

    def tables_used(self) -> list[Sequence[CPT]]:
        return [*self._evaluator.tables_used, *(self._solver.tables_used() if self._solver else ())]

    def by_the_graph(self) -> Decision[F] | None:
        """D-separation can prove an independence, and never refute one."""
        asserted, model = self._proposition, self._engine.model
        if not (isinstance(asserted, Asserted) and asserted.is_affirmed and isinstance(asserted.claim, Independence)):
            return None
        from symprob.inference.independence import is_as_stated, paths_between

        paths = self.paths = paths_between(model, asserted.claim)
        if paths is None or paths.open_path is not None:
            if paths and paths.open_path and not is_as_stated(model, paths.open_path):
                self.paths = None
            require_distinct_values(self._engine.instance, mentioned(*asserted.terms))
            return None
        certainty = Prob(TRUE, asserted.claim.condition)
        try:  # impossible evidence leaves it undefined all the same
            self._evaluator.value(certainty, {})
        except Underdetermined:
            self._solver = self._engine.solver(certainty)
            if not self._solver.can_be_defined(certainty):
                for name in self._solver.unlisted:
                    raise Undecided(f"it depends on how many values `{name}` has") from None
                raise UndefinedValue("its condition is impossible in every distribution that the facts allow") from None
        return Decision("proved", Proof("independence", is_general=True))

    def by_the_tables(self) -> Decision[F] | None:
        """None unless the tables give every number that it needs."""
        with suppress(Underdetermined):
            if not self._unlisted:
                finding = self._proposition.read(self._evaluator)
                return (
                    Decision("proved", self._grounds(), finding) if finding.holds else Decision("wrong", None, finding)
                )
        return None

    def _grounds(self) -> Proof:
        """What a step that holds in the tables rests on. Between probabilities, that may be less than the numbers."""
        step, proof = self._proposition, None
        if not any(has_probability(term) or parameters_in(term) for term in step.terms):
            return Proof("nothing", is_general=False)
        if not self._engine.has_distributions and isinstance(step, Step):
            return Proof(self._least_facts(), is_general=False)
        if self._engine.has_tables and isinstance(step, Step) and all(map(has_probability, step.sides)):
            with suppress(Undecided), budget.allow(Share.GROUNDS):
                proof = self._proof()
        return proof if proof and not proof.needs_positive else Proof("numbers", is_general=False)

    def _least_facts(self) -> str:
        """What a step about moments rests on: no fact, only those of independence, or the others too."""
        engine = self._engine
        is_symbolic = all(map(has_probability, self._proposition.terms))
        structural = [fact for fact in engine.facts if isinstance(fact.content, Edges | Independence)]
        for basis, facts in [("nothing", []), ("independence", structural)][: 2 if structural else 1]:
            with suppress(Undecided, UndefinedValue, ModelError), budget.allow(Share.SIDE_QUESTION):
                goals = self._proposition.goals
                if len(facts) == len(engine.facts):
                    return basis
                if is_symbolic and not engine.under(facts).solver(*goals).can_fail(self._proposition):
                    return basis
        return "numbers"

    def in_every_distribution(self) -> Decision[F]:
        """Where the tables leave it open. Raises `Undecided`, or `NeverDefined`."""
        engine, is_defined = self._engine, False
        proposition = self._proposition = self._proposition.simplified(engine.with_thresholds)
        sampled = _sampled(engine, proposition)
        early = list(islice(sampled, 2 if self._is_small() else 0))
        proof = self._proof() if all(finding.holds for _, finding in early) else None
        is_proved = proof is not None and not proof.needs_positive
        if is_proved and self._has_entropy() and not any(map(may_be_undefined, proposition.terms)):
            return Decision("proved", proof)  # facts about entropies have no samples
        for witness, finding in chain(early, sampled):
            if not finding.holds:
                return Decision("wrong", None, finding, witness)
            if is_proved:
                return Decision("proved", proof)
            is_defined = True
        if is_defined and (found := self._without_logs()):
            return found
        solver = self._solver = engine.solver(*proposition.goals)
        is_general = not self._unlisted and not solver.unlisted
        if not is_defined and not solver.can_be_defined(proposition):
            if is_general:
                raise NeverDefined
            return self._for_any_size(solver, None, is_defined=False)
        if is_proved:
            return Decision("proved", proof)
        if not is_general:
            return self._for_any_size(solver, proof, is_defined=True)
        return self._refuted(solver) or Decision("proved", Proof(self._basis(), is_general=False))

    def for_every_parameter(self) -> Decision[F]:
        """Where there are no tables, so that only parameters are open. Raises `Undecided`, or `NeverDefined`."""
        if self._has_entropy() and (proof := self._proof()):
            return Decision("proved", proof)
        solver = self._engine.solver(*self._proposition.goals)
        if not solver.can_be_defined(self._proposition):
            raise NeverDefined
        return self._refuted(solver) or Decision("proved", self._grounds())

    def _has_entropy(self) -> bool:
        """Or a sum that is written for one."""
        terms = self._proposition.terms if self._engine.model.entropies else ()
        return has_entropy(*terms) or any(isinstance(part, Expanded) for part in walk(*terms))

    def _is_small(self) -> bool:
        model = self._engine.instance
        is_few = len(self._engine.facts) <= _FEW and len(model.parents) <= _FEW
        return is_few and model.cell_count(model.bases(mentioned(*self._proposition.terms))) <= _FEW

    def _proof(self) -> Proof | None:
        """A symbolic proof of a step, or of each of the steps that make a claim true. None means "not shown"."""
        from symprob.inference.symbolic.prove import prove

        if self._has_entropy():
            from symprob.inference.shannon import proof_by_shannon

            found = [proof_by_shannon(self._engine, step) for step in self._proposition.steps()]
            return Proof.of_all(list(filter(None, found))) if found and all(found) else None
        if isinstance(self._proposition, Step):
            return prove(self._engine, self._proposition)
        steps, proofs = self._proposition.steps(), []
        with suppress(Undecided), budget.allow(Share.PROOF):
            for step in steps:
                if (proof := prove(self._engine, step)) is None or proof.needs_positive:
                    return None
                proofs.append(proof)
            return Proof.of_all(proofs) if proofs else None
        return None

    def _without_logs(self) -> Decision[F] | None:
        """Sums of logs compare as their products do, and the solver knows only polynomials."""
        step = self._proposition
        if not isinstance(step, Step) or type(step) is not Step:
            return None
        left, right = map(product_of_logs, step.sides)
        if left is None or right is None:
            return None
        found = decide(self._engine, step.between(left, right), Share.WITHOUT_LOGS)
        return Decision("proved", found.proof) if found.verdict == "proved" else None

    def _refuted(self, solver: Solver) -> Decision[F] | None:
        """None if it fails nowhere. The solver's example is read again, in fractions."""
        if (failing := solver.where_it_fails(self._proposition)) is None:
            return None
        finding = self._proposition.read(failing.witness.evaluator())
        if finding.holds:
            raise Undecided("a counterexample failed its check in fractions")
        return Decision("provided" if failing.is_only_at_zeros else "wrong", None, finding, failing.witness)

    def _basis(self) -> str:
        """What a step that the solver proved rests on. Only a step is told that, so only a step is solved again."""
        engine, step = self._engine, self._proposition
        if not engine.facts or (isinstance(step, Step) and _is_provable(engine.under([]), step)):
            return "nothing"
        return "independence" if _is_structural(engine) else "numbers"

    def _for_any_size(self, solver: Solver, proof: Proof | None, is_defined: bool) -> Decision[F]:
        """A failure at one size refutes. Holding at some sizes proves nothing, unless one is typical of them all."""
        engine, proposition, at_a_zero = self._engine, self._proposition, None
        if is_defined and (found := self._for_every_size()):
            return Decision("proved", found)
        names = list(dict.fromkeys([*self._unlisted, *solver.unlisted]))
        wider = [engine.at(each) for each in _widened(engine.instance, names)]
        if proof and any(map(self._can_be_positive, [engine, *wider])):
            wider = []
        else:
            proof = None  # one that needs no zeros says nothing where the facts force one
        for witness, finding in (found for each in wider for found in _sampled(each, proposition)):
            if not finding.holds:
                return Decision("wrong", None, finding, witness)
        for each in [engine, *wider]:
            with suppress(Undecided), budget.allow(Share.ONE_SIZE):
                refuted = self._refuted(each.solver(*proposition.goals))
                if refuted and refuted.verdict == "wrong":
                    return refuted
                at_a_zero = at_a_zero or refuted
        if proof:
            return replace(at_a_zero or Decision("provided"), proof=proof)
        raise SizesUnsettled(MOST_VALUES)

    def _for_every_size(self) -> Proof | None:
        """A proof by the solver that does not depend on the number of values: at a typical size, or by fewer facts."""
        from symprob.inference.symbolic.prove import typical_instance

        engine, steps = self._engine, self._proposition.steps()
        typical = (typical_instance(engine.instance, step) for step in steps)
        if steps and all(each and _is_provable(engine.under([]).at(each[0]), each[1]) for each in typical):
            return Proof("nothing", is_general=True)
        if not self._unlisted and _is_provable(engine.relaxed(), self._proposition):
            return Proof(self._basis(), is_general=False)
        return None

    def _can_be_positive(self, engine: Engine) -> bool:
        """Whether the facts allow a distribution with no zero. False means "not shown"."""
        if _is_structural(engine):
            return True
        with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
            return engine.solver(*self._proposition.goals).can_be_positive()
        return False


def _widened(instance: FactBase, names: Sequence[str]) -> Iterator[FactBase]:
    """More values for one variable at a time, which keeps a counterexample small, and then for all."""
    choices = dict.fromkeys([*((name,) for name in names[:_MOST_TO_WIDEN_ALONE]), tuple(names)])
    for size in range(3, MOST_VALUES + 1):
        for some in choices:
            yield instance.with_sizes(dict.fromkeys(some, size))


def _is_structural(engine: Engine) -> bool:
    return all(isinstance(fact.content, Edges | Independence) for fact in engine.facts)


def _sampled(engine: Engine, proposition: Proposition[F]) -> Iterator[tuple[Witness, F]]:
    """The plain samples in which the proposition is defined, each with what it comes to there."""
    for witness in engine.samples(*proposition.goals):
        try:
            finding = proposition.read(witness.evaluator(), thorough=False)
        except UndefinedValue:
            continue
        yield witness, finding


def _is_provable(engine: Engine, proposition: Proposition[Any]) -> bool:
    """Whether the solver shows that it holds in every distribution that the engine's instance allows.

    False means "not shown": it may be false, or the budget may have run out.
    """
    with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
        if all(finding.holds for _, finding in _sampled(engine, proposition)):
            return not engine.solver(*proposition.goals).can_fail(proposition)
    return False
