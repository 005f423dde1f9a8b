// Copies the chosen fields of packed elements.
#pragma once
#include "schema/decoder.h"

// Works out the fewest copies that make one record. Release `copies` afterwards.
bool gc_plan_gather(const gc_projection *projection, gc_buffer *copies, gc_error *error);
// Likewise for whole elements of this size.
bool gc_plan_gather_whole(size_t size, gc_buffer *copies, gc_error *error);
// Sets `records` to one record for each picked element.
bool gc_gather(const gc_buffer *copies, const uint8_t *elements, size_t count, size_t element_size,
               gc_picked picked, gc_buffer *records, gc_error *error);
