"""The language's own primitives, containers and promises, as builtins.d.ts declares them."""

from functools import cache
from importlib import resources

from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.typed import FOREIGN, Instance, Values
from moorline_indexer.languages.typescript.jsdoc import TYPESCRIPT
from moorline_indexer.languages.typescript.scopes import names_bound_by, type_parameters_of

ITEM = "__item"
AWAITED = "__awaited"
_WRAPPERS = {
    "string": "String", "template_string": "String", "template_literal_type": "String", "number": "Number",
    "boolean": "Boolean", "true": "Boolean", "false": "Boolean", "regex": "RegExp",
}  # fmt: skip


def builtins_named(name: str) -> list[Syntax]:
    return _file().root.derived(names_bound_by).get(name, [])


def is_builtin(node: Syntax) -> bool:
    return node.file is _file()


def container(name: str, item: Values) -> Values:
    """An `Array` or a `Promise` of these."""
    interface = builtins_named(name)[0].parent
    return (Instance(interface, ((type_parameters_of(interface)[0], item),)),)


def primitive(name: str) -> Values:
    """For a type such as `string`, or the node type of a literal. Foreign if it has no members to speak of."""
    return (Instance(builtins_named(_WRAPPERS[name])[0].parent),) if name in _WRAPPERS else FOREIGN


@cache
def _file() -> ParsedFile:
    text = (resources.files(__package__) / "builtins.d.ts").read_text(encoding="utf-8")
    return ParsedFile("builtins.d.ts", text, TYPESCRIPT)
