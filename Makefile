PYTHON ?= python3
PREFIX ?= $(HOME)/.local
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)

.PHONY: demo install test lint vsix tools

demo: .venv/installed
	$(BIN)/python benchmarks/demo.py

install: .venv/installed
	mkdir -p "$(PREFIX)/bin"
	ln -sf "$(CURDIR)/$(BIN)/moorline" "$(PREFIX)/bin/moorline"

# Outside CI, a test whose editor or server is missing is skipped. `make tools vsix` provides them.
test: .venv/installed $(if $(CI),tools vsix)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pytest -q -rs

lint: .venv/installed editors/vscode/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd editors/vscode && npm run --silent check

vsix: editors/vscode/node_modules
	cd editors/vscode && npm run --silent package

tools: .tools/nvim .tools/code-server .tools/llama-server .tools/ollama

.tools/nvim: PACKAGE := nvim=0.12
.tools/code-server: PACKAGE := code-server
.tools/llama-server: PACKAGE := llama.cpp=*=cpu*
.tools/ollama: PACKAGE := ollama=*=cpu*
.tools/%:
	micromamba create -q -y -p "$(CURDIR)/$@" --override-channels -c conda-forge '$(PACKAGE)'

editors/vscode/node_modules: editors/vscode/package-lock.json
	cd editors/vscode && npm ci --no-audit --no-fund && touch node_modules

# On Linux, the usual build of torch brings several GB of CUDA, so the CPU build is asked for by name.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Moorline needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
ifeq ($(shell uname -s),Linux)
	$(PIP) install -q --no-deps '$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) install -q --no-deps --index-url https://download.pytorch.org/whl/cpu '$(TORCH)'
endif
	@echo "Installing. llama.cpp is compiled the first time, which takes 5 to 15 minutes."
	CMAKE_ARGS="-DLLAVA_BUILD=OFF $$CMAKE_ARGS" $(PIP) install -q -c constraints.txt -e '.[dev]'
	touch $@
