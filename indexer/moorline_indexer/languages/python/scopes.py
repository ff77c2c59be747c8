"""Which names a Python module, class or function binds. Knows one file only, and builds nothing until asked."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from moorline_indexer.languages.parsed import ParsedFile, grouped
from moorline_indexer.languages.python.parsing import commented_signature, commented_type, read_imports
from moorline_indexer.syntax.imports import Import
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.parsing import text_of

ITEM = "item"
ENTERED = "entered"
CAUGHT = "caught"
OPAQUE = "opaque"
Step = str | int  # how a bound value follows from its expression: one of the above, or a place in a tuple

# Ends the path of a module that has no text to read.
UNREAD = ".<unread>"
COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_SCOPES = ("function_definition", "class_definition", "lambda", *COMPREHENSIONS)
_UNPACKED = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")
_HOLDS_STATEMENTS = frozenset({
    "module", "block", "ERROR", "expression_statement", "decorated_definition", "if_statement", "elif_clause",
    "else_clause", "for_statement", "while_statement", "try_statement", "except_clause", "except_group_clause",
    "finally_clause", "with_statement", "with_clause", "with_item", "match_statement", "case_clause",
})  # fmt: skip
# `global_enum` and `_convert_` are how `enum` copies members into a module, as with `re.MULTILINE`.
_MAKES_NAMES = (
    "globals()", "vars()", "locals()[", "locals().update", "sys.modules[__name__", "setattr(sys.modules", "\nexec(",
    "\n    exec(", "_convert_(", "global_enum",
)  # fmt: skip


class Module:
    """A file, or with no text a namespace package. `path` is relative to the root for the workspace's own."""

    def __init__(self, path: str, text: str | None, file: ParsedFile | None = None) -> None:
        self.path = path
        self.text = text or ""
        self.is_namespace = text is None
        self.scopes: dict[int, Scope] = {}
        self.file = file if file and file.language is PYTHON else ParsedFile(path, self.text, PYTHON)

    @classmethod
    def of(cls, file: ParsedFile) -> Module:
        """The one module of this version of a file."""
        return file.remembered("module", lambda: cls(file.path, file.text, file))

    @property
    def is_stub(self) -> bool:
        """A stub, or a compiled module, shows no code, so it may hold more than it declares."""
        return self.is_unread or self.path.endswith(".pyi")

    @property
    def is_unread(self) -> bool:
        """It exists, but is compiled or was left out of the index."""
        return self.path.endswith(UNREAD)

    @cached_property
    def makes_names(self) -> bool:
        """Whether its code may bind names that it does not spell out."""
        return any(sign in self.text for sign in _MAKES_NAMES)

    @cached_property
    def given_attributes(self) -> frozenset[str]:
        """The names that it passes to `setattr`, whose values may therefore have any member."""
        return frozenset(re.findall(r"setattr\((\w+),", self.text))

    @cached_property
    def has_type_comments(self) -> bool:
        return re.search(r"# type:(?! *ignore)", self.text) is not None

    @cached_property
    def declared_globals(self) -> frozenset[str]:
        """The names in its `global` statements."""
        statements = re.findall(r"global(?<=\sglobal) +((?:\w+ *,[\s\\]*)*\w+) *(?:[#;\n]|$)", self.text)
        return frozenset(re.findall(r"\w+", " ".join(statements)))

    @property
    def folder(self) -> str | None:
        """Where its submodules are, if it is a package."""
        if self.is_namespace:
            return self.path
        return posixpath.dirname(self.path) if posixpath.basename(self.path).startswith("__init__.") else None

    @property
    def lines(self) -> list[str]:
        return self.file.lines

    @cached_property
    def scope(self) -> Scope:
        return Scope(self, self.file.tree.root_node, None)

    def bound_by_functions(self, name: str) -> list[Binding]:
        """Where the module's functions assign a name that they declare `global`."""
        bindings = (it for found in self.scope.contents.names.values() for it in found)
        bodies = (it.body for it in bindings if it.kind == "function" and b"global " in (it.body.node.text or b""))
        return [binding for body in bodies for binding in body.contents.outer_names.get(name, [])]

    def scope_of(self, node: Node) -> Scope:
        """The scope in which `node` is evaluated. Defaults, annotations and bases belong to the outer one."""
        owners = []
        while parent := node.parent:
            if parent.type in COMPREHENSIONS or (parent.type in _SCOPES and _is_body(node, parent)):
                owners.append(parent)
            node = parent
        scope = self.scope
        for owner in reversed(owners):
            scope = scope.child(owner)
        return scope


@dataclass(frozen=True, eq=False)
class Binding:
    """One place where a name is given a value."""

    name: str
    kind: str  # class, function, parameter, variable, attribute or import
    node: Node  # the name
    scope: Scope
    source: Node | None = None  # the definition, or the expression that gives the value
    annotation: Node | None = None
    steps: tuple[Step, ...] = ()
    imported: Import | None = None

    @property
    def body(self) -> Scope:
        """The scope that a class or function opens."""
        assert self.source is not None
        return self.scope.child(self.source)

    @cached_property
    def decorators(self) -> tuple[str, ...]:
        """The last part of each decorator's name."""
        whole = self.source.parent if self.source and self.kind in ("class", "function") else None
        nodes = whole.named_children if whole and whole.type == "decorated_definition" else []
        names = (text_of(node).partition("(")[0].partition("#")[0] for node in nodes if node.type == "decorator")
        return tuple(name.strip("@ \t\n").rpartition(".")[2] for name in names)


