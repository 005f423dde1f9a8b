// The block interpreter, as plain loops. Each instruction set's file includes it, so that the compiler
// vectorises it for that set.
#pragma once
#include "backends/cpu/arithmetic.h"
#include "backends/cpu/join.h"
#include "backends/cpu/load.h"
#include "backends/cpu/lookup.h"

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

// Runs the body on one piece of some rows: on as many whole rows as fill a block, or on a part of one row.
static void reduce_piece(const machine *m, const reduction *r, const gc_block *piece, size_t first_row,
                         uint64_t *results) {
    const size_t rows_at_once = gc_max(r->lanes / r->step->items, 1), width = r->step->type == GC_F32 ? 4 : 8;
    partial_results partials;
    for (size_t row = 0; row < piece->count; row += rows_at_once)
        for (size_t item = 0; item < piece->items; item += r->lanes) {
            const gc_block block = {piece->batch, piece->first + row,
                                    gc_min(rows_at_once, piece->count - row), piece->first_item + item,
                                    gc_min(r->lanes, piece->items - item)};
            const uint8_t *values = run_steps(m, r->first, r->last, &block, NULL);
            if (r->has_flags)
                join_flags(r->step, &block, (const uint64_t *)values, first_row + row, results);
            else
                join_items(r, &block, values, partials.bytes + row * r->partials * width);
        }
    if (!r->has_flags) join_partials(r, piece, &partials, (uint8_t *)results + first_row * width);
}

GC_OUT_OF_LINE void reduce(const machine *m, const gc_instruction *step, const gc_block *rows,
                           uint64_t *results) {
    const reduction r = reduction_for(m->program, step);
    if (r.has_flags)
        memset(results, step->combine == GC_AND ? 0xFF : 0,
               (step->combine == GC_ADD ? rows->count : gc_flag_words(rows->count)) * sizeof *results);
    const size_t group = r.has_flags ? rows->count : MOST_HELD_PARTIALS / r.partials;
    const size_t piece_items = r.has_flags ? step->items : GC_PIECE_ITEMS;
    for (size_t row = 0; row < rows->count; row += group)
        for (size_t item = 0; item < step->items; item += piece_items) {
            const gc_block piece = {rows->batch, rows->first + row, gc_min(group, rows->count - row), item,
                                    gc_min(piece_items, step->items - item)};
            reduce_piece(m, &r, &piece, row, results);
        }
}

static void write_positions(const gc_instruction *step, const gc_block *block, size_t words,
                            uint64_t *result) {
    const size_t lanes_per_row = gc_max(block->items, 1);
    const uint64_t first_index = block->batch->first_index + block->first;
    if (step->op == GC_IS_FIRST) {
        memset(result, 0, words * sizeof *result);
        for (size_t k = 0; block->first == 0 && !block->batch->has_previous && k < lanes_per_row; k += 64)
            result[k / 64] = gc_low_bits(lanes_per_row - k);
    } else if (block->items) {
        for (size_t k = 0; k < 64 * words; k++)
            result[k] = first_index + k / lanes_per_row;
    } else {
        for (size_t k = 0; k < 64 * words; k++)
            result[k] = first_index + k;
    }
}

GC_OUT_OF_LINE void run_step(const machine *m, const gc_instruction *step, const gc_block *block,
                             size_t words, operand *operands, uint64_t *result) {
    static const gc_range is_one = {.keep = 0xFF, .low = 1, .width = 1};
    const gc_cpu_kernels *kernels = m->kernels;
    gc_register *registers = m->registers, *spare = &registers[m->program->registers];
    const size_t count = 64 * words;
    switch (step->op) {
    case GC_CONSTANT: memset(result, step->constant ? 0xFF : 0, words * sizeof *result); break;
    case GC_INDEX:
    case GC_IS_FIRST: write_positions(step, block, words, result); break;
    case GC_REDUCE: reduce(m, step, block, result); break;
    case GC_TEST_FIELD:
        kernels->select[gc_lowest_bit(step->range.width)](&step->range, dense_field(step, block, spare),
                                                          words, result);
        break;
    case GC_TEST:
        kernels->select[gc_lowest_bit(step->range.width)](
            &step->range, values_of(&operands[step->left], &registers[step->left], count), words, result);
        break;
    case GC_GATHER:
        gather(step, block, values_of(&operands[step->left], &registers[step->left], count), spare->bytes);
        widen(step, spare->bytes, words, &registers[step->result]);
        break;
    case GC_LOOKUP:
        look_up(m->program->tables + step->constant,
                values_of(&operands[step->left], &registers[step->left], count), count, spare->bytes);
        kernels->select[0](&is_one, spare->bytes, words, result);
        break;
    default:
        operate(step, operands, registers, gc_is_comparison(step->op) ? (void *)spare->bytes : result, count);
        if (gc_is_comparison(step->op)) kernels->select[0](&is_one, spare->bytes, words, result);
        break;
    }
}

// Returns where the last instruction's result is: in `flags`, unless that is NULL. Lanes past the block's are
// left arbitrary. Only the instructions that take the least time are done here, which keeps the loop light.
static const uint8_t *run_steps(const machine *m, const gc_instruction *first, const gc_instruction *last,
                                const gc_block *block, uint64_t *flags) {
    gc_register *registers = m->registers;
    const size_t words = (block->count * gc_max(block->items, 1) + 63) / 64;
    operand operands[GC_MAX_REGISTERS + GC_MOST_SHARED_FIELDS];
    for (const gc_instruction *step = first; step <= last; step++) {
        gc_register *home = &registers[step->result];
        if (step->op == GC_FIELD) {
            operands[step->result] =
                (operand){load_field(step, block, home, &registers[m->program->registers], words), NULL};
        } else if (step->op == GC_CONSTANT && step->type != GC_BOOL) {
            operands[step->result] = (operand){home->bytes, step};
        } else if (gc_partner(step) > step && gc_partner(step) <= last) {
            operate_in_pair(step, operands, registers, 64 * words);
            step = gc_partner(step);
        } else {
            operands[step->result] = (operand){home->bytes, NULL};
            run_step(m, step, block, words, operands,
                     step == last && flags ? flags : (uint64_t *)home->bytes);
        }
    }
    return values_of(&operands[last->result], &registers[last->result], 64 * words);
}

static const uint8_t *interpret(const gc_cpu_kernels *kernels, const gc_program *program,
                                const gc_block *block, gc_register *registers, uint64_t *flags) {
    return run_steps(&(machine){kernels, program, registers}, program->instructions + program->start,
                     program->instructions + program->length - 1, block, flags);
}
