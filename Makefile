PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable
HOSTS_PATH := $(CURDIR)/.hosts/node/bin:$(CURDIR)/.hosts/node_modules/.bin:$(CURDIR)/.hosts/claude/node_modules/.bin:$(CURDIR)/.hosts/codex/node_modules/.bin:$(PATH)

.PHONY: demo test test-host lint install constraints

demo: install
	$(BIN)/memlens demo

test: .venv/installed-test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGUMENTS)

# Real turns of OpenClaw, Claude Code and Codex against a mock model, with no network. It needs Linux and micromamba.
test-host: .venv/installed-test .hosts/installed
	-$(BIN)/memlens --home .hosts/no-home doctor --fetch-models >/dev/null
	PATH="$(HOSTS_PATH)" unshare --net --map-root-user $(BIN)/pytest tests/real_hosts $(ARGUMENTS)

.hosts/installed:
	micromamba create --quiet --yes --prefix $(CURDIR)/.hosts/node --channel conda-forge nodejs=24.16
	PATH="$(HOSTS_PATH)" npm install --prefix .hosts --ignore-scripts --no-audit --no-fund openclaw@2026.9.6
	PATH="$(HOSTS_PATH)" npm install --prefix .hosts/claude --no-audit --no-fund @anthropic-ai/claude-code@2.1.358
	PATH="$(HOSTS_PATH)" npm install --prefix .hosts/codex --no-audit --no-fund @openai/codex@0.177.4
	touch $@

node_modules/installed: package.json
	npm install --silent --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@

lint: .venv/installed-lint node_modules/installed
	node_modules/.bin/eslint .
	node_modules/.bin/tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("memlens needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) .
	touch $@

# An extra is installed by the first command that needs it.
.venv/installed-%: .venv/installed
	$(INSTALL) '.[$*]'
	touch $@

# Pins versions that work together.
constraints: install
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --quiet --output-file constraints.txt
	$(BIN)/uv pip compile --group check --constraint constraints.txt --universal --python-version 3.11 --no-header --no-annotate --quiet --output-file requirements-check.txt
