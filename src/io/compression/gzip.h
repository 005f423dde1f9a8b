// The bare deflate data of a zip member.
#pragma once
#include "io/compression/codec.h"

// Unpacks it, and checks it against the size and CRC-32 that the archive states. NULL on failure.
gc_coder *gc_inflater_open(uint64_t size, uint32_t crc, const char *file, gc_error *error);
