#include "base/demand.h"

bool gc_mentions_add_name_from(gc_mentions *mentions, gc_name name, gc_name_origin origin, gc_error *error) {
    for (size_t k = gc_name_index_first(&mentions->index, name.text, name.length); k != GC_NO_NAME;
         k = gc_name_index_next(&mentions->index, k)) {
        gc_name *known = GC_ITEMS(mentions->names, gc_name) + k;
        if (known->length != name.length || memcmp(known->text, name.text, name.length) != 0) continue;
        if (known->is_optional) GC_ITEMS(mentions->origins, gc_name_origin)[k] = origin;
        known->is_optional &= name.is_optional;
        return true;
    }
    return gc_buffer_append(&mentions->origins, &origin, sizeof origin, error) &&
           gc_buffer_append(&mentions->names, &name, sizeof name, error) &&
           gc_name_index_add(&mentions->index, name.text, name.length, error);
}

bool gc_mentions_add_name(gc_mentions *mentions, gc_name name, gc_error *error) {
    return gc_mentions_add_name_from(mentions, name, (gc_name_origin){0}, error);
}

void gc_mentions_release(gc_mentions *mentions) {
    gc_buffer_release(&mentions->names);
    gc_buffer_release(&mentions->origins);
    gc_name_index_release(&mentions->index);
}
