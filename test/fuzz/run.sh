#!/bin/sh
# run.sh DIR SECONDS: runs each DIR/fuzz-NAME for that long. What it learns and finds stays under DIR.
set -eu
dir=${1:?usage: run.sh DIR SECONDS} seconds=${2:?usage: run.sh DIR SECONDS}
here=$(dirname "$0")

for fuzzer in "$dir"/fuzz-*; do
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
done
