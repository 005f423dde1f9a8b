#include "base/demand.h"

bool gc_mentions_add_name_from(gc_mentions *mentions, gc_name name, gc_name_origin origin, gc_error *error) {
    for (size_t k = gc_name_index_first(&mentions->index, name.text, name.length); k != GC_NO_NAME;
         k = gc_name_index_next(&mentions->index, k)) {
        gc_name *known = GC_ITEMS(mentions->names, gc_name) + k;
        if (known->length != name.length || memcmp(known->text, name.text, name.length) != 0) continue;
        if (known->is_optional) GC_ITEMS(mentions->origins, gc_name_origin)[k] = origin;
        known->is_optional &= name.is_optional;
        return true;
    }
    return gc_buffer_append(&mentions->origins, &origin, sizeof origin, error) &&
           gc_buffer_append(&mentions->names, &name, sizeof name, error) &&
           gc_name_index_add(&mentions->index, name.text, name.length, error);
}

bool gc_mentions_add_name(gc_mentions *mentions, gc_name name, gc_error *error) {
    return gc_mentions_add_name_from(mentions, name, (gc_name_origin){0}, error);
}

static size_t columns_below(const gc_buffer *columns, size_t column) {
    size_t low = 0, high = GC_COUNT(*columns, size_t);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (GC_ITEMS(*columns, size_t)[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_column(const gc_buffer *columns, size_t column) {
    const size_t place = columns_below(columns, column);
    return place < GC_COUNT(*columns, size_t) && GC_ITEMS(*columns, size_t)[place] == column;
}

static bool add_column(gc_buffer *columns, size_t column, gc_error *error) {
    if (has_column(columns, column)) return true;
    const size_t place = columns_below(columns, column), count = GC_COUNT(*columns, size_t);
    if (!gc_buffer_append(columns, &column, sizeof column, error)) return false;
    size_t *at = GC_ITEMS(*columns, size_t) + place;
    memmove(at + 1, at, (count - place) * sizeof *at);
    *at = column;
    return true;
}

bool gc_mentions_add_column(gc_mentions *mentions, size_t column, gc_error *error) {
    return add_column(&mentions->columns, column, error) &&
           add_column(&mentions->number_columns, column, error);
}

bool gc_mentions_add_text_column(gc_mentions *mentions, size_t column, gc_error *error) {
    return add_column(&mentions->columns, column, error);
}

bool gc_mentions_has_number_column(const gc_mentions *mentions, size_t column) {
    return has_column(&mentions->number_columns, column);
}

size_t gc_mentions_width(const gc_mentions *mentions) {
    const size_t count = GC_COUNT(mentions->columns, size_t);
    return count ? GC_ITEMS(mentions->columns, size_t)[count - 1] + 1 : 0;
}

void gc_mentions_release(gc_mentions *mentions) {
    gc_buffer_release(&mentions->names);
    gc_buffer_release(&mentions->origins);
    gc_name_index_release(&mentions->index);
    gc_buffer_release(&mentions->columns);
    gc_buffer_release(&mentions->number_columns);
}
