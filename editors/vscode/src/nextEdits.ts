// Next edits. A nearby one shows in place, and Tab applies it. A distant one shows as a hint, and Tab first goes
// there. So nothing is changed that was not on the screen. Ghost text hides either.
import * as vscode from "vscode";

import { EditView } from "./editView";
import { NextEdit } from "./protocol";
import { Server } from "./server";
import { Suggestions } from "./suggestions";
import { Switches } from "./switches";

// Longer than the gap between two keys of a word, so that half a name is not offered.
const PAUSE_MS = 250;
// Further from the cursor than this, a difference may go unnoticed.
const NEARBY_LINES = 5;

interface Offer {
  edit: NextEdit;
  /** Where it is offered. Any change to a document withdraws it. */
  document: vscode.TextDocument;
  /** The user is going from edit to edit, so Tab is not for indenting. */
  isFollowed: boolean;
  /** Where the cursor was before Tab went to the edit. */
  origin?: vscode.Position;
  drawn?: "difference" | "hint";
  isReported?: boolean;
}

export class NextEdits implements vscode.Disposable {
  private offer?: Offer;
  private timer?: NodeJS.Timeout;
  /** From a Tab until what follows it is drawn. A further Tab meanwhile would act on something unseen. */
  private isBusy = false;
  private readonly view = new EditView();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly suggestions: Suggestions,
    private readonly switches: Switches,
  ) {
    const draw = () => this.draw();
    this.listeners = [
      vscode.workspace.onDidChangeTextDocument((event) => this.notice(event)),
      vscode.window.onDidChangeActiveTextEditor(draw),
      vscode.window.onDidChangeTextEditorSelection(draw),
      vscode.window.onDidChangeTextEditorVisibleRanges(draw),
      suggestions.onDidChange(draw),
      switches.onDidChange(draw),
    ];
  }

  async accept(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const offer = this.offer;
    if (this.isBusy) return;
    // The key was pressed before VS Code had heard that the offer was withdrawn.
    if (!editor || !offer?.drawn) return vscode.commands.executeCommand("tab");
    this.isBusy = true;
    this.show(undefined);
    try {
      await (offer.drawn === "hint" ? this.goTo(offer, editor) : this.apply(offer, editor));
    } finally {
      this.isBusy = false;
      this.draw();
    }
  }

  dismiss(): void {
    if (this.offer) this.server.report(this.offer.edit, "dismissed");
    this.show(undefined);
  }

  dispose(): void {
    clearTimeout(this.timer);
    [this.view, ...this.listeners].forEach((it) => void it.dispose());
  }

  private notice({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const editor = vscode.window.activeTextEditor;
    if (!contentChanges.length || document.uri.scheme === "output") return;
    if (document === this.offer?.document || (this.offer && isIn(document, this.offer.edit))) this.show(undefined);
    if (document !== editor?.document) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.ask(editor, false), PAUSE_MS);
  }

  private async ask({ document, selection }: vscode.TextEditor, isFollowed: boolean): Promise<void> {
    const version = document.version;
    const edit = this.switches.whyOff(document) ? undefined : await this.server.nextEdit(document, selection.active);
    if (document.version === version) this.show(edit && { edit, document, isFollowed });
  }

  private async goTo({ edit }: Offer, from: vscode.TextEditor): Promise<void> {
    const origin = from.selection.active;
    const { start } = rangeOf(edit);
    const uri = vscode.Uri.parse(edit.textDocument.uri);
    const viewColumn = vscode.window.visibleTextEditors.find((it) => isIn(it.document, edit))?.viewColumn;
    const editor = isIn(from.document, edit) ? from : await vscode.window.showTextDocument(uri, { preview: false, viewColumn });
    if (!holds(editor.document, edit)) throw new Error("This file has changed since the edit was offered.");
    editor.selection = new vscode.Selection(start, start);
    editor.revealRange(rangeOf(edit), vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    this.offer = { edit, document: editor.document, isFollowed: true, isReported: true, origin: editor === from ? origin : undefined };
  }

  private async apply({ edit, origin }: Offer, editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const range = rangeOf(edit);
    // Room is made for a new argument. Ghost text fills it in, before the next call is offered.
    const isToBeFilled = edit.rule === "signature" && !edit.oldText;
    if (!isToBeFilled) this.suggestions.holdBack(document, document.version + 1);
    // VS Code refuses this if a key has changed the document meanwhile.
    if (!holds(document, edit) || !(await editor.edit((builder) => builder.replace(range, edit.text)))) return;
    clearTimeout(this.timer);
    this.server.report(edit, "accepted");
    const lines = edit.text.split("\n");
    const end = new vscode.Position(range.start.line + lines.length - 1, (lines.length > 1 ? 0 : range.start.character) + lines.at(-1)!.length);
    // After an import, the user goes on where they were typing.
    const cursor = edit.rule === "import" ? (origin?.translate(end.line - range.end.line) ?? editor.selection.active) : end;
    editor.selection = new vscode.Selection(cursor, cursor);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    if (isToBeFilled) void vscode.commands.executeCommand("editor.action.inlineSuggest.trigger", { explicit: false });
    else await this.ask(editor, true);
  }

  private show(offer: Offer | undefined): void {
    this.offer = offer;
    this.draw();
  }

  private draw(): void {
    const editor = vscode.window.activeTextEditor;
    const offer = this.offer;
    if (offer) offer.drawn = editor && this.wayToShow(offer, editor);
    this.view.takeTab(this.isBusy || !!offer?.drawn);
    if (!editor || !offer?.drawn) {
      this.view.clear();
    } else if (offer.drawn === "hint") {
      this.view.showHint(editor, `Tab: ${offer.edit.label}, at ${offer.edit.place}`);
    } else {
      this.view.showDifference(editor, rangeOf(offer.edit), offer.edit.text, `Tab: ${offer.edit.label}`);
    }
    if (offer?.drawn && !offer.isReported) {
      offer.isReported = true;
      this.server.report(offer.edit, "shown");
    }
  }

  private wayToShow({ edit, document, isFollowed }: Offer, editor: vscode.TextEditor): Offer["drawn"] {
    const { selection, visibleRanges } = editor;
    const { start, end } = rangeOf(edit);
    if (editor.document !== document || !selection.isEmpty || this.suggestions.isShown || this.switches.whyOff(document)) return;
    if (!isFollowed && document.lineAt(selection.active.line).isEmptyOrWhitespace) return; // here Tab is for indenting
    if (!isIn(document, edit)) return "hint";
    if (!holds(document, edit)) return;
    const isOnScreen = visibleRanges.some((it) => it.start.line <= start.line && end.line <= it.end.line);
    const distance = Math.abs(start.line - selection.active.line);
    return distance === 0 || (isOnScreen && distance <= NEARBY_LINES) ? "difference" : "hint";
  }
}

function rangeOf({ range: { start, end } }: NextEdit): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

function isIn(document: vscode.TextDocument, edit: NextEdit): boolean {
  return vscode.Uri.parse(edit.textDocument.uri).toString() === document.uri.toString();
}

/** Whether the document is still as the server saw it. A file that was not open has no version, only its text. */
function holds(document: vscode.TextDocument, edit: NextEdit): boolean {
  const isSameVersion = (edit.textDocument.version ?? document.version) === document.version;
  return isSameVersion && document.getText(rangeOf(edit)).replaceAll("\r\n", "\n") === edit.oldText;
}
