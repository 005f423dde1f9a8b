#!/bin/bash
# array-libraries.sh FOLDER [PACKAGE]: runs test/python on the CPU with current array libraries, and with the oldest
# that docs/python.md states. Their environments are made in FOLDER if they are missing, which needs micromamba.
# PACKAGE is the folder that `make python` fills, by default build/python.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/..
folder=$(realpath -m "${1:?usage: array-libraries.sh FOLDER [PACKAGE]}")
package=$(realpath -m "${2:-$root/build/python}")

if [ ! -d "$package/gcompact" ]; then
    echo "there is no package in $package; run 'make python' first" >&2
    exit 1
fi

# test_with NAME 'MODULE...' 'CONDA_PACKAGE...' 'PIP_PACKAGE...'
# PyTorch comes from conda-forge, since PyPI's brings gigabytes of CUDA.
test_with() {
    local environment=$folder/$1 modules=$2 from_conda from_pip
    read -ra from_conda <<<"$3"
    read -ra from_pip <<<"$4"
    "$root/packaging/conda-install.sh" "$environment" pip "${from_conda[@]}"
    "$root/test/pip-install.sh" "$environment" --no-compile --root-user-action=ignore "${from_pip[@]}"
    # The tests would only skip a library that can't be found.
    "$environment/bin/python" -c "import $modules; print(*(f'{m.__name__} {m.__version__}' for m in [$modules]))"
    PYTHONPATH=$package "$environment/bin/python" -B "$root/test/run.py" "$root/test/python"
}

test_with current 'numpy, torch, jax, pandas' 'python=3.13 pytorch=2.14.1=cpu_mkl*' 'numpy==2.5.4 jax==0.12.2 pandas==3.1.2'
test_with oldest 'numpy, torch' 'python=3.11 pytorch=2.1.0=cpu_generic* numpy=1.23' 'numpy==1.23.2'
# It needs NumPy 2, which that PyTorch can't use.
test_with oldest-jax 'numpy, jax' 'python=3.11' 'numpy==2.0.0 jax==0.8.0'
