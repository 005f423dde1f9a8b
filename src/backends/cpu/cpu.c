// Runs a batch through the kernels. A part is selected in blocks, whose registers fit in the first-level
// cache.
#include "backends/cpu/cpu.h"

#include "backends/cpu/emit.h"
#include "backends/cpu/rewrite.h"

#include <stdlib.h>
#include <sys/mman.h>

// A whole run takes parts of this size, so that each is packed while it is still in that cache.
enum { PART_BYTES = 16 << 10 };
// That much stays in the second-level cache.
enum { CACHED_BYTES = 256 << 10 };

typedef struct {
    gc_backend backend;
    gc_cpu_kernels kernels;
} cpu_backend;

typedef struct {
    gc_executor executor;
    const gc_cpu_kernels *kernels;
    const gc_task *task;
    size_t block_size;
    gc_register *registers;
    uint8_t room[]; // for those
} cpu_executor;

size_t gc_cpu_part_length(const gc_task *task, size_t bytes) {
    const size_t size = gc_task_element_size(task);
    const bool has_words = 64 * size <= CACHED_BYTES || gc_task_has_output(task, GC_OUT_FLAGS);
    return has_words ? gc_round_up(gc_divide_up(bytes, size), 64) : gc_divide_up(CACHED_BYTES, size);
}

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

// Whether the program is one test of a dense column. That needs no register, so its blocks may be of any
// length.
static bool tests_in_place(const cpu_executor *self, const gc_batch *batch) {
    const gc_instruction *test = self->task->for_cpu.instructions;
    return self->task->for_cpu.length == 1 && test->op == GC_TEST_FIELD && !test->previous &&
           batch->columns[test->column].stride == test->range.width;
}

static gc_block next_block(const cpu_executor *self, const gc_batch *batch, size_t first, size_t end) {
    const size_t left = end - first;
    return (gc_block){batch, first,
                      .count = left >= 64 && tests_in_place(self, batch) ? left / 64 * 64
                                                                         : gc_min(left, self->block_size)};
}

static void select_part(gc_executor *executor, const gc_batch *batch, gc_part *part) {
    const cpu_executor *self = (const cpu_executor *)executor;
    const gc_cpu_kernels *kernels = self->kernels;
    part->kept = 0;
    if (part->count == 0) return;

    for (size_t done = 0; done < part->count;) {
        const gc_block block = next_block(self, batch, part->first + done, part->first + part->count);
        kernels->interpret(kernels, &self->task->for_cpu, &block, self->registers, part->flags + done / 64);
        done += block.count;
    }
    const size_t words = gc_flag_words(part->count);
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

// Whether the last instruction can pack the only output as it tests, with no flags in between.
static bool can_filter(const cpu_executor *self, const gc_batch *batch) {
    const gc_instruction *test = &self->task->for_cpu.instructions[self->task->for_cpu.length - 1];
    const gc_output_spec *output = self->task->outputs;
    return self->task->output_count == 1 && output->kind == GC_OUT_KEPT &&
           (test->op == GC_TEST || tests_in_place(self, batch)) &&
           self->task->row_sizes[output->column] == test->range.width &&
           batch->columns[output->column].stride == test->range.width;
}

// Goes on towards `last` while the output has room for all, and returns the empty part at which it stops.
static gc_part filter(const cpu_executor *self, const gc_batch *batch, const gc_part *last) {
    const gc_cpu_kernels *kernels = self->kernels;
    gc_program operand = self->task->for_cpu;
    const gc_instruction *test = &operand.instructions[--operand.length];
    const size_t width = test->range.width, capacity = gc_min(batch->outputs->capacity, batch->count);
    const size_t shift = gc_lowest_bit(width), step = test->op == GC_TEST ? self->block_size : SIZE_MAX;
    gc_block block = {.batch = batch};
    size_t kept = 0;
    for (uint8_t *start = batch->outputs->data; last->kept * width >= GC_PACK_OVERRUN;
         block.first += block.count) {
        const size_t room = capacity - gc_min(kept + GC_PACK_OVERRUN, capacity);
        block.count = gc_min(gc_min(last->first - block.first, room), step) / 64 * 64;
        if (block.count == 0) break;
        const uint8_t *keys = test->op == GC_TEST
                                  ? kernels->interpret(kernels, &operand, &block, self->registers, NULL)
                                  : gc_block_rows(&block, test->column) + test->offset;
        kept = (size_t)(kernels->filter[shift](&test->range, keys,
                                               gc_block_rows(&block, self->task->outputs->column),
                                               block.count / 64, start + (kept << shift)) -
                        start) >>
               shift;
    }
    return (gc_part){block.first, .kept_before = kept};
}

// An output may be scribbled on only as far as later items are sure to cover.
static void emit_before(const cpu_executor *self, const gc_batch *batch, const gc_part *part,
                        const gc_part *later) {
    for (size_t k = 0; k < self->task->output_count; k++) {
        const size_t sure =
            gc_output_items(self->task->outputs[k].kind, part->first + part->count + later->count,
                            part->kept_before + part->kept + later->kept);
        gc_cpu_emit(self->kernels, self->task, batch, part, k, gc_min(sure, batch->outputs[k].capacity));
    }
}

// The last part is selected first, so that the others know of items that come after theirs.
static bool run(gc_executor *executor, const gc_batch *batch, size_t *kept, gc_error *error) {
    (void)error;
    const cpu_executor *self = (const cpu_executor *)executor;
    const size_t step = gc_cpu_part_length(self->task, PART_BYTES);
    const size_t tail = batch->count <= step ? batch->count : gc_min(batch->count / 64 + 128, step);
    uint64_t flags[2][PART_BYTES / 64];
    gc_part last = {gc_round_up(batch->count - tail, gc_min(step, 64)), .flags = flags[1]};
    last.count = batch->count - last.first;
    select_part(executor, batch, &last);

    gc_part part = last.first && can_filter(self, batch) ? filter(self, batch, &last) : (gc_part){0};
    for (part.flags = flags[0]; part.first < last.first;
         part.first += part.count, part.kept_before += part.kept) {
        part.count = gc_min(step, last.first - part.first);
        select_part(executor, batch, &part);
        emit_before(self, batch, &part, &last);
    }
    last.kept_before = part.kept_before;
    emit_before(self, batch, &last, &(gc_part){0});
    *kept = last.kept_before + last.kept;
    return true;
}

static void close_executor(gc_executor *executor) {
    free(executor);
}

static gc_executor *open_executor(const gc_backend *backend, const gc_task *task, gc_error *error) {
    enum { ALIGNMENT = _Alignof(gc_register) };
    const gc_program *program = &task->for_cpu;
    cpu_executor *self =
        gc_allocate(1, sizeof *self + ALIGNMENT + (program->registers + 1) * sizeof(gc_register), error);
    if (!self) return NULL;
    *self = (cpu_executor){.executor = {run, select_part, emit_part, close_executor},
                           .kernels = &((const cpu_backend *)backend)->kernels,
                           .task = task,
                           .block_size = gc_lanes_that_fit(program->instructions + program->start,
                                                           program->instructions + program->length - 1),
                           .registers = (gc_register *)(self->room + -(uintptr_t)self->room % ALIGNMENT)};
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
