"""How TypeScript and JavaScript differ from any language."""

from dataclasses import replace
from functools import partial

from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.generic import calls
from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.interface import Manifest
from moorline_server.languages.trees import node_at
from moorline_server.languages.typescript.calls import called_by
from moorline_server.languages.typescript.component_imports import with_imports
from moorline_server.languages.typescript.definitions import definition_at, references_in
from moorline_server.languages.typescript.semantics import TypeScriptSemantics
from moorline_server.languages.typescript.stand_in import stand_in
from moorline_server.languages.typescript.template_sites import with_templates


def _key_of_shorthand(path: str, text: str, offset: int) -> str:
    """In `{ amount }` the name is also a key, which must stay."""
    node = node_at(path, text, offset)
    return f"{text_of(node)}: " if node and node.type == "shorthand_property_identifier" else ""


SUPPORT = replace(
    GENERIC,
    manifest=Manifest(("package.json",), r"node(?:\.?js)?", r'.*"node"\s*:\s*"[^"]*\d'),
    stand_in=stand_in,
    semantics=TypeScriptSemantics,
    resolves_members=True,
    with_imports=with_imports,
    function_at=partial(calls.function_at, name_of=called_by),
    definition_at=definition_at,
    omitted_argument="undefined",
    references_in=with_templates(references_in),
    key_of_shorthand=_key_of_shorthand,
)
