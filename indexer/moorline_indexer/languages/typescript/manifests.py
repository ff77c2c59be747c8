"""The values in a package.json or a tsconfig.json, which may be of any type."""

import re
from collections.abc import Mapping
from typing import Any

# An import's package, and the path inside it.
PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")


def mapping_in(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings_in(value: object) -> list[str]:
    """All the strings of a JSON value, in order."""
    if isinstance(value, dict | list):
        return [it for part in (value.values() if isinstance(value, dict) else value) for it in strings_in(part)]
    return [value] if isinstance(value, str) else []


def exports_in(fields: Mapping[str, object]) -> dict[str, Any]:
    """A manifest's `exports` by subpath, though it may spell out only that of the package itself."""
    exports = mapping_in(fields.get("exports"))
    return exports if any(key.startswith(".") for key in exports) else {".": fields.get("exports")}


def mapped(patterns: Mapping[str, object], specifier: str) -> list[str]:
    """The targets of the pattern that fits best. A `*` in it stands for any text."""
    for pattern in sorted(patterns, key=lambda it: (it != specifier, -it.find("*"))):
        head, star, tail = pattern.partition("*")
        if pattern == specifier or (star and specifier.startswith(head) and specifier.endswith(tail)):
            rest = specifier.removeprefix(head).removesuffix(tail)
            return [target.replace("*", rest) for target in strings_in(patterns[pattern])]
    return []
