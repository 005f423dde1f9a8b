#include "base/charconv.h"

#include <cstddef> // defines the library's version

#if defined(__GLIBCXX__) && _GLIBCXX_RELEASE < 11
#error "gcompact needs g++ 11 or later, or its libstdc++. Install one and name it: make CC=gcc-11 CXX=g++-11"
#elif defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
#error "gcompact needs libc++ 20 or later, or libstdc++ 11 or later"
#else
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
#endif
