#include "base/layout.h"

#include "base/bits.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const gc_field *begin(const gc_layout *layout) {
    return GC_ITEMS(layout->fields, const gc_field);
}

static size_t field_count(const gc_layout *layout) {
    return GC_COUNT(layout->fields, gc_field);
}

static size_t first_item_of(const gc_layout *layout, size_t field) {
    return GC_ITEMS(layout->first_items, const size_t)[field];
}

bool gc_layout_add_field(gc_layout *layout, const char *name, size_t name_length, gc_field field,
                         gc_error *error) {
    field.name = NULL;
    field.offset = layout->size;
    if (name_length) {
        field.name = gc_allocate(name_length + 1, 1, error);
        if (!field.name) return false;
        memcpy(field.name, name, name_length);
    }
    if (!gc_name_index_add(&layout->index, name, name_length, error) ||
        !gc_buffer_append(&layout->first_items, &layout->items, sizeof layout->items, error) ||
        !gc_buffer_append(&layout->fields, &field, sizeof field, error)) {
        free(field.name);
        gc_layout_truncate(layout, field_count(layout), layout->size);
        return false;
    }
    layout->size += field.items * gc_field_width(&field);
    layout->items += field.items;
    return true;
}

bool gc_layout_add_complex(gc_layout *layout, const char *name, size_t name_length, gc_field part,
                           gc_error *error) {
    if (part.items != 1) {
        part.items *= 2;
        return gc_layout_add_field(layout, name, name_length, part, error);
    }
    gc_buffer full = {0};
    bool ok = true;
    for (int k = 0; ok && k < 2; k++) {
        full.size = 0;
        ok = gc_buffer_printf(&full, error, "%.*s%s%s", (int)name_length, name, name_length ? "." : "",
                              k ? "im" : "re") &&
             gc_layout_add_field(layout, (const char *)full.data, full.size, part, error);
    }
    gc_buffer_release(&full);
    return ok;
}

bool gc_layout_nest(gc_layout *layout, const char *name, const gc_layout *inner, size_t offset,
                    gc_error *error) {
    const size_t old_count = field_count(layout), old_size = layout->size;
    gc_buffer full = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < field_count(inner); k++) {
        const gc_field *field = begin(inner) + k;
        const char *own = field->name ? field->name : "";
        full.size = 0;
        layout->size = offset + field->offset;
        ok = gc_buffer_printf(&full, error, "%s%s%s", name, *name && *own ? "." : "", own) &&
             gc_layout_add_field(layout, (const char *)full.data, full.size, *field, error);
    }
    gc_buffer_release(&full);
    layout->size = gc_max(old_size, offset + inner->size);
    if (!ok) gc_layout_truncate(layout, old_count, old_size);
    return ok;
}

void gc_layout_truncate(gc_layout *layout, size_t count, size_t size) {
    for (size_t k = count; k < field_count(layout); k++) {
        free(begin(layout)[k].name);
        layout->items -= begin(layout)[k].items;
    }
    layout->fields.size = count * sizeof(gc_field);
    layout->first_items.size = count * sizeof(size_t);
    gc_name_index_truncate(&layout->index, count);
    layout->size = size;
}

void gc_layout_release(gc_layout *layout) {
    gc_layout_truncate(layout, 0, 0);
    gc_buffer_release(&layout->fields);
    gc_buffer_release(&layout->first_items);
    gc_name_index_release(&layout->index);
    *layout = (gc_layout){0};
}

size_t gc_element_size(const gc_layout *layout) {
    return layout->size * gc_max(layout->row, 1);
}

size_t gc_element_items(const gc_layout *layout) {
    return layout->items * gc_max(layout->row, 1);
}

size_t gc_layout_field_of(const gc_layout *layout, size_t *item) {
    size_t field = 0;
    for (size_t after = field_count(layout); after - field > 1;) {
        const size_t middle = (field + after) / 2;
        *(first_item_of(layout, middle) <= *item ? &field : &after) = middle;
    }
    *item -= first_item_of(layout, field);
    return field;
}

gc_field gc_layout_item(const gc_layout *layout, size_t index) {
    size_t within = index % layout->items;
    gc_field item = begin(layout)[gc_layout_field_of(layout, &within)];
    item.offset += index / layout->items * layout->size + within * gc_field_width(&item);
    item.items = 1;
    return item;
}

bool gc_layout_has_names(const gc_layout *layout) {
    for (size_t k = 0; k < field_count(layout); k++)
        if (begin(layout)[k].name) return true;
    return false;
}

bool gc_layout_has_same_items(const gc_layout *a, const gc_layout *b) {
    bool same = a->size == b->size && a->items == b->items;
    for (size_t k = 0; same && k < a->items; k++) {
        const gc_field ours = gc_layout_item(a, k), theirs = gc_layout_item(b, k);
        same = ours.type == theirs.type && ours.offset == theirs.offset &&
               (ours.big_endian == theirs.big_endian || gc_type_width(ours.type) == 1);
    }
    return same;
}

bool gc_layout_has(const gc_layout *layout, gc_type type) {
    for (size_t k = 0; k < field_count(layout); k++)
        if (begin(layout)[k].type == type) return true;
    return false;
}

