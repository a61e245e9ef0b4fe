"""The text of a Markdown paragraph as HTML, with stars and underscores left alone where they may be mathematics."""

import html
import re
from collections import Counter

from symprob.io.documents.block_writer import cleaned_text

_TAGS = (
    "em|strong|del|ins|strike|mark|sup|sub|br|hr|span|div|font|center|small|big|code|tt|img|h[1-6]|ol|ul|li|"
    "table|thead|tbody|tr|td|th|caption|blockquote|details|summary|figure|figcaption|section|html|body"
)
_ATTRIBUTE = r"""\s++[\w-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|\s++(?:hidden|open)"""
_TAG = rf"</?(?:[abiusp]|(?i:{_TAGS}))(?>(?:{_ATTRIBUTE};?)*)\s*+/?>"
_ADDRESS = r"\((?P<address>(?>(?:[^()\n]|\([^()\n]*+\))*))\)"
_PIECE = re.compile(
    rf"(?P<tag>{_TAG})|(?P<entity>&#?\w{{1,30}};)|\\(?P<escaped>[*#_|<>~.+!%&=()\[\]-])|\\(?=\n|\Z)"
    rf"|!\[[^\[\]\n]*+\](?:{_ADDRESS}|\[(?P<reference>[^\[\]\n]*+)\])(?:\{{[^{{}}\n]*+\}})?"
    r"|!\[\[(?P<embedded>[^\[\]\n]*+)\]\]"
    r"|\[(?P<link>[^\[\]\n]*+)\]\((?:https?:|mailto:|#|www\.)(?>(?:[^()\n]|\([^()\n]*+\))*)\)"
    r"|\[(?P<span>[^\[\]\n]*+)\]\{(?P<look>(?:\.|style)[^{}\n]*+)\}"
    r"|(?P<sign>[<>&\0])"
)
_PLAIN_PIECE = re.compile(
    r"(?P<tag></?(?:br|b|strong|p|u|em)\s?/?>)|(?P<entity>&nbsp;)|\\(?P<escaped>[*#])|(?P<sign>[<>&\0])"
)
_STRUCK = re.compile(r"(?<![(|])~~(?=[^\s~])((?>(?:[^~]|~(?!~))+))(?<![\s(|])~~")
_OPERAND_BEFORE = r"(?<![\w)\]}*])"
_BOLD = re.compile(
    rf"(?:{_OPERAND_BEFORE}|(?<=[a-z]{{2}})(?=\*\*[^*]++\*\*(?![\w(])))\*\*(\*?)(?![*])((?>(?:[^*]|\*(?!\*)|(?<=[\d)])\*\*(?=\d))+))\*\*\1"
)
_UNDERSCORED = re.compile(r"(?<![\w)\]}])(_{1,3})(?=[^\s_{])((?>(?:[^_\n]|(?<=\w)_(?=[^\W_]))+))(?<!\s)\1(?![\w{])")
_ITALIC = re.compile(
    rf"{_OPERAND_BEFORE}\*(?=[^\s*])((?>(?:[^*\n]|(?<=[\w)])\*(?=[\w(]|\.\d)|(?<= )\*(?= ))+))(?<!\s)\*(?![\w(*])"
)
_OPENING = re.compile(r"<([abiu]|strong|em|font|center|span|su[bp]|mark|code|small|big|h\d)\b")
_RAISED = re.compile(r"(?<=[\w)])\^([A-Za-z]|-?\d+)\^(?![\w({])")


def inline_html(text: str, is_plain: bool = False) -> str:
    """In plain text only stress, striking out and breaks count."""
    text = (_PLAIN_PIECE if is_plain else _PIECE).sub(_piece_html, text)
    text = _BOLD.sub(_bold_html, _STRUCK.sub(r"<del>\1</del>", text))
    text = _UNDERSCORED.sub(lambda found: f"<b>{found[2]}</b>" if len(found[1]) > 1 else found[2], text)
    text = _RAISED.sub(r"^{\1}", _ITALIC.sub(_italic_html, text))
    # A tag that is left open ends with its paragraph.
    opened, closed = Counter(_OPENING.findall(text.lower())), Counter(re.findall(r"</(\w+)", text.lower()))
    text += "".join(f"</{tag}>" for tag in reversed(list((opened - closed).elements())))
    # Between tags that are laid out on lines of their own, a line's end is only a space.
    return re.sub(r"\n(?!\s*+</?(?:t[rdh]|tbody|thead|table|li|[ou]l)\b)", "<br>", text)


def _bold_html(found: re.Match[str]) -> str:
    is_power = found[2][0].isspace() and found.string[max(0, found.start() - 2) : found.start()].strip()[-1:] in set(
        "0123456789)"
    )
    return found[0].replace("*", "&#42;") if is_power else f"<b>{found[2]}</b>"


def _italic_html(found: re.Match[str]) -> str:
    """In `2 *3* 4` the stars multiply."""
    before, after = found.string[max(0, found.start() - 2) : found.start()], found.string[found.end() : found.end() + 2]
    return found[0] if re.fullmatch(r"[\d)] ", before) and re.fullmatch(r" [\d(.P]", after) else found[1]


def _literal(text: str) -> str:
    """HTML for text in which no later rule finds markup."""
    return re.sub("[*_~]", lambda sign: f"&#{ord(sign[0])};", html.escape(text.replace("\0", "\ufffd")))


def _piece_html(found: re.Match[str]) -> str:
    parts = found.groupdict()
    if parts["tag"]:
        return re.sub(r"&#\w+;?", "", found[0]).replace("\n", " ").replace("_", "&#95;")
    if parts["entity"]:
        return _literal(cleaned_text(html.unescape(found[0])))
    if character := parts["escaped"] or parts["sign"]:
        return _literal(character)
    if found[0].startswith("!"):
        address = parts["address"] or parts["reference"] or parts["embedded"] or ""
        name = address.partition(' "')[0].strip("<> ")
        return f'<img src="{_literal(name)}">'
    content = _PIECE.sub(_piece_html, parts["link"] or parts["span"] or "")
    look = parts["look"] or ""
    return (
        f"<del>{content}</del>"
        if "line-through" in look
        else f"<b>{content}</b>"
        if re.search("underline|mark", look)
        else content
    )
