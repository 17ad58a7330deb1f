PYTHON ?= python3
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
TWO_AT_ONCE := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install demo test test-slow test-lowest lint wheel-check bench

install: .venv/bytecode .venv/kernels

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/product: pyproject.toml constraints.txt | .venv/bin/uv
	$(INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/tools: .venv/product
	$(INSTALL) --constraint constraints.txt --editable '.[boosting,dev]'
	touch $@

.venv/bytecode: .venv/tools
	$(BIN)/python -m compileall -qq paratope .venv/lib || true  # some libraries ship files for other Pythons
	touch $@

.venv/kernels: .venv/tools
	$(BIN)/python -m paratope.algorithms
	touch $@

demo: .venv/product
	$(BIN)/paratope run studies/demo.yaml

test: install
	$(BIN)/pytest $(TWO_AT_ONCE)

test-slow: install
	$(BIN)/pytest --numprocesses 2 -m slow --timeout 3600

# The oldest releases that pyproject.toml admits, in an environment of their own.
test-lowest: | .venv/bin/uv
	$(PYTHON) -m venv --clear .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[boosting]'
	$(BIN)/uv pip install --quiet --python .venv/lowest --editable '.[dev]'
	.venv/lowest/bin/python -m paratope.algorithms
	.venv/lowest/bin/pytest $(TWO_AT_ONCE)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/tools
	PYTHON=$(BIN)/python scripts/check-wheel

bench: install
	$(if $(DATA),,$(error Name the folder of data sets: make bench DATA=DIR))
	$(INSTALL) --constraint constraints.txt --editable '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks --data $(DATA) $(ONLY)
