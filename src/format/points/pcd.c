// PCD, the Point Cloud Library's format.
#include "base/bits.h"
#include "format/points/header.h"
#include "format/points/pcd_lzf.h"
#include "format/points/points.h"
#include "format/text/declared.h"

#include <inttypes.h>
#include <stdlib.h>

extern const gc_format gc_pcd_format;

typedef enum { VERSION, FIELDS, SIZE, TYPE, COUNT, WIDTH, HEIGHT, VIEWPOINT, POINTS, DATA, KEYWORDS } keyword;
static const char *const keywords[KEYWORDS] = {"VERSION", "FIELDS", "SIZE",      "TYPE",   "COUNT",
                                               "WIDTH",   "HEIGHT", "VIEWPOINT", "POINTS", "DATA"};

typedef enum { ASCII, BINARY, COMPRESSED, ENCODINGS } encoding;
static const char *const encodings[ENCODINGS] = {"ascii", "binary", "binary_compressed"};

typedef struct {
    gc_buffer comments, viewpoint;
    gc_layout stored; // with the fields named "_", which are padding
    encoding encoding;
    uint64_t points;
    size_t count_digits;
} pcd;

// Each keyword's line, scanned from just after it. One that is missing has no reader.
typedef struct {
    gc_header_scan after[KEYWORDS];
} keyword_lines;

static char letter_of(gc_type type) {
    return (char)(gc_is_float(type) ? 'F' : gc_is_signed(type) ? 'I' : 'U');
}

// --- The header ---

// KEYWORDS if there is none.
static keyword take_keyword(gc_header_scan *scan) {
    keyword k = 0;
    while (k < KEYWORDS && !gc_header_take(scan, keywords[k]))
        k++;
    return k;
}

static bool is_remark(gc_header_scan *scan) {
    return gc_header_is_line_done(scan) || gc_header_peek(scan) == '#';
}

// FIELDS and two more keywords are proof enough, so that a damaged header is not taken for a table's.
static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    const bool is_named = gc_format_suits_name(&gc_pcd_format, options->path);
    gc_header_scan scan = gc_header_start(reader, "PCD", error);
    unsigned seen = 0;
    for (*is_found = false; !*is_found;) {
        const bool has_keyword = !is_remark(&scan);
        const keyword k = has_keyword ? take_keyword(&scan) : KEYWORDS;
        if (has_keyword && k == KEYWORDS) break;
        if (has_keyword) seen |= 1U << k;
        *is_found = seen >> FIELDS & 1 && gc_popcount(seen) >= 3;
        if (!*is_found && !gc_header_skip_line(&scan)) break;
    }
    // Rows of numbers end the scan before it runs out.
    *is_found |= is_named && scan.has_run_out;
    return error->code == GC_OK;
}

static bool find_lines(gc_header_scan *scan, keyword_lines *lines, gc_buffer *comments) {
    while (!lines->after[DATA].reader) {
        const bool has_keyword = !is_remark(scan), is_comment = gc_header_peek(scan) == '#';
        const size_t start = scan->at;
        const keyword k = has_keyword ? take_keyword(scan) : KEYWORDS;
        if (has_keyword && (k == KEYWORDS || lines->after[k].reader)) {
            scan->at = start;
            const gc_word word = gc_header_word(scan);
            return gc_header_fail(scan, "'%s' %s", gc_word_show(scan, word).text,
                                  k == KEYWORDS ? "is no keyword" : "comes twice");
        }
        if (has_keyword) lines->after[k] = *scan;
        if (!gc_header_skip_line(scan)) return gc_header_fail(scan, "a line is not text");
        if (is_comment &&
            !gc_buffer_append(comments, gc_reader_ahead(scan->reader) + start, scan->at - start, scan->error))
            return false;
    }
    return true;
}

// Leaves *count alone if the keyword is missing.
static bool read_count(gc_header_scan *line, uint64_t *count, gc_word *digits) {
    return !line->reader || gc_header_count(line, count, digits);
}

static bool end_line(gc_header_scan *line) {
    return !line->reader || gc_header_end_line(line);
}

// Old files state no more than the names, of floats.
static bool read_field(keyword_lines *lines, gc_field *field) {
    static const gc_type types[] = {GC_I8,  GC_I16, GC_I32, GC_I64, GC_U8,
                                    GC_U16, GC_U32, GC_U64, GC_F32, GC_F64};
    gc_header_scan *type_line = &lines->after[TYPE];
    uint64_t size = sizeof(float), items = 1;
    if (!read_count(&lines->after[SIZE], &size, &(gc_word){0}) ||
        !read_count(&lines->after[COUNT], &items, &(gc_word){0}))
        return false;
    const gc_word letter = type_line->reader ? gc_header_word(type_line) : (gc_word){0};
    for (size_t k = 0; k < GC_LENGTH(types); k++) {
        *field = (gc_field){.type = types[k], .items = items};
        const char own[] = {letter_of(types[k]), '\0'};
        if (gc_type_width(types[k]) == size &&
            (type_line->reader ? gc_word_is(type_line, letter, own) : *own == 'F'))
            return true;
    }
    return type_line->reader ? gc_header_fail(type_line, "there is no type '%s' of size %" PRIu64,
                                              gc_word_show(type_line, letter).text, size)
                             : gc_header_fail(&lines->after[SIZE], "TYPE is missing");
}

