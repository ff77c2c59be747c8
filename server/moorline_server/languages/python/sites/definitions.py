"""Tell which kind of thing a retyped name defines, and hand the search for its sites to that kind."""

from dataclasses import dataclass, field

from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.words import IDENTIFIER
from moorline_server.languages.interface import Check, Definition, Dependent, FunctionHeader, Reach, Reference
from moorline_server.languages.python.sites import dependents
from moorline_server.languages.python.sites.callees import Callee
from moorline_server.languages.python.sites.headers import CONSTRUCTORS, header_of
from moorline_server.languages.python.sites.keywords import Keyword
from moorline_server.languages.python.sites.members import Member
from moorline_server.languages.python.sites.scoping import home_of, is_variable, point_at
from moorline_server.languages.python.sites.variables import Variable
from moorline_server.languages.python.sites.words import Word, word_at


@dataclass(frozen=True, kw_only=True)
class _Definition(Definition):
    subject: Variable | Member | Keyword = field(compare=False)
    callee: Callee | None = field(compare=False)  # if it is a function, or a class with a constructor of its own


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    python = resolver.get(PythonResolver)
    module = python.module(path)
    if not (name := IDENTIFIER.match(module.text, offset)) or not (
        binding := _binding_of(word_at(module, *name.span()))
    ):
        return None
    scope = binding.scope
    owner = point_at(module, binding.node).enclosing_class()
    callee = _callee_of(python, binding)
    subject: Variable | Member | Keyword
    if binding.imported:
        subject = Variable(python, binding)
        reach = Reach.IMPORT
    elif owner and (scope.is_class or binding.kind == "attribute"):
        subject = (callee and binding.kind == "function" and callee.member) or Member(python, owner, binding)
        reach = Reach.WORKSPACE
    elif (
        scope.binding
        and (header := header_of(scope.binding))
        and binding.kind == "parameter"
        and _is_nameable(header, binding)
    ):
        subject = Keyword(python, scope.binding, binding)
        callee = subject.callee
        reach = Reach.KEYWORD
    else:
        subject = Variable(python, binding)
        reach = Reach.FILE if scope.parent else Reach.WORKSPACE
    exists = not binding.imported or python.names.follow(binding)
    row, column = binding.node.start_point
    targets = frozenset([Location(path, row + 1, column, binding.name)] if exists else [])
    aliases = callee.names if callee and reach is not Reach.FILE else frozenset[str]()
    return _Definition(path, binding.name, reach, targets, aliases, subject=subject, callee=callee)


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    assert isinstance(definition, _Definition)
    return list(definition.subject.references(resolver.get(PythonResolver).module(path), new, check))


def dependents_in(
    resolver: Resolver, definition: Definition, old: FunctionHeader, path: str, check: Check
) -> list[Dependent]:
    assert isinstance(definition, _Definition)
    module = resolver.get(PythonResolver).module(path)
    return list(dependents.dependents_in(definition.callee, module, old, check)) if definition.callee else []


def _binding_of(word: Word) -> Binding | None:
    """Of a variable's assignments only the first defines it. Retyping another assigns something else."""
    if word.receiver:
        cls = point_at(word.module, word.node).enclosing_class()
        bindings = cls.binding.body.instance_attributes.get(word.text, []) if cls else []
        constructed = [it for it in bindings if it.scope.binding and it.scope.binding.name in CONSTRUCTORS]
        return next((it for it in (constructed or bindings)[:1] if it.node == word.node), None)
    bindings = home_of(word).contents.names.get(word.text, []) if is_variable(word) else []
    if sum(it.kind == "parameter" for it in bindings) > 1:
        return None
    defining = (it for it in bindings if it is bindings[0] or it.kind != "variable")
    return next((it for it in defining if it.node in (word.node, word.parent) and it.node.named_child_count < 2), None)


def _callee_of(python: PythonResolver, binding: Binding) -> Callee | None:
    if binding.kind == "function":
        return Callee(python, binding)
    names = binding.body.contents.names if binding.kind == "class" else {}
    constructors = [it for name in CONSTRUCTORS for it in names.get(name, ())[-1:] if it.kind == "function"]
    return Callee(python, constructors[0]) if constructors else None


def _is_nameable(header: FunctionHeader, parameter: Binding) -> bool:
    return any(it.name == parameter.name and it.is_nameable for it in header.parameters)
