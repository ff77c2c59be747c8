"""What a call returns, and what a function is given: its `this`, and the arguments of a callback."""

import re
from collections.abc import Iterator

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.typed import UNKNOWN, Declared, Generics, Instance, Unknown, Value, Values, union
from moorline_indexer.languages.typescript.builtins import container, is_builtin
from moorline_indexer.languages.typescript.jsdoc import documented_type
from moorline_indexer.languages.typescript.names import QUALIFIED, Names
from moorline_indexer.languages.typescript.scopes import (
    CLASSES,
    FUNCTIONS,
    is_javascript,
    parameters_of,
    type_parameters_of,
)
from moorline_indexer.languages.typescript.tables import CALLED, CONSTRUCTED, INDEXED, this_holder

_CALLBACKS = ("arrow_function", "function_expression")
_HOLDS_RETURNS = ("_statement", "_block", "_clause")
_PREDICATES = ("type_predicate_annotation", "type_predicate")
_NULLISH = re.compile(r"\| *(?:null|undefined)\b")
_STRINGS = re.compile(r"""(?:[\s|]*["'][^"']*["'])+""")
_MAX_CLASHES = 100
_PROPS_AT = {"FC": 0, "FunctionComponent": 0, "memo": 0, "forwardRef": 1}  # among their type arguments
_PASSES_ON = ("parenthesized_expression", "ternary_expression", "binary_expression")


