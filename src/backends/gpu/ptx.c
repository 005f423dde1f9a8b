// A program's register n is `d<n>` if it holds 64 bits, `s<n>` if an f32, and `p<n>` if a flag. t, u (32
// bits), x, y (64 bits) and q (a predicate) are scratch. Every rounding is spelled, or the driver would fuse
// operations.
#include "backends/gpu/ptx.h"

#include "base/bits.h"
#include "pred/reduction.h"

#include <inttypes.h>

typedef struct {
    const gc_program *program;
    const gc_staging *staging; // NULL for reduce_program.cu, which reads fields from global memory
    uint32_t body;             // for that kernel, where the reduction's body starts
    gc_buffer *text;
    gc_error *error;
    unsigned element;                // of the lane's run
    unsigned item;                   // of the four that a lane takes of a vector at a time
    size_t first_constant, constant; // the numbers of the program's first, and of the instruction's
} writer;

#define LINE(w, format, ...) (void)gc_buffer_printf((w)->text, (w)->error, format "\n", __VA_ARGS__)

// --- Constants ---

// Values narrower than 32 bits are tested in a register's top bits, where they wrap by themselves.
static unsigned shift_to_top(size_t width) {
    return width < 4 ? 32 - 8 * (unsigned)width : 0;
}

enum { KEEP, LOW, SPAN, INVERTED_BYTE, RANGE_CONSTANTS };

// An integer in a register is tested on all its bits, or else on none.
static bool tests_all_bits(const gc_instruction *step) {
    return step->op == GC_TEST && !gc_is_float(step->type);
}

static size_t constants_of(const gc_instruction *step, uint64_t values[RANGE_CONSTANTS]) {
    values[0] = step->constant;
    if (step->op == GC_CONSTANT || step->op == GC_LOOKUP) return 1;
    if ((step->op != GC_TEST && step->op != GC_TEST_FIELD) || step->type == GC_BOOL) return 0;
    const unsigned shift = shift_to_top(step->range.width);
    values[KEEP] = step->range.keep << shift;
    values[LOW] = step->range.low << shift;
    values[SPAN] = step->range.span << shift;
    if (tests_all_bits(step) &&
        step->range.keep == 0) { // always or never: every key is in range, and KEEP says which
        values[KEEP] = gc_range_contains(&step->range, 0, step->range.width);
        values[SPAN] = UINT64_MAX;
    }
    values[INVERTED_BYTE] = step->range.inverts_nan ? GC_FNUZ_NAN : UINT32_MAX;
    return gc_float_encoding_of(step->type) == GC_FNUZ ? RANGE_CONSTANTS : INVERTED_BYTE;
}

// BIT_INDEX_MASK has the bits of an index that choose a bit within a byte: three if packed, and else none.
enum { DATA, STRIDE, LENGTH, BIT_INDEX_MASK, INDEXED_CONSTANTS };

// Up to the last that the program reads.
static size_t count_indexed(const gc_program *program) {
    size_t count = 0;
    for (uint32_t k = 0; k < program->length; k++)
        if (program->instructions[k].op == GC_GATHER)
            count = gc_max(count, program->instructions[k].column + 1);
    return count;
}

void gc_ptx_collect_constants(const gc_program *program, const gc_indexed *indexed,
                              uint64_t constants[GC_PROGRAM_MAX_CONSTANTS]) {
    size_t count = 0;
    for (size_t k = 0, arrays = count_indexed(program); k < arrays; k++, count += INDEXED_CONSTANTS) {
        constants[count + DATA] = (uintptr_t)indexed[k].data;
        constants[count + STRIDE] = (uint64_t)indexed[k].stride;
        constants[count + LENGTH] = indexed[k].length;
        constants[count + BIT_INDEX_MASK] = indexed[k].is_packed ? 7 : 0;
    }
    for (uint32_t k = 0; k < program->length; k++) {
        uint64_t values[RANGE_CONSTANTS];
        const size_t own = constants_of(&program->instructions[k], values);
        for (size_t which = 0; which < own && count < GC_PROGRAM_MAX_CONSTANTS; which++)
            constants[count++] = values[which];
    }
}

static bool have_same_shape(const gc_instruction *a, const gc_instruction *b) {
    const bool has_range_in_text = a->op == GC_TEST_FIELD && a->type == GC_BOOL;
    return a->op == b->op && a->type == b->type && a->result == b->result && a->left == b->left &&
           a->right == b->right && a->previous == b->previous && a->combine == b->combine &&
           a->column == b->column && a->offset == b->offset && a->items == b->items && a->body == b->body &&
           a->body_end == b->body_end && a->range.width == b->range.width &&
           a->range.big_endian == b->range.big_endian && (a->op != GC_GATHER || a->constant == b->constant) &&
           (!has_range_in_text || (a->range.keep == b->range.keep && a->range.low == b->range.low &&
                                   a->range.span == b->range.span));
}

