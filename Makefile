PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint install pins

demo: $(INSTALLED)
	$(BIN)/socialrec demo

test: $(INSTALLED)
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,parquet]'
	touch $@

# Pin what is installed now. Run it after changing a dependency.
pins:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
