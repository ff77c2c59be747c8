name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  # The wheel and the .vsix go into a draft, which a maintainer reads and publishes.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: python -m pip wheel --no-deps --wheel-dir dist .
      - run: make vsix
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*.whl editors/vscode/moorline.vsix
        env:
          GH_TOKEN: ${{ github.token }}
