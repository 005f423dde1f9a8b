#include "backends/gpu/bit_tables.h"

#include "base/bits.h"
#include "launch.h"

// A shorter table is in the cache as it is, and more bits would not be.
enum { LEAST_LENGTH = 16 << 10, MOST_BYTES = 512 << 10 };

static size_t packed_size(size_t length) {
    return gc_divide_up(length, 128) * 16;
}

static bool holds_bools(const gc_task *task, size_t table) {
    const gc_program *program = &task->fixed_shape;
    for (const gc_instruction *step = program->instructions; step < program->instructions + program->length;
         step++)
        if (step->op == GC_GATHER && step->column == table) return step->constant == GC_FROM_BOOLS;
    return false;
}

// Packing doesn't pay for tables with more items than there are elements.
size_t gc_bit_tables_size(const gc_task *task, size_t count) {
    for (size_t k = 0; k < task->indexed_count; k++)
        if (holds_bools(task, k)) return gc_min(packed_size(count), MOST_BYTES);
    return 0;
}

bool gc_bit_tables_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, uint8_t *room,
                           gc_indexed indexed[GC_MAX_INDEXED], gc_error *error) {
    size_t left = gc_bit_tables_size(task, run->batch->count);
    for (size_t k = 0; k < task->indexed_count; k++) {
        const gc_indexed table = indexed[k] = run->batch->indexed[k];
        if (table.length < LEAST_LENGTH || packed_size(table.length) > left || !holds_bools(task, k))
            continue;
        left -= packed_size(table.length);
        gc_packing_params params = {table, (uint32_t *)(void *)(room + left)};
        const gc_launch launch = {gpu->functions.pack_bools, run->stream,
                                  gc_divide_up(table.length, GC_BLOCK_THREADS), .threads = GC_BLOCK_THREADS};
        if (!gc_gpu_launch(gpu, launch, (void *[]){&params}, error)) return false;
        indexed[k] =
            (gc_indexed){.data = room + left, .stride = 1, .length = table.length, .is_packed = true};
    }
    return true;
}
