#!/bin/sh
# setup.sh VENV GOAL...: installs what these goals of make need and is missing. Python's packages go in VENV.
set -euf
venv=${1:?usage: setup.sh VENV GOAL...}
shift
here=$(dirname "$0")
case " $* " in *" check "*) set -- "$@" test lint ;; esac

system='' python=''
command -v c++ >/dev/null || system='gcc g++'
for goal; do
    # Every goal that builds the program: the libraries that optional.mk looks for.
    case $goal in
    format | dist | clean | uninstall | wheel | portable) ;;
    *) system="$system libisal-dev? libzstd-dev liblzma-dev liblzf-dev? libjansson-dev" ;;
    esac
    case $goal in
    test | test-scripts | test-gpu)
        system="$system check libsubunit-dev python3-dev parallel groff-base zsh fish zstd"
        python="$python dask laspy ml_dtypes numpy plyfile pypcd4 safetensors soundfile" ;;
    test-programs | test-unit | sanitize-gpu)
        system="$system check libsubunit-dev" ;;
    fuzz | fuzzers)
        # Before clang's sanitizer runtime had a package of its own, it came with clang.
        system="$system check libsubunit-dev clang libclang-rt-dev?" ;;
    format)
        system="$system clang-format" python="$python ruff" ;;
    lint | quick-lint | tidy)
        # The linters read the headers and types of what the tests and benchmarks use.
        system="$system check python3-dev clang-format clang-tidy shellcheck" python="$python ruff mypy types-setuptools ml_dtypes numpy safetensors polars matplotlib" ;;
    bench | bench-gpu)
        system="$system python3-dev clang libhwy-dev mawk time zstd" python="$python duckdb laspy ml_dtypes plyfile numpy safetensors polars matplotlib" ;;
    python)
        system="$system python3-dev" ;;
    dist)
        system="$system git" ;;
    deb)
        system="$system dpkg-dev" ;;
    esac
    # Only its headers are wanted.
    [ "$goal" != bench-gpu ] || "$here/pip-install.sh" "$venv" --constraint "$here/requirements.txt" --no-deps cuda-cccl
done

# shellcheck disable=SC2086 # one word a package
{
    [ -z "$system" ] || "$here/apt-install.sh" $system
    [ -z "$python" ] || "$here/pip-install.sh" "$venv" --constraint "$here/requirements.txt" $python
}
