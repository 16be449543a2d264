# `make repro` runs the demo, `make kather` the first real study, and `make test` the tests. Each sets up .venv first.
PYTHON ?= python3
VENV := .venv
RUNTIME := $(if $(shell command -v nvidia-smi),gpu,base)
BIN = $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH)
# Every stage starts a Python, which would else compile the package anew.
unexport PYTHONDONTWRITEBYTECODE
# PyTorch gets an environment of its own: its CUDA libraries and TensorFlow's overwrite each other.
WITH_ENCODERS := $(MAKE) --no-print-directory VENV=.venv-encoders RUNTIME=encoders
# A kill can cut dvc.lock short as DVC writes it. Without the file, every finished run is still reused.
REPRO = $(BIN)/python -m histobench.workspace.lock_file && $(BIN)/dvc repro

.PHONY: repro kather kather-models sample paper own-kather lint bench gpu-check setup lock
.PHONY: test test-tensorflow test-jax test-encoders

repro: setup
	$(REPRO)

kather: own-kather study-kather

kather-models: own-kather studies/kather/dvc.yaml
	$(WITH_ENCODERS) study-kather-models

sample:
	$(WITH_ENCODERS) study-sample

# Each pass ends in a report. Without a GPU, the plan asks before the training starts; YES=1 answers for you.
paper: setup studies/paper/dvc.yaml
	cd studies/paper && $(BIN)/histobench doctor && $(REPRO) --glob 'split*' features \
		&& $(BIN)/histobench plan $(if $(YES),,--ask) \
		&& for pass in 1 2 3; do HISTOBENCH_PASS=$$pass $(BIN)/dvc repro || exit; done

study-%: setup studies/%/dvc.yaml
	cd studies/$* && $(REPRO)

.PRECIOUS: studies/%/dvc.yaml
studies/%/dvc.yaml: dvc.yaml
	cp $< $@

own-kather:
ifdef DATA
	@test -e "$$DATA" || { echo "error: $$DATA: no such folder or archive" >&2; exit 2; }
	mkdir -p studies/kather/data && ln -sfn "$$(realpath "$$DATA")" studies/kather/data/own-copy
endif

# Side by side, since the pipeline's tests often wait.
test: setup $(VENV)/installed-test
	$(MAKE) --no-print-directory --jobs 2 test-tensorflow test-jax

test-tensorflow:
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --ignore tests/inputs/encoders

# Optimising the compiled code would take longer than these tests run it.
test-jax:
	KERAS_BACKEND=jax JAX_DISABLE_MOST_OPTIMIZATIONS=1 $(BIN)/pytest --quiet tests/training/networks

# These download two small models from the Hugging Face hub.
test-encoders:
	$(WITH_ENCODERS) setup
	.venv-encoders/bin/python -m pip install --quiet --constraint requirements/test.lock pytest hypothesis
	.venv-encoders/bin/python -m pytest tests/inputs/encoders

lint: $(VENV)/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: setup $(VENV)/installed-test $(VENV)/bench
	$(BIN)/pytest benchmarks --benchmark-columns=median,rounds $(ARGS)

gpu-check: setup $(VENV)/bench
	$(BIN)/python benchmarks/gpu_check.py $(ARGS)

# The PyTorch of the baselines, in a folder that no training stage sees.
$(VENV)/bench: requirements/bench.lock $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --upgrade --target $@ --requirement $<
	touch $@

setup: $(VENV)/installed-$(RUNTIME)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: requirements/%.lock pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Needs uv. The test lock is resolved first, and the others keep its versions. Then each must have wheels on
# every platform that the README names. Two pure-Python packages have only sources.
COMPILE := uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --no-header --no-annotate
WHEELS := MACOSX_DEPLOYMENT_TARGET=13.0 uv pip install --quiet --dry-run --no-deps --target .work/wheels \
	--only-binary :all: --no-binary antlr4-python3-runtime --no-binary pylatexenc
lock:
	$(COMPILE) --constraint requirements/constraints.txt --extra test --output-file requirements/test.lock
	$(COMPILE) --constraint requirements/test.lock --output-file requirements/base.lock
	$(COMPILE) --constraint requirements/test.lock --extra gpu --output-file requirements/gpu.lock
	$(COMPILE) --constraint requirements/test.lock --constraint requirements/constraints.txt --extra encoders \
		--output-file requirements/encoders.lock
	@for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do \
		for python in 3.11 3.12; do for lock in base gpu test encoders; do \
			$(WHEELS) --python-platform $$platform --python-version $$python --requirement requirements/$$lock.lock \
				|| { echo "$$lock.lock lacks a wheel for $$platform, Python $$python"; exit 1; }; \
	done; done; done
