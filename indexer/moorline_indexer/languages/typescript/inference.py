"""What an expression or a declaration may stand for, by the types that are declared. Nothing is narrowed."""

from collections.abc import Sequence

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Generics, Instance, Member, Values, union
from moorline_indexer.languages.typescript.annotations import Annotations
from moorline_indexer.languages.typescript.builtins import container, primitive
from moorline_indexer.languages.typescript.components import as_template_sees, is_in_template, is_store_value
from moorline_indexer.languages.typescript.jsdoc import documented_type
from moorline_indexer.languages.typescript.names import QUALIFIED, aliased_value
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    NAMESPACES,
    ONLY_TYPES,
    PARAMETERS,
    is_javascript,
    parameters_of,
)
from moorline_indexer.languages.typescript.tables import INDEXED, WHOLE_MODULE, exports

_PRIMITIVES = ("string", "template_string", "number", "regex", "true", "false", "unary_expression", "update_expression")
_FIELDS = ("public_field_definition", "field_definition", "property_signature", "variable_declarator")
_OWN_EXPORTS = ("exports", "module.exports")
_SIGNATURES = ("function_signature", "method_signature")
# The operands that a logical operator may give as its result.
_PASSED_ON = {"||": ("left", "right"), "??": ("left", "right"), "&&": ("right",)}
# The first few items of an array literal show what it holds.
_MAX_ITEMS = 4


