// The CPU back end.
#pragma once
#include "base/isa.h"
#include "pred/backend.h"

// The processor must be able to run `isa`.
gc_backend *gc_cpu_open_backend(gc_isa isa, gc_error *error);
