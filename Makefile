# Each target sets up the environment that it needs.
PYTHON ?= python3

.PHONY: demo test lint bench demo-bundle

demo: .venv-demo/ready
	.venv-demo/bin/haulwatch demo

# The live tests run in real time and mostly wait, so they run apart from those that train.
# Most tests start the commands anew, which would compile the source each time where Python is told to keep no bytecode.
test: .venv/ready
	.venv/bin/python -m compileall -q edge export
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadgroup -m 'not live'
	.venv/bin/pytest -n 4 --dist worksteal -m live

lint: .venv/ready .tools/bin/biome
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.tools/bin/biome ci --error-on-warnings
	.venv/bin/mypy
	.venv/bin/lint-imports

# See docs/measurements.md for what to give it.
bench: .venv/ready
	.venv/bin/python -m benchmarks.timings '$(HAULS)' '$(BUNDLE)' '$(CONFIG)' '$(CROPS)' build/bench

demo-bundle: .venv/ready
	.venv/bin/python -m haulwatch_model.demo_bundle

.tools/bin/biome:
	npm install --global --prefix .tools --silent @biomejs/biome@2.6.12

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[train,dev]'
	touch $@
