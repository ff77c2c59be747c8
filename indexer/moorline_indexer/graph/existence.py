"""What the index can be sure is not there. Not finding something is no proof that it does not exist."""

import builtins
import os
import re

from moorline_indexer.documents.kinds import is_document
from moorline_indexer.graph.definitions import language_in
from moorline_indexer.languages.go.standard import STANDARD_PACKAGES
from moorline_indexer.languages.manifests import joined
from moorline_indexer.languages.python.library_names import library_names
from moorline_indexer.languages.python.resolver import Location, Resolver
from moorline_indexer.languages.python.values import ModuleValue, instances_of
from moorline_indexer.syntax.languages import PYTHON, parsed_language_of
from moorline_indexer.words import WORD_CHARACTER

_EVERYWHERE = frozenset({*dir(builtins), *STANDARD_PACKAGES})
# The word index ignores letter case, so its hits are read. This many hold a name if any chunk does.
_MAX_CHUNKS = 200


def has_path(resolver: Resolver, path: str) -> bool | None:
    """None for what lies outside the workspace, or is there but not indexed."""
    sources = resolver.sources
    root = resolver.others.root
    inside = joined(path.replace(os.sep, "/").removeprefix(f"{root.as_posix()}/"))
    if not inside or inside in sources.folders or (not os.path.isabs(inside) and sources.has_file(inside)):
        return True
    is_outside = os.path.isabs(inside) or inside.partition("/")[0] == ".."
    return None if is_outside or os.path.lexists(root / inside) else False


def doubt_about(resolver: Resolver, name: str, owners: list[Location] | None) -> str:
    """Why a name that has no definition may exist all the same, or nothing. `owners` are those of a qualified name."""
    if owners is not None:
        if not owners:
            return "it may be a library's"
        return "" if all(_lacks(resolver, it, name) for it in owners) else "it may be inherited, or made at run time"
    if path := where_spelled(resolver, name):
        return f"{path} has that name, which may be a library's or a local one"
    libraries = library_names(resolver.environment)
    libraries.read_all()
    if name in _EVERYWHERE or libraries.homes(name) or resolver.modules.find(name, resolver.sources.module("_.py")):
        return "a library has that name"
    return f"{path} could not be indexed" if (path := skipped_source(resolver)) else ""


def where_spelled(resolver: Resolver, name: str) -> str:
    """The path of some code that holds the name."""
    whole = re.compile(rf"(?<!{WORD_CHARACTER}){re.escape(name)}(?!{WORD_CHARACTER})")
    texts = [(it.path, it.text) for it in resolver.sources.catalog.chunks_with_run([name], _MAX_CHUNKS)]
    texts += resolver.sources.buffers.items()
    return next((path for path, text in texts if not is_document(path) and name and whole.search(text)), "")


def skipped_source(resolver: Resolver) -> str:
    """The path of a source file that the index had to leave out."""
    return next(filter(parsed_language_of, resolver.sources.catalog.skipped_paths()), "")


def _lacks(resolver: Resolver, owner: Location, name: str) -> bool:
    """Whether all the members of a module or a type are known, and this is none of them."""
    language = language_in(resolver, owner.path)
    if language is PYTHON:
        module = resolver.sources.module(owner.path)
        bindings = module.scope.contents.names.get(owner.name)
        values = resolver.inference.value_of(bindings[-1]) if bindings else () if owner.name else (ModuleValue(module),)
        parts = [resolver.members(values), *([resolver.members(instances_of(values))] if owner.name else [])]
        return all(it.is_closed and name not in it.defined | it.implied for it in parts)
    typed = resolver.others.of(language)
    declared = resolver.others.files.get(owner.path).name_at(owner.line, owner.column) if typed and owner.name else None
    members = typed.members_of(declared) if typed and declared and language.name != "javascript" else None
    return members is not None and members.is_closed and name not in members.names | members.implied
