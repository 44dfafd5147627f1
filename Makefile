# Each target sets up the environment that it needs.
PYTHON ?= $(shell command -v python$(file < .python-version) || echo python3)

.PHONY: demo test test-all lint bench demo-bundle proposer-bundle outliner

demo: .venv-demo/ready
	rm -rf build/demo
	.venv-demo/bin/haulwatch demo --out build/demo

# The live tests run in real time and mostly wait, so the others get only the time that those leave.
# Most tests start the commands anew, which would compile the source each time where Python is told to keep no bytecode.
test: CHOICE = --quick
test test-all: .venv/ready
	.venv/bin/python -m compileall -q edge export
	OMP_NUM_THREADS=1 nice -n 19 .venv/bin/pytest $(CHOICE) -n 2 --dist loadgroup -m 'not live' & others=$$!; \
	.venv/bin/pytest $(CHOICE) -n 3 --dist worksteal -m live --ignore tests/export; live=$$?; wait $$others && exit $$live

lint: .venv/ready node_modules/.bin/biome
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	node_modules/.bin/biome ci --error-on-warnings
	.venv/bin/mypy
	.venv/bin/lint-imports

# See docs/measurements.md for what to give it.
bench: .venv/ready
	.venv/bin/python -m benchmarks.timings '$(HAULS)' '$(BUNDLE)' '$(CONFIG)' '$(CROPS)' build/bench
	.venv/bin/python -m benchmarks.trip_commands build/bench/trips/hauls build/bench/large

demo-bundle: .venv/ready
	.venv/bin/python -m haulwatch_model.demo_bundle

proposer-bundle: .venv/ready
	.venv/bin/python -m haulwatch_model.proposer_bundle

outliner: .venv/ready
	.venv/bin/python -m haulwatch_model.outliner

node_modules/.bin/biome: package.json
	npm install --silent --no-package-lock
	touch $@

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[train,dev]'
	touch $@
