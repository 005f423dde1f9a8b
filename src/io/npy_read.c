// Parses the few Python literals that a header can hold.
#include "io/npy.h"

#include "base/bits.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_NESTING = 32 };

typedef struct {
    const char *at, *end;
    const gc_npy *npy;
    gc_layout *layout;
    gc_buffer name; // of the field being read, after those of the records that hold it: "outer.inner"
    gc_error *error;
} reader;

typedef struct {
    const char *text;
    size_t length;
} literal;

static bool malformed(reader *r) {
    return gc_fail(r->error, "the npy header is malformed at '%s'; save the array again with numpy.save",
                   gc_show(r->at, (size_t)(r->end - r->at)).text);
}

static char next(reader *r) {
    while (r->at < r->end && isspace((unsigned char)*r->at))
        r->at++;
    return (char)(r->at < r->end ? *r->at : '\0');
}

static bool accept(reader *r, const char *text) {
    next(r);
    if ((size_t)(r->end - r->at) < strlen(text) || memcmp(r->at, text, strlen(text)) != 0) return false;
    r->at += strlen(text);
    return true;
}

static bool expect(reader *r, const char *text) {
    return accept(r, text) || malformed(r);
}

// After an item: a comma, or the closing bracket, which is left for the caller's loop.
static bool end_item(reader *r, char closing) {
    return next(r) == closing || expect(r, ",");
}

