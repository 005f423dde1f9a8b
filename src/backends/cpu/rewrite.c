#include "backends/cpu/rewrite.h"

#include "backends/cpu/solve.h"
#include "pred/range.h"

static uint64_t registers_read(const gc_instruction *step) {
    return gc_arity(step->op) ? UINT64_C(1) << step->left | UINT64_C(1) << step->right : 0;
}

static void drop_unused(gc_program *program) {
    gc_instruction *steps = program->instructions;
    uint64_t wanted = UINT64_C(1) << steps[program->length - 1].result;
    uint32_t first = program->length;
    for (uint32_t k = program->length; k-- > program->start;) {
        if (!(wanted >> steps[k].result & 1)) continue;
        wanted = (wanted ^ UINT64_C(1) << steps[k].result) | registers_read(&steps[k]);
        steps[--first] = steps[k];
    }
    memmove(steps + program->start, steps + first, (program->length - first) * sizeof *steps);
    program->length -= first - program->start;
}

// Widens a field to f64 as it is loaded, and not in a pass of its own.
static void load_as_doubles(gc_program *program) {
    for (uint32_t k = program->start + 1; k < program->length; k++) {
        gc_instruction *step = &program->instructions[k], load = step[-1];
        if (step->op != GC_TO_F64 || load.op != GC_FIELD || load.result != step->left ||
            load.range.big_endian ||
            !(load.type == GC_F32 || (!gc_is_float(load.type) && load.range.width < 8)))
            continue;
        load.constant = GC_F64;
        load.result = step->result;
        *step = load;
    }
}

static bool has_integers(const gc_instruction *step) {
    return step->op == GC_FIELD
               ? !gc_is_float(gc_loaded_type(step))
               : step->op != GC_TEST_FIELD && step->type != GC_BOOL && !gc_is_float(step->type);
}

// What the magnitude of an integer result can't pass; infinity if floats can't stand in for this instruction.
// They may give -0, which a comparison takes for 0 but a division doesn't, so no result may go on as a float.
static double bound_of(const gc_instruction *step, const double *bounds) {
    if (step->op == GC_FIELD)
        return step->range.big_endian
                   ? INFINITY
                   : (double)(gc_range_ones(step->range.width) >> gc_is_signed(step->type)) + 1;
    if (step->type != GC_I64) return INFINITY;
    const double left = bounds[step->left], right = bounds[step->right];
    switch (step->op) {
    case GC_CONSTANT: return fabs((double)(int64_t)step->constant);
    case GC_ADD:
    case GC_SUBTRACT: return left + right;
    case GC_MULTIPLY: return fmax(left * right, fmax(left, right));
    case GC_NEGATE:
    case GC_ABS:
    case GC_MIN:
    case GC_MAX: return fmax(left, right);
    case GC_TEST: return step->range.keep == UINT64_MAX ? left : INFINITY;
    default: return gc_is_comparison(step->op) ? fmax(left, right) : INFINITY;
    }
}

// The narrower float that holds all of the program's integers, or else GC_I64.
static gc_type exact_type(const gc_instruction *first, const gc_instruction *end) {
    double bounds[GC_MAX_REGISTERS] = {0}, greatest = 0;

    for (const gc_instruction *step = first; step < end && greatest < INFINITY; step++) {
        if (step->op == GC_FROM_FLAG || step->op == GC_GATHER) return GC_I64;
        bounds[step->result] = has_integers(step) ? bound_of(step, bounds) : INFINITY;
        if (has_integers(step)) greatest = fmax(greatest, bounds[step->result]);
    }
    return greatest < 0x1p24 ? GC_F32 : greatest < 0x1p53 ? GC_F64 : GC_I64;
}

static long double unchanged(const gc_monotonic *function, long double argument) {
    (void)function;
    return argument;
}

// Does the arithmetic on integers in floats, if all of it is exact there. Vectors of 64-bit integers are slow
// to multiply.
static void narrow_integers(gc_program *program) {
    gc_instruction *step = program->instructions + program->start,
                   *end = program->instructions + program->length;
    const gc_type type = exact_type(step, end);
    for (; type != GC_I64 && step < end; step++) {
        if (!has_integers(step)) continue;
        if (step->op == GC_FIELD) {
            step->constant = type;
            continue;
        }
        const gc_range of_integers = step->range;
        if (step->op == GC_TEST)
            gc_range_preimage(&(gc_monotonic){type, GC_I64, unchanged}, &of_integers, &step->range);
        if (step->op == GC_CONSTANT) step->constant = gc_bits_of(type, (int64_t)step->constant);
        step->type = (uint8_t)type;
    }
}

