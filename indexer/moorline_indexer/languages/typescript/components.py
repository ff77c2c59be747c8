"""What a Vue or Svelte component's template sees of its scripts, and what other files see. Knows one file only."""

import re
from collections.abc import Iterator, Sequence

from moorline_indexer.languages.parsed import ParsedFile, Syntax, TreePoint
from moorline_indexer.languages.typed import UNKNOWN, Unknown, Values, union
from moorline_indexer.syntax.components import Script, scripts_in

EXTENSIONS = (".vue", ".svelte")
# The keys of Vue's options whose members a template can name. The last two are functions that return them.
_OPTIONS = frozenset({"props", "computed", "methods", "inject", "components", "data", "setup"})
_REF = re.compile(r"Ref(?:Impl)?$")


def is_in_template(node: Syntax) -> bool:
    """A fragment is where it stands."""
    point = TreePoint(node, node.start)
    while outer := point.inside.file.outer:
        point = outer
    file = point.inside.file
    return bool(file.language.template) and _script_at(file, point.offset) is None


def is_cut_off(node: Syntax, root: Syntax) -> bool:
    """Whether a node cannot see the names at its file's top, for which a Vue template needs `<script setup>`."""
    scripts = _scripts(root.file) if root.file.language.name == "vue" else []
    return bool(scripts) and not any(it.is_setup for it in scripts) and is_in_template(node)


def as_template_sees(values: Values, declarations: Sequence[Syntax]) -> Values:
    """A template unwraps what a library has wrapped, such as Vue's `Ref`, and an option only describes its value."""
    if any(it.parent.type in ("pair", "method_definition") for it in declarations):
        return UNKNOWN
    return union(UNKNOWN if isinstance(it, Unknown) or _REF.search(it.at.text_in("name")) else [it] for it in values)


def declares_props(statement: Syntax) -> bool:
    """Whether an `export` is for the component's users, and not for importers: in Svelte, outside the module script."""
    script = _script_at(statement.file, statement.start) if statement.file.language.name == "svelte" else None
    return script is not None and not script.is_module


def is_component_tag(node: Syntax) -> bool:
    """For the name in an opening tag."""
    is_statement = node.parent.type == "expression_statement"
    return is_statement and node.file.source.endswith(b"<", 0, node.start) and is_in_template(node)


def is_store_value(name: Syntax) -> bool:
    """For Svelte's `$count`, which names the store `count` and stands for what that holds."""
    return name.file.language.name == "svelte" and name.file.source.endswith(b"$", 0, name.start)


def reactive_names(root: Syntax) -> Iterator[Syntax]:
    """The variables that Svelte's `$: total = a + b` assigns, and declares if nothing else does."""
    for statement in root.children if root.file.language.name == "svelte" else ():
        body = statement.field("body") if statement.text_in("label") == "$" else None
        left = body.first.field("left") if body and body.first and body.first.type == "assignment_expression" else None
        if left and left.type == "identifier" and not is_store_value(left):
            yield left


def instance_parts(root: Syntax) -> list[Syntax]:
    """The types and the objects whose members a Vue template names bare: those of `defineProps` and of the options."""
    parts = []
    for node in root.walk(lambda it: it.type != "statement_block") if root.file.language.name == "vue" else ():
        if node.type == "call_expression" and node.text_in("function") == "defineProps":
            parts += node.children_in("type_arguments") or node.children_in("arguments")
        elif node.type in ("pair", "method_definition") and node.text_in("key", "name") in _OPTIONS:
            around = node.parent.parent
            if around.type == "export_statement" or around.parent.parent.type == "export_statement":
                parts += filter(None, [_returned_by(node.field("value") or node)])
    return parts


def _returned_by(value: Syntax) -> Syntax | None:
    """What a function returns at its end. Any other value is itself."""
    body = value.field("body")
    if body is None or body.type != "statement_block":
        return body or value
    return next((it.first for it in reversed(body.children) if it.type == "return_statement"), None)


def _script_at(file: ParsedFile, offset: int) -> Script | None:
    return next((it for it in _scripts(file) if it.start <= offset <= it.end), None)


def _scripts(file: ParsedFile) -> list[Script]:
    """Their offsets count bytes, as the tree's do: Latin-1 has a character for each."""
    return file.remembered(scripts_in, lambda: scripts_in(file.source.decode("latin-1")))
