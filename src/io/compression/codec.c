#include "io/compression/codec.h"

#include "base/bits.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

extern const gc_codec gc_gzip_codec, gc_zstd_codec, gc_xz_codec;

const gc_codec *const gc_codecs[] = {&gc_gzip_codec, &gc_zstd_codec, &gc_xz_codec, NULL};

const gc_codec *gc_codec_for_name(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (const gc_codec *const *codec = gc_codecs; dot && *codec; codec++)
        for (size_t k = 0; k < GC_LENGTH((*codec)->extensions) && (*codec)->extensions[k]; k++)
            if (strcasecmp(dot + 1, (*codec)->extensions[k]) == 0) return *codec;
    return NULL;
}

static const char *complaint(gc_coder_status status) {
    switch (status) {
    case GC_CODER_GOING: return "ends early; copy or download it again";
    case GC_CODER_LACKS_END_BLOCK:
        return "ends without the last block of BGZF; copy it again, or if it is whole pipe it through gzip "
               "-dc";
    case GC_CODER_BAD_CHECKSUM: return "fails its checksum; copy or download it again";
    case GC_CODER_TRAILING_BYTES: return "is followed by other bytes; remove them, or compress them too";
    case GC_CODER_WINDOW_TOO_LARGE: return "needs a window above the limit of 1 GiB; unpack it first";
    case GC_CODER_UNSUPPORTED: return "needs a dictionary or an unknown feature; unpack it first";
    default: return "is damaged; copy or download it again";
    }
}

bool gc_coder_fail(gc_coder_status status, const char *file, const char *codec, uint64_t position,
                   gc_error *error) {
    if (status == GC_CODER_NO_MEMORY)
        return gc_fail(error, GC_NO_MEMORY, "%s: out of memory for %s; allow more, or pipe it through %s",
                       file, codec, codec);
    return gc_fail(error, GC_BAD_DATA, "%s: near byte %" PRIu64 ": the %s data %s", file, position, codec,
                   complaint(status));
}
