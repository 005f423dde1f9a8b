// xz, on liblzma.
#include "base/buffer.h"
#include "io/compression/codec.h"
#include "io/library.h"

#ifdef GC_LZMA_LIBRARY
#include <lzma.h>
#include <stdlib.h>

#define CALLS(X) X(lzma_stream_decoder) X(lzma_easy_encoder) X(lzma_code) X(lzma_end)

// The highest that packs in 32 MiB; xz's default takes three times that.
enum { PRESET = 3 };

typedef struct {
    CALLS(GC_CALL_POINTER)
} xz_calls;

typedef struct {
    gc_coder coder;
    xz_calls call;
    lzma_stream stream;
} xz_coder;

static gc_coder_status status_of(lzma_ret result) {
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR: return GC_CODER_GOING;
    case LZMA_STREAM_END: return GC_CODER_WHOLE;
    case LZMA_MEMLIMIT_ERROR: return GC_CODER_WINDOW_TOO_LARGE;
    case LZMA_UNSUPPORTED_CHECK:
    case LZMA_OPTIONS_ERROR: return GC_CODER_UNSUPPORTED;
    case LZMA_MEM_ERROR: return GC_CODER_NO_MEMORY;
    default: return GC_CODER_DAMAGED;
    }
}

static gc_coder_status step(gc_coder *coder, gc_flow *flow) {
    xz_coder *self = (xz_coder *)coder;
    lzma_stream *stream = &self->stream;
    stream->next_in = flow->in;
    stream->avail_in = flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = flow->out_size;
    const lzma_ret result = self->call.lzma_code(stream, flow->is_last ? LZMA_FINISH : LZMA_RUN);
    gc_flow_advance(flow, flow->in_size - stream->avail_in, flow->out_size - stream->avail_out);
    return status_of(result);
}

static void close_xz(gc_coder *coder) {
    xz_coder *self = (xz_coder *)coder;
    self->call.lzma_end(&self->stream);
    free(self);
}

static gc_coder *open_xz(gc_direction direction, const char *file, gc_error *error) {
    // The window, and the decoder's own tables.
    const uint64_t most_memory = (UINT64_C(1) << GC_MAX_WINDOW_LOG) + (1 << 20);
    xz_calls call;
    if (!gc_library_load(GC_LZMA_LIBRARY, GC_CALL_NAMES(CALLS), &call, file, "xz", error)) return NULL;
    xz_coder *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self = (xz_coder){{.step = step, .close = close_xz}, call, LZMA_STREAM_INIT};
    const lzma_ret result = direction == GC_PACK
                                ? call.lzma_easy_encoder(&self->stream, PRESET, LZMA_CHECK_CRC64)
                                : call.lzma_stream_decoder(&self->stream, most_memory,
                                                           LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK);
    if (result == LZMA_OK) return &self->coder;
    gc_coder_fail(status_of(result), file, "xz", 0, error);
    close_xz(&self->coder);
    return NULL;
}
#else
static gc_coder *open_xz(gc_direction direction, const char *file, gc_error *error) {
    (void)direction;
    gc_library_fail_absent("liblzma", file, "xz", error);
    return NULL;
}
#endif

const gc_codec gc_xz_codec = {"xz", {"xz"}, {"\3757zXZ"}, open_xz};
