BIN := .venv/bin

.PHONY: demo test lint format

demo: .venv/.installed
	$(BIN)/memoryforge demo

test: .venv/.installed-dev .tools/.installed
	$(BIN)/pytest --numprocesses=2 $(ARGS)

lint: .venv/.installed-dev .tools/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	.tools/bin/actionlint

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/.installed: pyproject.toml constraints.txt
	@sh scripts/venv.sh
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt
	@sh scripts/venv.sh '[dev]'
	@touch $@ .venv/.installed

.tools/.installed: scripts/tools.sh
	@sh scripts/tools.sh
	@touch $@
