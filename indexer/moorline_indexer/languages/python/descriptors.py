"""What a class's body assigns need not be what its instances see: `__get__` or a metaclass may step in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.languages.python.values import UNKNOWN, Builtin, Class, Instance, Value, Values, union
from moorline_indexer.syntax.parsing import text_of

if TYPE_CHECKING:
    from moorline_indexer.languages.python.inference import Inference

# A model's field of one of these kinds gives an instance of the model that is its first argument.
_DJANGO_RELATIONS = ("ForeignKey", "OneToOneField")
_BUILT_IN_DESCRIPTORS = ("property", "classmethod", "staticmethod")


def as_an_attribute(inference: Inference, variable: Binding, assigned: Values, cls: Class) -> Values:
    """The value of a class variable when it is reached through `cls`."""
    source = variable.source
    lineage = inference.classes.lineage(cls)
    if source and variable.name[0] != "_" and any(it.binding.name == "Enum" for it in lineage.classes[1:]):
        return (Instance(cls),)
    arguments = source.child_by_field_name("arguments") if source and source.type == "call" else None
    if source and arguments and text_of(source.child_by_field_name("function")).endswith(_DJANGO_RELATIONS):
        related = (inference.annotations.read(it, inference.place_of(variable)) for it in arguments.named_children[:1])
        return union((*related, UNKNOWN))
    may_be_replaced = not variable.annotation and not lineage.is_whole
    return union((*(_got_from(inference, value) for value in assigned), UNKNOWN if may_be_replaced else ()))


def _got_from(inference: Inference, value: Value) -> Values:
    if isinstance(value, Instance) and inference.classes.member(value.of, "__get__"):
        return union((inference.special(value, "__get__"), UNKNOWN))
    return UNKNOWN if isinstance(value, Builtin) and value.name in _BUILT_IN_DESCRIPTORS else (value,)
