// The shortest decimal for a 16-bit float, which no library prints.
#pragma once
#include "base/types.h"

// `digits` times ten to the `exponent`.
typedef struct {
    uint32_t digits; // not a multiple of ten
    int exponent;
} gc_decimal;

// The fewest digits that read back as this f16 or bf16, and of those the nearest. The value must be finite
// and not zero; its sign is ignored.
gc_decimal gc_shortest_decimal(gc_type type, uint32_t bits);
