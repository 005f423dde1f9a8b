# Finds the compilers and asks what they can do; included by the Makefile.

# Without the semicolon, make 4.2 would take `command` for a program.
which = $(shell command -v $(1);)
first_program = $(firstword $(foreach name,$(1),$(call which,$(name))) $(firstword $(1)))
# Not empty if this compiler command succeeds.
works = $(shell output=$$(mktemp); $(1) -o "$$output" >/dev/null 2>&1 && echo yes; rm -f "$$output")

# Make's own defaults, cc and g++, are missing where there is only clang.
ifeq ($(origin CC),default)
CC := $(call first_program,cc gcc clang)
endif
ifeq ($(origin CXX),default)
CXX := $(call first_program,$(patsubst clang%,clang++%,$(filter clang%,$(CC))) g++ c++ clang++)
endif

# The C++ library is linked in, so that the program needs only libc and libm. Some systems have only a shared one.
STATIC_FLAGS := -static-libstdc++ -static-libgcc
STATIC_CXX = $(if $(call works,echo 'int main() {}' | $(CXX) $(STATIC_FLAGS) -x c++ -),$(STATIC_FLAGS))

# g++ gives some symbols a binding that library.mk could not make local.
NO_UNIQUE_SYMBOLS = $(if $(call works,$(CXX) -fno-gnu-unique -c -x c++ /dev/null),-fno-gnu-unique)

# The first nvcc that is new enough, or else the first. The last build's is remembered, or `sudo make install`,
# with its own PATH, would drop the GPU kernels. The one from `make setup` comes after the system's.
CUDA_HOME ?= /usr/local/cuda
NVCC_VENV := $(VENV)-nvcc
nvcc_release = $(shell $(1) --version 2>/dev/null | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
is_new_enough = $(filter-out 7.% 8.% 9.% 10.% 11.%,$(1))
ifeq ($(origin NVCC),undefined)
WHEEL_NVCC := $(wildcard $(NVCC_VENV)/lib/python*/site-packages/nvidia/cu*/bin/nvcc)
NVCCS := $(call which,nvcc) \
	$(wildcard $(filter-out $(WHEEL_NVCC),$(file <$(BUILD)/nvcc-path)) $(CUDA_HOME)/bin/nvcc) $(WHEEL_NVCC)
NEW_NVCCS := $(foreach nvcc,$(NVCCS),$(if $(call is_new_enough,$(call nvcc_release,$(nvcc))),$(nvcc)))
NVCC := $(firstword $(NEW_NVCCS) $(NVCCS))
WANTS_NVCC := $(if $(filter-out $(WHEEL_NVCC),$(NEW_NVCCS)),,yes)
endif
CUDA_RELEASE := $(if $(NVCC),$(call nvcc_release,$(NVCC)))

# Where there is a g++, nvcc chooses: distributions point it to a version that it accepts.
NVCC_HOST := $(if $(call which,g++),,-ccbin $(lastword $(CXX)))
NVCC_TRIAL = $(NVCC) $(NVCC_HOST) $(NVCCFLAGS) -x cu -ptx /dev/null

# Why the GPU kernels are left out; empty if they are not. The trial is slow, so it stops once they are built.
ifeq ($(NVCC),)
NO_KERNELS := there was no nvcc; rebuild with one of CUDA 12 or later on the PATH
else ifeq ($(CUDA_RELEASE),)
$(error NVCC is '$(NVCC)', which does not run as nvcc; give another, or NVCC= to leave out the GPU kernels)
else ifeq ($(call is_new_enough,$(CUDA_RELEASE)),)
NO_KERNELS := nvcc $(CUDA_RELEASE) is too old; rebuild with one of CUDA 12 or later on the PATH
else ifeq ($(or $(wildcard $(BUILD)/kernels.fatbin),$(call works,$(NVCC_TRIAL))),)
NO_KERNELS := nvcc $(CUDA_RELEASE) failed on an empty file; rebuild with a g++ that it accepts, as in NVCCFLAGS=-ccbin=g++-12
NO_KERNELS_DETAIL := To see its complaint, run: $(strip $(NVCC_TRIAL))
endif