static const gc_instruction *find_load(const gc_instruction *load, const gc_instruction *first,
                                       const gc_instruction *end) {
    for (; first < end; first++)
        if (first->op == GC_FIELD && first->column == load->column && first->offset == load->offset &&
            first->type == load->type && first->constant == load->constant &&
            first->previous == load->previous && first->range.big_endian == load->range.big_endian)
            return first;
    return NULL;
}

// Loads a field that is used again only once, into a register that is added for it.
static void share_fields(gc_program *program) {
    enum { LOOK_AHEAD = 64 };
    gc_instruction shared[GC_MOST_SHARED_FIELDS], *steps = program->instructions;
    uint8_t renamed[GC_MAX_REGISTERS] = {0};
    uint32_t length = program->start, count = 0;
    for (uint32_t k = program->start; k < program->length; k++) {
        gc_instruction step = steps[k];
        const uint8_t result = step.result;
        const gc_instruction *earlier = step.op == GC_FIELD ? find_load(&step, shared, shared + count) : NULL;
        step.left = renamed[step.left];
        step.right = renamed[step.right];
        if (step.op == GC_FIELD && !earlier && count < GC_MOST_SHARED_FIELDS &&
            find_load(&step, steps + k + 1, steps + gc_min(k + LOOK_AHEAD, program->length))) {
            step.result = (uint8_t)program->registers++;
            shared[count++] = step;
        }
        renamed[result] = earlier ? earlier->result : step.result;
        if (!earlier) steps[length++] = step;
    }
    program->length = length;
}

// Pairs two operations on floats, where the first's result is needed only by the second. It goes backwards,
// so as to know which registers are read later.
static void pair_operations(gc_program *program) {
    gc_instruction *steps = program->instructions;
    uint64_t wanted = 0;
    for (uint32_t k = program->length; k-- > 0;) {
        const gc_instruction *second = &steps[k];
        const uint32_t distance = k > 1 && steps[k - 1].op == GC_CONSTANT ? 2 : 1;
        if (gc_can_pair(second) && gc_partner(second) == second && k > 0) {
            gc_instruction *first = &steps[k - distance];
            const bool is_read = second->left == second->right
                                     ? second->op == GC_MULTIPLY && second->left == first->result
                                     : registers_read(second) >> first->result & 1;
            if (gc_can_pair(first) && first->type == second->type && is_read &&
                !(wanted >> first->result & 1))
                first->constant = distance;
        }
        wanted = (wanted & ~(UINT64_C(1) << second->result)) | registers_read(second);
    }
}

bool gc_rewrite_for_cpu(const gc_program *program, gc_program *rewritten, gc_error *error) {
    *rewritten = *program;
    rewritten->instructions =
        gc_duplicate(program->instructions, program->length * sizeof(gc_instruction), error);
    if (!rewritten->instructions) return false;
    if (program->length == 1) return true;
    gc_solve_for_fields(rewritten);
    load_as_doubles(rewritten);
    drop_unused(rewritten);
    narrow_integers(rewritten);
    share_fields(rewritten);
    pair_operations(rewritten);
    return true;
}

static size_t widest_value(const gc_instruction *step) {
    if (step->op == GC_TEST_FIELD) return step->range.width;
    if (step->op == GC_FIELD) return gc_loaded_type(step) == GC_F32 ? 4 : 8;
    if (step->op == GC_REDUCE || step->op == GC_GATHER || step->op == GC_FROM_FLAG || step->op == GC_TO_F64)
        return 8;
    return step->type == GC_BOOL ? 1 : step->type == GC_F32 ? 4 : 8;
}

size_t gc_lanes_that_fit(const gc_instruction *first, const gc_instruction *last) {
    size_t widest = 1;
    for (; first <= last && widest < 8; first++)
        widest = gc_max(widest, widest_value(first));
    return sizeof(gc_register) / widest;
}
