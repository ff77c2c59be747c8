// Next edits. A nearby one shows in place, and Tab applies it. A distant one shows as a hint, and Tab first goes
// there. So nothing is changed that was not on the screen.
import * as vscode from "vscode";

import { Changes } from "./changes";
import { holds, rangeOf } from "./edits";
import { EditView } from "./editView";
import { countOf } from "./progress";
import { NextEdit } from "./protocol";
import { Server } from "./server";
import { isAtLineStart, isAtNewName, isNearby, isOnScreen } from "./sight";
import { Suggestions } from "./suggestions";
import { Switches } from "./switches";

// Longer than the gap between two keys of a word, so that half a name is not offered.
const PAUSE_MS = 250;

/** What led to a request: the user's typing, a command, or Tab or Esc at the edit before. */
type Cause = "typing" | "command" | "tab" | "escape";

interface Offer {
  edit: NextEdit;
  /** Where it is offered. Any change to a document withdraws it. */
  document: vscode.TextDocument;
  /** Such as "3 of 12", for a site of a change. */
  count?: string;
  followsSkip?: boolean;
  /** Where going from edit to edit has left the cursor. There Tab is not for indenting. */
  ledTo?: vscode.Position;
  /** Where the cursor was before Tab went to the edit, and where it went. */
  origin?: vscode.Position;
  arrival?: vscode.Position;
  drawn?: "difference" | "hint";
  isReported?: boolean;
}

