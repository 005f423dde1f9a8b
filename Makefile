# make            build/gcompact, with the GPU kernels if nvcc is found (NVCC= leaves them out)
# make library    build/libgcompact.so.0 and build/libgcompact.a
# make python     the Python package, in build/python
# make setup GOAL install what those goals need, then make them; alone, what building and testing need
# make demo check test test-gpu sanitize-gpu fuzz lint bench bench-gpu
# make install uninstall (PREFIX, DESTDIR) dist deb

VERSION := 0.1.0
BUILD ?= build
VENV ?= build/venv

include toolchain.mk

# This file asks what is installed as it is read, so goals named with setup go to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
AFTER_SETUP := $(filter-out setup,$(MAKECMDGOALS))
setup:
	test/setup.sh $(VENV) $(or $(AFTER_SETUP),test)
	$(if $(WANTS_NVCC),test/setup-nvcc.sh $(NVCC_VENV))
	$(if $(AFTER_SETUP),$(MAKE) --no-print-directory $(AFTER_SETUP))
$(AFTER_SETUP): setup ; @:
.PHONY: setup $(AFTER_SETUP)
else

CFLAGS ?= -O3 -g
WARNINGS := -Wall -Wextra -Wconversion
INCLUDES := -D_GNU_SOURCE -DGC_VERSION_TEXT='"$(VERSION)"' -Iinclude -Isrc -Icuda
# Results must not depend on the kernel, so no operations are fused.
C_OPTIONS := -std=c11 -pthread -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
# The command and the libraries share their objects.
SECTIONS := -ffunction-sections -fdata-sections -fPIC -fno-semantic-interposition
COMPILE = $(CC) $(C_OPTIONS) $(SECTIONS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CXX) -pthread $(STATIC_CXX) -Wl,--gc-sections $(CFLAGS) $(LDFLAGS)
LDLIBS := -lm -ldl

MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
SETS_x86_64 := src/backends/cpu/avx2.c src/backends/cpu/avx512.c src/backends/cpu/avx512_vbmi2.c
SETS_aarch64 := src/backends/cpu/neon.c
SOURCES := $(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c)
PROGRAM_SOURCES := $(filter src/cli/%,$(SOURCES))
LIBRARY_SOURCES := $(SETS_$(MACHINE)) src/base/charconv.cpp \
	$(filter-out $(PROGRAM_SOURCES) $(SETS_x86_64) $(SETS_aarch64),$(SOURCES))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $(1)))
# All but the command line, for the program and its tests. library.mk makes the public ones.
LIBRARY := $(BUILD)/internal.a

# An instruction set's flags go on its own files alone; the program chooses among them as it runs.
AVX2 := -mavx2 -mbmi -mbmi2 -mpopcnt
AVX512 := $(AVX2) -mavx512f -mavx512bw -mavx512dq -mavx512vl
ifeq ($(MACHINE),x86_64)
$(call objects,src/backends/cpu/avx2.c src/formats/text/simd.c): SET := $(AVX2)
$(call objects,src/backends/cpu/avx512.c): SET := $(AVX512)
$(call objects,src/backends/cpu/avx512_vbmi2.c): SET := $(AVX512) -mavx512vbmi2 -mavx512vpopcntdq
endif

# The C++ file is first because it is the one that says when a compiler is too old.
all: $(call objects,src/base/charconv.cpp) $(BUILD)/gcompact
ifneq ($(NO_KERNELS),)
	@echo "Built without the GPU kernels: $(strip $(NO_KERNELS). $(NO_KERNELS_DETAIL))"
endif

$(BUILD)/gcompact: $(call objects,$(PROGRAM_SOURCES)) $(LIBRARY)
	$(LINK) $^ $(LDLIBS) -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) $(SET) -c $< -o $@

$(BUILD)/src/%.o: src/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fno-exceptions $(NO_UNIQUE_SYMBOLS) $(SECTIONS) $(INCLUDES) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Machine code for Turing, Ampere and Ada, and Hopper; PTX for what comes after, and for Jetson Orin,
# which can't run the machine code of other Ampere chips.
CUDA_TARGETS ?= $(foreach sm,75 80 90,-gencode arch=compute_$(sm),code=sm_$(sm)) \
	$(foreach sm,75 90,-gencode arch=compute_$(sm),code=compute_$(sm))
CUDA_COMPILE = $(NVCC) $(NVCC_HOST) -std=c++17 -fmad=false -Isrc -Icuda $(NVCCFLAGS)
CUDA_SOURCES := cuda/kernels.cu $(wildcard cuda/*.cuh cuda/*.h src/pred/*.h) src/base/types.h

$(BUILD)/kernels.fatbin: $(CUDA_SOURCES) $(BUILD)/cuda-settings
	$(CUDA_COMPILE) $(CUDA_TARGETS) --threads 0 -fatbin $< -o $@

# The kernel that the driver compiles at run time.
$(BUILD)/program_%.ptx: cuda/fused_program.cu $(CUDA_SOURCES) $(BUILD)/cuda-settings
	$(CUDA_COMPILE) -arch=compute_$* -ptx $< -o $@

# Rewritten only when it changes, so that finding or losing nvcc rebuilds what depends on it.
CUDA_SETTINGS = $(NVCC) $(CUDA_RELEASE) $(CUDA_TARGETS) $(NO_KERNELS)
$(BUILD)/cuda-settings: FORCE
	@mkdir -p $(@D); echo '$(CUDA_SETTINGS)' | cmp -s - $@ || \
		{ echo '$(CUDA_SETTINGS)' >$@; echo '$(NVCC)' >$(BUILD)/nvcc-path; }

$(BUILD)/src/backends/gpu/image.o: $(BUILD)/cuda-settings
ifneq ($(NO_KERNELS),)
$(BUILD)/src/backends/gpu/image.o: SET = -DGC_NO_KERNELS='"$(NO_KERNELS)"'
else
$(BUILD)/src/backends/gpu/image.o: $(BUILD)/kernels.fatbin $(BUILD)/program_75.ptx $(BUILD)/program_80.ptx
$(BUILD)/src/backends/gpu/image.o: SET = -DGC_KERNEL_FOLDER='"$(BUILD)"' -DGC_CUDA_MAJOR=$(basename $(CUDA_RELEASE))
endif

demo: all
	$(BUILD)/gcompact --type f32 --pred '>0' --to text --stats data/signal.f32

clean:
	$(RM) -r $(BUILD)

.PHONY: all demo clean FORCE
.DELETE_ON_ERROR:

include optional.mk library.mk
-include test/rules.mk test/bench/rules.mk packaging/rules.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d $(BUILD)/*/*/*/*/*.d)
endif
