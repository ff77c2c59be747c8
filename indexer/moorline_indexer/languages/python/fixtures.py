"""Find the pytest fixture that a parameter of a test, or of another fixture, asks for."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import metadata

from moorline_indexer.languages.python.environment import Environment
from moorline_indexer.languages.python.names import Names
from moorline_indexer.languages.python.scopes import Binding, Module, Scope
from moorline_indexer.languages.sources import folders_around, is_in_workspace
from moorline_indexer.syntax.parsing import text_of

# The modules in which pytest defines the fixtures that it comes with.
_BUILT_IN = {
    **dict.fromkeys(("tmp_path", "tmp_path_factory"), "_pytest.tmpdir"),
    **dict.fromkeys(("capsys", "capsysbinary", "capfd", "capfdbinary"), "_pytest.capture"),
    "monkeypatch": "_pytest.monkeypatch",
    "caplog": "_pytest.logging",
    "recwarn": "_pytest.recwarn",
    "pytestconfig": "_pytest.fixtures",
    "pytester": "_pytest.pytester",
}
_RENAMED = re.compile(r"""fixture\([^@]*?\bname *= *["'](\w+)""")


def is_fixture(binding: Binding) -> bool:
    return binding.kind == "function" and "fixture" in binding.decorators


def fixture_for(parameter: Binding, names: Names) -> Binding | None:
    """The nearest, as pytest looks: in the class, the module, each conftest.py above it, and the plugins."""
    function = parameter.scope.binding
    name = parameter.name
    if not function or parameter.source or parameter.steps or name in ("self", "cls"):
        return None
    if not (function.name.startswith("test") or is_fixture(function)) or _is_parametrized(function, name):
        return None
    for scope in _scopes_searched(function, name, names):
        namesakes = scope.contents.names.get(name, [])
        if scope.parent is None and not namesakes:
            namesakes = names.globals_of(scope.module)[0].get(name, [])
        may_rename = any(f"name={quote}{name}{quote}" in scope.module.text for quote in "\"'")
        others = [it for bindings in scope.contents.names.values() for it in bindings] if may_rename else []
        for found in (target for binding in (*namesakes[::-1], *others) for target in names.follow(binding)):
            if isinstance(found, Binding) and found is not function and is_fixture(found):
                renamed = _RENAMED.search(_decorators_of(found))
                if (renamed[1] if renamed else found.name) == name:
                    return found
    return None


def _scopes_searched(function: Binding, name: str, names: Names) -> Iterator[Scope]:
    module = function.scope.module
    if function.scope.is_class:
        yield function.scope
    folders = folders_around(posixpath.dirname(module.path)) if is_in_workspace(module.path) else ()
    conftests = (names.modules.submodule(Module(folder, None), "conftest") for folder in folders)
    near = [module, *filter(None, conftests)]
    yield from (it.scope for it in near)
    listed = (binding.source for it in near for binding in it.scope.contents.names.get("pytest_plugins", []))
    plugins = [plugin for node in listed for plugin in re.findall(r"""["']([\w.]+)["']""", text_of(node))]
    for plugin in [*plugins, *filter(None, [_BUILT_IN.get(name)])]:
        if found := names.modules.find(plugin, module):
            yield found.scope
    installed = (names.modules.find(it, module) for it in _installed_plugins(names.modules.environment))
    yield from (it.scope for it in installed if it and (name in it.text or "import *" in it.text))


@lru_cache(maxsize=4)  # a few names for each of a window's projects
def _installed_plugins(environment: Environment) -> tuple[str, ...]:
    """The modules that packages register with pytest, such as pytest-django's."""
    plugins: list[str] = []
    for package in metadata.distributions(path=list(environment.packages)):
        with contextlib.suppress(TypeError, ValueError):  # its entry_points.txt is damaged
            plugins += [it.value.partition(":")[0] for it in package.entry_points.select(group="pytest11")]
    return tuple(plugins)


def _is_parametrized(function: Binding, name: str) -> bool:
    """A value given by `parametrize` takes the place of a fixture."""
    owners = [function, *filter(None, [function.scope.binding])]
    pattern = re.compile(rf"""parametrize\(\s*[(\[]?[\w\s,"']*\b{re.escape(name)}\b""")
    return any(pattern.search(_decorators_of(owner)) for owner in owners)


def _decorators_of(binding: Binding) -> str:
    whole = binding.source.parent if binding.source and binding.decorators else None
    return "\n".join(text_of(node) for node in whole.named_children[:-1]) if whole else ""
