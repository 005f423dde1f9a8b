// Runs a batch through the kernels. A part is selected in blocks, whose registers fit in the first-level
// cache.
#include "cpu/cpu.h"

#include "cpu/emit.h"

#include <stdlib.h>

// A whole run takes parts of this size, so that each is packed while it is still in that cache.
enum { PART_BYTES = 16 << 10 };

typedef struct {
    gc_backend backend;
    gc_cpu_kernels kernels;
} cpu_backend;

typedef struct {
    gc_executor executor;
    const gc_cpu_kernels *kernels;
    const gc_task *task;
    gc_buffer registers;
} cpu_executor;

static void install(gc_cpu_kernels *kernels, gc_isa isa) {
    gc_install_scalar(kernels);
#if defined(__x86_64__)
    if (isa == GC_ISA_AVX2 || isa == GC_ISA_AVX512) gc_install_avx2(kernels);
    if (isa == GC_ISA_AVX512) gc_install_avx512(kernels);
    if (isa == GC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi2")) gc_install_avx512_vbmi2(kernels);
#elif defined(__aarch64__)
    if (isa == GC_ISA_NEON) gc_install_neon(kernels);
#else
    (void)isa;
#endif
}

// A lone test needs no 64-bit registers, so more of its narrow elements fit in a block.
static size_t block_size(const gc_task *task) {
    const gc_instruction *test = gc_task_lone_test(task);
    return test ? sizeof(gc_register) / test->range.width : GC_BLOCK;
}

static void select_part(gc_executor *executor, const gc_batch *batch, gc_part *part) {
    const cpu_executor *self = (const cpu_executor *)executor;
    const gc_cpu_kernels *kernels = self->kernels;
    const size_t step = block_size(self->task), words = gc_flag_words(part->count);
    for (size_t done = 0; done < part->count; done += step) {
        const gc_block block = {batch, part->first + done, gc_min(step, part->count - done)};
        kernels->interpret(kernels, &self->task->program, &block, GC_ITEMS(self->registers, gc_register),
                           part->flags + done / 64);
    }
    part->flags[words - 1] = gc_flag_word(part->flags, words - 1, part->count, false);
    part->kept = kernels->count_flags(part->flags, words);
}

static void emit_part(gc_executor *executor, const gc_batch *batch, const gc_part *part) {
    const cpu_executor *self = (const cpu_executor *)executor;
    for (size_t k = 0; k < self->task->output_count; k++) {
        const size_t end = gc_output_items(self->task->outputs[k].kind, part->first + part->count,
                                           part->kept_before + part->kept);
        gc_cpu_emit(self->kernels, self->task, batch, part, k, gc_min(end, batch->outputs[k].capacity));
    }
}

static bool run(gc_executor *executor, const gc_batch *batch, size_t *kept, gc_error *error) {
    (void)error;
    const cpu_executor *self = (const cpu_executor *)executor;
    const size_t step = gc_round_up(gc_divide_up(PART_BYTES, gc_task_element_size(self->task)), GC_BLOCK);
    uint64_t flags[PART_BYTES / 64];
    gc_part part = {.flags = flags};
    for (; part.first < batch->count; part.first += step, part.kept_before += part.kept) {
        part.count = gc_min(step, batch->count - part.first);
        select_part(executor, batch, &part);
        for (size_t k = 0; k < self->task->output_count; k++)
            gc_cpu_emit(self->kernels, self->task, batch, &part, k, batch->outputs[k].capacity);
    }
    *kept = part.kept_before;
    return true;
}

static void close_executor(gc_executor *executor) {
    gc_buffer_release(&((cpu_executor *)executor)->registers);
    free(executor);
}

static gc_executor *open_executor(const gc_backend *backend, const gc_task *task, gc_error *error) {
    cpu_executor *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self = (cpu_executor){.executor = {run, select_part, emit_part, close_executor},
                           .kernels = &((const cpu_backend *)backend)->kernels,
                           .task = task};
    if (!gc_buffer_reset(&self->registers, (task->program.registers + 1) * sizeof(gc_register), error)) {
        free(self);
        return NULL;
    }
    memset(self->registers.data, 0, self->registers.size);
    return &self->executor;
}

static void close_backend(gc_backend *self) {
    free(self);
}

gc_backend *gc_cpu_open_backend(gc_isa isa, gc_error *error) {
    cpu_backend *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    self->backend = (gc_backend){.open_executor = open_executor, .close = close_backend};
    install(&self->kernels, isa);
    return &self->backend;
}
