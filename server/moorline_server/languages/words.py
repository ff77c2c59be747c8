"""Words that most languages share. They are the same for every file, since the shipped weights were fitted so."""

import builtins
import keyword
import re

KEYWORDS = frozenset(keyword.kwlist)
# Keywords and built-ins. These are Python's, and other languages have most of those that are common.
ALWAYS_IN_SCOPE = frozenset({*dir(builtins), *KEYWORDS, *keyword.softkwlist})
# What a method calls its own object.
RECEIVERS = frozenset({"self", "cls", "this"})
# They start many lines, and say nothing of what a line is about.
UNTELLING = RECEIVERS | KEYWORDS | {"const", "let", "var", "readonly", "private", "public", "export"}
# How lines start that begin a definition, that end a function's header if they end in a colon, and that import.
HEADER_STARTS = ("def ", "async def ", "class ", "@")
HEADER_END_STARTS = ("def ", "async def ", ")")
IMPORT_STARTS = ("import ", "from ")
DEFINITION = re.compile(r"(?:async )?(def|class) (\w+)")
NO_RESULT = "None"  # after `->` in a header
SAME_SIGNS = {"'": '"', "`": '"', "this": "self"}  # other languages' spellings of one sign
