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
	$(BIN)/python -m benchmarks $(PARTS)

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
# Kept apart: once it sees this plugin, every Snakemake call goes looking for a Slurm controller.
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps --upgrade --target .venv/slurm \
		snakemake-executor-plugin-slurm snakemake-executor-plugin-slurm-jobstep
	ln -sfn $(BIN) .tools
	touch $@
