// What only the GPU has: the prescan by itself, unaligned device pointers, launches past 32 bits, older
// cards.
#include "../support.h"

#include "backends/gpu/blelloch.h"
#include "io/file.h"
#include "launch.h"

#include <stdio.h>
#include <stdlib.h>

static const gc_gpu_method methods[] = {GC_THREE_STEPS, GC_ONE_PASS};
static gc_gpu *gpu;
static gc_error error;
static gc_device_buffer input, output;

#define CALL(...) ASSERT_OK(GC_CALL(&gpu->driver, &error, __VA_ARGS__), error)

static void open_gpu(void) {
    error = (gc_error){0};
    gpu = gc_gpu_open(&(gc_gpu_options){0}, &error);
    ASSERT_OK(gpu && gc_gpu_enter(gpu, &error), error);
}

static void close_gpu(void) {
    gc_device_buffer_release(gpu, &input);
    gc_device_buffer_release(gpu, &output);
    gc_gpu_leave(gpu);
    gc_gpu_close(gpu);
}

static void open_queue(gc_queue *queue, gc_gpu_method method, const trial *t) {
    ASSERT_OK(gc_queue_open(queue, gpu, &t->plan.task, method, &error), error);
    ck_assert_int_eq(queue->task.method, method);
}

static void compact(gc_queue *queue, const uint8_t *elements, size_t count, uint8_t *kept) {
    const gc_column column = {elements, (ptrdiff_t)queue->task.task->row_sizes[0], NULL};
    ASSERT_OK(gc_queue_compact(queue, &(gc_batch){&column, &(gc_output_buffer){kept, count}, .count = count},
                               &error),
              error);
}

// Scans in place, and returns the sum.
static uint64_t prescan(uint64_t *values, size_t count) {
    trial t;
    gc_queue queue;
    ck_assert(open_trial(&t, "u8", "true"));
    open_queue(&queue, GC_THREE_STEPS, &t);
    ASSERT_OK(gc_device_buffer_reserve(gpu, &input, gc_prescan_room(count) * 8, &error), error);
    CALL(cuMemcpyHtoDAsync, input.data, values, count * 8, queue.stream);
    ASSERT_OK(
        gc_prescan_enqueue(gpu, (uint64_t *)input.data, count, queue.kept_on_device, queue.stream, &error),
        error);
    CALL(cuMemcpyDtoHAsync, values, input.data, count * 8, queue.stream);
    ASSERT_OK(gc_queue_wait(&queue, &error), error);
    const uint64_t sum = *queue.kept;
    gc_queue_close(&queue);
    close_trial(&t);
    return sum;
}

START_TEST(the_prescan_of_the_chapter) {
    uint64_t values[] = {3, 1, 7, 0, 4, 1, 6, 3};
    const uint64_t expected[] = {0, 3, 4, 11, 11, 15, 16, 22};
    ck_assert_uint_eq(prescan(values, 8), 25);
    ck_assert_mem_eq(values, expected, sizeof expected);
}
END_TEST

START_TEST(an_explanation_has_the_offsets_of_the_prescan) {
    gc_config config = GC_DEFAULT_CONFIG;
    config.emit = GC_EMIT_REPORT;
    config.report = &gc_explanation_report;
    config.input.type = "u8";
    config.input.format = format_named("raw");
    gc_buffer text = {0};
    seed_random(64);
    for (size_t count = 1; count <= 64; count++) {
        uint8_t selection[64];
        uint64_t offsets[64];
        for (size_t k = 0; k < count; k++)
            offsets[k] = selection[k] = (uint8_t)random_below(2);
        const uint64_t kept = prescan(offsets, count);
        ASSERT_OK(run_job(config, selection, count, &text, &error) && gc_buffer_append(&text, "", 1, &error),
                  error);
        char *at = strstr((char *)text.data, "\noffsets") + strlen("\noffsets");
        for (size_t k = 0; k < count; k++)
            ck_assert_uint_eq(strtoull(at, &at, 10), offsets[k]);
        ck_assert_int_eq(*at, '\n');
        ck_assert_uint_eq(strtoull(strstr(at, "Kept:") + strlen("Kept:"), NULL, 10), kept);
    }
    gc_buffer_release(&text);
}
END_TEST

