#include "format/summary.h"

#include "base/bits.h"
#include "base/number.h"
#include "format/statistics.h"

#include <inttypes.h>
#include <stdlib.h>

// Their exact sums then take 60 MB.
enum { MOST_ROWS = 100000 };

typedef struct {
    gc_digest digest;
    const gc_projection *projection;
    gc_isa isa;
    bool is_for_spreadsheet;
    size_t rows; // one for each item of the projection
    gc_statistics *totals;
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

bool gc_summary_choose_fields(const gc_input *input, const gc_buffer *uses, gc_projection *projection,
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

bool gc_summary_should_condense(const gc_digest *digest, size_t count) {
    const summary *self = (const summary *)digest;
    return count * self->projection->layout.size >= condensed_size(self);
}

bool gc_summary_condense(const gc_digest *digest, const uint8_t *records, size_t count, bool are_whole,
                         gc_buffer *condensed, gc_error *error) {
    const summary *self = (const summary *)digest;
    if (!gc_buffer_reset(condensed, condensed_size(self), error)) return false;
    clear(GC_ITEMS(*condensed, gc_statistics), self->rows);
    add_records(self, GC_ITEMS(*condensed, gc_statistics), records, count, are_whole);
    return true;
}

// Records come as they are only if they are smaller than their statistics.
static bool take(gc_digest *digest, const uint8_t *bytes, size_t size, gc_error *error) {
    (void)error;
    const summary *self = (const summary *)digest;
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
    if (!gc_append_heading(projection->named, gc_projection_source(projection, row), '\t',
                           self->is_for_spreadsheet, text, error) ||
        !gc_buffer_printf(text, error, "%" PRIu64 "\t%" PRIu64, totals->count, totals->nans))
        return false;
    if (totals->count == totals->nans) return gc_buffer_printf(text, error, "\tnan\tnan\tnan\n");
    return append_cell(text, type, totals->least, error) &&
           append_cell(text, type, totals->greatest, error) &&
           append_cell(text, GC_F64, gc_statistics_mean(totals), error) &&
           gc_buffer_printf(text, error, "\n");
}

static bool finish(const gc_digest *digest, gc_buffer *text, gc_error *error) {
    const summary *self = (const summary *)digest;
    bool ok = gc_buffer_printf(text, error, "field\tcount\tnan\tmin\tmax\tmean\n");
    for (size_t row = 0; ok && row < self->rows; row++)
        ok = append_row(self, row, text, error);
    return ok;
}

static void close_summary(gc_digest *digest) {
    free(((summary *)digest)->totals);
    free(digest);
}

static bool check_fields(const gc_layout *layout, gc_error *error) {
    if (gc_layout_has(layout, GC_OPAQUE))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "a field that holds no plain number has no summary; choose some that hold numbers with --select");
    return layout->items <= MOST_ROWS || refuse_width(error);
}

gc_digest *gc_summary_open(const gc_projection *projection, gc_isa isa, bool is_for_spreadsheet,
                           gc_error *error) {
    const size_t rows = projection->layout.items;
    summary *self = check_fields(&projection->layout, error) ? gc_allocate(1, sizeof *self, error) : NULL;
    if (!self) return NULL;
    *self = (summary){{take, finish, close_summary},
                      projection,
                      isa,
                      is_for_spreadsheet,
                      rows,
                      gc_allocate(rows, sizeof *self->totals, error)};
    if (!self->totals) {
        free(self);
        return NULL;
    }
    clear(self->totals, rows);
    return &self->digest;
}
