#include "formats/text/named_lines.h"

#include "formats/text/decoder.h"
#include "formats/text/project.h"

// How the lines are written.
typedef struct {
    const gc_text *text; // whose rows they are; NULL if they were made from numbers
    gc_dialect dialect;
    bool is_lone_field; // which may hold the separator, as 1,5 holds a comma
} style;

static style style_of(const gc_output *output, bool is_header) {
    const gc_input *input = output->input;
    const bool are_rows = output->has_values && !output->report && input->decoder &&
                          input->decoder->methods == &gc_text_methods;
    if (!are_rows || (is_header && input->format != &gc_text_format)) {
        const char separator = (char)(output->report ? '\t' : output->separator);
        return (style){.dialect = gc_make_dialect(separator, '\0', '\0', false)};
    }
    const gc_text *text = (const gc_text *)input->decoder;
    const bool has_own = gc_text_separator(text, '\0') != '\0';
    const char own = (char)(is_header ? text->header_delimiter : text->dialect.delimiter);
    return (style){text,
                   gc_make_dialect((char)(has_own ? own : output->separator), text->dialect.comment,
                                   text->dialect.quote, false),
                   !has_own && gc_element_items(output->layout) == 1};
}

static bool append_line(const style *s, const char *start, const char *next, gc_buffer *named,
                        gc_error *error) {
    const char *end = next;
    while (end > start && gc_is_line_end(end[-1]))
        end--;
    const size_t length = (size_t)(end - start);
    if (!s->is_lone_field || !memchr(start, s->dialect.delimiter, length) ||
        gc_is_quote(&s->dialect, *gc_skip_blanks(&s->dialect, start)))
        return gc_buffer_append(named, start, (size_t)(next - start), error);
    return gc_append_quoted(named, start, length, '"', error) &&
           gc_buffer_append(named, end, (size_t)(next - end), error);
}

// A comment stays one. Lines under the names get an empty cell, and so does a column of unnamed row names.
static bool name_header(const gc_output *output, const style *s, const char *at, const char *end,
                        gc_buffer *named, gc_error *error) {
    const char separator = s->dialect.delimiter;
    for (const char *cell = "name"; at < end; cell = "") {
        const char *start = gc_past_comment_mark(&s->dialect, at);
        gc_dialect dialect = s->dialect;
        dialect.is_flat = start > at; // a comment's quotes end with its line
        const gc_row row = gc_split_row(&dialect, start, end, NULL, 0, NULL);
        const bool lacks_first =
            s->text && s->text->has_row_names && !output->projection && row.filled < s->text->model.filled;
        if (!gc_buffer_append(named, at, (size_t)(start - at), error) ||
            !gc_append_cell(cell, separator, named, error) ||
            (lacks_first && !gc_append_cell("", separator, named, error)) ||
            !append_line(s, start, row.next, named, error))
            return false;
        at = row.next;
    }
    return true;
}

static bool name_rows(const gc_output *output, const style *s, const char *at, const char *end,
                      gc_buffer *named, gc_error *error) {
    gc_buffer cell = {0};
    bool ok = gc_append_cell(output->naming.name, s->dialect.delimiter, &cell, error);
    if (ok && !output->layout->items) cell.size--; // no field follows
    const bool has_quotes = s->dialect.quote && memchr(at, s->dialect.quote, (size_t)(end - at));
    for (const char *next; ok && at < end; at = next) {
        next = has_quotes ? gc_split_row(&s->dialect, at, end, NULL, 0, NULL).next : gc_next_line(at, end);
        ok = gc_buffer_append(named, cell.data, cell.size, error) && append_line(s, at, next, named, error);
    }
    gc_buffer_release(&cell);
    return ok;
}

bool gc_text_add_name(const gc_output *output, gc_buffer *lines, bool is_header, gc_buffer *named,
                      gc_error *error) {
    if (!lines->size) return true;
    lines->data[lines->size] = '\n'; // in the slack, where splitting needs one
    const style s = style_of(output, is_header);
    const char *start = (const char *)lines->data;
    return (is_header ? name_header : name_rows)(output, &s, start, start + lines->size, named, error);
}
