// The input is a whole npy file, or else a header's dictionary alone, which is easier to mutate.
#include "fuzz.h"

static void check_dictionary(const char *text, size_t size) {
    gc_error error = {0};
    gc_layout layout = {0};
    gc_npy npy = {.is_utf8 = size % 2};
    if (gc_npy_parse_dictionary(text, size, &npy, &layout, &error)) {
        demand_sound_layout(&layout);
        npy.axes = 1;
        npy.shape[0] = gc_npy_count(&npy, 0) > 0;
        demand_npy_round_trip(&npy, &layout);
    } else {
        DEMAND(error.code == GC_BAD_DATA);
    }
    gc_buffer_release(&npy.descr);
    gc_layout_release(&layout);
}

// Keeping everything gives a file that is its own result.
static void check_file(const uint8_t *data, size_t size) {
    gc_config config = GC_DEFAULT_CONFIG;
    config.input.format = format_named("npy");
    config.input.rows = data[size - 1] % 2;
    config.predicates = (gc_predicates){(const char *[]){"true"}, 1};
    config.preference = GC_USE_CPU;
    config.threads = 1;
    config.chunk_size = 200;
    gc_error error;
    gc_buffer once = {0}, twice = {0};
    if (run_job(config, data, size, &once, &error)) {
        DEMAND(run_job(config, once.data, once.size, &twice, &error));
        DEMAND(once.size == twice.size && memcmp(once.data, twice.data, once.size) == 0);
    }
    gc_buffer_release(&once);
    gc_buffer_release(&twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == 0x93)
        check_file(data, size);
    else
        check_dictionary((const char *)data, size);
    return 0;
}
