// Reads and checks all but the points: the header, and the records before and after them.
#include "base/bits.h"
#include "formats/las/las.h"
#include "schema/detect/sniff.h"

#include <inttypes.h>

enum { MOST_HEADER = 64 << 20, STEP = 256 << 10 };

// A record's own header.
enum { USER = 2, USER_SIZE = 16, NUMBER = 18, LENGTH = 20, VLR_HEADER = 54, EVLR_HEADER = 60 };

bool gc_las_fail(const gc_input *input, uint64_t position, const char *fault, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: byte %" PRIu64 ": %s; copy or save it again",
                   gc_input_name(input), position, fault);
}

static bool fail_too_large(const gc_input *input, uint64_t position, gc_error *error) {
    return gc_fail(
        error, GC_BAD_DATA,
        "%s: byte %" PRIu64
        ": the header and its records pass the limit of 64 MiB; save the file without the large ones",
        gc_input_name(input), position);
}

// Appends in steps, so that a size that is only claimed takes no memory.
static bool take(gc_input *input, uint64_t size, gc_buffer *bytes, const char *fault, gc_error *error) {
    gc_reader *reader = &input->reader;
    for (size_t step; size; size -= step) {
        if (!gc_reader_peek_all(reader, gc_min(size, STEP), error)) return false;
        step = gc_min(size, gc_reader_ahead_size(reader));
        if (!step) return gc_las_fail(input, reader->position, fault, error);
        if (!gc_buffer_append(bytes, gc_reader_ahead(reader), step, error)) return false;
        gc_reader_consume(reader, step);
    }
    return true;
}

static bool is_by(const uint8_t *record, const char *user) {
    return strncmp((const char *)record + USER, user, USER_SIZE) == 0;
}

static bool is_record(const uint8_t *record, const char *user, uint64_t number) {
    return is_by(record, user) && gc_load_bits(record + NUMBER, 2, false) == number;
}

static bool is_index(const uint8_t *record) {
    return is_by(record, "copc") || is_record(record, "LAStools", 30);
}

static bool states_coordinate_system(const uint8_t *record) {
    return is_by(record, "LASF_Projection");
}

// Writers differ in how many zeros they put after the same text.
static void trim_zeros(gc_buffer *bytes) {
    while (bytes->size && !bytes->data[bytes->size - 1])
        bytes->size--;
}

// --- Before the points ---

static bool refuse_laz(const gc_input *input, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA,
                   "%s: this is LAZ, whose points are compressed; unpack it into a pipe with LAStools, as in "
                   "'laszip -i FILE -olas -stdout | gcompact ...'",
                   gc_input_name(input));
}

static bool check_fixed_part(const gc_input *input, const gc_las *las, gc_error *error) {
    if (las->point_format & 0x80) return refuse_laz(input, error);
    if (gc_las_number(las, GC_LAS_MAJOR, 1) != 1 || las->minor > 5)
        return gc_las_fail(input, las->base + GC_LAS_MAJOR, "the version is none of LAS 1.0 to 1.5", error);
    if (las->point_format > GC_LAS_LAST_FORMAT)
        return gc_las_fail(input, las->base + GC_LAS_POINT_FORMAT, "the point format is none of 0 to 10",
                           error);
    // Some writers of 1.3 leave out its one new field.
    const uint64_t least = las->minor == 5   ? GC_LAS_END_OF_1_5
                           : las->minor == 4 ? GC_LAS_END_OF_1_4
                                             : GC_LAS_END_OF_1_2;
    const uint64_t size = gc_las_number(las, GC_LAS_HEADER_SIZE, 2),
                   start = gc_las_number(las, GC_LAS_POINTS_START, 4);
    if (size < least)
        return gc_las_fail(input, las->base + GC_LAS_HEADER_SIZE, "the header is too small for its version",
                           error);
    if (start < size)
        return gc_las_fail(input, las->base + GC_LAS_POINTS_START, "the points would start within the header",
                           error);
    return start <= MOST_HEADER || fail_too_large(input, las->base + GC_LAS_POINTS_START, error);
}