export class NextEdits implements vscode.Disposable {
  private offer?: Offer;
  /** How the change stands, shown at the cursor's line while there is no edit to offer. */
  private note?: { text: string; document: vscode.TextDocument; line: number };
  /** Where the user was typing when the change with this id was first heard of. */
  private beginning?: { id: string; document: vscode.TextDocument; line: number };
  private timer?: NodeJS.Timeout;
  private latest?: object;
  /** From a key until what follows it is drawn. A further Tab meanwhile would act on something unseen. */
  private busyWith?: Cause;
  private readonly view = new EditView();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly suggestions: Suggestions,
    private readonly switches: Switches,
    private readonly changes: Changes,
  ) {
    const draw = () => this.draw();
    this.listeners = [
      vscode.workspace.onDidChangeTextDocument((event) => this.notice(event)),
      vscode.window.onDidChangeActiveTextEditor(draw),
      vscode.window.onDidChangeTextEditorSelection(draw),
      vscode.window.onDidChangeTextEditorVisibleRanges(draw),
      suggestions.onDidChange(draw),
      switches.onDidChange(draw),
      changes.commands.event(() => this.renew()),
    ];
  }

  async accept(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const offer = this.offer;
    if (this.busyWith) return;
    // The key was pressed before VS Code had heard that the offer was withdrawn.
    if (!editor || !offer?.drawn) return vscode.commands.executeCommand("tab");
    await this.whileBusy("tab", () => (offer.drawn === "hint" ? this.goTo(offer, editor) : this.apply(offer, editor)));
  }

  /** Straight after Esc has skipped a site, it pauses the change. */
  async dismiss(): Promise<void> {
    if (!this.offer?.followsSkip && this.busyWith !== "escape") return this.skip("escape");
    this.latest = undefined;
    this.show(undefined);
    await this.changes.choose("pause");
  }

  /** The rest of a change is still offered. */
  async skip(cause: Cause = "tab"): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const edit = this.offer?.edit;
    if (!edit || this.busyWith) return;
    await this.whileBusy(cause, async () => {
      await this.server.report(edit, "dismissed");
      if (editor && edit.site) await this.ask(editor, cause);
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
    [this.view, ...this.listeners].forEach((it) => void it.dispose());
  }

  private async whileBusy(cause: Cause, work: () => Promise<void>): Promise<void> {
    this.busyWith = cause;
    this.show(undefined);
    try {
      await work();
    } finally {
      this.busyWith = undefined;
      this.draw();
    }
  }

  private notice({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const editor = vscode.window.activeTextEditor;
    if (!contentChanges.length || document.uri.scheme === "output") return;
    const isWithdrawn = document === (this.offer ?? this.note)?.document || (this.offer && isIn(document, this.offer.edit));
    if (isWithdrawn) this.show(undefined);
    // Undo may take back edits in other files alone.
    if (!editor || !(isWithdrawn || document === editor.document || this.changes.isUnderWay)) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.ask(editor, "typing"), PAUSE_MS);
  }

  private renew(): void {
    const editor = vscode.window.activeTextEditor;
    clearTimeout(this.timer);
    this.show(undefined);
    if (editor) void this.ask(editor, "command");
  }

  private async ask({ document, selection }: vscode.TextEditor, cause: Cause): Promise<void> {
    const version = document.version;
    const request = (this.latest = {});
    const reply = this.switches.whyOff(document) ? undefined : await this.server.nextEdit(document, selection.active);
    if (!reply || document.version !== version || request !== this.latest) return;
    const [edit] = reply.edits;
    const isFollowed = cause === "tab" || cause === "escape";
    const count = reply.change && edit?.site ? countOf(reply.change, edit) : undefined;
    if (reply.change && reply.change.id !== this.beginning?.id) this.beginning = { id: reply.change.id, document, line: selection.active.line };
    this.changes.hear(reply.change ?? null, !!count);
    const news = count ? undefined : this.changes.news();
    // A notification for every pause in typing a name would be a nuisance.
    if (news && isFollowed) this.changes.tell();
    const ledTo = isFollowed ? selection.active : undefined;
    const note = news && !isFollowed ? { text: news, document, line: selection.active.line } : undefined;
    this.show(edit && { edit, document, count, ledTo, followsSkip: cause === "escape" && !!count }, note);
  }

  private async goTo({ edit, count }: Offer, from: vscode.TextEditor): Promise<void> {
    const { start } = rangeOf(edit);
    const uri = vscode.Uri.parse(edit.textDocument.uri);
    const viewColumn = vscode.window.visibleTextEditors.find((it) => isIn(it.document, edit))?.viewColumn;
    const editor = isIn(from.document, edit) ? from : await vscode.window.showTextDocument(uri, { preview: false, viewColumn });
    const origin = editor === from ? from.selection.active : undefined;
    if (!holds(editor.document, edit, edit.textDocument.version)) throw new Error("This file has changed since the edit was offered.");
    const { Default, InCenter } = vscode.TextEditorRevealType;
    const isInSight = [start, edit.range.end].every(({ line }) => isOnScreen(line, editor.visibleRanges));
    editor.selection = new vscode.Selection(start, start);
    editor.revealRange(editor.document.lineAt(start.line).range.intersection(rangeOf(edit)) ?? editor.selection, isInSight ? Default : InCenter);
    this.offer = { edit, document: editor.document, count, ledTo: start, origin, arrival: start, isReported: true };
  }

  private async apply({ edit, origin }: Offer, editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const range = rangeOf(edit);
    if (!edit.needsValue) this.suggestions.holdBack(document, document.version + 1);
    // VS Code refuses this if a key has changed the document meanwhile.
    if (!holds(document, edit, edit.textDocument.version) || !(await editor.edit((builder) => builder.replace(range, edit.text)))) return;
    clearTimeout(this.timer);
    void this.server.report(edit, "accepted");
    const lines = edit.text.split("\n");
    const end = new vscode.Position(range.start.line + lines.length - 1, (lines.length > 1 ? 0 : range.start.character) + lines.at(-1)!.length);
    // After an import, the user goes on where they were typing.
    const cursor = edit.rule === "import" ? (origin?.translate(end.line - range.end.line) ?? editor.selection.active) : end;
    editor.selection = new vscode.Selection(cursor, cursor);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    // The user or ghost text fills in a new argument, before the next call is offered.
    if (edit.needsValue) void vscode.commands.executeCommand("editor.action.inlineSuggest.trigger", { explicit: false });
    else await this.ask(editor, "tab");
  }

  private show(offer: Offer | undefined, note?: NextEdits["note"]): void {
    this.offer = offer;
    this.note = note;
    this.draw();
  }

  private draw(): void {
    const editor = vscode.window.activeTextEditor;
    const { offer, note } = this;
    if (offer) offer.drawn = editor && this.wayToShow(offer, editor);
    this.view.takeTab(!!this.busyWith || !!offer?.drawn);
    if (editor && offer?.drawn) {
      this.drawOffer(offer, editor);
    } else if (editor && note?.document === editor.document && note.line === editor.selection.active.line && !this.suggestions.isShown) {
      this.view.showHint(editor, note.text);
    } else {
      this.view.clear();
    }
  }

  private drawOffer(offer: Offer, editor: vscode.TextEditor): void {
    const { edit } = offer;
    const name = `${this.suggestions.isListOpen ? "" : "Tab: "}${edit.label}`;
    const count = offer.count ? ` (${offer.count})` : "";
    if (offer.drawn === "hint") this.view.showHint(editor, `${name}${count}, at ${edit.place}`);
    else this.view.showDifference(editor, rangeOf(edit), edit.text, name + count);
    if (!offer.isReported) void this.server.report(edit, "shown");
    offer.isReported = true;
  }

  private wayToShow({ edit, document, ledTo, arrival }: Offer, editor: vscode.TextEditor): Offer["drawn"] {
    const { active, isEmpty } = editor.selection;
    if (editor.document !== document || !isEmpty || this.switches.whyOff(document)) return;
    const line = document.lineAt(active.line).text;
    const isAtBeginning = !!edit.site && this.beginning?.document === document && this.beginning.line === active.line;
    const isAtItsCause = isAtBeginning || isAtNewName(edit, line, active.character);
    if (isAtItsCause && !this.suggestions.isListOpen) this.suggestions.giveWay(document);
    const isBehindGhostText = this.suggestions.isShown && !(isAtItsCause && this.suggestions.isListOpen);
    if (isBehindGhostText || (isAtLineStart(line, active.character) && !ledTo?.isEqual(active))) return;
    if (!isIn(document, edit)) return "hint";
    if (!holds(document, edit, edit.textDocument.version)) return;
    return isNearby(edit.range, active, editor.visibleRanges, !!arrival?.isEqual(active)) ? "difference" : "hint";
  }
}

function isIn(document: vscode.TextDocument, edit: NextEdit): boolean {
  return vscode.Uri.parse(edit.textDocument.uri).toString() === document.uri.toString();
}
