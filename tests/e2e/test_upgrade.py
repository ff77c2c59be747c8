"""What the last release stored opens in this one. That release is taken from the repository's own history."""

import io
import json
import os
import subprocess
import sys
import tarfile

from support.programs import CHECKOUT, as_json
from support.repositories import git
from support.workspaces import SHOP, write

LAST_RELEASE = "fe46cbd"
# In a form that the last release did not mask.
SECRET = "x7Kq2mVt9Lz4Rw8b"
SETTINGS = """
    #- config/moorline/config.toml
    model = "smollm2-135m"
    ask_model = "smollm2-135m-instruct"
    gpu_layers = 0
    embedder_runtime = "auto"
    #- work/moorline.toml
    threads = 2
    retrieval = true
    eagerness = "high"
    exclude = ["docs/", "[unclosed", "!kept"]
    sources = ["rows.csv"]
    #- work/rows.csv
    name,note
    Bo,second
"""


def test_the_last_releases_index_and_settings_open_and_no_unmasked_copy_is_left(root, monkeypatch):
    old, indexes, other = (root.parent / name for name in ("old", "indexes", "other"))
    with tarfile.open(fileobj=io.BytesIO(git(CHECKOUT, "archive", LAST_RELEASE, "server", "indexer"))) as archive:
        archive.extractall(old, filter="data")
    write(root, SHOP)
    write(
        root.parent,
        SETTINGS + f'    #- work/db.py\n    DB_PASS = "{SECRET}"\n    #- other/db.py\n    DB_PASS = "{SECRET}"\n',
    )
    monkeypatch.setenv("MOORLINE_INDEX_DIR", str(indexes))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root.parent / "config"))

    def last_release(folder, *words):
        program = [sys.executable, "-P", "-c", "from moorline_server.cli.main import main; main()", *words, "--json"]
        path = os.pathsep.join(str(old / name) for name in ("server", "indexer"))
        return json.loads(subprocess.check_output(program, cwd=folder, env={**os.environ, "PYTHONPATH": path}))

    def copies():
        return [
            file
            for file in indexes.rglob("*")
            if file.is_file() and SECRET.lower().encode() in file.read_bytes().lower()
        ]

    before = last_release(root, "index")
    assert last_release(other, "symbol", "DB_PASS")
    assert len({file.parent for file in copies()}) == 2

    after = as_json(root, "index")
    assert (after["files"], after["chunks"], after["problems"]) == (before["files"], before["chunks"], [])
    assert as_json(root, "search", "give a customer the money back")[0]["symbol"] == "reverse_charge"
    assert as_json(root, "symbol", "DB_PASS")[0]["excerpt"].strip() == 'DB_PASS = "****************"'
    assert copies() == []
