"""Search with the real embedder, in this process and without Chroma."""

from functools import cache

from moorline_indexer.search.ranked import Search
from moorline_indexer.spec import DEFAULT_EMBEDDER
from moorline_indexer.store.embedder import load_embedder
from moorline_indexer.store.schema import embedded_text


@cache
def embedder():
    return load_embedder(DEFAULT_EMBEDDER, "auto", 1)


@cache
def vector_of(text):
    return embedder().embed([text])[0]


def compare(texts, others):
    return [[float(vector_of(text) @ vector_of(other)) for other in others] for text in texts]


def search_by_meaning(resolver, rerank=None):
    catalog = resolver.sources.catalog
    texts = {it.key: embedded_text(it.symbol, it.text) for path in catalog.digests() for it in catalog.chunks_of(path)}
    vectors = embedder().embed(list(texts.values()))

    def nearest(text, limit):
        distances = (1 - vectors @ vector_of(text)).tolist()
        return sorted(zip(texts, distances, strict=True), key=lambda pair: pair[1])[:limit]

    return Search(resolver, nearest, rerank)
