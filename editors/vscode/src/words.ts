// Accept ghost text word by word. VS Code's own command inserts a bracket or a quote without closing it, so those are
// typed instead: they then close themselves, or not, just as the user's settings and the language say.
import * as vscode from "vscode";

import { Offered, Suggestions } from "./suggestions";

const SIGNS = /^[^\p{L}\p{N}_\s]*/u;
const OPENER = /[([{"'`]/;

const { executeCommand } = vscode.commands;

export class Words {
  /** A key that repeats must wait for the text of the one before. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly suggestions: Suggestions) {}

  accept(): Promise<void> {
    const done = this.turn.then(() => this.acceptNext());
    this.turn = done.catch(() => undefined); // the caller reports it
    return done;
  }

  private async acceptNext(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const [next, ...alternatives] = editor ? this.suggestions.offered.flatMap((it) => signsAtCursor(it, editor)) : [];
    // VS Code does not say which of several alternatives it shows.
    if (!editor || !next || !OPENER.test(next.signs) || alternatives.some((it) => it.signs !== next.signs)) {
      return executeCommand("editor.action.inlineSuggest.acceptNextWord");
    }
    await executeCommand("hideSuggestWidget"); // or a bracket would take the list's entry
    for (const sign of next.signs) {
      const { tail } = lineAround(editor);
      const isThere = tail.length > next.suffix.length && tail.startsWith(sign);
      await (isThere ? executeCommand("cursorRight") : executeCommand("default:type", { text: sign }));
    }
    await this.suggestions.trigger();
  }
}

/** The signs with which a suggestion goes on from the cursor. Nothing if the line disagrees with it. */
function signsAtCursor({ document, prefix, text, suffix }: Offered, editor: vscode.TextEditor): { signs: string; suffix: string }[] {
  const { head } = lineAround(editor);
  const line = (prefix + text).split("\n").find((it) => it.startsWith(head));
  return document === editor.document && line !== undefined ? [{ signs: SIGNS.exec(line.slice(head.length))![0], suffix }] : [];
}

function lineAround({ document, selection: { active } }: vscode.TextEditor): { head: string; tail: string } {
  const { text } = document.lineAt(active.line);
  return { head: text.slice(0, active.character), tail: text.slice(active.character) };
}
