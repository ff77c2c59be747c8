"""What a rename must do in the markup of a Vue or Svelte file, beyond the expressions that are code like any other."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from moorline_indexer.graph.definitions import definitions_at
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.languages.typescript.components import declares_props
from moorline_indexer.languages.typescript.templates.markup import Attribute, Template
from moorline_indexer.syntax.languages import load_from_folder
from moorline_server.analysis.edits import position_of
from moorline_server.languages.interface import Check, Definition, Reference, SiteState

_ReferencesIn = Callable[[Resolver, Definition, str, str, Check], list[Reference]]


def with_templates(in_code: _ReferencesIn) -> _ReferencesIn:
    """`in_code`, with a shorthand attribute spelled out, and with the attributes and tags that may mean the name."""

    def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
        found = in_code(resolver, definition, new, path, check)
        file = resolver.sources.file(path)
        if not file.language.template:
            return found
        template: Template = load_from_folder(file.language, file.language.template)(file.text)
        template.code()
        shorthands = {it.start: it for it in template.attributes if it.value_signs}
        found = [_as_a_value(it, file.text, shorthands.get(it.start)) for it in found]
        props = _props(resolver, definition, path, template.attributes) if _may_be_a_prop(resolver, definition) else ()
        others = [*props, *_other_mentions(definition.name, file.text)]
        return found + [
            it for it in others if not any(it.start < known.end and known.start < it.end for known in found)
        ]

    return references_in


def _as_a_value(found: Reference, text: str, shorthand: Attribute | None) -> Reference:
    """`:title` becomes `:title="heading"`, and `{title}` becomes `title={heading}`."""
    name = text[found.start : found.end]
    if found.lead and text.endswith("$", 0, found.start):
        return replace(found, lead=f"{name}: $")  # Svelte's `{ $count }`
    if shorthand is None:
        return found
    if text.startswith((".", "|"), found.end):
        return replace(found, state=SiteState.MANUAL, reason=f"This is short for an attribute whose value is {name}.")
    signs = shorthand.value_signs
    return replace(_with_braces(found, text), lead=f"{name}={signs[0]}", trail=signs[1])


def _may_be_a_prop(resolver: Resolver, definition: Definition) -> bool:
    """A member of any type or object may be, and Svelte's `export let` is."""
    names = (resolver.sources.file(it.path).name_at(it.line, it.column) for it in definition.targets)
    statements = [(name, name.parent.parent.parent) for name in names if name]
    return any(
        name.type == "property_identifier" or (statement.type == "export_statement" and declares_props(statement))
        for name, statement in statements
    )


def _props(resolver: Resolver, definition: Definition, path: str, attributes: list[Attribute]) -> Iterator[Reference]:
    """The attributes of that name, on each component that is not proved to be another's."""
    text = resolver.sources.text_of(path)
    name = definition.name
    is_a_components = bool(resolver.sources.language_of(definition.path).template)
    for attribute in attributes:
        if attribute.component is None or text[attribute.start : attribute.end] not in (name, _hyphenated(name)):
            continue
        row, column = position_of(text, attribute.component)
        homes = {it.path for it in definitions_at(resolver, path, row + 1, column).exact}
        if not homes or definition.path in homes or (not is_a_components and any(map(is_in_workspace, homes))):
            value = attribute.value_signs and f"={attribute.value_signs[0]}{name}{attribute.value_signs[1]}"
            reason = f"This attribute may pass the prop {name}."
            found = Reference(attribute.start, attribute.end, SiteState.UNSURE, reason, trail=value)
            yield _with_braces(found, text)


def _other_mentions(name: str, text: str) -> Iterator[Reference]:
    """Vue's `<price-tag>` for `PriceTag`, and a slot's computed name, `#[name]="props"`."""
    tag = rf"(?:(?<=<)|(?<=</)){re.escape(_hyphenated(name))}(?![\w-])|" * (
        "-" in _hyphenated(name) and name[0].isupper()
    )
    for found in re.finditer(rf"{tag}(?<=[#:]\[){re.escape(name)}(?=\]=)", text):
        yield Reference(*found.span(), SiteState.UNSURE, f"The template may mean {name} here.")


def _with_braces(found: Reference, text: str) -> Reference:
    return replace(found, start=found.start - 1, end=found.end + 1) if text[found.start - 1] == "{" else found


def _hyphenated(name: str) -> str:
    return re.sub(r"\B([A-Z])", r"-\1", name).lower()
