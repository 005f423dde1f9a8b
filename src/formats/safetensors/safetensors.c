// The safetensors format: the length of a header, that header in JSON, and then every tensor's bare elements,
// with no gaps.
#include "formats/safetensors/safetensors.h"

#include "base/bits.h"
#include "base/types.h"
#include "io/library.h"
#include "schema/detect/sniff.h"
#include "schema/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

// The header's length is below 2^32, and it opens with a tensor's name or is empty: {"w or {}
static bool fits_opening(const char *head, size_t size, bool *is_whole) {
    enum { AFTER_BRACE = LENGTH_SIZE + 1 };
    for (size_t k = 4; k < gc_min(size, AFTER_BRACE); k++)
        if (head[k] != (k < LENGTH_SIZE ? '\0' : '{')) return false;
    size_t at = AFTER_BRACE;
    while (at < size && isspace((uint8_t)head[at]))
        at++;
    if (at >= size) return true;
    const bool is_last = gc_load_bits((const uint8_t *)head, LENGTH_SIZE, false) == at + 1 - LENGTH_SIZE;
    *is_whole = is_last || at + 1 < size;
    if (head[at] == '"') return !is_last && (!*is_whole || (uint8_t)head[at + 1] >= ' ');
    return head[at] == '}' && (is_last || !*is_whole || head[at + 1] == ' ');
}

// A live input's first number must not wait for more. If it was a length, the zeros after it are refused.
static bool is_live_text(const char *head, size_t size, const gc_input_options *options) {
    return !options->type && size > 1 && !gc_sniff_control_byte(head, size) &&
           (isspace((uint8_t)head[1]) || isspace((uint8_t)head[size - 1]));
}

static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    // A live mask's first flags often look like a length, and must not wait for more.
    if (options->is_mask) return true;
    for (;;) {
        const char *head = gc_reader_ahead(reader);
        const size_t size = gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
        bool is_whole = false;
        const bool fits = fits_opening(head, size, &is_whole);
        *is_found = fits && is_whole;
        if (!fits || is_whole || reader->has_ended || size == GC_SNIFFED_BYTES ||
            is_live_text(head, size, options))
            return true;
        if (!gc_reader_peek(reader, GC_SNIFFED_BYTES, error)) return false;
    }
}

// A file of that name whose start is cut or damaged must not pass as numbers.
static int bid(const gc_reader *reader, const gc_input_options *options) {
    static const char *const traces[] = {"\"dtype\"", "\"__metadata__\""};
    if (!gc_path_has_extension(options->path, "safetensors") || options->skip_bytes || options->skip_lines)
        return GC_NO_BID;
    const size_t size = gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
    bool is_likely = reader->has_ended && fits_opening(gc_reader_ahead(reader), size, &(bool){false});
    for (size_t k = 0; k < GC_LENGTH(traces); k++)
        is_likely |= memmem(gc_reader_ahead(reader), size, traces[k], strlen(traces[k])) != NULL;
    return is_likely ? GC_BID_BY_NAME : GC_NO_BID;
}

// Others, such as floats of 4 or 6 bits, can't be read.
static const struct {
    const char *name;
    gc_type type;
} types[] = {{"BOOL", GC_BOOL},
             {"I8", GC_I8},
             {"U8", GC_U8},
             {"I16", GC_I16},
             {"U16", GC_U16},
             {"I32", GC_I32},
             {"U32", GC_U32},
             {"I64", GC_I64},
             {"U64", GC_U64},
             {"F16", GC_F16},
             {"BF16", GC_BF16},
             {"F32", GC_F32},
             {"F64", GC_F64},
             {"C64", GC_F32},
             {"F8_E4M3", GC_F8E4M3},
             {"F8_E5M2", GC_F8E5M2},
             {"F8_E4M3FNUZ", GC_F8E4M3FNUZ},
             {"F8_E5M2FNUZ", GC_F8E5M2FNUZ},
             {"F8_E8M0", GC_F8E8M0}};

const char *gc_safetensors_type_name(gc_type type, bool is_complex) {
    for (size_t k = 0; k < GC_LENGTH(types); k++)
        if (types[k].type == type && (*types[k].name == 'C') == is_complex) return types[k].name;
    return NULL;
}

#ifdef GC_JANSSON_LIBRARY
#include <jansson.h>

// clang-format off
#define CALLS(X) X(json_loadb) X(json_delete) X(json_object_get) X(json_object_iter) X(json_object_iter_next) \
    X(json_object_iter_key) X(json_object_iter_value) X(json_array_size) X(json_array_get) X(json_string_value) \
    X(json_integer_value) X(json_dumpb)
// clang-format on

typedef struct {
    CALLS(GC_CALL_POINTER)
} json_calls;

typedef struct {
    json_calls call;
    const char *file;
    uint64_t data_start;
    gc_buffer *members, *metadata;
    gc_error *error;
} listing;

