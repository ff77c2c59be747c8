"""Which names a block, a function or a file binds. A declaration is known by the node of its name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from moorline_indexer.languages.parsed import Syntax, grouped
from moorline_indexer.languages.typescript.components import is_cut_off, reactive_names

Declarations = Mapping[str, list[Syntax]]

CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
FUNCTIONS = frozenset({
    "function_declaration", "generator_function_declaration", "function_expression", "generator_function",
    "arrow_function", "method_definition", "function_signature", "method_signature", "abstract_method_signature",
    "call_signature", "construct_signature", "function_type", "constructor_type",
})  # fmt: skip
NAMESPACES = frozenset({"internal_module", "module"})
PARAMETERS = frozenset({"required_parameter", "optional_parameter"})
# What only a type's name can stand for, and what stands for a type and a value at once.
ONLY_TYPES = frozenset({"interface_declaration", "type_alias_declaration", "type_parameter", "infer_type"})
TYPES = ONLY_TYPES | CLASSES | NAMESPACES | {"enum_declaration"}

_BLOCKS = frozenset({"program", "statement_block", "switch_body", "for_statement", "ERROR"})
_SCOPES = _BLOCKS | FUNCTIONS | TYPES | {"for_in_statement", "catch_clause", "conditional_type"}
_NAMED = (TYPES | {"function_declaration", "generator_function_declaration", "function_signature"}) - {"class"}
_WRAPPERS = frozenset({
    "export_statement", "ambient_declaration", "expression_statement", "switch_case", "switch_default", "ERROR",
    "lexical_declaration", "variable_declaration", "using_declaration", "import_statement", "import_clause",
    "named_imports",
})  # fmt: skip
# A `var` anywhere inside these belongs to the function around them.
_HOLDS_STATEMENTS = ("_statement", "statement_block", "_clause", "switch_body", "switch_case", "switch_default")


@dataclass(frozen=True)
class Home:
    """Where a declaration lies that no import leads to. Those of one name and one home are merged."""

    module: str = ""  # as `declare module` names it; empty for a global
    namespaces: tuple[str, ...] = ()
    is_addition: bool = False  # the module itself is declared elsewhere


def bindings_of(name: str, at: Syntax) -> Iterator[list[Syntax]]:
    """The declarations of a name in each scope around a node, innermost first."""
    for scope in at.ancestors():
        if scope.type in _SCOPES and (found := scope.derived(names_bound_by).get(name)):
            if scope.type != "program" or not is_cut_off(at, scope):
                yield found


def names_bound_by(scope: Syntax) -> Declarations:
    implied = {name.text: [name] for name in reactive_names(scope)} if scope.type == "program" else {}
    return implied | grouped((name.text, name) for name in dict.fromkeys(_bound_by(scope)))


def ambient_in(root: Syntax) -> dict[str, dict[Syntax, Home]]:
    """All that a script declares, or what a module does in `declare` blocks. A module's name is in double quotes."""
    found = defaultdict[str, dict[Syntax, Home]](dict)
    is_script = not root.child("import_statement", "export_statement")
    waiting = [(root, Home() if is_script else None)]
    for block, home in waiting:
        for statement in block.children:
            if statement.child("namespace") and statement.child("as") and (name := statement.first):
                found[name.text][name] = Home()  # `export as namespace React`
            if statement.type == "import_statement" or not (home or statement.type == "ambient_declaration"):
                continue
            for name in declared_in(statement) if home else ():
                found[name.text][name] = home or Home()
            if statement.child("global") and (body := statement.child("statement_block")):
                waiting.append((body, Home()))
            for space in (it for it in _unwrapped(statement) if it.type in NAMESPACES):
                if (name := space.field("name")) and name.type == "string" and home == Home():
                    found[key_of(name)][name] = Home()
                if name and (body := space.field("body")):
                    waiting.append((body, _home_inside(name, home)))
    return dict(found)


def key_of(name: Syntax) -> str:
    """How `ambient_in` spells a name."""
    return f'"{name.text[1:-1]}"' if name.type == "string" else name.text


def declared_in(statement: Syntax) -> Iterator[Syntax]:
    """The names that one statement declares or imports."""
    for node in _unwrapped(statement):
        if node.type in _NAMED or node.type in ("variable_declarator", "import_specifier"):
            yield from _names_in(node.field("alias", "name"))
        elif node.type in ("namespace_import", "import_require_clause", "import_alias"):
            yield from _names_in(node.first)
        elif node.type == "identifier" and node.parent.type == "import_clause":
            yield node


def parameters_of(function: Syntax) -> list[Syntax]:
    """Without `this`, which is no argument."""
    listed = [only] if (only := function.field("parameter")) else function.children_in("parameters")
    return [it for it in listed if it.text_in("pattern") != "this"]


def type_parameters_of(declaration: Syntax) -> list[Syntax]:
    return declaration.children_in("type_parameters")


def is_declaration_file(node: Syntax) -> bool:
    return node.file.path.endswith((".d.ts", ".d.mts", ".d.cts"))


def is_javascript(node: Syntax) -> bool:
    return node.file.script_language.name == "javascript"


def _unwrapped(statement: Syntax) -> Iterable[Syntax]:
    return statement.walk(lambda it: it.type in _WRAPPERS) if statement.type in _WRAPPERS else [statement]


def _home_inside(name: Syntax, outer: Home | None) -> Home | None:
    """Only at the top of a script is a module declared. Elsewhere it is added to, or without a name is `global`."""
    if name.type == "string":
        return Home(name.text[1:-1], is_addition=outer != Home()) if name.text[1:-1] else Home()
    return outer and replace(outer, namespaces=(*outer.namespaces, *name.text.split(".")))


def _bound_by(scope: Syntax) -> Iterator[Syntax]:
    for parameter in type_parameters_of(scope):
        yield from _names_in(parameter.field("name"))
    if scope.type in _BLOCKS:
        for statement in scope.children:
            yield from declared_in(statement)
    if scope.type in FUNCTIONS or scope.type == "catch_clause":
        for parameter in parameters_of(scope):
            yield from _names_in(parameter)
    if scope.type == "conditional_type" and (pattern := scope.field("right")):
        parts = [pattern, *pattern.walk(lambda _: True)]
        yield from (it.children[0] for it in parts if it.type == "infer_type" and it.children)
    if scope.type in ("function_expression", "generator_function", "class"):
        yield from _names_in(scope.field("name"))
    if scope.type == "for_in_statement" and scope.field("kind"):
        yield from _names_in(scope.field("left"))
    if (scope.type == "program" or scope.parent.type in FUNCTIONS) and b"var " in (scope.node.text or b""):
        for node in scope.walk(lambda it: it.type.endswith(_HOLDS_STATEMENTS)):
            if node.type == "variable_declaration":
                yield from declared_in(node)


def _names_in(pattern: Syntax | None) -> Iterator[Syntax]:
    waiting = [pattern]
    while waiting:
        if (node := waiting.pop()) is None:
            continue
        if node.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
            yield node
        elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
            waiting += reversed(node.children)
        elif node.type in PARAMETERS or node.type.endswith("_pattern"):
            waiting.append(node.field("pattern", "left", "value"))
