// Runs a batch through the kernels a block at a time, so that each block is packed while it is still in
// the first-level cache.
#include "cpu/cpu.h"

#include "cpu/emit.h"

#include <stdlib.h>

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
    return test ? GC_LARGEST_BLOCK / test->range.width : GC_BLOCK;
}

static void select_block(const cpu_executor *self, gc_selected_block *selected) {
    const gc_cpu_kernels *kernels = self->kernels;
    const size_t count = selected->block.count, words = gc_flag_words(count);
    kernels->interpret(kernels, &self->task->program, &selected->block,
                       GC_ITEMS(self->registers, gc_register), selected->flags);
    selected->flags[words - 1] = gc_flag_word(selected->flags, words - 1, count, false);
    selected->kept = kernels->count_flags(selected->flags, words);
}

static bool run(gc_executor *executor, const gc_batch *batch, size_t *kept, gc_error *error) {
    (void)error;
    const cpu_executor *self = (const cpu_executor *)executor;
    const size_t step = block_size(self->task);
    gc_selected_block selected;
    selected.kept_before = 0;
    for (size_t first = 0; first < batch->count; first += step) {
        selected.block = (gc_block){batch, first, gc_min(step, batch->count - first)};
        select_block(self, &selected);
        for (size_t output = 0; output < self->task->output_count; output++)
            gc_cpu_emit(self->kernels, self->task, output, &selected);
        selected.kept_before += selected.kept;
    }
    *kept = selected.kept_before;
    return true;
}

static void close_executor(gc_executor *executor) {
    gc_buffer_release(&((cpu_executor *)executor)->registers);
    free(executor);
}

static gc_executor *open_executor(const gc_backend *backend, const gc_task *task, gc_error *error) {
    cpu_executor *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self = (cpu_executor){
        .executor = {run, close_executor}, .kernels = &((const cpu_backend *)backend)->kernels, .task = task};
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
