"""The one walk over a SymPy expression, which puts it in a textbook's order.

It decides the order of the terms, the signs, what stands above and below the bar, and what is a root. `formulas` spells
the result as an answer, and a worked solution puts it in its lines. SymPy is imported only by whoever made the formula.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from symprob.maths.sympy_guard import python_name, with_sympy_lock
from symprob.model.terms import TRUE, Const, Op, Param, Term, children, is_op, joined, op, with_other_sign

if TYPE_CHECKING:
    from sympy import Expr

_ONE, _HALF = Const(Fraction(1)), Const(Fraction(1, 2))
_PLACES_OF_A_TABLE = 4
# By the name of SymPy's class.
_OPERATORS = {
    "Pi": "pi", "Exp1": "e", "Infinity": "oo", "EulerGamma": "euler", "factorial": "!", "binomial": "C", "Abs": "abs",
    "Max": "max", "Min": "min", "Mod": "mod", "gamma": "Γ", "uppergamma": "Γ", "lowergamma": "γ", "beta": "B",
    "zeta": "ζ", "atan": "arctan", "asin": "arcsin", "acos": "arccos", "sign": "sgn", "LambertW": "W", "Or": "or",
    **{name: name for name in "log floor ceiling sin cos tan cot sinh cosh tanh erf erfc Ei".split()},  # noqa: SIM905
}  # fmt: skip
_SIZES = frozenset("kmnN")
_ITERATED = {"Integral": "integral", "Sum": "series"}
_LINKS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_REVERSED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


def textbook_term(formula: "Expr") -> Term:
    """The expression in the order to write it, with each symbol as a parameter.

    No number in it is negative: a sign is a `neg` round a whole product or quotient. A part that has no notation,
    such as the root of a quintic, stays a `Const` that holds SymPy's expression. Beside the operators of the language,
    there are `integral` and `series` (body, variable, limits), `cases` (each formula, then its condition) and `chain`
    (terms, with the sign of a comparison between each two).
    """
    if formula.is_Add:
        return _sum(formula)
    if formula.is_Rational:
        size = Const(Fraction(abs(formula.p), formula.q))
        return op("neg", size) if formula.p < 0 else size
    if formula.is_Mul or _is_divisor(formula):
        return _quotient(formula)
    if formula.is_Symbol:
        return Param(python_name(formula))
    if formula.is_Pow:
        base, exponent = map(textbook_term, formula.args)
        return op("sqrt", base) if exponent == _HALF else op("^", base, exponent)
    return _comparisons([formula]) if formula.is_Relational else _call(formula)


def _call(formula: "Expr") -> Term:
    name, operands = type(formula).__name__, formula.args
    match name:
        case "exp":
            return op("^", op("e"), textbook_term(operands[0]))
        case "NegativeInfinity":
            return op("neg", op("oo"))
        case "Phi" | "Phi_inv":
            return op("Φ" if name == "Phi" else "Φ⁻¹", _as_in_a_table(operands[0]))
        case "betainc" if operands[2] == 0:
            return op("incomplete B", *map(textbook_term, (operands[3], *operands[:2])))
        case "polygamma" if operands[0] in (0, 1):
            return op("ψ′" if operands[0] else "ψ", textbook_term(operands[1]))
        case "Integral" | "Sum" if all(len(limits) == 3 for limits in formula.limits):
            term = textbook_term(_with_factorials(formula) if name == "Sum" else formula.function)
            for limits in formula.limits:
                term = op(_ITERATED[name], term, *map(textbook_term, limits))
            return term
        case "Piecewise":
            before = [None, *(case.cond for case in operands)]
            pairs = ((textbook_term(case.expr), _after(before[at], case.cond)) for at, case in enumerate(operands))
            return op("cases", *(term for pair in pairs for term in pair))
        case "Crossing":
            return Const(formula.caption)
        case "BooleanTrue":
            return TRUE
        case "And":
            return _comparisons(operands)
    return op(_OPERATORS[name], *map(textbook_term, operands)) if name in _OPERATORS else Const(formula)


def _with_factorials(series: "Expr") -> "Expr":
    """Its term, with k! for Γ(k + 1)."""
    import sympy

    def is_whole(operand: "Expr") -> bool:
        number, rest = operand.as_coeff_Add()
        return bool(number.is_Integer and number > 0 and rest in series.variables)

    calls = (call for call in series.function.atoms(sympy.gamma) if is_whole(call.args[0]))
    return series.function.xreplace({call: sympy.factorial(call.args[0] - 1) for call in calls})


def _as_in_a_table(number: "Expr") -> Term:
    """A short decimal, as a table of the normal distribution has it."""
    if not number.is_Rational or number.p < 0 or number.q == 1 or 10**_PLACES_OF_A_TABLE % number.q or number.p > 10**9:
        return textbook_term(number)
    whole, part = divmod(number.p * 10**_PLACES_OF_A_TABLE // number.q, 10**_PLACES_OF_A_TABLE)
    return Const(Fraction(number.p, number.q), f"{whole}.{part:0{_PLACES_OF_A_TABLE}}".rstrip("0"))


def _after(earlier: "Expr | None", condition: "Expr") -> Term:
    """The first case that holds is taken, so `y ≤ 1` after `y ≤ 0` is `0 < y ≤ 1`."""
    if earlier is not None and earlier.is_Relational and condition.is_Relational:
        both = _comparisons([earlier.negated, condition])
        if is_op(both, "chain"):
            return both
    return textbook_term(condition)


def _comparisons(conditions: Sequence["Expr"]) -> Term:
    """All of the conditions, with `0 < y` and `y < 4` as one chain."""
    chains = [_rising(each) for each in conditions if each.is_Relational]
    for chain in sorted(chains, key=lambda each: not each[0].free_symbols):  # from the middle, to make them long
        while chain in chains and (after := next((other for other in chains if _goes_on(chain, other)), None)):
            chains.remove(after)
            chain += after[1:]
    terms: list[Term] = []
    for chain in chains:
        if any(_implies(other, chain) for other in chains):
            continue
        if len(chain) == 3 and not chain[0].free_symbols:  # `y > 0`, not `0 < y`
            chain = [chain[2], _REVERSED.get(chain[1], chain[1]), chain[0]]
        terms.append(op("chain", *(Const(each) if isinstance(each, str) else textbook_term(each) for each in chain)))
    return joined("and", [*terms, *(textbook_term(each) for each in conditions if not each.is_Relational)], TRUE)


def _rising(relation: "Expr") -> list["Expr"]:
    """Its sides from the lesser to the greater, with its sign between them. `λ - t > 0` is `t < λ`."""
    left, link, right = relation.lhs, _LINKS[relation.rel_op], relation.rhs
    if 0 in (left, right) and (gap := left - right).is_Add:
        taken = [-term for term in gap.args if _is_negative(term)]
        if 0 < len(taken) < len(gap.args):
            left, right = gap + gap.func(*taken), gap.func(*taken)
    return [right, _REVERSED[link], left] if link in ">≥" else [left, link, right]


def _goes_on(chain: list["Expr"], other: list["Expr"]) -> bool:
    are_orders = chain[1] in _REVERSED and other[1] in _REVERSED
    return are_orders and other is not chain and chain[-1] == other[0] and bool(other[0].free_symbols)


def _implies(chain: list["Expr"], other: list["Expr"]) -> bool:
    """Whether `other` is one comparison that follows from a longer chain, as `0 < x` does from `0 < y < x`."""
    if not (len(chain) > len(other) == 3 and other[1] in "<≤" and other[0] in chain[::2] and other[2] in chain[::2]):
        return False
    links = chain[1::2][chain[::2].index(other[0]) : chain[::2].index(other[2])]
    return "<" in links or (bool(links) and other[1] == "≤")


def _holds_iterated(formula: "Expr") -> bool:
    """SymPy would take seconds to sort such terms, since it works out their values."""
    return type(formula).__name__ in _ITERATED or any(map(_holds_iterated, formula.args))


@with_sympy_lock  # to order terms, SymPy evaluates them
def _sum(formula: "Expr") -> Term:
    terms = sorted(formula.args, key=_holds_iterated) if _holds_iterated(formula) else formula.as_ordered_terms()
    if not (formula.free_symbols and formula.is_rational_function()):
        terms.sort(key=lambda term: (_is_negative(term), term.is_Rational == _is_negative(term)))
    elif _is_negative(terms[0]) and len(formula.free_symbols) == 1:  # 1 + p - p^2, with its powers still in order
        terms.reverse()
    lead = next((term for term in terms if not _is_negative(term)), terms[0])  # 1 - p, not -p + 1
    terms.remove(lead)
    rest = (with_other_sign(textbook_term(-term)) if _is_negative(term) else textbook_term(term) for term in terms)
    signed = [textbook_term(lead), *rest]
    if is_op(signed[0], "neg"):  # its sign came out of a bracket
        signed.sort(key=lambda term: is_op(term, "neg"))
    return op("+", *signed)


@with_sympy_lock
def _quotient(formula: "Expr") -> Term:
    number, rest = formula.as_coeff_Mul(rational=True)
    parts = rest.args if rest.is_Mul else (rest,)
    iterated = [each for each in parts if type(each).__name__ in _ITERATED]
    ordered = [each for each in parts if each not in iterated] if _holds_iterated(rest) else rest.as_ordered_factors()
    negative, factors = _upright(number.p < 0, sorted(ordered, key=_place_in_a_product))
    negative, factors = _without_signs(negative, factors)
    above = [textbook_term(factor) for factor in factors if not _is_divisor(factor)]
    below = [textbook_term(factor.base**-factor.exp) for factor in factors if _is_divisor(factor)]
    _to_base_two(above, below)
    whole = _under_one_root(above, below, number.q)
    top, bottom = _product(abs(number.p), above), _product(whole, below)
    size = top if bottom == _ONE else op("/", top, bottom)
    if iterated:  # last, and outside the fraction
        size = _product(1, [*(size.operands if is_op(size, "*") else [size]), *map(textbook_term, iterated)])
    return op("neg", size) if negative else size


def _place_in_a_product(factor: "Expr") -> int:
    """C(n, k) leads, and a Greek parameter comes before a variable: λt."""
    base = factor.base if factor.is_Pow else factor
    if type(base).__name__ == "binomial" or (base.is_Rational and not factor.free_symbols):
        return 0
    return 1 if base.is_NumberSymbol or (base.is_Symbol and not python_name(base).isascii()) else 2


def _to_base_two(above: list[Term], below: list[Term]) -> None:
    """Writes log(x)/log(2) in the lists as log2(x)."""
    logs, base = [at for at, each in enumerate(above) if is_op(each, "log")], op("log", Const(Fraction(2)))
    if len(logs) == 1 and base in below:
        below.remove(base)
        above[logs[0]] = Op("log2", children(above[logs[0]]))


def _under_one_root(above: list[Term], below: list[Term], denominator: int) -> int:
    """SymPy writes 1/√(2π) as √2/(2√π). Joins such roots in the lists, and returns what is left to divide by."""
    pi = op("pi")
    for root in above:
        match root:
            case Op("sqrt", (Const(Fraction() as number) as inner,)) if number.denominator == 1:
                if op("sqrt", pi) in above:
                    above.remove(op("sqrt", pi))
                    above[above.index(root)] = op("sqrt", op("*", inner, pi))
                elif op("sqrt", pi) in below and denominator % number == 0:
                    above.remove(root)
                    below[below.index(op("sqrt", pi))] = op("sqrt", op("*", inner, pi))
                    return denominator // number.numerator
                elif op("sqrt", pi) in below:
                    below.remove(op("sqrt", pi))
                    above[above.index(root)] = op("sqrt", op("/", inner, pi))
                break
    return denominator


def _product(number: int, factors: Sequence[Term]) -> Term:
    return joined("*", (term for term in [Const(Fraction(number)), *factors] if term != _ONE), _ONE)


def _upright(negative: bool, factors: list["Expr"]) -> tuple[bool, list["Expr"]]:
    """SymPy factors `p(1 - p)` as `-p(p - 1)`. Turns such sums round, unless that brings in a minus sign."""
    turned, flips = [], 0
    for factor in factors:
        base, exponent = factor.as_base_exp()
        backwards = base.is_Add and exponent.is_Integer and base.free_symbols and base.as_coeff_Add()[0].is_negative
        backwards = backwards and _SIZES.isdisjoint(map(str, base.free_symbols))  # n - 1 is as a book has it
        turned.append((-base) ** exponent if backwards else factor)
        flips += exponent.p if backwards else 0
    if flips % 2:
        return (False, turned) if negative else (False, factors)
    return negative, turned


def _without_signs(negative: bool, factors: list["Expr"]) -> tuple[bool, list["Expr"]]:
    """Takes the sign out of `(-1 - x)`, and puts one that is left over into a difference: `λ/(λ - t)`."""
    factors = list(factors)
    for test in (all, any):
        for at, factor in enumerate(factors):
            base, exponent = factor.as_base_exp()
            if base.is_Add and exponent in (1, -1) and test(map(_is_negative, base.args)) and (negative or test is all):
                negative, factors[at] = not negative, (-base) ** exponent
    return negative, factors


def _is_negative(term: "Expr") -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _is_divisor(factor: "Expr") -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.is_negative)
