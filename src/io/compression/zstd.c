// Zstandard, on libzstd.
#include "base/buffer.h"
#include "io/compression/codec.h"
#include "io/library.h"

#ifdef GC_ZSTD_LIBRARY
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

// clang-format off
#define CALLS(X) X(ZSTD_createDCtx) X(ZSTD_DCtx_setParameter) X(ZSTD_decompressStream) X(ZSTD_freeDCtx) \
    X(ZSTD_createCCtx) X(ZSTD_CCtx_setParameter) X(ZSTD_compressStream2) X(ZSTD_freeCCtx) X(ZSTD_getErrorCode)
// clang-format on

typedef struct {
    CALLS(GC_CALL_POINTER)
} zstd_calls;

typedef struct {
    gc_coder coder;
    zstd_calls call;
    ZSTD_DCtx *unpacker; // one of these two
    ZSTD_CCtx *packer;
    bool is_between_frames;
} zstd_coder;

static gc_coder_status step(gc_coder *coder, gc_flow *flow) {
    zstd_coder *self = (zstd_coder *)coder;
    if (self->is_between_frames && !flow->in_size) return GC_CODER_WHOLE;
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    const ZSTD_EndDirective ending = flow->is_last ? ZSTD_e_end : ZSTD_e_continue;
    const size_t result = self->packer ? self->call.ZSTD_compressStream2(self->packer, &out, &in, ending)
                                       : self->call.ZSTD_decompressStream(self->unpacker, &out, &in);
    gc_flow_advance(flow, in.pos, out.pos);
    self->is_between_frames = result == 0 && (self->unpacker || flow->is_last);
    switch (self->call.ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return self->is_between_frames ? GC_CODER_WHOLE : GC_CODER_GOING;
    case ZSTD_error_checksum_wrong: return GC_CODER_BAD_CHECKSUM;
    case ZSTD_error_prefix_unknown: return GC_CODER_TRAILING_BYTES;
    case ZSTD_error_frameParameter_windowTooLarge: return GC_CODER_WINDOW_TOO_LARGE;
    case ZSTD_error_dictionary_wrong: return GC_CODER_UNSUPPORTED;
    case ZSTD_error_memory_allocation: return GC_CODER_NO_MEMORY;
    default: return GC_CODER_DAMAGED;
    }
}

static void close_zstd(gc_coder *coder) {
    zstd_coder *self = (zstd_coder *)coder;
    self->call.ZSTD_freeDCtx(self->unpacker);
    self->call.ZSTD_freeCCtx(self->packer);
    free(self);
}

static gc_coder *open_zstd(gc_direction direction, const char *file, gc_error *error) {
    zstd_calls call;
    if (!gc_library_load(GC_ZSTD_LIBRARY, GC_CALL_NAMES(CALLS), &call, file, "zstd", error)) return NULL;
    zstd_coder *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self = (zstd_coder){.coder = {.step = step, .close = close_zstd},
                         .call = call,
                         .unpacker = direction == GC_UNPACK ? call.ZSTD_createDCtx() : NULL,
                         .packer = direction == GC_PACK ? call.ZSTD_createCCtx() : NULL};
    if (self->unpacker) call.ZSTD_DCtx_setParameter(self->unpacker, ZSTD_d_windowLogMax, GC_MAX_WINDOW_LOG);
    if (self->packer) call.ZSTD_CCtx_setParameter(self->packer, ZSTD_c_checksumFlag, 1);
    if (self->unpacker || self->packer) return &self->coder;
    gc_coder_fail(GC_CODER_NO_MEMORY, file, "zstd", 0, error);
    close_zstd(&self->coder);
    return NULL;
}
#else
static gc_coder *open_zstd(gc_direction direction, const char *file, gc_error *error) {
    (void)direction;
    gc_library_fail_absent("libzstd", file, "zstd", error);
    return NULL;
}
#endif

// The second magic is of the skippable frame that pzstd starts with.
const gc_codec gc_zstd_codec = {"zstd", {"zst"}, {"\x28\xB5\x2F\xFD", "\x50\x2A\x4D\x18\x04"}, open_zstd};
