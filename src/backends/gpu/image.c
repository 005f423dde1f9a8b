// The compiled kernels, embedded in the program. The Makefile defines GC_KERNEL_FOLDER, or else
// GC_NO_KERNELS.
#include "backends/gpu/gpu.h"

#ifdef GC_KERNEL_FOLDER
// In a section of their own, so that a run on the CPU does not page them in with the constants around them.
#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .gpu_kernels, \"a\"\n.balign 16\n" #name ": .incbin \"" GC_KERNEL_FOLDER "/" file  \
            "\"\n.byte 0\n.popsection\n");                                                                   \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(embedded_fatbin, "kernels.fatbin");
EMBED(embedded_turing_program, "fused_program.75.ptx");
EMBED(embedded_program, "fused_program.80.ptx");
EMBED(embedded_reduction, "reduce_program.75.ptx");

const gc_image *gc_built_in_image(void) {
    static const gc_image image = {embedded_fatbin, GC_CUDA_MAJOR, embedded_turing_program, embedded_program,
                                   embedded_reduction};
    return &image;
}

const char *gc_why_no_image(void) {
    return NULL;
}
#else
const gc_image *gc_built_in_image(void) {
    return NULL;
}

const char *gc_why_no_image(void) {
    return GC_NO_KERNELS;
}
#endif
