"""The account of someone who has Python and an editor, and has never installed Moorline."""

import contextlib
import importlib.util
import os
import shutil
import sys
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement

from support.programs import CHECKOUT, missing

KIND_OF_WHEEL = "metal" if sys.platform == "darwin" else "cpu"
# The installer has to get these itself: one from the index of ready-made wheels, and one from the registry.
NOT_LENT = ("llama_cpp_python", "click")


@contextlib.contextmanager
def newcomer(home):
    """Gives the environment's variables. Only the caches of downloads are shared with the real account."""
    (tools := home / "tools").mkdir(parents=True)
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    path = os.pathsep.join([str(tools), "/usr/bin", "/bin"])
    if shutil.which("moorline", path=f"{path}:/usr/local/bin:/opt/homebrew/bin"):
        missing("A machine on which Moorline is not installed for everyone")
    own = {name: value for name, value in os.environ.items() if name not in ("XDG_DATA_HOME", "XDG_STATE_HOME")}
    try:
        yield own | {
            "HOME": str(home),
            "PATH": path,
            "XDG_CACHE_HOME": str(platformdirs.user_cache_path()),
            "MOORLINE_WHEELS": (home / "wheels").as_uri(),
        }
    finally:
        shutil.rmtree(home / ".local/share/moorline", ignore_errors=True)


def lend_libraries(home):
    """Link into the account's environment the libraries that Moorline declares, and no others, as if fetched before.

    Unpacking them anew would take minutes. The links are hard, so nothing that pip does there can harm the originals.
    """
    (site,) = home.glob(".local/share/moorline/server/lib/*/site-packages")
    for package in _needed_packages():
        for file in package.files if package.name.replace("-", "_") not in NOT_LENT else ():
            names = {str(file), importlib.util.cache_from_source(str(file))} if ".." not in file.parts else ()
            for name in names:
                _link(package.locate_file(name), site / name)


def _needed_packages():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    waiting = [(line, "") for line in project["dependencies"]]
    seen = set()
    packages = {}
    while waiting:
        line, extra = wanted = waiting.pop()
        requirement = Requirement(line)
        if wanted not in seen and (not requirement.marker or requirement.marker.evaluate({"extra": extra})):
            seen.add(wanted)
            package = distribution(requirement.name)
            packages[package.name] = package
            waiting += [(it, extra) for it in package.requires or () for extra in ("", *requirement.extras)]
    return packages.values()


def _link(original, link):
    if original.exists() and not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(original, link)
        except OSError:  # they are on two disks
            shutil.copy2(original, link)


def offer_llama(home):
    """Pack the llama.cpp that the tests run on as a ready-made wheel, in the index that the account's installer uses."""
    package = distribution("llama-cpp-python")
    tag = package.read_text("WHEEL").rpartition("Tag: ")[2].split()[0]
    (folder := home / "wheels" / KIND_OF_WHEEL / "llama-cpp-python").mkdir(parents=True)
    name = f"llama_cpp_python-{package.version}-{tag}.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for file in package.files:
            if file.suffix != ".pyc" and ".." not in file.parts:
                wheel.write(file.locate(), file)
    (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{name}">{name}</a>')