class Inference(Annotations):
    """The last layer of the `Evaluator`, which adds expressions and declarations."""

    def infer(self, node: Syntax | None, generics: Generics = ()) -> Values:
        if node is None:
            return UNKNOWN
        return self.limit.attempt(("infer", node, generics), lambda: self._infer(node, generics), UNKNOWN)

    def value_of(self, name: Syntax, generics: Generics = ()) -> Values:
        return self.limit.attempt(("value", name, generics), lambda: self._value_of(name, generics), UNKNOWN)

    def values_of(self, members: Sequence[Member]) -> Values:
        """Where a function has overloads, its implementation cannot be called. One part of a namespace brings all."""
        kept = [it for it in members if it.name.parent.type in _SIGNATURES] or members
        spaces = [it for it in kept if it.name.parent.type in NAMESPACES]
        groups = []
        for name, generics in (it for it in kept if it not in spaces[1:]):
            found = self.followed([name])
            groups += [self.value_of(it, generics if it.file is name.file else ()) for it in found.names]
            groups += [] if found.names else [FOREIGN if found.is_foreign else UNKNOWN]
        return union(groups)

    def _infer(self, node: Syntax, generics: Generics) -> Values:
        if node.type in FUNCTIONS or node.type in CLASSES or node.type == "object":
            return (Declared(node, generics),)
        if is_javascript(node) and node.type in ("identifier", *QUALIFIED) and node.text in _OWN_EXPORTS:
            is_shadowed = node.type == "identifier" and self.is_bound(node)
            return UNKNOWN if is_shadowed else (Declared([*node.ancestors()][-1]), *UNKNOWN)
        if node.type in QUALIFIED:
            return self.member_values(self.infer(node.children[0], generics), node.children[-1].text)
        match node.type:
            case "identifier" if is_store_value(node):
                return UNKNOWN
            case "identifier" | "shorthand_property_identifier":
                found = self.targets(node)
                members = [Member(it, generics if it.file is node.file else ()) for it in found.names]
                values = self.values_of(members) if members else FOREIGN if found.is_foreign else UNKNOWN
                return as_template_sees(values, found.names) if is_in_template(node) else values
            case "this":
                return self.this(node, generics)
            case "super":
                owners = (it for it in self.this(node, ()) if isinstance(it, Declared | Instance))
                return union(map(self.bases, owners))
            case "call_expression":
                return self._call(node, generics)
            case "new_expression":
                return self.constructed(self.infer(node.field("constructor"), generics), node, generics)
            case "await_expression":
                return self.awaited(self.infer(node.first, generics))
            case "subscript_expression":
                return self._subscript(self.infer(node.field("object"), generics), node.field("index"))
            case "parenthesized_expression" if cast := documented_type(node, "type"):
                return self.evaluate(cast)
            case "parenthesized_expression" | "non_null_expression" | "satisfies_expression":
                return self.infer(node.first, generics)
            case "as_expression" if len(node.children) == 1:  # `as const`
                return self.infer(node.first, generics)
            case "as_expression":
                return self.evaluate(node.children[-1], generics)
            case "type_assertion":
                return self.evaluate(node.children[0].first, generics)
            case "assignment_expression" | "augmented_assignment_expression":
                return self.infer(node.field("right"), generics)
            case "ternary_expression":
                return union(self.infer(node.field(it), generics) for it in ("consequence", "alternative"))
            case "binary_expression":
                sides = _PASSED_ON.get(node.text_in("operator"))
                return union(self.infer(node.field(it), generics) for it in sides) if sides else FOREIGN
            case "array":
                items = (self.infer(it, generics) for it in node.children[:_MAX_ITEMS])
                return container("Array", union([*items, UNKNOWN]))
            case "spread_element":
                return self.item_of(self.infer(node.first, generics))
            case "null" | "undefined":
                return ()
        return primitive(node.type) if node.type in _PRIMITIVES else UNKNOWN

    def _call(self, call: Syntax, generics: Generics) -> Values:
        callee = call.field("function")
        if callee and callee.type in ("identifier", "import") and callee.text in ("require", "import"):
            module = self.module(next(iter(call.children_in("arguments")), None))
            whole = isinstance(module[0], Declared) and module[0].at.derived(exports).names.get(WHOLE_MODULE)
            values = self.values_of([Member(whole[0])]) if whole else module
            return _imported_by(call, values) if callee.type == "import" else values
        if callee and call.file.language.template and callee.text in ("defineProps", "withDefaults"):  # Vue's macros
            first = next(iter(call.children_in("type_arguments") or call.children_in("arguments")), None)
            return self.infer(first) if callee.text == "withDefaults" else self.evaluate(first)
        if callee and callee.type == "await_expression":  # how the grammar reads `await f<T>()`
            return self.awaited(self.call_result(self.infer(callee.first, generics), call, generics))
        return self.call_result(self.infer(callee, generics), call, generics)

    def _subscript(self, owners: Values, index: Syntax | None) -> Values:
        if index and index.type == "number" and index.text.isdecimal():
            return self.item_of(owners, int(index.text[:9]))
        return self.member_values(owners, index.text[1:-1] if index and index.type == "string" else INDEXED)

    def _value_of(self, name: Syntax, generics: Generics) -> Values:
        parent = name.parent
        if name.type == "program":
            return (Declared(name),)
        if name.type == "index_signature":
            return self.evaluate(name.field("type"), generics)
        if parent.type in FUNCTIONS and name != parent.field("parameter"):
            if parent.child("set"):
                return ()
            return self.returned(parent, generics) if parent.child("get") else (Declared(parent, generics),)
        if parent.type in CLASSES or parent.type in NAMESPACES or parent.type == "enum_declaration":
            return (Declared(parent),)
        if parent.type in ONLY_TYPES:
            return ()
        if parent.type in _FIELDS:
            return self._variable(parent, generics)
        if value := aliased_value(name):
            documented = documented_type(value, "type") if parent.type == "member_expression" else None
            return self.evaluate(documented) if documented else self.infer(value, generics)
        return self._part_of_pattern(name, generics)

    def _variable(self, declaration: Syntax, generics: Generics) -> Values:
        if annotation := declaration.field("type") or documented_type(declaration, "type"):
            return self.evaluate(annotation, generics)
        values = self.infer(declaration.field("value"), generics)
        is_typed = values and not is_javascript(declaration) and declaration.text_in("value") != "[]"
        is_settled = declaration.parent.child("const") or is_typed
        return values if is_settled else union([values, UNKNOWN])

    def _part_of_pattern(self, part: Syntax, generics: Generics) -> Values:
        parent = part.parent
        match parent.type:
            case "object_pattern" if part.type != "rest_pattern":
                return self.member_values(self.value_of(parent, generics), part.text_in("key", "left") or part.text)
            case "array_pattern" if part.type != "rest_pattern":
                index = sum(it.type == "," and it.end_byte <= part.start for it in parent.node.children)
                return self.item_of(self.value_of(parent, generics), index)
            case "object_pattern" | "array_pattern" | "pair_pattern" | "rest_pattern":
                return self.value_of(parent, generics)
            case "assignment_pattern" | "object_assignment_pattern":
                return union([self.value_of(parent, generics), self.infer(parent.field("right"), generics)])
            case "for_in_statement" if parent.text_in("operator") == "of":
                return self.item_of(self.infer(parent.field("right"), generics))
            case "formal_parameters" | "arrow_function":
                return self._parameter_value(
                    part, parent.parent if parent.type == "formal_parameters" else parent, generics
                )
        return self.value_of(parent, generics) if parent.type in PARAMETERS else UNKNOWN

    def _parameter_value(self, parameter: Syntax, function: Syntax, generics: Generics) -> Values:
        name = parameter.text_in("left") or parameter.text.removeprefix("...")
        if annotation := parameter.field("type") or documented_type(function, "param", name):
            return self.evaluate(annotation, generics)
        if parameter not in (parameters := parameters_of(function)) or parameter.text.startswith("..."):
            return UNKNOWN
        passed = self.passed_to(function, parameters.index(parameter))
        return union([passed, self.infer(default, generics) if (default := parameter.field("value")) else ()])


def _imported_by(call: Syntax, module: Values) -> Values:
    """`import("a")` is a promise as a value, and the module itself in a type. Before a dot, or being typed, either."""
    promise = container("Promise", module)
    if call.parent.type == "type_query":
        return module
    return (*module, *promise) if call.file.outer or call.parent.type == "member_expression" else promise