class Calls(Names):
    """The layer of the `Evaluator` that follows calls."""

    def call_result(self, callees: Values, call: Syntax | None, generics: Generics) -> Values:
        """A library's function may return anything that it was given, so its result is not taken for foreign."""
        functions = self._signatures(callees, CALLED, call)
        results = [self.returned(it.at, self._bound(it, call, generics)) for it in functions]
        return union([*results, UNKNOWN if not functions or any(isinstance(it, Unknown) for it in callees) else ()])

    def constructed(self, classes: Values, use: Syntax, generics: Generics) -> Values:
        return union(self._constructed(it, use, generics) for it in classes)

    def returned(self, function: Syntax, generics: Generics) -> Values:
        if annotation := function.field("return_type", "type") or documented_type(function, "returns"):
            return self.evaluate(annotation, generics)
        body = function.field("body")
        if body is None or function.child("*"):
            return UNKNOWN
        expressions = body.derived(_returned_in) if body.type == "statement_block" else [body]
        values = union(self.infer(it, generics) for it in expressions)
        return container("Promise", values) if function.child("async") else values

    def may_narrow(self, callees: Values) -> bool:
        """Whether a call may be a guard or an assertion. The compiler takes a function of one `return` for a guard."""
        for function in (it.at for it in self._signatures(callees, CALLED, None)):
            annotation = function.field("return_type")
            body = function.field("body")
            if annotation and (annotation.type in _PREDICATES or annotation.type.startswith("asserts")):
                return True
            if body and not annotation and (body.type != "statement_block" or len(body.derived(_returned_in)) == 1):
                return True
        return not callees or any(isinstance(it, Unknown) for it in callees)

    def passed_to(self, function: Syntax, index: int) -> Values:
        """What a callback's parameter gets, by the type that is expected where the callback stands."""
        if not index and (props := _props_given_to(function)):
            return self.evaluate(props)
        functions = self._signatures(self.expected(function), CALLED, None)
        return union(self._parameter_type(it.at, index, it.generics) for it in functions) or UNKNOWN

    def expected(self, node: Syntax) -> Values:
        """The type that the place of an expression calls for."""
        return self.limit.attempt(("expected", node), lambda: self._expected(node), UNKNOWN)

    def this(self, node: Syntax, generics: Generics) -> Values:
        holder = this_holder(node)
        parent = holder.parent
        if (first := next(iter(holder.children_in("parameters")), None)) and first.text_in("pattern") == "this":
            return self.evaluate(first.field("type"), generics)
        if parent.type in ("class_body", "interface_body") or node.type == "this_type":
            if holder.child("static"):
                return (Declared(parent.parent),)
            given = next((values for key, values in reversed(generics) if key is None), None)
            return given or ((Instance(parent.parent, generics),) if parent.type.endswith("_body") else UNKNOWN)
        literal = parent.parent if parent.type == "pair" else parent
        if literal.type == "object":
            return union([(Declared(literal, generics),), self.expected(literal), UNKNOWN])
        if parent.type == "assignment_expression" and (left := parent.field("left")) and left.type in QUALIFIED:
            return union([self.infer(left.field("object")), (Instance(holder),), UNKNOWN])
        return union([(Instance(holder),) if holder.type in FUNCTIONS and is_javascript(holder) else (), UNKNOWN])

    def type_arguments(self, declaration: Syntax, use: Syntax, generics: Generics) -> Generics:
        """The type parameters of a declaration, with the type arguments that `use` gives them."""
        pairs = zip(type_parameters_of(declaration), use.children_in("type_arguments"), strict=False)
        return tuple((parameter, self.evaluate(argument, generics)) for parameter, argument in pairs)

    def _expected(self, node: Syntax) -> Values:
        parent = node.parent
        match parent.type:
            case "arguments":
                call = parent.parent
                index = parent.children.index(node)
                kind = CONSTRUCTED if call.type == "new_expression" else CALLED
                functions = self._signatures(self.infer(call.field("function", "constructor")), kind, call)
                return union(self._parameter_type(it.at, index, self._bound(it, call, (), node)) for it in functions)
            case "pair":
                return self.member_values(self.expected(parent.parent), parent.text_in("key"))
            case "object":
                return self.member_values(self.expected(parent), node.text_in("name"))
            case "array":
                return self.item_of(self.expected(parent))
            case "spread_element" if parent.parent.type == "object":
                return self.expected(parent.parent)
            case "as_expression" if len(parent.children) == 1:  # `as const`
                return self.expected(parent)
            case "as_expression" | "satisfies_expression":
                return self.evaluate(parent.children[-1])
            case "assignment_expression":
                return self.infer(parent.field("left"))
            case "variable_declarator" | "public_field_definition" | "required_parameter":
                return self.evaluate(parent.field("type") or documented_type(parent, "type"))
            case "return_statement" | "arrow_function":
                function = next((it for it in parent.ancestors() if it.type in FUNCTIONS), parent)
                annotation = function.field("return_type") or documented_type(function, "returns")
                wanted = (
                    self.evaluate(annotation) if annotation else self.call_result(self.expected(function), None, ())
                )
                return self.awaited(wanted)
        return self.expected(parent) if parent.type in _PASSES_ON else UNKNOWN

    def _constructed(self, value: Value, use: Syntax, generics: Generics) -> Values:
        if isinstance(value, Unknown):
            return (value,)
        call = use if use.type == "new_expression" else None
        if isinstance(value, Declared) and value.at.type != "constructor_type":
            if value.at.type not in CLASSES and value.at.type not in FUNCTIONS:
                return UNKNOWN
            given = self.type_arguments(value.at, use, generics)
            return (Instance(value.at, value.generics + _unknown_arguments(value.at)[len(given) :] + given),)
        signatures = self._signatures((value,), CONSTRUCTED, call)
        return union(self.returned(it.at, self._bound(it, use, generics)) for it in signatures) or UNKNOWN

    def _signatures(self, callees: Values, kind: str, call: Syntax | None) -> list[Declared]:
        """The functions that a call can reach. Of overloads, those that take as many arguments as it gives."""
        found = []
        for callee in callees:
            if isinstance(callee, Declared) and callee.at.type in FUNCTIONS:
                found.append(callee)
            elif isinstance(callee, Declared):
                members = self.find_member(Instance(callee.at), "constructor") if callee.at.type in CLASSES else []
                found += [Declared(member.name.parent, member.generics) for member in members]
            else:
                found += [Declared(member.name, member.generics) for member in self.find_member(callee, kind)]
        return [it for it in found if call and fits(it.at, call)] or found

    def _parameter_type(self, function: Syntax, index: int, generics: Generics) -> Values:
        parameters = parameters_of(function)[: index + 1]
        if not parameters or (len(parameters) <= index and not _is_rest(parameters[-1])):
            return UNKNOWN
        last = parameters[-1]
        annotation = last.field("type") or documented_type(function, "param", last.text)
        values = self.evaluate(annotation, generics)
        return self.item_of(values) if _is_rest(last) else values

    def _bound(
        self, function: Declared, call: Syntax | None, generics: Generics, but: Syntax | None = None
    ) -> Generics:
        """The callee's type parameters, as the call gives them or as its arguments imply. `but` is not looked at."""
        parameters = {it.text_in("name"): it for it in type_parameters_of(function.at)}
        unknown = function.generics + _unknown_arguments(function.at)
        if call is None or not parameters:
            return unknown
        if given := self.type_arguments(function.at, call, generics):
            return unknown + given
        implied: dict[Syntax | None, Values] = {}
        for parameter, argument in zip(parameters_of(function.at), call.children_in("arguments"), strict=False):
            annotation = parameter.field("type")
            is_usable = argument != but and not (but and argument.type in _CALLBACKS)
            if annotation and is_usable and any(name in annotation.text for name in parameters):
                for name, values in self._implied(annotation, self.infer(argument, generics)):
                    if name in parameters:  # among alternatives, the compiler may match the argument with another
                        doubt = UNKNOWN if "|" in _NULLISH.sub("", annotation.text) or not values else ()
                        implied[parameters[name]] = union([implied.get(parameters[name], ()), values, doubt])
        return unknown + tuple(implied.items())

    def _implied(self, annotation: Syntax, values: Values) -> Iterator[tuple[str, Values]]:
        """Each name in a parameter's type, with the part of the argument that stands in its place."""
        match annotation.type:
            case "type_identifier":
                yield annotation.text, values
            case "type_annotation" | "parenthesized_type" | "union_type" | "readonly_type":
                for part in annotation.children[-2:]:
                    yield from self._implied(part, values) if part.type != "union_type" else ()
            case "array_type" if annotation.first:
                yield from self._implied(annotation.first, self.item_of(values))
            case "function_type" if returned := annotation.field("return_type"):
                yield from self._implied(returned, self.call_result(values, None, ()))
            case "generic_type" if arguments := annotation.children_in("type_arguments"):
                name = annotation.text_in("name")
                if name in ("Iterable", "Record"):
                    inner = self.item_of(values) if name == "Iterable" else self.member_values(values, INDEXED)
                    yield from self._implied(arguments[-1], inner)
                for value in values:
                    if isinstance(value, Instance) and (value.at.text_in("name") == name or is_builtin(value.at)):
                        for argument, (_, inner) in zip(arguments, value.generics, strict=False):
                            yield from self._implied(argument, inner)