static bool fail_tensor(const listing *l, const char *name, const char *fault) {
    return gc_fail(l->error, GC_BAD_DATA,
                   "%s: in the safetensors header, '%s' %s; copy or save the file again", l->file,
                   gc_show_string(name).text, fault);
}

static bool read_size(const listing *l, const json_t *array, size_t index, uint64_t *size) {
    const json_t *item = l->call.json_array_get(array, index);
    *size = (uint64_t)l->call.json_integer_value(item);
    return json_is_integer(item) && *size <= INT64_MAX;
}

static bool read_shape(const listing *l, gc_member *member, const json_t *shape) {
    member->axes = l->call.json_array_size(shape);
    if (member->axes > GC_MAX_AXES) return fail_tensor(l, member->name, "has more than 64 axes");
    if (!(member->shape = gc_allocate(member->axes, sizeof *member->shape, l->error))) return false;
    for (size_t axis = 0; axis < member->axes; axis++)
        if (!read_size(l, shape, axis, &member->shape[axis]))
            return fail_tensor(l, member->name, "has an impossible shape");
    return true;
}

static bool describe(const listing *l, gc_member *member, size_t type) {
    member->type = types[type].type;
    member->is_complex = *types[type].name == 'C';
    // As in NumPy, an empty array's other lengths must be possible too.
    uint64_t bytes = gc_type_width(member->type) << member->is_complex;
    bool is_empty = false;
    for (uint64_t *length = member->shape; length < member->shape + member->axes; is_empty |= !*length++)
        if (__builtin_mul_overflow(bytes, gc_max(*length, 1), &bytes) || bytes > INT64_MAX)
            return fail_tensor(l, member->name, "has an impossible shape");
    return (is_empty ? 0 : bytes) == member->extent.size ||
           fail_tensor(l, member->name, "has a size that doesn't fit its shape");
}

static bool add_tensor(listing *l, const char *name, const json_t *tensor) {
    const char *type_name = l->call.json_string_value(l->call.json_object_get(tensor, "dtype"));
    const json_t *shape = l->call.json_object_get(tensor, "shape"),
                 *offsets = l->call.json_object_get(tensor, "data_offsets");
    uint64_t start, end;
    if (!type_name || !json_is_array(shape) || l->call.json_array_size(offsets) != 2 ||
        !read_size(l, offsets, 0, &start) || !read_size(l, offsets, 1, &end) || end < start)
        return fail_tensor(l, name, "lacks a proper dtype, shape or data_offsets");
    gc_member *member = gc_member_add(l->members, name, strlen(name), l->file, l->error);
    if (!member || !read_shape(l, member, shape)) return false;
    member->extent.offset = l->data_start + start;
    member->extent.size = end - start;
    for (size_t type = 0; type < GC_LENGTH(types); type++)
        if (strcmp(types[type].name, type_name) == 0) return describe(l, member, type);
    return gc_member_set_text(&member->unreadable_type, type_name, strlen(type_name), l->error);
}

// Parsed JSON takes ten times the room, so the tensors are counted first.
static bool check_count(const listing *l, const char *text, size_t length) {
    static const char key[] = "\"data_offsets\"";
    size_t count = 0;
    for (const char *at = text; (at = memmem(at, (size_t)(text + length - at), key, strlen(key))); at++)
        count++;
    return count <= GC_MAX_MEMBERS || gc_members_fail_too_many(l->file, l->error);
}

static const char *past_string(const char *at, const char *end) {
    while (at < end && *at != '"')
        at += 1 + (*at == '\\' && at + 1 < end);
    return at + (at < end);
}

// Adds up what Jansson will allocate, with malloc's overhead. A list of tensors stays under the limit, but a
// run of {} would take 77 times its size.
static bool check_memory(const listing *l, const char *text, size_t length) {
    enum {
        OBJECT = 224,
        ARRAY = 128,
        STRING = 80,
        NUMBER = 32,
        SLOT = 24,
        MOST_TIMES = 20,
        SPARE = 16 << 20
    };
    uint64_t needed = length;
    for (const char *at = text, *end = text + length; at < end;) {
        const char *token = at++;
        if (*token == '"') at = past_string(at, end);
        while (isdigit((uint8_t)*token) && at < end && isdigit((uint8_t)*at))
            at++;
        needed += *token == '{'              ? OBJECT
                  : *token == '['            ? ARRAY
                  : *token == ','            ? SLOT
                  : *token == '"'            ? STRING + (size_t)(at - token) / 16 * 16
                  : isdigit((uint8_t)*token) ? NUMBER
                                             : 0;
    }
    return needed <= MOST_TIMES * length + SPARE ||
           gc_fail(l->error, GC_BAD_DATA,
                   "%s: the safetensors header would take over 20 times its size in memory, as no list of "
                   "tensors does; copy or save the file again",
                   l->file);
}

