"""Where a project's installed packages and standard library lie. They are read as text, never run."""

import ast
import contextlib
import os
import re
import sysconfig
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cachetools import TTLCache, cached

from moorline_indexer.languages.interface import EnvironmentReport
from moorline_indexer.languages.python.environment_search import candidates, matching
from moorline_indexer.languages.sources import text_in
from moorline_indexer.workspace.paths import real_path

# An environment that is made or changed while the editor is open is noticed this many seconds later.
_TRUSTED_SECONDS = 5
# Python's own folder under a prefix: on Unix, on Fedora and its kin, and for PyPy.
_VERSIONED = ("lib/python[23].*", "lib64/python3.*", "lib/pypy3.*")
# How setuptools' and the `editables` package's import hooks say where each module lies.
_MAPPING = re.compile(r"^MAPPING\b[^=\n]*= *(\{.*?\})$|\.map_module(\(.*?\))$", re.MULTILINE | re.DOTALL)

Version = tuple[int, int]


@dataclass(frozen=True)
class Environment:
    """What a project's Python would search for an import. Folders are absolute, with forward slashes."""

    root: Path  # the project's
    path: Path | None = None  # its folder or its interpreter; None if the project has none
    origin: str = ""  # how it was found, in words
    version: Version | None = None
    own_standard_library: str = ""  # empty if it was not found
    packages: tuple[str, ...] = ()  # in the order in which Python searches them
    editable: tuple[tuple[str, str], ...] = ()  # modules that an import hook finds, each with its path less any `.py`
    stamp: tuple[int, ...] = ()  # differs after a package is installed or removed

    @property
    def standard_library(self) -> str:
        """The project's own, or else that of the Python that runs Moorline."""
        return self.own_standard_library or Path(sysconfig.get_path("stdlib")).as_posix()

    def in_workspace(self, path: str) -> str | None:
        """Where an absolute path really lies in the workspace, if a link or an editable install has led back there.

        Such a file may be read only through the index, which knows what the user excludes.
        """
        real = Path(os.path.realpath(path))
        depth = len(self.root.parts)
        inner = real.parts[depth:]
        is_inside = str(Path(*real.parts[:depth])).casefold() == str(self.root).casefold()
        if not is_inside or "site-packages" in inner or "dist-packages" in inner:
            return None
        return None if real.is_relative_to(os.path.realpath(self.standard_library)) else "/".join(inner)


@cached(TTLCache(maxsize=16, ttl=_TRUSTED_SECONDS), lock=threading.Lock())
def find_environment(root: Path, chosen: Path | None) -> Environment:
    """`chosen` is the user's setting. If that is no environment, the project's own is looked for."""
    choices = [(chosen, "from the `environment` setting")] if chosen else []
    for search in (choices, candidates(root)):
        for path, origin in search:
            if found := _read(root, path.absolute()):
                return replace(found, origin=origin)
    return Environment(real_path(root))


def report_on(root: Path, chosen: Path | None) -> EnvironmentReport:
    found = find_environment(root, chosen)
    remedy = "Set `environment` to its folder or its interpreter."
    if chosen and found.path != chosen.absolute():
        return EnvironmentReport("python", "problem", f"{chosen} is not a Python environment. {remedy}", found.path)
    if found.path is None:
        message = f"No environment was found, so installed packages are unknown. {remedy}"
        return EnvironmentReport("python", "note", message)
    name = "Python {}.{}".format(*found.version) if found.version else "Python"
    stand_in = "" if found.own_standard_library else " Its standard library was not found, so Moorline's own stands in."
    return EnvironmentReport("python", "ok", f"{name} in {found.path} ({found.origin}).{stand_in}", found.path)


