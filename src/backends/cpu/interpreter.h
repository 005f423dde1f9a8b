// The block interpreter, as plain loops. Each instruction set's file includes it, so that the compiler
// vectorises it for that set.
#pragma once
#include "backends/cpu/join.h"
#include "backends/cpu/lookup.h"
#include "base/strided.h"
#include "pred/operations.h"

// In a reduction's body: a vector's items, row after row, or a single number once for each.
static const uint8_t *dense_items(const gc_instruction *step, const gc_block *block, gc_register *spare) {
    const gc_column *column = &block->batch->columns[step->column];
    const size_t width = step->range.width, size = block->items * width;
    const size_t offset = step->offset + (step->items ? block->first_item * width : 0);
    const bool is_dense =
        step->items && !step->previous && (block->count == 1 || column->stride == (ptrdiff_t)size);
    const size_t lanes_left = block->count == 1 ? step->items - block->first_item
                                                : (block->batch->count - block->first) * block->items;
    if (is_dense && gc_round_up(block->count * block->items, 64) <= lanes_left)
        return gc_block_rows(block, step->column) + offset;
    for (size_t k = 0; k < block->count; k++) {
        const ptrdiff_t row = (ptrdiff_t)(block->first + k) - step->previous;
        if (row >= 0 || block->batch->has_previous)
            gc_copy_strided(spare->bytes + k * size,
                            (row < 0 ? column->previous : column->data + row * column->stride) + offset,
                            step->items ? (ptrdiff_t)width : 0, block->items, width);
    }
    return spare->bytes;
}

// One field of each element, as a dense array that can be read in whole words of 64. It is the column itself
// where that will do, and else a copy in `spare`.
static const uint8_t *dense_field(const gc_instruction *step, const gc_block *block, gc_register *spare) {
    if (block->items) return dense_items(step, block, spare);
    const gc_column *column = &block->batch->columns[step->column];
    const uint8_t *field = gc_block_rows(block, step->column) + step->offset;
    const size_t width = step->range.width;
    if (step->previous && block->first == 0) {
        if (block->batch->has_previous) memcpy(spare->bytes, column->previous + step->offset, width);
        gc_copy_strided(spare->bytes + width, field, column->stride, block->count - 1, width);
        return spare->bytes;
    }
    if (step->previous) field -= column->stride;
    if (column->stride == (ptrdiff_t)width && block->count % 64 == 0) return field;
    gc_copy_strided(spare->bytes, field, column->stride, block->count, width);
    return spare->bytes;
}

// Compilers vectorise these casts well, and a pair of shifts badly.
GC_INLINE int64_t as_signed(uint64_t bits, size_t width) {
    return width == 1 ? (int8_t)bits : width == 2 ? (int16_t)bits : (int32_t)bits;
}

GC_INLINE void widen_any(void *restrict out, const uint8_t *restrict in, size_t count, gc_type type,
                         size_t width, bool big_endian) {
    for (size_t k = 0; k < count; k++) {
        const uint64_t bits = gc_load_bits(in + k * width, width, big_endian);
        if (gc_is_float(type))
            ((uint32_t *)out)[k] = gc_widen_to_f32_bits(type, (uint32_t)bits);
        else
            ((uint64_t *)out)[k] = gc_is_signed(type) ? (uint64_t)as_signed(bits, width) : bits;
    }
}

#define WIDEN(type, name, long_name, width, ...)                                                             \
    case type: widen_any(out, in, count, (width) < 8 ? (type) : GC_U64, width, big_endian); break;

GC_INLINE void widen(void *out, const uint8_t *in, size_t count, gc_type type, bool big_endian) {
    switch (type) { GC_TYPES(WIDEN) } // NOLINT(bugprone-branch-clone): types of 8 bytes are alike
}

#undef WIDEN

// Sets `count` results, where `a` and `b` are the operands at k. An operand may be a column, at any
// alignment.
#define FOR_EACH(Operand, Result, count, expression)                                                         \
    for (size_t k = 0; k < (count); k++) {                                                                   \
        typedef Operand unaligned __attribute__((aligned(1)));                                               \
        __attribute__((unused)) const Operand a = ((const unaligned *)left)[k],                              \
                                              b = ((const unaligned *)right)[k * right_step];                \
        ((Result *)result)[k] = (Result)(expression);                                                        \
    }                                                                                                        \
    break

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type): FOR_EACH(Operand, Result, count, expression);

GC_INLINE void calculate_any(const gc_instruction *step, void *restrict result, const void *restrict left,
                             const void *restrict right, size_t right_step, size_t count) {
    switch (GC_OPCODE(step->op, step->type)) {
        GC_OPERATIONS(OPERATION)
        GC_LIBM_OPERATIONS(OPERATION)
        GC_COMPARISONS(OPERATION)
    case GC_OPCODE(GC_NOT, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, ~a);
    case GC_OPCODE(GC_AND, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a & b);
    case GC_OPCODE(GC_OR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a | b);
    case GC_OPCODE(GC_XOR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a ^ b);
    case GC_OPCODE(GC_FROM_FLAG, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count, gc_flag(left, k));
    default: break;
    }
}

