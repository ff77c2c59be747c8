"""install.py with the real pip, in a clone of a tiny project, against an index of tiny stand-ins for the libraries."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from support.newcomer import KIND_OF_WHEEL
from support.programs import CHECKOUT

# Builds without fetching anything: it hands over the wheel that lies beside it.
BACKEND = """
import glob, os, shutil
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    print("[1/2] Building with", os.environ.get("CMAKE_ARGS"), "\\n[2/2] Linking", flush=True)
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], wheel_directory))
build_editable = build_wheel
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
LLAMA = "__version__ = '0.3.38'\nBUILD = {!r}\ndef llama_backend_init(): {}\n"
PROGRAM = "import importlib.util, llama_cpp\ndef main(): print(llama_cpp.BUILD, bool(importlib.util.find_spec('ruff')))"


def wheel(folder, name, version, module, code, metadata="", entry_points=""):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        files = {
            f"{module}.py": code,
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/entry_points.txt": entry_points,
            f"{info}/RECORD": "",
        }
        for path, text in files.items():
            archive.writestr(path, text)


def buildable(folder):
    (folder / "backend.py").write_text(BACKEND)
    (folder / "pyproject.toml").write_text(PYPROJECT)


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Runs the installer, then the program that it linked, which prints its llama.cpp and whether it has ruff."""
    top = tmp_path_factory.mktemp("install")
    clone, source, pypi = top / "a clone", top / "llama_cpp_python-0.3.38", top / "pypi"
    needs = "Requires-Dist: llama-cpp-python\nProvides-Extra: dev\nRequires-Dist: ruff; extra == 'dev'\n"
    wheel(clone, "moorline", "1", "program", PROGRAM, needs, "[console_scripts]\nmoorline = program:main\n")
    buildable(clone)
    shutil.copy(CHECKOUT / "install.py", clone)
    (clone / "constraints.txt").write_text("llama-cpp-python==0.3.38\ntorch==2.13.0; sys_platform != 'darwin'\n")
    wheel(pypi, "torch", "2.13.0+cpu", "torch", "")
    wheel(pypi, "ruff", "1", "ruff", "")
    wheel(source, "llama_cpp_python", "0.3.38", "llama_cpp", LLAMA.format("compiled", "pass"))
    buildable(source)
    with tarfile.open(pypi / f"{source.name}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    for kind, start in ((KIND_OF_WHEEL, "pass"), ("cu124", "pass"), ("cu118", "__import__('os')._exit(132)")):
        folder = top / "wheels" / kind / "llama-cpp-python"
        wheel(folder, "llama_cpp_python", "0.3.38", "llama_cpp", LLAMA.format(kind, start))
        (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{next(folder.iterdir()).name}">wheel</a>')
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "CMAKE_"))} | {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": (top / "empty").as_uri(),
        "PIP_FIND_LINKS": pypi.as_uri(),
        "PIP_NO_CACHE_DIR": "1",
        "CXX": sys.executable,  # it answers --version, which is all that is asked of a compiler here
    }

    def run(*flags, **variables):
        command = [sys.executable, clone / "install.py", "--wheels", (top / "wheels").as_uri(), "--bin", top / "bin"]
        done = subprocess.run([*command, *flags], env=environment | variables, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        if done.returncode:
            return done.stderr, None
        return done.stdout, subprocess.check_output([top / "bin" / "moorline"], text=True).split()

    return run


def test_a_user_gets_the_ready_made_wheel_and_no_tools_and_an_upgrade_keeps_the_build(install):
    assert install(CXX="no-such-compiler")[1] == [KIND_OF_WHEEL, "False"]
    assert install("--cuda", "12.4", CXX="no-such-compiler")[1] == ["cu124", "False"]
    assert install("--dev")[1] == ["cu124", "True"]


def test_a_wheel_that_does_not_run_here_is_replaced_by_a_build_with_progress(install):
    said, (build, _) = install("--cuda", "11.8")
    assert (build, "does not run" in said, "50%\nCompiling llama.cpp: 100%\n" in said) == ("compiled", True, True)


def test_with_no_wheel_that_fits_a_missing_compiler_is_told_beforehand(install):
    said, program = install("--cuda", "99.9", CXX="no-such-compiler")
    assert (program, "there is no C++ compiler" in said) == (None, True)
