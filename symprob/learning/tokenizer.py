"""Free text to words."""

import re
import unicodedata

_JOINERS = "\u200c\u200d"  # ZWNJ and ZWJ, which are part of the spelling in Persian and in Indic scripts
_ZERO_WIDTH_SPACE = "\u200b"  # ends a word in Thai and Khmer

# For text that holds only letters, digits, combining marks, joiners and spaces. A word starts with a letter or a
# digit. It ends with a joiner only after a mark, as Malayalam's chillu letters do.
_MARK = rf"[^\w {_JOINERS}]"
_WORD = re.compile(rf"\w++(?>(?:{_MARK}[{_JOINERS}]*+|[{_JOINERS}]*+(?:\w++|(?={_MARK})))*)")


class _WordCharacters(dict[int, str]):
    """A table for `str.translate`, filled as characters are met, since `re` has no class for combining marks."""

    def __missing__(self, code: int) -> str:
        self[code] = _in_a_word(chr(code))
        return self[code]


def _in_a_word(character: str) -> str:
    """The character if a word keeps it, nothing if it only affects how text is drawn, and else a space."""
    category = unicodedata.category(character)
    if character in _JOINERS:
        return character
    if (category == "Cf" and character != _ZERO_WIDTH_SPACE) or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""
    return character if character.isalnum() or category.startswith("M") else " "


_TRANSLATION = _WordCharacters()


def words(message: str) -> list[str]:
    """The runs of letters and digits with their combining marks, in lower case."""
    return _WORD.findall(unicodedata.normalize("NFC", message.translate(_TRANSLATION).lower()))
