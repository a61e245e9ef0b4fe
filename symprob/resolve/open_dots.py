"""Dots that stand for an unknown number of terms: `x_1, …, x_n` and `P(x_1) P(x_2 | x_1) ⋯ P(x_n | x_1, …, x_{n-1})`.

The fuller of the two terms round the dots is the pattern. Some of its subscripts move together, by 1, and must turn it
into the other term. The terms beside these two join the run for as long as they follow the pattern.
"""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, count, permutations
from math import gcd
from typing import Any, NamedTuple

from symprob.errors import NotationError
from symprob.maths.affine import Affine, follows
from symprob.model.family import SizedFamily
from symprob.model.terms import Const
from symprob.resolve.picks import Pick, SideBySide, bodies_of, each, ends_of, expr_of, mentions, pick, substituted
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.dots import stray_dots

_TIMES = frozenset(ast.TIMES)
_TRANSITIVE = ("=", "<", "<=", ">", ">=")
_MOST_SUBSCRIPTS = 10  # in one term; every choice of those that move is tried
_WIDEST = 3  # terms that may take turns, as in `x_1, y_1, …, x_n, y_n`
_HINT = "the subscripts that change must go by 1; otherwise use an index, as in `sum_{i=1}^{n} X[2i]`"


class _Stretch(NamedTuple):
    """The terms from `start` to `stop` as written, which are the patterns at each index from `first` to `last`."""

    start: int
    stop: int
    patterns: ast.Exprs
    first: Affine
    last: Affine
    step: int


