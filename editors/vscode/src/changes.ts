// The change in progress: a rename or a new signature, whose sites the server lists. This applies many at once, passes
// on the user's choices, and says how the change stands.
import * as vscode from "vscode";

import { holds, rangeOf } from "./edits";
import { isFinished, outcomeOf, progressOf, standingOf } from "./progress";
import { Change, Progress, Site } from "./protocol";
import type { Server } from "./server";

const LIST = "List the Sites";
const RESUME = "Resume";

export class Changes implements vscode.Disposable {
  /** The change has come with its sites, or there is none. */
  readonly listings = new vscode.EventEmitter<Change | null>();
  /** The counts have come without the sites, and differ from the last. */
  readonly moves = new vscode.EventEmitter<void>();
  /** A command has moved the change on, so that another edit may be next. */
  readonly commands = new vscode.EventEmitter<void>();
  private readonly item = vscode.window.createStatusBarItem("moorline.change", vscode.StatusBarAlignment.Right, 101);
  private progress: Progress | null = null;
  private told = "";

  constructor(private readonly server: Pick<Server, "run">) {
    this.item.name = "Moorline's Change";
    this.item.command = "moorline.showChange";
    this.item.tooltip = "List the sites of this change";
  }

  /** A finished change counts too, for as long as the server remembers it. */
  get isUnderWay(): boolean {
    return this.progress !== null;
  }

  /** From a reply for a next edit. While sites are offered, the end is still to come and will be news. */
  hear(progress: Progress | null, isOffered: boolean): void {
    const hasMoved = keyOf(progress) !== keyOf(this.progress);
    this.show(progress);
    if (isOffered) this.told = "";
    if (hasMoved) this.moves.fire();
  }

  /** How the change stands, unless that was the last thing said. */
  news(): string | undefined {
    const isNews = keyOf(this.progress) !== this.told;
    if (!this.progress || !isNews) return undefined;
    this.told = keyOf(this.progress);
    return outcomeOf(this.progress);
  }

  /** Say how the change stands, in a notification. */
  tell(): void {
    const progress = this.progress;
    if (!progress) return;
    this.told = keyOf(progress);
    const buttons = isFinished(progress) ? [] : progress.paused || progress.skipped ? [LIST, RESUME] : [LIST];
    const show = buttons.length && !progress.paused ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
    void show(outcomeOf(progress), ...buttons).then((choice) => {
      if (choice) void vscode.commands.executeCommand(choice === LIST ? "moorline.showChange" : "moorline.resumeChange");
    });
  }

  async fetch(argument: object = {}): Promise<Change | null> {
    const change = await this.server.run<Change | null>("change", argument);
    this.show(change && progressOf(change));
    this.listings.fire(change);
    return change;
  }

  /** The change in progress. If `id` is given, it must be that one. */
  async current(id?: string): Promise<Change> {
    const change = await this.fetch();
    if (!change) throw new Error("No change is in progress. Rename a definition, or change its parameters.");
    if (id !== undefined && id !== change.id) throw new Error("Another change has begun since this was listed.");
    return change;
  }

  async applyAll(): Promise<void> {
    await this.apply(await this.current(), (site) => standingOf(site) === "sure");
    this.finish(true);
  }

  async applySites(changeId: string, ids: string[]): Promise<void> {
    await this.apply(await this.current(changeId), (site) => ids.includes(site.id));
    this.finish(false);
  }

  /** In VS Code's refactor preview, which opens only if some edit is left for the user to tick. */
  async preview(): Promise<void> {
    const sites = (await this.current()).sites.filter(hasEdit);
    if (!sites.length) return this.tell();
    const hasDoubt = sites.some((site) => standingOf(site) !== "sure");
    const edit = await editOf(sites, (site) => ({
      label: site.reason || (site.skipped ? "Skipped" : "Sure"),
      needsConfirmation: !hasDoubt || standingOf(site) !== "sure",
    }));
    if (!(await vscode.workspace.applyEdit(edit))) return;
    await this.fetch();
    this.finish(true);
  }

  async choose(action: "pause" | "resume" | "skip" | "keep", changeId?: string, sites: string[] = []): Promise<void> {
    await this.current(changeId);
    const change = await this.fetch({ action, sites });
    this.finish(action === "pause" || (action === "resume" && !change?.sites.some((site) => site.state === "sure")));
  }

  async end(): Promise<void> {
    await this.current();
    await this.fetch({ action: "end" });
    this.commands.fire();
  }

  dispose(): void {
    [this.item, this.listings, this.moves, this.commands].forEach((it) => void it.dispose());
  }

  /** A site that lies inside another is listed only after that, so the server is asked again until there are no more. */
  private async apply(change: Change, isWanted: (site: Site) => boolean): Promise<void> {
    const applied = new Set<string>();
    for (let now: Change | null = change; now?.id === change.id; now = await this.fetch()) {
      const sites = now.sites.filter((site) => hasEdit(site) && isWanted(site) && !applied.has(site.id));
      if (!sites.length) return;
      const edit = await editOf(sites);
      // An empty edit, or Undo in a file that has no site would take back what the user typed.
      const here = vscode.window.activeTextEditor?.document.uri;
      if (here?.scheme === "file" && !edit.has(here)) edit.insert(here, new vscode.Position(0, 0), "");
      if (!(await vscode.workspace.applyEdit(edit))) throw new Error("A file has changed, or cannot be changed. Try again.");
      sites.forEach((site) => applied.add(site.id));
    }
  }

  private finish(isToBeTold: boolean): void {
    if (isToBeTold || (this.progress && isFinished(this.progress))) this.tell();
    else this.told = keyOf(this.progress); // the list says it
    this.commands.fire();
  }

  private show(progress: Progress | null): void {
    this.progress = progress;
    if (!progress || isFinished(progress)) return this.item.hide();
    const { label, paused, total, done, sure } = progress;
    this.item.text = `$(${paused ? "debug-pause" : "checklist"}) ${label}: ${total - done} left`;
    this.item.backgroundColor = sure || paused ? undefined : new vscode.ThemeColor("statusBarItem.warningBackground");
    this.item.show();
  }
}

export function hasEdit(site: Site): boolean {
  return site.state !== "done" && site.text !== null;
}

/** All of the sites, or an error if one file is no longer as the server saw it. */
async function editOf(sites: Site[], describe?: (site: Site) => vscode.WorkspaceEditEntryMetadata): Promise<vscode.WorkspaceEdit> {
  const uris = [...new Set(sites.map((site) => site.uri))];
  const opened = await Promise.all(uris.map(async (uri) => [uri, await vscode.workspace.openTextDocument(vscode.Uri.parse(uri))] as const));
  const documents = new Map(opened);
  const edit = new vscode.WorkspaceEdit();
  for (const site of sites) {
    const document = documents.get(site.uri)!;
    if (!holds(document, site, site.version)) throw new Error(`${site.path} has changed, so nothing was applied. Try again.`);
    edit.replace(document.uri, rangeOf(site), site.text ?? "", describe?.(site));
  }
  return edit;
}

function keyOf(progress: Progress | null): string {
  return progress ? `${progress.id} ${outcomeOf(progress)}` : "";
}