// Readers differ on which of two counts to believe.
static bool read_count(const gc_input *input, gc_las *las, uint64_t limit, gc_error *error) {
    const uint64_t legacy = gc_las_number(las, GC_LAS_LEGACY_COUNT, 4);
    las->count = las->minor < 4 ? legacy : gc_las_number(las, GC_LAS_COUNT, 8);
    if (las->count > INT64_MAX / gc_max(las->point_size, 1))
        return gc_las_fail(input, las->base + GC_LAS_COUNT, "no file can hold this count of points", error);
    if (!legacy || legacy == las->count || las->count > UINT32_MAX || limit == las->count) return true;
    if (limit == legacy) return las->count = legacy, true;
    return gc_fail(error, GC_BAD_DATA,
                   "%s: byte %" PRIu64 ": the header counts %" PRIu64 " points here, but %" PRIu64
                   " at byte %" PRIu64 "; say which is right with --limit %" PRIu64 " or --limit %" PRIu64,
                   gc_input_name(input), las->base + GC_LAS_LEGACY_COUNT, legacy, las->count,
                   las->base + GC_LAS_COUNT, legacy, las->count);
}

// The count may be too high, and other bytes may lie between the last record and the points.
static bool read_vlrs(const gc_input *input, gc_las *las, gc_error *error) {
    uint8_t *bytes = las->header.data;
    const size_t end = las->header.size;
    size_t from = gc_las_number(las, GC_LAS_HEADER_SIZE, 2), to = from;
    for (uint64_t left = gc_las_number(las, GC_LAS_VLR_COUNT, 4); left && end - from >= VLR_HEADER; left--) {
        const uint8_t *record = bytes + from;
        const size_t length = gc_load_bits(record + LENGTH, 2, false), size = VLR_HEADER + length;
        if (size > end - from)
            return gc_las_fail(input, las->base + from + LENGTH, "this record would run into the points",
                               error);
        if (is_record(record, "LASF_Spec", 4) && !las->descriptors.start) {
            las->descriptors = (gc_las_span){to + VLR_HEADER, length};
            las->descriptors_position = las->base + from + VLR_HEADER;
        }
        if (states_coordinate_system(record) &&
            !(gc_buffer_append(&las->coordinate_system, record + NUMBER, 2, error) &&
              gc_buffer_append(&las->coordinate_system, record + VLR_HEADER, length, error)))
            return false;
        trim_zeros(&las->coordinate_system);
        from += size;
        if (is_index(record)) continue;
        memmove(bytes + to, record, size);
        to += size;
        las->vlr_count++;
    }
    memmove(bytes + to, bytes + from, end - from);
    las->header.size -= from - to;
    return true;
}

bool gc_las_read_header(gc_input *input, gc_las *las, uint64_t limit, gc_error *error) {
    las->base = input->reader.position;
    if (!take(input, GC_LAS_END_OF_1_2, &las->header, "the file ends within its header", error)) return false;
    las->minor = las->header.data[GC_LAS_MINOR];
    las->point_format = las->header.data[GC_LAS_POINT_FORMAT];
    las->point_size = gc_las_number(las, GC_LAS_POINT_SIZE, 2);
    const uint64_t start = gc_las_number(las, GC_LAS_POINTS_START, 4);
    if (!check_fixed_part(input, las, error) ||
        !take(input, start - GC_LAS_END_OF_1_2, &las->header, "the file ends before its points start",
              error) ||
        !read_count(input, las, limit, error))
        return false;
    las->points_end = start + las->count * las->point_size;
    if (las->minor >= 3 && gc_las_number(las, GC_LAS_HEADER_SIZE, 2) >= GC_LAS_END_OF_1_3)
        las->waveform_start = gc_las_number(las, GC_LAS_WAVEFORM_START, 8);
    if (las->minor >= 4) {
        las->evlr_start = gc_las_number(las, GC_LAS_EVLR_START, 8);
        las->evlr_count = gc_las_number(las, GC_LAS_EVLR_COUNT, 4);
    }
    return read_vlrs(input, las, error);
}

// --- After the points ---

static const char ends_early[] = "the file ends before the last of the records after its points";

static bool skip(gc_input *input, uint64_t size, gc_error *error) {
    uint64_t skipped;
    return gc_reader_skip_bytes(&input->reader, size, &skipped, error) &&
           (skipped == size || gc_las_fail(input, input->reader.position, ends_early, error));
}

