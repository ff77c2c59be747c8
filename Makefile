PYTHON ?= python3
PREFIX ?= $(HOME)/.local
BIN := .venv/bin
INSTALL := $(PYTHON) install.py $(INSTALL_FLAGS)
# Two workers, since most of the slow tests wait for one process. A file's tests share fixtures, so they stay together.
PYTEST := PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pytest -q -n 2 --dist loadfile
# The installer leaves modules to be compiled at their first import. Container images often forbid keeping the result,
# and then each of the tests' hundreds of processes would compile numpy and Chroma again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install quick unit test lint lint-systems lint-workflows vsix tools

demo: .venv/installed
	$(BIN)/python -m benchmarks demo

install:
	$(INSTALL) --bin "$(PREFIX)/bin"

# Outside CI, a test whose editor or server is missing is skipped. `make tools vsix` provides them.
test: .venv/installed-dev $(if $(CI),tools vsix)
	$(PYTEST) -rs

# No model, no editor and no server process.
quick: .venv/installed-dev
	$(MAKE) -j 2 lint unit

unit: .venv/installed-dev
	$(PYTEST) tests/unit

lint: .venv/installed-dev editors/vscode/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd editors/vscode && npm run --silent check

# Each system has a cache of its own, or they would empty each other's.
lint-systems: .venv/installed-dev
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 server indexer install.py
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin server indexer install.py
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/check-pins

lint-workflows: .tools/actionlint
	.tools/actionlint/bin/actionlint

vsix: editors/vscode/node_modules
	cd editors/vscode && npm run --silent package

tools: .tools/nvim .tools/hx .tools/code-server .tools/llama-server .tools/ollama

.tools/actionlint: PACKAGE := actionlint
.tools/nvim: PACKAGE := nvim=0.12
.tools/hx: PACKAGE := helix
.tools/code-server: PACKAGE := code-server
.tools/llama-server: PACKAGE := llama.cpp=*=cpu*
.tools/ollama: PACKAGE := ollama=*=cpu*
.tools/%:
	micromamba create -q -y -p "$(CURDIR)/$@" --override-channels -c conda-forge '$(PACKAGE)'

editors/vscode/node_modules: editors/vscode/package-lock.json
	cd editors/vscode && npm ci --no-audit --no-fund && touch node_modules

.venv/installed: pyproject.toml constraints.txt
	$(INSTALL) --no-link
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	$(INSTALL) --no-link --dev
	touch $@ .venv/installed
