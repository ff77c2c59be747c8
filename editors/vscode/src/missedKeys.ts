// Ask for the ghost text that VS Code did not ask for. It sets up an editor's ghost text only when it is idle, up to
// five seconds after the editor opens, and it never goes back to a key that came before that, or before the server.
import * as vscode from "vscode";

import { Suggestions } from "./suggestions";

// VS Code asks 50 ms after a key, if it is going to.
const PATIENCE_MS = 300;
// A key types a character, a pair that closed itself, or a line break with its indentation.
const ONE_KEY = /^(.{1,2}|\s+)$/su;

export class MissedKeys implements vscode.Disposable {
  private key?: { document: vscode.TextDocument; version: number; from: number; to: number };
  private timer?: NodeJS.Timeout;
  private readonly listener = vscode.workspace.onDidChangeTextDocument((event) => this.notice(event));

  constructor(private readonly suggestions: Suggestions) {}

  /** If the cursor is still where the last key left it, and nothing has been asked since. */
  catchUp(): void {
    const editor = vscode.window.activeTextEditor;
    const key = this.key;
    if (!key || editor?.document !== key.document || key.document.version !== key.version) return;
    const cursor = key.document.offsetAt(editor.selection.active);
    const isWanted = vscode.workspace.getConfiguration("editor", key.document).get("inlineSuggest.enabled");
    if (isWanted && key.from < cursor && cursor <= key.to && !this.suggestions.wasAskedAbout(key.document)) {
      void this.suggestions.trigger();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
  }

  private notice({ document, contentChanges: [change], reason }: vscode.TextDocumentChangeEvent): void {
    if (!change || document !== vscode.window.activeTextEditor?.document || reason !== undefined || !ONE_KEY.test(change.text)) return;
    this.key = { document, version: document.version, from: change.rangeOffset, to: change.rangeOffset + change.text.length };
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.catchUp(), PATIENCE_MS);
  }
}
