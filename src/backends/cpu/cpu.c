// Runs a batch through the kernels. A part is selected in blocks, whose registers fit in the first-level
// cache.
#include "backends/cpu/cpu.h"

#include "backends/cpu/emit.h"
#include "backends/cpu/solve.h"

#include <stdlib.h>
#include <sys/mman.h>

// A whole run takes parts of this size, so that each is packed while it is still in that cache.
enum { PART_BYTES = 16 << 10 };
// Solving a program takes about as long as interpreting it for this many elements.
enum { ELEMENTS_BEFORE_SOLVING = 16 << 10 };

typedef struct {
    gc_backend backend;
    gc_cpu_kernels kernels;
} cpu_backend;

typedef struct {
    gc_executor executor;
    const gc_cpu_kernels *kernels;
    const gc_task *task;
    gc_program program; // a copy of the task's
    size_t block_size, elements_seen;
    gc_buffer registers; // and, after them, that copy's instructions
} cpu_executor;

static void install(gc_cpu_kernels *kernels, gc_isa isa) {
    gc_install_scalar(kernels);
#if defined(__x86_64__)
    if (isa == GC_ISA_AVX2 || isa == GC_ISA_AVX512) gc_install_avx2(kernels);
    if (isa == GC_ISA_AVX512) gc_install_avx512(kernels);
    if (isa == GC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi2") &&
        __builtin_cpu_supports("avx512vpopcntdq"))
        gc_install_avx512_vbmi2(kernels);
#elif defined(__aarch64__)
    if (isa == GC_ISA_NEON) gc_install_neon(kernels);
#else
    (void)isa;
#endif
}

// Tests of fields need no 64-bit registers, so more of their narrow elements fit in a block.
static size_t block_size(const gc_program *program) {
    size_t widest = 1;
    for (const gc_instruction *step = program->instructions; step < program->instructions + program->length;
         step++) {
        if (step->op == GC_TEST_FIELD)
            widest = gc_max(widest, step->range.width);
        else if (step->op != GC_NOT && step->op != GC_AND && step->op != GC_OR &&
                 !(step->op == GC_CONSTANT && step->type == GC_BOOL))
            return GC_BLOCK;
    }
    return sizeof(gc_register) / widest;
}

static void solve_when_it_pays(cpu_executor *self, size_t count) {
    if (self->elements_seen >= ELEMENTS_BEFORE_SOLVING) return;
    self->elements_seen += count;
    if (self->elements_seen < ELEMENTS_BEFORE_SOLVING) return;
    gc_program *all = &self->program,
               outer = {all->instructions + all->start, .length = all->length - all->start};
    gc_solve_for_fields(&outer);
    all->length = all->start + outer.length;
    self->block_size = block_size(&self->program);
}

static void select_part(gc_executor *executor, const gc_batch *batch, gc_part *part) {
    cpu_executor *self = (cpu_executor *)executor;
    const gc_cpu_kernels *kernels = self->kernels;
    part->kept = 0;
    if (part->count == 0) return;
    solve_when_it_pays(self, batch->count);
    const size_t step = self->block_size, words = gc_flag_words(part->count);
    for (size_t done = 0; done < part->count; done += step) {
        const gc_block block = {batch, part->first + done, .count = gc_min(step, part->count - done)};
        kernels->interpret(kernels, &self->program, &block, GC_ITEMS(self->registers, gc_register),
                           part->flags + done / 64);
    }
    part->flags[words - 1] = gc_flag_word(part->flags, words - 1, part->count, false);
    part->kept = kernels->count_flags(part->flags, words);
}

// Threads that reach a fresh huge page together each get one cleared, and all but one are thrown away. So
// whoever crosses into a page has the next brought in. That is only advice, and changes no byte.
static void fault_in_ahead(uint8_t *output, size_t begin, size_t end, size_t capacity) {
#ifdef MADV_POPULATE_WRITE
    enum { HUGE_PAGE = 2 << 20 };
    const size_t into_page = ((uintptr_t)output + end) % HUGE_PAGE, next = end + HUGE_PAGE - into_page;
    if (into_page < end - begin && next < capacity) madvise(output + next, 1, MADV_POPULATE_WRITE);
#else
    (void)output, (void)begin, (void)end, (void)capacity;
#endif
}

static void emit_part(gc_executor *executor, const gc_batch *batch, const gc_part *part) {
    const cpu_executor *self = (const cpu_executor *)executor;
    for (size_t k = 0; k < self->task->output_count; k++) {
        const gc_output_kind kind = self->task->outputs[k].kind;
        const size_t size = gc_output_item_size(self->task, k);
        const size_t capacity = gc_min(batch->outputs[k].capacity, gc_output_most_items(kind, batch->count));
        const size_t begin = gc_output_items(kind, part->first, part->kept_before);
        const size_t end = gc_output_items(kind, part->first + part->count, part->kept_before + part->kept);
        gc_cpu_emit(self->kernels, self->task, batch, part, k, gc_min(end, capacity));
        fault_in_ahead(batch->outputs[k].data, begin * size, end * size, capacity * size);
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
                           .task = task,
                           .program = task->program,
                           .block_size = block_size(&task->program)};
    const size_t register_bytes = (task->program.registers + 1) * sizeof(gc_register),
                 program_bytes = task->program.length * sizeof(gc_instruction);
    if (!gc_buffer_reset(&self->registers, register_bytes + program_bytes, error)) {
        free(self);
        return NULL;
    }
    memset(self->registers.data, 0, register_bytes);
    self->program.instructions =
        memcpy(self->registers.data + register_bytes, task->program.instructions, program_bytes);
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
