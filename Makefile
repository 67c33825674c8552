PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test rubric lint install pins bench bench-pins bench-all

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
	touch $@

# Pin what is installed now. Run it after changing a dependency.
pins:
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# The peers have an environment of their own, so that the tests never install them.
bench: .venv-bench/installed
	.venv-bench/bin/python -m bench $(ARGS)

# Every benchmark of docs/benchmarks.md. Allow an hour or more.
bench-all: bench $(INSTALLED)
	.venv-bench/bin/python -m bench scale million --runs 1
	for part in transport queries live broker_faults kills bad_days chain; do $(BIN)/python -m bench.$$part || exit; done
	.venv-bench/bin/python -m bench.report

.venv-bench/installed: pyproject.toml constraints.txt bench/constraints.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --constraint constraints.txt --constraint bench/constraints.txt \
		--editable . aiohttp 'crawlee[curl-impersonate,httpx]' psutil scrapy
	touch $@

# Pin what the peers add to the packages of constraints.txt.
bench-pins:
	.venv-bench/bin/pip freeze --exclude-editable | grep -vxFf constraints.txt > bench/constraints.txt
