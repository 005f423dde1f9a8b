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
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='gcompact_*' --remove-section=.group $@

$(BUILD)/libgcompact.a: $(BUILD)/gcompact.o
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/$(SONAME): $(BUILD)/gcompact.o
	$(LINK_SHARED) -Wl,-soname,$(SONAME) -Wl,-z,relro,-z,now $^ $(LDLIBS) -o $@

PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
EXTENSION := $(BUILD)/python/gcompact/_native.abi3.so
PYTHON_FILES := $(wildcard $(addprefix python/gcompact/,*.py */*.py *.pyi py.typed))

python: $(EXTENSION) $(PYTHON_FILES:%=$(BUILD)/%)

$(BUILD)/python/native/%.o: python/native/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -fvisibility=hidden -isystem $(PYTHON_INCLUDE) -c $< -o $@

$(EXTENSION): $(call objects,$(wildcard python/native/*.c)) $(BUILD)/libgcompact.a
	@mkdir -p $(@D)
	$(LINK_SHARED) $^ $(LDLIBS) -o $@

$(BUILD)/python/gcompact/%: python/gcompact/%
	install -D -m 644 $< $@

.PHONY: library python
