"""Install Moorline from this folder, on Linux, macOS or Windows. Run it again to upgrade."""

# It runs before anything is installed, on any Python from 3.8, so it uses the standard library alone.
# The editors run it too. They show its latest line as progress, and its last as the reason for a failure.
from __future__ import annotations

import argparse
import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
IS_WINDOWS = sys.platform == "win32"
# The Pythons for which every pinned library has wheels. .ci/check-pins checks them.
OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 13) if sys.platform == "darwin" else (3, 14)
# PyPI has only the source of llama-cpp-python, and on Linux only a torch that brings several GB of CUDA.
LLAMA_WHEELS = os.environ.get("MOORLINE_WHEELS") or "https://abetlen.github.io/llama-cpp-python/whl"
TORCH_WHEELS = "https://download.pytorch.org/whl/cpu"
COMPILER_REMEDIES = {
    "darwin": "Run `xcode-select --install`",
    "win32": 'Install Visual Studio\'s Build Tools with "Desktop development with C++"',
}
# Moorline reads no images, and calls nothing in llama.cpp's library for its own tools, which a flag cannot turn off.
UNUSED_LIBRARIES = "set(LLAVA_BUILD OFF)\nset(LLAMA_BUILD_COMMON OFF)\n"
# Long enough for another installer to compile llama.cpp on a slow laptop.
LOCK_SECONDS = 3_600


class Environment:
    """A virtual environment, which need not exist yet."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = str(self.program("python"))
        # Python compiles a module when it first imports it, and Moorline imports few of those that it installs.
        self.pip_install = [self.python, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]

    def program(self, name: str) -> Path:
        return self.folder / "Scripts" / f"{name}.exe" if IS_WINDOWS else self.folder / "bin" / name

    def runs(self, code: str) -> bool:
        return succeeds([self.python, "-I", "-c", code])


def main() -> None:
    options = parse_arguments()
    target = Environment(standalone_folder() if options.standalone else SOURCE / ".venv")
    with only_installer_of(target):
        if not target.runs(f"import pip, sys; assert {OLDEST_PYTHON} <= sys.version_info[:2] <= {NEWEST_PYTHON}"):
            create(target)
        is_ready_made = install_llama(target, options)
        if sys.platform == "linux":
            install_cpu_torch(target)
        install_moorline(target, options)
        if is_ready_made and not llama_loads(target):
            say("The ready-made llama.cpp does not run on this machine.")
            compile_llama(target, options)
        program = target.program("moorline")
        if not options.no_link:
            program = link_program(program, options.bin.expanduser().absolute())
    say(f"Installed {program}")
    if not options.no_link and not shutil.which("moorline"):
        say(f"{program.parent} is not on your PATH. Add it to run `moorline` in a shell.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", metavar="VERSION", help="run models on an NVIDIA GPU, with this CUDA, such as 12.4")
    parser.add_argument("--compile", action="store_true", help="compile llama.cpp even if a ready-made one fits")
    parser.add_argument("--wheels", default=LLAMA_WHEELS, metavar="URL", help="a mirror of llama-cpp-python's wheels")
    parser.add_argument("--bin", type=Path, default="~/.local/bin", metavar="DIR", help="where to put the program")
    parser.add_argument("--no-link", action="store_true", help="leave the program in its environment alone")
    parser.add_argument("--standalone", action="store_true", help="install a copy that does not need this folder")
    parser.add_argument("--dev", action="store_true", help="install the tools for tests and benchmarks too")
    options = parser.parse_args()
    if options.cuda and not re.fullmatch(r"\d\d\.\d", options.cuda):
        parser.error("give --cuda the version that `nvidia-smi` prints, such as 12.4")
    return options


def standalone_folder() -> Path:
    """The same on every system. The Microsoft Store's Python would hide what it wrote under AppData."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "moorline", "server")


