"""Bring the catalog in step with the disk, for given paths. Knows nothing of threads or sockets."""

import logging
import os
import posixpath
import time
import traceback
from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from moorline_indexer.documents.commits import COMMITS, History
from moorline_indexer.documents.kinds import is_of_known_kind, is_wanted, read_document
from moorline_indexer.errors import first_line
from moorline_indexer.keeper.crashes import CrashGuard
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.schema import NOT_TEXT, digest_of
from moorline_indexer.store.writer import CatalogWriter, FileRecord, Leftover
from moorline_indexer.syntax.analysis import Analysis, analyse
from moorline_indexer.syntax.languages import SHEBANG_CHARACTERS, may_be_script, parsed_language_of
from moorline_indexer.syntax.parsing import UnparsableError
from moorline_indexer.workspace.areas import Area, areas_of, is_in_root, owner_of
from moorline_indexer.workspace.ignore_files import OWN_IGNORE_FILE
from moorline_indexer.workspace.reading import NotTextError, UnreadableError, read_bytes, read_source
from moorline_indexer.workspace.rules import FOLDER_MARKS, Rules, SourceRules
from moorline_indexer.workspace.scan import Found, Scanner
from moorline_indexer.workspace.secrets import mask_secrets

# More than the largest repositories hold. Past it, the folder was most likely opened by mistake.
MAX_FILES = 150_000
# File times can be this coarse, so a second write within it may leave the stamp unchanged.
_STAMP_SECONDS = 2.0
# A commit for each file is slow, and with many more the first symbols would come late.
_FILES_PER_TRANSACTION = 16


