// A compiled predicate. Its instructions and tables hold no pointers, so that the CPU and the GPU run the
// same one.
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
    bool inverts_nan; // the byte GC_FNUZ_NAN, whose key lies among the numbers', gets the other answer
} gc_range;

GC_SHARED uint64_t gc_range_ones(size_t width) {
    return UINT64_MAX >> (64 - 8 * width); // NOLINT(clang-analyzer-core.*): a width is from 1 to 8
}

GC_SHARED bool gc_range_contains(const gc_range *range, uint64_t bits, size_t width) {
    const bool is_inverted = width == 1 && range->inverts_nan && bits == GC_FNUZ_NAN;
    bits &= range->keep;
    const uint64_t ones_if_negative = -(bits >> (8 * width - 1)); // NOLINT(clang-analyzer-core.*): likewise
    const uint64_t key = bits ^ (ones_if_negative & range->flip);
    return (((key - range->low) & gc_range_ones(width)) <= range->span) != is_inverted;
}

// Flipping only reorders the negative keys. That can't matter if there are none, or if all get one answer.
GC_SHARED bool gc_range_needs_flip(const gc_range *range, size_t width) {
    const uint64_t ones = gc_range_ones(width), sign = ones ^ ones >> 1;
    const uint64_t past = (range->low + range->span + 1) & ones;
    return range->flip && range->keep & sign && (range->low > sign || past > sign);
}

GC_SHARED gc_range gc_range_opposite(gc_range range) {
    const uint64_t ones = gc_range_ones(range.width);
    range.low = (range.low + range.span + 1) & ones;
    range.span = ones - range.span - 1;
    return range;
}

// A table is a set of 64-bit keys, as a cuckoo hash table in 64-bit words:
//
//     word 0          n, the number of buckets; 0 for the empty set
//     word 1          the hash's seed
//     words 2 + 2b..  the two keys of bucket b, for b below n
//     after those     a filter, which only the CPU reads; see pred/table.h
//
// A key is in one of two buckets. Spare slots repeat a member, so no key has to stand for "empty".
enum { GC_TABLE_BUCKETS, GC_TABLE_SEED, GC_TABLE_SLOTS };

// Each half of the hash chooses a bucket.
GC_SHARED uint64_t gc_table_hash(uint64_t key, uint64_t seed) {
    const uint64_t product = (key ^ seed) * UINT64_C(0x9E3779B97F4A7C15);
    return (product ^ product >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}

// The word at which a bucket starts.
GC_SHARED uint64_t gc_table_bucket(uint32_t half_hash, uint64_t buckets) {
    return GC_TABLE_SLOTS + 2 * (half_hash * buckets >> 32);
}

GC_SHARED bool gc_table_contains(const uint64_t *table, uint64_t key) {
    const uint64_t buckets = table[GC_TABLE_BUCKETS];
    if (buckets == 0) return false;
    const uint64_t hash = gc_table_hash(key, table[GC_TABLE_SEED]);
    const uint64_t *first = table + gc_table_bucket((uint32_t)(hash >> 32), buckets),
                   *second = table + gc_table_bucket((uint32_t)hash, buckets);
    return (first[0] == key) | (first[1] == key) | (second[0] == key) | (second[1] == key);
}

typedef enum {
    // No operand.
    GC_CONSTANT,
    GC_FIELD,
    GC_INDEX,
    GC_IS_FIRST, // true for an element that has none before it
    GC_TEST_FIELD,
    GC_REDUCE, // see reduction.h; in a tree, its operand is its body
    // One operand.
    GC_TEST,
    GC_LOOKUP, // gc_table_contains(program.tables + constant, the operand's 64 bits); its type is GC_U64
    GC_GATHER, // the item of the batch's indexed array number `column` that the operand points at
    GC_NOT,
    GC_FROM_FLAG,
    GC_TO_F64,
    GC_TO_F32,
    GC_ROUND,            // in a tree alone: a weak value as gc_constant_as would give it
    GC_ROUND_TO_COMPARE, // likewise, as gc_constant_to_compare would
    GC_NEGATE,
    GC_COMPLEMENT,
    GC_ABS,
    GC_SQRT,
    GC_FLOOR,
    GC_CEIL,
    GC_LOG,
    GC_LOG2,
    GC_LOG10,
    GC_EXP,
    GC_SIGMOID,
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
    GC_POWER,
    GC_HYPOT,
    GC_ATAN2,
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
    case GC_TEST_FIELD:
    case GC_REDUCE: return 0;
    case GC_TEST:
    case GC_LOOKUP:
    case GC_GATHER:
    case GC_NOT:
    case GC_FROM_FLAG:
    case GC_TO_F64:
    case GC_TO_F32:
    case GC_ROUND:
    case GC_ROUND_TO_COMPARE:
    case GC_NEGATE:
    case GC_COMPLEMENT:
    case GC_ABS:
    case GC_SQRT:
    case GC_FLOOR:
    case GC_CEIL:
    case GC_LOG:
    case GC_LOG2:
    case GC_LOG10:
    case GC_EXP:
    case GC_SIGMOID:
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

// These run on the CPU alone, and in f64. A GPU's functions round differently.
static inline bool gc_is_from_libm(gc_op op) {
    return op == GC_LOG || op == GC_LOG2 || op == GC_LOG10 || op == GC_EXP || op == GC_SIGMOID ||
           op == GC_POWER || op == GC_HYPOT || op == GC_ATAN2;
}

GC_SHARED bool gc_reads_field(gc_op op) {
    return op == GC_FIELD || op == GC_TEST_FIELD;
}

enum { GC_MAX_REGISTERS = 40, GC_MAX_INDEXED = 16 };
// What a gather reads. Of a bool, all that counts is whether it is zero.
enum { GC_FROM_NUMBERS, GC_FROM_BOOLS, GC_FROM_SCALAR };

// A register holds flags, or values of one of these four types.
static inline gc_type gc_widened(gc_type type) {
    if (type == GC_F64 || type == GC_NUMBER) return GC_F64;
    return gc_is_float(type) ? GC_F32 : type == GC_U64 ? GC_U64 : GC_I64;
}

typedef struct {
    uint8_t op;                  // a gc_op
    uint8_t type;                // a gc_type: of the operands, or of the field that is loaded
    uint8_t result, left, right; // registers; the result's is never an operand's
    bool previous;               // the field is read from the element before
    uint8_t combine;             // of a reduction: the gc_op that joins two of its values
    uint32_t column, offset;     // of the field
    uint32_t items;              // of a reduction, and of a field that is a vector; else 0
    uint32_t body, body_end;     // of a reduction: the instructions that give one item's value
    uint64_t constant;           // for a reduction, its number; for a gather, what it reads
    gc_range range;              // of a test; a plain load uses its width and byte order
} gc_instruction;

// The reductions' bodies come first, with registers of their own. The last instruction gives the flags.
typedef struct {
    gc_instruction *instructions;
    uint32_t start, length, registers, reductions;
    // The lookups' tables, one after another, each of an even number of words. They may be large, so all
    // programs compiled from one tree share them, and the tree frees them.
    const uint64_t *tables;
    size_t table_words;
} gc_program;
