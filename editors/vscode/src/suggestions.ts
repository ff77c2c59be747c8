// Ghost text. VS Code asks for it and draws it; this adds a way to ask again, for a suggestion that has grown.
import * as vscode from "vscode";
import { Middleware } from "vscode-languageclient/node";

import { Dismissals } from "./dismissals";
import { DOCUMENTS } from "./protocol";
import { Switches } from "./switches";

type Items = vscode.InlineCompletionItem[];
type Send = Parameters<Required<Middleware>["provideInlineCompletionItems"]>[4];

interface Place {
  document: vscode.TextDocument;
  version: number;
  position: vscode.Position;
}

/** The latest request, for as long as the user has neither moved nor dismissed its answer. */
interface Question extends Place {
  isAutomatic: boolean;
  ask: (token: vscode.CancellationToken) => Promise<Items>;
  items: Items;
  isUnderWay: boolean;
  isOutgrown: boolean;
  /** Stop waiting for the request that is under way, and send another. */
  hurry?: () => void;
}

/** A suggestion that was offered, with the text of its line before and after it. */
export interface Offered {
  document: vscode.TextDocument;
  start: vscode.Position;
  prefix: string;
  text: string;
  suffix: string;
}

export class Suggestions implements vscode.Disposable {
  /** The last reply that had any text. VS Code keeps showing it while the user types along. */
  offered: Offered[] = [];
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private question?: Question;
  private lastAsked?: Place & { hasList: boolean };
  private heldBack?: { document: vscode.TextDocument; version: number };
  private readonly dismissals = new Dismissals();
  private readonly listener = vscode.window.onDidChangeTextEditorSelection(() => {
    if (this.question && !isAtCursor(this.question)) this.forget();
  });

  constructor(
    private readonly extensionId: string,
    private readonly switches: Switches,
  ) {}

  get isShown(): boolean {
    return !!this.question?.items.length && isAtCursor(this.question);
  }

  /** VS Code tells of its own list only by naming the list's entry in a request. */
  get isListOpen(): boolean {
    return !!this.lastAsked?.hasList && isAtCursor(this.lastAsked);
  }

  /** Whether VS Code has asked since the document last changed. */
  wasAskedAbout(document: vscode.TextDocument): boolean {
    return this.lastAsked?.document === document && this.lastAsked.version === document.version;
  }

  readonly provide = async (
    document: vscode.TextDocument,
    position: vscode.Position,
    context: vscode.InlineCompletionContext,
    token: vscode.CancellationToken,
    send: Send,
  ): Promise<Items> => {
    this.lastAsked = { document, version: document.version, position, hasList: !!context.selectedCompletionInfo };
    this.question = undefined;
    this.changes.fire();
    const isAutomatic = context.triggerKind === vscode.InlineCompletionTriggerKind.Automatic;
    if (isAutomatic && (this.isHeldBack(document) || this.switches.whyOff(document))) return [];
    if (!isAutomatic) this.dismissals.forget(document, position.line);
    const ask = async (cancellation: vscode.CancellationToken) => {
      const reply = await send(document, position, context, cancellation);
      return Array.isArray(reply) ? reply : (reply?.items ?? []);
    };
    const question = { document, version: document.version, position, isAutomatic, ask, items: [], isUnderWay: true, isOutgrown: false };
    this.question = question;
    try {
      return await this.answer(question, token);
    } finally {
      this.finish(question);
    }
  };

  /**
   * Ask again at the cursor, and leave the old text on the screen until the new one replaces it.
   *
   * VS Code keeps a provider's answer for as long as the text and the cursor stay the same, and hiding it first would
   * flicker. But it does ask a provider that it has not seen before, so one is registered for this one request.
   */
  async refresh(): Promise<void> {
    const question = this.question;
    if (!question?.isAutomatic || !isAtCursor(question) || this.switches.whyOff(question.document)) return;
    question.isOutgrown = question.isUnderWay;
    if (question.isUnderWay) return question.hurry?.();
    question.isUnderWay = true;
    const provider = vscode.languages.registerInlineCompletionItemProvider(DOCUMENTS, {
      provideInlineCompletionItems: (_document, _position, _context, token) =>
        question === this.question && isAtCursor(question) ? this.answer(question, token) : [],
    });
    try {
      await this.trigger();
    } finally {
      provider.dispose();
      this.finish(question);
    }
  }

  /** Have VS Code ask, as if for a key. With no provider named, it would not ask again at the same place. */
  async trigger(): Promise<void> {
    const providerId = `${this.extensionId}:*`; // of an extension's providers, this names the newest
    await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger", { explicit: false, providerId });
  }

  /** VS Code does not tell a provider of Esc, so the key comes here, and the text does not come back on this line. */
  async dismiss(): Promise<void> {
    this.offered.forEach((it) => this.dismissals.add(it));
    this.offered = [];
    this.forget();
    await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
  }

  /** Suggest nothing unasked for this version of the document. */
  holdBack(document: vscode.TextDocument, version: number): void {
    this.heldBack = { document, version };
  }

  /** Leave this version of the document to a next edit, unless the user has asked for ghost text. */
  giveWay(document: vscode.TextDocument): void {
    if (this.isHeldBack(document) || this.question?.isAutomatic === false) return;
    this.holdBack(document, document.version);
    this.question = undefined;
    void vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
  }

  dispose(): void {
    this.listener.dispose();
    this.dismissals.dispose();
    this.changes.dispose();
  }

  private isHeldBack(document: vscode.TextDocument): boolean {
    return this.heldBack?.document === document && this.heldBack.version === document.version;
  }

  private async answer(question: Question, token: vscode.CancellationToken): Promise<Items> {
    const items = (await this.firstReply(question, token)).filter((item) => !this.dismissals.covers(offeredBy(item, question)));
    if (items.length && !token.isCancellationRequested && question.version === question.document.version) {
      question.items = items;
      this.offered = items.map((item) => offeredBy(item, question));
    }
    if (question === this.question && !token.isCancellationRequested) {
      // For the keys in package.json: Esc, and Ctrl+Right.
      void vscode.commands.executeCommand("setContext", "moorline.isSuggesting", question.items.length > 0);
      this.changes.fire();
    }
    return question.items;
  }

  /** The server holds a request until its suggestion is finished, unless the editor has shown that it asks again. */
  private firstReply(question: Question, token: vscode.CancellationToken): Promise<Items> {
    const first = question.ask(token);
    return new Promise((resolve, reject) => {
      first.then(resolve, reject);
      question.hurry = () => {
        question.hurry = undefined;
        const second = question.ask(token);
        second.then(resolve, reject);
        void Promise.allSettled([first, second]).then(() => this.refresh()); // the later reply may hold more
      };
    });
  }

  private finish(question: Question): void {
    question.isUnderWay = false;
    if (question.isOutgrown && question === this.question) void this.refresh();
  }

  private forget(): void {
    this.question = undefined;
    this.changes.fire();
  }
}

function isAtCursor({ document, version, position }: Place): boolean {
  const editor = vscode.window.activeTextEditor;
  return editor?.document === document && document.version === version && editor.selection.active.isEqual(position);
}

function offeredBy(item: vscode.InlineCompletionItem, { document, position }: Question): Offered {
  const { start, end } = item.range ?? new vscode.Range(position, position);
  const line = document.lineAt(start.line).text;
  const text = typeof item.insertText === "string" ? item.insertText : item.insertText.value;
  return { document, start, prefix: line.slice(0, start.character), text, suffix: line.slice(end.character) };
}
