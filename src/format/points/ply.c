// PLY, the Stanford polygon format. The points are its element "vertex"; other elements are passed over, but
// for a camera.
#include "base/bits.h"
#include "format/points/header.h"
#include "format/points/ply_camera.h"
#include "format/points/points.h"
#include "format/text/declared.h"
#include "io/spool.h"

#include <inttypes.h>
#include <stdlib.h>

extern const gc_format gc_ply_format;

typedef enum { ASCII, LITTLE_ENDIAN_BINARY, BIG_ENDIAN_BINARY, ENCODINGS } encoding;
static const char *const encodings[ENCODINGS] = {"ascii", "binary_little_endian", "binary_big_endian"};

static const struct {
    const char *name, *sized_name;
    gc_type type;
} types[] = {{"char", "int8", GC_I8},      {"uchar", "uint8", GC_U8},     {"short", "int16", GC_I16},
             {"ushort", "uint16", GC_U16}, {"int", "int32", GC_I32},      {"uint", "uint32", GC_U32},
             {"float", "float32", GC_F32}, {"double", "float64", GC_F64}, {"int64", "int64", GC_I64},
             {"uint64", "uint64", GC_U64}};

typedef struct {
    gc_word line, name;
    gc_type type, length_type;
    bool is_list;
} ply_property;

typedef struct {
    gc_word name, digits;
    uint64_t count;
    size_t first_property, properties;
} ply_element;

// PCL takes the cloud's size from "obj_info num_cols" and "num_rows", whatever the count of points.
typedef struct {
    gc_word digits;
    bool is_width;
} grid_size;

typedef struct {
    gc_buffer text; // the header, into which the words point
    size_t start;   // after any byte-order mark
    const char *line_end;
    encoding encoding;
    gc_word encoding_word;
    gc_buffer elements, properties;
    size_t points; // which element they are
    gc_buffer grid_sizes;
    gc_ply_camera camera; // empty unless it may be written
} ply;

static const ply_element *element_at(const ply *p, size_t k) {
    return GC_ITEMS(p->elements, const ply_element) + k;
}

static const ply_property *properties_of(const ply *p, const ply_element *element) {
    return GC_ITEMS(p->properties, const ply_property) + element->first_property;
}

static gc_shown show_word(const ply *p, gc_word word) {
    return gc_show((const char *)p->text.data + word.start, word.end - word.start);
}

// --- The header ---

// Notes a grid's size, unless `p` is NULL.
static bool take_remark(gc_header_scan *scan, ply *p) {
    if (gc_header_is_line_done(scan) || gc_header_take(scan, "comment")) return true;
    if (!gc_header_take(scan, "obj_info")) return false;
    const bool is_width = gc_header_take(scan, "num_cols");
    if (!p || !(is_width || gc_header_take(scan, "num_rows")) || gc_header_is_line_done(scan)) return true;
    const grid_size size = {gc_header_word(scan), is_width};
    return gc_buffer_append(&p->grid_sizes, &size, sizeof size, scan->error);
}

// Goes past "ply", any remarks, and the word "format". The first line shows how all of them end.
static bool take_signature(gc_header_scan *scan, ply *p) {
    if (!gc_header_take_text(scan, "ply")) return false;
    while (gc_header_peek(scan) == ' ')
        scan->at++;
    const bool has_return = gc_header_take_text(scan, "\r"), has_feed = gc_header_take_text(scan, "\n");
    if (!has_return && !has_feed) return false;
    if (p) p->line_end = !has_return ? "\n" : has_feed ? "\r\n" : "\r";
    scan->ends_lines_by_return = !has_feed;
    scan->lines++;
    while (take_remark(scan, p))
        if (!gc_header_skip_line(scan)) return false;
    return gc_header_take(scan, "format");
}

static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    const bool is_named = gc_format_suits_name(&gc_ply_format, options->path);
    gc_header_scan scan = gc_header_start(reader, "PLY", error);
    *is_found = take_signature(&scan, NULL) || (is_named && scan.has_run_out);
    return error->code == GC_OK;
}

