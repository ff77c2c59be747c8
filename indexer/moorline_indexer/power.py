"""Whether the machine runs on its battery, when background work should ease off."""

import time
from functools import lru_cache

import psutil

_MEMORY_SECONDS = 30


def is_on_battery() -> bool:
    return _ask(int(time.monotonic() // _MEMORY_SECONDS))


@lru_cache(maxsize=1)
def _ask(_period: int) -> bool:
    try:
        battery = psutil.sensors_battery()
    except (AttributeError, OSError, RuntimeError, ValueError):
        return False
    return battery is not None and battery.power_plugged is False
