"""What a type, as it is written, says of its values. Where it cannot be followed, unknown is among them."""

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Generics, Instance, Values, union
from moorline_indexer.languages.typescript.builtins import container, primitive
from moorline_indexer.languages.typescript.calls import Calls
from moorline_indexer.languages.typescript.scopes import CLASSES, NAMESPACES, TYPES, type_parameters_of
from moorline_indexer.languages.typescript.tables import INDEXED
from moorline_indexer.words import names_in

_NOTHING = ("null", "undefined", "void", "never")
_ANYTHING = ("any", "unknown", "object", "Object", "Function", "ThisType", "Parameters")
_COMPUTED = frozenset({*_NOTHING, *_ANYTHING, "ReturnType", "InstanceType", "Awaited"})


class Annotations(Calls):
    """The layer of the `Evaluator` that reads types."""

    def evaluate(self, node: Syntax | None, generics: Generics = ()) -> Values:
        if node is None:
            return UNKNOWN
        return self.limit.attempt(("type", node, generics), lambda: self._evaluate(node, generics), UNKNOWN)

    def _evaluate(self, node: Syntax, generics: Generics) -> Values:
        match node.type:
            case "readonly_type" if node.first and node.first.type == "array_type":
                return container("ReadonlyArray", self.evaluate(node.first.first, generics))
            case "type_annotation" | "parenthesized_type" | "readonly_type" | "optional_type" | "default_type":
                return self.evaluate(node.first, generics)
            case "required_parameter" | "optional_parameter":  # a named part of a tuple
                return self.evaluate(node.field("type"), generics)
            case "union_type" | "intersection_type":
                return union(self.evaluate(part, generics) for part in _operands(node))
            case "conditional_type":
                branches = (self.evaluate(node.field(it), generics) for it in ("consequence", "alternative"))
                is_narrowed = node.text_in("left") in names_in(node.text_in("consequence"))
                return union([*branches, UNKNOWN if is_narrowed else ()])
            case "array_type":
                return container("Array", self.evaluate(node.first, generics))
            case "object_type":
                return self._mapped(node, generics) or (Instance(node, generics),)
            case "tuple_type":
                return (Instance(node, generics),)
            case "function_type" | "constructor_type":
                return (Declared(node, generics),)
            case "type_query":
                return self.infer(node.first, generics)
            case "this_type":
                return self.this(node, generics)
            case "lookup_type":
                owner = node.children[0]
                key = node.children[-1]
                name = key.text.strip("\"'") if key.text.startswith(("'", '"')) else INDEXED
                return self.member_values(self.evaluate(owner, generics), name)
            case "predefined_type" | "literal_type" | "template_literal_type" | "type_predicate_annotation":
                if node.text in _NOTHING or node.text in _ANYTHING:
                    return () if node.text in _NOTHING else UNKNOWN
                literal = node.first if node.type == "literal_type" else None
                return primitive(node.text if node.type == "predefined_type" else (literal or node).type)
            case "call_expression":  # `import("./a")` in JSDoc, for the class that the module is
                return self.constructed(self.infer(node), node, generics)
            case "type_identifier" | "nested_type_identifier" | "member_expression" | "generic_type":
                return self.named_type(node, generics)
        return UNKNOWN

    def named_type(self, use: Syntax, generics: Generics = ()) -> Values:
        """For a type's name, with its type arguments if it has any."""
        name = (use.field("name") if use.type == "generic_type" else None) or use
        if name.text in _COMPUTED and not self.is_bound(name):
            return self._computed(name.text, use, generics)
        found = self.targets(name, is_type=True)
        if not found.names:  # a type that is not read may well pass its arguments on
            return FOREIGN if found.is_foreign and use.type != "generic_type" else UNKNOWN
        declared = [it.parent for it in found.names if it.parent.type in TYPES]
        if not declared:  # JSDoc names a class by any variable that holds it
            return self.constructed(self.value_of(found.names[0]), use, generics)
        declaration = min(declared, key=lambda it: it.type in NAMESPACES)
        if declaration.type in ("type_parameter", "infer_type"):
            return self._type_parameter(declaration, generics)
        arguments = self.type_arguments(declaration, use, generics)
        for parameter in type_parameters_of(declaration)[len(arguments) :]:
            if default := parameter.field("value"):
                arguments += ((parameter, self.evaluate(default, arguments)),)
        if declaration.type == "type_alias_declaration":
            return self.evaluate(declaration.field("value"), arguments)
        is_instance = declaration.type in CLASSES or declaration.type == "interface_declaration"
        return (Instance(declaration, arguments),) if is_instance else FOREIGN

    def _type_parameter(self, parameter: Syntax, generics: Generics) -> Values:
        """Where nothing known is given for it, it is some subtype of its constraint. Its own code knows only that."""
        given = next((values for key, values in reversed(generics) if key == parameter), None)
        constraint = parameter.field("constraint")
        if constraint and given is None and self.cursor and parameter.parent.parent.holds(self.cursor):
            return self.evaluate(constraint.first, generics) or UNKNOWN
        given = UNKNOWN if given is None else given
        if constraint and all(it in UNKNOWN for it in given):
            return union([self.evaluate(constraint.first, generics), UNKNOWN])
        return given

    def _computed(self, name: str, use: Syntax, generics: Generics) -> Values:
        """For a type of the language's own, whose declaration would say less."""
        if not (arguments := use.children_in("type_arguments")):
            return () if name in _NOTHING else UNKNOWN
        match name:
            case "ReturnType":
                return self.call_result(self.evaluate(arguments[0], generics), None, generics)
            case "InstanceType":
                return self.constructed(self.evaluate(arguments[0], generics), arguments[0], generics)
            case "Awaited":
                return self.awaited(self.evaluate(arguments[0], generics))
        return UNKNOWN

    def _mapped(self, node: Syntax, generics: Generics) -> Values:
        """`{[K in keyof T]: ...}` has about the members of `T`."""
        signature = node.first
        clause = signature and signature.child("mapped_type_clause")
        keys = clause and clause.field("type")
        if not (signature and clause and keys and keys.type == "index_type_query" and (source := keys.first)):
            return ()
        is_a_copy = signature.text_in("type").lstrip("-+?: ") == f"{source.text}[{clause.text_in('name')}]"
        return union([self.evaluate(source, generics), () if is_a_copy and not clause.field("alias") else UNKNOWN])


def _operands(node: Syntax) -> list[Syntax]:
    """Of `A | B | C`, which is nested to the left as deeply as it is long."""
    operands = []
    while (parts := node.children) and parts[0].type == node.type:
        operands += parts[1:]
        node = parts[0]
    return [*parts, *reversed(operands)]