@contextlib.contextmanager
def only_installer_of(target: Environment) -> Iterator[None]:
    """Two editors may ask at once. SQLite's is the one file lock in the standard library that every system has."""
    target.folder.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(f"{target.folder}.lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            say("Waiting for another install of Moorline to end.")
            lock.execute(f"PRAGMA busy_timeout = {1_000 * LOCK_SECONDS}")
            lock.execute("BEGIN EXCLUSIVE")
        yield


def create(target: Environment) -> None:
    """If this Python does not fit, uv finds one on the machine that does, or else downloads one."""
    if OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        say("Making a Python environment.")
        make_environment(target.folder)
        return
    wanted = ">={}.{},<{}.{}".format(*OLDEST_PYTHON, NEWEST_PYTHON[0], NEWEST_PYTHON[1] + 1)
    say("Python {}.{} does not fit, so uv is getting one that does ({}).".format(*sys.version_info[:2], wanted))
    with tempfile.TemporaryDirectory() as folder:
        tools = Environment(Path(folder))
        make_environment(tools.folder)
        run([*tools.pip_install, pin("uv")], "install uv")
        uv = [str(tools.program("uv")), "venv", "--no-project", "--clear", "--python", wanted]
        run([*uv, str(target.folder)], f"get a Python {wanted}", remedy="Install Python 3.13 from python.org")
    run([target.python, "-I", "-m", "ensurepip"], "install pip")


def make_environment(folder: Path) -> None:
    remedy = "On Debian and Ubuntu, install the package python3-venv"
    run([sys.executable, "-I", "-m", "venv", "--clear", str(folder)], "make a Python environment", remedy=remedy)


def install_llama(target: Environment, options: argparse.Namespace) -> bool:
    """Keep a build that works, unless another is asked for. Return whether a ready-made one was installed."""
    wants_own_build = options.compile or os.environ.get("CMAKE_ARGS")
    if not (wants_own_build or options.cuda) and llama_loads(target):
        return False
    if not wants_own_build:
        kind = f"cu{options.cuda.replace('.', '')}" if options.cuda else "metal" if sys.platform == "darwin" else "cpu"
        say(f"Looking for a ready-made llama.cpp ({kind}).")
        index = ["--only-binary=:all:", "--retries=1", "--index-url", f"{options.wheels.rstrip('/')}/{kind}"]
        if succeeds([*target.pip_install, "--no-deps", "--force-reinstall", *index, pin("llama-cpp-python")]):
            return True
        say(f"None that fits this machine could be fetched from {options.wheels}.")
    compile_llama(target, options)
    return False


def llama_loads(target: Environment) -> bool:
    """In a process of its own, since a build for another CPU kills the one that starts it."""
    version = pin("llama-cpp-python").partition("==")[2]
    return target.runs(f"import llama_cpp; assert llama_cpp.__version__ == {version!r}; llama_cpp.llama_backend_init()")


def compile_llama(target: Environment, options: argparse.Namespace) -> None:
    if not has_compiler():
        remedy = COMPILER_REMEDIES.get(sys.platform, "Install g++ or clang++")
        sys.exit(f"llama.cpp must be compiled, and there is no C++ compiler. {remedy}, then install again.")
    say("Compiling llama.cpp, which takes 5 to 15 minutes unless pip has kept an earlier build.")
    flags = " ".join(filter(None, ["-DGGML_CUDA=on" if options.cuda else "", os.environ.get("CMAKE_ARGS")]))
    # pip would reuse a build that it has kept, whatever flags that was made with.
    cache = ["--no-cache-dir"] if flags else []
    command = [*target.pip_install, "-v", "--no-deps", "--force-reinstall", *cache, pin("llama-cpp-python")]
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "unused.cmake")).write_text(UNUSED_LIBRARIES, encoding="ascii")
        variables = {"CMAKE_ARGS": flags, "SKBUILD_CMAKE_DEFINE": f"CMAKE_PROJECT_INCLUDE={script.as_posix()}"}
        run(command, "compile llama.cpp", progress_of_build, variables, "Mend what the log names")


def progress_of_build(line: str) -> str:
    """From Ninja's `[3/200]` or Make's `[ 42%]`, in steps of five."""
    step = re.match(r"\s*\[ *(\d+)(?:/([1-9]\d*)|%)\] (?:.*\b(?:Building|Linking)\b|.* -c )", line)
    return f"Compiling llama.cpp: {100 * int(step[1]) // int(step[2] or 100) // 5 * 5}%" if step else ""


def has_compiler() -> bool:
    """Each is run, since a Mac has a `c++` that only offers to install one."""
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    if any(succeeds([*name.split(), "--version"]) for name in names):
        return True
    vswhere = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer/vswhere.exe")
    query = ["-products", "*", "-requires", "Microsoft.VisualStudio.Component.VC.Tools.*", "-property", "instanceId"]
    return IS_WINDOWS and vswhere.exists() and bool(subprocess.check_output([vswhere, *query]).strip())


def install_cpu_torch(target: Environment) -> None:
    """From the indexes that pip is set up with, if one of them has it."""
    command = [*target.pip_install, "--no-deps", f"{pin('torch')}+cpu"]
    say("Installing PyTorch's CPU build.")
    if not succeeds(command):
        run([*command, "--index-url", TORCH_WHEELS], "install PyTorch")


def install_moorline(target: Environment, options: argparse.Namespace) -> None:
    fetched = 0

    def progress(line: str) -> str:
        nonlocal fetched
        fetched += line.startswith("Collecting ")
        if line.startswith("Installing collected packages"):
            return "Unpacking Moorline and its libraries."
        return f"Fetching libraries: {fetched} so far." if line.startswith("Collecting ") and fetched % 20 == 0 else ""

    say("Fetching libraries.")
    project = [*([] if options.standalone else ["-e"]), ".[dev]" if options.dev else "."]
    run([*target.pip_install, "-c", "constraints.txt", *project], "install Moorline", progress)


def link_program(program: Path, folder: Path) -> Path:
    """On Windows a link needs rights that users lack, but the launcher knows its Python wherever it is copied."""
    link = folder / program.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder.resolve() != program.parent.resolve():
            link.unlink(missing_ok=True)
            (shutil.copy2 if IS_WINDOWS else os.symlink)(program, link)
    except OSError as error:
        sys.exit(f"Could not write {link} ({error.strerror}). Close your editors, or name another folder with --bin.")
    return link


def pin(name: str) -> str:
    """NAME==VERSION, from the first line of constraints.txt for that name."""
    lines = (SOURCE / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return next(line.partition(";")[0].strip() for line in lines if line.startswith(f"{name}=="))


def say(text: str) -> None:
    print(text, flush=True)


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def run(
    command: list[str],
    purpose: str,
    progress_of: Callable[[str], str] = lambda _line: "",
    variables: dict[str, str] | None = None,
    remedy: str = "Check the network and the free disk space",
) -> None:
    """The command's own output is shown only if it fails. `progress_of` turns a line of it into one for the user."""
    log = []
    told = ""
    with subprocess.Popen(
        command,
        cwd=SOURCE,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,  # a question would never be seen
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            log.append(line)
            if (progress := progress_of(line)) and progress != told:
                say(told := progress)
    if process.returncode:
        sys.exit("".join(log[-40:]) + f"Could not {purpose}. {remedy}, then install again.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run it again to go on.")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"Could not install Moorline ({error}). Check that the disk has 2 GB free, and may be written to.")
