"""Compare a function's old parameters with its new ones."""

from dataclasses import dataclass
from functools import cached_property

from moorline_server.languages.interface import FunctionHeader


@dataclass(frozen=True)
class ParameterChange:
    """Two headers of one function. A new name in the place of a vanished one is a rename, which has its own plan."""

    old: FunctionHeader
    new: FunctionHeader

    def name_now(self, name: str) -> str:
        return self._renamed.get(name, name)

    @cached_property
    def added(self) -> list[str]:
        known = set(map(self.name_now, self.old.names))
        return [name for name in self.new.names if name not in known]

    @cached_property
    def removed(self) -> list[str]:
        return [name for name in self.old.names if self.name_now(name) not in self.new.names]

    @cached_property
    def leaves_calls_alone(self) -> bool:
        """Whether every call that fitted means what it did."""
        old = self.old
        new = self.new
        now = {it.name: (place, it) for place, it in enumerate(new.parameters)}
        for old_place, was in enumerate(old.parameters):
            place, it = now.pop(self.name_now(was.name), (0, None))
            if it is None or it.is_required > was.is_required or it.is_nameable < was.is_nameable:
                return False
            if was.is_positional and (not it.is_positional or place != old_place):
                return False
        takes_an_argument = (it.is_required or (it.is_positional and old.takes_any_count) for _, it in now.values())
        gathers = new.takes_any_count >= old.takes_any_count and new.takes_any_keyword >= old.takes_any_keyword
        return gathers and not any(takes_an_argument)

    @property
    def keeps_the_shape(self) -> bool:
        """Whether overrides, too, can stay as they are."""
        return self.leaves_calls_alone and not self.added

    @cached_property
    def _renamed(self) -> dict[str, str]:
        was = self.old.names
        now = self.new.names
        return {one: other for one, other in zip(was, now, strict=False) if one not in now and other not in was}
