#include "backends/gpu/gather.h"

#include "backends/gpu/launch_output.h"

enum { MOST_BLOCKS = 32768 };

void gc_list_rows(gc_launch_output *output, uint8_t *indices, size_t count) {
    *output = (gc_launch_output){{indices, count}, .kind = GC_OUT_INDEX, .rejects = output->rejects};
}

bool gc_gather_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, size_t output,
                       const uint8_t *indices, const uint64_t *kept, gc_error *error) {
    const gc_batch *batch = run->batch;
    gc_gather_params params = {gc_launch_output_for(task, batch, output, -1),
                               (const uint64_t *)(const void *)indices, kept, batch->count,
                               batch->first_index};
    const size_t pieces = params.output.buffer.capacity *
                          gc_divide_up(params.output.row_size / params.output.unit, GC_GATHER_PIECE);
    const size_t blocks = gc_min(gc_divide_up(pieces, GC_WARPS_PER_BLOCK), MOST_BLOCKS);
    return gc_gpu_launch(
        gpu, (gc_launch){gpu->functions.gather_rows, run->stream, blocks, .threads = GC_BLOCK_THREADS},
        (void *[]){&params}, error);
}
