PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo serve test test-heavy check bench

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

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m bench $(BENCH)
