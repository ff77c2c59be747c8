"""Where "go to definition" leads from a Python name that is itself being defined."""

from moorline_indexer.languages.python.inference import Place
from moorline_indexer.languages.python.resolver import Location, Resolver, location_of
from moorline_indexer.languages.python.scopes import Binding
from moorline_indexer.languages.python.values import Class
from moorline_indexer.syntax.parsing import text_of


def go_to(resolver: Resolver, path: str, line: int, column: int) -> list[Location]:
    """From a class's own member, to the one that it overrides. From any other assignment, nowhere else.

    `Resolver.definitions` differs there: it says which name this is, as references and renames need.
    """
    module = resolver.sources.module(path)
    classes = resolver.inference.classes
    targets: list[Binding] = []
    if node := module.name_at(line, column):
        place = Place(module.scope_of(node), node)
        targets = [
            it for it in place.scope.contents.names.get(text_of(node), []) if it.node == node and not it.imported
        ]
        if targets and place.scope.is_class and place.scope.binding:
            targets = classes.member(Class(place.scope.binding), text_of(node), skip=1)[:1] or targets
    return list(filter(None, map(location_of, targets))) or resolver.definitions(path, line, column)
