PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint reference browser nginx pins

run: .venv/runtime
	$(BIN)/pathtracer serve $(ARGS)

# The kernels are compiled first, or both test processes would do it. Files keep their order, so the slow ones start early.
# The bytecode is written first too, as the tests start hundreds of processes that may not be allowed to write it.
test: .venv/development browser nginx
	$(BIN)/python -m compileall -q app.py pathtracer_core pages callbacks server
	$(BIN)/python -m pathtracer_core.worker.warming
	$(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites what derives from settings.py and the docstrings.
reference: .venv/runtime
	$(BIN)/python scripts/reference.py

.venv/runtime: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/development: .venv/runtime requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

# The system's Chromium if there is one, Debian's if we may install it, and otherwise Playwright's own.
browser: .venv/development
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
	if [ "$$(id -u)" = 0 ] && command -v apt-get; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-liberation; \
	else $(BIN)/playwright install chromium; fi

# Debian's nginx, for a test on loopback. It is only unpacked, which needs no root and starts no service.
nginx: .venv/runtime
	@PATH="$$PATH:/usr/sbin:$(BIN)" command -v nginx || if command -v apt-get; then \
		if [ "$$(id -u)" = 0 ]; then apt-get update -qq; fi && \
		mkdir -p .venv/nginx && cd .venv/nginx && apt-get download -qq nginx && dpkg --extract nginx_*.deb . && \
		ln -sf ../nginx/usr/sbin/nginx ../bin/nginx || echo "No nginx, so its test is skipped."; \
	fi

# Rewrites both lists of pins from pyproject.toml. Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --no-header --no-annotate --python-version 3.11
pins:
	echo pytest | $(COMPILE) - --output-file requirements.txt
	$(COMPILE) --all-extras --constraint requirements.txt | grep -vxFf requirements.txt > requirements-dev.txt
