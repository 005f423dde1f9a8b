// A benchmark's results, for people and for programs.
#pragma once
#include "cli/bench/bench.h"

#include <stdio.h>

void gc_print_bench_table(FILE *out, const gc_bench *bench, bool with_bars);
void gc_print_bench_json(FILE *out, const gc_bench *bench);
