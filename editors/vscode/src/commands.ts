// What each of the extension's commands does.
import * as vscode from "vscode";

import { Arrivals } from "./arrivals";
import { answerBody, explanationBody, failureBody, markdownBody, openSource, Page } from "./pages";
import { Answer, Hit, placeOf, Report } from "./protocol";
import { Server } from "./server";
import { change } from "./settings";
import { StatusItem } from "./status";
import { Switches } from "./switches";

interface Model {
  name: string;
  role: string;
  licence: string;
  download_mb: number;
  on_disk_mb: number;
}

const { showInformationMessage, showQuickPick, showWarningMessage } = vscode.window;

/** It stays open without the focus, which a page may take back just after the command palette has closed. */
function showInputBox(options: vscode.InputBoxOptions): Thenable<string | undefined> {
  return vscode.window.showInputBox({ ...options, ignoreFocusOut: true });
}

export function commandsFor(server: Server, item: StatusItem, switches: Switches, arrivals: Arrivals): Record<string, () => unknown> {
  const explanation = new Page("Moorline: Explanation");
  const answer = new AnswerPage(server);
  const statistics = new Page("Moorline: Statistics");
  return {
    async reindexWorkspace() {
      const { files, chunks, embedded, problems } = await server.run<Report>("reindex");
      problems.forEach((problem) => server.log.warn(problem));
      const skipped = problems.length ? ` The log names ${problems.length} problems.` : "";
      void showInformationMessage(`Moorline indexed ${files} files: ${chunks} chunks, ${embedded} newly embedded.${skipped}`);
    },
    async explainLastSuggestion() {
      const { details, offered } = await arrivals.explain();
      explanation.show(explanationBody(details, offered, switches.whyOff(vscode.window.activeTextEditor?.document)));
    },
    async showStatistics() {
      statistics.show(markdownBody((await server.run<{ markdown: string }>("stats")).markdown));
    },
    async resetStatistics() {
      const detail = "The counts are deleted, with what Moorline has learned of your models and your typing.";
      if (!(await showWarningMessage("Reset Moorline's statistics?", { modal: true, detail }, "Reset"))) return;
      statistics.show(markdownBody((await server.run<{ markdown: string }>("stats", { reset: true })).markdown));
      void showInformationMessage("Moorline's statistics were reset.");
    },
    togglePause: () => switches.togglePause(),
    toggleRetrieval: () => change("retrieval", !item.usesRetrieval),
    chooseModel: () => chooseModel(server, item.status.model),
    showLog: () => server.log.show(),
    restartServer: () => server.supervisor.start(),
    async searchWorkspace() {
      const query = await showInputBox({ prompt: "Search code, documents and commits" });
      if (query) await pick(await server.run<Hit[]>("search", { query, limit: 20 }), query);
    },
    async lookUpSymbol() {
      const name = await showInputBox({ prompt: "A name, such as pay.refund", value: await nameAtCursor(server) });
      const relations = ["callers", "callees", "references", "importers", "subclasses", "definitions"];
      const relation = name && (await showQuickPick(relations));
      if (relation) await pick(await server.run<Hit[]>("symbol", { name, relation }), `The ${relation} of ${name}`);
    },
    async askQuestion() {
      const question = await showInputBox({ prompt: "Ask about this workspace" });
      if (question) await answer.ask(question);
    },
  };
}

/** The answer to the latest question as it grows, or why there is none. */
class AnswerPage {
  private readonly page = new Page("Moorline: Answer");
  private latest?: Answer;

  constructor(private readonly server: Server) {}

  async ask(question: string): Promise<void> {
    const uri = vscode.window.activeTextEditor?.document.uri.toString();
    const soFar: Answer = { answer: "", citations: [] };
    this.latest = soFar;
    const show = (body: string) => this.latest === soFar && this.page.show(body);
    show(answerBody(question, soFar));
    const listener = this.server.answers.event((part) => {
      soFar.answer += part.question === question ? part.text : "";
      show(answerBody(question, soFar));
    });
    try {
      show(answerBody(question, await this.server.run<Answer>("ask", { question, uri })));
    } catch (error) {
      show(failureBody(question, (error as Error).message));
    } finally {
      listener.dispose();
    }
  }
}

async function pick(hits: Hit[], title: string): Promise<void> {
  if (!hits.length) return void showInformationMessage("Moorline found nothing.");
  const entries = hits.map((hit) => ({
    hit,
    label: hit.symbol || hit.path,
    description: `${placeOf(hit)} (${hit.route})`,
    detail: hit.excerpt.trim().replace(/\s+/g, " ").slice(0, 160),
  }));
  const placeHolder = hits[0]?.weak ? "Nothing matches well. These are the nearest." : undefined;
  const chosen = await showQuickPick(entries, { title, placeHolder, matchOnDescription: true, matchOnDetail: true });
  if (chosen) await openSource(chosen.hit);
}

/** The model in use comes first, so that Enter changes nothing and downloads nothing. */
async function chooseModel(server: Server, inUse: string): Promise<void> {
  const models = JSON.parse(await server.program("models", "--json")) as Model[];
  const presets = models
    .filter((model) => model.role === "completion" && model.name !== inUse)
    .map(({ name, licence, download_mb, on_disk_mb }) => ({
      label: name,
      description: `${on_disk_mb ? "on this machine" : `${download_mb} MB to download`}, ${licence}`,
    }));
  const current = { label: `$(check) ${inUse || "Keep the model"}`, description: "in use" };
  const file = { label: "A GGUF file…", description: "" };
  const chosen = await showQuickPick([current, ...presets, file], { title: "The model for completions" });
  const name = chosen === file ? (await vscode.window.showOpenDialog({ filters: { GGUF: ["gguf"] } }))?.[0]?.fsPath : chosen?.label;
  if (name && chosen !== current) await change("model", name);
}

/** Where the word has namesakes, it is qualified by its file and class, as in `config.py:Config.dump`. */
async function nameAtCursor(server: Server): Promise<string> {
  const editor = vscode.window.activeTextEditor;
  const range = editor?.document.getWordRangeAtPosition(editor.selection.active);
  if (!editor || !range) return "";
  const name = editor.document.getText(range);
  const [[place], namesakes] = await Promise.all([server.definitions(editor.document, range.start), server.run<Hit[]>("symbol", { name })]);
  const line = (place?.range.start.line ?? -1) + 1;
  const isInFile = (hit: Hit) => hit.uri && vscode.Uri.parse(hit.uri).toString() === place?.uri.toString();
  const meant = namesakes.find((hit) => isInFile(hit) && hit.start_line <= line && line <= hit.end_line);
  return meant && namesakes.length > 1 ? `${meant.path}:${meant.symbol}` : name;
}
