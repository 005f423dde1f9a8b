#!/bin/bash
# main-job.sh COMMAND...: an installed gcompact must filter the samples rightly, in each format that needs a library.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
command=("$@")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# There is no compiler, or any other program, on its PATH.
gcompact() { PATH=$scratch "${command[@]}" "$@"; }

expect() {
    local printed
    printed=$(gcompact "${@:2}")
    if [ "$printed" != "$1" ]; then
        printf 'gcompact %s printed:\n%s\nand not:\n%s\n' "${*:2}" "$printed" "$1" >&2
        exit 1
    fi
}

seq -3 3 >numbers.txt
for file in kept.txt{,.gz,.zst,.xz}; do
    gcompact -p '>0' numbers.txt -o "$file"
    expect "$(seq 3)" -p true "$file"
done
gcompact --together -p 'all(isfinite(emb)) and norm(emb) > 1e-3' "$root"/data/{emb.npy,ids.txt} -o clean/
expect 22 --rows -p 'all(isfinite)' -c clean/emb.npy
[ "$(wc -l <clean/ids.txt)" = 22 ]
expect 3 -p 'not isfinite' -c --member layer1.weight "$root/data/model.safetensors"
expect "$(gcompact -p true -c "$root/test/fuzz/seeds/pcd/binary")" -p true -c "$root/test/fuzz/seeds/pcd/binary_compressed"

# The first is a kernel that was built ahead, and the second one that the driver compiles.
if command -v nvidia-smi >/dev/null && gcompact --version | grep -qw fused; then
    for predicate in '>0' 'x * x * x > x'; do
        job=(-t f32 -p "$predicate" --to text "$root/data/signal.f32")
        for kernel in blelloch fused; do
            expect "$(gcompact -k scalar "${job[@]}")" -k $kernel "${job[@]}"
        done
    done
    echo "the GPU's kernels agree with the CPU's"
fi