#undef OPERATION
#undef FOR_EACH

static void calculate(const gc_instruction *step, void *restrict result, const void *restrict left,
                      const void *restrict right, size_t count) {
    calculate_any(step, result, left, right, 1, count);
}

static void calculate_with_constant(const gc_instruction *step, void *restrict result,
                                    const void *restrict left, uint64_t constant, size_t count) {
    calculate_any(step, result, left, &constant, 0, count);
}

// Where a register's values are. Neither a dense column nor a constant is copied into it without need.
typedef struct {
    const uint8_t *values;
    const gc_instruction *constant; // not yet spread over the register; or NULL
} operand;

static const uint8_t *values_of(operand *o, gc_register *home, size_t count) {
    if (!o->constant) return o->values;
    const uint64_t word = gc_repeated(o->constant->constant, o->constant->type == GC_F32 ? 4 : 8);
    for (size_t k = 0; k < (o->constant->type == GC_F32 ? count / 2 : count); k++)
        ((uint64_t *)home->bytes)[k] = word;
    o->constant = NULL;
    return o->values;
}

GC_INLINE bool gather_any(gc_indexed array, const uint8_t *indices, size_t count, size_t width,
                          uint8_t *restrict items) {
    bool all_in_range = true;
    for (size_t k = 0; k < count; k++) {
        uint64_t index = gc_load_bits(indices + 8 * k, 8, false);
        index += (int64_t)index < 0 ? array.length : 0;
        if (index < array.length)
            memcpy(items + k * width, array.data + (ptrdiff_t)index * array.stride, width);
        else
            all_in_range = false;
    }
    return all_in_range;
}

// Only the block's own lanes have indices.
static void gather(const gc_instruction *step, const gc_block *block, const uint8_t *indices,
                   uint8_t *items) {
    const gc_indexed array = block->batch->indexed[step->column];
    const size_t count = block->count * gc_max(block->items, 1), width = step->range.width;
    if (!(width == 1   ? gather_any(array, indices, count, 1, items)
          : width == 2 ? gather_any(array, indices, count, 2, items)
          : width == 4 ? gather_any(array, indices, count, 4, items)
                       : gather_any(array, indices, count, 8, items)))
        __atomic_store_n(block->batch->out_of_range, 1, __ATOMIC_RELAXED);
}

static void widen_items(const gc_instruction *step, const uint8_t *items, size_t count, gc_register *home) {
    if (step->range.big_endian)
        widen(home->bytes, items, count, step->type, true);
    else
        widen(home->bytes, items, count, step->type, false);
}

static const uint8_t *load_field(const gc_instruction *step, const gc_block *block, gc_register *home,
                                 gc_register *spare, size_t count) {
    const bool needs_no_widening = step->range.width == 8 || step->type == GC_F32;
    if (needs_no_widening && !step->range.big_endian) return dense_field(step, block, home);
    widen_items(step, dense_field(step, block, spare), count, home);
    return home->bytes;
}

static void operate(const gc_instruction *step, operand *operands, gc_register *registers, void *result,
                    size_t count) {
    const bool swaps = operands[step->left].constant && (step->op == GC_ADD || step->op == GC_MULTIPLY);
    const size_t left = swaps ? step->right : step->left, right = swaps ? step->left : step->right;
    const uint8_t *values = values_of(&operands[left], &registers[left], count);
    if (operands[right].constant)
        calculate_with_constant(step, result, values, operands[right].constant->constant, count);
    else
        calculate(step, result, values, operands[right].values, count);
}

static size_t count_flags(const uint64_t *flags, size_t words) {
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t word = 0; word < words; word++)
        count += gc_popcount(flags[word]);
    return count;
}

typedef struct {
    const gc_cpu_kernels *kernels;
    const gc_program *program;
    gc_register *registers; // with one spare after the program's own
} machine;

static const uint8_t *run_steps(const machine *m, const gc_instruction *first, const gc_instruction *last,
                                const gc_block *block, uint64_t *flags);

// Adds a block's set flags to each row's result. any and all need only to know whether there is one, or a
// clear one.
static void join_flags(const gc_instruction *step, const gc_block *block, const uint64_t *flags,
                       size_t first_row, uint64_t *results) {
    for (size_t k = 0, row = first_row; k < block->count; k++, row++) {
        const size_t set = count_flags_between(flags, k * block->items, (k + 1) * block->items);
        const uint64_t bit = UINT64_C(1) << row % 64;
        if (step->combine == GC_ADD) results[row] += set;
        if (step->combine == GC_OR) results[row / 64] |= set ? bit : 0;
        if (step->combine == GC_AND) results[row / 64] &= set < block->items ? ~bit : UINT64_MAX;
    }
}

