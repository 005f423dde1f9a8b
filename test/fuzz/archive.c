// The input is an npz or a safetensors file. Its members are described, and then counted.
#include "fuzz.h"

#include "io/descriptor.h"
#include "reports/description.h"

#include <sys/mman.h>
#include <unistd.h>

static void describe_members(gc_input_options options, size_t size) {
    for (size_t k = 0; k < gc_container_member_count(options.container); k++) {
        options.member = gc_container_member(options.container, k);
        if (options.member->unreadable_type) continue;
        const gc_extent extent = options.member->extent;
        DEMAND(extent.offset <= size && extent.size <= size - extent.offset);
        gc_description description;
        gc_error error = {0};
        if (gc_describe(&description, &options, &error))
            demand_sound_layout(description.layout);
        else
            DEMAND(error.code == GC_BAD_DATA);
        gc_description_release(&description);
    }
}

static void describe(gc_input_options options, const uint8_t *data, size_t size) {
    const int file = memfd_create("archive", 0);
    DEMAND(gc_write_all(file, data, size));
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    gc_container container;
    options.path = path;
    options.container = &container;
    gc_error error = {0};
    if (gc_container_open(&container, &options, &error))
        describe_members(options, size);
    else
        DEMAND(error.code == GC_BAD_DATA);
    gc_container_close(&container);
    close(file);
}

static void check_failure(void *context, const gc_error *failure) {
    (void)context;
    DEMAND(failure->code == GC_BAD_DATA);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gc_error error = {0};
    // What may be compressed is left out: a window may take more memory than a fuzzer has.
    if (size == 0 || data[0] == 0x1F || data[0] == 0x28 || data[0] == 0xFD) return 0;
    gc_config config = GC_DEFAULT_CONFIG;
    config.input.format = format_named(data[0] == 'P' ? "npz" : "safetensors");
    describe(config.input, data, size);

    config.predicates = (gc_predicates){(const char *[]){"true"}, 1};
    config.emit = GC_EMIT_COUNT;
    config.preference = GC_USE_CPU;
    config.threads = 1;
    config.chunk_size = 200;
    config.on_failure = check_failure;
    gc_buffer counts = {0};
    DEMAND(run_job(config, data, size, &counts, &error) || error.code == GC_BAD_DATA);
    gc_buffer_release(&counts);
    return 0;
}
