"""Install Moorline from this folder, on Linux, macOS or Windows. Run it again to upgrade."""

# It runs before anything is installed, on any Python from 3.8, so it uses the standard library alone.
# The editors run it too. They show its latest line as progress, and its last as the reason for a failure.
# It may be killed at any moment: its children then end too, and the next run keeps each step that was finished.
from __future__ import annotations

import argparse
import contextlib
import ctypes
import os
import platform
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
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
# The maker's wheels for NVIDIA GPUs. Each runs with any later CUDA of the same major version.
CUDA_WHEELS = [(11, 8), (12, 1), (12, 2), (12, 3), (12, 4), (12, 5), (13, 0), (13, 2)]
COMPILER_REMEDIES = {
    "darwin": "Run `xcode-select --install`",
    "win32": 'Install Visual Studio\'s Build Tools with "Desktop development with C++"',
}
# Moorline reads no images, and calls nothing in llama.cpp's library for its own tools, which a flag cannot turn off.
UNUSED_LIBRARIES = "set(LLAVA_BUILD OFF)\nset(LLAMA_BUILD_COMMON OFF)\n"
# CMake's flags for a build for this very CPU, then for ever safer ones: a virtual machine may claim features it lacks.
CPU_FLAGS = (
    "",
    "-DGGML_NATIVE=OFF",
    "-DGGML_NATIVE=OFF -DGGML_AVX=OFF -DGGML_AVX2=OFF -DGGML_BMI2=OFF -DGGML_FMA=OFF -DGGML_F16C=OFF",
)
# Before this version, gcc may optimise away the set-up of AMX's tiles, and the first prefill then dies.
FIRST_GCC_FOR_AMX = 14
WITHOUT_AMX = "-mno-amx-tile -mno-amx-int8 -mno-amx-bf16"
CPU_INFO = Path("/proc/cpuinfo")
# The proof's exit status when the build is at fault.
BAD_BUILD = 3
IN_USE = "Moorline is running, and Windows cannot replace its files. Close your editors"
# Causes that a log gives away, whatever the step was.
REMEDIES_BY_LOG = {
    r"Windows Long Path|\[WinError 206\]|FTK1011|exceeds the OS max path": (
        "A path is longer than Windows allows. Turn on long paths (https://pip.pypa.io/warnings/enable-long-paths)"
    ),
    r"\[WinError 32\]": IN_USE,
    r"No space left on device|\[WinError 112\]": "The disk is full. Free 2 GB",
}
# Runs a command beside a watcher, which ends their process group when its input closes, as it does if we are killed.
# SIGTERM comes first, since Ninja must pass it on to compilers that have groups of their own.
WITH_WATCHER = """
exec 3<&0 </dev/null
(trap '' TERM; read _ <&3; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""
# An editor stops its server just before an upgrade, and the indexer follows within seconds.
STOPPING_SECONDS = 20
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
        return execute([self.python, "-I", "-c", code]).returncode == 0

    def has(self, package: str, version: str = "") -> bool:
        """Without importing it, since a build for another CPU may die or hang there."""
        return self.runs(f"from importlib.metadata import version; assert {version!r} in ('', version({package!r}))")


def main() -> None:
    options = parse_arguments()
    target = Environment(standalone_folder() if options.standalone else SOURCE / ".venv")
    end_children_with_installer()
    with only_installer_of(target), scratch_folder():
        if IS_WINDOWS:
            wait_until_unused(target)
        forget_half_installed(target)
        fits = target.runs(f"import sys; assert {OLDEST_PYTHON} <= sys.version_info[:2] <= {NEWEST_PYTHON}")
        if not (fits and target.has("pip")):
            create(target)
        builds = llama_builds(target, options)
        is_kept = next(builds)
        if sys.platform == "linux":
            install_cpu_torch(target)
        install_moorline(target, options)
        while failure := prove_llama(target, is_kept=is_kept):
            say(f"{failure} Trying a safer build.")
            is_kept = next(builds)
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
    if options.cuda and not re.fullmatch(r"\d\d\.\d\d?", options.cuda):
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


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """For temporary files, which a pip that is ended leaves behind. On Windows its paths have no room for another."""
    tempfile.tempdir = folder = tempfile.mkdtemp(prefix="moorline-")
    if not IS_WINDOWS:
        os.environ["TMPDIR"] = folder
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def end_children_with_installer() -> None:
    """On Windows, by a job that kills all its processes when this one ends. Elsewhere `execute` sees to it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9
        limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))


def wait_until_unused(target: Environment) -> None:
    """pip would fail halfway. Each of Moorline's processes runs python.exe, which Windows then keeps from writers."""
    for second in range(STOPPING_SECONDS):
        try:
            with contextlib.suppress(FileNotFoundError), open(target.python, "r+b"):
                pass
            return
        except OSError:
            if second == 0:
                say("Waiting for the running Moorline to stop.")
            time.sleep(1)
    sys.exit(f"{IN_USE}, then install again.")