START_TEST(the_prescan_round_each_level) {
    const size_t block = GC_PRESCAN_BLOCK,
                 boundaries[] = {2, block / 2, block, 2 * block, block * block, block * block + block};
    for (size_t boundary = 0; boundary < GC_LENGTH(boundaries); boundary++)
        for (size_t count = boundaries[boundary] - 1; count <= boundaries[boundary] + 1; count++) {
            uint64_t *values = malloc(count * 8), sum = 0;
            seed_random(count);
            for (size_t k = 0; k < count; k++)
                values[k] = random_bits() >> 30;
            const uint64_t total = prescan(values, count);
            seed_random(count);
            for (size_t k = 0; k < count; sum += random_bits() >> 30, k++)
                if (values[k] != sum) ck_abort_msg("entry %zu of %zu", k, count);
            ck_assert_uint_eq(total, sum);
            free(values);
        }
}
END_TEST

// The bytes round the output must be left alone.
START_TEST(every_alignment) {
    static const char *const types[] = {"u8", "u16", "u32", "u64", "u8[13]"};
    enum { GUARD = 256, POISON = 0xA5 };
    seed_random(8);
    gc_buffer got = {0}, expected = {0};
    for (size_t type = 0; type < GC_LENGTH(types); type++) {
        trial t;
        gc_queue queue;
        ck_assert(open_trial(&t, types[type], "$1 & 3 != 0"));
        open_queue(&queue, methods[_i], &t);
        for (size_t shift = 0; shift < 130; shift += 1 + random_below(setting("TEST_STRIDE", 1))) {
            fill_trial(&t, 2000 + random_below(3000));
            judge_trial(&t);
            expected_output(&t, GC_OUT_KEPT, &expected);
            const size_t size = t.count * t.size, start = GUARD + shift * (shift % 2 ? 1 : t.size);
            ASSERT_OK(gc_device_buffer_reserve(gpu, &input, size + 16, &error) &&
                          gc_device_buffer_reserve(gpu, &output, start + size + GUARD, &error) &&
                          gc_buffer_reset(&got, start + size + GUARD, &error),
                      error);
            uint8_t *elements = input.data + shift / 3 % 16;
            CALL(cuMemcpyHtoDAsync, elements, t.elements, size, queue.stream);
            CALL(cuMemsetD8Async, output.data, POISON, got.size, queue.stream);
            compact(&queue, elements, t.count, output.data + start);
            CALL(cuMemcpyDtoHAsync, got.data, output.data, got.size, queue.stream);
            ASSERT_OK(gc_queue_wait(&queue, &error), error);
            for (size_t at = 0; at < got.size; at++)
                if (got.data[at] != (at - start < expected.size ? expected.data[at - start] : POISON))
                    ck_abort_msg("%s at %zu, byte %zu", t.type, shift, at);
        }
        gc_queue_close(&queue);
        close_trial(&t);
    }
    gc_buffer_release(&got);
    gc_buffer_release(&expected);
}
END_TEST

