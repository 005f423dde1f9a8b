// Step 1 of the Blelloch pipeline, for any predicate on any layout. Each thread carries a few elements
// through every instruction; the registers are in shared memory.
#pragma once
#include "reduce.cuh"

constexpr int BATCH = GC_INTERPRETER_BATCH;

__device__ inline uint64_t widen(uint64_t bits, gc_type type, unsigned width) {
    if (gc_is_signed(type)) return gc_sign_extend(bits, width);
    return gc_is_float(type) && width < 4 ? gc_widen_to_f32_bits(type, uint32_t(bits)) : bits;
}

__device__ inline uint64_t reverse_bytes(uint64_t bits) {
    const uint64_t low = __byte_perm(bits, 0, 0x0123), high = __byte_perm(bits >> 32, 0, 0x0123);
    return low << 32 | high;
}

// What one thread works on: elements that are 32 apart, or else in a reduction's body adjacent items of one
// element.
struct Batch {
    const gc_interpreter_params &params;
    uint64_t first;
    unsigned step, first_item, items;

    // Lanes past the end repeat the last element or item, and their results are dropped.
    __device__ uint64_t element(int k) const {
        return min(first + step * k, params.count - 1);
    }
    __device__ unsigned item(int k) const {
        return min(first_item + k, items - 1);
    }
};

#define EACH_IN_BATCH _Pragma("unroll") for (int k = 0; k < BATCH; k++)

template <typename T> __device__ inline void load_each(uint64_t *bits, const uint8_t *const *fields) {
    EACH_IN_BATCH bits[k] = __ldg(reinterpret_cast<const T *>(fields[k]));
}

// Every choice is made outside the loops, so that a batch's loads are in flight together.
__device__ inline void load_fields(uint64_t *bits, const gc_instruction &step, const Batch &batch) {
    const gc_column column = batch.params.columns[step.column];
    const uint8_t *before_first = step.previous && batch.params.has_previous ? column.previous : column.data;
    const uint8_t *fields[BATCH];
    EACH_IN_BATCH {
        const int64_t row = int64_t(batch.element(k)) - step.previous;
        fields[k] = (row < 0 ? before_first : column.data + row * column.stride) + step.offset +
                    (step.items ? batch.item(k) * step.range.width : 0);
    }
    const unsigned width = step.range.width;
    const uintptr_t address_bits = reinterpret_cast<uintptr_t>(column.data + step.offset) |
                                   reinterpret_cast<uintptr_t>(before_first + step.offset) | column.stride;
    if (width == 1 || address_bits & (width - 1)) {
        EACH_IN_BATCH bits[k] = 0;
#pragma unroll 1
        for (int byte = width - 1; byte >= 0; byte--)
            EACH_IN_BATCH bits[k] = bits[k] << 8 | __ldg(fields[k] + byte);
    } else if (width == 4) {
        load_each<uint32_t>(bits, fields);
    } else if (width == 8) {
        load_each<uint64_t>(bits, fields);
    } else {
        load_each<uint16_t>(bits, fields);
    }
    if (step.range.big_endian) EACH_IN_BATCH bits[k] = reverse_bytes(bits[k]) >> (64 - 8 * width);
}

__device__ inline void join_pieces(uint64_t *joined, const gc_instruction &reduction, const Batch &batch) {
    const uint64_t *results[BATCH];
    EACH_IN_BATCH results[k] = pieces_of(batch.params.pieces, reduction.constant, batch.element(k));
    EACH_IN_BATCH joined[k] = results[k][0];
#pragma unroll 1
    for (unsigned piece = 1; piece < gc_piece_count(reduction.items); piece++) {
        uint64_t next[BATCH];
        EACH_IN_BATCH next[k] = results[k][piece];
        EACH_IN_BATCH joined[k] = join(reduction.combine, reduction.type, joined[k], next[k]);
    }
}

__device__ inline uint64_t gather_item(const gc_interpreter_params &params, const gc_instruction &step,
                                       uint64_t index) {
    const gc_indexed &array = params.indexed[step.column];
    index += int64_t(index) < 0 ? array.length : 0;
    if (index >= array.length) {
        *params.out_of_range = 1;
        return 0;
    }
    const uint8_t *item = array.data + int64_t(index) * array.stride;
    switch (step.range.width) {
    case 1: return __ldg(item);
    case 2: return __ldg(reinterpret_cast<const uint16_t *>(item));
    case 4: return __ldg(reinterpret_cast<const uint32_t *>(item));
    default: return __ldg(reinterpret_cast<const uint64_t *>(item));
    }
}

