"""Search beside plain rank fusion of words and vectors, on real queries.

    tickets FILE    a JSON list of {id, package, query, file}
    cosqa FOLDER    data/search in a clone of CoCLR

A ticket's `query` is its title, `file` is what its fix changed, and `package` is a release of about that time.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.harness.corpus import CACHE, indexed, kept
from benchmarks.search import cosqa
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.ranked import Nearest, Rerank, Search
from moorline_indexer.spec import DEFAULT_RERANKER
from moorline_indexer.store.catalog import Catalog, StoredChunk
from moorline_indexer.words import words_in

HITS = 10
# Reciprocal rank fusion as it is usually run: the constant is its authors', and the depth is that of Moorline's routes.
FUSION_CONSTANT = FUSION_DEPTH = 60
# Sympy's tests and its generated rules of integration would more than double the time to embed it.
LEFT_OUT_OF_SYMPY = ("rubi", "tests", "benchmarks")

Method = Callable[[str], list[str]]  # from a query to the paths of its hits


@dataclass(frozen=True)
class Case:
    """A query, the file that it should find, and the part of the set to which it belongs."""

    query: str
    path: str
    part: str


def part_of(ticket: Mapping[str, str]) -> str:
    """Rules are chosen on one half of the tickets alone."""
    return "held out" if hashlib.sha256(ticket["id"].encode()).digest()[0] % 2 else "development"


def tickets(file: Path, projects: Sequence[str]) -> Iterator[tuple[Path, list[Case]]]:
    every = json.loads(file.read_bytes())
    for package in sorted({it["package"] for it in every if it["package"].startswith(tuple(projects))}):
        root = kept(package)
        for name in LEFT_OUT_OF_SYMPY:
            for folder in list(root.glob(f"sympy/**/{name}")):
                shutil.rmtree(folder)
        ours = (it for it in every if it["package"] == package and (root / it["file"]).exists())
        yield root, [Case(it["query"], it["file"], part_of(it)) for it in ours]


def web_queries(folder: Path) -> Iterator[tuple[Path, list[Case]]]:
    if not (root := (CACHE / "cosqa" / "workspace").resolve()).exists():
        cosqa.lay_out(folder, root)
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    yield root, [Case(query, path, "all") for query, path in cosqa.queries(folder)]


def methods(catalog: Catalog, root: Path, nearest: Nearest, rerank: Rerank | None) -> dict[str, Method]:
    resolver = Resolver(catalog, root)
    resolver.refresh({})

    def by_meaning(query: str) -> list[StoredChunk]:
        return catalog.chunks_with_keys([key for key, _ in nearest(query, FUSION_DEPTH)])

    def by_words(query: str) -> list[StoredChunk]:
        return [chunk for chunk, _ in catalog.chunks_with_words(dict.fromkeys(words_in(query)), FUSION_DEPTH)]

    def fused(query: str) -> list[str]:
        scores = defaultdict[StoredChunk, float](float)
        for ranking in (by_meaning(query), by_words(query)):
            for rank, chunk in enumerate(ranking, 1):
                scores[chunk] += 1 / (FUSION_CONSTANT + rank)
        return [chunk.path for chunk in sorted(scores, key=lambda chunk: -scores[chunk])]

    def ours(search: Search, query: str) -> list[str]:
        return [hit.path for hit in search.find(query, HITS)]

    return {
        "vectors": lambda query: [chunk.path for chunk in by_meaning(query)],
        "words": lambda query: [chunk.path for chunk in by_words(query)],
        "rank fusion": fused,
        "rank fusion, a hit for each file": lambda query: list(dict.fromkeys(fused(query))),
        "moorline": partial(ours, Search(resolver, nearest)),
        **({"reranked": partial(ours, Search(resolver, nearest, rerank))} if rerank else {}),
    }


def reciprocal_rank(method: Method, case: Case) -> float:
    paths = method(case.query)[:HITS]
    return 1 / (paths.index(case.path) + 1) if case.path in paths else 0


def figures(ranks: Sequence[float]) -> dict[str, float]:
    return {"queries": len(ranks), "found": sum(map(bool, ranks)), "mrr": round(statistics.fmean(ranks), 3)}


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", choices=["tickets", "cosqa"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rerank", action="store_true")
    parser.add_argument("--projects", nargs="+", default=[""], help="only the tickets of these")
    parser.add_argument("--no-vectors", action="store_true", help="as search is until the first index is embedded")
    options = parser.parse_args(arguments)
    ranks = defaultdict[tuple[str, str], list[float]](list)
    workspaces = tickets(options.data, options.projects) if options.set == "tickets" else web_queries(options.data)
    for root, cases in workspaces:
        with indexed(root, vectors=not options.no_vectors) as (catalog, keeper):
            rerank = partial(keeper.rerank, DEFAULT_RERANKER) if options.rerank else None
            for name, method in methods(catalog, root, keeper.nearest, rerank).items():
                for case in cases:
                    ranks[case.part, name].append(reciprocal_rank(method, case))
    for (part, name), found in sorted(ranks.items()):
        print(json.dumps({"part": part, "method": name, **figures(found)}))
