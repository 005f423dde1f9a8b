// Descriptions as JSON. Every key is always there, with null for what is not known or doesn't apply.
#include "cli/info/view.h"
#include "cli/json.h"
#include "cli/messages.h"

#include <inttypes.h>

static void print_count(const char *before, uint64_t count) {
    if (count == GC_UNLIMITED)
        printf("%snull", before);
    else
        printf("%s%" PRIu64, before, count);
}

static void print_unless_empty(const char *before, const char *text) {
    gc_print_json_string(stdout, before, *text ? text : NULL);
}

static const char *text_of(const gc_buffer *printed) {
    return printed->size ? (const char *)printed->data : "";
}

static void begin_file(const gc_file_facts *file, size_t number) {
    gc_print_json_string(stdout, number ? ",\n  {\"file\": " : "\n  {\"file\": ", file->path);
    gc_print_json_string(stdout, ", \"format\": ", file->format);
    gc_print_json_string(stdout, ", \"compression\": ", file->compression);
    print_count(", \"bytes\": ", file->bytes);
    fputs(", \"arrays\": [", stdout);
}

static void print_samples(const gc_samples *samples) {
    putchar('[');
    for (size_t k = 0; k < samples->count; k++) {
        const gc_buffer *text = &samples->texts[k];
        fputs(k ? ", " : "", stdout);
        gc_print_json_text(stdout, text_of(text), text->size);
    }
    putchar(']');
}

static void print_fields(const gc_layout *layout) {
    fputs(", \"fields\": [", stdout);
    for (size_t k = 0; layout && k < GC_COUNT(layout->fields, gc_field); k++) {
        const gc_field *field = GC_ITEMS(layout->fields, const gc_field) + k;
        gc_print_json_string(stdout, k ? ", {\"name\": " : "{\"name\": ", field->name);
        print_unless_empty(", \"type\": ", gc_spell_field_type(field).text);
        printf(", \"items\": %zu}", field->items * (layout->row ? layout->row : 1));
    }
    putchar(']');
}

static void print_shape(const gc_description *d) {
    const gc_shape shape = d->input.shape;
    fputs(d->layout && shape.lengths ? ", \"shape\": [" : ", \"shape\": null", stdout);
    if (!d->layout || !shape.lengths) return;
    for (size_t axis = 0; axis < shape.axes; axis++)
        print_count(axis ? ", " : "", shape.lengths[axis]);
    putchar(']');
}

static void print_readings(const gc_description *d) {
    print_unless_empty(", \"first_bytes\": ", text_of(&d->first_bytes));
    fputs(d->is_unknown ? ", \"readings\": {" : ", \"readings\": null", stdout);
    if (!d->is_unknown) return;
    for (size_t k = 0; k < GC_READINGS; k++) {
        printf("%s\"%s\": ", k ? ", " : "", d->readings[k].type);
        print_samples(&d->readings[k].samples);
    }
    putchar('}');
}

static void print_array(const gc_member *member, const gc_description *description, size_t number,
                        int name_width) {
    (void)name_width;
    static const gc_description unreadable = {.count = GC_UNLIMITED};
    const gc_description *d = description ? description : &unreadable;
    gc_print_json_string(
        stdout, number ? ",\n    {\"member\": " : "\n    {\"member\": ", member ? member->name : NULL);
    printf(", \"readable\": %s", d->layout ? "true" : "false");
    print_unless_empty(", \"type\": ", d->layout ? gc_spell_plain_type(d->layout).text
                                       : member  ? member->unreadable_type
                                                 : "");
    print_fields(d->layout);
    print_shape(d);
    print_count(", \"elements\": ", d->count);
    print_unless_empty(", \"details\": ", text_of(&d->details));
    fputs(", \"first\": ", stdout);
    print_samples(&d->samples);
    print_unless_empty(", \"note\": ", d->note.code == GC_OK ? "" : gc_spell_error(&d->note).text);
    print_readings(d);
    putchar('}');
}

const gc_info_view gc_json_view = {"{\"files\": [", "\n]}\n", begin_file, print_array, "\n  ]}"};
