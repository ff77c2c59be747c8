"""Know when a keeper must give way to a new one: its catalog is damaged, or its files were deleted under it."""

import contextlib
import sqlite3

from moorline_indexer.keeper.protocol import ADDRESS_FILE, LOCK_FILE
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import inode_of
from moorline_indexer.store.schema import TABLES


class Health:
    """The state of an index's files, as the keeper that has just taken their lock sees it."""

    def __init__(self, spec: IndexSpec) -> None:
        self.is_damaged = False
        # False for a catalog that was made anew because of damage: a failing disk would be rebuilt for ever.
        self.may_rebuild = True
        self._spec = spec
        self._lock_inode = inode_of(spec.folder / LOCK_FILE)

    @property
    def holds_the_lock(self) -> bool:
        """Once the lock's file is deleted, another keeper can take a new one, and the folder is that keeper's."""
        return self._lock_inode is not None and inode_of(self._spec.folder / LOCK_FILE) == self._lock_inode

    @property
    def is_deleted(self) -> bool:
        needed = (self._spec.catalog_path, self._spec.folder / ADDRESS_FILE)
        return not self.holds_the_lock or None in map(inode_of, needed)

    @property
    def must_end(self) -> bool:
        return self.is_damaged or self.is_deleted

    def examine(self, error: BaseException | None = None) -> None:
        """Look for damage, in the error that a query raised or in the catalog's tables."""
        if self.may_rebuild and (_means_damage(error) or self._lacks_a_table()):
            self.is_damaged = True

    def _lacks_a_table(self) -> bool:
        statements = "SELECT sql FROM sqlite_master WHERE sql NOT NULL"
        with contextlib.closing(sqlite3.connect(":memory:")) as model:
            model.executescript(TABLES)
            expected = {sql for (sql,) in model.execute(statements) if sql in TABLES}
        try:
            with contextlib.closing(sqlite3.connect(f"{self._spec.catalog_path.as_uri()}?mode=ro", uri=True)) as ours:
                return not expected <= {sql for (sql,) in ours.execute(statements)}
        except sqlite3.DatabaseError as error:
            return _means_damage(error)


def _means_damage(error: BaseException | None) -> bool:
    """SQLite raises the base class itself for a damaged file, and a subclass for everything else."""
    return type(error) is sqlite3.DatabaseError
