// Where a run leaves its count for the host: in pinned memory, which saves the time of a copy.
#pragma once
#include "backends/gpu/device_task.h"

// The first GC_LOANS slots come with a loan, so whoever keeps a slot for long takes a later one.
size_t gc_take_count_slot(const gc_gpu *gpu, size_t least);
void gc_give_count_slot_back(const gc_gpu *gpu, size_t slot);

// Enqueues the run, whose `kept` is unset, and waits for the stream. With `only_for_count` it may return as
// soon as the count is known, but the workspace is free by then.
bool gc_run_and_wait(const gc_device_task *task, gc_device_run run, bool only_for_count, uint64_t *kept,
                     gc_error *error);
// Only enqueues the run, with a loan if one is free.
bool gc_run_later(const gc_device_task *task, gc_device_run run, gc_error *error);
