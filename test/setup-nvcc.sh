#!/bin/sh
# setup-nvcc.sh VENV: installs an nvcc that suits the NVIDIA driver in VENV, if there are wheels for it.
set -euf
venv=${1:?usage: setup-nvcc.sh VENV}
here=$(dirname "$0")

wheels=$("$here/../packaging/nvcc-wheels.sh")
[ -n "$wheels" ] || exit 0
echo "NVIDIA's nvcc wheels for the driver go in $venv"
# shellcheck disable=SC2086 # one word a wheel
"$here/pip-install.sh" "$venv" $wheels ||
    echo "The GPU kernels will be left out: the wheels could not be installed. Install the CUDA toolkit." >&2
