// The shapes of the server's commands and notifications, as far as this extension reads them.
import { Range } from "vscode-languageclient/node";

export const DOCUMENTS = [{ scheme: "file" }, { scheme: "untitled" }, { scheme: "vscode-notebook-cell" }];

export interface Hit {
  path: string;
  uri: string | null;
  start_line: number;
  end_line: number;
  symbol: string;
  excerpt: string;
  route: string;
  distance: number | null;
  line?: number;
  page?: number;
  commit?: string;
  exact?: boolean;
  weak?: boolean;
}

export interface Report {
  files: number;
  chunks: number;
  embedded: number;
  problems: string[];
}

export interface Status {
  /** "missing" is the extension's own, for a server that is not installed. */
  state: "downloading" | "loading" | "indexing" | "ready" | "failed" | "missing";
  message: string;
  model: string;
  model_state: string;
  notices: string[];
  retrieval: boolean;
  code_leaves_this_machine: boolean;
}

export interface Explanation {
  text: string;
  reason: string;
  written: string;
  checks: string[];
  context: (Hit & { reason: string; tokens: number })[];
  prompt: string;
  prompt_tokens: number;
  tokens_read: number;
  timings_ms: Record<string, number>;
  next_edit: { rule: string; label: string; place: string; reason: string } | null;
}

export interface NextEdit {
  id: string;
  text: string;
  oldText: string;
  range: Range;
  textDocument: { uri: string; version: number | null };
  label: string;
  place: string;
  rule: "rename" | "signature" | "repeat" | "import";
  /** Its id in the change, if it belongs to one. */
  site?: string;
  /** It only makes room for an argument, which the user must type. */
  needsValue?: boolean;
}

/** A place that a rename or a new signature affects. */
export interface Site {
  id: string;
  uri: string;
  version: number | null;
  path: string;
  range: Range;
  oldText: string;
  text: string | null;
  state: "sure" | "unsure" | "manual" | "done";
  reason: string;
  skipped: boolean;
  line: string;
}

export interface Change {
  id: string;
  label: string;
  paused: boolean;
  sites: Site[];
}

/** A change with its sites counted. `sure` leaves out the skipped ones. */
export type Progress = Omit<Change, "sites"> & Record<"total" | "skipped" | Site["state"], number>;

export interface NextEditReply {
  edits: NextEdit[];
  change?: Progress | null;
}

export interface Answer {
  answer: string;
  citations: Hit[];
}

export function placeOf(hit: Hit): string {
  if (hit.commit) return `commit ${hit.commit.slice(0, 10)}`;
  return hit.page ? `${hit.path}, page ${hit.page}` : `${hit.path}:${hit.line ?? hit.start_line}`;
}
