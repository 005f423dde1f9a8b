// The instruction sets for which there are kernels, both for arrays and for text.
#pragma once
#include <stdbool.h>

typedef enum { GC_ISA_SCALAR, GC_ISA_AVX2, GC_ISA_AVX512, GC_ISA_NEON } gc_isa;

bool gc_isa_is_built(gc_isa isa);
bool gc_isa_can_run(gc_isa isa);
gc_isa gc_isa_best(void);