bool gc_ptx_is_same(const gc_program *a, const gc_program *b) {
    if (a->length != b->length) return false;
    size_t constants = INDEXED_CONSTANTS * count_indexed(a);
    for (uint32_t k = 0; k < a->length; k++) {
        if (!have_same_shape(&a->instructions[k], &b->instructions[k])) return false;
        constants += constants_of(&a->instructions[k], (uint64_t[RANGE_CONSTANTS]){0});
    }
    return constants <= GC_PROGRAM_MAX_CONSTANTS;
}

static void load_parameter(const writer *w, size_t number, const char *to, int bits) {
    const size_t first =
        w->staging ? offsetof(gc_program_params, constants) : offsetof(gc_reduction_params, constants);
    LINE(w, "ld.param.b%d %s, [gc_%s_program_param_0+%zu];", bits, to, w->staging ? "fused" : "reduce",
         first + number * sizeof(uint64_t));
}

static void load_constant(const writer *w, const gc_instruction *step, size_t which, const char *to,
                          int bits) {
    uint64_t values[RANGE_CONSTANTS];
    constants_of(step, values);
    const size_t number = w->constant + which;
    if (number < GC_PROGRAM_MAX_CONSTANTS)
        load_parameter(w, number, to, bits);
    else
        LINE(w, "mov.b%d %s, 0x%" PRIx64 ";", bits, to, values[which] & gc_low_bits((size_t)bits));
}

// --- Fields ---

static unsigned run_bytes(const writer *w, const gc_row_window *window) {
    return w->staging->run_length * window->size;
}

static bool is_in_words(const writer *w, const gc_row_window *window) {
    return run_bytes(w, window) % 4 == 0 && !w->staging->has_reductions;
}

// Points `run<k>` at the lane's run in window k, less the lead. If that is a multiple of 4, also reads it all
// into the words `w<k>_<n>`; the driver drops the loads that aren't used.
static void load_run(const writer *w, size_t k) {
    const gc_row_window *window = &w->staging->windows[k];
    const unsigned size = run_bytes(w, window), words = (window->lead + size) / 4;
    LINE(w, ".reg .b32 run%zu; mad.lo.u32 run%zu, run, %u, stage; add.u32 run%zu, run%zu, %u;", k, k, size, k,
         k, window->staged_at - window->lead);
    if (!is_in_words(w, window)) return;
    LINE(w, ".reg .b32 w%zu_<%u>;", k, words);
    const unsigned step = size % 16 == 0 ? 4 : size % 8 == 0 ? 2 : 1;
    for (unsigned n = 0; n < words; n += step) {
        if (step == 4)
            LINE(w, "ld.shared.v4.b32 {w%zu_%u, w%zu_%u, w%zu_%u, w%zu_%u}, [run%zu+%u];", k, n, k, n + 1, k,
                 n + 2, k, n + 3, k, 4 * n);
        if (step == 2) LINE(w, "ld.shared.v2.b32 {w%zu_%u, w%zu_%u}, [run%zu+%u];", k, n, k, n + 1, k, 4 * n);
        if (step == 1) LINE(w, "ld.shared.b32 w%zu_%u, [run%zu+%u];", k, n, k, 4 * n);
    }
}

static const gc_row_window *window_of(const writer *w, const gc_instruction *step) {
    return gc_staging_find(w->staging, step->column, step->offset, gc_field_bytes(step));
}

// Where the element's field is, from the start of the lane's run less the lead.
static unsigned place_in_run(const writer *w, const gc_instruction *step) {
    const gc_row_window *window = window_of(w, step);
    const unsigned row_start = window->lead + w->element * window->size - (step->previous ? window->size : 0);
    return row_start + step->offset - window->offset;
}

