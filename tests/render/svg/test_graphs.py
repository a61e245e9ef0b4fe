import random
import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import networkx
import pytest

from apps.cli.running import symprob
from render.svg.drawn import elements, model_of, pictures, texts
from symprob.apps.cli import main
from symprob.pictures import graph_dot, graph_svg
from symprob.render.svg.canvas import ORANGE
from symprob.render.svg.graph import Diagram, diagram, network_svg
from symprob.render.svg.graph_layout import crossings, layered

ODD = ["<script>alert(1)</script>", 'a"b\\', "&amp;", "]]>", "$x$", "젖은 잔디", "x" * 500]


def random_graph(seed, size, most=3):
    chance = random.Random(seed)
    return {
        f"N{at}": [f"N{p}" for p in chance.sample(range(at), min(at, chance.randint(0, most)))] for at in range(size)
    }


def boxes(svg):
    return [[float(each.get(name)) for name in ("x", "y", "width", "height")] for each in elements(svg, "rect")]


@pytest.mark.parametrize("seed", range(8))
def test_nodes_never_overlap_and_each_arrow_ends_at_its_child(seed):
    parents = random_graph(seed, 5 + 5 * seed)
    svg = network_svg(Diagram(parents), "")
    assert texts(svg) == list(parents)
    for (x, y, w, h), (a, b, c, d) in combinations(boxes(svg), 2):
        assert x + w <= a or a + c <= x or y + h <= b or b + d <= y

    def node_at(point):
        a, b = map(float, point.split(","))
        places = zip(parents, boxes(svg), strict=True)
        return next(name for name, (x, y, w, h) in places if x - 1 <= a <= x + w + 1 and y - 1 <= b <= y + h + 1)

    starts = [node_at(re.match("M([^L]*)", path.get("d"))[1]) for path in elements(svg, "path")]
    tips = [node_at(head.get("points").split()[0]) for head in elements(svg, "polygon")]
    assert sorted(zip(starts, tips, strict=True)) == sorted((p, child) for child in parents for p in parents[child])


def test_a_tree_stated_in_any_order_has_no_crossings():
    nodes = [(str(at), [str(at // 2)] if at > 1 else []) for at in range(1, 32)]
    random.Random(1).shuffle(nodes)
    layers = layered(dict(nodes))
    assert crossings(layers.rows, layers.below) == 0


def test_a_wide_star_is_turned_to_fit_a_page():
    svg = graph_svg(model_of("Class -> Feature[1..20]"))
    assert int(ElementTree.fromstring(svg).get("width")) < 500


def test_a_thousand_nodes_with_long_edges_take_bounded_room():
    parents = {f"N{at}": [f"N{p}" for p in {at - 1, at // 2, 0} if 0 <= p < at] for at in range(1000)}
    layers = layered(parents)
    assert len(layers.above) <= 21_000
    assert len(layers.routes) == sum(map(len, parents.values()))


@pytest.mark.parametrize("seed", range(20))
def test_a_path_is_marked_just_where_networkx_finds_no_separation(seed):
    parents = random_graph(seed, 7, most=2)
    model = model_of("; ".join(f"{p} -> {child}" for child in parents for p in parents[child]))
    a, b, given = random.Random(seed).sample(sorted(model.graph), 3)
    dot = graph_dot(model, f"{a} ⊥ {b} | {given}")
    assert (ORANGE in dot) != networkx.is_d_separator(model.graph, a, b, given)


def test_the_marked_path_is_the_one_that_the_verdict_names():
    model = model_of("A, B ~ bernoulli(1/2); C | A, B ~ bernoulli(1); C | not (A and B) ~ bernoulli(0)")
    marked = diagram(model.workspace.model, model.ask("A ⊥ B | C?").reading.query)
    assert (marked.asked, marked.given, list(pairwise(marked.path))) == ({"A", "B"}, {"C"}, [("A", "C"), ("C", "B")])


def test_marks_follow_where_and_leave_the_model_alone():
    model = model_of("A -> B; C -> B")
    assert "open path" not in texts(graph_svg(model, "A ⊥ C"))
    assert "open path" in texts(graph_svg(model, "A ⊥ C | B"))
    assert "asked" in texts(graph_svg(model, "P(A | B) where P(A) = 1/2"))
    assert model.ask("P(A)").kind == "range"


def test_a_question_outside_the_graph_gets_no_graph():
    assert pictures("A -> B -> C; P(D) = 1/2", "P(D)") == {}


@pytest.mark.parametrize("name", [*ODD, "\x1b[2J\ufffe"])
def test_names_stay_text(name):
    quoted = '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
    facts = f"{quoted} ~ {{{quoted}: 1/3, b: 2/3}}; Y, Z | {quoted} = b ~ bernoulli(1/2)"
    facts += f"; Y, Z | {quoted} != b ~ bernoulli(1)"
    found = pictures(facts, f"P({quoted} | Y)")
    assert set(found) == {"bars", "tree", "graph"}
    for svg in found.values():
        tags = {element.tag.partition("}")[2] for element in ElementTree.fromstring(svg).iter()}
        assert tags <= {"svg", "title", "style", "text", "rect", "path", "polygon", "polyline", "circle"}
        assert name not in ODD or name in "".join(ElementTree.fromstring(svg).itertext()) or len(name) > 100
    assert re.fullmatch(r'  n0 \[label="([^"\\&]|\\["\\]|&amp;)*"\];', graph_dot(model_of(facts)).split("\n")[2])


@pytest.fixture
def draw(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.prob").write_text("A -> B -> C")
    (tmp_path / "flat.prob").write_text("P(A) = 1/2")
    return lambda *arguments: (main(["graph", *arguments]), capsys.readouterr().err)


def test_the_command_writes_both_formats_and_replaces_only_when_forced(draw, tmp_path):
    assert draw("m.prob", "-o", "m.dot") == (0, "")
    assert "n0 -> n1;" in (tmp_path / "m.dot").read_text()
    assert draw("m.prob", "-o", "m.svg") == (0, "")
    assert draw("m.prob", "-o", "m.svg", "--mark", "A _|_ C?")[0] == 2
    assert texts((tmp_path / "m.svg").read_text()) == ["A", "B", "C"]
    assert draw("m.prob", "-o", "m.svg", "--mark", "A _|_ C?", "--force") == (0, "")
    assert "open path" in texts((tmp_path / "m.svg").read_text())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["flat.prob"], "no graph to draw"),
        (["absent.prob"], "absent.prob"),
        (["m.prob", "--mark", "P(Q)"], "`Q`"),
        (["m.prob", "--mark", "P(A); P(B)"], "one question"),
        (["m.prob", "--mark", ""], "one question"),
    ],
)
def test_a_failed_command_writes_nothing(draw, tmp_path, arguments, complaint):
    status, errors = draw(*arguments, "-o", "m.svg")
    assert status == 2
    assert complaint in errors
    assert sorted(path.name for path in tmp_path.iterdir()) == ["flat.prob", "m.prob"]


def test_a_disk_that_fills_is_an_error_and_leaves_no_file(tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "m.prob").write_text("for i in 1..200: X[i] -> X[i + 1]")

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    quiet = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = symprob("graph", "m.prob", "-o", "m.svg", env=quiet, cwd=tmp_path, preexec_fn=with_little_room)
    assert (done.returncode, done.stderr.startswith("error: cannot write `m.svg`")) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["m.prob"]