class FileSync:
    """Reads the files that differ from what the catalog holds, and writes their symbols and chunks into it."""

    def __init__(self, spec: IndexSpec, writer: CatalogWriter, on_folder: Callable[[Area, str], None]) -> None:
        self.rules_failure = ""  # names an ignore file that cannot be read
        self.has_own_lists = False  # a scan has met a `.moorlineignore`
        self._spec = spec
        self._writer = writer
        self._on_folder = on_folder
        self._history = History(spec.root)
        self._guard = CrashGuard(spec.folder)

    def look_at(self, paths: Set[str], before_each: Callable[[], None] = lambda: None) -> Iterator[int]:
        """Update everything at or under `paths`. After each write, yields how many files are left."""
        known: dict[str, FileRecord] = {}
        present: dict[str, Found] = {}
        rules = Rules(self._spec.root, self._spec.exclude)
        for top in _outermost(paths):
            known |= self._writer.files_under(top.encode(errors="backslashreplace").decode())
            for found in self._scan(top, rules):
                if len(present) == MAX_FILES:
                    present["."] = Found(".", problem=f"holds more than {MAX_FILES:,} files; `exclude` some folders")
                    break
                present[found.path] = found
        changed = [found for found in present.values() if found.path in paths or _differs(found, known.get(found.path))]
        changed.sort(key=lambda found: parsed_language_of(found.path) is None)
        if gone := known.keys() - present.keys():
            with self._writer.transaction():
                for path in gone:
                    is_there = os.path.lexists(self._spec.root / path)
                    self._writer.remove(path, Leftover.EXCLUDED if is_there else Leftover.DELETED)
            yield len(changed)
        for start in range(0, len(changed), _FILES_PER_TRANSACTION):
            batch = []
            for found in changed[start : start + _FILES_PER_TRANSACTION]:
                if start:
                    before_each()
                batch.append(self._read(found, known.get(found.path), rules))
            with self._writer.transaction():
                for record, analysis in batch:
                    if analysis is None:
                        self._writer.restamp(record.path, record.stamp)
                    else:
                        self._writer.put(record, analysis)
            yield len(changed) - start - len(batch)

    def _scan(self, top: str, of_root: Rules) -> Iterator[Found]:
        areas = areas_of(self._spec.root, self._spec.sources)
        problems = set[str]()
        for area in areas:
            if (inner := area.part_under(top)) is None:
                continue
            if area.is_source and (problem := _problem_of_source(area, of_root)):
                yield Found(area.top, problem=problem)
                continue

            def is_ours(path: str, area: Area = area) -> bool:
                is_owned = len(areas) == 1 or owner_of(area.folder / path, areas) is area
                return is_owned and is_wanted(path, with_records=area.is_source)

            rules = SourceRules(area, of_root) if area.is_source else of_root
            if area.only:
                self._on_folder(area, "")
            for found in Scanner(area.folder, rules, is_ours, partial(self._on_folder, area)).scan(inner):
                yield replace(found, path=area.path_of(found.path)) if area.prefix else found
            problems |= rules.problems
        self.rules_failure = min(problems, default=self.rules_failure if top else "")
        self.has_own_lists = bool(of_root.own_lists or (top and self.has_own_lists))
        if not top:
            # A commit never changes, but which of its files it may name does.
            stamp = digest_of(repr(sorted(of_root.own_lists)))
            yield from (Found(path, stamp) for path in self._history.paths())

    def _read(self, found: Found, old: FileRecord | None, rules: Rules) -> tuple[FileRecord, Analysis | None]:
        """No analysis means that the text is what the catalog already holds."""
        stamp = found.stamp if time.time() - found.changed_at > _STAMP_SECONDS else "recent"
        problem = found.problem or self._guard.objection_to(found)
        if not problem:
            try:
                self._guard.note(found)
                digest, analysis = self._analyse(found.path, old.digest if old else "", rules)
                return FileRecord(found.path, stamp, digest), analysis
            except NotTextError as error:
                problem = str(error) if is_of_known_kind(found.path) else NOT_TEXT
            except (UnreadableError, UnparsableError) as error:
                problem = str(error)
            except Exception as error:  # one bad file never stops the index
                # The log gets neither the file's name nor the error's words, which may quote the file.
                logging.getLogger(__name__).error("%s", "".join(traceback.format_tb(error.__traceback__)))
                problem = f"could not be analysed ({first_line(error)})"
        problem = mask_secrets(problem).encode(errors="backslashreplace").decode()
        return FileRecord(found.path, stamp, "", problem), Analysis()

    def _analyse(self, path: str, old_digest: str, rules: Rules) -> tuple[str, Analysis | None]:
        file = self._spec.root / path
        if path.startswith(COMMITS):
            chunks = self._history.chunks(path, partial(rules.bars, is_folder=False))
        elif language := parsed_language_of(path, _start_of(file) if may_be_script(path) else ""):
            digest = digest_of(masked := mask_secrets(text := read_source(file), path))
            return digest, None if digest == old_digest else analyse(text, language, masked=masked)
        else:
            chunks = read_document(file, path)
        return (digest := digest_of(repr(chunks))), None if digest == old_digest else Analysis(chunks=chunks)


def _problem_of_source(area: Area, of_root: Rules) -> str:
    if is_in_root(area.top) and area.top and of_root.bars(area.top, is_folder=not area.only):
        return "is in `sources` but is excluded"
    return "" if os.path.exists(area.folder / area.only) else "is in `sources` but does not exist"


def _start_of(file: Path) -> str:
    return read_bytes(file)[:SHEBANG_CHARACTERS].decode(errors="replace")


def _differs(found: Found, old: FileRecord | None) -> bool:
    return old is None or old.stamp != found.stamp or (bool(found.problem) and old.problem != found.problem)


def _outermost(paths: Set[str]) -> list[str]:
    """A change to an ignore file, or to the mark of a repository or an environment, concerns its whole folder."""
    tops = {posixpath.dirname(path) if posixpath.basename(path) in FOLDER_MARKS else path for path in paths}
    # A `.moorlineignore` concerns the commits too, which are looked at with the root.
    if "" in tops or any(posixpath.basename(path) == OWN_IGNORE_FILE for path in paths):
        return [""]
    return sorted(top for top in tops if tops.isdisjoint(map(str, PurePosixPath(top).parents)))
