"""The front of exact lookups in Go."""

import posixpath

from moorline_indexer.languages.go.inference import Inference
from moorline_indexer.languages.go.packages import Packages
from moorline_indexer.languages.go.scopes import CASES, path_of
from moorline_indexer.languages.go.types import Types
from moorline_indexer.languages.parsed import ParsedFile, Place, Syntax
from moorline_indexer.languages.typed import Budget, Declared, Instance, MemberList, Resolution, Value


class GoResolver:
    """Answers as `TypedResolver` describes, for one state of the workspace."""

    def __init__(self, packages: Packages) -> None:
        self.packages = packages
        self._budget = Budget()
        self._types = Types(packages, self._budget)
        self._inference = Inference(self._types, self._budget)

    def resolve(self, name: Syntax) -> Resolution:
        return self._budget.attempt("resolve", lambda: self._targets(name), Resolution())

    def place(self, file: ParsedFile, row: int) -> Place:
        """A `case` ends with its last statement, though a line after that still belongs to it."""
        inside = file.node_at(offset := file.offset_of(row, 0))
        above = [child for child in inside.children if child.start <= offset]
        return Place(above[-1] if above and above[-1].type in CASES else inside, offset)

    def resolve_at(self, place: Place, expression: str) -> Resolution:
        node = _fragment(place, expression)
        name = (node.field("field") or node) if node else None
        return self.resolve(name) if name and "identifier" in name.type else Resolution()

    def members_at(self, place: Place, expression: str) -> MemberList:
        owner = self._inference.infer(_fragment(place, expression))
        file = place.inside.file
        if isinstance(owner, Declared) and owner.at.type == "import_spec":
            return self._exports(owner.at)
        return self._members(self._inference.as_instance(owner), file)

    def is_bound(self, name: Syntax) -> bool:
        return bool(self._types.targets(name).names)

    def imports(self, importer: str, module: str, path: str) -> bool:
        return self.packages.folder_of(module) == posixpath.dirname(path)

    def members_of(self, owner: Syntax) -> MemberList:
        return self._members(self._types.evaluate(owner), owner.file)

    def member_of(self, owner: Syntax, name: str) -> Resolution:
        found = self._types.member(self._types.evaluate(owner), name, owner.file)
        return Resolution(tuple(member.name for member in found))

    def _targets(self, name: Syntax) -> Resolution:
        parent = name.parent
        inference = self._inference
        if parent.type == "qualified_type" and name != parent.first:
            return self._types.qualified(parent)
        if parent.type == "selector_expression" and name != parent.first:
            return inference.selected(inference.infer(parent.first), name)[0]
        if name.type == "field_identifier" or name in parent.fields("name"):
            return Resolution((name,))
        if (pair := parent.parent).type == "keyed_element" and parent == pair.first:
            owner = self._types.underlying(inference.literal_type(pair.parent))
            if not isinstance(owner, Instance) or owner.at.type == "struct_type":
                return inference.selected(owner, name)[0]
        found = self._types.targets(name)
        return Resolution(tuple(it.field("name", "path") or it for it in found.names), found.is_foreign)

    def _exports(self, spec: Syntax) -> MemberList:
        if (folder := self.packages.folder_of(path_of(spec))) is None:
            return MemberList()
        return MemberList(
            frozenset(name for name in self.packages.names(folder) if name[:1].isupper()),
            self.packages.is_whole(folder),
        )

    def _members(self, owner: Value, user: ParsedFile) -> MemberList:
        names = set[str]()
        is_closed = True
        for layer in self._types.layers(owner):
            if not isinstance(layer, Instance):
                is_closed = False
                continue
            at = layer.at
            folder = posixpath.dirname(layer.at.file.path)
            is_beside = folder == posixpath.dirname(user.path)
            names |= {name for name in self._types.own_names(layer) if is_beside or name[:1].isupper()}
            is_closed &= self.packages.is_whole(folder) and not at.node.has_error
            if at.type == "type_spec":  # one that is declared for each platform has other fields on each
                is_closed &= len(self.packages.declared(folder, at.text_in("name"), at.file)) <= 1
        return MemberList(frozenset(names), is_closed and bool(names))


def _fragment(place: Place, expression: str) -> Syntax | None:
    file = place.inside.file
    root = ParsedFile(file.path, f"var _ = {expression}\n", file.language, place).root
    spec = root.first and root.first.first
    return next(iter(spec.children_in("value")), None) if spec and not root.node.has_error else None
