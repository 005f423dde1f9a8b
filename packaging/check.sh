#!/bin/sh
# check.sh TARBALL DEB: installs from each, and from a clone, outside the checkout, and runs the main job.
set -eu
tarball=${1:?usage: check.sh TARBALL DEB} deb=${2:?usage: check.sh TARBALL DEB}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

run_main_job() {
    kept=$(cd / && seq -3 3 | "$2/bin/gcompact" --pred '>0')
    [ "$kept" = "$(seq 3)" ] || { echo "installed from $1, it printed: $kept" >&2 && exit 1; }
    echo "installed from $1, it runs"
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

lintian --fail-on error,warning "$deb"
dpkg-deb --extract "$deb" "$scratch/deb"
run_main_job "the .deb" "$scratch/deb/usr"
