# Needs Python 3.11 or 3.12 and a C++ compiler. Uses uv where it is installed.
PYTHON ?= $(shell for p in python3.12 python3.11 python3; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null && echo $$p && break; done)

.PHONY: demo test lint

demo: .venv/.installed
	.venv/bin/python train.py model=hybrid_mlan

test: .venv/.installed
	.venv/bin/pytest

lint: .venv/.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/.installed: pyproject.toml
	if command -v uv >/dev/null; then uv sync; else \
		test -n "$(PYTHON)" || { echo "tedasr needs Python 3.11 or 3.12."; exit 1; }; \
		$(PYTHON) -m venv .venv && .venv/bin/pip install 'pip>=25.1' && .venv/bin/pip install -e . --group dev; fi
	touch $@
