#include "base/isa.h"

bool gc_isa_is_built(gc_isa isa) {
#if defined(__x86_64__)
    if (isa == GC_ISA_AVX2 || isa == GC_ISA_AVX512) return true;
#elif defined(__aarch64__)
    if (isa == GC_ISA_NEON) return true;
#endif
    return isa == GC_ISA_SCALAR;
}

bool gc_isa_can_run(gc_isa isa) {
#if defined(__x86_64__)
    if (isa == GC_ISA_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    if (isa == GC_ISA_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return gc_isa_is_built(isa);
}

gc_isa gc_isa_best(void) {
    if (gc_isa_can_run(GC_ISA_AVX512)) return GC_ISA_AVX512;
    if (gc_isa_can_run(GC_ISA_AVX2)) return GC_ISA_AVX2;
    return gc_isa_can_run(GC_ISA_NEON) ? GC_ISA_NEON : GC_ISA_SCALAR;
}
