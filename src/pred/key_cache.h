// Keeps the tables of a list, for each type of value, so that a run over many arrays builds them once.
#pragma once
#include "pred/keys.h"

// NULL on failure. It must outlive the trees that use it.
gc_key_cache *gc_key_cache_open(gc_error *error);
// Accepts NULL.
void gc_key_cache_close(gc_key_cache *cache);

// As gc_keys_build_tables, but through the list's cache if it has one. From any thread.
bool gc_key_cache_add_tables(gc_lookup *lookup, gc_type type, gc_buffer *tables, gc_error *error);
