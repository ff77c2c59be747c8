// What each of the extension's commands does.
import * as vscode from "vscode";

import { answerBody, explanationBody, openSource, Page } from "./pages";
import { Answer, Explanation, Hit, placeOf, Report } from "./protocol";
import { Server } from "./server";
import { change } from "./settings";
import { StatusItem } from "./status";

interface Model {
  name: string;
  role: string;
  licence: string;
  download_mb: number;
  on_disk_mb: number;
}

const { showInformationMessage, showInputBox, showQuickPick } = vscode.window;

export function commandsFor(server: Server, item: StatusItem): Record<string, () => unknown> {
  const explanation = new Page("Moorline: Explanation");
  const answer = new Page("Moorline: Answer");
  return {
    async reindexWorkspace() {
      const { files, chunks, embedded, problems } = await server.run<Report>("reindex");
      problems.forEach((problem) => server.log.warn(problem));
      const skipped = problems.length ? ` The log names ${problems.length} problems.` : "";
      void showInformationMessage(`Moorline indexed ${files} files: ${chunks} chunks, ${embedded} newly embedded.${skipped}`);
    },
    async explainLastSuggestion() {
      explanation.show(explanationBody(await server.run<Explanation>("explain")));
    },
    togglePause: () => item.togglePause(),
    toggleRetrieval: () => change("retrieval", !item.status.retrieval),
    chooseModel: () => chooseModel(server),
    showLog: () => server.log.show(),
    restartServer: () => server.start(),
    async searchWorkspace() {
      const query = await showInputBox({ prompt: "Search code, documents and commits" });
      if (query) await pick(await server.run<Hit[]>("search", { query, limit: 20 }), query);
    },
    async lookUpSymbol() {
      const name = await showInputBox({ prompt: "A name, such as pay.refund", value: wordAtCursor() });
      const relation = name && (await showQuickPick(["callers", "callees", "importers", "subclasses", "definitions"]));
      if (relation) await pick(await server.run<Hit[]>("symbol", { name, relation }), `The ${relation} of ${name}`);
    },
    askQuestion: () => ask(server, answer),
  };
}

async function ask(server: Server, page: Page): Promise<void> {
  const question = await showInputBox({ prompt: "Ask about this workspace" });
  if (!question) return;
  const uri = vscode.window.activeTextEditor?.document.uri.toString();
  const soFar: Answer = { answer: "", citations: [] };
  page.show(answerBody(question, soFar));
  const listener = server.answers.event((part) => {
    soFar.answer += part.question === question ? part.text : "";
    page.show(answerBody(question, soFar));
  });
  try {
    page.show(answerBody(question, await server.run<Answer>("ask", { question, uri })));
  } finally {
    listener.dispose();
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
  const chosen = await showQuickPick(entries, { title, matchOnDescription: true, matchOnDetail: true });
  if (chosen) await openSource(chosen.hit);
}

async function chooseModel(server: Server): Promise<void> {
  const models = JSON.parse(await server.program("models", "--json")) as Model[];
  const presets = models
    .filter((model) => model.role === "completion")
    .map(({ name, licence, download_mb, on_disk_mb }) => ({
      label: name,
      description: `${on_disk_mb ? "on this machine" : `${download_mb} MB to download`}, ${licence}`,
    }));
  const file = { label: "A GGUF file…", description: "" };
  const chosen = await showQuickPick([...presets, file], { title: "The model for completions" });
  const name = chosen === file ? (await vscode.window.showOpenDialog({ filters: { GGUF: ["gguf"] } }))?.[0]?.fsPath : chosen?.label;
  if (name) await change("model", name);
}

function wordAtCursor(): string {
  const editor = vscode.window.activeTextEditor;
  const range = editor?.document.getWordRangeAtPosition(editor.selection.active);
  return editor && range ? editor.document.getText(range) : "";
}
