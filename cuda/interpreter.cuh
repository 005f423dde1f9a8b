// Step 1 of the Blelloch pipeline, for any predicate on any layout. Each thread carries a few elements
// through every instruction; the registers are 64-bit words of shared memory, a flag being 0 or 1.
#pragma once
#include "pred/operations.h"
#include "warp.cuh"

constexpr int BATCH = GC_INTERPRETER_BATCH;

template <typename T> __device__ inline T from_register(uint64_t bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T> __device__ inline uint64_t to_register(T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

__device__ inline uint64_t widen(uint64_t bits, gc_type type, unsigned width) {
    if (gc_is_signed(type)) return gc_sign_extend(bits, width);
    return type == GC_F16 ? gc_f16_to_f32_bits(uint32_t(bits)) : type == GC_BF16 ? bits << 16 : bits;
}

// The elements of one thread, which are 32 apart.
struct Batch {
    const uint8_t *base;
    uint32_t offsets[BATCH];
    uint32_t unaligned_bits; // set in some element's address
    uint64_t first_index;
};

#define EACH_IN_BATCH _Pragma("unroll") for (int k = 0; k < BATCH; k++)

template <typename T>
__device__ inline void load_each(uint64_t *bits, const uint8_t *base, const Batch &batch) {
    EACH_IN_BATCH bits[k] = __ldg(reinterpret_cast<const T *>(base + batch.offsets[k]));
}

// Every choice is made outside the loops, so that a batch's loads are in flight together.
__device__ inline void load_fields(uint64_t *bits, const gc_instruction &step, const Batch &batch) {
    const uint8_t *base = batch.base + step.offset;
    const unsigned width = step.range.width;
    if (width == 1 || ((batch.unaligned_bits | step.offset) & (width - 1))) {
        EACH_IN_BATCH bits[k] = 0;
#pragma unroll 1
        for (int byte = width - 1; byte >= 0; byte--)
            EACH_IN_BATCH bits[k] = bits[k] << 8 | __ldg(base + byte + batch.offsets[k]);
    } else if (width == 4) {
        load_each<uint32_t>(bits, base, batch);
    } else if (width == 8) {
        load_each<uint64_t>(bits, base, batch);
    } else {
        load_each<uint16_t>(bits, base, batch);
    }
    if (!step.range.big_endian) return;
    EACH_IN_BATCH bits[k] =
        (uint64_t{__byte_perm(bits[k], 0, 0x0123)} << 32 | __byte_perm(bits[k] >> 32, 0, 0x0123)) >>
        (64 - 8 * width);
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
    if (step.op == GC_FIELD || step.op == GC_TEST_FIELD) {
        load_fields(lefts, step, batch);
    } else {
        EACH_IN_BATCH lefts[k] = registers[(step.left * BATCH + k) * 32];
    }
    EACH_IN_BATCH rights[k] = registers[(step.right * BATCH + k) * 32];

    switch (step.op) {
    case GC_CONSTANT: FOR_BATCH(step.constant);
    case GC_FIELD: FOR_BATCH(widen(left, gc_type(step.type), range.width));
    case GC_INDEX: FOR_BATCH(batch.first_index + 32 * k);
    case GC_IS_FIRST: FOR_BATCH(batch.first_index + 32 * k == 0);
    case GC_TEST_FIELD:
    case GC_TEST: FOR_BATCH(gc_range_contains(&range, left, range.width));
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

__device__ inline void select_program(const gc_launch_params &job) {
    extern __shared__ uint64_t register_file[];
    uint64_t *registers = register_file + warp_in_block() * job.registers * BATCH * 32 + lane_index();
    const uint64_t group = warp_in_grid(), group_start = group * job.group_size;
    if (group_start >= job.count) return;
    const uint64_t *answers = registers + job.program[job.program_length - 1].result * BATCH * 32;

    unsigned kept = 0;
    for (uint64_t first = group_start; first < group_start + job.group_size; first += BATCH * 32) {
        // Lanes past the end repeat the last element, and their flags are dropped.
        const uint64_t base = min(first, job.count - 1);
        const unsigned count = part_below(first, BATCH * 32, job.count);
        Batch batch = {job.input + base * job.element_size,
                       {},
                       uint32_t(reinterpret_cast<uintptr_t>(job.input)) | job.element_size,
                       job.first_index + first + lane_index()};
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            batch.offsets[k] = min(32 * k + lane_index(), max(count, 1) - 1) * job.element_size;
        for (unsigned step = 0; step < job.program_length; step++)
            execute(gc_instruction(job.program[step]), registers, batch);

#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint64_t word = first / 32 + k;
            const uint32_t present = __ballot_sync(ALL_LANES, 32 * k + lane_index() < count);
            uint32_t flags = __ballot_sync(ALL_LANES, answers[32 * k] != 0);
            if (job.mask && present) flags &= reinterpret_cast<const uint32_t *>(job.mask)[word];
            flags = (job.invert ? ~flags : flags) & present;
            if (lane_index() == 0) reinterpret_cast<uint32_t *>(job.flags)[word] = flags;
            kept += __popc(flags);
        }
    }
    if (lane_index() == 0) job.offsets[group] = kept;
}
