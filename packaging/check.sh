#!/bin/sh
# check.sh TARBALL DEB: installs from each, and from a clone, outside the checkout, and runs the main job
# with the command and with the library.
set -eu
tarball=${1:?usage: check.sh TARBALL DEB} deb=${2:?usage: check.sh TARBALL DEB}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

run_main_job() {
    packaging/main-job.sh "$2/bin/gcompact"
    echo "installed from $1, it runs"
}

# Builds the examples against what is installed under $1; their paths in gcompact.pc start from $2.
check_library() {
    lib=$(dirname "$(find "$1" -name libgcompact.a)")
    export PKG_CONFIG_PATH="$lib/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$2"
    for exported in "$(nm -j --defined-only -D "$lib/libgcompact.so")" "$(nm -j --defined-only -g "$lib/libgcompact.a")"; do
        echo "$exported" | grep -v -e '^$' -e ':$' | LC_ALL=C sort | diff packaging/symbols.txt -
    done
    # shellcheck disable=SC2046 # one word a flag
    {
        cc -std=c11 -Wall -Wextra -pedantic -Werror examples/host.c $(pkg-config --cflags --libs gcompact) -o "$scratch/shared"
        cc -static examples/host.c $(pkg-config --static --cflags --libs gcompact) -o "$scratch/static" 2>/dev/null
        nvcc examples/graph.cu $(pkg-config --cflags --libs gcompact) -o "$scratch/graph"
    }
    for program in shared static; do
        LD_LIBRARY_PATH=$lib "$scratch/$program" | diff examples/host.out -
    done
    echo "the examples build against $lib, and the first runs"
}

# Unoptimised and CPU-only, for speed. The source goes before the run, to show that nothing there is needed.
install_from_source() {
    make -s -C "$scratch/source" install NVCC= CFLAGS=-O0 PREFIX="$scratch/$1"
    rm -rf "$scratch/source"
    run_main_job "the $1" "$scratch/$1"
}

mkdir "$scratch/source"
tar -x -f "$tarball" -C "$scratch/source" --strip-components=1
install_from_source tarball

git clone -q "file://$(git rev-parse --show-toplevel)" "$scratch/source"
install_from_source clone
check_library "$scratch/clone" ''

lintian --fail-on error,warning "$deb"
dpkg-deb --extract "$deb" "$scratch/deb"
run_main_job "the .deb" "$scratch/deb/usr"
check_library "$scratch/deb" "$scratch/deb"
