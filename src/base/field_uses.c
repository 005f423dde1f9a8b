#include "base/field_uses.h"

bool gc_references_add_name_from(gc_references *references, gc_name name, gc_name_origin origin,
                                 gc_error *error) {
    for (size_t k = gc_name_index_first(&references->index, name.text, name.length); k != GC_NO_NAME;
         k = gc_name_index_next(&references->index, k)) {
        gc_name *known = GC_ITEMS(references->names, gc_name) + k;
        if (known->length != name.length || memcmp(known->text, name.text, name.length) != 0) continue;
        if (known->is_optional) GC_ITEMS(references->origins, gc_name_origin)[k] = origin;
        known->is_optional &= name.is_optional;
        return true;
    }
    return gc_buffer_append(&references->origins, &origin, sizeof origin, error) &&
           gc_buffer_append(&references->names, &name, sizeof name, error) &&
           gc_name_index_add(&references->index, name.text, name.length, error);
}

bool gc_references_add_name(gc_references *references, gc_name name, gc_error *error) {
    return gc_references_add_name_from(references, name, (gc_name_origin){0}, error);
}

void gc_references_release(gc_references *references) {
    gc_buffer_release(&references->names);
    gc_buffer_release(&references->origins);
    gc_name_index_release(&references->index);
}
