"""Go-to-definition by whichever release of Moorline this Python has: for a root, with places as JSON on standard input.

It prints the paths and lines that each place leads to, with the CPU seconds that it took.
"""

import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from moorline_indexer.graph.links import Graph
from moorline_indexer.keeper.files import FileSync
from moorline_indexer.languages.python.resolver import Location, Resolver
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.store.writer import CatalogWriter, prepare_catalog

if HAS_CANDIDATES := bool(find_spec("moorline_indexer.graph.definitions")):
    from moorline_indexer.graph.definitions import definitions_at


def symbols_indexed(root: Path) -> Catalog:
    """In this process, and without vectors."""
    spec = IndexSpec(root)
    spec.make_folder()
    prepare_catalog(spec)
    writer = CatalogWriter(spec.catalog_path)
    list(FileSync(spec, writer, lambda *_: None).look_at({""}))
    writer.close()
    return Catalog(spec.catalog_path)


def places_at(resolver: Resolver, path: str, line: int, column: int) -> list[Location]:
    """What the editor is sent."""
    if HAS_CANDIDATES:
        return list(definitions_at(resolver, path, line, column).places)
    return Graph(resolver).definitions(path, line, column)


def main() -> None:
    root = Path(sys.argv[1])
    resolver = Resolver(symbols_indexed(root), root)
    answers = []
    resolver.refresh({})
    for place in json.load(sys.stdin):
        started = time.process_time()
        found = [(it.path, it.line) for it in places_at(resolver, *place)]
        answers.append((found, time.process_time() - started))
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
