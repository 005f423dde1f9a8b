# Tests and linters; included by the Makefile.

# To run a cross-compiled program, as in EMULATOR=qemu-aarch64.
EMULATOR ?=

# Check is linked in, so that the tests can be copied to a GPU host that lacks it.
UNIT_TESTS := $(BUILD)/unit-tests
CHECK_LIBS ?= -l:libcheck_pic.a -l:libsubunit.a -lrt
$(BUILD)/test/%.o: test/%.c
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILE) -Wall -DTURING_PTX='"$(BUILD)/turing.ptx"' -c $< -o $@

# test/unit/allocations.c counts the calls to these, and can fail any.
ALLOCATORS := calloc aligned_alloc free pthread_create
$(UNIT_TESTS): $(call objects,$(wildcard test/unit/*.c test/unit/*/*.c)) $(LIBRARY)
	$(call say,LINK,$@) $(LINK) $^ $(ALLOCATORS:%=-Wl,--wrap=%) $(CHECK_LIBS) $(LDLIBS) -o $@

$(BUILD)/turing.ptx: $(CUDA_SOURCES) $(BUILD)/cuda-settings
	$(call say,NVCC,$@) $(CUDA_COMPILE) -arch=compute_75 -ptx $< -o $@

# The program again, with a way to fail any of its system calls and allocations.
WRAPPED := open read pread write poll eventfd close rename fsync mmap mkostemp calloc aligned_alloc pthread_create
$(BUILD)/gcompact-faulty: $(call objects,$(PROGRAM_SOURCES) test/cli/faults.c) $(LIBRARY)
	$(call say,LINK,$@) $(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) $(LDLIBS) -o $@

$(BUILD)/full-gpu/libcuda.so.1: test/cli/full_gpu.c src/backends/gpu/driver.h
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) -Isrc -shared -fPIC $< -o $@

test-programs: all library $(UNIT_TESTS) $(BUILD)/gcompact-faulty $(if $(NO_KERNELS),,$(BUILD)/turing.ptx $(BUILD)/full-gpu/libcuda.so.1)

# Why the Python package's tests are skipped; empty if they are not.
NO_PACKAGE = $(if $(EMULATOR)$(SANITIZED),can't be loaded from an emulated or sanitized build,$(UNFIT_PYTHON))
PYTHON_TESTS = GCOMPACT=$(BUILD)/gcompact EMULATOR='$(EMULATOR)' NO_PACKAGE="$(NO_PACKAGE)" \
	PYTHONPATH=$(abspath $(BUILD)/python) $(PYTHON) -B test/run.py

# THIN=yes runs every test, but the random and the exhaustive ones on fewer cases.
FEWER_CASES = $(if $(THIN),TEST_COLUMNS=400 TEST_CHAINS=60 TEST_PREDICATES=1000 TEST_TEXTS=1000 TEST_PLANS=100 \
	TEST_STRIDE=3 TEST_BYTE_STRIDE=13)

# Two goals, so that make -j runs them side by side.
test: test-unit test-scripts

# UNIT_PART is the argument of test/unit/main.c.
test-unit: test-programs
	$(FEWER_CASES) PTXAS='$(dir $(NVCC))ptxas' $(EMULATOR) $(UNIT_TESTS) $(UNIT_PART)

# WITHOUT names files, classes or tests to leave out, as in WITHOUT='test_faults test_limits.Rows'.
test-scripts: test-programs $(if $(NO_PACKAGE),,python)
	$(FEWER_CASES) $(PYTHON_TESTS) test/cli test/python --without $(WITHOUT)

check:
	$(MAKE) --silent --keep-going --output-sync THIN=yes quick-lint test

GPU_CLI_TESTS := gpu oracle recipes bench points las wav functions strings list_files rows together byte_floats
test-gpu: test-programs $(if $(NO_PACKAGE),,python)
	$(UNIT_TESTS) gpu
	KERNELS='blelloch fused' $(PYTHON_TESTS) $(GPU_CLI_TESTS:%=test/cli/test_%.py) test/python

sanitize-gpu: test-programs
	test/sanitize-gpu.sh $(UNIT_TESTS)

# Ten minutes each is a thorough run: make fuzz FUZZ_SECONDS=600
FUZZ_SECONDS ?= 5
FUZZERS := $(patsubst test/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard test/fuzz/*.c))
$(FUZZERS): $(BUILD)/fuzz-%: $(BUILD)/test/fuzz/%.o $(BUILD)/test/unit/support.o $(LIBRARY)
	$(call say,LINK,$@) $(LINK) -fsanitize=fuzzer $^ $(CHECK_LIBS) $(LDLIBS) -o $@

fuzzers: $(FUZZERS)

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzzing NVCC= CC=clang CXX=clang++ fuzzers \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	test/fuzz/run.sh $(BUILD)/fuzzing $(FUZZ_SECONDS)

C_FILES = $(shell find src include cuda python examples test -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
format:
	clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format -q .

# One file a run: given several, clang-tidy's analyzer misjudges va_list in all but the first.
TIDY_FILES = $(filter-out $(SETS_x86_64) $(SETS_aarch64),$(filter %.c,$(C_FILES))) $(SETS_$(MACHINE))
TIDY_SET_x86_64 := $(AVX512) -mavx512vbmi2 -mavx512vpopcntdq
# The analyzer's budget for each function. Its own default, 225000, takes several times as long.
TIDY_NODES ?= 25000
TIDY_BUDGET = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)
lint: quick-lint tidy

tidy:
	printf '%s\n' $(TIDY_FILES) | xargs -P "$$(nproc)" -I {} \
		clang-tidy --quiet {} -- -std=c11 $(INCLUDES) -DTURING_PTX='""' -DGC_NO_KERNELS='""' \
		-isystem $(PYTHON_INCLUDE) $(TIDY_SET_$(MACHINE)) $(TIDY_BUDGET)
	clang-tidy --quiet src/base/charconv.cpp -- -std=c++17 -Isrc

quick-lint:
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck .ci/run .ci/*.sh test/*.sh test/*/*.sh packaging/*.sh packaging/completions/gcompact.bash
	$(PYTHON) -m ruff check -q .
	$(PYTHON) -m ruff format -q --check .
	$(PYTHON) -B test/layers.py
	$(PYTHON) -m mypy

.PHONY: test-programs test test-unit test-scripts check test-gpu sanitize-gpu fuzzers fuzz format lint tidy quick-lint
