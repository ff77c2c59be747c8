"""What is known for certain at a line of Python: the names in scope, a receiver's members, a callee's keywords."""

import builtins
import keyword
import re
import sys
from collections import Counter
from functools import cached_property

from moorline_indexer.lookup.inference import Place
from moorline_indexer.lookup.resolver import Members, Resolver
from moorline_indexer.lookup.scopes import Binding, Module
from moorline_indexer.lookup.values import FOREIGN, UNKNOWN, ModuleValue, Values
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import indentation, lex
from moorline_indexer.syntax.parsing import parse_expression, text_of
from moorline_indexer.words import names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Signature
from moorline_server.analysis.slots import Role, Slot

PYTHON_NAMES = frozenset({*dir(builtins), *keyword.kwlist, *keyword.softkwlist, "__file__", "__class__", "__path__"})


class Facts:
    """The resolver's answers for one line of one state of the workspace, each worked out once."""

    def __init__(self, resolver: Resolver, context: CursorContext) -> None:
        self._resolver = resolver
        self.module = resolver.sources.module(context.path)
        self._row = context.row
        self._members: dict[tuple[Role, str], Members] = {}
        self._signatures: dict[str, Signature] = {}
        self._kinds: dict[str, frozenset[str]] = {}

    @cached_property
    def place(self) -> Place:
        row, root = self._row, self.module.scope.node
        column = len(indentation(self.module.lines[row]))
        node = root.descendant_for_point_range((row, column), (row, column)) or root
        return Place(self.module.scope_of(node), node)

    @cached_property
    def local_names(self) -> frozenset[str]:
        scopes = [scope for scope in self.place.scope.visible() if scope.parent]
        return frozenset(name for scope in scopes for name in (*scope.contents.names, *scope.contents.outer_names))

    @cached_property
    def global_names(self) -> frozenset[str]:
        return frozenset(self._resolver.names.globals_of(self.module)[0])

    @property
    def knows_all_globals(self) -> bool:
        """False after a star import that cannot be followed, for one."""
        return self._resolver.names.globals_of(self.module)[1]

    @cached_property
    def unused_locals(self) -> frozenset[str]:
        """Bound in this function and never read: what the next line is likely to need."""
        scope = self.place.scope
        if not scope.is_function:
            return frozenset()
        counts = Counter(re.findall(r"(?<![\w.])\w+", lex(text_of(scope.node), PYTHON).code))
        return frozenset(name for name in scope.contents.names if counts[name] == 1) - {"self", "cls"}

    @cached_property
    def unused_globals(self) -> frozenset[str]:
        """Imported, or private to the module, and never read."""
        counts = Counter(re.findall(r"(?<![\w.])\w+", lex(self.module.text, PYTHON).code))
        scopes = self.place.scope.visible()
        bindings = (found[0] for scope in scopes for found in scope.contents.names.values() if not scope.is_class)
        return frozenset(
            binding.name
            for binding in bindings
            if counts[binding.name] == 1 and (binding.imported or (binding.name[0] == "_" and not binding.scope.parent))
        ) - {"__all__", "__getattr__"}

    @cached_property
    def assigned_attributes(self) -> frozenset[str]:
        """Attributes that this file creates or tests for, on whatever object."""
        found = re.findall(r"\.(\w+) *=(?!=)|attr\([\w.]+, *[\"'](\w+)", self.module.text)
        return frozenset(assigned or named for assigned, named in found)

    def values(self, expression: str) -> Values:
        node = parse_expression(expression)
        if node is None:
            return UNKNOWN
        root = names_in(expression)[:1]
        if root and root[0] in sys.stdlib_module_names and root[0] not in self.local_names | self.global_names:
            module = self._resolver.modules.find(expression, self.module)
            return (ModuleValue(module),) if module else FOREIGN
        return self._resolver.inference.infer(node, self.place)

    def bindings(self, expression: str) -> list[Binding]:
        """Where go-to-definition would lead from a name or an attribute."""
        node = parse_expression(expression)
        is_name = node and node.type in ("identifier", "attribute")
        targets = self._resolver.inference.targets(node, self.place) if node and is_name else []
        return [target for target in targets if isinstance(target, Binding)]

    def kinds(self, expression: str) -> frozenset[str]:
        """Of the definitions that a name or an attribute leads to. A property is not a function here."""
        if expression not in self._kinds:
            bindings = self.bindings(expression)
            self._kinds[expression] = frozenset(
                "property" if "property" in "".join(it.decorators) else it.kind for it in bindings
            )
        return self._kinds[expression]

    def members(self, slot: Slot) -> Members:
        """For a slot after a dot, or in an import."""
        key = slot.role, slot.owner
        if key not in self._members:
            is_attribute = slot.role is Role.ATTRIBUTE
            self._members[key] = (
                self._resolver.members(self.values(slot.owner)) if is_attribute else self._importable(slot)
            )
        return self._members[key]

    def signature(self, callee: str) -> Signature:
        if callee not in self._signatures:
            options = [self._resolver.parameters(value) for value in self.values(callee)] if callee else []
            names = dict.fromkeys(parameter.name for parameters, _ in options for parameter in parameters)
            required = min((sum(not it.source for it in parameters) for parameters, _ in options), default=0)
            is_closed = bool(options) and all(closed for _, closed in options)
            self._signatures[callee] = Signature(tuple(names), is_closed, required)
        return self._signatures[callee]

    def _importable(self, slot: Slot) -> Members:
        modules = self._resolver.modules
        if not slot.owner:
            is_closed = modules.knows_installed_packages
            return Members(
                frozenset(modules.top_level_names(self.module)), is_closed=is_closed, is_foreign=not is_closed
            )
        name = slot.owner.removesuffix(".") if slot.role is Role.MODULE and slot.owner.strip(".") else slot.owner
        module: Module | None = modules.find(name, self.module)
        if module is None:
            is_ours = name.startswith(".") or modules.find(name.partition(".")[0], self.module) is not None
            return Members(is_closed=is_ours and name.partition(".")[0] not in sys.stdlib_module_names, is_foreign=True)
        members = self._resolver.members((ModuleValue(module),))
        if slot.role is Role.IMPORTED:
            return members
        return Members(frozenset(modules.submodule_names(module)), is_closed=not members.is_foreign, is_foreign=True)
