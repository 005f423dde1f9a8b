#include "format/text/header/recheck.h"

#include "base/bits.h"
#include "format/sniff.h"

#include <inttypes.h>

static size_t size_before(uint64_t end, uint64_t offset, size_t size) {
    return offset < end ? gc_min(end - offset, size) : 0;
}

bool gc_text_check_not_binary(const gc_text *text, const char *bytes, size_t size, uint64_t offset,
                              gc_error *error) {
    const char *control = gc_sniff_control_byte(bytes, size_before(text->may_be_binary_until, offset, size));
    return !control ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: byte %" PRIu64 " is %s, so this looks like binary, not text; give its element type, "
                   "as in --from raw --type f32, or add --from text if it is text",
                   gc_input_name(text->input), offset + (uint64_t)(control - bytes),
                   gc_show(control, 1).text);
}

// A tab anywhere in the first line is the separator. Other separators that come late spoil a number anyway,
// but a tab would pass for a blank.
static void check_no_tab(gc_text *text, gc_chunk *chunk) {
    const char *at = (const char *)chunk->bytes;
    for (const char *end = at + size_before(text->may_hold_tab_until, chunk->offset, chunk->size); at < end;
         at++) {
        if (*at != '\t' && !gc_is_line_end(*at)) continue;
        text->may_hold_tab_until = 0;
        if (*at != '\t') return;
        gc_error_set(&chunk->error, GC_BAD_DATA,
                     "the line has both tabs and other separators; correct it, give the --delimiter, or pass "
                     "over a title with --skip-lines");
        chunk->error_at = at;
        return;
    }
}

void gc_text_check_guesses(gc_text *text, gc_chunk *chunk) {
    if (gc_text_check_not_binary(text, (const char *)chunk->bytes, chunk->size, chunk->offset, &chunk->error))
        check_no_tab(text, chunk);
}
