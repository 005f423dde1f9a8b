#include "schema/fields/recoding.h"

#include "base/number.h"

typedef struct {
    size_t offset; // in the old element
    gc_type from, to;
    uint8_t from_width, to_width;
    bool is_from_big, is_to_big;
} step;

bool gc_recoding_add(gc_recoding *recoding, gc_field from, gc_type type, size_t width, bool big_endian,
                     gc_error *error) {
    const step next = {from.offset,    from.type,       type,      (uint8_t)gc_type_width(from.type),
                       (uint8_t)width, from.big_endian, big_endian};
    recoding->changes_items |= from.offset != recoding->to_size || type != from.type ||
                               width != next.from_width || (width > 1 && big_endian != from.big_endian);
    recoding->to_size += width;
    return gc_buffer_append(&recoding->steps, &next, sizeof next, error);
}

static bool convert(const step *s, uint64_t *bits, gc_error *error) {
    const long double value = gc_value_of(s->from, *bits);
    const uint64_t converted = gc_bits_of(s->to, value);
    if (gc_is_float(s->from) || gc_value_of(s->to, converted) == value) {
        *bits = converted;
        return true;
    }
    char digits[2 * GC_MAX_FORMATTED];
    return gc_fail(
        error, GC_BAD_DATA,
        "the output's format has no %s, and as %s the value %.*s would lose digits; use --to npy or --to raw",
        gc_type_name(s->from), gc_type_name(s->to), (int)(gc_number_format(digits, s->from, *bits) - digits),
        digits);
}

bool gc_recode(const gc_recoding *recoding, const gc_buffer *elements, gc_buffer *out, gc_error *error) {
    const step *first = GC_ITEMS(recoding->steps, const step), *end = first + GC_COUNT(recoding->steps, step);
    const size_t count = elements->size / recoding->from_size, from_size = recoding->from_size;
    if (!gc_buffer_reset(out, count * recoding->to_size, error)) return false;
    const uint8_t *from = elements->data;
    uint8_t *to = out->data;
    for (size_t k = 0; k < count; k++, from += from_size)
        for (const step *s = first; s < end; to += s++->to_width) {
            uint64_t bits = gc_load_bits(from + s->offset, s->from_width, s->is_from_big);
            if (s->from != s->to && !convert(s, &bits, error)) {
                out->size = k * recoding->to_size;
                return false;
            }
            if (s->is_to_big) bits = __builtin_bswap64(bits) >> (64 - 8 * s->to_width);
            // What is stored too much is overwritten by the next, or lies in the buffer's slack.
            memcpy(to, &bits, sizeof bits);
        }
    return true;
}
