"""What holds of entropies in every distribution: the linear consequences of Shannon's inequalities and the facts.

Each joint entropy is an unknown of a linear program. What it proves is true, but it does not prove all that is true.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations, product
from typing import NamedTuple

from symprob.inference.decision import Proof
from symprob.inference.engine import Engine
from symprob.inference.independence import paths_between
from symprob.inference.propositions import Step
from symprob.inference.tables import Underdetermined
from symprob.maths.bignum import as_fraction
from symprob.maths.conditions import ALWAYS, Link, Sign, has_sign
from symprob.maths.lp import linear
from symprob.maths.numbers import UndefinedValue, is_rational
from symprob.maths.polynomial import Polynomial
from symprob.model.claims import Independence, Relation, splits
from symprob.model.functions import fold
from symprob.model.information import LOG_2, log_2
from symprob.model.rewrite import factors_and_divisors
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Expanded,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    conjuncts,
    free_symbols,
    has_entropy,
    is_op,
    measures_in,
    mentioned,
    minus,
    walk,
)

_MOST_TERMS = 6  # that are random, since n of them have 2^n joint entropies
_LINKS: dict[str, Link] = {"=": "=", "<=": ">=", ">=": ">=", "<": ">", ">": ">"}
_FINITE = ("+", "neg", "*", "/", "^")  # these give no infinite value
_PLAIN = (Op, RandomVar, Const, Param, Let, ValueSymbol, Prob, Moment)
_Group = frozenset[Term]


def proof_by_shannon(engine: Engine, step: Step) -> Proof | None:
    """A proof that the step holds wherever it is defined, from as little as will do. None means "not shown"."""
    if type(step) is not Step or step.link not in _LINKS:
        return None
    program = _Program(engine)
    gap = program.form(minus(*step.sides[:: 1 if step.link[0] == ">" else -1]))
    if gap.is_constant:
        return Proof("nothing", is_general=True) if has_sign(gap, _LINKS[step.link]) == ALWAYS else None
    failures = [Sign(-gap, ">" if "=" in step.link else ">=")]
    if step.link == "=":
        failures.append(Sign(gap, ">"))
    for basis, signs in program.premises():
        if all(linear.satisfy([*signs, each]) is None for each in failures):
            return Proof(basis, is_general=basis != "numbers") if linear.satisfy(signs) is not None else None
    return None


def value_by_shannon(engine: Engine, term: Term) -> Fraction | None:
    """The one value that the facts leave a sum of entropies. None means "not shown"."""
    program = _Program(engine)
    if free_symbols(term) or any(each.given != TRUE or each not in _entropies(term) for each in measures_in(term)):
        return None
    if (form := program.form(term)).is_constant:
        return as_fraction(form.constant)
    for _, signs in program.premises():
        for each in linear.image(signs, form, Polynomial.of(1)):
            if isinstance(each.low.value, Fraction | int) and each.low.value == each.high.value:
                return Fraction(each.low.value)
    return None


def _entropies(*terms: Term) -> list[Moment]:
    return [each for each in measures_in(*terms) if isinstance(each, Moment) and each.kind == "entropy"]


class _Program:
    """Numbers the unknowns: each joint entropy, and each other quantity that is not linear in them."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._unknowns = engine, dict[Hashable, Polynomial]()
        self._terms: dict[Term, dict[Term, None]] = {}  # the random ones, by the event that is given

    def _unknown(self, key: Hashable) -> Polynomial:
        return self._unknowns.setdefault(key, Polynomial.unknown(len(self._unknowns)))

    def _joint(self, terms: Sequence[Term], given: Term = TRUE) -> Polynomial:
        self._terms.setdefault(given, {}).update(dict.fromkeys(terms))
        return self._unknown((frozenset(terms), given)) if terms else Polynomial.of(0)

    def _shared(self, left: Terms, right: Terms, others: Terms, given: Term = TRUE) -> Polynomial:
        """I(left; right | others)."""
        apart = self._joint(left + others, given) + self._joint(right + others, given)
        return apart - self._joint(left + right + others, given) - self._joint(others, given)

    def form(self, term: Term) -> Polynomial:
        """The quantity as a linear form."""
        match term:
            case Moment("entropy", terms, given):
                return self._joint(terms, given)
            case Let(_, inner):
                return self.form(inner)
            case Op("+", parts):
                return Polynomial.sum(map(self.form, parts))
            case Op("neg", (inner,)):
                return -self.form(inner)
            case Aggregate() if (weights := _as_defined(term)) is not None:
                return Polynomial.sum(self._joint(sorted(its, key=str)) * weight for its, weight in weights.items())
        if isinstance(number := fold(term, {}), Const) and is_rational(number.value):
            return Polynomial.of(Fraction(number.value))
        if (bits := self._log_2_of(number)) is not None:
            return bits
        if is_op(term, "*", "/"):
            factors = [(self.form(each), is_below) for each, is_below in factors_and_divisors(term)]
            scale, rest = Fraction(1), []
            for form, is_below in factors:
                if form.is_constant and form.constant:
                    scale *= as_fraction(form.constant) ** (-1 if is_below else 1)
                else:
                    rest.append((form, is_below))
            if len(rest) == 1 and not rest[0][1]:
                return rest[0][0] * scale
        return self._unknown(term)

    def _log_2_of(self, term: Term) -> Polynomial | None:
        match term:
            case Op("/", (Op("log", (Const(int(n)),)), below)) if below == LOG_2 and n > 0:
                return Polynomial.of(n.bit_length() - 1) if n.bit_count() == 1 else self._unknown(n)
        return None

    def premises(self) -> Iterator[tuple[str, list[Sign]]]:
        """Ever more that is known of the unknowns, each time with what it rests on."""
        stated, own = [], {given: dict(terms) for given, terms in self._terms.items()}
        if any(len(terms) > _MOST_TERMS for terms in own.values()):
            return
        for link, left, right in self._stated():
            form = self.form(minus(left, right)) * (-1 if link[0] == "<" else 1)
            stated.append(Sign(form, _LINKS[link]))
        widest = {given: tuple(terms) for given, terms in self._terms.items()}
        if any(len(terms) > _MOST_TERMS for terms in widest.values()):
            widest = {given: tuple(terms) for given, terms in own.items()}
        widest = {given: self._with_neighbours(terms, given) for given, terms in ({TRUE: ()} | widest).items()}
        stages = {
            "nothing": (each for given, terms in widest.items() for each in self._always(terms, given)),
            "independence": (
                Sign(each, "=") for given, its in widest.items() for each in self._independent(its, given)
            ),
            "numbers": chain(stated, *(self._by_size(terms, given) for given, terms in widest.items())),
        }
        signs: list[Sign] = []
        for basis, its in stages.items():
            if more := [each for each in its if not each.polynomial.is_constant]:
                yield basis, (signs := signs + more)

    def _stated(self) -> Iterator[tuple[str, Term, Term]]:
        claims = (fact.content.formula for fact in self._engine.facts if isinstance(fact.content, Relation))
        for part in (part for claim in claims for part in conjuncts(claim)):
            if is_op(part, *_LINKS) and has_entropy(part) and not free_symbols(part):
                yield part.operator, part.operands[0], part.operands[1]

    def _independences(self, given: Term) -> Iterator[Independence]:
        """Those that hold where the event happens, without the variables that it fixes."""
        fixed = {each: _fixed_by(each) for each in conjuncts(given)}
        for claim in (fact.content for fact in self._engine.facts if isinstance(fact.content, Independence)):
            stated = set(conjuncts(claim.condition))
            if stated <= fixed.keys() and all(its in claim.given for each, its in fixed.items() if each not in stated):
                yield replace(claim, given=tuple(each for each in claim.given if each not in fixed.values()))

    def _with_neighbours(self, terms: Terms, given: Term) -> Terms:
        """With the variables that they are built from, or that an independence holds, as far as there is room."""
        found = dict.fromkeys(terms)
        parts = (self._parts(each) or () for each in terms)
        for more in (*parts, *(each.members + each.given for each in self._independences(given))):
            if len(wider := found | dict.fromkeys(more)) <= _MOST_TERMS:
                found = wider
        return tuple(found)

    def _parts(self, term: Term) -> Terms | None:
        """The variables of which it is a function. None for one that has no definition, or is not plain."""
        inner = self._engine.model.variables[term.name].definition if isinstance(term, RandomVar) else term
        return None if inner is None or not self._is_plain(inner) else tuple(map(RandomVar, mentioned(inner)))

    def _is_plain(self, term: Term) -> bool:
        """Whether named variables settle it. They do not settle a member of a chain, or a first time."""
        variables, parts = self._engine.model.variables, list(walk(term))
        definitions = (variables[each.name].definition for each in parts if isinstance(each, RandomVar))
        return all(isinstance(each, _PLAIN) for each in parts) and all(map(self._is_plain, filter(None, definitions)))

    def _recoverable(self, term: Term, parts: Terms) -> list[Term]:
        """The parts that the term gives back, with the others known: X + Y and Y give X."""
        model = self._engine.model
        inner = model.variables[term.name].definition if isinstance(term, RandomVar) else term
        if inner is None or not all(model.unlisted(each) and self._parts(each) is None for each in parts):
            return []
        return [each for each in parts if _is_one_to_one(inner, each)]

    def _always(self, terms: Terms, given: Term) -> Iterator[Sign]:
        """The elemental inequalities, which imply all of Shannon's; and that a function adds nothing to its parts."""
        for term in terms:
            yield Sign(self._shared((term,), (term,), tuple(each for each in terms if each != term), given), ">=")
            if (parts := self._parts(term)) is not None and set(parts) <= set(terms):
                yield Sign(self._shared((term,), (term,), parts, given), "=")
                for part in self._recoverable(term, parts):
                    rest = (term, *(each for each in parts if each != part))
                    yield Sign(self._shared((part,), (part,), rest, given), "=")
        yield from (Sign(self._shared((a,), (b,), others, given), ">=") for a, b, others in _pairs(terms))

    def _independent(self, terms: Terms, given: Term) -> Iterator[Polynomial]:
        """Informations that are 0, by a fact or by the graph."""
        for claim in (each for each in self._independences(given) if set(each.given) <= set(terms)):
            for sides in splits(claim):
                left, right = (tuple(each for each in side if each in terms) for side in sides)
                yield from [self._shared(left, right, claim.given, given)] if left and right else []
        fixed = [_fixed_by(each) for each in conjuncts(given)]
        for a, b, others in _pairs(terms) if self._engine.model.parents and None not in fixed else ():
            known = tuple(dict.fromkeys([*others, *filter(None, fixed)]))
            if a in known or b in known or not all(map(self._is_plain, (a, b, *known))):
                continue
            paths = paths_between(self._engine.model, Independence(((a,), (b,)), known, TRUE))
            yield from [self._shared((a,), (b,), others, given)] if paths and paths.open_path is None else []

    def _by_size(self, terms: Terms, given: Term) -> Iterator[Sign]:
        """A variable with n values has at most log₂ n bits, and the facts may say how many."""
        model = self._engine.model
        for term in terms:
            if isinstance(term, RandomVar) and not model.unlisted(term) and not model.has_infinitely_many(term.name):
                most = self.form(log_2(Const(len(model.values(term.name)))))
                yield Sign(most - self._joint((term,), given), ">=")
                yield from self._by_its_table(term, given)

    def _by_its_table(self, term: Term, given: Term) -> Iterator[Sign]:
        if self._engine.has_tables:
            with suppress(Underdetermined, UndefinedValue):
                if is_rational(bits := self._engine.evaluator().value(Moment("entropy", (term,), given), {})):
                    yield Sign(self._joint((term,), given) - Polynomial.of(Fraction(bits)), "=")


