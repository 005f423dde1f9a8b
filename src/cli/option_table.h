// Every option once, for both the parser and --help. A key below 256 is the
// short option. An argument in brackets is optional; a heading has no key.
// The help of an option that takes one of a few words follows the list of them.
#pragma once

enum {
    FIRST_LONG_ONLY_OPTION = 256,
    OPTION_MASK = FIRST_LONG_ONLY_OPTION,
    OPTION_ROWS,
    OPTION_SKIP_BYTES,
    OPTION_SKIP_LINES,
    OPTION_LIMIT,
    OPTION_SHARD,
    OPTION_DECIMAL_COMMA,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_COMMENT,
    OPTION_NA,
    OPTION_TO,
    OPTION_REJECTS,
    OPTION_CHUNK_SIZE,
    OPTION_STATS,
    OPTION_PROGRESS,
    OPTION_NO_PROGRESS,
    OPTION_BENCH,
    OPTION_JSON,
};

typedef struct {
    int key;
    const char *name, *argument, *help;
} gc_option;

// clang-format off
static const gc_option gc_options[] = {
    {0, "", "", "Selecting"},
    {'p', "pred", "EXPR", "keep elements for which EXPR holds (default: x != 0)"},
    {OPTION_MASK, "mask", "FILE", "keep elements whose flag in FILE is not zero"},
    {'v', "invert", "", "keep the others"},
    {'m', "max-count", "N", "stop after N kept elements"},
    {0, "", "", "Input"},
    {'t', "type", "TYPE", "element type or record: f32, i16be, x:f32,y:f32,pad[4]"},
    {'f', "from", "FORMAT", " (default: by content, name and --type)"},
    {OPTION_ROWS, "rows", "", "each line, or row of a 2-D array, is an element"},
    {OPTION_SKIP_BYTES, "skip-bytes", "N", "pass over the first N bytes"},
    {OPTION_SKIP_LINES, "skip-lines", "N", "pass over the first N lines"},
    {OPTION_LIMIT, "limit", "N", "read only the first N elements"},
    {OPTION_SHARD, "shard", "K/N", "do part K of N of a file"},
    {0, "", "", "Text input"},
    {'d', "delimiter", "C", "separator: a character, '\\t', or ' ' for runs of blanks"},
    {OPTION_DECIMAL_COMMA, "decimal-comma", "", "read 1,5 as one and a half"},
    {OPTION_HEADER, "header", "", "the first line is a header"},
    {OPTION_NO_HEADER, "no-header", "", "the first line is data"},
    {OPTION_COMMENT, "comment", "C", "what starts a comment line (default: #); '' for none"},
    {OPTION_NA, "na", "TOKEN", "one more spelling of a missing value"},
    {0, "", "", "Output"},
    {'o', "output", "FILE", "write to FILE, whole or not at all"},
    {OPTION_TO, "to", "FORMAT", " (default: by name, else the input's)"},
    {'e', "emit", "WHAT", ""},
    {'c', "count", "", "the same as --emit count"},
    {OPTION_REJECTS, "rejects", "FILE", "write the elements not kept to FILE"},
    {0, "", "", "Running"},
    {'b', "backend", "NAME", ""},
    {'k', "kernel", "NAME", ""},
    {'j', "threads", "N", "use N threads"},
    {OPTION_CHUNK_SIZE, "chunk-size", "BYTES", "read this much at a time (K, M and G may follow)"},
    {OPTION_STATS, "stats", "", "report counts, the kernel and why, and the rate"},
    {'q', "quiet", "", "give no warnings"},
    {OPTION_PROGRESS, "progress", "", "always show a progress bar"},
    {OPTION_NO_PROGRESS, "no-progress", "", "never show one"},
    {OPTION_BENCH, "bench", "[SIZES]", "check and time every kernel, on FILE or made-up data"},
    {OPTION_JSON, "json", "", "give --bench's results as JSON"},
    {'h', "help", "", "show this help"},
    {'V', "version", "", "show the version and the kernels built in"},
};
// clang-format on
