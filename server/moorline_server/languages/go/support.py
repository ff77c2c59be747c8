"""How Go differs from any language."""

from dataclasses import replace

from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.go.import_placement import with_imports
from moorline_server.languages.go.semantics import GoSemantics
from moorline_server.languages.interface import Manifest

_MANIFEST = Manifest(("go.mod",), "go(?:lang)?", r"go \d")
SUPPORT = replace(GENERIC, manifest=_MANIFEST, semantics=GoSemantics, with_imports=with_imports)
