#include "run/together/types.h"

static bool give_types(const gc_columns *columns, const gc_config *config, size_t *untyped, gc_error *error) {
    *untyped = 0;
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        gc_input_options *options = &gc_columns_at(columns, k)->config.input;
        bool lacks_type;
        if (!gc_container_lacks_type(options->container, options->member, &lacks_type, error)) return false;
        options->type = lacks_type && *untyped < config->type_count ? config->types[*untyped] : NULL;
        *untyped += lacks_type;
    }
    return true;
}

static bool retry_as_text(const gc_columns *columns, gc_error *error) {
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        const gc_input_options *options = &gc_columns_at(columns, k)->config.input;
        if (!options->format && !gc_container_retry_as_text(options->container, error)) return false;
    }
    return true;
}

// With a type given, every file that shows no format has been taken for raw. If the types don't go round,
// those that look like text are that.
bool gc_hand_out_types(const gc_columns *columns, const gc_config *config, gc_error *error) {
    const size_t given = config->type_count;
    size_t untyped = 0;
    if (given && !give_types(columns, config, &untyped, error)) return false;
    if (untyped > given && !(retry_as_text(columns, error) && give_types(columns, config, &untyped, error)))
        return false;
    return untyped == given ||
           gc_fail(
               error, GC_BAD_REQUEST,
               "%zu of the inputs state%s no type, but --type is given %zu time%s; with --together, give it "
               "once for each raw input or npy of plain bytes, in order",
               untyped, untyped == 1 ? "s" : "", given, given == 1 ? "" : "s");
}
