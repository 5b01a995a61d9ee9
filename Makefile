PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all lint bench setup

run: setup
	$(BIN)/snakemake --cores all

test: setup
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-all: setup
	$(BIN)/pytest -n auto --dist worksteal $(TESTS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: setup
	$(BIN)/python -m benchmarks

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	ln -sfn $(BIN) .tools
	touch $@
