#include "run/together/advice.h"

#include "run/arrays.h"

static bool is_named(const gc_references *references, const gc_array *array) {
    gc_buffer stem = {0};
    bool is_found = false;
    const bool has_stem = gc_array_stem(array, &stem, &(gc_error){0});
    for (size_t k = 0; has_stem && k < GC_COUNT(references->names, gc_name); k++) {
        const gc_name name = GC_ITEMS(references->names, const gc_name)[k];
        is_found |= !name.is_optional && name.length >= stem.size &&
                    memcmp(name.text, stem.data, stem.size) == 0 &&
                    (name.length == stem.size || name.text[stem.size] == '.');
    }
    gc_buffer_release(&stem);
    return is_found;
}

void gc_advise_together(const gc_config *config, const gc_references *references, gc_error *error) {
    if (error->cause != GC_UNKNOWN_NAME) return;
    const gc_container *container = config->input.container;
    const size_t members = container ? gc_container_member_count(container) : 0;
    bool is_found = !members && is_named(references, &(gc_array){.path = config->input.path});
    for (size_t k = 0; k < members && !is_found; k++)
        is_found = is_named(references, &(gc_array){.member = gc_container_member(container, k)});
    if (is_found) gc_error_append(error, "; an array is x, and goes by its name only with --together");
}
