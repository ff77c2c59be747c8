"""What the disks of Windows and macOS do differently, staged on any system."""

import os
import stat
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from moorline_indexer.spec import IndexSpec
from moorline_indexer.store import writer
from moorline_indexer.workspace import areas
from moorline_indexer.workspace.paths import real_path
from moorline_indexer.workspace.reading import is_link
from support.workspaces import resolver_of, sync, write


@pytest.fixture
def ignoring_case(root, monkeypatch):
    """Under the root, a file answers to its name in any case."""
    listdir = os.listdir

    def stored(path):
        if isinstance(path, int) or not (path := Path(os.fsdecode(path))).parent.is_relative_to(root):
            return path
        try:
            names = listdir(folder := stored(path.parent))
        except OSError:
            return path
        return folder / next((it for it in names if it.lower() == path.name.lower()), path.name)

    for name in ("stat", "lstat", "listdir", "scandir", "open"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, *rest, real=real, **options: real(stored(path), *rest, **options))


@pytest.mark.parametrize(("old", "new"), [("Shop/Mail.py", "Shop/mail.py"), ("Shop", "shop")])
def test_what_is_renamed_in_case_alone_is_indexed_once(root, ignoring_case, old, new):
    write(root, "#- Shop/Mail.py\n")
    sync(root)
    (root / old).rename(root / new)
    assert list(sync(root, [old, new, "Shop/Mail.py"]).digests()) == ["Shop/Mail.py".replace(old, new)]


def test_a_path_in_another_case_gets_the_disks_spelling(root, ignoring_case):
    write(root, "#- Shop/mail.py\n")
    assert real_path(root / "shop/MAIL.py") == root / "Shop/mail.py"
    assert real_path(root / "SHOP/New.py") == root / "Shop/New.py"


def test_where_case_counts_two_spellings_are_two_files(root):
    write(root, "#- mail.py\n#- MAIL.PY\n")
    names = os.listdir(root)
    assert [real_path(root / name).name for name in names] == names


def test_a_packages_class_is_not_taken_for_the_module_of_the_same_name(root, ignoring_case):
    write(root, "#- site/flask/config.py\n")
    sources = resolver_of(root).sources
    package = (root / "site/flask").as_posix()
    assert (sources.has_file(f"{package}/config.py"), sources.has_file(f"{package}/Config.py")) == (True, False)
    assert sources.names_in(f"{root.as_posix()}/site/Flask") == set()


def test_a_source_on_another_drive_keeps_its_own_path():
    assert areas._way_to(PureWindowsPath("D:/wiki"), PureWindowsPath("C:/work")) == "D:/wiki"


@pytest.mark.parametrize(("tag", "expected"), [(0xA0000003, True), (0x9000001A, False)], ids=["junction", "OneDrive"])
def test_a_junction_is_a_link_and_a_cloud_folder_is_not(tag, expected):
    assert is_link(SimpleNamespace(st_mode=stat.S_IFDIR, st_reparse_tag=tag)) == expected


def test_a_catalog_that_a_reader_has_open_is_removed_once_it_lets_go(root, monkeypatch):
    sync(root).close()
    spec, unlink, refusals = IndexSpec(root), Path.unlink, [PermissionError(), PermissionError()]

    def unlink_on_windows(file, **options):
        if refusals:
            raise refusals.pop()
        unlink(file, **options)

    monkeypatch.setattr(Path, "unlink", unlink_on_windows)
    writer.remove_catalog(spec)
    assert (refusals, spec.catalog_path.exists()) == ([], False)