static bool read_format(gc_header_scan *scan, ply *p) {
    p->encoding_word = gc_header_word(scan);
    while (p->encoding < ENCODINGS && !gc_word_is(scan, p->encoding_word, encodings[p->encoding]))
        p->encoding++;
    if (p->encoding == ENCODINGS)
        return gc_header_fail(scan, "'%s' is no encoding", gc_word_show(scan, p->encoding_word).text);
    return (gc_header_take(scan, "1.0") || gc_header_fail(scan, "the version is not 1.0")) &&
           gc_header_end_line(scan);
}

static bool read_element(gc_header_scan *scan, ply *p) {
    ply_element element = {.name = gc_header_word(scan),
                           .first_property = GC_COUNT(p->properties, ply_property)};
    return gc_header_count(scan, &element.count, &element.digits) && gc_header_end_line(scan) &&
           gc_buffer_append(&p->elements, &element, sizeof element, scan->error);
}

static bool read_type(gc_header_scan *scan, gc_type *type) {
    const gc_word word = gc_header_word(scan);
    for (size_t k = 0; k < GC_LENGTH(types); k++) {
        *type = types[k].type;
        if (gc_word_is(scan, word, types[k].name) || gc_word_is(scan, word, types[k].sized_name)) return true;
    }
    return gc_header_fail(scan, "'%s' is no type", gc_word_show(scan, word).text);
}

static bool read_property(gc_header_scan *scan, size_t line_start, ply *p) {
    if (!p->elements.size) return gc_header_fail(scan, "a property comes before any element");
    ply_property property = {.is_list = gc_header_take(scan, "list")};
    if ((property.is_list && !read_type(scan, &property.length_type)) || !read_type(scan, &property.type))
        return false;
    if (gc_is_float(property.length_type)) return gc_header_fail(scan, "a list's length is no integer");
    property.name = gc_header_word(scan);
    if (property.name.start == property.name.end) return gc_header_fail(scan, "a property has no name");
    if (!gc_header_end_line(scan)) return false;
    property.line = (gc_word){line_start, scan->at};
    GC_ITEMS(p->elements, ply_element)[GC_COUNT(p->elements, ply_element) - 1].properties++;
    return gc_buffer_append(&p->properties, &property, sizeof property, scan->error);
}

static bool read_line(gc_header_scan *scan, size_t line_start, ply *p) {
    if (take_remark(scan, p))
        return gc_header_skip_line(scan) || gc_header_fail(scan, "a comment is not text");
    if (gc_header_take(scan, "element")) return read_element(scan, p);
    if (gc_header_take(scan, "property")) return read_property(scan, line_start, p);
    const gc_word word = gc_header_word(scan);
    return gc_header_fail(scan, "'%s' is no keyword", gc_word_show(scan, word).text);
}

// A lone element is the points, whatever its name.
static bool find_points(const gc_header_scan *scan, ply *p) {
    const size_t count = GC_COUNT(p->elements, ply_element);
    size_t found = 0;
    for (size_t k = 0; k < count; k++)
        if (count == 1 || gc_word_is(scan, element_at(p, k)->name, "vertex")) {
            p->points = k;
            found++;
        }
    if (found != 1)
        return gc_header_fail(scan, "there is %s element 'vertex'", found ? "more than one" : "no");
    return element_at(p, p->points)->properties || gc_header_fail(scan, "the points have no properties");
}

static bool make_layout(const gc_header_scan *scan, const ply *p, gc_layout *layout) {
    const ply_element *points = element_at(p, p->points);
    for (size_t k = 0; k < points->properties; k++) {
        const ply_property *property = properties_of(p, points) + k;
        if (property->is_list)
            return gc_fail(scan->error, GC_BAD_DATA,
                           "%s: the points differ in size, since '%s' is a list; drop that property, with "
                           "plyfile for instance",
                           gc_reader_name(scan->reader), gc_word_show(scan, property->name).text);
        const gc_field field = {
            .type = property->type, .big_endian = p->encoding == BIG_ENDIAN_BINARY, .items = 1};
        if (!gc_header_add_field(scan, layout, property->name, field)) return false;
    }
    return true;
}

static bool read_header(gc_header_scan *scan, ply *p, gc_layout *layout) {
    p->start = scan->at;
    if (!take_signature(scan, p)) return gc_header_fail(scan, "the format line is missing");
    if (!read_format(scan, p)) return false;
    for (size_t line_start = scan->at; !gc_header_take(scan, "end_header"); line_start = scan->at)
        if (!read_line(scan, line_start, p)) return false;
    if (!find_points(scan, p) || !make_layout(scan, p, layout) || !gc_header_end_line(scan) ||
        !gc_buffer_append(&p->text, gc_reader_ahead(scan->reader), scan->at, scan->error))
        return false;
    gc_reader_consume(scan->reader, scan->at);
    return true;
}

