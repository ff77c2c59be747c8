"""The account of someone who has Python and an editor, and has never installed Moorline."""

import contextlib
import os
import shutil
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import platformdirs

from support.programs import missing

KIND_OF_WHEEL = "metal" if sys.platform == "darwin" else "cpu"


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
