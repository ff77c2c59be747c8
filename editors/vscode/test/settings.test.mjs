import assert from "node:assert/strict";
import { test } from "node:test";

import manifest from "../package.json";
import { change, chosen, chosenServerPath, serverSettings } from "../src/settings.ts";
import { reset } from "./vscode.mjs";

const sent = () => JSON.parse(JSON.stringify(serverSettings("")));

test("the exclusions of the user, the workspace and its folders add up, trusted or not", () => {
  for (const isTrusted of [true, false]) {
    const folders = [{ exclude: ["dist/"] }, { exclude: ["gen/"] }];
    reset({ user: { exclude: ["private/*", "!private/ok.py"] }, workspace: { exclude: ["dist/"] }, folders, isTrusted });
    assert.deepEqual(sent().exclude, ["private/*", "!private/ok.py", "dist/", "gen/"]);
  }
});

test("no value of a workspace's brings back what the user excludes", () => {
  for (const exclude of [[], null, ["!private/"], [" !private/**"], "!private/"]) {
    reset({ user: { exclude: ["private/"] }, workspace: { exclude }, folders: [{ exclude }] });
    assert.deepEqual(sent().exclude, ["private/"]);
  }
});

test("a workspace names no program, model, URL or folder", () => {
  const names = Object.keys(manifest.contributes.configuration.properties).map((it) => it.replace("moorline.", ""));
  const workspace = Object.fromEntries(names.map((name) => [name, "theirs"]));
  reset({ workspace, folders: [workspace] });
  assert.deepEqual(Object.keys(sent()).sort(), ["automatic", "eagerness", "exclude", "in_comments", "next_edits", "retrieval", "threads"]);
  assert.equal(chosenServerPath(), undefined);
  reset({ workspace, isTrusted: false });
  assert.deepEqual(sent(), { exclude: ["theirs"] });
});

test("a command changes a setting where it takes effect", async () => {
  for (const isTrusted of [true, false]) {
    reset({ workspace: { retrieval: true }, isTrusted });
    await change("retrieval", false);
    assert.equal(chosen("retrieval"), false);
  }
});
