"""The resolver of Go."""

import posixpath

from moorline_indexer.languages.go.inference import Inference
from moorline_indexer.languages.go.installed import files_of
from moorline_indexer.languages.go.packages import Packages
from moorline_indexer.languages.go.scopes import CASES, path_of
from moorline_indexer.languages.go.standard import STANDARD_PACKAGES
from moorline_indexer.languages.interface import LanguageResolver, Location, Release
from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.sources import Change, is_in_workspace
from moorline_indexer.languages.typed import Declared, Instance, MemberList, Resolution, TypedResolver, Value
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.outline import Symbol


class GoResolver(TypedResolver):
    """Resolves Go by its declared types, in the workspace, the module cache and the standard library."""

    doubt_about_subclasses = "a Go type does not name the interfaces that it implements"
    dots_reach_functions = False
    packages: Packages

    def refresh(self, change: Change) -> None:
        if change >= Change.TEXT or self.packages.is_outdated:
            self.packages = Packages(self.sources)
            self.inference = Inference(self.packages)

    def resolve(self, name: Syntax) -> Resolution:
        return self.inference.limit.attempt("resolve", lambda: self._targets(name), Resolution())

    def place(self, file: ParsedFile, row: int) -> TreePoint:
        """A `case` ends with its last statement, though a line after that still belongs to it."""
        point = super().place(file, row)
        above = [child for child in point.inside.children if child.start <= point.offset]
        return TreePoint(above[-1], point.offset) if above and above[-1].type in CASES else point

    def resolve_at(self, place: TreePoint, expression: str) -> Resolution:
        node = _fragment(place, expression)
        name = (node.field("field") or node) if node else None
        return self.resolve(name) if name and "identifier" in name.type else Resolution()

    def members_at(self, place: TreePoint, expression: str) -> MemberList:
        owner = self.inference.infer(_fragment(place, expression))
        if isinstance(owner, Declared) and owner.at.type == "import_spec":
            return self._exports(owner.at)
        return self._members(self.inference.as_instance(owner), place.inside.file)

    def is_bound(self, name: Syntax) -> bool:
        return bool(self.inference.targets(name).names)

    def leads_to(self, importer: str, imported: Import, path: str) -> bool:
        return self.packages.folder_of(imported.module) == posixpath.dirname(path)

    def is_implemented_unnamed(self, method: Symbol) -> bool:
        """Only an interface's methods are written without `func`."""
        return method.kind == "method" and not method.signature.startswith("func ")

    def has_library_name(self, name: str) -> bool:
        return name in STANDARD_PACKAGES

    def library_modules(self, name: str) -> list[Location]:
        """A package may also go by its name alone. It stands at its first file."""
        packages = self.packages
        imported = (it for it in self.sources.catalog.imported_modules() if "/" in it and packages.name_of(it) == name)
        folders = map(packages.source_of, (*imported, STANDARD_PACKAGES.get(name, name)))
        files = (files_of(it) for it in folders if it and not is_in_workspace(it))
        return [Location(path) for path, _ in next(filter(None, files), ())[:1]]

    def release_of(self, path: str) -> Release | None:
        return next((it.release for it in self.packages.installed if path.startswith(it.folder + "/")), None)

    def member_definitions(self, owner: Location, name: str) -> list[Location]:
        if owner.name:
            return super().member_definitions(owner, name)
        found = self.packages.declared(posixpath.dirname(owner.path), name, self.sources.file(owner.path))
        return [Location.of_name(it) for it in found]

    def lacks_member(self, owner: Location, name: str) -> bool:
        if owner.name or is_in_workspace(owner.path):
            return super().lacks_member(owner, name)
        folder = posixpath.dirname(owner.path)
        return self.packages.is_whole(folder) and name not in self.packages.names(folder)

    def _members_of(self, owner: Syntax) -> MemberList:
        return self._members(self.inference.evaluate(owner), owner.file)

    def _member_of(self, owner: Syntax, name: str) -> list[Syntax]:
        return [it.name for it in self.inference.member(self.inference.evaluate(owner), name, owner.file)]

    def _targets(self, name: Syntax) -> Resolution:
        parent = name.parent
        inference = self.inference
        if parent.type == "qualified_type" and name != parent.first:
            return inference.qualified(parent)
        if parent.type == "selector_expression" and name != parent.first:
            return inference.selected(inference.infer(parent.first), name)[0]
        if name.type == "field_identifier" or name in parent.fields("name"):
            return Resolution((name,))
        if (pair := parent.parent).type == "keyed_element" and parent == pair.first:
            owner = inference.underlying(inference.literal_type(pair.parent))
            if not isinstance(owner, Instance) or owner.at.type == "struct_type":
                return inference.selected(owner, name)[0]
        found = inference.targets(name)
        return Resolution(tuple(it.field("name", "path") or it for it in found.names), found.is_foreign)

    def _exports(self, spec: Syntax) -> MemberList:
        if (folder := self.packages.source_of(path_of(spec))) is None:
            return MemberList()
        names = frozenset(name for name in self.packages.names(folder) if name[:1].isupper())
        return MemberList(names, self.packages.is_whole(folder) and bool(names))

    def _members(self, owner: Value, user: ParsedFile) -> MemberList:
        names = set[str]()
        is_closed = True
        for layer in self.inference.layers(owner):
            if not isinstance(layer, Instance):
                is_closed = False
                continue
            at = layer.at
            folder = posixpath.dirname(at.file.path)
            is_beside = folder == posixpath.dirname(user.path)
            names |= {name for name in self.inference.own_names(layer) if is_beside or name[:1].isupper()}
            is_closed &= self.packages.is_whole(folder) and not at.node.has_error
            if at.type == "type_spec":  # one that is declared for each platform has other fields on each
                is_closed &= len(self.packages.declared(folder, at.text_in("name"), at.file)) <= 1
        return MemberList(frozenset(names), is_closed and bool(names) and not self.sources.libraries.is_behind)


RESOLVER: type[LanguageResolver] = GoResolver


def _fragment(place: TreePoint, expression: str) -> Syntax | None:
    file = place.inside.file
    root = ParsedFile(file.path, f"var _ = {expression}\n", file.language, place).root
    spec = root.first and root.first.first
    return next(iter(spec.children_in("value")), None) if spec and not root.node.has_error else None
