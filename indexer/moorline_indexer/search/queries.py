"""Rewrite what a person typed into what each route of a search can use."""

import re
from dataclasses import dataclass

from moorline_indexer.memo import memoised
from moorline_indexer.words import remembered_by_name, split_name, words_in
from moorline_indexer.workspace.reading import normalize
from moorline_indexer.workspace.secrets import mask_secrets

# Words that say nothing about a query's subject.
_FILLER = frozenset(words_in(
    "a an the of to in on at by for from with into as and or is are was were be been it its this that these those "
    "i we you my our your me us do does did can could should would will how what where which who when why there "
    "any some please using use used way"
))  # fmt: skip
# The embedder reads no further, and each word slows the word search.
_MAX_CHARACTERS = 1_000
_MAX_WORDS = 40
# Long words that start alike are nearly always forms of one, as `configure` and `configuration` are.
_STEM_LETTERS = 7
# British spellings, each with the American one that code nearly always has.
_BRITISH = (
    (r"(?<=\w{3})our(?=(?:s|ed|ing|ful|able|ites?|al)?$)", "or"),
    (r"(?<=\w{3}[iy])s(?=(?:e[sdr]?|ers|ing|ations?|able)$)", "z"),
    (r"(?<=\w{2}[bt])re(?=s?$)", "er"),
    (r"(?:(?<=lic)|(?<=def)|(?<=off))ence(?=[sd]?$)", "ense"),
    (r"(?<=\w{3}[ae]l)l(?=(?:ed|ing)$)", ""),
    (r"(?<=\w{3}log)ue(?=s?$)", ""),
)
# A letter beyond the Latin alphabets.
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f]")
_NAME = re.compile(r"`([\w.]+)|([^\W\d]\w*(?:\.[^\W\d]\w+)+)|(\w+)\(|(\w*(?:_|[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w*)")
_NEXT_QUESTION = re.compile(r"\?\s+(?=\w)|[;,]?\s+and\s+(?=(?:how|what|where|which|who|when|why)\s+\w+\s+\w+)", re.I)
# People name the language as they would to a web search, and every chunk is in it.
_LANGUAGE = re.compile(r"(?i)\b(?:(?:in|using|with|for) )?(?:python ?[23]?|javascript|typescript|golang)\b")


@dataclass(frozen=True)
class Query:
    """One question or topic, in the form that each route takes."""

    meaning: str  # for the embedder
    words: tuple[str, ...]
    names: tuple[str, ...]  # what is spelled like code
    is_literal: bool  # its very words matter: it spells names, or is in a script that the default embedder cannot read


def rewrite(text: str) -> list[Query]:
    """One query for each question in the text."""
    text = mask_secrets(normalize(text))[:_MAX_CHARACTERS].strip()
    return [_query(part) for part in parts_of(text) if re.search(r"\w", part)]


def parts_of(text: str) -> list[str]:
    """The questions that a text asks, or else the text."""
    parts = [part for part in _NEXT_QUESTION.split(text) if len(part.split()) > 2]
    return parts if len(parts) > 1 else [text]


def names_spelled_as_code(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip(".") for groups in _NAME.findall(text) for name in groups if name.strip("._")))


def content_words(text: str) -> list[str]:
    return [word for word in words_in(text) if word not in _FILLER]


@memoised(8_000_000, growth=4)  # the chunks and statements of a few searches
def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, set(content_words(text))))


@remembered_by_name
def stem(word: str) -> str:
    """What a word has in common with its other forms: `stopped` and `stops`, or `colour` and `colors`."""
    bare = re.sub(r"(?<=\w{3})(?:ations?|ings?|ie[sd]|ed|es|(?<!s)s|e|y)$", "", american(word))
    return re.sub(r"(?<=\w{2})([^\W\d])\1$", r"\1", bare).replace("iz", "is").replace("yz", "ys")[:_STEM_LETTERS]


def american(word: str) -> str:
    """By rule, so `promise` becomes `promize`. Look for the result beside the word, never in its place."""
    for british, replacement in _BRITISH:
        word = re.sub(british, replacement, word)
    return word


def _query(text: str) -> Query:
    plain = _LANGUAGE.sub(" ", text)
    names = names_spelled_as_code(text) or ([text] if text.isidentifier() else [])
    spelled_out = " ".join(word for name in names for word in split_name(name))
    words = dict.fromkeys(it for word in content_words(plain) or words_in(text) for it in (word, american(word)))
    is_literal = bool(names or _OTHER_SCRIPT.search(text))
    return Query(f"{text} {spelled_out}".strip(), tuple(words)[:_MAX_WORDS], tuple(names[:_MAX_WORDS]), is_literal)
