PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
AS_ROOT := $(filter 0,$(shell id -u))
PREFIX = $(if $(AS_ROOT),/opt/void,$(HOME)/.local/opt/void)
LINKS = $(if $(AS_ROOT),/usr/local/bin,$(HOME)/.local/bin)
CHECK_PYTHON := $(PYTHON) -c 'import importlib.util, sys; \
	sys.version_info >= (3, 11) or sys.exit("Void needs Python 3.11 or later."); \
	importlib.util.find_spec("ensurepip") or sys.exit("Python lacks venv. On Debian: apt install python3-venv")'

.PHONY: run install service test test-system test-models test-lab chaos fuzz lint bench docs screenshots lock

run: $(RUNNABLE)  ## Start Void, without installing the tools that only tests need
	exec $(BIN)/void up

install:  ## Install the void command by itself, with the pinned libraries, in PREFIX; link it into LINKS
	@$(CHECK_PYTHON)
	test -x "$(PREFIX)/bin/uv" || { $(PYTHON) -m venv "$(PREFIX)" && "$(PREFIX)/bin/pip" install -q uv; }
	UV_COMPILE_BYTECODE=$${UV_COMPILE_BYTECODE:-1} "$(PREFIX)/bin/uv" pip install -q --python "$(PREFIX)/bin/python" \
		-c requirements.lock --reinstall-package void-homelab .
	mkdir -p "$(LINKS)" && ln -sf "$(abspath $(PREFIX))/bin/void" "$(LINKS)/void"
	@case ":$$PATH:" in *":$(LINKS):"*) ;; *) echo "$(LINKS) is not on your PATH. Log in again, or add it.";; esac

service: install  ## Install it, and run it under systemd from now on
	"$(PREFIX)/bin/void" service install

test: $(INSTALLED)  ## Run the tests; ARGS="tests/shared -x" narrows them
	$(BIN)/python -m tests.support.prepare
	$(BIN)/pytest -q -n 2 --dist loadgroup --ignore tests/models --ignore tests/lab -m "not system" $(ARGS)

test-system: $(INSTALLED)  ## Run the tests that start Void or an SSH server as a process, or drive a browser
	$(BIN)/python -m tests.support.prepare
	$(BIN)/pytest -q -n 2 --dist loadgroup --ignore tests/models --ignore tests/lab -m system $(ARGS)

test-models: $(INSTALLED)  ## Test with real Ollama, Whisper and yt-dlp, which it downloads once
	$(BIN)/pytest -q -n 2 --dist loadfile tests/models $(ARGS)

test-lab: $(INSTALLED)  ## Test on real Debian hosts, whose image it builds once; needs root
	$(BIN)/pytest -q -n 2 --dist loadfile tests/lab $(ARGS)

fuzz: $(INSTALLED)  ## Feed generated input to Void's parsers for four minutes; ARGS=--help has the options
	$(BIN)/python -m tests.fuzz $(ARGS)

chaos: $(INSTALLED)  ## Two runtimes under 200 faults; needs root; ARGS="--faults 20 --seed 7" changes the run
	$(BIN)/python -m tests.chaos $(ARGS)

lint: $(INSTALLED)  ## ruff, strict mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)  ## Measure quality and speed; DATA is the folder that docs/performance.md describes
	$(BIN)/uv pip install -q --python $(BIN)/python -c requirements.lock -r pyproject.toml --extra bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

docs: $(INSTALLED)  ## Write the generated references
	$(BIN)/python -m tests.support.reference

screenshots: $(INSTALLED)  ## Take the pictures in docs/images from `void demo`
	$(BIN)/python -m tests.support.screenshots

lock: $(INSTALLED)  ## Pin the newest versions that pyproject.toml allows
	$(BIN)/uv pip compile -q --upgrade --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements.lock

$(BIN)/uv:
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv .venv && $(BIN)/pip install -q uv

$(RUNNABLE): pyproject.toml requirements.lock package-lock.json | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c requirements.lock -e .
	touch $@

$(INSTALLED): pyproject.toml requirements.lock package-lock.json | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $(RUNNABLE) $@
