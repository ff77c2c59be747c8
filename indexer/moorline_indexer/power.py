"""Whether the machine runs on its battery, when background work should ease off."""

import psutil
from cachetools.func import ttl_cache

# Asking reads files or calls the system, which is too slow to do at every key.
_MEMORY_SECONDS = 30


@ttl_cache(maxsize=1, ttl=_MEMORY_SECONDS)
def is_on_battery() -> bool:
    try:
        battery = psutil.sensors_battery()
    except (AttributeError, OSError, RuntimeError, ValueError):
        return False
    return battery is not None and battery.power_plugged is False
