// Packs tables of bools into bits, before a run that will look them up many times. A lookup that misses the
// first-level cache is several times slower, and bits stay there far longer.
#pragma once
#include "backends/gpu/device_run.h"

size_t gc_bit_tables_size(const gc_task *task, size_t count);
// Gives the batch's indexed arrays, with copies in `room` in place of some.
bool gc_bit_tables_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, uint8_t *room,
                           gc_indexed indexed[GC_MAX_INDEXED], gc_error *error);
