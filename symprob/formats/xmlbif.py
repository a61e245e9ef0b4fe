"""XMLBIF 0.3, as JavaBayes, Weka, aGrUM and pgmpy write it."""

from symprob.errors import FileError
from symprob.formats.assembly import assemble
from symprob.formats.drafts import DraftFamily, DraftName, DraftTable, DraftVariable, Heading, unsupported
from symprob.formats.flat import flat_table
from symprob.formats.network import NetworkFile
from symprob.formats.structure import check_structure
from symprob.formats.xml_tree import Element
from symprob.phrases import listed, shown

_ORDER = "a `TABLE` lists one whole row after another"
_OLD_TAGS = ("probability", "value")


def read_xmlbif(root: Element) -> NetworkFile:
    network = root if root.tag == "network" else root.one("NETWORK")
    _require_only(network, ("name", "property", "variable", "definition"))
    variables = [_variable(element) for element in network.all("variable")]
    definitions = network.all("definition")
    families = check_structure(root.source, variables, [_heading(element) for element in definitions])
    return assemble(variables, map(_table, families, definitions), _observation_notes(network))


def _require_only(element: Element, tags: tuple[str, ...]) -> None:
    """An unknown tag may be a misspelt parent or state, so it is not skipped."""
    for child in element.children:
        if child.tag in _OLD_TAGS:
            message = f"{child.shown} marks XMLBIF 0.2, whose tables have another order, and only 0.3 is read"
            raise FileError(message, child.span, "save the network as XMLBIF 0.3 or as BIF")
        if child.tag not in tags:
            known = ", ".join(f"`<{tag.upper()}>`" for tag in tags)
            raise FileError(f"{child.shown} is not read in {element.shown}", child.span, f"it may hold {known}")


def _name(element: Element) -> DraftName:
    return element.name(element.text.strip())


def _variable(element: Element) -> DraftVariable:
    name, inner = _name(element.one("NAME")), element.optional("TYPE")
    for kind in (element.attribute("type"), inner and inner.text):
        if kind and kind.strip().lower() not in ("nature", "chance", "discrete"):
            raise unsupported(f"{shown(name.text)} is a {shown(kind)} variable", element.span)
    _require_only(element, ("name", "type", "outcome", "obs", "property"))
    return DraftVariable(name, tuple(map(_name, element.all("outcome"))))


def _observation_notes(network: Element) -> list[str]:
    """`<OBS>` is evidence that was set when the file was saved. It is no part of the distribution."""
    observed = [
        f"{_name(variable.one('NAME')).text} = {state}"
        for variable in network.all("variable")
        for observation in variable.all("obs")
        if (state := _name(observation).text)
    ]
    if not observed:
        return []
    return [f"the saved observation of {listed(observed)} is not assumed; to use it, put it after a question's `|`"]


def _heading(element: Element) -> Heading:
    _require_only(element, ("for", "given", "table", "property"))
    return Heading(_name(element.one("FOR")), tuple(map(_name, element.all("given"))))


def _table(family: DraftFamily, definition: Element) -> DraftTable:
    table = definition.one("TABLE")
    return flat_table(family, table.text.split(), table.span, _ORDER if family.parents else "")
