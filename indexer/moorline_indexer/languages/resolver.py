"""The facade of exact lookups."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from moorline_indexer.languages.python.environment import find_environment
from moorline_indexer.languages.python.library_names import read_library_names as read_libraries
from moorline_indexer.languages.python.resolver import Resolver

__all__ = ["Resolver", "environments_of", "read_libraries"]


@dataclass(frozen=True)
class EnvironmentReport:
    """Where one language's installed libraries were found, worded for the user."""

    language: str
    status: Literal["ok", "note", "problem"]
    message: str
    path: Path | None = None


def environments_of(root: Path, chosen: Path | None) -> list[EnvironmentReport]:
    found = find_environment(root, chosen)
    remedy = "Set `environment` to its folder or its interpreter."
    if chosen and found.path != chosen.absolute():
        return [EnvironmentReport("python", "problem", f"{chosen} is not a Python environment. {remedy}", found.path)]
    if found.path is None:
        message = f"No environment was found, so installed packages are unknown. {remedy}"
        return [EnvironmentReport("python", "note", message)]
    name = "Python {}.{}".format(*found.version) if found.version else "Python"
    stand_in = "" if found.own_standard_library else " Its standard library was not found, so Moorline's own stands in."
    return [EnvironmentReport("python", "ok", f"{name} in {found.path} ({found.origin}).{stand_in}", found.path)]
