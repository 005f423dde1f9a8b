#include "api/arguments.h"

#include "base/bits.h"

#include <stdio.h>
#include <string.h>

const char *gcompact_version(void) {
    return GC_VERSION_TEXT;
}

static gcompact_status status_of(gc_code code) {
    switch (code) {
    case GC_OK: return GCOMPACT_OK;
    case GC_BAD_TYPE: return GCOMPACT_BAD_TYPE;
    case GC_BAD_PREDICATE: return GCOMPACT_BAD_PREDICATE;
    case GC_NO_MEMORY: return GCOMPACT_NO_MEMORY;
    case GC_UNAVAILABLE: return GCOMPACT_UNAVAILABLE;
    case GC_KERNEL_FAILED: return GCOMPACT_GPU_FAILED;
    default: return GCOMPACT_BAD_ARGUMENT;
    }
}

static const char *remedy_for(const gc_error *error) {
    switch (error->cause) {
    case GC_NEEDS_CPU: return ", or run it on data in host memory";
    case GC_UNKNOWN_NAME: return ", or give its value as a parameter";
    case GC_NO_DEFAULT_TEST: return ", in a predicate";
    default: return "";
    }
}

gcompact_status gc_public_status(const gc_error *failure, gcompact_error *error) {
    const gcompact_status status =
        failure->cause == GC_INDEX_OUT_OF_RANGE ? GCOMPACT_BAD_INDEX : status_of(failure->code);
    if (status == GCOMPACT_OK || !error) return status;
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s%.1650s%s%s%s",
             status == GCOMPACT_BAD_PREDICATE ? "predicate: " : "", failure->message, remedy_for(failure),
             *failure->excerpt ? "\n" : "", failure->excerpt);
    return status;
}

bool gc_public_copy_struct(void *copy, size_t size, size_t first_size, const void *given, const char *name,
                           gc_error *error) {
    enum { MOST_PLAUSIBLE = 4096 };
    const size_t given_size = *(const size_t *)given;
    if (given_size < first_size || given_size > MOST_PLAUSIBLE)
        return gc_fail(error, GC_BAD_REQUEST, "struct_size is %zu; set it to sizeof(%s)", given_size, name);
    for (size_t at = size; at < given_size; at++)
        if (((const unsigned char *)given)[at])
            return gc_fail(error, GC_UNAVAILABLE,
                           "%s has a member set that version %s doesn't know; update gcompact", name,
                           GC_VERSION_TEXT);
    memcpy(copy, given, gc_min(size, given_size));
    return true;
}
