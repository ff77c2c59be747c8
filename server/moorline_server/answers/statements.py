"""Cut a hit into the smallest parts that can state a fact: sentences of prose and comments, and lines of code."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from moorline_indexer.search.hits import Hit

_COMMENT_SIGN = re.compile(r"\s*(?:#:?|//+|\*(?= )|\"\"\")?\s*")
_PROSE = re.compile(r"(?:\b[a-z]+,? ){3}")
_CODE = re.compile(r"[\w.\[\]]+(?:: \S+)? [-+]?= |(?:return |raise )?[\w.]+\(|@\w|(?:def|class) \w+[(:]")
_NEW_ITEM = re.compile(r"[-*+] |\d+\. |:\w+[ :]|\.\. |```|\"\"\"|[=~-]{3}")
# Sphinx's notes on earlier releases are a changelog within the text.
_NOTE_ON_THE_PAST = re.compile(r"\.\. version(?:added|changed)::")
# A name and the literal that it is given: by assignment, as a parameter's default, or as a key's value.
_SETS_A_LITERAL = re.compile(
    r"""(?:\b(\w+)(?:: [^=,]{1,60})? *(?<![=!<>])=|["'](\w+)["'][:,]) *"""
    r"""(?:[\w.]+\((?:\w+=)?)?[(\[{]?(?:-?\d|b?["']|[Tt]rue\b|[Ff]alse\b)"""
)
# What code says without spelling it.
_IMPLIED = (
    (_SETS_A_LITERAL, "default"),
    (re.compile(r"\b(?:raises?|throw)\b"), "exception error"),
    (re.compile(r"\b(?:environ|[Gg]etenv|process\.env|envvar)\b"), "environment variable"),
    (re.compile(r"^(?:from \w\S* )?import |\b(?:pip|npm) install\b"), "library package"),
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z])")


@dataclass(frozen=True)
class Statement:
    """One sentence or line of a hit, with what gives it its meaning."""

    text: str
    row: int  # in the hit's excerpt, from 0
    heading: str  # the file's name, the hit's symbol, and the less indented lines under which it stands
    neighbours: str  # the statements just before and after it

    @cached_property
    def meant(self) -> str:
        """Its text, and the words in which a question would ask for it."""
        return " ".join([self.text, *(words for pattern, words in _IMPLIED if pattern.search(self.text))])

    @cached_property
    def names_set(self) -> list[str]:
        """The names to which it gives a literal."""
        return [name or key for name, key in _SETS_A_LITERAL.findall(self.text)]

    @property
    def is_prose(self) -> bool:
        return bool(_PROSE.search(self.text)) and not _CODE.match(self.text)


def text_of(hit: Hit) -> str:
    """All that a hit says, which includes where it stands."""
    return f"{hit.path}\n{hit.symbol}\n{hit.excerpt}"


def statements_of(hit: Hit) -> tuple[Statement, ...]:
    found = list[tuple[str, int, str]]()
    enclosing = list[tuple[int, str]]()
    for row, indent, text in _paragraphs(hit.excerpt):
        enclosing = [outer for outer in enclosing if outer[0] < indent]
        heading = " ".join([posixpath.basename(hit.path), hit.symbol, *(line for _, line in enclosing)])
        if not _NOTE_ON_THE_PAST.search(f"{heading} {text}"):
            for start, end in pairwise([0, *(it.end() for it in _SENTENCE_END.finditer(text)), len(text)]):
                found.append((" ".join(text[start:end].split()), row + text.count("\n", 0, start), heading))
        enclosing.append((indent, text))
    texts = ["", *(text for text, _, _ in found), ""]
    return tuple(Statement(*it, f"{texts[number]}\n{texts[number + 2]}") for number, it in enumerate(found))


def _paragraphs(excerpt: str) -> Iterator[tuple[int, int, str]]:
    """Each line's row, indentation and text, without its comment sign. Lines of running prose stay together."""
    start = 0
    indent = 0
    lines = [""]
    for row, line in enumerate([*excerpt.split("\n"), ""]):
        bare = _COMMENT_SIGN.sub("", line, count=1).rstrip()
        last = lines[-1]
        is_open = _PROSE.search(" ".join(lines[-2:])) and not last.endswith((".", ":", '"""', ")"))
        if bare and is_open and not (_NEW_ITEM.match(bare) or _CODE.match(bare) or _CODE.match(last)):
            lines.append(bare)
            continue
        if re.search(r"\w", text := "\n".join(lines)):
            yield start, indent, text
        start = row
        indent = len(line) - len(line.lstrip())
        lines = [bare]
