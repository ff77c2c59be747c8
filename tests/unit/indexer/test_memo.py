import gc
import weakref

from moorline_indexer.memo import memoised, memoised_method


def test_a_memo_keeps_what_fits_its_bytes_and_a_large_entry_alone():
    calls = []
    length = memoised(10_000)(lambda text: calls.append(text[0]) or len(text))
    for text in ("a", "b", "a", "c" * 4_400, "a", "b", "d" * 50_000, "d" * 50_000, "a"):
        assert length(text) == len(text)
    assert "".join(calls) == "abcbda"


def test_a_method_keeps_only_as_many_large_results_as_fit():
    calls = []

    class Reader:
        @memoised_method(10_000, result_bytes=4_000)
        def read(self, name):
            calls.append(name)

    reader = Reader()
    for name in "abacab":
        reader.read(name)
    assert "".join(calls) == "abcb"


def test_an_object_with_a_memo_is_freed_without_a_collection():
    class Counter:
        calls = 0

        @memoised_method()
        def nothing(self, _name):
            self.calls += 1

    counter = Counter()
    for name in "aba":
        counter.nothing(name)
    assert counter.calls == 2
    gc.disable()
    try:
        alive = weakref.ref(counter)
        del counter
        assert alive() is None
    finally:
        gc.enable()
