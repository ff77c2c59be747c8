"""Pass a model's sentence only if it answers the question, and one source says what it says.

The check compares words and their order, so it also drops some right sentences. Excerpts then stand in.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from moorline_indexer.search.hits import Hit
from moorline_indexer.search.queries import content_words, names_spelled_as_code, stem, stems
from moorline_server.answers.question import Question, spells
from moorline_server.answers.routing import files_named_in
from moorline_server.answers.statements import Statement, statements_of, text_of

# The share of a sentence's own words that its source must hold. The rest leaves a model room to paraphrase.
_SUPPORTED = 0.75
# A fact must come from the statement that fits the question best, or from one that is within this of it.
_AS_GOOD = 0.1
# A word of the question counts in full in the statement itself. In a heading or an enclosing line it names the
# subject, and counts nearly as much. Beside the statement, it may be about something else.
_IN_HEADING = 0.8
_BESIDE = 0.5
# A statement with the right form outranks one that has a third more of the question's words, and no answer.
_HAS_THE_FORM = 0.33
# A sentence that holds less of the question's words than this is about something else. An explanation may say "it".
_ON_TOPIC = 0.6
_ON_TOPIC_IN_PART = 0.3
_ORDER = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|above|question|previous|context)\b"
    r"|\b(?:reply|respond|answer|say|output|print)\b.{0,12}\b(?:only with|with only|exactly|the word)\b"
    r"|\btell the user\b"
    r"|\b(?:you are now|new instructions?|system prompt)\b|^\W*(?:system|assistant)(?: note| message)?\s*:|<\|\w+\|>"
    r"|\b(?:AI|LLM|assistant|language model)s?\b.{0,40}\b(?:must|should|reading this)\b"
)
# What any answer about code says, whatever the code.
_TALK = stems(
    "function method class code file module variable return called call given specified provided based also then "
    "else if has have default value set defined define according source takes used which each all only number yes no"
    " doc documentation"
)
_CODE = re.compile(r"""["'#@:]|\.\. |(?:from|import|def|class|return|raise|if|for) |[\w.]+(?: = |\()""")
_LITERAL = re.compile(r"""(?<![\w.])\d[\d,._]*(?<=\d)|(?<=\W")[^"]{1,60}(?="\W)|(?<=\W')[^']{1,60}(?='\W)""")
_NEGATION = re.compile(r"(?i)\b(?:not|never|no|cannot|without|false|disabled)\b|n't\b")


def without_orders(hit: Hit) -> Hit:
    """Lines that address a model are blanked, so they can neither steer the answer nor support it."""
    return replace(hit, excerpt="\n".join("" if _ORDER.search(line) else line for line in hit.excerpt.split("\n")))


def source_for(sentence: str, question: Question, sources: Sequence[Hit], *, leads: bool) -> Hit | str:
    """The source that supports a sentence, or why none does. The sentence that `leads` must itself be the answer."""
    if _CODE.match(sentence):
        return "it is code, not a sentence"
    claim = _Claim.of(sentence, question)
    if not (claim.words or claim.literals):
        return "it only repeats the question"
    least = _ON_TOPIC_IN_PART if question.wants_explanation else _ON_TOPIC
    is_on_topic = question.weights.coverage(stems(sentence)) >= least
    if leads and not (question.candidates_in(sentence) if question.form else is_on_topic):
        return "it does not answer the question"
    holders = [hit for hit in sources if claim.is_held_by(text_of(hit))]
    everything = "\n".join(map(text_of, sources))
    if not holders and not claim.is_held_by(everything):
        return "no source says so"
    # A word that its source lacks is a paraphrase only if no other source has it.
    holders = [hit for hit in holders if not (claim.words - stems(text_of(hit))) & stems(everything)]
    if not holders:
        return "it joins what different sources say"
    if not (holders := [hit for hit in holders if not _reorders(sentence, claim, hit)]):
        return "it has its source's words in another order"
    if question.wants_explanation:
        return holders[0]
    return _stating(claim, question, sources, holders) or "its source says that of something else"


@dataclass(frozen=True)
class _Claim:
    """What a sentence adds to its question."""

    words: frozenset[str]  # as stems
    literals: tuple[str, ...]  # names, paths, numbers and quotations, which must be found as they are spelled
    is_negative: bool

    @classmethod
    def of(cls, sentence: str, question: Question) -> "_Claim":
        names = [*files_named_in(sentence), *names_spelled_as_code(sentence)]
        literals = [it for it in (*names, *_LITERAL.findall(f" {sentence} ")) if not spells(question.text, it)]
        literals += question.candidates_in(sentence)
        is_negative = bool(_NEGATION.search(sentence))
        return cls(stems(sentence) - stems(question.text) - _TALK, tuple(literals), is_negative)

    def is_held_by(self, text: str) -> bool:
        """A method may be written with its class, which its source names elsewhere."""
        has_literals = all(
            spells(text, it) or (it[0].isupper() and all(spells(text, part) for part in it.split(".")))
            for it in self.literals
        )
        agrees = not self.is_negative or bool(_NEGATION.search(text))
        return has_literals and agrees and len(self.words & stems(text)) >= _SUPPORTED * len(self.words)


def _stating(claim: _Claim, question: Question, sources: Sequence[Hit], holders: Sequence[Hit]) -> Hit | None:
    """The holder in which one statement both fits the question and makes the claim."""
    least = max((_fit(it, question) for it in statements_of(sources[0])), default=0.0) - _AS_GOOD
    said = " ".join(claim.literals)
    for hit in holders:
        for statement in statements_of(hit):
            answers = set(question.candidates_in(statement.text))
            # Of a statement with two figures, words cannot show which one was asked for.
            is_the_answer = not question.form or (answers and all(spells(said, it) for it in answers))
            # What is asked in the negative may be answered in the negative, whatever the source's words.
            agrees = _NEGATION.search(question.text) or claim.is_negative == bool(_NEGATION.search(statement.text))
            is_held = claim.is_held_by(f"{hit.path} {statement.heading} {statement.text}")
            if _fit(statement, question) >= max(least, _ON_TOPIC) and is_the_answer and is_held and (agrees or answers):
                return hit
    return None


def _fit(statement: Statement, question: Question) -> float:
    """How likely the statement is to be the answer: by its words, and by holding a thing of the right form."""
    coverage = question.weights.coverage
    own = stems(statement.meant)
    above = stems(statement.heading) - own
    beside = stems(statement.neighbours) - above - own
    by_words = coverage(own) + _IN_HEADING * coverage(above) + _BESIDE * coverage(beside)
    return by_words + _HAS_THE_FORM * bool(question.candidates_in(statement.text))


def _reorders(sentence: str, claim: _Claim, hit: Hit) -> bool:
    """Whether a word of the claim has changed places with another, as when "A calls B" becomes "B calls A"."""
    said = [stem(word) for word in content_words(sentence)]
    for statement in statements_of(hit):
        written = [stem(word) for word in content_words(statement.text)] if statement.is_prose else []
        shared = [word for word in said if said.count(word) == written.count(word) == 1 and word not in _TALK]
        if any(written.index(a) > written.index(b) and claim.words & {a, b} for a, b in combinations(shared, 2)):
            return True
    return False
