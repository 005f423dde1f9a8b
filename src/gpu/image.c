// The compiled kernels, embedded in the program. The Makefile defines GC_FATBIN, or else GC_NO_KERNELS.
#include "gpu/gpu.h"

#ifdef GC_FATBIN
__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "embedded_fatbin: .incbin \"" GC_FATBIN "\"\n"
        ".popsection\n");
extern const unsigned char embedded_fatbin[] __attribute__((visibility("hidden")));

const gc_image *gc_built_in_image(void) {
    static const gc_image image = {embedded_fatbin, GC_CUDA_MAJOR};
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
