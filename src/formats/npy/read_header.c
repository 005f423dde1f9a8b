// Parses the few Python literals that a header can hold.
#include "formats/npy/header.h"

#include "base/bits.h"
#include "formats/npy/type_names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_NESTING = 32,
    MAX_REPEATED_FIELDS = 4096, // a sub-array of records with more can't be tested
    MAX_FIELD_MEMORY = 16 << 20,
};

typedef struct {
    const char *at, *end;
    const gc_npy *npy;
    gc_layout *layout;
    gc_buffer name; // of the field being read, after those of the records that hold it: "outer.inner"
    size_t field_memory;
    gc_error *error;
} parser;

typedef struct {
    const char *text;
    size_t length;
} literal;

static bool malformed(parser *r) {
    return gc_fail(r->error, GC_BAD_DATA,
                   "the npy header is malformed at '%s'; save the array again with numpy.save",
                   gc_show(r->at, (size_t)(r->end - r->at)).text);
}

static char next(parser *r) {
    while (r->at < r->end && isspace((unsigned char)*r->at))
        r->at++;
    return (char)(r->at < r->end ? *r->at : '\0');
}

static bool accept(parser *r, const char *text) {
    next(r);
    if ((size_t)(r->end - r->at) < strlen(text) || memcmp(r->at, text, strlen(text)) != 0) return false;
    r->at += strlen(text);
    return true;
}

static bool expect(parser *r, const char *text) {
    return accept(r, text) || malformed(r);
}

// After an item: a comma, or the closing bracket, which is left for the caller's loop.
static bool end_item(parser *r, char closing) {
    return next(r) == closing || expect(r, ",");
}

// Escapes are left as they are.
static bool read_string(parser *r, literal *string) {
    accept(r, "u"); // Python 2
    const char quote = next(r);
    if (quote != '\'' && quote != '"') return malformed(r);
    string->text = ++r->at;
    for (bool is_escaped = false; r->at < r->end && *r->at && *r->at != '\n'; r->at++) {
        if (*r->at == quote && !is_escaped) {
            string->length = (size_t)(r->at++ - string->text);
            return true;
        }
        is_escaped = !is_escaped && *r->at == '\\';
    }
    return malformed(r);
}

static bool is(literal string, const char *text) {
    return string.length == strlen(text) && memcmp(string.text, text, string.length) == 0;
}

