PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint fmt

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Cortex needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

run: install
	@$(BIN)/cortexctl demo $(if $(HISTORY),"$$HISTORY")

test: lint
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

fmt: install
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
