BIN := .venv/bin

# Or every process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo bench bench-agents bench-facts bundle test test-long test-lowest stress notebooks lint format

demo: .venv/.installed
	$(BIN)/memoryforge demo

test: .venv/.installed-dev .tools/.installed
	$(BIN)/pytest --numprocesses=2 --dist=worksteal $(ARGS)

test-long: .venv/.installed-dev .venv-langgraph/.installed .tools/.installed
	$(BIN)/pytest --numprocesses=2 --dist=worksteal -m long $(ARGS)

# deepagents is left out, as its current release needs a newer LangChain.
test-lowest: .venv-lowest/.installed .tools/.installed
	.venv-lowest/bin/pytest --numprocesses=2 --dist=worksteal --ignore=tests/guard/test_deepagents.py $(ARGS)

stress: .venv/.installed-dev .tools/.installed
	$(BIN)/pytest tests/faults --stress --verbose $(ARGS)

notebooks: .venv/.installed-dev
	SAVE_NOTEBOOKS=1 $(BIN)/pytest tests/notebooks -m long $(ARGS)

bench: .venv-bench/.installed .tools/.installed
	.venv-bench/bin/python -m benchmarks.speed $(ARGS)

bench-agents: .venv-agents/.installed
	.venv-agents/bin/python -m benchmarks.agents $(ARGS)

bench-facts: .venv-agents/.installed
	.venv-agents/bin/python -m benchmarks.facts $(ARGS)

bundle: .venv/.installed-bundle
	$(BIN)/python deploy/build.py $(ARGS)

lint: .venv/.installed-dev .tools/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	$(BIN)/cfn-lint deploy/template.yaml
	.tools/bin/actionlint

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/.installed: pyproject.toml constraints.txt
	@sh scripts/venv.sh
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt
	@sh scripts/venv.sh '[dev]'
	@touch $@ .venv/.installed .venv/.installed-bundle

.venv/.installed-bundle: pyproject.toml constraints.txt
	@sh scripts/venv.sh '[bundle]'
	@touch $@ .venv/.installed

.venv-bench/.installed: pyproject.toml constraints.txt
	@VENV=.venv-bench sh scripts/venv.sh '[bench]'
	@touch $@

.venv-agents/.installed: pyproject.toml constraints.txt
	@VENV=.venv-agents sh scripts/venv.sh '[bench-agents]'
	@touch $@

# LangGraph's server needs older versions of these than the other tests have.
.venv-langgraph/.installed: pyproject.toml constraints.txt
	@mkdir -p $(@D)
	@grep -Ev '^(opentelemetry|protobuf|sse-starlette|googleapis)' constraints.txt >$(@D)/constraints.txt
	@VENV=$(@D) CONSTRAINTS=$(@D)/constraints.txt sh scripts/venv.sh '[test-langgraph-dev]'
	@touch $@

.venv-lowest/.installed: pyproject.toml scripts/lowest.py | .venv/.installed-dev
	@mkdir -p $(@D)
	@$(BIN)/python scripts/lowest.py >$(@D)/constraints.txt
	@VENV=$(@D) CONSTRAINTS=$(@D)/constraints.txt sh scripts/venv.sh '[dev]'
	@touch $@

.tools/.installed: scripts/tools.sh scripts/conda_forge.py scripts/pgbouncer.sh | .venv/.installed-dev
	@sh scripts/tools.sh
