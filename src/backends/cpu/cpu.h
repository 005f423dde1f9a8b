// The CPU back end.
#pragma once
#include "base/isa.h"
#include "pred/backend.h"

// The processor must be able to run `isa`. Its executors write nothing past an output's items.
gc_backend *gc_cpu_open_backend(gc_isa isa, gc_error *error);

// The elements in a part of about this size: a multiple of 64, unless that many would not stay in a core's
// cache.
size_t gc_cpu_part_length(const gc_task *task, size_t bytes);
