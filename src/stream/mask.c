#include "stream/mask.h"

#include "base/bits.h"
#include "cpu/cpu.h"
#include "pred/compile.h"

#include <inttypes.h>

enum { CHUNK_SIZE = 128 << 10 };

static bool compile_test(gc_mask *mask, gc_error *error) {
    const gc_layout *layout = &mask->input.layout;
    if (layout->items != 1 || gc_layout_has(layout, GC_OPAQUE))
        return gc_fail(error, "%s: a mask must hold one number for each element; make one with --emit mask",
                       mask->input.source.name.text);
    gc_tree tree = {0};
    const bool ok =
        gc_bind_predicates(&mask->input, (gc_predicates){(const char *[]){"!= 0"}, 1}, &tree, error) &&
        gc_compile(&tree, &mask->program, error);
    gc_tree_release(&tree);
    return ok;
}

bool gc_mask_open(gc_mask *mask, const char *path, gc_error *error) {
    const gc_kernel kernel = gc_best_cpu_kernel();
    const gc_input_options options = {.path = path,
                                      .is_mask = true,
                                      .limit = GC_UNLIMITED,
                                      .text = {.refuse_missing = true, .use_simd = kernel != GC_SCALAR}};
    *mask = (gc_mask){0};
    if (!gc_input_open(&mask->input, &options, &(gc_mentions){0}, error) || !compile_test(mask, error))
        return false;
    const gc_task task = {.program = &mask->program,
                          .element_size = mask->input.element_size,
                          .emit = GC_EMIT_COUNT,
                          .wants_flags = true};
    mask->backend = gc_open_cpu_backend(kernel, error);
    mask->lane = mask->backend ? mask->backend->open_lane(mask->backend, &task, error) : NULL;
    return mask->lane != NULL;
}

void gc_mask_close(gc_mask *mask) {
    if (mask->lane) mask->backend->close_lane(mask->lane);
    if (mask->backend) mask->backend->close(mask->backend);
    gc_release_result(&mask->result);
    gc_chunk_release(&mask->chunk);
    gc_program_release(&mask->program);
    gc_input_close(&mask->input);
}

// False at the end, or on an error.
static bool has_flags(gc_mask *mask, gc_error *error) {
    gc_chunk *chunk = &mask->chunk;
    while (mask->used == chunk->count) {
        if (!gc_chunk_finish(&mask->input, chunk, error) || chunk->is_last) return false;
        gc_chunk_read(&mask->input, chunk, CHUNK_SIZE);
        mask->used = 0;
        if (!mask->backend->run(mask->lane, &(gc_batch){.elements = chunk->elements, .count = chunk->count},
                                &mask->result, error)) {
            chunk->count = 0;
            return false;
        }
    }
    return true;
}

// The bits of `to` from `at` on must be clear.
static void copy_flags(uint64_t *to, size_t at, const uint64_t *from, size_t first, size_t count) {
    for (size_t step; count > 0; count -= step, at += step, first += step) {
        step = gc_min(count, 64 - gc_max(at % 64, first % 64));
        to[at / 64] |= (from[first / 64] >> first % 64 & gc_low_bits(step)) << at % 64;
    }
}

uint64_t gc_mask_take(gc_mask *mask, uint64_t count, uint64_t *flags, gc_error *error) {
    if (flags) memset(flags, 0, gc_flag_words(count) * sizeof *flags);
    uint64_t given = 0;
    while (given < count && has_flags(mask, error)) {
        const size_t step = gc_min(count - given, mask->chunk.count - mask->used);
        if (flags) copy_flags(flags, given, GC_ITEMS(mask->result.flags, uint64_t), mask->used, step);
        mask->used += step;
        given += step;
    }
    mask->taken += given;
    if (given < count)
        gc_set_error(error, GC_FAILED,
                     "%s: the mask has %" PRIu64 " flags, but the input has at least %" PRIu64
                     " elements; give one flag for each, or use --limit",
                     mask->input.source.name.text, mask->taken, mask->taken + count - given);
    return given;
}

bool gc_mask_check_end(gc_mask *mask, gc_error *error) {
    if (!has_flags(mask, error)) return error->status == GC_OK;
    const gc_input *input = &mask->input;
    const bool is_known = input->format != GC_FORMAT_TEXT && input->source.is_seekable;
    const uint64_t flags = mask->taken + mask->chunk.count - mask->used +
                           (is_known ? gc_input_bytes_left(input) / input->element_size : 0);
    return gc_fail(error,
                   "%s: the mask has %s%" PRIu64 " flags, but the input has %" PRIu64
                   " elements; give one flag for each (with --rows, for each row)",
                   input->source.name.text, is_known || mask->chunk.is_last ? "" : "at least ", flags,
                   mask->taken);
}
