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

__device__ inline uint64_t load_field(const uint8_t *at, unsigned width, bool big_endian) {
    uint64_t bits = 0;
    if (reinterpret_cast<uintptr_t>(at) & (width - 1)) {
#pragma unroll
        for (unsigned byte = 0; byte < 8; byte++)
            if (byte < width) bits |= uint64_t{at[byte]} << 8 * byte;
    } else if (width == 4) {
        bits = *reinterpret_cast<const uint32_t *>(at);
    } else if (width == 8) {
        bits = *reinterpret_cast<const uint64_t *>(at);
    } else {
        bits = width == 2 ? *reinterpret_cast<const uint16_t *>(at) : *at;
    }
    if (!big_endian) return bits;
    return (uint64_t{__byte_perm(bits, 0, 0x0123)} << 32 | __byte_perm(bits >> 32, 0, 0x0123)) >>
           (64 - 8 * width);
}

__device__ inline uint64_t widen(uint64_t bits, gc_type type, unsigned width) {
    if (gc_is_signed(type)) return gc_sign_extend(bits, width);
    return type == GC_F16 ? gc_f16_to_f32_bits(uint32_t(bits)) : type == GC_BF16 ? bits << 16 : bits;
}

// The elements of one thread: where each starts, and its position in the whole array.
struct Batch {
    const uint8_t *elements[BATCH];
    uint64_t indices[BATCH];
};

// Sets the result of each element k from the bits of its operands, `left` and `right`.
#define FOR_BATCH(value)                                                                                     \
    _Pragma("unroll") for (int k = 0; k < BATCH; k++) {                                                      \
        [[maybe_unused]] const uint64_t left = lefts[32 * k], right = rights[32 * k];                        \
        results[32 * k] = (value);                                                                           \
    }                                                                                                        \
    return

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type):                                                                                \
        FOR_BATCH(to_register([](Operand a, [[maybe_unused]] Operand b) -> Result {                          \
            return expression;                                                                               \
        }(from_register<Operand>(left), from_register<Operand>(right))));

__device__ inline void execute(const gc_instruction &step, uint64_t *registers, const Batch &batch) {
    uint64_t *__restrict__ results = registers + step.result * BATCH * 32;
    const uint64_t *lefts = registers + step.left * BATCH * 32, *rights = registers + step.right * BATCH * 32;
    const gc_range &range = step.range;
    const auto field = [&](int k) {
        return load_field(batch.elements[k] + step.offset, range.width, range.big_endian);
    };

    switch (step.op) {
    case GC_CONSTANT: FOR_BATCH(step.constant);
    case GC_FIELD: FOR_BATCH(widen(field(k), gc_type(step.type), range.width));
    case GC_INDEX: FOR_BATCH(batch.indices[k]);
    case GC_IS_FIRST: FOR_BATCH(batch.indices[k] == 0);
    case GC_TEST_FIELD: FOR_BATCH(gc_in_range(&range, field(k), range.width));
    case GC_TEST: FOR_BATCH(gc_in_range(&range, left, range.width));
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

__device__ inline void select_program(const gc_launch &job) {
    extern __shared__ uint64_t register_file[];
    uint64_t *registers = register_file + warp_in_block() * job.registers * BATCH * 32 + lane_index();
    const uint64_t group = warp_in_grid(), group_start = group * job.group_size;
    if (group_start >= job.count) return;
    const uint64_t *answers = registers + job.program[job.program_length - 1].result * BATCH * 32;

    unsigned count = 0;
    for (uint64_t first = group_start; first < group_start + job.group_size; first += BATCH * 32) {
        Batch batch;
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            // Lanes past the end repeat the last element, and their flags are dropped.
            const uint64_t index = min(first + 32 * k + lane_index(), job.count - 1);
            batch.elements[k] = job.input + index * job.element_size;
            batch.indices[k] = job.first_index + index;
        }
        for (unsigned step = 0; step < job.program_length; step++)
            execute(gc_instruction(job.program[step]), registers, batch);

#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const uint64_t word = first / 32 + k;
            const uint32_t present = __ballot_sync(ALL_LANES, 32 * word + lane_index() < job.count);
            uint32_t flags = __ballot_sync(ALL_LANES, answers[32 * k] != 0);
            if (job.mask && present) flags &= reinterpret_cast<const uint32_t *>(job.mask)[word];
            flags = (job.invert ? ~flags : flags) & present;
            if (lane_index() == 0) reinterpret_cast<uint32_t *>(job.flags)[word] = flags;
            count += __popc(flags);
        }
    }
    if (lane_index() == 0) job.offsets[group] = count;
}
