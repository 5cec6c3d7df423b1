# The checks of docs/safety.md. All but `edge-case-sizes` need Linux.
.PHONY: sanitize sanitize-quick fuzz edge-case-sizes sanitized-build fuzzing-build

SANITIZER_FLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-wrapv \
	-DFASTVEC_SANITIZED

# Builds the package into build/$(1)/lib, with the compiler $(2) and any further flags $(3).
build_with_sanitizers = CC=$(2) LDSHARED="$(2) -shared" FASTVEC_SANITIZER_FLAGS="$(SANITIZER_FLAGS) $(3)" \
	$(BIN)/python setup.py --quiet build --build-base build/$(1) --build-lib build/$(1)/lib

# Python's own allocator would hide small objects from ASan, and it frees little at exit.
SANITIZER_ENV := PYTHONMALLOC=malloc UBSAN_OPTIONS=print_stacktrace=1
ASAN_FLAGS := detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16

# Python was built without the sanitizers, so their libraries must be loaded before it.
# A failed bounds check in a `noexcept` function only prints, so pytest is told to fail on that.
SANITIZED_PYTEST = $(SANITIZER_ENV) ASAN_OPTIONS=$(ASAN_FLAGS) PYTHONPATH=$(abspath build/sanitize/lib) \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libubsan.so)" \
	$(BIN)/pytest --capture=sys -W error::pytest.PytestUnraisableExceptionWarning

# These count malloc's bytes or limit the address space, and ASan interferes with both.
DESELECT_ALLOCATOR_TESTS := --ignore tests/runtime/test_leaks.py --ignore tests/runtime/test_memory_limit.py \
	--deselect tests/estimators/test_validation.py::test_running_out_of_memory_raises
# Under the sanitizers, Dask can hang while this test's workers restart.
DESELECT_WORKER_KILL := --deselect tests/integration/test_dask.py::TestOnACluster::test_a_killed_worker_changes_no_result

sanitized-build: .venv/has-build
	$(call build_with_sanitizers,sanitize,gcc)

sanitize: sanitized-build .venv/has-test
	$(SANITIZED_PYTEST) $(DESELECT_ALLOCATOR_TESTS) $(DESELECT_WORKER_KILL)

# The tests that cover the most kernel code per second.
QUICK_TESTS := tests/kernels $(patsubst %,tests/%.py,embeddings/test_embedding_vectorizer \
	embeddings/test_vector_files embeddings/test_word_vectors estimators/test_token_encoder \
	input/test_containers pipeline/test_limits pipeline/test_weightings storage/test_corrupt_files) \
	$(addprefix tests/sklearn_compatibility/test_properties.py::test_,tokens_across_every_edge_of_a_vector \
	rows_of_every_length_are_sorted native_stages_equal_python_ones[seeds0])

sanitize-quick: sanitized-build .venv/has-test
	$(SANITIZED_PYTEST) $(QUICK_TESTS)

FUZZ_TARGETS := model_files vector_files utf8 scanner
TARGET ?= $(FUZZ_TARGETS)
SECONDS ?= 600

.venv/fuzzer: .venv/ready
	$(BIN)/pip install --quiet atheris
	touch $@

# libFuzzer reads only clang's coverage counters. Cython's wrappers add zero to a null pointer,
# which clang alone counts as an overflow.
fuzzing-build: .venv/has-build
	$(call build_with_sanitizers,fuzz,clang,-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)

fuzz: $(addprefix fuzz-,$(TARGET))

# A model that requests a huge result raises MemoryError. Recording allocation stacks is slow.
FUZZ_ASAN_FLAGS := $(ASAN_FLAGS):max_allocation_size_mb=256:malloc_context_size=0

fuzz-%: fuzzing-build .venv/has-test .venv/fuzzer
	$(SANITIZER_ENV) ASAN_OPTIONS=$(FUZZ_ASAN_FLAGS) OMP_NUM_THREADS=1 \
		PYTHONPATH=build/fuzz/lib:tests \
		LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(BIN)/python checks/fuzzing/run.py $* $(or $(INPUT),-max_total_time=$(SECONDS))

edge-case-sizes: .venv/built .venv/has-test
	$(BIN)/pytest checks/test_edge_case_sizes.py checks/test_full_size_limits.py --verbose --capture=no
