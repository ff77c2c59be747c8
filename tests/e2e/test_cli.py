"""The installed program, with the real model, embedder and Chroma."""

import asyncio
import os
import sys
from pathlib import Path

import mcp
import pytest

from benchmarks.harness.client import MODEL, PROGRAM
from moorline_indexer.spec import IndexSpec
from moorline_server.models.presets import PRESETS
from support.programs import as_json, moorline
from support.workspaces import SHOP, write

ASK_MODEL = "smollm2-135m-instruct"
DAYS = "Within how many days may customers return goods?"
LIBRARY = """
    #- app.ts
    import { Oven } from "kiln";
    #- node_modules/kiln/package.json
    {"name": "kiln", "version": "2.5.0", "types": "index.d.ts"}
    #- node_modules/kiln/index.d.ts
    export declare class Oven { fire(): void }
"""
# Notes every attempt to reach another machine, in the program and in its keeper.
NO_NETWORK = """
import os, sys
def note(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        print(event, arguments, file=open(os.environ["ATTEMPTS"], "a"), flush=True)
        raise OSError("no network")
sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP.replace("        pass", "        outbox."))
    (root / ".env").write_text("CHROMA_API_IMPL=planted.Module\n")
    for name in ("argparse.py", "chromadb.py", "click.py"):
        (root / name).write_text("raise SystemExit('the workspace was imported')\n")
    return root


def test_index_embeds_only_what_changed_and_writes_nothing_in_the_workspace(root):
    write(root, SHOP)
    before = sorted(root.rglob("*"))
    first = as_json(root.parent, "index", root)
    assert first == {"files": 5, "chunks": first["chunks"], "embedded": first["chunks"] - 1, "problems": []}
    (root / "pay.py").write_text("def changed_while_nothing_ran(): ...\n")
    assert as_json(root, "index")["embedded"] == 1
    assert as_json(root, "index", "--rebuild")["embedded"] == first["embedded"]
    assert sorted(root.rglob("*")) == before


def test_complete_uses_a_name_from_another_file(shop):
    result = as_json(shop, "complete", "app.py:5", "--model", MODEL, "--explain")
    assert result["text"].startswith("enqueue_letter(")
    assert {"path", "start_line", "end_line", "symbol", "reason", "distance", "tokens"} <= set(result["context"][0])
    assert result["prompt"].endswith("outbox.")
    alone = as_json(shop, "complete", "app.py:5", "--model", MODEL, "--no-retrieval")
    assert (alone["context"], "enqueue_letter" in alone["text"]) == ([], False)


def test_a_truncated_model_is_told_in_one_line(root, model_file):
    write(root, SHOP)
    (root / "cut.gguf").write_bytes(model_file.read_bytes()[:9_000_000])
    (line,) = moorline(root, "complete", "app.py:1", "--model", "cut.gguf", code=1).stderr.splitlines()
    assert "fetch it again" in line


def test_search_and_symbol(shop):
    (hit,) = as_json(shop, "search", "reimburse a buyer", "--limit", "1")
    assert (hit["path"], hit["start_line"], hit["end_line"], hit["route"]) == ("pay.py", 1, 3, "vector")
    assert [it["symbol"] for it in as_json(shop, "symbol", "enqueue_letter", "--callers")] == ["welcome", "remind"]
    missed = moorline(shop, "symbol", "reverse_chrage", "--json", code=1)
    (line,) = missed.stderr.splitlines()
    assert (missed.stdout, "Did you mean reverse_charge" in line) == ("[]\n", True)


def test_a_files_text_cannot_drive_the_terminal(root):
    write(root, "#- a.py\ndef beep(): return '\x1b[2J'\n")
    assert moorline(root, "symbol", "beep").stdout.endswith("'\ufffd[2J'\n")


def test_ask_cites_and_then_nothing_connects_anywhere(shop, tmp_path, model_file):
    answer = as_json(shop, "ask", DAYS, "--model", ASK_MODEL)
    assert "45" in answer["answer"]
    assert answer["citations"][0]["path"] == "docs/returns.md"
    (tmp_path / "sitecustomize.py").write_text(NO_NETWORK)
    offline = {"env": {**os.environ, "PYTHONPATH": str(tmp_path), "ATTEMPTS": str(tmp_path / "attempts")}}
    assert as_json(shop, "index", "--rebuild", **offline)["problems"] == []
    assert as_json(shop, "complete", "app.py:5", "--model", MODEL, **offline)["text"]
    refusal = as_json(shop, "ask", "How is the Kubernetes cluster scaled?", "--model", ASK_MODEL, code=1, **offline)
    assert (refusal["found"], refusal["citations"]) == (False, [])
    assert as_json(shop, "ask", DAYS, "--model", ASK_MODEL, "--no-retrieval", code=1, **offline)["citations"] == []
    assert not (tmp_path / "attempts").exists()
    assert "reranker" not in (IndexSpec(shop).folder / "keeper.log").read_text()


def test_doctor_and_models(shop):
    moorline(shop, "index")
    findings = {it["check"]: it for it in as_json(shop, "doctor", "--model", MODEL)}
    assert [findings[check]["state"] for check in ("model", "index", "vectors", "watcher")] == ["ok"] * 4
    assert any(name in findings["presets"]["message"] for name in PRESETS)
    assert "problem model" in moorline(shop, "doctor", "--model", "none.gguf", code=1).stdout
    (row,) = (it for it in as_json(shop, "models") if it["name"] == MODEL)
    assert (row["licence"], row["on_disk_mb"] > 100) == ("Apache-2.0", True)


def test_the_stand_in_is_told_once_and_marked_as_in_use(shop, tmp_path, model_file):
    (models := tmp_path / "moorline" / model_file.parent.parent.name).mkdir(parents=True)
    (models / model_file.parent.name).symlink_to(model_file.parent)
    (models / "qwen2.5-coder-0.5b.unavailable").touch()
    cache = {"env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}}
    told = [moorline(shop, "complete", "app.py:5", "--no-retrieval", **cache).stderr for _ in range(2)]
    assert ["smollm2-135m stands in" in it for it in told] == [True, False]
    marked = [line.split()[0] for line in moorline(shop, "models", **cache).stdout.splitlines() if "in use" in line]
    assert marked == ["smollm2-135m", "qwen2.5-coder-1.5b-instruct"]


def test_eval_cannot_know_a_hidden_line_and_leaves_all_as_it_was(root):
    write(root, "".join(f"#- m{n}.py\ndef check(x):\n    return x.count(0) + 7{n}4190{n}3856{n}2\n" for n in range(3)))
    moorline(root, "index")

    def state():
        files = [file for top in (root, IndexSpec(root).folder) for file in top.rglob("*") if file.is_file()]
        return {
            file: file.read_bytes() for file in files if not file.name.endswith("-shm")
        }  # SQLite's table of readers

    before = state()
    result = as_json(root, "eval", "--model", MODEL, "--output", root.parent / "page.html")
    assert (result["with_retrieval"]["count"], result["with_retrieval"]["exact_pct"]) == (3, 0)
    assert result["without_retrieval"]["exact_pct"] == 0
    assert "<svg" in Path(result["report"]).read_text()
    assert state() == before
    twice = "    x.register(7041900)\n    del y\n" * 2  # apart, since a copy of a neighbour is never suggested
    write(root, "".join(f"#- k{n}.py\ndef check(x, y):\n{twice}" for n in range(3)))
    result = as_json(root, "eval", "--model", MODEL, "--output", root.parent / "page.html")
    assert result["with_retrieval"]["exact_pct"] > 0


def test_an_agent_is_served_over_mcp(shop):
    async def converse():
        program = mcp.StdioServerParameters(command=PROGRAM, args=["mcp", "--root", str(shop)], env=dict(os.environ))
        async with mcp.Client(mcp.stdio_client(program, errlog=sys.__stderr__)) as client:
            assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
            calls = [
                ("search", {"query": "refund", "limit": 1}),
                ("symbol", {"name": "Outbox", "relation": "importers"}),
                ("exists", {"paths": ["pay.py", "docs/", ".env", "no.py"], "names": ["pay.reverse_charge", "refund"]}),
            ]
            for tool in (await client.list_tools()).tools:
                assert all(it["description"] for it in tool.input_schema["properties"].values())
            (refusal,) = (await client.call_tool("search", {"query": "refund", "limit": "many"})).content
            assert refusal.text.startswith("Bad `limit`: input should be a valid integer")
            assert "\n" not in refusal.text
            return [(await client.call_tool(*call)).structured_content for call in calls]

    found, importers, exists = asyncio.run(converse())
    assert found["result"][0]["symbol"] == "reverse_charge"
    assert [hit["path"] for hit in importers["result"]] == ["app.py", "notices.py"]
    assert [*exists["paths"].values(), *exists["names"].values()] == [True, True, "unknown", False, True, False]


def test_an_agent_is_told_which_version_of_a_library_was_looked_in(root):
    write(root, LIBRARY)

    async def ask():
        program = mcp.StdioServerParameters(command=PROGRAM, args=["mcp", "--root", str(root)], env=dict(os.environ))
        async with mcp.Client(mcp.stdio_client(program, errlog=sys.__stderr__)) as client:
            return (
                await client.call_tool("exists", {"names": ["kiln.Oven.fire", "kiln.Oven.bake"]})
            ).structured_content

    found = asyncio.run(ask())
    assert found["names"] == {"kiln.Oven.fire": True, "kiln.Oven.bake": False}
    assert found["packages"] == {"kiln.Oven.fire": "kiln 2.5.0", "kiln.Oven.bake": "kiln 2.5.0"}


def test_inside_a_line_that_is_already_right_nothing_is_offered(shop):
    result = as_json(shop, "complete", "notices.py:1:18", "--model", MODEL, code=1)
    assert (result["text"], "rest of line" in result["reason"]) == ("", True)
