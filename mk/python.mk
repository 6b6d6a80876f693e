# The Python package. Its tools need Python 3.11 or later, and Spark needs Java 17 or later.

PYTHON ?= python3
VENV := .venv
# The oldest pandas has wheels only for Python 3.10 and 3.11.
OLDEST_PYTHON ?= $(PYTHON)
OLDEST := .venv-oldest
WHEELS := target/wheel
INSTALL_WHEEL = pip install --quiet --force-reinstall --no-deps $(WHEELS)/combcrypt-*.whl
# ruff finds files that end in .py by itself, but not scripts without a suffix.
PYTHON_SOURCES = . $(shell git grep -l '^.!/usr/bin/env python')

.PHONY: python-package test-python test-spark lint-python python-api bench-python bench-spark
.PHONY: oldest-python-package test-python-oldest test-spark-oldest

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: python/requirements/%.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

$(OLDEST)/installed: python/requirements/oldest.txt python/requirements/oldest-expressions.txt
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install --quiet --no-compile --requirement $<
	$(OLDEST)/bin/pip install --quiet --no-compile --target $(OLDEST)/expressions --requirement $(word 2,$^)
	touch $@

# Builds a wheel and installs it, so that the tests see what users get. The build is in
# target/, and shares the compiled library with the C build.
python-package: $(VENV)/test.installed
	rm -rf $(WHEELS)
	PATH="$(abspath $(VENV))/bin:$$PATH" pip wheel --quiet --no-build-isolation --no-deps --wheel-dir $(WHEELS) .
	$(VENV)/bin/$(INSTALL_WHEEL)

test-python: python-package
	$(VENV)/bin/pytest --quiet --ignore python/tests/test_spark.py

test-spark: python-package $(VENV)/spark.installed
	$(VENV)/bin/pytest --quiet python/tests/test_spark.py

# The same wheel, beside the oldest versions that the package declares.
oldest-python-package: python-package $(OLDEST)/installed
	$(OLDEST)/bin/$(INSTALL_WHEEL)

# The other test files need Arrow types that pyarrow 14 does not have.
OLDEST_TESTS := $(patsubst %,python/tests/test_%.py,duckdb keyset pandas_tables released tables versions)

test-python-oldest: oldest-python-package
	$(OLDEST)/bin/pytest --quiet $(OLDEST_TESTS)
	PYTHONPATH=$(OLDEST)/expressions $(OLDEST)/bin/pytest --quiet python/tests/test_expressions.py

test-spark-oldest: oldest-python-package
	$(OLDEST)/bin/pytest --quiet python/tests/test_spark.py

# The modules that define public names.
PUBLIC_MODULES := __init__ _cobblestone _errors _fernet _hash _kdf _keyring _keys _keyset _tables duckdb hazmat spark
STUBGEN = $(VENV)/bin/stubgen --quiet --parse-only --export-less $(PUBLIC_MODULES:%=python/combcrypt/%.py) --output

lint-python: python-package $(VENV)/lint.installed $(VENV)/spark.installed
	$(VENV)/bin/ruff check $(PYTHON_SOURCES)
	$(VENV)/bin/ruff format --check $(PYTHON_SOURCES)
	$(VENV)/bin/mypy
	$(VENV)/bin/python -m mypy.stubtest combcrypt._native
	rm -rf target/python-api
	$(STUBGEN) target/python-api
	diff -ru python/api target/python-api || { echo "The Python API changed; if that is meant, run 'make python-api'."; exit 1; }

# Rewrites the snapshot of the package's signatures.
python-api: $(VENV)/lint.installed
	rm -rf python/api
	$(STUBGEN) python/api

bench-python: python-package $(VENV)/bench.installed
	cargo build --release --manifest-path python/bench/ring/Cargo.toml --target-dir target
	$(VENV)/bin/python python/bench/columns.py target/release/ring-loop

bench-spark: python-package $(VENV)/spark.installed
	$(VENV)/bin/python python/bench/spark.py
