// Tables, scalars, coordinates and offsets, in guarded memory. A test's loop index is its kernel.
#include "client.h"

enum { COUNT = 70001, LENGTH = 301, BOUNDARIES = 500, FIRST_INDEX = 1000 };

static const uint64_t shape[] = {0, 7, 13};

// Keys, and all that is looked up for them and written.
typedef struct {
    guarded keys, table, least, boundaries, coordinates, offsets;
    const void *array;
    void *outputs[2];
    size_t capacities[2];
    gcompact_table tables[2];
    gcompact_batch batch;
    gcompact_plan *plan;
} lookup;

static void open_lookup(lookup *self, gc_kernel kernel) {
    *self = (lookup){open_guarded(COUNT * sizeof(int32_t)),
                     open_guarded(LENGTH * sizeof(int16_t)),
                     open_guarded(sizeof(double)),
                     open_guarded(BOUNDARIES * sizeof(int32_t)),
                     open_guarded(3 * sizeof(int64_t) * COUNT),
                     open_guarded(BOUNDARIES * sizeof(int32_t)),
                     .capacities = {COUNT, BOUNDARIES}};
    for (size_t k = 0; k < COUNT; k++)
        ((int32_t *)self->keys.bytes)[k] = (int32_t)random_below(2UL * LENGTH) - LENGTH;
    for (size_t k = 0; k < LENGTH; k++)
        ((int16_t *)self->table.bytes)[k] = (int16_t)random_below(100);
    for (size_t k = 0; k < BOUNDARIES; k++)
        ((int32_t *)self->boundaries.bytes)[k] = (int32_t)random_below(COUNT + 2 * FIRST_INDEX);
    *(double *)self->least.bytes = 49.5;
    self->array = self->keys.bytes;
    self->outputs[0] = self->coordinates.bytes;
    self->outputs[1] = self->offsets.bytes;
    // The table is read backwards.
    self->tables[0] =
        (gcompact_table){(int16_t *)self->table.bytes + LENGTH - 1, LENGTH, -(ptrdiff_t)sizeof(int16_t)};
    self->tables[1] = (gcompact_table){self->least.bytes, 1};
    self->batch = (gcompact_batch){sizeof self->batch, COUNT,
                                   &self->array,       NULL,
                                   self->outputs,      self->capacities,
                                   FIRST_INDEX,        .tables = self->tables,
                                   .shape = shape,     .boundaries = self->boundaries.bytes};
    const gcompact_options options = options_for(kernel);
    MUST(gcompact_plan_new, &self->plan);
    MUST(gcompact_add_array, self->plan, NULL, "i32");
    MUST(gcompact_add_table, self->plan, "score", "i16");
    MUST(gcompact_add_scalar, self->plan, "least", "f64");
    MUST(gcompact_add_output, self->plan, GCOMPACT_OUTPUT_COORDINATES, 3);
    MUST(gcompact_add_output, self->plan, GCOMPACT_OUTPUT_OFFSETS, 4);
    MUST(gcompact_compile, self->plan, "score[x] > least", &options);
    ck_assert_str_eq(gcompact_plan_kernel(self->plan), options.kernel);
}

static void close_lookup(lookup *self) {
    gcompact_plan_free(self->plan);
    const guarded all[] = {self->keys,       self->table,       self->least,
                           self->boundaries, self->coordinates, self->offsets};
    for (size_t k = 0; k < GC_LENGTH(all); k++)
        close_guarded(all[k]);
}

static bool is_kept(const lookup *self, size_t element) {
    const int32_t key = ((const int32_t *)self->array)[element];
    return ((const int16_t *)self->table.bytes)[LENGTH - 1 - (key < 0 ? key + LENGTH : key)] >
           *(const double *)self->least.bytes;
}

