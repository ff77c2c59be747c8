"""install.py with the real pip, in a clone of a tiny project, against an index of tiny stand-ins for the libraries."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile

import psutil
import pytest

from benchmarks.harness.client import wait_for
from support.newcomer import KIND_OF_WHEEL
from support.programs import CHECKOUT, free_port

# Builds without fetching anything: it hands over the wheel that lies beside it.
BACKEND = """
import glob, os, shutil, subprocess, sys, zipfile
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    print("[1/2] Building with", os.environ.get("CMAKE_ARGS"), flush=True)
    built = shutil.copy(glob.glob("*.whl")[0], wheel_directory)
    if "llama" in built and "COMPILER_PID" in os.environ:
        compiler = "import os, signal, time; signal.signal(15, signal.SIG_IGN); print(os.getpid(), flush=True); time.sleep(600)"
        subprocess.run([sys.executable, "-c", compiler], stdout=open(os.environ["COMPILER_PID"], "w"))
    if "llama" in built:
        with zipfile.ZipFile(built, "a") as wheel:
            wheel.writestr("llama_flags.py", f"FLAGS = {os.environ['CMAKE_ARGS']!r}")
    print("[2/2] Linking", flush=True)
    return os.path.basename(built)
build_editable = build_wheel
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
COMPILED = "from llama_flags import FLAGS\nBUILD = 'compiled' + FLAGS\n"
PROGRAM = "import importlib.util, llama_cpp\ndef main(): print(llama_cpp.BUILD, bool(importlib.util.find_spec('ruff')))"
# What the real one would print and return. tests/e2e/test_builds.py has the faults that lead to that.
PROOF = """
import llama_cpp, os, sys
if llama_cpp.BUILD == os.environ.get("NEEDS_TOOLKIT"):
    sys.exit("This build of llama.cpp needs its CUDA toolkit.")
if llama_cpp.BUILD in os.environ.get("DYING", "").split(","):
    print("This build of llama.cpp died.")
    sys.exit(3)
print("llama.cpp runs here.")
"""
NO_COMPILER = {"CXX": "no-such-compiler"}


def wheel(folder, name, version, modules, metadata="", entry_points=""):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        files = modules | {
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
    modules = {"program.py": PROGRAM, "moorline_server/models/proof.py": PROOF}
    wheel(clone, "moorline", "1", modules, needs, "[console_scripts]\nmoorline = program:main\n")
    buildable(clone)
    shutil.copy(CHECKOUT / "install.py", clone)
    (clone / "constraints.txt").write_text("llama-cpp-python==0.3.38\ntorch==2.13.0; sys_platform != 'darwin'\n")
    wheel(pypi, "torch", "2.13.0+cpu", {"torch.py": ""})
    wheel(pypi, "ruff", "1", {"ruff.py": ""})
    wheel(source, "llama_cpp_python", "0.3.38", {"llama_cpp.py": COMPILED})
    buildable(source)
    with tarfile.open(pypi / f"{source.name}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    for kind in (KIND_OF_WHEEL, "cu125"):
        folder = top / "wheels" / kind / "llama-cpp-python"
        wheel(folder, "llama_cpp_python", "0.3.38", {"llama_cpp.py": f"BUILD = {kind!r}"})
        (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{next(folder.iterdir()).name}">wheel</a>')
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "CMAKE_"))} | {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": (top / "empty").as_uri(),
        "PIP_FIND_LINKS": pypi.as_uri(),
        "PIP_NO_CACHE_DIR": "1",
        "CXX": sys.executable,  # it answers --version, which is all that is asked of a compiler here
    }

    command = [sys.executable, clone / "install.py", "--wheels", (top / "wheels").as_uri(), "--bin", top / "bin"]

    def start(*flags, **variables):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*command, *flags], env=environment | variables, **pipes)

    def run(*flags, **variables):
        said, errors = (process := start(*flags, **variables)).communicate()
        assert "Traceback" not in errors, errors
        if process.returncode:
            return errors.splitlines()[-1], None
        return said, subprocess.check_output([top / "bin" / "moorline"], text=True).split()

    run.start = start
    run.environment = clone / ".venv"
    return run


def test_a_user_gets_the_ready_made_wheel_and_no_tools_and_an_upgrade_keeps_the_build(install):
    assert install(**NO_COMPILER)[1] == [KIND_OF_WHEEL, "False"]
    assert install("--cuda", "12.6", **NO_COMPILER)[1] == ["cu125", "False"]
    assert install("--dev")[1] == ["cu125", "True"]


def test_a_missing_toolkit_is_named_and_nothing_is_compiled_for_it(install):
    assert install("--cuda", "12.5", NEEDS_TOOLKIT="cu125") == ("This build of llama.cpp needs its CUDA toolkit.", None)


def test_a_build_that_does_not_run_here_is_replaced_by_safer_ones_with_progress(install):
    said, (build, _) = install(NEEDS_TOOLKIT="cu125", DYING=f"{KIND_OF_WHEEL},compiled")
    assert ("died. Trying a safer build.\n" in said, "50%\nCompiling llama.cpp: 100%\n" in said) == (True, True)
    assert build == "compiled-DGGML_NATIVE=OFF"


def test_an_index_that_is_down_and_a_missing_compiler_are_both_named(install):
    said, program = install(
        "--cuda", "12.5", "--wheels", f"http://127.0.0.1:{free_port()}", no_proxy="*", **NO_COMPILER
    )
    assert (program, "could not be reached" in said, "there is no C++ compiler" in said) == (None, True, True)


def test_with_no_wheel_for_that_cuda_the_others_are_listed(install):
    said, program = install("--cuda", "99.9", **NO_COMPILER)
    assert (program, "12.5, 13.0" in said, "there is no C++ compiler" in said) == (None, True, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_install_that_is_ended_leaves_no_child(install, tmp_path, number):
    (scratch := tmp_path / "tmp").mkdir()
    (note := tmp_path / "pid").touch()
    with install.start("--compile", COMPILER_PID=str(note), TMPDIR=str(scratch)) as installer:
        compiler = psutil.Process(int(wait_for(note.read_text)))
        children = psutil.Process(installer.pid).children(recursive=True)
        installer.send_signal(number)
        said = installer.communicate()[1]
    assert compiler in children
    assert wait_for(lambda: not any(map(is_running, children)), 30)
    if number == signal.SIGTERM:
        assert (said, list(scratch.iterdir())) == ("Stopped. Run it again to go on.\n", [])


def test_a_later_install_mends_a_package_that_was_cut_short(install):
    install("--dev")
    (installer,) = install.environment.glob("lib/*/site-packages/ruff-*/INSTALLER")
    installer.unlink()
    (installer.parents[1] / "ruff.py").unlink()
    assert install("--dev")[1][1] == "True"


def test_the_real_proof_answers_as_its_stand_in_does(tmp_path):
    def prove():
        variables = os.environ | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
        command = [sys.executable, "-P", "-m", "moorline_server.models.proof"]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        return done.returncode, done.stdout[:19], done.stderr[:46]

    assert prove() == (0, "llama.cpp runs here", "")
    (tmp_path / "llama_cpp.py").write_text("import os; os.abort()")
    assert prove() == (3, "This build of llama", "")
    (tmp_path / "llama_cpp.py").write_text("raise RuntimeError('libcublas.so.12: cannot open shared object file')")
    assert prove() == (1, "", "This build of llama.cpp needs its CUDA toolkit")


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
