"""The type of a Go expression or variable."""

from moorline_indexer.languages.go.scopes import FUNCTIONS
from moorline_indexer.languages.go.types import ANYTHING, FOREIGN, Types
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import Declared, Generics, Instance, Resolution, Value, is_installed

_SEQUENCES = ("slice_type", "array_type", "implicit_length_array_type")
_TYPE_NAMES = ("type_spec", "type_alias")


class Inference(Types):
    """Adds expressions to `Types`. A package is the `Declared` of its import, and a type that of its name."""

    def infer(self, node: Syntax | None, index: int = 0) -> Value:
        """`index` chooses among the results of a call."""
        if node is None:
            return ANYTHING
        return self.limit.attempt(("infer", node), lambda: self._infer(node, index), ANYTHING)

    def selected(self, owner: Value, name: Syntax) -> tuple[Resolution, Generics]:
        """For the name after a dot."""
        if isinstance(owner, Declared) and owner.at.type == "import_spec":
            return self.exported(owner.at, name.text), ()
        owner = self.as_instance(owner)
        if found := self.member(owner, name.text, name.file):
            return Resolution(tuple(it.name for it in found)), found[0].generics
        layers = list(self.layers(owner))
        is_foreign = FOREIGN in layers or any(isinstance(it, Instance) and is_installed(it.at) for it in layers)
        return Resolution(is_foreign=is_foreign and ANYTHING not in layers), ()

    def as_instance(self, value: Value) -> Value:
        """A type has the methods of its values, as in `(*Plot).Fill`."""
        return self.evaluate(value.at) if isinstance(value, Declared) else value

    def literal_type(self, body: Syntax) -> Value:
        """For the braces of a composite literal. An inner one takes its type from the one around it."""
        depth = 0
        while body.type != "composite_literal" and body != body.parent:
            depth += body.type == "literal_value"
            body = body.parent
        value = self.evaluate(body.field("type"))
        for _ in range(depth - 1):
            value = self._item(value)
        return value

    def _infer(self, node: Syntax, index: int) -> Value:
        match node.type:
            case "identifier":
                return self._value_of(self.targets(node), (), node)
            case "selector_expression":
                return self._value_of(*self.selected(self.infer(node.children[0]), node.children[-1]), node)
            case "call_expression":
                return self._call(node, index)
            case "composite_literal" | "type_assertion_expression" | "type_conversion_expression":
                return FOREIGN if index else self.evaluate(node.field("type"))
            case "unary_expression" if node.text_in("operator") == "<-":
                return FOREIGN if index else self._item(self.infer(node.field("operand")))
            case "unary_expression" | "slice_expression":
                return self.infer(node.field("operand"))
            case "parenthesized_expression":
                return self.infer(node.first, index)
            case "index_expression":
                return FOREIGN if index else self._item(self.infer(node.field("operand")))
            case "func_literal":
                return Instance(node)
        return FOREIGN if node.type.endswith("_literal") else ANYTHING

    def _call(self, call: Syntax, index: int) -> Value:
        function = call.field("function")
        first = next(iter(call.children_in("arguments")), None)
        callee = self.infer(function)
        if isinstance(callee, Declared):  # a conversion
            return self.as_instance(callee)
        if callee == FOREIGN and function:
            if function.text in ("new", "make"):
                return self.evaluate(first)
            # A library returns the workspace's types only through type parameters, as `slices.Clone` does.
            is_generic = function.text.startswith(("slices.", "maps.", "cmp.")) or function.text.endswith(".Load")
            return self.infer(first) if function.text == "append" else ANYTHING if is_generic else FOREIGN
        callee = self.underlying(callee)
        if not (isinstance(callee, Instance) and callee.at.type in FUNCTIONS):
            return ANYTHING
        results = _types_in(callee.at.field("result"))
        return self.evaluate(results[index], callee.generics) if index < len(results) else ANYTHING

    def _item(self, owner: Value, *, is_key: bool = False) -> Value:
        """What indexing, receiving or ranging gives."""
        literal = self.underlying(owner)
        if not isinstance(literal, Instance):
            return ANYTHING
        at = literal.at
        if at.type in FUNCTIONS and at.type != "function_type":  # `Sum[int]`
            return owner
        if at.type == "variadic_parameter_declaration":
            return FOREIGN if is_key else self.evaluate(at.field("type"), literal.generics)
        if is_key and at.type in _SEQUENCES:
            return FOREIGN
        return self.evaluate(at.field(*(["key"] if is_key else []), "element", "value"), literal.generics)

    def _value_of(self, found: Resolution, generics: Generics, use: Syntax) -> Value:
        if not found.names:
            return FOREIGN if found.is_foreign else ANYTHING
        declaration = (name := found.names[0]).parent
        if name.type == "import_spec" or declaration.type in _TYPE_NAMES:
            return Declared(name)
        if declaration.type in FUNCTIONS or declaration.type == "variadic_parameter_declaration":
            return Instance(declaration, generics)
        if declaration.type == "expression_list":
            return self._assigned(name, declaration.parent, use)
        if name.type == "type_identifier":  # an embedded field
            field = next((it for it in name.ancestors() if it.type == "field_declaration"), declaration)
            return self.evaluate(field.field("type"), generics)
        while declaration.type == "const_spec" and len(declaration.children) == 1:  # it repeats the one above
            if (above := declaration.node.prev_named_sibling) is None:
                break
            while above.type == "comment" and above.prev_named_sibling:
                above = above.prev_named_sibling
            declaration = Syntax(name.file, above)
        if annotation := declaration.field("type"):
            return self.evaluate(annotation, generics)
        names = declaration.fields("name")
        return self._nth(declaration.children_in("value"), names.index(name) if name in names else 0)

    def _assigned(self, name: Syntax, statement: Syntax, use: Syntax) -> Value:
        index = name.parent.children.index(name)
        right = statement.field("right")
        match statement.type:
            case "range_clause":
                return self._item(self.infer(right), is_key=not index)
            case "receive_statement":
                return self.infer(right, index)
            case "type_switch_statement":
                case = next((it for it in use.ancestors() if it.parent == statement), statement)
                kinds = case.fields("type")
                is_one = len(kinds) == 1 and kinds[0].text != "nil"
                return self.evaluate(kinds[0]) if is_one else self.infer(statement.field("value"))
        return self._nth(statement.children_in("right"), index)

    def _nth(self, values: list[Syntax], index: int) -> Value:
        if len(values) == 1:
            return self.infer(values[0], index)
        return self.infer(values[index]) if index < len(values) else ANYTHING


def _types_in(result: Syntax | None) -> list[Syntax | None]:
    """The type of each of a function's results."""
    if result is None or result.type != "parameter_list":
        return [result]
    return [it.field("type") for it in result.children for _ in it.fields("name") or [it]]
