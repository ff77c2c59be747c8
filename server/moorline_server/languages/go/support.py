"""How Go differs from any language."""

from dataclasses import replace

from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.go.import_placement import with_imports
from moorline_server.languages.go.semantics import GoSemantics

SUPPORT = replace(GENERIC, semantics=GoSemantics, with_imports=with_imports)
