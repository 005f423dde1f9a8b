#include "support.h"

#include "io/descriptor.h"
#include "pred/compile.h"
#include "pred/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

gc_backend *backends[GC_KERNELS];
static uint64_t state = 1;
static gc_error unexpected;

void seed_random(uint64_t seed) {
    state = seed * 0x9E3779B97F4A7C15 | 1;
}

uint64_t random_bits(void) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

size_t random_below(size_t bound) {
    return (random_bits() >> 8) % bound;
}

size_t setting(const char *name, size_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

// Check's own assertions each write to a file, which is too slow for inner loops.
static void require(bool ok) {
    if (!ok) ck_abort_msg("%s", unexpected.message);
}

bool open_trial(trial *t, const char *type, const char *predicate) {
    *t = (trial){.type = type, .predicate = predicate};
    require(gc_layout_parse(type, &t->layout, &unexpected));
    t->size = t->layout.size;
    gc_error error = {0};
    return gc_parse_predicates((gc_predicates){&predicate, 1}, &t->layout, &t->tree, &error) &&
           gc_compile(&t->tree, &t->program, &error);
}

static uint64_t random_value(gc_type type) {
    static const double floats[] = {0.0,    -0.0, 0.1,   -0.1,     0.5,    2.5,   -2.5,     1e-40,     -1e-40,
                                    5e-324, 6e-8, 65504, 16777217, 3.4e38, 1e300, INFINITY, -INFINITY, NAN};
    const uint64_t ones = gc_range_ones(gc_type_width(type)), small = random_below(7) - 3;
    switch (random_below(5)) {
    case 0:
        return gc_is_float(type) ? gc_bits_of(type, PICK(floats)) : (UINT64_C(1) << random_below(64)) + small;
    case 1: return gc_is_float(type) ? gc_bits_of(type, (int64_t)small) : small;
    case 2: return (random_below(2) ? ones / 2 : ones) + small;
    default: return random_bits();
    }
}

void fill_trial(trial *t, size_t count) {
    const size_t lead = gc_round_up(t->size, 64);
    require(gc_buffer_reset(&t->storage, lead + count * t->size, &unexpected) &&
            gc_buffer_reset(&t->mask, gc_flag_words(count) * 8, &unexpected));
    t->count = count;
    t->elements = t->storage.data + lead;
    for (size_t word = 0; word < gc_divide_up(t->storage.size, 8); word++)
        GC_ITEMS(t->storage, uint64_t)[word] = random_bits();
    for (size_t word = 0; word < gc_flag_words(count); word++)
        GC_ITEMS(t->mask, uint64_t)[word] = random_bits();
    for (size_t item = 0; item < t->layout.items; item++) {
        const gc_field field = gc_layout_item(&t->layout, item);
        for (size_t k = 0; k < count; k++)
            gc_store_bits(t->elements + k * t->size + field.offset, random_value(field.type),
                          gc_type_width(field.type), field.big_endian);
    }
}

void judge_trial(trial *t) {
    require(
        gc_buffer_reset(&t->selected, t->count, &unexpected) &&
        gc_reference_select(&t->tree, t->elements, t->count, t->first_index, t->selected.data, &unexpected));
    for (size_t k = 0; k < t->count; k++)
        t->selected.data[k] =
            (t->selected.data[k] && (!t->has_mask || gc_flag(GC_ITEMS(t->mask, uint64_t), k))) != t->invert;
}

void expected_output(const trial *t, gc_emit emit, bool rejects, gc_buffer *expected) {
    expected->size = 0;
    uint64_t before = 0;
    for (size_t k = 0; k < t->count; before += t->selected.data[k++]) {
        const uint64_t index = t->first_index + k;
        const bool is_written = t->selected.data[k] != rejects;
        if (emit == GC_EMIT_VALUES && is_written)
            require(gc_buffer_append(expected, t->elements + k * t->size, t->size, &unexpected));
        if (emit == GC_EMIT_INDEX && is_written) require(gc_buffer_append(expected, &index, 8, &unexpected));
        if (emit == GC_EMIT_MASK) require(gc_buffer_append(expected, t->selected.data + k, 1, &unexpected));
        if (emit == GC_EMIT_SCAN) require(gc_buffer_append(expected, &before, 8, &unexpected));
    }
}

void assert_same_bytes(const gc_buffer *got, const gc_buffer *expected, const char *what) {
    size_t at = 0;
    while (at < got->size && at < expected->size && got->data[at] == expected->data[at])
        at++;
    if (at < got->size || at < expected->size)
        ck_abort_msg("%.1500s: %zu bytes for %zu, first wrong at %zu", what, got->size, expected->size, at);
}

void check_backend(gc_backend *backend, const trial *t, gc_emit emit, bool wants_rejects) {
    char what[1024];
    snprintf(what, sizeof what, "%s, %zu of %s from %zu, emit %d, invert %d, mask %d: %s",
             gc_kernel_name(backend->kernel), t->count, t->type, t->first_index, emit, t->invert, t->has_mask,
             t->predicate);
    const gc_task task = {&t->program, t->size, t->invert, emit, wants_rejects, emit == GC_EMIT_COUNT};
    const gc_batch batch = {t->elements, t->count, t->first_index,
                            t->has_mask ? GC_ITEMS(t->mask, uint64_t) : NULL};
    gc_result result = {0};
    gc_executor *lane = backend->open_lane(backend, &task, &unexpected);
    require(lane && backend->run(lane, &batch, &result, &unexpected));
    backend->close_lane(lane);

    gc_buffer expected = {0};
    expected_output(t, emit, false, &expected);
    assert_same_bytes(&result.emitted, &expected, what);
    if (wants_rejects) {
        expected_output(t, GC_EMIT_VALUES, true, &expected);
        assert_same_bytes(&result.rejects, &expected, what);
    }
    size_t kept = 0;
    for (size_t k = 0; k < t->count; kept += t->selected.data[k++])
        if (task.wants_flags && gc_flag(GC_ITEMS(result.flags, uint64_t), k) != t->selected.data[k])
            ck_abort_msg("%s: flag %zu", what, k);
    if (result.kept != kept) ck_abort_msg("%s: kept %zu for %zu", what, result.kept, kept);
    gc_buffer_release(&expected);
    gc_release_result(&result);
}

void close_trial(trial *t) {
    gc_layout_release(&t->layout);
    gc_tree_release(&t->tree);
    gc_program_release(&t->program);
    gc_buffer_release(&t->storage);
    gc_buffer_release(&t->selected);
    gc_buffer_release(&t->mask);
}

bool run_job(gc_config config, const void *input, size_t size, gc_buffer *output, gc_error *error) {
    const int in = memfd_create("input", 0), out = memfd_create("output", 0);
    char in_path[32], out_path[32];
    snprintf(in_path, sizeof in_path, "/dev/fd/%d", in);
    snprintf(out_path, sizeof out_path, "/dev/fd/%d", out);
    config.input.path = in_path;
    config.output_paths[GC_MAIN_OUTPUT] = out_path;
    static gc_sink sinks[GC_OUTPUTS];
    *error = (gc_error){0};
    require(gc_write_all(in, input, size));
    const bool ok = gc_job_run(&config, sinks, &(gc_report){0}, error);
    require(gc_buffer_reset(output, (size_t)lseek(out, 0, SEEK_END), &unexpected) &&
            pread(out, output->data, output->size, 0) == (ssize_t)output->size);
    close(in);
    close(out);
    return ok;
}
