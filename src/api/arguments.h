// What all public functions do with their arguments and their errors.
#pragma once
#include "base/error.h"
#include "gcompact.h"

// The status to return. After a failure, it also fills in `error`, which may be NULL.
gcompact_status gc_public_status(const gc_error *failure, gcompact_error *error);

#define GC_REQUIRE(condition, error, ...) ((condition) || gc_fail(error, GC_BAD_REQUEST, __VA_ARGS__))
#define GC_REQUIRE_POINTER(argument, error) GC_REQUIRE(argument, error, "`" #argument "` must not be NULL")

// Copies a struct that starts with its size, and may come from an earlier or a later version. `copy` is all
// zero beforehand, and `first_size` is the size that the struct was first released with.
bool gc_public_copy_struct(void *copy, size_t size, size_t first_size, const void *given, const char *name,
                           gc_error *error);