// Reads four items of vector n, from number `first_item` on, into the words `v<n>_<k>`, in the largest loads
// that their alignment allows. Those past the vector's end still lie within the warp's shared memory.
static void load_items(const writer *w, const gc_instruction *step) {
    const gc_row_window *window = window_of(w, step);
    const unsigned width = step->range.width, size = GC_PARTIALS_PER_LANE * width, at = place_in_run(w, step);
    const unsigned stride = w->staging->lanes_per_row < 32 ? window->size : 0,
                   unit = 1U << gc_lowest_bit(at | stride | size | 16);
    const ptrdiff_t n = step - w->program->instructions;
    LINE(w, ".reg .b32 v%td_<%u>; mad.lo.u32 u, first_item, %u, run%td;", n, width, width,
         window - w->staging->windows);
    for (unsigned byte = 0, k = 0; byte < size; byte += unit, k = byte / 4) {
        if (unit == 16)
            LINE(w, "ld.shared.v4.b32 {v%td_%u, v%td_%u, v%td_%u, v%td_%u}, [u+%u];", n, k, n, k + 1, n,
                 k + 2, n, k + 3, at + byte);
        if (unit == 8) LINE(w, "ld.shared.v2.b32 {v%td_%u, v%td_%u}, [u+%u];", n, k, n, k + 1, at + byte);
        if (unit <= 4 && byte % 4 == 0) LINE(w, "ld.shared.u%u v%td_%u, [u+%u];", 8 * unit, n, k, at + byte);
        if (byte % 4)
            LINE(w, "ld.shared.u%u t, [u+%u]; bfi.b32 v%td_%u, t, v%td_%u, %u, %u;", 8 * unit, at + byte, n,
                 k, n, k, byte % 4 * 8, 8 * unit);
    }
}

// Puts up to four bytes of a field, from byte `skip` on, in the top of t. The bits below are arbitrary.
static void load_bytes(const writer *w, const gc_instruction *step, unsigned skip, unsigned count) {
    const gc_row_window *window = window_of(w, step);
    const char bank = step->items ? 'v' : 'w';
    const ptrdiff_t k = step->items ? step - w->program->instructions : window - w->staging->windows;
    const unsigned at = (step->items ? w->item * step->range.width : place_in_run(w, step)) + skip;
    const bool has_words = step->items || is_in_words(w, window);
    unsigned selector = 0;
    if (!has_words) LINE(w, "%s", "mov.b32 t, 0;");
    for (unsigned byte = 0; byte < count; byte++) {
        const unsigned from = step->range.big_endian ? count - 1 - byte : byte, to = 4 - count + byte;
        selector |= (at % 4 + from) << 4 * to;
        if (!has_words) LINE(w, "ld.shared.u8 u, [run%td+%u]; bfi.b32 t, u, t, %u, 8;", k, at + from, 8 * to);
    }
    if (has_words && selector == 0x3210 && count == 4)
        LINE(w, "mov.b32 t, %c%td_%u;", bank, k, at / 4);
    else if (has_words)
        LINE(w, "prmt.b32 t, %c%td_%u, %c%td_%u, 0x%x;", bank, k, at / 4, bank, k, (at + count - 1) / 4,
             selector);
}

static void load_global_field(const writer *w, const gc_instruction *step) {
    const size_t place = ((size_t)(step - w->program->instructions) - w->body) * sizeof(uint64_t);
    const unsigned width = step->range.width;
    LINE(w,
         "ld.param.b64 x, [gc_reduce_program_param_0+%zu]; ld.param.b64 y, [gc_reduce_program_param_0+%zu];",
         offsetof(gc_reduction_params, fields) + place, offsetof(gc_reduction_params, strides) + place);
    LINE(w, "%s", "mad.lo.u64 x, row, y, x;");
    if (step->items) LINE(w, "mad.wide.u32 x, item, %u, x; mad.wide.u32 x, ahead, %u, x;", width, width);
    LINE(w, "ld.global.nc.u%u x, [x]; cvt.u32.u64 t, x; shl.b32 t, t, %u;", 8 * width, shift_to_top(width));
}

// Leaves a field of 8 bytes in x, and any other in the top of t.
static void load_field(const writer *w, const gc_instruction *step) {
    if (!w->staging) {
        load_global_field(w, step);
    } else if (step->range.width < 8) {
        load_bytes(w, step, 0, step->range.width);
    } else {
        load_bytes(w, step, step->range.big_endian ? 4 : 0, 4);
        LINE(w, "%s", "mov.b32 low_half, t;");
        load_bytes(w, step, step->range.big_endian ? 0 : 4, 4);
        LINE(w, "%s", "mov.b64 x, {low_half, t};");
    }
}

// As gc_f8_to_f32_bits. With its fraction in an f32's place, a number is off by a power of two, subnormal or
// not.
static void widen_finite_f8(const writer *w, const gc_instruction *step) {
    const bool is_fnuz = gc_float_encoding_of(step->type) == GC_FNUZ;
    const int shift = 1 + gc_type_fraction_bits(step->type);
    LINE(w, "and.b32 u, t, 0x%X; setp.eq.b32 q, u, 0x%X;", is_fnuz ? 0xFF000000 : 0x7F000000,
         is_fnuz ? 0x80000000 : 0x7F000000);
    LINE(w, "shr.s32 t, t, %d; and.b32 t, t, 0x%X; mul.rn.f32 t, t, 0f%08X; selp.b32 s%u, 0x%X, t, q;", shift,
         0x80000000 | 0x7F000000U >> shift, (unsigned)(254 - gc_exponent_bias(step->type)) << 23,
         step->result, GC_F32_NAN);
}

