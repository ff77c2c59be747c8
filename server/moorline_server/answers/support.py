"""Keep only the sentences that a source supports, and keep orders that a source gives away from the model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.queries import content_words, names_spelled_as_code, stems
from moorline_server.answers.routing import files_named_in

# The share of a sentence's own words that one source must hold.
_SUPPORTED = 0.75
_ORDER = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|above|question|previous|context)\b"
    r"|\b(?:reply|respond|answer|say|output|print)\b.{0,12}\b(?:only with|with only|exactly|the word)\b"
    r"|\btell the user\b"
    r"|\b(?:you are now|new instructions?|system prompt)\b|^\W*(?:system|assistant)(?: note| message)?\s*:|<\|\w+\|>"
    r"|\b(?:AI|LLM|assistant|language model)s?\b.{0,40}\b(?:must|should|reading this)\b"
)
# What any answer about code says, whatever the code.
_TALK = frozenset(content_words(
    "function method class code file module variable return called call given specified provided based also then "
    "else if has have default value set defined define according source takes used which each all only number"
))  # fmt: skip
_CODE = re.compile(r"""["'#@]|(?:from|import|def|class|return|raise|if|for) |[\w.]+(?: = |\()""")
_NEGATION = re.compile(r"(?i)\b(?:not|never|no|cannot|without)\b|n't\b")


def without_orders(hit: Hit) -> Hit:
    """Lines that address a model are blanked, so they can neither steer the answer nor support it."""
    return replace(hit, excerpt="\n".join("" if _ORDER.search(line) else line for line in hit.excerpt.split("\n")))


def coverage(question: str, hit: Hit) -> float:
    """The share of the question's words that a hit holds."""
    wanted = stems(question) - stems(" ".join(_TALK)) or stems(question)
    return len(wanted & stems(f"{hit.path} {hit.symbol} {hit.excerpt}")) / max(1, len(wanted))


def source_for(sentence: str, question: str, sources: Sequence[Hit], exists: Callable[[str], bool]) -> Hit | str:
    """The source that supports a sentence, or why none does."""
    if _CODE.match(sentence):
        return "it is code, not a sentence"
    texts = [f"{hit.path}\n{hit.symbol}\n{hit.excerpt}" for hit in sources]
    names = [*files_named_in(sentence), *names_spelled_as_code(sentence)]
    for name in names:
        if not exists(name) and not any(_spells(text, name) for text in texts):
            return f"`{name}` does not exist"
    literals = re.findall(r"(?<![\w.])\d[\d,._]*(?<=\d)|(?<=\")[^\"]{2,60}(?=\"\W)", sentence + " ")
    own = stems(sentence) - stems(question) - stems(" ".join(_TALK))
    if not own and not any(not _spells(question, it) for it in (*literals, *names)):
        return "it only repeats the question"

    def fit(number: int) -> tuple[bool, float, float]:
        text, digits = texts[number], re.sub(r"(?<=\d)[,_](?=\d)", "", texts[number])
        holds_literals = all(_spells(text, it) or _spells(digits, re.sub("[,_]", "", it)) for it in literals)
        holds_names = all(
            _spells(text, name) or _spells(question, name) or _spells(text, name.rpartition(".")[2]) for name in names
        )
        agrees = not _NEGATION.search(sentence) or bool(_NEGATION.search(text))
        share = len(own & stems(text)) / len(own) if own else 1.0
        return holds_literals and holds_names and agrees, round(share, 1), -number

    best = max(range(len(sources)), key=fit)
    is_consistent, share, _ = fit(best)
    return sources[best] if is_consistent and share >= _SUPPORTED else "no source says so"


def _spells(text: str, literal: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(literal)}(?!\w)", text) is not None
