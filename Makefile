# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(abspath $(BIN))
KERNELS := $(shell find src/fastvec/_kernels -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test docs bench bench-training bench-compare bench-scaling chart lint check-wheel clean
.PRECIOUS: .venv/has-%

demo: .venv/built .venv/has-demo
	$(BIN)/python examples/demo.py $(if $(TEXT),"$(TEXT)")

test: .venv/built .venv/has-test
	$(BIN)/pytest

# Builds the site in build/site. --strict fails on a broken link or anchor.
# Zensical writes its cache beside its configuration, so the configuration is moved to build/.
docs: .venv/built .venv/has-docs
	rm -rf build/site-source
	mkdir -p build/site-source
	cp -R README.md CHANGELOG.md docs build/site-source
	mv build/site-source/docs/site/zensical.toml build/site-source/docs/site/*.py build
	cd build && $(abspath $(BIN))/zensical build --clean --strict

# docs/benchmarks.md describes the variables. OpenBLAS detects the processor, for the peers too.
BENCHMARK := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=src:tests $(BIN)/python
JOB_OPTION = $(if $(JOB),--jobs '$(JOB)')

bench: .venv/built .venv/has-bench .venv/gensim
	$(BENCHMARK) benchmarks/compare_peers.py $(JOB_OPTION)

bench-training: .venv/built .venv/gensim
	$(BENCHMARK) benchmarks/compare_training.py $(JOB_OPTION) \
		$(if $(GENSIM_SEEDS),--gensim-seeds $(GENSIM_SEEDS))

bench-compare: .venv/has-build .venv/has-test
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BENCHMARK) benchmarks/compare_revisions.py '$(or $(BASE),HEAD)' $(JOB_OPTION) \
		$(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(THREADS),--threads $(THREADS)) $(if $(MEMORY),--memory)

bench-scaling: .venv/built .venv/has-test
	$(BENCHMARK) benchmarks/project_scaling.py $(JOB_OPTION) $(if $(COPIES),--copies $(COPIES)) \
		$(if $(CORES),--cores $(CORES)) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(PHASES),--phases)

chart: .venv/has-test
	$(BIN)/python benchmarks/chart.py docs/benchmarks.md docs/speed.svg

lint: .venv/built .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy
	$(BIN)/stubtest fastvec._kernels --mypy-config-file pyproject.toml --allowlist tests/stubtest-allowlist.txt

# Builds an sdist, a wheel from it, and runs that wheel with nothing but NumPy and SciPy.
check-wheel: .venv/has-build
	rm -rf dist
	$(BIN)/python -m build --quiet
	$(PYTHON) -m venv dist/venv
	dist/venv/bin/pip install --quiet dist/*.whl
	cd dist && venv/bin/python -c "import fastvec; \
		assert fastvec.TfidfVectorizer().fit_transform(['red fox', 'owl']).shape == (2, 3)"

clean:
	rm -rf .venv build dist src/*.egg-info
	find src/fastvec/_kernels \( -name '*.c' -o -name '*.so' \) -delete

.venv/ready:
	$(PYTHON) -m venv .venv
	touch $@

.venv/has-%: pyproject.toml .venv/ready
	$(BIN)/pip install --quiet --group $*
	touch $@

# The tests that compare with gensim are skipped without this. It needs a C++ compiler.
.venv/gensim: .venv/has-build .venv/has-test
	checks/install-gensim.sh $(BIN)/pip
	touch $@

.venv/built: $(KERNELS) setup.py .venv/has-build
	@echo "Compiling the kernels, which takes about a minute..."
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

-include checks/*.mk
