// Pages for explanations and answers. They run no script, and everything from the workspace is escaped.
import MarkdownIt from "markdown-it";
import * as vscode from "vscode";

import { within } from "./child";
import { Answer, Explanation, Hit, placeOf } from "./protocol";
import { Offered } from "./suggestions";

const OPEN = "moorline.openSource";
// A page polls four times a second. This only keeps a link from hanging if it never says so.
const FOCUS_WAIT_MS = 2_000;
const STYLE = `
  body { max-width: 52rem; line-height: 1.5; overflow-wrap: anywhere } .quiet { opacity: .75 } .prose { font-size: 1.1em }
  .failure { color: var(--vscode-errorForeground) }
  th, td { overflow-wrap: normal; padding: .1rem .8rem .1rem 0; text-align: left } pre code { padding: 0; background: none }
  pre { padding: .6rem; margin: .2rem 0 1rem; white-space: pre-wrap; background: var(--vscode-textCodeBlock-background);
        font-family: var(--vscode-editor-font-family) }`;
// What a model wrote may hold no markup or link of its own, and `__init__.py` is a name, not bold.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable(["emphasis", "link", "image", "autolink", "reference"]);
markdown.renderer.rules.text = (tokens, index, _options, { citations }: { citations: Hit[] }) =>
  escape(tokens[index]?.content ?? "").replace(/(?<=^| )\[(\d+)\]/g, (mark, number: string) => {
    const hit = citations[Number(number) - 1];
    return hit ? link(hit, mark) : mark;
  });

export class Page {
  private panel?: vscode.WebviewPanel;

  constructor(private readonly title: string) {}

  show(body: string): void {
    if (!this.panel) {
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      this.panel = vscode.window.createWebviewPanel("moorline", this.title, place, { enableCommandUris: [OPEN] });
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
    this.panel.webview.html = `<!doctype html><html><head>${policy}<style>${STYLE}</style></head><body>${body}</body></html>`;
    this.panel.reveal(undefined, true);
  }
}

/** `offered` gives the suggestion's line, and `whyOff` is why Moorline offers nothing unasked. */
export function explanationBody(it: Explanation, offered: Offered | undefined, whyOff: string): string {
  const parts = whyOff ? [`<p>Moorline is ${escape(whyOff)}, so it suggests only when asked with Alt+\\.</p>`] : [];
  if (it.next_edit) {
    const { label, place, rule, reason } = it.next_edit;
    parts.push(`<h2>Next edit</h2><p>${escape(`${label}, at ${place}. Rule: ${rule}. ${reason}`)}</p>`);
  }
  const { prefix = "", text = it.text, suffix = "" } = offered ?? {};
  const line = `<pre><span class="quiet">${escape(prefix)}</span><b>${escape(text)}</b><span class="quiet">${escape(suffix)}</span></pre>`;
  parts.push(text ? `<h2>Suggestion</h2>${line}` : `<h2>No suggestion</h2><p>${escape(it.reason)}</p>`);
  if (it.checks.length || (it.written.trim() && !it.text)) {
    parts.push(`<p>Before the checks (${escape(it.checks.join(", ") || "confidence")}):</p>${code(it.written)}`);
  }
  if (!it.prompt) return parts.join("");
  const sources = it.context.map((hit) => {
    const distance = hit.distance === null ? "" : `; distance ${hit.distance.toFixed(2)}`;
    const facts = `${hit.route}: ${hit.reason}${distance}; ${hit.tokens} tokens`;
    return `<div>${link(hit, placeOf(hit))} <span class="quiet">${escape(facts)}</span></div>${code(hit.excerpt)}`;
  });
  const timings = Object.entries(it.timings_ms).map(([stage, time]) => `${stage} ${Math.round(time)} ms`);
  const counts = `${it.prompt_tokens} tokens of prompt, ${it.tokens_read} of them read anew`;
  parts.push(`<h2>Context</h2>${sources.join("") || "<p>The open file alone.</p>"}`, `<h2>Prompt</h2>${code(it.prompt)}`);
  return `${parts.join("")}<h2>Timings</h2><p>${escape([...timings, counts].join("; "))}.</p>`;
}

export function answerBody(question: string, { answer, citations }: Answer): string {
  const sources = citations.map(
    (hit, index) => `<div>[${index + 1}] ${link(hit, placeOf(hit))} ${escape(hit.symbol)}</div>${code(hit.excerpt)}`,
  );
  return `<h2>${escape(question)}</h2><div class="prose">${markdownBody(answer || "…", citations)}</div>${sources.join("")}`;
}

export function failureBody(question: string, reason: string): string {
  return `<h2>${escape(question)}</h2><p class="prose failure">${escape(reason)}</p>`;
}

export function markdownBody(text: string, citations: Hit[] = []): string {
  return markdown.render(text, { citations });
}

/**
 * A page notices that it has the focus only by polling, a moment after the click. A file opened before then would
 * lose the focus to it again.
 */
export async function followLink(hit: Parameters<typeof openSource>[0]): Promise<void> {
  const { tabGroups } = vscode.window;
  if (!(tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview)) {
    let listener: vscode.Disposable | undefined;
    await within(FOCUS_WAIT_MS, new Promise((resolve) => (listener = tabGroups.onDidChangeTabGroups(resolve))));
    listener?.dispose();
  }
  await openSource(hit);
}

export async function openSource(hit: Pick<Hit, "uri" | "start_line" | "line" | "excerpt">): Promise<void> {
  if (!hit.uri) {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: hit.excerpt }));
  } else if (/\.(pdf|docx)$/i.test(hit.uri)) {
    await vscode.env.openExternal(vscode.Uri.parse(hit.uri));
  } else {
    const row = (hit.line ?? hit.start_line) - 1;
    const options = { selection: new vscode.Range(row, 0, row, 0), viewColumn: vscode.ViewColumn.One };
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(hit.uri), options);
  }
}

function link(hit: Hit, text: string): string {
  const target = { uri: hit.uri, start_line: hit.line ?? hit.start_line };
  // VS Code decodes a command's arguments twice.
  const query = encodeURIComponent(encodeURIComponent(JSON.stringify([target])));
  return hit.uri ? `<a href="command:${OPEN}?${escape(query)}">${escape(text)}</a>` : escape(text);
}

function code(text: string): string {
  return `<pre>${escape(text)}</pre>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
