#!/bin/sh
# pip-install.sh VENV ARGUMENT...: runs pip install in VENV, which is made if it is missing.
set -eu
venv=${1:?usage: pip-install.sh VENV ARGUMENT...}
shift

if [ ! -x "$venv/bin/pip" ]; then
    "$(dirname "$0")/apt-install.sh" python3 python3-venv ca-certificates
    python3 -m venv "$venv"
fi
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
