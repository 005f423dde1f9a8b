// The chunks of a WAV file that stand before and after its samples.
#pragma once
#include "base/types.h"
#include "io/reader.h"

enum { GC_WAV_PCM = 1, GC_WAV_FLOAT = 3, GC_WAV_EXTENSIBLE = 0xFFFE };

// Offsets in the fmt chunk. An extensible one has them all.
enum {
    GC_FMT_TAG = 0,
    GC_FMT_CHANNELS = 2,
    GC_FMT_RATE = 4,
    GC_FMT_BYTE_RATE = 8,
    GC_FMT_FRAME_SIZE = 12,
    GC_FMT_BITS = 14,
    GC_FMT_EXTENSION_SIZE = 16,
    GC_FMT_SPEAKERS = 20,
    GC_FMT_SUBFORMAT = 24,
    GC_FMT_SIZE = 40
};

// Of the file's own header, a chunk's header, and the body of a ds64 chunk with no table.
enum { GC_RIFF_HEADER_SIZE = 12, GC_CHUNK_HEADER_SIZE = 8, GC_DS64_SIZE = 28 };

typedef struct {
    bool big_endian, is_rf64;
    bool has_other_chunks; // before the samples, that say more than their format and number
    uint8_t fmt[GC_FMT_SIZE];
    size_t fmt_size; // 0 until that chunk is found
    size_t channels, sample_size;
    gc_type type;        // i32 for samples of three bytes
    bool is_low_24_bits; // of four bytes, whose highest may lack the sign
    uint64_t data_start;
    uint64_t data_size;   // GC_UNLIMITED if the writer did not know it
    uint64_t stated_rest; // the bytes after the data, by the size of the whole
} gc_wav;

static inline uint64_t gc_wav_fmt(const gc_wav *wav, size_t offset, size_t width) {
    return gc_load_bits(wav->fmt + offset, width, wav->big_endian);
}

static inline size_t gc_wav_frame_size(const gc_wav *wav) {
    return wav->channels * wav->sample_size;
}

// A file that `is_named` as WAV counts even if it ends before that shows.
bool gc_wav_probe(gc_reader *reader, bool is_named, bool *is_found, gc_error *error);
// Leaves the reader at the first sample.
bool gc_wav_read_header(gc_reader *reader, gc_wav *wav, gc_error *error);
// Fails if more bytes follow the stated samples than a size of 32 bits leaves room for.
bool gc_wav_check_wrapping(const gc_reader *reader, const gc_wav *wav, uint64_t bytes_after, gc_error *error);
// From the end of the last whole frame. Anything but chunks, tags and padding shows a wrong size.
bool gc_wav_read_trailer(gc_reader *reader, const gc_wav *wav, gc_error *error);
