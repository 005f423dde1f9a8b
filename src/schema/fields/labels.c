#include "schema/fields/labels.h"

#include "base/bits.h"

const char *gc_position_name(const gc_layout *layout) {
    size_t item, items;
    return gc_layout_find(layout, "i", 1, &item, &items) ? "index" : "i";
}

bool gc_append_escaped(gc_buffer *label, const char *name, gc_error *error) {
    for (size_t left = strlen(name), length; left > 0; name += length, left -= length) {
        length = gc_max(gc_utf8_length(name, left), 1);
        // Few enough that they are not cut short, even if each is escaped.
        while (length < gc_min(left, 15) && (unsigned char)name[length] < 0x80)
            length++;
        const gc_shown shown = gc_show(name, length);
        if (!gc_buffer_append(label, shown.text, strlen(shown.text), error)) return false;
    }
    return gc_buffer_printf(label, error, "%s", ""); // ends it with a zero
}

bool gc_append_label(const gc_layout *layout, size_t item, gc_buffer *label, gc_error *error) {
    if (item == GC_POSITION) return gc_append_escaped(label, gc_position_name(layout), error);
    const char *name = gc_layout_item(layout, item).name;
    size_t first, items;
    if (name && gc_layout_find(layout, name, strlen(name), &first, &items) == 1)
        return gc_append_escaped(label, name, error) &&
               (items == 1 || gc_buffer_printf(label, error, "[%zu]", item - first));
    return gc_element_items(layout) == 1 ? gc_append_escaped(label, "x", error)
                                         : gc_buffer_printf(label, error, "$%zu", item + 1);
}

bool gc_append_quoted(gc_buffer *line, const char *text, size_t length, char quote, gc_error *error) {
    bool ok = gc_buffer_append(line, &quote, 1, error);
    for (size_t k = 0; ok && k < length; k++)
        ok = (text[k] != quote || gc_buffer_append(line, &quote, 1, error)) &&
             gc_buffer_append(line, text + k, 1, error);
    return ok && gc_buffer_append(line, &quote, 1, error);
}

bool gc_append_formula_guard(gc_buffer *line, const char *name, gc_error *error) {
    return !*name || !strchr("=+-@", *name) || gc_buffer_append(line, "'", 1, error);
}

bool gc_append_cell(const char *text, char separator, gc_buffer *line, gc_error *error) {
    const bool needs_quotes = *text == '#' || strchr(text, separator) || strchr(text, '"') ||
                              (separator != '\t' && strchr(text, ';')) || (separator == ' ' && !*text);
    return (needs_quotes ? gc_append_quoted(line, text, strlen(text), '"', error)
                         : gc_buffer_append(line, text, strlen(text), error)) &&
           gc_buffer_append(line, &separator, 1, error);
}

bool gc_append_heading(const gc_layout *layout, size_t item, char separator, bool is_for_spreadsheet,
                       gc_buffer *line, gc_error *error) {
    gc_buffer label = {0};
    const char *name = is_for_spreadsheet && item != GC_POSITION ? gc_layout_item(layout, item).name : NULL;
    const bool ok = (!name || gc_append_formula_guard(&label, name, error)) &&
                    gc_append_label(layout, item, &label, error) && gc_buffer_append(&label, "", 1, error) &&
                    gc_append_cell((const char *)label.data, separator, line, error);
    gc_buffer_release(&label);
    return ok;
}
