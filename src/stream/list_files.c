#include "stream/list_files.h"

#include "base/bits.h"
#include "format/compressed.h"
#include "format/foreign.h"
#include "io/file.h"
#include "pred/key_cache.h"

// An endless input, or a data file named by mistake, must not take all memory.
static bool read_whole(gc_reader *reader, gc_error *error) {
    enum { FIRST_SIZE = 64 << 10, MOST_BYTES = 1 << 30 };
    for (size_t size = FIRST_SIZE; !reader->has_ended;
         size = gc_reader_is_seekable(reader) ? MOST_BYTES : 2 * size) {
        if (gc_reader_ahead_size(reader) >= MOST_BYTES)
            return gc_fail(error, GC_BAD_PREDICATE, "this list passes the limit of 1 GiB; split it");
        if (!gc_reader_peek_all(reader, size, error) ||
            !gc_list_check_is_text(
                (gc_string){gc_reader_ahead(reader), gc_min(gc_reader_ahead_size(reader), FIRST_SIZE)},
                error))
            return false;
    }
    return true;
}

static void read_list_file(gc_list_file *file) {
    gc_error *error = &file->error;
    gc_reader reader;
    if (gc_reader_open(&reader, gc_file_open(file->path, error), error) &&
        gc_refuse_lfs_pointer(&reader, error) &&
        gc_unpack_if_compressed(&reader, &(gc_input_options){.path = file->path}, error) &&
        read_whole(&reader, error))
        gc_list_file_parse(file, (gc_string){gc_reader_ahead(&reader), gc_reader_ahead_size(&reader)});
    gc_reader_close(&reader);
    if (file->numbers.count) file->numbers.cache = gc_key_cache_open(error);
}

void gc_read_list_files(gc_buffer *files) {
    for (size_t k = 0; k < GC_COUNT(*files, gc_list_file); k++)
        read_list_file(GC_ITEMS(*files, gc_list_file) + k);
}

void gc_release_list_files(gc_buffer *files) {
    for (size_t k = 0; k < GC_COUNT(*files, gc_list_file); k++) {
        gc_list_file *file = GC_ITEMS(*files, gc_list_file) + k;
        gc_key_cache_close(file->numbers.cache);
        gc_list_file_release(file);
    }
    gc_buffer_release(files);
}
