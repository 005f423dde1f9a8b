// A value of any type as a 64-bit word. A flag is 0 or 1.
#pragma once
#include "pred/operations.h"
#include "pred/reduction.h"

template <typename T> __device__ inline T from_register(uint64_t bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T> __device__ inline uint64_t to_register(T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

#define COMBINATION(op, type, T, expression)                                                                 \
    case GC_OPCODE(op, type):                                                                                \
        return to_register(                                                                                  \
            [](T a, T b) -> T { return expression; }(from_register<T>(left), from_register<T>(right)));

__device__ inline uint64_t join(unsigned combine, unsigned type, uint64_t left, uint64_t right) {
    switch (GC_OPCODE(combine, type)) {
        GC_COMBINATIONS(COMBINATION)
    default: return combine == GC_AND ? left & right : left | right;
    }
}

#undef COMBINATION
