// A stream stacked on another, as a decompressor is: it doubles each byte, a few at a time.
#include "../support.h"

#include "io/descriptor.h"
#include "io/file.h"
#include "io/spool.h"

#include <unistd.h>

typedef struct {
    gc_source source;
    gc_reader below;
    size_t given;
    bool is_closed;
} doubler;

static gc_read_result read_doubled(gc_source *source, uint8_t *bytes, size_t size, int timeout_ms,
                                   size_t *got, gc_error *error) {
    doubler *self = (doubler *)source;
    (void)timeout_ms;
    if (!gc_reader_peek(&self->below, 1, error)) return GC_READ_FAILED;
    if (gc_reader_is_exhausted(&self->below)) return GC_READ_ENDED;
    for (size_t k = 0; k < gc_min(size, 3) && gc_reader_ahead_size(&self->below); k++, ++*got) {
        bytes[k] = (uint8_t)*gc_reader_ahead(&self->below);
        gc_reader_consume(&self->below, self->given++ % 2);
    }
    return GC_READ_SOME;
}

static void close_doubler(gc_source *source, uint64_t position) {
    (void)position;
    gc_reader_close(&((doubler *)source)->below);
    ((doubler *)source)->is_closed = true;
}

START_TEST(a_stacked_stream_can_be_skipped_in_and_spooled) {
    static const gc_source_methods methods = {.read = read_doubled, .close = close_doubler};
    gc_error error = {0};
    int ends[2];
    ck_assert(pipe(ends) == 0 && gc_write_all(ends[1], "a\nbcd", 5) && close(ends[1]) == 0);
    doubler stacked = {0};
    ASSERT_OK(gc_reader_open(&stacked.below,
                             gc_pipe_adopt(ends[0], &(gc_source){.size = GC_UNLIMITED}, &error), &error) &&
                  gc_reader_peek_all(&stacked.below, 2, &error),
              error);
    stacked.source = gc_source_above(stacked.below.source, &methods);

    gc_reader reader;
    uint64_t lines;
    uint8_t bytes[5];
    ASSERT_OK(gc_reader_open(&reader, &stacked.source, &error) &&
                  gc_reader_skip_lines(&reader, 2, &lines, NULL, &error),
              error);
    ck_assert(!gc_reader_is_seekable(&reader) && lines == 2 && reader.position == 4);
    ASSERT_OK(gc_spool_reader(&reader, &error) && gc_reader_read_at(&reader, bytes, sizeof bytes, 5, &error),
              error);
    ck_assert(stacked.is_closed && reader.position == 4 && reader.source->size == 10);
    ck_assert_mem_eq(bytes, "bccdd", sizeof bytes);
    gc_reader_close(&reader);
}
END_TEST

Suite *source_suite(void) {
    Suite *suite = suite_create("sources");
    TCase *tcase = tcase_create("sources");
    tcase_add_test(tcase, a_stacked_stream_can_be_skipped_in_and_spooled);
    suite_add_tcase(suite, tcase);
    return suite;
}
