"""Which script of a Vue or Svelte file gets an import."""

import re
from collections.abc import Sequence

from moorline_indexer.languages.parsed import ParsedFile
from moorline_indexer.languages.typescript.scopes import declared_in, names_bound_by
from moorline_indexer.syntax.components import Script, scripts_in
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.words import whole_name
from moorline_server.languages.typescript import import_placement

_NEW_SCRIPT = {"vue": "<script setup>\n</script>\n\n", "svelte": "<script>\n</script>\n\n"}


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """For any file. A component that has no script gets one."""
    language = language_of(path, text)
    if not language.template:
        return import_placement.with_imports(path, text, statements)
    for statement in statements:
        new = ParsedFile(path, statement, language_of("any.ts")).root.first
        bound = names_bound_by(ParsedFile(path, text, language).root)
        if names := [it.text for it in declared_in(new) if it.text not in bound] if new else []:
            text = text if scripts_in(text) else _NEW_SCRIPT[language.name] + text
            text = _with_import(path, text, _script_for(text, names[0]), statement)
    return text


def _script_for(text: str, name: str) -> Script:
    """Each instance's script sees the names of the module's, but not the other way round."""
    scripts = sorted(scripts_in(text), key=lambda it: (it.is_setup, not it.is_module))
    return next((it for it in scripts if whole_name(name).search(text, it.start, it.end)), scripts[-1])


def _with_import(path: str, text: str, script: Script, statement: str) -> str:
    """The script is edited as a file of its own, and the new line is indented as its others are."""
    code = text[script.start : script.end].removeprefix("\n")
    indent = found[1] if (found := re.search(r"^([ \t]*)\S", code, re.MULTILINE)) else ""
    code = import_placement.with_imports(path + script.language.extensions[0], code, [statement])
    code = re.sub(rf"(?m)^(?={re.escape(statement)}$)", indent, code, count=1)
    return f"{text[: script.start]}\n{code}{text[script.end :]}"
