"""Identifiers in text, whole and split into their words."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

_Result = TypeVar("_Result")
# The vowel signs and accents of living scripts are part of a name, though `\w` does not match them.
_MARKS = "".join(it for it in map(chr, range(0x300, 0x2000)) if unicodedata.category(it) in ("Mn", "Mc"))
WORD_CHARACTER = rf"[\w{_MARKS}]"
IDENTIFIER = re.compile(rf"[^\W\d]{WORD_CHARACTER}*")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words, and Korean none before a particle.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_LOWER = rf"(?:[^\W\dA-Z_{_UNSPACED}][{_MARKS}]*)"
# A name, or a number such as a status code or a port. One digit says nothing, and thousands may be set apart.
_NAME_OR_NUMBER = re.compile(rf"{IDENTIFIER.pattern}|\d{{1,3}}(?:[_,]\d{{3}})+\b|\d{{2,}}")
_WORD = re.compile(rf"[A-Z]+(?!{_LOWER})|[A-Z]?{_LOWER}+|\d+|[{_UNSPACED}]+")
# About the names that a large workspace uses often. So many of this length take about 8 MB with their words.
_REMEMBERED_NAMES = 20_000
_MAX_REMEMBERED_CHARACTERS = 40


def is_word_character(character: str) -> bool:
    return character.isalnum() or character == "_" or (character > "\x7f" and character in _MARKS)


def names_in(text: str) -> list[str]:
    return IDENTIFIER.findall(text)


def whole_name(name: str) -> re.Pattern[str]:
    """Matches a name wherever it is not part of a longer one."""
    return re.compile(rf"{re.escape(name)}(?<!{WORD_CHARACTER}{re.escape(name)})(?!{WORD_CHARACTER})")


def remembered_by_name(function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """A memo for a function that is called too often to weigh each entry. It keeps only short names."""
    remembering = lru_cache(_REMEMBERED_NAMES)(function)
    return lambda name: remembering(name) if len(name) <= _MAX_REMEMBERED_CHARACTERS else function(name)


@remembered_by_name
def split_name(name: str) -> tuple[str, ...]:
    """`parseHTTP_header` is `parse`, `http`, `header`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def words_in(text: str) -> list[str]:
    """The words by which a text is indexed and searched. A change here needs a new `FORMAT_VERSION`."""
    found = _NAME_OR_NUMBER.findall(text)
    words = [word for it in found for word in (["".join(split_name(it))] if it[0].isdecimal() else split_name(it))]
    return words if text.isascii() else [part for word in words for part in _parts_of(word)]


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _parts_of(word: str) -> list[str]:
    """Where a script does not show the ends of its words, each character and each pair of them stands for one."""
    if not _UNSPACED_RUN.match(word):
        return [word]
    return [*filter(str.isalnum, word), *map("".join, pairwise(word))]
