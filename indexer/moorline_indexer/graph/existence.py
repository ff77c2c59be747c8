"""What the index can be sure is not there. Not finding something is no proof that it does not exist."""

import os

from moorline_indexer.documents.kinds import is_document
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.sources import joined
from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.words import whole_name

# The word index ignores letter case, so its hits are read. This many hold a name if any chunk does.
_MAX_CHUNKS = 200


def has_path(resolver: Resolver, path: str) -> bool | None:
    """None for what lies outside the workspace, or is there but not indexed."""
    sources = resolver.sources
    root = sources.root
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
        is_lacking = all(resolver.at(it.path).lacks_member(it, name) for it in owners)
        return "" if is_lacking else "it may be inherited, or made at run time"
    if path := _where_spelled(resolver, name):
        return f"{path} has that name, which may be a library's or a local one"
    if resolver.has_library_name(name):
        return "a library has that name"
    return f"{path} could not be indexed" if (path := skipped_source(resolver)) else ""


def _where_spelled(resolver: Resolver, name: str) -> str:
    """The path of some code that holds the name."""
    whole = whole_name(name)
    texts = [(it.path, it.text) for it in resolver.sources.catalog.chunks_with_run([name], _MAX_CHUNKS)]
    texts += resolver.sources.buffers.items()
    return next((path for path, text in texts if not is_document(path) and name and whole.search(text)), "")


def skipped_source(resolver: Resolver) -> str:
    """The path of a source file that the index had to leave out."""
    return next(filter(parsed_language_of, resolver.sources.catalog.skipped_paths()), "")
