"""What is known for certain at a site: the names in scope, a receiver's members, a callee's keywords."""

import builtins
import keyword
import re
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from moorline_indexer.lookup.inference import Place
from moorline_indexer.lookup.resolver import Members, Resolver
from moorline_indexer.lookup.scopes import Binding, Module
from moorline_indexer.lookup.values import FOREIGN, UNKNOWN, ModuleValue, Values
from moorline_indexer.syntax.parsing import parse_expression, text_of
from moorline_indexer.words import names_in
from moorline_server.completion.lexing import indentation, lex
from moorline_server.completion.site import Site
from moorline_server.completion.slots import Role, Slot

PYTHON_NAMES = frozenset({*dir(builtins), *keyword.kwlist, *keyword.softkwlist, "__file__", "__class__", "__path__"})
# Each member costs a query, and a module of constants can have thousands.
_MAX_COUNTED = 300


@dataclass(frozen=True)
class Keywords:
    names: tuple[str, ...] = ()  # in the order of the signature
    is_closed: bool = False
    required: int = 0


def settled_text(site: Site) -> str:
    """The buffer with a stand-in for the cursor's line, which then parses, and parses the same after each key."""
    line, start = site.typed + site.rest, len(site.before) - len(site.typed)
    if not site.is_python:
        return site.before[:start] + site.after[len(site.rest) :]
    indent, code = indentation(site.typed), lex(line).code
    goes_on_below = len(indentation(site.next_line)) > len(indent) or site.next_line.lstrip().startswith(tuple(")]}"))
    if site.statement != site.typed:
        is_balanced = sum(map(code.count, "([{")) == sum(map(code.count, ")]}")) and '"""' not in line
        line = indent if is_balanced else line
    elif not goes_on_below and not site.next_line.startswith((f"{indent}el", f"{indent}except", f"{indent}finally")):
        line = indent + "pass"
    return site.before[:start] + line + site.after[len(site.rest) :]


class Grounds:
    """For one line of one state of the workspace. The resolver must hold the site's `settled_text`."""

    def __init__(self, resolver: Resolver, site: Site) -> None:
        self.resolver = resolver
        self.module = resolver.sources.module(site.path)
        self._site = site
        code_above = (line for line in reversed(site.lines_above) if line.strip()[:1] not in ("", "#"))
        self.names_of_last_line = frozenset(names_in(next(code_above, "")))
        function = site.lines_above[site.function.row :] if site.function else []
        self.names_in_function = frozenset(names_in("\n".join(function)))
        self._members: dict[tuple[Role, str], Members] = {}
        self._keywords: dict[str, Keywords] = {}
        self._kinds: dict[str, frozenset[str]] = {}
        self._unused: dict[frozenset[str], frozenset[str]] = {}

    @cached_property
    def place(self) -> Place:
        row, root = self._site.row, self.module.scope.node
        column = len(indentation(self.module.lines[row]))
        node = root.descendant_for_point_range((row, column), (row, column)) or root
        return Place(self.module.scope_of(node), node)

    @cached_property
    def local_names(self) -> frozenset[str]:
        scopes = [scope for scope in self.place.scope.visible() if scope.parent]
        return frozenset(name for scope in scopes for name in (*scope.contents.names, *scope.contents.outer_names))

    @cached_property
    def global_names(self) -> frozenset[str]:
        return frozenset(self.resolver.names.globals_of(self.module)[0])

    @property
    def knows_all_globals(self) -> bool:
        """False after a star import that cannot be followed, for one."""
        return self.resolver.names.globals_of(self.module)[1]

    @cached_property
    def unused_locals(self) -> frozenset[str]:
        """Bound in this function and never read: what the next line is likely to need."""
        scope = self.place.scope
        if not scope.is_function:
            return frozenset()
        counts = Counter(re.findall(r"(?<![\w.])\w+", _without_prose(text_of(scope.node))))
        return frozenset(name for name in scope.contents.names if counts[name] == 1) - {"self", "cls"}

    @cached_property
    def unused_globals(self) -> frozenset[str]:
        """Imported, or private to the module, and never read."""
        counts = Counter(re.findall(r"(?<![\w.])\w+", _without_prose(self.module.text)))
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
            module = self.resolver.modules.find(expression, self.module)
            return (ModuleValue(module),) if module else FOREIGN
        return self.resolver.inference.infer(node, self.place)

    def bindings(self, expression: str) -> list[Binding]:
        """Where go-to-definition would lead from a name or an attribute."""
        node = parse_expression(expression)
        is_name = node and node.type in ("identifier", "attribute")
        targets = self.resolver.inference.targets(node, self.place) if node and is_name else []
        return [target for target in targets if isinstance(target, Binding)]

    def kinds(self, expression: str) -> frozenset[str]:
        """Of the definitions that a name or an attribute leads to. A property is not a function here."""
        if expression not in self._kinds:
            bindings = self.bindings(expression)
            self._kinds[expression] = frozenset(
                "property" if "property" in "".join(it.decorators) else it.kind for it in bindings
            )
        return self._kinds[expression]

    def unused_among(self, members: frozenset[str]) -> frozenset[str]:
        """Those that the workspace spells in one place alone, which is where they are defined."""
        if members not in self._unused:
            names = [name for name in members if not name.startswith("__")] if len(members) < _MAX_COUNTED else []
            self._unused[members] = frozenset(
                it for it in names if self.resolver.sources.catalog.chunks_spelling(it) == 1
            )
        return self._unused[members]

    def coroutines_among(self, members: frozenset[str]) -> frozenset[str]:
        return members & self.resolver.sources.catalog.coroutines_named(sorted(members)[:_MAX_COUNTED])

    def members(self, slot: Slot) -> Members:
        """For a slot after a dot, or in an import."""
        key = slot.role, slot.owner
        if key not in self._members:
            is_attribute = slot.role is Role.ATTRIBUTE
            self._members[key] = (
                self.resolver.members(self.values(slot.owner)) if is_attribute else self._importable(slot)
            )
        return self._members[key]

    def keywords(self, callee: str) -> Keywords:
        if callee not in self._keywords:
            options = [self.resolver.parameters(value) for value in self.values(callee)] if callee else []
            names = dict.fromkeys(parameter.name for parameters, _ in options for parameter in parameters)
            required = min((sum(not it.source for it in parameters) for parameters, _ in options), default=0)
            is_closed = bool(options) and all(closed for _, closed in options)
            self._keywords[callee] = Keywords(tuple(names), is_closed, required)
        return self._keywords[callee]

    def _importable(self, slot: Slot) -> Members:
        modules = self.resolver.modules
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
        members = self.resolver.members((ModuleValue(module),))
        if slot.role is Role.IMPORTED:
            return members
        return Members(frozenset(modules.submodule_names(module)), is_closed=not members.is_foreign, is_foreign=True)


def _without_prose(text: str) -> str:
    return re.sub(r'"""(?s:.*?)"""|#[^\n]*', "", text)
