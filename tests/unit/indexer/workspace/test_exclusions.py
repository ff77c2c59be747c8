"""Exclusions add up, nothing in a repository undoes the user's, and what cannot be read counts as excluding all."""

import os
import subprocess
import sys

import pytest

from moorline_indexer.keeper.files import FileSync
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.writer import CatalogWriter
from moorline_indexer.workspace.rules import is_ignored_where_it_lies
from moorline_indexer.workspace.secrets import is_secret_file
from moorline_server.session.project import Project
from moorline_server.settings import read_settings
from support.repositories import git
from support.workspaces import sync, write

FILES = "#- app.py\n#- dist/built.py\n#- private/plan.py\n#- private/rows.csv\nname,note\nBo,first\n"
USER = "#- ../moorline/config.toml\n"
PRIVATE = USER + 'exclude = ["private/"]\n'


@pytest.fixture(autouse=True)
def _home(root, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root.parent))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(root.parent / "gitconfig"))


def read(root, fixture, given=None):
    """The code and records that are indexed. An open buffer must fare as its file does."""
    write(root, FILES + fixture)
    settings = read_settings(root, given).settings
    paths = sync(root, exclude=settings.exclude, sources=settings.sources).digests()
    assert Project(root, settings).would_index("private/plan.py") == ("private/plan.py" in paths)
    return {path for path in paths if path.endswith((".py", ".csv"))}


@pytest.mark.parametrize(
    ("fixture", "given"),
    [
        (PRIVATE + '#- moorline.toml\nexclude = ["dist/"]\n', None),
        (PRIVATE + '#- pyproject.toml\n[tool.moorline]\nexclude = ["dist/", "!private/", "!private/**"]\n', None),
        (PRIVATE, {"exclude": ["dist/", "!private/"]}),
        ('#- moorline.toml\nexclude = ["dist/"]\n', {"exclude": ["private/"]}),
        (PRIVATE + '#- moorline.toml\nexclude = ["dist/"]\n', {"exclude": []}),
        ('#- pyproject.toml\n[tool.moorline]\nexclude = ["private/"]\n#- moorline.toml\nexclude = ["dist/"]\n', None),
        ('#- moorline.toml\nexclude = ["private/"]\n[tool.moorline]\nexclude = ["dist/"]\n', None),
        ('#- moorline.toml\nexclude = ["private/"]\n[index]\nexclude = ["dist/"]\n', None),
        (PRIVATE + "#- .moorlineignore\ndist/\n!private/\n#- .gitignore\n!private/\n", None),
        ("#- .moorlineignore\ndist/\nplan.py\n#- private/.moorlineignore\n!plan.py\n", None),
        (USER + 'exclude = ["*.py", "!app.py"]\n#- moorline.toml\nexclude = ["!*.py"]\n', None),
    ],
    ids=range(11),
)
def test_every_list_holds(root, fixture, given):
    assert read(root, fixture, given) == {"app.py"}


@pytest.mark.parametrize(
    "pattern", ["./private", "private\\", ".\\private\\*", "private\\plan.py", " private/ ", "ROOT/private/", "~/work/private"]
)  # fmt: skip
def test_a_pattern_holds_however_its_path_is_typed(root, monkeypatch, pattern):
    monkeypatch.setenv("HOME", str(root.parent))
    assert read(root, "", {"exclude": [pattern.replace("ROOT", str(root))]}) == {"app.py", "dist/built.py"}


