#!/bin/sh
# Prints pip's requirements for an nvcc that suits the NVIDIA driver, or says what to install instead.
# With no driver it prints nothing. It succeeds in every case, since the CPU build needs no nvcc.
set -eu

give_up() {
    echo "The GPU kernels will be left out: $*" >&2
    exit 0
}

command -v nvidia-smi >/dev/null || exit 0
cuda=$(nvidia-smi | sed -n 's/.*CUDA [A-Z ]*Version *: *\([0-9][0-9]*\.[0-9][0-9]*\).*/\1/p')
[ -n "$cuda" ] || give_up "nvidia-smi names no CUDA version. Mend the driver, and try again."
major=${cuda%.*} minor=${cuda#*.}

# NVIDIA's wheels for CUDA 12 have no nvcc in them.
[ "$major" -ge 12 ] || give_up "the driver is for CUDA $cuda. Update it to 580 or later, and try again."
[ "$major" -ge 13 ] || give_up "the driver is for CUDA $cuda. Install the CUDA toolkit, from 12.0 to $cuda" \
    "(nvidia-cuda-toolkit on Ubuntu 24.04), or update the driver to 580 or later, and try again."

# A driver can't compile the PTX of a later nvcc. nvcc's wheel doesn't hold its own parts to its version.
[ "$major" = 13 ] && versions=">=13,<13.$((minor + 1))" || versions='>=13,<14'
for part in cuda-nvcc nvvm cuda-crt cuda-runtime cuda-cccl; do
    echo "nvidia-$part$versions"
done
