#include "io/compression/bgzf.h"

#include "base/bits.h"
#include "base/buffer.h"
#include "base/types.h"
#include "io/library.h"

enum { FLAGS_END = 4, EXTRA_SIZE_AT = 10, EXTRA_AT = 12, BLOCK_SIZE_AT = 16, HEADER_SIZE = 18 };

// The last block. Any other has the same header, but for its size.
static const uint8_t end_block[] = {0x1F, 0x8B, 8,  4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C',
                                    2,    0,    27, 0, 3, 0, 0, 0, 0, 0,    0, 0, 0,   0};

bool gc_bgzf_is_extra_field(const uint8_t *field, size_t size) {
    return size == HEADER_SIZE - EXTRA_AT &&
           memcmp(field, end_block + EXTRA_AT, BLOCK_SIZE_AT - EXTRA_AT) == 0;
}

gc_bgzf_block gc_bgzf_measure(const uint8_t *bytes, size_t size) {
    const gc_bgzf_block none = {0};
    if (size < sizeof end_block || memcmp(bytes, end_block, FLAGS_END) != 0 ||
        !gc_bgzf_is_extra_field(bytes + EXTRA_AT, gc_load_bits(bytes + EXTRA_SIZE_AT, 2, false)))
        return none;
    const size_t packed_size = gc_load_bits(bytes + BLOCK_SIZE_AT, 2, false) + 1;
    if (packed_size < sizeof end_block || packed_size > size) return none;
    const gc_bgzf_block block = {packed_size, gc_load_bits(bytes + packed_size - 4, 4, false)};
    return block.size <= GC_BGZF_MAX_BLOCK ? block : none;
}

#ifdef GC_ISAL_LIBRARY
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#define CALLS(X) X(isal_deflate_stateless_init) X(isal_deflate_stateless)

// This many bytes fit a block even if they don't shrink.
enum { BLOCK_INPUT = 0xFF00, LEVEL = 2 };

typedef struct {
    CALLS(GC_CALL_POINTER)
} deflate_calls;

typedef struct {
    gc_coder coder;
    deflate_calls call;
    struct isal_zstream stream;
    size_t waiting_size;
    uint8_t waiting[BLOCK_INPUT + GC_SLACK];
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} packer;

static gc_coder_status pack_block(packer *self, gc_flow *flow) {
    struct isal_zstream *stream = &self->stream;
    self->call.isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = self->tables;
    stream->level_buf_size = sizeof self->tables;
    stream->gzip_flag = IGZIP_GZIP_NO_HDR;
    stream->end_of_stream = 1;
    stream->next_in = self->waiting;
    stream->avail_in = (uint32_t)self->waiting_size;
    stream->next_out = mempcpy(flow->out, end_block, HEADER_SIZE);
    stream->avail_out = GC_BGZF_MAX_BLOCK - HEADER_SIZE;
    if (self->call.isal_deflate_stateless(stream) != COMP_OK) return GC_CODER_DAMAGED;
    const size_t packed_size = HEADER_SIZE + stream->total_out;
    gc_store_bits(flow->out + BLOCK_SIZE_AT, packed_size - 1, 2, false);
    gc_flow_advance(flow, 0, packed_size);
    self->waiting_size = 0;
    return GC_CODER_GOING;
}

// Blocks are filled before they are packed, so the output doesn't depend on how the input is cut.
static gc_coder_status step(gc_coder *coder, gc_flow *flow) {
    packer *self = (packer *)coder;
    const size_t taken = gc_min(flow->in_size, BLOCK_INPUT - self->waiting_size);
    memcpy(self->waiting + self->waiting_size, flow->in, taken);
    self->waiting_size += taken;
    gc_flow_advance(flow, taken, 0);
    if (self->waiting_size < BLOCK_INPUT && !flow->is_last) return GC_CODER_GOING;
    if (self->waiting_size) return pack_block(self, flow);
    memcpy(flow->out, end_block, sizeof end_block);
    gc_flow_advance(flow, 0, sizeof end_block);
    return GC_CODER_WHOLE;
}

static void close_packer(gc_coder *coder) {
    free(coder);
}

gc_coder *gc_bgzf_open_packer(const char *file, gc_error *error) {
    deflate_calls call;
    if (!gc_library_load(GC_ISAL_LIBRARY, GC_CALL_NAMES(CALLS), &call, file, "gzip", error)) return NULL;
    packer *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    self->coder = (gc_coder){.step = step, .close = close_packer};
    self->call = call;
    return &self->coder;
}
#endif
