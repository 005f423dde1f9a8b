// The table of each field's count, NaNs, least, greatest and mean.
#include "base/bits.h"
#include "base/number.h"
#include "reports/statistics.h"
#include "schema/output.h"

#include <inttypes.h>

// Their exact sums then take 60 MB.
enum { MOST_ROWS = 100000 };

typedef struct {
    const gc_projection *projection;
    gc_isa isa;
    bool is_for_spreadsheet;
    size_t rows; // one for each item of the projection
    gc_statistics totals[];
} summary;

static bool refuse_width(gc_error *error) {
    return gc_fail(error, GC_BAD_REQUEST,
                   "a summary has a limit of %d fields; choose some that hold numbers with --select",
                   MOST_ROWS);
}

static bool is_tested(const gc_buffer *uses, size_t item, bool as_text) {
    for (size_t k = 0; k < GC_COUNT(*uses, gc_use); k++) {
        const gc_use *use = GC_ITEMS(*uses, const gc_use) + k;
        if (use->item == item && (use->text_test != NULL) == as_text) return true;
    }
    return false;
}

// The columns of a table that are tested as numbers, or else all that hold numbers.
static bool choose_fields(const gc_input *input, const gc_buffer *uses, gc_projection *projection,
                          gc_error *error) {
    const size_t items = gc_element_items(&input->layout);
    // A table's other columns may hold words.
    const bool is_table = input->format->takes_text_options && (items > 1 || is_tested(uses, 0, true));
    for (size_t item = 0; item < items; item++) {
        if (is_table ? !is_tested(uses, item, false) : gc_layout_item(&input->layout, item).type == GC_OPAQUE)
            continue;
        if (gc_projection_count(projection) == MOST_ROWS) return refuse_width(error);
        if (!gc_projection_add_item(projection, item, error)) return false;
    }
    if (gc_projection_count(projection)) return true;
    return is_table
               ? gc_fail(error, GC_BAD_REQUEST,
                         "%s: no column is chosen or tested as a number; the fields are %s; choose some that "
                         "hold numbers with --select",
                         gc_input_name(input), gc_layout_list_names(&input->layout).text)
               : gc_fail(error, GC_BAD_REQUEST, "%s: no field holds a number; count the elements instead",
                         gc_input_name(input));
}

static void add_records(const summary *self, gc_statistics *statistics, const uint8_t *records, size_t count,
                        bool are_whole) {
    const gc_projection *projection = self->projection;
    const gc_layout *layout = are_whole ? projection->stored : &projection->layout;
    for (size_t row = 0; row < self->rows; row++) {
        const gc_field item = gc_layout_item(layout, are_whole ? gc_projection_source(projection, row) : row);
        gc_statistics_add(&statistics[row], self->isa, &item, records, gc_element_size(layout), count);
    }
}

static void clear(gc_statistics *statistics, size_t count) {
    for (size_t k = 0; k < count; k++)
        statistics[k] = GC_NO_STATISTICS;
}

static size_t condensed_size(const summary *self) {
    return self->rows * sizeof(gc_statistics);
}

// A chunk's records are condensed to their statistics, on its own thread, unless those would take more room.
static const gc_buffer *encode(const gc_output *output, gc_chunk *chunk, gc_picked picked, gc_buffer *packed,
                               gc_buffer *encoded) {
    const summary *self = output->report_state;
    const size_t record_size = output->layout->size;
    const uint8_t *records = chunk->elements;
    gc_buffer *condensed = encoded;
    const bool are_whole = gc_input_is_packed(output->input) && picked.count == chunk->count &&
                           !output->projection->has_position &&
                           picked.count * record_size >= condensed_size(self);
    if (!are_whole) {
        packed->size = 0;
        const gc_buffer *copied = gc_output_encode_elements(output, chunk, picked, packed, encoded);
        if (copied->size < condensed_size(self) || !self->rows) return copied;
        picked.count = copied->size / record_size; // fewer after a failure
        records = copied->data;
        if (copied == encoded) condensed = packed;
    }
    gc_error error;
    error.code = GC_OK;
    condensed->size = 0;
    if (!gc_buffer_reset(condensed, condensed_size(self), &error))
        return gc_chunk_fail(chunk, &error), condensed;
    clear(GC_ITEMS(*condensed, gc_statistics), self->rows);
    add_records(self, GC_ITEMS(*condensed, gc_statistics), records, picked.count, are_whole);
    return condensed;
}

