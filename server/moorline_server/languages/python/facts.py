"""What is known for certain at a line of Python: the names in scope, a receiver's members, a callee's keywords."""

import heapq
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

from moorline_indexer.languages.python.members import Members
from moorline_indexer.languages.python.parsing import parse_expression
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.python.scopes import Binding, Module
from moorline_indexer.languages.python.values import UNKNOWN, ScopePoint, Values
from moorline_indexer.languages.sources import is_in_workspace
from moorline_indexer.memo import memoised_method
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import indentation, lex
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import IDENTIFIER
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.name_set import NameSet
from moorline_server.analysis.semantics import Signature
from moorline_server.analysis.slots import Role
from moorline_server.languages.python.importer import Importer
from moorline_server.languages.python.occurrences import Occurrences
from moorline_server.languages.python.slots import names_bound_in
from moorline_server.languages.words import ALWAYS_IN_SCOPE

# Besides the built-ins of the Python that runs Moorline: those of other systems and versions, and implicit names.
_ALWAYS_THERE = ALWAYS_IN_SCOPE | {
    "type", "WindowsError", "PythonFinalizationError", "reveal_type", "__file__", "__class__", "__path__",
    "__builtins__", "__annotations__", "__qualname__", "__module__", "__cached__",
}  # fmt: skip
# IPython adds these, in a notebook and in a script that is run cell by cell.
_IN_A_NOTEBOOK = frozenset({"display", "get_ipython", "In", "Out"})
# A test of a value's type, or a comprehension's `for`, stands within this many lines of where it matters.
_NEARBY_LINES = 40
# A member that a workspace relies on shows up within this many uses of its receiver, which take 2 ms to read.
_CHUNKS_OF_USES = 60
# Each unused name costs a search of the whole file, and one that was just defined is the one about to be used.
_MAX_PRIVATE_NAMES = 20
_LISTS_REQUIREMENTS = re.compile(r".*requirements.*\.(?:txt|in)$|pyproject\.toml|setup\.|Pipfile$|environment\.y")
# These run in environments of their own.
_RUN_BY_OTHER_TOOLS = ("setup.py", "conf.py", "noxfile.py")
# What is imported under such a line is expected to be missing from some versions.
_GUARDS_AN_IMPORT = re.compile(r"\s*(?:try:|except .*(?:Import|ModuleNotFound)Error|(?:el)?if .*(?i:version))")
# A longer function is generated, and reading it at each line would be slow.
_MAX_FUNCTION_CHARACTERS = 20_000


