"""Find which Python environment belongs to a project, by the marks that its tools leave. Never runs any of them."""

import base64
import contextlib
import hashlib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from moorline_indexer.languages.sources import text_in

# Tried in this order before any other folder of the root.
_USUAL_FOLDERS = (".venv", "venv", "env", ".conda", ".pixi/envs/default")
# A folder that holds one of these is some project's root.
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", ".git")
# Where conda's installers put themselves, under the home folder.
_CONDA_HOMES = (".conda", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba")


def candidates(root: Path) -> Iterator[tuple[Path, str]]:
    """Folders that may be the project's environment, likeliest first, each with how it was found."""
    active = [(it, name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") for it in _variable(name)]
    yield from ((folder, f"from {name}") for folder, name in active if folder.is_relative_to(root))
    yield from ((root / folder, "uv's") for folder in _variable("UV_PROJECT_ENVIRONMENT"))
    yield from ((root / name, "in the project") for name in _USUAL_FOLDERS)
    yield from ((mark.parent, "in the project") for mark in matching(root, "*/pyvenv.cfg", "*/conda-meta"))
    yield from ((folder, "Poetry's") for folder in _of_poetry(root))
    yield from ((folder, "Pipenv's") for folder in _of_pipenv(root))
    yield from ((folder, "conda's") for folder in _of_conda(root))
    yield from ((it / ".venv", "uv's, for the workspace") for it in root.parents if os.path.isfile(it / "uv.lock"))
    yield from ((mark.parent, "in the project") for mark in matching(root, "*/.venv/pyvenv.cfg", "*/venv/pyvenv.cfg"))
    pyenv = next(_variable("PYENV_ROOT"), Path.home() / ".pyenv") / "versions"
    pinned = [pyenv / name for name in text_in(root / ".python-version").split()[:1]]
    yield from ((folder, "pyenv's") for folder in pinned if os.path.isfile(folder / "pyvenv.cfg"))
    yield from ((folder, f"from {name}") for folder, name in active if not _is_another_projects(folder, root))
    yield from ((folder, "pyenv's") for folder in pinned)


def matching(folder: Path, *patterns: str) -> list[Path]:
    """In the order of the patterns, and by name within each."""
    with contextlib.suppress(OSError, ValueError):
        return [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    return []


def _of_poetry(root: Path) -> Iterator[Path]:
    """Poetry names an environment `project-HASH-py3.12`, from the project's path."""
    if not os.path.isfile(root / "pyproject.toml"):
        return
    home = next(_variable("POETRY_CONFIG_DIR"), platformdirs.user_config_path("pypoetry", False, roaming=True))
    settings = _toml(home / "config.toml") | _toml(root / "poetry.toml")
    usual = settings.get("cache-dir") or platformdirs.user_cache_dir("pypoetry", False)
    cache = next(_variable("POETRY_CACHE_DIR"), usual)
    written = _table(settings, "virtualenvs").get("path", "{cache-dir}/virtualenvs")
    store = next(_variable("POETRY_VIRTUALENVS_PATH"), _path(str(written).replace("{cache-dir}", str(cache))))
    found = matching(store, f"*-{_short_hash(os.path.normcase(os.path.realpath(root)))}-py*")
    in_use = _toml(store / "envs.toml")
    for folder in found:
        name, _, version = folder.name.rpartition("-py")
        if _table(in_use, name).get("minor") == version:
            yield folder
    yield from sorted(found, key=lambda it: [int(part) for part in re.findall(r"\d+", it.name[-5:])], reverse=True)


def _of_pipenv(root: Path) -> Iterator[Path]:
    """Pipenv names one from the Pipfile's path. Like virtualenvwrapper, it writes the project's path in `.project`."""
    data = next(_variable("XDG_DATA_HOME"), Path.home() / ".local/share")
    for store in (*_variable("WORKON_HOME"), data / "virtualenvs", Path.home() / ".virtualenvs"):
        yield from (store / name for name in text_in(root / ".venv").splitlines()[:1])
        yield from matching(store, f"*-{_short_hash(str(root / 'Pipfile'))}*")
        yield from (mark.parent for mark in matching(store, "*/.project") if _project_of(mark.parent) == root)


def _of_conda(root: Path) -> Iterator[Path]:
    recipe = text_in(root / "environment.yml") or text_in(root / "environment.yaml")
    fields = dict(re.findall(r"""^(name|prefix): *["']?([^"'#\n]*[^"'#\s])""", recipe, re.MULTILINE))
    if "prefix" in fields:
        yield root / _path(fields["prefix"])
    if name := fields.get("name"):
        listed = [*_variable("CONDA_PREFIX"), *map(Path, text_in(Path.home() / ".conda/environments.txt").splitlines())]
        yield from (folder for folder in listed if folder.name == name)
        yield from (store / name for store in (*_variable("CONDA_ENVS_PATH"), *_variable("CONDA_ENVS_DIRS")))
        homes = [*_variable("MAMBA_ROOT_PREFIX"), *(program.parent.parent for program in _variable("CONDA_EXE"))]
        yield from (home / "envs" / name for home in (*homes, *(Path.home() / it for it in _CONDA_HOMES)))


def _is_another_projects(folder: Path, root: Path) -> bool:
    """An editor started from one project's shell passes that project's variables on to every window."""
    is_in_a_project = any(os.path.exists(folder.parent / mark) for mark in _PROJECT_MARKS)
    owner = _project_of(folder) or (folder.parent if is_in_a_project else root)
    return not root.is_relative_to(owner)


def _project_of(folder: Path) -> Path | None:
    written = text_in(folder / ".project").strip()
    return Path(os.path.realpath(written)) if written else None


def _variable(name: str) -> Iterator[Path]:
    return (_path(part) for part in os.environ.get(name, "").split(os.pathsep) if part)


def _path(written: str) -> Path:
    return Path(os.path.expanduser(written))


def _short_hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _toml(file: Path) -> dict[str, Any]:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text_in(file))
    return {}


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(name), dict) else {}
