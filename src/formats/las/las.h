// LAS: a header, variable-length records (VLRs), points of one size, and perhaps extended records (EVLRs).
// All numbers are little-endian.
#pragma once
#include "schema/output.h"

// Where the header has each field, and where it ends in each version.
enum {
    GC_LAS_ENCODING = 6,
    GC_LAS_MAJOR = 24,
    GC_LAS_MINOR = 25,
    GC_LAS_HEADER_SIZE = 94,
    GC_LAS_POINTS_START = 96,
    GC_LAS_VLR_COUNT = 100,
    GC_LAS_POINT_FORMAT = 104,
    GC_LAS_POINT_SIZE = 105,
    GC_LAS_LEGACY_COUNT = 107,
    GC_LAS_LEGACY_BY_RETURN = 111,
    GC_LAS_SCALES = 131,
    GC_LAS_OFFSETS = 155,
    GC_LAS_BOUNDS = 179,
    GC_LAS_END_OF_1_2 = 227,
    GC_LAS_WAVEFORM_START = 227,
    GC_LAS_END_OF_1_3 = 235,
    GC_LAS_EVLR_START = 235,
    GC_LAS_EVLR_COUNT = 243,
    GC_LAS_COUNT = 247,
    GC_LAS_BY_RETURN = 255,
    GC_LAS_END_OF_1_4 = 375,
    GC_LAS_TIME_BOUNDS = 375,
    GC_LAS_TIME_OFFSET = 391,
    GC_LAS_END_OF_1_5 = 393,
};

// Bits of the encoding.
enum { GC_LAS_STANDARD_TIME = 1, GC_LAS_EXTERNAL_WAVEFORMS = 4, GC_LAS_MOVED_TIME = 64 };

enum { GC_LAS_LAST_FORMAT = 10, GC_LAS_FIRST_EXTENDED_FORMAT = 6, GC_LAS_RETURNS_AT = 14 };

typedef struct {
    uint64_t start, size;
} gc_las_span;

// Offsets count from the start of the header, as the file's own do.
typedef struct {
    uint64_t base; // the header's position in the input
    unsigned minor, point_format;
    size_t point_size;
    uint64_t count, points_end;
    gc_buffer header;              // all that precedes the points, less any index
    size_t vlr_count;              // in that
    gc_las_span descriptors;       // of the extra bytes, within `header`
    uint64_t descriptors_position; // in the input
    gc_buffer coordinate_system;   // the numbers and contents of the records that state it
    size_t time_at;                // in a point; 0 if it has no GPS time
    bool has_wave_packets;

    uint64_t waveform_start; // 0 if the file holds none
    uint64_t evlr_start, evlr_count;
    uint64_t trailer_end; // known only in a file
    gc_buffer indexes;    // of gc_las_span, in order: the EVLRs that would go stale
    bool has_read_trailer;
    bool has_stray_bytes; // after the points, where the header states no record
} gc_las;

static inline uint64_t gc_las_number(const gc_las *las, size_t at, size_t width) {
    return gc_load_bits(las->header.data + at, width, false);
}

static inline double gc_las_double(const uint8_t *bytes) {
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline bool gc_las_states_trailer(const gc_las *las) {
    return las->waveform_start || las->evlr_count;
}

// --- records.c ---

// For damage at this position in the input.
bool gc_las_fail(const gc_input *input, uint64_t position, const char *fault, gc_error *error);
// Leaves the reader at the first point. A limit settles which of two counts holds.
bool gc_las_read_header(gc_input *input, gc_las *las, uint64_t limit, gc_error *error);
// From the end of the points to that of the input.
bool gc_las_read_trailer(gc_input *input, gc_las *las, gc_error *error);

// --- fields.c ---

bool gc_las_add_fields(gc_input *input, gc_las *las, gc_error *error);
// In a copy of the header, marks the extra bytes' least and greatest values as not stated.
void gc_las_forget_ranges(const gc_las *las, uint8_t *header);

// --- write.c ---

extern const gc_writer gc_las_writer;
