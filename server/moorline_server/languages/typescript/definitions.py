"""Tell a definition from a use in TypeScript and JavaScript, and choose the judge of its sites."""

import re
from collections.abc import Iterator

from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.typed import UNKNOWN
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.languages.typescript.scopes import CLASSES, FUNCTIONS
from moorline_server.languages.generic import sites
from moorline_server.languages.generic.sites import defined, name_at
from moorline_server.languages.interface import Check, Definition, Reach, Reference
from moorline_server.languages.typescript.bindings import (
    BindingSites,
    declarations_of,
    is_commonjs_export,
    is_exported,
    scope_of,
)
from moorline_server.languages.typescript.calls import function_named
from moorline_server.languages.typescript.members import MemberSites
from moorline_server.languages.typescript.owners import SHORTHAND, declarer_of, owners_at, pattern_of

_DOC_COMMENT = re.compile(r"/\*\*(?:(?!\*/).)*\*/[^\n;{}]*\n?[^\n;{}]*\Z", re.DOTALL)
_DOC_CHARACTERS = 4_000  # a function's comment is looked for this far above it


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    name = name_at(resolver, path, offset)
    parent = name.parent
    typed = resolver.get(TypeScriptResolver)
    if "identifier" not in name.type or name.type == SHORTHAND or name.text == "constructor":
        return None
    if (
        is_commonjs_export(name)
        or (name == parent.field("alias") and parent.type == "export_specifier")
        or parent.text == "module.exports"
    ):
        return defined(
            BindingSites(resolver, name, is_exported=True), name, offset, Reach.WORKSPACE, _aliases(resolver, name)
        )
    if declarer := declarer_of(name):
        members = MemberSites(resolver, name)
        is_use = declarer.at.type == "object" and not function_named(name) and members.is_declared_elsewhere()
        return None if is_use else defined(members, name, offset, Reach.FILE if "#" in name.text else Reach.WORKSPACE)
    is_assigned = parent.type == "member_expression" and parent.parent.field("left") == parent
    pattern = pattern_of(name)
    is_prop = pattern and pattern.parent.type in ("formal_parameters", "assignment_pattern")
    if (is_assigned and name in typed.resolve(name).names[:1] and name != parent.first) or (
        is_prop and owners_at(typed.inference, name) == UNKNOWN
    ):
        return defined(MemberSites(resolver, name), name, offset, Reach.WORKSPACE)
    if name not in declarations_of(name, name.text):
        return None
    if typed.role_of(name) == "import":
        found = typed.followed(name).names
        return defined(BindingSites(resolver, name, is_exported=False), name, offset, Reach.IMPORT, targets=found)
    if not is_exported(name) and parent.parent.text_in("left") != "module.exports":
        reach = BindingSites(resolver, name, is_exported=False), name, offset, Reach.FILE
        return defined(*reach, _subclasses(resolver, name))
    aliases = [*_aliases(resolver, name), *_subclasses(resolver, name)]
    return defined(BindingSites(resolver, name, is_exported=True), name, offset, Reach.WORKSPACE, aliases)


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    """With a parameter's `@param`, which in JavaScript gives its type."""
    found = sites.references_in(resolver, definition, new, path, check)
    file = resolver.sources.file(path)
    for name in filter(None, (file.name_at(it.line, it.column) for it in definition.targets if it.path == path)):
        if definition.reach is Reach.FILE and (function := scope_of(name)).type in FUNCTIONS:
            start = sites.span_of(function)[0]
            comment = _DOC_COMMENT.search(file.text, max(0, start - _DOC_CHARACTERS), start)
            tag = re.compile(rf"@param\s+(?:\{{.*\}}\s*)?\[?({re.escape(definition.name)})(?![\w$])")
            found += [Reference(*it.span(1)) for it in tag.finditer(file.text, *comment.span())] if comment else []
    return found


def _aliases(resolver: Resolver, name: Syntax) -> list[str]:
    """The names under which a function or a class is imported."""
    is_called = name.parent.type in CLASSES or function_named(name)
    return Graph(resolver).spellings(Location.of_name(name))[1:] if is_called else []


def _subclasses(resolver: Resolver, name: Syntax) -> Iterator[str]:
    """Their names, by which its constructor may be called."""
    sources = resolver.sources
    names = [name.text] if name.parent.type in CLASSES else []
    for base in names:
        extends = re.compile(rf"\bclass\s+([\w$]+)[^{{}};]*?\bextends\s+(?:\w+\.)?{re.escape(base)}\b")
        paths = {*sources.catalog.paths_naming(base), *sources.buffers}
        new = {it for path in paths for it in extends.findall(sources.text_of(path))}.difference(names)
        names += new
        yield from new
