"""How Python differs from any language."""

import builtins
import keyword
import sys
from dataclasses import replace

from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.interface import Manifest
from moorline_server.languages.python.import_placement import with_imports
from moorline_server.languages.python.semantics import PythonSemantics, with_placeholder_line
from moorline_server.languages.python.sites import definitions, headers

_VERSION_LINE = r"\s*(?:requires-python|python_requires|python)\s*=.*\d"

SUPPORT = replace(
    GENERIC,
    manifest=Manifest(("pyproject.toml", "setup.cfg", "setup.py"), "python", _VERSION_LINE),
    stand_in=with_placeholder_line,
    semantics=PythonSemantics,
    resolves_members=True,
    with_imports=with_imports,
    function_at=headers.function_at,
    definition_at=definitions.definition_at,
    references_in=definitions.references_in,
    dependents_in=definitions.dependents_in,
    resolves_bare_names=True,
    keyword_sign="=",
    empty_statement="...",
    standard_names=frozenset(keyword.kwlist).union(*map(dir, (builtins, str, list, dict, set))),
    standard_modules=sys.stdlib_module_names,
)
