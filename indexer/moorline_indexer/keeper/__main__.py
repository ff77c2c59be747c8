"""The keeper's process. Clients start it with the index's spec as its one argument; users never do."""

import json
import logging
import os
import secrets
import shutil
import socket
import sqlite3
import sys
import tempfile
import time
from multiprocessing.connection import Listener

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from moorline_indexer.errors import first_line
from moorline_indexer.keeper.health import Health
from moorline_indexer.keeper.protocol import ADDRESS_FILE, LOCK_FILE, publish_address
from moorline_indexer.keeper.service import Service
from moorline_indexer.keeper.sweeping import is_superseded, siblings_of, sweep
from moorline_indexer.keeper.work import Work
from moorline_indexer.spec import CATALOG_FILE, IndexSpec
from moorline_indexer.store.seals import condemn_catalog, seal_catalog
from moorline_indexer.store.writer import prepare_catalog

# Time to finish a batch and seal Chroma. After it the keeper just ends, and the next one refills Chroma.
_STOP_SECONDS = 3.5
# A socket's path is limited to about 100 bytes, so it goes in a temporary folder whose own path is short.
_MAX_TEMPORARY_BYTES = 70


def main(spec: IndexSpec) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    os.umask(0o077)
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        spec.make_folder()  # another keeper's sweep may have come between the client's making it and now
        with FileLock(spec.folder / LOCK_FILE, timeout=0):
            _keep(spec)
    except Timeout:
        pass  # another keeper has it, and the client will find that one
    except (OSError, sqlite3.Error) as error:
        sys.exit(first_line(error))


def _keep(spec: IndexSpec) -> None:
    started = time.time()
    health = Health(spec)
    others = [] if spec.catalog_path.exists() else [folder / CATALOG_FILE for folder in siblings_of(spec)]
    notice = ""
    if prepare_catalog(spec, others):
        health.may_rebuild = False
        notice = "Rebuilding the index: its catalog was damaged."
    elif any(map(os.path.exists, others)):
        notice = "Rebuilding the index: the one on disk has another format, embedder, exclusions or sources."
    sweep(spec)
    work = Work(spec, health, notice)
    key = secrets.token_bytes(32)
    socket_folder = tempfile.mkdtemp(prefix="moorline-", dir=_short_temporary_folder())
    try:
        address = None if sys.platform == "win32" else os.path.join(socket_folder, "keeper")
        # With a full backlog, clients of a stalled keeper would block in `connect`, where they have no time-out.
        listener = Listener(address, backlog=socket.SOMAXCONN)
        publish_address(spec.folder, str(listener.address), key)
        has_worked = Service(work, listener, key).run()
    finally:
        is_deleted = health.is_deleted
        if health.holds_the_lock:
            (spec.folder / ADDRESS_FILE).unlink(missing_ok=True)
        shutil.rmtree(socket_folder, ignore_errors=True)
    if not is_deleted:  # or else the folder may be the next keeper's already, and nothing more is written to it
        is_at_rest = not has_worked or work.stop(_STOP_SECONDS)
        if is_superseded(spec, started):
            shutil.rmtree(spec.folder, ignore_errors=True)
        elif health.is_damaged:
            condemn_catalog(spec.catalog_path)
        elif is_at_rest:
            seal_catalog(spec.catalog_path)
            sweep(spec)  # a sibling may have been in use at the start
    # A thread may still be loading a model, and must be gone before the lock is.
    os._exit(0)


def _short_temporary_folder() -> str:
    folder = tempfile.gettempdir()
    return folder if len(os.fsencode(folder)) < _MAX_TEMPORARY_BYTES or sys.platform == "win32" else "/tmp"


if __name__ == "__main__":
    # Only Python's own JSON takes a path that is not UTF-8.
    main(TypeAdapter(IndexSpec).validate_python(json.loads(sys.argv[1])))
