"""What a question is about, and what form its answer must have."""

import re
from dataclasses import dataclass
from typing import Self

from moorline_indexer.search.queries import content_words, names_spelled_as_code, stem
from moorline_indexer.search.rarity import WordWeights
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.words import words_in
from moorline_server.answers.routing import asks_for_a_place

# Words that shape a question, and that the text which answers it need not hold.
_ASKING = frozenset(
    stem(word)
    for word in content_words("many much long often happen handle value has have get give most there code up")
)
_NUMBER = r"(?<![\w.])\d+(?:[,_]\d{3})*(?:\.\d+)?(?!\.?\d)|\b(?:[Oo]ne|[Tt]wo|[Tt]hree|[Ff]our|[Ff]ive|[Tt]en)\b"
_ERROR = r"\b\w*(?:Error|Exception)\b|(?<=raise )[A-Z]\w+|\b(?:[A-Z][a-z]+){2,}"
_VARIABLE = r"\b[A-Z][A-Z\d_]{2,}\b|\b[a-z]+_\w+(?=[\"'`])"
# A literal that something is set to. `= None` in code is left out: it puts the choice off.
_VALUE = (
    r"(?:[=:]|\b(?:to|is|of|are)) +(?:[\w.]+\(\w*=?)?[`(\[{]*"
    r"(-?\d(?:[\d,._]*\d)?|(?<=`)[^`]+|\"[^\"]+\"|'[^']+'|[Tt]rue|[Ff]alse|(?<!= )None)"
)
_PROPER = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_WHICH = r"(?:what|which)(?: is| are|'s)?(?: the)?(?: [\w-]+){0,2}"
# How a question asks, and what an answer to it must hold. The first that fits decides.
_FORMS = (
    (r"how (?:many|much|long|often|large|big|old|wide|deep|high)\b", _NUMBER),
    (rf"{_WHICH} (?:port|size|width|length|limit|timeout|interval|number|factor|(?:status|exit) code)\b", _NUMBER),
    (r"what(?: is|'s) the (?:default )?(?:maximum|minimum|largest|smallest|longest|shortest)\b", _NUMBER),
    (rf"{_WHICH} (?:exception|error)s?\b|what is raised", _ERROR),
    (rf"{_WHICH} environment variables?\b", _VARIABLE),
    (r"what(?: is|'s| are) the (?:default|value)\b", _VALUE),
)
_WANTS_AN_EXPLANATION = re.compile(
    r"(?i)\b(?:why|explain|describe|summari[sz]e|what happens|how (?:do|does|is|are|can|to|should))\b"
    r"|\bwhat (?:does|is) \S+ (?:do|for|say|mean)\b"
)


@dataclass(frozen=True)
class Question:
    """A question that is answered from retrieved text."""

    text: str
    weights: WordWeights  # of the words that say what it is about
    form: str  # a pattern for what an answer must hold, such as a number; empty if anything may answer
    wants_explanation: bool  # rather than one fact
    wants_a_place: bool
    names_a_stranger: bool  # it has a proper name, such as a product's, that the workspace never mentions

    @classmethod
    def of(cls, text: str, catalog: Catalog) -> Self:
        words = content_words(text)
        named = set(content_words(" ".join(names_spelled_as_code(text))))
        topic = [word for word in words if stem(word) not in _ASKING or word in named] or words
        form = next((form for asks, form in _FORMS if re.search(rf"\b(?:{asks})", text, re.IGNORECASE)), "")
        return cls(
            text,
            WordWeights.of(topic, catalog),
            form,
            wants_explanation=not form and bool(_WANTS_AN_EXPLANATION.search(text)),
            wants_a_place=asks_for_a_place(text),
            names_a_stranger=any(not catalog.chunks_holding(" ".join(words_in(it))) for it in _PROPER.findall(text)),
        )

    def candidates_in(self, text: str) -> list[str]:
        """What in a text has the form of an answer, and was not said by the question itself."""
        found = (it.strip("\"'") for it in re.findall(self.form, text)) if self.form else ()
        return [it for it in found if self.form == _VALUE or not spells(self.text, it)]


def spells(text: str, literal: str) -> bool:
    """Whether the name or number stands whole in the text. `500_000` and `500,000` are one number."""
    text, literal = (re.sub(r"(?<=\d)[,_](?=\d{3})", "", it) for it in (text, literal))
    return re.search(rf"(?<!\w)(?<!\d\.){re.escape(literal)}(?!\w|\.\d)", text) is not None
