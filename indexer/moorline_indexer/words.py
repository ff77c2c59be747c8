"""Identifiers in text, whole and split into their words."""

import re
import unicodedata
from functools import lru_cache

# The vowel signs and accents of living scripts are part of a name, though `\w` does not match them.
_MARKS = "".join(it for it in map(chr, range(0x300, 0x2000)) if unicodedata.category(it) in ("Mn", "Mc"))
WORD_CHARACTER = rf"[\w{_MARKS}]"
IDENTIFIER = re.compile(rf"[^\W\d]{WORD_CHARACTER}*")
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")


def is_word_character(character: str) -> bool:
    return character.isalnum() or character == "_" or (character > "\x7f" and character in _MARKS)


def names_in(text: str) -> list[str]:
    return IDENTIFIER.findall(text)


@lru_cache(maxsize=50_000)
def split_name(name: str) -> tuple[str, ...]:
    """`parseHTTP_header` is `parse`, `http`, `header`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def words_in(text: str) -> list[str]:
    return [word for name in names_in(text) for word in split_name(name)]


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])
