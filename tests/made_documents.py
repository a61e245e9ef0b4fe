"""Small Word and PDF files, and a short way to show a document's blocks."""

import io
import zipfile

from symprob.io.documents.reading import read_document

_SHOWN = str.maketrans("\ue000\ue001\ue002\ue003\ue004", "⟦⟧«»‰")
_SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:r="urn:r" xmlns:x="urn:x"'
)


def blocks(name, content):
    return read_document(name, content.encode() if isinstance(content, str) else content).blocks


def shown(name, content):
    """Each block as `kind:[label] text`, without the kind `text`, and with ¶ between blocks."""
    return " ¶ ".join(
        f"{block.kind}:" * (block.kind != "text")
        + f"[{block.label}] " * bool(block.label)
        + block.text.translate(_SHOWN)
        for block in blocks(name, content)
    )


def archive(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return stream.getvalue()


def word_file(body, numbering="", styles=""):
    """It holds one picture, whose id is `picture`."""
    return archive(
        {
            "word/document.xml": f"<w:document {_SPACES}><w:body>{body}</w:body></w:document>",
            "word/numbering.xml": f"<w:numbering {_SPACES}>{numbering}</w:numbering>",
            "word/styles.xml": f"<w:styles {_SPACES}>{styles}</w:styles>",
            "word/_rels/document.xml.rels": '<Links><Link Id="picture" Target="media/tree.png"/></Links>',
            "word/media/tree.png": b"pixels",
        }
    )


_LARGE_SIGNS = b"/X<</Subtype/Type1/FirstChar 0/Widths[%s]/FontDescriptor<</FontName/CMEX10>>>>" % (b"600 " * 128)


def pdf_text(x, y, text, size=10):
    """In a font whose every character is 0.6 of its size wide."""
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def pdf_sign(x, y, code):
    """One of TeX's large signs, which is 6 wide and hangs from `y`."""
    return f"BT /X 10 Tf {x} {y} Td <{code:02x}> Tj ET "


def pdf_rule(left, right, y):
    return f"{left} {y} m {right} {y} l S "


def pdf_file(content, stream_keys="", page_keys="", trailer_keys=""):
    content = content.encode() if isinstance(content, str) else content
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R%s>>>>%s>>"
        % (_LARGE_SIGNS, page_keys.encode()),
        b"<</Length %d%s>>\nstream\n%s\nendstream" % (len(content), stream_keys.encode(), content),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    ]
    data, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return (
        data
        + table
        + b"trailer\n<</Size 6/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n" % (trailer_keys.encode(), len(data))
    )
