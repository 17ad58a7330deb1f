PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint wheel-check bench

install: .venv/installed

# pip compiles the libraries' bytecode; the last two steps do the same for our own code and its kernels.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[boosting,dev]'
	$(BIN)/python -m compileall -q paratope
	$(BIN)/python -m paratope.algorithms
	touch $@

demo: install
	$(BIN)/paratope run studies/demo.yaml

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install
	$(BIN)/pytest --numprocesses 2 -m slow --timeout 3600

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: install
	PYTHON=$(BIN)/python scripts/check-wheel

bench: install
	$(if $(DATA),,$(error Name the folder of data sets: make bench DATA=DIR))
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks --data $(DATA) $(ONLY)
