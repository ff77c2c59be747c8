// A thin client: every decision about a suggestion is the server's.
import * as vscode from "vscode";

import { Arrivals } from "./arrivals";
import { Changes } from "./changes";
import { commandsFor } from "./commands";
import { Installer } from "./installer";
import { MissedKeys } from "./missedKeys";
import { NextEdits } from "./nextEdits";
import { followLink } from "./pages";
import { Server } from "./server";
import { SiteList } from "./siteList";
import { StatusItem } from "./status";
import { Suggestions } from "./suggestions";
import { Switches } from "./switches";
import { Words } from "./words";

interface Manifest {
  contributes: { commands: { command: string; title: string; category?: string }[] };
}

let stopPrograms: (() => Promise<unknown>) | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const switches = new Switches(context.globalState);
  const item = new StatusItem(switches);
  const suggestions = new Suggestions(context.extension.id, switches);
  const server = new Server(item, suggestions);
  const { supervisor } = server;
  const installer = new Installer(context, supervisor, item, server.log);
  stopPrograms = () => Promise.all([installer.cancel(), supervisor.stop()]);
  const words = new Words(suggestions);
  const missedKeys = new MissedKeys(suggestions);
  const arrivals = new Arrivals(server, suggestions);
  const changes = new Changes(server);
  const siteList = new SiteList(changes);
  const nextEdits = new NextEdits(server, suggestions, switches, changes);
  const commands: Record<string, (...targets: never[]) => unknown> = {
    ...commandsFor(server, item, switches, arrivals),
    showMenu: () => (item.status.state === "missing" ? installer.offer() : showMenu(context, item)),
    installServer: () => installer.install(),
    acceptWord: () => words.accept(),
    dismissSuggestion: () => suggestions.dismiss(),
    acceptNextEdit: () => nextEdits.accept(),
    dismissNextEdit: () => nextEdits.dismiss(),
    skipNextEdit: () => nextEdits.skip(),
    applyChange: () => changes.applyAll(),
    previewChange: () => changes.preview(),
    leaveChange: () => changes.choose("pause"),
    resumeChange: () => changes.choose("resume"),
    endChange: () => changes.end(),
    ...siteList.commands,
  };
  context.subscriptions.push(
    switches,
    item,
    suggestions,
    missedKeys,
    arrivals,
    changes,
    siteList,
    nextEdits,
    server.log,
    server.loads.event(() => missedKeys.catchUp()),
    server.loads.event(() => suggestions.refresh()), // a request that came during the download got nothing
    supervisor.versions.event((found) => reported(() => installer.consider(found))),
    vscode.window.onDidChangeWindowState(() => reported(() => supervisor.startIfInstalled())),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`moorline.${name}`, (...targets: never[]) => reported(() => run(...targets))),
    ),
    vscode.commands.registerCommand("moorline.openSource", followLink),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.pushSettings()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.pushSettings()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("moorline.serverPath")) await reported(() => supervisor.start(true));
      else if (event.affectsConfiguration("moorline")) await server.pushSettings();
    }),
  );
  server.interpreter.follow(() => server.pushSettings(), context.subscriptions);
  await reported(() => supervisor.start());
}

export async function deactivate(): Promise<void> {
  await stopPrograms?.();
}

async function showMenu(context: vscode.ExtensionContext, item: StatusItem): Promise<void> {
  const { commands } = (context.extension.packageJSON as Manifest).contributes;
  const entries = commands.filter((it) => it.category).map(({ command, title }) => ({ command, label: title }));
  const chosen = await vscode.window.showQuickPick(entries, { title: item.status.message });
  if (chosen) await vscode.commands.executeCommand(chosen.command);
}

async function reported(run: () => unknown): Promise<void> {
  try {
    await run();
  } catch (error) {
    void vscode.window.showWarningMessage(`Moorline: ${error instanceof Error ? error.message : String(error)}`);
  }
}
