// Rewrites an executor's own copy of a program so that the interpreter does fewer and narrower passes. The
// flags stay the same for every input. What the interpreter must know is left in `constant`, where that has
// no other use.
#pragma once
#include "backends/cpu/kernels.h"

enum { GC_MOST_SHARED_FIELDS = 8 };

void gc_drop_unused(gc_program *program);
// Widens a field to f64 as it is loaded, and not in a pass of its own.
void gc_load_as_doubles(gc_program *program);
// Does the arithmetic on integers in floats, if all of it is exact there. Vectors of 64-bit integers are slow
// to multiply.
void gc_narrow_integers(gc_program *program);
// Loads a field that is used again only once, into a register that is added for it: up to
// GC_MOST_SHARED_FIELDS.
void gc_share_fields(gc_program *program, size_t most_registers);
// Pairs two operations on floats, where the first's result is needed only by the second. This must come last.
void gc_pair_operations(gc_program *program);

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