class OpenDots:
    """Reads one statement's dots. `sizes` are the names at which families end, and `fresh` names an index.

    `bounds` gives forms that are 0 or more where the dots stand.
    """

    def __init__(
        self,
        families: Mapping[str, SizedFamily],
        sizes: Container[str],
        fresh: Callable[[ast.Node], str],
        bounds: Callable[[], Iterable[Affine]],
    ) -> None:
        self._families, self._sizes, self._fresh, self._bounds = families, sizes, fresh, bounds

    def in_a_list(self, items: ast.Exprs) -> ast.Exprs:
        items = tuple(part for item in items for part in _without_lost_comma(item))
        return self.among(items, [","] * len(items), "list")[0] if ast.Dots() in items else items

    def in_a_run(self, run: ast.Run) -> ast.Expr:
        if ast.Dots() not in run.operands or _without_lost_comma(run) != (run,):
            return run
        if isinstance(run, ast.Comparison):
            return self._links(run)
        operator = {ast.Sum: "+", ast.Product: "*", ast.Conjunction: "and", ast.Disjunction: "or"}.get(type(run), "")
        terms, signs = self.among(run.operands, ("+" if operator == "+" else "", *run.operators), operator)
        return replace(run, operands=terms, operators=signs[1:]) if terms[1:] else terms[0]

    def _links(self, run: ast.Comparison) -> ast.Expr:
        """`X_1 < … < X_n` says that each member stands so to the next."""
        if not any(isinstance(term, Pick) for term in run.operands):
            return run
        (whole, *more), _ = self.among(run.operands, [","] * len(run.operands), "list")
        if (
            more
            or not isinstance(whole, ast.Each)
            or len(set(run.operators)) > 1
            or run.operators[0] not in _TRANSITIVE
        ):
            raise NotationError(
                "it is not clear what these dots leave out", run.span, "write `all(X[1..n-1] < X[2..n])`"
            )
        (low, high), index = ends_of(whole), whole.index.text
        pair = substituted(whole.body, {index: Affine.of(index) - 1}), whole.body
        is_rising = _are_at((whole.body,), index, low, run.operands[:1])
        link = ast.Comparison(pair if is_rising else pair[::-1], run.operators[:1], span=run.span)
        return each("and", index, low + 1, high, link, run.span)

    def among(self, terms: ast.Exprs, signs: Sequence[str], operator: str) -> tuple[ast.Exprs, tuple[str, ...]]:
        """The terms with an `Each` for each run of dots, and the sign before each."""
        whole = ast.Group("", terms)
        index, stretches = self._fresh(whole), list[_Stretch]()
        for at in (at for at, term in enumerate(terms) if term == ast.Dots()):
            if not 0 < at < len(terms) - 1:
                raise stray_dots(terms[at])
            if any(any(mentions(term)) for term in (terms[at - 1], terms[at + 1])):
                taken = max((it.stop for it in _widened(stretches, terms, signs, index)), default=0)
                stretches.append(self._stretch(terms, at, index, taken))
        written, before, done = list[ast.Expr](), list[str](), 0
        for stretch in _widened(stretches, terms, signs, index):
            span = terms[stretch.start].span.to(terms[stretch.stop - 1].span)
            if not _are_alike(signs[stretch.start : stretch.stop], operator):
                raise NotationError("it is not clear what joins the terms that these dots leave out", span, _HINT)
            if stretch.stop - stretch.start == 3:
                _refuse_other_rules(stretch, index, operator, span)
            low, high = (stretch.first, stretch.last)[:: stretch.step]
            runs = [each(operator, index, low, high, pattern, span) for pattern in stretch.patterns]
            if operator == "*" and "*" not in signs:
                runs = [SideBySide(**vars(run)) for run in runs]
            written += [*terms[done : stretch.start], *runs]
            before += [*signs[done : stretch.start + 1], *[signs[stretch.stop - 1]] * (len(runs) - 1)]
            done = stretch.stop
        return (*written, *terms[done:]), (*before, *signs[done:])

    def _stretch(self, terms: ast.Exprs, at: int, index: str, taken: int) -> _Stretch:
        """That of the dots at this place. The terms before `taken` belong to earlier dots."""
        span = terms[at - 1].span.to(terms[at + 1].span)
        for width in range(1, min(_WIDEST, at, len(terms) - at - 1) + 1):
            left, right = ast.Group("", terms[at - width : at]), ast.Group("", terms[at + 1 : at + 1 + width])
            if ast.Dots() in left.items + right.items:
                break
            is_left_fuller = _fullness(left) > _fullness(right)
            full, other = (left, right) if is_left_fuller else (right, left)
            found = [
                _Stretch(at - width, at + 1 + width, pattern.items, *ends, step)
                for pattern, own, others in _patterns(full, other, index, span)
                for ends in [(own, others) if is_left_fuller else (others, own)]
                for step in self._steps_between(*ends)
            ]
            if len(found) > 1:  # the terms beside them may tell
                near = tuple(ast.Dots() if place < taken else term for place, term in enumerate(terms))
                lengths = [len(range(*next(_widened([one], near, (), index))[:2])) for one in found]
                found = [one for one, length in zip(found, lengths, strict=True) if length == max(lengths)]
            if len(found) == 2 and found[0]._replace(step=-1) == found[1]:
                return found[0]._replace(step=self._likely_step(found[0], index, span))
            if len(found) == 1:
                return found[0]
        raise NotationError("it is not clear what these dots leave out", span, _HINT)

    def _steps_between(self, first: Affine, last: Affine) -> list[int]:
        """Those that may lead this far: both, for `x_i, …, x_j` and `x_i, …, x_4`."""
        way = last - first
        has_a_size = any(name in self._sizes for name in way.names)
        if bool(first.names) != bool(last.names) and not has_a_size:
            return [1, -1]
        signs = [*(times for _, times in way.multiples), 0 if has_a_size else way.constant]
        return [step for step in (1, -1) if any(step * sign > 0 for sign in signs)]

    def _likely_step(self, stretch: _Stretch, index: str, span: Span) -> int:
        """Towards the letter that is known to be greater. Failing that, `x_i, …, x_j` rises as its letters do.

        No index is past a size or an end of its family.
        """
        way, bounds = stretch.last - stretch.first, list(self._bounds())
        for step in (1, -1) if stretch.first.names and stretch.last.names else ():
            if _is_shown_to_rise(way * step, bounds):
                return step
        if towards_a_size := sum(times for name, times in way.multiples if name in self._sizes):
            return 1 if towards_a_size > 0 else -1
        if stretch.first.number is not None:
            if stretch.first.number <= 2 or self._side_at(stretch, index, stretch.first.number) <= 0:
                return 1
        elif stretch.last.number is not None:
            if side := self._side_at(stretch, index, stretch.last.number):
                return side
        elif max(way.multiples)[1] > 0:
            return 1
        hint = "write one more term before the dots, or a range such as `X[j..i]`"
        raise NotationError("the subscripts between these may rise, or fall", span, hint)

    def _side_at(self, stretch: _Stretch, index: str, at: int) -> int:
        """-1 if the terms at this index hold the first member of a family, 1 if the last, and otherwise 0."""
        for node in ast.walk(ast.Group("", stretch.patterns)):
            if isinstance(node, Pick) and index in node.index.names:
                family = self._families.get(node.letter) or self._families.get(node.letter.upper())
                number = node.index.at({index: at}).number
                if number is not None and number <= max(family.low if family else 1, 1):
                    return -1
                if family and number is not None and family.high == Const(number):
                    return 1
        return -(at <= 1)


