// Any text must give the same output and message on the plain path in one chunk as on the SIMD path in
// small ones. The first four bytes choose the job, and the rest is its input.
#include "../unit/support.h"

#include <stdio.h>
#include <stdlib.h>

enum { CHOICE_BYTES = 4 };

typedef struct {
    gc_buffer output;
    gc_error error;
} outcome;

// The digits of a number in mixed bases, so that one byte can settle several things.
static size_t choose(uint32_t *choices, size_t ways) {
    const size_t choice = *choices % ways;
    *choices /= (uint32_t)ways;
    return choice;
}

#define CHOOSE(choices, array) (array)[choose(choices, GC_LENGTH(array))]

static gc_config choose_job(uint32_t choices) {
    static const char *const predicates[] = {
        "> 2",
        "x != prev",
        "$1 <= 0.37",
        "$3 > $1 or i == 2",
        "b < 5",
        "`a b` == 1 or c > 0",
        "i % 2",
        "!= 9007199254740993",
        "$1 != '1' and $2 < 'b'",
        "contains(b, '\"') or prev(b) in ('', 'a b', '7')",
        "endswith($2, '5') ^ startswith($2, 'a') ^ ($1 > 1)",
        "in (0, 1, 2, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 0.37, 9007199254740993)"};
    static const char *const types[] = {NULL, NULL, NULL, NULL, "f64", "f16", "i64", "u8"};
    static const char *const missing[] = {"?", "-999"};
    static const char delimiters[] = {0, 0, 0, 0, ',', ' ', '\t', '|'};
    static const gc_header headers[] = {GC_HEADER_GUESS, GC_HEADER_GUESS, GC_HEADER_YES, GC_HEADER_NO};
    static const gc_emit emits[] = {GC_EMIT_VALUES, GC_EMIT_INDEX, GC_EMIT_REPORT};
    static const char *const selections[] = {"$2,i,$1", "b"};
    static const char *const formats[] = {"text", "raw"};
    static const char comments[] = {'#', '%', '\0'};

    gc_config config = GC_DEFAULT_CONFIG;
    gc_text_options *text = &config.input.text;
    config.predicates = (gc_predicates){&CHOOSE(&choices, predicates), 1};
    config.input.type = CHOOSE(&choices, types);
    config.input.format = config.input.type ? format_named("text") : NULL;
    config.input.rows = choose(&choices, 4) == 3;
    text->delimiter = CHOOSE(&choices, delimiters);
    text->header = CHOOSE(&choices, headers);
    text->decimal_comma = choose(&choices, 2) && text->delimiter != ',';
    text->missing = missing;
    text->missing_count = choose(&choices, 3);
    text->has_comment = choose(&choices, 2);
    text->comment = CHOOSE(&choices, comments);
    config.emit = CHOOSE(&choices, emits);
    if (config.emit == GC_EMIT_REPORT) config.report = &gc_summary_report;
    config.output_format = format_named(config.emit == GC_EMIT_REPORT ? "text" : CHOOSE(&choices, formats));
    config.input.skip_lines = choose(&choices, 4) == 3;
    if (config.emit != GC_EMIT_INDEX && choose(&choices, 2))
        config.fields = (gc_field_lists){&CHOOSE(&choices, selections), 1};
    config.threads = 1;
    return config;
}

// The input's name holds a descriptor's number, which may differ between runs.
static const char *complaint(const outcome *o) {
    return o->error.code == GC_OK ? "" : o->error.message + strcspn(o->error.message, ":");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static outcome plain, quick;
    if (size < CHOICE_BYTES) return 0;
    gc_config config = choose_job((uint32_t)gc_load_bits(data, CHOICE_BYTES, false));
    data += CHOICE_BYTES;
    size -= CHOICE_BYTES;

    config.preference = GC_USE_KERNEL;
    config.kernel = GC_SCALAR;
    config.chunk_size = size + 1;
    run_job(config, data, size, &plain.output, &plain.error);
    config.preference = GC_USE_CPU;
    config.chunk_size = 1 + size / 64 + (size % 2 ? size % 7 : size / 3);
    run_job(config, data, size, &quick.output, &quick.error);

    if (strcmp(complaint(&plain), complaint(&quick)) != 0 || plain.output.size != quick.output.size ||
        memcmp(plain.output.data, quick.output.data, plain.output.size) != 0) {
        fprintf(stderr, "%s, whole: %zu bytes '%s'\nchunks of %zu: %zu bytes '%s'\n",
                *config.predicates.texts, plain.output.size, complaint(&plain), config.chunk_size,
                quick.output.size, complaint(&quick));
        abort();
    }
    return 0;
}
