#include "run/resources.h"

#include "base/host.h"

void gc_resources_open(gc_resources *resources) {
    *resources = (gc_resources){.lock = PTHREAD_MUTEX_INITIALIZER};
    gc_pool_open(&resources->pool);
}

void gc_resources_close(gc_resources *resources) {
    gc_pool_close(&resources->pool);
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (resources->backends[kernel]) resources->backends[kernel]->close(resources->backends[kernel]);
}

unsigned gc_resources_cpus(gc_resources *resources) {
    if (!resources->cpus) resources->cpus = gc_host_cpus();
    return resources->cpus;
}

static gc_backend *open_backend(gc_resources *resources, gc_kernel kernel, gc_error *error) {
    if (!gc_kernel_is_on_gpu(kernel)) return gc_kernel_open(kernel, error);
    gc_error *failure = &resources->gpu_failure;
    gc_backend *backend = failure->code == GC_OK ? gc_kernel_open(kernel, failure) : NULL;
    if (!backend) gc_error_pass_on(error, failure);
    return backend;
}

gc_backend *gc_resources_backend(gc_resources *resources, gc_kernel kernel, gc_error *error) {
    pthread_mutex_lock(&resources->lock);
    if (!resources->backends[kernel]) resources->backends[kernel] = open_backend(resources, kernel, error);
    gc_backend *backend = resources->backends[kernel];
    pthread_mutex_unlock(&resources->lock);
    return backend;
}
