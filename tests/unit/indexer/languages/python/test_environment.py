"""Finding a project's Python environment, and reading it as Python would."""

import base64
import hashlib
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.python.environment import find_environment
from moorline_indexer.languages.python.library_names import library_names
from support.python_names import SITE, VENV, refused, semantics_of
from support.workspaces import resolver_of, write

PACKAGE = "lib/python3.12/site-packages/tools.py"
VARIABLES = ("CONDA_PREFIX", "CONDA_EXE", "MAMBA_ROOT_PREFIX", "WORKON_HOME", "PYENV_ROOT", "XDG_DATA_HOME")


@pytest.fixture(autouse=True)
def home(root, monkeypatch):
    monkeypatch.setenv("HOME", str(root.parent))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return root.parent


def make_environment(folder, settings="version = 3.12.1"):
    write(
        folder, f"#- {PACKAGE}\ndef sharpen(): ...\n#- bin/python\n" + f"#- pyvenv.cfg\n{settings}\n" * bool(settings)
    )
    return folder


def definition(root, code, **options):
    write(root, f"#- a.py\n{code}\n")
    return [found.path for found in Graph(resolver_of(root, **options)).definitions("a.py", 1, len(code))]


@pytest.mark.parametrize(
    ("files", "folder", "origin"),
    [
        ("", "work/.venv", "in the project"),
        ("", "work/py312", "in the project"),
        ("", "work/backend/.venv", "in the project"),
        ("#- ../uv.lock\n", ".venv", "uv's, for the workspace"),
        ("#- pyproject.toml\n", "poetry/virtualenvs/shop-{hash}-py3.12", "Poetry's"),
        ("#- ../.local/share/virtualenvs/work-x/.project\n{root}", ".local/share/virtualenvs/work-x", "Pipenv's"),
        ("#- environment.yml\nname: shop  # ours\n", "miniconda3/envs/shop", "conda's"),
        ("#- environment.yml\nname: shop\n#- ../.conda/environments.txt\n{home}/far/shop\n", "far/shop", "conda's"),
        ("#- .python-version\nshop\n", ".pyenv/versions/shop", "pyenv's"),
    ],
)
def test_the_projects_own_environment_wins_over_an_inherited_one(root, home, monkeypatch, files, folder, origin):
    digest = base64.urlsafe_b64encode(hashlib.sha256(str(root).encode()).digest()).decode()[:8]
    own = make_environment(home / folder.format(hash=digest), "" if "conda" in origin else "version = 3.12.1")
    write(root, files.format(root=root, home=home))
    monkeypatch.setenv("POETRY_CACHE_DIR", str(home / "poetry"))
    monkeypatch.setenv("VIRTUAL_ENV", str(make_environment(home / "other/env")))
    found = find_environment(root, None)
    assert (found.path, found.origin, found.version) == (own, origin, (3, 12))
    assert definition(root, "from tools import sharpen") == [f"{own}/{PACKAGE}"]


@pytest.mark.parametrize(("mark", "is_used"), [("notes.txt", True), ("pyproject.toml", False)])
def test_an_active_environment_is_used_unless_it_is_another_projects(root, home, monkeypatch, mark, is_used):
    monkeypatch.setenv("VIRTUAL_ENV", str(make_environment(home / "other/.venv")))
    (home / "other" / mark).touch()
    assert (find_environment(root, None).path is not None) == is_used


@pytest.mark.parametrize("inner", ["", "bin/python"])
def test_the_setting_may_name_the_folder_or_the_interpreter(root, home, inner):
    make_environment(root / ".venv")
    chosen = make_environment(home / "chosen")
    assert find_environment(root, chosen / inner).packages == (str((chosen / PACKAGE).parent),)


@pytest.mark.parametrize("shares", ["true", "false"])
def test_system_packages_count_only_if_the_environment_says_so(root, home, shares):
    base = make_environment(home / "base", "")
    write(base, "#- lib/python3.12/os.py\n")
    write(root, f"#- .venv/pyvenv.cfg\nhome = {base}/bin\nversion = 3.12.1\ninclude-system-site-packages = {shares}\n")
    assert bool(definition(root, "from tools import sharpen")) == (shares == "true")
    assert definition(root, "import os") == [f"{base}/lib/python3.12/os.py"]


