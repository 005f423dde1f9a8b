// C's door to std::from_chars and std::to_chars: correctly rounded, fast, and deaf to the locale.
#pragma once
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// False if the number is out of a double's range.
bool gc_chars_to_double(const char *first, const char *last, double *value);

// Each writes at most 32 bytes and returns their end. Floats get the shortest digits, as d.ddde+dd.
char *gc_double_to_chars(char *first, double value);
char *gc_float_to_chars(char *first, float value);
char *gc_unsigned_to_chars(char *first, uint64_t value);

#ifdef __cplusplus
}
#endif
