"""Who uses a definition, and what it uses. Each link is resolved when it is asked for, so none can be stale."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.lookup import other_languages
from moorline_indexer.lookup.inference import Place
from moorline_indexer.lookup.resolver import Location, Resolver
from moorline_indexer.lookup.sources import is_in_workspace
from moorline_indexer.lookup.symbols import analyse_buffer, symbols_named, symbols_of
from moorline_indexer.lookup.values import Unknown
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import character_column, text_of

_CALLED = re.compile(r"\w+(?=\s*(?:<[\w\s,.<>]*>|!)?\()|(?<=@)\w+$|(?<=\.)\w+$")
_OPENS_A_CALL = re.compile(r"\s*(?:<[\w\s,.<>]*>|!)?\(")
_BASES = re.compile(r"heritage|superclass|super_interfaces|extends_|implements_|base_class|trait_bounds")
_MAX_ALIAS_LINKS = 4


@dataclass(frozen=True)
class Use:
    at: Location
    role: str  # call, import, base or use
    is_exact: bool  # false: the receiver is unknown, and only the name matches


class Graph:
    """Valid for one state of the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._sources = resolver, resolver.sources

    def definitions(self, path: str, line: int, column: int) -> list[Location]:
        if language_of(path) is PYTHON:
            return self._resolver.definitions(path, line, column)
        return other_languages.definitions_at(self._sources, path, line, column)

    def symbols_of(self, path: str) -> list[Symbol]:
        return symbols_of(self._sources.catalog, self._sources.buffers, path)

    def uses(self, target: Location, links: int = 0) -> list[Use]:
        """Through `import ... as` and through plain assignments such as `undo = pay.refund`."""
        if not target.name:
            return [Use(at, "import", is_exact=True) for at in self.importers(target.path)]
        symbols = self.symbols_of(target.path)
        symbol = next((it for it in symbols if (it.line, it.column) == (target.line, target.column)), None)
        is_local = is_in_workspace(target.path) and (symbol is None or symbol.is_local)
        is_member = symbol is not None and symbol.kind in ("method", "attribute")
        uses = []
        for name in self._spellings(target.name):
            for at, node in self._occurrences(
                name, [target.path] if is_local and symbol else self._paths(name, target)
            ):
                found = self.definitions(at.path, at.line, at.column)
                if target in found and at != target:
                    uses.append(Use(at, self._role(at, node), is_exact=True))
                    if links < _MAX_ALIAS_LINKS and (alias := self._alias_made_by(at, node)):
                        uses += self.uses(alias, links + 1)
                elif not found and name == target.name and self._may_reach(at, node, is_member=is_member):
                    uses.append(Use(at, self._role(at, node), is_exact=False))
        return list(dict.fromkeys(uses))

    def callees(self, path: str, symbol: Symbol) -> list[tuple[Location, bool]]:
        """Each with whether it is exact. A method of an unknown receiver is offered if its name is unique."""
        found: dict[Location, bool] = {}
        lines = self._sources.module(path).lines
        for line in range(symbol.start_line, min(symbol.end_line, len(lines)) + 1):
            for match in _CALLED.finditer(lines[line - 1]):
                at = Location(path, line, match.start(), match[0])
                if (node := self._node(at)) is None or self._role(at, node) != "call":
                    continue
                targets = self.definitions(path, line, at.column)
                found |= {it: True for target in targets if target != at for it in self._behind_alias(target)}
                if not targets and self._may_reach(at, node, is_member=True):
                    namesakes = symbols_named(self._sources.catalog, self._sources.buffers, at.name)
                    if len(namesakes) == 1 and (only := namesakes[0]).symbol.kind == "method":
                        found.setdefault(Location(only.path, only.symbol.line, only.symbol.column, at.name), False)
        return [(target, is_exact) for target, is_exact in found.items() if is_in_workspace(target.path)]

    def importers(self, path: str) -> list[Location]:
        stem = posixpath.splitext(path)[0].removesuffix("/__init__").removesuffix("/index").removesuffix("/mod")
        name = posixpath.basename(posixpath.dirname(path) if path.endswith(".go") else stem)
        found = (pair for pair in self._imports_naming(name) if pair[0] != path and self._leads_to(*pair, path))
        return list(dict.fromkeys(Location(importer, imported.line, 0, "") for importer, imported in found))

    def _leads_to(self, importer: str, imported: Import, path: str) -> bool:
        if family_of(importer) != family_of(path):
            return False
        if language_of(path) is not PYTHON:
            return other_languages.likeness(imported, importer, path) > 0
        module = self._resolver.modules.find(imported.module, self._sources.module(importer))
        submodule = module and imported.name and self._resolver.modules.submodule(module, imported.name)
        return any(found and found.path == path for found in (module, submodule))

    def _imports_naming(self, name: str) -> list[tuple[str, Import]]:
        buffers = self._sources.buffers
        found = [pair for pair in self._sources.catalog.imports_naming(name) if pair[0] not in buffers]
        return found + [
            (path, it) for path, text in buffers.items() for it in analyse_buffer(path, text).outline.imports
        ]

    def _spellings(self, name: str) -> list[str]:
        names = [name]
        for known in names:
            aliases = {it.alias for _, it in self._imports_naming(known) if it.name == known and it.alias}
            names += sorted(aliases - set(names))
        return names

    def _paths(self, name: str, target: Location) -> list[str]:
        paths = {*self._sources.catalog.paths_naming(name), *self._sources.buffers}
        return sorted(path for path in paths if family_of(path) == family_of(target.path))

    def _occurrences(self, name: str, paths: list[str]) -> Iterator[tuple[Location, Node]]:
        pattern = re.compile(rf"\b{re.escape(name)}\b")
        for path in paths:
            for line, text in enumerate(self._sources.module(path).lines, 1):
                for match in pattern.finditer(text) if name in text else ():
                    if node := self._node(at := Location(path, line, match.start(), name)):
                        yield at, node

    def _node(self, at: Location) -> Node | None:
        module = self._sources.module(at.path)
        if language_of(at.path) is not PYTHON:
            node = other_languages.name_at(at.path, module.text, at.line, at.column)
        else:
            start = len(module.lines[at.line - 1][: at.column].encode())
            node = module.scope.node.named_descendant_for_point_range((at.line - 1, start), (at.line - 1, start + 1))
        return node if node and "identifier" in node.type and text_of(node) == at.name else None

    def _role(self, at: Location, node: Node) -> str:
        whole = _whole(node)
        ancestors: list[Node] = []
        while (parent := (ancestors[-1] if ancestors else whole).parent) and len(ancestors) < 4:
            ancestors.append(parent)
        kinds = [ancestor.type for ancestor in ancestors]
        if any("import" in kind or kind == "use_declaration" for kind in kinds):
            return "import"
        outer = kinds[1:] if kinds[:1] == ["subscript"] and ancestors[0].start_byte == whole.start_byte else kinds
        if outer[:2] == ["argument_list", "class_definition"] or any(map(_BASES.search, kinds[:3])):
            return "base"
        is_called = _OPENS_A_CALL.match(self._sources.module(at.path).lines[at.line - 1], at.column + len(at.name))
        is_declared = any(kind.endswith(("_definition", "_declarator", "_declaration")) for kind in kinds[:1])
        return "call" if (is_called and not is_declared) or kinds[:1] == ["decorator"] else "use"

    def _may_reach(self, at: Location, node: Node, *, is_member: bool) -> bool:
        """Whether a name that resolves to nothing could still be a member of the workspace's own."""
        if language_of(at.path) is not PYTHON:
            return is_member and self._sources.module(at.path).lines[at.line - 1][: at.column].endswith((".", "->"))
        if not is_member or (whole := _whole(node)) == node:
            return False
        place = Place(self._sources.module(at.path).scope_of(node), node)
        return Unknown() in self._resolver.inference.infer(whole.child_by_field_name("object"), place)

    def _alias_made_by(self, at: Location, node: Node) -> Location | None:
        parent = _whole(node).parent
        if not parent or parent.type != "assignment" or parent.child_by_field_name("right") != _whole(node):
            return None
        if (left := parent.child_by_field_name("left")) is None or left.type != "identifier":
            return None
        row, byte_column = left.start_point
        column = character_column(self._sources.module(at.path).lines[row], byte_column)
        return replace(at, line=row + 1, column=column, name=text_of(left))

    def _behind_alias(self, target: Location) -> list[Location]:
        is_python = language_of(target.path) is PYTHON and is_in_workspace(target.path)
        node = self._node(target) if is_python and target.name else None
        value = (
            node.parent.child_by_field_name("right")
            if node and node.parent and node.parent.type == "assignment"
            else None
        )
        if value is None or value.type not in ("identifier", "attribute"):
            return [target]
        row, byte_column = value.end_point
        return self.definitions(
            target.path, row + 1, character_column(self._sources.module(target.path).lines[row], byte_column)
        )


def _whole(node: Node) -> Node:
    """The attribute expression that a name is the last part of, or else the name."""
    parent = node.parent
    return parent if parent and parent.type == "attribute" and parent.child_by_field_name("attribute") == node else node
