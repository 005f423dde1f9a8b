#include "schema/fields/gather.h"

#include "base/bits.h"

// A copy of this fixed size is one load and one store. What it takes too much lies in the buffers' slack, or
// is overwritten by the next.
enum { VECTOR = 16 };

typedef struct {
    size_t offset; // in the element, or GC_POSITION
    size_t size;
    const uint64_t *lengths; // of the axes, if a position has more than one number
} copy;

bool gc_plan_gather(const gc_projection *projection, gc_buffer *copies, gc_error *error) {
    for (size_t k = 0; k < gc_projection_count(projection); k++) {
        const gc_origin origin = gc_projection_origin(projection, k);
        const gc_field *field = gc_projection_field(projection, k);
        const copy next = {origin.item == GC_POSITION ? GC_POSITION : origin.offset,
                           field->items * gc_field_width(field), projection->shape.lengths};
        copy *last = copies->size ? GC_ITEMS(*copies, copy) + GC_COUNT(*copies, copy) - 1 : NULL;
        if (last && last->offset != GC_POSITION && last->offset + last->size == next.offset)
            last->size += next.size;
        else if (!gc_buffer_append(copies, &next, sizeof next, error))
            return false;
    }
    return true;
}

typedef struct {
    const uint8_t *elements;
    size_t element_size, count;
    gc_picked picked;
} source;

GC_INLINE void put_position(const copy *c, uint64_t position, uint8_t *out) {
    if (c->size == 0) return;
    for (size_t axis = c->size / sizeof position - 1; axis > 0; position /= c->lengths[axis--])
        memcpy(out + axis * sizeof position, &(uint64_t){position % c->lengths[axis]}, sizeof position);
    memcpy(out, &position, sizeof position);
}

GC_INLINE uint8_t *copy_element(const copy *copies, size_t count, bool are_short, source from, size_t k,
                                uint8_t *out) {
    const uint8_t *element = from.elements + k * from.element_size;
    for (size_t c = 0; c < count; out += copies[c++].size) {
        if (!are_short && copies[c].offset == GC_POSITION)
            put_position(&copies[c], from.picked.first_index + k, out);
        else if (are_short || copies[c].size <= VECTOR)
            memcpy(out, element + copies[c].offset, VECTOR);
        else
            memcpy(out, element + copies[c].offset, copies[c].size);
    }
    return out;
}

GC_INLINE uint8_t *copy_picked(const copy *copies, size_t count, bool are_short, source from, uint8_t *out) {
    for (size_t word = 0; word < gc_flag_words(from.count); word++) {
        uint64_t left = gc_flag_word(from.picked.flags, word, from.count, from.picked.opposite);
        if (left == UINT64_MAX)
            for (size_t k = 64 * word; k < 64 * word + 64; k++)
                out = copy_element(copies, count, are_short, from, k, out);
        else
            for (; left; left &= left - 1)
                out = copy_element(copies, count, are_short, from, 64 * word + gc_lowest_bit(left), out);
    }
    return out;
}

// A few short copies get loops of their own, which hold them in registers.
static uint8_t *copy_all(const copy *copies, size_t count, source from, uint8_t *out) {
    bool are_short = true;
    for (size_t c = 0; c < count; c++)
        are_short &= copies[c].offset != GC_POSITION && copies[c].size <= VECTOR;
    switch (are_short ? count : 0) {
    case 1: return copy_picked((const copy[]){copies[0]}, 1, true, from, out);
    case 2: return copy_picked((const copy[]){copies[0], copies[1]}, 2, true, from, out);
    case 3: return copy_picked((const copy[]){copies[0], copies[1], copies[2]}, 3, true, from, out);
    default: return copy_picked(copies, count, false, from, out);
    }
}

bool gc_gather(const gc_buffer *copies, const gc_chunk *chunk, size_t element_size, gc_picked picked,
               gc_buffer *records, gc_error *error) {
    const copy *list = GC_ITEMS(*copies, const copy);
    size_t record_size = 0;
    for (size_t c = 0; c < GC_COUNT(*copies, copy); c++)
        record_size += list[c].size;
    if (!gc_buffer_reset(records, picked.count * record_size, error)) return false;
    copy_all(list, GC_COUNT(*copies, copy), (source){chunk->elements, element_size, chunk->count, picked},
             records->data);
    return true;
}