// Escapes are left as they are.
static bool read_string(reader *r, literal *string) {
    accept(r, "u"); // Python 2
    const char quote = next(r);
    if (quote != '\'' && quote != '"') return malformed(r);
    string->text = ++r->at;
    while (r->at < r->end && *r->at != quote)
        r->at += *r->at == '\\' && r->at + 1 < r->end ? 2 : 1;
    string->length = (size_t)(r->at - string->text);
    return r->at < r->end ? (r->at++, true) : malformed(r);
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

static bool read_shape(reader *r, gc_npy *into) {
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
    for (*type = GC_I8; *type <= GC_F64; ++*type)
        if (gc_type_name(*type)[0] == kind && kind != 'b' && gc_type_width(*type) == size) return true;
    return false;
}

static bool check_room(reader *r, uint64_t size) {
    return size <= GC_MAX_RECORD - r->layout->size ||
           gc_fail(r->error,
                   "an element is larger than the limit of 16 MiB; save the array with a plainer type");
}

// Takes up `size` bytes, as a field if it has a name to be refused by.
static bool add_opaque(reader *r, uint64_t size, bool is_padding) {
    const size_t end = r->layout->size + size;
    if (!check_room(r, size) ||
        (!is_padding && !gc_add_field(r->layout, (const char *)r->name.data, r->name.size,
                                      (gc_field){.type = GC_OPAQUE, .items = 1}, r->error)))
        return false;
    r->layout->size = end;
    return true;
}

// A type string is a byte order, a kind and a size: '<f4', '|S8', '<M8[ns]'.
static bool add_simple(reader *r, literal type, uint64_t items, bool is_whole, bool is_unnamed) {
    const char *at = type.text, *end = at + type.length;
    gc_field field = {.big_endian = at < end && *at == '>', .items = items};
    at += at < end && strchr("<>|=", *at);
    const char kind = (char)(at < end ? *at++ : '?');
    const uint64_t size = times(read_digits(&at, end), kind == 'U' ? 4 : 1);
    if (kind == 'O' || (is_whole && (kind == 'S' || kind == 'U')))
        return gc_fail(r->error,
                       "the array holds %s ('%s'), not numbers; convert it with astype and save it again",
                       kind == 'O' ? "Python objects" : "strings", gc_show(type.text, type.length).text);
    if (!kind || !strchr("biufcmMSUV", kind) || (size == 0 && !strchr("SUV", kind)))
        return gc_fail(r->error,
                       "'%s' is not a type that the npy format has; save the array again with numpy.save",
                       gc_show(type.text, type.length).text);
    if (!check_room(r, times(size, items))) return false;

    const char *name = (const char *)r->name.data;
    if (items && kind == 'c' && find_numeric_type('f', size / 2, &field.type)) {
        r->layout->is_complex = is_whole;
        return gc_add_complex(r->layout, name, r->name.size, field, r->error);
    }
    if (items && find_numeric_type(kind, size, &field.type))
        return gc_add_field(r->layout, name, r->name.size, field, r->error);
    return add_opaque(r, size * items, is_unnamed && !is_whole);
}

static bool extend_name(reader *r, literal part) {
    bool ok = !r->name.size || gc_append(&r->name, ".", 1, r->error);
    for (size_t k = 0; ok && k < part.length; k++) {
        const unsigned char byte = (unsigned char)part.text[k];
        ok = byte < 0x80 || r->npy->is_utf8
                 ? gc_append(&r->name, &byte, 1, r->error)
                 : gc_append_format(&r->name, r->error, "%c%c", 0xC0 | byte >> 6, byte & 0xBF);
    }
    return ok;
}

// The rest of a field's tuple: an optional shape.
static bool read_items(reader *r, uint64_t *items) {
    gc_npy sub_array = {0};
    if (accept(r, ",") && next(r) == '(' && !read_shape(r, &sub_array)) return false;
    *items = gc_npy_count(&sub_array, 0);
    accept(r, ",");
    return expect(r, ")");
}

static bool read_fields(reader *r, int depth);

// (name, type) or (name, type, shape), where a name may be (title, name), and a type a list of fields.
static bool read_field(reader *r, int depth) {
    literal name, type;
    if (!expect(r, "(")) return false;
    const bool has_title = accept(r, "(");
    if (has_title && !(read_string(r, &name) && expect(r, ","))) return false;
    if (!read_string(r, &name) || (has_title && !expect(r, ")")) || !expect(r, ",") || !extend_name(r, name))
        return false;

    uint64_t items;
    if (next(r) != '[')
        return read_string(r, &type) && read_items(r, &items) &&
               add_simple(r, type, items, false, name.length == 0);

    // Of a sub-array of records, only the first has fields that can be tested.
    const size_t start = r->layout->size;
    if (!read_fields(r, depth + 1) || !read_items(r, &items)) return false;
    return items ? add_opaque(r, times(r->layout->size - start, items - 1), items == 1) : malformed(r);
}

static bool read_fields(reader *r, int depth) {
    const size_t prefix = r->name.size;
    if (depth == MAX_NESTING || !accept(r, "[")) return malformed(r);
    while (!accept(r, "]")) {
        if (!read_field(r, depth) || !end_item(r, ']')) return false;
        r->name.size = prefix;
    }
    return true;
}

static bool read_descr(reader *r, gc_npy *npy) {
    const bool is_structured = next(r) == '[';
    const char *start = r->at;
    literal type;
    return (is_structured ? read_fields(r, 0)
                          : read_string(r, &type) && add_simple(r, type, 1, true, true)) &&
           gc_append(&npy->descr, start, (size_t)(r->at - start), r->error);
}

static bool read_dictionary(reader *r, gc_npy *npy) {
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
    if (!npy->descr.size || !has_order || !has_shape || r->layout->size == 0)
        return gc_fail(
            r->error,
            "the npy header lacks a type, an order or a shape; save the array again with numpy.save");
    return times(gc_npy_count(npy, 0), r->layout->size) <= INT64_MAX ||
           gc_fail(r->error,
                   "the npy header promises more than 2^63 bytes, so it is damaged; save the array again");
}

bool gc_parse_npy_dictionary(const char *text, size_t length, gc_npy *npy, gc_layout *layout,
                             gc_error *error) {
    reader r = {.at = text, .end = text + length, .npy = npy, .layout = layout, .error = error};
    const bool ok = gc_reserve(&r.name, 0, error) && read_dictionary(&r, npy);
    gc_release(&r.name);
    return ok;
}

static bool peek_header(gc_source *source, size_t size, gc_error *error) {
    return gc_peek_all(source, size, error) &&
           (gc_ahead_size(source) >= size ||
            gc_fail(error, "%s: the file ends within its npy header; copy or save it again",
                    source->name.text));
}

bool gc_read_npy_header(gc_source *source, gc_npy *npy, gc_layout *layout, gc_error *error) {
    enum { VERSION_AT = 6, LENGTH_AT = 8 };
    if (!peek_header(source, LENGTH_AT + 4, error)) return false;
    const uint8_t *preamble = (const uint8_t *)gc_ahead(source), version = preamble[VERSION_AT];
    if (version < 1 || version > 3)
        return gc_fail(error, "%s: npy version %d is unknown; save the array as version 1, 2 or 3",
                       source->name.text, version);
    const size_t length_size = version == 1 ? 2 : 4, start = LENGTH_AT + length_size;
    const size_t length = gc_load_bits(preamble + LENGTH_AT, length_size, false);
    if (length > GC_MAX_NPY_HEADER)
        return gc_fail(
            error,
            "%s: the npy header of %zu bytes is over the limit of 1 MiB; save the array with fewer fields",
            source->name.text, length);
    if (!peek_header(source, start + length, error)) return false;

    npy->is_utf8 = version == 3;
    gc_error problem = {0};
    if (!gc_parse_npy_dictionary(gc_ahead(source) + start, length, npy, layout, &problem))
        return gc_fail(error, "%s: %s", source->name.text, problem.message);
    gc_consume(source, start + length);
    return true;
}
