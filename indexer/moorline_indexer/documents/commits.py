"""Commit messages, read by dulwich. Git itself is never run, since a repository's settings can name programs."""

import logging
import os
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from itertools import islice
from pathlib import Path

from moorline_indexer.syntax.chunks import Chunk
from moorline_indexer.workspace.reading import normalize
from moorline_indexer.workspace.secrets import mask_secrets

# Nothing under `.git` is ever indexed, so no file has a path like a commit's.
COMMITS = ".git/commits/"
# Recent commits explain today's code, and older ones would crowd it out of a search.
MAX_COMMITS = 500
# A commit that touches more is a sweep, and its list of files says little.
_MAX_FILES_NAMED = 20
# Comparing whole trees is slow. A commit whose first so many files are all excluded is taken to have no others.
_MAX_FILES_SEEN = 200
# Past this a message is a pasted log, or the messages of a squashed branch.
_MAX_MESSAGE_CHARACTERS = 3_000


class History:
    """The commits of the repository at a root, each under a path of its own as if it were a file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._head = b""
        self._paths = list[str]()

    def paths(self) -> list[str]:
        """Of the latest commits that lead to HEAD. None for a repository that is empty or cannot be read."""
        if not os.path.lexists(self._root / ".git"):
            return []
        from dulwich.repo import Repo

        try:
            with Repo(str(self._root)) as repository:
                if (head := repository.head()) != self._head:
                    commits = (entry.commit for entry in repository.get_walker(max_entries=MAX_COMMITS))
                    self._head = head
                    self._paths = [COMMITS + commit.id.decode() for commit in commits]
        except Exception as error:  # the history is an extra, and a repository can be damaged in any way
            logging.getLogger(__name__).info("The history cannot be read: %r", error)
            self._head = b""
            self._paths = []
        return self._paths

    def chunks(self, path: str, is_excluded: Callable[[str], bool]) -> tuple[Chunk, ...]:
        """One chunk, which names no excluded file. None for a commit that is about such files alone."""
        from dulwich.diff_tree import tree_changes
        from dulwich.objects import Commit
        from dulwich.repo import Repo

        with Repo(str(self._root)) as repository:
            commit = repository[path.removeprefix(COMMITS).encode()]
            assert isinstance(commit, Commit)
            try:
                parent = getattr(repository[commit.parents[0]], "tree", None) if commit.parents else None
                changes = islice(tree_changes(repository.object_store, parent, commit.tree), _MAX_FILES_SEEN)
                changed = [entry.path for change in changes if (entry := change.new or change.old) and entry.path]
            except KeyError:  # a shallow or partial clone
                changed = []
        files = list(islice((it for it in changed if not is_excluded(it.decode(errors="replace"))), _MAX_FILES_NAMED))
        if changed and not files:
            return ()
        day = datetime.fromtimestamp(commit.author_time, timezone(timedelta(seconds=commit.author_timezone))).date()
        message = _text(commit.message).strip()[:_MAX_MESSAGE_CHARACTERS]
        author = _text(commit.author).partition("<")[0].strip()
        text = f"{message}\nCommitted on {day} by {author}.\nFiles: {', '.join(map(_text, files))}\n"
        return (Chunk(1, text.count("\n"), message.partition("\n")[0][:100], text),)


def _text(data: bytes) -> str:
    return mask_secrets(normalize(data.decode(errors="replace")).replace("\0", ""))
