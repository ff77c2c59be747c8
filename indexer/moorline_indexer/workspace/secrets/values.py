"""Judge a value by its characters alone: a placeholder, a word, a password that someone chose, or random text."""

import re
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple


class Likeness(IntEnum):
    """How much a value looks like a secret. The weaker the hint beside it, the more of this it needs to be masked."""

    NONE = 0  # `${DB_PASS}`, `null`, `<your key>`, `Enter your password`
    WORD = 1  # `swordfish`
    PASSWORD = 2  # `hunter2`, `Summer24!`
    RANDOM = 3  # `x7Kq2mVt9Lz4`
    UNMISTAKABLE = 4  # random, and so placed or so shaped that it cannot be code


class Finding(NamedTuple):
    """A stretch of text that is a secret, unless it turns out to be code."""

    start: int
    end: int
    likeness: Likeness


# Shorter values are units, flags and abbreviations far more often than they are passwords.
_MIN_WORD = 4
_MIN_PASSWORD = 6
_MIN_RANDOM = 8
# For each letter, those that commonly follow it. They make up 98% of the pairs in the words of Python's standard
# library, and only 45% of the pairs in random letters.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aceijlorsuy", "c": "acehiklorstuy", "d": "adeilnorstuy",
    "e": "abcdefgilmnopqrstuvwxy", "f": "aefilorstuy", "g": "aeghilnorsu", "h": "aeimortu", "i": "abcdefgklmnoprstvxz",
    "j": "o", "k": "aeilsw", "l": "acdefilopstuvy", "m": "abdeilmopsu", "n": "acdefgiklmnopstuvy",
    "o": "abcdfgiklmnoprstuvw", "p": "adeiloprstuy", "q": "u", "r": "abcdefgiklmnoprstuvwy", "s": "acefhiklmnopstuy",
    "t": "acdefhilmnoprstuwy", "u": "abcdefgilmnoprst", "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "eimnpst",
    "z": "e",
}  # fmt: skip
# A word may have one uncommon pair for this many letters, as where two words are joined.
_LETTERS_PER_RARE_PAIR = 6
# Random letters and digits change their kind about every second character. Names do so at each word.
_MAX_RANDOM_PIECE = 2.5
# A name has few numbers between its letters: `sha256WithRsa2048Key` has two.
_MAX_INNER_NUMBERS = 2
_INNER_NUMBER = re.compile(r"[A-Za-z]\d+(?=[A-Za-z])")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SHORT_PART = r"[A-Z]?[a-z]{1,9}\d{0,9}|[A-Z]{1,9}\d{0,9}|\d+[a-z]?|k8s|i18n|l10n|a11y"
_SHORT_PARTS = re.compile(rf"(?:[\W_]*+(?:{_SHORT_PART})(?![^\W_]))*+[\W_]*")
_STAND_IN = re.compile(
    r"""(?ix)
      [$%{<\[(*&?:/~.\\] | \#\{ | @\w+@?$ | !\w+$(?<!\d) | \w+:// | [a-z]:[\\/] | ENC[(\[] | .*(?:\$\{|\{\{|%s|\{\w*\})
    | (.)\1*$ | (?:none|null|true|false|undefined|string|required|optional|hidden|redacted|empty|todo|example)$
    | your[\W_]"""
)
_NAMES_A_SECRET = re.compile(r"(?i)(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:passw(?:or)?d|passphrase|secret)s?\d?$")
_CHOSEN = re.compile(r"(?!.*[.,()\[\]{}])(?:\w*[!@#$%^&*+?~]|[^\W_]*(?:\d[a-z]|\d$)|[a-zA-Z-]+\d+$|.*[!@#$%^&])")
_TECHNICAL = re.compile(r"(?i)(?:u?int|bytes|float|base|sha|utf|latin|md|aes|argon|pbkdf|oauth|ed|[hre]s)-?\d+[\w-]*")


def likeness_of(value: str) -> Likeness:
    if len(value) < _MIN_WORD or value.startswith(("${", "{{", "$(")):
        return Likeness.NONE
    if " " in value:
        is_label = value[0].isupper() or re.search("(?i)passw|secret|:", value) or not value[0].isalnum()
        return Likeness.NONE if is_label or _STAND_IN.match(value) else Likeness.WORD
    if looks_random(value):
        return Likeness.RANDOM
    if _STAND_IN.match(value) or _NAMES_A_SECRET.search(value) or not _PIECE.search(value):
        return Likeness.NONE
    is_chosen = len(value) >= _MIN_PASSWORD and _CHOSEN.match(value) and not _TECHNICAL.fullmatch(value)
    return Likeness.PASSWORD if is_chosen else Likeness.WORD


def looks_random(value: str) -> bool:
    """Names and prose are mostly words, or short parts such as `aes-256-gcm`. Generated text is neither."""
    if len(value) < _MIN_RANDOM or not value.isascii() or _SHORT_PARTS.fullmatch(value):
        return False
    pieces = _PIECE.findall(value)
    characters = sum(map(len, pieces))
    if len(_INNER_NUMBER.findall(value)) > _MAX_INNER_NUMBERS:
        return True
    in_words = sum(len(piece) for piece in pieces if _is_word(piece.lower()))
    return 2 * in_words < characters or characters < _MAX_RANDOM_PIECE * len(pieces)


def holds_random_run(value: str) -> bool:
    """A stricter test, for text that may be an expression or a path: the random part has no signs in it."""
    return any(map(looks_random, re.findall(r"[A-Za-z0-9]+", value)))


def words_of(name: str) -> list[str]:
    return [piece.lower() for piece in _PIECE.findall(name)]


def _is_word(piece: str) -> bool:
    if len(piece) < 3 or not set(piece) & set("aeiouy"):
        return False
    return (
        sum(second not in _FOLLOWERS[first] for first, second in pairwise(piece))
        <= len(piece) // _LETTERS_PER_RARE_PAIR
    )