def _read(root: Path, path: Path) -> Environment | None:
    if not os.path.exists(path):
        return None
    prefix = path
    real_name = ""
    if os.path.isfile(path):  # an interpreter; that of a virtual environment is a link, which must not be followed
        if not path.name.lower().startswith(("python", "pypy")):
            return None
        real = Path(os.path.realpath(path))
        prefix = _prefix_of(path.parent)
        real_name = real.name
        prefix = prefix if os.path.isfile(prefix / "pyvenv.cfg") else _prefix_of(real.parent)
    settings = dict(re.findall(r"^([\w-]+) *= *(.*?)\s*$", text_in(prefix / "pyvenv.cfg"), re.MULTILINE))
    version = _version_in(settings.get("version") or settings.get("version_info") or real_name)
    libraries = _libraries(prefix, version)
    version = version or next(filter(None, (_version_in(library.name) for library in libraries)), None)
    bases = [_prefix_of(Path(home)) for home in [settings.get("home")] if home]
    programs = [prefix / "bin/python", *(base / "bin/python3" for base in bases)]
    bases += [_prefix_of(Path(os.path.realpath(program)).parent) for program in programs if os.path.islink(program)]
    of_bases = [library for base in bases if version or os.name == "nt" for library in _libraries(base, version)]
    standard = next((library for library in (*libraries, *of_bases) if os.path.isfile(library / "os.py")), None)
    sites = [library / "site-packages" for library in libraries]
    if standard and (standard in libraries or settings.get("include-system-site-packages", "").lower() == "true"):
        sites += _system_sites(standard)
    sites = [site for site in dict.fromkeys(sites) if os.path.isdir(site)]
    if not sites and not standard and not settings:
        return None
    lines = [(site, line) for site in sites for file in matching(site, "*.pth") for line in text_in(file).splitlines()]
    added = [folder for site, line in lines for folder in _folders_added_by(site, line)]
    return Environment(
        real_path(root),
        path,
        version=version,
        own_standard_library=standard.as_posix() if standard else "",
        packages=tuple(dict.fromkeys(folder.as_posix() for folder in (*sites, *added))),
        editable=tuple(pair for site, line in lines for pair in _modules_mapped_by(site, line)),
        stamp=tuple(os.stat(site).st_mtime_ns for site in sites),
    )


def _prefix_of(programs: Path) -> Path:
    return programs.parent if programs.name in ("bin", "Scripts") else programs


def _version_in(text: str) -> Version | None:
    found = re.search(r"(\d)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else None


def _libraries(prefix: Path, version: Version | None) -> list[Path]:
    """The folders of one version, the newest if none is given. conda links `python3.1` to `python3.12`."""
    found = [folder for folder in matching(prefix, *_VERSIONED) if not os.path.islink(folder)]
    version = version or max(filter(None, (_version_in(folder.name) for folder in found)), default=None)
    return [folder for folder in found if _version_in(folder.name) == version] or matching(prefix, "Lib")


def _system_sites(standard: Path) -> list[Path]:
    """The user's packages, and those of the interpreter itself, under Debian's names too."""
    prefix = standard.parent.parent
    name = standard.name
    local = (prefix / "local/lib" / name / folder for folder in ("dist-packages", "site-packages"))
    user = Path.home() / ".local/lib" / name / "site-packages"
    return [user, *local, standard / "site-packages", prefix / "lib/python3/dist-packages"]


def _folders_added_by(site: Path, line: str) -> Iterator[Path]:
    """A line of a `.pth` file is a folder, a comment, or code."""
    is_code = line.startswith(("import ", "import\t"))
    for written in re.findall(r"""addsitedir\(r?["']([^"']+)""", line) if is_code else [line.rstrip()]:
        if written and not written.startswith("#") and os.path.isdir(site / written):
            yield Path(os.path.realpath(site / written))


def _modules_mapped_by(site: Path, line: str) -> Iterator[tuple[str, str]]:
    hook = re.match(r"import[ \t]+(\w+)", line)
    for table, pair in _MAPPING.findall(text_in(site / f"{hook[1]}.py")) if hook else ():
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            for name, path in dict(ast.literal_eval(table or f"[{pair}]")).items():
                real = Path(os.path.realpath(path)).as_posix()
                yield str(name), real.removesuffix(".py").removesuffix("/__init__")
