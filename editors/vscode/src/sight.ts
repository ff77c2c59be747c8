// What the user sees of an edit, and what they are doing at the cursor. Tab acts on nothing else.
import type { Position, Range } from "vscode-languageclient/node";

import type { NextEdit } from "./protocol";

// Further from the cursor than this, a difference may go unnoticed.
const NEARBY_LINES = 5;
// VS Code does not say which columns are in sight. An editor at its left edge is taken to show this many,
const LEFT_COLUMNS = 80;
// and one that has scrolled sideways this many on either side of the cursor.
const NEARBY_COLUMNS = 10;
// Sticky scroll covers up to five of the top lines, and at most a quarter of the editor.
const STICKY_LINES = 5;
const NAME = /[\p{L}\p{N}_$]+/gu;

/** `visible` has the editor's visible ranges, of which a fold makes several. */
export function isOnScreen(line: number, visible: readonly Range[]): boolean {
  const top = visible[0]?.start.line ?? 0;
  const height = visible.reduce((sum, it) => sum + it.end.line - it.start.line + 1, 0);
  const covered = top > 0 ? Math.min(STICKY_LINES, Math.floor(height / 4)) : 0;
  return line >= top + covered && visible.some((it) => it.start.line <= line && line <= it.end.line);
}

/** `hasArrived`: Tab has put the cursor at its start, so as much of it is in sight as can be. */
export function isNearby({ start, end }: Range, cursor: Position, visible: readonly Range[], hasArrived: boolean): boolean {
  if (hasArrived) return isOnScreen(start.line, visible);
  const isAtLeft = Math.max(start.character, end.character, cursor.character) <= LEFT_COLUMNS;
  const isBesideCursor = Math.abs(start.character - cursor.character) <= NEARBY_COLUMNS;
  const isClose = Math.abs(start.line - cursor.line) <= NEARBY_LINES && (isAtLeft || isBesideCursor);
  return isClose && isOnScreen(start.line, visible) && isOnScreen(end.line, visible);
}

export function isAtLineStart(line: string, column: number): boolean {
  return !line.slice(0, column).trim();
}

/** Whether the edit spreads the name at the cursor. The user has then retyped that, and is not writing new code. */
export function isAtNewName({ rule, oldText, text }: NextEdit, line: string, column: number): boolean {
  const name = [...line.matchAll(NAME)].find((it) => it.index <= column && column <= it.index + it[0].length)?.[0];
  const isIn = (side: string) => side.match(NAME)?.some((it) => it === name) ?? false;
  return rule !== "import" && oldText !== "" && isIn(text) && !isIn(oldText);
}
