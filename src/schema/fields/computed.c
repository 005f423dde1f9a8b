#include "schema/fields/computed.h"

#include "base/bits.h"

// Each step goes over this many records before the next, so that they stay in the first cache.
enum { BATCH = 256 };

typedef struct {
    gc_formula formula;
    bool is_position; // in place of a formula
    size_t to;        // in the new record
} step;

static const gc_formula *formula_of(const gc_computed *computed, size_t item) {
    return GC_ITEMS(computed->formulas, const gc_formula) + item;
}

bool gc_computed_add_field(gc_computed *computed, gc_layout *layout, const char *name,
                           const gc_formula *formulas, size_t items, gc_error *error) {
    const gc_field field = {.type = formulas->is_scaled ? GC_F64 : formulas->type, .items = items};
    return gc_buffer_append(&computed->formulas, formulas, items * sizeof *formulas, error) &&
           gc_layout_add_field(layout, name, strlen(name), field, error);
}

bool gc_computed_are_same(const gc_computed *a, const gc_computed *b) {
    bool same = a->stored_size == b->stored_size && a->formulas.size == b->formulas.size;
    for (size_t k = 0; same && k < GC_COUNT(a->formulas, gc_formula); k++) {
        const gc_formula *ours = formula_of(a, k), *theirs = formula_of(b, k);
        same = ours->at == theirs->at && ours->type == theirs->type && ours->first_bit == theirs->first_bit &&
               ours->bit_count == theirs->bit_count && ours->is_scaled == theirs->is_scaled &&
               (!ours->is_scaled || (ours->scale == theirs->scale && ours->offset == theirs->offset));
    }
    return same;
}

void gc_computed_release(gc_computed *computed) {
    gc_buffer_release(&computed->formulas);
    gc_buffer_release(&computed->tested);
}

// --- Computing ---

typedef struct {
    const uint8_t *stored;
    size_t stored_size, record_size;
    uint64_t first_index;
    const size_t *picks; // the numbers of the stored records to take; NULL for the first `count`
    size_t count;
} batch;

#define FOR_EACH_RECORD(from_type, to_type, result)                                                          \
    _Pragma("GCC unroll 4") for (size_t k = 0; k < b.count; k++) {                                           \
        from_type value;                                                                                     \
        memcpy(&value, from + (b.picks ? b.picks[k] : k) * b.stored_size, sizeof value);                     \
        memcpy(to + k * b.record_size, &(to_type){(to_type)(result)}, sizeof(to_type));                      \
    }                                                                                                        \
    return
#define COPY(type) FOR_EACH_RECORD(type, type, value)
#define SCALE(type) FOR_EACH_RECORD(type, double, (double)value *f.scale + f.offset)

GC_INLINE void compute(gc_formula f, batch b, uint8_t *to) {
    const uint8_t *from = b.stored + f.at;
    if (f.bit_count) {
        const uint64_t mask = gc_low_bits(f.bit_count);
        FOR_EACH_RECORD(uint8_t, uint8_t, (uint64_t)value >> f.first_bit & mask);
    }
    if (!f.is_scaled) switch (gc_type_width(f.type)) {
        case 1: COPY(uint8_t);
        case 2: COPY(uint16_t);
        case 4: COPY(uint32_t);
        default: COPY(uint64_t);
        }
    switch (f.type) {
    case GC_I8: SCALE(int8_t);
    case GC_U8: SCALE(uint8_t);
    case GC_I16: SCALE(int16_t);
    case GC_U16: SCALE(uint16_t);
    case GC_I32: SCALE(int32_t);
    case GC_U32: SCALE(uint32_t);
    case GC_I64: SCALE(int64_t);
    case GC_U64: SCALE(uint64_t);
    case GC_F32: SCALE(float);
    default: SCALE(double);
    }
}

static void compute_unpicked(const gc_formula *formula, batch b, uint8_t *to) {
    b.picks = NULL;
    compute(*formula, b, to);
}

uint64_t gc_computed_item(const gc_computed *computed, size_t item, const uint8_t *stored) {
    uint64_t bits = 0;
    compute_unpicked(formula_of(computed, item), (batch){stored, .count = 1}, (uint8_t *)&bits);
    return bits;
}

// --- For the engine ---

bool gc_computed_bind(gc_computed *computed, const gc_use *uses, size_t count, gc_location *locations,
                      size_t *record_size, gc_error *error) {
    size_t size = 0, alignment = 1;
    computed->tested.size = 0;
    for (size_t k = 0; k < count; k++) {
        const size_t width = gc_type_width(uses[k].field.type);
        const step next = {*formula_of(computed, uses[k].item), .to = gc_round_up(size, width)};
        if (!gc_buffer_append(&computed->tested, &next, sizeof next, error)) return false;
        locations[k] = (gc_location){.offset = (uint32_t)next.to};
        size = next.to + width;
        alignment = gc_max(alignment, width);
    }
    *record_size = gc_round_up(gc_max(size, 1), alignment);
    return true;
}

