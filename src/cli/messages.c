#include "cli/messages.h"

// For the errors of the layers that the command shares with the libraries, which know no option.
static const char *remedy_for(const gc_error *error) {
    switch (error->cause) {
    case GC_NEEDS_CPU: return ", or use --backend cpu";
    case GC_NO_DEFAULT_TEST: return "; give the test with --pred, or -p true to keep all";
    case GC_UNTYPED_TEXT: return "; read the text as such with --from text --type i64";
    default: return error->code == GC_NO_MEMORY ? "; lower --threads or --chunk-size" : "";
    }
}

gc_sentence gc_spell_error(const gc_error *error) {
    const char *subject = error->code == GC_BAD_TYPE        ? "--type: "
                          : error->code == GC_BAD_PREDICATE ? "predicate: "
                                                            : "";
    gc_sentence sentence;
    snprintf(sentence.text, sizeof sentence.text, "%s%s%s", subject, error->message, remedy_for(error));
    return sentence;
}

void gc_print_error(FILE *out, const gc_error *error) {
    // One call, so that the messages of several processes don't mix.
    fprintf(out, "gcompact: %s%s%s\n", gc_spell_error(error).text, error->excerpt[0] ? "\n" : "",
            error->excerpt);
}

int gc_exit_status(const gc_error *error) {
    switch (error->code) {
    case GC_OK: return 0;
    case GC_BAD_REQUEST:
    case GC_BAD_TYPE:
    case GC_BAD_PREDICATE: return 2;
    default: return 1;
    }
}
