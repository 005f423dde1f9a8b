// A compiled predicate: flat and free of pointers, so that the CPU and the GPU run the same one.
#pragma once
#include "base/types.h"

#include <math.h>

// Any comparison of any type with a constant is one unsigned test, `key - low <= span`, in `width` bytes.
// The keys that pass form an arc of a circle, so the opposite of a range is another range.
typedef struct {
    uint64_t keep; // the bits that count: all, or all but the sign for abs, or C in `x & C`
    uint64_t flip; // for floats, the bits below the sign: flipping them in a negative puts keys in order
    uint64_t low;
    uint64_t span; // never the whole circle: "always" and "never" are written with keep = 0
    uint8_t width;
    bool big_endian;
} gc_range;

GC_SHARED uint64_t gc_range_ones(size_t width) {
    return UINT64_MAX >> (64 - 8 * width);
}

GC_SHARED bool gc_range_contains(const gc_range *range, uint64_t bits, size_t width) {
    bits &= range->keep;
    const uint64_t ones_if_negative = -(bits >> (8 * width - 1));
    const uint64_t key = bits ^ (ones_if_negative & range->flip);
    return ((key - range->low) & gc_range_ones(width)) <= range->span;
}

GC_SHARED gc_range gc_range_opposite(gc_range range) {
    const uint64_t ones = gc_range_ones(range.width);
    range.low = (range.low + range.span + 1) & ones;
    range.span = ones - range.span - 1;
    return range;
}

typedef enum {
    // No operand.
    GC_CONSTANT,
    GC_FIELD,
    GC_INDEX,
    GC_IS_FIRST, // true for an element that has none before it
    GC_TEST_FIELD,
    // One operand.
    GC_TEST,
    GC_NOT,
    GC_FROM_FLAG,
    GC_TO_F64,
    GC_NEGATE,
    GC_COMPLEMENT,
    GC_ABS,
    GC_SQRT,
    GC_FLOOR,
    GC_CEIL,
    GC_IS_NAN,
    GC_IS_INF,
    GC_IS_FINITE,
    // Two operands.
    GC_AND,
    GC_OR,
    GC_XOR,
    GC_ADD,
    GC_SUBTRACT,
    GC_MULTIPLY,
    GC_DIVIDE,
    GC_MODULO,
    GC_MIN,
    GC_MAX,
    GC_BIT_AND,
    GC_BIT_OR,
    GC_BIT_XOR,
    GC_SHIFT_LEFT,
    GC_SHIFT_RIGHT,
    GC_LESS,
    GC_LESS_EQUAL,
    GC_EQUAL,
    GC_NOT_EQUAL,
    GC_GREATER,
    GC_GREATER_EQUAL,
} gc_op;

static inline int gc_arity(gc_op op) {
    switch (op) {
    case GC_CONSTANT:
    case GC_FIELD:
    case GC_INDEX:
    case GC_IS_FIRST:
    case GC_TEST_FIELD: return 0;
    case GC_TEST:
    case GC_NOT:
    case GC_FROM_FLAG:
    case GC_TO_F64:
    case GC_NEGATE:
    case GC_COMPLEMENT:
    case GC_ABS:
    case GC_SQRT:
    case GC_FLOOR:
    case GC_CEIL:
    case GC_IS_NAN:
    case GC_IS_INF:
    case GC_IS_FINITE: return 1;
    default: return 2;
    }
}

static inline bool gc_is_comparison(gc_op op) {
    return op == GC_LESS || op == GC_LESS_EQUAL || op == GC_EQUAL || op == GC_NOT_EQUAL || op == GC_GREATER ||
           op == GC_GREATER_EQUAL;
}

GC_SHARED bool gc_reads_field(gc_op op) {
    return op == GC_FIELD || op == GC_TEST_FIELD;
}

enum { GC_MAX_REGISTERS = 40 };

// A register holds flags, or values of one of four types: i64, u64, f32, f64.
typedef struct {
    uint8_t op;                  // a gc_op
    uint8_t type;                // a gc_type: of the operands, or of the field that is loaded
    uint8_t result, left, right; // registers; the result's is never an operand's
    bool previous;               // the field is read from the element before
    uint32_t column, offset;     // of the field
    uint64_t constant;
    gc_range range; // of a test; a plain load uses its width and byte order
} gc_instruction;

// The last instruction gives the flags.
typedef struct {
    gc_instruction *instructions;
    uint32_t length, registers;
} gc_program;