// Records come as they are only if they are smaller than their statistics.
static bool take(void *state, const uint8_t *bytes, size_t size, gc_error *error) {
    (void)error;
    summary *self = state;
    if (size == condensed_size(self))
        for (size_t row = 0; row < self->rows; row++)
            gc_statistics_merge(&self->totals[row], (const gc_statistics *)(const void *)bytes + row);
    else if (size)
        add_records(self, self->totals, bytes, size / self->projection->layout.size, false);
    return true;
}

// Untyped text is shown as an integer where it is one, since a double's shortest digits would lose the last.
static gc_type type_to_show(gc_type type, long double value) {
    if (type != GC_NUMBER) return type;
    if (value != floorl(value) || value < -0x1p63L || value >= 0x1p64L) return GC_F64;
    return value < 0 ? GC_I64 : GC_U64;
}

// A zero loses its sign, which would depend on the order in which the values came.
static bool append_cell(gc_buffer *text, gc_type type, long double value, gc_error *error) {
    char cell[1 + GC_MAX_FORMATTED] = "\t";
    type = type_to_show(type, value);
    const char *end = gc_number_format(cell + 1, type, gc_bits_of(type, value + 0));
    return gc_buffer_append(text, cell, (size_t)(end - cell), error);
}

static bool append_row(const summary *self, size_t row, gc_buffer *text, gc_error *error) {
    const gc_projection *projection = self->projection;
    const gc_statistics *totals = &self->totals[row];
    const gc_type type = gc_layout_item(&projection->layout, row).type;
    if (!gc_projection_append_heading(projection, row, '\t', self->is_for_spreadsheet, text, error) ||
        !gc_buffer_printf(text, error, "%" PRIu64 "\t%" PRIu64, totals->count, totals->nans))
        return false;
    if (totals->count == totals->nans) return gc_buffer_printf(text, error, "\tnan\tnan\tnan\n");
    return append_cell(text, type, totals->least, error) &&
           append_cell(text, type, totals->greatest, error) &&
           append_cell(text, GC_F64, gc_statistics_mean(totals), error) &&
           gc_buffer_printf(text, error, "\n");
}

static bool finish(const void *state, gc_buffer *text, gc_error *error) {
    const summary *self = state;
    bool ok = gc_buffer_printf(text, error, "field\tcount\tnan\tmin\tmax\tmean\n");
    for (size_t row = 0; ok && row < self->rows; row++)
        ok = append_row(self, row, text, error);
    return ok;
}

static bool check_fields(const gc_layout *layout, gc_error *error) {
    if (gc_layout_has(layout, GC_OPAQUE))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "a field that holds no plain number has no summary; choose some that hold numbers with --select");
    return layout->items <= MOST_ROWS || refuse_width(error);
}

static void *open_summary(const gc_output *output, gc_isa isa, gc_error *error) {
    const size_t rows = output->layout->items;
    summary *self = check_fields(output->layout, error)
                        ? gc_allocate(1, sizeof *self + rows * sizeof *self->totals, error)
                        : NULL;
    if (!self) return NULL;
    *self = (summary){output->projection, isa, output->is_spreadsheet, rows};
    clear(self->totals, rows);
    return self;
}

const gc_report gc_summary_report = {"summary", "a summary", choose_fields, open_summary,
                                     encode,    take,        finish};
