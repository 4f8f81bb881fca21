PYTHON ?= python3
EMULATOR ?= http://127.0.0.1:4566
BIN := .venv/bin
RUNS := .venv/.runs
READY := .venv/.ready
COMPILE := uv pip compile --quiet --universal --no-header --no-annotate

.PHONY: run test lint bench local pins proto

# Options for `syncline serve` go in ARGS, as in: make run ARGS="--host 0.0.0.0"
run: $(RUNS) | notes
	@$(BIN)/python web/bundle.py || echo "Going on without building the editor. Sync works."
	$(BIN)/syncline serve notes $(ARGS)

test: $(READY)
	$(BIN)/pytest -q -n 3 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python web/bundle.py
	cd web && npm run --silent lint && npm run --silent check

bench: $(READY)
	$(BIN)/python -m compileall -q shared
	$(BIN)/python web/bundle.py
	$(BIN)/python -m bench $(ARGS)

# Makes what events/env.json names, on an emulator that is running. See docs/deploy.md.
local: $(READY)
	$(BIN)/python events/prepare.py $(EMULATOR)

# Needs uv. Run it after a change to the dependencies.
pins:
	$(COMPILE) --python-version 3.11 pyproject.toml requirements/dev.in -o requirements/dev.txt
	$(COMPILE) --python-version 3.13 -c requirements/dev.txt layers/dependencies/requirements.in -o layers/dependencies/requirements.txt
	$(COMPILE) --python-version 3.13 requirements/sam.in -o requirements/sam.txt
	$(COMPILE) --python-version 3.13 requirements/emulator.in -o requirements/emulator.txt

proto: $(READY)
	$(BIN)/python -m grpc_tools.protoc -I shared --python_out=shared --pyi_out=shared syncline/wire/sync.proto

notes:
	@mkdir notes
	@printf '# Welcome to Syncline\n\nSave this note, and it changes in every synced folder.\n' > notes/Welcome.md

# Made once, so that PYTHON has to be named only the first time.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
		{ echo "Syncline needs Python 3.11 or later. Install it, or name it: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -m venv .venv || \
		{ echo "Syncline needs Python's venv module. On Debian and Ubuntu: apt install python3-venv"; exit 1; }

# Takes pip's options. It leaves out the editor, so that `make test` needs no Node.
define install
	@echo "Installing into .venv. It takes a minute or so."
	@HATCH_BUILD_NO_HOOKS=1 $(BIN)/python -m pip install --quiet --disable-pip-version-check $(1) --editable .
	@$(BIN)/python -m compileall -q shared
endef

# Only what Syncline itself needs, so that the first start does not wait for the test tools.
$(RUNS): pyproject.toml requirements/dev.txt | $(BIN)/pip
	$(call install,--constraint requirements/dev.txt)
	@touch $@

$(READY): pyproject.toml requirements/dev.txt | $(BIN)/pip
	$(call install,--requirement requirements/dev.txt)
	@touch $@ $(RUNS)
