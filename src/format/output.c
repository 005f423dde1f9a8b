// What goes round the elements: a table's header, or an npy file's.
#include "format/output.h"

#include "base/bits.h"
#include "io/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

static bool describe(gc_output *output, gc_error *error) {
    const gc_input *input = output->input;
    gc_npy *npy = &output->npy;
    if (!output->has_values) return gc_describe_scalar_as_npy(output->number_type, false, npy, error);
    if (input->format == GC_FORMAT_RAW) return gc_npy_describe(&input->layout, npy, error);
    if (input->format == GC_FORMAT_NPY) {
        *npy = input->npy;
        npy->descr = (gc_buffer){0};
        if (!input->layout.row) npy->axes = 1;
        return gc_buffer_append(&npy->descr, input->npy.descr.data, input->npy.descr.size, error);
    }
    const gc_field *field = &input->written_as;
    if (!gc_describe_scalar_as_npy(field->type == GC_NUMBER ? GC_F64 : field->type, field->big_endian, npy,
                                   error))
        return false;
    if (!input->text.dialect.is_flat) npy->shape[npy->axes++] = gc_text_width(&input->text);
    return true;
}

static bool write_npy_header(gc_output *output, uint64_t count, gc_error *error) {
    gc_buffer header = {0};
    output->npy.shape[0] = count;
    const bool ok = gc_npy_format_header(&output->npy, &header, error) &&
                    gc_sink_write(output->sink, header.data, header.size, error);
    gc_buffer_release(&header);
    return ok;
}

static bool begin_npy(gc_output *output, gc_error *error) {
    if (!describe(output, error)) return false;
    const int fd = output->sink->fd;
    output->header_offset = fcntl(fd, F_GETFL) & O_APPEND ? -1 : lseek(fd, 0, SEEK_CUR);
    // Until the true count replaces it, an impossible one keeps an unfinished file from loading.
    if (output->header_offset >= 0) return write_npy_header(output, INT64_MAX, error);
    output->spool = gc_spool_open(error);
    return output->spool >= 0;
}

bool gc_output_begin(gc_output *output, gc_error *error) {
    const gc_input *input = output->input;
    output->spool = -1;
    if (output->format == GC_FORMAT_NPY) return begin_npy(output, error);
    if (output->format != GC_FORMAT_TEXT || !output->has_values) return true;
    if (gc_layout_has(&input->layout, GC_OPAQUE))
        return gc_misuse(
            error,
            "%s: a field that holds no plain number can't be written as text; use --to npy or --to raw",
            input->source.name.text);
    return !output->wants_header ||
           gc_sink_write(output->sink, input->text.header.data, input->text.header.size, error);
}

bool gc_output_write(gc_output *output, const uint8_t *bytes, size_t size, size_t count, gc_error *error) {
    output->count += count;
    if (output->spool < 0) return gc_sink_write(output->sink, bytes, size, error);
    return gc_write_all(output->spool, bytes, size) || gc_spool_fail(error);
}

static bool copy_spool(const gc_output *output, gc_error *error) {
    enum { STEP = 256 << 10 };
    const gc_reader spool = {.fd = output->spool, .name = gc_show_string("the scratch file")};
    const off_t size = lseek(output->spool, 0, SEEK_CUR);
    gc_buffer block = {0};
    bool ok = size >= 0 ? gc_buffer_reserve(&block, STEP, error) : gc_spool_fail(error);
    for (off_t offset = 0; ok && offset < size; offset += STEP) {
        block.size = gc_min(STEP, (uint64_t)(size - offset));
        ok = gc_reader_read_at(&spool, block.data, block.size, (uint64_t)offset, error) &&
             gc_sink_write(output->sink, block.data, block.size, error);
    }
    gc_buffer_release(&block);
    return ok;
}

static bool seek(const gc_sink *sink, off_t offset, gc_error *error) {
    return lseek(sink->fd, offset, SEEK_SET) >= 0 || gc_sink_fail(sink, error);
}

bool gc_output_end(gc_output *output, gc_error *error) {
    if (output->format != GC_FORMAT_NPY) return true;
    if (output->spool >= 0)
        return write_npy_header(output, output->count, error) && copy_spool(output, error);
    const off_t end = lseek(output->sink->fd, 0, SEEK_CUR);
    return seek(output->sink, output->header_offset, error) &&
           write_npy_header(output, output->count, error) && seek(output->sink, end, error);
}

void gc_output_release(gc_output *output) {
    if (output->spool >= 0) close(output->spool);
    gc_buffer_release(&output->npy.descr);
}
