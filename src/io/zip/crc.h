#pragma once
#include <stdint.h>

// The CRC-32 of two runs of bytes end to end, from that of each.
uint32_t gc_crc_combine(uint32_t crc, uint32_t next_crc, uint64_t next_size);
