# Finds the libraries that some formats need; included by the Makefile. None is linked: io/library.c loads each when
# it is first needed, so only its header and its name are taken here.

# Debian has liblzf's header in a folder, and RPM systems don't.
LZF_HEADER := $(if $(call works,$(CC) $(CPPFLAGS) -E -include liblzf/lzf.h -x c /dev/null),liblzf/)lzf.h

# MACRO:HEADER:LIBRARY. GC_MACRO_LIBRARY is defined as the name to load, for those that are found.
OPTIONAL := ISAL:isa-l/igzip_lib.h:isal ZSTD:zstd.h:zstd LZMA:lzma.h:lzma LZF:$(LZF_HEADER):lzf \
	JANSSON:jansson.h:jansson
part = $(word $(1),$(subst :, ,$(2)))

# The name that the linker would have recorded, which holds the version of the header's ABI.
soname_of = $(shell output=$$(mktemp); $(CC) $(CPPFLAGS) $(LDFLAGS) -shared -nostdlib -include $(call part,2,$(1)) \
	-x c /dev/null -Wl,--no-as-needed -l$(call part,3,$(1)) -o "$$output" 2>/dev/null && \
	readelf -d "$$output" | sed -n 's/.*(NEEDED).*\[\(lib$(call part,3,$(1))\..*\)\]/\1/p'; rm -f "$$output")
$(foreach row,$(OPTIONAL),$(eval SONAME_$(call part,1,$(row)) := $(call soname_of,$(row))))
soname = $(SONAME_$(call part,1,$(1)))

SONAMES := $(strip $(foreach row,$(OPTIONAL),$(call soname,$(row))))
ABSENT_LIBRARIES := $(strip $(foreach row,$(OPTIONAL),$(if $(call soname,$(row)),,lib$(call part,3,$(row)))))
INCLUDES += $(foreach row,$(OPTIONAL),$(if $(call soname,$(row)),-DGC_$(call part,1,$(row))_LIBRARY='"$(call soname,$(row))"'))

# Rewritten only when it changes, so that a new version, or finding or losing a library, rebuilds the objects.
$(BUILD)/definitions: FORCE
	@mkdir -p $(@D); echo '$(VERSION) $(SONAMES)' | cmp -s - $@ || echo '$(VERSION) $(SONAMES)' >$@
$(call objects,$(SOURCES) $(wildcard test/unit/*/*.c)): $(BUILD)/definitions

all: report-absent-libraries
report-absent-libraries: $(BUILD)/gcompact
	$(if $(ABSENT_LIBRARIES),@echo "Built without $(ABSENT_LIBRARIES): their formats will be refused; 'make setup all' installs them")
.PHONY: report-absent-libraries
