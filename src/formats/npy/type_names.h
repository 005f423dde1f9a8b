// NumPy's other spellings of its types, which it never writes but does load.
#pragma once
#include <stddef.h>

// The kind and size, such as "f4", that a code or name such as "f" or "float32" stands for; else NULL.
const char *gc_npy_usual_spelling(const char *name, size_t length);
