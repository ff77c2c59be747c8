"""Who uses a definition, and what it uses. Each link is resolved when it is asked for, so none can be stale."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from tree_sitter import Node

from moorline_indexer.graph.definitions import definitions_at, language_in, location_of_symbol
from moorline_indexer.graph.roles import role_of, whole_of
from moorline_indexer.graph.symbols import analyse_buffer, symbols_named, symbols_of
from moorline_indexer.languages.generic import other_languages
from moorline_indexer.languages.python.inference import Place
from moorline_indexer.languages.python.resolver import Location, Resolver
from moorline_indexer.languages.python.values import Unknown
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.outline import Symbol
from moorline_indexer.syntax.parsing import character_column, text_of
from moorline_indexer.words import WORD_CHARACTER, names_in

_NAME = re.compile(rf"#?(?:{WORD_CHARACTER}|\$)+")
_DEFAULT_EXPORT = re.compile(r"\bexport (?:default\b|=)|\bas default\b|\bmodule\.exports *=")
# People alias a name once or twice. The limit ends a circle of assignments.
_MAX_ALIAS_LINKS = 4


@dataclass(frozen=True)
class Use:
    """A place that names a definition."""

    at: Location
    role: str  # call, import, base or use
    is_exact: bool  # false: only the name matches, as the receiver is unknown or is a base or an interface


class Graph:
    """The links between definitions and their uses, for one state of the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sources = resolver.sources
        self._language_of = cache(lambda path: language_in(resolver, path))

    def definitions(self, path: str, line: int, column: int) -> list[Location]:
        """Only those that are sure. `definitions_at` also gives the candidates."""
        return list(definitions_at(self._resolver, path, line, column).exact)

    def symbols_of(self, path: str) -> list[Symbol]:
        return symbols_of(self._sources.catalog, self._sources.buffers, path)

    def uses(self, target: Location, links: int = 0) -> list[Use]:
        """Through `import ... as` and through plain assignments such as `undo = pay.refund`."""
        if not target.name:
            return [Use(at, "import", is_exact=True) for at in self.importers(target.path)]
        symbols = self.symbols_of(target.path)
        symbol = next((it for it in symbols if (it.line, it.column) == (target.line, target.column)), None)
        is_member = symbol is not None and symbol.kind in ("method", "attribute")
        is_private = self._is_private(target, symbol)
        overridden = self._overridden(target.path, symbol) if symbol and symbol.kind == "method" else set()
        uses = []
        for name in self._spellings(target):
            for at, node in self._occurrences(name, [target.path] if is_private else self._paths(name, target)):
                found = definitions_at(self._resolver, at.path, at.line, at.column)
                if target in found.exact and at != target:
                    uses.append(Use(at, self._role(at, node), is_exact=True))
                    if links < _MAX_ALIAS_LINKS and (alias := self._alias_made_by(at, node)):
                        uses += self.uses(alias, links + 1)
                elif name == target.name and at not in found.exact:
                    may_reach = not found.exact and self._may_reach(at, node, found.candidates, is_member=is_member)
                    if may_reach or overridden.intersection(found.exact):
                        uses.append(Use(at, self._role(at, node), is_exact=False))
        return list(dict.fromkeys(uses))

    def callees(self, path: str, symbol: Symbol) -> list[tuple[Location, bool]]:
        """Each with whether it is exact. A method of an unknown receiver is offered if its name is unique."""
        found: dict[Location, bool] = {}
        lines = self._sources.module(path).lines
        for line in range(symbol.start_line, min(symbol.end_line, len(lines)) + 1):
            for match in _NAME.finditer(lines[line - 1]):
                at = Location(path, line, match.start(), match[0])
                if (node := self._node(at)) is None or self._role(at, node) != "call":
                    continue
                targets = definitions_at(self._resolver, path, line, at.column)
                found |= {it: True for target in targets.exact if target != at for it in self._behind_alias(target)}
                if not targets.exact and self._may_reach(at, node, targets.candidates, is_member=True):
                    namesakes = symbols_named(self._sources.catalog, self._sources.buffers, at.name)
                    if len(namesakes) == 1 and namesakes[0].symbol.kind == "method":
                        found.setdefault(location_of_symbol(namesakes[0]), False)
        return [(target, is_exact) for target, is_exact in found.items() if is_in_workspace(target.path)]

    def importers(self, path: str) -> list[Location]:
        return list(dict.fromkeys(Location(importer, it.line, 0, "") for importer, it in self._imports_of(path)))

    def _imports_of(self, path: str) -> list[tuple[str, Import]]:
        """Where aliases and packages name files, an import need not spell any part of the path."""
        stem = posixpath.splitext(path)[0].removesuffix("/__init__").removesuffix("/index").removesuffix("/mod")
        name = "" if self._resolver.others.of(self._language_of(path)) else posixpath.basename(stem)
        return [pair for pair in self._imports_naming(name) if pair[0] != path and self._leads_to(*pair, path)]

    def _leads_to(self, importer: str, imported: Import, path: str) -> bool:
        language = self._language_of(path)
        if self._language_of(importer).family != language.family:
            return False
        if typed := self._resolver.others.of(language):
            return typed.imports(importer, imported.module, path)
        if language is not PYTHON:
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

    def _spellings(self, target: Location) -> list[str]:
        """Its name, and those that it may be imported or exported under. Each importer names a default export anew."""
        names = [target.name]
        if self._language_of(target.path).family == "js":
            text = self._sources.module(target.path).text
            names += re.findall(rf"\b{re.escape(target.name)} as (?!default\b)([\w$]+)\s*[,}}]", text)
            imports = self._imports_of(target.path) if _DEFAULT_EXPORT.search(text) else []
            spelled = set(names_in(text)) - {"default"}
            names += [it.alias or it.name for _, it in imports if it.name not in spelled and (it.alias or it.name)]
        for known in (names := list(dict.fromkeys(names))):
            aliases = {it.alias for _, it in self._imports_naming(known) if it.name == known and it.alias}
            names += sorted(aliases - set(names)) if known != "default" else []
        return names

    def _overridden(self, path: str, method: Symbol) -> set[Location]:
        """The methods of bases and interfaces through which a call may arrive at this one."""
        catalog = self._sources.catalog
        buffers = self._sources.buffers
        family = self._language_of(path).family
        owners = method.qualified.split(".")[-2:-1]
        for owner in owners:
            classes = [it for it in symbols_named(catalog, buffers, owner) if it.path == path or owner != owners[0]]
            owners += sorted({base for it in classes for base in names_in(it.symbol.bases)} - set(owners))
        found = set()
        for namesake in symbols_named(catalog, buffers, method.name):
            owner = namesake.symbol.qualified.rpartition(".")[0]
            # In Go a type need not name the interfaces that it implements. Only their methods have no `func`.
            is_interface = family == "go" and not namesake.symbol.signature.startswith("func ")
            if owner in owners[1:] or (is_interface and namesake.symbol.kind == "method"):
                found.add(location_of_symbol(namesake))
        return set() if method.name in ("__init__", "constructor") else found

    def _is_private(self, target: Location, symbol: Symbol | None) -> bool:
        """Whether only its own file can name it. JavaScript hands inner functions out, as the members of objects."""
        language = self._language_of(target.path)
        if symbol or language is PYTHON:
            return symbol is not None and symbol.is_local and language.family != "js"
        name = self._resolver.others.files.get(target.path).name_at(target.line, target.column)
        around = name.ancestors() if name and name.type == "identifier" else ()
        return any("func" in it.type or "method" in it.type for it in around)

    def _paths(self, name: str, target: Location) -> list[str]:
        paths = {*self._sources.catalog.paths_naming(name), *self._sources.buffers}
        family = self._language_of(target.path).family
        return sorted(path for path in paths if self._language_of(path).family == family)

    def _occurrences(self, name: str, paths: list[str]) -> Iterator[tuple[Location, Node]]:
        pattern = re.compile(rf"(?<!{WORD_CHARACTER}){re.escape(name)}(?!{WORD_CHARACTER})")
        for path in paths:
            for line, text in enumerate(self._sources.module(path).lines, 1):
                for match in pattern.finditer(text) if name in text else ():
                    if node := self._node(at := Location(path, line, match.start(), name)):
                        yield at, node

    def _node(self, at: Location) -> Node | None:
        if self._language_of(at.path) is not PYTHON:
            name = self._resolver.others.files.get(at.path).name_at(at.line, at.column)
            return name.node if name and name.text == at.name else None
        module = self._sources.module(at.path)
        start = len(module.lines[at.line - 1][: at.column].encode())
        node = module.scope.node.named_descendant_for_point_range((at.line - 1, start), (at.line - 1, start + 1))
        return node if node and node.type == "identifier" and text_of(node) == at.name else None

    def _role(self, at: Location, node: Node) -> str:
        return role_of(node, self._sources.module(at.path).lines[at.line - 1][at.column + len(at.name) :])

    def _may_reach(self, at: Location, node: Node, candidates: tuple[Location, ...], *, is_member: bool) -> bool:
        """Whether a name that resolves to nothing could still be one of the workspace's own."""
        if self._language_of(at.path) is not PYTHON:
            return bool(candidates)
        if not is_member or (whole := whole_of(node)) == node:
            return False
        place = Place(self._sources.module(at.path).scope_of(node), node)
        return Unknown() in self._resolver.inference.infer(whole.child_by_field_name("object"), place)

    def _alias_made_by(self, at: Location, node: Node) -> Location | None:
        parent = whole_of(node).parent
        if not parent or parent.type != "assignment" or parent.child_by_field_name("right") != whole_of(node):
            return None
        if (left := parent.child_by_field_name("left")) is None or left.type != "identifier":
            return None
        row, byte_column = left.start_point
        column = character_column(self._sources.module(at.path).lines[row], byte_column)
        return replace(at, line=row + 1, column=column, name=text_of(left))

    def _behind_alias(self, target: Location) -> list[Location]:
        is_python = self._language_of(target.path) is PYTHON and is_in_workspace(target.path)
        parent = node.parent if is_python and target.name and (node := self._node(target)) else None
        value = parent.child_by_field_name("right") if parent and parent.type == "assignment" else None
        if value is None or value.type not in ("identifier", "attribute"):
            return [target]
        row, byte_column = value.end_point
        return self.definitions(
            target.path, row + 1, character_column(self._sources.module(target.path).lines[row], byte_column)
        )
