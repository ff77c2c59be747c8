"""Go's names and types: what a name refers to, and which fields and methods a type has. Pointers are seen through."""

import posixpath
from collections.abc import Iterator

from moorline_indexer.languages.go.packages import Packages
from moorline_indexer.languages.go.scopes import imports_of, local_named, package_of, path_of, receiver_parameters
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.languages.typed import Generics, Instance, Member, Resolution, Unknown, Value, WorkLimit

ANYTHING: Value = Unknown()
FOREIGN: Value = Unknown(is_foreign=True)
# Types are embedded a few deep. Only broken code embeds without end.
_MAX_EMBEDDED = 100


class Types:
    """Finds declarations, and reads the types that they spell. For one state of the workspace."""

    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self.limit = WorkLimit()

    def targets(self, name: Syntax) -> Resolution:
        """For a bare name. That of an imported package leads to its import."""
        if local := local_named(name):
            return Resolution((local,))
        file = name.file.outer.inside.file if name.file.outer else name.file
        for spec in (specs := file.root.derived(imports_of)):
            if name.text == (spec.text_in("name") or self._packages.name_of(path_of(spec))):
                return Resolution((spec,))
        beside = self._packages.declared(posixpath.dirname(file.path), name.text, file)
        found = [it for it in beside if package_of(it.file.root) == package_of(file.root)]
        for spec in specs:
            found += self.exported(spec, name.text).names if spec.text_in("name") == "." else ()
        return Resolution(tuple(found), is_foreign=True)

    def exported(self, spec: Syntax, name: str) -> Resolution:
        """For a name of the package that `spec` imports."""
        if (folder := self._packages.source_of(path_of(spec))) is None:
            return Resolution(is_foreign=True)
        return Resolution(tuple(self._packages.declared(folder, name, spec.file)), not is_in_workspace(folder))

    def qualified(self, node: Syntax) -> Resolution:
        """For `Name` or `package.Name`."""
        if node.type not in ("qualified_type", "selector_expression"):
            return self.targets(node)
        packages = [it for it in self.targets(node.children[0]).names if it.type == "import_spec"]
        return self.exported(packages[0], node.children[-1].text) if packages else Resolution(is_foreign=True)

    def evaluate(self, node: Syntax | None, generics: Generics = ()) -> Value:
        """A value of the type that is written there."""
        if node is None:
            return ANYTHING
        return self.limit.attempt(("type", node, generics), lambda: self._evaluate(node, generics), ANYTHING)

    def underlying(self, value: Value) -> Value:
        """The struct, slice, map or other literal type behind a named one."""
        for _ in range(_MAX_EMBEDDED):
            if not (isinstance(value, Instance) and value.at.type == "type_spec"):
                return value
            value = self.evaluate(value.at.field("type"), value.generics)
        return ANYTHING

    def layers(self, owner: Value) -> Iterator[Value]:
        """A type, then what it is defined as and what it embeds, shallowest first."""
        queue = [owner]
        for value in queue:
            yield value
            if isinstance(value, Instance) and len(queue) < _MAX_EMBEDDED:
                embedded = [self.evaluate(it, value.generics) for it in value.at.derived(_embedded_in)]
                inner = [self.underlying(value)] if value.at.type == "type_spec" else embedded
                queue += [it for it in inner if it not in queue]

    def member(self, owner: Value, name: str, user: ParsedFile) -> list[Member]:
        for layer in self.layers(owner):
            if isinstance(layer, Instance) and (found := self._own_member(layer, name, user)):
                return found
        return []

    def own_names(self, layer: Instance) -> list[str]:
        if layer.at.type != "type_spec":
            return list(layer.at.derived(_fields_of))
        return self._packages.names(posixpath.dirname(layer.at.file.path), layer.at.text_in("name"))

    def _own_member(self, layer: Instance, name: str, user: ParsedFile) -> list[Member]:
        at = layer.at
        if at.type != "type_spec":
            return [Member(it, layer.generics) for it in at.derived(_fields_of).get(name, [])]
        named = self._packages.declared(posixpath.dirname(at.file.path), f"{at.text_in('name')}.{name}", user)
        arguments = [values for _, values in layer.generics]
        return [
            Member(it, tuple(zip(receiver_parameters(it.parent), arguments, strict=False)))
            for it in named
            if it.parent.type == "method_declaration" and package_of(it.file.root) == package_of(at.file.root)
        ]

    def _evaluate(self, node: Syntax, generics: Generics) -> Value:
        match node.type:
            case "pointer_type" | "parenthesized_type" | "type_elem" | "parenthesized_expression":
                return self.evaluate(node.first, generics) if len(node.children) == 1 else ANYTHING
            case "unary_expression":
                return self.evaluate(node.field("operand"), generics)
            case "type_identifier" | "qualified_type" | "identifier" | "selector_expression":
                return self._named(node, [], generics)
            case "generic_type":
                return self._named(node.children[0], node.children_in("type_arguments"), generics)
        return Instance(node, generics)

    def _named(self, node: Syntax, arguments: list[Syntax], generics: Generics) -> Value:
        found = self.qualified(node)
        if not found.names:
            return FOREIGN if found.is_foreign and node.text != "any" else ANYTHING
        declaration = (name := found.names[0]).parent
        if declaration.type not in ("type_spec", "type_alias"):
            return next((values[0] for key, values in generics if key == name), ANYTHING)
        parameters = [it for part in declaration.children_in("type_parameters") for it in part.fields("name")]
        bound = tuple((it, (self.evaluate(given, generics),)) for it, given in zip(parameters, arguments, strict=False))
        if declaration.type == "type_alias":
            return self.evaluate(declaration.field("type"), bound)
        return Instance(declaration, bound)


def _parts_of(literal: Syntax) -> list[Syntax]:
    if literal.type == "struct_type":
        return literal.first.children if literal.first else []
    return literal.children if literal.type == "interface_type" else []


def _embedded_in(literal: Syntax) -> list[Syntax]:
    return [it.field("type") or it for it in _parts_of(literal) if not it.field("name")]


def _fields_of(literal: Syntax) -> dict[str, list[Syntax]]:
    """An embedded type is a field of its own name."""
    names = [name for part in _parts_of(literal) for name in part.fields("name")]
    for embedded in _embedded_in(literal) if literal.type == "struct_type" else ():
        plain = embedded.field("type") or embedded
        names.append(plain.field("name") or plain)
    return {name.text: [name] for name in names}