static bool read_fields(keyword_lines *lines, gc_layout *stored) {
    gc_header_scan *names = &lines->after[FIELDS];
    if (!names->reader || gc_header_is_line_done(names))
        return gc_header_fail(&lines->after[DATA], "there are no FIELDS");
    for (gc_field field = {0}; !gc_header_is_line_done(names);) {
        if (!read_field(lines, &field)) return false;
        const gc_word name = gc_header_word(names);
        if (!field.items && !gc_word_is(names, name, "_"))
            return gc_header_fail(&lines->after[COUNT], "a field has no items");
        if (field.items && !gc_header_add_field(names, stored, name, field)) return false;
    }
    return end_line(&lines->after[SIZE]) && end_line(&lines->after[TYPE]) && end_line(&lines->after[COUNT]);
}

static bool read_counts(keyword_lines *lines, pcd *p) {
    uint64_t width = 0, height = 1, product;
    gc_word digits = {0};
    gc_header_scan *points_line = &lines->after[POINTS], *width_line = &lines->after[WIDTH];
    if (!points_line->reader && !width_line->reader)
        return gc_header_fail(&lines->after[DATA], "POINTS is missing");
    if (!read_count(&lines->after[HEIGHT], &height, &digits) || !read_count(width_line, &width, &digits) ||
        !read_count(points_line, &p->points, &digits))
        return false;
    const bool overflows = __builtin_mul_overflow(width, height, &product) || product > INT64_MAX;
    if (overflows || (points_line->reader && width_line->reader && product != p->points))
        return gc_header_fail(width_line,
                              "WIDTH %" PRIu64 " times HEIGHT %" PRIu64 " is not the number of POINTS", width,
                              height);
    if (points_line->reader)
        p->count_digits = digits.end - digits.start;
    else
        p->points = product;
    return end_line(width_line) && end_line(&lines->after[HEIGHT]) && end_line(points_line);
}

static bool read_viewpoint(gc_header_scan *line, gc_buffer *viewpoint) {
    while (line->reader && !gc_header_is_line_done(line)) {
        const gc_word word = gc_header_word(line);
        if (!gc_buffer_printf(viewpoint, line->error, " %.*s", (int)(word.end - word.start),
                              gc_word_text(line, word)))
            return false;
    }
    return true;
}

static bool read_encoding(gc_header_scan *line, pcd *p) {
    const gc_word word = gc_header_word(line);
    while (p->encoding < ENCODINGS && !gc_word_is(line, word, encodings[p->encoding]))
        p->encoding++;
    return p->encoding < ENCODINGS
               ? gc_header_end_line(line)
               : gc_header_fail(line, "'%s' is no encoding", gc_word_show(line, word).text);
}

// In text, padding is a column like any other, but has no name.
static bool make_layout(const pcd *p, gc_layout *layout, gc_error *error) {
    for (size_t k = 0; k < GC_COUNT(p->stored.fields, gc_field); k++) {
        const gc_field *field = GC_ITEMS(p->stored.fields, const gc_field) + k;
        const bool is_padding = strcmp(field->name, "_") == 0;
        if (is_padding && p->encoding != ASCII)
            layout->size += field->items * gc_field_width(field);
        else if (!gc_layout_add_field(layout, field->name, is_padding ? 0 : strlen(field->name), *field,
                                      error))
            return false;
    }
    return true;
}

// PCL packs a colour's bytes into a float, whose value means nothing and is often NaN.
static void take_colours_as_integers(gc_layout *layout) {
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++) {
        gc_field *field = GC_ITEMS(layout->fields, gc_field) + k;
        const bool is_colour = strcmp(field->name, "rgb") == 0 || strcmp(field->name, "rgba") == 0;
        if (is_colour && field->type == GC_F32 && field->items == 1) field->type = GC_U32;
    }
}

