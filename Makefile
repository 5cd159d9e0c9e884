PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-kafka lint clean

demo: .venv/.demo
	@$(BIN)/covertrace demo

test: .venv/.dev
	$(BIN)/pytest

# It downloads Apache Kafka, and runs it on the Java that pip has installed.
test-kafka: .venv/.dev
	$(BIN)/pytest --kafka tests/kafka tests/streams

# mypy and import-linter need the four source folders laid out as the one package that they install as.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -Rp app build/typed/covertrace && cp -Rp models schemas streams build/typed/covertrace/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p covertrace
	cd build/typed && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

clean:
	rm -rf .venv build *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing covertrace into .venv" >&2
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[local,console]" >&2
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@ .venv/.demo
