// Runs a batch through the kernels a block at a time, so that each block is packed while it is still in
// the first-level cache.
#include "cpu/cpu.h"

#include "cpu/kernels.h"

#include <stdlib.h>

typedef struct {
    gc_backend backend;
    gc_cpu_kernels kernels;
} cpu_backend;

typedef struct {
    const gc_cpu_kernels *kernels;
    gc_task task;
    gc_buffer registers;
} cpu_lane;

bool gc_cpu_kernel_is_built(gc_kernel kernel) {
#if defined(__x86_64__)
    if (kernel == GC_AVX2 || kernel == GC_AVX512) return true;
#elif defined(__aarch64__)
    if (kernel == GC_NEON) return true;
#endif
    return kernel == GC_SCALAR;
}

bool gc_cpu_can_run(gc_kernel kernel) {
#if defined(__x86_64__)
    if (kernel == GC_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    if (kernel == GC_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return gc_cpu_kernel_is_built(kernel);
}

gc_kernel gc_best_cpu_kernel(void) {
    gc_kernel kernel = GC_NEON;
    while (!gc_cpu_can_run(kernel))
        kernel--;
    return kernel;
}

static void install(gc_cpu_kernels *kernels, gc_kernel kernel) {
    gc_install_scalar(kernels);
#if defined(__x86_64__)
    if (kernel >= GC_AVX2) gc_install_avx2(kernels);
    if (kernel == GC_AVX512) gc_install_avx512(kernels);
    if (kernel == GC_AVX512 && __builtin_cpu_supports("avx512vbmi2")) gc_install_avx512_vbmi2(kernels);
#elif defined(__aarch64__)
    if (kernel == GC_NEON) gc_install_neon(kernels);
#endif
}

// Copying a fixed number of bytes, at least a record's, is much faster than copying the exact number.
GC_INLINE uint8_t *pack_records(const gc_block *block, const uint64_t *flags, uint8_t *out, size_t copied) {
    const size_t size = block->element_size;
    const uint8_t *elements = block->elements;
    for (size_t word = 0; word < gc_flag_words(block->count); word++, elements += 64 * size)
        for (uint64_t left = flags[word]; left; left &= left - 1, out += size)
            memcpy(out, elements + gc_lowest_bit(left) * size, copied);
    return out;
}

static void pack(const cpu_lane *lane, const gc_block *block, const uint64_t *flags, gc_buffer *output) {
    const size_t size = block->element_size;
    uint8_t *out = output->data + output->size;
    if (size <= 8 && gc_popcount(size) == 1)
        out = lane->kernels->pack[gc_lowest_bit(size)](block->elements, flags, gc_flag_words(block->count),
                                                       out);
    else if (size <= 16)
        out = pack_records(block, flags, out, 16);
    else if (size <= 32)
        out = pack_records(block, flags, out, 32);
    else
        out = pack_records(block, flags, out, size);
    output->size = (size_t)(out - output->data);
}

static void select_block(const cpu_lane *lane, const gc_block *block, const uint64_t *mask, uint64_t *flags) {
    const gc_program *program = lane->task.program;
    const gc_range *range = gc_lone_range(program, block->element_size);
    const size_t words = gc_flag_words(block->count);
    if (range) {
        lane->kernels->select[gc_lowest_bit(range->width)](range, block->elements, words, flags);
    } else {
        gc_register *registers = GC_ITEMS(lane->registers, gc_register);
        lane->kernels->interpret(lane->kernels, program, block, registers);
        memcpy(flags, registers[program->instructions[program->length - 1].result].bytes,
               words * sizeof *flags);
    }
    for (size_t word = 0; (mask || lane->task.invert) && word < words; word++)
        flags[word] = (mask ? flags[word] & mask[word] : flags[word]) ^ -(uint64_t)lane->task.invert;
    flags[words - 1] = gc_flag_word(flags, words - 1, block->count, false);
}

// Everything that is made from the flags alone. Returns how many are set.
static size_t emit_flags(gc_emit emit, const gc_batch *batch, const uint64_t *flags, uint8_t *out) {
    uint64_t *numbers = (uint64_t *)(void *)out;
    size_t kept = 0;
    for (size_t word = 0; word < gc_flag_words(batch->count); word++) {
        const uint64_t set = flags[word];
        size_t rank = kept;
        for (uint64_t left = set; emit == GC_EMIT_INDEX && left; left &= left - 1)
            numbers[rank++] = batch->first_index + 64 * word + gc_lowest_bit(left);
        for (size_t bit = 0; emit == GC_EMIT_SCAN && bit < 64; rank += set >> bit++ & 1)
            numbers[64 * word + bit] = rank;
        for (size_t byte = 0; emit == GC_EMIT_MASK && byte < 8; byte++) {
            // Byte k of the product keeps bit k of the flags; adding 0x7F moves that to the byte's top.
            const uint64_t spread = (set >> 8 * byte & 0xFF) * 0x0101010101010101U & 0x8040201008040201U;
            numbers[8 * word + byte] = (spread + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U;
        }
        kept += gc_popcount(set);
    }
    return kept;
}

static bool run(gc_executor *opaque, const gc_batch *batch, gc_result *result, gc_error *error) {
    const cpu_lane *lane = (const cpu_lane *)opaque;
    const gc_task *task = &lane->task;
    const size_t size = task->element_size;
    result->emitted.size = result->rejects.size = 0;
    if (!gc_buffer_reset(&result->flags, gc_flag_words(batch->count) * sizeof(uint64_t), error) ||
        !gc_buffer_reserve(&result->emitted, gc_emitted_size(task, batch->count, batch->count), error) ||
        (task->wants_rejects && !gc_buffer_reserve(&result->rejects, batch->count * size, error)))
        return false;

    uint64_t *all_flags = GC_ITEMS(result->flags, uint64_t);
    const size_t step = gc_lone_range(task->program, size) ? sizeof(gc_register) / size : GC_BLOCK;
    for (size_t first = 0; first < batch->count; first += step) {
        const gc_block block = {batch->elements + first * size, size, gc_min(step, batch->count - first),
                                batch->first_index + first};
        uint64_t *flags = all_flags + first / 64;
        select_block(lane, &block, batch->mask ? batch->mask + first / 64 : NULL, flags);
        if (task->emit == GC_EMIT_VALUES) pack(lane, &block, flags, &result->emitted);
        if (!task->wants_rejects) continue;
        uint64_t opposite[sizeof(gc_register) / 64];
        for (size_t word = 0; word < gc_flag_words(block.count); word++)
            opposite[word] = gc_flag_word(flags, word, block.count, true);
        pack(lane, &block, opposite, &result->rejects);
    }
    result->kept = task->emit == GC_EMIT_VALUES
                       ? result->emitted.size / size
                       : emit_flags(task->emit, batch, all_flags, result->emitted.data);
    result->emitted.size = gc_emitted_size(task, batch->count, result->kept);
    return true;
}

static void close_lane(gc_executor *lane) {
    gc_buffer_release(&((cpu_lane *)lane)->registers);
    free(lane);
}

static gc_executor *open_lane(gc_backend *self, const gc_task *task, gc_error *error) {
    cpu_lane *lane = gc_allocate(1, sizeof *lane, error);
    if (!lane) return NULL;
    *lane = (cpu_lane){.kernels = &((cpu_backend *)self)->kernels, .task = *task};
    if (!gc_buffer_reset(&lane->registers, (task->program->registers + 1) * sizeof(gc_register), error)) {
        free(lane);
        return NULL;
    }
    memset(lane->registers.data, 0, lane->registers.size);
    return (gc_executor *)lane;
}

static void close_backend(gc_backend *self) {
    free(self);
}

gc_backend *gc_open_cpu_backend(gc_kernel kernel, gc_error *error) {
    if (!gc_cpu_can_run(kernel)) {
        gc_set_error(error, GC_FAILED, "this processor can't run the %s kernel; use --kernel %s",
                     gc_kernel_name(kernel), gc_kernel_name(gc_best_cpu_kernel()));
        return NULL;
    }
    cpu_backend *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    self->backend = (gc_backend){kernel, NULL, open_lane, run, close_lane, close_backend};
    install(&self->kernels, kernel);
    return &self->backend;
}
