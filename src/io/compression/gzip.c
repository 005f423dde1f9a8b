// Unpacks gzip and bare deflate data, on ISA-L. What is packed is always BGZF.
#include "io/compression/gzip.h"

#include "base/bits.h"
#include "base/buffer.h"
#include "io/compression/bgzf.h"
#include "io/library.h"

#ifdef GC_ISAL_LIBRARY
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

// clang-format off
#define CALLS(X) X(isal_inflate_init) X(isal_gzip_header_init) X(isal_read_gzip_header) X(isal_inflate) \
    X(isal_inflate_stateless)
// clang-format on

typedef struct {
    CALLS(GC_CALL_POINTER)
} inflate_calls;

typedef struct {
    gc_coder coder;
    inflate_calls call;
    struct inflate_state state;

    // For gzip
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } place;
    bool needs_end_block; // the last member was a block of BGZF, and not the empty one
    struct isal_gzip_header header;
    uint8_t extra_field[UINT16_MAX];

    // For bare deflate data
    uint64_t size_left;
    uint32_t crc;
} inflater;

static gc_coder_status status_of(int result) {
    return result == ISAL_DECOMP_OK || result == ISAL_END_INPUT ? GC_CODER_GOING
           : result == ISAL_INCORRECT_CHECKSUM                  ? GC_CODER_BAD_CHECKSUM
                                                                : GC_CODER_DAMAGED;
}

static void point_at(struct inflate_state *state, const gc_flow *flow) {
    state->next_in = (uint8_t *)flow->in;
    state->avail_in = (uint32_t)gc_min(flow->in_size, INT32_MAX);
    state->next_out = flow->out;
    state->avail_out = (uint32_t)gc_min(flow->out_size, INT32_MAX);
}

static void catch_up(gc_flow *flow, const struct inflate_state *state) {
    gc_flow_advance(flow, (size_t)(state->next_in - flow->in), (size_t)(state->next_out - flow->out));
}

static gc_coder_status inflate_some(inflater *self, gc_flow *flow) {
    point_at(&self->state, flow);
    const gc_coder_status status = status_of(self->call.isal_inflate(&self->state));
    catch_up(flow, &self->state);
    return status == GC_CODER_GOING && self->state.block_state == ISAL_BLOCK_FINISH ? GC_CODER_WHOLE : status;
}

static gc_coder_status status_between_members(const inflater *self) {
    return self->needs_end_block ? GC_CODER_LACKS_END_BLOCK : GC_CODER_WHOLE;
}

static void begin_member(inflater *self) {
    self->call.isal_inflate_init(&self->state);
    self->call.isal_gzip_header_init(&self->header);
    self->header.extra = self->extra_field;
    self->header.extra_buf_len = sizeof self->extra_field;
    self->place = IN_HEADER;
}

// isal_inflate could read the header itself, but loses its place in one that comes in pieces.
static gc_coder_status read_header(inflater *self, gc_flow *flow) {
    point_at(&self->state, flow);
    const int result = self->call.isal_read_gzip_header(&self->state, &self->header);
    catch_up(flow, &self->state);
    if (result == ISAL_DECOMP_OK) {
        self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
        self->place = IN_BODY;
    }
    return status_of(result);
}

// A step goes no further than the end of a member, where blocks can be skipped.
static gc_coder_status step_gzip(gc_coder *coder, gc_flow *flow) {
    inflater *self = (inflater *)coder;
    if (self->place == BETWEEN_MEMBERS) {
        // Tapes and some archivers pad with zeros.
        while (flow->in_size && *flow->in == 0)
            gc_flow_advance(flow, 1, 0);
        if (!flow->in_size) return status_between_members(self);
        if (*flow->in != 0x1F) return GC_CODER_TRAILING_BYTES;
        begin_member(self);
    }
    if (self->place == IN_HEADER) return read_header(self, flow);
    const gc_coder_status status = inflate_some(self, flow);
    if (status != GC_CODER_WHOLE) return status;
    self->place = BETWEEN_MEMBERS;
    self->needs_end_block =
        self->state.total_out > 0 && gc_bgzf_is_extra_field(self->extra_field, self->header.extra_len);
    return status_between_members(self);
}

