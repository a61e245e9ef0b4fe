"""Word files, with their equations and numbering."""

import pytest

from made_documents import blocks, shown, word_file


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{content}</w:p>"


def math(text, look=""):
    return f"<m:r><w:rPr>{look}</w:rPr><m:t>{text}</m:t></m:r>"


def made(tag, options="", **parts):
    content = "".join(f"<m:{name}>{part if '<' in part else math(part)}</m:{name}>" for name, part in parts.items())
    return f"<m:{tag}><m:{tag}Pr>{options}</m:{tag}Pr>{content}</m:{tag}>"


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        (made("f", num="1", den=made("sSup", e="𝑝", sup="2")), r"⟦\frac{1}{p^{2}}⟧"),
        (made("d", '<m:begChr m:val="{"/><m:endChr m:val="}"/>', e="a"), r"⟦\{a\}⟧"),
        (f"<m:d><m:e>{math('A')}</m:e><m:e>{math('B')}</m:e></m:d>", "⟦(A|B)⟧"),
        (made("d", e=made("f", '<m:type m:val="noBar"/>', num="5", den="2")), r"⟦\binom{5}{2}⟧"),
        (
            made("bar", '<m:pos m:val="top"/>', e="A") + made("acc", '<m:chr m:val="\u0305"/>', e="B"),
            r"⟦\overline{A}\overline{B}⟧",
        ),
        (made("rad", deg="3", e="8"), r"⟦\sqrt[3]{8}⟧"),
        (made("nary", '<m:chr m:val="∑"/>', sub="i", e="p"), r"⟦\sum_{i} p⟧"),
        (made("func", fName="Pr", e="(A)") + math("=5%"), r"⟦Pr (A)=5\%⟧"),
        (f"<m:eqArr><m:e>{math('a=1')}</m:e><m:e>{math('=2')}</m:e></m:eqArr>", "⟦a=1⟧\n⟦=2⟧"),
        (math("a=", "<w:strike/>") + math("1", "<w:strike/>") + math("a=2"), "⟦a=2⟧"),
        (math("a=") + f"<w:del>{math('1')}</w:del><w:ins>{math('2')}</w:ins>", "⟦a=2⟧"),
    ],
)
def test_an_equation_becomes_latex(equation, expected):
    assert shown("a.docx", word_file(paragraph(f"<m:oMath>{equation}</m:oMath>"))) == expected


RAISED = '<w:vertAlign w:val="superscript"/>'
CELL = f"<w:tc>{paragraph(run('a'))}</w:tc>"
BOX = f"<w:txbxContent>{paragraph(run('boxed'))}</w:txbxContent>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (paragraph(run("0.") + run("35") + "<w:r><w:br/></w:r>" + run("b")), "0.35\nb"),
        (paragraph(run("a", "<w:strike/>") + run("b", "<w:vanish/>") + run("c", '<w:strike w:val="0"/>')), "c"),
        (paragraph(f"<w:del>{run('a')}</w:del><w:ins>{run('b')}</w:ins>"), "b"),
        (paragraph(run("2") + run("1", RAISED) + run("0", RAISED)), "2^{10}"),
        (paragraph('<w:r><w:sym w:font="Symbol" w:char="F0C7"/></w:r>'), "∩"),
        (f"<w:tbl><w:tr>{CELL * 2}</w:tr><w:tr>{CELL * 2}</w:tr></w:tbl>", "table:a | a\na | a"),
        (f"<w:tbl><w:tr>{CELL}</w:tr></w:tbl>", "a"),
        (
            paragraph(f"<w:r><x:Choice><w:drawing>{BOX}</w:drawing></x:Choice><x:Fallback>{BOX}</x:Fallback></w:r>"),
            "boxed",
        ),
        (paragraph("<w:r><w:object/></w:r>"), "picture:drawing"),
    ],
)
def test_text(body, expected):
    assert shown("a.docx", word_file(body)) == expected


def test_a_picture_has_its_content():
    (picture,) = blocks("a.docx", word_file(paragraph('<w:r><w:drawing><x:blip r:embed="picture"/></w:drawing></w:r>')))
    assert (picture.text, picture.image) == ("tree.png", b"pixels")


def test_a_heading_is_known_by_the_name_of_its_style():
    styles = '<w:style w:styleId="Titre2"><w:name w:val="heading 2"/></w:style>'
    (heading,) = blocks("a.docx", word_file(paragraph(run("a", "<w:b/>"), '<w:pStyle w:val="Titre2"/>'), styles=styles))
    assert (heading.kind, heading.level, heading.stressed) == ("heading", 2, ("a",))


def test_lists_count_on_and_restart_as_in_word():
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="3"/><w:lvlText w:val="%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    body = "".join(
        paragraph(run("x"), f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')
        for number, depth in [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    )
    labels = [block.label for block in blocks("a.docx", word_file(body, numbering))]
    assert labels == ["3.", "3(a)", "3(b)", "4.", "4(a)", "1.", "2."]


@pytest.mark.parametrize("piece", ['<w:footnoteReference w:id="2"/>', r"<w:instrText> EQ \f(5,11)</w:instrText>"])
def test_a_note_or_an_equation_field_is_unread_like_a_picture(piece):
    found = blocks("a.docx", word_file(paragraph(run("(b)") + f"<w:r>{piece}</w:r>")))
    assert [block.kind for block in found] == ["text", "picture"]