class Scope:
    """A module, a class, a function, a lambda or a comprehension."""

    def __init__(self, module: Module, node: Node, parent: Scope | None) -> None:
        self.module = module
        self.node = node
        self.parent = parent
        self.is_class = node.type == "class_definition"
        self.is_function = node.type == "function_definition"

    def child(self, node: Node) -> Scope:
        if node.id not in self.module.scopes:
            self.module.scopes[node.id] = Scope(self.module, node, self)
        return self.module.scopes[node.id]

    def visible(self) -> Iterator[Scope]:
        """This scope and those whose names it sees, innermost first."""
        scope: Scope | None = self
        sees_classes = True
        while scope:
            if sees_classes or not scope.is_class:
                yield scope
            sees_classes &= scope.node.type in COMPREHENSIONS
            scope = scope.parent

    def type_parameters(self) -> dict[str, list[Binding]]:
        """Those of the classes around this scope. Unlike a class's other names, they are seen inside its methods."""
        generic = self.node.child_by_field_name("type_parameters") if self.is_class else None
        firsts = [found[0] for found in self.contents.names.values()] if generic else []
        own = {it.name: [it] for it in firsts if generic and it.node.end_byte <= generic.end_byte}
        return self.parent.type_parameters() | own if self.parent else own

    @cached_property
    def binding(self) -> Binding | None:
        """The class or function that opens this scope."""
        name = text_of(self.node.child_by_field_name("name"))
        candidates = self.parent.contents.names.get(name, []) if self.parent else []
        return next((binding for binding in candidates if binding.source == self.node), None)

    @cached_property
    def parameters(self) -> list[Binding]:
        node = self.node.child_by_field_name("parameters")
        parameters = []
        for parameter in node.named_children if node else []:
            name = parameter.child_by_field_name("name") or parameter
            name = name.named_children[0] if name.type == "typed_parameter" else name
            is_gathered = name.type.endswith("splat_pattern") and name.named_child_count > 0
            name = name.named_children[0] if is_gathered else name
            if name.type == "identifier":
                default = parameter.child_by_field_name("value")
                annotation = parameter.child_by_field_name("type")
                steps = (OPAQUE,) if is_gathered else ()
                parameters.append(Binding(text_of(name), "parameter", name, self, default, annotation, steps))
        # A signature in a comment lists the parameters in order, with or without `self`.
        commented = commented_signature(self.node)[0] if self.module.has_type_comments else []
        for place, annotation in zip(range(len(parameters))[::-1], commented[::-1], strict=False):
            parameters[place] = replace(parameters[place], annotation=annotation)
        return parameters

    @cached_property
    def return_type(self) -> Node | None:
        annotation = self.node.child_by_field_name("return_type")
        return annotation or (commented_signature(self.node)[1] if self.module.has_type_comments else None)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self)

    def members(self) -> list[str]:
        """For a class: the names that its body binds, and those that its methods assign."""
        return [*self.contents.names, *self.instance_attributes]

    @cached_property
    def used_members(self) -> frozenset[str]:
        """For a class: the names that its code spells after `self.` or `cls.`."""
        return frozenset(re.findall(r"(?:self|cls)\.(\w+)", text_of(self.node)))

    @cached_property
    def instance_attributes(self) -> dict[str, list[Binding]]:
        """For a class: what its methods assign through their first parameter."""
        functions = (it for bindings in self.contents.names.values() for it in bindings if it.kind == "function")
        methods = (it.body for it in functions if it.body.parameters and "staticmethod" not in it.decorators)
        return grouped(
            (attribute.name, attribute)
            for method in methods
            for owner, attribute in method.contents.attributes
            if owner == method.parameters[0].name
        )


def reaching(bindings: Sequence[Binding], use: Node | None) -> list[Binding]:
    """Those of one scope's bindings that may be in force at `use`, or with no `use`, at the scope's end."""
    if use is None and len(bindings) == 1:
        return list(bindings)
    found: list[Binding] = []
    for binding in reversed(bindings):
        if use is not None and not _precedes(binding, use):
            continue
        found.insert(0, binding)
        block = binding.node.parent
        while block and block.type not in ("block", "module"):
            block = block.parent
        holds_use = block and use is not None and block.start_byte <= use.start_byte <= block.end_byte
        if holds_use or not block or not block.parent or block.parent == binding.scope.node:
            break
    return found


def _is_body(node: Node, definition: Node) -> bool:
    """The parser may leave a body's broken first statement outside the body."""
    is_broken = node.type == "ERROR" and node.start_point[0] > definition.start_point[0]
    return is_broken or node == definition.child_by_field_name("body")


