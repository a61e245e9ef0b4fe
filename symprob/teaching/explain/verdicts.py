"""The work behind a verdict: a proof, the numbers that decide it, or a counterexample."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, permutations, product

import networkx as nx

from symprob import budget, limits, results
from symprob.budget import Share
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.independence import Paths, paths_between
from symprob.inference.judge import sides_of
from symprob.inference.propositions import Asserted
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import Exact, is_rational, order, parameters, tidied
from symprob.model.claims import Claim, Disjoint, Independence, Relation, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.infinite_distributions import Normal
from symprob.model.rewrite import without_lets
from symprob.model.support import Reals
from symprob.model.terms import (
    LINKS,
    TRUE,
    Aggregate,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    measures_in,
    mentioned,
    op,
    walk,
    with_values,
)
from symprob.model.unrolling import unrolled_claim
from symprob.model.variables import Kind, label
from symprob.model.worked_lines import Worked
from symprob.phrases import with_and
from symprob.render.evidence import every_path
from symprob.source import Span
from symprob.teaching import laws
from symprob.teaching.check.general_claims import comparisons_for
from symprob.teaching.check.small_sizes import Sized, settings, visit_small_sizes
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.book_forms import puts_together
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_distribution
from symprob.teaching.explain.from_tables.number_sources import counts_of
from symprob.teaching.explain.long_numbers import with_short_numbers
from symprob.teaching.explain.moves import Move, WorkingLine, chain_of, lines_in, operands_of, unrolled_sums
from symprob.teaching.explain.numerals import TooLong, number_term, worked_text
from symprob.teaching.explain.on_moments.linear_parts import multiples
from symprob.teaching.explain.proving.grounds import as_the_facts_spell, has_numbers, symbol_for_values, taking_its
from symprob.teaching.explain.proving.judged_proofs import FAULTS, Prover
from symprob.teaching.explain.proving.refuting import equations_for, refutation, smallest
from symprob.teaching.explain.reasons import named
from symprob.teaching.explain.writer import NO_WORKING, SolutionWriter, work_in_one_form, write_chains

_NO_WORK = results.Work((NO_WORKING,), is_derivation=False)
_NOT_A_FINDING = "This is a property of the model, not a finding from the data."
_MOST_WORKED = 2  # values of a claim's symbols that each get chains; of more, one does, and a table has them all
_LONGEST_QUOTED = 9  # characters of a number in a sentence
_WORK_PER_PATH = 8
_LONGEST_ADDED = 4  # lines of a proof that follows the blocked paths
_LONGEST_AIM = 80  # characters of the equation that is announced
_MOST_ROWS = 48  # in a table
_MOST_VALUES = 256  # that are compared
_MOST_COMPARISONS = 11  # as for the independence of four events


def work_on_a_claim(workspace: Sized, engine: Engine, claim: Claim, answer: results.Answer) -> results.Work:
    """The worked solution behind the answer to a claim."""
    return _Case(workspace, engine, claim, answer.span).work(answer)


def _joined(*works: results.Work) -> results.Work:
    return results.Work(tuple(part for each in works for part in each.parts), all(it.is_derivation for it in works))


def _said(*sentences: str) -> results.Work:
    return results.Work(tuple(map(results.Prose, filter(None, sentences))), is_derivation=True)


def _argued(parts: Sequence[results.WorkPart] | None) -> results.Work | None:
    return results.Work(tuple(parts), is_derivation=True) if parts else None


def _ending_in(work: results.Work, formula: Term) -> results.Work:
    """The work with its last chain cut short at the formula, or taken on to it."""
    *earlier, last = work.parts
    if not isinstance(last, results.Chain) or "undefined" in last.lines[-1].expression.text:
        return work
    end = results.WorkLine(Worked(formula), ("algebra",))
    texts = [line.expression.text for line in last.lines]
    lines = last.lines[: texts.index(end.expression.text) + 1] if end.expression.text in texts else (*last.lines, end)
    return replace(work, parts=(*earlier, results.Chain(lines, None)))


def _rules(work: results.Work) -> set[str]:
    return {rule for line in lines_in(work.parts) for rule in line.rules}


def _is_worth_adding(proof: results.Work) -> bool:
    """Whether it is one chain, with no sums, that does more than restate the claim."""
    chain, *others = proof.parts
    lines = chain.lines if isinstance(chain, results.Chain) and not others else ()
    return 2 < len(lines) <= _LONGEST_ADDED and not any("marginalization" in line.rules for line in lines)


class _Case:
    def __init__(self, workspace: Sized, engine: Engine, claim: Claim, span: Span) -> None:
        self._workspace, self._engine, self._claim, self._span = workspace, engine, claim, span
        self._model = workspace.model
        self._context = Context(engine, all_of(terms_of(claim)))
        self._has_sizes = bool(self._model.families) and self._model.families.bear_on(self._model, claim)
        self._between = (
            paths_between(self._model, claim) if isinstance(claim, Independence) and not self._has_sizes else None
        )

    def work(self, answer: results.Answer) -> results.Work:
        verdict = answer.verdict if isinstance(answer, results.Verdict) else "undefined"
        is_separated = verdict == "yes" and self._between is not None and self._between.open_path is None
        if is_separated and (assumed := self._by_naive_bayes()):
            return replace(assumed, replaces_the_reason=True)
        are_paths_decisive = is_separated or verdict in ("depends", "undecided")
        found = None
        with suppress(*FAULTS):
            if verdict == "undefined":
                found = self._why_undefined()
            elif is_separated:
                found = self._by_the_graph()
            elif verdict != "undecided":
                found = self._by_the_covariance(verdict) or self._by_densities(verdict)
                examples = getattr(answer, "examples", ())
                found = found or (self._why_true() if verdict == "yes" else self.why_false(verdict == "no", examples))
        is_shown = verdict == "depends" and bool(found and found.is_derivation)
        reason = "" if is_shown or is_separated else getattr(answer, "reason", "")
        paths = self._paths(reason) if are_paths_decisive else _said()
        work = _joined(paths, found or (_said() if is_separated else _NO_WORK))
        is_argued = (
            verdict in ("yes", "no")
            and work.is_derivation
            and (isinstance(self._claim, Relation) or any(isinstance(part, results.Chain) for part in work.parts))
            and bool(work.parts)
        )
        return replace(work, replaces_the_reason=is_argued or is_shown or is_separated)

    def _paths(self, reason: str) -> results.Work:
        """Each path between the sides of an independence, or nothing if the verdict's reason has them all."""
        most = max(1, limits.current().max_work // _WORK_PER_PATH)
        found = every_path(self._between, most) if self._between else []
        if self._between and not found:
            return _said("No path in the graph joins them.")
        if all(path in reason for path in found):
            return _said()
        if self._between and len(found) > most and self._between.open_path is None:
            return _said(f"{_all_blocked(self._between)} For instance, {found[0]}.")
        if len(found) == 1:
            return _said(
                f"The only path between them, {re.sub(r' (?=is (blocked at|open))', ', ', found[0], count=1)}."
            )
        return _said("\n".join(["The paths between them:", *(f"  {path}" for path in found)]))

    def _chains(self, terms: Sequence[Term]) -> results.Work | None:
        """The planner's chains for the terms that are not plain. In an independence, each factor has its own."""

        def write(writer: SolutionWriter) -> None:
            for term in (each for each in dict.fromkeys(terms) if not self._is_plain(each)):
                factors = operands_of("*", term) if isinstance(self._claim, Independence) else (term,)
                stated = {it: move for it in factors if factors[1:] and (move := self._stated(it))}
                write_chains(writer, [each for each in factors if each not in stated])
                if factors[1:]:
                    values = Op("*", tuple(map(self._number, factors)))
                    numbers = WorkingLine(values, tuple(stated.values()), len(stated) < len(factors))
                    writer.add(chain_of(term, [numbers, WorkingLine(self._number(term))], self._value(term)))

        return work_in_one_form(self._context, False, write) or work_in_one_form(self._context, True, write)

    def _stated(self, term: Term) -> Move | None:
        move = self._context.givens.look_up(term) if isinstance(term, Prob) else None
        return move if move and move.rule == "given" and isinstance(fold(move.result, {}), Const) else None

    def _number(self, term: Term) -> Term:
        return as_the_facts_spell(self._engine, self._context.fixed(term))

    def _is_plain(self, term: Term) -> bool:
        value = None if has_probability(term) else self._value(term)
        if parameters(value) if value is not None else not has_probability(term) and not free_symbols(term):
            return not any(self._context.givens.definition(each) for each in walk(term))
        return isinstance(term, Const) or (value is not None and worked_text(number_term(value)) == worked_text(term))

    def _value(self, term: Term) -> Exact | None:
        """Its value or its formula, if the facts give it one."""
        is_open = self._engine.has_tables and (self._has_sizes or self._model.unlisted(term))
        with suppress(*FAULTS):
            if not (is_open or self._listed(term) or self._engine.is_seen_to_vary(term, with_parameters=False)):
                return None if (value := self._context.value(term)) is None else tidied(value)
        return None

    def _listed(self, term: Term) -> list[ValueSymbol]:
        """Its symbols, but for those with endless values, in which a value is a formula."""
        return [symbol for symbol in free_symbols(term) if not self._model.is_endless(symbol)]

    def _why_undefined(self) -> results.Work | None:
        claim = self._claim
        conditions = [each.given for each in walk(*terms_of(claim)) if isinstance(each, Prob | Moment)]
        conditions += [claim.condition] if isinstance(claim, Independence) else []
        zeros = [chance for each in conditions if self._value(chance := Prob(each, TRUE)) == 0][:1]
        chains = self._chains(zeros) if zeros else None
        return chains and _joined(chains, _said("Nothing is defined given an event of probability 0."))

    # A claim that holds.

    def _why_true(self) -> results.Work | None:
        claim, comparisons = self._claim, list(islice(self._comparisons(), _MOST_COMPARISONS + 1))
        if not 0 < len(comparisons) <= _MOST_COMPARISONS:
            return None
        start = end = ""
        if not isinstance(claim, Relation):
            each_value = ", for all values" if any(map(free_symbols, comparisons)) else ""
            start = f"We must show that {with_and([worked_text(each) for each in comparisons])}{each_value}."
            end = "So they are independent."
        if isinstance(claim, Disjoint):
            end = "So they make a partition." if claim.exhaustive else "So they are disjoint."
        works = [self._shown_true(each) for each in comparisons]
        return _joined(_said(start), *filter(None, works), _said(end)) if all(works) else None

    def _is_fitted(self, name: str) -> bool:
        return name in self._model.measured or counts_of(self._model, name) is not None

    def _by_naive_bayes(self) -> results.Work | None:
        """For features given the class, in a model of data in which the class is the one parent of every column."""
        claim, model = self._claim, self._model
        if not isinstance(claim, Independence) or len(given := mentioned(*claim.given, claim.condition)) != 1:
            return None
        features = mentioned(*claim.members)
        if given[0] in features or not all(map(self._is_fitted, (*features, *given))):
            return None
        columns = (name for name in model.variables if name not in given and self._is_fitted(name))
        if any(tuple(model.parents.get(name, ())) != given for name in columns):
            return None
        words = f"Naive Bayes assumes that the features are independent given the class, {named(given)}"
        if claim.condition == TRUE and all(isinstance(each, RandomVar) for each in (*claim.members, *claim.given)):
            factors = " ".join(f"P({named([name])} | {named(given)})" for name in features)
            words += f", so P({named(features)} | {named(given)}) = {factors}" if len(features) == 2 else ""
        return _said(f"{words}.", _NOT_A_FINDING)

    def _by_the_graph(self) -> results.Work | None:
        """What blocked paths mean for the probabilities, with its proof if the factorization gives a short one."""
        comparisons = list(islice(self._comparisons(), 2))
        proof = self._proof(comparisons[0]) if len(comparisons) == 1 else None
        has_paths = self._between is not None and any(self._between.all(1))
        end = _said(f"{'No path is open, so' if has_paths else 'So'} by d-separation they are independent.")
        if all(map(self._is_fitted, mentioned(*terms_of(self._claim)))):
            end = _joined(end, _said(_NOT_A_FINDING))
        if proof and "independence" not in _rules(proof) and _is_worth_adding(proof):
            return _joined(end, _said("The factorization shows it too:"), proof)
        if not any(is_op(each, *LINKS) for each in walk(*terms_of(self._claim))):
            return end
        return _joined(_said("In terms of probabilities:"), proof) if proof else self._why_true() or end

    def _by_the_covariance(self, verdict: str) -> results.Work | None:
        """For two linear combinations of independent normals, whose covariance settles it."""
        claim = self._claim
        if not isinstance(claim, Independence) or claim.given or claim.condition != TRUE or len(claim.members) != 2:
            return None
        parts = (each for term in claim.members for each in multiples(without_lets(self._model, term), lambda it: it))
        if verdict == "depends" or not all(
            isinstance(drawn_distribution(self._context, it.subject), Normal) for it in parts
        ):
            return None
        chains = self._chains([Moment("Cov", claim.members, TRUE)])
        if verdict == "no":
            return chains and _joined(chains, _said("That is not 0, so they are not independent."))
        why = "Linear combinations of independent normals are jointly normal. With covariance 0, they are independent."
        return chains and _joined(chains, _said(why))

    def _by_densities(self, verdict: str) -> results.Work | None:
        """The joint density or mass function of two variables with infinitely many values, beside their own."""
        claim, model = self._claim, self._model
        if not isinstance(claim, Independence) or claim.given or claim.condition != TRUE or verdict == "depends":
            return None
        names = [each.name for each in claim.members if isinstance(each, RandomVar)]
        if not len(names) == len(claim.members) == 2 or not all(map(model.has_infinitely_many, names)):
            return None
        values = tuple(taking_its(symbol_for_values(model, name)) for name in names)
        is_continuous = _has_densities(model, claim)
        terms = [
            Moment("density", it, TRUE) if is_continuous else Prob(all_of(it), TRUE)
            for it in (values[:1], values[1:], values)
        ]
        if None in map(self._context.value, terms) or not (chains := self._chains(terms)):
            return None
        chains = replace(chains, parts=tuple(each for each in chains.parts if not puts_together(each)))
        whole, parts = worked_text(terms[2]), worked_text(op("*", *terms[:2]))
        if verdict == "yes":
            return _joined(chains, _said(f"So {whole} is the product {parts}, and they are independent."))
        return _joined(chains, _said(f"So {whole} is not the product {parts}, and they are not independent."))

    def _comparisons(self) -> Iterator[Op]:
        """Those that together say what the claim does."""
        claim = self._claim
        if isinstance(claim, Relation):
            if all(is_op(each, *LINKS) for each in conjuncts(claim.formula)):
                yield from (it for each in conjuncts(claim.formula) if isinstance(each, Op) for it in _one_by_one(each))
        elif isinstance(claim, Independence) and _has_densities(self._model, claim):
            return  # every value has probability 0, so equations between masses would prove nothing
        elif self._has_sizes:
            yield from filter(None, comparisons_for(claim))
        else:
            yield from equations_for(self._model, claim)

    def _shown_true(self, comparison: Op) -> results.Work | None:
        """By the laws alone where they suffice; else by the numbers, where the facts fix those."""
        rows = self._rows(comparison)
        proof = None
        are_known = bool(rows) and all(self._value(each) is not None for each in measures_in(*rows[0][1]))
        if not (are_known and has_numbers(self._engine)) or all(map(has_probability, comparison.operands)):
            proof = self._proof(comparison) if has_probability(comparison) or not rows else None
            if not rows or (proof and (not are_known or _rules(proof).isdisjoint(["given", "counting"]))):
                return proof
        found = self._by_the_numbers(comparison, rows)
        return found if found and found.is_derivation else proof or self._proof(comparison) or found

    def _proof(self, comparison: Op) -> results.Work | None:
        if any(symbol.among for symbol in free_symbols(comparison)):
            return None  # a line could not say what the symbol stands for
        return _argued(Prover(self._workspace, self._engine, self._span).proof(comparison))

    def _rows(self, comparison: Op) -> list[tuple[tuple[str, ...], list[Term]]]:
        """Each value of its symbols at which the facts fix both sides, with those sides. Nothing if one is open."""
        symbols = self._listed(comparison)
        has_sums = any(isinstance(each, Aggregate) for each in walk(comparison))
        is_unlisted = self._has_sizes or self._model.unlisted(comparison)
        if is_unlisted and (symbols or has_sums):
            return []
        rows = []
        for values in islice(symbol_values(self._model, symbols), _MOST_VALUES + 1):
            numbers = {symbol: int(it) if isinstance(it, bool) else it for symbol, it in values.items()}
            sides = [unrolled_sums(self._model, with_values(side, numbers)) for side in comparison.operands]
            tested = (it for each in walk(*sides) if symbols and is_op(each, *LINKS) for it in each.operands)
            if any(isinstance(each, RandomVar) and self._model.kind(each) is Kind.EVENT for each in tested):
                return []  # the language compares an event with a symbol, but not with every number
            conditions = {each.given for each in walk(*sides) if isinstance(each, Prob)} - {TRUE}
            is_a_formula = comparison.operator == "=" and has_probability(comparison)
            if all(self._value(it) is not None or (is_a_formula and self._is_plain(it)) for it in sides):
                rows.append((tuple(map(label, values.values())), sides))
            elif not any(self._value(Prob(each, TRUE)) == 0 for each in conditions):
                return []
        return rows

    def _by_the_numbers(self, comparison: Op, rows: list[tuple[tuple[str, ...], list[Term]]]) -> results.Work | None:
        worked = rows if len(rows) <= _MOST_WORKED else rows[:1]
        if not (chains := self._chains([side for _, sides in worked for side in sides])):
            return None
        if len(rows) == 1 and not chains.parts and comparison.operator == "=":
            return _argued(chain_of(rows[0][1][0], [WorkingLine(rows[0][1][1])]))
        if len(rows) == 1:
            is_evident = comparison.operator == "=" and any(map(self._is_plain, rows[0][1]))
            end = "" if is_evident else self._compared(comparison.operator, rows[0][1], True)
            if is_evident and not any(isinstance(each, Const) for each in rows[0][1]):
                return _ending_in(chains, next(filter(self._is_plain, rows[0][1])))
            return _joined(self._without_a_circle(chains, rows[0][1]), _said(end))
        values = [[self._value(side) for side in sides] for _, sides in rows]
        headings = tuple(symbol.heading for symbol in self._listed(comparison))
        if len(worked) < len(rows) <= _MOST_VALUES and all(each == values[0] for each in values):
            return _joined(chains, _said(f"Every other value of {with_and(headings)} gives the same two numbers."))
        if len(rows) > _MOST_ROWS:
            return results.Work((*chains.parts, results.Prose("The same is found for each other value.")), False)
        columns = []
        for at, side in enumerate(comparison.operands):
            cells = (results.Row(labels, its[at]) for (labels, _), its in zip(rows, values, strict=True))
            columns.append(results.Example(worked_text(side), headings, tuple(cells)))
        table = results.Prose("The other values go the same way:"), results.Listing(tuple(columns))
        end = "The two sides agree for each value." if comparison.operator == "=" else "It holds for each value."
        return _joined(chains, results.Work(table if len(rows) > len(worked) else (), True), _said(end))

    def _without_a_circle(self, chains: results.Work, sides: Sequence[Term]) -> results.Work:
        """The chains; but if one goes straight from a conditional probability to the other side, by its definition."""
        starts = [
            [line.expression.text for line in it.lines[:2]] for it in chains.parts if isinstance(it, results.Chain)
        ]
        for one, other in permutations(sides):
            if isinstance(one, Prob) and has_probability(other) and [worked_text(one), worked_text(other)] in starts:
                for move in map(Move.of, islice(laws.definition(one, laws.Setting()), 1)):
                    if (rest := self._chains([move.result, other])) and rest.is_derivation:
                        return _joined(results.Work(tuple(chain_of(one, [move.line])), True), rest)
        return chains

    def _compared(self, link: str, sides: Sequence[Term], holds: bool) -> str:
        """The sentence that compares the values of two sides."""
        left, right = map(self._context.fixed, sides)
        numbers = (it if isinstance(it, Const) else self._number(it) for it in sides)
        texts = list(map(worked_text, numbers))
        if holds and link == "=":
            return f"Both sides are {texts[1]}."
        sign = link if parameters(left) or parameters(right) else "<=>"[order(left, right) + 1]
        if not holds and (link == "=" or sign == link):
            why = f"{texts[0]} is not {texts[1]}" if link == "=" else f"{texts[0]} {link} {texts[1]} is false"
        else:
            why = f"{texts[0]} {sign} {texts[1]}"
            short = with_short_numbers(Const(left)) if not is_rational(left) and not parameters(right) else None
            if short and sign in "<>" and order(self._context.fixed(short), right) == order(left, right):
                why = f"{texts[0]} ≈ {worked_text(short)}, which is {'above' if sign == '>' else 'below'} {texts[1]}"
        if not holds and link == "=" and max(map(len, texts)) > _LONGEST_QUOTED:
            why = "the two sides differ"
        if isinstance(self._claim, Independence):
            if isinstance(sides[0], Prob) and is_op(sides[1], "*"):
                joint, factors = (f", {each}," if why.startswith(texts[0]) else "" for each in texts)
                why = f"the joint probability{joint} is not the product{factors[:-1]}"
                if not joint and is_rational(left) and is_rational(right):
                    gap = Const(abs(Fraction(left) - right))
                    short = with_short_numbers(gap, lambda _: True)
                    why = f"the joint probability and the product differ by about {worked_text(short or gap)}"
            return f"Since {why}, they are not independent."
        return f"Since {why}, the claim {'holds' if holds else 'is false'}."

    # A claim that fails, or may.

    def why_false(self, is_always: bool, examples: Sequence[results.Example] = ()) -> results.Work | None:
        if self._has_sizes and not is_always:
            return self._at_the_least_size()
        decision = decide(self._engine, Asserted(self._claim), Share.FULL_SOLUTION)
        quoted = [unrolled_sums(self._model, each) for each in (decision.failure.quoted if decision.failure else ())]
        if not quoted and isinstance(self._claim, Relation):
            quoted = list(sides_of(self._claim.formula) or measures_in(self._claim.formula))
        if is_always and quoted and None not in map(self._value, quoted):
            chains = self._chains(quoted)
            links = [each.operator for each in self._comparisons()] if isinstance(self._claim, Relation) else []
            end = (
                self._compared([*links, "="][0], quoted, False)
                if (links or not isinstance(self._claim, Relation)) and len(quoted) == 2
                else "So the claim is false."
            )
            if isinstance(self._claim, Disjoint) and len(quoted) == 1:
                is_a_gap = self._claim.exhaustive and quoted[0] == Prob(any_of(self._claim.events), TRUE)
                end = "That is not 1, so they are not a partition." if is_a_gap else end
                end = end if self._claim.exhaustive else "That is not 0, so they are not disjoint."
            aim = worked_text(Op("=", tuple(quoted))) if isinstance(self._claim, Independence) and quoted[1:] else ""
            start = _said(f"For independence we would need {aim}." if 0 < len(aim) <= _LONGEST_AIM else "")
            return chains and _joined(start, chains, _said(end))
        if is_always and (found := self._opposite()):
            return found
        if decision.witness is None:
            return None
        with budget.allow(Share.COUNTEREXAMPLE):
            witness = smallest(self._engine, self._claim, decision.witness)
        start, rest = self._what_it_comes_to()
        with budget.allow(Share.COUNTEREXAMPLE):
            parts = refutation(self._engine, rest if examples else self._claim, witness, shown=examples)
        has_a_table = any(isinstance(part, results.Listing) for part in parts)
        ends = (self._where_it_holds(each, not has_a_table) for each in examples if each.title == "holds")
        return _joined(start, results.Work(tuple(parts), True), *ends)

    def _where_it_holds(self, example: results.Example, is_shown: bool) -> results.Work:
        """The other half of `depends`. The verdict's own table is printed only if the work has none."""
        end = "So the facts do not decide the claim."
        if is_shown:
            return _said("But the claim is true in the column “holds”, so the facts do not decide it.")
        is_whole = set(mentioned(*terms_of(self._claim))) <= set(example.variables) and not example.parameters
        if is_whole and len({row.exact for row in example.rows}) == 1:
            even = "But the claim holds when all combinations of values are equally likely, as the facts allow."
            return _said(f"{even} {end}")
        words = results.Prose("But the claim holds in this one, which the facts allow too:")
        table = results.Listing((replace(example, title="probability"),))
        return results.Work((words, table, results.Prose(end)), is_derivation=True)

    def _what_it_comes_to(self) -> tuple[results.Work, Claim]:
        """Where the facts fix one side of the claim's only comparison, what that asks of the other."""
        comparisons = list(islice(self._comparisons(), 2))
        for link, sides in [(each.operator, each.operands) for each in comparisons if len(comparisons) == 1]:
            fixed = [side for side in sides if has_probability(side) and self._value(side) is not None]
            if (
                len(fixed) == 1
                and not parameters(self._context.fixed(fixed[0]))
                and (chains := self._chains(fixed))
                and chains.is_derivation
            ):
                rest = op(link, *(self._number(it) if it in fixed else it for it in sides))
                subject = "They are independent" if isinstance(self._claim, Independence) else "The claim holds"
                work = _joined(chains, _said(f"{subject} exactly when {worked_text(rest)}."))
                return work, self._claim if free_symbols(rest) else Relation(rest)
        return _said(), self._claim

    def _opposite(self) -> results.Work | None:
        """A proof that the comparison goes the other way, if there is only one."""
        found = list(islice(self._comparisons(), 2))
        if len(found) != 1 or free_symbols(first := found[0]):
            return None
        opposites = {"=": "<>", "<=": ">", ">=": "<", "<": [">="], ">": ["<="], "!=": "="}
        for link in opposites[first.operator]:
            opposite = Op(link, first.operands)
            if decide(self._engine, Asserted(Relation(opposite)), Share.SIDE_QUESTION).holds:
                proof = self._proof(opposite)
                return proof and _joined(proof, _said(f"So {worked_text(first)} cannot hold."))
        return None

    def _at_the_least_size(self) -> results.Work | None:
        found: list[results.WorkPart] = []

        def visit(values: dict[str, int]) -> bool:
            plain = unrolled_claim(self._model, self._claim, values)
            if not isinstance(plain, Independence) or len(plain.groups) > 1:
                engine = self._workspace.about(plain)
                decision = decide(engine, Asserted(plain), Share.PROOF)
                if decision.failure:
                    witness = decision.witness and smallest(engine, plain, decision.witness)
                    if witness:
                        found.extend(refutation(engine, plain, witness, f" with {settings(values)}"))
                    else:
                        work = _Case(self._workspace, engine, plain, self._span).why_false(is_always=True)
                        found.extend(_in_sentences(f"For a counterexample, take {settings(values)}:", work))
            return not found

        with budget.allow(Share.SMALL_SIZES):
            visit_small_sizes(self._workspace, terms_of(self._claim), TRUE, self._span, visit)
        return _argued(found)


def _has_densities(model: FactBase, claim: Independence) -> bool:
    """Whether one of its sides or given terms is a quantity that rests on a continuous variable."""
    quantities = (each for each in claim.terms[:-1] if model.kind(each) is not Kind.EVENT)
    return any(isinstance(model.variables[name].support, Reals) for name in model.bases(mentioned(*quantities)))


def _all_blocked(paths: Paths) -> str:
    """Why none of many paths is open. An arrow out of a given variable is what makes it block a path."""
    separation = paths.separation
    names = [each for each in separation.given if isinstance(each, str)]
    rest = separation.graph.to_undirected()
    rest.remove_edges_from(separation.graph.out_edges(names))
    vertices = [[getattr(it, "name", None) for it in group] for group in paths.claim.groups]
    are_cut = all(it in rest for group in vertices for it in group) and not any(
        nx.has_path(rest, a, b) for one, other in combinations(vertices, 2) for a, b in product(one, other)
    )
    if not separation.given:
        return "The sides have no ancestor in common, so each path has a collider, and is blocked there."
    if are_cut and len(names) == len(separation.given):
        return f"Each path runs through one of {named(sorted(names))} in a chain or a fork, and is blocked there."
    return "Each path has a given variable in a chain or a fork, or a collider with nothing given at or below it."


def _one_by_one(comparison: Op) -> Iterator[Op]:
    """What is at most the least of some terms is at most each of them, and likewise for the greatest."""
    link, (left, right) = comparison.operator, comparison.operands
    below, above = ("max", "min") if link[0] == "<" else ("min", "max") if link[0] == ">" else ("", "")
    return (op(link, *pair) for pair in product(operands_of(below, left), operands_of(above, right)))


def _in_sentences(start: str, work: results.Work | None) -> Iterator[results.Prose]:
    """Work that holds at one size only, so that its chains cannot stand as chains."""
    if not work or not work.is_derivation:
        raise TooLong
    lines = [
        "  " + " = ".join(each.expression.text for each in part.lines) if isinstance(part, results.Chain) else part.text
        for part in work.parts
        if not isinstance(part, results.Listing)
    ]
    yield results.Prose("\n".join([start, *lines]))
