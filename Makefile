PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo serve test test-heavy check generate bench

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

demo: setup
	$(BIN)/truecount demo

serve: setup
	$(BIN)/truecount serve

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-heavy: setup
	$(BIN)/pytest --numprocesses 3 --dist loadfile -m 'heavy or slow'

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
