"""How Go differs from any language."""

from dataclasses import replace
from functools import partial

from moorline_server.languages.generic import calls
from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.go.import_placement import with_imports
from moorline_server.languages.go.semantics import GoSemantics
from moorline_server.languages.go.sites import called_by, definition_at, references_in
from moorline_server.languages.interface import Manifest

SUPPORT = replace(
    GENERIC,
    manifest=Manifest(("go.mod",), "go(?:lang)?", r"go \d"),
    semantics=GoSemantics,
    resolves_members=True,
    with_imports=with_imports,
    function_at=partial(calls.function_at, name_of=called_by),
    definition_at=definition_at,
    references_in=references_in,
)
