PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo serve test test-heavy check generate bench

setup: .venv/.installed

# The SDK goes in last and on its own, so that replacing the service can never remove a file of the SDK's.
.venv/.installed: pyproject.toml sdk/pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/pip install --quiet --no-deps --editable sdk
	touch $@

demo: setup
	$(BIN)/truecount demo

serve: setup
	$(BIN)/truecount serve

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-heavy: setup
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m 'heavy or slow'

api/node_modules: api/package-lock.json
	cd api && npm ci --silent
	touch $@

check: setup api/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd api && npm run --silent check

generate: setup
	$(BIN)/python -m sdk.source
	$(BIN)/python -m signoz.source

bench: setup
	$(BIN)/python -m bench $(BENCH)
