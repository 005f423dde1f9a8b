// A library's caller may have changed the rounding, or have subnormals flushed to zero, as -ffast-math does.
// Threads started in between these two calls inherit the default mode.
#pragma once
#include <fenv.h>

// Returns the caller's mode.
static inline fenv_t gc_float_mode_use_default(void) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void gc_float_mode_restore(const fenv_t *callers) {
    fesetenv(callers);
}
