// Suggestions that the user dismissed, so that none comes back unasked on its line.
import * as vscode from "vscode";

import { Offered } from "./suggestions";

interface Dismissal {
  /** It follows the line as others are added or removed above it. */
  line: number;
  prefix: string;
  text: string;
}

export class Dismissals implements vscode.Disposable {
  private readonly held = new WeakMap<vscode.TextDocument, Dismissal[]>();
  private readonly listener = vscode.workspace.onDidChangeTextDocument((event) => this.follow(event));

  add({ document, start, prefix, text }: Offered): void {
    this.held.set(document, [...this.of(document), { line: start.line, prefix, text }]);
  }

  /** Asking outright takes the line's dismissals back. */
  forget(document: vscode.TextDocument, line: number): void {
    this.held.set(document, this.of(document).filter((it) => it.line !== line));
  }

  /** Whether it is a dismissed one again: as it was, grown, cut short, or with its start typed meanwhile. */
  covers({ document, start, prefix, text }: Offered): boolean {
    const whole = prefix + text;
    return this.of(document).some((it) => {
      const dismissed = it.prefix + it.text;
      const agrees = whole.startsWith(dismissed) || (dismissed.startsWith(whole) && whole.length > it.prefix.length);
      return it.line === start.line && prefix.length < dismissed.length && agrees;
    });
  }

  dispose(): void {
    this.listener.dispose();
  }

  private of(document: vscode.TextDocument): Dismissal[] {
    return this.held.get(document) ?? [];
  }

  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const { range, text } of contentChanges) {
      const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
      const moved = this.of(document).flatMap((it) => {
        const lineStart = new vscode.Position(it.line, 0);
        if (range.end.isBeforeOrEqual(lineStart)) return [{ ...it, line: it.line + added }];
        return range.contains(lineStart) && !range.isSingleLine ? [] : [it];
      });
      this.held.set(document, moved);
    }
  }
}