def _fixed_by(event: Term) -> Term | None:
    """The variable of `X = 1`, `A` or `not A`."""
    match event:
        case Op("=", (RandomVar() as variable, Const())) | Op("not", (RandomVar() as variable,)):
            return variable
    return event if isinstance(event, RandomVar) else None


def _is_one_to_one(term: Term, variable: Term) -> bool:
    """Whether the term has the variable once, under sums and factors that are numbers other than 0."""
    if not isinstance(term, Op):
        return term == variable
    if len(inside := [each for each in term.operands if variable in walk(each)]) != 1:
        return False
    others = [each for each in term.operands if each != inside[0]]
    is_scaled = all(isinstance(each, Const) and is_rational(each.value) and each.value != 0 for each in others)
    is_shifted = is_op(term, "+", "neg") and all(
        not isinstance(each, Op) or each.operator in _FINITE for each in walk(term)
    )
    return (is_shifted or (is_op(term, "*", "/") and is_scaled)) and _is_one_to_one(inside[0], variable)


def _pairs(terms: Terms) -> Iterator[tuple[Term, Term, Terms]]:
    """Each two terms, with each set of the others."""
    for a, b in combinations(terms, 2):
        rest = [each for each in terms if each not in (a, b)]
        yield from ((a, b, others) for size in range(len(rest) + 1) for others in combinations(rest, size))


