"""A crash of llama.cpp that no trial foresaw: tell it in one line, and bar that model on that build.

The model runs in this process, so nothing can save the process. An editor starts it again, and it must not crash twice.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import traceback
from functools import cache
from pathlib import Path
from typing import ClassVar, NoReturn, Self

from moorline_indexer.errors import MoorlineError
from moorline_server.models.proof.causes import cause_of_error, cause_of_exit, model_problem
from moorline_server.models.proof.verdicts import digest, records_home

# A crash may leave the allocator locked. The process then ends without its last line.
_LAST_LINE_SECONDS = 5
# The packages that call the other native code in this process: the parsers and SQLite.
_OTHER_CALLERS = ("moorline_indexer", "moorline_server.languages")

# Several of llama.cpp's threads may crash at once.
_dying = threading.Lock()


class CrashGuard:
    """Entered around each call into llama.cpp. A crash is laid to the model whose guard was entered last."""

    last: ClassVar["CrashGuard"]

    def __init__(self, model_name: str, file: Path, identity: str) -> None:
        """Raises `MoorlineError` if the file has crashed under this `identity`, which is that of its verdict."""
        self.model_name = model_name
        self.record = records_home() / f"{digest(str(file))}-{identity}.crash"
        with contextlib.suppress(OSError):
            raise MoorlineError(model_problem(self.record.read_text("utf-8", "replace"), model_name))

    def __enter__(self) -> Self:
        CrashGuard.last = self
        _handle_crashes()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, OSError):  # how ctypes tells a fault on Windows. The library cannot be used after it
            _die(cause_of_error(error))


def forget_crashes(file: Path) -> str:
    """Let a model be loaded again. Returns how it crashed, if it did."""
    cause = ""
    for record in records_home().glob(f"{digest(str(file))}-*.crash"):
        with contextlib.suppress(OSError):
            cause = record.read_text("utf-8", "replace")
            record.unlink()
    return cause


@cache
def _handle_crashes() -> list[object]:
    """Through C, since a handler set by `signal.signal` runs too late. The cache keeps the callbacks alive."""
    on_signal = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda number: _die(cause_of_exit(-number)))
    if sys.platform == "win32":
        status = ctypes.POINTER(ctypes.POINTER(ctypes.c_uint32))  # the first field of the first field
        on_fault = ctypes.WINFUNCTYPE(ctypes.c_long, status)(lambda fault: _die(cause_of_exit(fault[0][0])))
        ctypes.windll.kernel32.SetUnhandledExceptionFilter(on_fault)
        ctypes.cdll.ucrtbase.signal(signal.SIGABRT, on_signal)
        return [on_signal, on_fault]
    for number in (signal.SIGILL, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGABRT, signal.SIGTRAP):
        ctypes.CDLL(None).signal(number, on_signal)
    return [on_signal]


def _die(cause: str) -> NoReturn:
    try:
        if sys.platform != "win32":
            signal.alarm(_LAST_LINE_SECONDS)
        _dying.acquire()
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
        if caller := next((name for name in modules if name.startswith(_OTHER_CALLERS)), ""):
            line = f"Moorline {cause} in {caller}. Please report it."
        else:
            guard = CrashGuard.last
            line = model_problem(cause, guard.model_name)
            with contextlib.suppress(OSError):
                guard.record.write_text(cause, encoding="utf-8")
        os.write(2, f"{line}\n".encode(errors="replace"))
    finally:
        os._exit(1)
