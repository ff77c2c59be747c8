"""Which names may follow a dot after a value, and whether there can be any others."""

import re
from dataclasses import dataclass

from moorline_indexer.languages.python import containers
from moorline_indexer.languages.python.inference import Inference
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.subclasses import Subclasses
from moorline_indexer.languages.python.typeshed import stubs_folder
from moorline_indexer.languages.python.values import Builtin, Class, Instance, Super, Unknown, Value, Values
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.syntax.parsing import text_of

# The import system sets these on every module.
_MODULE_MEMBERS = frozenset({"__name__", "__file__", "__doc__", "__path__", "__package__", "__spec__", "__dict__"})
# Programs put names of their own in these, such as `sys.frozen`. Private modules are not tested in full.
_ADDED_TO_BY_PROGRAMS = ("sys/", "sys.", "builtins.", "site.", "_")
# Any other decorator may add members.
_PLAIN_DECORATORS = ("dataclass", "final", "total_ordering", "runtime_checkable", "deprecated")
# With one of these in its body, a class may have members that it does not spell out.
_MAKES_MEMBERS = (
    b"__getattr__", b"def __getattribute__", b"setattr(self", b"setattr(cls", b"setattr(obj", b"setattr(inst",
    b"__setattr__(", b"__dict__[", b"__dict__.update", b"__dict__.setdefault", b"__dict__ =", b"__dict__ |=",
    b"vars(self", b"vars(cls", b"locals()", b"update_wrapper(self", b")(self)", b".__class__ =", b"exec(",
)  # fmt: skip
# What a class has from `type` and `ABCMeta`.
_OF_A_CLASS = ("__dict__", "__name__", "__qualname__", "__module__", "__annotations__", "mro", "register")


@dataclass(frozen=True)
class Members:
    """The names that may follow a dot."""

    defined: frozenset[str] = frozenset()
    implied: frozenset[str] = frozenset()  # they exist, but have no definition to show
    is_closed: bool = False  # there can be no others
    is_foreign: bool = False  # the others belong to a library that cannot be read
    possible: frozenset[str] = frozenset()  # a subclass has them, or the class's own code expects them
    is_publicly_closed: bool = False  # any others are private, or are some platform's constants


class MemberLists:
    """The members of values, each listed once. Valid until the sources change."""

    def __init__(self, inference: Inference, subclasses: Subclasses) -> None:
        self._names = inference.names
        self._modules = inference.names.modules
        self._classes = inference.classes
        self._subclasses = subclasses
        self._known: dict[Value, Members] = {}

    def of(self, owners: Values) -> Members:
        """For something that may be any of these values."""
        self._known |= {owner: self._of(owner) for owner in owners if owner not in self._known}
        parts = [self._known[owner] for owner in owners]
        if len(parts) == 1:
            return parts[0]
        return Members(
            frozenset().union(*(part.defined for part in parts)),
            frozenset().union(*(part.implied for part in parts)),
            bool(parts) and all(part.is_closed for part in parts),
            any(part.is_foreign for part in parts),
            frozenset().union(*(part.possible for part in parts)),
        )

    def _of(self, owner: Value) -> Members:
        match owner:
            case Module():
                return self._of_a_module(owner)
            case (Class() as cls) | Instance(cls) | Super(cls):
                return self._of_a_class(cls, skip=int(isinstance(owner, Super)))
            case Builtin(name):
                known = containers.member_names({"mapping": "dict", "iterable": "list"}.get(name, name))
                # What is caught as a built-in exception is often of a subclass.
                is_closed = containers.member_names(name) is not None and not containers.is_exception(name)
                return Members(implied=known or frozenset(), is_closed=is_closed)
        return Members(is_foreign=isinstance(owner, Unknown) and owner.is_foreign)

    def _of_a_module(self, module: Module) -> Members:
        names, is_closed = self._names.globals_of(module)
        defined = frozenset(names) | self._modules.submodule_names(module)
        implied = _MODULE_MEMBERS
        if stub := self._modules.stub_of(module):
            implied = implied.union(self._names.globals_of(stub)[0], self._modules.submodule_names(stub))
        is_readable = bool(module.text.strip()) or module.folder is not None or is_in_workspace(module.path)
        is_closed &= is_readable and not module.is_stub
        is_foreign = not is_in_workspace(module.path) and not is_closed
        return Members(defined, implied, is_closed, is_foreign, is_publicly_closed=self._is_typesheds(stub or module))

    def _is_typesheds(self, stub: Module) -> bool:
        """Typeshed is tested against every version of Python on every system, so it lists all public names."""
        name = stub.path.removeprefix(stubs_folder() + "/")
        is_listed = name != stub.path and not name.startswith(_ADDED_TO_BY_PROGRAMS)
        return is_listed and "__getattr__" not in self._names.globals_of(stub)[0]

    def _of_a_class(self, cls: Class, *, skip: int) -> Members:
        lineage = self._classes.lineage(cls)
        searched = [it.binding for it in lineage.classes[skip:]]
        defined = frozenset(name for it in searched for name in it.body.members())
        implied = lineage.builtin_members.union(_OF_A_CLASS, *map(self._implied_by, lineage.classes))
        is_spelled_out = lineage.is_whole and not any(map(_may_make_members, searched))
        below = self._subclasses.members_below(lineage) if is_spelled_out else None
        # What `super()` reaches depends on the subclass, so it is never known in full.
        is_closed = below is not None and (not skip or bool(defined))
        possible = frozenset(below or ()).union(*map(_expected_by, lineage.classes))
        return Members(defined, implied, is_closed, lineage.has_foreign_base, possible)

    def _implied_by(self, cls: Class) -> list[str]:
        """Its slots, and its stub's members: those that are compiled, or that other versions of Python have."""
        slots = " ".join(text_of(it.source) for it in cls.binding.body.contents.names.get("__slots__", []))
        stub = self._modules.stub_of(cls.binding.scope.module)
        namesakes = self._names.member(stub, cls.binding.name) if stub else []
        twins = (Class(it) for it in namesakes if isinstance(it, Binding) and it.kind == "class")
        stubbed = (base.binding.body for twin in twins for base in self._classes.lineage(twin).classes)
        return re.findall(r"\w+", slots) + [name for body in stubbed for name in body.members()]


def _expected_by(cls: Class) -> list[str]:
    """What its methods use, as a mixin does of its host, and what its module assigns to it later."""
    return [*cls.binding.body.used_members, *(it.name for _, it in cls.binding.scope.contents.attributes)]


def _may_make_members(cls: Binding) -> bool:
    module = cls.scope.module
    text = cls.body.node.text or b""
    is_decorated = any(name not in _PLAIN_DECORATORS for name in cls.decorators)
    is_added_to = "Mixin" in cls.name or cls.name in module.given_attributes
    return module.is_stub or is_decorated or is_added_to or any(sign in text for sign in _MAKES_MEMBERS)
