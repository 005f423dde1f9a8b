#!/bin/sh
# Runs a thinned set of the GPU tests under each of compute-sanitizer's tools, side by side.
set -eu
export CK_EXCLUDE_TAGS=slow TEST_STRIDE=6 TEST_PREDICATES=60 TEST_FUSED_STRIDE=3 TEST_JOBS=3 TEST_COLUMNS=25
printf '%s\n' memcheck racecheck initcheck synccheck |
    xargs -P 4 -I TOOL compute-sanitizer --tool TOOL --error-exitcode 1 --print-limit 3 --prefix TOOL "$1" gpu
