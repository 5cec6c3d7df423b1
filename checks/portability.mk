# The tests on other compilers, versions and processors. docs/platforms.md has the results.
# TESTS= takes pytest's arguments.
.PHONY: check-python check-clang check-oldest check-free-threaded check-neon check-cibuildwheel

PYTHON_VERSION = $(shell cat .python-version)
CHECK = build/$@
INSTALL = $(BIN)/pip --python $(CHECK)/.venv install --quiet
MINIMUM_VERSIONS = $(shell sed -n '/^dependencies/{s/[^[]*\[//; s/[],]//g; s/>=/==/g; p;}' pyproject.toml)

# Each installs from the sdist alone, into a new environment of $(PYTHON), and runs the sdist's
# tests. They need that Python's headers, and the compiler: Debian's gcc or clang.
check-clang: COMPILER = CC=clang
check-oldest: PINS = $(MINIMUM_VERSIONS)
check-python check-clang check-oldest: .venv/has-build
	rm -rf $(CHECK)
	$(BIN)/python -m build --quiet --sdist --no-isolation --outdir $(CHECK)
	tar -xzf $(CHECK)/*.tar.gz -C $(CHECK) --strip-components=1
	$(PYTHON) -m venv $(CHECK)/.venv
	$(INSTALL) --group $(CHECK)/pyproject.toml:test $(PINS)
	$(COMPILER) $(INSTALL) --no-cache-dir $(CHECK)/*.tar.gz $(PINS)
	cd $(CHECK) && .venv/bin/pytest -q $(TESTS)

FREE_THREADED := build/free-threaded
# NumPy does not lock an object array, so without the GIL this race crashes NumPy itself.
OBJECT_ARRAY_RACE := tests/runtime/test_races.py::test_fit_tolerates_concurrent_document_replacement[array]

# Runs the concurrency, kernel and property tests without the GIL. Needs micromamba.
check-free-threaded: TESTS = tests/runtime tests/kernels tests/sklearn_compatibility/test_properties.py
check-free-threaded: $(FREE_THREADED)/built
	PYTHONPATH=$(abspath $(FREE_THREADED)/lib) $(FREE_THREADED)/env/bin/python -m pytest -q $(TESTS) \
		--deselect '$(OBJECT_ARRAY_RACE)'

$(FREE_THREADED)/has-python: .python-version
	rm -rf $(FREE_THREADED)
	micromamba create --yes --quiet --prefix $(abspath $(FREE_THREADED)/env) --channel conda-forge \
		python-freethreading=$(PYTHON_VERSION) pip
	touch $@

# Part of the test group has no free-threaded wheels.
$(FREE_THREADED)/has-test: pyproject.toml $(FREE_THREADED)/has-python
	$(FREE_THREADED)/env/bin/python -m pip install --quiet --only-binary :all: \
		--group build --group demo pandas pyarrow PyStemmer pytest
	touch $@

$(FREE_THREADED)/built: $(KERNELS) $(shell find src -name '*.py') setup.py $(FREE_THREADED)/has-test
	$(FREE_THREADED)/env/bin/python setup.py --quiet build \
		--build-lib $(FREE_THREADED)/lib --build-temp $(FREE_THREADED)/objects
	touch $@

ARM := build/arm64
ARM_SITE = $(ARM)/lib/python$(PYTHON_VERSION)/site-packages

# Cross-builds the package and runs, under QEMU, seeded tests that reach every NEON primitive.
# Needs micromamba, and Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
check-neon: TESTS = tests/sklearn_compatibility/test_properties.py \
	$(patsubst %,tests/kernels/test_%.py,integer_sort readers tokenizer word2vec_trainer) -k neon
check-neon: $(ARM)/built
	$(ARM)/python -m pytest -q $(TESTS)

$(ARM)/python:
	checks/unpack-arm64-python.sh $(ARM) $(PYTHON_VERSION)

$(ARM)/has-test: pyproject.toml .venv/ready $(ARM)/python
	$(BIN)/pip install --quiet --upgrade --target $(ARM_SITE) --only-binary :all: \
		--group demo PyStemmer pytest --python-version $(PYTHON_VERSION) \
		--platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64
	touch $@

$(ARM)/built: $(KERNELS) $(shell find src -name '*.py') setup.py .venv/has-build $(ARM)/has-test
	CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" SETUPTOOLS_EXT_SUFFIX=.so \
		CPPFLAGS="-I$(ARM)/include/python$(PYTHON_VERSION)" \
		$(BIN)/python setup.py --quiet build --build-lib $(ARM_SITE) --build-temp $(ARM)/objects
	touch $@

# Validates the wheel settings in pyproject.toml, and lists the wheels that they select.
check-cibuildwheel: .venv/ready
	$(BIN)/pip install --quiet cibuildwheel
	for platform in linux macos windows; do \
		$(BIN)/cibuildwheel --print-build-identifiers --platform $$platform || exit; \
	done
