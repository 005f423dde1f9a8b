// The input is a gzip file. Its members and BGZF's blocks are found by our own code.
#include "fuzz.h"

static bool unpack(size_t chunk_size, const uint8_t *data, size_t size, gc_buffer *output) {
    gc_config config = GC_DEFAULT_CONFIG;
    config.input.format = format_named("raw");
    config.input.type = "u8";
    config.input.decompress = true;
    config.predicates = (gc_predicates){(const char *[]){"true"}, 1};
    config.preference = GC_USE_CPU;
    config.threads = 1;
    config.chunk_size = chunk_size;
    gc_error error;
    return run_job(config, data, size, output, &error);
}

// Blocks that fit a chunk are unpacked apart, and others as a stream. The two agree.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] != 0x1F) return -1;
    gc_buffer apart = {0}, streamed = {0};
    if (unpack(1 << 17, data, size, &apart)) {
        DEMAND(unpack(199, data, size, &streamed));
        DEMAND(apart.size == streamed.size && memcmp(apart.data, streamed.data, apart.size) == 0);
    }
    gc_buffer_release(&apart);
    gc_buffer_release(&streamed);
    return 0;
}
