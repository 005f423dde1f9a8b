// Describes a dense column of scalars, and a range test of them, for the built-in kernels.
#pragma once
#include "launch.h"

gc_scalar_params gc_describe_scalars(const gc_task *task, const gc_batch *batch, size_t column);
gc_scalar_test gc_describe_test(const gc_range *range);
