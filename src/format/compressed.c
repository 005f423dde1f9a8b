#include "format/compressed.h"

#include "base/bits.h"
#include "format/sniff.h"
#include "io/compression/decompress.h"

#include <stdio.h>
#include <string.h>

extern const gc_format gc_raw_format;

// Sets *found, to NULL if there is none. A file that ends within the magic that its name promises counts too.
static bool find_codec(gc_reader *reader, const gc_codec *named, const gc_codec **found, gc_error *error) {
    *found = NULL;
    if (!gc_sniff_peek(reader, error)) return false;
    for (const gc_codec *const *codec = gc_codecs; *codec; codec++)
        for (size_t k = 0; k < GC_LENGTH((*codec)->magics) && (*codec)->magics[k]; k++) {
            const char *magic = (*codec)->magics[k];
            if (!gc_sniff_await_magic(reader, magic, error)) return false;
            if (gc_sniff_starts_with(reader, magic) ||
                (*codec == named && gc_sniff_ends_within(reader, magic)))
                *found = *codec;
        }
    return true;
}

// Plain numbers that start with a magic by chance fail within their first bytes.
static bool unpack_once(gc_reader *reader, const gc_codec *codec, bool may_be_plain, gc_error *error) {
    const gc_codec *inner;
    if (!gc_decompress_stack(reader, codec, error)) return false;
    if (!find_codec(reader, NULL, &inner, error)) {
        if (may_be_plain && error->code == GC_BAD_DATA)
            gc_error_append(error, ", or use --from raw if it is a plain array");
        return false;
    }
    return !inner || gc_fail(error, GC_BAD_DATA,
                             "%s: the %s data is compressed again; pipe it through '%s -dc', or use "
                             "--decompress --from raw with --type if it is a plain array",
                             gc_reader_name(reader), codec->name, codec->name);
}

bool gc_unpack_if_compressed(gc_reader *reader, const gc_input_options *options, gc_error *error) {
    const gc_codec *named = gc_codec_for_name(options->path), *codec;
    const bool is_raw = options->format == &gc_raw_format;
    if (is_raw && !named && !options->decompress) return true;
    if (!find_codec(reader, named, &codec, error)) return false;
    if (codec && gc_reader_is_exhausted(reader))
        return gc_coder_fail(GC_CODER_GOING, gc_reader_name(reader), codec->name, 0, error);
    if (codec)
        return is_raw ? gc_decompress_stack(reader, codec, error)
                      : unpack_once(reader, codec, options->type && !named, error);
    // Any bytes would pass for elements of a given type, those of a damaged file too.
    if (named && options->type)
        gc_warn(options->warnings,
                "%s: the name says %s, but the content does not, so it is read as it is; check the file, or "
                "rename it",
                gc_reader_name(reader), named->name);
    return true;
}

const char *gc_path_unpacked(const char *path, char room[PATH_MAX]) {
    if (!gc_codec_for_name(path)) return path;
    snprintf(room, PATH_MAX, "%.*s", (int)(strrchr(path, '.') - path), path);
    return room;
}
