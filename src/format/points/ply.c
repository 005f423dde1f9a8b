// PLY, the Stanford polygon format. The points are its element "vertex"; other elements are passed over.
#include "base/bits.h"
#include "format/points/header.h"
#include "format/points/points.h"
#include "format/text/declared.h"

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

typedef struct {
    gc_buffer text; // the header, into which the words point
    size_t start;   // after any byte-order mark
    const char *line_end;
    encoding encoding;
    gc_word encoding_word;
    gc_buffer elements, properties;
    size_t points; // which element they are
} ply;

static const ply_element *element_at(const ply *p, size_t k) {
    return GC_ITEMS(p->elements, const ply_element) + k;
}

static const ply_property *properties_of(const ply *p, const ply_element *element) {
    return GC_ITEMS(p->properties, const ply_property) + element->first_property;
}

static gc_shown show_name(const ply *p, const ply_element *element) {
    return gc_show((const char *)p->text.data + element->name.start, element->name.end - element->name.start);
}

// --- The header ---

static bool is_remark(gc_header_scan *scan) {
    return gc_header_is_line_done(scan) || gc_header_take(scan, "comment") ||
           gc_header_take(scan, "obj_info");
}

// Goes past "ply", any remarks, and the word "format". The first line shows how all of them end.
static bool take_signature(gc_header_scan *scan, const char **line_end) {
    if (!gc_header_take_text(scan, "ply")) return false;
    while (gc_header_peek(scan) == ' ')
        scan->at++;
    const bool has_return = gc_header_take_text(scan, "\r"), has_feed = gc_header_take_text(scan, "\n");
    if (!has_return && !has_feed) return false;
    *line_end = !has_return ? "\n" : has_feed ? "\r\n" : "\r";
    scan->ends_lines_by_return = !has_feed;
    scan->lines++;
    while (is_remark(scan))
        if (!gc_header_skip_line(scan)) return false;
    return gc_header_take(scan, "format");
}

static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    const bool is_named = gc_format_suits_name(&gc_ply_format, options->path);
    gc_header_scan scan = gc_header_start(reader, "PLY", error);
    *is_found = take_signature(&scan, &(const char *){NULL}) || (is_named && scan.has_run_out);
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
    if (is_remark(scan)) return gc_header_skip_line(scan) || gc_header_fail(scan, "a comment is not text");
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
    if (!take_signature(scan, &p->line_end)) return gc_header_fail(scan, "the format line is missing");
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
                           gc_reader_name(reader), element->count, show_name(p, element).text);
    }
    return true;
}

static bool open_ply(gc_input *input, const gc_open_request *request, gc_error *error) {
    if (!gc_input_check_format(input, request->options, error)) return false;
    ply *p = input->state = gc_allocate(1, sizeof *p, error);
    gc_header_scan scan = gc_header_start(&input->reader, "PLY", error);
    if (!p || !read_header(&scan, p, &input->layout) || !gc_input_check_type(input, request->type, error) ||
        !skip_elements(&input->reader, p, 0, p->points, &scan.lines, error))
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
        ok = k == p->points || gc_buffer_printf(details, error, ", %" PRIu64 " of '%s'",
                                                element_at(p, k)->count, show_name(p, element_at(p, k)).text);
    return ok;
}

static void close_ply(void *state) {
    ply *p = state;
    gc_buffer_release(&p->text);
    gc_buffer_release(&p->elements);
    gc_buffer_release(&p->properties);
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
        if (k != p->points && element->count)
            return gc_fail(error, GC_BAD_DATA,
                           "%s: this also has %" PRIu64
                           " of '%s', which may refer to points that are dropped; write the points alone "
                           "with --to pcd, --to npy or --to text",
                           gc_input_name(output->input), element->count, show_name(p, element).text);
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

// Copies the original from *at up to a word, and moves *at past that.
static bool copy_up_to(const ply *p, gc_word word, size_t *at, gc_buffer *header, gc_error *error) {
    const size_t start = *at;
    *at = word.end;
    return gc_buffer_append(header, p->text.data + start, word.start - start, error);
}

static bool amend_header(const gc_output *output, const ply *p, uint64_t count, gc_buffer *header,
                         gc_error *error) {
    const ply_element *points = element_at(p, p->points);
    const encoding written = p->encoding == ASCII && !output->is_text ? LITTLE_ENDIAN_BINARY : p->encoding;
    size_t at = p->start;
    bool ok = copy_up_to(p, p->encoding_word, &at, header, error) &&
              gc_buffer_printf(header, error, "%s", encodings[written]) &&
              copy_up_to(p, points->digits, &at, header, error) &&
              gc_buffer_printf(header, error, "%0*" PRIu64, gc_points_count_digits(output), count);
    for (size_t k = 0; ok && output->projection && k < points->properties; k++)
        ok = copy_up_to(p, properties_of(p, points)[k].line, &at, header, error) &&
             (k > 0 || append_properties(output, p->line_end, header, error));
    return ok && gc_buffer_append(header, p->text.data + at, p->text.size - at, error);
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    const ply *p = original_of(output);
    if (p) return amend_header(output, p, count, header, error);
    return gc_buffer_printf(header, error, "ply\nformat %s 1.0\nelement vertex %" PRIu64 "\n",
                            encodings[LITTLE_ENDIAN_BINARY], count) &&
           append_properties(output, "\n", header, error) && gc_buffer_printf(header, error, "end_header\n");
}

const gc_format gc_ply_format = {
    .name = "ply",
    .extensions = {"ply"},
    .family = GC_POINTS_FAMILY,
    .probe = probe,
    .open = open_ply,
    .read_trailer = read_trailer,
    .close = close_ply,
    .describe = describe,
    .writer = &(const gc_writer){.states_count = true, .open = open_writer, .format_header = format_header}};
