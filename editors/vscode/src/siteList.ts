// A change's sites by file, as a tree in the panel. Each row shows its line, its edit, its state and its reason.
import * as vscode from "vscode";

import { Changes, hasEdit } from "./changes";
import { rangeOf } from "./edits";
import { outcomeOf, progressOf, standingOf } from "./progress";
import { Change, Site } from "./protocol";

/** A file's path, or a site. */
type Row = string | Site;

const ICONS = {
  sure: ["arrow-right", "foreground"],
  skipped: ["debug-step-over", "list.warningForeground"],
  unsure: ["question", "list.warningForeground"],
  manual: ["edit", "list.errorForeground"],
  done: ["pass", "testing.iconPassed"],
} as const;

export class SiteList implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly redraws = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.redraws.event;
  private readonly view = vscode.window.createTreeView("moorline.sites", { treeDataProvider: this, canSelectMany: true });
  private readonly listeners: vscode.Disposable[];
  private change: Change | null = null;

  /** A button or a menu names its rows. A key acts on the selected ones. */
  readonly commands = {
    showChange: () => this.open(),
    applySite: (row?: Row, rows?: Row[]) => this.changes.applySites(this.change?.id ?? "", this.idsOf(row, rows)),
    keepSite: (row?: Row, rows?: Row[]) => this.changes.choose("keep", this.change?.id, this.idsOf(row, rows)),
    skipSite: (row?: Row, rows?: Row[]) => this.changes.choose("skip", this.change?.id, this.idsOf(row, rows)),
  };

  constructor(private readonly changes: Changes) {
    // If the server is down, its status says so.
    const renew = () => void (this.view.visible && changes.fetch().catch(() => this.show(null)));
    this.listeners = [changes.listings.event((change) => this.show(change)), changes.moves.event(renew), this.view.onDidChangeVisibility(renew)];
  }

  getChildren(row?: Row): Row[] {
    const sites = this.change?.sites ?? [];
    return row === undefined ? [...new Set(sites.map((site) => site.path))] : sites.filter((site) => site.path === row);
  }

  getParent(row: Row): Row | undefined {
    return typeof row === "string" ? undefined : row.path;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (typeof row !== "string") return itemOf(row);
    const left = this.change?.sites.filter((site) => site.path === row && site.state !== "done").length;
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const description = left ? `${left} left` : "done";
    return { id: `${this.change?.id} ${row} ${!left}`, label: row, description, collapsibleState: left ? Expanded : Collapsed };
  }

  dispose(): void {
    [this.view, this.redraws, ...this.listeners].forEach((it) => void it.dispose());
  }

  private async open(): Promise<void> {
    const { sites } = await this.changes.current();
    await vscode.commands.executeCommand("setContext", "moorline.hasSiteList", true);
    await vscode.commands.executeCommand("moorline.sites.focus");
    const first = sites.find((site) => site.state !== "done");
    if (first) await this.view.reveal(first, { focus: true });
  }

  private show(change: Change | null): void {
    this.view.message = change ? outcomeOf(progressOf(change)) : "No change is in progress.";
    if (JSON.stringify(change) === JSON.stringify(this.change)) return;
    this.change = change;
    this.redraws.fire();
  }

  private idsOf(row?: Row, rows?: Row[]): string[] {
    return (rows ?? (row ? [row] : this.view.selection)).flatMap((it) => (typeof it === "string" ? [] : [it.id]));
  }
}

function itemOf(site: Site): vscode.TreeItem {
  const { line, oldText, text, reason, range } = site;
  const standing = standingOf(site);
  const label = line.trim();
  const start = range.start.character - (line.length - line.trimStart().length);
  const edit = hasEdit(site) ? `${oldText ? "→" : "+"} ${text?.replace(/\s*\n\s*/g, " ") || "(removed)"}` : "";
  const description = [edit, `line ${range.start.line + 1}`, reason ? `${standing}: ${reason}` : standing].filter(Boolean).join(" · ");
  const [icon, color] = ICONS[standing];
  const place = { selection: rangeOf(site), preserveFocus: true };
  return {
    id: `site ${site.id}`,
    label: { label, highlights: oldText && label.startsWith(oldText, start) ? [[start, start + oldText.length]] : [] },
    description,
    tooltip: `${label}\n${description}`,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    // For the buttons in package.json.
    contextValue: [hasEdit(site) && "apply", standing !== "done" && "keep", standing === "sure" && "skip"].filter(Boolean).join(" "),
    command: { command: "vscode.open", title: "Open", arguments: [vscode.Uri.parse(site.uri), place] },
  };
}
