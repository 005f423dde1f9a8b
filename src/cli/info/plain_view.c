// Descriptions for people: a few labelled lines for a file, and one line for each member of an archive.
#include "base/bits.h"
#include "cli/display.h"
#include "cli/info/view.h"
#include "cli/messages.h"

#include <ctype.h>
#include <inttypes.h>

enum { LABEL_WIDTH = 12, LINE_WIDTH = 100, TYPE_WIDTH = 6, SHAPE_WIDTH = 14 };

// With control bytes escaped, but for tabs if it `keeps_tabs`. Returns the characters printed.
static int print_text(const char *text, size_t length, bool keeps_tabs) {
    int width = 0;
    for (size_t at = 0, step; at < length; at += step) {
        step = gc_max(gc_utf8_length(text + at, length - at), 1);
        const gc_shown shown = gc_show(text + at, step);
        const bool is_kept_tab = keeps_tabs && text[at] == '\t';
        const int bytes = printf("%s", is_kept_tab ? "\t" : shown.text);
        width += *shown.text == '\\' ? bytes : 1;
    }
    return width;
}

static int print_string(const char *text) {
    return print_text(text, strlen(text), false);
}

static void print_label(const char *label) {
    printf("  %-*s", LABEL_WIDTH - 2, label);
}

static void pad(int used, int width) {
    printf("%*s", (used < width ? width - used : 0) + 2, "");
}

static void begin_file(const gc_file_facts *file, size_t number) {
    printf("%s%s: %s", number ? "\n" : "", file->container->name.text, file->format);
    if (file->compression) printf(", compressed with %s", file->compression);
    if (file->bytes != GC_UNLIMITED) printf(", %" PRIu64 " byte%s", file->bytes, file->bytes == 1 ? "" : "s");
    if (file->bytes != GC_UNLIMITED && file->bytes >= 1024)
        printf(" (%s)", gc_show_bytes((double)file->bytes).text);
    const size_t members = gc_container_member_count(file->container);
    if (gc_container_is_archive(file->container)) printf(", %zu member%s", members, members == 1 ? "" : "s");
    putchar('\n');
}

static bool needs_backquotes(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '.') return true;
    return isdigit((unsigned char)*name);
}

// As a predicate would name it, and with its type.
static int print_field(const gc_layout *layout, size_t number) {
    const gc_field *field = GC_ITEMS(layout->fields, const gc_field) + number;
    const size_t first = GC_ITEMS(layout->first_items, const size_t)[number] + 1;
    const size_t items = field->items * gc_max(layout->row, 1);
    int width = 0;
    if (field->name) {
        const char *quote = needs_backquotes(field->name) ? "`" : "";
        width += printf("%s", quote);
        width += print_string(field->name);
        width += printf("%s", quote);
    } else {
        width += items == 1 ? printf("$%zu", first) : printf("$%zu to $%zu", first, first + items - 1);
    }
    const gc_type_text type = gc_spell_field_type(field);
    if (*type.text) {
        width += printf(":");
        width += print_string(type.text);
    }
    return width + (field->name && items > 1 ? printf("[%zu]", items) : 0);
}

static int print_type(const gc_layout *layout, bool wraps) {
    const gc_type_text plain = gc_spell_plain_type(layout);
    if (*plain.text) return print_string(plain.text);
    int width = 0;
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++) {
        if (wraps && width > LINE_WIDTH - 2 * LABEL_WIDTH) {
            printf(",\n%*s", LABEL_WIDTH, "");
            width = 0;
        } else if (k) {
            width += printf(", ");
        }
        width += print_field(layout, k);
    }
    return width;
}

static int print_shape(gc_shape shape) {
    int width = printf("(");
    for (size_t axis = 0; axis < shape.axes; axis++)
        width += printf("%s%" PRIu64, axis ? ", " : "", shape.lengths[axis]);
    return width + printf(")");
}

// A long one is cut short, so that it takes a line.
static void print_sample(const gc_buffer *text) {
    const size_t length = gc_min(text->size, LINE_WIDTH - LABEL_WIDTH);
    size_t whole = length;
    while (whole && whole < text->size && (text->data[whole] & 0xC0) == 0x80)
        whole--;
    print_text((const char *)text->data, whole, true);
    if (whole < text->size) fputs("...", stdout);
}

static void print_samples(const gc_samples *samples, const char *between) {
    for (size_t k = 0; k < samples->count; k++) {
        fputs(k ? between : "", stdout);
        print_sample(&samples->texts[k]);
    }
    if (samples->has_more) printf("%s...", between);
    putchar('\n');
}

static void print_member(const gc_member *member, const gc_description *d, int name_width) {
    fputs("  ", stdout);
    pad(print_string(member->name), name_width);
    if (!d) {
        print_string(member->unreadable_type);
        puts(", which can't be read");
        return;
    }
    pad(print_type(d->layout, false), TYPE_WIDTH);
    const int shape_width = print_shape(d->input.shape);
    if (d->samples.count) pad(shape_width, SHAPE_WIDTH);
    print_samples(&d->samples, gc_element_items(d->layout) == 1 ? " " : "; ");
}

static void print_layout(const gc_description *d) {
    const bool is_plain = *gc_spell_plain_type(d->layout).text;
    print_label(is_plain ? "type" : gc_input_is_text(&d->input) ? "columns" : "fields");
    print_type(d->layout, true);
    putchar('\n');
    if (d->input.shape.axes > 1) {
        print_label("shape");
        print_shape(d->input.shape);
        putchar('\n');
    }
    if (d->count == GC_UNLIMITED) return;
    print_label("elements");
    printf("%" PRIu64 "\n", d->count);
}

static void print_line(const char *label, const char *text) {
    print_label(label);
    puts(text);
}

static void print_readings(const gc_description *d) {
    print_line("bytes", (const char *)d->first_bytes.data);
    for (const gc_reading *reading = d->readings; reading < d->readings + GC_READINGS; reading++) {
        if (!reading->samples.count) continue;
        printf("  as %-*s", LABEL_WIDTH - 5, reading->type);
        print_samples(&reading->samples, " ");
    }
}

static void print_lone_array(const gc_description *d) {
    if (d->details.size) print_line("details", (const char *)d->details.data);
    if (d->layout) print_layout(d);
    if (d->samples.count) {
        print_label(d->layout ? "first" : "lines");
        print_samples(&d->samples, d->layout && gc_element_items(d->layout) == 1 ? " " : "\n            ");
    }
    if (d->is_unknown) print_readings(d);
    if (d->note.code != GC_OK) print_line("note", gc_spell_error(&d->note).text);
}

static void print_array(const gc_member *member, const gc_description *description, size_t number,
                        int name_width) {
    (void)number;
    if (member)
        print_member(member, description, name_width);
    else
        print_lone_array(description);
}

const gc_info_view gc_plain_view = {"", "", begin_file, print_array, ""};
