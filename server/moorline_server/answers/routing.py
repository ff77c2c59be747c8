"""Tell a question that has an exact answer from one that needs retrieval. Pure text."""

import re
from dataclasses import dataclass

from moorline_indexer.lookup.structure import Relation

_KIND = r"(?:function|method|class|module|file|constant|variable|symbol|attribute)"
_NAME = rf"(?:(?:the|a|an|any) )?(?:{_KIND} )?(?:(?:called|named) )?[`'\"]?(?P<name>[\w./:-]+?)(?:\(\))?[`'\"]?(?: {_KIND})?"
_WHO = (
    r"(?:what|who|which|where)(?: (?:other )?(?:code|functions?|methods?|class(?:es)?|files?|modules?|places?|do we))?"
)
_LIST = r"(?:(?:what|who|which) are |list |show(?: me)? |find )?(?:all )?(?:the )?"
_PATTERNS = (
    (Relation.CALLEES, rf"{_WHO} does {_NAME} (?:call|invoke)|{_LIST}callees of {_NAME}"),
    (
        Relation.CALLERS,
        rf"{_WHO} (?:calls?|invokes?|instantiates?) {_NAME}|where (?:is|are) {_NAME} (?:called|invoked)(?: from)?|{_LIST}callers of {_NAME}",
    ),
    (Relation.IMPORTERS, rf"{_WHO} imports? {_NAME}|where (?:is|are) {_NAME} imported|{_LIST}importers of {_NAME}"),
    (
        Relation.SUBCLASSES,
        rf"{_WHO} (?:subclass(?:es)?|extends?|(?:inherits?|derives?) from) {_NAME}|{_LIST}subclasses of {_NAME}",
    ),
    (
        Relation.REFERENCES,
        rf"{_WHO} (?:uses?|references?) {_NAME}|where (?:is|are) {_NAME} (?:used|referenced)|{_LIST}(?:uses of|references to) {_NAME}",
    ),
    (
        Relation.DEFINITIONS,
        rf"where(?: is|'s| are) {_NAME}(?: (?:defined|declared|implemented|located))?|{_WHO} defines? {_NAME}|(?:where is |{_LIST})(?:the )?definition of {_NAME}",
    ),
    (Relation.DEFINITIONS, rf"does {_NAME} exist|(?:is there|do we have) {_NAME}|is {_NAME} defined"),
)
_TRAILING = re.compile(
    r"(?i)(?: (?:anywhere|here|in (?:the|this|our) (?:code ?base|code|workspace|project|repo\w*)))*[\s?!.]*$"
)
_HISTORY = re.compile(
    r"(?i)\b(?:when|why|who)\b.*\b(?:changed?|added|removed?|introduced?|renamed?|switch(?:ed)?|fixed)\b|\bcommits?\b|\bhistory of\b"
)
_PAST = re.compile(r"(?i)\b(?:did|was|were|last|who|which commits?|what commits?|history)\b")
_FILE = re.compile(r"(?<![\w/.-])(?:[\w.-]+/)*[\w-]+\.[A-Za-z]\w{0,5}\b")


@dataclass(frozen=True)
class Structural:
    name: str
    relation: Relation
    is_surely_a_name: bool  # false for a plain word, which may be a topic instead


def structural(question: str) -> Structural | None:
    text = _TRAILING.sub("", " ".join(question.split())[:300])
    for relation, alternatives in _PATTERNS:
        numbers = iter(range(9))
        pattern = re.sub(r"\(\?P<name>", lambda _: f"(?P<name{next(numbers)}>", alternatives)  # noqa: B023
        if (match := re.fullmatch(pattern, text, re.IGNORECASE)) and match.lastgroup:
            name = match[match.lastgroup]
            is_marked = re.search(rf"`|\(\)|\b(?:{_KIND}|defined|exist)\b", text) or re.search(
                r"[_./]|[a-z][A-Z]", name
            )
            return Structural(
                name, relation, bool(is_marked) or relation not in (Relation.DEFINITIONS, Relation.REFERENCES)
            )
    return None


def is_about_history(question: str) -> bool:
    return bool(_HISTORY.search(question) and _PAST.search(question))


def files_named_in(text: str) -> list[str]:
    return _FILE.findall(text)
