"""Where else the edited file spells a name. It is searched for each name, so a long file is never read whole."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from moorline_indexer.languages.python.names import Names
from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.syntax.parsing import text_of
from moorline_server.analysis.name_set import NameSet

# In UTF-8, every byte of a letter outside ASCII is above 127.
_WORD = rb"[\w\x80-\xff]"
# A name that is undefined is so nearly everywhere, and each look at the tree takes a tenth of a millisecond.
_LOOKS_FOR_A_NAME = 3
_LOOKS_FOR_A_PREFIX = 40
# A prefix that matches more often than this is too short to be ruled out anyway.
_MAX_MATCHES = 500
# An identifier under one of these is being bound, or names a module.
_NOT_READ = ("parameter", "parameters", "splat_pattern", "dotted_name", "aliased_import", "keyword_pattern")


class Occurrences:
    """The evidence of one state of a file, apart from the row that is being written."""

    def __init__(self, module: Module, row: int, names: Names) -> None:
        self._module = module
        self._row = row
        self._names = names
        self._root = module.scope.node
        self._source = self._root.text or b""

    def spells(self, start: str, *, whole: bool) -> bool:
        return next(self._words(start, whole=whole), None) is not None

    def is_read(self, name: str, defined_at: Node) -> bool:
        """Whether code spells the name anywhere but at its definition. What follows that is looked at first."""
        offset = defined_at.end_byte - self._root.start_byte
        for span in ((offset, len(self._source)), (0, offset - len(name.encode()))):
            for match in islice(self._words(name, whole=True, span=span), _LOOKS_FOR_A_PREFIX):
                if self._source[match.start() - 1 : match.start()] != b"." and self._node(match).type == "identifier":
                    return True
        return False

    def uses_undefined(self, start: str, *, whole: bool) -> bool:
        """Whether the file already uses such a name where nothing defines it. Its definition is yet to be written."""
        looks = Counter[bytes]()
        for match in self._words(start, whole=whole):
            if self._source[match.start() - 1 : match.start()] != b"." and looks[match[0]] < _LOOKS_FOR_A_NAME:
                looks[match[0]] += 1
                if self._is_undefined(self._node(match), match[0].decode(errors="replace")):
                    return True
                if looks.total() >= _LOOKS_FOR_A_PREFIX:
                    break
        return False

    def uses_attribute(self, receiver: str, start: str, *, whole: bool) -> bool:
        """Whether the file's code already has `receiver.name`."""
        matches = islice(self._words(f"{receiver}.{start}", whole=whole), _LOOKS_FOR_A_NAME)
        return any(self._node(match).type == "attribute" and self._is_elsewhere(match) for match in matches)

    @cached_property
    def given_attributes(self) -> NameSet:
        """Those that the file assigns, or asks for with `hasattr` and its kin, on any object."""
        patterns = (r"\.(\w++) *=(?!=)", r"""attr\([\w.]+, *["'](\w+)""", r"""object\([\w.]+, *["'](\w+)""")
        return NameSet(name for pattern in patterns for name in re.findall(pattern, self._module.text))

    def _words(self, start: str, *, whole: bool, span: tuple[int, int] | None = None) -> Iterator[re.Match[bytes]]:
        """`bytes.find` is many times as quick as a pattern that must first be compiled."""
        source = self._source
        needle = start.encode()
        word = re.compile(rb"(?s)(?<!%s).{%d}%s*" % (_WORD, len(needle), _WORD))
        at, end = span or (0, len(source))
        for _ in range(_MAX_MATCHES):
            if (at := source.find(needle, at, end)) < 0:
                return
            match = word.match(source, at)
            if match and (not whole or match[0] == needle):
                yield match
            at += len(needle)

    def _node(self, match: re.Match[bytes]) -> Node:
        base = self._root.start_byte
        return self._root.named_descendant_for_byte_range(base + match.start(), base + match.end()) or self._root

    def _is_elsewhere(self, match: re.Match[bytes]) -> bool:
        return self._node(match).start_point[0] != self._row

    def _is_undefined(self, node: Node, name: str) -> bool:
        parent = node.parent
        if parent is None or node.start_point[0] == self._row:
            return False
        if node.type == "string_content":
            outer = parent.parent
            is_exported = outer and outer.parent and text_of(outer.parent.named_children[0]) == "__all__"
            is_name = text_of(node) == name and outer is not None and (outer.type == "type" or bool(is_exported))
        else:
            is_keyword = parent.type == "keyword_argument" and parent.named_children[0] == node
            is_name = node.type == "identifier" and not is_keyword and not parent.type.endswith(_NOT_READ)
        return is_name and not self._names.lookup(name, self._module.scope_of(node), None)
