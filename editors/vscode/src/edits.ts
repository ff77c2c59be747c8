// The server's edits, as ranges of documents.
import * as vscode from "vscode";

import { NextEdit } from "./protocol";

type Edit = Pick<NextEdit, "range" | "oldText">;

export function rangeOf({ range: { start, end } }: Edit): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** Whether the document is still as the server saw it. A file that was not open has no version, only its text. */
export function holds(document: vscode.TextDocument, edit: Edit, version: number | null): boolean {
  const isSameVersion = (version ?? document.version) === document.version;
  return isSameVersion && document.getText(rangeOf(edit)).replaceAll("\r\n", "\n") === edit.oldText;
}
