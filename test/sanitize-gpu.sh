#!/bin/sh
# Runs a thinned set of the GPU tests under each of compute-sanitizer's tools, side by side.
set -eu
export TEST_STRIDE=6 TEST_PREDICATES=60 TEST_FUSED_STRIDE=3 TEST_JOBS=3 TEST_COLUMNS=25 TEST_PLANS=4

# Faults that a test causes would count as findings. racecheck loses track of the library tests' launches from several
# threads and streams; the other tests run the same kernels.
# shellcheck disable=SC2016 # the inner shell expands them
printf '%s\n' memcheck 'slow faults' initcheck 'slow faults' synccheck 'slow faults' racecheck 'slow faults library' |
    xargs -d '\n' -n 2 -P 4 sh -c \
        'CK_EXCLUDE_TAGS=$2 compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 3 --prefix "$1" "$0" gpu' "$1"
