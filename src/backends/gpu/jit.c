#include "backends/gpu/jit.h"

#include "backends/gpu/ptx.h"

#include <stdlib.h>

static bool compile(const gc_gpu *gpu, gc_template kernel, gc_compiled *entry, gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    gc_buffer text = {0};
    gc_handle module = NULL, function;
    const bool is_loaded = gc_ptx_splice(kernel.ptx, entry->text, &text, error) &&
                           GC_CALL(driver, error, cuModuleLoadData, &module, text.data);
    gc_buffer_release(&text);
    if (!is_loaded) return false;
    entry->module = module;
    if (!GC_CALL(driver, error, cuModuleGetFunction, &function, module, kernel.name) ||
        !GC_CALL(driver, error, cuFuncSetAttribute, function,
                 GC_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 (int)gpu->fused_shared_bytes + GC_FUSED_BLOCK_BYTES))
        return false;
    entry->function = function;
    return true;
}

static gc_compiled *find_or_compile(const gc_gpu *gpu, gc_template kernel, const char *text,
                                    gc_error *error) {
    gc_jit_cache *cache = gpu->compiled;
    for (gc_compiled *entry = cache->first; entry; entry = entry->next)
        if (strcmp(entry->text, text) == 0) return entry;
    gc_compiled *entry = gc_allocate(1, sizeof *entry + strlen(text) + 1, error);
    if (!entry) return NULL;
    memcpy(entry->text, text, strlen(text) + 1);
    // Memory may be free again next time.
    if (!compile(gpu, kernel, entry, &entry->failure) && !entry->module &&
        entry->failure.code == GC_NO_MEMORY) {
        gc_error_pass_on(error, &entry->failure);
        free(entry);
        return NULL;
    }
    entry->next = cache->first;
    cache->count++;
    return cache->first = entry;
}

gc_handle gc_jit_function(const gc_gpu *gpu, gc_template kernel, const char *text, gc_error *error) {
    pthread_mutex_lock(&gpu->compiled->lock);
    const gc_compiled *entry = find_or_compile(gpu, kernel, text, error);
    pthread_mutex_unlock(&gpu->compiled->lock);
    if (entry && !entry->function) gc_error_pass_on(error, &entry->failure);
    return entry ? entry->function : NULL;
}
