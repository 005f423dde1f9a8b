#!/bin/bash
# check-portable.sh PYTHON WHEEL TARBALL SYSROOT: installs the two with no compiler and no index, and runs them here and
# on the glibc 2.28 in SYSROOT. PYTHON must have pip and NumPy.
set -euo pipefail
usage='usage: check-portable.sh PYTHON WHEEL TARBALL SYSROOT'
python=${1:?$usage} wheel=${2:?$usage} tarball=${3:?$usage} glibc=$(realpath "${4:?$usage}")/lib64
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# That loader knows none of this system's libraries, so the formats' must be the bundled ones.
old_system=("$glibc/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$glibc")

# check_tree PREFIX LICENSES
check_tree() {
    packaging/main-job.sh "${old_system[@]}" "$1/bin/gcompact"
    "$1/bin/gcompact" --version | grep -w fused
    ls "$2"/{isa-l,zstd,liblzma,liblzf,jansson,libstdc++}/* >/dev/null
}

size=$(stat --format=%s "$wheel")
echo "the wheel has $size bytes, and may have 10 MB"
[ "$size" -lt 10000000 ]
PIP_PATH=$scratch packaging/check-pip.sh "$python" "$scratch/home" --no-index "$wheel"
check_tree "$scratch/home" "$scratch"/home/lib/python*/site-packages/gcompact-*.dist-info/licenses

tar --extract --file "$tarball" -C "$scratch"
prefix=$(echo "$scratch"/gcompact-*)
packaging/main-job.sh "$prefix/bin/gcompact"
check_tree "$prefix" "$prefix/share/doc/gcompact/licenses"
ls "$prefix"/share/{man/man1/gcompact.1,bash-completion/completions/gcompact} >/dev/null
"${old_system[@]}" --list "$prefix/lib/libgcompact.so.0" >/dev/null
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs gcompact)
cc examples/host.c "${flags[@]}" -o "$scratch/host"
LD_LIBRARY_PATH=$prefix/lib "$scratch/host" | diff examples/host.out -
echo "the wheel and the tarball run, on glibc 2.28 too"
