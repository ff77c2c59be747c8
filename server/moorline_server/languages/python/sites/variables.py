"""A name that lives in a function or a module: a variable, a function, a class, or what an import binds."""

import builtins
import re
from collections.abc import Iterator
from functools import cached_property

from moorline_indexer.languages.python.fixtures import fixture_for, is_fixture
from moorline_indexer.languages.python.parsing import parse_expression, read_imports
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module, Scope
from moorline_indexer.languages.python.values import Unknown
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.interface import Check, Reference
from moorline_server.languages.python.sites.classes import classes_with
from moorline_server.languages.python.sites.computed import method_named_after, place_that_computes
from moorline_server.languages.python.sites.libraries import Libraries
from moorline_server.languages.python.sites.scoping import (
    ScopeKey,
    home_of,
    is_variable,
    key_of,
    point_at,
    with_collisions,
)
from moorline_server.languages.python.sites.words import (
    SURE,
    Verdict,
    Word,
    either,
    is_field,
    last_name_of,
    manual,
    unsure,
    words_in,
)
from moorline_server.languages.trees import outwards

# What stands before a string in an annotation, if that string is a value and names no type.
_HOLDS_VALUES = re.compile(r"\b(?:Literal|Annotated)\[")
_DOTTED_BEFORE = re.compile(r"([\w.]+)\.\Z")
# A first argument of these is the path of what they replace.
_PATCHERS = ("patch", "setattr", "delattr")


