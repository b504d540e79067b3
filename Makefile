PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
# Every extra but ray and dev.
EXTRAS ?= documents,graph,linker,report,serve,svm,tables

# Each is written after a successful installation. The development one includes the other.
DEV_STAMP := $(VENV)/installed
RUNTIME_STAMP := $(VENV)/installed-runtime
WORKFLOWS := all cmeie clinical compare acupuncture

.PHONY: $(WORKFLOWS) setup test lint

# make all VARS="--vars.train my_corpus.jsonl"
$(WORKFLOWS): setup
	$(BIN)/python -m spacy project run $@ . $(VARS)

setup: $(or $(wildcard $(DEV_STAMP)),$(RUNTIME_STAMP))

test: $(DEV_STAMP)
	$(BIN)/python -m pytest

lint: $(DEV_STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(DEV_STAMP): override EXTRAS := dev
$(DEV_STAMP) $(RUNTIME_STAMP): pyproject.toml constraints.txt .python-version
	@$(PYTHON) --version >/dev/null 2>&1 || { \
	  echo "Cannot run $(PYTHON). Install Python $$(cat .python-version), or give its path:" \
	    "make $(MAKECMDGOALS) PYTHON=/path/to/python" >&2; exit 1; }
	@test ! -x $(BIN)/python || \
	  test "$$($(BIN)/python --version | cut -d. -f1,2)" = "$$($(PYTHON) --version | cut -d. -f1,2)" || { \
	  echo "$(VENV) has another version of Python than $(PYTHON). Delete $(VENV)," \
	    "and run make again." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@
