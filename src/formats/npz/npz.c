// NumPy's .npz format: a zip file of npy files.
#include "formats/npz/npz.h"
#include "base/bits.h"
#include "base/name_index.h"

#include "formats/npy/header.h"
#include "io/compression/decompress.h"
#include "io/zip/directory.h"
#include "io/zip/stored.h"
#include "schema/detect/foreign.h"
#include "schema/detect/sniff.h"
#include "schema/format.h"

#include <strings.h>

static const char *const magics[] = {"PK\3\4", "PK\5\6"}; // of an entry, and of a zip file with none

static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    (void)options;
    for (size_t k = 0; k < GC_LENGTH(magics); k++) {
        if (!gc_sniff_await_magic(reader, magics[k], error)) return false;
        *is_found |= gc_sniff_starts_with(reader, magics[k]);
    }
    return true;
}

// A file of that name whose magic is cut or damaged must not pass as numbers.
static int bid(const gc_reader *reader, const gc_input_options *options) {
    if (!gc_path_has_extension(options->path, "npz") || options->skip_bytes || options->skip_lines)
        return GC_NO_BID;
    const size_t size = gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
    const bool names_an_array = memmem(gc_reader_ahead(reader), size, ".npy", strlen(".npy")) != NULL;
    return names_an_array || gc_sniff_ends_within(reader, magics[0]) ? GC_BID_BY_NAME : GC_NO_BID;
}

typedef struct {
    const char *file;
    gc_buffer *members;
    gc_name_index names;
    bool has_other_files, has_pickle;
} listing;

static bool is_new_name(listing *l, const char *name, gc_error *error) {
    const size_t length = strlen(name);
    for (size_t k = gc_name_index_first(&l->names, name, length); k != GC_NO_NAME;
         k = gc_name_index_next(&l->names, k))
        if (strcmp(GC_ITEMS(*l->members, gc_member)[k].name, name) == 0)
            return gc_fail(error, GC_BAD_DATA, "%s: two members are named '%s'; save the arrays again",
                           l->file, gc_show_string(name).text);
    return gc_name_index_add(&l->names, name, length, error);
}

static bool ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

// macOS keeps each file's attributes in a folder, under a name with the same extension.
bool gc_npz_is_member(const char *name) {
    static const char finder_folder[] = "__MACOSX/";
    return ends_with(name, GC_NPZ_ENDING) && strncmp(name, finder_folder, strlen(finder_folder)) != 0;
}

static bool add_entry(void *context, const gc_zip_entry *entry, gc_error *error) {
    listing *l = context;
    if (!gc_npz_is_member(entry->name)) {
        l->has_other_files = true;
        l->has_pickle |= ends_with(entry->name, "/data.pkl");
        return true;
    }
    const size_t length = strlen(entry->name) - strlen(GC_NPZ_ENDING);
    if (entry->is_foreign)
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: '%s' is encrypted, or packed otherwise than by NumPy; take it out with 'unzip -p'", l->file,
            gc_show_string(entry->name).text);
    gc_member *member = gc_member_add(l->members, entry->name, length, l->file, error);
    if (!member || !is_new_name(l, member->name, error)) return false;
    member->extent.offset = entry->offset;
    member->extent.size = entry->size;
    member->is_deflated = entry->is_deflated;
    member->unpacked_size = entry->unpacked_size;
    member->crc = entry->crc;
    return true;
}

static bool list(gc_reader *reader, gc_buffer *members, gc_buffer *comment, gc_error *error) {
    listing l = {gc_reader_name(reader), .members = members};
    if (!gc_reader_is_seekable(reader))
        return gc_fail(error, GC_BAD_DATA,
                       "%s: a zip (or npz) file has its directory at the end, so it can't be read as a "
                       "stream; save it as a plain file first",
                       l.file);
    const bool ok = gc_zip_list(reader, add_entry, &l, comment, error);
    gc_name_index_release(&l.names);
    if (!ok || members->size || !l.has_other_files) return ok;
    return gc_fail(error, GC_BAD_DATA, "%s: %s, or use --from raw with --type if it is a plain array", l.file,
                   l.has_pickle
                       ? "this looks like a PyTorch checkpoint; " GC_CHECKPOINT_REMEDY
                       : "this zip (or xlsx) file holds no npy arrays; take a member out with 'unzip -p'");
}

static bool unpack(gc_reader *reader, const gc_member *member, gc_error *error) {
    return member->is_deflated ? gc_inflate_stack(reader, member->unpacked_size, member->crc, error)
                               : gc_zip_stack_checksum(reader, member->crc, error);
}

// Other damage is left to be reported when the member's turn comes.
static bool inspect(gc_reader *reader, gc_member *member, bool has_type, gc_error *error) {
    static const char no_numbers[] = "strings or objects";
    gc_npy npy = {0};
    gc_layout layout = {0};
    gc_error problem = {0};
    bool ok = true;
    if (!gc_npy_read_header(reader, &npy, &layout, &problem)) {
        member->holds_no_numbers = problem.cause == GC_NOT_NUMBERS;
        if (member->holds_no_numbers)
            ok = gc_member_set_text(&member->unreadable_type, no_numbers, strlen(no_numbers), error);
        else if (problem.code != GC_BAD_DATA)
            ok = gc_error_pass_on(error, &problem);
    } else if (*npy.descr.data != '[' && gc_layout_has(&layout, GC_OPAQUE) &&
               !(has_type && layout.size <= 2)) {
        // Dates, durations and strings, by the letter in NumPy's name for the type.
        member->holds_no_numbers = strpbrk(gc_layout_item(&layout, 0).opaque.type, "MmSU") != NULL;
        ok =
            gc_member_set_text(&member->unreadable_type, (const char *)npy.descr.data, npy.descr.size, error);
    }
    gc_buffer_release(&npy.descr);
    gc_layout_release(&layout);
    return ok;
}

static bool measure(gc_reader *reader, size_t *axes, uint64_t *rows, gc_error *error) {
    gc_npy npy = {.takes = GC_NPY_OBJECTS};
    gc_layout layout = {0};
    const bool ok = gc_npy_read_header(reader, &npy, &layout, error);
    *axes = npy.axes;
    *rows = npy.shape[0];
    gc_buffer_release(&npy.descr);
    gc_layout_release(&layout);
    return ok;
}

const gc_format gc_npz_format = {.name = "npz",
                                 .extensions = {"npz"},
                                 .probe = probe,
                                 .bid = bid,
                                 .writer = &gc_npz_writer,
                                 .archive = &(const gc_archive_methods){list, unpack, inspect, measure}};
