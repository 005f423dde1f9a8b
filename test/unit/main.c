// unit-tests [cpu|gpu|threads]: with no argument, whatever can run here. With `gpu`, having none is a
// failure. `threads` is `cpu` without the long suites that start no thread.
#include "support.h"

#include "backends/gpu/shared.h"

#include <stdio.h>
#include <stdlib.h>

static void add_kernel_suites(SRunner *runner, gc_kernel kernel, bool wants_threadless) {
    if (wants_threadless) {
        srunner_add_suite(runner, kernel_suite(kernel));
        srunner_add_suite(runner, column_suite(kernel));
    }
    srunner_add_suite(runner, library_run_suite(kernel));
    srunner_add_suite(runner, library_table_suite(kernel));
    if (gc_kernel_is_on_gpu(kernel)) srunner_add_suite(runner, library_stream_suite(kernel));
    if (kernel != GC_FUSED) return;
    srunner_add_suite(runner, gpu_suite());
    srunner_add_suite(runner, driver_fault_suite(true));
}

int main(int argc, char **argv) {
    const bool wants_threadless = argc < 2 || strcmp(argv[1], "threads") != 0,
               wants_cpu = argc < 2 || strcmp(argv[1], "cpu") == 0 || !wants_threadless,
               wants_gpu = argc < 2 || strcmp(argv[1], "gpu") == 0;
    if (!wants_cpu && !wants_gpu) {
        fputs("usage: unit-tests [cpu|gpu|threads]\n", stderr);
        return 2;
    }
    SRunner *runner = srunner_create(random_suite());
    srunner_set_fork_status(runner, CK_NOFORK); // a CUDA context does not survive a fork
    if (wants_cpu) {
        srunner_add_suite(runner, number_suite());
        srunner_add_suite(runner, cgroup_suite());
        srunner_add_suite(runner, predicate_suite());
        srunner_add_suite(runner, source_suite());
        srunner_add_suite(runner, text_suite());
        srunner_add_suite(runner, library_call_suite());
        srunner_add_suite(runner, driver_fault_suite(false));
    }
    // A kernel's tests count as one skip if it can't run here, and as one failure if it won't open for any
    // other reason.
    int skipped = 0, unopened = 0;
    const bool has_assembler = getenv("PTXAS") && gc_built_in_image();
    if (wants_cpu) srunner_add_suite(runner, ptx_suite(has_assembler));
    if (wants_cpu && !has_assembler) {
        puts("SKIPPED assembling generated code: that needs the GPU kernels, and PTXAS to name ptxas");
        skipped++;
    }
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++) {
        if (gc_kernel_is_on_gpu(kernel) ? !wants_gpu : !wants_cpu || !gc_kernel_is_built(kernel)) continue;
        gc_error error = {0};
        backends[kernel] = gc_kernel_open(kernel, &error);
        if (backends[kernel]) {
            add_kernel_suites(runner, kernel, wants_threadless);
            continue;
        }
        const bool is_skipped = error.code == GC_UNAVAILABLE && wants_cpu;
        printf("%s the tests of %s: %s\n", is_skipped ? "SKIPPED" : "FAILED", gc_kernel_name(kernel),
               error.message);
        ++*(is_skipped ? &skipped : &unopened);
    }
    if (!unopened) srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner), passed = srunner_ntests_run(runner) - failed;
    printf("%d passed, %d failed, %d skipped\n", passed, failed + unopened, skipped);
    srunner_free(runner);
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (backends[kernel]) backends[kernel]->close(backends[kernel]);
    gc_shared_gpus_reset(&(gc_gpu_options){0});
    return failed || unopened || passed == 0;
}
