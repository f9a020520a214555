PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NEWEST := .venv-newest
OLDEST := .venv-oldest
PYTEST := -m pytest --numprocesses=3 --dist=worksteal
# These wait for Leases, queues and the API server, which no version of Ansible changes.
SKIP_CONTROLLER := $(addprefix --ignore=tests/sandbox/runtime/test_,api_faults.py lease.py load.py shards.py)
# Compiling the `ansible` bundle's 20,000 files would take minutes, and few of them are ever imported.
install_with = -m pip install --quiet --no-compile --constraint constraints.txt --constraint cores/$(1).txt --editable
INSTALL = $(call install_with,$(shell $(BIN)/python -c 'import sys; print("2.19" if sys.version_info < (3, 13) else "2.22")'))
PINS := pyproject.toml constraints.txt $(wildcard cores/*.txt)
RUNTIME_TESTS = -m "not node" $(or $(TESTS),tests/unit/runtime tests/sandbox/runtime $(SKIP_CONTROLLER))
# So bytecode must be kept as it is made, or every start of the operator takes seconds longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test-unit test test-slow test-oldest test-newest test-plain lint generate dist bench bench-oldest chaos soak clean

help: ## List the targets
	@grep --no-filename '^[a-z-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand --tabs=16

demo: $(BIN)/.installed-demo ## Watch the operator at work on a throw-away cluster
	@$(BIN)/python -m awx_operator.demo

test-unit: $(BIN)/.installed ## Run the tests that need nothing but Python
	$(BIN)/python -m pytest --numprocesses=2 tests/unit

test: $(BIN)/.installed ## Run the tests
	$(BIN)/python $(PYTEST) $(TESTS)

test-slow: $(BIN)/.installed ## Run the tests that go through many runs
	$(BIN)/python $(PYTEST) -m slow $(TESTS)

test-oldest: $(OLDEST)/bin/.installed ## Run the runtime's tests on ansible-core 2.18, which the Go runtime has
	$(OLDEST)/bin/python $(PYTEST) $(RUNTIME_TESTS)

test-newest: $(NEWEST)/bin/.installed ## Run the runtime's tests on the newest ansible-core
	$(NEWEST)/bin/python $(PYTEST) $(RUNTIME_TESTS)

test-plain: $(BIN)/.installed ## Run the runtime's tests with every speed-up off
	ANSIBLE_OPERATOR_SPEEDUPS_OFF=all $(BIN)/python $(PYTEST) $(or $(TESTS),tests/sandbox/runtime)

lint: $(BIN)/.installed ## Run ruff, mypy, import-linter and ansible-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(abspath $(BIN)):$$PATH" ansible-lint --offline

generate: $(BIN)/.installed ## Write the CRDs and the field reference from the models, and the chart's parts from config/
	$(BIN)/python -m awx_operator.spec.generate .
	$(BIN)/python -m release.chart

dist: $(BIN)/.installed-dist ## Build a release's files into dist/, for the image IMG
	rm -rf dist
	$(BIN)/python -m build --quiet --outdir dist
	$(BIN)/python -m release.dist dist '$(IMG)'
	cd dist && sha256sum -- * >SHA256SUMS

bench: $(BIN)/.installed ## Measure CPU, time, writes and memory
	$(BIN)/python -m benchmarks $(BENCH)

bench-oldest: $(OLDEST)/bin/.installed ## The same on ansible-core 2.18
	$(OLDEST)/bin/python -m benchmarks $(BENCH)

chaos: $(BIN)/.installed ## Inject seeded faults, and check the promises after each round
	PYTHONPATH=tests $(BIN)/python -m chaos $(CHAOS)

soak: $(BIN)/.installed ## Check that memory, descriptors, threads and disk stay flat for 30 minutes
	PYTHONPATH=tests $(BIN)/python -m chaos.soak $(SOAK)

clean: ## Remove the virtual environments
	rm -rf $(VENV) $(OLDEST) $(NEWEST)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/.installed-demo: $(PINS) | $(BIN)/python
	$(BIN)/python $(INSTALL) '.[sandbox]'
	@touch $@

$(BIN)/.installed-dist: $(PINS) | $(BIN)/python
	$(BIN)/python $(INSTALL) '.[dist]'
	@touch $@ $(BIN)/.installed-demo

$(BIN)/.installed: $(PINS) | $(BIN)/python
	$(BIN)/python $(INSTALL) '.[test,lint]'
	@touch $@ $@-demo

$(OLDEST)/bin/.installed: $(PINS)
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python $(call install_with,2.18) '.[test]'
	@touch $@

$(NEWEST)/bin/.installed: $(BIN)/.installed
	"$$($(BIN)/python -c 'from kube_sandbox.tools import tool; print(tool("python"))')" -m venv $(NEWEST)
	$(NEWEST)/bin/python $(call install_with,2.22) '.[test]'
	@touch $@

include deploy.mk