def _precedes(binding: Binding, use: Node) -> bool:
    """In `x = f(x)`, the second `x` is the earlier one."""
    last = binding.source if binding.kind == "variable" and binding.source else binding.node
    return binding.node.start_byte <= use.start_byte and not last.start_byte <= use.start_byte < last.end_byte


class Contents:
    """What a scope's own statements do, those of the scopes inside it left out. Found in one walk over them."""

    def __init__(self, scope: Scope) -> None:
        self.names = grouped((parameter.name, parameter) for parameter in scope.parameters)
        self.attributes: list[tuple[str, Binding]] = []  # `owner.name = ...`, with the owner
        self.star_imports: list[Import] = []
        self.returns: list[Node] = []
        self.yields: list[Node] = []  # the `yield` expressions that are statements, or are assigned
        self.outer_names: dict[str, list[Binding]] = {}  # declared global or nonlocal
        self._scope = scope
        self._collect(scope.node)

    def _collect(self, node: Node) -> None:
        generic = node.child_by_field_name("type_parameters")
        for type_parameter in generic.named_children if generic else []:
            self._bind_all_names(type_parameter)
        body = node if node.type in COMPREHENSIONS else node.child_by_field_name("body") or node
        waiting = body.named_children[::-1]
        has_walrus = b":=" in (body.text or b"")
        while waiting:
            current = waiting.pop()
            kind = current.type
            self._visit(current, kind)
            if kind in _HOLDS_STATEMENTS or (has_walrus and kind not in _SCOPES and b":=" in (current.text or b"")):
                waiting += current.named_children[::-1]
            elif kind == "assignment" and (value := current.child_by_field_name("right")):
                waiting += [value] if value.type in ("assignment", "yield") else []
        for name in self.outer_names if self._scope.parent else ():
            self.outer_names[name] = self.names.pop(name, [])

    def _visit(self, node: Node, kind: str) -> None:
        part = node.child_by_field_name
        if kind in ("function_definition", "class_definition") and (name := part("name")):
            self._add(Binding(text_of(name), kind.removesuffix("_definition"), name, self._scope, node))
        elif kind == "assignment":
            value = part("right")
            while value and value.type == "assignment":
                value = value.child_by_field_name("right")
            commented = commented_type(node) if self._scope.module.has_type_comments else None
            self._bind(part("left"), value, (), part("type") or commented)
        elif kind in ("import_statement", "import_from_statement", "future_import_statement"):
            for imported, name in read_imports(node):
                if imported.name == "*":
                    self.star_imports.append(imported)
                else:
                    self._add(Binding(imported.bound_name, "import", name, self._scope, imported=imported))
        elif kind in ("for_statement", "for_in_clause"):
            self._bind(part("left"), part("right"), (ITEM,))
        elif kind == "named_expression":
            self._bind(part("name"), part("value"), ())
        elif kind == "type_alias_statement" and (name := part("left")):
            while name.named_child_count:
                name = name.named_children[0]
            self._bind(name, part("right"), ())
        elif kind == "as_pattern" and (alias := part("alias")) and node.parent:
            step = ENTERED if node.parent.type == "with_item" else CAUGHT
            self._bind(alias.named_children[0] if alias.named_child_count else alias, node.named_children[0], (step,))
        elif kind == "case_pattern":
            self._bind_all_names(node)
        elif kind == "return_statement":
            self.returns += node.named_children[:1]
        elif kind == "yield" and node.is_named:
            self.yields.append(node)
        elif kind in ("global_statement", "nonlocal_statement"):
            self.outer_names |= {text_of(name): [] for name in node.named_children}

    def _bind(self, target: Node | None, value: Node | None, steps: tuple[Step, ...], hint: Node | None = None) -> None:
        waiting = [(target, steps)] if target else []
        while waiting:
            node, steps = waiting.pop()
            if node.type in _UNPACKED:
                is_uneven = any("splat" in child.type for child in node.named_children)
                for place, child in enumerate(node.named_children):
                    waiting.append((child, (*steps, OPAQUE if is_uneven else place)))
            elif node.type in ("parenthesized_expression", "list_splat_pattern"):
                waiting += [(child, steps) for child in node.named_children]
            elif node.type == "identifier":
                self._add(Binding(text_of(node), "variable", node, self._scope, value, hint, steps))
            elif node.type == "attribute" and (name := node.child_by_field_name("attribute")):
                binding = Binding(text_of(name), "attribute", name, self._scope, value, hint, steps)
                self.attributes.append((text_of(node.child_by_field_name("object")), binding))

    def _bind_all_names(self, pattern: Node) -> None:
        """The captures of a `case` or a type parameter: every lone name but a class's or a keyword's."""
        waiting = [pattern]
        while waiting:
            node = waiting.pop()
            if node.type == "identifier":
                self._bind(node, None, (OPAQUE,))
            elif node.type in ("class_pattern", "keyword_pattern"):
                waiting += node.named_children[1:]
            elif node.type == "constrained_type":
                waiting += node.named_children[:1]
            elif node.type != "dotted_name" or node.named_child_count == 1:
                waiting += node.named_children

    def _add(self, binding: Binding) -> None:
        if binding.name:  # in `for  in`, the parser supplies an empty one
            self.names.setdefault(binding.name, []).append(binding)
