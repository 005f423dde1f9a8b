// The table of compressions. Each makes coders, which pack or unpack a stream one step at a time.
#pragma once
#include "base/error.h"

#include <stdint.h>

// A stream that needs more history than 2^30 bytes is refused.
enum { GC_MAX_WINDOW_LOG = 30 };
// The room for output that a packing step must be given.
enum { GC_PACKING_ROOM = 64 << 10 };

// A step moves both pointers past what it has used.
typedef struct {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    bool is_last; // no input follows this
} gc_flow;

static inline void gc_flow_advance(gc_flow *flow, size_t taken, size_t given) {
    *flow = (gc_flow){flow->in + taken, flow->in_size - taken, flow->out + given, flow->out_size - given,
                      flow->is_last};
}

typedef enum {
    GC_CODER_GOING,
    GC_CODER_WHOLE,           // the stream may end here
    GC_CODER_LACKS_END_BLOCK, // it could, but that its writer would have added an empty block
    // The rest are failures.
    GC_CODER_DAMAGED,
    GC_CODER_BAD_CHECKSUM,
    GC_CODER_TRAILING_BYTES,
    GC_CODER_WINDOW_TOO_LARGE,
    GC_CODER_UNSUPPORTED,
    GC_CODER_NO_MEMORY,
} gc_coder_status;

static inline bool gc_coder_has_failed(gc_coder_status status) {
    return status >= GC_CODER_DAMAGED;
}

typedef struct gc_coder gc_coder;

struct gc_coder {
    gc_coder_status (*step)(gc_coder *self, gc_flow *flow);
    void (*close)(gc_coder *self);
    // Optional, for unpacking. If a whole block that needs no other is next, and there is room for it, moves
    // the flow past it without writing. Such blocks, end to end, can be unpacked later and from any thread.
    bool (*skip_block)(gc_coder *self, gc_flow *flow);
    gc_coder_status (*unpack_blocks)(const gc_coder *self, gc_flow *flow);
};

typedef enum { GC_UNPACK, GC_PACK } gc_direction;

typedef struct {
    const char *name;
    const char *extensions[2];
    const char *magics[2];
    // NULL on failure. The file's name is for messages.
    gc_coder *(*open)(gc_direction direction, const char *file, gc_error *error);
} gc_codec;

// Ends with NULL.
extern const gc_codec *const gc_codecs[];

// The one that a path's extension names, or NULL. The path may be NULL.
const gc_codec *gc_codec_for_name(const char *path);
// Puts into words a failure, or the status at an early end, with the number of packed bytes that had been
// taken. Returns false.
bool gc_coder_fail(gc_coder_status status, const char *file, const char *codec, uint64_t position,
                   gc_error *error);
