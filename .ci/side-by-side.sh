#!/bin/bash
# side-by-side.sh STEP...: runs prepared steps of .ci/run two at a time, so that one uses the cores while the other
# downloads, links or waits. A step's output is in $BUILD/logs as it runs, and is printed when it ends.
set -euo pipefail
export logs=${BUILD:?is the folder of the build}/logs

run_step() {
    local log=$logs/$1.log TIMEFORMAT='%0R s, with %0U s of user and %0S s of system time' took
    echo "== $1 starts"
    if took=$({ time .ci/run --prepared "$1" >"$log" 2>&1; } 2>&1); then
        echo "== $1 passed, in $took" >>"$log"
    else
        echo "== $1 FAILED, in $took" >>"$log"
        echo "$1" >>"$logs/failed"
    fi
    flock "$logs" cat "$log"
}
export -f run_step

mkdir -p "$logs"
rm -f "$logs/failed"
# Not with &, which would have the programs under test ignore SIGINT.
# shellcheck disable=SC2016 # the inner shell expands it
echo "$@" | xargs -r -n 1 -P 2 bash -ec 'run_step "$0"'
if [ -e "$logs/failed" ]; then
    echo "== failed: $(xargs <"$logs/failed")" >&2
    exit 1
fi
