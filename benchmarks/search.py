"""Each route of search alone and fused, as MRR@10.

python benchmarks/search.py cosqa FOLDER [--rerank]   FOLDER holds the yardstick's functions.json.gz and queries.json
python benchmarks/search.py titles [--rerank]         model-labelled bug titles, aimed at Django
"""

import gzip
import json
import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from corpus import DJANGO, indexed, kept
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.search import ROUTES, Search
from moorline_indexer.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, cache_home
from moorline_indexer.store.embedder import load_embedder

Case = tuple[str, str, str]  # a query, and the path and the start of the symbol that it should find


def cosqa(folder: Path) -> tuple[Path, list[Case]]:
    root = cache_home() / "benchmarks" / "cosqa" / "workspace"
    if not root.exists():
        root.mkdir(parents=True)
        for number, code in enumerate(json.loads(gzip.decompress((folder / "functions.json.gz").read_bytes()))):
            (root / f"{number}.py").write_text(code + "\n", encoding="utf-8")
    os.environ["MOORLINE_INDEX_DIR"] = str(root.parent / "index")
    return root, [
        (it["query"], f"{it['function']}.py", "") for it in json.loads((folder / "queries.json").read_bytes())
    ]


def titles() -> tuple[Path, list[Case]]:
    lines = (Path(__file__).parent / "labels" / "django-titles.tsv").read_text(encoding="utf-8").splitlines()
    return kept(DJANGO), [(row[0], f"django/{row[1]}", row[2]) for row in (line.split("\t") for line in lines[1:])]


def score(search: Search, cases: list[Case]) -> dict[str, float]:
    ranks, times = [], []
    for query, path, symbol in cases:
        started = time.perf_counter()
        hits = search.find(query, 10)
        times.append(1_000 * (time.perf_counter() - started))
        found = (1 / rank for rank, hit in enumerate(hits, 1) if hit.path == path and hit.symbol.startswith(symbol))
        ranks.append(next(found, 0))
    return {
        "queries": len(cases),
        "mrr": round(statistics.fmean(ranks), 3),
        "p50_ms": round(statistics.median(times), 1),
    }


def main(arguments: list[str]) -> None:
    root, cases = cosqa(Path(arguments[1])) if arguments[0] == "cosqa" else titles()
    embedder, times = load_embedder(DEFAULT_EMBEDDER, "auto", 1), []
    with indexed(root) as (catalog, keeper):
        resolver = Resolver(catalog, root)
        resolver.refresh({})
        for query, _, _ in cases:
            started = time.perf_counter()
            embedder.embed([query])
            times.append(1_000 * (time.perf_counter() - started))
        print(f"embedding a query: {statistics.median(times):.1f} ms")
        for routes in (["vector"], ["words"], ["name"], sorted(ROUTES - {"graph"}), sorted(ROUTES)):
            print("+".join(routes), score(Search(resolver, keeper.nearest, None, frozenset(routes)), cases), flush=True)
        if "--rerank" in arguments:
            rerank = partial(keeper.rerank, DEFAULT_RERANKER)
            print("reranked", score(Search(resolver, keeper.nearest, rerank), cases))


if __name__ == "__main__":
    main(sys.argv[1:])
