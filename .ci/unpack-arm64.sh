#!/bin/sh
# unpack-arm64.sh DIR PACKAGE...: unpacks arm64 packages under DIR. The system's apt and dpkg are left as they are.
set -eu
dir=$(realpath -m "${1:?usage: unpack-arm64.sh DIR PACKAGE...}")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

apt_get() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch" "$@"
}

cd "$scratch"
mkdir -p lists/partial
apt_get update
apt_get download "$@"
mkdir -p "$dir"
for package in *.deb; do
    dpkg-deb --extract "$package" "$dir"
done
# An absolute link must lead into DIR too.
find "$dir" -lname '/*' | while read -r link; do
    ln -sfnr "$dir$(readlink "$link")" "$link"
done
