"""XML as elements that know their place. Expat parses it; no entity is expanded and nothing is fetched."""

import re
import unicodedata
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from symprob import budget, limits
from symprob.errors import FileError
from symprob.io.networks.drafts import DraftName
from symprob.phrases import shown
from symprob.source import Source, Span

_TAG = re.compile(r"""<(?>(?:[^>"']++|"[^"]*+"|'[^']*+')*)>""")
_OWN_ENTITY = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^;]*+);")
_DEEPEST = 1_000
_STATE_TAGS = ("outcome", "state")


class Element:
    """`tag` is the `written` one in lower case, without any namespace prefix."""

    __slots__ = ("attributes", "children", "end", "pieces", "source", "start", "states", "tag", "written")

    def __init__(self, written: str, attributes: dict[str, str], source: Source, start: int) -> None:
        self.written, self.attributes, self.source = written, attributes, source
        self.tag = written.rpartition(":")[2].lower()
        self.start = self.end = start
        self.children: list[Element] = []
        self.pieces: list[str] = []
        self.states = 0  # how many of the children name a state

    @property
    def span(self) -> Span:
        """The opening tag, and the text in it if that is all that it holds."""
        if self.children or not self.pieces:
            opening = _TAG.match(self.source.text, self.start)
            return Span(self.source, self.start, opening.end() if opening else self.end)
        return Span(self.source, self.start, self.end)

    @property
    def text(self) -> str:
        if self.children:
            inner = self.children[0]
            raise FileError(f"{self.shown} holds {inner.shown}, but takes only text", inner.span, "write `<` as `&lt;`")
        return "".join(self.pieces)

    @property
    def shown(self) -> str:
        return shown(f"<{self.written}>")

    def name(self, text: str) -> DraftName:
        """A character reference may hide an accent that the source did not compose."""
        return DraftName(unicodedata.normalize("NFC", text), self.span)

    def attribute(self, key: str) -> str | None:
        return next((value for each, value in self.attributes.items() if each.lower() == key), None)

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def optional(self, tag: str) -> "Element | None":
        found = self.all(tag.lower())
        if len(found) > 1:
            raise FileError(f"{self.shown} has more than one `<{tag}>`", found[1].span, "keep one of them")
        return found[0] if found else None

    def one(self, tag: str) -> "Element":
        if (found := self.optional(tag)) is None:
            raise FileError(f"{self.shown} has no `<{tag}>`", self.span, "add it, or check the spelling of its tags")
        return found


class Document(NamedTuple):
    root: Element
    comments: list[str]


def parse_xml(source: Source) -> Document:
    return _Builder(source).build()


class _Builder:
    def __init__(self, source: Source) -> None:
        self.source, self.data = source, source.text.encode()
        self.open = [Element("", {}, source, 0)]
        self.byte = self.position = 0
        self.has_doctype = False
        self.parser = expat.ParserCreate("utf-8")

    def build(self) -> Document:
        comments: list[str] = []
        parser = self.parser
        parser.buffer_text = parser.specified_attributes = True  # a long default would be copied to every element
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = comments.append
        parser.StartDoctypeDeclHandler = self._doctype
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        # Spaces before the declaration are a slip of pasting, which XML itself forbids.
        self.skipped = len(self.data) - len(self.data.lstrip())
        try:
            parser.Parse(self.data[self.skipped :], True)
        except expat.ExpatError as error:
            raise self._malformed(expat.ErrorString(error.code)) from None
        return Document(self.open[0].children[0], comments)

    def _here(self) -> int:
        """Expat counts bytes, and a span counts characters."""
        byte = self.parser.CurrentByteIndex + self.skipped
        self.position += len(self.data[self.byte : byte].decode(errors="ignore"))
        self.byte = max(byte, self.byte)
        return self.position

    def _place(self) -> Span:
        start = max(min(self._here(), len(self.source.text.rstrip()) - 1), 0)
        return Span(self.source, start, start + 1)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        budget.check_timeout()
        element = Element(tag, attributes, self.source, self._here())
        # Beside a DOCTYPE, Expat may drop an unknown entity from an attribute without a word.
        if self.has_doctype and attributes and (entity := _OWN_ENTITY.search(element.span.text)):
            self._refuse_entity(entity[1])
        if len(self.open) > _DEEPEST:
            raise FileError("this XML is nested too deeply to be a network", element.span, "look for unclosed tags")
        parent = self.open[-1]
        parent.children.append(element)
        self.open.append(element)
        # Counted here, rather than read on through an endless list.
        if element.tag in _STATE_TAGS:
            parent.states += 1
            if parent.states > limits.current().max_values:
                raise limits.exceeded("max_values", f"this {parent.shown} has too many states", parent.span)

    def _text(self, text: str) -> None:
        self.open[-1].pieces.append(text)

    def _end(self, _: str) -> None:
        self.open.pop().end = self._here()

    def _doctype(self, *_: object) -> None:
        self.has_doctype = True

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        message = f"the file has the XML entity {shown(name)}, and entities are not expanded"
        raise FileError(message, self._place(), "write its text in each place, and remove any `<!ENTITY>` for it")

    def _malformed(self, reason: str) -> FileError:
        hint = "in a name, write `<` as `&lt;` and `&` as `&amp;`"
        if len(self.open) > 1 and reason.startswith(("no element", "unclosed", "mismatched")):
            last = self.open[-1]
            hint = f"{last.shown} on line {last.span.line} is still open; check whether the file was cut short"
        return FileError(f"this is not well-formed XML: {reason}", self._place(), hint)