static bool is_located(const gc_field *field, const gc_location *locations, size_t count, size_t column) {
    for (size_t k = 0; k < count; k++)
        if (locations[k].column == column && locations[k].offset >= field->offset &&
            locations[k].offset < field->offset + field->items * gc_field_width(field))
            return true;
    return false;
}

// A vector is located by its first item alone, so a field is computed whole.
bool gc_computed_bind_in_place(gc_computed *computed, const gc_layout *layout, const gc_location *locations,
                               size_t count, size_t column, size_t *record_size, gc_error *error) {
    *record_size = 1;
    const gc_field *field = GC_ITEMS(layout->fields, const gc_field);
    for (size_t first = 0; first < layout->items; first += field++->items) {
        if (!is_located(field, locations, count, column)) continue;
        for (size_t k = 0; k < field->items; k++) {
            const step next = {*formula_of(computed, first + k),
                               .to = field->offset + k * gc_field_width(field)};
            if (!gc_buffer_append(&computed->tested, &next, sizeof next, error)) return false;
        }
        *record_size = field->offset + field->items * gc_field_width(field);
    }
    return true;
}

void gc_computed_decode(const gc_computed *computed, size_t record_size, gc_chunk *chunk) {
    gc_error error;
    error.code = GC_OK;
    if (!gc_buffer_reset(&chunk->decoded, chunk->count * record_size, &error)) {
        gc_chunk_fail(chunk, &error);
        chunk->count = 0;
    }
    chunk->elements = chunk->decoded.data;
    const step *steps = GC_ITEMS(computed->tested, const step);
    for (size_t first = 0; first < chunk->count; first += BATCH) {
        const batch b = {chunk->bytes + first * computed->stored_size, computed->stored_size, record_size,
                         .count = gc_min(BATCH, chunk->count - first)};
        for (size_t k = 0; k < GC_COUNT(computed->tested, step); k++)
            compute_unpicked(&steps[k].formula, b, chunk->elements + first * record_size + steps[k].to);
    }
}

// --- For outputs ---

bool gc_computed_choose_fields(const gc_computed *computed, gc_projection *projection, gc_error *error) {
    const gc_field *field = GC_ITEMS(projection->named->fields, const gc_field);
    for (size_t item = 0; item < projection->named->items; item += field++->items)
        if (!formula_of(computed, item)->is_redundant &&
            !gc_projection_add_field(projection, field->name, item, field->items, error))
            return false;
    return true;
}

bool gc_computed_plan(const gc_computed *computed, const gc_projection *projection, gc_buffer *steps,
                      gc_error *error) {
    for (size_t item = 0; item < projection->layout.items; item++) {
        const size_t source = gc_projection_source(projection, item);
        step next = {.is_position = source == GC_POSITION,
                     .to = gc_layout_item(&projection->layout, item).offset};
        if (!next.is_position) next.formula = *formula_of(computed, source);
        if (!gc_buffer_append(steps, &next, sizeof next, error)) return false;
    }
    return true;
}

static void project_batch(const gc_buffer *steps, batch b, uint8_t *records) {
    for (size_t number = 0; number < GC_COUNT(*steps, step); number++) {
        const step *s = GC_ITEMS(*steps, const step) + number;
        if (!s->is_position) compute(s->formula, b, records + s->to);
        for (size_t k = 0; s->is_position && k < b.count; k++)
            memcpy(records + k * b.record_size + s->to, &(uint64_t){b.first_index + b.picks[k]},
                   sizeof(uint64_t));
    }
}

bool gc_computed_project(const gc_computed *computed, const gc_buffer *steps, size_t record_size,
                         const gc_chunk *chunk, gc_picked picked, gc_buffer *records, gc_error *error) {
    if (!gc_buffer_reset(records, picked.count * record_size, error)) return false;
    size_t picks[BATCH + 64];
    batch b = {chunk->bytes, computed->stored_size, record_size, picked.first_index, picks, 0};
    const size_t words = gc_flag_words(chunk->count);
    uint8_t *to = records->data;
    for (size_t word = 0; word < words; word++) {
        for (uint64_t left = gc_flag_word(picked.flags, word, chunk->count, picked.opposite); left;
             left &= left - 1)
            picks[b.count++] = 64 * word + gc_lowest_bit(left);
        if (b.count < BATCH && word + 1 < words) continue;
        project_batch(steps, b, to);
        to += b.count * record_size;
        b.count = 0;
    }
    return true;
}
