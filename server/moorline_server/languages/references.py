"""The places that refer to one definition, found one file at a time. A namesake or a guess is never among them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from tree_sitter import Node

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.python.resolver import Location, Resolver
from moorline_indexer.syntax.languages import PYTHON, language_of, parsed_language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import UnparsableError, parse, text_of
from moorline_indexer.words import WORD_CHARACTER
from moorline_server.analysis.edits import line_around

FUNCTION = re.compile(r"function|method|lambda|closure|constructor|func_literal")  # in any grammar's node types
# The same few names are looked up after each edit, and their files change only with the index's version.
_NAMES_REMEMBERED = 256
_EXPORT_LIST = re.compile(r"^__all__\b[^\[(\n]*(?:\[[^\]]*\]\s*=\s*)?[\[(][^\])]*", re.MULTILINE)
_PYTHON_SCOPES = ("class_definition", "function_definition")
# What stands before a string in an annotation, if that string is a value and names no type.
_HOLDS_VALUES = re.compile(r"\b(?:Literal|Annotated)\[")
_AFTER_A_KEYWORD = re.compile(r" *=(?!=)")
_AFTER_A_MODULE = re.compile(r" *(?:\.|as\b|import\b)")


class Reach(Enum):
    """Where a definition's name can be written."""

    WORKSPACE = auto()
    FILE = auto()  # a local name
    KEYWORD = auto()  # a Python parameter: in its own file, and as a keyword in any
    IMPORT = auto()  # the name that an import binds, in the importing file


@dataclass(frozen=True)
class Definition:
    """A name where it is defined or imported."""

    path: str
    name: str
    reach: Reach
    targets: frozenset[Location]  # what each reference resolves to; nothing for an import that cannot be read
    callee: str = ""  # a name that any file which passes this parameter must spell