// --- The other elements ---

// *is_whole stays true only if the bytes are there. With no `value`, they are just passed over.
static bool take_bytes(gc_reader *reader, uint64_t size, uint8_t *value, bool *is_whole, gc_error *error) {
    enum { STEP = 64 << 10 };
    if (gc_reader_ahead_size(reader) < size && size > STEP) {
        uint64_t skipped = 0;
        const bool ok = gc_reader_skip_bytes(reader, size, &skipped, error);
        *is_whole = skipped == size;
        return ok;
    }
    if (gc_reader_ahead_size(reader) < size &&
        !(gc_reader_peek(reader, STEP, error) && gc_reader_peek_all(reader, size, error)))
        return false;
    *is_whole = gc_reader_ahead_size(reader) >= size;
    if (*is_whole && value) memcpy(value, gc_reader_ahead(reader), size);
    if (*is_whole) gc_reader_consume(reader, size);
    return true;
}

// No file holds as many bytes as this stops at.
static uint64_t size_of(uint64_t count, uint64_t width) {
    return width && count > INT64_MAX / width ? INT64_MAX : count * width;
}

// Only lists make it necessary to go through the element one by one.
static bool skip_binary(gc_reader *reader, const ply *p, const ply_element *element, bool *is_whole,
                        gc_error *error) {
    const ply_property *first = properties_of(p, element), *end = first + element->properties;
    size_t fixed_size = 0;
    bool has_lists = false;
    for (const ply_property *property = first; property < end; property++) {
        fixed_size += gc_type_width(property->type);
        has_lists |= property->is_list;
    }
    if (!has_lists) return take_bytes(reader, size_of(element->count, fixed_size), NULL, is_whole, error);
    for (uint64_t k = 0; k < element->count && *is_whole; k++)
        for (const ply_property *property = first; property < end && *is_whole; property++) {
            uint8_t bytes[sizeof(uint64_t)] = {0};
            const size_t width = gc_type_width(property->length_type);
            if (property->is_list && !take_bytes(reader, width, bytes, is_whole, error)) return false;
            const uint64_t length =
                property->is_list ? gc_load_bits(bytes, width, p->encoding == BIG_ENDIAN_BINARY) : 1;
            if (*is_whole &&
                !take_bytes(reader, size_of(length, gc_type_width(property->type)), NULL, is_whole, error))
                return false;
        }
    return true;
}

static uint64_t rows_of(const ply_element *element) {
    return element->properties ? element->count : 0;
}

// Adds to *lines, if they are text.
static bool skip_elements(gc_reader *reader, const ply *p, size_t first, size_t end, uint64_t *lines,
                          gc_error *error) {
    for (const ply_element *element = element_at(p, first); element < element_at(p, end); element++) {
        bool is_whole = true;
        if (!(p->encoding == ASCII ? gc_text_skip_rows(reader, rows_of(element), lines, &is_whole, error)
                                   : skip_binary(reader, p, element, &is_whole, error)))
            return false;
        if (!is_whole)
            return gc_fail(error, GC_BAD_DATA,
                           "%s: the header promises %" PRIu64
                           " of '%s', but the file ends before the last; copy or save it again",
                           gc_reader_name(reader), element->count, show_word(p, element->name).text);
    }
    return true;
}

// PCL's: one row of plain numbers, after the points. NULL if there is none.
static const ply_element *find_camera(const ply *p) {
    const ply_element *element = element_at(p, p->points + 1),
                      *end = element_at(p, GC_COUNT(p->elements, ply_element));
    while (element < end && !element->count)
        element++;
    if (element == end || element->count != 1 || !element->properties ||
        strcmp(show_word(p, element->name).text, "camera") != 0)
        return NULL;
    for (size_t k = 0; k < element->properties; k++)
        if (properties_of(p, element)[k].is_list) return NULL;
    return element;
}

