"""Find where a model starts to write the rest of the cursor's line again, in other words.

A model that cannot see past the cursor, or that overlooks what is there, answers `api.readOne|("orders");` with
`("users");`. Nothing in that repeats the line letter for letter, and yet accepting it would double the call.
"""

import re

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.slots import cut_last_name, outside_brackets

# Signs of which a clause has only one. Dots, commas and arithmetic can follow each other without end.
_ONE_TO_A_CLAUSE = (
    re.compile(r"(?<![=!<>])[-+*/%|&^:?]{0,2}=(?![=>])"),
    re.compile(r"(?:[=!]==?|(?<![-=])[<>]=?)(?= )"),
    re.compile(r"[-=]>"),
    re.compile(r"(?<!:):(?![:=])"),
    re.compile(r"\b(?:in|of|as|import|from)\b"),
)
_BETWEEN_CLAUSES = re.compile(r",|&&|\|\||\b(?:and|or)\b")
_MEMBER = re.compile(r"\??\.\w+")
_LEXEME = re.compile(r"\w+|\S")
# What cannot follow a finished call or string: a name or a string, at once or after a line's indentation.
_OPERAND = re.compile(r"""(?:\s{2,}|\t)?[\w"'`]""")


def cut_at_rewrite(line: str, rest: str, context: CursorContext) -> str:
    """The longest start of `line`, which the model wrote, that `rest` can follow."""
    comment = context.language.comment
    if comment and rest.lstrip().startswith(comment):
        return line
    # A model that ends in a space has written up to what follows.
    while line and not line.endswith(" ") and (start := _start_of_rewrite(line, rest, context)) is not None:
        line = line[:start].rstrip() if rest[0].isspace() else line[:start]
    return line


def _start_of_rewrite(line: str, rest: str, context: CursorContext) -> int | None:
    lexed = context.lex(context.statement + line)
    if lexed.inside:
        return None
    code = outside_brackets(lexed.code[len(context.statement) :])
    if rest[0] in "([{" and rest[0] in code:
        return code.index(rest[0])
    if (member := _MEMBER.match(rest)) and (again := re.search(rf"{re.escape(member[0])}\b", code)):
        return again.start()
    last_clause = max((it.end() for it in _BETWEEN_CLAUSES.finditer(code)), default=0)
    for sign in _ONE_TO_A_CLAUSE:
        if sign.match(rest.lstrip()) and (found := sign.search(code, last_clause)):
            return found.start()
    following = _LEXEME.findall(rest)[0]
    rest_again = next((it.start() for it in _LEXEME.finditer(code) if it[0] == following), -1)
    statement_end = len(line) - 1 if context.opens_a_block(context.statement + line) else code.find(";")
    if statement_end >= 0:
        return rest_again if rest_again >= 0 else statement_end
    if line[-1] in ")\"'`" and _OPERAND.match(rest):
        return max(0, rest_again)
    head, name = cut_last_name(line)
    return len(head) if head and name and re.match(r"\w", rest) else None
