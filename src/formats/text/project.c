#include "formats/text/project.h"

#include "base/bits.h"
#include "base/number.h"

#include <stdlib.h>

// A field with its quotes and, unless they separate, its blanks.
typedef struct {
    const char *start, *end;
} extent;

// The state of projecting one row after another.
typedef struct {
    const gc_text *text;
    const gc_dialect *dialect;
    const gc_projection *projection;
    char separator;
    extent *fields; // of the row, up to the projection's width
    gc_buffer *out;
    gc_error *error;
} projector;

char gc_text_separator(const gc_text *text, char of_output) {
    const bool has_own = !text->is_declared && !text->dialect.is_flat && text->model.fields > 1;
    return (char)(has_own ? text->dialect.delimiter : of_output);
}

static bool start_projecting(projector *p) {
    p->fields = gc_allocate(p->projection->width + 1, sizeof *p->fields, p->error);
    return p->fields != NULL;
}

// Finds the first `wanted` fields, and returns how many of those there are. The others are left empty.
static size_t find_fields(const gc_dialect *dialect, const char *start, const char *end, extent *fields,
                          size_t wanted) {
    gc_cursor cursor = {.dialect = dialect, .at = start, .end = end};
    size_t found = 0;
    for (gc_cell cell; found < wanted; found++) {
        const char *from = dialect->delimiter == ' ' ? gc_skip_blanks(dialect, cursor.at) : cursor.at;
        if (!gc_next_cell(&cursor, &cell)) break;
        fields[found] = (extent){from, cursor.at - !cursor.is_done};
    }
    for (size_t k = found; k < wanted; k++)
        fields[k] = (extent){cursor.at, cursor.at};
    return found;
}

// Only rows between blanks may lack a field that is not empty.
static bool split(const projector *p, const char *start, const char *end) {
    const gc_text *text = p->text;
    const size_t width = p->projection->width;
    if (text->dialect.is_flat) {
        p->fields[0] = (extent){start, end};
        return true;
    }
    const bool checks_excess = text->may_be_ragged && p->projection->has_whole_element;
    const size_t found = find_fields(p->dialect, start, end, p->fields, width + checks_excess);
    if (!text->may_be_ragged || found == width || (found == 0 && text->blank_is_missing)) return true;
    if (found > width)
        return gc_fail(p->error, GC_BAD_DATA,
                       "the row has more fields than the %zu that x stands for; quote fields that hold the "
                       "separator, give the --delimiter, or pass over a title with --skip-lines",
                       width);
    return gc_fail(p->error, GC_BAD_DATA,
                   "the row has %zu field%s, but $%zu is chosen; fill it in, give the --delimiter, or pass "
                   "over a title with --skip-lines",
                   found, found == 1 ? "" : "s", width);
}

// --- As text ---

GC_INLINE bool make_room(const projector *p, size_t size) {
    return p->out->size + size <= p->out->capacity ||
           gc_buffer_reserve(p->out, 2 * p->out->size + size, p->error);
}

// With the separator after it. A fixed size, running into the slack, is faster than the exact one.
GC_INLINE bool put_field(const projector *p, const char *start, size_t length) {
    enum { USUAL = 32 };
    if (!make_room(p, length + 1)) return false;
    uint8_t *out = p->out->data + p->out->size;
    memcpy(out, start, USUAL);
    if (length > USUAL) memcpy(out, start, length);
    out[length] = (uint8_t)p->separator;
    p->out->size += length + 1;
    return true;
}

static bool put_word(const projector *p, const char *word) {
    return gc_buffer_printf(p->out, p->error, "%s%c", word, p->separator);
}

static bool put_position(const projector *p, uint64_t position) {
    char digits[2 * GC_MAX_FORMATTED];
    return put_field(p, digits, (size_t)(gc_number_format(digits, GC_I64, position) - digits));
}

// A field of a single column may hold the separator that it is now given, as 1,5 holds a comma.
static bool put_lone_field(const projector *p, extent field) {
    const size_t length = (size_t)(field.end - field.start);
    if (length == 0 && p->text->dialect.is_flat) return put_word(p, "nan");
    if (gc_projection_count(p->projection) == 1 || !memchr(field.start, p->separator, length) ||
        gc_is_quote(p->dialect, *gc_skip_blanks(p->dialect, field.start)))
        return put_field(p, field.start, length);
    return gc_append_quoted(p->out, field.start, length, '"', p->error) && put_word(p, "");
}

// Replaces the last separator with the line end that the text before `end` has, or else with a line feed.
GC_INLINE bool end_line(const projector *p, const char *start, const char *end) {
    const bool has_end = end > start && gc_is_line_end(end[-1]);
    if (!make_room(p, 1)) return false;
    uint8_t *last = p->out->data + p->out->size - 1;
    if (has_end && end - start > 1 && end[-1] == '\n' && end[-2] == '\r') {
        *last++ = '\r';
        p->out->size++;
    }
    *last = has_end ? (uint8_t)end[-1] : '\n';
    return true;
}

