"""The support of a language that has no folder of its own."""

from moorline_server.languages.generic import calls, definitions, sites
from moorline_server.languages.generic.semantics import PlainSemantics, without_the_line
from moorline_server.languages.interface import LanguageSupport, Manifest

SUPPORT = LanguageSupport(
    manifest=Manifest(("Cargo.toml",), "rustc?", r"\s*rust-version\s*="),  # Rust has no folder
    stand_in=without_the_line,
    semantics=PlainSemantics,
    with_imports=lambda _path, text, _statements: text,
    function_at=calls.function_at,
    definition_at=definitions.definition_at,
    references_in=definitions.references_in,
    dependents_in=sites.dependents_in,
)
