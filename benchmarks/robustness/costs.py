"""The first index of Django, the time to start and the idle cost, each beside its baseline."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time

import psutil

from benchmarks.harness.client import PROGRAM, Client
from benchmarks.harness.corpus import DJANGO, kept
from benchmarks.robustness.faults import keeper_of
from moorline_indexer.spec import DEFAULT_EMBEDDER, IndexSpec
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.store.schema import embedded_text

SAMPLE = 800
STARTS = 3
IDLE_SECONDS = 10
TEXT = "from django.http import JsonResponse\n\n\ndef health(request):\n    return Json"


def seconds_of(*command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def plain_seconds(catalog: Catalog) -> float:
    """For every distinct chunk, from a random sample at the library's defaults. Loading it is not counted."""
    from sentence_transformers import SentenceTransformer

    texts = sorted({embedded_text(it.symbol, it.text) for path in catalog.digests() for it in catalog.chunks_of(path)})
    model = SentenceTransformer(DEFAULT_EMBEDDER, device="cpu")
    sample = random.Random(0).sample(texts, SAMPLE)
    started = time.perf_counter()
    model.encode(sample)
    return (time.perf_counter() - started) * len(texts) / SAMPLE


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep-index", action="store_true", help="do not time a first index")
    with_index = not parser.parse_args(arguments).keep_index
    root = kept(DJANGO)
    spec = IndexSpec(root)
    uri = (root / "health.py").as_uri()
    figures = {"index_s": seconds_of(PROGRAM, "index", str(root), *(["--rebuild"] if with_index else []))}
    imports = []
    replies = []
    suggestions = []
    for run in range(STARTS):
        imports.append(seconds_of(sys.executable, "-c", "import pygls.lsp.server, llama_cpp"))
        started = time.perf_counter()
        with Client(root) as client:
            replies.append(time.perf_counter() - started)
            client.edit(uri, TEXT)
            client.suggest(uri, 4, 15, kind=2)
            suggestions.append(time.perf_counter() - started)
            if run == STARTS - 1:
                client.ready().suggest(uri, 4, 15)
                time.sleep(IDLE_SECONDS / 2)
                ours = [psutil.Process(client.process.pid), keeper_of(spec)]
                before = sum(sum(it.cpu_times()[:2]) for it in ours)
                time.sleep(IDLE_SECONDS)
                figures["idle_cpu_pct"] = 100 * (sum(sum(it.cpu_times()[:2]) for it in ours) - before) / IDLE_SECONDS
                figures |= {
                    f"{name}_mb": it.memory_info().rss / 1e6
                    for name, it in zip(("server", "keeper"), ours, strict=True)
                }
    times = {"imports_s": imports, "initialize_s": replies, "first_suggestion_s": suggestions}
    figures |= {name: statistics.median(values) for name, values in times.items()}
    catalog = Catalog(spec.catalog_path)
    figures |= {"chunks": catalog.chunk_count(), "plain_embedding_s": plain_seconds(catalog) if with_index else 0}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))