// These two stop growing at UINT64_MAX, which every limit then refuses.
static uint64_t times(uint64_t a, uint64_t b) {
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static uint64_t read_digits(const char **at, const char *end) {
    uint64_t value = 0;
    for (; *at < end && isdigit((unsigned char)**at); ++*at)
        if (__builtin_add_overflow(times(value, 10), (uint64_t)(**at - '0'), &value)) value = UINT64_MAX;
    return value;
}

uint64_t gc_npy_count(const gc_npy *npy, size_t first_axis) {
    uint64_t count = 1;
    for (size_t axis = first_axis; axis < npy->axes; axis++)
        count = times(count, npy->shape[axis]);
    return count;
}

static bool read_shape(parser *r, gc_npy *into) {
    if (!expect(r, "(")) return false;
    for (into->axes = 0; !accept(r, ")");) {
        if (!isdigit((unsigned char)next(r)) || into->axes == GC_MAX_AXES) return malformed(r);
        into->shape[into->axes++] = read_digits(&r->at, r->end);
        accept(r, "L"); // Python 2
        if (!end_item(r, ')')) return false;
    }
    return true;
}

static bool find_numeric_type(char kind, uint64_t size, gc_type *type) {
    if (kind == 'b' && size == 1) return *type = GC_BOOL, true;
    static const gc_type types[] = GC_SCALAR_TYPES;
    for (size_t k = 0; k < GC_LENGTH(types); k++) {
        *type = types[k];
        if (*type != GC_BF16 && !gc_is_f8(*type) && gc_type_name(*type)[0] == kind &&
            gc_type_width(*type) == size)
            return true;
    }
    return false;
}

static bool has_size(char kind, uint64_t size) {
    gc_type type;
    switch (kind) {
    case 'S':
    case 'U':
    case 'V': return true;
    case 'm':
    case 'M': return size == 8;
    case 'c': return size >= 8 && size % 2 == 0 && has_size('f', size / 2);
    default:
        return find_numeric_type(kind, size, &type) ||
               (kind == 'f' && (size == 1 || size == 12 || size == 16));
    }
}

static bool check_room(parser *r, uint64_t size) {
    return size <= GC_MAX_RECORD - r->layout->size ||
           gc_fail(r->error, GC_BAD_DATA,
                   "an element is larger than the limit of 16 MiB; save the array with a plainer type");
}

// Nesting multiplies names and fields, so a short header could otherwise ask for gigabytes.
static bool count_field_memory(parser *r, size_t name_length) {
    r->field_memory += sizeof(gc_field) + name_length;
    return r->field_memory <= MAX_FIELD_MEMORY ||
           gc_fail(r->error, GC_BAD_DATA,
                   "the nested fields and their names are over the limit of 16 MiB; save the array "
                   "with a plainer type");
}

// Bytes that can't be tested. Unless they are padding they get a field, so that testing them is refused by
// name.
static bool add_opaque(parser *r, literal type, uint64_t item_size, uint64_t items, bool is_padding) {
    if (!check_room(r, times(item_size, items))) return false;
    const size_t end = r->layout->size + item_size * items;
    gc_field field = {.type = GC_OPAQUE, .items = item_size ? items : 1, .opaque.size = (uint32_t)item_size};
    if (type.length && type.length < sizeof field.opaque.type && !memchr(type.text, '\'', type.length))
        memcpy(field.opaque.type, type.text, type.length);
    else
        snprintf(field.opaque.type, sizeof field.opaque.type, "|V%" PRIu32, field.opaque.size);
    if (items && !is_padding &&
        !gc_layout_add_field(r->layout, (const char *)r->name.data, r->name.size, field, r->error))
        return false;
    r->layout->size = end;
    return true;
}

// A type string is a byte order, a kind and a size: '<f4', '|S8', '<M8[ns]'.
static bool add_simple(parser *r, literal type, gc_field field, bool is_whole, bool is_unnamed) {
    const char *at = type.text, *end = at + type.length;
    const size_t items = field.items;
    field.big_endian = at < end && *at == '>';
    at += at < end && strchr("<>|=", *at);
    const char *unit = end > at && end[-1] == ']' ? memchr(at, '[', (size_t)(end - at)) : NULL;
    if (unit) end = unit;
    const char *usual = gc_npy_usual_spelling(at, (size_t)(end - at));
    if (usual) end = (at = usual) + strlen(usual);
    const char kind = (char)(at < end ? *at++ : '\0');
    const uint64_t size = times(read_digits(&at, end), kind == 'U' ? 4 : 1);
    if (kind == 'O' && r->npy->takes == GC_NPY_OBJECTS) return add_opaque(r, type, 1, items, false);
    // A record with an object among its fields may well hold numbers too.
    if (kind == 'O' || (is_whole && r->npy->takes == GC_NPY_NUMBERS && (kind == 'S' || kind == 'U')))
        return gc_fail_because(
            r->error, GC_BAD_DATA, is_whole ? GC_NOT_NUMBERS : GC_OTHER_CAUSE,
            "the array holds %s ('%s'), not numbers; convert it with astype and save it again",
            kind == 'O' ? "Python objects" : "strings", gc_show(type.text, type.length).text);
    if (!has_size(kind, size) || at < end || (unit && kind != 'm' && kind != 'M'))
        return gc_fail(r->error, GC_BAD_DATA,
                       "'%s' is not a type that the npy format has; save the array again with numpy.save",
                       gc_show(type.text, type.length).text);
    if (!check_room(r, times(size, items)) || !count_field_memory(r, r->name.size)) return false;

    const char *name = (const char *)r->name.data;
    if (items && kind == 'c' && find_numeric_type('f', size / 2, &field.type)) {
        r->layout->is_complex = is_whole;
        return gc_layout_add_complex(r->layout, name, r->name.size, field, r->error);
    }
    if (items && find_numeric_type(kind, size, &field.type))
        return gc_layout_add_field(r->layout, name, r->name.size, field, r->error);
    return add_opaque(r, type, size, items, kind == 'V' && is_unnamed && !is_whole);
}

// The character for the escape that follows a backslash, as Python's repr writes them.
static uint32_t take_escape(const char **at, const char *end) {
    const char letter = *(*at)++;
    const size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (count == 0 || count > (size_t)(end - *at))
        return letter == 't' ? '\t' : letter == 'n' ? '\n' : letter == 'r' ? '\r' : (unsigned char)letter;
    char digits[8 + 1] = "";
    memcpy(digits, *at, count);
    *at += count;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static bool append_utf8(gc_buffer *text, uint32_t code, gc_error *error) {
    static const uint8_t first_bytes[] = {0, 0xC0, 0xE0, 0xF0};
    const size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    uint8_t bytes[4];
    for (size_t k = more; k > 0; k--, code >>= 6)
        bytes[k] = (uint8_t)(0x80 | (code & 0x3F));
    bytes[0] = (uint8_t)(first_bytes[more] | code);
    return gc_buffer_append(text, bytes, more + 1, error);
}

static bool extend_name(parser *r, literal part) {
    bool ok = !r->name.size || gc_buffer_append(&r->name, ".", 1, r->error);
    for (const char *at = part.text, *end = at + part.length; ok && at < end;) {
        const unsigned char byte = (unsigned char)*at++;
        if (byte == '\\' && at < end)
            ok = append_utf8(&r->name, take_escape(&at, end), r->error);
        else
            ok = r->npy->is_utf8 ? gc_buffer_append(&r->name, &byte, 1, r->error)
                                 : append_utf8(&r->name, byte, r->error);
    }
    return ok;
}

// Closes a field's tuple, and those of any sub-arrays within its type. Each may end with a shape.
static bool read_items(parser *r, size_t tuples, gc_field *field) {
    for (*field = (gc_field){.items = 1}; tuples > 0; tuples--) {
        gc_npy sub_array = {0};
        if (accept(r, ",") && next(r) == '(' && !read_shape(r, &sub_array)) return false;
        field->items = times(field->items, gc_npy_count(&sub_array, 0));
        field->is_vector |= sub_array.axes > 0;
        accept(r, ",");
        if (!expect(r, ")")) return false;
    }
    return true;
}

// Turns the record just read, which began at this field and offset, into a sub-array of records. The copies
// share their names, so only $k tells them apart.
static bool repeat_record(parser *r, size_t first_field, size_t start, uint64_t items) {
    gc_layout *layout = r->layout;
    const size_t size = layout->size - start, count = GC_COUNT(layout->fields, gc_field) - first_field;
    if (items == 1) return true;
    if (items == 0 || count == 0 || times(count, items) > MAX_REPEATED_FIELDS) {
        gc_layout_truncate(layout, first_field, start);
        return count_field_memory(r, r->name.size) && add_opaque(r, (literal){0}, size, items, count == 0);
    }
    if (!check_room(r, size * (items - 1))) return false;
    for (size_t k = 0; k < count * (items - 1); k++) {
        const gc_field field = GC_ITEMS(layout->fields, gc_field)[first_field + k];
        const size_t length = field.name ? strlen(field.name) : 0;
        layout->size = field.offset + size;
        if (!count_field_memory(r, length) ||
            !gc_layout_add_field(layout, field.name, length, field, r->error))
            return false;
    }
    layout->size = start + size * items;
    return true;
}

static bool read_fields(parser *r, int depth);

// (name, type) or (name, type, shape). A name may be (title, name); a type may be a list of fields, or
// (type, shape).
static bool read_field(parser *r, int depth) {
    literal name, type;
    if (!expect(r, "(")) return false;
    const bool has_title = accept(r, "(");
    if (has_title && !(read_string(r, &name) && expect(r, ","))) return false;
    if (!read_string(r, &name) || (has_title && !expect(r, ")")) || !expect(r, ",") || !extend_name(r, name))
        return false;

    size_t tuples = 1;
    while (accept(r, "("))
        tuples++;
    gc_field field;
    if (next(r) != '[')
        return read_string(r, &type) && read_items(r, tuples, &field) &&
               add_simple(r, type, field, false, name.length == 0);
    const size_t first_field = GC_COUNT(r->layout->fields, gc_field), start = r->layout->size;
    return read_fields(r, depth + 1) && read_items(r, tuples, &field) &&
           repeat_record(r, first_field, start, field.items);
}

static bool read_fields(parser *r, int depth) {
    const size_t prefix = r->name.size;
    if (depth == MAX_NESTING || !accept(r, "[")) return malformed(r);
    while (!accept(r, "]")) {
        if (!read_field(r, depth) || !end_item(r, ']')) return false;
        r->name.size = prefix;
    }
    return true;
}

static bool read_descr(parser *r, gc_npy *npy) {
    const bool is_structured = next(r) == '[';
    const char *start = r->at;
    literal type;
    return (is_structured
                ? read_fields(r, 0)
                : read_string(r, &type) && add_simple(r, type, (gc_field){.items = 1}, true, true)) &&
           gc_buffer_append(&npy->descr, start, (size_t)(r->at - start), r->error);
}

static bool read_dictionary(parser *r, gc_npy *npy) {
    bool has_order = false, has_shape = false;
    if (!expect(r, "{")) return false;
    while (!accept(r, "}")) {
        literal key;
        if (!read_string(r, &key) || !expect(r, ":")) return false;
        bool ok;
        if (is(key, "descr") && !npy->descr.size) {
            ok = read_descr(r, npy);
        } else if (is(key, "shape")) {
            ok = has_shape = read_shape(r, npy);
        } else if (is(key, "fortran_order")) {
            npy->is_fortran = accept(r, "True");
            ok = has_order = npy->is_fortran || expect(r, "False");
        } else {
            r->at = key.text;
            ok = malformed(r);
        }
        if (!ok || !end_item(r, '}')) return false;
    }
    // A wrong header length would otherwise shift the data unseen. Some writers pad with NULs.
    while (next(r) == '\0' && r->at < r->end)
        r->at++;
    if (r->at < r->end) return malformed(r);
    if (!npy->descr.size || !has_order || !has_shape || r->layout->size == 0)
        return gc_fail(
            r->error, GC_BAD_DATA,
            "the npy header lacks a type, an order or a shape; save the array again with numpy.save");
    return times(gc_npy_count(npy, 0), r->layout->size) <= INT64_MAX ||
           gc_fail(r->error, GC_BAD_DATA,
                   "the npy header promises more than 2^63 bytes, so it is damaged; save the array again");
}

bool gc_npy_parse_dictionary(const char *text, size_t length, gc_npy *npy, gc_layout *layout,
                             gc_error *error) {
    parser r = {.at = text, .end = text + length, .npy = npy, .layout = layout, .error = error};
    const bool ok = gc_buffer_reserve(&r.name, 0, error) && read_dictionary(&r, npy);
    gc_buffer_release(&r.name);
    return ok;
}

static bool peek_bytes(gc_reader *reader, size_t size, gc_error *error) {
    return gc_reader_peek_all(reader, size, error) &&
           (gc_reader_ahead_size(reader) >= size ||
            gc_fail(error, GC_BAD_DATA, "%s: the file ends within its npy header; copy or save it again",
                    gc_reader_name(reader)));
}

bool gc_npy_peek_header(gc_reader *reader, gc_npy *npy, gc_layout *layout, size_t *size, gc_error *error) {
    enum { VERSION_AT = 6, LENGTH_AT = 8 };
    if (!peek_bytes(reader, LENGTH_AT + 4, error)) return false;
    const uint8_t *preamble = (const uint8_t *)gc_reader_ahead(reader), version = preamble[VERSION_AT];
    if (version < 1 || version > 3 || preamble[VERSION_AT + 1] != 0)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: npy version %d.%d is unknown; save the array as version 1.0, 2.0 or 3.0",
                       gc_reader_name(reader), version, preamble[VERSION_AT + 1]);
    const size_t length_size = version == 1 ? 2 : 4, start = LENGTH_AT + length_size;
    const size_t length = gc_load_bits(preamble + LENGTH_AT, length_size, false);
    if (length > GC_MAX_NPY_HEADER)
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: the npy header of %zu bytes is over the limit of 1 MiB; save the array with fewer fields",
            gc_reader_name(reader), length);
    if (!peek_bytes(reader, start + length, error)) return false;

    npy->is_utf8 = version == 3;
    gc_error problem = {0};
    if (!gc_npy_parse_dictionary(gc_reader_ahead(reader) + start, length, npy, layout, &problem))
        return gc_error_wrap(error, &problem, "%s: ", gc_reader_name(reader));
    *size = start + length;
    return true;
}

bool gc_npy_read_header(gc_reader *reader, gc_npy *npy, gc_layout *layout, gc_error *error) {
    size_t size = 0;
    if (!gc_npy_peek_header(reader, npy, layout, &size, error)) return false;
    gc_reader_consume(reader, size);
    return true;
}
