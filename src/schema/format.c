#include "schema/format.h"

#include "base/bits.h"
#include "io/compression/codec.h"
#include "schema/detect/sniff.h"

#include <stdio.h>
#include <strings.h>

const char *gc_path_unpacked(const char *path, char room[PATH_MAX]) {
    if (!gc_codec_for_name(path)) return path;
    snprintf(room, PATH_MAX, "%.*s", (int)(strrchr(path, '.') - path), path);
    return room;
}

bool gc_path_has_extension(const char *path, const char *extension) {
    char room[PATH_MAX];
    const char *dot = path ? strrchr(gc_path_unpacked(path, room), '.') : NULL;
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool gc_format_suits_name(const gc_format *format, const char *path) {
    for (size_t k = 0; k < GC_LENGTH(format->extensions) && format->extensions[k]; k++)
        if (gc_path_has_extension(path, format->extensions[k])) return true;
    return false;
}

const char *gc_format_extension(const gc_format *format) {
    return format->extensions[0] ? format->extensions[0] : format->name;
}

static bool peek_head(gc_reader *reader, const gc_input_options *options, gc_error *error) {
    if (!gc_sniff_peek(reader, error)) return false;
    for (const gc_format *const *format = gc_formats; *format; format++)
        if ((*format)->magic && !gc_sniff_await_magic(reader, (*format)->magic, error)) return false;
    return !options->is_mask || gc_sniff_await_numbers(reader, error);
}

static int bid_of(const gc_format *format, const gc_reader *reader, const gc_input_options *options) {
    if (format->magic && gc_sniff_starts_with(reader, format->magic)) return GC_BID_BY_CONTENT;
    return format->bid ? format->bid(reader, options) : GC_NO_BID;
}

const gc_format *gc_format_for_input(gc_reader *reader, const gc_input_options *options, gc_error *error) {
    if (!peek_head(reader, options, error)) return NULL;
    if (options->format) return options->format;
    const gc_format *best = NULL;
    int best_bid = GC_NO_BID;
    for (const gc_format *const *format = gc_formats; *format; format++) {
        bool is_found = false;
        const bool may_probe = (*format)->probe && !options->skip_bytes && !options->skip_lines;
        if (may_probe && !(*format)->probe(reader, options, &is_found, error)) return NULL;
        const int bid = is_found ? GC_BID_BY_CONTENT : bid_of(*format, reader, options);
        if (bid == GC_BID_BY_CONTENT) return *format;
        if (bid <= best_bid) continue;
        best = *format;
        best_bid = bid;
    }
    return best;
}

const gc_format *gc_format_for_name(const char *path) {
    for (const gc_format *const *format = gc_formats; *format; format++)
        if ((*format)->writer && gc_format_suits_name(*format, path)) return *format;
    return NULL;
}
