#include "base/charconv.h"

#include <charconv>

static constexpr int room = 32;

bool gc_chars_to_double(const char *first, const char *last, double *value) {
    return std::from_chars(first, last, *value).ec == std::errc();
}

char *gc_double_to_chars(char *first, double value) {
    return std::to_chars(first, first + room, value, std::chars_format::scientific).ptr;
}

char *gc_float_to_chars(char *first, float value) {
    return std::to_chars(first, first + room, value, std::chars_format::scientific).ptr;
}

char *gc_unsigned_to_chars(char *first, uint64_t value) {
    return std::to_chars(first, first + room, value).ptr;
}
