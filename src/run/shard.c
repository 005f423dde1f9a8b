#include "run/shard.h"

bool gc_shard_find(const gc_input *input, gc_shard shard, uint64_t *begin, uint64_t *end, gc_error *error) {
    if (input->reader.source->compression)
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: this is compressed with %s; --shard needs a file that it can seek in; unpack it first",
            gc_input_name(input), input->reader.source->compression);
    if (!gc_reader_is_seekable(&input->reader))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: this is a stream; --shard needs a file that it can seek in; save the stream first",
            gc_reader_name(&input->reader));
    *end = input->stop;
    return gc_input_find_boundary(input, shard.part - 1, shard.parts, begin, error) &&
           (shard.part == shard.parts || gc_input_find_boundary(input, shard.part, shard.parts, end, error));
}
