PYTHON ?= python3
BIN := .venv/bin
NODE_BIN := node_modules/.bin
WORKERS ?= 2
PYTEST := $(BIN)/pytest -n $(WORKERS) --dist worksteal

.PHONY: run test test-full test-js benchmark lint lint-python lint-js format format-python format-js browser

# make run ARGS="gpt2 --port 8600"
run: .venv/.app
	$(BIN)/tokviz $(ARGS)

# The fast tier needs no browser, no Node and no network. make test ARGS="tests/engine -x"
test: .venv/.dev
	$(PYTEST) --tier fast $(ARGS)

# The full tier has all the other tests. See tests/README.md.
test-full: .venv/.dev .test-data/.ready .venv-next/.ready .venv-mistral/.ready .venv-old/.ready .venv-transformers4/.ready node_modules/.ready browser
	$(PYTEST) --tier full $(ARGS)

# Only the JavaScript tests. They are also part of test-full.
test-js: .venv/.dev node_modules/.ready
	$(BIN)/pytest tests/js $(ARGS)

# make benchmark ARGS="engine scaling"
benchmark: .venv/.dev browser
	$(BIN)/python -m benchmarks $(ARGS)

lint: lint-python lint-js

lint-python: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-js: node_modules/.ready
	$(NODE_BIN)/biome check --error-on-warnings
	$(NODE_BIN)/tsc

format: format-python format-js

format-python: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

format-js: node_modules/.ready
	$(NODE_BIN)/biome check --write

browser: .venv/.dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium || echo "No Chromium: the browser tests will be skipped."

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "tokviz needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.app: requirements.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --editable .
	touch $@

.venv/.dev: requirements.txt requirements-dev.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --editable . -r requirements-dev.txt
	touch $@ .venv/.app

node_modules/.ready: package.json
	@scripts/has_node.sh || { echo "The JavaScript checks need Node 20.10 or later, with npm." \
		"make test, make lint-python and make format-python work without Node."; exit 1; }
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

.venv-next/.ready: requirements-next.txt | $(BIN)/uv
	test -x .venv-next/bin/python || scripts/create_next_venv.sh
	$(BIN)/uv pip install --quiet --python .venv-next -r requirements-next.txt
	touch $@

.venv-transformers4/.ready: requirements-transformers4.txt requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-transformers4
	$(BIN)/uv pip install --quiet --python .venv-transformers4 -r requirements-transformers4.txt
	$(BIN)/uv pip freeze --quiet --python .venv-transformers4 > .venv-transformers4/before-tokviz.txt
	$(BIN)/uv pip install --quiet --python .venv-transformers4 -r requirements.txt
	touch $@

.venv-mistral/.ready: requirements-mistral.txt | $(BIN)/uv
	test -x .venv-mistral/bin/python || $(BIN)/uv venv --quiet --python $(BIN)/python .venv-mistral
	$(BIN)/uv pip install --quiet --python .venv-mistral -r requirements-mistral.txt
	touch $@

.venv-old/.ready: scripts/create_old_venv.sh | $(BIN)/uv
	scripts/create_old_venv.sh
	touch $@

.test-data/.ready: scripts/fetch_test_data.sh | $(BIN)/uv
	scripts/fetch_test_data.sh
	touch $@
