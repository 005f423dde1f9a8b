// A zip entry that is not packed: it is read in place, on many threads, and yet has a checksum.
#pragma once
#include "io/reader.h"

// Makes the reader go on in a source whose `verify` checks the CRC-32 of all its bytes.
bool gc_zip_stack_checksum(gc_reader *reader, uint32_t crc, gc_error *error);
