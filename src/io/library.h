// Other people's libraries, each loaded when a format first needs it. So they cost nothing at start-up, and
// the program runs where they are missing.
//
// optional.mk defines GC_ZSTD_LIBRARY, and so on, for each that the build found. A file that uses one lists
// its calls, and has a stand-in for builds without it:
//
//     #ifdef GC_ZSTD_LIBRARY
//     #include <zstd.h>
//     #define CALLS(X) X(ZSTD_createDCtx) X(ZSTD_freeDCtx)
//     typedef struct { CALLS(GC_CALL_POINTER) } zstd_calls;
//     ... gc_library_load(GC_ZSTD_LIBRARY, GC_CALL_NAMES(CALLS), &calls, name, "zstd", error) ...
//     #else
//     ... gc_library_fail_absent("libzstd", name, "zstd", error) ...
//     #endif
#pragma once
#include "base/error.h"

#define GC_CALL_POINTER(function) __typeof__(function) *function; // NOLINT: a declarator
#define GC_CALL_NAME(function) #function,
#define GC_CALL_NAMES(calls) ((const char *const[]){calls(GC_CALL_NAME) NULL})

// Fills `calls`, a struct with a pointer for each name. The file and its format are for the message.
bool gc_library_load(const char *soname, const char *const names[], void *calls, const char *file,
                     const char *format, gc_error *error);
// Returns false.
bool gc_library_fail_absent(const char *library, const char *file, const char *format, gc_error *error);
