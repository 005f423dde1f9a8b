// unit-tests [cpu|gpu]: with no argument, whatever can run here. With `gpu`, having none is a failure.
#include "support.h"

#include "cpu/cpu.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const bool wants_cpu = argc < 2 || strcmp(argv[1], "cpu") == 0,
               wants_gpu = argc < 2 || strcmp(argv[1], "gpu") == 0;
    SRunner *runner = srunner_create(random_suite());
    srunner_set_fork_status(runner, CK_NOFORK); // a CUDA context does not survive a fork
    if (wants_cpu) {
        srunner_add_suite(runner, number_suite());
        srunner_add_suite(runner, predicate_suite());
        srunner_add_suite(runner, text_suite());
        srunner_add_suite(runner, driver_fault_suite(false));
    }
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++) {
        if (gc_runs_on_gpu(kernel) ? !wants_gpu : !wants_cpu || !gc_cpu_kernel_is_built(kernel)) continue;
        gc_error error = {0};
        backends[kernel] = gc_open_backend(kernel, &error);
        if (backends[kernel])
            srunner_add_suite(runner, kernel_suite(kernel));
        else
            printf("SKIPPED the tests of %s: %s\n", gc_kernel_name(kernel), error.message);
    }
    if (backends[GC_FUSED]) {
        srunner_add_suite(runner, gpu_suite());
        srunner_add_suite(runner, driver_fault_suite(true));
    }
    int failed = !wants_cpu && !backends[GC_FUSED];
    if (!failed) {
        srunner_run_all(runner, CK_ENV);
        failed = srunner_ntests_failed(runner);
    }
    srunner_free(runner);
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (backends[kernel]) backends[kernel]->close(backends[kernel]);
    return failed != 0;
}
