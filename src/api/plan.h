// A public plan: the caller's description, and what was compiled from it.
#pragma once
#include "api/arguments.h"
#include "backends/gpu/device_task.h"
#include "engine/kernels.h"
#include "engine/plan.h"

// A run on a GPU can't allocate, so it lists its arrays and outputs on the stack.
enum { GC_MAX_ARRAYS = 4096 };

typedef struct {
    gc_layout fields; // its size is the rows'
    bool is_mask;
    gc_mask_column mask;
} gc_public_array;

// It is made anew whenever a parameter is set.
typedef struct {
    gc_plan plan;
    gc_backend *cpu; // or NULL, and then:
    gc_device_task device;
} gc_ready_plan;

struct gcompact_plan {
    gc_buffer arrays;     // of gc_public_array
    gc_buffer outputs;    // of gc_output_spec
    gc_buffer parameters; // of gc_parameter, with their names and items
    // The rest is set by compiling.
    char *predicate; // or NULL
    bool invert;
    gc_kernel kernel;
    size_t gpu;
    gc_ready_plan *ready;
};

static inline bool gc_public_check_uncompiled(const gcompact_plan *plan, gc_error *error) {
    return GC_REQUIRE_POINTER(plan, error) &&
           GC_REQUIRE(!plan->ready, error,
                      "the plan is compiled, so only its parameters' values can change; make a new one");
}

// A lone number of any type but text.
bool gc_public_parse_number_type(const char *type, gc_field *number, gc_error *error);
bool gc_public_has_mask(const gcompact_plan *plan);
void gc_public_release_parameter(const gc_parameter *parameter);
// Compiles the plan as it is now described. On failure, what was compiled before stays.
bool gc_public_compile(gcompact_plan *plan, gc_error *error);
void gc_ready_plan_free(gc_ready_plan *ready);
