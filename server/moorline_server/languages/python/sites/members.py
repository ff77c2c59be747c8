"""A member of a class: a method, a property or an attribute, with all that it overrides or is overridden by."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from moorline_indexer.languages.python.containers import member_names
from moorline_indexer.languages.python.parsing import parse_expression
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module, Scope
from moorline_indexer.languages.python.values import Builtin, Class, Function, Instance, Super, Unknown, Value
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.interface import Check, Reference
from moorline_server.languages.python.sites.classes import classes_with, own_bindings
from moorline_server.languages.python.sites.computed import place_that_computes
from moorline_server.languages.python.sites.family import Family
from moorline_server.languages.python.sites.namesakes import Namesakes
from moorline_server.languages.python.sites.scoping import home_of, is_variable, key_of, point_at, with_collisions
from moorline_server.languages.python.sites.words import (
    SURE,
    Verdict,
    Word,
    arguments_of,
    either,
    last_name_of,
    manual,
    unsure,
    words_in,
)
from moorline_server.languages.trees import outwards

_UNTYPED = unsure("The type of its receiver is unknown.")
# These copy an object, and take its fields as keywords.
_COPIERS = ("replace", "evolve", "_replace")


class Member:
    """Valid until the sources change."""

    def __init__(self, python: PythonResolver, cls: Class, binding: Binding) -> None:
        self.binding = binding
        self.name = binding.name
        self.family = Family(python, cls, binding.name)
        self._python = python
        self._cls = cls
        self.namesakes = Namesakes(python, self.family, binding)
        self._clashes: dict[str, Verdict | None] = {}

    def references(self, module: Module, new: str, check: Check) -> Iterator[Reference]:
        if new not in self._clashes:
            self._clashes[new] = self._clash_with(new)
        found = []
        for word in words_in(module, self.name):
            check()
            if verdict := self._warning(word) or self.verdict(word):
                found.append((word, (verdict == SURE and self._clashes[new]) or verdict))
        return with_collisions(module, found, new, lambda it: it is self._cls.binding.body)

    def verdict(self, word: Word) -> Verdict | None:
        if word.string:
            return self._of_string(word)
        if word.node.type != "identifier":
            return None
        if is_variable(word):
            return self._of_body(home_of(word))
        if word.receiver:
            return self._of_receiver(word, word.receiver)
        if call := word.call_with_keyword:
            return self._of_keyword(word, call) if self._is_a_field else None
        pattern = next((it for it in outwards(word.node) if it.type == "class_pattern"), None)
        if word.parent.type == "keyword_pattern" and pattern:
            return self._of_receiver(word, parse_expression(text_of(pattern.named_children[0])))
        if word.parent.type == "dotted_name" and word.parent.parent and word.parent.parent.type.endswith("_pattern"):
            return self._of_receiver(word, parse_expression(text_of(word.parent).partition("." + self.name)[0]))
        return None

    @cached_property
    def hidden_caller(self) -> str:
        """Why code that does not spell its name may depend on it, if anything says so."""
        name = self.name
        if name.startswith("__") and name.endswith("__"):
            return f"Python calls {name} without naming it."
        if base := self.family.library_base:
            return f"{base} of a library has or expects {name}, and cannot be changed."
        if place := place_that_computes(name, self.family.modules):
            return f"It may be reached by a name that is computed at {place}."
        if self.family.has_unread_base and self.binding.kind != "attribute" and not name.startswith("_"):
            return f"A base class cannot be read, and may expect {name}."
        return ""

    def _warning(self, word: Word) -> Verdict | None:
        own = self.binding.scope.module.path, self.binding.node.start_byte
        is_own = (word.module.path, word.node.start_byte) == own
        return manual(self.hidden_caller) if is_own and self.hidden_caller else None

    def _clash_with(self, new: str) -> Verdict | None:
        lineage = self._python.inference.classes.lineage
        above = (it for cls in self.family.classes for it in lineage(cls).classes)
        below = (it for it in classes_with(self._python, new) if self.family.is_above(it))
        owner = next((it.binding.name for it in (*above, *below) if own_bindings(it, new)), "")
        is_built_in = any(new in lineage(it).builtin_members for it in self.family.classes)
        return manual(f"{owner or 'A base class'} already has a member {new}.") if owner or is_built_in else None

    def _of_body(self, scope: Scope) -> Verdict | None:
        return self._of_class(Class(scope.binding)) if scope.is_class and scope.binding else None

    def _of_class(self, cls: Class, skip: int = 0) -> Verdict | None:
        """`_UNTYPED` if it has no such member, since a subclass or its `__getattr__` may then give ours."""
        lineage = self._python.inference.classes.lineage(cls)
        for ancestor in lineage.classes[skip:]:
            if ancestor in self.family:
                return SURE
            if protocol := self.family.protocol_shared_with(ancestor):
                return unsure(f"{ancestor.binding.name} may have to match the protocol {protocol}.")
            if own_bindings(ancestor, self.name):
                return None
        if self.name in lineage.builtin_members:
            return None
        if lineage.has_foreign_base:
            return unsure(f"It may be the {self.name} of a base class that cannot be read.")
        return SURE if skip and cls in self.family else _UNTYPED

    def _of_value(self, value: Value) -> Verdict | None:
        match value:
            case (Class() as cls) | Instance(cls) | Super(cls):
                return self._of_class(cls, skip=int(isinstance(value, Super)))
            case Module():
                return None
            case Builtin(name):
                known = member_names({"mapping": "dict", "iterable": "list"}.get(name, name)) or ()
                return None if self.name in known else _UNTYPED
            case Unknown(is_foreign=True):
                return unsure("Its receiver comes from a library that cannot be read.")
        return _UNTYPED

    def _of_receiver(self, word: Word, receiver: Node | None) -> Verdict | None:
        point = point_at(word.module, word.node)
        if self.name.startswith("__") and not self.name.endswith("__"):  # Python puts its class's name before it
            around = point.enclosing_class()
            return SURE if around and key_of(around.binding.body) == key_of(self._cls.binding.body) else None
        values = self._python.inference.infer(receiver, point)
        if Unknown(is_foreign=True) in values and receiver and self._is_imported(receiver, point.scope):
            return None
        verdicts = [self._of_value(it) for it in values] or [_UNTYPED]
        if _UNTYPED in verdicts and None not in verdicts:
            untyped = self.namesakes.verdict(word, is_often_ours=SURE in verdicts)
            verdicts = [untyped if it == _UNTYPED else it for it in verdicts]
        return either(verdicts, f"Its receiver may be of a class that has another {self.name}.")

    def _is_imported(self, receiver: Node, scope: Scope) -> bool:
        """Whether it is only a path into a library, such as `numpy.random`."""
        first = re.fullmatch(r"(\w+)[\w.]*", text_of(receiver))
        bindings = self._python.names.lookup(first[1], scope, receiver) if first else []
        return any(it.imported and not it.imported.module.startswith(".") for it in bindings)

    @cached_property
    def _is_a_field(self) -> bool:
        """Whether a constructor may take it by name, as that of a dataclass does."""
        return any(it.kind == "variable" for cls in self.family.classes for it in own_bindings(cls, self.name))

    def _of_keyword(self, word: Word, call: Node) -> Verdict | None:
        callee = call.child_by_field_name("function")
        name = last_name_of(callee)
        if callee and name in _COPIERS:
            copied = callee.child_by_field_name("object") if name == "_replace" else arguments_of(call)[0]
            return self._of_receiver(word, copied)
        callees = self._python.inference.infer(callee, point_at(word.module, word.node)) or (Unknown(),)
        return either(map(self._of_callee, callees), f"It may be the keyword of something else that takes {self.name}.")

    def _of_callee(self, callee: Value) -> Verdict | None:
        gathered = unsure(f"What it is passed to takes any keyword, and may make it the field {self.name}.")
        function = callee.binding if isinstance(callee, Function) else None
        if isinstance(callee, Class):
            if (verdict := self._of_class(callee)) in (None, _UNTYPED):
                return None
            constructors = self._python.inference.classes.member(callee, "__init__")
            function = next((it for it in constructors if it.kind == "function"), None)
            if function is None or not is_in_workspace(function.scope.module.path):
                return verdict
        if function is None:
            return gathered
        parameters = text_of(function.body.node.child_by_field_name("parameters"))
        return None if self.name in (it.name for it in function.body.parameters) or "**" not in parameters else gathered

    def _of_string(self, word: Word) -> Verdict | None:
        if word.is_listed_in("__slots__", "__match_args__"):
            return self._of_body(word.module.scope_of(word.node))
        return unsure("It is a string, which may be used as a name.") if word.is_whole_string else None