static void widen_field(const writer *w, const gc_instruction *step) {
    const unsigned result = step->result;
    const char sign = gc_is_signed(step->type) ? 's' : 'u';
    if (step->range.width == 8)
        LINE(w, "mov.b64 d%u, x;", result);
    else if (step->type == GC_F32)
        LINE(w, "mov.b32 s%u, t;", result);
    else if (step->type == GC_BF16)
        LINE(w, "and.b32 s%u, t, 0xFFFF0000;", result);
    else if (step->type == GC_F16)
        LINE(w, "mov.b32 {unused, half}, t; cvt.f32.f16 s%u, half;", result);
    else if (step->type == GC_F8E5M2)
        LINE(w, "and.b32 t, t, 0xFF000000; mov.b32 {unused, half}, t; cvt.f32.f16 s%u, half;", result);
    else if (step->type == GC_F8E8M0)
        LINE(w,
             "shr.u32 t, t, 24; setp.eq.b32 q, t, 0xFF; shl.b32 t, t, 23; max.u32 t, t, 0x400000; selp.b32 "
             "s%u, 0x%X, t, q;",
             result, GC_F32_NAN);
    else if (gc_is_f8(step->type))
        widen_finite_f8(w, step);
    else
        LINE(w, "shr.%c32 t, t, %u; cvt.%c64.%c32 d%u, t;", sign, shift_to_top(step->range.width), sign, sign,
             result);
}

// --- Indexed arrays ---

static bool reads_scalar(const gc_instruction *step) {
    return step->op == GC_GATHER && step->constant == GC_FROM_SCALAR;
}

// Scalar n is loaded once, into `scalar<n>`, so that the driver computes what follows from it only once too.
static void load_scalars(const writer *w, uint32_t first, uint32_t end) {
    for (uint32_t n = first; n < end; n++) {
        const gc_instruction *step = &w->program->instructions[n];
        if (!reads_scalar(step)) continue;
        load_parameter(w, INDEXED_CONSTANTS * step->column + DATA, "x", 64);
        LINE(w, ".reg .b64 scalar%u; ld.global.nc.u%d scalar%u, [x];", n, 8 * step->range.width, n);
    }
}

// Leaves the item in x. An index that is out of range loads nothing.
static void load_indexed(const writer *w, const gc_instruction *step) {
    const size_t first = (size_t)INDEXED_CONSTANTS * step->column;
    load_parameter(w, first + LENGTH, "y", 64);
    LINE(w, "mov.b64 x, d%u; setp.lt.s64 q, x, 0; @q add.u64 x, x, y; setp.lt.u64 q, x, y;", step->left);
    const bool may_be_packed = step->constant == GC_FROM_BOOLS;
    if (may_be_packed) { // x becomes the byte's index, and t the bits of it that count: all, or one
        load_parameter(w, first + BIT_INDEX_MASK, "u", 32);
        LINE(w, "%s",
             "cvt.u32.u64 low_half, x; and.b32 low_half, low_half, u; shr.u32 t, 0xFF, u; shl.b32 t, t, "
             "low_half;");
        LINE(w, "%s", "min.u32 u, u, 3; shr.u64 x, x, u;");
    }
    load_parameter(w, first + STRIDE, "y", 64);
    LINE(w, "%s", "mul.lo.u64 x, x, y;");
    load_parameter(w, first + DATA, "y", 64);
    LINE(w,
         "add.u64 y, x, y; mov.b64 x, 0; @q ld.global.nc.u%d x, [y]; @!q or.b32 bad_indices, bad_indices, "
         "0x%x;",
         8 * step->range.width, 1U << w->element);
    if (may_be_packed) LINE(w, "%s", "cvt.u64.u32 y, t; and.b64 x, x, y;");
}

static void gather(const writer *w, const gc_instruction *step) {
    if (reads_scalar(step))
        LINE(w, "mov.b64 x, scalar%td;", step - w->program->instructions);
    else
        load_indexed(w, step);
    LINE(w, "cvt.u32.u64 t, x; shl.b32 t, t, %u;", shift_to_top(step->range.width));
    widen_field(w, step);
}

// --- Instructions ---

