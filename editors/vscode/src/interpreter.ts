// The interpreter chosen with Microsoft's Python extension. Moorline reads its environment, and never runs it.
import * as vscode from "vscode";

/** The part of that extension's public API that is used here. */
interface PythonApi {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

export class Interpreter {
  private api?: PythonApi;

  /** Empty unless every folder has the same one, since the server has one setting for them all. */
  get path(): string {
    const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    const [path = "", ...others] = new Set(folders.map(({ uri }) => this.api?.environments.getActiveEnvironmentPath(uri).path));
    // With nothing chosen, the extension gives the bare word `python`.
    return !others.length && /[/\\]/.test(path) ? path : "";
  }

  /** The extension is started only once a Python file is open, which would start it anyway. */
  follow(onChange: () => unknown, subscriptions: vscode.Disposable[]): void {
    let hasStarted = false;
    const start = async (document: vscode.TextDocument) => {
      const extension = vscode.extensions.getExtension<PythonApi | undefined>("ms-python.python");
      if (hasStarted || !extension || document.languageId !== "python") return;
      hasStarted = true;
      const api = await extension.activate();
      if (!api?.environments) return;
      this.api = api;
      subscriptions.push(api.environments.onDidChangeActiveEnvironmentPath(onChange));
      onChange();
    };
    subscriptions.push(vscode.workspace.onDidOpenTextDocument(start));
    vscode.workspace.textDocuments.forEach((document) => void start(document));
  }
}
