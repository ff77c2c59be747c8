"""Tell what kind a question is: about structure, history, a place, or programming in general. Pure text."""

import re
from dataclasses import dataclass

from moorline_indexer.search.queries import names_spelled_as_code
from moorline_indexer.search.structure import Relation
from moorline_indexer.syntax.languages import extension_for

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
# A request for a definition or a comparison, such as "What is a mutex?" or "Explain recursion".
_TERM = r"(?:an? (?:[A-Za-z-]+ )?[a-z-]+|[a-z-]+(?<!ed))"
_DEFINITION = re.compile(
    rf"(?i:what is|what's|what are|explain|define) (?:{_TERM}|the difference between {_TERM} and {_TERM})\W*"
)
# A question may also say itself that it is general, or which language it is about.
_IN_GENERAL = re.compile(r"(?i)\bin general\b")
_IN_A_LANGUAGE = re.compile(r"(?i)(?:how (?:do I|can I|do you|to)|what(?: is|'s) an?) .* in ([\w+#]+)\W*")
_THE_WORKSPACE = re.compile(r"(?i)\b(?:this|the|your|our) (?:workspace|project|repo|repository|code|codebase|app)\b")
# These words make a question one about the code at hand, whatever else it says.
_AT_HAND = re.compile(r"(?i)\b(?:we|us|our|my|here|where|this|these|the \S+ (?:function|method|class|module|file))\b")


@dataclass(frozen=True)
class StructuralQuestion:
    """A question about how one name is linked to the rest of the code."""

    name: str
    relation: Relation
    is_surely_a_name: bool  # false for a plain word, which may be a topic instead


def structural(question: str) -> StructuralQuestion | None:
    text = _TRAILING.sub("", " ".join(question.split())[:_MAX_CHARACTERS])
    for relation, patterns in _PATTERNS.items():
        if (match := re.fullmatch("|".join(patterns), text, re.IGNORECASE)) and match.lastindex:
            name = match[match.lastindex]
            return StructuralQuestion(name, relation, _is_surely_a_name(name, relation, text))
    return None


def is_about_history(question: str) -> bool:
    return bool(_HISTORY.search(question) and _PAST.search(question))


def asks_for_a_place(question: str) -> bool:
    asked = structural(question)
    return bool(_PLACE.match(question) or (asked and asked.relation is not Relation.DEFINITIONS))


def is_general(question: str) -> bool:
    """Nearly any question may be about the workspace, so only one that is plainly general counts as such."""
    names = [name for name in names_spelled_as_code(question) if not extension_for(name)]
    if names or speaks_of_the_workspace(question) or _AT_HAND.search(question):
        return False
    if (match := _IN_A_LANGUAGE.fullmatch(question)) and extension_for(match[1]):
        return True
    return bool(_DEFINITION.fullmatch(question) or _IN_GENERAL.search(question))


def speaks_of_the_workspace(text: str) -> bool:
    return bool(_THE_WORKSPACE.search(text) or files_named_in(text))


def files_named_in(text: str) -> list[str]:
    return _FILE.findall(text)


def _is_surely_a_name(name: str, relation: Relation, question: str) -> bool:
    """The question "What calls send?" asks about a name. In "Where do we call the API?" the word is a topic."""
    word = re.escape(name)
    if re.search(r"[_./\\]|[a-z][A-Z]", name) or re.search(rf"`|\(\)|\b(?:called|named|{_KIND}) \W?{word}", question):
        return True
    if re.search(rf"(?i)\b(?:the|an?|any|do we \w+) {word}\b", question):
        return False
    return relation not in (Relation.DEFINITIONS, Relation.REFERENCES) or "defined" in question
