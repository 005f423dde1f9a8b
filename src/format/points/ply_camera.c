#include "format/points/ply_camera.h"

#include "base/number.h"
#include "format/sniff.h"

#include <inttypes.h>

typedef struct {
    gc_type type;
    bool big_endian, is_width;
    uint64_t bits;
} value;

static bool read_word(gc_reader *reader, value *v, gc_error *error) {
    if (!gc_sniff_skip_padding(reader, error) || !gc_reader_peek_all(reader, GC_MAX_NUMBER + 1, error))
        return false;
    const char *word = gc_reader_ahead(reader);
    const size_t length = strcspn(word, " \t\r\n");
    gc_reader_consume(reader, length);
    gc_number number;
    return length && length <= GC_MAX_NUMBER && gc_number_parse(word, length, '.', &number) &&
           gc_number_as(v->type, &number, word, length, '.', &v->bits);
}

static bool read_bytes(gc_reader *reader, value *v, gc_error *error) {
    const size_t width = gc_type_width(v->type);
    if (!gc_reader_peek_all(reader, width, error) || gc_reader_ahead_size(reader) < width) return false;
    v->bits = gc_load_bits((const uint8_t *)gc_reader_ahead(reader), width, v->big_endian);
    gc_reader_consume(reader, width);
    return true;
}

bool gc_ply_camera_read_value(gc_ply_camera *camera, gc_reader *reader, const char *name, gc_field field,
                              bool is_text, gc_error *error) {
    value v = {field.type, field.big_endian, .is_width = strcmp(name, "viewportx") == 0};
    if (!(is_text ? read_word : read_bytes)(reader, &v, error)) return false;
    if (v.is_width || strcmp(name, "viewporty") == 0) v.bits = gc_bits_of(v.type, 1);
    return gc_buffer_append(&camera->values, &v, sizeof v, error);
}

bool gc_ply_camera_is_same(const gc_ply_camera *a, const gc_ply_camera *b) {
    const value *ours = GC_ITEMS(a->values, const value), *theirs = GC_ITEMS(b->values, const value);
    bool is_same = a->values.size == b->values.size;
    for (size_t k = 0; is_same && k < GC_COUNT(a->values, value); k++)
        is_same = ours[k].type == theirs[k].type && ours[k].bits == theirs[k].bits;
    return is_same;
}

bool gc_ply_camera_write(const gc_ply_camera *camera, gc_output *output, const char *line_end,
                         gc_error *error) {
    const size_t count = GC_COUNT(camera->values, value);
    for (size_t k = 0; k < count; k++) {
        value v = GC_ITEMS(camera->values, const value)[k];
        if (v.is_width) v.bits = gc_bits_of(v.type, output->count);
        if (v.is_width && gc_value_of(v.type, v.bits) != output->count)
            return gc_fail(error, GC_BAD_DATA,
                           "%s: the camera's viewportx can't hold the count, %" PRIu64
                           "; use --to pcd or --to npy",
                           gc_input_name(output->input), output->count);
        char bytes[2 * GC_MAX_FORMATTED];
        size_t size = gc_type_width(v.type);
        if (output->is_text)
            size = (size_t)(stpcpy(gc_number_format(bytes, v.type, v.bits), k + 1 < count ? " " : line_end) -
                            bytes);
        else
            gc_store_bits((uint8_t *)bytes, v.bits, size, v.big_endian);
        if (!gc_output_write(output, (const uint8_t *)bytes, size, 0, error)) return false;
    }
    return true;
}
