#!/bin/sh
# check-python.sh PYTHON FREE_THREADED: builds the Python package from source in each way that pip offers, outside the
# checkout. PYTHON must have NumPy and setuptools. FREE_THREADED is a Python that must be told why it can't.
set -eu
usage='usage: check-python.sh PYTHON FREE_THREADED'
python=$(realpath --no-symlinks "$(command -v "${1:?$usage}")") free_threaded=${2:?$usage}
project=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Unoptimised, and but for the sdist CPU-only, for speed.
export CFLAGS=-O0 CUDA_TARGETS=-arch=compute_75
git clone -q "$project" "$scratch/source"
(cd "$scratch/source" && "$python" -c "from setuptools import build_meta; build_meta.build_sdist('$scratch')" >/dev/null)
packaging/check-pip.sh "$python" "$scratch/home" "$scratch"/gcompact-*.tar.gz
"$scratch/home/bin/gcompact" --version | grep -w fused
grep -q gc_fused_program "$scratch"/home/lib/python*/site-packages/gcompact/_native.abi3.so

export NVCC=
packaging/check-pip.sh "$python" "$scratch/home" "$scratch/source"
packaging/check-pip.sh "$python" "$scratch/home" "git+file://$project"
"$free_threaded" -m pip wheel --wheel-dir "$scratch" "$scratch/source" 2>&1 | grep 'which free-threaded Python lacks'
