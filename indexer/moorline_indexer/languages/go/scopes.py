"""Which names a function's blocks bind, and what a file imports. A declaration is known by the node of its name."""

from collections.abc import Iterator

from moorline_indexer.languages.parsed import Syntax, grouped

FUNCTIONS = frozenset({"function_declaration", "method_declaration", "func_literal", "method_elem", "function_type"})
CASES = frozenset({"expression_case", "type_case", "default_case", "communication_case"})
_HEADED = frozenset({"if_statement", "for_statement", "expression_switch_statement", "type_switch_statement"})
SCOPES = FUNCTIONS | CASES | _HEADED | {"block", "type_spec", "ERROR"}
_WRAPPERS = frozenset({
    "statement_list", "var_declaration", "var_spec_list", "const_declaration", "type_declaration", "for_clause",
    "labeled_statement", "parameter_list", "type_parameter_list",
})  # fmt: skip
_ASSIGNMENTS = ("short_var_declaration", "range_clause", "receive_statement")


def local_named(name: Syntax) -> Syntax | None:
    """The declaration inside a function that a name refers to. A variable is visible from the end of its statement."""
    offset = name.file.outer.offset if name.file.outer else name.start
    for scope in name.ancestors():
        for visible_from, found in scope.derived(_bound_by).get(name.text, []) if scope.type in SCOPES else ():
            if found == name or visible_from <= (name.start if found.file is name.file else offset):
                return found
    return None


def imports_of(root: Syntax) -> list[Syntax]:
    parts = [it for child in root.children if child.type == "import_declaration" for it in child.children]
    return [spec for part in parts for spec in (part.children if part.type == "import_spec_list" else [part])]


def path_of(spec: Syntax) -> str:
    return spec.text_in("path").strip('"`')


def package_of(root: Syntax) -> str:
    clause = root.child("package_clause")
    return clause.first.text if clause and clause.first else ""


def receiver_parameters(method: Syntax) -> list[Syntax]:
    """The `K` and `V` of `func (m *Map[K, V]) ...`."""
    owner = next((it.field("type") for it in method.children_in("receiver")), None)
    owner = owner.first if owner and owner.type == "pointer_type" else owner
    return [it.first or it for it in owner.children_in("type_arguments")] if owner else []


def _bound_by(scope: Syntax) -> dict[str, list[tuple[int, Syntax]]]:
    return grouped((name.text, (visible_from, name)) for visible_from, name in _declarations(scope))


def _declarations(scope: Syntax) -> Iterator[tuple[int, Syntax]]:
    yield from ((0, name) for name in receiver_parameters(scope))
    if (subject := scope.field("value")) and scope.type == "type_switch_statement":
        yield from ((subject.end, name) for name in scope.children_in("alias"))
    body = scope.field("body")
    for node in scope.walk(lambda it: it.type in _WRAPPERS):
        if node.type in _ASSIGNMENTS and node.child(":="):
            yield from ((node.end, name) for name in node.children_in("left"))
        elif node.type in ("var_spec", "const_spec"):
            yield from ((node.end, name) for name in node.fields("name"))
        elif node.type in ("type_spec", "type_alias", "type_parameter_declaration"):
            yield from ((0, name) for name in node.fields("name"))
        elif node.type.endswith("parameter_declaration"):
            yield from ((body.start if body else scope.end, name) for name in node.fields("name"))
