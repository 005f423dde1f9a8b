// Rewrites a program so that the CPU's interpreter does fewer and narrower passes. The flags stay the same
// for every input. What the interpreter must know is left in `constant`, where that has no other use.
#pragma once
#include "backends/cpu/kernels.h"

enum { GC_MOST_SHARED_FIELDS = 8 };

// The result shares the tables, and has instructions of its own, for gc_program_release.
bool gc_rewrite_for_cpu(const gc_program *program, gc_program *rewritten, gc_error *error);

// How many lanes the widest values of these instructions leave room for in a register.
size_t gc_lanes_that_fit(const gc_instruction *first, const gc_instruction *last);

// The type that a field or an indexed item has in its register.
static inline gc_type gc_loaded_type(const gc_instruction *load) {
    return load->constant ? (gc_type)load->constant : gc_widened(load->type);
}

static inline bool gc_can_pair(const gc_instruction *step) {
    return (step->op == GC_ADD || step->op == GC_SUBTRACT || step->op == GC_MULTIPLY) &&
           gc_is_float(step->type);
}

// The second of a pair that begins with this instruction; else that itself. Only a constant can lie between.
static inline const gc_instruction *gc_partner(const gc_instruction *step) {
    return gc_can_pair(step) ? step + step->constant : step;
}
