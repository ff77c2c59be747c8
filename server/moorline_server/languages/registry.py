"""Load a language's support from the folder that its row in `moorline_indexer.syntax.languages` names."""

import pkgutil

from moorline_indexer.syntax.languages import LANGUAGES, Language, language_of
from moorline_server import languages
from moorline_server.languages.interface import LanguageSupport

_SUPPORTS: dict[str, LanguageSupport] = {
    folder.name: pkgutil.resolve_name(f"{languages.__name__}.{folder.name}.support:SUPPORT")
    for folder in pkgutil.iter_modules(languages.__path__)
    if folder.ispkg
}
MANIFESTS = tuple(dict.fromkeys(_SUPPORTS[it.folder].manifest for it in LANGUAGES if it.folder in _SUPPORTS))


def support_for(language: Language) -> LanguageSupport:
    """The generic one, if the language has a folder in the indexer alone."""
    return _SUPPORTS.get(language.folder, _SUPPORTS["generic"])


def support_of_file(path: str) -> LanguageSupport:
    return support_for(language_of(path))
