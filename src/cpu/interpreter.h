// The block interpreter, as plain loops. Each instruction set's file includes it, so that the compiler
// vectorises it for that set.
#pragma once
#include "cpu/kernels.h"
#include "pred/operations.h"

GC_INLINE void gather_any(uint8_t *restrict out, const uint8_t *restrict field, ptrdiff_t stride,
                          size_t count, size_t width) {
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++)
        memcpy(out + k * width, field + (ptrdiff_t)k * stride, width);
}

static void gather(uint8_t *out, const uint8_t *field, ptrdiff_t stride, size_t count, size_t width) {
    if (stride == (ptrdiff_t)width) {
        memcpy(out, field, count * width);
        return;
    }
    switch (width) {
    case 1: gather_any(out, field, stride, count, 1); break;
    case 2: gather_any(out, field, stride, count, 2); break;
    case 4: gather_any(out, field, stride, count, 4); break;
    default: gather_any(out, field, stride, count, 8); break;
    }
}

// One field of each element, as a dense array that can be read in whole words of 64. It is the column itself
// where that will do, and else a copy in `spare`.
static const uint8_t *dense_field(const gc_instruction *step, const gc_block *block, gc_register *spare) {
    const gc_column *column = &block->batch->columns[step->column];
    const uint8_t *field = gc_block_rows(block, step->column) + step->offset;
    const size_t width = step->range.width;
    if (step->previous && block->first == 0) {
        if (block->batch->has_previous) memcpy(spare->bytes, column->previous + step->offset, width);
        gather(spare->bytes + width, field, column->stride, block->count - 1, width);
        return spare->bytes;
    }
    if (step->previous) field -= column->stride;
    if (column->stride == (ptrdiff_t)width && block->count % 64 == 0) return field;
    gather(spare->bytes, field, column->stride, block->count, width);
    return spare->bytes;
}

GC_INLINE void widen_any(void *restrict out, const uint8_t *restrict in, size_t count, gc_type type,
                         size_t width, bool big_endian) {
    for (size_t k = 0; k < count; k++) {
        const uint64_t bits = gc_load_bits(in + k * width, width, big_endian);
        if (type == GC_F16)
            ((uint32_t *)out)[k] = gc_f16_to_f32_bits((uint32_t)bits);
        else if (type == GC_BF16 || type == GC_F32)
            ((uint32_t *)out)[k] = (uint32_t)bits << (32 - 8 * width);
        else
            ((uint64_t *)out)[k] = gc_is_signed(type) ? (uint64_t)gc_sign_extend(bits, width) : bits;
    }
}

GC_INLINE void widen(void *out, const uint8_t *in, size_t count, gc_type type, bool big_endian) {
    switch (type) {
    case GC_I8: widen_any(out, in, count, GC_I8, 1, big_endian); break;
    case GC_U8: widen_any(out, in, count, GC_U8, 1, big_endian); break;
    case GC_I16: widen_any(out, in, count, GC_I16, 2, big_endian); break;
    case GC_U16: widen_any(out, in, count, GC_U16, 2, big_endian); break;
    case GC_F16: widen_any(out, in, count, GC_F16, 2, big_endian); break;
    case GC_BF16: widen_any(out, in, count, GC_BF16, 2, big_endian); break;
    case GC_I32: widen_any(out, in, count, GC_I32, 4, big_endian); break;
    case GC_U32: widen_any(out, in, count, GC_U32, 4, big_endian); break;
    case GC_F32: widen_any(out, in, count, GC_F32, 4, big_endian); break;
    default: widen_any(out, in, count, GC_U64, 8, big_endian); break;
    }
}

// Sets `count` results, where `a` and `b` are the operands at k.
#define FOR_EACH(Operand, Result, count, expression)                                                         \
    for (size_t k = 0; k < (count); k++) {                                                                   \
        __attribute__((unused)) const Operand a = ((const Operand *)left)[k],                                \
                                              b = ((const Operand *)right)[k];                               \
        ((Result *)result)[k] = (Result)(expression);                                                        \
    }                                                                                                        \
    break

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type): FOR_EACH(Operand, Result, count, expression);

static void calculate(const gc_instruction *step, void *restrict result, const void *restrict left,
                      const void *restrict right, size_t count) {
    switch (GC_OPCODE(step->op, step->type)) {
        GC_OPERATIONS(OPERATION)
        GC_LIBM_OPERATIONS(OPERATION)
        GC_COMPARISONS(OPERATION)
    case GC_OPCODE(GC_NOT, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, ~a);
    case GC_OPCODE(GC_AND, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a & b);
    case GC_OPCODE(GC_OR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a | b);
    case GC_OPCODE(GC_XOR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, a ^ b);
    case GC_OPCODE(GC_FROM_FLAG, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count, gc_flag(left, k));
    case GC_OPCODE(GC_CONSTANT, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, -step->constant);
    case GC_OPCODE(GC_CONSTANT, GC_F32): FOR_EACH(uint32_t, uint32_t, count, step->constant);
    default: FOR_EACH(uint64_t, uint64_t, count, step->constant);
    }
}

#undef OPERATION
#undef FOR_EACH

static void look_up(const uint64_t *restrict table, const uint64_t *restrict keys, size_t count,
                    uint8_t *restrict found) {
    for (size_t k = 0; k < count; k++)
        found[k] = gc_table_contains(table, keys[k]);
}

static size_t count_flags(const uint64_t *flags, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += gc_popcount(flags[word]);
    return count;
}

// The last instruction's result goes to `flags`, where bits past the count are left arbitrary. There is one
// spare register after the program's own.
static void interpret(const gc_cpu_kernels *kernels, const gc_program *program, const gc_block *block,
                      gc_register *registers, uint64_t *flags) {
    static const gc_range is_one = {.keep = 0xFF, .low = 1, .width = 1};
    const size_t words = gc_flag_words(block->count), count = 64 * words;
    const uint64_t first_index = block->batch->first_index + block->first;
    gc_register *spare = &registers[program->registers];
    const gc_instruction *last = &program->instructions[program->length - 1];
    for (const gc_instruction *step = program->instructions; step <= last; step++) {
        uint64_t *result = step == last ? flags : (uint64_t *)registers[step->result].bytes;
        const uint8_t *left = registers[step->left].bytes, *right = registers[step->right].bytes;
        if (step->op == GC_TEST || step->op == GC_TEST_FIELD) {
            const uint8_t *values = step->op == GC_TEST ? left : dense_field(step, block, spare);
            kernels->select[gc_lowest_bit(step->range.width)](&step->range, values, words, result);
        } else if (step->op == GC_FIELD && step->range.big_endian) {
            widen(result, dense_field(step, block, spare), count, step->type, true);
        } else if (step->op == GC_FIELD) {
            widen(result, dense_field(step, block, spare), count, step->type, false);
        } else if (step->op == GC_INDEX) {
            for (size_t k = 0; k < count; k++)
                result[k] = first_index + k;
        } else if (step->op == GC_IS_FIRST) {
            memset(result, 0, words * sizeof *result);
            result[0] = block->first == 0 && !block->batch->has_previous;
        } else if (step->op == GC_LOOKUP) {
            look_up(program->tables + step->constant, (const uint64_t *)left, count, spare->bytes);
            kernels->select[0](&is_one, spare->bytes, words, result);
        } else if (gc_is_comparison(step->op)) {
            calculate(step, spare->bytes, left, right, count);
            kernels->select[0](&is_one, spare->bytes, words, result);
        } else {
            calculate(step, result, left, right, count);
        }
    }
}
