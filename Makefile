PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
PYTHON := python
BIN := .venv/Scripts
endif
GRADE := $(BIN)/python -P -m grader

.PHONY: grade watch hint reset update diff demo test test-slow lint bench sweep mutate help

grade: .venv/has-core ## Grade your exercises, or one: make grade EX=softmax
	@$(GRADE) check $(EX)

watch: .venv/has-core ## Grade again on each save
	@$(GRADE) watch

hint: .venv/has-core ## The next hint, or for one exercise: make hint EX=softmax
	@$(GRADE) hint $(EX)

reset: .venv/has-core ## A fresh stub, after a backup: make reset EX=softmax
	@$(GRADE) reset $(EX)

update: .venv/has-core ## Take a new version with git, and keep your work
	@$(GRADE) update

diff: .venv/has-core ## Compare your code with the solutions
	@$(GRADE) diff $(EX)

demo: .venv/has-demo ## Train on real data with your own functions
	@$(GRADE) demo

test: .venv/has-dev ## Run the project's own tests
	$(BIN)/python -m pytest -n auto --dist worksteal

test-slow: .venv/has-dev ## Run the tests that take minutes
	$(BIN)/python -m pytest -m slow

lint: .venv/has-dev ## Check style and types
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

bench: .venv/has-dev ## Measure speed and memory
	$(BIN)/python -m tools.bench

sweep: .venv/has-dev ## Verify the course under 20 seeds
	$(GRADE) verify --seeds 20 $(EX)

mutate: .venv/has-dev ## Grade small changes to each solution
	$(GRADE) verify --mutants $(EX)

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

# .venv/installing outlives an interrupted install, whose half-written packages cannot be trusted.
.venv/has-%: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Gradlings needs Python 3.11 or newer. Name one like this: make PYTHON=python3.12')"
	@echo "Setting up .venv. The first time, this takes a few minutes."
	@if [ -e .venv/installing ]; then rm -rf .venv; fi
	@mkdir -p .venv && touch .venv/installing
	@[ -e .venv/pyvenv.cfg ] || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".$(if $(filter core,$*),,[$*])"
	@touch .venv/has-core $@ && rm .venv/installing