class References:
    """Each call says which `buffers` lie over the index, so it can ask about the workspace before an edit."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sources = resolver.sources
        self._indexed_paths = lru_cache(_NAMES_REMEMBERED)(lambda name, _: resolver.sources.catalog.paths_naming(name))

    def definition_at(self, buffers: Mapping[str, str], path: str, offset: int) -> Definition | None:
        """What the name that starts there defines. None if it is only used there."""
        text = buffers[path]
        if (node := node_at(path, text, offset)) is None or "identifier" not in node.type:
            return None
        self._resolver.refresh(buffers)
        name = text_of(node)
        targets = self._targets(path, text, offset)
        if any("import" in it.type for it in list(ancestors(node))[:3]):
            is_bound = not _AFTER_A_MODULE.match(text, offset + len(name)) and text[offset - 1] != "."
            return Definition(path, name, Reach.IMPORT, targets) if is_bound else None
        if Location(path, *_place(text, offset), name) not in targets:
            return None
        for inner in () if text[:offset].endswith(".") else (node, *ancestors(node)):
            if (function := inner.parent) and FUNCTION.search(function.type):
                if inner == function.child_by_field_name("parameters") and language_of(path) is PYTHON:
                    callee = text_of(function.child_by_field_name("name"))
                    return Definition(path, name, Reach.KEYWORD, targets, "" if callee.startswith("__") else callee)
                if inner in map(function.child_by_field_name, ("body", "parameters")):
                    return Definition(path, name, Reach.FILE, targets)
        return Definition(path, name, Reach.WORKSPACE, targets)

    def paths(self, buffers: Mapping[str, str], definition: Definition) -> set[str]:
        """The files that may hold references."""
        if definition.reach in (Reach.FILE, Reach.IMPORT):
            return {definition.path}
        names = [*filter(None, (definition.name, definition.callee))]
        return self.paths_naming(buffers, names, definition.path) | {definition.path}

    def paths_naming(self, buffers: Mapping[str, str], names: Sequence[str], like: str) -> set[str]:
        """The files that spell all the names, of those in the same family of languages as the file `like`."""
        version = self._sources.catalog.version()
        paths = set.intersection(*(set(self._indexed_paths(name, version)) for name in names))
        paths |= {path for path, text in buffers.items() if all(name in text for name in names)}
        return {path for path in paths if family_of(path) == family_of(like) and not path.startswith("../")}

    def find(
        self, buffers: Mapping[str, str], definition: Definition, path: str, check: Callable[[], None]
    ) -> tuple[str, list[int]]:
        """The file's text, and the offset of each reference in it. `check` may raise, to stop the search."""
        self._resolver.refresh(buffers)
        text = self._sources.text_of(path)
        name = definition.name
        offsets = []
        spelled = re.compile(rf"(?<!{WORD_CHARACTER}){re.escape(name)}(?!{WORD_CHARACTER})")
        for match in spelled.finditer(lex(text, language_of(path)).code):
            check()
            is_keyword = _AFTER_A_KEYWORD.match(text, match.end())
            is_member = text[match.start() - 1] == "."
            if definition.reach is Reach.KEYWORD and path != definition.path and not is_keyword:
                continue
            if definition.reach is Reach.IMPORT and (is_keyword or is_member):
                continue
            targets = self._targets(path, text, match.start())
            is_same = targets == definition.targets or targets & definition.targets
            if is_same or (definition.reach is Reach.WORKSPACE and self._overridden(targets) & definition.targets):
                offsets.append(match.start())
        quoted = list(_quoted_names(path, text, spelled)) if language_of(path) is PYTHON else []
        if quoted and definition.targets & self._settled(self._members(path, name)):
            offsets += quoted
        return text, sorted(offsets)

    def _overridden(self, methods: frozenset[Location]) -> set[Location]:
        """The methods of base classes, however far up, that these Python methods override."""
        found = set[Location]()
        waiting = [it for it in methods if it.name and language_of(it.path) is PYTHON]
        while waiting:
            method = waiting.pop()
            bases = (it for place in self._bases_around(method) for it in Graph(self._resolver).definitions(*place))
            inherited = {it for base in bases for it in self._resolver.member_definitions(base, method.name)} - found
            found |= inherited
            waiting += inherited
        return found

    def _bases_around(self, method: Location) -> Iterator[tuple[str, int, int]]:
        """Where each base's name stands, if this is the name of a method of a class."""
        text = self._sources.text_of(method.path)
        offset = sum(len(line) + 1 for line in text.split("\n", method.line - 1)[:-1]) + method.column
        name = node_at(method.path, text, offset) if text.endswith("def ", 0, offset) else None
        owners = (it for it in ancestors(name) if it.type in _PYTHON_SCOPES) if name else iter(())
        listed = [it.child_by_field_name("superclasses") for it in islice(owners, 1, 2)]
        for base in (base for it in listed if it for base in it.named_children if base.type != "keyword_argument"):
            end = (base.child_by_field_name("value") or base).end_byte
            yield method.path, *_place(text, len(text.encode()[:end].decode()) - 1)

    def _members(self, path: str, name: str) -> list[Location]:
        return self._resolver.member_definitions(Location(path, 1, 0, ""), name)

    def _targets(self, path: str, text: str, offset: int) -> frozenset[Location]:
        return self._settled(Graph(self._resolver).definitions(path, *_place(text, offset)))

    def _settled(self, found: list[Location]) -> frozenset[Location]:
        """A use leads to the assignments that reach it, and each of those to the variable's first."""
        graph = Graph(self._resolver)
        firsts = ((it.name and graph.definitions(it.path, it.line, it.column)) or [it] for it in found)
        return frozenset(first for some in firsts for first in some)


def node_at(path: str, text: str, offset: int) -> Node | None:
    """The smallest named node that holds the character at `offset`. None where there is no grammar."""
    start = len(text[:offset].encode())
    root = _tree(path, text)
    return root and root.named_descendant_for_byte_range(start, start + 1)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _quoted_names(path: str, text: str, spelled: re.Pattern[str]) -> Iterator[int]:
    """Where a Python string stands for a name of its module: in `__all__`, or in a quoted annotation."""
    code = lex(text, PYTHON).code
    exports = [range(*it.span()) for it in _EXPORT_LIST.finditer(text)]
    for start, end in (it.span() for it in spelled.finditer(text) if code[it.start()] != it[0][0]):
        if any(start in listed for listed in exports):
            is_name = text[start - 1] in "\"'" and text[end] in "\"'"
        else:
            node = node_at(path, text, start)
            before = text[line_around(text, start)[0] : start]
            is_name = bool(node and node.type == "string_content" and any(it.type == "type" for it in ancestors(node)))
            is_name = is_name and not before.endswith(".") and not _HOLDS_VALUES.search(before)
        yield from [start] * is_name


@lru_cache(maxsize=16)
def _tree(path: str, text: str) -> Node | None:
    try:
        return parse(text, language).root_node if (language := parsed_language_of(path)) else None
    except UnparsableError:
        return None


def _place(text: str, offset: int) -> tuple[int, int]:
    """As the resolver counts: lines from 1, and columns from 0."""
    return text.count("\n", 0, offset) + 1, offset - line_around(text, offset)[0]
