# The benchmarks; included by the Makefile.

# The peer is the newest CUB, from `make setup bench-gpu`. The toolkit's own may be too old.
CCCL ?= $(wildcard $(VENV)/lib/python*/site-packages/cuda/cccl/headers/include)
$(BUILD)/gpu-%: test/bench/gpu_%.cu test/bench/gpu_timing.cuh $(LIBRARY)
	$(NVCC) $(NVCC_HOST) -std=c++17 -O2 --extended-lambda $(CCCL:%=-I%) -Isrc -Icuda $(NVCCFLAGS) \
		-arch=$(or $(PEER_ARCH),native) $< $(LIBRARY) $(LDLIBS) -o $@

# Highway uses the best instruction set that its flags allow, and holds gcompact to the same.
# g++ copies its tables to the stack for each vector, which makes it several times slower than clang does.
HIGHWAY_FLAGS_native := -march=native -DHWY_WANT_AVX3_DL
HIGHWAY_FLAGS_avx2 := -march=haswell -maes
HIGHWAY := $(BUILD)/highway-native $(if $(shell grep -sm1 avx512vl /proc/cpuinfo),$(BUILD)/highway-avx2)
$(BUILD)/highway-%: test/bench/highway.cpp $(BUILD)/libgcompact.a
	clang++ -std=c++17 -O2 -pthread -ffp-contract=off -fno-strict-aliasing $(HIGHWAY_FLAGS_$*) -Iinclude $(CPPFLAGS) $^ \
		$(LDFLAGS) -lhwy $(LDLIBS) -o $@

# Both leave JSON in $(BUILD) and print the figures for docs/performance.md; the second redraws its chart.
bench: all python $(HIGHWAY)
	$(PYTHON) -B test/bench/cpu_peers.py $(BUILD)/gcompact >$(BUILD)/cpu.jsonl
	$(PYTHON) -B test/bench/predicates.py $(BUILD)/gcompact >>$(BUILD)/cpu.jsonl
	$(PYTHON) -B test/bench/many_arrays.py $(BUILD)/gcompact >>$(BUILD)/cpu.jsonl
	$(PYTHON) -B test/bench/checkpoints.py $(BUILD)/gcompact >>$(BUILD)/cpu.jsonl
	$(PYTHON) -B test/bench/formats.py $(BUILD)/gcompact >>$(BUILD)/cpu.jsonl
	set -e; for program in $(HIGHWAY); do $$program; done >>$(BUILD)/cpu.jsonl
	PYTHONPATH=$(BUILD)/python $(PYTHON) -B test/bench/arrays.py cpu >>$(BUILD)/cpu.jsonl
	$(PYTHON) -B test/bench/report.py docs $(BUILD)/cpu.jsonl

# A Python with PyTorch, CuPy and cuda.compute, which are too large for `setup` to install unasked.
ARRAY_PYTHON ?= python3
bench-gpu: all python $(BUILD)/gpu-peers $(BUILD)/gpu-jobs
	$(BUILD)/gpu-peers >$(BUILD)/gpu.jsonl
	CUDA_CACHE_DISABLE=1 $(BUILD)/gpu-jobs >>$(BUILD)/gpu.jsonl
	$(PYTHON) -B test/bench/whole_runs.py $(BUILD)/gcompact >>$(BUILD)/gpu.jsonl
	PYTHONPATH=$(BUILD)/python $(ARRAY_PYTHON) -B test/bench/arrays.py gpu >>$(BUILD)/gpu.jsonl
	PYTHONPATH=$(BUILD)/python $(ARRAY_PYTHON) -B test/bench/gpu_calls.py >>$(BUILD)/gpu.jsonl
	PYTHONPATH=$(BUILD)/python $(ARRAY_PYTHON) -B test/bench/gpu_compute.py >>$(BUILD)/gpu.jsonl
	$(PYTHON) -B test/bench/report.py docs $(BUILD)/gpu.jsonl

.PHONY: bench bench-gpu