def test_outside_a_repository_case_counts_as_it_does_on_the_systems_disks(root, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    write(root, FILES)
    assert set(sync(root, exclude=("Private/",)).digests()) == {"app.py", "dist/built.py"}


@pytest.mark.parametrize("source", ["private", "private/plan.py", "private/rows.csv", "link", ".", ".aws"])
@pytest.mark.parametrize("exclusion", [PRIVATE, USER + 'exclude = ["/private/*"]\n', "#- .moorlineignore\nprivate/\n"])
def test_a_source_brings_back_nothing(root, source, exclusion):
    (root / "link").symlink_to("private")
    fixture = f'{exclusion}#- .aws/login.py\n#- moorline.toml\nsources = ["{source}"]\n'
    assert read(root, fixture) == {"app.py", "dist/built.py"}


def test_a_pattern_can_name_a_part_of_a_source_beside_the_root(root):
    given = {"sources": ["../wiki"], "exclude": ["dist/", "private/", "../wiki/pay"]}
    assert read(root, "#- ../wiki/a.py\n#- ../wiki/pay/b.py\n#- ../wiki/private/c.py\n", given) == {
        "app.py",
        "../wiki/a.py",
    }


@pytest.mark.parametrize("file", [".git/info/exclude", "../git/ignore"])
@pytest.mark.parametrize(
    "attempt",
    [
        "#- .moorlineignore\n!private/\n!plan.py\n!rows.csv\n",
        '#- moorline.toml\nsources = ["private/rows.csv"]\n',
        '#- moorline.toml\nsources = ["private"]\n#- .gitignore\nprivate/\n',
    ],
)
def test_the_users_own_lists_for_git_hold(root, file, attempt):
    git(root, "init")
    assert read(root, f"#- {file}\nplan.py\nrows.csv\n{attempt}") == {"app.py", "dist/built.py"}


def test_a_folder_of_a_repository_has_the_exclusions_from_above(root):
    git(root, "init")
    write(root, "#- .moorlineignore\nplan.py\n#- lib/plan.py\n#- lib/a.py\n")
    assert list(sync(root / "lib").digests()) == ["a.py"]


@pytest.mark.parametrize(
    ("fixture", "words"),
    [
        ('#- pyproject.toml\n[project]\nlist = ["a" "b"]\n[tool.moorline]\nexclude = ["private/"]\n', "line 2"),
        ('#- pyproject.toml\n[tool.ruff]\nexclude = []\n[tool.moorline]\nexclude = "private/"\n', "(line 4)"),
        ('#- moorline.toml\nthreads = 2\nexclude = ["private/", "!"]\n', "moorline.toml (line 2)"),
        ('#- moorline.toml\nexclude = ["private/", 3]\n', "moorline.toml (line 1)"),
        ('#- moorline.toml\nexcludes = ["private/"]\n', "Did you mean `exclude`?"),
        ('#- moorline.toml\nExlude = ["private/"]\n', "Did you mean `exclude`?"),
        ("#- pyproject.toml\n\0\0\0\n", "pyproject.toml holds binary data"),
        (USER + 'exclude = ["private/"]\nmodel = smollm2\n', "config.toml is not valid TOML"),
        ("#- ../moorline/config.toml/file\n", "config.toml is not a regular file"),
    ],
    ids=range(9),
)
def test_where_exclusions_cannot_be_read_nothing_is(root, fixture, words):
    write(root, FILES)
    sync(root)
    write(root, fixture)
    reading = read_settings(root)
    assert words in reading.errors[0]
    project = Project(root, reading.settings)
    assert (project.keeper, project.catalog.digests(), project.would_index("app.py")) == (None, {}, False)
    assert "exclusions cannot be read" in project.notices[0]
    assert is_ignored_where_it_lies(root / "app.py", reading.settings.exclude)


@pytest.mark.parametrize("fixture", ["#- moorline.toml\nthreads = \n", "#- pyproject.toml\n[tool.ruff]\nexclude = [\n"])
def test_a_broken_file_without_exclusions_of_ours_stops_nothing(root, fixture):
    assert len(read(root, fixture)) == 3


@pytest.mark.parametrize("name", [".gitignore", ".moorlineignore"])
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda file: file.write_bytes(b"#\n" * 600_000)])
def test_an_ignore_file_that_cannot_be_read_covers_its_folder_and_is_named(root, name, make):
    write(root, FILES + "#- private/inner/.gitignore\n!*\n#- private/inner/a.py\n")
    make(root / "private" / name)
    assert set(sync(root).digests()) == {"app.py", "dist/built.py"}
    files = FileSync(IndexSpec(root), CatalogWriter(IndexSpec(root).catalog_path), lambda *_: None)
    list(files.look_at({""}))
    assert files.rules_failure.startswith(str(root / "private" / name))


def test_broken_settings_of_git_that_name_an_ignore_file_leave_only_tracked_files(root):
    write(root, FILES)
    git(root, "init")
    git(root, "add", "app.py")
    (root.parent / "gitconfig").write_text("[core\nexcludesFile = ~/ignore\n")
    assert list(sync(root).digests()) == ["app.py"]
    (root.parent / "gitconfig").write_text(f"[core]\nexcludesFile = {os.devnull}\n")
    assert sync(root).file_count() == 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_our_ignore_file_holds_however_it_was_saved(root, encoding):
    write(root, "#- a.py\n#- données privées/b.py\n")
    (root / ".moorlineignore").write_text("données privées/\r\n", encoding=encoding)
    assert list(sync(root).digests()) == ["a.py"]


def test_a_pattern_holds_in_a_locale_that_lacks_its_letters(root):
    program = (
        "import os, pathlib; from moorline_indexer.workspace.rules import Rules;"
        r"print(Rules(pathlib.Path.cwd(), ['priv\xe9/']).bars(os.fsdecode(b'priv\xc3\xa9/a.py'), is_folder=False))"
    )
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root, env=environment, text=True) == "True\n"


def test_a_commit_names_no_excluded_file_and_one_about_them_alone_is_left_out(root):
    git(root, "init")
    for fixture, message in ((FILES, "Start"), ("#- private/plan.py\nprice = 1\n", "Price the merger")):
        write(root, fixture)
        git(root, "add", ".")
        git(root, "commit", "-m", message)
    assert len(sync(root).commits()) == 2
    (root / ".moorlineignore").write_text("private/\n")
    (commit,) = sync(root, [".moorlineignore"]).commits()
    assert (commit.symbol, commit.text.splitlines()[-1]) == ("Start", "Files: app.py, dist/built.py")


SECRET_NAMES = """
    .env .env-prod .env_backup .ENV.Local env.local env.production.json prod.env.bak local-env.txt .envrc.private .env~
    #.env# .env.swp .dev.vars .dev.vars.staging .flaskenv cypress.env.json terraform.tfstate.backup prod.tfvars.json
    terraform.tfstate.1699999999.backup a.auto.tfvars.old prod.tfplan secrets.prod.yaml db-secret.yml secrets.json.orig
    secrets.2024-01-31.toml aws-credentials.csv credentials.yml.enc .git-credentials client_secret_1-a.apps.json
    gcp-service-account.json server.key.bak key.pem.2 id_ed25519_work.old .npmrc.bak _netrc pgpass.conf .vault-token
    kubeconfig-prod.yaml admin.kubeconfig .bash_history.1 .my.cnf
"""
SOURCE_NAMES = """
    env.py env.d.ts env.go env.ex env.zig env.R env.md test_env.py env_utils.rb environment.yml .environment.js
    secrets.py secrets.md credentials.ts key.go keys.json monkey.txt service_account.py tfstate.go variables.tf
    history.py package.json config.prod.json 2024 dev
"""


def test_secret_files_are_known_by_family_and_source_is_not_among_them():
    assert [name for name in (*SECRET_NAMES.split(), "secrets copy.json", ".env (1)") if not is_secret_file(name)] == []
    assert [name for name in SOURCE_NAMES.split() if is_secret_file(name)] == []