static void check_lookup(const lookup *self) {
    static size_t before[COUNT + 1];
    const gcompact_batch *batch = &self->batch;
    const size_t kept = run_plan(self->plan, *batch);
    for (size_t k = 0; k < batch->count; k++) {
        before[k + 1] = before[k] + is_kept(self, k);
        const uint64_t at = FIRST_INDEX + k, expected[] = {at / 13 / 7, at / 13 % 7, at % 13};
        if (is_kept(self, k) &&
            memcmp(self->coordinates.bytes + before[k] * sizeof expected, expected, sizeof expected) != 0)
            ck_abort_msg("the coordinates of element %zu", k);
    }
    ck_assert_uint_eq(kept, before[batch->count]);
    for (size_t k = 0; k < BOUNDARIES; k++) {
        const size_t boundary =
            batch->boundaries ? (size_t)((const int32_t *)batch->boundaries)[k] : k * batch->boundary_step;
        const size_t expected = before[gc_min(gc_max(boundary, FIRST_INDEX) - FIRST_INDEX, batch->count)];
        if (((const uint32_t *)self->offsets.bytes)[k] != gc_min(expected, batch->offsets_below - 1))
            ck_abort_msg("offset %zu of %zu elements", k, batch->count);
    }
}

START_TEST(coordinates_and_offsets_of_what_is_looked_up) {
    const size_t counts[] = {COUNT, 0, 1, 256, 768, 4097, COUNT};
    lookup job;
    seed_random(21);
    open_lookup(&job, _i);
    for (size_t k = 0; k < GC_LENGTH(counts); k++) {
        job.batch.count = counts[k];
        job.batch.boundaries = k % 3 == 2 ? NULL : job.boundaries.bytes;
        job.batch.boundary_step = 8;
        job.batch.offsets_below = k == 6 ? 5000 : 0;
        *(double *)job.least.bytes = 10.0 * (double)k;
        check_lookup(&job);
    }
    close_lookup(&job);
}
END_TEST

static void assert_refused(lookup *self, gcompact_status expected, const char *words) {
    gcompact_error error;
    size_t kept = 7;
    open_workspace(self->plan, &self->batch);
    ck_assert_int_eq(gcompact_run(self->plan, &self->batch, &kept, &error), expected);
    ck_assert_msg(kept == 7 && strstr(error.message, words), "%s", error.message);
    close_workspace(&self->batch);
}

START_TEST(nothing_outside_a_table_is_read) {
    const int32_t outside[] = {LENGTH, -LENGTH - 1, INT32_MAX, INT32_MIN};
    lookup job;
    open_lookup(&job, _i);
    for (size_t k = 0; k < GC_LENGTH(outside); k++) {
        int32_t *key = (int32_t *)job.keys.bytes + (COUNT - 1) * k / 3;
        *key = outside[k];
        assert_refused(&job, GCOMPACT_BAD_INDEX, "beyond the ends");
        *key = 0;
    }
    check_lookup(&job);
    job.tables[0] = (gcompact_table){0};
    assert_refused(&job, GCOMPACT_BAD_INDEX, "beyond the ends");
    close_lookup(&job);
}
END_TEST

START_TEST(a_wrong_batch_is_refused) {
    lookup job;
    open_lookup(&job, _i);
    const lookup right = job;
#define REFUSED(change, words) (change), assert_refused(&job, GCOMPACT_BAD_ARGUMENT, words), job = right
    REFUSED(job.batch.tables = NULL, "no tables");
    REFUSED(job.tables[0].stride = 3, "aligned");
    REFUSED(job.tables[1].length = 0, "length of 1");
    REFUSED(job.tables[1].first = job.coordinates.bytes, "overlaps table 1");
    REFUSED(job.batch.shape = NULL, "shape");
    REFUSED(job.batch.shape = ((uint64_t[]){5, 5, 0}), "axis 2");
    REFUSED(job.batch.boundaries = job.offsets.bytes, "overlaps the boundaries");
    REFUSED((job.batch.boundaries = NULL, job.batch.boundary_step = 1 << 30), "boundary_step");
    close_lookup(&job);
}
END_TEST

Suite *library_table_suite(gc_kernel kernel) {
    Suite *suite = suite_create("tables");
    TCase *tcase = case_for_kernel(suite, kernel);
    const TTest *tests[] = {coordinates_and_offsets_of_what_is_looked_up, nothing_outside_a_table_is_read,
                            a_wrong_batch_is_refused, NULL};
    for (size_t k = 0; tests[k]; k++)
        tcase_add_loop_test(tcase, tests[k], (int)kernel, (int)kernel + 1);
    return suite;
}
