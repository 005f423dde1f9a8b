#include "format/sniff.h"

#include "base/bits.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { HEAD_BYTES = 512 };

static const char npy_magic[] = "\x93NUMPY";

bool gc_has_extension(const char *path, const char *extension) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot + 1, extension) == 0;
}

gc_format gc_format_by_name(const char *path) {
    if (gc_has_extension(path, "txt") || gc_has_extension(path, "csv") || gc_has_extension(path, "tsv"))
        return GC_FORMAT_TEXT;
    return gc_has_extension(path, "npy") ? GC_FORMAT_NPY : GC_FORMAT_UNKNOWN;
}

static size_t head_size(const gc_reader *source) {
    return gc_min(gc_reader_ahead_size(source), HEAD_BYTES);
}

static bool starts_with(const gc_reader *source, const char *magic) {
    return head_size(source) >= strlen(magic) && memcmp(gc_reader_ahead(source), magic, strlen(magic)) == 0;
}

bool gc_peek_head(gc_reader *source, gc_error *error) {
    if (!gc_reader_peek(source, HEAD_BYTES, error)) return false;
    // A pause within the magic mustn't hide it.
    const bool may_be_npy =
        memcmp(gc_reader_ahead(source), npy_magic, gc_min(head_size(source), strlen(npy_magic))) == 0;
    return !may_be_npy || gc_reader_peek_all(source, strlen(npy_magic), error);
}

bool gc_looks_like_npy(const gc_reader *source) {
    return starts_with(source, npy_magic);
}

static size_t count_of(const gc_reader *source, const char *characters) {
    size_t count = 0;
    for (size_t k = 0; k < head_size(source); k++)
        count += gc_reader_ahead(source)[k] && strchr(characters, gc_reader_ahead(source)[k]);
    return count;
}

static bool has_digit(const gc_reader *source) {
    return count_of(source, "0123456789") > 0;
}

bool gc_looks_like_numbers(const gc_reader *source) {
    const size_t mark = starts_with(source, "\xEF\xBB\xBF") ? 3 : 0;
    return has_digit(source) && mark + count_of(source, "0123456789+-.eE,;[] \t\r\n") == head_size(source);
}

// The first byte of the head that text seldom holds, or NULL.
static const char *find_control_byte(const gc_reader *source) {
    for (size_t k = 0; k < head_size(source); k++) {
        const unsigned char byte = (unsigned char)gc_reader_ahead(source)[k];
        if (byte < '\t' || (byte > '\r' && byte < 0x1C)) return gc_reader_ahead(source) + k;
    }
    return NULL;
}

static bool is_utf8(const gc_reader *source) {
    // The head may end within a character.
    const size_t size = head_size(source), checked = size == HEAD_BYTES ? size - 3 : size;
    for (size_t at = 0, length; at < checked; at += length) {
        length = gc_utf8_length(gc_reader_ahead(source) + at, size - at);
        if (!length) return false;
    }
    return true;
}

static bool check_container(const gc_reader *source, gc_error *error) {
    static const struct {
        const char *magic, *name, *remedy;
    } containers[] = {
        {"\x1F\x8B\x08", "gzip", "pipe it through 'gzip -dc'"},
        {"\x28\xB5\x2F\xFD", "zstd", "pipe it through 'zstd -dc'"},
        {"\xFD"
         "7zXZ",
         "xz", "pipe it through 'xz -dc'"},
        {"BZh", "bzip2", "pipe it through 'bzip2 -dc'"},
        {"PK\3\4", "zip (or npz, xlsx)", "take a member out with 'unzip -p'"},
        {"\x89HDF\r\n", "HDF5", "take a dataset out with 'h5dump -b LE -d NAME -o FILE'"},
        {"PAR1", "Parquet", "export it as CSV, with duckdb for instance"},
        {"RIFF", "RIFF (WAV)", "pass over its header with --skip-bytes, often 44"},
    };
    for (size_t k = 0; k < GC_LENGTH(containers); k++)
        if (starts_with(source, containers[k].magic))
            return gc_fail(
                error,
                "%s: this looks like a %s file; %s, or use --from raw with --type if it is a plain array",
                source->name.text, containers[k].name, containers[k].remedy);
    return true;
}

bool gc_check_raw(const gc_reader *source, gc_error *error) {
    const bool is_prose =
        !find_control_byte(source) && is_utf8(source) && has_digit(source) && count_of(source, "\r\n");
    if (is_prose || gc_looks_like_numbers(source))
        return gc_fail(error,
                       "%s: this looks like text, but --type reads binary; add --from text, or --from raw if "
                       "it is binary",
                       source->name.text);
    return check_container(source, error);
}

bool gc_check_text(const gc_reader *source, bool is_guess, gc_error *error) {
    if (starts_with(source, "\xFF\xFE") || starts_with(source, "\xFE\xFF"))
        return gc_fail(error,
                       "%s: this looks like UTF-16 text; pipe it through 'iconv -f UTF-16 -t UTF-8', or if "
                       "it is binary give its --type",
                       source->name.text);
    const char *control = is_guess ? find_control_byte(source) : NULL;
    if (!control) return true;
    return check_container(source, error) &&
           gc_fail(error,
                   "%s: byte %" PRIu64 " is %s, so this looks like binary, not text; give its element type, "
                   "as in --from raw --type f32, or add --from text if it is text",
                   source->name.text, source->position + (uint64_t)(control - gc_reader_ahead(source)),
                   gc_show(control, 1).text);
}
