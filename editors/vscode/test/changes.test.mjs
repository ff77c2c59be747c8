import assert from "node:assert/strict";
import { test } from "node:test";

import { Changes } from "../src/changes.ts";
import { countOf, outcomeOf } from "../src/progress.ts";
import { isAtLineStart, isAtNewName, isNearby } from "../src/sight.ts";
import { Position, Range, reset, state } from "./vscode.mjs";

const HEADING = { id: "1", label: "Rename old to new", paused: false };
const NONE = { ...HEADING, done: 0, sure: 0, skipped: 0, unsure: 0, manual: 0 };

function site(path, line, standing, fields = {}) {
  const place = { id: `${path}#${line}`, uri: path, path, version: null, range: new Range(line, 0, line, 3) };
  return { ...place, oldText: "old", text: standing === "manual" ? null : "new", state: standing, reason: "", skipped: false, ...fields };
}

/** The server gives these lists of sites in turn, and then the last one again. */
function changesOf(...lists) {
  reset({ files: { a: ["old", "old", "old"], b: ["old", "old"] } });
  return new Changes({ run: async () => ({ ...HEADING, sites: lists.length > 1 ? lists.shift() : lists[0] }) });
}

const done = (it) => ({ ...it, state: "done" });
const places = () => state.applied.map((edits) => edits.map((it) => it.place));
const SURE = [site("a", 0, "sure"), site("b", 0, "sure")];
const OTHERS = [site("a", 1, "sure", { skipped: true }), site("a", 2, "unsure", { reason: "Untyped" }), site("b", 1, "manual")];

test("the hint counts the sites that Tab leads to, and the end names the rest", () => {
  assert.equal(countOf({ ...NONE, total: 14, done: 1, skipped: 1, sure: 10, unsure: 1, manual: 1 }, {}), "3 of 12, and 2 to check");
  assert.equal(countOf({ ...NONE, total: 3, done: 1, unsure: 2 }, { needsValue: true }), "2 of 3");
  assert.equal(outcomeOf({ ...NONE, total: 2, done: 2 }), "Finished: Rename old to new (2 done)");
  assert.equal(outcomeOf({ ...NONE, total: 2, sure: 2, paused: true }), "Paused: Rename old to new (2 to apply)");
});

test("all sure sites are one edit, without the skipped and the unsure", async () => {
  await changesOf([...SURE, ...OTHERS], [...SURE.map(done), ...OTHERS]).applyAll();
  assert.deepEqual(places(), [["a:0", "b:0"]]);
  assert.deepEqual(state.messages, ["Not finished: Rename old to new (2 done, 1 skipped, 2 to check)"]);
  assert.match(state.item.text, /3 left$/);
});

test("a site that is listed only afterwards is applied too, and none twice", async () => {
  await changesOf([SURE[0]], SURE).applyAll();
  assert.deepEqual(places(), [["a:0"], ["b:0"]]);
});

test("nothing is applied if one file has changed, or if the list was another change's", async () => {
  for (const fields of [{ oldText: "odd" }, { version: 2 }]) {
    await assert.rejects(changesOf([SURE[0], site("b", 0, "sure", fields)]).applyAll(), /^Error: b has changed/);
    assert.deepEqual(places(), []);
  }
  await assert.rejects(changesOf(SURE).applySites("0", ["a#0"]), /Another change/);
});

test("an unsure site is applied by a choice for it, and is not ticked in the preview", async () => {
  await changesOf([...SURE, ...OTHERS]).applySites("1", ["a#2", "b#1"]);
  assert.deepEqual(places(), [["a:2"]]);
  await changesOf([...SURE, ...OTHERS]).preview();
  const ticks = state.applied[0].map((it) => `${it.label} ${!it.needsConfirmation}`);
  assert.deepEqual(ticks, ["Sure true", "Sure true", "Skipped false", "Untyped false"]);
});

test("an end is news once, and again after more was offered", () => {
  const changes = changesOf([]);
  const heard = (isOffered) => (changes.hear({ ...NONE, total: 1, done: 1 }, isOffered), !!changes.news());
  assert.deepEqual([false, false, true].map(heard), [true, false, true]);
});

test("an edit is nearby only in sight", () => {
  const lines = (...ends) => ends.map(([first, last]) => new Range(first, 0, last, 0));
  const isSeen = (visible, column = 4, hasArrived = false) =>
    isNearby(new Range(50, column, 50, column + 3), new Position(50, 0), visible, hasArrived);
  assert.equal(isSeen(lines([40, 70])), true);
  assert.equal(isSeen(lines([60, 90])), false, "scrolled away, with the cursor");
  assert.equal(isSeen(lines([60, 90]), 4, true), false, "scrolled away after Tab went there");
  assert.equal(isSeen(lines([30, 45], [55, 70])), false, "folded");
  assert.equal(isSeen(lines([49, 79])), false, "under sticky scroll");
  assert.equal(isSeen(lines([40, 70]), 200), false, "far to the right");
  assert.equal(isSeen(lines([40, 70]), 200, true), true);
});

test("the cursor is at a line's start, or at the name that an edit spreads", () => {
  assert.deepEqual([0, 2, 3].map((column) => isAtLineStart("  x", column)), [true, true, false]);
  const rename = { rule: "rename", oldText: "old", text: "old: né" };
  assert.deepEqual([4, 6, 7].map((column) => isAtNewName(rename, "def né(): old", column)), [true, true, false]);
  assert.equal(isAtNewName(rename, "old", 3), false);
  assert.equal(isAtNewName({ ...rename, rule: "import" }, "né", 2), false);
});
