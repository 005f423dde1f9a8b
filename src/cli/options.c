// Reads the command line into a request, and checks that its parts go together.
#include "cli/options.h"

#include "base/bits.h"
#include "cli/arguments.h"
#include "cli/choices.h"
#include "run/list_files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHUNK = 1 << 30 };

typedef struct {
    gc_request *request;
    const gc_option *option; // the one being read
    const char *value;
    gc_preference backend;
    bool has_emit;
    const gc_option *not_for_bench, *not_for_info; // the last such options
    gc_error *error;
} parser;

static bool refuse_value(const parser *r, const char *wanted) {
    return gc_fail(r->error, GC_BAD_REQUEST, "--%s: '%s' is not valid; give %s", r->option->name,
                   gc_show(r->value, strlen(r->value)).text, wanted);
}

// A whole number, perhaps with K, M or G after it. Moves *at past it.
static bool scan_size(const char **at, uint64_t least, uint64_t most, uint64_t *size) {
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    *size = strtoull(*at, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    const int shift = unit ? 10 * (int)(unit + 1 - units) : 0;
    if (!isdigit((unsigned char)**at) || errno || *size > most >> shift) return false;
    *size <<= shift;
    *at = end + (unit != NULL);
    return *size >= least;
}

static bool read_size(const parser *r, uint64_t least, uint64_t most, uint64_t *size) {
    const char *at = r->value;
    char wanted[100];
    snprintf(wanted, sizeof wanted,
             "a whole number from %" PRIu64 " to %" PRIu64 ", which may end in K, M or G", least, most);
    return (scan_size(&at, least, most, size) && !*at) || refuse_value(r, wanted);
}

static bool read_choice(const parser *r, int *value) {
    const gc_choices choices = gc_choices_for(r->option->key);
    for (size_t k = 0; k < choices.count; k++) {
        *value = choices.items[k].value;
        if (strcmp(choices.items[k].name, r->value) == 0) return true;
    }
    return refuse_value(r, choices.text);
}

static bool read_format(const parser *r, const gc_format **format) {
    int choice;
    if (!read_choice(r, &choice)) return false;
    *format = gc_formats[choice];
    return true;
}

static bool set_emit(parser *r, gc_emit emit, const gc_report *report) {
    gc_config *config = &r->request->config;
    if (r->has_emit && (config->emit != emit || config->report != report))
        return gc_fail(
            r->error, GC_BAD_REQUEST, "only one thing can be emitted; give %s--emit or --count once",
            report == &gc_explanation_report || config->report == &gc_explanation_report ? "--explain, "
                                                                                         : "");
    config->emit = emit;
    config->report = report;
    return r->has_emit = true;
}

static bool read_character(const parser *r, bool may_be_empty, char *character) {
    const char *value = strcmp(r->value, "\\t") == 0 ? "\t" : r->value;
    *character = *value;
    const char *forbidden = may_be_empty ? "\"\r\n \t" : "\"\r\n";
    const bool is_one_ascii = *value && !value[1] && !(*value & 0x80);
    const bool is_valid = is_one_ascii ? !strchr(forbidden, *value) : may_be_empty && !*value;
    return is_valid ||
           refuse_value(r, may_be_empty
                               ? "one ASCII character, or '' for none"
                               : "one ASCII character other than a quote, '\\t', or ' ' for runs of blanks");
}

// It can't be part of a number, nor a separator that might be detected.
static bool read_quote(const parser *r, gc_text_options *text) {
    text->has_quote = true;
    text->quote = *r->value;
    return !text->quote ||
           (!r->value[1] && ispunct((unsigned char)text->quote) && !strchr(",;.+-[]", text->quote)) ||
           refuse_value(r, "one ASCII punctuation mark other than , ; . + - [ ], or '' for none");
}

static bool read_header_lines(const parser *r, gc_text_options *text) {
    if (!read_size(r, 0, INT64_MAX, &text->header_lines)) return false;
    text->header = text->header_lines ? GC_HEADER_YES : GC_HEADER_NO;
    return true;
}

static bool read_shard(const parser *r, gc_shard *shard) {
    const char *at = r->value;
    uint64_t part, parts;
    if (!scan_size(&at, 1, UINT32_MAX, &part) || *at++ != '/' || !scan_size(&at, part, UINT32_MAX, &parts) ||
        *at)
        return refuse_value(r, "K/N, with K from 1 to N");
    *shard = (gc_shard){(uint32_t)part, (uint32_t)parts};
    return true;
}

static bool read_bench_sizes(const parser *r, gc_bench_sizes *sizes) {
    sizes->count = 0;
    for (const char *at = r->value; at; at = *at ? at + 1 : NULL)
        if (sizes->count == GC_MOST_SIZES || !scan_size(&at, 1, INT64_MAX, &sizes->bytes[sizes->count++]) ||
            (*at && *at != ','))
            return refuse_value(r, "up to 16 sizes in bytes, as in --bench=1K,1M,1G");
    return true;
}

// A second file or type would silently replace the first.
static bool read_once(const parser *r, const char **text) {
    if (*text) return gc_fail(r->error, GC_BAD_REQUEST, "--%s is given twice; give it once", r->option->name);
    *text = r->value;
    return *r->value || refuse_value(r, "something that is not empty");
}

static bool read_option(parser *r) {
    gc_request *request = r->request;
    gc_config *config = &request->config;
    gc_text_options *text = &config->input.text;
    int choice;
    switch (r->option->key) {
    case 'p': return gc_buffer_append(&request->predicates, &r->value, sizeof r->value, r->error);
    case OPTION_NA: return gc_buffer_append(&request->missing, &r->value, sizeof r->value, r->error);
    case 's': return gc_buffer_append(&request->fields, &r->value, sizeof r->value, r->error);
    case OPTION_MEMBER: return gc_buffer_append(&request->members, &r->value, sizeof r->value, r->error);
    case OPTION_NAMES: return read_once(r, &config->input.names);
    case 't':
        return read_once(r, &(const char *){NULL}) &&
               gc_buffer_append(&request->types, &r->value, sizeof r->value, r->error);
    case 'o': return read_once(r, &config->output_paths[GC_MAIN_OUTPUT]);
    case OPTION_REJECTS: return read_once(r, &config->output_paths[GC_REJECTS_OUTPUT]);
    case OPTION_MASK: return read_once(r, &config->mask_path);
    case 'f': return read_format(r, &config->input.format);
    case OPTION_TO: return read_format(r, &config->output_format);
    case 'e':
        return read_choice(r, &choice) &&
               (choice < GC_EMIT_REPORT ? set_emit(r, (gc_emit)choice, NULL)
                                        : set_emit(r, GC_EMIT_REPORT, gc_reports[choice - GC_EMIT_REPORT]));
    case 'c': return set_emit(r, GC_EMIT_COUNT, NULL);
    case OPTION_EXPLAIN: return set_emit(r, GC_EMIT_REPORT, &gc_explanation_report);
    case 'm': return read_size(r, 0, INT64_MAX, &config->max_count);
    case 'j': return read_size(r, 1, GC_MOST_THREADS, &config->threads);
    case OPTION_CHUNK_SIZE: return read_size(r, 1, MOST_CHUNK, &config->chunk_size);
    case OPTION_SKIP_BYTES: return read_size(r, 0, INT64_MAX, &config->input.skip_bytes);
    case OPTION_SKIP_LINES: return read_size(r, 0, INT64_MAX, &config->input.skip_lines);
    case OPTION_LIMIT: return read_size(r, 0, INT64_MAX, &config->input.limit);
    case OPTION_SHARD: return read_shard(r, &config->shard);
    case 'd': return read_character(r, false, &text->delimiter);
    case OPTION_COMMENT: text->has_comment = true; return read_character(r, true, &text->comment);
    case OPTION_QUOTE: return read_quote(r, text);
    case OPTION_HEADER_LINES: return read_header_lines(r, text);
    case OPTION_BENCH: request->action = GC_BENCH; return read_bench_sizes(r, &request->sizes);
    case 'b':
        if (!read_choice(r, &choice)) return false;
        r->backend = (gc_preference)choice;
        break;
    case 'k':
        if (!read_choice(r, &choice)) return false;
        config->kernel = (gc_kernel)choice;
        config->preference = GC_USE_KERNEL;
        break;
    case OPTION_INFO: request->action = GC_INFO; break;
    case 'H': config->with_name = true; break;
    case 'v': config->invert = true; break;
    case 'z': config->input.decompress = true; break;
    case OPTION_TOGETHER: config->is_together = true; break;
    case OPTION_ROWS: config->input.rows = true; break;
    case OPTION_DECIMAL_COMMA: text->decimal_comma = true; break;
    case OPTION_HEADER: text->header = GC_HEADER_YES; break;
    case OPTION_NO_HEADER:
        text->header = GC_HEADER_NO;
        text->header_lines = 0;
        break;
    case OPTION_KEEP_PREAMBLE: text->keep_preamble = true; break;
    case 'q': request->quiet = true; break;
    case OPTION_STATS: request->stats = true; break;
    case OPTION_PROGRESS: request->progress = GC_PROGRESS_YES; break;
    case OPTION_NO_PROGRESS: request->progress = GC_PROGRESS_NO; break;
    case OPTION_JSON: request->json = true; break;
    case 'h':
        request->action = r->value ? GC_FULL_HELP : GC_HELP;
        return !r->value || strcmp(r->value, "all") == 0 || refuse_value(r, "all, or nothing");
    default: request->action = GC_VERSION; break;
    }
    return true;
}

static bool is_among(int key, const int *keys, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (key == keys[k]) return true;
    return false;
}

static bool suits_bench(int key) {
    static const int others[] = {'o',
                                 's',
                                 'H',
                                 'e',
                                 'c',
                                 'm',
                                 OPTION_TO,
                                 OPTION_REJECTS,
                                 OPTION_MASK,
                                 OPTION_TOGETHER,
                                 OPTION_SHARD,
                                 OPTION_STATS,
                                 OPTION_EXPLAIN,
                                 OPTION_INFO};
    return !is_among(key, others, GC_LENGTH(others));
}

static bool suits_info(int key) {
    static const int others[] = {'p', 'v', OPTION_LIMIT, OPTION_BENCH};
    return key == OPTION_INFO || (suits_bench(key) && !is_among(key, others, GC_LENGTH(others)));
}

// After --help or --version, the rest of the command line is not read.
static bool only_prints(const gc_request *request) {
    return request->action == GC_HELP || request->action == GC_FULL_HELP || request->action == GC_VERSION;
}

static bool read_options(parser *r, int argc, char **argv) {
    gc_arguments arguments = {.count = argc, .words = argv};
    for (gc_argument argument;
         !only_prints(r->request) && gc_next_argument(&arguments, &argument, r->error);) {
        if (!argument.option) {
            if (!gc_buffer_append(&r->request->paths, &argument.value, sizeof argument.value, r->error))
                return false;
            continue;
        }
        r->option = argument.option;
        r->value = argument.value;
        if (!read_option(r)) return false;
        if (!suits_bench(r->option->key)) r->not_for_bench = r->option;
        if (!suits_info(r->option->key)) r->not_for_info = r->option;
    }
    return r->error->code == GC_OK;
}

static bool is_standard_input(const char *path) {
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

size_t gc_standard_inputs(const gc_config *config) {
    size_t count = 0;
    for (size_t k = 0; k < gc_config_path_count(config); k++)
        count += is_standard_input(gc_config_path(config, k));
    return count;
}

static bool check_inputs(const parser *r) {
    const gc_config *config = &r->request->config;
    const char *needs_one = config->mask_path                ? "--mask"
                            : config->shard.parts            ? "--shard"
                            : r->request->action == GC_BENCH ? "--bench"
                                                             : NULL;
    if (config->type_count > 1 && !config->is_together)
        return gc_fail(r->error, GC_BAD_REQUEST,
                       "--type is given twice; give it once, unless with --together");
    if (needs_one && config->path_count > 1 && !config->is_together)
        return gc_fail(r->error, GC_BAD_REQUEST, "%s takes one FILE, not '%s' and '%s'; run it for each",
                       needs_one, gc_show_string(config->paths[0]).text,
                       gc_show_string(config->paths[1]).text);
    if (gc_standard_inputs(config) > 1)
        return gc_fail(r->error, GC_BAD_REQUEST, "standard input can be read only once; name it once");
    return !config->mask_path || !is_standard_input(config->mask_path) || !gc_standard_inputs(config) ||
           gc_fail(r->error, GC_BAD_REQUEST,
                   "the input and the mask can't both be standard input; name a file for one");
}

static bool check_together(const parser *r) {
    const gc_request *request = r->request;
    const gc_config *config = &request->config;
    if (config->preference == GC_USE_KERNEL && r->backend != GC_USE_AUTO &&
        (r->backend == GC_USE_GPU) != gc_kernel_is_on_gpu(config->kernel))
        return gc_fail(r->error, GC_BAD_REQUEST,
                       "the %s kernel is not on that --backend; give just one of the two",
                       gc_kernel_name(config->kernel));
    const gc_text_options *text = &config->input.text;
    if (text->quote && (text->quote == text->delimiter || text->quote == gc_comment_of(text)))
        return gc_fail(r->error, GC_BAD_REQUEST,
                       "'%c' can't be both the --quote and the %s; give each its own", text->quote,
                       text->quote == text->delimiter ? "--delimiter" : "--comment");
    if (config->shard.parts && (config->emit == GC_EMIT_SCAN || config->max_count != GC_UNLIMITED))
        return gc_fail(r->error, GC_BAD_REQUEST,
                       "%s depends on what earlier parts keep; run it without --shard",
                       config->emit == GC_EMIT_SCAN ? "--emit scan" : "--max-count");
    const bool has_no_fields =
        config->emit == GC_EMIT_INDEX || config->emit == GC_EMIT_MASK || config->emit == GC_EMIT_SCAN;
    if (config->fields.count && has_no_fields && !config->output_paths[GC_REJECTS_OUTPUT])
        return gc_fail(r->error, GC_BAD_REQUEST,
                       "--select chooses among the values' fields, but this --emit writes no values; for "
                       "positions beside them, leave it out and add i to the list");
    if (config->report && config->output_format && !config->output_format->writer->is_text &&
        !config->output_paths[GC_REJECTS_OUTPUT])
        return gc_fail(r->error, GC_BAD_REQUEST, "%s is always written as text; leave out --to",
                       config->report->noun);
    if (config->with_name && (text->keep_preamble || config->report == &gc_explanation_report))
        return gc_fail(r->error, GC_BAD_REQUEST, "--with-name does not go with %s; leave one out",
                       text->keep_preamble ? "--keep-preamble" : "--explain");
    if (request->action == GC_INFO)
        return !r->not_for_info ||
               gc_fail(r->error, GC_BAD_REQUEST,
                       "--%s does not go with --info, which filters nothing; leave one out",
                       r->not_for_info->name);
    if (request->action != GC_BENCH)
        return !request->json || gc_fail(r->error, GC_BAD_REQUEST,
                                         "--json is for --info and --bench; add one, or leave it out");
    if (r->not_for_bench)
        return gc_fail(r->error, GC_BAD_REQUEST, "--%s does not go with --bench; leave one out",
                       r->not_for_bench->name);
    return !request->sizes.count || !config->input.path ||
           gc_fail(r->error, GC_BAD_REQUEST,
                   "--bench takes sizes or a FILE, not both; to time part of a file use --limit");
}

static bool read_list_files(gc_request *request, gc_error *error) {
    gc_config *config = &request->config;
    gc_predicates *predicates = &config->predicates;
    for (size_t k = 0; k < predicates->count; k++)
        if (!gc_find_list_files(predicates->texts[k], &request->list_files, error)) return false;
    predicates->list_files = GC_ITEMS(request->list_files, const gc_list_file);
    predicates->list_file_count = GC_COUNT(request->list_files, gc_list_file);
    bool is_taken = gc_standard_inputs(config) || (config->mask_path && is_standard_input(config->mask_path));
    for (size_t k = 0; k < predicates->list_file_count; k++) {
        if (!is_standard_input(predicates->list_files[k].path)) continue;
        if (is_taken)
            return gc_fail(error, GC_BAD_REQUEST,
                           "a list can be standard input only if nothing else is; name a file for one");
        is_taken = true;
    }
    gc_read_list_files(&request->list_files);
    return true;
}

bool gc_parse_options(int argc, char **argv, gc_request *request, gc_error *error) {
    *request = (gc_request){.config = GC_DEFAULT_CONFIG};
    gc_config *config = &request->config;
    parser r = {.request = request, .error = error};
    if (!read_options(&r, argc, argv)) return false;
    if (only_prints(request)) return true;
    config->paths = GC_ITEMS(request->paths, const char *);
    config->path_count = GC_COUNT(request->paths, const char *);
    config->input.path = gc_config_path(config, 0);
    config->types = GC_ITEMS(request->types, const char *);
    config->type_count = GC_COUNT(request->types, const char *);
    config->input.type = config->type_count ? config->types[0] : NULL;
    config->input.member_patterns = GC_ITEMS(request->members, const char *);
    config->input.member_pattern_count = GC_COUNT(request->members, const char *);
    config->predicates = (gc_predicates){.texts = GC_ITEMS(request->predicates, const char *),
                                         .count = GC_COUNT(request->predicates, const char *)};
    config->fields =
        (gc_field_lists){GC_ITEMS(request->fields, const char *), GC_COUNT(request->fields, const char *)};
    config->input.text.missing = GC_ITEMS(request->missing, const char *);
    config->input.text.missing_count = GC_COUNT(request->missing, const char *);
    if (config->preference != GC_USE_KERNEL) config->preference = r.backend;
    return check_inputs(&r) && check_together(&r) && read_list_files(request, error);
}

void gc_release_request(gc_request *request) {
    gc_buffer_release(&request->paths);
    gc_buffer_release(&request->types);
    gc_buffer_release(&request->members);
    gc_buffer_release(&request->predicates);
    gc_buffer_release(&request->missing);
    gc_buffer_release(&request->fields);
    gc_release_list_files(&request->list_files);
}