def misfit(function: Syntax, call: Syntax) -> int:
    """In how many ways a call plainly does not suit an overload. A wrong count of arguments outweighs the rest."""
    pairs = zip(parameters_of(function), call.children_in("arguments"), strict=False)
    own = [it.text_in("name") for it in type_parameters_of(function)]
    clashes = sum(_clashes(argument, parameter.text_in("type").lstrip(": "), own) for parameter, argument in pairs)
    clashes += len(call.children_in("type_arguments")) > len(own)
    return clashes if fits(function, call) else _MAX_CLASHES


def fits(function: Syntax, call: Syntax) -> bool:
    """Whether a function takes as many arguments as a call gives."""
    parameters = parameters_of(function)
    count = len(call.children_in("arguments"))
    required = sum(it.type == "required_parameter" and not it.field("value") and not _is_rest(it) for it in parameters)
    return required <= count and (count <= len(parameters) or any(map(_is_rest, parameters)))


def _clashes(argument: Syntax, annotation: str, own: list[str]) -> bool:
    """Whether an argument is written so that it is hardly of a type. `own` are the function's type parameters."""
    if _STRINGS.fullmatch(annotation):
        return argument.type != "string" or argument.text[1:-1] not in re.findall(r"[^\"'| ]+", annotation)
    is_spelled_out = argument.type in ("string", "number", "object", "array", *_CALLBACKS)
    if annotation.startswith("(") and "=>" in annotation:
        lacks_a_guard = " is " in annotation and " is " not in argument.text_in("return_type")
        return lacks_a_guard or (is_spelled_out and argument.type not in _CALLBACKS)
    if len(annotation) == 1 and annotation not in own:  # as the first value of a `reduce` is seldom an item
        return is_spelled_out or argument.type == "as_expression"
    if annotation.startswith("keyof "):
        return argument.type != "string"
    return is_spelled_out and annotation in ("string", "number", "boolean") and annotation != argument.type


def _unknown_arguments(declaration: Syntax) -> Generics:
    return tuple((it, UNKNOWN) for it in type_parameters_of(declaration))


def _props_given_to(component: Syntax) -> Syntax | None:
    """The `Props` of `const Pool: FC<Props> = …` or `forwardRef<Ref, Props>(…)`, whose own types need not be read."""
    holder = component.parent
    annotation = holder.field("type") if holder.type == "variable_declarator" else None
    generic = annotation.first if annotation else holder.parent if holder.type == "arguments" else None
    index = _PROPS_AT.get(generic.text_in("name", "function").removeprefix("React.")) if generic else None
    return next(iter(generic.children_in("type_arguments")[index:]), None) if generic and index is not None else None


def _is_rest(parameter: Syntax) -> bool:
    return (parameter.field("pattern") or parameter).type == "rest_pattern"


def _returned_in(body: Syntax) -> list[Syntax]:
    statements = body.walk(lambda it: it.type.endswith(_HOLDS_RETURNS) or it.type.startswith("switch_"))
    return [it.first for it in statements if it.type == "return_statement" and it.first]
