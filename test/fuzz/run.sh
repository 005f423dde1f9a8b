#!/bin/sh
# run.sh DIR SECONDS [FUZZER]: runs each DIR/fuzz-NAME for that long, one on each core, or just that one. What it learns
# and finds stays under DIR.
set -eu
usage='usage: run.sh DIR SECONDS [FUZZER]'
dir=${1:?$usage} seconds=${2:?$usage} fuzzer=${3-}
here=$(dirname "$0")

if [ -z "$fuzzer" ]; then
    printf '%s\n' "$dir"/fuzz-* | xargs -d '\n' -n 1 -P "$(nproc)" "$0" "$dir" "$seconds"
    exit
fi

name=${fuzzer##*/fuzz-}
log=$dir/$name.log
mkdir -p "$dir/corpus/$name" "$dir/artifacts"
if ! "$fuzzer" -seed=1 -max_total_time="$seconds" -max_len=2048 -timeout=60 \
    -artifact_prefix="$dir/artifacts/$name-" \
    "$dir/corpus/$name" "$here/seeds/$name" "$here/../../data" >"$log" 2>&1; then
    tail -n 60 "$log"
    echo "fuzz-$name failed; to repeat it, give $fuzzer the saved input" >&2
    exit 1
fi
echo "fuzz-$name: $(tail -n 1 "$log")"