// The input repeats a random pattern of odd length, so the output must repeat what is kept of it.
START_TEST(counts_round_two_to_the_31_and_32) {
    const size_t period = (1 << 24) + 7,
                 counts[] = {(1UL << 31) - 1, (1UL << 31) + 1, (1UL << 32) - 1, (1UL << 32) + 1, 5UL << 30};
    trial t;
    gc_queue queue;
    gc_buffer got = {0}, expected = {0};
    ck_assert(open_trial(&t, "u8", _i < 2 ? "!= 77" : "x + 1 != 78 and i >= 0"));
    open_queue(&queue, methods[_i > 0], &t);
    fill_trial(&t, period);
    judge_trial(&t);
    expected_output(&t, GC_OUT_KEPT, &expected);
    const size_t most = counts[GC_LENGTH(counts) - 1];
    got.allocator = &gpu->pinned;
    ASSERT_OK(gc_device_buffer_reserve(gpu, &input, most + period, &error) &&
                  gc_device_buffer_reserve(gpu, &output, most, &error) &&
                  gc_buffer_reserve(&got, period, &error),
              error);
    CALL(cuMemcpyHtoDAsync, input.data, t.elements, period, queue.stream);
    for (size_t at = period; at < most; at += period)
        CALL(cuMemcpyDtoDAsync, input.data + at, input.data, period, queue.stream);

    for (size_t k = 0; k < GC_LENGTH(counts); k++) {
        size_t kept = counts[k] / period * expected.size;
        for (size_t at = 0; at < counts[k] % period; at++)
            kept += t.selected.data[at];
        CALL(cuMemsetD8Async, output.data, 77, most, queue.stream);
        compact(&queue, input.data, counts[k], output.data);
        ASSERT_OK(gc_queue_wait(&queue, &error), error);
        ck_assert_uint_eq(*queue.kept, kept);
        for (size_t at = 0; at < kept; at += expected.size) {
            const size_t size = gc_min(expected.size, kept - at);
            CALL(cuMemcpyDtoHAsync, got.data, output.data + at, size, queue.stream);
            ck_assert_msg(gc_queue_wait(&queue, &error) && memcmp(got.data, expected.data, size) == 0,
                          "%zu elements, from byte %zu", counts[k], at);
        }
    }
    ck_assert_uint_gt(*queue.kept, 1UL << 32);
    gc_queue_close(&queue);
    gc_buffer_release(&got);
    gc_buffer_release(&expected);
    close_trial(&t);
}
END_TEST

// Turing's code has no asynchronous copies or warp reductions, and 64 KiB of shared memory. The driver
// compiles its PTX for the card at hand.
START_TEST(the_path_of_the_oldest_card) {
    static const char *const types[] = {"i8", "f16", "f32", "f64", "u8,i32"};
    gc_reader ptx;
    ASSERT_OK(gc_reader_open(&ptx, gc_file_open(TURING_PTX, &error), &error) &&
                  gc_reader_peek_all(&ptx, ptx.source->size, &error),
              error);
    ptx.ahead.data[ptx.ahead.size] = '\0';
    const gc_image *built_in = gc_built_in_image();
    const gc_image image = {ptx.ahead.data, built_in->cuda_major, .program_ptx = built_in->turing_program_ptx,
                            .reduction_ptx = built_in->reduction_ptx};
    gc_gpu *old = gc_gpu_open(&(gc_gpu_options){.image = &image, .most_shared_bytes = 64 << 10}, &error);
    ASSERT_OK(old, error);
    gc_backend *backend = gc_gpu_open_backend(old, methods[_i], &error);
    for (size_t type = 0; type < GC_LENGTH(types); type++) {
        trial t;
        ck_assert(open_trial(&t, types[type], "$1 > 0"));
        ASSERT_OK(backend->prepare(backend, &t.plan.task, &error), error);
        fill_trial(&t, 12000001 / t.size);
        judge_trial(&t);
        check_backend(backend, &t, GC_OUT_KEPT, false);
        close_trial(&t);
    }
    backend->close(backend);
    gc_gpu_close(old);
    gc_reader_close(&ptx);
}
END_TEST

static void check_fused(const gc_backend *backend, const char *type, const char *predicate, size_t count,
                        bool is_single_pass) {
    trial t;
    gc_error why_not = {0};
    ASSERT_OK(open_trial(&t, type, predicate), t.refusal);
    ck_assert_msg(backend->prepare(backend, &t.plan.task, &why_not) == is_single_pass, "%s", why_not.message);
    fill_trial(&t, count);
    judge_trial(&t);
    check_backend(backend, &t, GC_OUT_KEPT, true);
    close_trial(&t);
}