def _is_shown_to_rise(way: Affine, bounds: Sequence[Affine]) -> bool:
    """Whether both the letters and the subscripts may rise, and never fall further than the ends of an empty range."""
    letters = way - way.constant
    may_rise = not (follows(bounds, letters * -1) or follows(bounds, way * -1))
    return may_rise and follows(bounds, letters) and follows(bounds, way + 1)


def _refuse_other_rules(stretch: _Stretch, index: str, operator: str, span: Span) -> None:
    """With one term on each side, `X_2 + … + X_{2n}` may go by 2, and `X_1 X_2 + … + X_{n-1} X_n` over every pair."""
    first, last, (pattern,) = stretch.first.number or 0, stretch.last, stretch.patterns
    if first > 1 and not last.constant and [times for _, times in last.multiples] == [first]:
        raise NotationError("the step of these dots is not clear", span, _HINT)
    nodes = list(ast.walk(pattern))
    moving = {(node.letter, node.index) for node in nodes if isinstance(node, Pick) and index in node.index.names}
    is_ordered = any(isinstance(it, ast.Each | ast.Sum) or (isinstance(it, ast.Group) and it.given) for it in nodes)
    if operator != "*" and not is_ordered and len(moving) > len({letter for letter, _ in moving}):
        hint = "to rise together, write one more term before the dots; for every pair, use two indices"
        raise NotationError("these subscripts may rise together, or stand for every pair", span, hint)


def with_neighbours_joined(items: ast.Exprs) -> ast.Exprs:
    """`X[1..n]` for `X[1..n-1], X_n`, in any order."""
    for (at, whole), (place, one) in permutations(enumerate(items), 2):
        if isinstance(whole, ast.Each) and whole.operator == "list":
            (low, high), index = ends_of(whole), whole.index.text
            for beside, ends in ((low - 1, (low - 1, high)), (high + 1, (low, high + 1))):
                if _are_at((whole.body,), index, beside, (one,)):
                    others = (item for its, item in enumerate(items) if its not in (at, place))
                    return with_neighbours_joined((each("list", index, *ends, whole.body, whole.span), *others))
    return items


def _without_lost_comma(item: ast.Expr) -> ast.Exprs:
    """Notes often leave out one comma of `x_1, …, x_n`."""
    match item:
        case ast.Product((ast.Dots(), _) | (_, ast.Dots()), (" ",)):
            return item.operands
    return (item,)


def _are_alike(signs: Sequence[str], operator: str) -> bool:
    if operator == "*":
        return set(signs) <= _TIMES
    return len(set(signs)) == 1 if operator == "+" else bool(operator)


def _fullness(term: ast.Node) -> tuple[int, int]:
    parts = [part for part, _ in mentions(term)]
    return sum(isinstance(part, ast.Each) for part in parts), len(parts)


def _with_subscripts(
    term: Any, change: Callable[[Affine], Affine], sizes: Container[str], inner: frozenset[str] = frozenset()
) -> Any:
    """The term with `change` applied to each subscript, end of a range and size that no index inside it moves."""

    def changed(index: Affine) -> Affine:
        return change(index) if inner.isdisjoint(index.names) else index

    if isinstance(term, Pick):
        return pick(term.letter, changed(term.index), term.span)
    if type(term) is ast.Name and term.text in sizes:
        return expr_of(changed(Affine.of(term.text)), term.span)
    if isinstance(term, ast.Each):
        low, high = (expr_of(changed(end), term.span) for end in ends_of(term))
        return replace(
            term, low=low, high=high, body=_with_subscripts(term.body, change, sizes, inner | {term.index.text})
        )
    return ast.with_parts(term, lambda part: _with_subscripts(part, change, sizes, inner))


def _subscripts(term: ast.Node, sizes: Container[str] = ()) -> list[Affine]:
    found: list[Affine] = []

    def noted(index: Affine) -> Affine:
        found.append(index)
        return index

    _with_subscripts(term, noted, sizes)
    return found


def _patterns(full: ast.Group, other: ast.Group, index: str, span: Span) -> Iterator[tuple[ast.Group, Affine, Affine]]:
    """Each term in the index that is both of these, with the index at which it is the one and the other."""
    sizes = {name for its in _subscripts(full) for name in its.names} - ast.names_under(
        *(it.name for it in ast.walk(full) if isinstance(it, ast.Call))
    )
    own, theirs = _subscripts(full, sizes), _subscripts(other)
    if len(own) > _MOST_SUBSCRIPTS:
        raise NotationError("these terms have too many subscripts to tell which change", span, _HINT)
    for moving in (some for size in range(len(own)) for some in combinations(range(len(own)), size + 1)):
        lead, places = own[moving[0]], count()
        pattern = _with_subscripts(full, lambda old: old - lead + index if next(places) in moving else old, sizes)  # noqa: B023
        for there in dict.fromkeys(its - own[place] + lead for its in theirs for place in moving):
            if there != lead and _are_at(pattern.items, index, there, other.items):
                yield pattern, lead, there


