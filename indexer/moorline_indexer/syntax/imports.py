"""Read Python's import statements."""

from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.syntax.parsing import text_of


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

    @property
    def statement(self) -> str:
        statement = f"from {self.module} import {self.name}" if self.name else f"import {self.module}"
        return f"{statement} as {self.alias}" if self.alias else statement


def read_imports(statement: Node) -> list[tuple[Import, Node]]:
    """Each import of the statement, with the node that names it."""
    origin = statement.child_by_field_name("module_name")
    parts = statement.children_by_field_name("name")
    parts += [child for child in statement.named_children if child.type == "wildcard_import"]
    is_future = statement.type == "future_import_statement"
    imports = []
    for part in parts:
        alias = part.child_by_field_name("alias")
        target = _dotted(part.child_by_field_name("name") or part)
        module, name = (_dotted(origin), target) if origin else ("__future__", target) if is_future else (target, "")
        imports.append((Import(module, name, text_of(alias), part.start_point[0] + 1), alias or part))
    return imports


def _dotted(node: Node) -> str:
    return "".join(text_of(node).replace("\\", "").split())
