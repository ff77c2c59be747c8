import gc
import weakref

from support.workspaces import resolver_of


def test_an_edited_files_last_version_is_freed_without_a_collection(root):
    sources = resolver_of(root).sources
    sources.refresh({"a.py": "x = 1\n"})
    file = sources.file("a.py")
    file.remembered("root", lambda file=file: file.root)
    old = weakref.ref(file)
    del file
    gc.disable()
    try:
        sources.refresh({"a.py": "x = 2\n"})
        sources.file("a.py")
        assert old() is None
    finally:
        gc.enable()