static bool read_evlr(gc_input *input, gc_las *las, uint64_t start, gc_error *error) {
    gc_reader *reader = &input->reader;
    if (!skip(input, start - (reader->position - las->base), error) ||
        !gc_reader_peek_all(reader, EVLR_HEADER, error))
        return false;
    uint8_t record[EVLR_HEADER];
    memcpy(record, gc_reader_ahead(reader), gc_min(EVLR_HEADER, gc_reader_ahead_size(reader)));
    if (!skip(input, EVLR_HEADER, error)) return false;
    const uint64_t length = gc_load_bits(record + LENGTH, 8, false);
    const bool is_stale = is_index(record) && start != las->waveform_start;
    if (!is_stale && !states_coordinate_system(record)) return skip(input, length, error);

    const size_t held = las->header.size + las->coordinate_system.size + las->indexes.size;
    if (held > MOST_HEADER || (!is_stale && length > MOST_HEADER - held))
        return fail_too_large(input, las->base + start + LENGTH, error);
    if (is_stale)
        return skip(input, length, error) &&
               gc_buffer_append(&las->indexes, &(gc_las_span){start, EVLR_HEADER + length},
                                sizeof(gc_las_span), error);
    const bool ok = gc_buffer_append(&las->coordinate_system, record + NUMBER, 2, error) &&
                    take(input, length, &las->coordinate_system, ends_early, error);
    trim_zeros(&las->coordinate_system);
    return ok;
}

static const char overlaps[] = "the record that this points to would overlap the points or another record";

// In a pipe laszip can't go back to correct the offset of the EVLRs, and puts a -1 after them instead.
static bool check_piped_by_laszip(gc_input *input, gc_las *las, gc_error *error) {
    gc_reader *reader = &input->reader;
    if (!gc_reader_peek_all(reader, sizeof(uint64_t) + 1, error)) return false;
    las->trailer_end = reader->position - las->base;
    return (gc_reader_ahead_size(reader) == sizeof(uint64_t) &&
            gc_load_bits((const uint8_t *)gc_reader_ahead(reader), sizeof(uint64_t), false) == UINT64_MAX) ||
           gc_las_fail(input, las->base + GC_LAS_EVLR_START, overlaps, error);
}

// The waveforms' record may be one of those that are counted, or stand before or after them.
static bool read_evlrs(gc_input *input, gc_las *las, gc_error *error) {
    const bool has_stale_offset = las->evlr_count && las->evlr_start < las->points_end;
    if (has_stale_offset) las->evlr_start = las->points_end;
    uint64_t next = las->evlr_start, left = las->evlr_count, waveforms = las->waveform_start;
    while (left || waveforms) {
        const bool is_counted = left && (!waveforms || next <= waveforms);
        const uint64_t start = is_counted ? next : waveforms;
        if (start < input->reader.position - las->base)
            return gc_las_fail(input, las->base + (is_counted ? GC_LAS_EVLR_START : GC_LAS_WAVEFORM_START),
                               overlaps, error);
        if (!read_evlr(input, las, start, error)) return false;
        if (start == waveforms) waveforms = 0;
        if (!is_counted) continue;
        next = input->reader.position - las->base;
        left--;
    }
    las->trailer_end = input->reader.source->size - las->base;
    return (!has_stale_offset || check_piped_by_laszip(input, las, error)) &&
           gc_reader_skip_bytes(&input->reader, GC_UNLIMITED, &(uint64_t){0}, error);
}

static bool read_stray_bytes(gc_input *input, gc_las *las, gc_error *error) {
    gc_reader *reader = &input->reader;
    if (!gc_sniff_skip_padding(reader, error)) return false;
    las->has_stray_bytes = !gc_reader_is_exhausted(reader);
    if (!gc_reader_skip_bytes(reader, GC_UNLIMITED, &(uint64_t){0}, error)) return false;
    const uint64_t end = las->base + las->points_end;
    return las->count || !las->has_stray_bytes || reader->position - end < las->point_size ||
           gc_las_fail(input, end,
                       "the header counts no points, but some follow, as if its writer never finished",
                       error);
}

bool gc_las_read_trailer(gc_input *input, gc_las *las, gc_error *error) {
    las->has_read_trailer = true;
    if (!gc_reader_peek_all(&input->reader, 1, error)) return false;
    // laspy drops the waveforms of 1.3, and keeps their offset.
    if (gc_reader_is_exhausted(&input->reader)) las->waveform_start = 0;
    return (gc_las_states_trailer(las) ? read_evlrs : read_stray_bytes)(input, las, error);
}
