// Fill dist/ with the bundled extension, and with the server's source and installer, which the extension runs.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { buildSync } from "esbuild";

const SERVER = ["install.py", "constraints.txt", "pyproject.toml", "README.md", "LICENSE", "server", "indexer"];

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
if (!readFileSync("../../pyproject.toml", "utf8").includes(`\nversion = "${version}"`)) {
  throw new Error(`The extension's version, ${version}, is not the one in pyproject.toml. Make them the same.`);
}
rmSync("dist", { recursive: true, force: true });
buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
cpSync("../../LICENSE", "dist/LICENSE");
for (const name of SERVER) {
  cpSync(`../../${name}`, `dist/source/${name}`, { recursive: true, filter: (path) => basename(path) !== "__pycache__" });
}
