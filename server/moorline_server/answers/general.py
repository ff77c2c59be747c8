"""Tell general knowledge from talk of the workspace, for a model that has been shown none of it. Pure text.

Nearly any question may be about the workspace, so only one that is plainly general counts as such.
"""

import re

from moorline_indexer.search.queries import names_spelled_as_code
from moorline_indexer.syntax.languages import extension_for
from moorline_server.answers.routing import files_named_in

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


def is_general(question: str) -> bool:
    names = [name for name in names_spelled_as_code(question) if not extension_for(name)]
    if names or speaks_of_the_workspace(question) or _AT_HAND.search(question):
        return False
    if (match := _IN_A_LANGUAGE.fullmatch(question)) and extension_for(match[1]):
        return True
    return bool(_DEFINITION.fullmatch(question) or _IN_GENERAL.search(question))


def speaks_of_the_workspace(text: str) -> bool:
    return bool(_THE_WORKSPACE.search(text) or files_named_in(text))
