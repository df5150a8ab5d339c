# Both targets set up .venv and build the kernels first.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# Jupyter asks for this in a container, where the user is root.
AS_ROOT := $(if $(filter 0,$(shell id -u)),--allow-root)
SOURCES := pyproject.toml setup.py $(wildcard proxcore/_kernels/*.pyx proxcore/_kernels/*.px[id])

.PHONY: lab test lint test-checked test-asan clean

lab: $(VENV)/built
	$(BIN)/jupyter lab --ServerApp.root_dir=. $(AS_ROOT) $(ARGS) notebooks/1-the-paper.ipynb

test: $(VENV)/built
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/built
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint proxcore/_kernels/*.pyx proxcore/_kernels/*.pxi
	$(BIN)/mypy

# These two build in a copy of the tree, so the ordinary kernels stay as they are.
test-checked: $(VENV)/built
	sh tests/instrumented.sh bounds $(ARGS)

test-asan: $(VENV)/built
	sh tests/instrumented.sh address $(ARGS)

$(VENV)/built: $(SOURCES)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable ".[test,lint]"
	touch $@

clean:
	rm -rf $(VENV) build dist *.egg-info proxcore/_kernels/*.so