static bool skip_block(gc_coder *coder, gc_flow *flow) {
    inflater *self = (inflater *)coder;
    if (self->place != BETWEEN_MEMBERS) return false;
    const gc_bgzf_block block = gc_bgzf_measure(flow->in, flow->in_size);
    if (!block.size || block.size > flow->out_size) return false;
    gc_flow_advance(flow, block.packed_size, block.size);
    self->needs_end_block = true;
    return true;
}

static gc_coder_status unpack_blocks(const gc_coder *coder, gc_flow *flow) {
    const inflate_calls *call = &((const inflater *)coder)->call;
    struct inflate_state state;
    while (flow->in_size) {
        const gc_bgzf_block block = gc_bgzf_measure(flow->in, flow->in_size);
        call->isal_inflate_init(&state);
        state.crc_flag = ISAL_GZIP;
        point_at(&state, &(gc_flow){flow->in, block.packed_size, flow->out, block.size, true});
        const int result = call->isal_inflate_stateless(&state);
        if (result == ISAL_INCORRECT_CHECKSUM) return GC_CODER_BAD_CHECKSUM;
        // A wrong size in the header could otherwise hide the next block.
        if (result != ISAL_DECOMP_OK || state.avail_in || state.avail_out) return GC_CODER_DAMAGED;
        gc_flow_advance(flow, block.packed_size, block.size);
    }
    return GC_CODER_WHOLE;
}

static gc_coder_status step_bare(gc_coder *coder, gc_flow *flow) {
    inflater *self = (inflater *)coder;
    const size_t room = flow->out_size;
    const gc_coder_status status = inflate_some(self, flow);
    if (room - flow->out_size > self->size_left) return GC_CODER_DAMAGED;
    self->size_left -= room - flow->out_size;
    if (status != GC_CODER_WHOLE) return status;
    gc_flow_advance(flow, flow->in_size, 0);
    return self->size_left ? GC_CODER_DAMAGED : self->state.crc != self->crc ? GC_CODER_BAD_CHECKSUM : status;
}

static void close_inflater(gc_coder *coder) {
    free(coder);
}

static inflater *open_inflater(gc_coder methods, const char *file, const char *format, gc_error *error) {
    inflate_calls call;
    if (!gc_library_load(GC_ISAL_LIBRARY, GC_CALL_NAMES(CALLS), &call, file, format, error)) return NULL;
    inflater *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    self->coder = methods;
    self->call = call;
    return self;
}

static gc_coder *open_gzip(gc_direction direction, const char *file, gc_error *error) {
    if (direction == GC_PACK) return gc_bgzf_open_packer(file, error);
    return (gc_coder *)open_inflater((gc_coder){step_gzip, close_inflater, skip_block, unpack_blocks}, file,
                                     "gzip", error);
}

gc_coder *gc_inflater_open(uint64_t size, uint32_t crc, const char *file, gc_error *error) {
    inflater *self =
        open_inflater((gc_coder){.step = step_bare, .close = close_inflater}, file, "deflate", error);
    if (!self) return NULL;
    self->call.isal_inflate_init(&self->state);
    self->state.crc_flag = ISAL_GZIP_NO_HDR;
    self->size_left = size;
    self->crc = crc;
    return &self->coder;
}
#else
static gc_coder *open_gzip(gc_direction direction, const char *file, gc_error *error) {
    (void)direction;
    gc_library_fail_absent("libisal", file, "gzip", error);
    return NULL;
}

gc_coder *gc_inflater_open(uint64_t size, uint32_t crc, const char *file, gc_error *error) {
    (void)size;
    (void)crc;
    gc_library_fail_absent("libisal", file, "deflate", error);
    return NULL;
}
#endif

const gc_codec gc_gzip_codec = {"gzip", {"gz", "bgz"}, {"\x1F\x8B\x08"}, open_gzip};
