"""Tell a question that has an exact answer from one that needs retrieval. Pure text."""

import re
from dataclasses import dataclass

from moorline_indexer.search.structure import Relation

# No structural question is longer, and the patterns below are slow on long text.
_MAX_CHARACTERS = 300
_KIND = r"(?:function|method|class|module|file|constant|variable|symbol|attribute)"
_LEAD_IN = rf"(?:(?:the|a|an|any) )?(?:{_KIND} )?(?:(?:called|named) )?"
_NAME = rf"{_LEAD_IN}[`'\"]?([\w./\\:-]+?)(?:\(\))?[`'\"]?(?: {_KIND})?"
_THINGS = r"(?:other )?(?:code|functions?|methods?|class(?:es)?|files?|modules?|places?|do we)"
_WHO = rf"(?:what|who|which|where)(?: {_THINGS})?"
_LIST = r"(?:(?:what|who|which|where) (?:are|is) |list |show(?: me)? |find )?(?:all )?(?:the )?"
_WHERE = rf"where(?: is|'s| are) {_NAME}"
_PATTERNS = {
    Relation.CALLEES: (rf"{_WHO} does {_NAME} (?:call|invoke)", rf"{_LIST}callees of {_NAME}"),
    Relation.CALLERS: (
        rf"{_WHO} (?:calls?|invokes?|instantiates?) {_NAME}",
        rf"{_WHERE} (?:called|invoked)(?: from)?",
        rf"{_LIST}callers of {_NAME}",
    ),
    Relation.IMPORTERS: (rf"{_WHO} imports? {_NAME}", rf"{_WHERE} imported", rf"{_LIST}importers of {_NAME}"),
    Relation.SUBCLASSES: (
        rf"{_WHO} (?:subclass(?:es)?|extends?|(?:inherits?|derives?) from) {_NAME}",
        rf"{_LIST}subclasses of {_NAME}",
    ),
    Relation.REFERENCES: (
        rf"{_WHO} (?:uses?|references?) {_NAME}",
        rf"{_WHERE} (?:used|referenced)",
        rf"{_LIST}(?:uses of|references to) {_NAME}",
    ),
    Relation.DEFINITIONS: (
        rf"{_WHERE}(?: (?:defined|declared|implemented|located))?",
        rf"{_WHO} defines? {_NAME}",
        rf"{_LIST}definition of {_NAME}",
        rf"does {_NAME} exist|(?:is there|do we have) {_NAME}|is {_NAME} defined",
    ),
}
_TRAILING = re.compile(r"(?i)(?: (?:anywhere|here|in (?:the|this|our) (?:code.*|workspace|project|repo\w*)))*[ ?!.]*$")
_CHANGE = r"(?:changed?|added|removed?|introduced?|renamed?|switch(?:ed)?|fixed)"
_HISTORY = re.compile(rf"(?i)\b(?:when|why|who)\b.*\b{_CHANGE}\b|\bcommits?\b|\bhistory of\b")
_PAST = re.compile(r"(?i)\b(?:did|was|were|last|who|which commits?|what commits?|history)\b")
_PLACE = re.compile(
    r"(?i)\W*(?:(?:show|tell)(?: me)? |find )?where\b"
    r"|\W*(?:in (?:which|what) (?:file|module|function|method|class)\b"
    r"|(?:which|what) (?:file|module|function|method|class|code|part of the code) "
    r"(?!does\b|is\b)\w+s\b(?! (?:do|does|are|is|can)\b))"
)
_FILE = re.compile(r"(?<![\w/\\.-])(?:[\w.-]+[/\\])*[\w-]{2,}\.[A-Za-z]\w{0,5}\b")


@dataclass(frozen=True)
class Structural:
    """A question about how one name is linked to the rest of the code."""

    name: str
    relation: Relation
    is_surely_a_name: bool  # false for a plain word, which may be a topic instead


def structural(question: str) -> Structural | None:
    text = _TRAILING.sub("", " ".join(question.split())[:_MAX_CHARACTERS])
    for relation, patterns in _PATTERNS.items():
        if (match := re.fullmatch("|".join(patterns), text, re.IGNORECASE)) and match.lastindex:
            name = match[match.lastindex]
            is_marked = re.search(rf"`|\(\)|\b(?:{_KIND}|defined)\b", text) or re.search(r"[_./]|.[A-Z]", name)
            may_be_a_topic = relation in (Relation.DEFINITIONS, Relation.REFERENCES)
            return Structural(name, relation, bool(is_marked) or not may_be_a_topic)
    return None


def is_about_history(question: str) -> bool:
    return bool(_HISTORY.search(question) and _PAST.search(question))


def asks_for_a_place(question: str) -> bool:
    return bool(_PLACE.match(question))


def files_named_in(text: str) -> list[str]:
    return _FILE.findall(text)