static bool keep_metadata(const listing *l, const json_t *metadata) {
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY, size = l->call.json_dumpb(metadata, NULL, 0, flags);
    return gc_buffer_reset(l->metadata, size, l->error) &&
           ((size && l->call.json_dumpb(metadata, (char *)l->metadata->data, size, flags) == size) ||
            gc_fail(l->error, GC_NO_MEMORY, "%s: out of memory for its metadata; allow more", l->file));
}

static bool parse_header(listing *l, const char *text, size_t length) {
    json_error_t problem;
    json_t *header = l->call.json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem);
    if (!header && (!*problem.text || json_error_code(&problem) == json_error_out_of_memory))
        return gc_fail(l->error, GC_NO_MEMORY, "%s: out of memory for its safetensors header; allow more",
                       l->file);
    bool ok =
        json_is_object(header) ||
        gc_fail(l->error, GC_BAD_DATA,
                "%s: byte %d: the safetensors header is malformed: %s; copy or save the file again", l->file,
                LENGTH_SIZE + problem.position, header ? "it is a list" : gc_show_string(problem.text).text);
    for (void *at = l->call.json_object_iter(header); ok && at;
         at = l->call.json_object_iter_next(header, at)) {
        const char *name = l->call.json_object_iter_key(at);
        const json_t *value = l->call.json_object_iter_value(at);
        ok = strcmp(name, GC_METADATA_KEY) == 0 ? keep_metadata(l, value) : add_tensor(l, name, value);
    }
    l->call.json_delete(header);
    return ok;
}

static bool peek_header(gc_reader *reader, size_t size, gc_error *error) {
    const bool may_fit = size <= reader->source->size - reader->position;
    return (!may_fit || gc_reader_peek_all(reader, size, error)) &&
           (gc_reader_ahead_size(reader) >= size ||
            gc_fail(error, GC_BAD_DATA,
                    "%s: the file ends within its safetensors header; copy or save it again, or use --from "
                    "raw with --type if it is a plain array",
                    gc_reader_name(reader)));
}

static bool read_header(listing *l, gc_reader *reader) {
    if (!peek_header(reader, LENGTH_SIZE, l->error)) return false;
    const uint64_t length = gc_load_bits((const uint8_t *)gc_reader_ahead(reader), LENGTH_SIZE, false);
    if (length > MAX_HEADER)
        return gc_fail(l->error, GC_BAD_DATA,
                       "%s: a safetensors header of %" PRIu64
                       " bytes is over the limit of 100 MB; copy or save the file again, or use --from raw "
                       "with --type if it is a plain array",
                       l->file, length);
    if (!peek_header(reader, LENGTH_SIZE + length, l->error)) return false;
    const char *text = gc_reader_ahead(reader) + LENGTH_SIZE;
    gc_reader_consume(reader, LENGTH_SIZE + length);
    l->data_start = reader->position;
    return check_count(l, text, length) && check_memory(l, text, length) && parse_header(l, text, length);
}

static int compare_places(const void *left, const void *right) {
    const gc_member *a = left, *b = right;
    if (a->extent.offset != b->extent.offset) return a->extent.offset < b->extent.offset ? -1 : 1;
    if (a->extent.size != b->extent.size) return a->extent.size < b->extent.size ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool check_places(const listing *l, const gc_reader *reader) {
    gc_member *members = GC_ITEMS(*l->members, gc_member);
    const size_t count = GC_COUNT(*l->members, gc_member);
    if (count) qsort(members, count, sizeof *members, compare_places);
    uint64_t end = l->data_start;
    for (size_t k = 0; k < count; end += members[k++].extent.size)
        if (members[k].extent.offset != end)
            return fail_tensor(l, members[k].name, "overlaps another tensor, or follows a gap");
    return !gc_reader_is_seekable(reader) || gc_extent_check_end(reader, reader->source->size, end, l->error);
}

static bool list(gc_reader *reader, gc_buffer *members, gc_buffer *metadata, gc_error *error) {
    listing l = {.file = gc_reader_name(reader), .members = members, .metadata = metadata, .error = error};
    return gc_library_load(GC_JANSSON_LIBRARY, GC_CALL_NAMES(CALLS), &l.call, l.file, "safetensors", error) &&
           read_header(&l, reader) && check_places(&l, reader);
}
#else
static bool list(gc_reader *reader, gc_buffer *members, gc_buffer *metadata, gc_error *error) {
    (void)members, (void)metadata;
    return gc_library_fail_absent("libjansson", gc_reader_name(reader), "safetensors", error);
}
#endif

const gc_format gc_safetensors_format = {.name = "safetensors",
                                         .extensions = {"safetensors"},
                                         .probe = probe,
                                         .bid = bid,
                                         .writer = &gc_safetensors_writer,
                                         .archive = &(const gc_archive_methods){.list = list}};
