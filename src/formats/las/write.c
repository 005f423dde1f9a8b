// Writes the input's own header and records round the kept points, with counts, bounds and offsets corrected.
#include "base/bits.h"
#include "formats/las/las.h"

#include <inttypes.h>
#include <math.h>

enum { AXES = 3, LEGACY_RETURNS = 5, RETURNS = 15, STEP = 256 << 10 };

// What the header states of some points. Without any, the ranges mean nothing.
typedef struct {
    uint64_t count;
    uint64_t by_return[1 + RETURNS]; // the header has no place for return 0
    int32_t least[AXES], greatest[AXES];
    double first_time, last_time; // the wrong way round if no point has one
} census;

_Static_assert(sizeof(census) <= sizeof(gc_digest), "a census must fit in a digest");

static const gc_las *las_of(const gc_output *output) {
    return output->input->state;
}

static bool open_writer(gc_output *output, gc_error *error) {
    const gc_input *input = output->input;
    if (input->format != output->format)
        return gc_fail(error, GC_BAD_REQUEST,
                       "%s: only LAS can be written as LAS; use --to ply, --to pcd, --to npy or --to text",
                       gc_input_name(input));
    if (!gc_output_has_whole_elements(output))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "LAS holds whole points, but no chosen fields, positions or flags; use --to text or --to npy");
    const gc_las *las = las_of(output);
    if (gc_las_states_trailer(las) && !las->has_read_trailer)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: byte %" PRIu64
                       ": the file ends before the records after its points; write the points "
                       "alone with --to ply, --to npy or --to text",
                       gc_input_name(input), input->reader.source->size);
    if (las->has_wave_packets && gc_las_number(las, GC_LAS_ENCODING, 2) & GC_LAS_EXTERNAL_WAVEFORMS &&
        !output->replaces_input)
        gc_warn(input->warnings,
                "%s: its waveforms are in a .wdp file; copy that beside the output, under the output's stem",
                gc_input_name(input));
    output->largest_count = las->minor < 4 ? UINT32_MAX : INT64_MAX / las->point_size;
    return true;
}

// --- Counts and bounds ---

static void widen(int32_t *least, int32_t *greatest, int32_t low, int32_t high) {
    *least = low < *least ? low : *least;
    *greatest = high > *greatest ? high : *greatest;
}

// NaN widens nothing.
static void widen_times(census *c, double first, double last) {
    c->first_time = first < c->first_time ? first : c->first_time;
    c->last_time = last > c->last_time ? last : c->last_time;
}

static void digest(const gc_output *output, const uint8_t *points, size_t count, gc_digest *result) {
    const gc_las *las = las_of(output);
    const size_t size = las->point_size, time_at = las->minor >= 5 ? las->time_at : 0;
    const uint8_t return_mask = las->point_format < GC_LAS_FIRST_EXTENDED_FORMAT ? 7 : 15;
    census c = {count,    {0},      {INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN},
                INFINITY, -INFINITY};
    for (const uint8_t *point = points; point < points + count * size; point += size) {
        for (size_t axis = 0; axis < AXES; axis++) {
            const int32_t value = (int32_t)gc_load_bits(point + 4 * axis, 4, false);
            widen(&c.least[axis], &c.greatest[axis], value, value);
        }
        c.by_return[point[GC_LAS_RETURNS_AT] & return_mask]++;
        if (time_at) widen_times(&c, gc_las_double(point + time_at), gc_las_double(point + time_at));
    }
    memcpy(result, &c, sizeof c);
}

static census census_in(const gc_digest *stored) {
    census c;
    memcpy(&c, stored, sizeof c);
    return c;
}

static void merge(gc_digest *total, const gc_digest *part) {
    census sum = census_in(total);
    const census more = census_in(part);
    if (!sum.count) *total = *part;
    if (!sum.count || !more.count) return;
    sum.count += more.count;
    for (size_t k = 0; k <= RETURNS; k++)
        sum.by_return[k] += more.by_return[k];
    for (size_t axis = 0; axis < AXES; axis++)
        widen(&sum.least[axis], &sum.greatest[axis], more.least[axis], more.greatest[axis]);
    widen_times(&sum, more.first_time, more.last_time);
    memcpy(total, &sum, sizeof sum);
}

// --- The header ---

static void put(uint8_t *at, uint64_t value, size_t width) {
    gc_store_bits(at, value, width, false);
}

// The greater comes first. A scale may be negative.
static void put_range(uint8_t *at, double a, double b, bool has_any) {
    memcpy(at, (const double[]){has_any ? fmax(a, b) : 0, has_any ? fmin(a, b) : 0}, sizeof(double[2]));
}

static void put_bounds(const gc_las *las, const census *c, uint8_t *header) {
    for (size_t axis = 0; axis < AXES; axis++) {
        const double scale = gc_las_double(header + GC_LAS_SCALES + 8 * axis),
                     offset = gc_las_double(header + GC_LAS_OFFSETS + 8 * axis);
        put_range(header + GC_LAS_BOUNDS + 16 * axis, c->least[axis] * scale + offset,
                  c->greatest[axis] * scale + offset, c->count > 0);
    }
    if (las->minor >= 5)
        put_range(header + GC_LAS_TIME_BOUNDS, c->first_time, c->last_time,
                  c->count && c->first_time <= c->last_time);
}

