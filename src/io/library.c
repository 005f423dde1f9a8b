#include "io/library.h"

#include <dlfcn.h>
#include <string.h>

bool gc_library_load(const char *soname, const char *const names[], void *calls, const char *file,
                     const char *format, gc_error *error) {
    // It is never closed, which makes loading it again cheap.
    void *library = dlopen(soname, RTLD_LAZY);
    for (size_t k = 0; library; k++) {
        if (!names[k]) return true;
        void *entry = dlsym(library, names[k]);
        if (!entry) break;
        memcpy((char *)calls + k * sizeof entry, &entry, sizeof entry);
    }
    return gc_fail(error, GC_IO_FAILED, "%s: %s needs %s, which can't be loaded: %s; install or update it",
                   file, format, soname, dlerror());
}

bool gc_library_fail_absent(const char *library, const char *file, const char *format, gc_error *error) {
    return gc_fail(error, GC_IO_FAILED,
                   "%s: %s needs %s, and gcompact was built without it; rebuild with 'make setup all'", file,
                   format, library);
}