// It is read ahead of the points, since a run may stop before their end. If it is not all there, it stays
// empty.
static bool read_camera(gc_reader *reader, ply *p, gc_error *error) {
    const ply_element *camera = find_camera(p);
    if (!camera) return true;
    if (!gc_spool_reader(reader, error)) return false;
    const uint64_t start = reader->position;
    gc_error fault = {0};
    bool ok = skip_elements(reader, p, p->points, p->points + 1, &(uint64_t){0}, &fault);
    for (size_t k = 0; ok && k < camera->properties; k++) {
        const ply_property *property = properties_of(p, camera) + k;
        const gc_field field = {.type = property->type, .big_endian = p->encoding == BIG_ENDIAN_BINARY};
        ok = gc_ply_camera_read_value(&p->camera, reader, show_word(p, property->name).text, field,
                                      p->encoding == ASCII, &fault);
    }
    if (!ok) p->camera.values.size = 0;
    gc_reader_seek(reader, start);
    return fault.code == GC_OK || fault.code == GC_BAD_DATA || gc_error_pass_on(error, &fault);
}

static bool open_ply(gc_input *input, const gc_open_request *request, gc_error *error) {
    if (!gc_input_check_format(input, request->options, error)) return false;
    ply *p = input->state = gc_allocate(1, sizeof *p, error);
    gc_header_scan scan = gc_header_start(&input->reader, "PLY", error);
    if (!p || !read_header(&scan, p, &input->layout) || !gc_input_check_type(input, request->type, error) ||
        !skip_elements(&input->reader, p, 0, p->points, &scan.lines, error) ||
        (request->options->is_copied && !read_camera(&input->reader, p, error)))
        return false;
    const uint64_t count = element_at(p, p->points)->count;
    if (p->encoding != ASCII) {
        gc_input_promise(input, count);
        return true;
    }
    uint64_t rows_after = 0;
    for (size_t k = p->points + 1; k < GC_COUNT(p->elements, ply_element); k++)
        rows_after = gc_min(rows_after + rows_of(element_at(p, k)), INT64_MAX);
    return gc_text_open_declared(input, request, scan.lines, count, rows_after, error);
}

static bool read_trailer(gc_input *input, gc_error *error) {
    const ply *p = input->state;
    return skip_elements(&input->reader, p, p->points + 1, GC_COUNT(p->elements, ply_element), &(uint64_t){0},
                         error) &&
           gc_points_check_end(input, error);
}

static bool describe(const gc_input *input, gc_buffer *details, gc_error *error) {
    const ply *p = input->state;
    bool ok = gc_buffer_printf(details, error, "%s", encodings[p->encoding]);
    for (size_t k = 0; ok && k < GC_COUNT(p->elements, ply_element); k++)
        ok = k == p->points ||
             gc_buffer_printf(details, error, ", %" PRIu64 " of '%s'", element_at(p, k)->count,
                              show_word(p, element_at(p, k)->name).text);
    return ok;
}

static const char *difference(const gc_input *a, const gc_input *b) {
    const ply *ours = a->state, *theirs = b->state;
    return gc_ply_camera_is_same(&ours->camera, &theirs->camera) ? NULL : "camera";
}

static void close_ply(void *state) {
    ply *p = state;
    gc_buffer_release(&p->text);
    gc_buffer_release(&p->elements);
    gc_buffer_release(&p->properties);
    gc_buffer_release(&p->grid_sizes);
    gc_buffer_release(&p->camera.values);
    free(p);
}

// --- Writing ---

static const ply *original_of(const gc_output *output) {
    return output->input->format == &gc_ply_format ? output->input->state : NULL;
}

static bool open_writer(gc_output *output, gc_error *error) {
    const ply *p = original_of(output);
    gc_point_rules rules = {.name = "PLY"};
    for (size_t k = 0; p && k < GC_COUNT(p->elements, ply_element); k++) {
        const ply_element *element = element_at(p, k);
        if (k == p->points) rules.count_digits = element->digits.end - element->digits.start;
        const bool is_camera = element == find_camera(p);
        if (is_camera && output->has_values && !p->camera.values.size)
            return gc_fail(
                error, GC_BAD_DATA,
                "%s: the camera after the points is missing or damaged; copy or save the file again",
                gc_input_name(output->input));
        if (k != p->points && !is_camera && element->count)
            return gc_fail(error, GC_BAD_DATA,
                           "%s: this also has %" PRIu64
                           " of '%s', which may refer to points that are dropped; write the points alone "
                           "with --to pcd, --to npy or --to text",
                           gc_input_name(output->input), element->count, show_word(p, element->name).text);
    }
    rules.big_endian = p && p->encoding == BIG_ENDIAN_BINARY;
    rules.keeps_fields = p && !output->projection;
    return gc_points_open_writer(output, rules, error);
}

