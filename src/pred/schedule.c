// Evaluating the more demanding operand first (Sethi and Ullman) keeps the registers near the logarithm of
// the predicate's size. There is no recursion, since a long sum is a very deep tree.
#include "pred/schedule.h"

#include "base/bits.h"
#include "base/buffer.h"

#include <stdlib.h>

typedef struct {
    uint32_t demand;  // registers needed to compute it
    uint32_t readers; // that have yet to run
    uint32_t caller;  // the step to go back to
    uint8_t result_register;
    bool is_done;
} state;

static bool has_operands(const gc_step *step) {
    return gc_arity(step->instruction.op) > 0;
}

// Returns how many steps are needed.
static uint32_t count_needs(const gc_step *steps, uint32_t root, state *states) {
    for (uint32_t id = 0; id <= root; id++) {
        const uint32_t left = states[steps[id].left].demand, right = states[steps[id].right].demand;
        const bool is_tie = left == right && steps[id].left != steps[id].right;
        states[id].demand = has_operands(&steps[id]) ? (uint32_t)gc_max(left, right) + is_tie : 1;
    }
    uint32_t needed = 0;
    states[root].readers = 1;
    for (uint32_t id = root + 1; id-- > 0;) {
        if (!states[id].readers) continue;
        needed++;
        if (!has_operands(&steps[id])) continue;
        states[steps[id].left].readers++;
        states[steps[id].right].readers++;
    }
    return needed;
}

static uint8_t read_operand(state *operand, uint64_t *busy) {
    if (--operand->readers == 0) *busy &= ~(UINT64_C(1) << operand->result_register);
    return operand->result_register;
}

static bool refuse_registers(gc_error *error) {
    return gc_fail(error, GC_BAD_PREDICATE, "it holds more than %d values at once; simplify it",
                   GC_MAX_REGISTERS);
}

static bool emit_in_order(const gc_step *steps, uint32_t root, state *states, gc_program *program,
                          gc_error *error) {
    uint64_t busy = 0;
    for (uint32_t id = root; !states[root].is_done;) {
        const gc_step *step = &steps[id];
        state *left = &states[step->left], *right = &states[step->right];
        if (has_operands(step) && !(left->is_done && right->is_done)) {
            const bool right_first = left->is_done || (!right->is_done && right->demand > left->demand);
            (right_first ? right : left)->caller = id;
            id = right_first ? step->right : step->left;
            continue;
        }
        gc_instruction instruction = step->instruction;
        instruction.result = (uint8_t)gc_lowest_bit(~busy);
        if (instruction.result == GC_MAX_REGISTERS) return refuse_registers(error);
        busy |= UINT64_C(1) << instruction.result;
        if (has_operands(step)) {
            instruction.left = read_operand(left, &busy);
            instruction.right = read_operand(right, &busy);
        }
        program->registers = (uint32_t)gc_max(program->registers, instruction.result + 1U);
        program->instructions[program->length++] = instruction;
        states[id].result_register = instruction.result;
        states[id].is_done = true;
        id = states[id].caller;
    }
    return true;
}

static bool schedule_one(const gc_step *steps, uint32_t root, gc_program *program, gc_error *error) {
    state *states = gc_allocate(root + 1, sizeof *states, error);
    if (!states) return false;
    *program = (gc_program){.instructions =
                                gc_allocate(count_needs(steps, root, states), sizeof(gc_instruction), error)};
    const bool ok = program->instructions && emit_in_order(steps, root, states, program, error);
    free(states);
    return ok;
}

static bool append_body(const gc_step *steps, gc_instruction *reduction, uint32_t first_register,
                        gc_buffer *all, uint32_t *registers, gc_error *error) {
    gc_program body = {0};
    bool ok = schedule_one(steps, reduction->body, &body, error) &&
              (first_register + body.registers <= GC_MAX_REGISTERS || refuse_registers(error));
    for (gc_instruction *step = body.instructions; ok && step < body.instructions + body.length; step++) {
        step->result = (uint8_t)(step->result + first_register);
        step->left = (uint8_t)(step->left + first_register);
        step->right = (uint8_t)(step->right + first_register);
    }
    reduction->body = (uint32_t)GC_COUNT(*all, gc_instruction);
    reduction->body_end = reduction->body + body.length;
    *registers = (uint32_t)gc_max(*registers, first_register + body.registers);
    ok = ok && gc_buffer_append(all, body.instructions, body.length * sizeof(gc_instruction), error);
    free(body.instructions);
    return ok;
}

bool gc_schedule(const gc_step *steps, uint32_t root, gc_program *program, gc_error *error) {
    bool ok = schedule_one(steps, root, program, error);
    const uint32_t own_registers = program->registers;
    gc_buffer all = {0};
    for (uint32_t k = 0; ok && k < program->length; k++)
        if (program->instructions[k].op == GC_REDUCE) {
            program->instructions[k].constant = program->reductions++;
            ok = append_body(steps, &program->instructions[k], own_registers, &all, &program->registers,
                             error);
        }
    program->start = (uint32_t)GC_COUNT(all, gc_instruction);
    if (ok && program->start &&
        gc_buffer_append(&all, program->instructions, program->length * sizeof(gc_instruction), error)) {
        free(program->instructions);
        program->instructions = gc_duplicate(all.data, all.size, error);
        program->length += program->start;
    }
    gc_buffer_release(&all);
    return error->code == GC_OK;
}
