"""What depends on a function's parameters: its calls, its overrides and overloads, and its uses as a value."""

from collections.abc import Iterator

from tree_sitter import Node

from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.languages.python.values import Class
from moorline_server.languages.interface import Check, Dependent, FunctionHeader, SiteState
from moorline_server.languages.python.sites.callees import Callee
from moorline_server.languages.python.sites.headers import call_site_of, header_of, spreads_a_mapping, takes_a_receiver
from moorline_server.languages.python.sites.scoping import is_variable
from moorline_server.languages.python.sites.words import (
    SURE,
    Word,
    arguments_of,
    is_field,
    last_name_of,
    span_of,
    words_in,
)
from moorline_server.languages.trees import outwards

# How a class's own code makes an instance without the class's name.
_OF_THE_OWN_CLASS = ("cls", "type", "__class__")
# A name inside one of these is not a value that anything will call.
_NEVER_CALLED_IN = ("type", "import_from_statement", "import_statement", "comparison_operator", "global_statement")
_NEVER_CALL = ("isinstance", "issubclass", "raises", "assertRaises", "assertIsInstance", "cast", "super", "TypeVar")


def dependents_in(callee: Callee, module: Module, old: FunctionHeader, check: Check) -> Iterator[Dependent]:
    if callee.member:
        callee.member.namesakes.earlier = old
    yield from _headers_in(callee, module)
    names = {*callee.names, callee.binding.name, *(_OF_THE_OWN_CLASS if callee.is_constructor else ())}
    for word in (it for name in names for it in words_in(module, name) if it.receiver or is_variable(it)):
        check()
        whole = word.parent if word.receiver else word.node
        if word.text == "type" and is_field(whole, "call", "function"):
            whole = word.parent
        if is_field(whole, "call", "function") and whole.parent:
            yield from _of_call(callee, word, whole.parent, old)
        elif (
            word.text in callee.names and _may_be_called_later(module, whole) and callee.verdict(module, whole) == SURE
        ):
            reason = "It is used as a value, and what calls it cannot be seen."
            yield Dependent(word.start, word.end, SiteState.MANUAL, reason)


def _headers_in(callee: Callee, module: Module) -> Iterator[Dependent]:
    member = callee.member
    for function in (it for it in callee.functions if it.scope.module.path == module.path):
        span = span_of(module, function.node)
        if (
            function.node.start_byte != callee.binding.node.start_byte
            or module.path != callee.binding.scope.module.path
        ):
            header = header_of(function)
            yield (
                Dependent(*span, header=header) if header else Dependent(*span, SiteState.MANUAL, "It does not parse.")
            )
        elif member and member.hidden_caller:
            yield Dependent(*span, SiteState.MANUAL, member.hidden_caller)
    for other in member.family.others if member else ():
        if (
            member
            and other.binding.scope.module.path == module.path
            and (name := member.family.protocol_shared_with(other))
        ):
            reason = f"{other.binding.name} may have to match the protocol {name}."
            for function in (
                it for it in other.binding.body.contents.names.get(member.name, ()) if it.kind == "function"
            ):
                yield Dependent(*span_of(module, function.node), SiteState.UNSURE, reason, header=header_of(function))


def _of_call(callee: Callee, word: Word, call: Node, old: FunctionHeader) -> Iterator[Dependent]:
    module = word.module
    called = call.child_by_field_name("function")
    if called is None or (verdict := callee.verdict(module, called)) is None:
        return
    if _passes_all_on(callee, module, call):
        return
    site = call_site_of(module, call, skipped=int(_passes_the_receiver(callee, word)))
    if site is None or (spreads_a_mapping(site) and not _is_only_reordered(old, header_of(callee.binding))):
        reason = "It spreads its arguments, or they cannot be read, so it is not plain what it passes."
        yield Dependent(word.start, word.end, SiteState.MANUAL, reason)
        return
    headers = (old, *map(header_of, callee.functions))
    if verdict == SURE or spreads_a_mapping(site) or any(it and it.accepts(site) for it in headers):
        state, reason, *_ = (verdict == SURE and callee.doubt_about_decorators) or verdict
        yield Dependent(word.start, word.end, state, reason, call=site)


def _is_only_reordered(old: FunctionHeader, new: FunctionHeader | None) -> bool:
    """Then whatever a mapping passes by name still means what it did."""
    return new is not None and (set(old.parameters), old.takes_any_keyword) == (
        set(new.parameters),
        new.takes_any_keyword,
    )


def _passes_the_receiver(callee: Callee, word: Word) -> bool:
    """As `Pen.draw(pen, 1)` does, and any call of `__new__`."""
    function = callee.binding
    if not word.receiver or word.text != function.name or not takes_a_receiver(function):
        return False
    is_through_a_class = any(isinstance(it, Class) for it in callee.values_of(word.module, word.receiver))
    return function.name == "__new__" or (is_through_a_class and "classmethod" not in function.decorators)


def _passes_all_on(callee: Callee, module: Module, call: Node) -> bool:
    """Whether an override only hands on what it gathered, so that mending its callers is enough."""
    arguments = arguments_of(call)
    function = module.scope_of(call).binding if arguments and all("splat" in it.type for it in arguments) else None
    header = header_of(function) if function and function in callee else None
    return header is not None and not header.parameters


def _may_be_called_later(module: Module, value: Node) -> bool:
    """A plain alias does not count, since its own calls are found."""
    outer = next(it for it in outwards(value.parent) if it.type not in ("tuple", "argument_list", "keyword_argument"))
    if outer.type in (
        "function_definition",
        "class_definition",
        "attribute",
        "subscript",
        "except_clause",
        "as_pattern",
    ):
        return False
    if outer.type == "assignment" and value.parent == outer:
        left = outer.child_by_field_name("left")
        return left is not None and left != value and (left.type != "identifier" or module.scope_of(value).is_class)
    is_only_named = any(it.type in _NEVER_CALLED_IN for it in outwards(value)) or outer.type == "dotted_name"
    return not is_only_named and last_name_of(outer.child_by_field_name("function")) not in _NEVER_CALL