def test_a_real_virtual_environment_leads_to_its_standard_library(root):
    venv.create(root / ".venv", symlinks=True)
    found = find_environment(root, None)
    assert found.version == sys.version_info[:2]
    assert Path(found.own_standard_library).samefile(sysconfig.get_path("stdlib"))


def test_a_windows_layout_is_read(root, home):
    write(home, "#- Python313/Lib/os.py\n#- work/.venv/Lib/site-packages/tools.py\n#- work/.venv/Scripts/python.exe\n")
    write(root, f"#- .venv/pyvenv.cfg\nhome = {home}/Python313\nversion = 3.13.1\n")
    found = find_environment(root, root / ".venv/Scripts/python.exe")
    assert (found.packages, found.own_standard_library) == (
        (f"{root}/.venv/Lib/site-packages",),
        f"{home}/Python313/Lib",
    )


@pytest.mark.parametrize(
    "install",
    [
        "lib.pth\n# a comment\n{source}",
        "lib.pth\n../../../../../lib",
        "lib.pth\nimport hook; hook.install()\n#- {site}/hook.py\nraise SystemExit\nMAPPING: dict[str, str] = {{'shed': '{source}/shed'}}\n",
        "lib.pth\nimport hook\n#- {site}/hook.py\nF.map_module('shed', '{source}/shed/__init__.py')\n",
    ],
)
def test_an_editable_install_gives_its_definitions_and_names(root, home, install):
    write(home, "#- lib/shed/__init__.py\n#- lib/shed/saws.py\nclass Bowsaw: ...\n")
    write(root, f"{VENV}#- {SITE}/{install.format(source=home / 'lib', site=SITE)}")
    assert definition(root, "from shed.saws import Bowsaw") == [f"{home}/lib/shed/saws.py"]
    semantics, statement = semantics_of(root, "#- b.py\nx = $0\n")
    assert semantics.imports_for(statement, "Bowsaw()") == ["from shed.saws import Bowsaw"]


def test_a_project_installed_into_its_own_environment_is_not_read_twice(root):
    write(root, f"{VENV}#- {SITE}/own.pth\n{root}/code\n#- code/tools.py\ndef sharpen(): ...\n")
    assert definition(root, "from tools import sharpen") == ["code/tools.py"]


@pytest.mark.parametrize("way", ["pth", "hook", "link"])
def test_no_install_leads_to_a_file_that_the_index_leaves_out(root, way):
    write(root, f"{VENV}#- {SITE}/tools.py\ndef sharpen(): ...\n#- private/plans.py\ndef take_over(): ...\n")
    if way == "link":
        (root / SITE / "plans.py").symlink_to(root / "private/plans.py")
    else:
        (root / SITE / "own.pth").write_text(f"{root}/private" if way == "pth" else "import hook")
        (root / SITE / "hook.py").write_text(f"MAPPING = {{'plans': '{root}/private/plans'}}")
    assert definition(root, "from plans import take_over", exclude=("private/",)) == []
    names = library_names(find_environment(root, None))
    names.read_a_little()
    assert (bool(names.homes("sharpen")), names.homes("take_over")) == (True, [])
    assert definition(root, "from plans import take_over") == ["private/plans.py"]


@pytest.mark.parametrize("stub", ["fast/core.pyi", "fast-stubs/core.pyi"])
def test_a_stub_describes_a_compiled_module(root, stub):
    write(root, f"{VENV}#- {SITE}/fast/__init__.py\n#- {SITE}/fast/core.abi3.so\n#- {SITE}/{stub}\ndef run(): ...\n")
    assert definition(root, "from fast.core import run") == [f"{root}/{SITE}/{stub}"]


@pytest.mark.parametrize("folder", [f"{SITE}/fast", "fast"])
def test_nothing_is_ruled_out_of_a_compiled_module(root, folder):
    fixture = f"{VENV}#- {folder}/__init__.py\n#- {folder}/core.cp313-win_amd64.pyd\n#- a.py\n$0\n"
    assert refused(root, fixture, "from fast.core import Element") is None
    assert refused(root, fixture, "from fast.shell import Element") == "shell"


@pytest.mark.parametrize(("version", "expected"), [("3.10.4", []), ("3.11.0", ["import tomllib"])])
def test_only_its_own_versions_modules_are_imported(root, version, expected):
    semantics, statement = semantics_of(root, f"#- .venv/pyvenv.cfg\nversion = {version}\n#- a.py\nx = $0\n")
    assert semantics.imports_for(statement, "tomllib.loads('')") == expected
