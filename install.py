"""Install Moorline from this clone into its .venv, on Linux, macOS or Windows. Run it again to upgrade."""

# It runs before anything is installed, so it uses the standard library alone.
from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

CLONE = Path(__file__).resolve().parent
IS_WINDOWS = sys.platform == "win32"
SCRIPTS = CLONE / ".venv" / ("Scripts" if IS_WINDOWS else "bin")
PYTHON, PROGRAM = (SCRIPTS / (name + ".exe" * IS_WINDOWS) for name in ("python", "moorline"))
PIP_INSTALL = [str(PYTHON), "-I", "-m", "pip", "install", "--disable-pip-version-check"]

# PyPI has only the source of llama-cpp-python, and on Linux only a torch that brings several GB of CUDA.
LLAMA_WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"
TORCH_WHEELS = "https://download.pytorch.org/whl/cpu"
COMPILER_REMEDIES = {
    "darwin": "Run `xcode-select --install`",
    "win32": 'Install Visual Studio\'s Build Tools with "Desktop development with C++"',
}


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Moorline needs Python 3.11 or later. Name one, as in: python3.12 install.py")
    options = parse_arguments()
    if not (PYTHON.exists() and succeeds([*PIP_INSTALL, "--help"])):
        run([sys.executable, "-m", "venv", "--clear", str(SCRIPTS.parent)], "make a virtual environment")
    is_ready_made = install_llama(options)
    if sys.platform == "linux":
        install_cpu_torch()
    print("Installing Moorline and its libraries, which takes a few minutes the first time.", flush=True)
    project = f"{CLONE}[dev]" if options.dev else str(CLONE)
    versions = ["-c", "constraints.txt"] if pins_have_wheels() else ["--prefer-binary"]
    run([*PIP_INSTALL, "-q", *versions, "-e", project], "install Moorline")
    if is_ready_made and not llama_loads():
        print("The ready-made llama.cpp does not run on this machine.")
        compile_llama(options)
    program = PROGRAM if options.no_link else link_program(options.bin.expanduser().absolute())
    print(f"Installed {program}")
    if not options.no_link and not shutil.which("moorline"):
        print(f"{program.parent} is not on your PATH. Add it, or give your editor the program's full path.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", metavar="VERSION", help="run models on an NVIDIA GPU, with this CUDA, such as 12.4")
    parser.add_argument("--compile", action="store_true", help="compile llama.cpp even if a ready-made one fits")
    parser.add_argument("--wheels", default=LLAMA_WHEELS, metavar="URL", help="a mirror of llama-cpp-python's wheels")
    parser.add_argument("--bin", type=Path, default="~/.local/bin", metavar="DIR", help="where to put the program")
    parser.add_argument("--no-link", action="store_true", help="leave the program in .venv alone")
    parser.add_argument("--dev", action="store_true", help="install the tools for tests and benchmarks too")
    options = parser.parse_args()
    if options.cuda and not re.fullmatch(r"\d\d\.\d", options.cuda):
        parser.error("give --cuda the version that `nvidia-smi` prints, such as 12.4")
    return options


def install_llama(options: argparse.Namespace) -> bool:
    """Keep a build that works, unless another is asked for. Return whether a ready-made one was installed."""
    wants_own_build = options.compile or os.environ.get("CMAKE_ARGS")
    if not (wants_own_build or options.cuda) and llama_loads():
        return False
    if not wants_own_build:
        kind = f"cu{options.cuda.replace('.', '')}" if options.cuda else "metal" if sys.platform == "darwin" else "cpu"
        print(f"Looking for a ready-made llama.cpp ({kind}).", flush=True)
        index = ["--only-binary=:all:", "--retries=1", "--index-url", f"{options.wheels.rstrip('/')}/{kind}"]
        if succeeds([*PIP_INSTALL, "--no-deps", "--force-reinstall", *index, pin("llama-cpp-python")]):
            return True
        print(f"None that fits this machine could be fetched from {options.wheels}.")
    compile_llama(options)
    return False