// All that matters of a bool is whether it is zero, and that can be seen where it lies in its word.
static void test_bool(const writer *w, const gc_instruction *step) {
    const gc_row_window *window = w->staging ? window_of(w, step) : NULL;
    const bool if_zero = gc_range_contains(&step->range, 0, 1),
               if_not = gc_range_contains(&step->range, 1, 1);
    const unsigned bits = if_zero == if_not ? 0 : 0xFF;
    if (window && is_in_words(w, window)) {
        const unsigned at = place_in_run(w, step);
        LINE(w, "and.b32 t, w%td_%u, 0x%x;", window - w->staging->windows, at / 4, bits << at % 4 * 8);
    } else {
        load_field(w, step);
        LINE(w, "and.b32 t, t, 0x%x;", bits << 24);
    }
    LINE(w, "setp.%s.u32 p%u, t, 0;", if_zero ? "eq" : "ne", step->result);
}

// As gc_range_contains, on t or x.
static void test_range(const writer *w, const gc_instruction *step) {
    const gc_range *range = &step->range;

    const int bits = range->width == 8 ? 64 : 32;
    const char *key = bits == 64 ? "x" : "t", *other = bits == 64 ? "y" : "u";
    const bool may_invert = gc_float_encoding_of(step->type) == GC_FNUZ;
    if (may_invert) {
        load_constant(w, step, INVERTED_BYTE, "low_half", 32);
        LINE(w, "%s", "shr.u32 u, t, 24; setp.eq.b32 q, u, low_half;");
    }
    load_constant(w, step, KEEP, other, bits);
    if (tests_all_bits(step))
        LINE(w, "setp.ne.b%d q, %s, 0;", bits, other);
    else
        LINE(w, "and.b%d %s, %s, %s;", bits, key, key, other);
    if (gc_is_float_with_sign(step->type)) {
        const uint64_t flip = gc_range_ones(range->width) >> 1 << shift_to_top(range->width);
        LINE(w, "shr.s%d %s, %s, %d; and.b%d %s, %s, 0x%" PRIx64 "; xor.b%d %s, %s, %s;", bits, other, key,
             bits - 1, bits, other, other, flip, bits, key, key, other);
    }
    load_constant(w, step, LOW, other, bits);
    LINE(w, "sub.u%d %s, %s, %s;", bits, key, key, other);
    load_constant(w, step, SPAN, other, bits);
    if (tests_all_bits(step) || may_invert)
        LINE(w, "setp.le.%s.u%d p%u, %s, %s, q;", may_invert ? "xor" : "and", bits, step->result, key, other);
    else
        LINE(w, "setp.le.u%d p%u, %s, %s;", bits, step->result, key, other);
}

// Sets x to function(x, y).
#define CALL(function)                                                                                       \
    "{ .param .b64 a, b, r; st.param.b64 [a], x; st.param.b64 [b], y; call (r), " #function                  \
    ", (a, b); ld.param.b64 x, [r]; }"

static const char *modulo_pattern(gc_type type) {
    switch (type) {
    case GC_U64: return "max.u64 y, B, 1; rem.u64 R, A, y;";
    case GC_I64: // a divisor of 0 or -1 gives 0, as 1 does; then the result takes the divisor's sign
        return "add.s64 y, B, 1; setp.le.u64 q, y, 1; selp.b64 y, 1, B, q; rem.s64 R, A, y; "
               "xor.b64 x, R, B; setp.lt.s64 q, x, 0; setp.ne.and.s64 q, R, 0, q; @q add.s64 R, R, B;";
    case GC_F32: return "cvt.f64.f32 x, A; cvt.f64.f32 y, B; " CALL(gc_modulo) " cvt.rn.f32.f64 R, x;";
    default: return "mov.b64 x, A; mov.b64 y, B; " CALL(gc_modulo) " mov.b64 R, x;";
    }
}

