// The table of CPU kernels: plain C fills it, and each better instruction set overwrites what it improves.
// They work in whole words of 64 flags; their callers see to the elements left over.
#pragma once
#include "base/bits.h"
#include "pred/backend.h"

// The interpreter does each instruction to this many 64-bit values at once; a register is then 4 KiB.
enum { GC_BLOCK = 512 };

typedef struct {
    _Alignas(64) uint8_t bytes[GC_BLOCK * sizeof(uint64_t)];
} gc_register;

// A part of a batch.
typedef struct {
    const gc_batch *batch;
    size_t first, count;
    size_t first_item, items; // in a reduction's body, which has a lane for each of these in each row; else 0
} gc_block;

static inline const uint8_t *gc_block_rows(const gc_block *block, size_t column) {
    const gc_column *rows = &block->batch->columns[column];
    return rows->data + (ptrdiff_t)block->first * rows->stride;
}

#if defined(__AVX512F__)
#define GC_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define GC_VECTOR_BYTES 32
#else
#define GC_VECTOR_BYTES 16
#endif

#define GC_OUT_OF_LINE static __attribute__((noinline))

// Packing stores whole vectors, and so may write this many bytes past the end of what it keeps.
enum { GC_PACK_OVERRUN = 64 };

typedef struct gc_cpu_kernels {
    // These three are indexed by the logarithm of the width. Those that pack return the end of their output.
    void (*select[4])(const gc_range *range, const uint8_t *keys, size_t words, uint64_t *flags);
    uint8_t *(*pack[4])(const uint8_t *elements, const uint64_t *flags, size_t words, uint8_t *out);
    // Selects and packs in one pass.
    uint8_t *(*filter[4])(const gc_range *range, const uint8_t *keys, const uint8_t *elements, size_t words,
                          uint8_t *out);
    // Returns where the last instruction's result is: in `flags`, unless that is NULL.
    const uint8_t *(*interpret)(const struct gc_cpu_kernels *kernels, const gc_program *program,
                                const gc_block *block, gc_register *registers, uint64_t *flags);
    size_t (*count_flags)(const uint64_t *flags, size_t words);
} gc_cpu_kernels;

void gc_install_scalar(gc_cpu_kernels *kernels);
void gc_install_avx2(gc_cpu_kernels *kernels);
void gc_install_avx512(gc_cpu_kernels *kernels);
void gc_install_avx512_vbmi2(gc_cpu_kernels *kernels);
void gc_install_neon(gc_cpu_kernels *kernels);

// A word filled with copies of the value's low `width` bytes.
GC_INLINE uint64_t gc_repeated(uint64_t value, size_t width) {
    return (value & gc_range_ones(width)) * (UINT64_MAX / gc_range_ones(width));
}
