#include "pred/keys.h"

#include "pred/table.h"

static bool add_key(gc_buffer *keys, uint64_t key, gc_error *error) {
    return gc_buffer_append(keys, &key, sizeof key, error);
}

// Adds the bits of each value of the type that equals `item`: none, one, or both zeros.
static bool add_keys_for(gc_buffer keys[GC_KEY_KINDS], long double item, gc_type type, gc_error *error) {
    if (type == GC_NUMBER && gc_is_huge_integer(item)) {
        const uint64_t magnitude = fabsl(item) == 0x1p64L ? 0 : (uint64_t)fabsl(item);
        return item > 0 ? add_key(&keys[GC_HUGE_POSITIVE_KEYS], magnitude, error)
                        : add_key(&keys[GC_HUGE_NEGATIVE_KEYS], -magnitude, error);
    }
    const gc_type key_type = gc_key_type(type);
    if (key_type != GC_F64 && !(item >= INT64_MIN && item <= UINT64_MAX)) return true;
    const uint64_t key = gc_bits_of(key_type, item);
    if (gc_value_of(key_type, key) != item) return true;
    return add_key(&keys[GC_PLAIN_KEYS], key, error) &&
           (key_type != GC_F64 || item != 0 ||
            add_key(&keys[GC_PLAIN_KEYS], gc_bits_of(GC_F64, -item), error));
}

bool gc_keys_build_tables(gc_lookup *lookup, gc_type type, gc_buffer *tables, gc_error *error) {
    gc_buffer keys[GC_KEY_KINDS] = {{0}};
    bool ok = true;
    for (size_t k = 0; ok && k < lookup->list.count; k++)
        ok = add_keys_for(keys, gc_constant_to_compare(gc_list_item(&lookup->list, k), type), type, error);
    lookup->has_huge_keys = keys[GC_HUGE_POSITIVE_KEYS].size || keys[GC_HUGE_NEGATIVE_KEYS].size;
    for (size_t kind = 0; kind < GC_KEY_KINDS; kind++) {
        if (ok && (kind == GC_PLAIN_KEYS || lookup->has_huge_keys))
            ok = gc_table_append(tables, GC_ITEMS(keys[kind], const uint64_t), GC_COUNT(keys[kind], uint64_t),
                                 &lookup->tables[kind], error);
        gc_buffer_release(&keys[kind]);
    }
    return ok;
}