def forget_half_installed(target: Environment) -> None:
    """pip writes INSTALLER after a package's files. Without this, it would take one that was cut short for whole."""
    for record in target.folder.glob(f"{'Lib' if IS_WINDOWS else 'lib/*'}/site-packages/*.dist-info"):
        if not (record / "INSTALLER").exists():
            shutil.rmtree(record)


def create(target: Environment) -> None:
    """If this Python does not fit, uv finds one on the machine that does, or else downloads one."""
    if OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        say("Making a Python environment.")
        make_environment(target.folder)
        return
    wanted = ">={}.{},<{}.{}".format(*OLDEST_PYTHON, NEWEST_PYTHON[0], NEWEST_PYTHON[1] + 1)
    say("Python {}.{} does not fit, so uv is getting one that does ({}).".format(*sys.version_info[:2], wanted))
    tools = Environment(Path(tempfile.mkdtemp()))
    make_environment(tools.folder)
    run([*tools.pip_install, pin("uv")], "install uv")
    uv = [str(tools.program("uv")), "venv", "--no-project", "--clear", "--python", wanted]
    run([*uv, str(target.folder)], f"get a Python {wanted}", remedy="Install Python 3.13 from python.org")
    run([target.python, "-I", "-m", "ensurepip"], "install pip")


def make_environment(folder: Path) -> None:
    remedy = "On Debian and Ubuntu, install the package python3-venv"
    run([sys.executable, "-I", "-m", "venv", "--clear", str(folder)], "make a Python environment", remedy=remedy)


def llama_builds(target: Environment, options: argparse.Namespace) -> Iterator[bool]:
    """Each step installs the next build to try, and yields whether that is the one which was there already."""
    wants_own_build = options.compile or os.environ.get("CMAKE_ARGS")
    if not (wants_own_build or options.cuda) and target.has(*pin("llama-cpp-python").split("==")):
        yield True
    if wants_own_build:
        why_compile = "You asked for your own build of llama.cpp."
    elif why_compile := fetch_llama(target, options):
        say(why_compile)
    else:
        yield False
        why_compile = "The ready-made llama.cpp does not run here."
    if (compiler := find_compiler()) is None:
        remedy = COMPILER_REMEDIES.get(sys.platform, "Install g++ or clang++")
        sys.exit(f"{why_compile} It must be compiled, and there is no C++ compiler. {remedy}, then install again.")
    if options.cuda and not has_cuda_toolkit():
        sys.exit(f"{why_compile} It must be compiled, and there is no CUDA toolkit. Install that, or leave out --cuda.")
    for flags in CPU_FLAGS:
        compile_llama(target, compiler, flags, is_for_cuda=bool(options.cuda))
        yield False
    sys.exit("Not even the plainest llama.cpp runs here. Name another compiler in CC and CXX, then install again.")


def fetch_llama(target: Environment, options: argparse.Namespace) -> str:
    """Install a ready-made build. Returns why not, if it could not."""
    kind = "metal" if sys.platform == "darwin" and not is_intel_mac() else "cpu"
    if options.cuda:
        wanted = tuple(map(int, options.cuda.split(".")))
        if not (fitting := [it for it in CUDA_WHEELS if it[0] == wanted[0] and it <= wanted]):
            versions = ", ".join("{}.{}".format(*it) for it in CUDA_WHEELS)
            return f"No ready-made llama.cpp fits CUDA {options.cuda}: they are for {versions}."
        kind = "cu{}{}".format(*fitting[-1])
    say(f"Looking for a ready-made llama.cpp ({kind}).")
    index = ["--only-binary=:all:", "--retries=1", "--index-url", f"{options.wheels.rstrip('/')}/{kind}"]
    # Only when it is this verbose does pip say that an index failed, and not just that it found nothing.
    done = execute([*target.pip_install, "-vv", "--no-deps", "--force-reinstall", *index, pin("llama-cpp-python")])
    if done.returncode == 0:
        return ""
    if remedy := remedy_in(done.stdout):
        sys.exit(f"Could not install llama.cpp. {remedy}, then install again.")
    is_down = re.search(rf"Could not fetch URL \S+/{kind}/\S+ (?!404)|Max retries exceeded|HTTP error", done.stdout)
    return f"{options.wheels} {'could not be reached for a' if is_down else 'has no fitting'} ready-made llama.cpp."


def prove_llama(target: Environment, *, is_kept: bool) -> str:
    """Run a tiny model, as the server would. Returns what went wrong, if another build might mend that."""
    say("Testing llama.cpp.")
    done = execute([target.python, "-P", "-m", "moorline_server.models.proof"])
    line = done.stdout.strip().rpartition("\n")[2]
    if done.returncode == 0:
        say(line)
        return ""
    if done.returncode != BAD_BUILD and not is_kept:
        sys.exit(done.stdout.strip())
    return line or "The test of llama.cpp crashed."