// The body runs on as many whole rows as fill a block, or on a part of one row.
static void reduce(const machine *m, const gc_instruction *step, const gc_block *rows, uint64_t *results) {
    const gc_instruction *first = m->program->instructions + step->body,
                         *last = m->program->instructions + step->body_end - 1;
    const bool counts_flags = step->combine == GC_ADD && last->op == GC_FROM_FLAG,
               has_flags = counts_flags || step->type == GC_BOOL;
    // A lone test needs no register but for its flags, so more of its narrow items fit.
    const size_t lanes = has_flags && first == last - counts_flags && first->op == GC_TEST_FIELD
                             ? sizeof(gc_register) / first->range.width
                             : GC_BLOCK;
    const size_t rows_at_once = gc_max(lanes / step->items, 1), result_width = step->type == GC_F32 ? 4 : 8;
    if (has_flags)
        memset(results, step->combine == GC_AND ? 0xFF : 0,
               (counts_flags ? rows->count : gc_flag_words(rows->count)) * sizeof *results);
    partial_results held;
    for (size_t row = 0; row < rows->count; row += rows_at_once)
        for (size_t item = 0; item < step->items; item += lanes) {
            const gc_block block = {rows->batch, rows->first + row, gc_min(rows_at_once, rows->count - row),
                                    item, gc_min(lanes, step->items - item)};
            const uint8_t *values = run_steps(m, first, last - counts_flags, &block, NULL);
            if (has_flags)
                join_flags(step, &block, (const uint64_t *)values, row, results);
            else
                join_values(step, &block, values, &held, (uint8_t *)results + row * result_width);
        }
}

// Returns where the last instruction's result is: in `flags`, unless that is NULL. Lanes past the block's are
// left arbitrary.
static const uint8_t *run_steps(const machine *m, const gc_instruction *first, const gc_instruction *last,
                                const gc_block *block, uint64_t *flags) {
    const gc_cpu_kernels *kernels = m->kernels;
    const gc_program *program = m->program;
    gc_register *registers = m->registers;
    static const gc_range is_one = {.keep = 0xFF, .low = 1, .width = 1};
    const size_t lanes_per_row = gc_max(block->items, 1), words = gc_flag_words(block->count * lanes_per_row),
                 count = 64 * words;
    const uint64_t first_index = block->batch->first_index + block->first;
    gc_register *spare = &registers[program->registers];
    operand operands[GC_MAX_REGISTERS];
    for (const gc_instruction *step = first; step <= last; step++) {
        gc_register *home = &registers[step->result];
        uint64_t *result = step == last && flags ? flags : (uint64_t *)home->bytes;
        operands[step->result] = (operand){home->bytes, NULL};
        if (step->op == GC_TEST || step->op == GC_TEST_FIELD) {
            const uint8_t *values = step->op == GC_TEST
                                        ? values_of(&operands[step->left], &registers[step->left], count)
                                        : dense_field(step, block, spare);
            kernels->select[gc_lowest_bit(step->range.width)](&step->range, values, words, result);
        } else if (step->op == GC_FIELD) {
            operands[step->result].values = load_field(step, block, home, spare, count);
        } else if (step->op == GC_CONSTANT && step->type == GC_BOOL) {
            memset(result, step->constant ? 0xFF : 0, words * sizeof *result);
        } else if (step->op == GC_CONSTANT) {
            operands[step->result].constant = step;
        } else if (step->op == GC_REDUCE) {
            reduce(m, step, block, result);
        } else if (step->op == GC_INDEX && block->items) {
            for (size_t k = 0; k < count; k++)
                result[k] = first_index + k / lanes_per_row;
        } else if (step->op == GC_INDEX) {
            for (size_t k = 0; k < count; k++)
                result[k] = first_index + k;
        } else if (step->op == GC_IS_FIRST) {
            memset(result, 0, words * sizeof *result);
            for (size_t k = 0; block->first == 0 && !block->batch->has_previous && k < lanes_per_row; k += 64)
                result[k / 64] = gc_low_bits(lanes_per_row - k);
        } else if (step->op == GC_GATHER) {
            gather(step, block, values_of(&operands[step->left], &registers[step->left], count),
                   spare->bytes);
            widen_items(step, spare->bytes, count, home);
        } else if (step->op == GC_LOOKUP) {
            look_up(program->tables + step->constant,
                    values_of(&operands[step->left], &registers[step->left], count), count, spare->bytes);
            kernels->select[0](&is_one, spare->bytes, words, result);
        } else if (gc_is_comparison(step->op)) {
            operate(step, operands, registers, spare->bytes, count);
            kernels->select[0](&is_one, spare->bytes, words, result);
        } else {
            operate(step, operands, registers, result, count);
        }
    }
    return values_of(&operands[last->result], &registers[last->result], count);
}

static void interpret(const gc_cpu_kernels *kernels, const gc_program *program, const gc_block *block,
                      gc_register *registers, uint64_t *flags) {
    run_steps(&(machine){kernels, program, registers}, program->instructions + program->start,
              program->instructions + program->length - 1, block, flags);
}