START_TEST(a_changed_constant_compiles_nothing) {
    gc_gpu *own = gc_gpu_open(&(gc_gpu_options){0}, &error);
    gc_backend *backend = gc_gpu_open_backend(own, GC_ONE_PASS, &error);
    check_fused(backend, "f32,i16", "$1 * 2 > 1 and $2 in (1, 2)", 100000, true);
    const size_t compiled = own->compiled->count;
    check_fused(backend, "f32,i16", "$1 * -3 > 0.5 and $2 in (0, 70000)", 100000, true);
    ck_assert(compiled > 0 && own->compiled->count == compiled);
    backend->close(backend);
    gc_gpu_close(own);
}
END_TEST

START_TEST(a_failed_compilation_takes_the_three_steps) {
    gc_image image = *gc_built_in_image();
    image.program_ptx = image.turing_program_ptx = image.reduction_ptx = "no PTX";
    gc_gpu *own = gc_gpu_open(&(gc_gpu_options){.image = &image}, &error);
    gc_backend *backend = gc_gpu_open_backend(own, GC_ONE_PASS, &error);
    check_fused(backend, "i32", "x * 3 > 1", 100000, false);
    check_fused(backend, "v:i32[5000]", "sum(v) > 1", 100, false);
    backend->close(backend);
    gc_gpu_close(own);
}
END_TEST

// Every ring goes round, and each block waits for the others' counts, for each way of loading and of
// emitting.
START_TEST(many_rounds) {
    static const char *const jobs[][2] = {{"i32", "x != prev"},
                                          {"u8,u64,i16,pad[2]", "$1 < $3"},
                                          {"f32,pad[96],f32", "$1 < prev($2)"},
                                          {"u8", "x * 3 > i % 700"}};
    for (size_t k = 0; k < GC_LENGTH(jobs); k++)
        check_fused(backends[GC_FUSED], jobs[k][0], jobs[k][1],
                    k == 3   ? 30000001
                    : k == 0 ? 15000001
                             : 4000001,
                    true);
}
END_TEST

START_TEST(wide_rows_and_many_fields) {
    gc_buffer sum = {0};
    check_fused(backends[GC_FUSED], "f32,pad[9000],u8", "$1 > 0 or $2 > prev($2)", 3001, true);
    for (int field = 1; field <= 100; field++) {
        gc_buffer_printf(&sum, &error, "%s$%d > 1", field > 1 ? " or " : "", field);
        if (field % 50 == 0)
            check_fused(backends[GC_FUSED], "f64[100]", (const char *)sum.data, 3001, field == 50);
    }
    gc_buffer_release(&sum);
}
END_TEST

// The driver compiles another kernel for each size of row, and for a lone output. Slices keep enough for the
// unrolled loops.
START_TEST(untested_rows_of_each_unit) {
    static const char *const types[] = {"u8",  "i16",    "u8[3]",  "f32",    "i16[3]",
                                        "f64", "f32[3]", "f64[2]", "f64[3]", "f64[4]"};
    for (size_t k = 0; k < GC_LENGTH(types); k++) {
        trial t;
        ck_assert(open_trial(&t, types[k], "true"));
        t.has_mask = true;
        fill_trial(&t, 7001);
        for (size_t row = 0; row < t.count; row++)
            t.mask.data[row] = random_below(t.count) < row;
        judge_trial(&t);
        check_backend(backends[GC_FUSED], &t, GC_OUT_KEPT, false);
        check_backend(backends[GC_BLELLOCH], &t, GC_OUT_KEPT, false);
        close_trial(&t);
    }
}
END_TEST

