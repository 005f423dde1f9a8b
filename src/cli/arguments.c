#include "cli/arguments.h"

#include "base/bits.h"

#include <getopt.h>
#include <string.h>

#define FOR_EACH_OPTION(name)                                                                                \
    for (const gc_option *(name) = gc_options; (name) < gc_options + GC_LENGTH(gc_options); (name)++)

const gc_option *gc_option_with_key(int key) {
    FOR_EACH_OPTION(option) {
        if (key && option->key == key) return option;
    }
    return NULL;
}

// The option of that name, or else the first that it is short for.
static const gc_option *find_by_name(const char *name, size_t length) {
    const gc_option *found = NULL;
    FOR_EACH_OPTION(option) {
        if (option->key && strncmp(option->name, name, length) == 0 && (!found || !option->name[length]))
            found = option;
    }
    return found;
}

static int getopt_kind(const gc_option *option) {
    return !option->argument[0]         ? no_argument
           : option->argument[0] == '[' ? optional_argument
                                        : required_argument;
}

// The leading '-' keeps getopt from reordering the words, so that the one it reads next is known.
static int next_key(const gc_arguments *arguments) {
    char shorts[2 * GC_LENGTH(gc_options) + 3] = "-:", *next_short = shorts + 2;
    struct option longs[GC_LENGTH(gc_options) + 1] = {{0}}, *next_long = longs;
    FOR_EACH_OPTION(option) {
        if (!option->key) continue;
        *next_long++ = (struct option){option->name, getopt_kind(option), NULL, option->key};
        if (option->key >= FIRST_LONG_ONLY_OPTION) continue;
        *next_short++ = (char)option->key;
        if (getopt_kind(option) == required_argument) *next_short++ = ':';
    }
    return getopt_long(arguments->count, arguments->words, shorts, longs, NULL);
}

// getopt would take "-count" for "-c -o unt", and "-header" for "-h". "-help" does what it should anyway, and
// "-pred=1" may test a column named red.
static bool check_dashes(const char *word, gc_error *error) {
    if (word[0] != '-' || !word[1] || word[1] == '-') return true;
    const char *name = word + 1;
    const size_t length = *name == 'p' ? strlen(name) : strcspn(name, "=");
    const gc_option *meant = find_by_name(name, length);
    if (!meant || meant->key == 'h' || (length <= 2 && meant->name[length])) return true;
    return gc_fail(error, GC_BAD_REQUEST, "'%s' needs two dashes; write --%s", gc_show_string(word).text,
                   meant->name);
}

static bool refuse_option(int key, const char *word, gc_error *error) {
    const gc_option *known = gc_option_with_key(optopt);
    if (known)
        return gc_fail(error, GC_BAD_REQUEST, "--%s %s; see gcompact --help=all", known->name,
                       key == ':' ? "needs a value" : "takes no value");
    return gc_fail(error, GC_BAD_REQUEST,
                   "'%s' is not an option, or is short for several; see gcompact --help=all",
                   gc_show_string(optopt ? (const char[]){'-', (char)optopt, '\0'} : word).text);
}

bool gc_next_argument(gc_arguments *arguments, gc_argument *argument, gc_error *error) {
    enum { OPERAND = 1 };
    if (optind < arguments->count && !arguments->has_only_operands) {
        const char *word = arguments->words[optind];
        if (!check_dashes(word, error)) return false;
        const int key = next_key(arguments);
        *argument = (gc_argument){gc_option_with_key(key), optarg};
        if (key != -1) return argument->option || key == OPERAND || refuse_option(key, word, error);
        arguments->has_only_operands = true;
    }
    if (optind >= arguments->count) return false;
    *argument = (gc_argument){NULL, arguments->words[optind++]};
    return true;
}