// A and B are the operands, R a result of their type T, D one of 64 bits, S an f32, and P a flag. Each
// follows pred/operations.h.
static const char *pattern_for(gc_op op, gc_type type) {
    const bool is_float = gc_is_float(type);
    switch (op) {
    case GC_NOT: return "not.pred R, A;";
    case GC_AND: return "and.pred R, A, B;";
    case GC_OR: return "or.pred R, A, B;";
    case GC_XOR: return "xor.pred R, A, B;";
    case GC_FROM_FLAG: return "selp.b64 D, 1, 0, A;";
    case GC_TO_F64: return is_float ? "cvt.f64.T D, A;" : "cvt.rn.f64.T D, A;";
    case GC_TO_F32: return "cvt.rn.f32.f64 S, A;";
    case GC_NEGATE: return is_float ? "neg.T R, A;" : "neg.s64 R, A;";
    case GC_COMPLEMENT: return "not.b64 R, A;";
    case GC_ABS: return "abs.T R, A;";
    case GC_SQRT: return "sqrt.rn.T R, A;";
    case GC_FLOOR: return "cvt.rmi.T.T R, A;";
    case GC_CEIL: return "cvt.rpi.T.T R, A;";
    case GC_ADD: return is_float ? "add.rn.T R, A, B;" : "add.T R, A, B;";
    case GC_SUBTRACT: return is_float ? "sub.rn.T R, A, B;" : "sub.T R, A, B;";
    case GC_MULTIPLY: return is_float ? "mul.rn.T R, A, B;" : "mul.lo.T R, A, B;";
    case GC_DIVIDE: return "div.rn.T R, A, B;";
    case GC_MODULO: return modulo_pattern(type);
    case GC_MIN:
        return is_float ? "setp.lt.T q, A, B; setp.nan.or.T q, A, A, q; selp.T R, A, B, q;"
                        : "min.T R, A, B;";
    case GC_MAX:
        return is_float ? "setp.gt.T q, A, B; setp.nan.or.T q, A, A, q; selp.T R, A, B, q;"
                        : "max.T R, A, B;";
    case GC_BIT_AND: return "and.b64 R, A, B;";
    case GC_BIT_OR: return "or.b64 R, A, B;";
    case GC_BIT_XOR: return "xor.b64 R, A, B;";
    // PTX's shifts by 64 leave nothing but the sign.
    case GC_SHIFT_LEFT: return "min.u64 y, B, 64; cvt.u32.u64 t, y; shl.b64 R, A, t;";
    case GC_SHIFT_RIGHT: return "min.u64 y, B, 64; cvt.u32.u64 t, y; shr.T R, A, t;";
    case GC_LESS: return "setp.lt.T P, A, B;";
    case GC_LESS_EQUAL: return "setp.le.T P, A, B;";
    case GC_EQUAL: return "setp.eq.T P, A, B;";
    default: return NULL;
    }
}

static void expand(const writer *w, const char *pattern, const gc_instruction *step) {
    const char *bank = step->type == GC_BOOL ? "p" : step->type == GC_F32 ? "s" : "d";
    const char *type = step->type == GC_I64 ? "s64" : gc_type_name(step->type);
    while (*pattern) {
        const size_t plain = strcspn(pattern, "ABRDSPT");
        gc_buffer_append(w->text, pattern, plain, w->error);
        pattern += plain;
        if (!*pattern) break;
        const char letter = *pattern++;
        const unsigned number = letter == 'A' ? step->left : letter == 'B' ? step->right : step->result;
        if (letter == 'T')
            gc_buffer_printf(w->text, w->error, "%s", type);
        else
            gc_buffer_printf(w->text, w->error, "%s%u",
                             letter == 'D'   ? "d"
                             : letter == 'S' ? "s"
                             : letter == 'P' ? "p"
                                             : bank,
                             number);
    }
    gc_buffer_printf(w->text, w->error, "\n");
}

static void write_reduction(writer w, const gc_instruction *step);

static void write_instruction(const writer *w, const gc_instruction *step) {
    switch (step->op) {
    case GC_REDUCE: write_reduction(*w, step); break;
    case GC_CONSTANT:
        load_constant(w, step, 0, step->type == GC_F32 ? "t" : "x", step->type == GC_F32 ? 32 : 64);
        expand(w,
               step->type == GC_BOOL  ? "setp.ne.b64 R, x, 0;"
               : step->type == GC_F32 ? "mov.b32 R, t;"
                                      : "mov.b64 R, x;",
               step);
        break;
    case GC_LOOKUP:
        load_constant(w, step, 0, "y", 64);
        LINE(w, "ld.param.b64 x, [gc_fused_program_param_0+%zu]; mad.lo.u64 x, y, 8, x;",
             offsetof(gc_program_params, tables));
        expand(w, "mov.b64 y, A; " CALL(gc_lookup) " setp.ne.b64 P, x, 0;", step);
        break;
    case GC_GATHER: gather(w, step); break;
    case GC_INDEX: LINE(w, "add.u64 d%u, index, %u;", step->result, w->element); break;
    case GC_IS_FIRST:
        LINE(w, "setp.ne.b32 p%u, %s, 0;", step->result, w->element == 0 ? "is_first" : "0");
        break;
    case GC_FIELD:
        load_field(w, step);
        widen_field(w, step);
        break;
    case GC_TEST_FIELD:
        if (step->type == GC_BOOL) {
            test_bool(w, step);
            break;
        }
        load_field(w, step);
        test_range(w, step);
        break;
    case GC_TEST:
        expand(w, step->type == GC_F32 ? "mov.b32 t, A;" : "mov.b64 x, A;", step);
        test_range(w, step);
        break;
    default:
        if (pattern_for(step->op, step->type))
            expand(w, pattern_for(step->op, step->type), step);
        else
            gc_error_set(w->error, GC_UNAVAILABLE, "operation %d has no PTX", step->op);
    }
}

