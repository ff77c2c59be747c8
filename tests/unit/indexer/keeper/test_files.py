"""Which files are indexed, how they are read, and what is kept out."""

import os
import subprocess
import sys

import pytest

from moorline_indexer.keeper import files
from moorline_indexer.spec import IndexSpec
from moorline_indexer.workspace.reading import read_source
from support.workspaces import sync, write

SOURCE = 'def café():\n    return "é"\n'
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    "data",
    [
        *(SOURCE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(SOURCE.replace("\n", end).encode() for end in ("\r\n", "\r")),
        ("# coding: latin-1\n" + SOURCE).encode("latin-1"),
        ("# By René\r# coding: cp437\r" + SOURCE).encode("cp437"),
        ("# coding: latin-1\n" + SOURCE).encode("utf-8-sig"),
        *(f"# coding: {name}\n{SOURCE}".encode() for name in ("nonsense", "rot13")),
        SOURCE.encode("cp1252"),
    ],
)
def test_source_is_read_however_it_was_saved(root, data):
    (root / "A.PY").write_bytes(data)
    catalog = sync(root)
    assert catalog.text_of("A.PY").endswith(SOURCE)
    assert catalog.symbols_named("café")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"x = '\x81'\n", "not valid"),
        (b"x = 1\0\0\0" * 9, "binary"),
        (b"x = [" + b"1, " * 40_000 + b"]", "line of more than"),
        (b"x = 1\n" * 200_000, "larger than"),
        (b"".join(b" " * depth + b"if x:\n" for depth in range(600)), "indentation"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_and_the_rest_is_indexed(root, data, reason):
    (root / "bad.py").write_bytes(data)
    (root / "good.py").write_text(SOURCE)
    catalog = sync(root)
    assert list(catalog.digests()) == ["good.py"]
    (problem,) = catalog.problems()
    assert problem.startswith("bad.py ")
    assert reason in problem


@pytest.mark.parametrize("name", ["deep.py", "deep.js", "deep.rs", "deep.cpp"])
def test_deep_brackets_are_bounded(root, name):
    (root / name).write_text("x = " + "(\n" * 5_000 + ")\n" * 5_000)
    assert sync(root).text_of(name).count("(") == 5_000


def test_limits_hold_under_a_memory_cap(root):
    for name in ("huge.py", "huge.pdf", "huge.md", "huge.unknown"):
        with (root / name).open("wb") as file:
            file.truncate(20 * 2**30)
    program = (
        "import resource, sys, pathlib; from support.workspaces import sync;"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)); print(*sync(pathlib.Path(sys.argv[1])).problems(), sep='\\n')"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", program, root], text=True, env=environment)
    assert output.count("is larger than") == 4


def test_too_many_files_are_a_named_limit(root, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 3)
    write(root, "".join(f"#- f{number}.py\nx = 1\n" for number in range(5)))
    catalog = sync(root)
    assert catalog.file_count() == 3
    assert "more than 3 files" in catalog.problems()[0]


def test_ignore_rules_nest_and_a_new_one_purges(root):
    write(
        root,
        """
        #- lib/.gitignore
        *.py
        !keep.py
        #- lib/keep.py
        #- lib/drop.py
        #- node_modules/pkg/a.js
        #- oddname/pyvenv.cfg
        #- oddname/lib/b.py
        """,
    )
    assert list(sync(root).digests()) == ["lib/keep.py"]
    (root / ".gitignore").write_text("lib/\n")
    assert sync(root, [".gitignore"]).digests() == {}


def test_an_excluded_folder_is_never_entered(root, monkeypatch):
    write(root, "#- a.py\n#- big/deep/b.py\n")
    entered, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: entered.append(str(path)) or scandir(path))
    assert list(sync(root, exclude=("big/",)).digests()) == ["a.py"]
    assert entered == [str(root)]


def test_special_files_and_links_are_skipped_with_reasons(root):
    (root.parent / "outside.py").write_text("x = 1\n")
    os.mkfifo(root / "pipe.py")
    for name, target in (("loop", "."), ("dangling.py", "nowhere"), ("out.py", "../outside.py")):
        (root / name).symlink_to(target)
    (root / os.fsdecode(b"\xff.py")).touch()
    (root / "picture.dat2").write_bytes(b"\0\1\2")
    problems = "\n".join(sync(root).problems())
    for words in (
        "pipe.py is not a regular",
        "loop is a link that loops",
        "leads nowhere",
        "leaves the",
        "not valid UTF-8",
    ):
        assert words in problems
    assert "picture" not in problems


def test_identical_files_and_odd_names_are_all_kept(root):
    names = ["a b%20#?.py", "-rf.py", "ü/'\";--.py", "new\nline.py"]
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(SOURCE)
    assert {it.path for it in sync(root).symbols_named("café")} == set(names)


def test_a_change_that_keeps_size_and_time_is_seen(root, monkeypatch):
    monkeypatch.setattr(files, "_STAMP_SECONDS", -1)
    (file := root / "a.py").write_text("def one(): ...\n")
    before = file.stat()
    sync(root)
    file.write_text("def two(): ...\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [it.symbol.name for it in sync(root).symbols_of("a.py")] == ["two"]


def test_secrets_are_in_no_index_file(root):
    for name in (".env", "id_rsa", "prod.PEM"):
        (root / name).write_text("plainsecretword\n")
    for name in ("settings.py", "notes.md", "run.sh", "page.html", "web.js"):
        (root / name).write_text(f'# was {TOKEN}\nKEY = "{TOKEN}"\nDB = "postgres://me:hunter22x@db/x"\n')
    (root / "rows.jsonl").write_text(f'{{"title": "{TOKEN}", "password": "hunter22x"}}\n')
    options = {"sources": (str(root / "rows.jsonl"),)}
    assert sync(root, **options).file_count() == 6
    stored = b"".join(file.read_bytes() for file in IndexSpec(root, **options).folder.iterdir()).lower()
    for secret in ("plainsecretword", TOKEN[4:], "hunter22x"):
        assert secret.lower().encode() not in stored


@pytest.mark.parametrize("name", ["a.md", "a.sql", "a.properties", "a.js", "a.unknown"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("first", ["# Video encoding: a guide", "# coding: latin-1", '<meta charset="koi8-r">'])
def test_only_python_has_coding_lines(root, name, encoding, first):
    text = f"{first}\n\nAñadir: 5 € für “René”\n"
    (root / name).write_bytes(text.encode(encoding))
    assert "".join(it.text for it in sync(root).chunks_of(name)) == text


def test_an_accent_far_down_a_file_decides_its_encoding(root):
    (root / "a.js").write_bytes(("// x\n\nlet a;\n" * 20_000 + "// René\n").encode("cp1252"))
    assert read_source(root / "a.js").endswith("René\n")


def test_a_file_whose_name_promises_text_is_named_if_it_holds_none(root):
    for name in ("a.sql", "a.properties", "a.md", "a.unknown", "program"):
        (root / name).write_bytes(bytes(range(256)))
    assert [problem.split()[0] for problem in sync(root).problems()] == ["a.md", "a.properties", "a.sql"]


def test_a_script_is_known_by_its_first_line(root):
    (root / "weed").write_bytes(("#!/usr/bin/env python3\n# coding: cp437\n" + SOURCE).encode("cp437"))
    assert [it.path for it in sync(root).symbols_named("café")] == ["weed"]