class Variable:
    """Valid until the sources change."""

    def __init__(self, python: PythonResolver, binding: Binding) -> None:
        self.binding = binding
        self.name = binding.name
        self._python = python
        self._is_global = binding.scope.parent is None and not binding.imported
        self._verdicts: dict[ScopeKey, Verdict | None] = {key_of(binding.scope): SURE}

    def references(self, module: Module, new: str, check: Check) -> Iterator[Reference]:
        found = []
        for word in words_in(module, self.name):
            check()
            if verdict := self._warning(word) or self.verdict(word):
                found.append((word, verdict))
        return with_collisions(module, found, new, lambda it: key_of(it) == key_of(self.binding.scope))

    def verdict(self, word: Word) -> Verdict | None:
        if word.string:
            return self._of_string(word)
        if word.node.type != "identifier":
            return None
        if (taken := self._import_of(word)) is not None:
            return self._of_import(word, taken)
        if is_variable(word):
            return self._of_scope(home_of(word))
        if not self._is_global:
            return None
        if word.receiver:
            return self._of_attribute(word)
        outer = word.parent.parent
        is_in_a_pattern = word.parent.type == "dotted_name" and outer and outer.type.endswith("_pattern")
        return self._of_path(word, text_of(word.parent).partition("." + self.name)[0]) if is_in_a_pattern else None

    def _warning(self, word: Word) -> Verdict | None:
        """What may reach the definition without spelling its name."""
        if (word.module.path, word.node.start_byte) != (self.binding.scope.module.path, self.binding.node.start_byte):
            return None
        scope = self.binding.scope
        if scope.parent and re.search(rb"\b(?:locals|vars)\(\)", scope.node.text or b""):
            return manual("Its function reads its variables by name, with locals().")
        if self._is_global and (place := place_that_computes(self.name, [scope.module])):
            return manual(f"It may be reached by a name that is computed at {place}.")
        if self.binding.kind == "class" and (method := method_named_after(self._python.sources, self.name)):
            return manual(f"{method} may be found by this class's name.")
        return None

    def _of_scope(self, scope: Scope) -> Verdict | None:
        """Whether the variable of our name in a scope is ours, and so takes the new name."""
        key = key_of(scope)
        if key not in self._verdicts:
            self._verdicts[key] = None  # what a cycle of imports finds
            self._verdicts[key] = self._judge_scope(scope) if self._is_global else None
        return self._verdicts[key]

    def _judge_scope(self, scope: Scope) -> Verdict | None:
        module = scope.module
        if not scope.parent and module.path.removesuffix("i") == self.binding.scope.module.path.removesuffix("i"):
            return SURE  # a stub and its source
        if bindings := scope.contents.names.get(self.name):
            verdicts = [self._of_binding(it) for it in bindings]
            return None if None in verdicts or scope.is_class else either(verdicts, "")
        if scope.parent:  # a walrus in a comprehension binds it
            return None
        if starred := self._python.names.globals_of(module)[0].get(self.name):
            homes = (it.scope for it in starred if it.scope is not scope)
            return either(map(self._of_scope, homes), f"It may be another {self.name}, from an import with a star.")
        is_elsewhere = hasattr(builtins, self.name) or not is_in_workspace(module.path) or module.is_namespace
        return None if is_elsewhere else unsure(f"Nothing shows where this {self.name} comes from.")

    def _of_binding(self, binding: Binding) -> Verdict | None:
        if binding.kind == "parameter" and is_fixture(self.binding):
            fixture = fixture_for(binding, self._python.names)
            return self._of_scope(fixture.scope) if fixture else None
        imported = binding.imported
        return (
            self._of_module(imported.module, binding.scope.module) if imported and imported.name == self.name else None
        )

    def _of_module(self, name: str, importer: Module) -> Verdict | None:
        """Whether what a module has under our name is ours."""
        module = self._python.modules.find(name, importer)
        if module is None or module.is_unread:
            parts = self.binding.scope.module.path.removesuffix(".py").split("/")
            is_alike = name.rpartition(".")[2] in parts
            return unsure(f"{name} cannot be found, and may be this module.") if is_alike else None
        return None if module.path == importer.path else self._of_member(module)

    def _of_member(self, module: Module) -> Verdict | None:
        is_bound = self.name in self._python.names.globals_of(module)[0]
        if not is_bound and "__getattr__" in module.scope.contents.names and self.name in module.text:
            return unsure(f"{module.path} makes its names as they are asked for.")
        return self._of_scope(module.scope) if is_bound else None

    def _import_of(self, word: Word) -> str | None:
        """The module from which an import takes this word."""
        statement = next((it for it in outwards(word.parent) if it.type not in ("dotted_name", "aliased_import")), None)
        if not statement or statement.type != "import_from_statement" or word.parent.type != "dotted_name":
            return None
        return None if is_field(word.parent, statement.type, "module_name") else read_imports(statement)[0][0].module

    def _of_import(self, word: Word, module: str) -> Verdict | None:
        """If only what is taken, or only the variable that it is bound to, is ours, the import gets an alias."""
        taken = self._of_module(module, word.module) if self._is_global else None
        if word.parent.parent and word.parent.parent.type == "aliased_import":
            return taken
        bound = self._of_scope(home_of(word))
        if taken and not bound:
            return taken._replace(trail=f" as {self.name}")
        is_retyped = word.node.start_byte == self.binding.node.start_byte
        return bound._replace(lead=f"{self.name} as ") if bound and not taken and not is_retyped else taken or bound

    def _of_attribute(self, word: Word) -> Verdict | None:
        owners = self._python.inference.infer(word.receiver, point_at(word.module, word.node))
        verdicts = [self._of_member(it) if isinstance(it, Module) else None for it in owners]
        if any(verdicts):
            return either(verdicts, f"It may be another module's {self.name}.")
        is_named_so = last_name_of(word.receiver) in self.binding.scope.module.path.removesuffix(".py").split("/")
        is_untyped = Unknown() in owners or not owners
        if (is_named_so and any(isinstance(it, Unknown) for it in owners)) or (is_untyped and self._is_no_member):
            return unsure("The type of its receiver is unknown, and it may be the module.")
        return None

    @cached_property
    def _is_no_member(self) -> bool:
        """Modules are seldom passed around, so an unknown object is taken for one only if no class has the name."""
        return not any(classes_with(self._python, self.name)) and not Libraries(self._python, self.name).is_standard

    def _of_path(self, word: Word, path: str) -> Verdict | None:
        """For our name after a dotted path, which is read as the code around the word would read it."""
        owners = self._python.inference.infer(parse_expression(path), point_at(word.module, word.node))
        return next((self._of_member(it) for it in owners if isinstance(it, Module)), None)

    def _of_string(self, word: Word) -> Verdict | None:
        before = word.module.text[word.module.text.rfind("\n", 0, word.start) + 1 : word.start]
        path = _DOTTED_BEFORE.search(before)
        if word.is_listed_in("__all__"):
            return self._of_scope(word.module.scope)
        if any(it.type == "type" for it in outwards(word.node)):
            if _HOLDS_VALUES.search(before):
                return None
            return self._of_path(word, path[1]) if path else self._of_scope(home_of(word))
        if not self._is_global or word.is_in_docstring:
            return None
        listed = word.parent.parent
        callee = listed and listed.parent and listed.parent.child_by_field_name("function")
        if path and last_name_of(callee) in _PATCHERS and self._of_module(path[1], Module("_.py", "")) == SURE:
            return SURE
        is_a_name = word.is_whole_string or self.binding.kind == "class"
        return unsure("It is in a string, which may be used as a name.") if is_a_name else None
