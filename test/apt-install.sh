#!/bin/sh
# apt-install.sh PACKAGE...: installs those that are missing. One marked with ? is left out where apt lacks it.
set -euf

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so see to these packages yourself: $*" >&2
    exit 0
fi

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_on_offer() {
    apt-cache show "$1" 2>/dev/null | grep -q .
}

find_missing() {
    for package; do
        name=${package%\?}
        if ! is_installed "$name" && { [ "$name" = "$package" ] || is_on_offer "$name"; }; then
            printf '%s ' "$name"
        fi
    done
}

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    fi
}

missing=$(find_missing "$@")
[ -n "$missing" ] || exit 0
if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install $missing" >&2
    exit 1
fi
echo "APT   $missing"
# A stale third-party source fails the update, but need not stop the installation.
apt_get -qq update || true
# shellcheck disable=SC2046 # one word a package
if ! said=$(apt_get -q -y --no-install-recommends install $(find_missing "$@") 2>&1); then
    echo "$said" >&2
    exit 1
fi