def _are_at(patterns: ast.Exprs, index: str, at: Affine, terms: ast.Exprs) -> bool:
    return [_shape(substituted(pattern, {index: at})) for pattern in patterns] == list(map(_shape, terms))


def _widened(stretches: Sequence[_Stretch], terms: ast.Exprs, signs: Sequence[str], index: str) -> Iterator[_Stretch]:
    """The stretches with the terms beside them that follow their patterns. Two that meet so are one."""
    rest, done = list(stretches), 0
    while rest:
        start, stop, patterns, first, last, step = rest.pop(0)
        width = len(patterns)
        if start < done:
            raise NotationError("the terms round these two runs of dots differ", terms[start].span, _HINT)

        def is_joined_alike(a: int, b: int) -> bool:
            return not signs or signs[a] == signs[b] or {signs[a], signs[b]} <= _TIMES or signs[a] == ""

        while (
            start - width >= done
            and _are_at(patterns, index, first - step, terms[start - width : start])
            and is_joined_alike(start - width, start)
        ):
            start, first = start - width, first - step
        earlier = terms[start - width : start] if start - width >= done else ()
        if earlier and any(_are_at(patterns, index, first - step * gap, earlier) for gap in range(2, 11)):
            raise NotationError("these subscripts do not go by 1", earlier[0].span.to(terms[stop - 1].span), _HINT)
        while True:
            following = rest[0] if rest else None
            if following and following.start == stop - width and following.step == step:
                end = last + following.last - following.first
                if not _are_at(patterns, index, end, terms[following.stop - width : following.stop]):
                    break
                stop, last = rest.pop(0).stop, end
            elif _are_at(patterns, index, last + step, terms[stop : stop + width]) and is_joined_alike(stop, stop - 1):
                stop, last = stop + width, last + step
            else:
                break
        later, way = terms[stop : stop + width] if stop - start == 2 * width + 1 else (), last - first
        gap = gcd(way.constant, *(times for _, times in way.multiples)) if way.names else 1
        if gap > 1 and _are_at(patterns, index, last + gap * step, later):  # `X_2 + … + X_{2n-2} + X_{2n}`
            raise NotationError("the step of these dots is not clear", terms[start].span.to(later[-1].span), _HINT)
        yield _Stretch(start, done := stop, patterns, first, last, step)


def _junction(node: ast.Node) -> tuple[str, Sequence[ast.Expr]]:
    """What joins the node's parts in any order, and those parts. Commas, products and `and` count as one."""
    match node:
        case ast.Conjunction(parts) | ast.Group(_, parts, ()):
            return "and", parts
        case ast.Product(parts, signs) if set(signs) <= _TIMES:
            return "and", parts
        case ast.Disjunction(parts):
            return "or", parts
        case ast.Sum(parts, signs) if set(signs) == {"+"}:
            return "+", parts
        case ast.Each(operator) if (bodies := bodies_of(node)) is not None:
            return "and" if operator in ("list", "*") else operator, bodies
    return "", ()


def _shape(node: Any) -> Hashable:
    """The same for two spellings of one term."""
    if isinstance(node, Pick):
        return node.letter.casefold(), node.index
    if (
        isinstance(node, ast.Group)
        and node.given
        and (given := _shape(ast.Group("", node.given))) != ("and", frozenset())
    ):
        return "|", _shape(ast.Group("", node.items)), given
    junction, parts = _junction(ast.Group("", node.items) if isinstance(node, ast.Group) else node)
    if junction:
        shapes: Counter[Any] = Counter()
        for shape in map(_shape, parts):
            is_inner = isinstance(shape, tuple) and shape[0] == junction
            shapes.update(dict(shape[1]) if isinstance(shape, tuple) and is_inner else [shape])
        return next(iter(shapes)) if shapes.total() == 1 else (junction, frozenset(shapes.items()))
    if isinstance(node, ast.Each):
        low, high = ends_of(node)
        body = substituted(node.body, {node.index.text: Affine.of(f"#{_fullness(node)[0]}")})
        return "each", "and" if node.operator in ("list", "*") else node.operator, low, high, _shape(body)
    result: Hashable = ast.with_parts(node, _shape)
    return result