// From 1.4 on the legacy counts are optional, so they are filled only if the input's were.
static void put_counts(const gc_las *las, const census *c, uint64_t count, uint8_t *header) {
    const bool has_legacy =
        las->minor < 4 || (las->point_format < GC_LAS_FIRST_EXTENDED_FORMAT && count <= UINT32_MAX &&
                           gc_las_number(las, GC_LAS_LEGACY_COUNT, 4));
    put(header + GC_LAS_LEGACY_COUNT, has_legacy ? count : 0, 4);
    for (size_t k = 0; k < LEGACY_RETURNS; k++)
        put(header + GC_LAS_LEGACY_BY_RETURN + 4 * k, has_legacy ? c->by_return[1 + k] : 0, 4);
    if (las->minor < 4) return;
    put(header + GC_LAS_COUNT, count, 8);
    memcpy(header + GC_LAS_BY_RETURN, c->by_return + 1, sizeof(uint64_t[RETURNS]));
}

static uint64_t kept_evlrs(const gc_las *las) {
    return las->evlr_count - GC_COUNT(las->indexes, gc_las_span);
}

// Where something that follows the input's points will be, after `count` points.
static uint64_t moved(const gc_las *las, uint64_t offset, uint64_t count) {
    const gc_las_span *indexes = GC_ITEMS(las->indexes, const gc_las_span);
    uint64_t result = offset - las->points_end + las->header.size + count * las->point_size;
    for (size_t k = 0; k < GC_COUNT(las->indexes, gc_las_span) && indexes[k].start < offset; k++)
        result -= indexes[k].size;
    return result;
}

static void put_offsets(const gc_las *las, uint64_t count, uint8_t *header) {
    put(header + GC_LAS_POINTS_START, las->header.size, 4);
    put(header + GC_LAS_VLR_COUNT, las->vlr_count, 4);
    if (las->minor >= 3 && gc_las_number(las, GC_LAS_HEADER_SIZE, 2) >= GC_LAS_END_OF_1_3)
        put(header + GC_LAS_WAVEFORM_START, las->waveform_start ? moved(las, las->waveform_start, count) : 0,
            8);
    if (las->minor < 4) return;
    put(header + GC_LAS_EVLR_START, kept_evlrs(las) ? moved(las, las->evlr_start, count) : 0, 8);
    put(header + GC_LAS_EVLR_COUNT, kept_evlrs(las), 4);
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    const gc_las *las = las_of(output);
    if (count > output->largest_count)
        return gc_fail(error, GC_BAD_DATA,
                       "LAS 1.%u can't count %" PRIu64
                       " points; give each input its own output with --output DIR/",
                       las->minor, count);
    if (!gc_buffer_append(header, las->header.data, las->header.size, error)) return false;
    const census c = census_in(&output->digest);
    put_counts(las, &c, count, header->data);
    put_bounds(las, &c, header->data);
    put_offsets(las, count, header->data);
    // The first input's ranges need not hold for the others' points.
    if (output->is_shared) gc_las_forget_ranges(las, header->data);
    return true;
}

// --- What follows the points ---

static bool copy(gc_output *output, uint64_t from, uint64_t end, gc_buffer *block, gc_error *error) {
    for (; from < end; from += block->size)
        if (!gc_buffer_reset(block, gc_min(STEP, end - from), error) ||
            !gc_reader_read_at(&output->input->reader, block->data, block->size, las_of(output)->base + from,
                               error) ||
            !gc_output_write(output, block->data, block->size, 0, error))
            return false;
    return true;
}

static bool write_trailer(gc_output *output, gc_error *error) {
    const gc_input *input = output->input;
    const gc_las *las = las_of(output);
    if (las->has_stray_bytes)
        gc_warn(input->warnings,
                "%s: byte %" PRIu64 ": what follows the points belongs to no record, and is left out",
                gc_input_name(input), las->base + las->points_end);
    if (!kept_evlrs(las) && !las->waveform_start) return true;
    gc_buffer block = {0};
    uint64_t from = las->points_end;
    bool ok = true;
    for (size_t k = 0; ok && k < GC_COUNT(las->indexes, gc_las_span); k++) {
        const gc_las_span index = GC_ITEMS(las->indexes, const gc_las_span)[k];
        ok = copy(output, from, index.start, &block, error);
        from = index.start + index.size;
    }
    ok = ok && copy(output, from, las->trailer_end, &block, error);
    gc_buffer_release(&block);
    return ok;
}

const gc_writer gc_las_writer = {.takes_stored = true,
                                 .states_count = true,
                                 .open = open_writer,
                                 .format_header = format_header,
                                 .digest = digest,
                                 .merge = merge,
                                 .write_trailer = write_trailer};
