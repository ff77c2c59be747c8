// Draw a next edit with decorations, since VS Code's stable API has no edits away from the cursor.
import * as vscode from "vscode";

const color = (name: string) => new vscode.ThemeColor(name);

export class EditView implements vscode.Disposable {
  private readonly removed = vscode.window.createTextEditorDecorationType({
    backgroundColor: color("diffEditor.removedTextBackground"),
    textDecoration: "line-through",
  });
  // As `before`, it precedes the hint where both stand at the end of a line.
  private readonly added = vscode.window.createTextEditorDecorationType({
    before: { backgroundColor: color("diffEditor.insertedTextBackground"), color: color("editor.foreground") },
  });
  private readonly hint = vscode.window.createTextEditorDecorationType({
    after: { backgroundColor: color("editorInlayHint.background"), color: color("editorInlayHint.foreground"), margin: "0 0 0 3ch" },
  });
  private editor?: vscode.TextEditor;
  private hasTab = false;

  showHint(editor: vscode.TextEditor, hint: string): void {
    this.draw(editor, [], [], [textAt(editor.document.lineAt(editor.selection.active.line).range.end, ` ${hint} `)]);
  }

  showDifference(editor: vscode.TextEditor, range: vscode.Range, text: string, hint: string): void {
    const endOf = (line: number) => editor.document.lineAt(Math.min(line, editor.document.lineCount - 1)).range.end;
    // A decoration cannot add a line, so new lines are shown at the end of the one above them.
    const isNewLines = range.isEmpty && range.start.character === 0 && range.start.line > 0 && text.endsWith("\n");
    const added = isNewLines ? textAt(endOf(range.start.line - 1), `\n${text.slice(0, -1)}`, "before") : textAt(range.end, text, "before");
    this.draw(editor, [range], text ? [added] : [], [textAt(endOf(range.start.line), ` ${hint} `)]);
  }

  clear(): void {
    for (const kind of [this.removed, this.added, this.hint]) this.editor?.setDecorations(kind, []);
    this.editor = undefined;
  }

  /** The bindings of Tab and Esc in package.json apply only while this is true. */
  takeTab(hasTab: boolean): void {
    if (hasTab !== this.hasTab) void vscode.commands.executeCommand("setContext", "moorline.hasNextEdit", hasTab);
    this.hasTab = hasTab;
  }

  dispose(): void {
    for (const kind of [this.removed, this.added, this.hint]) kind.dispose();
  }

  private draw(editor: vscode.TextEditor, removed: vscode.Range[], added: vscode.DecorationOptions[], hint: vscode.DecorationOptions[]): void {
    if (editor !== this.editor) this.clear();
    this.editor = editor;
    editor.setDecorations(this.removed, removed);
    editor.setDecorations(this.added, added);
    editor.setDecorations(this.hint, hint);
  }
}

/** A decoration's text is one line, in which ordinary spaces collapse. */
function textAt(position: vscode.Position, text: string, side: "before" | "after" = "after"): vscode.DecorationOptions {
  const contentText = text.replaceAll("\n", " ↵ ").replaceAll("\t", "    ").replaceAll(" ", "\u00a0");
  return { range: new vscode.Range(position, position), renderOptions: { [side]: { contentText } } };
}
