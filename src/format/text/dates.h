// Notices dates that are ordered as text though their bytes don't sort as their days do.
#pragma once
#include "format/text/text.h"

// Whether a test orders this row's field against a date, and one of the two is not spelled as in ISO 8601.
// If so, `culprit` is that one.
bool gc_find_unsortable_date(const gc_text *text, const char *row, const char *end, gc_shown *culprit);