size_t gc_layout_find(const gc_layout *layout, const char *name, size_t length, size_t *first_item,
                      size_t *items) {
    size_t found = 0;
    for (int exact = 1; exact >= 0 && !found && layout->row <= 1; exact--) {
        for (size_t k = gc_name_index_first(&layout->index, name, length); k != GC_NO_NAME;
             k = gc_name_index_next(&layout->index, k)) {
            const char *own = begin(layout)[k].name;
            if (!own || (exact ? strncmp : strncasecmp)(own, name, length) != 0 || own[length]) continue;
            found++;
            *first_item = first_item_of(layout, k);
            *items = begin(layout)[k].items;
        }
    }
    return found;
}

gc_name_list gc_layout_list_names(const gc_layout *layout) {
    enum { MOST_LISTED = 20 }; // gc_show keeps each short enough for all to fit
    gc_name_list list;
    char *end = list.text;
    size_t listed = 0;
    for (size_t k = 0; k < field_count(layout) && layout->row <= 1 && listed <= MOST_LISTED; k++) {
        const char *name = begin(layout)[k].name;
        if (name && !gc_is_binary(name, strlen(name)))
            end += sprintf(end, "%s, ", listed++ < MOST_LISTED ? gc_show(name, strlen(name)).text : "...");
    }
    end += sprintf(end, "%s$1", listed ? "or " : "");
    if (gc_element_items(layout) > 1) sprintf(end, " to $%zu", gc_element_items(layout));
    return list;
}

// --- Parsing ---

typedef struct {
    const char *text;
    size_t length;
} word;

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

static word take_word(const char **at) {
    const char *start = skip_spaces(*at);
    const word taken = {start, strcspn(start, ":,[] \t")};
    *at = skip_spaces(start + taken.length);
    return taken;
}

static bool is_word(word candidate, const char *expected) {
    return candidate.length == strlen(expected) &&
           strncasecmp(candidate.text, expected, candidate.length) == 0;
}

static bool take_count(const char **at, size_t *count, gc_error *error) {
    *count = 1;
    if (**at != '[') return true;
    const char *digits = skip_spaces(*at + 1);
    char *end;
    *count = gc_min(strtoull(digits, &end, 10), (uint64_t)GC_MAX_RECORD + 1);
    if (!isdigit((unsigned char)*digits) || *count == 0 || *skip_spaces(end) != ']')
        return gc_fail(error, GC_BAD_TYPE, "'%s' is no count; write one above zero, as in f32[4]",
                       gc_show_string(*at).text);
    *at = skip_spaces(skip_spaces(end) + 1);
    return true;
}

static bool find_complex_type(word name, gc_type *part) {
    static const struct {
        const char *name;
        gc_type part;
    } types[] = {{"c64", GC_F32}, {"complex64", GC_F32}, {"c128", GC_F64}, {"complex128", GC_F64},
                 {"ci8", GC_I8},  {"cu8", GC_U8},        {"ci16", GC_I16}};
    for (size_t k = 0; k < GC_LENGTH(types); k++) {
        *part = types[k].part;
        if (is_word(name, types[k].name)) return true;
    }
    return false;
}

static bool add_typed(gc_layout *layout, word name, word type, size_t items, gc_error *error) {
    if (is_word(type, "pad")) {
        layout->size += items;
        return true;
    }
    gc_field field = {.is_vector = *skip_spaces(type.text + type.length) == '[', .items = items};
    word bare = type;
    const word order = {type.text + type.length - gc_min(type.length, 2), gc_min(type.length, 2)};
    field.big_endian = is_word(order, "be");
    if (field.big_endian || is_word(order, "le")) bare.length -= 2;

    const bool is_complex = find_complex_type(bare, &field.type);
    layout->is_complex = is_complex && gc_is_float(field.type);
    if (is_complex) return gc_layout_add_complex(layout, name.text, name.length, field, error);
    if (!gc_type_find(bare.text, bare.length, &field.type))
        return gc_fail(
            error, GC_BAD_TYPE,
            "'%s' is no type; use i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 c128 ci8 cu8 or ci16, "
            "with 'be' after it for big-endian, or f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz or f8e8m0",
            gc_show(type.text, type.length).text);
    return gc_layout_add_field(layout, name.text, name.length, field, error);
}

static bool check_names(const gc_layout *layout, gc_error *error) {
    for (size_t k = 0; k < field_count(layout); k++) {
        const char *name = begin(layout)[k].name;
        size_t item, items;
        if (name && gc_layout_find(layout, name, strlen(name), &item, &items) > 1)
            return gc_fail(error, GC_BAD_TYPE, "two fields are named '%s'; give each its own name",
                           gc_show_string(name).text);
    }
    return true;
}

bool gc_layout_parse(const char *text, gc_layout *layout, gc_error *error) {
    for (const char *at = text;; at++) {
        word name = {"", 0}, type = take_word(&at);
        if (*at == ':') {
            at++;
            name = type;
            type = take_word(&at);
        }
        size_t items;
        if (!take_count(&at, &items, error) || !add_typed(layout, name, type, items, error)) return false;
        if (layout->size > GC_MAX_RECORD)
            return gc_fail(error, GC_BAD_TYPE,
                           "the record is larger than the limit of 16 MiB; check its counts");
        layout->is_complex &=
            name.length == 0 && items == 1 && field_count(layout) == 2 && !strchr(text, ',');
        if (*at == '\0') return check_names(layout, error);
        if (*at != ',')
            return gc_fail(error, GC_BAD_TYPE, "unexpected '%s'; write a record as x:f32,pos:i16[3],pad[2]",
                           gc_show_string(at).text);
    }
}

size_t gc_field_width(const gc_field *field) {
    return *field->opaque.type ? field->opaque.size : gc_type_width(field->type);
}
