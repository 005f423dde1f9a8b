# make            build/gcompact, with the GPU kernels if nvcc is found (NVCC= leaves them out)
# make library    build/libgcompact.so.0 and build/libgcompact.a
# make python     the Python package, in build/python
# make setup GOAL install what those goals need, then make them; alone, what building and testing need
# make demo check test test-gpu sanitize-gpu fuzz lint bench bench-gpu
# make install uninstall (PREFIX, DESTDIR) dist deb wheel portable
# V=1 shows the commands, and -j1 runs one at a time.

VERSION := 0.2.0
BUILD ?= build
VENV ?= build/venv

# Every core is used, unless -j is given or a goal would disturb the others that are named with it.
DISTURBING_GOALS := $(and $(word 2,$(filter-out setup,$(MAKECMDGOALS))),$(filter clean format bench%,$(MAKECMDGOALS)))
ifeq ($(MAKELEVEL)$(DISTURBING_GOALS)$(filter -j% --jobs%,$(shell echo "$$MAKEFLAGS")),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

# $(call say,WHAT,FILE) begins a recipe's line, which then prints those two in place of its command.
# $(QUIET) begins one that prints nothing.
QUIET := $(if $(filter 1,$(V)),,@)
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
say = $(if $(QUIET),@$(if $(IS_SILENT),,printf '%-5s %s\n' $(1) "$(2)";))

include toolchain.mk

# This file asks what is installed as it is read, so goals named with setup go to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
AFTER_SETUP := $(filter-out setup,$(MAKECMDGOALS))
setup:
	$(QUIET)test/setup.sh $(VENV) $(or $(AFTER_SETUP),test)
	$(QUIET)$(if $(WANTS_NVCC),test/setup-nvcc.sh $(NVCC_VENV))
	$(QUIET)$(if $(AFTER_SETUP),$(MAKE) $(AFTER_SETUP))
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
SOURCES := $(sort $(shell find src -name '*.c'))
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

# The C++ file is first because it says when a compiler is too old, and the GPU kernels next because they take longest.
all: $(call objects,src/base/charconv.cpp src/backends/gpu/image.c) $(BUILD)/gcompact
ifneq ($(NO_KERNELS),)
	@echo "Built without the GPU kernels: $(strip $(NO_KERNELS). $(NO_KERNELS_DETAIL))"
endif

$(BUILD)/gcompact: $(call objects,$(PROGRAM_SOURCES)) $(LIBRARY)
	$(call say,LINK,$@) $(LINK) $^ $(LDLIBS) -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(call say,AR,$@) $(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILE) $(WARNINGS) $(SET) -c $< -o $@

$(BUILD)/src/%.o: src/%.cpp
	@mkdir -p $(@D)
	$(call say,CXX,$<) $(CXX) -std=c++17 -fno-exceptions $(NO_UNIQUE_SYMBOLS) $(SECTIONS) $(INCLUDES) \
		$(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Machine code for Turing, Ampere and Ada, Hopper and, from nvcc 12.8 on, both kinds of Blackwell. PTX for what comes
# after, and for Jetson Orin, which can't run the machine code of other Ampere chips.
BLACKWELL = $(if $(NO_KERNELS),,$(patsubst sm_%,%,$(filter sm_100 sm_120,$(shell $(NVCC) --list-gpu-code))))
CUDA_TARGETS ?= $(foreach sm,75 80 90 $(BLACKWELL),-gencode arch=compute_$(sm),code=sm_$(sm)) \
	$(foreach sm,75 90,-gencode arch=compute_$(sm),code=compute_$(sm))
CUDA_COMPILE = $(NVCC) $(NVCC_HOST) -std=c++17 -fmad=false -Isrc -Icuda $(NVCCFLAGS)
CUDA_SOURCES := cuda/kernels.cu $(wildcard cuda/*.cuh cuda/*.h src/pred/*.h) src/base/types.h

$(BUILD)/kernels.fatbin: $(CUDA_SOURCES) $(BUILD)/cuda-settings
	$(call say,NVCC,$@) $(CUDA_COMPILE) $(CUDA_TARGETS) --threads 0 -fatbin $< -o $@

# The kernels that the driver compiles at run time. A driver refuses PTX of a later version than its own, so
# PTX_VERSION may name an earlier one than nvcc's. A hint from PTX 8.3 is then dropped, and ptxas checks the rest.
TEMPLATES := $(addprefix $(BUILD)/,fused_program.75.ptx fused_program.80.ptx reduce_program.75.ptx)
$(TEMPLATES): SM = $(subst .,,$(suffix $*))
$(TEMPLATES): $(BUILD)/%.ptx: $(wildcard cuda/*_program.cu) $(CUDA_SOURCES) $(BUILD)/cuda-settings
	$(call say,NVCC,$@) $(CUDA_COMPILE) -arch=compute_$(SM) -ptx cuda/$(basename $*).cu -o $@
ifdef PTX_VERSION
	$(QUIET)sed -i -e 's/^\.version .*/.version $(PTX_VERSION)/' -e '/\.pragma "used_bytes_mask/d' $@
	$(QUIET)$(dir $(NVCC))ptxas -O0 -arch=sm_$(SM) $@ -o $(@:.ptx=.cubin)
endif

# Rewritten only when it changes, so that finding or losing nvcc rebuilds what depends on it.
CUDA_SETTINGS = $(NVCC) $(CUDA_RELEASE) $(CUDA_TARGETS) $(PTX_VERSION) $(NO_KERNELS)
$(BUILD)/cuda-settings: FORCE
	@mkdir -p $(@D); echo '$(CUDA_SETTINGS)' | cmp -s - $@ || \
		{ echo '$(CUDA_SETTINGS)' >$@; echo '$(NVCC)' >$(BUILD)/nvcc-path; }

$(BUILD)/src/backends/gpu/image.o: $(BUILD)/cuda-settings
ifneq ($(NO_KERNELS),)
$(BUILD)/src/backends/gpu/image.o: SET = -DGC_NO_KERNELS='"$(NO_KERNELS)"'
else
$(BUILD)/src/backends/gpu/image.o: $(BUILD)/kernels.fatbin $(TEMPLATES)
$(BUILD)/src/backends/gpu/image.o: SET = -DGC_KERNEL_FOLDER='"$(BUILD)"' -DGC_CUDA_MAJOR=$(basename $(CUDA_RELEASE))
endif

demo: all
	@printf '\nDrop the embeddings that hold a NaN or are nearly zero, along with their IDs and labels:\n\n'
	$(BUILD)/gcompact --together -p 'all(isfinite(emb)) and norm(emb) > 1e-3' \
		data/emb.npy data/ids.txt data/classes.npy -o $(BUILD)/clean/ --stats
	@printf '\nFind where a checkpoint holds a NaN or an infinity:\n\n'
	$(BUILD)/gcompact -H -p 'not isfinite' -s coords,x data/model.safetensors

clean:
	$(RM) -r $(BUILD)

.PHONY: all demo clean FORCE
.DELETE_ON_ERROR:

include optional.mk library.mk
-include test/rules.mk test/bench/rules.mk packaging/rules.mk
-include $(shell find $(addprefix $(BUILD)/,src test python) -name '*.d' 2>/dev/null)
endif