// Stands for each one's own: i, or coords[0].
static const char names_of_positions[] = "i";

static bool put_position_heading(const projector *p, size_t field, const char *heading) {
    const size_t item = GC_ITEMS(p->projection->layout.first_items, const size_t)[field];
    return heading == names_of_positions
               ? gc_projection_append_heading(p->projection, item, p->separator, false, p->out, p->error)
               : put_word(p, heading);
}

// With a `position_name`, that stands in for the position.
GC_INLINE bool put_fields(const projector *p, uint64_t position, const char *position_name) {
    const bool is_lone = p->text->dialect.is_flat || p->separator != p->dialect->delimiter;
    for (size_t k = 0; k < gc_projection_count(p->projection); k++) {
        const size_t first = gc_projection_origin(p->projection, k).item;
        if (first == GC_POSITION) {
            if (!(position_name ? put_position_heading(p, k, position_name) : put_position(p, position)))
                return false;
            continue;
        }
        const extent *field = p->fields + first, *end = field + gc_projection_field(p->projection, k)->items;
        for (; field < end; field++)
            if (!(is_lone ? put_lone_field(p, *field)
                          : put_field(p, field->start, (size_t)(field->end - field->start))))
                return false;
    }
    return true;
}

static bool quote_first_field(const projector *p, size_t line_start) {
    const gc_dialect dialect = gc_make_dialect(p->separator, p->dialect->comment, p->dialect->quote, false);
    const char *line = (const char *)p->out->data + line_start;
    const size_t size = p->out->size - line_start;
    const bool is_lone = p->projection->layout.items == 1;
    const size_t length =
        is_lone ? size - 1 : (size_t)((const char *)memchr(line, p->separator, size) - line);
    const gc_cell field = gc_trimmed(&dialect, line, line + length);
    if (field.length ? !gc_is_comment(&dialect, line) : !is_lone) return true;
    if (!dialect.quote)
        return gc_fail(p->error, GC_BAD_DATA,
                       "without quotes this row would be written as a %s; leave out --quote '', or put i "
                       "first in --select",
                       field.length ? "comment" : "blank line");
    gc_buffer quoted = {0};
    bool ok = gc_append_quoted(&quoted, line, length, dialect.quote, p->error) &&
              gc_buffer_append(&quoted, line + length, size - length, p->error);
    p->out->size = line_start;
    ok = ok && gc_buffer_append(p->out, quoted.data, quoted.size, p->error);
    gc_buffer_release(&quoted);
    return ok;
}

// The line just put must not read back as a comment or a blank line.
GC_INLINE bool keep_visible(const projector *p, size_t line_start) {
    const char first = (char)p->out->data[line_start];
    const bool is_plain = (uint8_t)first > ' ' && first != p->dialect->comment && first != p->separator;
    return is_plain || quote_first_field(p, line_start);
}

// --- As binary ---

static gc_cell cell_of(const projector *p, extent field) {
    gc_cell cell = gc_trimmed(p->dialect, field.start, field.end);
    if (cell.length && gc_is_quote(p->dialect, *cell.text) && !p->text->dialect.is_flat)
        gc_next_cell(&(gc_cursor){.dialect = p->dialect, .at = cell.text, .end = field.end}, &cell);
    return cell;
}

// Returns NULL, or the place of an error.
static const char *convert_fields(const projector *p, const gc_use *uses, uint64_t position,
                                  uint8_t *record) {
    for (const gc_use *use = uses; use < uses + p->projection->layout.items; use++) {
        uint8_t *out = record + use->field.offset;
        if (use->item == GC_POSITION) {
            memcpy(out, &position, sizeof position);
            continue;
        }
        const gc_cell cell = cell_of(p, p->fields[use->item]);
        if (!gc_text_read_cell(p->text, use, &cell, out, p->error)) return cell.text;
    }
    return NULL;
}

// One for each item of the record. Unless it is exact, a number that has no type must fit a double.
static gc_use *make_uses(const projector *p) {
    const gc_projection *projection = p->projection;
    gc_use *uses = gc_allocate(projection->layout.items, sizeof *uses, p->error);
    for (size_t k = 0; uses && k < projection->layout.items; k++) {
        gc_use *use = &uses[k];
        *use = (gc_use){.item = gc_projection_source(projection, k),
                        .field = gc_layout_item(&projection->layout, k),
                        .in_arithmetic = !projection->is_exact,
                        .needs_value = true};
        use->needs_residual = use->field.type == GC_NUMBER;
        if (use->item != GC_POSITION) use->field.type = gc_layout_item(projection->named, use->item).type;
    }
    return uses;
}

// --- Rows ---