class Facts:
    """The resolver's answers for one line of one state of the workspace, each worked out once."""

    def __init__(self, resolver: PythonResolver, context: CursorContext) -> None:
        self._resolver = resolver
        self.module = resolver.module(context.path)
        self._row = context.row
        self._context = context
        self.importer = Importer(resolver, self.module)
        self.occurrences = Occurrences(self.module, context.row, resolver.names)

    @cached_property
    def place(self) -> ScopePoint:
        row = self._row
        root = self.module.scope.node
        column = len(indentation(self.module.lines[row]))
        node = root.descendant_for_point_range((row, column), (row, column)) or root
        return ScopePoint(self.module.scope_of(node), node)

    @cached_property
    def local_names(self) -> frozenset[str]:
        scopes = [scope for scope in self.place.scope.visible() if scope.parent]
        bound = (name for scope in scopes for name in (*scope.contents.names, *scope.contents.outer_names))
        return frozenset((*bound, *self.place.scope.type_parameters(), *self._names_lost_to_an_error()))

    @cached_property
    def global_names(self) -> frozenset[str]:
        return frozenset(self._resolver.names.globals_of(self.module)[0])

    @cached_property
    def in_scope(self) -> NameSet:
        """With what the rest of the cursor's statement binds, as in `[row for row in rows]`."""
        context = self._context
        text = self.module.text
        is_open = context.lex(context.statement + context.line_suffix).brackets
        below = self.module.lines[self._row + 1 : self._row + _NEARBY_LINES] if is_open else []
        rest = re.split(r"\n\s*\n", "\n".join([context.line_suffix, *below]), maxsplit=1)[0]
        later = names_bound_in("\n".join(re.findall(r"\bfor [^\n]*? in\b(?![^\n]*:$)", rest, re.MULTILINE)))
        is_a_notebook = ".ipynb" in context.path or text.startswith("# %%") or "\n# %%" in text
        always = _ALWAYS_THERE | _IN_A_NOTEBOOK if is_a_notebook else _ALWAYS_THERE
        return NameSet(always.union(self.local_names, self.global_names, later))

    @property
    def knows_all_globals(self) -> bool:
        """False after a star import that cannot be followed, for one."""
        return self._resolver.names.globals_of(self.module)[1]

    @property
    def may_import(self) -> bool:
        """False where a star import that cannot be followed may already have brought the name in."""
        return self.knows_all_globals or not self.module.scope.contents.star_imports

    @cached_property
    def unused_locals(self) -> frozenset[str]:
        """Bound in this function and never read: what the next line is likely to need."""
        scope = self.place.scope
        if not scope.is_function or scope.node.end_byte - scope.node.start_byte > _MAX_FUNCTION_CHARACTERS:
            return frozenset()
        counts = Counter(re.findall(r"(?<![\w.])\w+", lex(text_of(scope.node), PYTHON).code))
        return frozenset(name for name in scope.contents.names if counts[name] == 1) - {"self", "cls"}

    @cached_property
    def unused_globals(self) -> frozenset[str]:
        """Imported, or private to the module and defined nearby, and never read."""
        scopes = (scope for scope in self.place.scope.visible() if not scope.is_class)
        bindings = [found[0] for scope in scopes for found in scope.contents.names.values() if len(found) == 1]
        imported = [it for it in bindings if it.imported and it.imported.module != "__future__"]
        private = (it for it in bindings if it.name[0] == "_" and not it.name.endswith("__") and not it.scope.parent)
        nearest = heapq.nsmallest(_MAX_PRIVATE_NAMES, private, key=lambda it: abs(it.node.start_point[0] - self._row))
        return frozenset(it.name for it in (*imported, *nearest) if not self.occurrences.is_read(it.name, it.node))

    def is_tested(self, expression: str, before: str) -> bool:
        """Whether nearby code asks what the expression is, in which case it may not be what it was declared as."""
        asks = rf"(?:\b(?:_?is\w+|hasattr|type|callable)\(\s*|match +){re.escape(expression)}\s*[,):]"
        return any(expression in text and re.search(asks, text) for text in (before, self._nearby))

    def may_be_installed_later(self, start: str, before: str, *, whole: bool) -> bool:
        """For a package that is missing: it may be optional, or be named by another file, such as a requirement."""
        catalog = self._resolver.sources.catalog
        is_guarded = before.rpartition("\n")[2].startswith((" ", "\t"))
        if is_guarded or not self._resolver.environment.packages or start[0] == "_" or "sys.path" in self.module.text:
            return True
        if start.lower() in self._requirements or self.module.path.endswith(_RUN_BY_OTHER_TOOLS):
            return True
        if not whole:
            return catalog.spells_prefix(start)
        return any(chunk.path != self.module.path for chunk in catalog.chunks_with_run([start], _CHUNKS_OF_USES))

    @memoised_method()
    def members_used_elsewhere(self, receiver: str) -> NameSet:
        """What other files take from a receiver of this name, as with `request.user`, which a middleware sets."""
        word = receiver.rpartition(".")[2]
        is_telling = word.isidentifier() and word not in ("self", "cls")
        chunks = self._resolver.sources.catalog.chunks_with_run([word], _CHUNKS_OF_USES) if is_telling else []
        texts = (it.text for it in chunks if it.path != self.module.path and it.path.endswith(".py"))
        return NameSet(re.findall(rf"\b{re.escape(word)}\.(\w+)", "\n".join(texts)))

    def values(self, expression: str) -> Values:
        node = parse_expression(expression)
        return self._resolver.inference.infer(node, self._place_for(expression)) if node else UNKNOWN

    def bindings(self, expression: str) -> list[Binding]:
        """Where go-to-definition would lead from a name or an attribute."""
        node = parse_expression(expression)
        is_name = node and node.type in ("identifier", "attribute")
        targets = self._resolver.inference.targets(node, self._place_for(expression)) if node and is_name else []
        return [target for target in targets if isinstance(target, Binding)]

    @memoised_method()
    def kinds(self, expression: str) -> frozenset[str]:
        """Of the definitions that a name or an attribute leads to. A property is not a function here."""
        bindings = self.bindings(expression)
        return frozenset("property" if "property" in "".join(it.decorators) else it.kind for it in bindings)

    @memoised_method()
    def members(self, role: Role, owner: str) -> Members:
        """For a slot after a dot, or in an import."""
        if role is Role.ATTRIBUTE:
            return self._resolver.members(self.values(owner))
        above = next((line for line in reversed(self.module.lines[: self._row]) if line.strip()), "")
        members = self._in_a_module(role, owner)
        return Members(members.defined, members.implied) if _GUARDS_AN_IMPORT.match(above) else members

    @memoised_method()
    def signature(self, callee: str) -> Signature:
        options = [self._resolver.parameters(value) for value in self.values(callee)] if callee else []
        names = dict.fromkeys(parameter.name for parameters, _ in options for parameter in parameters)
        required = min((sum(not it.source for it in parameters) for parameters, _ in options), default=0)
        return Signature(tuple(names), bool(options) and all(is_closed for _, is_closed in options), required)

    @cached_property
    def _requirements(self) -> str:
        """The text of the files at the top of the workspace that say what it needs, spelled as modules are."""
        sources = self._resolver.sources
        paths = [*sources.names_in(""), *(f"requirements/{name}" for name in sources.names_in("requirements"))]
        text = "\n".join(sources.text_of(path) for path in paths if _LISTS_REQUIREMENTS.match(path))
        return text.lower().replace("-", "_")

    @cached_property
    def _nearby(self) -> str:
        lines = self.module.lines[max(0, self._row - _NEARBY_LINES) : self._row + 3]
        return "\n".join(lines) + self._context.line_suffix

    def _names_lost_to_an_error(self) -> list[str]:
        """Broken code can hide the function around the cursor from the parser. Then all that it spells may be bound."""
        if (header := self._context.function) is None:
            return []
        functions = [scope.node for scope in self.place.scope.visible() if scope.is_function]
        if functions and functions[-1].start_point[0] == header.row and not functions[-1].has_error:
            return []
        code = lex("\n".join(self.module.lines[header.row : self._row]), PYTHON).code
        return re.findall(r"(?<![\w.])[^\W\d]\w*", code)

    def _place_for(self, expression: str) -> ScopePoint:
        """An expression that starts with a name which is not imported yet is read as if it were."""
        root = IDENTIFIER.match(expression)
        if root is None or root[0] in self.in_scope or not self.knows_all_globals:
            return self.place
        return self._place_importing(root[0])

    @memoised_method()
    def _place_importing(self, name: str) -> ScopePoint:
        return replace(self.place, assumed=self.importer.bindings_for(name))

    def _in_a_module(self, role: Role, owner: str) -> Members:
        modules = self._resolver.modules
        if not owner:
            return Members(modules.top_level_names(self.module), is_foreign=True)
        name = owner.removesuffix(".") if role is Role.MODULE and owner.strip(".") else owner
        if module := modules.find(name, self.module):
            return self._resolver.members((module,)) if role is Role.IMPORTED else self._submodules(module)
        parent = modules.find(name.rpartition(".")[0] or "." * name.startswith("."), self.module)
        return Members(is_closed=parent is not None and self._submodules(parent).is_closed, is_foreign=True)

    def _submodules(self, package: Module) -> Members:
        """A module may also put others in `sys.modules`, as `os` does with `os.path`."""
        is_spread = package.is_namespace and not is_in_workspace(package.path)
        adds_others = any(it in package.text for it in ("sys.modules", "sys.meta_path", "__path__"))
        is_open = self._resolver.members((package,)).is_foreign or is_spread or adds_others
        names = frozenset(self._resolver.modules.submodule_names(package))
        return Members(names, is_closed=not is_open, is_foreign=True)
