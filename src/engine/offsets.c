#include "engine/offsets.h"

#include "base/bits.h"
#include "engine/threads.h"

#include <stdlib.h>

// The kept are counted up to each group of this many words of flags.
enum { GROUP_WORDS = 8 };

static void write_offsets(const gc_batch *batch, gc_output_buffer output, size_t size, const uint64_t *flags,
                          uint64_t *before_group) {
    for (uint64_t word = 0, kept = 0; word <= batch->count / 64; kept += gc_popcount(flags[word++]))
        if (word % GROUP_WORDS == 0) before_group[word / GROUP_WORDS] = kept;
    for (size_t k = 0; k < output.capacity; k++) {
        const uint64_t at = gc_boundary_at(&batch->boundaries, size, k, batch->first_index, batch->count),
                       group = at / 64 / GROUP_WORDS;
        uint64_t before = before_group[group] + gc_popcount(flags[at / 64] & gc_low_bits(at % 64));
        for (size_t word = group * GROUP_WORDS; word < at / 64; word++)
            before += gc_popcount(flags[word]);
        gc_store_bits(output.data + k * size, gc_min(before, batch->boundaries.limit), size, false);
    }
}

bool gc_run_with_offsets(const gc_backend *backend, const gc_task *task, const gc_batch *batch,
                         size_t threads, size_t *kept, gc_error *error) {
    const size_t which = gc_task_find_output(task, GC_OUT_OFFSETS);
    if (which == task->output_count || batch->outputs[which].capacity == 0)
        return gc_run_on_threads(backend, task, batch, threads, kept, error);
    const size_t words = batch->count / 64 + 1;
    uint64_t *flags = gc_allocate(words + gc_divide_up(words, GROUP_WORDS), sizeof *flags, error);
    if (!flags) return false;

    gc_output_spec specs[task->output_count];
    gc_output_buffer outputs[task->output_count];
    gc_task flagging = *task;
    gc_batch flagged = *batch;
    flagging.outputs = memcpy(specs, task->outputs, sizeof specs);
    flagged.outputs = memcpy(outputs, batch->outputs, sizeof outputs);
    specs[which].kind = GC_OUT_FLAGS;
    outputs[which] = (gc_output_buffer){(uint8_t *)flags, words};
    const bool ok = gc_run_on_threads(backend, &flagging, &flagged, threads, kept, error);
    if (ok) write_offsets(batch, batch->outputs[which], task->outputs[which].size, flags, flags + words);
    free(flags);
    return ok;
}
