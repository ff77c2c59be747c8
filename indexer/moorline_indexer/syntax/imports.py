"""What an import binds, in any language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Import:
    """One name that an import statement binds."""

    module: str  # as written, with the dots of a relative import
    name: str  # what is taken from the module: a name, "*", or nothing for `import module`
    alias: str
    line: int  # from 1

    @property
    def bound_name(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]
