# Every target sets up what it needs. PYTHON=... chooses the interpreter for a new .venv.
BIN := .venv/bin
# Last, so that a server of your own comes first.
export PATH := $(PATH):$(CURDIR)/.tools/valkey/bin

.PHONY: demo test lint lock setup venv server semantic

demo: setup
	@sh scripts/setup-semantic.sh || echo "The demo goes on without models." >&2
	@$(BIN)/memdesk demo

test: setup semantic
	$(BIN)/pytest $(ARGS)

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the versions already pinned. `make lock ARGS=--upgrade` moves them.
lock: venv
	$(BIN)/uv pip compile pyproject.toml --group dev --extra server --extra langgraph --extra openai-agents \
		--universal --python-version 3.11 --quiet --custom-compile-command "make lock" --output-file requirements.lock $(ARGS)
	echo torch | $(BIN)/uv pip compile pyproject.toml --extra semantic --constraint requirements.lock --excludes - \
		--universal --python-version 3.11 --quiet \
		--custom-compile-command "make lock" --output-file requirements-semantic.lock $(ARGS)

setup: venv server

venv:
	@sh scripts/setup-venv.sh

semantic: venv
	@sh scripts/setup-semantic.sh

server:
	@sh scripts/setup-server.sh
