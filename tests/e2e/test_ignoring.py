"""What git ignores is not indexed, and git itself says what that is."""

import os
import random
import shutil
import subprocess

import pytest

from moorline_indexer.workspace.rules import Rules, is_ignored_where_it_lies
from moorline_indexer.workspace.scan import Scanner
from support.python_names import semantics_of
from support.repositories import generate, git, listed_by_git
from support.workspaces import sync, write

# More seeds are tried with, say, MOORLINE_GIT_SEEDS=2000.
SEEDS = int(os.environ.get("MOORLINE_GIT_SEEDS", "60"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "home").mkdir()
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


def scanned(root, exclude=()):
    found = Scanner(root, Rules(root, exclude), lambda _: True, lambda _: None).scan("")
    return {it.path for it in found if not it.problem and os.path.basename(it.path) != ".git"}


def repository(root, fixture, *tracked):
    write(root, fixture)
    git(root, "init")
    if tracked:
        git(root, "add", "-f", *tracked)
        git(root, "commit", "-m", "Start")


def indexed(root, **options):
    return sorted(path for path in sync(root, **options).digests() if not path.startswith(".git/"))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_scan_finds_what_git_lists(root, home, seed):
    opened = generate(root, home, random.Random(seed))
    listed = listed_by_git(opened)
    assert scanned(opened) == listed
    # One path is asked about for an open buffer, and for each event of the watcher.
    files = (file.relative_to(opened).as_posix() for file in opened.rglob("*.*") if file.is_file())
    files = [path for path in files if ".git" not in path]
    assert {path for path in files if Rules(opened).reaches(path, is_folder=False)} == listed & set(files)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("/*\n!/src\n*.txt", ["src/a.py", "src/keep.py"]),
        ("*\n!*/\n!keep.py", ["src/keep.py"]),
        ("[[:digit:]]*", ["src/a.py", "src/keep.py", "src/notes.txt"]),
        ("src/\n!src/keep.py", ["1.py"]),
    ],
)
def test_negated_folders_allow_lists_and_classes(root, rules, expected):
    repository(root, "#- 1.py\n#- src/a.py\n#- src/keep.py\n#- src/notes.txt\n")
    (root / ".gitignore").write_text(rules)
    assert indexed(root) == expected


def test_a_tracked_file_counts_unless_the_user_excludes_it(root):
    repository(root, "#- .gitignore\ngen/\n#- gen/a.py\n#- gen/b.py\n#- gen/c.py\n#- gen/loose.py\n", "gen/[abc].py")
    assert indexed(root) == ["gen/a.py", "gen/b.py", "gen/c.py"]
    (root / ".moorlineignore").write_text("b.py\n")
    assert indexed(root, exclude=("c.py",)) == ["gen/a.py"]
    git(root, "rm", "--cached", "gen/a.py")
    assert indexed(root, exclude=("c.py",)) == []


def test_our_own_ignore_file_reaches_into_a_nested_repository_and_can_bring_a_file_back(root):
    repository(root, "#- .gitignore\n*.py\n#- .moorlineignore\nprivate.py\n!wanted.py\n#- wanted.py\n#- other.py\n")
    repository(root / "lib", "#- a.py\n#- private.py\n")
    assert indexed(root) == ["lib/a.py", "wanted.py"]


def test_a_folder_of_a_repository_has_its_rules_unless_it_is_ignored_itself(root):
    repository(root, "#- .gitignore\n/app/b.py\nscratch/\n#- app/a.py\n#- app/b.py\n#- scratch/c.py\n")
    assert (indexed(root / "app"), indexed(root / "scratch")) == (["a.py"], ["c.py"])


def test_a_worktree_inside_the_workspace_gives_no_second_definition_and_imports_are_still_added(root):
    repository(root, "#- mail.py\nclass Outbox: ...\n", "mail.py")
    git(root, "worktree", "add", ".worktrees/try")
    assert [it.path for it in sync(root).symbols_named("Outbox")] == ["mail.py"]
    assert sync(root, [".worktrees/try/mail.py"]).file_count() == 1
    assert indexed(root / ".worktrees/try") == ["mail.py"]
    semantics, statement = semantics_of(root, "#- app.py\nbox = $0\n")
    assert list(semantics.imports_for(statement, "Outbox()")) == ["from mail import Outbox"]


def test_a_worktree_that_is_seen_half_made_is_purged(root):
    repository(root, "#- mail.py\nclass Outbox: ...\n", "mail.py")
    write(root, "#- try/mail.py\n")
    assert indexed(root) == ["mail.py", "try/mail.py"]
    shutil.rmtree(root / "try")
    git(root, "worktree", "add", "try")
    assert sync(root, ["try/.git"]).file_count() == 1


def test_worktrees_side_by_side_count_once_and_those_of_a_bare_repository_all(root):
    repository(root / "main", "#- a.py\n", "a.py")
    git(root / "main", "worktree", "add", "../feature")
    assert indexed(root) == ["main/a.py"]
    git(root, "clone", "--bare", "main", "../bare/.git")
    git(root.parent / "bare", "worktree", "add", "one")
    assert indexed(root.parent / "bare") == ["one/a.py"]


def test_an_ignore_file_from_powershell_still_keeps_files_out(root):
    repository(root, "#- a.py\n#- private.py\n")
    (root / ".gitignore").write_text("private.py\r\n", encoding="utf-16")
    assert indexed(root) == ["a.py"]


def test_a_file_outside_every_workspace_has_the_rules_of_its_own_place(root):
    repository(root / "other", "#- .gitignore\nlocal.py\n#- local.py\n#- a.py\n")
    names = ["other/local.py", "other/a.py", ".aws/config", "notes.py", "private.py"]
    assert [is_ignored_where_it_lies(root / name, ["private.py"]) for name in names] == [True, False, True, False, True]


def test_exclusions_ignore_case_where_git_does(root):
    repository(root, "#- Private/a.py\n#- b.py\n")
    git(root, "config", "core.ignoreCase", "true")
    assert indexed(root, exclude=("private/",)) == ["b.py"]


@pytest.mark.parametrize(
    "damage", [b"", b"[core", b"DIRC\0\0\0\2\0\0\0\7", b"DIRC\0\0\0\4\0\0\0\1" + b"\xff" * 70, None]
)
@pytest.mark.parametrize("name", ["config", "index", "info/exclude", "commondir"])
def test_a_damaged_repository_keeps_its_ignore_files_and_starts_no_program(root, monkeypatch, name, damage):
    repository(root, "#- .gitignore\nb.py\n#- a.py\n#- b.py\n", "a.py")
    (root / ".git" / name).unlink(missing_ok=True)
    os.mkfifo(root / ".git" / name) if damage is None else (root / ".git" / name).write_bytes(damage)
    monkeypatch.delattr(subprocess, "Popen")
    is_list_lost = name == "info/exclude" and (damage is None or b"\0" in damage)  # then only tracked files count
    assert scanned(root) == ({"a.py"} if is_list_lost else {".gitignore", "a.py"})
