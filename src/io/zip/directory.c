#include "io/zip/directory.h"

#include "base/bits.h"
#include "io/library.h"

#ifdef GC_MINIZIP_LIBRARY
#include <minizip/unzip.h>
#include <string.h>

// clang-format off
#define CALLS(X) X(unzOpen2_64) X(unzClose) X(unzGetGlobalInfo64) X(unzGoToFirstFile) X(unzGoToNextFile) \
    X(unzGetCurrentFileInfo64) X(unzOpenCurrentFile2) X(unzGetCurrentFileZStreamPos64) \
    X(unzGetLocalExtrafield) X(unzCloseCurrentFile)
// clang-format on

typedef struct {
    CALLS(GC_CALL_POINTER)
} minizip_calls;

typedef struct {
    minizip_calls call;
    unzFile zip;
    gc_reader *reader;
    gc_error *error;
    bool is_cut_short; // minizip would make up the missing bytes
    char name[UINT16_MAX + 1];
} listing;

// --- minizip reads through these, mostly a byte at a time ---

static void *open_stream(void *context, const void *name, int mode) {
    (void)name;
    (void)mode;
    return context;
}

static uLong read_stream(void *context, void *stream, void *bytes, uLong size) {
    enum { LOOK_AHEAD = 512 };
    (void)stream;
    listing *l = context;
    if (gc_reader_ahead_size(l->reader) < size && !gc_reader_peek(l->reader, size + LOOK_AHEAD, l->error))
        return 0;
    l->is_cut_short |= gc_reader_ahead_size(l->reader) < size;
    size = gc_min(size, gc_reader_ahead_size(l->reader));
    memcpy(bytes, gc_reader_ahead(l->reader), size);
    gc_reader_consume(l->reader, size);
    return size;
}

static ZPOS64_T tell_stream(void *context, void *stream) {
    (void)stream;
    return ((listing *)context)->reader->position;
}

static long seek_stream(void *context, void *stream, ZPOS64_T offset, int origin) {
    (void)stream;
    gc_reader *reader = ((listing *)context)->reader;
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += reader->position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += reader->source->size;
    if (offset != reader->position) gc_reader_seek(reader, offset);
    return offset == reader->position ? 0 : -1;
}

static int do_nothing(void *context, void *stream) {
    (void)context;
    (void)stream;
    return 0;
}

// --- Entries ---

static bool fail_damaged(const listing *l) {
    return gc_fail(
        l->error, GC_BAD_DATA,
        "%s: its zip directory is missing or damaged, as in a file that ends early; copy or save it again",
        gc_reader_name(l->reader));
}

// The name stands again just before the data, and minizip compares only its length.
static bool find_data(listing *l, gc_zip_entry *entry) {
    const bool leaves_packed = true;
    if (l->call.unzOpenCurrentFile2(l->zip, NULL, NULL, leaves_packed) != UNZ_OK) return false;
    entry->offset = l->call.unzGetCurrentFileZStreamPos64(l->zip);
    const uint64_t extra = (uint64_t)l->call.unzGetLocalExtrafield(l->zip, NULL, 0);
    l->call.unzCloseCurrentFile(l->zip);
    const uint64_t file_size = l->reader->source->size, length = strlen(l->name);
    if (entry->offset > file_size || entry->size > file_size - entry->offset) return false;
    gc_reader_seek(l->reader, entry->offset - extra - length);
    return gc_reader_peek(l->reader, length, l->error) && gc_reader_ahead_size(l->reader) == length &&
           memcmp(gc_reader_ahead(l->reader), l->name, length) == 0;
}

static bool read_entry(listing *l, gc_zip_entry *entry) {
    enum { STORED = 0, IS_ENCRYPTED = 1 };
    unz_file_info64 info;
    if (l->call.unzGetCurrentFileInfo64(l->zip, &info, l->name, sizeof l->name, NULL, 0, NULL, 0) != UNZ_OK)
        return false;
    *entry = (gc_zip_entry){.name = l->name,
                            .size = info.compressed_size,
                            .unpacked_size = info.uncompressed_size,
                            .crc = (uint32_t)info.crc,
                            .is_deflated = info.compression_method == Z_DEFLATED};
    entry->is_foreign =
        info.flag & IS_ENCRYPTED || !(entry->is_deflated || info.compression_method == STORED);
    if (entry->is_foreign) return true;
    return (entry->is_deflated || entry->size == entry->unpacked_size) && find_data(l, entry);
}

static bool visit_all(listing *l, gc_zip_visitor *visit, void *context) {
    unz_global_info64 directory;
    l->call.unzGetGlobalInfo64(l->zip, &directory);
    for (uint64_t k = 0; k < directory.number_entry; k++) {
        gc_zip_entry entry;
        if ((k ? l->call.unzGoToNextFile : l->call.unzGoToFirstFile)(l->zip) != UNZ_OK ||
            !read_entry(l, &entry))
            return fail_damaged(l);
        if (!visit(context, &entry, l->error)) return false;
    }
    return l->error->code == GC_OK && (!l->is_cut_short || fail_damaged(l));
}

bool gc_zip_list(gc_reader *reader, gc_zip_visitor *visit, void *context, gc_error *error) {
    listing l = {.reader = reader, .error = error};
    if (!gc_library_load(GC_MINIZIP_LIBRARY, GC_CALL_NAMES(CALLS), &l.call, gc_reader_name(reader), "zip",
                         error))
        return false;
    zlib_filefunc64_def stream = {open_stream, read_stream, NULL,       tell_stream,
                                  seek_stream, do_nothing,  do_nothing, &l};
    l.zip = l.call.unzOpen2_64("", &stream);
    if (!l.zip) return fail_damaged(&l);
    const bool ok = visit_all(&l, visit, context);
    l.call.unzClose(l.zip);
    return ok;
}
#else
bool gc_zip_list(gc_reader *reader, gc_zip_visitor *visit, void *context, gc_error *error) {
    (void)visit;
    (void)context;
    return gc_library_fail_absent("libminizip", gc_reader_name(reader), "zip", error);
}
#endif
