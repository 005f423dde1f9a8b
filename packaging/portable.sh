#!/bin/bash
# portable.sh build|wheel|tarball DIR VERSION: makes what runs on any x86-64 Linux with glibc 2.28, in DIR.
# `build` compiles in DIR/portable, and the other two pack that.
set -euo pipefail
usage='usage: portable.sh build|wheel|tarball DIR VERSION'
job=${1:?$usage} dir=${2:?$usage} version=${3:?$usage}
build=$dir/portable
tools=$(realpath -m "$build/tools")
platform=manylinux_2_28_x86_64

# Code from CUDA 12 runs on every driver from 525 on, and 12.9 knows Blackwell. The oldest of them reads PTX 8.0.
toolchain=(sysroot_linux-64=2.28 gxx_impl_linux-64=13.4 python=3.11 pip patchelf
    cuda-nvcc-tools=12.9 cuda-nvcc-dev_linux-64=12.9 cuda-cudart-dev=12.9)
export PTX_VERSION=8.0
bundled=(isa-l=2.32 zstd=1.5 liblzma=5.8 liblzf=3.6 jansson=2.15)

target=$tools/bin/x86_64-conda-linux-gnu
export CC=$target-gcc CXX=$target-g++ AR=$target-ar NVCC=$tools/bin/nvcc
export CFLAGS=-O3 CPPFLAGS="-isystem $tools/include" LDFLAGS="-L$tools/lib"
export NVCCFLAGS="-ccbin $CXX -I$tools/targets/x86_64-linux/include"
export PATH=$tools/bin:$PATH
# What the calling make was told must not override these.
unset MAKEFLAGS MAKELEVEL

make_portable() {
    make BUILD="$build" PYTHON="$tools/bin/python" "$@"
}

# conda-forge's compiler records its own folder as a place to look for libraries.
tidy_binary() {
    "$target-strip" --strip-unneeded "$1"
    patchelf --remove-rpath "$1"
}

# bundle PREFIX LICENSES: puts the formats' libraries where PREFIX/bin/gcompact finds them, and their licences in a
# folder. An RPATH, unlike a RUNPATH, comes before the LD_LIBRARY_PATH that a cluster's modules set.
bundle() {
    tidy_binary "$1/bin/gcompact"
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/gcompact' "$1/bin/gcompact"
    for soname in $(make_portable -s print-sonames); do
        install -D "$tools/lib/$soname" "$1/lib/gcompact/$soname"
        tidy_binary "$1/lib/gcompact/$soname"
    done
    mkdir -p "$2"
    cp -r "$tools/licenses/." "$2"
}

# An environment lacks its packages' licences. They are in micromamba's cache, which may not last.
collect_licenses() {
    local package unpacked
    for package in "${bundled[@]%=*}"; do
        [ ! -d "$tools/licenses/$package" ] || continue
        unpacked=$(python -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' \
            <"$(echo "$tools/conda-meta/$package"-[0-9]*.json)")
        install -D -m 644 -t "$tools/licenses/$package" "$unpacked"/info/licenses/*
    done
    install -D -m 644 -t "$tools/licenses/libstdc++" "$tools/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
}

job_build() {
    if [ "$(uname -m)" != x86_64 ]; then
        echo "The portable builds are made on x86-64 only. Here, use 'make install' or 'pip install .'" >&2
        exit 1
    fi
    packaging/conda-install.sh "$tools" "${toolchain[@]}" "${bundled[@]}" liblzma-devel
    test/pip-install.sh "$tools" --root-user-action=ignore --constraint test/requirements.txt auditwheel setuptools wheel
    collect_licenses
    make_portable all library python
    # An ordinary build goes on without these.
    if ! "$build/gcompact" --version | grep -qw fused || [ "$(make_portable -s print-sonames | wc -w)" != ${#bundled[@]} ]; then
        echo "The portable build lacks the GPU kernels or a library, as said above. Remove $build, and try again." >&2
        exit 1
    fi
}

job_wheel() {
    local stage=$build/wheel name=gcompact-$version
    rm -rf "$stage" "$build/setuptools"
    GCOMPACT_BUILD=$build python -m pip wheel --quiet --disable-pip-version-check --no-build-isolation -w "$stage/plain" .
    wheel unpack --dest "$stage" "$stage"/plain/*.whl >/dev/null
    tidy_binary "$stage/$name/gcompact/_native.abi3.so"
    bundle "$stage/$name/$name.data/data" "$stage/$name/$name.dist-info/licenses"
    wheel pack --dest-dir "$stage" "$stage/$name" >/dev/null
    # This refuses a wheel that needs more than the platform has.
    auditwheel repair --plat $platform --only-plat --wheel-dir "$dir" "$stage"/*.whl 2>"$stage/log" ||
        { cat "$stage/log" >&2 && exit 1; }
    echo "WHEEL $dir/$name-cp311-abi3-$platform.whl"
}

job_tarball() {
    local name=gcompact-$version-linux-x86_64
    local stage=$build/$name
    rm -rf "$stage"
    # shellcheck disable=SC2016 # pkg-config expands it
    make_portable -s install DESTDIR="$stage" PREFIX= PC_PREFIX='$${pcfiledir}/../..'
    tidy_binary "$stage/lib/libgcompact.so.0"
    bundle "$stage" "$stage/share/doc/gcompact/licenses"
    install -m 644 -t "$stage/share/doc/gcompact" LICENSE README.md CHANGELOG.md
    tar --create --gzip --owner=0 --group=0 --sort=name --file "$dir/$name.tar.gz" -C "$build" "$name"
    echo "TAR   $dir/$name.tar.gz"
}

umask 022
"job_$job"
