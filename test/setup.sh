#!/bin/sh
# setup.sh VENV: installs what building, testing and linting need and is missing. Python's packages go in VENV.
set -eu
venv=${1:?usage: setup.sh VENV}
here=$(dirname "$0")

# Before clang's sanitizer runtime had a package of its own, it came with clang.
"$here/apt-install.sh" gcc g++ libc6-dev make check libsubunit-dev \
    clang 'libclang-rt-dev?' clang-format clang-tidy shellcheck \
    python3 python3-venv ca-certificates parallel mawk time groff-base zsh fish

[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$here/requirements.txt"
