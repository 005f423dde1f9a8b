// Spells out tables of shuffles. Row f of a table has LANE(k) for each bit k that is set in f, lowest first,
// and then zeros. A LANE ends in a comma.
#pragma once

// clang-format off
#define GC_ROWS_2(LANE, ...)   {__VA_ARGS__}, {LANE(0) __VA_ARGS__},
#define GC_ROWS_4(LANE, ...)   GC_ROWS_2(LANE, __VA_ARGS__)   GC_ROWS_2(LANE, LANE(1) __VA_ARGS__)
#define GC_ROWS_8(LANE, ...)   GC_ROWS_4(LANE, __VA_ARGS__)   GC_ROWS_4(LANE, LANE(2) __VA_ARGS__)
#define GC_ROWS_16(LANE, ...)  GC_ROWS_8(LANE, __VA_ARGS__)   GC_ROWS_8(LANE, LANE(3) __VA_ARGS__)
#define GC_ROWS_32(LANE, ...)  GC_ROWS_16(LANE, __VA_ARGS__)  GC_ROWS_16(LANE, LANE(4) __VA_ARGS__)
#define GC_ROWS_64(LANE, ...)  GC_ROWS_32(LANE, __VA_ARGS__)  GC_ROWS_32(LANE, LANE(5) __VA_ARGS__)
#define GC_ROWS_128(LANE, ...) GC_ROWS_64(LANE, __VA_ARGS__)  GC_ROWS_64(LANE, LANE(6) __VA_ARGS__)
#define GC_ROWS_256(LANE, ...) GC_ROWS_128(LANE, __VA_ARGS__) GC_ROWS_128(LANE, LANE(7) __VA_ARGS__)
// clang-format on

#define GC_WHOLE_LANE(k) (k),
#define GC_TWO_HALVES(k) 2 * (k), 2 * (k) + 1,
