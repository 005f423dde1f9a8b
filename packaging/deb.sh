#!/bin/sh
# deb.sh STAGE VERSION DIR [SONAME]...: makes a Debian package in DIR of what `make install` put under STAGE.
# It recommends the packages of the libraries that the program loads on demand.
set -eu
usage='usage: deb.sh STAGE VERSION DIR [SONAME]...'
stage=$(realpath "${1:?$usage}") version=${2:?$usage} dir=$(realpath "${3:?$usage}")
license=$(realpath "$(dirname "$0")/../LICENSE")
# The format demands an address. The project has none, so this one is of the kind reserved for examples.
maintainer=${DEB_MAINTAINER:-The gcompact authors <gcompact@example.org>}
docs=usr/share/doc/gcompact

umask 022
cd "$stage"
mkdir -p DEBIAN "$docs"
strip --remove-section=.comment --remove-section=.note --strip-unneeded usr/bin/gcompact usr/lib/*/libgcompact.so.0
strip --remove-section=.comment --remove-section=.note --strip-debug usr/lib/*/libgcompact.a
gzip -9n usr/share/man/man?/gcompact.?
echo "libgcompact 0 gcompact (>= $version)" >DEBIAN/shlibs
echo 'activate-noawait ldconfig' >DEBIAN/triggers
install -D -m 644 /dev/stdin usr/share/lintian/overrides/gcompact <<END
# One package holds the command, the library and its header.
gcompact: package-name-doesnt-match-sonames
gcompact: link-to-shared-library-in-wrong-package
END
install -m 644 "$license" "$docs/copyright"
gzip -9n >"$docs/changelog.gz" <<END
gcompact ($version) unstable; urgency=medium

  * Version $version; the git log lists the changes.

 -- $maintainer  $(date -R -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

# dpkg-shlibdeps insists on a source package's control file, though an empty one will do.
mkdir debian && : >debian/control
depends=$(dpkg-shlibdeps -O usr/bin/gcompact usr/lib/*/libgcompact.so.0)
rm -r debian
shift 3
recommends=$(for soname; do dpkg-query --search "*/$soname"; done | cut -d : -f 1 | sort -u | xargs | sed 's/ /, /g')

find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
cat >DEBIAN/control <<END
Package: gcompact
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Section: science
Priority: optional
Description: grep for arrays, on the CPU or a GPU
 gcompact keeps the elements of an array for which a predicate holds, in
 order and unchanged. It streams raw binary, text tables, NumPy and
 safetensors files, PLY, PCD and LAS point clouds and WAV sound in constant
 memory, with SIMD kernels on the CPU, or with CUDA kernels where it was
 built with them and finds an NVIDIA driver.
 .
 gzip, zstd, xz, npz, safetensors and compressed PCD need the recommended
 libraries.
 .
 The package also has the C library, for arrays that are already in memory.
END
[ -z "$recommends" ] || echo "Recommends: $recommends" >>DEBIAN/control
dpkg-deb --root-owner-group -Zxz --build "$stage" "$dir"
