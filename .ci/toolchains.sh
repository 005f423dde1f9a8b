#!/bin/bash
# toolchains.sh DIR: builds in DIR as on machines that have other compilers, or fewer. The builds are unoptimised.
set -euo pipefail
dir=$(realpath -m "${1:?usage: toolchains.sh DIR}")
unset NVCC CC CXX
export CUDA_HOME=$dir/none VENV=$dir/venv

test/apt-install.sh clang musl-tools
rm -rf "$dir"
mkdir -p "$dir/bare"

# expect WORDS COMMAND...: the command must succeed and say these words.
expect() {
    local said
    if ! said=$("${@:2}" 2>&1) || [[ $said != *"$1"* ]]; then
        printf '%s\nexpected "%s" from: %s\n' "$said" "$1" "${*:2}" >&2
        exit 1
    fi
}

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$dir/bare/$1"
    chmod +x "$dir/bare/$1"
}

# A PATH with the system's programs, but no CUDA, and clang as the only compiler.
find /usr/bin/ -mindepth 1 ! -name nvcc ! -name nvidia-smi ! -name cc ! -name 'gcc*' ! -name 'g++*' ! -name 'c++' \
    -exec ln -s -t "$dir/bare" {} +
stand_in c++ 'exec clang++ "$@"'
bare_make() {
    PATH=$dir/bare make -s BUILD="$dir/clang" CFLAGS=-O0 CUDA_TARGETS=-arch=compute_75 "$@"
}
program=$dir/clang/gcompact

echo "clang alone, and no driver"
bare_make --no-silent setup demo >"$dir/said" 2>&1 || { cat "$dir/said" && exit 1; }
expect "there was no nvcc" cat "$dir/said"
echo "make setup demo printed $(wc -c <"$dir/said") bytes, and may print 12 KB"
[ "$(wc -c <"$dir/said")" -lt 12000 ]
[ ! -e "$VENV" ] && [ ! -e "$VENV-nvcc" ] || exit 1

echo "no static C++ library"
stand_in shared-c++ 'case "$*" in *-static-libstdc++*) exit 1 ;; esac; exec clang++ "$@"'
rm "$program"
expect kept bare_make CXX=shared-c++ demo

# The sysroot is this system but for that header, which is one folder up.
echo "liblzf's header where RPM systems have it"
mkdir -p "$dir/rpm/usr/include"
find /usr/include -mindepth 1 -maxdepth 1 ! -name liblzf ! -name lzf.h -exec ln -s -t "$dir/rpm/usr/include" {} +
ln -s /usr/include/liblzf/lzf.h "$dir/rpm/usr/include"
rpm_object=$dir/rpm/src/formats/pcd/lzf.o
make -s BUILD="$dir/rpm" NVCC= CPPFLAGS="-isysroot $dir/rpm" "$rpm_object"
expect liblzf.so strings "$rpm_object"

echo "an nvcc that refuses the host compiler, and one that is too old"
stand_in nvcc '[ "$*" = --version ] && echo "Cuda compilation tools, release 12.0, V12.0.76"'
expect "nvcc 12.0 failed on an empty file" bare_make
stand_in nvcc '[ "$*" = --version ] && echo "Cuda compilation tools, release 11.5, V11.5.119"'
expect "nvcc 11.5 is too old" bare_make
expect "nvcc 11.5 is too old" "$program" --version

echo "a driver, and no nvcc but that old one"
driver_for() {
    stand_in nvidia-smi "echo '| NVIDIA-SMI $1    Driver Version: $1    CUDA Version: $2     |'"
}
driver_for 550.54.15 12.4
expect "from 12.0 to 12.4" bare_make setup all
driver_for 580.65.06 13.0
expect "nvcc wheels" bare_make setup all
expect fused "$program" --version
expect " 13.0 " cat "$dir/clang/cuda-settings"

# Debian has no C++ library for musl. Its own serves, given two of glibc's symbols that only exceptions use.
echo "musl, which has none of the optional libraries"
expect "Built without libisal" make -s BUILD="$dir/musl" CFLAGS='-O0 -Werror' NVCC= CC=musl-gcc \
    LINK='musl-gcc -Wl,--gc-sections' \
    LDLIBS="$(g++ -print-file-name=libstdc++.a) -Wl,--defsym=_dl_find_object=abort,--defsym=__libc_single_threaded=0"
expect 2.5 "$dir/musl/gcompact" --threads 2 --type f32 --to text --from text --pred '>0' <<<$'-1\n2.5'

# refused WORDS ARGUMENT...: that program must fail on its standard input, and say these words.
refused() {
    expect "$1" sh -c '! "$@"' sh "$dir/musl/gcompact" "${@:2}"
}
echo 1 | gzip | refused "gzip needs libisal"
printf '\x28\xB5\x2F\xFD\0\0' | refused "zstd needs libzstd"
echo 1 | refused "xz needs liblzma" --output "$dir/kept.xz"
printf 'FIELDS x\nPOINTS 1\nDATA binary_compressed\n' | refused "PCD needs liblzf"
expect 7 "$dir/musl/gcompact" --to text <<<$'FIELDS x\nPOINTS 1\nDATA ascii\n7'
