PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench pins

# make run [DATA=path] [PORT=n]
run: .venv/installed
	@exec $(BIN)/matinee serve --sample-if-offline $(if $(DATA),--data "$(DATA)") $(if $(PORT),--port "$(PORT)")

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench DATA=path/to/ml-1m [TITLES='titles.csv path/to/edition...'] [POSTGRES=URL].
# Needs wrk, GNU time and a C++ compiler.
BENCH_DATA = "$(or $(DATA),data/ml-1m)"
bench: .venv/installed-bench .venv-mlserver/installed
	$(BIN)/python -m benchmarks.accuracy $(BENCH_DATA)
	$(BIN)/python -m benchmarks.ranking $(BENCH_DATA)
	$(BIN)/python -m benchmarks.borrowing $(BENCH_DATA)
	$(if $(TITLES),$(BIN)/python -m benchmarks.titles $(TITLES))
	MLSERVER=.venv-mlserver/bin/mlserver $(BIN)/python -m benchmarks.speed $(BENCH_DATA)
	$(BIN)/python -m benchmarks.writes $(BENCH_DATA) $(POSTGRES)
	$(BIN)/python -m benchmarks.retraining $(BENCH_DATA)
	$(BIN)/python -m benchmarks.cluster $(BENCH_DATA)
	$(BIN)/python -m benchmarks.dearest $(BENCH_DATA)
	$(BIN)/python -m benchmarks.scale $(BENCH_DATA)

# Pin the newest versions that pyproject.toml allows. Needs uv.
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) --upgrade pyproject.toml --extra postgres -o requirements.txt
	$(PIN) --upgrade --group dev -c requirements.txt -o requirements-dev.txt

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit("Matinee needs Python 3.11 or later: make PYTHON=path" if sys.version_info < (3, 11) else 0)'
	@echo "Installing Matinee into .venv..."
	@$(PYTHON) -m venv .venv
	@$(INSTALL) -r requirements.txt
	@$(INSTALL) --no-deps --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@$(INSTALL) -r requirements-dev.txt
	@touch $@

.venv/installed-bench: .venv/installed-dev
	@$(INSTALL) 'pip>=25.1'
	@$(INSTALL) --group bench --constraint requirements.txt
	@touch $@

# MLServer pins an older FastAPI, so it has an environment of its own. An old pip cannot resolve it.
.venv-mlserver/installed:
	@$(PYTHON) -m venv .venv-mlserver
	@.venv-mlserver/bin/pip install --quiet 'pip>=25.1'
	@.venv-mlserver/bin/pip install --quiet mlserver==1.7.1 mlserver-sklearn==1.7.1
	@touch $@
