// How far a change has come, in words.
import { Change, NextEdit, Progress, Site } from "./protocol";

export function progressOf({ id, label, paused, sites }: Change): Progress {
  const progress = { id, label, paused, total: sites.length, done: 0, sure: 0, skipped: 0, unsure: 0, manual: 0 };
  for (const site of sites) progress[standingOf(site)] += 1;
  return progress;
}

export function standingOf({ state, skipped }: Site): Site["state"] | "skipped" {
  return skipped && state === "sure" ? "skipped" : state;
}

/** For the hint of an edit: "3 of 12, and 2 to check". Calls that need a value are unsure, yet Tab leads to them. */
export function countOf({ total, done, skipped, unsure, manual }: Progress, edit: NextEdit): string {
  const toCheck = manual + (edit.needsValue ? 0 : unsure);
  return `${done + skipped + 1} of ${total - toCheck}${toCheck ? `, and ${toCheck} to check` : ""}`;
}

export function isFinished({ done, total }: Progress): boolean {
  return done === total;
}

/** "Finished: Rename a to b (12 done)", or what is left. */
export function outcomeOf(progress: Progress): string {
  const { label, paused, done, sure, skipped, unsure, manual } = progress;
  const counts = { done, "to apply": sure, skipped, "to check": unsure + manual };
  const parts = Object.entries(counts).flatMap(([words, count]) => (count ? [`${count} ${words}`] : []));
  const head = isFinished(progress) ? "Finished" : paused ? "Paused" : "Not finished";
  return `${head}: ${label} (${parts.join(", ")})`;
}
