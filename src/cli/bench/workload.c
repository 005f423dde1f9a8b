#include "cli/bench/workload.h"

#include "base/bits.h"
#include "pred/reference.h"

static bool load(gc_workload *work, gc_input *input, uint64_t limit, uint64_t most_bytes, bool *is_partial,
                 gc_error *error) {
    const size_t size = input->element_size, most = gc_min(limit, gc_max(most_bytes / size, 1));
    gc_chunk chunk = {0};
    bool ok = !gc_reader_is_seekable(&input->reader) ||
              gc_buffer_reserve(&work->elements, gc_min(gc_input_bytes_left(input), most * size), error);
    while (ok && !chunk.is_last && work->count < most) {
        gc_chunk_read(input, &chunk, 1 << 20);
        const size_t taken = gc_min(chunk.count, most - work->count);
        work->count += taken;
        *is_partial = work->count == most && most < limit && (taken < chunk.count || !chunk.is_last);
        ok = gc_buffer_append(&work->elements, chunk.elements, taken * size, error) &&
             (work->count == most || gc_chunk_finish(input, &chunk, error));
    }
    gc_chunk_release(input, &chunk);
    return ok &&
           (work->count || gc_fail(error, GC_BAD_DATA,
                                   "%s: there are no elements to time; give a file that has some, or none",
                                   gc_reader_name(&input->reader)));
}

bool gc_open_workload(gc_workload *work, const gc_config *config, uint64_t most_bytes, bool *is_partial,
                      gc_error *error) {
    bool ok;
    if (config->input.path) {
        gc_input input;
        ok = gc_job_open_input(config, &input, NULL, &work->plan, error) &&
             load(work, &input, config->input.limit, most_bytes, is_partial, error);
        gc_input_close(&input);
    } else {
        ok = gc_layout_parse(config->input.type, &work->layout, error) &&
             gc_plan_add_column(&work->plan, "", &work->layout, work->layout.size, error) &&
             gc_plan_parse(&work->plan, config->predicates, error);
    }
    work->plan.invert = config->invert;
    if (!ok || !gc_plan_add_output(&work->plan, GC_OUT_KEPT, 0, error) ||
        !gc_plan_compile(&work->plan, error))
        return false;
    work->element_size = work->plan.task.row_sizes[0];
    return true;
}

// The SplitMix64 generator's output for a counter.
static uint64_t random_bits(uint64_t counter) {
    uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

bool gc_generate_workload(gc_workload *work, uint64_t bytes, gc_error *error) {
    const size_t size = work->element_size;
    work->count = gc_max(bytes / size, 1);
    if (!gc_buffer_reset(&work->elements, gc_workload_bytes(work), error)) return false;
    for (size_t word = 0; word < gc_divide_up(work->elements.size, 8); word++)
        GC_ITEMS(work->elements, uint64_t)[word] = random_bits(word);

    for (size_t use = 0; use < GC_COUNT(work->plan.tree.uses, gc_use); use++) {
        const gc_field *field = &GC_ITEMS(work->plan.tree.uses, gc_use)[use].field;
        uint8_t *at = work->elements.data + field->offset;
        for (size_t k = 0; gc_is_float(field->type) && k < work->count; k++, at += size) {
            const double value = (double)(int64_t)random_bits(use * work->count + k) * 0x1p-63;
            gc_store_bits(at, gc_bits_of(field->type, value), gc_type_width(field->type), field->big_endian);
        }
    }
    return true;
}

bool gc_find_expected(gc_workload *work, gc_error *error) {
    const size_t size = work->element_size;
    const gc_batch batch = {&(gc_column){work->elements.data, (ptrdiff_t)size, NULL}, .count = work->count};
    if (!gc_buffer_reset(&work->selected, work->count, error) ||
        !gc_buffer_reset(&work->expected, gc_workload_bytes(work), error) ||
        !gc_reference_select(&work->plan.tree, GC_ITEMS(work->plan.locations, gc_location), &batch,
                             work->selected.data, error))
        return false;
    work->expected.size = 0;
    for (size_t k = 0; k < work->count; k++) {
        work->selected.data[k] ^= work->plan.invert;
        memcpy(work->expected.data + work->expected.size, work->elements.data + k * size, size);
        work->expected.size += work->selected.data[k] * size;
    }
    return true;
}

void gc_release_workload(gc_workload *work) {
    gc_plan_release(&work->plan);
    gc_layout_release(&work->layout);
    gc_buffer_release(&work->elements);
    gc_buffer_release(&work->selected);
    gc_buffer_release(&work->expected);
}

bool gc_fail_mismatch(gc_kernel kernel, gc_error *error) {
    return gc_fail(error, GC_KERNEL_FAILED,
                   "the %s kernel's output differs from the reference; don't use it on this machine, and "
                   "please report this",
                   gc_kernel_name(kernel));
}
