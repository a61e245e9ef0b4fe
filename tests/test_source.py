"""What no linter checks in our own source."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import symprob

ROOT = Path(symprob.__file__).parent
TEXTS = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path.read_text("utf-8")
    for path in ROOT.rglob("*.py")
}
TREES = {module: ast.parse(text) for module, text in TEXTS.items()}


def imports(tree):
    """Each name that is imported from the package, also inside functions, with the module that it comes from."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("symprob"):
            for name in (alias.name for alias in node.names):
                yield (f"{node.module}.{name}" if f"{node.module}.{name}" in TREES else node.module), name


def aliases(tree):
    return [
        node for node in tree.body if isinstance(node, ast.AnnAssign) and "TypeAlias" in ast.unparse(node.annotation)
    ]


def repeated(names):
    return {name for name, count in Counter(names).items() if count > 1}


def test_no_import_cycle():
    graph = {module: {source for source, _ in imports(tree)} for module, tree in TREES.items()}
    order = list(TopologicalSorter(graph).static_order())  # raises at a cycle
    assert order.index("symprob.model.terms") < order.index("symprob.api")


def test_no_private_name_is_imported():
    assert [(module, name) for module, tree in TREES.items() for _, name in imports(tree) if name[0] == "_"] == []


def test_no_two_modules_share_a_name():
    assert repeated(module.rpartition(".")[2] for module in TREES) == set()


def test_no_two_types_share_a_name_but_a_syntax_node_and_what_it_resolves_to():
    def types(tree):
        return [node.name for node in tree.body if isinstance(node, ast.ClassDef)] + [
            a.target.id for a in aliases(tree)
        ]

    names = (name for tree in TREES.values() for name in types(tree) if name[0] != "_")
    statements = {"Disjoint", "Draw", "Edges", "Independence", "Let", "Relation"}
    assert repeated(names) == {*statements, "Aggregate", "Calculus", "SetBuilder"}


def test_no_two_public_functions_share_a_name_but_one_concept_in_several_forms():
    homes = defaultdict(set)
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name[0] != "_":
                homes[node.name].add(module.rpartition(".")[2])
    commands = {"cli", *(module.rpartition(".")[2] for module in TREES if module.endswith("_command"))}
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {
        "main": commands,
        # On syntax trees and on terms.
        **{name: {"ast", "terms"} for name in ("walk", "replaced")},
        # On SymPy's expressions and on our polynomials.
        **{name: {"forms", "polynomial"} for name in ("coefficients", "derivative")},
        # On the numbers of a student's program and on ours.
        **{name: {"figures", "numbers"} for name in ("choose", "factorial")},
        # One question, put to sibling solvers.
        "image": {"linear", "intervals", "ranges", "solve"},
        "satisfy": {"linear", "solve"},
        "solve": {"intervals", "sat", "smt"},
        # A law, and the moves that a proof makes by it.
        **{name: {"laws", "member_laws"} for name in ("chain_rule", "marginalization", "total_probability")},
        "complement": {"laws", "event_laws"},
        "definition": {"laws", "event_laws", "moment_laws"},
        "independence": {"laws", "moment_laws"},
    }


def test_no_alias_stands_for_any():
    found = [alias for tree in TREES.values() for alias in aliases(tree)]
    assert found and [alias.target.id for alias in found if ast.unparse(alias.value) == "Any"] == []


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, such a group keeps what its last, failed turn had read. An atomic group does not."""
    possessive = re.compile(r"\)(?:[*+?]|\{[\d,{}]+\})\+")
    assert TEXTS and [module for module, text in TEXTS.items() if possessive.search(text)] == []
