#include "formats/npy/type_names.h"

#include "base/bits.h"

#include <string.h>

// The sizes of C's types are those of 64-bit Linux.
static const struct {
    const char *usual, *others[12];
} spellings[] = {
    {"b1", {"?", "bool", "bool_"}},
    {"i1", {"b", "int8", "byte"}},
    {"i2", {"h", "int16", "short"}},
    {"i4", {"i", "int32", "intc"}},
    {"i8", {"l", "q", "n", "p", "int64", "int", "int_", "intp", "long", "longlong"}},
    {"u1", {"B", "uint8", "ubyte"}},
    {"u2", {"H", "uint16", "ushort"}},
    {"u4", {"I", "uint32", "uintc"}},
    {"u8", {"L", "Q", "N", "P", "uint64", "uint", "uintp", "ulong", "ulonglong"}},
    {"f2", {"e", "float16", "half"}},
    {"f4", {"f", "float32", "single"}},
    {"f8", {"d", "float64", "float", "double"}},
    {"f16", {"g", "float128", "longdouble"}},
    {"c8", {"F", "complex64", "csingle"}},
    {"c16", {"D", "complex128", "complex", "cdouble"}},
    {"c32", {"G", "complex256", "clongdouble"}},
    {"M8", {"M", "datetime64"}},
    {"m8", {"m", "timedelta64"}},
    {"S1", {"c"}},
    {"O", {"object", "object_"}},
};

const char *gc_npy_usual_spelling(const char *name, size_t length) {
    for (size_t k = 0; k < GC_LENGTH(spellings); k++)
        for (const char *const *other = spellings[k].others; *other; other++)
            if (strlen(*other) == length && memcmp(*other, name, length) == 0) return spellings[k].usual;
    return NULL;
}
