PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test rubric lint install pins bench bench-all

demo: $(INSTALLED)
	$(BIN)/socialrec demo

test: $(INSTALLED)
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

rubric: $(INSTALLED)
	$(BIN)/pytest tests/rubric --verdicts -q $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,parquet,xlsx]'
	$(BIN)/python -m compileall -q socialrec actors
	touch $@

# Pin what is installed now. Run it after changing a dependency.
pins:
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# `make bench ARGS=--help` lists the parts.
bench: $(INSTALLED) .venv-bench/installed
	$(BIN)/python -m bench $(ARGS)

# Every figure of docs/benchmarks.md, and its chart.
bench-all: $(INSTALLED) .venv-bench/installed
	$(BIN)/python -m bench --runs 3
	$(BIN)/python -m bench million
	for module in queries chain day; do $(BIN)/python -m bench.$$module || exit; done
	$(BIN)/python -m bench.report

# The peers have an environment of their own, without socialrec.
.venv-bench/installed: bench/peers/requirements.txt
	$(PYTHON) -m venv --clear .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	touch $@
