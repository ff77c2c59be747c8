"""What depends on a function's parameters in TypeScript and JavaScript: calls, `new`, `super(…)` and other headers."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.roles import whole_of
from moorline_indexer.languages.typed import Declared, Instance, Values
from moorline_indexer.languages.typescript.inference import Inference
from moorline_indexer.languages.typescript.scopes import CLASSES, FUNCTIONS, PARAMETERS, parameters_of
from moorline_server.languages.generic import calls
from moorline_server.languages.generic.sites import SURE, Verdict, as_call, as_header, key_of, unsure
from moorline_server.languages.interface import Dependent, FunctionHeader

_VALUES = ("arrow_function", "function_expression", "generator_function", "function_type")
_WRAPPERS = ("type_annotation", "parenthesized_type", "union_type")
_CONSTRUCTS = re.compile(rb"\bnew\s|\bsuper\s*\(")
# Here a function is only tested for, named as a type, exported or extended, and its parameters do not matter.
_INDIFFERENT = frozenset({
    "import_specifier", "export_specifier", "import_clause", "export_statement", "unary_expression", "type_query",
    "extends_clause", "class_heritage", "literal_type", "jsx_closing_element", "member_expression",
})  # fmt: skip


def called_by(function: Node) -> Node | None:
    """A function that is a value, or a type, has the name of its variable or property."""
    owner = function.parent if function.type in _VALUES else None
    while owner and owner.type in _WRAPPERS:
        owner = owner.parent
    name = owner and next(
        filter(None, map(owner.child_by_field_name, ("name", "key", "property", "pattern", "left"))), None
    )
    name = name and (name.child_by_field_name("property") or name)
    is_named = owner and name and owner.type not in FUNCTIONS and "identifier" in name.type
    if is_named and name and (name.text != b"exports" or not function.child_by_field_name("name")):
        return name
    return calls.called_by(function)


def function_named(name: Syntax) -> Syntax | None:
    """The function that a name declares, or is given."""
    holder = whole_of(name).parent
    if holder.type in FUNCTIONS:
        return holder if name == holder.field("name") else None
    annotation = holder.field("type")
    values = (holder.field("value", "right"), annotation and annotation.first)
    return next((it for it in values if it and it.type in _VALUES and called_by(it.node) == name.node), None)


def reaches(inference: Inference, name: Syntax, callees: Sequence[Syntax]) -> bool:
    """Whether a name stands for one of these functions or classes and for nothing else, under whatever alias."""
    values = inference.infer(whole_of(name)) if name.type in ("identifier", "property_identifier") else ()
    return bool(values) and all(_is_among(it, callees) for it in values)


def constructions(inference: Inference, file: ParsedFile, made: Syntax) -> Iterator[Dependent]:
    """The calls that reach a class's constructor, also by way of a subclass that has none."""
    constructors = [it.name.parent for it in inference.find_member(Instance(made), "constructor")]
    verdict = SURE if len(constructors) == 1 else unsure("The constructor is overloaded.")
    for keyword in (file.node_at(it.start()) for it in _CONSTRUCTS.finditer(file.source)):
        callee = keyword if keyword.type == "super" else keyword.parent.field("constructor")
        if keyword.type not in ("new", "super") or callee is None or not (listed := keyword.parent.field("arguments")):
            continue
        classes: Values = inference.infer(callee)
        instances = (Instance(it.at) for it in classes if isinstance(it, Declared | Instance) and it.at.type in CLASSES)
        found = [[Declared(it.name.parent) for it in inference.find_member(each, "constructor")] for each in instances]
        if any(_is_among(it, constructors) for some in found for it in some):
            yield as_call(callee, verdict if len(classes) == 1 else unsure("This may make another class."), listed)


def dependent_at(name: Syntax, verdict: Verdict, old: FunctionHeader, own: Sequence[Syntax]) -> Iterator[Dependent]:
    """For a name that means the function, or may. `own` has the function and its overloads; for a class it is empty."""
    whole = name.parent.parent if name.parent.parent.type == "subscript_expression" else whole_of(name)
    while whole.parent.type in ("non_null_expression", "parenthesized_expression") and not _is_a_test(whole.parent):
        whole = whole.parent
    parent = whole.parent
    orders = {tuple(it.text_in("pattern", "left") or it.text for it in parameters_of(each)) for each in own}
    if verdict.is_sure and len(orders - {tuple(old.names)}) > 1:
        verdict = unsure(f"{old.name} has overloads, whose parameters differ.")
    if verdict.is_sure and any(it.parent.parent.type in PARAMETERS for it in own if it.type == "function_type"):
        verdict = unsure(f"The functions that are passed as {old.name} must change alike.")
    if function := function_named(name):
        if parameters_of(function):
            yield as_header(name, verdict, calls.header_of(name.file.text, function.node, name.node))
    elif parent.type in ("call_expression", "new_expression") and whole == parent.field("function", "constructor"):
        yield from [as_call(name, verdict, parent.field("arguments"))] if own else []
    elif own and parent.text_in("property") in ("call", "apply", "bind") and parent.parent.field("function") == parent:
        call = parent.parent
        if parent.text_in("property") == "call":
            yield as_call(name, verdict, call.field("arguments"), skipped=1)
        elif call.parent.text_in("left") != whole.text:  # but `this.run = this.run.bind(this)` changes nothing
            yield as_call(name, verdict)
    elif name.type == "type_identifier":
        yield from [as_call(name, verdict)] if any(it.type == "function_type" for it in own) else []
    elif verdict.is_sure and not _is_indifferent(name, whole):
        yield as_call(name, verdict)


def _is_among(value: object, nodes: Sequence[Syntax]) -> bool:
    return isinstance(value, Declared) and any(key_of(value.at) == key_of(it) for it in nodes)


def _is_a_test(node: Syntax) -> bool:
    return node == node.parent.field("condition")


def _is_indifferent(name: Syntax, whole: Syntax) -> bool:
    parent = whole.parent
    if parent.type == "binary_expression":
        operator = parent.text_in("operator")
        return operator not in ("||", "??", "&&") or (operator == "&&" and whole == parent.field("left"))
    is_export = parent.text_in("left").startswith(("exports", "module.exports"))
    is_rebound = parent.text_in("right").startswith(f"{whole.text}.bind(")
    statement = next((it for it in name.ancestors() if it.type == "variable_declarator"), None)
    is_required = statement is not None and statement.text_in("value").startswith("require(")
    is_inert = name.type == "string_fragment" or parent.type in _INDIFFERENT
    return is_inert or is_export or is_rebound or is_required or _is_a_test(whole) or _is_a_test(parent)
