"""Cut a hit into the smallest parts that can state a fact: sentences of prose and comments, and lines of code."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.queries import stems
from moorline_indexer.lookup.rarity import WordWeights

# A word of the question counts in full in the statement itself. In a heading or an enclosing line it names the
# subject, and counts nearly as much. Beside the statement, it may be about something else.
_IN_HEADING, _BESIDE = 0.8, 0.5
_COMMENT_SIGN = re.compile(r"\s*(?:#:?|//+|\*(?= )|\"\"\")?\s*")
_PROSE = re.compile(r"(?:\b[a-z]+,? ){3}")
_NEW_ITEM = re.compile(r"[-*+] |\d+\. |:\w+[ :]|\.\. |```|\"\"\"|[=~-]{3}")
# Sphinx's notes on earlier releases are a changelog within the text.
_NOTE_ON_THE_PAST = re.compile(r"\.\. version(?:added|changed)::")
# Code states a default by setting it, and seldom spells the word.
_SETS_A_LITERAL = re.compile(r"""(?:(?<![=!<>])=|["']:) *(?:[\w.]+\(\w*=?)?(?:-?\d|["']|[Tt]rue|[Ff]alse)""")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +(?=[A-Z])")


@dataclass(frozen=True)
class Statement:
    """One sentence or line of a hit, with what gives it its meaning."""

    text: str
    row: int  # in the hit's excerpt, from 0
    heading: str  # the file's name, the hit's symbol, and the less indented lines under which it stands
    neighbours: str  # the statements just before and after it

    def fit(self, weights: WordWeights) -> float:
        """How much of a question it is about, from 0 to 1."""
        own = stems(self.text + " default" * bool(_SETS_A_LITERAL.search(self.text)))
        above = stems(self.heading)
        beside = stems(self.neighbours) - above - own
        return weights.coverage(own) + _IN_HEADING * weights.coverage(above - own) + _BESIDE * weights.coverage(beside)


def statements_of(hit: Hit) -> list[Statement]:
    found, enclosing = list[tuple[str, int, str]](), list[tuple[int, str]]()
    for row, indent, text in _joined_lines(hit.excerpt):
        enclosing = [outer for outer in enclosing if outer[0] < indent]
        heading = " ".join([posixpath.basename(hit.path), hit.symbol, *(line for _, line in enclosing)])
        if not _NOTE_ON_THE_PAST.search(f"{heading} {text}"):
            found += [(sentence, row, heading) for sentence in _SENTENCE_END.split(text)]
        enclosing.append((indent, text))
    texts = ["", *(text for text, _, _ in found), ""]
    return [Statement(*it, f"{texts[number]}\n{texts[number + 2]}") for number, it in enumerate(found)]


def _joined_lines(excerpt: str) -> Iterator[tuple[int, int, str]]:
    """Each line's row, indentation and text. Lines of running prose are joined into one."""
    start, indent, text = 0, 0, ""
    for row, line in enumerate([*excerpt.split("\n"), ""]):
        bare = _COMMENT_SIGN.sub("", line, count=1).rstrip()
        if bare and _PROSE.search(text) and not text.endswith((".", ":", '"""', ")")) and not _NEW_ITEM.match(bare):
            text += f" {bare}"
            continue
        if re.search(r"\w", text):
            yield start, indent, text
        start, indent, text = row, len(line) - len(line.lstrip()), bare
