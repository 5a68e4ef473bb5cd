# Every target sets up what it needs. PYTHON=... chooses the interpreter for a new .venv.
BIN := .venv/bin
# Last, so that a server of your own comes first.
export PATH := $(PATH):$(CURDIR)/.tools/valkey/bin
# Packages are installed without bytecode, so each of the tests' many processes would compile them again.
unexport PYTHONDONTWRITEBYTECODE
# A file's tests stay in one process, so that its fixtures are made once. tests/conftest.py orders the files.
PYTEST := -q --dist loadfile --no-loadscope-reorder
# The number of processes for the tests that are repeated on old versions. With 0 they run in pytest's own.
REPEAT_WORKERS := auto

.PHONY: train chaos check check-wheel demo docs test test-lowest test-redis7 bench lint lock
.PHONY: setup venv server browser semantic biome deploy-tools

demo: setup
	@sh scripts/setup-semantic.sh || echo "The demo goes on without models." >&2
	@$(BIN)/memdesk demo

check: lint setup
	$(BIN)/pytest $(PYTEST) -n auto -m "not (slow or model or browser or cluster or deploy)" $(ARGS)

test: setup browser semantic deploy-tools
	$(BIN)/pytest $(PYTEST) -n auto $(ARGS)

# Between them these run every Lua script. What is left out mostly tests Python. ARGS=tests runs all.
REDIS7_TESTS := -m "not model" $(addprefix tests/,store gate desk recall formats topology \
		workers/test_embedding.py workers/test_extraction.py workers/test_poison.py workers/test_queue.py \
		workers/test_extraction_endpoint.py::test_workers_lose_and_double_nothing_through_an_unreliable_endpoint \
		operations/test_doctor.py operations/test_purge.py integrations/test_langgraph_store.py \
		integrations/test_remembering.py::test_a_user_who_repeats_is_heard_each_time) \
	$(addprefix --ignore=tests/,store/test_fetch.py store/test_state_machine.py gate/test_rules.py \
		desk/test_compress.py desk/test_task.py recall/test_endpoints.py)

# Tests on the oldest server that memdesk supports.
test-redis7: setup browser semantic deploy-tools
	@sh scripts/setup-redis7.sh
	MEMDESK_SERVER_BINARY=$(CURDIR)/.tools/redis7/bin/redis-server \
		$(BIN)/pytest $(PYTEST) -n $(REPEAT_WORKERS) $(or $(ARGS),$(REDIS7_TESTS))

# These reach every dependency, and take about a minute. ARGS="tests/desk" runs others.
LOWEST_TESTS := -m "not (model or browser or deploy)" tests/formats tests/importing tests/text tests/topology \
	tests/store/test_fetch.py tests/store/test_settings.py tests/store/test_update.py tests/store/test_forget.py \
	tests/gate/test_add.py tests/gate/test_outage.py tests/desk/test_session.py \
	tests/recall/test_context.py tests/recall/test_search.py tests/workers/test_configuration.py \
	tests/api/test_cli.py tests/api/test_cli_import.py tests/api/test_imports.py tests/api/test_memory.py \
	tests/api/test_runtime.py::test_everything_runs_inside_the_block_and_nothing_after_it \
	tests/server/test_figures.py tests/server/test_large_input.py \
	tests/integrations/test_langgraph_store.py tests/integrations/test_langgraph_search.py

# The core tests with each dependency at its lower bound, in an environment of its own.
test-lowest: setup
	sh scripts/test-lowest.sh $(PYTEST) -n $(REPEAT_WORKERS) $(or $(ARGS),$(LOWEST_TESTS))

# The README's example and the demo, from the wheel and from the git URL.
check-wheel: venv
	sh scripts/check-wheel.sh

# FACTS=file gives the memories to write, one a line. Without it they are generated.
bench: setup semantic
	@test -x .tools/mem0/bin/python || $(BIN)/python -m venv .tools/mem0
	@sh scripts/setup-semantic.sh .tools/mem0 benchmarks/peers/mem0.lock
	$(BIN)/python -m benchmarks.ingest $(FACTS)
	$(BIN)/python -m benchmarks.against_mem0 .tools/mem0/bin/python $(FACTS)
	$(BIN)/python -m benchmarks.import_time
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.context_scale $(FACTS)
	$(BIN)/python -m benchmarks.longest_script
	$(BIN)/python -m benchmarks.fairness
	$(BIN)/python -m benchmarks.throughput $(FACTS)

# `make train PUBLIC=folder` also learns from the public sets in that folder. See docs/maintainers/judge.md.
train: semantic
	$(BIN)/python -m training $(PUBLIC) $(ARGS)

# `make chaos ARGS="--seed 2"`. See docs/maintainers/chaos.md.
chaos: setup
	$(BIN)/python -m tests.chaos $(ARGS)

lint: venv biome
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.tools/biome/bin/biome lint --error-on-warnings

# The site is written to build/site. A broken link or a page that no index lists fails the build.
docs: venv
	$(BIN)/sphinx-build -q -W -c docs/sphinx . build/site

# Keeps the versions already pinned. `make lock ARGS=--upgrade` moves them.
lock: venv
	$(BIN)/uv pip compile pyproject.toml --group dev --extra server --extra langgraph --extra openai-agents \
		--universal --python-version 3.11 --quiet --custom-compile-command "make lock" --output-file requirements.lock $(ARGS)
	echo torch | $(BIN)/uv pip compile pyproject.toml --extra semantic --constraint requirements.lock --excludes - \
		--universal --python-version 3.11 --quiet \
		--custom-compile-command "make lock" --output-file requirements-semantic.lock $(ARGS)
	echo torch | $(BIN)/uv pip compile benchmarks/peers/mem0.in --excludes - --no-annotate \
		--universal --python-version 3.11 --quiet \
		--custom-compile-command "make lock" --output-file benchmarks/peers/mem0.lock $(ARGS)

setup: venv server

venv:
	@sh scripts/setup-venv.sh

semantic: venv
	@sh scripts/setup-semantic.sh

server:
	@sh scripts/setup-server.sh

browser: venv
	@sh scripts/setup-browser.sh

biome:
	@sh scripts/setup-biome.sh

deploy-tools:
	@sh scripts/setup-deploy-tools.sh
