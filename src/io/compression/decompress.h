// A source that unpacks another.
#pragma once
#include "io/compression/codec.h"
#include "io/reader.h"

// Both make the reader go on in a stream of what the rest of its source unpacks to, from position 0.
bool gc_decompress_stack(gc_reader *reader, const gc_codec *codec, gc_error *error);
// For a zip member: bare deflate data, with the size and CRC-32 that it must unpack to.
bool gc_inflate_stack(gc_reader *reader, uint64_t size, uint32_t crc, gc_error *error);
