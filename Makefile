PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: run test test-all test-lowest lint bench setup

run: setup
	$(BIN)/snakemake --cores all

test: setup
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-all: setup
	$(BIN)/pytest -n auto --dist worksteal $(TESTS)

# With a cache of its own, as two releases of numba would overwrite each other's.
test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR="$(CURDIR)/$(LOWEST)/numba" $(LOWEST)/bin/pytest -n auto --dist worksteal -m "not slow"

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

# Indirect dependencies come at their newest, as they do for a user: that is what breaks old releases.
$(LOWEST)/installed: pyproject.toml constraints.txt scripts/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python scripts/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt --editable ".[dev]"
	touch $@
