"""Find the workspace's classes: those that have a member, and those that lie below others."""

import re
from collections.abc import Iterable, Iterator

from moorline_indexer.languages.python import stored_names
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module, Scope
from moorline_indexer.languages.python.values import Class
from moorline_indexer.languages.sources import Sources
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.words import names_in
from moorline_server.languages.python.sites.words import word_at, words_in

_HEADER = re.compile(r"\bclass +(\w+)(?:\[.*?\])?\s*\(([^:]*?)\)\s*:")


def paths_naming(sources: Sources, name: str) -> list[str]:
    """The workspace's Python files that spell a name, and a few that do not."""
    stored = (it for it in sources.catalog.paths_naming(name) if it not in sources.buffers)
    paths = {*stored, *(path for path, text in sources.buffers.items() if name in text)}
    return sorted(it for it in paths if sources.language_of(it) is PYTHON and not it.startswith("../"))


def classes_with(python: PythonResolver, name: str) -> Iterator[Class]:
    """Those that define a member, or expect it of their own instances, as a mixin does."""
    sign = re.compile(rf"(?:(?:def|class) +|(?:self|cls)\.){name}\b|\b{name}\b *[:=,]|\.{name} *[:=]")
    for path in paths_naming(python.sources, name):
        text = python.sources.text_of(path)
        if "class " in text and sign.search(text):
            module = python.module(path)
            around = (_class_around(module.scope_of(it.node)) for it in words_in(module, name))
            for scope in dict.fromkeys(filter(None, around)):
                if scope.binding and (name in scope.members() or name in scope.used_members):
                    yield Class(scope.binding)


def derived_from(sources: Sources, names: Iterable[str]) -> list[tuple[str, str, int]]:
    """The path, the name and the number of bases of each class below these. Bases are matched by name alone."""
    stored = (it for it in stored_names.derived_classes(sources.catalog) if it[0] not in sources.buffers)
    edited = ((path, *it.groups()) for path, text in sources.buffers.items() for it in _HEADER.finditer(text))
    headers = [(path, name.rpartition(".")[2], bases, set(names_in(bases))) for path, name, bases in (*stored, *edited)]
    found = []
    above = set(names)
    while below := [it for it in headers if it[3] & above]:
        headers = [it for it in headers if not it[3] & above]
        found += [(path, name, bases.count(",") + 1) for path, name, bases, _ in below]
        above = {it[1] for it in below}
    return found


def classes_named(module: Module, name: str) -> Iterator[Class]:
    for match in re.finditer(rf"\bclass +({name})\b", module.text):
        node = word_at(module, *match.span(1)).node
        yield from (Class(it) for it in module.scope_of(node).contents.names.get(name, ()) if it.node == node)


def own_bindings(cls: Class, name: str) -> list[Binding]:
    body = cls.binding.body
    return [*body.contents.names.get(name, ()), *body.instance_attributes.get(name, ())]


def _class_around(scope: Scope | None) -> Scope | None:
    while scope and not scope.is_class:
        scope = scope.parent
    return scope
