PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
MODEL := consumer/reviewpulse/default_model
# `uv pip install` only adds, so the demo and the tests can share one environment with your own packages.
INSTALL := $(BIN)/uv pip install --quiet --python .venv --constraints constraints.txt
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python .venv --no-header --no-annotate
BENCH_DEPENDENCIES := --extra demo --extra research --group bench

# Expands to "yes" if the interpreter $(1) runs and is PYTHON_VERSION.
is_supported = $(shell "$(1)" -c 'import sys; "%d.%d" % sys.version_info[:2] == "$(PYTHON_VERSION)" and print("yes")' 2>/dev/null)

.PHONY: demo test lint bench lock model

demo: .venv/.demo
	@$(BIN)/reviewpulse demo $(ARGS)

# Most tests wait for a broker, so three processes pay even on two cores.
# The tests start hundreds of interpreters, so they cache bytecode whatever the environment says.
test: lint
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Retrains the packaged model from its own network: make model DATA=DIRECTORY. Run it again to resume.
model: .venv/.test
	$(BIN)/reviewpulse train "$(DATA)" --output build/teacher --encoder sentence-transformers/all-MiniLM-L6-v2 \
		--only-language en --topics-only --written 1 --aspect-repeats 1 --epochs 2 --batch-size 16 --learning-rate 0.012
	$(BIN)/reviewpulse train "$(DATA)" --output build/student --from-scratch --initial-model $(MODEL) \
		--teacher build/teacher --topics-only --variants 24 --written 1 --sample-fraction 0.3 --epochs 2
	rm -f $(MODEL)/accuracy.json
	$(BIN)/reviewpulse export build/student --output $(MODEL) --name default
	$(BIN)/python -m benchmarks.aspects "$(DATA)" --output $(MODEL)/accuracy.json

# Installs the benchmarks' peers. Run a benchmark with .venv-bench/bin/python.
bench: .venv/.uv
	$(BIN)/uv venv --quiet --clear --python .venv .venv-bench
	$(BIN)/uv pip install --quiet --python .venv-bench --constraints benchmarks/constraints.txt \
		--editable . --requirements pyproject.toml $(BENCH_DEPENDENCIES)

# Keeps the versions that are already locked. ARGS=--upgrade moves them.
lock: .venv/.uv
	$(COMPILE) --all-extras --output-file constraints.txt $(ARGS)
	$(COMPILE) $(BENCH_DEPENDENCIES) --output-file benchmarks/constraints.txt $(ARGS)

.venv/.demo: pyproject.toml constraints.txt .venv/.uv
	@echo "Installing the service into .venv" >&2
	@$(INSTALL) --compile-bytecode --editable ".[demo]"
	@touch $@

.venv/.test: pyproject.toml constraints.txt .venv/.uv
	$(INSTALL) --editable ".[dev]"
	@touch $@

.venv/.uv: .venv/pyvenv.cfg
	@$(BIN)/python -m ensurepip >/dev/null
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	@touch $@

# Recreates a .venv whose interpreter is missing or is another version.
ifeq ($(call is_supported,$(BIN)/python),)
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	$(if $(call is_supported,$(PYTHON)),,$(error Python $(PYTHON_VERSION) is required, and PYTHON=$(PYTHON) is not it. \
		Run `uv python install $(PYTHON_VERSION)`, or pass PYTHON=/path/to/python$(PYTHON_VERSION)))
	@echo "Creating .venv with Python $(PYTHON_VERSION)" >&2
	@"$(PYTHON)" -m venv --clear --without-pip .venv
