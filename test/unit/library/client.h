// What the tests of the public functions share. They use the library as a program would.
#pragma once
#include "../guarded.h"
#include "../support.h"

#include "gcompact.h"

// Unlike Check's assertions, this may be used in inner loops.
#define MUST(function, ...)                                                                                  \
    do {                                                                                                     \
        gcompact_error failure;                                                                              \
        if (function(__VA_ARGS__, &failure) != GCOMPACT_OK) ck_abort_msg(#function ": %s", failure.message); \
    } while (0)

gcompact_options options_for(gc_kernel kernel);
// Not yet compiled: one array of that type, and its kept rows.
gcompact_plan *plan_to_keep(const char *type);
// Device memory if the plan needs any. `close_workspace` frees it.
void open_workspace(const gcompact_plan *plan, gcompact_batch *batch);
void close_workspace(gcompact_batch *batch);
// With a workspace of its own. Returns the number kept.
size_t run_plan(const gcompact_plan *plan, gcompact_batch batch);
// For a GPU's kernels, this fixture maps guarded memory to the device.
TCase *case_for_kernel(Suite *suite, gc_kernel kernel);
