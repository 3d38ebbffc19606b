PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench install-check

demo: .venv/.ready
	$(BIN)/python examples/demo.py

test: .venv/.ready
	$(BIN)/pytest -q -n 2 --dist loadfile $(ARGS)

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	.ci/check-layers

bench: .venv/.ready
	$(BIN)/python benchmarks/run.py $(ARGS)

install-check: .venv/.ready
	.ci/install-check

.venv/.ready: requirements-dev.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt -e .
	@# Apart from the rest: see tests/vision.py.
	$(BIN)/pip install --quiet --no-deps --upgrade torchvision==0.28.0 \
		--target "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/kept-apart"
	touch $@