static void write_instructions(writer w, uint32_t first, uint32_t end) {
    w.constant = w.first_constant;
    for (uint32_t k = 0; k < end; k++) {
        if (k >= first) write_instruction(&w, &w.program->instructions[k]);
        w.constant += constants_of(&w.program->instructions[k], (uint64_t[RANGE_CONSTANTS]){0});
    }
}

// --- Reductions, in the order of pred/reduction.h ---

// They follow the program's own registers: a lane's partial results, and one for another lane's.
enum { REDUCTION_REGISTERS = GC_PARTIALS_PER_LANE + 1 };
// The instructions of a body, times its turns in one loop.
enum { MOST_UNROLLED = 8 };

static void join(const writer *w, const gc_instruction *reduction, unsigned result, unsigned left,
                 unsigned right) {
    expand(w, pattern_for(reduction->combine, reduction->type),
           &(gc_instruction){.type = reduction->type,
                             .result = (uint8_t)result,
                             .left = (uint8_t)left,
                             .right = (uint8_t)right});
}

// Joins a lane's next four items. In the last turn, some lie past the end.
static void write_turn(writer w, const gc_instruction *reduction, bool is_last) {
    const gc_instruction *steps = w.program->instructions;
    const unsigned partials = w.program->registers;
    LINE(&w, "%s", "{");
    for (uint32_t k = reduction->body; k < reduction->body_end; k++)
        if (steps[k].items) load_items(&w, &steps[k]);
    for (w.item = 0; w.item < GC_PARTIALS_PER_LANE; w.item++) {
        if (is_last)
            LINE(&w, "setp.ge.s32 q, first_item, %d; @q bra past;", (int)(reduction->items - w.item));
        write_instructions(w, reduction->body, reduction->body_end);
        join(&w, reduction, partials + w.item, partials + w.item, steps[reduction->body_end - 1].result);
    }
    LINE(&w, "%s}", is_last ? "past: " : "");
}

// Gets a register of the lane that is this much further on.
static void shuffle(const writer *w, gc_type type, unsigned to, unsigned from, unsigned distance) {
    if (type == GC_BOOL)
        LINE(w, "selp.b32 t, 1, 0, p%u; shfl.sync.down.b32 t, t, %u, 31, -1; setp.ne.b32 p%u, t, 0;", from,
             distance, to);
    else if (type == GC_F32)
        LINE(w, "shfl.sync.down.b32 s%u, s%u, %u, 31, -1;", to, from, distance);
    else
        LINE(w,
             "mov.b64 {t, u}, d%u; shfl.sync.down.b32 t, t, %u, 31, -1; shfl.sync.down.b32 u, u, %u, 31, -1; "
             "mov.b64 d%u, {t, u};",
             from, distance, distance, to);
}

// The result is right in the first lane of each row, which is the one whose flag counts.
static void write_reduction(writer w, const gc_instruction *step) {
    const unsigned count = gc_partial_count(step->items), lanes = count / GC_PARTIALS_PER_LANE;
    const unsigned partials = w.program->registers, other = partials + GC_PARTIALS_PER_LANE;
    const uint64_t identity = gc_identity(step->combine, step->type);
    LINE(&w,
         "{ .reg .b32 first_item, done; mov.b32 done, 0; mov.u32 t, %%laneid; and.b32 t, t, %u; mul.lo.u32 "
         "first_item, t, %d;",
         lanes - 1, GC_PARTIALS_PER_LANE);
    for (unsigned k = partials; k < other; k++)
        LINE(&w, "%s%u, 0x%" PRIx64 ";",
             step->type == GC_BOOL  ? "mov.pred p"
             : step->type == GC_F32 ? "mov.b32 s"
                                    : "mov.b64 d",
             k, identity);
    // A warp with a long row has few others to hide its waits behind, so a loop holds several turns.
    const unsigned turns = step->items / count,
                   at_once =
                       (unsigned)gc_min(gc_max(MOST_UNROLLED / (step->body_end - step->body), 1), turns);
    for (unsigned turn = 0; turns > 0 && turn < at_once + turns % at_once; turn++) {
        if (turn == 0) LINE(&w, "%s", "turn:");
        write_turn(w, step, false);
        LINE(&w, "add.u32 first_item, first_item, %u;", count);
        if (turn + 1 == at_once)
            LINE(&w, "add.u32 done, done, 1; setp.lt.u32 q, done, %u; @q bra.uni turn;", turns / at_once);
    }
    if (step->items % count) write_turn(w, step, true);
    join(&w, step, partials, partials, partials + 1);
    join(&w, step, partials + 2, partials + 2, partials + 3);
    join(&w, step, step->result, partials, partials + 2);
    if (step->type == GC_BOOL && lanes == 32)
        LINE(&w, "vote.sync.%s.pred p%u, p%u, -1;", step->combine == GC_AND ? "all" : "any", step->result,
             step->result);
    for (unsigned distance = 1; distance < lanes && !(step->type == GC_BOOL && lanes == 32); distance *= 2) {
        shuffle(&w, step->type, other, step->result, distance);
        join(&w, step, step->result, step->result, other);
    }
    LINE(&w, "%s", "}");
}

