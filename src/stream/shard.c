#include "stream/shard.h"

#include "base/bits.h"

// Moves *offset on to the start of a line.
static bool find_line_start(const gc_reader *source, uint64_t *offset, gc_error *error) {
    uint8_t text[16384];
    for (; *offset < source->size; *offset += sizeof text - 1) {
        const size_t size = gc_min(sizeof text, source->size - *offset + 1);
        if (!gc_reader_read_at(source, text, size, *offset - 1, error)) return false;
        for (size_t k = 0; k + 1 < size; k++)
            if (text[k] == '\n' || (text[k] == '\r' && text[k + 1] != '\n')) return *offset += k, true;
    }
    *offset = source->size;
    return true;
}

static bool find_boundary(const gc_input *input, uint32_t parts_before, uint32_t parts, uint64_t *offset,
                          gc_error *error) {
    const bool is_text = input->format == GC_FORMAT_TEXT;
    const uint64_t unit = is_text ? 1 : input->element_size;
    const uint64_t units = gc_min(gc_input_bytes_left(input) / unit, input->promised);
    *offset = input->start + (uint64_t)((unsigned __int128)units * parts_before / parts) * unit;
    return !is_text || *offset == input->start || find_line_start(&input->source, offset, error);
}

bool gc_shard_find(const gc_input *input, gc_shard shard, uint64_t *begin, uint64_t *end, gc_error *error) {
    if (!input->source.is_seekable)
        return gc_misuse(error, "%s: --shard needs a file that it can seek in; save the stream first",
                         input->source.name.text);
    *end = input->stop;
    return find_boundary(input, shard.part - 1, shard.parts, begin, error) &&
           (shard.part == shard.parts || find_boundary(input, shard.part, shard.parts, end, error));
}
