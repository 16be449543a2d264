# `make repro` runs the demo; `make test` runs the tests. Both set up .venv first.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
RUNTIME := $(if $(shell nvidia-smi -L 2>/dev/null | grep '^GPU'),gpu,base)

.PHONY: repro sample paper test lint bench setup lock

repro: setup
	$(BIN)/dvc repro

sample: setup studies/sample/dvc.yaml
	cd studies/sample && $(BIN)/dvc repro

# The plan needs the data. Without a GPU it asks before the training starts; YES=1 answers for you.
paper: setup studies/paper/dvc.yaml
	cd studies/paper && $(BIN)/dvc repro --glob 'split*' features \
		&& $(BIN)/histobench plan $(if $(YES),,--ask) && $(BIN)/dvc repro

studies/%/dvc.yaml: dvc.yaml
	cp $< $@

test: setup .venv/installed-test
	$(BIN)/pytest
	KERAS_BACKEND=jax $(BIN)/pytest tests/networks

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: setup .venv/installed-test .venv/bench
	$(BIN)/pytest benchmarks --benchmark-columns=median,rounds $(ARGS)

# PyTorch gets a folder of its own: its mere presence slows the start of every training stage.
.venv/bench: requirements/bench.lock .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --upgrade --target $@ --requirement $<
	touch $@

setup: .venv/installed-$(RUNTIME)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed-%: requirements/%.lock pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Needs uv. The test lock is resolved first, and the others keep its versions.
COMPILE := uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --extra test --output-file requirements/test.lock
	$(COMPILE) --constraint requirements/test.lock --output-file requirements/base.lock
	$(COMPILE) --constraint requirements/test.lock --extra gpu --output-file requirements/gpu.lock