// Each with the number of its reductions that get a generated kernel. Random bits make nearly every long sum
// of floats a NaN, so those are made of integers.
static const struct {
    const char *type, *predicate;
    size_t generated;
} long_rows[] = {{"v:i32[4096]", "sum(v) > 0", 1},
                 {"v:i16[16385]", "sum(v * 0.1) > 0 or mean(v) < -99", 2},
                 {"v:u8[40003],k:u8", "sum(v * k) & 1 == 0", 1},
                 {"v:f32[33001],w:i32[33001]", "sum(v > w) & 1 == 0", 1},
                 {"v:bf16[9001],w:f16[30]", "sum(isfinite(v)) & 1 == 0 or max(w) > 0", 2},
                 {"v:f64[2001]", "sum(abs(v) < 1) & 2 == 0", 1},
                 {"v:u64[17000]", "max(v * 77777777777) & 64 == min(v * 99999999999 + 1234567) & 64", 2},
                 {"v:bool[20000]", "sum(v) & 1 == 0", 1},
                 {"v:u32[20000]", "any(v >> 5 & 0x7FFF == 77)", 1},
                 {"k:u8,v:i32[5000]", "sum(v) > 0", 1}, // unaligned, so interpreted all the same
                 {"v:i32be[20000],w:i32[20000]", "sum(v) > 0 or sum(w) > 0 and sum(w % 7) & 1 == 0", 1}};

START_TEST(reductions_of_long_rows) {
    gc_gpu *own = gc_gpu_open(&(gc_gpu_options){0}, &error);
    gc_backend *backend = gc_gpu_open_backend(own, GC_ONE_PASS, &error);
    for (size_t k = 0; k < GC_LENGTH(long_rows); k++) {
        const size_t before = own->compiled->count;
        check_fused(backend, long_rows[k].type, long_rows[k].predicate, 37, false);
        ck_assert_msg(own->compiled->count - before == long_rows[k].generated, "%s", long_rows[k].predicate);
    }
    for (const gc_compiled *entry = own->compiled->first; entry; entry = entry->next)
        ck_assert_msg(entry->function, "%s", entry->failure.message);
    backend->close(backend);
    gc_gpu_close(own);
}
END_TEST

START_TEST(the_longest_predicate) {
    gc_buffer sum = {0};
    gc_buffer_printf(&sum, &error, "x");
    for (int k = 0; sum.size < GC_MAX_PREDICATE - 32; k++)
        gc_buffer_printf(&sum, &error, k % 2 ? "+x*%d" : "-%d", k);
    gc_buffer_printf(&sum, &error, ">0");
    check_fused(backends[GC_FUSED], "i32", (const char *)sum.data, 1000, true);
    gc_buffer_release(&sum);
}
END_TEST

Suite *gpu_suite(void) {
    Suite *suite = suite_create("gpu");
    TCase *small = tcase_create("device"), *large = tcase_create("large"), *faults = tcase_create("faults");
    tcase_add_checked_fixture(small, open_gpu, close_gpu);
    tcase_add_checked_fixture(large, open_gpu, close_gpu);
    tcase_add_test(small, the_prescan_of_the_chapter);
    tcase_add_test(small, an_explanation_has_the_offsets_of_the_prescan);
    tcase_add_test(small, the_prescan_round_each_level);
    tcase_add_loop_test(small, every_alignment, 0, 2);
    tcase_add_loop_test(large, counts_round_two_to_the_31_and_32, 0, 3);
    tcase_add_loop_test(large, the_path_of_the_oldest_card, 0, 2);
    tcase_add_test(small, a_changed_constant_compiles_nothing);
    tcase_add_test(faults, a_failed_compilation_takes_the_three_steps);
    tcase_add_test(small, wide_rows_and_many_fields);
    tcase_add_test(small, untested_rows_of_each_unit);
    tcase_add_test(small, reductions_of_long_rows);
    tcase_add_test(large, many_rounds);
    tcase_add_test(large, the_longest_predicate);
    tcase_set_tags(large, "slow");
    tcase_set_tags(faults, "faults");
    suite_add_tcase(suite, small);
    suite_add_tcase(suite, large);
    suite_add_tcase(suite, faults);
    return suite;
}
