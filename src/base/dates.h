// Dates and times that are ordered as text. That is right only while all are spelled alike.
#pragma once
#include "base/string_set.h"

// It starts with four digits or is a time, and its parts are padded.
bool gc_date_is_sortable(gc_string date);
// Without a zone at its end, such as Z or +01:00.
gc_string gc_date_without_zone(gc_string date);
// Whether they have digits and punctuation in the same places, as far as both go.
bool gc_dates_are_alike(gc_string date, gc_string model);
