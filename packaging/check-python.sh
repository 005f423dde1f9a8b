#!/bin/sh
# check-python.sh PYTHON: installs the Python package in each way that pip offers, outside the checkout, and runs it.
# PYTHON must have NumPy and setuptools.
set -eu
python=$(realpath --no-symlinks "$(command -v "${1:?usage: check-python.sh PYTHON}")")
project=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
numpy_folder=$("$python" -c 'import numpy, pathlib; print(pathlib.Path(numpy.__file__).parents[1])')

# The source goes before the run, to show that nothing there is needed.
install_and_run() {
    home=$scratch/$1
    "$python" -m venv --without-pip "$home"
    "$python" -m pip --quiet --disable-pip-version-check --python "$home/bin/python" install --no-cache-dir "$2"
    rm -rf "$scratch/source"
    [ "$(cd / && seq -3 3 | "$home/bin/gcompact" --pred '>0')" = "$(seq 3)" ]
    (cd / && PYTHONPATH=$numpy_folder "$home/bin/python" -c \
        'import gcompact, numpy; assert gcompact.compact(numpy.arange(-3, 4), "> 0").tolist() == [1, 2, 3]')
    echo "installed by pip from the $1, the package and the command run"
}

# Unoptimised, and but for the wheel CPU-only, for speed.
export CFLAGS=-O0 CUDA_TARGETS=-arch=sm_90
git clone -q "$project" "$scratch/source"
(cd "$scratch/source" && "$python" -c "from setuptools import build_meta; build_meta.build_sdist('$scratch')" >/dev/null)
"$python" -m pip --quiet --disable-pip-version-check wheel --no-cache-dir --wheel-dir "$scratch" "$scratch"/gcompact-*.tar.gz

export NVCC=
install_and_run folder "$scratch/source"
install_and_run repository "git+file://$project"
install_and_run sdist "$scratch"/gcompact-*.tar.gz
install_and_run wheel "$scratch"/gcompact-*-cp311-abi3-*.whl
"$scratch/wheel/bin/gcompact" --version | grep -w fused
grep -q gc_fused_program "$scratch"/wheel/lib/python*/site-packages/gcompact/_native.abi3.so
