PYTHON ?= python3
ARGS ?= --target hammer --out out
# An older wheel is better than a newer source release, which would need a compiler.
INSTALL = install --quiet --disable-pip-version-check --prefer-binary

.PHONY: run test lint

run: .venv/ready
	.venv/bin/activevision run find-object $(ARGS)

test: .venv-dev/ready
	.venv-dev/bin/python -m pytest --numprocesses 3 --dist loadgroup

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip $(INSTALL) --editable .
	touch $@

.venv-dev/ready: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip $(INSTALL) --editable ".[dev,cluster,dynamixel,mqtt]"
	touch $@
