# Installation, the source tarball, the Debian package and the portable builds; included by the Makefile.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
BASH_COMPLETIONS ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
FISH_COMPLETIONS ?= $(PREFIX)/share/fish/vendor_completions.d
# Goes before the paths in gcompact.pc.
PC_PREFIX ?=

install: all library
	install -D -m 755 $(BUILD)/gcompact "$(DESTDIR)$(BINDIR)/gcompact"
	install -D -m 644 man/gcompact.1 "$(DESTDIR)$(MANDIR)/man1/gcompact.1"
	install -D -m 644 man/gcompact.3 "$(DESTDIR)$(MANDIR)/man3/gcompact.3"
	install -D -m 644 man/gcompact.5 "$(DESTDIR)$(MANDIR)/man5/gcompact.5"
	install -D -m 644 include/gcompact.h "$(DESTDIR)$(INCLUDEDIR)/gcompact.h"
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libgcompact.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libgcompact.so"
	sed -e 's|@LIBDIR@|$(PC_PREFIX)$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(PC_PREFIX)$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		packaging/gcompact.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/gcompact.pc"
	install -D -m 644 packaging/completions/gcompact.bash "$(DESTDIR)$(BASH_COMPLETIONS)/gcompact"
	install -D -m 644 packaging/completions/gcompact.zsh "$(DESTDIR)$(ZSH_COMPLETIONS)/_gcompact"
	install -D -m 644 packaging/completions/gcompact.fish "$(DESTDIR)$(FISH_COMPLETIONS)/gcompact.fish"

uninstall:
	$(RM) "$(DESTDIR)$(BINDIR)/gcompact" "$(DESTDIR)$(INCLUDEDIR)/gcompact.h" \
		$(foreach section,1 3 5,"$(DESTDIR)$(MANDIR)/man$(section)/gcompact.$(section)") \
		$(foreach file,libgcompact.a libgcompact.so $(SONAME) pkgconfig/gcompact.pc,"$(DESTDIR)$(LIBDIR)/$(file)") \
		"$(DESTDIR)$(BASH_COMPLETIONS)/gcompact" "$(DESTDIR)$(ZSH_COMPLETIONS)/_gcompact" \
		"$(DESTDIR)$(FISH_COMPLETIONS)/gcompact.fish"

# The last commit, not the working tree.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=gcompact-$(VERSION)/ --output=$(BUILD)/gcompact-$(VERSION).tar.gz HEAD

deb: all
	$(RM) -r $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH) ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD) $(SONAMES)

# For any x86-64 Linux with glibc 2.28. The two share one build, made with a toolchain of its own.
portable-build:
	$(QUIET)packaging/portable.sh build $(BUILD) $(VERSION)
wheel: portable-build
	$(QUIET)packaging/portable.sh wheel $(BUILD) $(VERSION)
portable: portable-build
	$(QUIET)packaging/portable.sh tarball $(BUILD) $(VERSION)

# What setup.py and portable.sh ask.
print-sonames: ; @echo $(SONAMES)
print-version: ; @echo $(VERSION)
print-nvcc-wheels: ; @$(if $(WANTS_NVCC),packaging/nvcc-wheels.sh)
print-unfit-python: ; @echo "$(UNFIT_PYTHON)"

.PHONY: install uninstall dist deb portable-build wheel portable \
	print-sonames print-version print-nvcc-wheels print-unfit-python
