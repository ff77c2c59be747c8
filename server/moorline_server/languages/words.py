"""Words and spellings that most languages share. They hold in every file, since the shipped weights were fitted so."""

import builtins
import keyword
import re

from moorline_indexer.words import IDENTIFIER, WORD_CHARACTER

# These are Python's, and other languages have most of those that are common.
KEYWORDS = frozenset(keyword.kwlist)
_BUILT_INS = frozenset(dir(builtins))
ALWAYS_IN_SCOPE = KEYWORDS.union(_BUILT_INS, keyword.softkwlist)
# What a method calls its own object.
RECEIVERS = frozenset({"self", "cls", "this"})
# They start many lines, and say nothing of what a line is about.
UNTELLING = RECEIVERS | KEYWORDS | {"const", "let", "var", "readonly", "private", "public", "export"}
# After one of these, the user mostly makes up a name.
DECLARING = frozenset({
    "as", "class", "const", "def", "enum", "fn", "for", "fun", "func", "function", "interface", "let", "mut", "struct",
    "trait", "type", "val", "var",
})  # fmt: skip
# How lines start that begin a definition, that end a function's header if they end in a colon, and that import.
HEADER_STARTS = ("def ", "async def ", "class ", "@")
HEADER_END_STARTS = ("def ", "async def ", ")")
IMPORT_STARTS = ("import ", "from ")
DEFINITION = re.compile(r"(?:async )?(def|class) (\w+)")
INITIALISERS = ("__init__", "constructor")  # the methods in which an object's fields get their values
CONSTRUCTOR = re.compile(rf"\b(?:__new__|{'|'.join(INITIALISERS)})$")
NO_RESULT = "None"  # after `->` in a header
SAME_SIGNS = {"'": '"', "`": '"', "this": "self"}  # other languages' spellings of one sign
# Before a bracket, these are not a function being called.
NOT_CALLEES = (
    "if", "elif", "else", "for", "while", "switch", "catch", "with", "return", "yield", "raise", "assert", "except",
    "in", "is", "not", "and", "or", "await", "del", "lambda", "import", "from",
)  # fmt: skip

# Guesses about a line that need no parse.
BEFORE_A_TYPE = re.compile(r"""[^"#]*(?:->|[\w)?]:) [^=()"#]*""")
BEFORE_AN_ALIAS = " as "
AFTER_A_TARGET = re.compile(r" *(?:=(?![=>])|:[ =])")
ASSIGNS_ITSELF = re.compile(r"\s*(?:(?:const|let|var) )?([\w.]+) = \1;?")
BARE_NAME = re.compile(rf"(?<!{WORD_CHARACTER})(?<!\.){IDENTIFIER.pattern}")
# A name in lower case that is read: not in a string or a comment, not a member, and not a keyword argument.
VARIABLE = re.compile(r"""".*?"|'.*?'|(?:#|//).*|(?<![\w.])([a-z_]\w*)\b(?!=[^=])(?!=$)""")
NOT_VARIABLES = KEYWORDS | _BUILT_INS | {"this", "const", "let", "new", "null", "undefined", "true", "false"}
