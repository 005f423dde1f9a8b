// Outputs whose lines start with their array's name. Any arrays may share one, under one header.
#include "schema/output.h"

const gc_format *gc_format_of_named_lines(const gc_format *given, gc_error *error) {
    if (!given || given == &gc_text_format) return &gc_text_format;
    gc_error_set(error, GC_BAD_REQUEST, "--with-name writes text, not %s; leave it or --to out", given->name);
    return NULL;
}

// Files may differ in their quotes and line ends.
static void normalise(gc_buffer *header) {
    size_t size = 0;
    for (size_t k = 0; k < header->size; k++)
        if (header->data[k] != '"' && header->data[k] != '\r') header->data[size++] = header->data[k];
    header->size = size;
}

static bool share(const gc_output *output, gc_buffer *header, gc_error *error) {
    gc_shared_header *shared = output->naming.header;
    normalise(header);
    if (!shared->is_set) {
        shared->is_set = true;
        return gc_buffer_append(&shared->text, header->data, header->size, error);
    }
    if (header->size == shared->text.size &&
        (!header->size || !memcmp(header->data, shared->text.data, header->size)))
        return true;
    return gc_fail(
        error, GC_BAD_DATA,
        "%s: its header differs from that of the first array, so they can't share one; %s, or give "
        "each its own output with --output DIR/",
        gc_input_name(output->input),
        output->input->wants_names ? "leave out --header" : "choose columns that all have with --select");
}

bool gc_write_named_header(const gc_output *output, gc_buffer *header, gc_error *error) {
    const gc_shared_header *shared = output->naming.header;
    if (!header->size && gc_input_is_blank(output->input)) return true;
    const bool is_due = (output->report || !output->omits_header) && !(shared && shared->is_set);
    gc_buffer named = {0};
    const bool ok = output->format->writer->add_name(output, header, true, &named, error) &&
                    (!is_due || gc_sink_write(output->sink, named.data, named.size, error)) &&
                    (!shared || share(output, &named, error));
    gc_buffer_release(&named);
    return ok;
}

gc_buffer gc_lines_after_first(const gc_buffer *text) {
    uint8_t *second = (uint8_t *)memchr(text->data, '\n', text->size) + 1;
    return (gc_buffer){.data = second, .size = text->size - (size_t)(second - text->data)};
}

bool gc_write_named_report(const gc_output *output, gc_buffer *table, gc_error *error) {
    gc_buffer header = {0}, named = {0}, rows = gc_lines_after_first(table);
    const bool ok = gc_buffer_append(&header, table->data, table->size - rows.size, error) &&
                    gc_write_named_header(output, &header, error) &&
                    output->format->writer->add_name(output, &rows, false, &named, error) &&
                    gc_sink_write(output->sink, named.data, named.size, error);
    gc_buffer_release(&header);
    gc_buffer_release(&named);
    return ok;
}
