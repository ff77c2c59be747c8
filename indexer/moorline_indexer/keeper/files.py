"""Bring the catalog in step with the disk, for given paths. Knows nothing of threads or sockets."""

import logging
import posixpath
import time
from collections.abc import Callable, Iterator, Set

from moorline_indexer.errors import first_line
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.schema import digest_of
from moorline_indexer.store.writer import CatalogWriter, FileRecord
from moorline_indexer.syntax.analysis import Analysis, analyse
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.parsing import UnparsableError
from moorline_indexer.workspace.reading import UnreadableError, read_source
from moorline_indexer.workspace.rules import ENVIRONMENT_MARKS, IGNORE_FILES, Rules
from moorline_indexer.workspace.scan import Found, Scanner
from moorline_indexer.workspace.secrets import mask_secrets

# File times can be this coarse, so a second write within it may leave the stamp unchanged.
_STAMP_SECONDS = 2.0
_FILES_PER_TRANSACTION = 16


class FileSync:
    def __init__(self, spec: IndexSpec, writer: CatalogWriter, on_folder: Callable[[str], None]) -> None:
        self._spec = spec
        self._writer = writer
        self._on_folder = on_folder

    def look_at(self, paths: Set[str]) -> Iterator[int]:
        """Update everything at or under `paths`. After each write, yields how many files are left."""
        rules = Rules(self._spec.root, self._spec.exclude)
        scanner = Scanner(self._spec.root, rules, lambda path: language_of(path) is not None, self._on_folder)
        known: dict[str, FileRecord] = {}
        present: dict[str, Found] = {}
        for top in _outermost(paths):
            present |= {found.path: found for found in scanner.scan(top)}
            known |= self._writer.files_under(top.encode(errors="backslashreplace").decode())
        changed = [found for found in present.values() if found.path in paths or _differs(found, known.get(found.path))]
        if gone := known.keys() - present.keys():
            with self._writer.transaction():
                for path in gone:
                    self._writer.remove(path)
            yield len(changed)
        for start in range(0, len(changed), _FILES_PER_TRANSACTION):
            batch = [self._read(found, known.get(found.path)) for found in changed[start:][:_FILES_PER_TRANSACTION]]
            with self._writer.transaction():
                for record, analysis in batch:
                    if analysis is None:
                        self._writer.restamp(record.path, record.stamp)
                    else:
                        self._writer.put(record, analysis)
            yield len(changed) - start - len(batch)

    def _read(self, found: Found, old: FileRecord | None) -> tuple[FileRecord, Analysis | None]:
        """No analysis means that the text is what the catalog already holds."""
        stamp = found.stamp if time.time() - found.changed_at > _STAMP_SECONDS else "recent"
        problem, language = found.problem, language_of(found.path)
        if language and not problem:
            try:
                text = mask_secrets(read_source(self._spec.root / found.path))
                record = FileRecord(found.path, stamp, digest_of(text))
                return record, None if old and old.digest == record.digest else analyse(text, language)
            except (UnreadableError, UnparsableError) as error:
                problem = str(error)
            except Exception as error:  # one bad file never stops the index
                logging.getLogger(__name__).exception("Could not analyse %s", found.path)
                problem = f"could not be analysed ({first_line(error)})"
        return FileRecord(found.path, stamp, "", problem), Analysis()


def _differs(found: Found, old: FileRecord | None) -> bool:
    return old is None or old.stamp != found.stamp or (bool(found.problem) and old.problem != found.problem)


def _outermost(paths: Set[str]) -> list[str]:
    """A change to an ignore file, or to the mark of a virtual environment, concerns its whole folder."""
    marks = (*IGNORE_FILES, *ENVIRONMENT_MARKS)
    tops = {posixpath.dirname(path) if posixpath.basename(path) in marks else path for path in paths}

    def is_covered(path: str) -> bool:
        while path:
            if (path := posixpath.dirname(path)) in tops:
                return True
        return False

    return sorted(top for top in tops if not is_covered(top))
