PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile $(PYTEST_FLAGS)

# Without cached bytecode, every process that a test starts compiles the project again.
unexport PYTHONDONTWRITEBYTECODE
# tests/install-system-packages puts programs here.
export PATH := $(PATH):$(CURDIR)/.venv/tools/bin

.PHONY: install demo check test lint docs benchmark constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/triagebox demo

check: lint
	$(PYTEST) --quiet -m 'not (slow or browser or postgresql)'

test: $(INSTALLED)
	tests/install-system-packages
	$(PYTEST)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/reference/generate.py
	$(BIN)/mkdocs build

benchmark: $(INSTALLED)
	tests/install-system-packages
	$(BIN)/python -m benchmarks

# Pin what is installed, after a change of dependencies.
constraints:
	$(BIN)/python .ci/pin
