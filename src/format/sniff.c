#include "format/sniff.h"

#include "base/bits.h"

#include <string.h>

static size_t head_size(const gc_reader *reader) {
    return gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
}

bool gc_sniff_starts_with(const gc_reader *reader, const char *magic) {
    return head_size(reader) >= strlen(magic) && memcmp(gc_reader_ahead(reader), magic, strlen(magic)) == 0;
}

static size_t count_of(const gc_reader *reader, const char *characters) {
    size_t count = 0;
    for (size_t k = 0; k < head_size(reader); k++)
        count += gc_reader_ahead(reader)[k] && strchr(characters, gc_reader_ahead(reader)[k]);
    return count;
}

static bool has_digit(const gc_reader *reader) {
    return count_of(reader, "0123456789") > 0;
}

bool gc_sniff_is_numbers(const gc_reader *reader) {
    const size_t mark = gc_sniff_starts_with(reader, "\xEF\xBB\xBF") ? 3 : 0;
    return has_digit(reader) && mark + count_of(reader, "0123456789+-.eE,;[] \t\r\n") == head_size(reader);
}

const char *gc_sniff_control_byte(const gc_reader *reader) {
    for (size_t k = 0; k < head_size(reader); k++) {
        const unsigned char byte = (unsigned char)gc_reader_ahead(reader)[k];
        if (byte < '\t' || (byte > '\r' && byte < 0x1C)) return gc_reader_ahead(reader) + k;
    }
    return NULL;
}

static bool is_utf8(const gc_reader *reader) {
    // The head may end within a character.
    const size_t size = head_size(reader), checked = size == GC_SNIFFED_BYTES ? size - 3 : size;
    for (size_t at = 0, length; at < checked; at += length) {
        length = gc_utf8_length(gc_reader_ahead(reader) + at, size - at);
        if (!length) return false;
    }
    return true;
}

bool gc_sniff_is_lines(const gc_reader *reader) {
    return !gc_sniff_control_byte(reader) && is_utf8(reader) && has_digit(reader) && count_of(reader, "\r\n");
}

bool gc_sniff_refuse_foreign(const gc_reader *reader, gc_error *error) {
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

    };
    for (size_t k = 0; k < GC_LENGTH(containers); k++)
        if (gc_sniff_starts_with(reader, containers[k].magic))
            return gc_fail_with_hint(error, GC_BAD_DATA, GC_HINT_FORCE_RAW,
                                     "%s: this looks like a %s file; %s", gc_reader_name(reader),
                                     containers[k].name, containers[k].remedy);
    return !gc_sniff_starts_with(reader, "RIFF") ||
           gc_fail_with_hint(error, GC_BAD_DATA, GC_HINT_SKIP_RIFF_HEADER,
                             "%s: this looks like a RIFF (WAV) file", gc_reader_name(reader));
}
