"""Why llama.cpp failed and what to do about it, in the user's words. Never imports it."""

import ctypes.util
import os
import re
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

ILLEGAL_INSTRUCTION = "died of an illegal instruction"
# With Moorline's own Python, since one that an editor installed is not the one on the PATH.
REBUILD = (
    f'"{sys.executable}" -m pip install --force-reinstall --no-deps --no-cache-dir '
    "--no-binary llama-cpp-python llama-cpp-python==0.3.38"
)
_WINDOWS_ILLEGAL_INSTRUCTION = 0xC000001D


def cause_of_exit(code: int) -> str:
    """`code` is a signal's number made negative, or an exit status. The result follows "llama.cpp" in a sentence."""
    if code in (-signal.SIGILL, _WINDOWS_ILLEGAL_INSTRUCTION):
        return ILLEGAL_INSTRUCTION
    return f"crashed ({signal.strsignal(-code) if code < 0 else f'exit {code:#x}' if code > 255 else f'exit {code}'})"


def cause_of_error(error: Exception) -> str:
    """On Windows, ctypes turns a fault in a library into an error, which spells its status with a sign or in hex."""
    if re.search("-1073741795|0xc000001d", str(error), re.IGNORECASE):
        return ILLEGAL_INSTRUCTION
    text = re.sub(r"^Failed to load shared library '.*?': ", "", str(error).strip())
    return f"failed ({(text or type(error).__name__).splitlines()[0][:300].rstrip('.')})"


def build_problem(failure: str) -> str:
    """One line for a build that is at fault."""
    why = "It was built for a newer CPU, or by a faulty compiler. " if ILLEGAL_INSTRUCTION in failure else ""
    return (
        f"This build of llama.cpp {failure}. {why}Run Moorline's installer with --compile, "
        f"or set CMAKE_ARGS=-DGGML_NATIVE=OFF and run: {REBUILD}"
    )


def model_problem(failure: str, model_name: str) -> str:
    """One line for a failure on one model, by a build that ran the tiny one. No file can cause a wrong instruction."""
    if ILLEGAL_INSTRUCTION in failure:
        return build_problem(failure)
    return (
        f"llama.cpp {failure} on the model {model_name}. Free some memory, fetch the model again, or choose another. "
        f"`moorline doctor --model {model_name}` tests both, and lets it be tried again."
    )


def missing_from_system(load_error: str) -> str:
    """One line for what no other build would mend, if the error comes of that. Windows never names a missing DLL."""
    lacks_a_dll = "Could not find module" in load_error
    if lacks_a_dll and not all(map(ctypes.util.find_library, ("msvcp140", "vcomp140"))):
        return "llama.cpp needs Microsoft's Visual C++ runtime. Install https://aka.ms/vs/17/release/vc_redist.x64.exe"
    if "libcuda.so" in load_error:
        return "This build of llama.cpp needs NVIDIA's driver. Install that, or install Moorline without --cuda."
    if re.search("libcu(dart|blas)", load_error) or (lacks_a_dll and any("cuda" in it.name for it in build_files())):
        return "This build of llama.cpp needs its CUDA toolkit. Install that, or install Moorline without --cuda."
    return ""


def build_files() -> list[Path]:
    """The modules and libraries that importing llama_cpp would start with."""
    module = sys.modules.get("llama_cpp")
    origin = getattr(module, "__file__", None) if module else getattr(find_spec("llama_cpp"), "origin", None)
    if not origin:
        return []
    package = Path(origin).parent
    modules = package.glob("*.py") if Path(origin).stem == "__init__" else [Path(origin)]
    return sorted([*modules, *Path(os.environ.get("LLAMA_CPP_LIB_PATH") or package / "lib").glob("*")])