class _Summand(NamedTuple):
    """A number times powers of marginals and of log 2, times at most one log of a marginal, summed over variables."""

    scale: Fraction
    powers: Counter[_Group | Term]
    logged: tuple[_Group, ...] = ()
    summed: tuple[Term, ...] = ()


def _as_defined(term: Aggregate) -> dict[_Group, Fraction] | None:
    """A sum such as Σ P(x, y) log₂ P(y | x), as the weight of each joint entropy in it. None if it is no such sum."""
    found: dict[_Group, Fraction] = {}
    for scale, powers, logged, summed in _summands(term) or [_Summand(Fraction(1), Counter())]:
        whole = frozenset(summed)
        is_a_mean = len(whole) == len(summed) and {key: n for key, n in powers.items() if n} == {whole: 1, LOG_2: -1}
        if not is_a_mean or len(logged) != 1:
            return None
        found[logged[0]] = found.get(logged[0], Fraction(0)) - scale
    return found if not free_symbols(term) else None


def _summands(term: Term) -> list[_Summand] | None:
    """The term multiplied out. None if some part of it is no probability of whole variables, log or number."""
    one = _Summand(Fraction(1), Counter())
    match term:
        case Expanded("if", (_, _, inner)):
            return _summands(inner)
        case Const(value) if is_rational(value):
            return [one._replace(scale=Fraction(value))]
        case Prob(event, given) if (both := _variables(event, given)) and (below := _variables(given)) is not None:
            powers = Counter[_Group | Term]([both])
            powers.subtract([below] if below else [])
            return [one._replace(powers=powers)]
        case Moment("entropy", terms, given) if (below := _variables(given)) is not None:
            logs = ((below.union(terms), -1), (below, 1))
            return [_Summand(Fraction(sign), Counter({LOG_2: -1}), (its,)) for its, sign in logs if its]
        case Op("log") if term == LOG_2:
            return [one._replace(powers=Counter([LOG_2]))]
        case Op("log", (inner,)):
            match _summands(inner):
                case [_Summand(1, powers, (), ())] if LOG_2 not in powers:
                    marginals = ((its, n) for its, n in powers.items() if n and isinstance(its, frozenset))
                    return [_Summand(Fraction(n), Counter(), (its,)) for its, n in marginals]
        case Op("/", (above, below)):
            match _summands(below):
                case [_Summand(scale, powers, (), ())] if scale:
                    inverse = _Summand(1 / scale, Counter({key: -n for key, n in powers.items()}))
                    return _multiplied([_summands(above), [inverse]])
        case Op("neg", (inner,)):
            return _multiplied([_summands(inner), [one._replace(scale=Fraction(-1))]])
        case Op("*", factors):
            return _multiplied(list(map(_summands, factors)))
        case Op("+", parts) if None not in (found := list(map(_summands, parts))):
            return [each for its in found for each in its or ()]
        case Aggregate("sum", symbols, body) if not any(each.copy or each.among for each in symbols):
            summed = tuple(RandomVar(each.variable) for each in symbols)
            return _multiplied([_summands(body), [one._replace(summed=summed)]])
    return None


def _multiplied(factors: Sequence[list[_Summand] | None]) -> list[_Summand] | None:
    if None in factors:
        return None
    found = []
    for parts in product(*(each or () for each in factors)):
        scale, powers = Fraction(1), Counter[_Group | Term]()
        for each in parts:
            scale *= each.scale
            powers.update(each.powers)
        logged, summed = (its for each in parts for its in each.logged), (x for each in parts for x in each.summed)
        found.append(_Summand(scale, powers, tuple(logged), tuple(summed)))
    return found


def _variables(*events: Term) -> _Group | None:
    """The X and Y of `X = x, Y = y`. None if the events say anything else."""
    found: list[Term] = []
    for part in (part for event in events for part in conjuncts(event)):
        match part:
            case Op("=", (RandomVar(name) as variable, ValueSymbol(own, 0, among=()))) if name == own:
                found.append(variable)
            case _:
                return None
    return frozenset(found)
