// Every option once, for both the parser and --help. A key below 256 is the
// short option. An argument in brackets is optional; a heading has no key.
// An option that takes one of a few words has the list of them as its help.
#pragma once

enum {
    FIRST_LONG_ONLY_OPTION = 256,
    OPTION_MASK = FIRST_LONG_ONLY_OPTION,
    OPTION_MEMBER,
    OPTION_ROWS,
    OPTION_NAMES,
    OPTION_SKIP_BYTES,
    OPTION_SKIP_LINES,
    OPTION_LIMIT,
    OPTION_SHARD,
    OPTION_DECIMAL_COMMA,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_HEADER_LINES,
    OPTION_KEEP_PREAMBLE,
    OPTION_COMMENT,
    OPTION_QUOTE,
    OPTION_NA,
    OPTION_TO,
    OPTION_EXPLAIN,
    OPTION_REJECTS,
    OPTION_CHUNK_SIZE,
    OPTION_STATS,
    OPTION_PROGRESS,
    OPTION_NO_PROGRESS,
    OPTION_INFO,
    OPTION_BENCH,
    OPTION_JSON,
};

typedef struct {
    int key;
    // The first edition to have it. An abbreviation means what it did in the first edition in which it
    // matched anything, so an option added after a release takes a higher number than all in that release.
    int edition;
    const char *name, *argument, *help;
} gc_option;

// clang-format off
static const gc_option gc_options[] = {
    {0, 0, "", "", "Selecting"},
    {'p', 1, "pred", "EXPR", "keep elements for which EXPR holds (default: x != 0)"},
    {OPTION_MASK, 1, "mask", "FILE", "keep elements whose flag in FILE is not zero"},
    {'v', 1, "invert", "", "keep the others"},
    {'m', 1, "max-count", "N", "stop after N kept elements"},
    {0, 0, "", "", "Input"},
    {'t', 1, "type", "TYPE", "element type or record: f32, i16be, x:f32,y:f32,pad[4]"},
    {'f', 1, "from", "FORMAT", ""},
    {'z', 2, "decompress", "", "unpack even with --from raw or --skip-bytes"},
    {OPTION_MEMBER, 2, "member", "PATTERN", "read these arrays of an npz or safetensors file"},
    {OPTION_ROWS, 1, "rows", "", "each line, or row of a 2-D array, is an element"},
    {OPTION_NAMES, 2, "names", "LIST", "name the columns of a 2-D array or of headless text"},
    {OPTION_SKIP_BYTES, 1, "skip-bytes", "N", "pass over the first N bytes"},
    {OPTION_SKIP_LINES, 1, "skip-lines", "N", "pass over the first N lines"},
    {OPTION_LIMIT, 1, "limit", "N", "read only the first N elements"},
    {OPTION_SHARD, 1, "shard", "K/N", "do part K of N of a file"},
    {0, 0, "", "", "Text input"},
    {'d', 1, "delimiter", "C", "separator: a character, '\\t', or ' ' for any blanks"},
    {OPTION_DECIMAL_COMMA, 1, "decimal-comma", "", "read 1,5 as one and a half"},
    {OPTION_HEADER, 1, "header", "", "the first line is a header; if binary, write one"},
    {OPTION_NO_HEADER, 1, "no-header", "", "the first line is data"},
    {OPTION_HEADER_LINES, 2, "header-lines", "N", "the header takes N lines, with the names on the first"},
    {OPTION_KEEP_PREAMBLE, 2, "keep-preamble", "", "copy all that stands above the first row"},
    {OPTION_COMMENT, 1, "comment", "C", "what starts a comment line (default: #); '' for none"},
    {OPTION_QUOTE, 2, "quote", "C", "the quote character (default: \"); '' for none"},
    {OPTION_NA, 1, "na", "TOKEN", "one more spelling of a missing value"},
    {0, 0, "", "", "Output"},
    {'o', 1, "output", "FILE", "write to FILE; to DIR/, a file for each input"},
    {OPTION_TO, 1, "to", "FORMAT", ""},
    {'s', 2, "select", "LIST", "write only these fields, in this order: i,mass,$3"},
    {'e', 1, "emit", "WHAT", ""},
    {'c', 1, "count", "", "the same as --emit count"},
    {OPTION_EXPLAIN, 2, "explain", "", "show each step of the algorithm, on up to 64 elements"},
    {OPTION_REJECTS, 1, "rejects", "FILE", "write the elements not kept to FILE"},
    {0, 0, "", "", "Running"},
    {'b', 1, "backend", "NAME", ""},
    {'k', 1, "kernel", "NAME", ""},
    {'j', 1, "threads", "N", "use N threads"},
    {OPTION_CHUNK_SIZE, 1, "chunk-size", "BYTES", "read this much at a time (K, M and G may follow)"},
    {OPTION_STATS, 1, "stats", "", "report counts, the kernel and why, and the rate"},
    {'q', 2, "quiet", "", "give no warnings"},
    {OPTION_PROGRESS, 1, "progress", "", "always show a progress bar"},
    {OPTION_NO_PROGRESS, 1, "no-progress", "", "never show one"},
    {OPTION_INFO, 2, "info", "", "describe each input: format, types, first elements"},
    {OPTION_BENCH, 1, "bench", "[SIZES]", "check and time every kernel, on FILE or made-up data"},
    {OPTION_JSON, 1, "json", "", "give the results of --info or --bench as JSON"},
    {'h', 1, "help", "", "show this help"},
    {'V', 1, "version", "", "show the version and the kernels built in"},
};
// clang-format on