// Declares the registers.
static writer start_writing(const gc_program *program, const gc_staging *staging, gc_buffer *text,
                            gc_error *error) {
    const writer w = {.program = program,
                      .staging = staging,
                      .text = text,
                      .error = error,
                      .first_constant = INDEXED_CONSTANTS * count_indexed(program)};
    const unsigned registers = program->registers + REDUCTION_REGISTERS;
    LINE(&w,
         ".reg .b64 d<%u>, x, y; .reg .b32 s<%u>, t, u, low_half; .reg .b16 half, unused; .reg .pred p<%u>, "
         "q;",
         registers, registers, registers);
    return w;
}

bool gc_ptx_can_write_body(const gc_program *program, const gc_instruction *reduction) {
    for (uint32_t k = reduction->body; k < reduction->body_end; k++) {
        const gc_instruction *step = &program->instructions[k];
        const bool is_plain = gc_reads_field(step->op)
                                  ? !step->previous && !step->range.big_endian
                                  : step->op == GC_CONSTANT || step->op == GC_TEST || reads_scalar(step) ||
                                        (step->op != GC_MODULO && pattern_for(step->op, step->type));
        if (!is_plain) return false;
    }
    return reduction->body_end - reduction->body <= GC_MOST_GENERATED_BODY;
}

bool gc_ptx_write_body(const gc_program *program, const gc_instruction *reduction, gc_buffer *text,
                       gc_error *error) {
    writer w = start_writing(program, NULL, text, error);
    w.body = reduction->body;
    load_scalars(&w, reduction->body, reduction->body_end);
    write_instructions(w, reduction->body, reduction->body_end);
    expand(&w,
           reduction->type == GC_BOOL  ? "selp.b64 value, 1, 0, R;"
           : reduction->type == GC_F32 ? "cvt.u64.u32 value, R;"
                                       : "mov.b64 value, R;",
           &(gc_instruction){.type = reduction->type,
                             .result = program->instructions[reduction->body_end - 1].result});
    return error->code == GC_OK;
}

bool gc_ptx_write_test(const gc_program *program, const gc_staging *staging, gc_buffer *test,
                       gc_error *error) {
    writer w = start_writing(program, staging, test, error);
    for (size_t k = 0; k < staging->window_count; k++)
        load_run(&w, k);
    load_scalars(&w, 0, program->length);
    for (; w.element < staging->run_length; w.element++) {
        write_instructions(w, program->start, program->length);
        LINE(&w, "@p%u or.b32 flags, flags, 0x%x;", program->instructions[program->length - 1].result,
             1U << w.element);
    }
    return error->code == GC_OK;
}

static const char FACTS_MARKER[] = "// GC_GENERATED_FACTS", CODE_MARKER[] = "// GC_GENERATED_CODE";

bool gc_ptx_write_facts(const void *facts, size_t size, gc_buffer *text, gc_error *error) {
    const uint32_t *words = facts;
    for (size_t k = 0; k < size / sizeof *words; k++)
        gc_buffer_printf(text, error, "mov.b32 fact%zu, %u; ", k, words[k]);
    return gc_buffer_printf(text, error, "\n") && error->code == GC_OK;
}

bool gc_ptx_splice(const char *kernel, const char *generated, gc_buffer *module, gc_error *error) {
    const char *test = strchr(generated, '\n') + 1, *found = strstr(kernel, FACTS_MARKER);
    if (found) {
        gc_buffer_printf(module, error, "%.*s%.*s", (int)(found - kernel), kernel, (int)(test - generated),
                         generated);
        kernel = found + strlen(FACTS_MARKER);
    }
    for (; (found = strstr(kernel, CODE_MARKER)); kernel = found + strlen(CODE_MARKER))
        gc_buffer_printf(module, error, "%.*s%s", (int)(found - kernel), kernel, test);
    return gc_buffer_printf(module, error, "%s", kernel) && error->code == GC_OK;
}
