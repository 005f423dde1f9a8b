// Random predicates on random layouts, through every open kernel. TEST_PREDICATES and TEST_SEED make a long
// run. The driver takes a moment to compile each for `fused`, so that gets one in TEST_FUSED_STRIDE.
#include "../random_trial.h"

START_TEST(random_predicates) {
    seed_random(setting("TEST_SEED", 6));
    for (size_t round = setting("TEST_PREDICATES", 3000); round > 0; round--) {
        trial t;
        const bool suits_gpu = backends[GC_BLELLOCH] || backends[GC_FUSED] || round % 2;
        (suits_gpu ? open_random_trial : open_random_cpu_trial)(&t, random_below(20) ? random_below(200)
                                                                                     : random_below(3000));
        t.has_mask = !random_below(4);
        t.first_index = random_below(2) ? 0 : random_bits() >> 20;
        judge_trial(&t);
        for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
            if (backends[kernel] && (kernel != GC_FUSED || round % setting("TEST_FUSED_STRIDE", 20) == 0))
                check_backend(backends[kernel], &t, (gc_output_kind)random_below(NO_OUTPUT + 1),
                              random_below(2));
        close_trial(&t);
    }
}
END_TEST

START_TEST(random_chunks_and_threads) {
    static const struct {
        gc_emit emit;
        gc_output_kind kind;
    } outputs[] = {{GC_EMIT_VALUES, GC_OUT_KEPT},
                   {GC_EMIT_INDEX, GC_OUT_INDEX},
                   {GC_EMIT_MASK, GC_OUT_MASK},
                   {GC_EMIT_SCAN, GC_OUT_SCAN}};
    seed_random(setting("TEST_SEED", 7));
    gc_buffer got = {0}, expected = {0};
    for (size_t round = setting("TEST_JOBS", 60); round > 0; round--) {
        trial t;
        open_random_trial(&t, random_below(3000));
        judge_trial(&t);
        for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++) {
            if (!backends[kernel]) continue;
            gc_config config = GC_DEFAULT_CONFIG;
            config.input.format = format_named("raw");
            config.input.type = t.type;
            config.predicates = predicates_of(&t);
            config.invert = t.invert;
            const size_t output = random_below(GC_LENGTH(outputs));
            config.emit = outputs[output].emit;
            config.preference = GC_USE_KERNEL;
            config.kernel = kernel;
            config.threads = 1 + random_below(5);
            config.chunk_size = 1 + random_below(5000);
            gc_error error;
            ASSERT_OK(run_job(config, t.elements, t.count * t.size, &got, &error), error);
            expected_output(&t, outputs[output].kind, &expected);
            assert_same_bytes(&got, &expected, t.predicate);
        }
        close_trial(&t);
    }
    gc_buffer_release(&got);
    gc_buffer_release(&expected);
}
END_TEST

Suite *random_suite(void) {
    Suite *suite = suite_create("random");
    TCase *tcase = tcase_create("random");
    tcase_add_unchecked_fixture(tcase, NULL, release_random_trials);
    tcase_add_test(tcase, random_predicates);
    tcase_add_test(tcase, random_chunks_and_threads);
    suite_add_tcase(suite, tcase);
    return suite;
}
