// Notice text that the user took rather than typed: ghost text, whole or in part, and entries of the editor's list.
// VS Code's stable API reports none of these, so they are told from the document's changes.
import * as vscode from "vscode";

import { Explanation } from "./protocol";
import { Server } from "./server";
import { Offered, Suggestions } from "./suggestions";

const NAME = /^[\p{L}_$][\p{L}\p{N}_$]*$/u;

export class Arrivals implements vscode.Disposable {
  /** The suggestion just accepted. By the time it is asked about, the server has answered the request after it. */
  private accepted?: { offered: Offered; explanation: Promise<Explanation | undefined> };
  private readonly listener = vscode.workspace.onDidChangeTextDocument((event) => this.notice(event));

  constructor(
    private readonly server: Server,
    private readonly suggestions: Suggestions,
  ) {}

  /** The suggestion just accepted, if no key has come since, or else the latest request. */
  async explain(): Promise<{ details: Explanation; offered?: Offered }> {
    const latest = await this.server.run<Explanation>("explain");
    const accepted = this.accepted;
    const details = await accepted?.explanation;
    if (accepted && details) return { details: { ...details, next_edit: latest.next_edit }, offered: accepted.offered };
    return { details: latest, offered: this.suggestions.offered.find((it) => latest.text && it.text.endsWith(latest.text)) };
  }

  dispose(): void {
    this.listener.dispose();
  }

  private notice({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    const [change] = contentChanges;
    if (!change || document !== vscode.window.activeTextEditor?.document) return;
    const isWholeLines = change.range.start.character === 0 && change.text.endsWith("\n"); // such as the import that follows
    if (!isWholeLines) this.accepted = undefined;
    // One character is a key, and a pair of signs is a bracket that closed itself.
    if (reason !== undefined || contentChanges.length > 1 || change.text.length < 2 || !/[\p{L}\p{N}]/u.test(change.text)) return;
    const range = new vscode.Range(change.range.start, document.positionAt(change.rangeOffset + change.text.length));
    const offered = this.suggestions.offered.find((it) => isPartOf(it, document, range));
    // An entry replaces the start of its name. So does an input method, but by one character at a time.
    const isEntry = NAME.test(change.text) && change.rangeLength > 0 && change.text.length > change.rangeLength + 1;
    if (offered) this.accepted = { offered, explanation: this.server.run<Explanation>("explain").catch(() => undefined) };
    if (offered || isEntry) this.server.addImports(document, range);
  }
}

function isPartOf({ document, start, text }: Offered, changed: vscode.TextDocument, inserted: vscode.Range): boolean {
  if (document !== changed || inserted.end.isBeforeOrEqual(start)) return false;
  return text.startsWith(document.getText(new vscode.Range(start, inserted.end)).replaceAll("\r\n", "\n"));
}