// Sets the result of each element k from the bits of its operands, `left` and `right`.
#define FOR_BATCH(value)                                                                                     \
    EACH_IN_BATCH {                                                                                          \
        [[maybe_unused]] const uint64_t left = lefts[k], right = rights[k];                                  \
        results[32 * k] = (value);                                                                           \
    }                                                                                                        \
    return

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type):                                                                                \
        FOR_BATCH(to_register([](Operand a, [[maybe_unused]] Operand b) -> Result {                          \
            return expression;                                                                               \
        }(from_register<Operand>(left), from_register<Operand>(right))));

__device__ inline void execute(const gc_instruction &step, uint64_t *registers, const Batch &batch) {
    uint64_t *results = registers + step.result * BATCH * 32, lefts[BATCH], rights[BATCH];
    const gc_range &range = step.range;
    if (gc_reads_field(gc_op(step.op))) {
        load_fields(lefts, step, batch);
    } else {
        EACH_IN_BATCH lefts[k] = registers[(step.left * BATCH + k) * 32];
    }
    EACH_IN_BATCH rights[k] = registers[(step.right * BATCH + k) * 32];

    switch (step.op) {
    case GC_CONSTANT: FOR_BATCH(step.constant);
    case GC_FIELD: FOR_BATCH(widen(left, gc_type(step.type), range.width));
    case GC_INDEX: FOR_BATCH(batch.params.first_index + batch.element(k));
    case GC_IS_FIRST: FOR_BATCH(batch.element(k) == 0 && !batch.params.has_previous);
    case GC_REDUCE: join_pieces(lefts, step, batch); FOR_BATCH(left);
    case GC_TEST_FIELD:
    case GC_TEST: FOR_BATCH(gc_range_contains(&range, left, range.width));
    case GC_LOOKUP:
        FOR_BATCH(
            gc_table_contains(reinterpret_cast<const uint64_t *>(batch.params.tables) + step.constant, left));
    case GC_GATHER: FOR_BATCH(widen(gather_item(batch.params, step, left), gc_type(step.type), range.width));
    case GC_FROM_FLAG: FOR_BATCH(left);
    case GC_NOT: FOR_BATCH(left ^ 1);
    case GC_AND: FOR_BATCH(left & right);
    case GC_OR: FOR_BATCH(left | right);
    case GC_XOR: FOR_BATCH(left ^ right);
    }
    switch (GC_OPCODE(step.op, step.type)) {
        GC_OPERATIONS(OPERATION)
        GC_COMPARISONS(OPERATION)
    }
}

#undef OPERATION
#undef FOR_BATCH
#undef EACH_IN_BATCH

__device__ inline uint64_t *own_registers(const gc_interpreter_params &params) {
    extern __shared__ uint64_t register_file[];
    return register_file + warp_in_block() * params.registers * BATCH * 32 + lane_index();
}

struct InterpretedBody {
    static_assert(BATCH == GC_PARTIALS_PER_LANE);
    static constexpr unsigned TURNS_AT_ONCE = 1;
    const gc_interpreter_params &params;
    const uint32_t first_step, end_step;
    uint64_t *const registers;

    __device__ void evaluate(uint64_t *values, uint64_t row, unsigned item, unsigned end) const {
        for (unsigned step = first_step; step < end_step; step++)
            execute(gc_instruction(params.program[step]), registers, {params, row, 0, item, end});
        const uint64_t *results = registers + params.program[end_step - 1].result * BATCH * 32;
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            values[k] = results[32 * k];
    }
};

__device__ inline void reduce_rows(const gc_interpreter_params &params) {
    const gc_instruction &step = params.program[params.reduction];
    reduce_pieces(gc_facts_of_reduction(&step), params.pieces,
                  InterpretedBody{params, step.body, step.body_end, own_registers(params)});
}

__device__ inline void select_program(const gc_interpreter_params &params) {
    uint64_t *registers = own_registers(params);
    const uint64_t group = warp_in_grid(), group_start = group * params.selection.group_size;
    if (group_start >= params.count) return;
    const uint64_t *answers = registers + params.program[params.program_length - 1].result * BATCH * 32;

    unsigned kept = 0;
    for (uint64_t first = group_start; first < group_start + params.selection.group_size;
         first += BATCH * 32) {
        const Batch batch = {params, first + lane_index(), 32, 0, 0};
        for (unsigned step = params.program_start; step < params.program_length; step++)
            execute(gc_instruction(params.program[step]), registers, batch);

#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint32_t flags =
                __ballot_sync(ALL_LANES, answers[32 * k] != 0 && batch.first + 32 * k < params.count);
            if (lane_index() == 0)
                reinterpret_cast<uint32_t *>(params.selection.flags)[first / 32 + k] = flags;
            kept += __popc(flags);
        }
    }
    if (lane_index() == 0) params.selection.offsets[group] = kept;
}