def llama_loads() -> bool:
    """In a process of its own, since a build for another CPU kills the one that starts it."""
    version = pin("llama-cpp-python").partition("==")[2]
    check = f"import llama_cpp; assert llama_cpp.__version__ == {version!r}; llama_cpp.llama_backend_init()"
    return succeeds([str(PYTHON), "-I", "-c", check])


def compile_llama(options: argparse.Namespace) -> None:
    if not has_compiler():
        remedy = COMPILER_REMEDIES.get(sys.platform, "Install g++ or clang++")
        sys.exit(f"llama.cpp must be compiled, and there is no C++ compiler. {remedy}, then run this again.")
    print("Compiling llama.cpp, which takes 5 to 15 minutes unless pip has kept an earlier build.", flush=True)
    flags = " ".join(filter(None, ["-DGGML_CUDA=on" if options.cuda else "", os.environ.get("CMAKE_ARGS")]))
    # pip would reuse a build that it has kept, whatever flags that was made with.
    cache = ["--no-cache-dir"] if flags else []
    command = [*PIP_INSTALL, "-v", "--no-deps", "--force-reinstall", *cache, pin("llama-cpp-python")]
    environment = {**os.environ, "CMAKE_ARGS": f"-DLLAVA_BUILD=OFF {flags}".strip()}  # Moorline reads no images
    log, told = [], 0
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as build:
        for line in build.stdout or ():
            log.append(line)
            if (percent := percent_built(line)) >= told + 10:
                told = percent
                print(f"  {percent}%", flush=True)
    if build.returncode:
        sys.exit("".join(log[-40:]) + "Could not compile llama.cpp. The lines above say why.")


def percent_built(line: str) -> int:
    """From Ninja's `[3/200]` or Make's `[ 42%]`."""
    step = re.match(r"\s*\[ *(\d+)(?:/([1-9]\d*)|%)\]", line)
    return 100 * int(step[1]) // int(step[2] or 100) if step else 0


def has_compiler() -> bool:
    """Each is run, since a Mac has a `c++` that only offers to install one."""
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    if any(succeeds([*name.split(), "--version"]) for name in names):
        return True
    vswhere = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer/vswhere.exe")
    query = ["-products", "*", "-requires", "Microsoft.VisualStudio.Component.VC.Tools.*", "-property", "instanceId"]
    return IS_WINDOWS and vswhere.exists() and bool(subprocess.check_output([vswhere, *query]).strip())


def pins_have_wheels() -> bool:
    """On a Mac, the pinned torch and ONNX Runtime need Apple's own processor and macOS 14."""
    release, _, processor = platform.mac_ver()
    return not release or (processor == "arm64" and int(release.partition(".")[0]) >= 14)


def install_cpu_torch() -> None:
    """From the indexes that pip is set up with, if one of them has it."""
    command = [*PIP_INSTALL, "-q", "--no-deps", f"{pin('torch')}+cpu"]
    print("Installing PyTorch's CPU build.", flush=True)
    if not succeeds(command):
        run([*command, "--index-url", TORCH_WHEELS], "install PyTorch")


def link_program(folder: Path) -> Path:
    """On Windows a link needs rights that users lack, but the launcher knows its Python wherever it is copied."""
    target = folder / PROGRAM.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder.resolve() != SCRIPTS.resolve():
            target.unlink(missing_ok=True)
            (shutil.copy2 if IS_WINDOWS else os.symlink)(PROGRAM, target)
    except OSError as error:
        sys.exit(f"Could not write {target} ({error.strerror}). Close your editor, or name another folder with --bin.")
    return target


def pin(name: str) -> str:
    """NAME==VERSION, from the first line of constraints.txt for that name."""
    lines = (CLONE / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return next(line.partition(";")[0].strip() for line in lines if line.startswith(f"{name}=="))


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except FileNotFoundError:
        return False


def run(command: list[str], purpose: str) -> None:
    if subprocess.run(command, cwd=CLONE, check=False).returncode:
        sys.exit(f"Could not {purpose}. The lines above say why.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run it again to go on.")
