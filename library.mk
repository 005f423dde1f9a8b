# The C library and the Python package; included by the Makefile.

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
PYTHON ?= $(firstword $(wildcard $(VENV)/bin/python) python3)
ENGINE_SOURCES := $(filter $(addprefix src/,api/% engine/% backends/% pred/% base/%),$(LIBRARY_SOURCES))
SONAME := libgcompact.so.0
LINK_SHARED = $(LINK) -shared -Wl,--exclude-libs,ALL

library: $(BUILD)/libgcompact.a $(BUILD)/$(SONAME)

# One object, so that all names but the public ones can be made local. Its C++ sections must leave their groups, or
# the linker could drop them for a program's own.
$(BUILD)/gcompact.o: $(call objects,$(ENGINE_SOURCES))
	$(call say,LINK,$@) $(CC) -r -nostdlib $^ -o $@
	$(QUIET)$(OBJCOPY) --wildcard --keep-global-symbol='gcompact_*' --remove-section=.group $@

$(BUILD)/libgcompact.a: $(BUILD)/gcompact.o
	$(call say,AR,$@) $(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/$(SONAME): $(BUILD)/gcompact.o
	$(call say,LINK,$@) $(LINK_SHARED) -Wl,-soname,$(SONAME) -Wl,-z,relro,-z,now $^ $(LDLIBS) -o $@

PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import shlex, sysconfig; print(shlex.quote(sysconfig.get_path("include")))')
EXTENSION := $(BUILD)/python/gcompact/_native.abi3.so
PYTHON_FILES := $(shell find python/gcompact -name '*.py' -o -name '*.pyi' -o -name py.typed)

# Why this Python can't have the package; empty if it can.
UNFIT_PYTHON = $(shell $(PYTHON) packaging/unfit_python.py)

python: $(EXTENSION) $(PYTHON_FILES:%=$(BUILD)/%)

check-python:
	$(if $(UNFIT_PYTHON),$(error The Python package $(UNFIT_PYTHON)))

$(BUILD)/python/native/%.o: python/native/%.c | check-python
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILE) $(WARNINGS) -fvisibility=hidden -isystem $(PYTHON_INCLUDE) -c $< -o $@

$(EXTENSION): $(call objects,$(wildcard python/native/*.c)) $(BUILD)/libgcompact.a
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK_SHARED) $^ $(LDLIBS) -o $@

$(BUILD)/python/gcompact/%: python/gcompact/%
	$(QUIET)install -D -m 644 $< $@

.PHONY: library python check-python
