"""What the user is doing, as far as background work should care: which file is open, and whether keys are coming."""

import time

from moorline_indexer.power import is_on_battery

# About as long as one suggestion and the look ahead after it.
_QUIET_SECONDS = 0.4
# Steady typing slows the index down, but does not stop it.
_LONGEST_WAIT_SECONDS = 2.0
# A little longer than embedding one chunk, so that on battery the cores rest more than half of the time.
_BATTERY_REST_SECONDS = 0.03


class Attention:
    """Where and when the user last asked for a suggestion."""

    def __init__(self) -> None:
        self.path = ""
        self._quiet_until = 0.0

    def turn_to(self, path: str) -> None:
        self.path = path
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def give_way(self) -> None:
        """Called between small pieces of bulk work. The model's threads wait for each other, so any rival slows all."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while (wait := min(self._quiet_until, deadline) - time.monotonic()) > 0:
            time.sleep(wait)
        if is_on_battery():
            time.sleep(_BATTERY_REST_SECONDS)

    def distance_of(self, path: str) -> int:
        """Lower for a file that shares more folders with the open one."""
        pairs = zip(path.split("/"), self.path.split("/"), strict=False)
        return -next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), path.count("/") + 1)
