#include "io/zip/crc.h"

// Of polynomials modulo that of CRC-32. As in a CRC, the highest bit is the constant term.
static uint32_t multiply(uint32_t a, uint32_t b) {
    const uint32_t polynomial = 0xEDB88320;
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1) * polynomial)
        product ^= (a >> 31) * b;
    return product;
}

// Each byte that follows multiplies the earlier sum by x^8.
uint32_t gc_crc_combine(uint32_t crc, uint32_t next_crc, uint64_t next_size) {
    uint32_t power = UINT32_C(1) << (31 - 8);
    for (uint64_t bytes = next_size; bytes; bytes /= 2, power = multiply(power, power))
        if (bytes % 2) crc = multiply(crc, power);
    return crc ^ next_crc;
}