def compile_llama(target: Environment, compiler: str, cpu_flags: str, *, is_for_cuda: bool) -> None:
    """`compiler` is what it says of its version."""
    say("Compiling llama.cpp, which takes 5 to 15 minutes unless pip has kept an earlier build.")
    script = Path(tempfile.gettempdir(), "unused.cmake")
    script.write_text(UNUSED_LIBRARIES, encoding="ascii")
    variables = {"SKBUILD_CMAKE_DEFINE": f"CMAKE_PROJECT_INCLUDE={script.as_posix()}"}
    flags = ["-DGGML_CUDA=on" if is_for_cuda else "", "-DGGML_METAL=OFF" if is_intel_mac() else ""]
    if miscompiles_amx(compiler):
        flags.append("-DGGML_AMX_INT8=OFF")
        variables.update({name: f"{os.environ.get(name, '')} {WITHOUT_AMX}" for name in ("CFLAGS", "CXXFLAGS")})
    variables["CMAKE_ARGS"] = " ".join(filter(None, [*flags, os.environ.get("CMAKE_ARGS"), cpu_flags]))
    # pip would reuse a build that it has kept, whatever flags that was made with.
    cache = ["--no-cache-dir"] if variables["CMAKE_ARGS"] else []
    command = [*target.pip_install, "-v", "--no-deps", "--force-reinstall", *cache, pin("llama-cpp-python")]
    run(command, "compile llama.cpp", progress_of_build, variables, "Mend what the log names")


def is_intel_mac() -> bool:
    """Metal writes garbage there."""
    return (sys.platform, platform.machine()) == ("darwin", "x86_64")


def miscompiles_amx(compiler: str) -> bool:
    """Older ones than gcc 11 know neither AMX nor the flags that turn it off."""
    gcc = re.search(r"\) (\d+)\.\d+\.\d+", compiler) if "clang" not in compiler else None
    has_amx = CPU_INFO.exists() and b"amx_tile" in CPU_INFO.read_bytes()
    return has_amx and gcc is not None and 11 <= int(gcc[1]) < FIRST_GCC_FOR_AMX


def progress_of_build(line: str) -> str:
    """From Ninja's `[3/200]` or Make's `[ 42%]`, in steps of five."""
    step = re.match(r"\s*\[ *(\d+)(?:/([1-9]\d*)|%)\] (?:.*\b(?:Building|Linking)\b|.* -c )", line)
    return f"Compiling llama.cpp: {100 * int(step[1]) // int(step[2] or 100) // 5 * 5}%" if step else ""


def find_compiler() -> str | None:
    """What it says of its version. Each is run, since a Mac has a `c++` that only offers to install one."""
    for name in [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]:
        if (done := execute([*name.split(), "--version"])).returncode == 0:
            return done.stdout
    vswhere = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer/vswhere.exe")
    query = ["-products", "*", "-requires", "Microsoft.VisualStudio.Component.VC.Tools.*", "-property", "instanceId"]
    return (execute([str(vswhere), *query]).stdout.strip() or None) if IS_WINDOWS and vswhere.exists() else None


def has_cuda_toolkit() -> bool:
    """Where CMake looks for its compiler."""
    folders = [os.environ.get("CUDA_PATH"), os.environ.get("CUDAToolkit_ROOT"), "/usr/local/cuda"]  # noqa: SIM112
    names = [os.environ.get("CUDACXX", "nvcc"), *(os.path.join(it, "bin", "nvcc") for it in folders if it)]
    return any(map(shutil.which, names))


def install_cpu_torch(target: Environment) -> None:
    """From the indexes that pip is set up with, if one of them has it."""
    command = [*target.pip_install, "--no-deps", f"{pin('torch')}+cpu"]
    say("Installing PyTorch's CPU build.")
    if execute(command).returncode:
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


def remedy_in(log: str) -> str:
    return next((remedy for pattern, remedy in REMEDIES_BY_LOG.items() if re.search(pattern, log)), "")


def run(
    command: list[str],
    purpose: str,
    progress_of: Callable[[str], str] = lambda _line: "",
    variables: dict[str, str] | None = None,
    remedy: str = "Check the network and the free disk space",
) -> None:
    """Execute a command that must succeed. Its own output is shown only if it fails."""
    if (done := execute(command, progress_of, variables)).returncode:
        log = "".join(f"{line}\n" for line in done.stdout.splitlines()[-40:])
        sys.exit(f"{log}Could not {purpose}. {remedy_in(done.stdout) or remedy}, then install again.")


def execute(
    command: list[str], progress_of: Callable[[str], str] = lambda _line: "", variables: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """`progress_of` turns a line of the output into one for the user. The command can ask no question."""
    if not shutil.which(command[0]):
        return subprocess.CompletedProcess(command, 127, f"{command[0]} was not found.")
    log = []
    told = ""
    with subprocess.Popen(
        command if IS_WINDOWS else ["/bin/sh", "-c", WITH_WATCHER, "sh", *command],
        cwd=SOURCE,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL if IS_WINDOWS else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        text=True,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            log.append(line)
            if (progress := progress_of(line)) and progress != told:
                say(told := progress)
        return subprocess.CompletedProcess(command, process.wait(), "".join(log))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run it again to go on.")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"Could not install Moorline ({error}). Check that the disk has 2 GB free, and may be written to.")
