#!/bin/sh
# conda-install.sh FOLDER PACKAGE...: makes FOLDER an environment of these packages from conda-forge, unless it is one.
set -eu
folder=$(realpath -m "${1:?usage: conda-install.sh FOLDER PACKAGE...}")
shift

# The list is written last, so an environment that is half made or out of date is made anew.
! echo "$*" | cmp -s "$folder/packages.txt" || exit 0
if ! command -v micromamba >/dev/null; then
    echo "Put micromamba on the PATH, and try again. It is needed to get these from conda-forge: $*" >&2
    exit 1
fi
echo "CONDA $*"
rm -rf "$folder"
micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
echo "$*" >"$folder/packages.txt"
