#include "support.h"

#include "io/descriptor.h"
#include "pred/reference.h"
#include "stream/run.h"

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

const gc_format *format_named(const char *name) {
    const gc_format *const *format = gc_formats;
    while (strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

gc_type random_scalar_type(void) {
    static const gc_type types[] = GC_SCALAR_TYPES;
    return PICK(types);
}

// Only as a parameter may NaN stand in a comparison.
gc_predicates predicates_of(const trial *t) {
    static const gc_parameter not_a_number = {"nan", GC_FLOAT_PARAMETER, NAN};
    return (gc_predicates){&t->predicate, 1, .parameters = &not_a_number, .parameter_count = 1};
}

static bool plan_trial(const trial *t, gc_output_kind kind, bool wants_rejects, gc_plan *plan,
                       gc_error *error) {
    *plan = (gc_plan){.invert = t->invert};
    return gc_plan_add_column(plan, "", &t->layout, t->size, error) &&
           gc_plan_parse(plan, predicates_of(t), error) && (!t->has_mask || gc_plan_add_mask(plan, error)) &&
           (kind == NO_OUTPUT || gc_plan_add_output(plan, kind, 0, error)) &&
           (!wants_rejects || gc_plan_add_output(plan, GC_OUT_REJECTS, 0, error)) &&
           gc_plan_compile(plan, error);
}

void make_trial_plan(const trial *t, gc_output_kind kind, bool wants_rejects, gc_plan *plan) {
    require(plan_trial(t, kind, wants_rejects, plan, &unexpected));
}

bool open_trial(trial *t, const char *type, const char *predicate) {
    *t = (trial){.type = type, .predicate = predicate};
    require(gc_layout_parse(type, &t->layout, &unexpected));
    t->size = t->layout.size;
    return plan_trial(t, GC_OUT_KEPT, false, &t->plan, &t->refusal);
}

uint64_t random_value(gc_type type) {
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
            gc_buffer_reset(&t->mask, count, &unexpected));
    t->count = count;
    t->elements = t->storage.data + lead;
    for (size_t word = 0; word < gc_divide_up(t->storage.size, 8); word++)
        GC_ITEMS(t->storage, uint64_t)[word] = random_bits();
    for (size_t k = 0; k < count; k++)
        t->mask.data[k] = random_below(2) ? 0 : 1 << random_below(8);
    for (size_t item = 0; item < t->layout.items; item++) {
        const gc_field field = gc_layout_item(&t->layout, item);
        for (size_t k = 0; k < count; k++)
            gc_store_bits(t->elements + k * t->size + field.offset, random_value(field.type),
                          gc_type_width(field.type), field.big_endian);
    }
}

gc_batch trial_batch(trial *t) {
    t->columns[0] = (gc_column){t->elements, (ptrdiff_t)t->size, t->elements - t->size};
    t->columns[1] = (gc_column){t->mask.data, 1, NULL};
    return (gc_batch){t->columns, NULL, t->count, t->first_index, .has_previous = t->first_index > 0};
}

void judge_trial(trial *t) {
    const gc_batch batch = trial_batch(t);
    require(gc_buffer_reset(&t->selected, t->count, &unexpected) &&
            gc_reference_select(&t->plan.tree, GC_ITEMS(t->plan.places, gc_place), &batch, t->selected.data,
                                &unexpected));
    for (size_t k = 0; k < t->count; k++)
        t->selected.data[k] = (t->selected.data[k] && (!t->has_mask || t->mask.data[k])) != t->invert;
}

void expected_items(const gc_task *task, size_t output, const gc_batch *batch, const uint8_t *selected,
                    gc_buffer *expected) {
    const gc_output_spec spec = task->outputs[output];
    const gc_column *column = &batch->columns[spec.column];
    expected->size = 0;
    uint64_t before = 0, word = 0;
    for (size_t k = 0; k < batch->count; before += selected[k++]) {
        const uint64_t index = batch->first_index + k;
        if (spec.kind == (selected[k] ? GC_OUT_KEPT : GC_OUT_REJECTS))
            require(gc_buffer_append(expected, column->data + (ptrdiff_t)k * column->stride,
                                     task->row_sizes[spec.column], &unexpected));
        if (spec.kind == GC_OUT_INDEX && selected[k])
            require(gc_buffer_append(expected, &index, 8, &unexpected));
        if (spec.kind == GC_OUT_MASK) require(gc_buffer_append(expected, selected + k, 1, &unexpected));
        if (spec.kind == GC_OUT_SCAN) require(gc_buffer_append(expected, &before, 8, &unexpected));
        word = (k % 64 ? word : 0) | (uint64_t)selected[k] << k % 64;
        if (spec.kind == GC_OUT_FLAGS && (k % 64 == 63 || k + 1 == batch->count))
            require(gc_buffer_append(expected, &word, 8, &unexpected));
    }
}

void expected_output(trial *t, gc_output_kind kind, gc_buffer *expected) {
    const gc_task task = {.row_sizes = &t->size, .outputs = &(gc_output_spec){kind, 0}};
    const gc_batch batch = trial_batch(t);
    expected_items(&task, 0, &batch, t->selected.data, expected);
}

void assert_same_bytes(const gc_buffer *got, const gc_buffer *expected, const char *what) {
    size_t at = 0;
    while (at < got->size && at < expected->size && got->data[at] == expected->data[at])
        at++;
    if (at < got->size || at < expected->size)
        ck_abort_msg("%.1500s: %zu bytes for %zu, first wrong at %zu", what, got->size, expected->size, at);
}

void check_backend(const gc_backend *backend, trial *t, gc_output_kind kind, bool wants_rejects) {
    const char *name = "another back end";
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (backends[kernel] == backend) name = gc_kernel_name(kernel);
    char what[1024];
    snprintf(what, sizeof what, "%s, %zu of %s from %zu, output %d, invert %d, mask %d: %s", name, t->count,
             t->type, t->first_index, kind, t->invert, t->has_mask, t->predicate);
    gc_plan plan;
    make_trial_plan(t, kind, wants_rejects, &plan);
    const gc_task *task = &plan.task;
    gc_buffer got[2] = {{0}}, expected = {0};
    gc_output_buffer outputs[2];
    for (size_t k = 0; k < task->output_count; k++) {
        require(gc_buffer_reset(&got[k], t->count * gc_output_item_size(task, k), &unexpected));
        memset(got[k].data, 0xA5, got[k].size);
        outputs[k] = (gc_output_buffer){got[k].data, t->count};
    }
    gc_batch batch = trial_batch(t);
    batch.outputs = outputs;
    size_t kept = 0, expected_kept = 0;
    gc_executor *executor = backend->open_executor(backend, task, &unexpected);
    require(executor && executor->run(executor, &batch, &kept, &unexpected));
    executor->close(executor);

    for (size_t k = 0; k < t->count; k++)
        expected_kept += t->selected.data[k];
    if (kept != expected_kept) ck_abort_msg("%s: kept %zu for %zu", what, kept, expected_kept);
    for (size_t k = 0; k < task->output_count; k++) {
        got[k].size = gc_output_items(task->outputs[k].kind, t->count, kept) * gc_output_item_size(task, k);
        expected_items(task, k, &batch, t->selected.data, &expected);
        assert_same_bytes(&got[k], &expected, what);
        gc_buffer_release(&got[k]);
    }
    gc_buffer_release(&expected);
    gc_plan_release(&plan);
}

void close_trial(trial *t) {
    gc_layout_release(&t->layout);
    gc_plan_release(&t->plan);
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
    config.temporaries = &(gc_temporaries){0};
    *error = (gc_error){0};
    require(gc_write_all(in, input, size));
    const bool ok = gc_run(&config, &(gc_report){0}, error);
    require(gc_buffer_reset(output, (size_t)lseek(out, 0, SEEK_END), &unexpected) &&
            pread(out, output->data, output->size, 0) == (ssize_t)output->size);
    close(in);
    close(out);
    return ok;
}
