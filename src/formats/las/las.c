// LAS as a format. A point is an element, whose fields are computed from its stored record.
#include "formats/las/las.h"

#include "base/bits.h"
#include "io/spool.h"
#include "schema/detect/sniff.h"
#include "schema/points/points.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const gc_format gc_las_format;

// A table may start with the same letters, but has no control byte where LAS has its version.
static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    static const char magic[] = "LASF";
    if (!gc_sniff_await_magic(reader, magic, error)) return false;
    const bool is_named = gc_format_suits_name(&gc_las_format, options->path);
    *is_found = is_named && (gc_sniff_ends_within(reader, magic) || gc_sniff_starts_with(reader, magic));
    if (*is_found || !gc_sniff_starts_with(reader, magic)) return true;
    if (!gc_reader_peek_all(reader, GC_LAS_MINOR, error)) return false;
    *is_found =
        gc_sniff_control_byte(gc_reader_ahead(reader), gc_min(gc_reader_ahead_size(reader), GC_LAS_MINOR));
    return true;
}

static bool fail_cut_short(const gc_input *input, uint64_t found, gc_error *error) {
    const gc_las *las = input->state;
    return gc_fail(error, GC_BAD_DATA,
                   "%s: byte %" PRIu64 ": the header promises %" PRIu64
                   " points, but the file ends after %" PRIu64
                   "; copy or save it again, or read those with --limit %" PRIu64,
                   gc_input_name(input), las->base + las->points_end - (las->count - found) * las->point_size,
                   las->count, found, found);
}

// In a file, damage shows before anything is written.
static bool look_ahead(gc_input *input, gc_las *las, uint64_t limit, gc_error *error) {
    gc_reader *reader = &input->reader;
    const uint64_t start = reader->position, found = (reader->source->size - start) / las->point_size;
    if (found < las->count) return limit <= found || fail_cut_short(input, found, error);
    gc_reader_seek(reader, input->end);
    if (!gc_las_read_trailer(input, las, error)) return false;
    gc_reader_seek(reader, start);
    return true;
}

// LAStools would trust such an index, though the points that it lists had moved.
static bool has_index_beside(const char *path) {
    if (!gc_format_suits_name(&gc_las_format, path)) return false;
    char index[PATH_MAX];
    const int stem = (int)strlen(path) - 1;
    snprintf(index, sizeof index, "%.*s%c", stem, path, path[stem] == 'S' ? 'X' : 'x');
    return access(index, F_OK) == 0;
}

static bool open_las(gc_input *input, const gc_open_request *request, gc_error *error) {
    const gc_input_options *options = request->options;
    gc_las *las = input->state = gc_allocate(1, sizeof *las, error);
    if (!las || !gc_input_check_format(input, options, error) ||
        !gc_las_read_header(input, las, options->limit, error) || !gc_las_add_fields(input, las, error) ||
        !gc_input_check_type(input, request->type, error))
        return false;
    gc_input_promise(input, las->count);
    // The records after the points must be known first to be compared, and be within reach after an early
    // end.
    const bool needs_trailer = gc_las_states_trailer(las) && (options->is_copied || options->is_joined);
    if ((needs_trailer || options->is_replaced) && !gc_spool_reader(&input->reader, error)) return false;
    if (gc_reader_is_seekable(&input->reader) && !look_ahead(input, las, options->limit, error)) return false;
    if (las->has_stray_bytes) input->unwritten = "the bytes after its points";
    if (options->is_replaced && has_index_beside(options->path))
        input->unwritten = "the use of its .lax index";
    return true;
}

static bool read_trailer(gc_input *input, gc_error *error) {
    gc_las *las = input->state;
    return las->has_read_trailer || gc_las_read_trailer(input, las, error);
}

static void close_las(void *state) {
    gc_las *las = state;
    gc_buffer_release(&las->header);
    gc_buffer_release(&las->coordinate_system);
    gc_buffer_release(&las->indexes);
    free(las);
}

static bool agree_on_numbers(const gc_las *a, const gc_las *b, size_t at) {
    for (size_t end = at + sizeof(double[3]); at < end; at += sizeof(double))
        if (gc_las_double(a->header.data + at) != gc_las_double(b->header.data + at)) return false;
    return true;
}

// Times count from the start of a week (0), or from an epoch in millions of seconds, which 1.5 can move.
static uint64_t time_origin(const gc_las *las) {
    if (!las->time_at || !(gc_las_number(las, GC_LAS_ENCODING, 2) & GC_LAS_STANDARD_TIME)) return 0;
    const bool is_moved = las->minor >= 5 && gc_las_number(las, GC_LAS_ENCODING, 2) & GC_LAS_MOVED_TIME;
    return 1 + (is_moved ? gc_las_number(las, GC_LAS_TIME_OFFSET, 2) : 1000);
}

// Then its points hold offsets into its own waveforms.
static bool has_waveforms(const gc_las *las) {
    return las->has_wave_packets &&
           (las->waveform_start || gc_las_number(las, GC_LAS_ENCODING, 2) & GC_LAS_EXTERNAL_WAVEFORMS);
}

static const char *difference(const gc_input *a, const gc_input *b) {
    const gc_las *ours = a->state, *theirs = b->state;
    const gc_buffer *system = &ours->coordinate_system, *other = &theirs->coordinate_system;
    if (ours->point_format != theirs->point_format) return "point format";
    if (!agree_on_numbers(ours, theirs, GC_LAS_SCALES)) return "scale";
    if (!agree_on_numbers(ours, theirs, GC_LAS_OFFSETS)) return "offset";
    if (!gc_computed_are_same(&a->computed, &b->computed)) return "description of the extra bytes";
    if (system->size != other->size || (system->size && memcmp(system->data, other->data, system->size) != 0))
        return "coordinate system";
    if (time_origin(ours) != time_origin(theirs)) return "kind of GPS time";
    return has_waveforms(ours) || has_waveforms(theirs) ? "waveform data" : NULL;
}

static bool describe(const gc_input *input, gc_buffer *details, gc_error *error) {
    const gc_las *las = input->state;
    bool ok =
        gc_buffer_printf(details, error, "version 1.%u, point format %u", las->minor, las->point_format);
    for (size_t k = 0; ok && k < 6; k++)
        ok = gc_buffer_printf(details, error, "%s %.15g",
                              k == 0   ? ", scales"
                              : k == 3 ? ", offsets"
                                       : "",
                              gc_las_double(las->header.data + GC_LAS_SCALES + 8 * k));
    return ok;
}

const gc_format gc_las_format = {.name = "las",
                                 .extensions = {"las"},
                                 .family = GC_POINTS_FAMILY,
                                 .probe = probe,
                                 .open = open_las,
                                 .read_trailer = read_trailer,
                                 .fail_cut_short = fail_cut_short,
                                 .close = close_las,
                                 .difference = difference,
                                 .describe = describe,
                                 .writer = &gc_las_writer};