static bool open_pcd(gc_input *input, const gc_open_request *request, gc_error *error) {
    if (!gc_input_check_format(input, request->options, error)) return false;
    pcd *p = input->state = gc_allocate(1, sizeof *p, error);
    gc_header_scan scan = gc_header_start(&input->reader, "PCD", error);
    keyword_lines lines = {0};
    if (!p || !find_lines(&scan, &lines, &p->comments) || !read_fields(&lines, &p->stored) ||
        !read_counts(&lines, p) || !read_viewpoint(&lines.after[VIEWPOINT], &p->viewpoint) ||
        !read_encoding(&lines.after[DATA], p) || !make_layout(p, &input->layout, error))
        return false;
    if (!input->layout.items) return gc_header_fail(&lines.after[DATA], "all the FIELDS are padding");
    const bool is_stated_type = request->type && gc_layout_has_same_items(request->type, &input->layout);
    if (p->encoding != ASCII) take_colours_as_integers(&input->layout);
    if (!is_stated_type && !gc_input_check_type(input, request->type, error)) return false;
    gc_reader_consume(&input->reader, scan.at);
    if (p->encoding == ASCII) return gc_text_open_declared(input, request, scan.lines, p->points, 0, error);
    // With no points, the sizes of their block are zeros, and pass as padding.
    if (p->encoding == COMPRESSED && p->points &&
        !gc_pcd_lzf_stack(&input->reader, &p->stored, p->points, error))
        return false;
    gc_input_promise(input, p->points);
    return true;
}

static bool describe(const gc_input *input, gc_buffer *details, gc_error *error) {
    return gc_buffer_printf(details, error, "%s", encodings[((const pcd *)input->state)->encoding]);
}

// A missing viewpoint is the origin, unturned.
static const char *viewpoint_of(const pcd *p) {
    return p && p->viewpoint.size ? (const char *)p->viewpoint.data : " 0 0 0 1 0 0 0";
}

static const char *difference(const gc_input *a, const gc_input *b) {
    const char *ours = viewpoint_of(a->state), *theirs = viewpoint_of(b->state);
    for (char *our_end, *their_end; strcmp(ours, theirs) != 0; ours = our_end, theirs = their_end)
        if (strtod(ours, &our_end) != strtod(theirs, &their_end) || our_end == ours || their_end == theirs)
            return "VIEWPOINT";
    return NULL;
}

static void close_pcd(void *state) {
    pcd *p = state;
    gc_buffer_release(&p->comments);
    gc_buffer_release(&p->viewpoint);
    gc_layout_release(&p->stored);
    free(p);
}

// --- Writing ---

static const pcd *original_of(const gc_output *output) {
    return output->input->format == &gc_pcd_format ? output->input->state : NULL;
}

static bool open_writer(gc_output *output, gc_error *error) {
    const pcd *p = original_of(output);
    const gc_point_rules rules = {.name = "PCD",
                                  .has_64_bit_integers = true,
                                  .has_arrays = true,
                                  .count_digits = p ? p->count_digits : 0,
                                  .keeps_fields = p && !output->projection};
    return gc_points_open_writer(output, rules, error);
}

static bool append_fields(const gc_layout *layout, gc_buffer *header, gc_error *error) {
    bool ok = true;
    for (keyword line = FIELDS; ok && line <= COUNT; line++) {
        ok = gc_buffer_printf(header, error, "%s", keywords[line]);
        for (size_t k = 0; ok && k < GC_COUNT(layout->fields, gc_field); k++) {
            const gc_field *field = GC_ITEMS(layout->fields, const gc_field) + k;
            ok = line == FIELDS ? gc_buffer_printf(header, error, " %s", field->name)
                 : line == TYPE ? gc_buffer_printf(header, error, " %c", letter_of(field->type))
                                : gc_buffer_printf(header, error, " %zu",
                                                   line == SIZE ? gc_field_width(field) : field->items);
        }
        ok = ok && gc_buffer_append(header, "\n", 1, error);
    }
    return ok;
}

// Always version 0.7, with every line in its order: some readers take nothing else.
static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    const pcd *p = original_of(output);
    const int digits = gc_points_count_digits(output);
    return (p ? gc_buffer_append(header, p->comments.data, p->comments.size, error)
              : gc_buffer_printf(header, error, "# .PCD v0.7 - Point Cloud Data file format\n")) &&
           gc_buffer_printf(header, error, "VERSION 0.7\n") &&
           append_fields(p && !output->projection ? &p->stored : &output->written, header, error) &&
           gc_buffer_printf(header, error, "WIDTH %0*" PRIu64 "\nHEIGHT 1\nVIEWPOINT%s", digits, count,
                            viewpoint_of(p)) &&
           gc_buffer_printf(header, error, "\nPOINTS %0*" PRIu64 "\nDATA %s\n", digits, count,
                            encodings[output->is_text ? ASCII : BINARY]);
}

const gc_format gc_pcd_format = {
    .name = "pcd",
    .extensions = {"pcd"},
    .family = GC_POINTS_FAMILY,
    .probe = probe,
    .open = open_pcd,
    .read_trailer = gc_points_check_end,
    .close = close_pcd,
    .difference = difference,
    .describe = describe,
    .writer = &(const gc_writer){.states_count = true, .open = open_writer, .format_header = format_header}};