static bool append_properties(const gc_output *output, const char *line_end, gc_buffer *header,
                              gc_error *error) {
    for (size_t k = 0; k < GC_COUNT(output->written.fields, gc_field); k++) {
        const gc_field *field = GC_ITEMS(output->written.fields, const gc_field) + k;
        size_t type = 0;
        while (types[type].type != field->type)
            type++;
        if (!gc_buffer_printf(header, error, "property %s %s%s", types[type].name, field->name, line_end))
            return false;
    }
    return true;
}

static bool append_count(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    return gc_buffer_printf(header, error, "%0*" PRIu64, gc_points_count_digits(output), count);
}

typedef struct {
    const gc_output *output;
    const ply *original;
    uint64_t count;
    size_t at, next_grid_size; // in the original
    gc_buffer *header;
} header_copy;

static bool copy_plainly_up_to(header_copy *copy, gc_word word, gc_error *error) {
    const size_t start = copy->at;
    copy->at = word.end;
    return gc_buffer_append(copy->header, copy->original->text.data + start, word.start - start, error);
}

// Copies the original up to a word, and moves past that. On the way, a grid becomes one row of all the
// points.
static bool copy_up_to(header_copy *copy, gc_word word, gc_error *error) {
    const gc_buffer *sizes = &copy->original->grid_sizes;
    for (; copy->next_grid_size < GC_COUNT(*sizes, grid_size); copy->next_grid_size++) {
        const grid_size *size = GC_ITEMS(*sizes, const grid_size) + copy->next_grid_size;
        if (size->digits.start >= word.start) break;
        if (!copy_plainly_up_to(copy, size->digits, error) ||
            !(size->is_width ? append_count(copy->output, copy->count, copy->header, error)
                             : gc_buffer_append(copy->header, "1", 1, error)))
            return false;
    }
    return copy_plainly_up_to(copy, word, error);
}

static bool amend_header(const gc_output *output, const ply *p, uint64_t count, gc_buffer *header,
                         gc_error *error) {
    const ply_element *points = element_at(p, p->points);
    const encoding written = p->encoding == ASCII && !output->is_text ? LITTLE_ENDIAN_BINARY : p->encoding;
    header_copy copy = {output, p, count, .at = p->start, .header = header};
    bool ok = copy_up_to(&copy, p->encoding_word, error) &&
              gc_buffer_printf(header, error, "%s", encodings[written]) &&
              copy_up_to(&copy, points->digits, error) && append_count(output, count, header, error);
    for (size_t k = 0; ok && output->projection && k < points->properties; k++)
        ok = copy_up_to(&copy, properties_of(p, points)[k].line, error) &&
             (k > 0 || append_properties(output, p->line_end, header, error));
    return ok && copy_up_to(&copy, (gc_word){p->text.size, p->text.size}, error);
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    const ply *p = original_of(output);
    if (p) return amend_header(output, p, count, header, error);
    return gc_buffer_printf(header, error, "ply\nformat %s 1.0\nelement vertex %" PRIu64 "\n",
                            encodings[LITTLE_ENDIAN_BINARY], count) &&
           append_properties(output, "\n", header, error) && gc_buffer_printf(header, error, "end_header\n");
}

static bool write_trailer(gc_output *output, gc_error *error) {
    const ply *p = original_of(output);
    return !p || !p->camera.values.size || gc_ply_camera_write(&p->camera, output, p->line_end, error);
}

const gc_format gc_ply_format = {.name = "ply",
                                 .extensions = {"ply"},
                                 .family = GC_POINTS_FAMILY,
                                 .probe = probe,
                                 .open = open_ply,
                                 .read_trailer = read_trailer,
                                 .close = close_ply,
                                 .difference = difference,
                                 .describe = describe,
                                 .writer = &(const gc_writer){.states_count = true,
                                                              .open = open_writer,
                                                              .format_header = format_header,
                                                              .write_trailer = write_trailer}};