// Returns NULL, or the place of an error.
GC_INLINE const char *project_row(const projector *p, const gc_use *uses, const char *start, const char *end,
                                  uint64_t position) {
    if (!split(p, start, end)) return start;
    const size_t line_start = p->out->size;
    if (!uses)
        return put_fields(p, position, NULL) && keep_visible(p, line_start) && end_line(p, start, end)
                   ? NULL
                   : start;
    if (!make_room(p, p->projection->layout.size)) return start;
    const char *error_at = convert_fields(p, uses, position, p->out->data + p->out->size);
    p->out->size += p->projection->layout.size;
    return error_at;
}

static const char *project_rows(const projector *p, const gc_use *uses, gc_chunk *chunk, gc_picked picked) {
    const gc_span *spans = GC_ITEMS(gc_text_state(chunk)->spans, const gc_span);
    for (size_t word = 0; word < gc_flag_words(chunk->count); word++)
        for (uint64_t left = gc_flag_word(picked.flags, word, chunk->count, picked.opposite); left;
             left &= left - 1) {
            const size_t k = 64 * word + gc_lowest_bit(left), size = p->out->size;
            const char *start = (const char *)chunk->bytes + spans[k].start;
            const char *error_at =
                project_row(p, uses, start, start + spans[k].length, picked.first_index + k);
            if (!error_at) continue;
            chunk->count = k;
            p->out->size = size;
            return error_at;
        }
    return NULL;
}

void gc_text_project(const gc_text *text, gc_chunk *chunk, gc_picked picked, const gc_projection *projection,
                     char separator, gc_buffer *encoded) {
    gc_error error;
    error.code = GC_OK;
    projector p = {text, &text->dialect, projection, gc_text_separator(text, separator),
                   NULL, encoded,        &error};
    gc_use *uses = separator ? NULL : make_uses(&p);
    const char *error_at =
        error.code == GC_OK && start_projecting(&p) ? project_rows(&p, uses, chunk, picked) : NULL;
    free(uses);
    free(p.fields);
    if (error.code == GC_OK) return;
    chunk->error = error;
    chunk->error_at = error_at;
}

// --- The header ---

const char *gc_past_comment_mark(const gc_dialect *dialect, const char *start) {
    if (!gc_is_comment(dialect, start)) return start;
    for (start = gc_skip_blanks(dialect, start); *start == dialect->comment;)
        start++;
    return gc_skip_blanks(dialect, start);
}

// Between blanks, an empty field would vanish.
static void mark_empty_fields(const projector *p) {
    static const char empty[2 * GC_MAX_FORMATTED] = "\"\"";
    for (size_t k = 0; k < p->projection->width && p->separator == ' '; k++)
        if (p->fields[k].start == p->fields[k].end) p->fields[k] = (extent){empty, empty + 2};
}

// A line with too few fields, such as a count under the names, is copied whole. Moves *at past the line.
static bool project_header_line(const projector *p, const char **at, const char *end,
                                const char *position_name) {
    const gc_text *text = p->text;
    const char *line = *at, *start = gc_past_comment_mark(p->dialect, line);
    gc_dialect dialect = *p->dialect;
    dialect.is_flat = start > line; // a comment's quotes end with its line
    const gc_row row = gc_split_row(&dialect, start, end, NULL, 0, NULL);
    *at = row.next;
    const size_t width = p->projection->width,
                 unnamed = text->has_row_names && row.filled < text->model.filled;
    if (!position_name && row.fields + unnamed < text->model.filled)
        return gc_buffer_append(p->out, line, (size_t)(row.next - line), p->error);

    p->fields[0] = (extent){start, start};
    find_fields(&dialect, start, end, p->fields + unnamed, width - gc_min(width, unnamed));
    mark_empty_fields(p);
    if (!position_name) position_name = p->separator == ' ' ? "\"\"" : "";
    const size_t line_start = p->out->size;
    return gc_buffer_append(p->out, line, (size_t)(start - line), p->error) &&
           put_fields(p, 0, position_name) && (start > line || keep_visible(p, line_start)) &&
           end_line(p, start, row.next);
}

bool gc_text_project_header(const gc_text *text, const gc_projection *projection, char separator,
                            gc_buffer *header, gc_error *error) {
    const gc_dialect dialect =
        gc_make_dialect(text->header_delimiter, text->dialect.comment, text->dialect.quote, false);
    separator = gc_text_separator(text, separator);
    if (separator == text->dialect.delimiter) separator = text->header_delimiter;
    projector p = {text, &dialect, projection, separator, NULL, header, error};
    const char *at = (const char *)text->opening.data + text->header_start,
               *end = (const char *)text->opening.data + text->header_end;
    bool ok = start_projecting(&p);
    for (const char *name = names_of_positions; ok && at < end; name = NULL)
        ok = project_header_line(&p, &at, end, name);
    free(p.fields);
    return ok;
}
