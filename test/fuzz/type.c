// The input is the argument of --type. A layout that is accepted must be sound, and survive an npy header.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *type = strndup((const char *)data, size);
    gc_error error = {0};
    gc_layout layout = {0};
    gc_npy npy = {0};
    if (gc_layout_parse(type, &layout, &error)) {
        demand_sound_layout(&layout);
        if (gc_npy_describe(&layout, false, &npy, &error))
            demand_npy_round_trip(&npy, &layout);
        else
            DEMAND(gc_layout_has(&layout, GC_BF16));
    } else {
        DEMAND(error.code == GC_BAD_TYPE);
    }
    gc_buffer_release(&npy.descr);
    gc_layout_release(&layout);
    free(type);
    return 0;
}
