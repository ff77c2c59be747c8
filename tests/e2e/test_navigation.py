"""What is unsure, as an editor and an agent are told it."""

import asyncio
import os
import sys

import mcp
import pytest

from benchmarks.harness.client import PROGRAM, Client, wait_for
from support.workspaces import write

GARDEN = """
    #- .gitignore
    built.ts
    #- built.ts
    #- beds.ts
    import { Widget } from 'library'
    export class Bed { water() {} }
    export class Pot extends Widget { water() {} }
    #- tend.ts
    import { Bed } from './beds'
    const any = (thing) => thing.water()
    const one = (bed: Bed) => bed.water()
"""


@pytest.fixture
def garden(root):
    write(root, GARDEN)
    return root


def test_an_editor_gets_candidates_and_references_by_name(garden):
    def rows(places):
        return [place["range"]["start"]["line"] for place in places]

    beds, tend = (garden / "beds.ts").as_uri(), (garden / "tend.ts").as_uri()
    with Client(garden) as client:
        assert rows(wait_for(lambda: client.at("definition", tend, 2, 31))) == [1]
        assert rows(client.at("definition", tend, 1, 30)) == [1, 2]
        assert rows(client.at("references", beds, 1, 20, context={"includeDeclaration": False})) == [2, 1]


def test_an_agent_is_told_what_is_unknown_and_what_is_wrong(garden):
    async def converse():
        program = mcp.StdioServerParameters(command=PROGRAM, args=["mcp", "--root", str(garden)], env=dict(os.environ))
        async with mcp.Client(mcp.stdio_client(program, errlog=sys.__stderr__)) as client:
            asked = {"paths": ["built.ts", "beds.ts", "no.ts"], "names": ["Pot.show", "Widget", "Bed.drain"]}
            calls = [("exists", asked), ("symbol", {"relation": "friends", "depth": 0}), ("exists", {"paths": [3]})]
            return (await client.list_tools()).tools, *[await client.call_tool(*call) for call in calls]

    tools, exists, *refusals = asyncio.run(converse())
    assert all(argument["description"] for tool in tools for argument in tool.input_schema["properties"].values())
    assert exists.structured_content == {
        "paths": {"built.ts": "unknown", "beds.ts": True, "no.ts": False},
        "names": {"Pot.show": "unknown", "Widget": "unknown", "Bed.drain": False},
    }
    first, second = (refusal.content[0].text for refusal in refusals if refusal.is_error)
    assert first.startswith("Bad `name`: field required. Bad `relation`: input should be 'definitions', ")
    assert "\n" not in first
    assert second == "Bad `paths`: input should be a valid string."
